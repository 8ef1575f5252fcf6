# A package whose code is compiled ahead of time, into a package image.
module Packaged

const sink = Ref(0)

@inline peek(address) = unsafe_load(Ptr{Int}(address)) # peek
@noinline read!(address) = (sink[] = peek(address)) # read!

precompile(read!, (Int,))

end
