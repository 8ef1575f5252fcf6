# Faults in compiled code, under a package image's, after it has damaged the runtime if told to.
using Dates

struct Faulty <: IO end
const sink = Ref(0)

@inline peek(address) = unsafe_load(Ptr{Int}(address)) # peek
@noinline Base.unsafe_write(::Faulty, ::Ptr{UInt8}, ::UInt) = (sink[] = peek(8)) # unsafe_write

# Fills the part of this thread's state that lists its tasks with junk.
@noinline function damage()
    task = pointer_from_objref(current_task())
    offset = unsafe_load(cglobal(:jl_task_ptls_offset, Cint))
    state = unsafe_load(Ptr{Ptr{UInt}}(task + offset))
    for word in 5:350
        unsafe_store!(state, UInt(state), word)
    end
    sink[] = peek(8)
end

if !isempty(ARGS)
    @time damage()
end
Base.invokelatest(print, Faulty(), Date(2000)) # top-level scope
