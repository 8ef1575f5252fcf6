/* Every way to fault, with and without a handler. */
#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "scenario.h"

static volatile int zero, sink;
static sigjmp_buf recovery;

static FRAME int load(const int *pointer)
{
    return pointer[2];
}

static FRAME void store(int *pointer)
{
    *pointer = 1;
}

static FRAME void call(void (*function)(void))
{
    function();
}

static FRAME void null_read(void)
{
    sink = load(NULL);
}

static FRAME void null_call(void)
{
    call(NULL);
}

static FRAME void null_string(void)
{
    sink = (int)strlen((const char *)(uintptr_t)zero);
}

static FRAME void text_as_pointer(void)
{
    store((int *)0x6867666564636261);
}

static FRAME void text_as_function(void)
{
    call((void (*)(void))0x6867666564636261);
}

static FRAME void read_only(void)
{
    static const int constant = 1;
    store((int *)&constant);
}

static FRAME void past_end_of_file(void)
{
    int file = open("empty.dat", O_RDWR | O_CREAT, 0600);
    store(mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, file, 0));
}

static FRAME void division(void)
{
    sink = sink / zero;
}

static FRAME void trap(void)
{
    __builtin_trap();
}

static FRAME void assertion(void)
{
    assert(zero == 1);
}

static FRAME void with_open_file(void)
{
    int file = open("input.txt", O_RDWR | O_CREAT, 0600);
    if (write(file, "0123456789", 10) == 10 && lseek(file, 4, SEEK_SET) == 4)
        null_read();
}

static FRAME void exit_from_handler(int number)
{
    _exit(number);
}

static FRAME void fault_in_handler(int number)
{
    (void)number;
    store((int *)0x5000);
}

static FRAME void abort_from_handler(int number)
{
    (void)number;
    abort();
}

static FRAME void kill_from_handler(int number)
{
    (void)number;
    kill(getpid(), SIGKILL);
}

static FRAME void raise_and_return(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static FRAME void recover(int number)
{
    siglongjmp(recovery, number);
}

static FRAME void crash_in_timer(int number)
{
    (void)number;
    null_read();
}

static FRAME void handler_exits(void)
{
    signal(SIGSEGV, exit_from_handler);
    null_read();
}

static FRAME void handler_faults(void)
{
    signal(SIGSEGV, fault_in_handler);
    null_read();
}

static FRAME void handler_aborts(void)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_handler = abort_from_handler, .sa_flags = SA_ONSTACK}, NULL);
    null_read();
}

static FRAME void handler_kills(void)
{
    signal(SIGSEGV, kill_from_handler);
    null_read();
}

static FRAME void handler_raises(void)
{
    signal(SIGSEGV, raise_and_return);
    null_read();
}

static FRAME void survives(void)
{
    signal(SIGSEGV, recover);
    if (!sigsetjmp(recovery, 1))
        store((int *)0x5000);
    signal(SIGSEGV, SIG_DFL);
}

static FRAME void survives_then_exits(void)
{
    survives();
    exit(3);
}

static FRAME void survives_then_crashes(void)
{
    survives();
    null_read();
}

static FRAME void in_timer(void)
{
    survives();
    signal(SIGALRM, crash_in_timer);
    ualarm(1000, 0);
    while (!zero)
        continue;
}

static FRAME void in_coroutine(void)
{
    static char stack[1 << 16];
    static ucontext_t caller, coroutine;
    memset(stack, 'A', sizeof stack);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, null_read, 0);
    swapcontext(&caller, &coroutine);
}

/* Maps its own file flat, just below where it is loaded. */
static FRAME void beside_own_file(void)
{
    extern char __ehdr_start[];
    int file = open("/proc/self/exe", O_RDONLY);
    size_t size = ((size_t)lseek(file, 0, SEEK_END) + 4095) & ~(size_t)4095;
    if (mmap(__ehdr_start - size, size, PROT_READ, MAP_PRIVATE | MAP_FIXED_NOREPLACE, file, 0) !=
        MAP_FAILED)
        null_read();
}

static FRAME int descend(int depth);

static FRAME int step(int depth)
{
    return descend(depth + 1) + 1;
}

static FRAME int descend(int depth)
{
    return zero ? 0 : step(depth) + 1;
}

static FRAME void overflow(void)
{
    sink = descend(0);
}

static FRAME void overrun(const char *text, size_t size)
{
    char buffer[16];
    memcpy(buffer, text, size);
    sink = buffer[zero];
    __asm__ volatile("" : : "r"(buffer) : "memory");
}

static FRAME void parse_field(void)
{
    char padding[128];
    memset(padding, 'A', sizeof padding);
    overrun(padding, 64);
}

static FRAME void smash(void)
{
    parse_field();
}

PLAY(SCENARIO(null_read), SCENARIO(null_call), SCENARIO(null_string), SCENARIO(text_as_pointer),
     SCENARIO(text_as_function), SCENARIO(read_only), SCENARIO(past_end_of_file),
     SCENARIO(division), SCENARIO(trap), SCENARIO(assertion), SCENARIO(with_open_file),
     SCENARIO(handler_exits), SCENARIO(handler_faults), SCENARIO(handler_aborts),
     SCENARIO(handler_raises), SCENARIO(survives_then_exits), SCENARIO(survives_then_crashes),
     SCENARIO(in_timer), SCENARIO(overflow), SCENARIO(in_coroutine), SCENARIO(beside_own_file),
     SCENARIO(smash), SCENARIO(handler_kills))
