# Usage: caller.jl CASE. Calls libplain.so as each case says.
const plain = abspath("libplain.so")

function truncated()
    counter = ccall((:counter_open, plain), Cint, ())
    ccall((:counter_add, plain), Cint, (Clong,), counter)
end

misaligned() = ccall((:scale, plain), Cint, (Ptr{Float32},), pointer(zeros(Float32, 16), 2))

depth(n) = depth(n + 1) + 1

function replaced_handler()
    ccall((:handle_by_leaving, plain), Cvoid, ())
    try
        depth(0)
    catch
    end
end

function stop_at_safepoints(tasks = 2)
    started = Threads.Atomic{Int}(0)
    for _ in 1:tasks
        Threads.@spawn while true
            started[] = 1
            GC.safepoint()
        end
    end
    while started[] == 0 end
    GC.gc()
end

function replaced_handler_at_safepoint()
    ccall((:handle_by_leaving, plain), Cvoid, ())
    stop_at_safepoints()
end

function no_handler_at_safepoint()
    ccall((:handle_by_default, plain), Cvoid, ())
    stop_at_safepoints()
end

function replaced_handler_while_allocating()
    ccall((:handle_by_raising, plain), Cvoid, ())
    Threads.@threads for _ in 1:3
        while true
            global kept = zeros(20)
        end
    end
end

function replaced_handler_over_litter()
    litter = Libc.Libdl.dlsym(Libc.Libdl.dlopen(Base.libllvm_path()), :LLVMContextCreate)
    ccall((:handle_over_litter, plain), Cvoid, (Ptr{Cvoid},), litter)
    stop_at_safepoints(1)
end

own_crash() = println(unsafe_load(Ptr{Int}(8)))

function watch_once(offset)
    listener = @cfunction($(value -> Cint(value + offset[])), Cint, (Clong,))
    ccall((:watch, plain), Cvoid, (Ptr{Cvoid},), listener)
end

function collected_callback()
    watch_once(Ref(1))
    foreach(_ -> GC.gc(), 1:3)
    ccall((:notify, plain), Cint, (Clong,), 1)
end

on_foreign_thread() = ccall((:call_julia, abspath("libmistakes.so")), Cvoid, ())

getfield(Main, Symbol(ARGS[1]))()
