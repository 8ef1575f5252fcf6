/* musl as a runtime: its frames in a static program, the ways in which it gives up, and its locks.
 */
#include "libc/musl.h"
#include "base/memory.h"
#include "runtimes/futex/owners.h"
#include "runtimes/musl/assertion.h"
#include "runtimes/musl/code.h"
#include "runtimes/musl/heap.h"
#include "runtimes/musl/holders.h"
#include "runtimes/musl/locks.h"
#include "target/callee.h"
#include "target/libc.h"

/* A function that was told by its code, for a frame that may get no name from a symbol. */
struct recognized {
    uint64_t pc;
    const char *name;
};

struct musl {
    const struct workspace *workspace;
    waiter_list waiters;
    VECTOR(struct recognized) recognized;
};

static void *detect(struct workspace *workspace)
{
    const struct target_module *libc = target_libc_module(workspace->target);
    if (!libc || target_libc(workspace->target) != &musl_description)
        return NULL;
    struct musl *musl = heap_new(struct musl);
    musl->workspace = workspace;
    /* Loads libc's symbols now, and not while the process is held. */
    target_symbol_at(workspace->target, libc->start, NULL);
    return musl;
}

static void begin(void *state)
{
    struct musl *musl = state;
    musl->waiters.count = musl->recognized.count = 0;
}

static void recognize(struct musl *musl, const struct native_frame *frame, const char *name)
{
    vector_append(NULL, &musl->recognized, ((struct recognized){frame->pc, name}));
}

static void examine_abort(struct musl *musl, const struct stack *stack, size_t first)
{
    struct target *target = musl->workspace->target;
    for (size_t i = first + 1; i < musl_frames_end(target, stack, first); i++) {
        const struct native_frame *frame = &stack->frames.items[i];
        if (!musl_is_failed_assertion(target, frame))
            continue;
        recognize(musl, frame - 1, "abort");
        recognize(musl, frame, "__assert_fail");
        musl_record_assertion(target, frame, musl->workspace->report);
    }
}

/* That is the one function of musl's that does nothing but trap, perhaps after a landing pad. */
static bool is_failed_stack_check(struct target *target, const struct stack *stack, size_t first)
{
    const struct native_frame *frame = &stack->frames.items[first];
    struct effect effect;
    return first + 1 < stack->frames.count && musl_has_code_at(target, frame->pc) &&
           frame->pc - callee_before(target, frame[1].pc).address <= sizeof(uint32_t) &&
           effect_at(target, frame->pc, &effect) && effect.flow == FLOW_STOP && !effect.returns;
}

static void examine_failure(struct musl *musl, const struct stack *stack,
                            const struct thread *thread)
{
    struct target *target = musl->workspace->target;
    struct report *report = musl->workspace->report;
    const struct frame *top = thread_top_frame(thread);
    size_t first = 0;
    while (top && first < stack->frames.count &&
           stack->frames.items[first].pc != top->address.value)
        first++;
    if (first == stack->frames.count || !stack->frames.items[first].registers)
        return;

    if (string_equals(report->signal.name, "SIGABRT"))
        examine_abort(musl, stack, first);
    else if (!string_equals(report->signal.name, "SIGSEGV") || report->signal.sender_pid)
        return;
    else if (is_failed_stack_check(target, stack, first))
        recognize(musl, &stack->frames.items[first], "__stack_chk_fail");
    else
        musl_examine_fault(target, stack, first, report);
}

static void describe(void *state, const struct stack *stack, struct thread *thread)
{
    struct musl *musl = state;
    const struct workspace *workspace = musl->workspace;
    musl_mark_frames(workspace->target, thread);
    if (!stack->thread)
        return;
    if (thread->failing)
        examine_failure(musl, stack, thread);

    struct futex_wait wait;
    if (!thread->waits_for.kind && futex_wait_read(workspace, stack, &wait)) {
        struct waiter waiter = {.thread = (size_t)(thread - wait.report->threads.items),
                                .address = wait.address};
        if (musl_read_wait(&wait, &waiter))
            vector_append(NULL, &musl->waiters, waiter);
    }
    /* After the last thread, while the process is still held. */
    if (stack == &workspace->stacks[workspace->stack_count - 1])
        musl_find_holders(workspace, &musl->waiters);
}

static void finish(void *state)
{
    struct musl *musl = state;
    owners_report(musl->workspace, &musl->waiters);
    struct thread *failing = report_failing_thread(musl->workspace->report);
    vector_for_each (known, &musl->recognized)
        vector_for_each (frame, &failing->frames)
            if (!frame->function && frame->address.value == known->pc)
                frame->function = known->name;
}

static void destroy(void *state)
{
    struct musl *musl = state;
    vector_free(&musl->waiters);
    vector_free(&musl->recognized);
    free(musl);
}

DEFINE_RUNTIME(musl) = {
    .detect = detect,
    .begin = begin,
    .describe = describe,
    .finish = finish,
    .destroy = destroy,
};
