#include "group/fingerprint.h"

#include "base/debug.h"
#include "base/hash.h"
#include "group/signature.h"
#include "group/site.h"
#include "group/spelling.h"
#include "group/version1/fingerprint.h"
#include "names/roles.h"
#include "report/recursion.h"

#include <inttypes.h>

enum { FRAMES_OF_A_CRASH = 5, FRAMES_OF_A_WAITER = 3 };

static uint64_t hash_names(uint64_t hash, const string_list *names)
{
    vector_for_each (name, names)
        hash = hash_string(hash, *name);
    return hash;
}

/* A sum, so that it does not matter which thread is listed first. */
static uint64_t hash_cycle(uint64_t hash, const struct report *report)
{
    AUTO_ARENA struct arena arena = {0};
    uint64_t sum = 0;
    vector_for_each (link, &report->diagnosis.cycle) {
        const struct thread *waiter = &report->threads.items[link->thread_index];
        string_list names = signature_of_thread(&arena, report, waiter, FRAMES_OF_A_WAITER);
        sum += hash_names(hash_string(HASH_START, wait_class_name(link->lock.class)), &names);
    }
    return hash_number(hash, sum);
}

/* Where in its round a recursion runs out of stack is chance, so its functions count as a set. */
static uint64_t hash_recursion(uint64_t hash, const struct frame *first, size_t period)
{
    AUTO_ARENA struct arena arena = {0};
    frame_list round = {(struct frame *)first, period};
    string_list names = signature_of_frames(&arena, &round, NULL, period);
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
    spell_without_numbers(&plain, buffer_slice(&words));
    return hash_slice(hash_string(hash, report->signal.name), buffer_slice(&plain));
}

static uint64_t hash_stack(uint64_t hash, const struct report *report, const struct thread *thread)
{
    AUTO_ARENA struct arena arena = {0};
    string_list names = signature_of_thread(&arena, report, thread, FRAMES_OF_A_CRASH);
    if (names.count == 0)
        return hash_words(hash, report);
    debug("fingerprint", "it begins at %s", names.items[0]);

    /* However deep in a library it failed, the user's call of that library counts. */
    const struct frame *own = thread_library_frame(thread) ? thread_own_frame(thread) : NULL;
    const char *caller = own ? spell_frame(&arena, own) : NULL;
    if (caller && names.count == FRAMES_OF_A_CRASH && !string_list_contains(&names, caller))
        vector_append(&arena, &names, caller);
    const char *condition = site_condition(&arena, report);
    if (condition)
        vector_append(&arena, &names, condition);
    return hash_names(hash, &names);
}

bool report_has_no_finding(const struct report *report)
{
    return report->kind == KIND_DUMP && report->diagnosis.cycle.count == 0 &&
           report->diagnosis.root_cause == ROOT_CAUSE_NONE && !report->source.suspected;
}

/* A wild pointer is null now and then, and a log may not give the address at all. */
const char *fingerprint_family(struct report *report)
{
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
    /* So does one whose disk fills up: only whose files they are tells two such problems apart. */
    const struct frame *blamed = thread_blamed_frame(thread);
    if (diagnosis->root_cause == ROOT_CAUSE_DISK_FULL && blamed && blamed->module)
        return hash_string(start, path_basename(blamed->module));

    size_t index = 0;
    if (diagnosis->cause == CAUSE_STACK_OVERFLOW) {
        struct repetition deepest = frames_deepest_repetition(&thread->frames, &index);
        if (deepest.period > 0)
            return hash_recursion(start, &thread->frames.items[index], deepest.period);
    }
    return hash_stack(start, report, thread);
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
