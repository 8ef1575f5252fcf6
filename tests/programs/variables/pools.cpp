// A thread of a pool writes through a null pointer, for the main thread.
#include <atomic>
#include <omp.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <thread>
#include <unistd.h>

static volatile int *volatile nowhere;

static void work()
{
    if (gettid() != getpid())
        *nowhere = 1;
    pause();
}

extern "C" void with_openmp()
{
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
        work();
    }
}

extern "C" void with_tbb()
{
    tbb::global_control two(tbb::global_control::max_allowed_parallelism, 2);
    tbb::task_arena(2).execute([] { tbb::parallel_for(0, 2, [](int) { work(); }); });
}

static std::atomic<bool> is_asked;

static void serve()
{
    while (!is_asked)
        usleep(1000);
    work();
}

extern "C" void start_own()
{
    std::thread(serve).detach();
}

extern "C" void with_own()
{
    is_asked = true;
    while (is_asked)
        pause();
}
