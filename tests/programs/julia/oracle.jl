# Descends at random through several kinds of call, and prints its own stack.
# With "stop" it waits for a byte after each stack. With "busy" it prints many, and runs on.
const state = Ref(UInt64(7))
const witnessing = Ref(false)
const waits = ARGS[1] == "stop"

choose(count) = (state[] = state[] * 0x5851f42d4c957f2d + 1; (state[] >> 40) % count)

@noinline function witness()
    for frame in stacktrace()
        print(frame.func, '@', basename(string(frame.file)), '@', frame.line, '\t')
    end
    println()
    flush(stdout)
    waits && read(stdin, UInt8)
    return 0
end

@inline inlined!(depth) = inner(depth) + 1
@inline inner(depth) = descend(depth) + 2
@noinline with_keyword(depth; extra = 3) = descend(depth) + extra
@noinline dynamic(depth) = Base.invokelatest(descend, depth)::Int + 4

macro expanded(depth)
    return :(descend($(esc(depth))) + 5)
end

function compare(key::Ptr{Int}, ::Ptr{Int})::Cint
    return descend(unsafe_load(key)) % 1
end

@noinline function through_c(depth)
    callback = @cfunction(compare, Cint, (Ptr{Int}, Ptr{Int}))
    ccall(:bsearch, Ptr{Int}, (Ref{Int}, Ref{Int}, Csize_t, Csize_t, Ptr{Cvoid}),
          depth, depth, 1, 8, callback)
    return 6
end

@noinline function descend(depth)::Int
    depth == 0 && return witnessing[] ? witness() : length(string(state[]))
    depth -= 1
    way = choose(6)
    way == 0 && return inlined!(depth)
    way == 1 && return with_keyword(depth; extra = depth)
    way == 2 && return dynamic(depth)
    way == 3 && return @expanded(depth)
    way == 4 && return through_c(depth)
    return sum(descend, (depth,))
end

function main()
    for round in Iterators.countfrom()
        witnessing[] = waits || round < 40
        !waits && round == 40 && (println("ready"); flush(stdout))
        descend(8)
    end
end

main()
