#include "cpu/aarch64.h"
#include "base/cstring.h"
#include "runtimes/go/port.h"

enum { WORD = sizeof(uint64_t), RECORD = 2 * WORD };

/* A frame begins with its return address, and has its caller's frame pointer just below that. */
static struct registers caller(struct target *target, const struct native_frame *frame,
                               const char *function, uint64_t sp, uint64_t size, uint64_t link)
{
    uint64_t end = sp + size;
    if (size == 0)
        return registers_make(&cpu_aarch64, link, end, frame->fp);

    /* C calls this one, which keeps the two at the top of its frame. */
    uint64_t record = string_equals(function, "crosscall2") ? end - RECORD : sp - WORD;
    struct registers registers =
        registers_make(&cpu_aarch64, target_code_address(target, target_u64(target, record + WORD)),
                       end, target_u64(target, record));

    /* To make such a call, a signal handler has pushed the link register of the code before it. */
    if (string_is_any(function, "runtime.sigpanic", "runtime.asyncPreempt")) {
        registers_set(&registers, AARCH64_X30, target_u64(target, end));
        registers_set(&registers, AARCH64_SP, end + RECORD);
    }
    return registers;
}

const struct go_port go_port_aarch64 = {
    .cpu = &cpu_aarch64,
    .crossings = {{.goroutine = 0, .depth = 8}},
    .earlier_callback = 16,
    .caller = caller,
};
