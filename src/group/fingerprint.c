#include "group/fingerprint.h"

#include "base/hash.h"
#include "group/signature.h"
#include "group/version1/fingerprint.h"
#include "names/roles.h"
#include "report/recursion.h"

#include <inttypes.h>

enum { FRAMES_OF_A_CRASH = 5, FRAMES_OF_A_WAITER = 3 };

static uint64_t hash_stack(uint64_t hash, const struct thread *thread, const struct frame *first,
                           size_t depth)
{
    AUTO_ARENA struct arena arena = {0};
    string_list names = signature_of_thread(&arena, thread, first, depth);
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
    string_list names = signature_of_thread(&arena, &round, NULL, period);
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

bool report_has_no_finding(const struct report *report)
{
    return report->kind == KIND_DUMP && report->diagnosis.cycle.count == 0 &&
           !string_is_any(report->source.trigger, "timeout", "watch");
}

/* A wild pointer is null now and then, and a log may not give the address at all. */
const char *fingerprint_family(struct report *report)
{
    if (report_has_no_finding(report))
        return "no-finding";
    enum cause cause = report->diagnosis.cause;
    if (cause == CAUSE_NULL_DEREFERENCE || (cause == CAUSE_UNKNOWN && report->kind == KIND_CRASH))
        cause = CAUSE_BAD_ADDRESS;
    return report->exception.type
               ? arena_format(&report->arena, "%s %s", cause_name(cause), report->exception.type)
               : cause_name(cause);
}

static uint64_t hash_report(struct report *report)
{
    const struct diagnosis *diagnosis = &report->diagnosis;
    const struct thread *thread = diagnosis->subject;
    uint64_t start = hash_string(HASH_START, fingerprint_family(report));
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
    if (report->fingerprint_version == 1)
        report->fingerprint_v1 = report->fingerprint;
    if (!report->fingerprint_v1)
        report->fingerprint_v1 =
            arena_format(&report->arena, "%016" PRIx64, v1_fingerprint(report));
    report->fingerprint = arena_format(&report->arena, "%016" PRIx64, hash_report(report));
    report->fingerprint_version = FINGERPRINT_VERSION;
}
