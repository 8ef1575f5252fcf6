# Usage: stuck.rb SCENE. Threads and fibers that wait, for good or only in looks.
require_relative "lending_pool"

LOCK = Mutex.new
ORDERS = Queue.new
$stdout.sync = true
Thread.current.name = "main"
Thread.new { sleep 3600 } # keeps Ruby's own deadlock detector quiet

def start(name, &block) = Thread.new(&block).tap { |thread| thread.name = name }

def keep = LOCK.synchronize { Fiber.yield }

def abandon_lock
  $keeper = Fiber.new { keep }.tap(&:resume)
  start("waiter") { LOCK.lock }
end

def suspended_holder = abandon_lock.join

def holder_will_be_resumed
  abandon_lock
  sleep 3600
end

# The least that lets fibers block.
class Scheduler
  def block(_blocker, _timeout = nil) = Fiber.yield
  def unblock(_blocker, _fiber) = nil
  def io_wait(*) = nil
  def kernel_sleep(*) = nil
  def fiber_interrupt(*) = nil
  def fiber(&block) = Fiber.new(&block).tap(&:resume)
end

def take_order = ORDERS.pop
def want_lock = LOCK.synchronize {}
def rest_in_fiber = sleep(3600)
def resume_other = Fiber.new(blocking: true) { rest_in_fiber }.resume

def scheduled
  Fiber.set_scheduler(Scheduler.new)
  $fibers = [Fiber.schedule { keep }, Fiber.schedule { want_lock }, Fiber.schedule { take_order },
             Fiber.schedule { :ended }]
  resume_other
end

def objects
  start("orders") { take_order }
  sleep 3600
end

def borrow(*jobs)
  pool = LendingPool.new(2)
  jobs.each_with_index do |job, number|
    start("user-#{number}") do
      pool.with do
        Thread.pass until pool.empty?
        job.call(pool)
      end
    end
  end
  sleep 3600
end

AUDIT = ->(pool) { pool.with {} }
def exhausted = borrow(AUDIT, AUDIT)
def one_borrower_will_finish = borrow(AUDIT, ->(_) { sleep 3600 })

FLOOD = %w[seq 1000000].freeze

def unread_output
  _reader, writer = IO.pipe
  system(*FLOOD, out: writer)
end

def output_will_be_read
  flood = IO.popen(FLOOD)
  spawn("sleep", "3600")
  Process.wait
  flood.read
end

puts "ready"
send(ARGV[0])
