# Crashes under two callbacks, once hot enough for a JIT, while a named thread sleeps.
require "./bridge"

def inner(last)
  crash if last
end

def outer(last)
  call_back { inner(last) }
end

def start(last)
  call_back { outer(last) }
end

def rest
  sleep
end

sleeper = Thread.new { rest }
sleeper.name = "résting sleeper"
Thread.pass until sleeper.stop?
100.times { start(false) }
start(true)
