/* Rank 2 believes that it has converged, and leaves the loop alone. */
#include <mpi.h>
#include <stdio.h>

static __attribute__((noinline)) double sum_residuals(double own)
{
    double sum;
    MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

static __attribute__((noinline)) void write_result(void)
{
    puts("ready");
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    puts("written");
}

int main(int count, char **arguments)
{
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (double residual = rank == 2 ? 2 : 64; residual >= 1; residual /= 2)
        sum_residuals(residual);
    write_result();
    return MPI_Finalize();
}
