# Threads add to a sum under a lock, round after round, until a line comes in.
THREADS = 3
STEPS = 5000
lock = Mutex.new

$stdout.sync = true
puts "ready"
until IO.select([$stdin], nil, nil, 0)
  sum = 0
  threads = Array.new(THREADS) do
    Thread.new { STEPS.times { |step| lock.synchronize { sum += step.to_s.to_i } } }
  end
  threads.each(&:join)
  abort "wrong sum" unless sum == THREADS * (0...STEPS).sum
end
puts "all right"
