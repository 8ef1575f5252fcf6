# Usage: caller.rb CASE. Calls libplain.so and the extension `ruby_mistakes`, as each case says.
require "fiddle"

PLAIN = Fiddle.dlopen("./libplain.so")
INT, LONG, POINTER = Fiddle::TYPE_INT, Fiddle::TYPE_LONG, Fiddle::TYPE_VOIDP

def plain(name, *types, result: INT)
  Fiddle::Function.new(PLAIN[name], types, result)
end

def collect
  4.times { GC.start }
  Array.new(20_000) { |size| "x" * (size % 200) }
end

def collected_callback
  Thread.new do
    plain("watch", LONG).call(Fiddle::Closure::BlockCaller.new(INT, [LONG]) { 0 }.to_i)
  end.join
  kept = collect
  plain("notify", LONG).call(kept.size)
end

def collected_ffi_callback
  require "ffi"
  Thread.new { plain("watch", LONG).call(FFI::Function.new(:int, [:long]) { 0 }.address) }.join
  kept = collect
  plain("notify", LONG).call(kept.size)
end

def callback_on_foreign_thread
  listener = Fiddle::Closure::BlockCaller.new(INT, [LONG]) { 0 }
  plain("watch", LONG).call(listener.to_i)
  plain("notify_on_thread").call
end

def exit_in_callback
  listener = Fiddle::Closure::BlockCaller.new(INT, [LONG]) { exit!(1) }
  plain("watch", LONG).call(listener.to_i)
  plain("notify", LONG).call(1)
end

def truncated
  plain("counter_add", LONG).call(plain("counter_open").call)
end

def misaligned
  plain("scale", POINTER).call(Fiddle::Pointer.malloc(64) + 4)
end

def overwritten
  measure = plain("measure", POINTER)
  File.binwrite("libplain.so", File.binread("libplain.so"))
  measure.call("text")
end

def overwritten_by_another
  measure = plain("measure", POINTER)
  File.binwrite("libplain.so", File.binread("ruby_mistakes.so"))
  measure.call("text")
end

def cut_short
  measure = plain("measure", POINTER)
  File.truncate("libplain.so", 0)
  measure.call("text")
end

def replaced_handler
  plain("handle_by_leaving").call
  nested = Array.new(1_000_000).inject([]) { |inner, _| [inner] }
  Marshal.dump(nested)
rescue SystemStackError
  nil
end

def reader_at_exit
  plain("start_reader").call
end

def unmarked_object
  Thread.new { listen_to(proc { 1 }) }.join
  4.times { GC.start }
  announce
end

def unmarked_object_unused
  Thread.new { listen_to(proc { 1 }) }.join
  4.times { GC.start }
  count_listeners
end

def marked_object
  listen_to(listener = proc { bad_argument })
  4.times { GC.start }
  announce
  listener
end

require "./ruby_mistakes"
send(ARGV[0])
