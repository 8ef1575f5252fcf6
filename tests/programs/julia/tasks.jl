# With "stuck", tasks wait for each other in every way that Julia has. With "contended", they only
# compete. With "collection", a thread that is blocked in C keeps a collection from starting.
module Store
struct Cache
    lock::ReentrantLock
end
const cache = Cache(ReentrantLock())
end

const index_lock = ReentrantLock()
const wakeup = Condition()

function lock_both(first, second)
    lock(first)
    yield()
    lock(second) # lock_both
end

@noinline wants_cache() = (lock_both(index_lock, Store.cache.lock); nothing)
@noinline wants_index() = (lock_both(Store.cache.lock, index_lock); nothing)
@noinline producer(channel) = foreach(item -> put!(channel, item), 1:3)
@noinline listener() = (wait(wakeup); nothing)
@noinline sleeper() = (sleep(3600); nothing)
@noinline follower(task) = (wait(task); nothing)
@noinline orphan(abandoned) = (lock(abandoned); nothing)
@noinline ready_to_run() = while true; yield(); end

function get_stuck()
    first = @async wants_cache()
    @async wants_index()
    @async producer(Channel{Int}(1))
    @async listener()
    @async sleeper()
    @async follower(first)
    abandoned = ReentrantLock()
    wait(@async lock(abandoned))
    @async orphan(abandoned)
    @async ready_to_run()
    foreach(_ -> yield(), 1:200)
    println("ready")
    flush(stdout)
    wait(@async ccall(:pause, Cint, ())) # get_stuck
end

function compete()
    channel = Channel{Int}(1)
    for _ in 1:4
        Threads.@spawn while true
            lock(index_lock) do
                yield()
                lock(() -> zeros(1000), Store.cache.lock)
            end
            put!(channel, 1)
        end
    end
    foreach(_ -> take!(channel), 1:100)
    println("ready")
    flush(stdout)
    foreach(identity, channel)
end

function block_collection()
    mutex = Libc.calloc(1, 64)
    ccall(:pthread_mutex_lock, Cint, (Ptr{Cvoid},), mutex)
    started = Threads.Atomic{Bool}(false)
    Threads.@spawn begin
        started[] = true
        ccall(:pthread_mutex_lock, Cint, (Ptr{Cvoid},), mutex)
    end
    println("ready")
    flush(stdout)
    while !started[]
        GC.safepoint()
    end
    GC.gc()
end

const modes = Dict("stuck" => get_stuck, "contended" => compete, "collection" => block_collection)
modes[ARGS[1]]() # top-level scope
