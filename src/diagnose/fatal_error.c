/*
 * A runtime or a server that has said in its own fixed words why it gave up. They outrank the
 * signal with which it then ended itself.
 */
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

static const struct fatal_error {
    const char *const *words;
    enum cause cause;
    enum confidence confidence;
    const char *headline;
    const char *deed; /* what the code that failed did */
    const char *step;
} fatal_errors[] = {
    {WORDS("concurrent map writes", "concurrent map read and map write",
           "concurrent map iteration and map write"),
     CAUSE_DATA_RACE, CONFIDENCE_CERTAIN, "Data race on a map",
     "used a map while another goroutine was writing to it",
     "Guard the map with a `sync.Mutex` wherever it is used. A build with `-race` shows the other "
     "goroutine's access too."},
    {WORDS("runtime/cgo: pthread_create failed: Operation not permitted"), CAUSE_ABORT,
     CONFIDENCE_CERTAIN, "Thread refused", "was not permitted to start a thread",
     "Check the seccomp profile: an old container engine forbids the `clone3` that glibc 2.34 "
     "uses."},
    {WORDS("runtime/cgo: pthread_create failed"), CAUSE_ABORT, CONFIDENCE_CERTAIN, "Thread refused",
     "could not start a thread",
     "Check `ulimit -u`, `ulimit -v` and the control group's `pids.max`, and how many goroutines "
     "are blocked in C or in system calls."},
    {WORDS("exceeds maximum supported size"), CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
     "Impossible allocation", "asked for a larger block than the allocator can ever give",
     "Check how the size is computed: it may be negative, have overflowed, or come unchecked from "
     "the input."},
    {WORDS("System.AccessViolationException"), CAUSE_BAD_ADDRESS, CONFIDENCE_LIKELY,
     "Access violation",
     "touched memory that is not the program's, at an address that .NET does "
     "not print",
     "Check the pointers, the signature and the lifetimes of the nearest P/Invoke call or `unsafe` "
     "code. No handler can catch this exception."},
    {WORDS("Internal CLR error"), CAUSE_ASSERTION, CONFIDENCE_LIKELY, "Internal error of .NET",
     "was running when the runtime found its own state damaged",
     "Suspect native or `unsafe` code that writes to the managed heap; then try the latest patch "
     "release of .NET."},
    {WORDS("Fatal JavaScript invalid size error"), CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
     "JavaScript array too large", "grew an array or a table past the largest that V8 can hold",
     "Look for a loop that appends without end. A larger heap does not help."},
    {WORDS("Scudo ERROR: "), CAUSE_HEAP_CORRUPTION, CONFIDENCE_CERTAIN, "Heap corruption, found",
     "handed Android's allocator a block that was damaged, freed already or never its own",
     "A build with `-fsanitize=hwaddress` stops where the damage is done."},
    {WORDS("GC error (probable corruption)"), CAUSE_HEAP_CORRUPTION, CONFIDENCE_LIKELY,
     "Heap corruption, found", "was running when Julia's collector met a damaged object",
     "Run with `--check-bounds=yes`, and check the `ccall`s, `unsafe_` calls and arrays that "
     "threads share."},
    {WORDS("aborting for OUT OF MEMORY"), CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN, NULL,
     "could not allocate memory", "Set `maxmemory` below what the machine or the container has."},
    {WORDS("' is not true"), CAUSE_ASSERTION, CONFIDENCE_CERTAIN, NULL, "failed an assertion",
     NULL},
    {WORDS("ProcessGroupNCCL's watchdog got stuck"), CAUSE_ABORT, CONFIDENCE_LIKELY,
     "NCCL watchdog stuck",
     "had its watchdog blocked, as a rule by a CUDA or NCCL call that hangs; PyTorch then aborts "
     "it",
     "While it hangs, `inquest attach --children` on the launcher shows where each rank is. If the "
     "wait is meant to be this long, raise `TORCH_NCCL_HEARTBEAT_TIMEOUT_SEC`."},
    {WORDS("Guru Meditation: "), CAUSE_ABORT, CONFIDENCE_CERTAIN, NULL, "gave up", NULL},
};

static bool conclude_all_asleep(struct judgement *judgement)
{
    enum { MOST_CITED = 4 };
    struct report *report = judgement->report;
    size_t cited = 0;
    vector_for_each (thread, &report->threads) {
        const struct frame *frame = thread_user_frame(thread);
        if (!frame || !thread->state || cited == MOST_CITED)
            continue;
        if (cited++ == 0)
            judgement_focus(judgement, thread);
        const char *place = label_place(&report->arena, frame);
        add_evidence(judgement, "%s%s%s is in %s.", label_function(&report->arena, frame),
                     place ? " at " : "", place ?: "", thread->state);
    }
    add_next_step(judgement, "For each of these waits, find the send, close or unlock that should "
                             "have ended it, and what keeps that from running.");
    return conclude(judgement, CAUSE_DEADLOCK, CONFIDENCE_CERTAIN,
                    "Every goroutine waits, so none is left to wake another.");
}

bool fatal_error_verdict(struct judgement *judgement)
{
    if (find_message(judgement, MESSAGE_FATAL, WORDS("all goroutines are asleep")))
        return conclude_all_asleep(judgement);

    array_for_each (error, fatal_errors) {
        const char *message = find_message(judgement, MESSAGE_FATAL, error->words);
        /* The rule for a bad pointer knows more, where there is an address. */
        if (!message || (error->cause == CAUSE_BAD_ADDRESS && fault_address(judgement).known))
            continue;
        judgement->headline = error->headline;
        add_evidence(judgement, "It said: %s", message);
        if (error->step)
            add_next_step(judgement, "%s", error->step);
        return conclude(judgement, error->cause, error->confidence, "%s %s.", judgement->actor,
                        error->deed);
    }
    return false;
}
