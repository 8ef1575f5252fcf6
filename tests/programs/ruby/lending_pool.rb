class LendingPool
  def initialize(size)
    @idle = Queue.new
    size.times { |number| @idle << number }
  end

  def empty? = @idle.empty?

  def with
    connection = @idle.pop
    yield connection
    @idle << connection
  end
end
