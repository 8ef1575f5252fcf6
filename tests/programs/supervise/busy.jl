# Tasks add to a sum under a lock, round after round, until a line comes in.
const TASKS = 3
const STEPS = 5000
const guard = ReentrantLock()

function play_round()
    total = Ref(0)
    @sync for _ in 1:TASKS
        Threads.@spawn for step in 1:STEPS
            lock(() -> total[] += parse(Int, string(step)), guard)
        end
    end
    @assert total[] == TASKS * sum(1:STEPS)
end

input = @async readline()
play_round()
println("ready")
flush(stdout)
while !istaskdone(input)
    play_round()
    yield()
end
println("all right")
