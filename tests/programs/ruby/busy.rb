# Runs many kinds of frame for ever. With an argument, it stops itself at random points, each time
# after printing the stack as Ruby itself reads it.
require "./bridge"

STOPS = !ARGV.empty?
$stdout.sync = true

def checkpoint
  return unless STOPS && rand(300).zero?
  puts caller_locations(1).map { |at| [at.label, at.path, at.lineno].join("|") }.join("\t")
  stop_here
end

module Walking
  def mixed_in(depth) = descend(depth - 1)
  def self.of_module(depth) = descend(depth - 1)

  class Node
    include Walking

    def initialize(depth)
      descend(depth - 1)
    end

    def self.of_class(depth)
      [1].each do
        { a: 1 }.each_pair { descend(depth - 1) }
      end
    end

    def +(depth)
      "text" =~ /x/
      descend(depth - 1)
    end

    define_method(:defined) { |depth| descend(depth - 1) }
    def method_missing(_name, depth) = descend(depth - 1)
  end
end

def rescuing(depth)
  raise "no"
rescue RuntimeError
  descend(depth - 1)
end

def ensuring(depth)
  catch(:out) do
    throw :out
  ensure
    descend(depth - 1)
  end
end

# Long enough for the blocks of the line index, with a call at every line.
eval("def spread(depth, at = rand(300))\n#{(0...300).map { |n| "descend(depth - 1) if at == #{n}\n" }.join}end",
     binding, "spread.rb")

NODE = Walking::Node.allocate
ANONYMOUS = [Class.new { def nameless(depth) = descend(depth - 1) }.new]
def NODE.singular(depth) = descend(depth - 1)

WAYS = [
  ->(depth) { Walking::Node.new(depth) },
  ->(depth) { Walking::Node.of_class(depth) },
  ->(depth) { Walking.of_module(depth) },
  ->(depth) { NODE.mixed_in(depth) },
  ->(depth) { NODE + depth },
  ->(depth) { NODE.defined(depth) },
  ->(depth) { NODE.absent(depth) },
  ->(depth) { NODE.singular(depth) },
  ->(depth) { ANONYMOUS[0].nameless(depth) },
  ->(depth) { (1..2).sort_by { descend(depth - 2) } },
  ->(depth) { call_back { descend(depth - 1) } },
  ->(depth) { eval("descend(depth - 1)", binding, "evaluated.rb") },
  ->(depth) { rescuing(depth) },
  ->(depth) { ensuring(depth) },
  ->(depth) { spread(depth) },
]

def descend(depth)
  checkpoint
  WAYS.sample.call(depth) if depth > 0
  1
end

puts "ready"
descend(8) while true
