/* Calls into the library, and when that crashes prints the backtrace that many programs do. */
#include <execinfo.h>
#include <signal.h>
#include <unistd.h>

enum { MAX_FRAMES = 32 };

int place_order(int count);

static void on_fault(int number)
{
    void *frames[MAX_FRAMES];
    backtrace_symbols_fd(frames, backtrace(frames, MAX_FRAMES), STDERR_FILENO);
    _exit(128 + number);
}

int main(void)
{
    struct sigaction action = {.sa_handler = on_fault};
    sigaction(SIGSEGV, &action, NULL);
    return place_order(2) == 0;
}
