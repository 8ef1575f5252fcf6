# Three threads wait for a backend that never answers, while the main loop goes on.
require "socket"

BACKEND = TCPServer.new("127.0.0.1", 0)

def fetch_quote(symbol, asked)
  connection = TCPSocket.new("127.0.0.1", BACKEND.addr[1])
  connection.puts(symbol)
  asked << symbol
  connection.gets
end

asked = Queue.new
%w[EUR GBP JPY].each { |symbol| Thread.new { fetch_quote(symbol, asked) } }
3.times { asked.pop }
puts "ready"
$stdout.flush
loop { sleep 5 }
