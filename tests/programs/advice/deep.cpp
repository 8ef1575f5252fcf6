// Recurses through 16 MiB of stack, on the kind of thread that its argument names.
#include <omp.h>
#include <pthread.h>

#include <cstring>
#include <thread>

extern "C" int descend(int depth)
{
    volatile char page[4096];
    page[0] = 0;
    int below = depth < 4096 ? descend(depth + 1) : 0;
    return below + page[0];
}

extern "C" void on_own_thread()
{
    pthread_t thread;
    pthread_create(
        &thread, nullptr, [](void *) -> void * { return descend(0) ? &errno : nullptr; }, nullptr);
    pthread_join(thread, nullptr);
}

int main(int, char **argv)
{
    if (strcmp(argv[1], "std") == 0)
        std::thread(descend, 0).join();
    if (strcmp(argv[1], "openmp") == 0) {
#pragma omp parallel num_threads(2)
        if (omp_get_thread_num() == 1)
            descend(0);
    }
}
