require "open3"

def list_order_ids
  Open3.popen2("seq", "1", "1000000") do |_input, output, child|
    puts "ready"
    $stdout.flush
    raise "seq failed" unless child.value.success?

    output.read.split
  end
end

list_order_ids
