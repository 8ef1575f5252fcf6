#include "cpu/x86_64.h"
#include "runtimes/go/port.h"

enum { WORD = sizeof(uint64_t) };

/* A function that has a frame keeps its caller's frame pointer at the top of it. */
static struct registers caller(struct target *target, const struct native_frame *frame,
                               UNUSED const char *function, uint64_t sp, uint64_t size,
                               UNUSED uint64_t link)
{
    uint64_t return_slot = sp + size;
    return registers_make(&cpu_x86_64, target_u64(target, return_slot), return_slot + WORD,
                          size > 0 ? target_u64(target, return_slot - WORD) : frame->fp);
}

const struct go_port go_port_x86_64 = {
    .cpu = &cpu_x86_64,
    /* Go 1.20 leaves room for Windows' arguments. */
    .crossings = {{.goroutine = 8, .depth = 0}, {.goroutine = 48, .depth = 40}},
    .earlier_callback = 0,
    .caller = caller,
};
