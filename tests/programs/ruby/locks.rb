# Usage: locks.rb SCENE. Sets up threads and locks, says so, and stays that way.
require "./bridge"
require "monitor"

REGISTRY = Mutex.new

def start(name, &block)
  Thread.new do
    Thread.current.name = name
    block.call
  end
end

def cycle
  @ledger = Monitor.new
  journal = Mutex.new
  held = []
  meet = -> { held << true; sleep 0.001 until held.size == 3 }
  start("auditor") { REGISTRY.synchronize { meet.call; @ledger.synchronize {} } }
  start("depositor") { @ledger.synchronize { meet.call; journal.lock } }
  start("writer") { journal.synchronize { meet.call; REGISTRY.synchronize {} } }
end

def join(limit = nil)
  start("supervisor") do
    REGISTRY.synchronize { start("worker") { REGISTRY.lock }.join(limit) }
  end
end

def timed = join(3600)

def vm_lock
  start("sweeper") { sweep }
  start("reader") { sleep 0.001 until $ready; lookup }
end

def contended
  inner = Mutex.new
  6.times do |number|
    start("worker-#{number}") do
      loop do
        REGISTRY.synchronize { inner.synchronize { Thread.pass } }
        inner.synchronize { Thread.new {}.join }
      end
    end
  end
end

def in_ractor = sleep
def in_fiber = sleep

def elsewhere
  Warning[:experimental] = false
  Ractor.new { in_ractor }
  start("fibered") { Fiber.new(blocking: true) { in_fiber }.resume }
end

send(ARGV[0])
puts "ready"
$stdout.flush
$ready = true
sleep 3600
