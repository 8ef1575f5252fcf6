#include "group/fingerprint.h"

#include "base/hash.h"
#include "group/signature.h"
#include "names/roles.h"
#include "report/recursion.h"

#include <inttypes.h>

enum { FRAMES_OF_A_CRASH = 5, FRAMES_OF_A_WAITER = 3, MOST_FRAMES_SEARCHED = 256 };

/*
 * The frames from `first` on that tell one problem from another. The system's differ with the CPU
 * (__memmove_avx512), and a runtime's with what it has compiled by then; so those count only when
 * the runtime is itself at fault, or there is nothing else.
 */
static struct thread telling_frames(struct arena *arena, const struct thread *thread,
                                    const struct frame *first)
{
    struct thread telling = {0};
    first = first ?: thread->frames.items;
    bool runtime_at_fault = first && frame_owner(first).role != ROLE_USER;
    vector_for_each (frame, &thread->frames) {
        if (frame < first || telling.frames.count == MOST_FRAMES_SEARCHED)
            continue;
        enum role role = frame_owner(frame).role;
        runtime_at_fault &= role != ROLE_USER;
        if (role == ROLE_USER || runtime_at_fault)
            vector_append(arena, &telling.frames, *frame);
    }
    return telling;
}

static uint64_t hash_stack(uint64_t hash, const struct thread *thread, const struct frame *first,
                           size_t depth)
{
    AUTO_ARENA struct arena arena = {0};
    struct thread telling = telling_frames(&arena, thread, first);
    string_list names = signature_of_thread(&arena, &telling, depth);
    vector_for_each (name, &names)
        hash = hash_string(hash, *name);
    return hash;
}

/* A sum, so that it does not matter which thread is listed first. */
static uint64_t hash_cycle(uint64_t hash, const struct report *report)
{
    uint64_t sum = 0;
    vector_for_each (link, &report->diagnosis.cycle) {
        const struct thread *waiter = &report->threads.items[link->thread_index];
        sum += hash_stack(hash_string(HASH_START, link->lock.kind), waiter,
                          thread_user_frame(waiter), FRAMES_OF_A_WAITER);
    }
    return hash_number(hash, sum);
}

/* Where in its round a recursion runs out of stack is chance, so its functions count as a set. */
static uint64_t hash_recursion(uint64_t hash, const struct frame *first, size_t period)
{
    AUTO_ARENA struct arena arena = {0};
    struct thread round = {.frames = {(struct frame *)first, period}};
    string_list names = signature_of_thread(&arena, &round, period);
    uint64_t sum = 0;
    vector_for_each (name, &names)
        sum += hash_string(HASH_START, *name);
    return hash_number(hash, sum);
}

/* With no stack to go by: which program it was, and what it said. */
static uint64_t hash_words(uint64_t hash, const struct report *report)
{
    AUTO_BUFFER struct buffer words = {0};
    buffer_add(&words, report->diagnosis.title);
    buffer_add(&words, report->process.name ?: path_basename(report->process.executable));
    vector_for_each (message, &report->messages) {
        if (message->origin == MESSAGE_FATAL) {
            buffer_add(&words, message->text);
            break;
        }
    }
    AUTO_BUFFER struct buffer plain = {0};
    signature_add_without_numbers(&plain, buffer_slice(&words));
    return hash_slice(hash_string(hash, report->signal.name), buffer_slice(&plain));
}

/* A wild pointer is null now and then, so the two are one problem. */
static const char *family_of(enum cause cause)
{
    return cause_name(cause == CAUSE_NULL_DEREFERENCE ? CAUSE_BAD_ADDRESS : cause);
}

static uint64_t hash_report(const struct report *report)
{
    const struct diagnosis *diagnosis = &report->diagnosis;
    const struct thread *thread = diagnosis->subject;
    uint64_t start =
        hash_string(hash_string(HASH_START, family_of(diagnosis->cause)), report->exception.type);
    if (diagnosis->cycle.count > 0)
        return hash_cycle(start, report);
    /* A process that is killed stops wherever it happens to be. */
    if (!thread || report->surroundings.memory.oom_killed)
        return hash_words(start, report);

    size_t index = 0;
    if (diagnosis->cause == CAUSE_STACK_OVERFLOW) {
        struct repetition deepest = frames_deepest_repetition(&thread->frames, &index);
        if (deepest.period > 0)
            return hash_recursion(start, &thread->frames.items[index], deepest.period);
    }
    uint64_t hash = hash_stack(start, thread, diagnosis->frame, FRAMES_OF_A_CRASH);
    return hash == start ? hash_words(start, report) : hash;
}

void fingerprint_report(struct report *report)
{
    report->fingerprint = arena_format(&report->arena, "%016" PRIx64, hash_report(report));
    report->fingerprint_version = FINGERPRINT_VERSION;
}
