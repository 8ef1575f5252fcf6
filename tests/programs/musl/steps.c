/*
 * steps STRIDE: single-steps through some calls of musl, on x86-64, and keeps their true return
 * addresses. At every STRIDE'th instruction it leaves a copy of itself, and prints that one's pid
 * and those addresses.
 */
#include <fnmatch.h>
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))

enum { TRAP_FLAG = 0x100, LONGEST_CALL = 7, MOST_CALLS = 32 };

static long stride, steps;
static uintptr_t last_pc, last_sp;
static uintptr_t *calls[MOST_CALLS]; /* where each return address is */
static int depth;

static void on_step(UNUSED int number, UNUSED siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uintptr_t pc = registers[REG_RIP], *sp = (uintptr_t *)registers[REG_RSP];
    while (depth > 0 && calls[depth - 1] < sp)
        depth--;
    if ((uintptr_t)(sp + 1) == last_sp && *sp - last_pc <= LONGEST_CALL && *sp != pc)
        calls[depth++] = sp;
    last_pc = pc;
    last_sp = (uintptr_t)sp;
    if (++steps % stride != 0)
        return;
    pid_t copy = fork();
    if (copy == 0)
        for (;;)
            pause();
    printf("%d %#lx", copy, pc);
    for (int i = depth; i-- > 0;)
        printf(" %#lx", *calls[i]);
    printf("\n");
}

static int compare(const void *left, const void *right)
{
    return *(const char *)left - *(const char *)right;
}

__attribute__((noipa)) static int call_musl(const char *number)
{
    char text[64], letters[] = "musl";
    int whole;
    struct tm day;
    snprintf(text, sizeof text, "%s %d %.1f", letters, 7, sin(strtod(number, NULL)));
    qsort(letters, 4, 1, compare);
    sscanf("42", "%d", &whole);
    gmtime_r(&(time_t){whole}, &day);
    free(realloc(strdup(text), 100));
    return fnmatch("m*[0-9]", text, 0) + !strstr(text, "7 0.");
}

int main(UNUSED int argc, char **argv)
{
    stride = atol(argv[1]);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
    __asm__ volatile("nop"); /* the first trap comes after this */
    call_musl("2.5");
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
    puts("ready");
    fflush(stdout);
    pause();
}
