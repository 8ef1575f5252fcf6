using Test

@testset "tours" begin
    @testset "climb $route" for route in ["hills", "alps"]
        @test route == "hills" || unsafe_load(Ptr{Int}(8)) == 0
    end
end
