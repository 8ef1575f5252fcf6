#include "report/diagnosis.h"

#include "report/fields.h"

#define CAUSES(X)                                                                                  \
    X(NULL_DEREFERENCE, "null-dereference", "Null dereference")                                    \
    X(BAD_ADDRESS, "bad-address", "Bad address")                                                   \
    X(STACK_OVERFLOW, "stack-overflow", "Stack overflow")                                          \
    X(HEAP_CORRUPTION, "heap-corruption", "Heap corruption")                                       \
    X(STACK_CORRUPTION, "stack-corruption", "Smashed stack")                                       \
    X(MAPPED_FILE_FAULT, "mapped-file-fault", "Fault in a mapped file")                            \
    X(ILLEGAL_INSTRUCTION, "illegal-instruction", "Illegal instruction")                           \
    X(ARITHMETIC, "arithmetic", "Arithmetic fault")                                                \
    X(ASSERTION, "assertion", "Failed assertion")                                                  \
    X(UNCAUGHT_EXCEPTION, "uncaught-exception", "Uncaught exception")                              \
    X(ABORT, "abort", "Abort")                                                                     \
    X(OUT_OF_MEMORY, "out-of-memory", "Out of memory")                                             \
    X(KILLED, "killed", "Killed")                                                                  \
    X(DEADLOCK, "deadlock", "Deadlock")                                                            \
    X(BUSY_LOOP, "busy-loop", "Busy loop")                                                         \
    X(BLOCKED, "blocked", "Blocked")                                                               \
    X(GPU_KERNEL_EXCEPTION, "gpu-kernel-exception", "GPU kernel exception")                        \
    X(USE_AFTER_FREE, "use-after-free", "Use after free")                                          \
    X(BUFFER_OVERFLOW, "buffer-overflow", "Buffer overflow")                                       \
    X(DATA_RACE, "data-race", "Data race")                                                         \
    X(PANIC, "panic", "Panic")                                                                     \
    X(COLLECTIVE_TIMEOUT, "collective-timeout", "Collective timeout")                              \
    X(UNKNOWN, "unknown", "Unknown cause")

#define CAUSE_NAME(id, name, title) [CAUSE_##id] = (name),
#define CAUSE_TITLE(id, name, title) [CAUSE_##id] = (title),

static const char *const cause_names[] = {CAUSES(CAUSE_NAME)};
static const char *const cause_titles[] = {CAUSES(CAUSE_TITLE)};

static const char *const root_cause_names[] = {
    [ROOT_CAUSE_DISK_FULL] = "disk-full",
    [ROOT_CAUSE_SYMBOL_CLASH] = "symbol-clash",
    [ROOT_CAUSE_DUPLICATE_LIBRARY] = "duplicate-library",
    [ROOT_CAUSE_WRONG_LIBRARY] = "wrong-library",
    [ROOT_CAUSE_LIBRARY_OVERWRITTEN] = "library-overwritten",
    [ROOT_CAUSE_LIBRARY_UNLOADED] = "library-unloaded",
    [ROOT_CAUSE_LOCK_NOT_HELD] = "lock-not-held",
    [ROOT_CAUSE_WRONG_THREAD] = "wrong-thread",
    [ROOT_CAUSE_STALE_REFERENCE] = "stale-reference",
    [ROOT_CAUSE_PENDING_EXCEPTION] = "pending-exception",
    [ROOT_CAUSE_REFERENCE_COUNT] = "reference-count",
    [ROOT_CAUSE_COLLECTED_CALLBACK] = "collected-callback",
    [ROOT_CAUSE_REPLACED_HANDLER] = "replaced-handler",
    [ROOT_CAUSE_CRASH_AT_EXIT] = "crash-at-exit",
    [ROOT_CAUSE_TRUNCATED_POINTER] = "truncated-pointer",
    [ROOT_CAUSE_SMALL_STACK] = "small-stack",
    [ROOT_CAUSE_MISALIGNED_DATA] = "misaligned-data",
    [ROOT_CAUSE_LOCK_UPGRADE] = "lock-upgrade",
    [ROOT_CAUSE_LOCK_REENTRY] = "lock-reentry",
    [ROOT_CAUSE_LOADER_LOCK] = "loader-lock",
    [ROOT_CAUSE_EVENT_LOOP_BLOCKED] = "event-loop-blocked",
    [ROOT_CAUSE_SUSPENDED_HOLDER] = "suspended-holder",
    [ROOT_CAUSE_POOL_STARVATION] = "pool-starvation",
    [ROOT_CAUSE_POOL_EXHAUSTED] = "pool-exhausted",
    [ROOT_CAUSE_PINNED_CARRIERS] = "pinned-carriers",
    [ROOT_CAUSE_SHUTDOWN_BLOCKED] = "shutdown-blocked",
    [ROOT_CAUSE_COLLECTION_BLOCKED] = "collection-blocked",
    [ROOT_CAUSE_DEAD_WORKER] = "dead-worker",
    [ROOT_CAUSE_FORK_AFTER_THREADS] = "fork-after-threads",
};

static const char *const confidence_names[] = {
    [CONFIDENCE_POSSIBLE] = "possible",
    [CONFIDENCE_LIKELY] = "likely",
    [CONFIDENCE_CERTAIN] = "certain",
};

static const struct field cycle_link_fields[] = {
    FIELD(cycle_link, thread, INTEGER, "The id of the thread that waits."),
    FIELD(cycle_link, thread_name, TEXT, "Its name.", .privacy = PRIVACY_FREE),
    FIELD(cycle_link, lock, RECORD, "The lock that it waits for.", .record = &lock_record),
    FIELD(cycle_link, holder, INTEGER, "The id of the thread that holds the lock."),
    FIELD(cycle_link, holder_name, TEXT, "Its name.", .privacy = PRIVACY_FREE),
};
static const struct record cycle_link_record = RECORD(cycle_link);

static const struct field diagnosis_fields[] = {
    FIELD(diagnosis, cause, CHOICE, "What went wrong.", CHOICES(cause_names)),
    FIELD(diagnosis, root_cause, CHOICE, "Why, where that is known.", CHOICES(root_cause_names)),
    FIELD(diagnosis, confidence, CHOICE, "How sure that is.", CHOICES(confidence_names)),
    FIELD(diagnosis, title, TEXT, "The problem in one short line.", .privacy = PRIVACY_FREE),
    FIELD(diagnosis, summary, TEXT, "What happened, in a sentence.", .privacy = PRIVACY_FREE),
    FIELD(diagnosis, culprit, TEXT, "Whose code failed: the program, a library or a runtime."),
    FIELD(diagnosis, thread, INTEGER, "The id of the thread that the verdict is about."),
    FIELD(diagnosis, client_thread, INTEGER, "The id of the thread that gave that one its work."),
    FIELD(diagnosis, evidence, TEXTS, "The facts behind the verdict.", .privacy = PRIVACY_FREE),
    FIELD(diagnosis, next_steps, TEXTS, "What to do, best first.", .privacy = PRIVACY_FREE),
    FIELD(diagnosis, cycle, RECORDS, "The threads of a deadlock.", .record = &cycle_link_record),
};
const struct record diagnosis_record = RECORD(diagnosis);

const char *cause_name(enum cause cause)
{
    return cause_names[cause ?: CAUSE_UNKNOWN];
}

const char *cause_title(enum cause cause)
{
    return cause_titles[cause ?: CAUSE_UNKNOWN];
}

const char *root_cause_name(enum root_cause root_cause)
{
    return root_cause_names[root_cause];
}

const char *confidence_name(enum confidence confidence)
{
    return confidence_names[confidence ?: CONFIDENCE_POSSIBLE];
}
