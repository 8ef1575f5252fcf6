#include "group/version1/fingerprint.h"

#include "base/hash.h"
#include "group/version1/stack.h"
#include "report/recursion.h"

enum { FRAMES_OF_A_CRASH = 5, FRAMES_OF_A_WAITER = 3, MOST_THREADS_TRIED = 256 };

static const enum cause snapshot_causes[] = {CAUSE_DEADLOCK, CAUSE_BUSY_LOOP, CAUSE_BLOCKED,
                                             CAUSE_UNKNOWN};

static const enum cause death_causes[] = {
    CAUSE_BAD_ADDRESS,
    CAUSE_STACK_OVERFLOW,
    CAUSE_HEAP_CORRUPTION,
    CAUSE_STACK_CORRUPTION,
    CAUSE_MAPPED_FILE_FAULT,
    CAUSE_ILLEGAL_INSTRUCTION,
    CAUSE_ARITHMETIC,
    CAUSE_ASSERTION,
    CAUSE_UNCAUGHT_EXCEPTION,
    CAUSE_ABORT,
    CAUSE_OUT_OF_MEMORY,
    CAUSE_KILLED,
    CAUSE_UNKNOWN,
    CAUSE_GPU_KERNEL_EXCEPTION,
};

static uint64_t hash_names(uint64_t hash, const string_list *names)
{
    vector_for_each (name, names)
        hash = hash_string(hash, *name);
    return hash;
}

static const char *family_of(struct arena *arena, const struct report *report, enum cause cause)
{
    if (cause == CAUSE_NULL_DEREFERENCE || (cause == CAUSE_UNKNOWN && report->kind == KIND_CRASH))
        cause = CAUSE_BAD_ADDRESS;
    return report->exception.type
               ? arena_format(arena, "%s %s", cause_name(cause), report->exception.type)
               : cause_name(cause);
}

static uint64_t hash_cycle(const struct report *report, const char *family)
{
    AUTO_ARENA struct arena arena = {0};
    uint64_t sum = 0;
    vector_for_each (link, &report->diagnosis.cycle) {
        const struct thread *waiter = &report->threads.items[link->thread_index];
        string_list names = v1_names(&arena, waiter, v1_user_frame(waiter), FRAMES_OF_A_WAITER);
        sum += hash_names(hash_string(HASH_START, link->lock.kind), &names);
    }
    return hash_number(hash_string(HASH_START, family), sum);
}

/* Returns 0 if nothing recurses. */
static uint64_t hash_recursion(const struct thread *thread, const char *family)
{
    size_t index = 0;
    size_t period = frames_deepest_repetition(&thread->frames, &index).period;
    if (period == 0)
        return 0;

    AUTO_ARENA struct arena arena = {0};
    struct thread round = {.frames = {&thread->frames.items[index], period}};
    string_list names = v1_names(&arena, &round, NULL, period);
    uint64_t sum = 0;
    vector_for_each (name, &names)
        sum += hash_string(HASH_START, *name);
    return hash_number(hash_string(HASH_START, family), sum);
}

uint64_t v1_hash_words(const struct report *report, const char *family, const char *title)
{
    AUTO_BUFFER struct buffer words = {0};
    buffer_add(&words, title);
    buffer_add(&words, report->process.name ?: path_basename(report->process.executable));
    vector_for_each (message, &report->messages) {
        if (message->origin == MESSAGE_FATAL) {
            buffer_add(&words, message->text);
            break;
        }
    }
    AUTO_BUFFER struct buffer plain = {0};
    v1_add_without_numbers(&plain, buffer_slice(&words));
    uint64_t hash = hash_string(hash_string(HASH_START, family), report->signal.name);
    return hash_slice(hash, buffer_slice(&plain));
}

static const struct frame *first_frame(const struct report *report, const struct thread *thread)
{
    switch (report->diagnosis.cause) {
    case CAUSE_BUSY_LOOP:
        return v1_steady_frame(thread);
    case CAUSE_GPU_KERNEL_EXCEPTION:
    case CAUSE_UNKNOWN:
        /* The title of an uneventful snapshot named no frame, nor did that of a GPU's error. */
        return report->diagnosis.frame ? v1_title_frame(report, thread) : NULL;
    default:
        return v1_title_frame(report, thread);
    }
}

static string_list names_that_matter(struct arena *arena, const struct report *report)
{
    const struct thread *thread = report->diagnosis.subject;
    if (!thread || report->surroundings.memory.oom_killed)
        return (string_list){0};
    return v1_names(arena, thread, first_frame(report, thread), FRAMES_OF_A_CRASH);
}

bool v1_may_go_by_words(const struct report *report)
{
    AUTO_ARENA struct arena arena = {0};
    return names_that_matter(&arena, report).count == 0;
}

uint64_t v1_fingerprint(const struct report *report)
{
    AUTO_ARENA struct arena arena = {0};
    const struct diagnosis *diagnosis = &report->diagnosis;
    const char *family = family_of(&arena, report, diagnosis->cause);
    if (diagnosis->cycle.count > 0)
        return hash_cycle(report, family);

    bool overflowed = diagnosis->cause == CAUSE_STACK_OVERFLOW && diagnosis->subject;
    uint64_t recursion = overflowed ? hash_recursion(diagnosis->subject, family) : 0;
    if (recursion)
        return recursion;
    string_list names = names_that_matter(&arena, report);
    return names.count > 0 ? hash_names(hash_string(HASH_START, family), &names)
                           : v1_hash_words(report, family, diagnosis->title);
}

/* An abort in a function that used to fault is a new problem, and so is the reverse. */
static bool signal_allows(const char *signal, enum cause cause)
{
    switch (cause) {
    case CAUSE_BAD_ADDRESS:
    case CAUSE_MAPPED_FILE_FAULT:
    case CAUSE_UNKNOWN:
        return !string_is_any(signal, "SIGABRT", "SIGFPE", "SIGILL");
    case CAUSE_ABORT:
        return !signal || string_equals(signal, "SIGABRT");
    case CAUSE_ARITHMETIC:
    case CAUSE_ILLEGAL_INSTRUCTION:
        return !string_is_any(signal, "SIGABRT", "SIGSEGV", "SIGBUS");
    default:
        return true;
    }
}

static string_list possible_families(struct report *report)
{
    struct arena *arena = &report->arena;
    string_list families = {0};
    if (report_is_snapshot(report)) {
        array_for_each (cause, snapshot_causes)
            vector_append(arena, &families, family_of(arena, report, *cause));
        return families;
    }
    array_for_each (cause, death_causes)
        if (signal_allows(report->signal.name, *cause))
            vector_append(arena, &families, family_of(arena, report, *cause));
    return families;
}

static void add_candidates(hash_list *hashes, struct report *report, const string_list *families,
                           const struct thread *thread, const struct frame *first)
{
    string_list names = v1_names(&report->arena, thread, first, FRAMES_OF_A_CRASH);
    for (size_t i = 0; names.count > 0 && i < families->count; i++)
        vector_append(&report->arena, hashes,
                      hash_names(hash_string(HASH_START, families->items[i]), &names));
}

static void add_thread(hash_list *hashes, struct report *report, const string_list *families,
                       const struct thread *thread)
{
    const struct frame *titled = v1_title_frame(report, thread);
    const struct frame *user = v1_steady_frame(thread) ?: v1_user_frame(thread);
    add_candidates(hashes, report, families, thread, NULL);
    add_candidates(hashes, report, families, thread, titled);
    if (user != titled)
        add_candidates(hashes, report, families, thread, user);
}

hash_list v1_candidates(struct report *report)
{
    struct arena *arena = &report->arena;
    const struct diagnosis *diagnosis = &report->diagnosis;
    string_list families = possible_families(report);
    hash_list hashes = {0};
    vector_append(arena, &hashes, v1_fingerprint(report));
    vector_for_each (link, &diagnosis->cycle)
        add_thread(&hashes, report, &families, &report->threads.items[link->thread_index]);
    if (!diagnosis->subject)
        return hashes;

    add_thread(&hashes, report, &families, diagnosis->subject);
    if (diagnosis->cause == CAUSE_STACK_OVERFLOW)
        add_candidates(&hashes, report, &families, diagnosis->subject, diagnosis->frame);
    return hashes;
}

hash_list v1_remote_candidates(struct report *report)
{
    hash_list hashes = {0};
    if (!report_is_snapshot(report))
        return hashes;
    string_list families = possible_families(report);
    for (size_t i = 0; i < MIN(report->threads.count, MOST_THREADS_TRIED); i++)
        add_thread(&hashes, report, &families, &report->threads.items[i]);
    return hashes;
}
