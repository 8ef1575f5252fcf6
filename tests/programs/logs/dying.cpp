// Dies in the way that its argument names, so that the tests can read what that prints.
#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <execinfo.h>
#include <stdexcept>
#include <string>
#include <unistd.h>

extern "C" void print_stack(int signal)
{
    void *frames[32];
    fprintf(stderr, "Error: signal %d:\n", signal);
    backtrace_symbols_fd(frames, backtrace(frames, 32), STDERR_FILENO);
    _exit(1);
}

extern "C" __attribute__((noipa)) int read_through(const int *pointer)
{
    return *pointer;
}

int main(int count, char **arguments)
{
    std::string how = arguments[1];
    fopen("/dev/zero", "r");
    if (how == "assert")
        assert(count == 7);
    if (how == "throw")
        throw std::runtime_error("no such key");
    if (how == "free") {
        void *volatile block = malloc(9);
        free(block);
        free(block);
    }
    if (how == "overflow") {
        char name[4];
        puts(strcpy(name, arguments[1]));
    }
    if (how == "handled")
        signal(SIGSEGV, print_stack);
    return read_through(nullptr) + 1;
}
