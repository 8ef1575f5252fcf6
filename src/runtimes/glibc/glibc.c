/* glibc as a runtime: the message with which it aborted, the locks that threads wait for, its heap.
 */
#include "libc/glibc.h"
#include "base/memory.h"
#include "runtimes/futex/owners.h"
#include "runtimes/glibc/exit.h"
#include "runtimes/glibc/heap.h"
#include "runtimes/glibc/inner_locks.h"
#include "runtimes/glibc/locks.h"
#include "runtimes/glibc/once.h"
#include "runtimes/glibc/unloaded.h"

enum { ABORT_MESSAGE_LIMIT = 2048, SEARCH_LIMIT = 256 * KIB };

struct glibc {
    const struct workspace *workspace;
    uint64_t abort_message; /* the address of the variable */
    waiter_list waiters;
    bool allocating; /* some thread runs inside the allocator */
};

static void *detect(struct workspace *workspace)
{
    const struct target_module *libc = target_libc_module(workspace->target);
    if (!libc || target_libc(workspace->target) != &glibc_description)
        return NULL;
    struct glibc *glibc = heap_new(struct glibc);
    glibc->workspace = workspace;
    glibc->abort_message = target_symbol(libc, "__abort_msg");
    /* Loads libc's symbols now, and not while the process is held. */
    target_symbol_at(workspace->target, glibc->abort_message, NULL);
    return glibc;
}

/* `__abort_msg` points to a mapping that holds its 32-bit size, and then a line of text. */
static bool is_abort_message(struct target *target, uint64_t address)
{
    uint64_t page = address % TARGET_PAGE_SIZE ? 0 : target_u32(target, address);
    if (__builtin_popcountll(page) != 1 || page < TARGET_PAGE_SIZE || page > TARGET_LARGEST_PAGE)
        return false;
    AUTO_ARENA struct arena scratch = {0};
    struct slice text =
        slice_of(target_string(target, address + sizeof(uint32_t), ABORT_MESSAGE_LIMIT, &scratch));
    return slice_take_while(&text, char_is_printable).size > 0 && slice_is(text, "\n");
}

/* A static program that is stripped has no name for that variable. */
static uint64_t search_abort_message(struct target *target)
{
    const struct target_module *libc = target_libc_module(target);
    vector_for_each (mapping, &target->mappings) {
        if (mapping->module != libc || !mapping->writable)
            continue;
        uint64_t start = mapping->end - MIN(mapping->end - mapping->start, SEARCH_LIMIT);
        for (uint64_t slot = start; slot < mapping->end; slot += sizeof slot)
            if (is_abort_message(target, target_u64(target, slot)))
                return target_u64(target, slot);
    }
    return 0;
}

static void begin(void *state)
{
    const struct glibc *glibc = state;
    struct target *target = glibc->workspace->target;
    AUTO_ARENA struct arena scratch = {0};
    uint64_t message = glibc->abort_message ? target_u64(target, glibc->abort_message)
                                            : search_abort_message(target);
    const char *text =
        message ? target_string(target, message + sizeof(uint32_t), ABORT_MESSAGE_LIMIT, &scratch)
                : NULL;
    if (text)
        report_add_message(glibc->workspace->report, MESSAGE_FATAL, slice_of(text));
}

static void describe(void *state, const struct stack *stack, struct thread *thread)
{
    struct glibc *glibc = state;
    struct futex_wait wait;
    if (!stack->thread)
        return;
    glibc->allocating |= glibc_is_allocating(glibc->workspace->target, stack);
    if (thread->waits_for.kind || !futex_wait_read(glibc->workspace, stack, &wait))
        return;
    struct waiter waiter = {.thread = (size_t)(thread - wait.report->threads.items),
                            .address = wait.address};
    if (glibc_read_rwlock(&wait, &waiter) || glibc_read_join(&wait, &waiter) ||
        glibc_read_mutex(&wait, &waiter) || glibc_read_stream_lock(&wait, &waiter) ||
        glibc_read_inner_lock(&wait, &waiter) ||
        glibc_read_once(glibc->workspace, &wait, &waiter) || futex_read_ownerless(&wait, &waiter))
        vector_append(NULL, &glibc->waiters, waiter);
}

static void finish(void *state)
{
    struct glibc *glibc = state;
    owners_settle_inferred(&glibc->waiters, glibc->allocating);
    owners_report(glibc->workspace, &glibc->waiters);
}

static void check_heap(void *state)
{
    const struct glibc *glibc = state;
    glibc_check_heap(glibc->workspace->target, glibc->workspace->report);
}

static void examine_crash(UNUSED void *state, const struct crash *crash)
{
    glibc_find_unloaded(crash);
}

static void destroy(void *state)
{
    struct glibc *glibc = state;
    vector_free(&glibc->waiters);
    free(glibc);
}

DEFINE_RUNTIME(glibc) = {
    .detect = detect,
    .begin = begin,
    .describe = describe,
    .finish = finish,
    .check_heap = check_heap,
    .dying_object = glibc_dying_object,
    .examine_crash = examine_crash,
    .destroy = destroy,
};
