/*
 * What a rule is given, and how it answers. Rules write the diagnosis and no other part of the
 * report, and they go by types: never by a sentence that a collector wrote, or by a lock's `kind`.
 * There are three sorts, each listed in a table:
 *
 * - A verdict rule returns true if it has decided the cause. They are tried in order, the most
 *   specific first, and the first to decide ends the search.
 * - A root cause rule then looks for the reason behind that symptom: see root_cause.h.
 * - An advice rule runs after that, whatever the verdict. It adds evidence and next steps, and may
 *   conclude() again if it knows better.
 *
 * Evidence and next steps are whole sentences. Commands and flags stand between backquotes.
 */
#pragma once

#include "base/text.h"
#include "report/report.h"

#include <inttypes.h>

struct judgement {
    struct report *report;
    const struct thread *thread; /* the failing one; an empty thread if there is none */
    const struct frame *top;     /* its innermost frame outside the handler, or NULL */
    const struct frame *blamed;  /* the innermost that is not libc's own or abort's, or NULL */
    const struct frame *behalf;  /* for a pool's thread, the user's call in its client; or NULL */
    const char *headline;        /* a rule may set it, where it has better words than the cause's */
    const char *title_prefix;    /* whose trouble it is, in a job: "Rank 5" */
    const char *actor;           /* a name for `blamed` that can begin a sentence */
    const char *inferred;        /* the first fact under the headline that was not read, or NULL */
};

typedef bool verdict_rule(struct judgement *judgement);
typedef void advice_rule(struct judgement *judgement);

/* Turns to a thread, which may be NULL: sets `thread`, `top`, `blamed` and `actor`. */
void judgement_focus(struct judgement *judgement, const struct thread *thread);

/* Whether this is an interpreter's frame at the top of a crash, whose callees the log left out. */
bool frame_hides_native_code(const struct judgement *judgement, const struct frame *frame);

/* Sets the cause, the confidence and the summary. Returns true, for `return conclude(...)`. */
PRINTF_LIKE(4)
bool conclude(struct judgement *judgement, enum cause cause, enum confidence confidence,
              const char *summary, ...);

/*
 * Says that the headline rests on a fact, such as "who holds mutex m". Unless it was read, the
 * verdict is at most likely, whatever any rule concludes. The cycle and the title's frame are
 * checked without being passed here.
 */
void rely_on(struct judgement *judgement, enum basis basis, const char *fact);

PRINTF_LIKE(2) void add_evidence(struct judgement *judgement, const char *format, ...);
PRINTF_LIKE(2) void add_next_step(struct judgement *judgement, const char *format, ...);
/* A step that comes before all those given so far. */
PRINTF_LIKE(2) void add_first_step(struct judgement *judgement, const char *format, ...);

/* The first message of that origin with any of the words in it, or NULL. MESSAGE_UNKNOWN: any. */
const char *find_message(const struct judgement *judgement, enum message_origin origin,
                         const char *const *words);

/* The first fatal message, or NULL. */
const char *last_words(const struct judgement *judgement);

/* The innermost frame of the failing thread, outside the handler, with one of these names. */
const struct frame *find_frame(const struct judgement *judgement, const char *const *functions);

#define signal_is(judgement, ...) string_is_any((judgement)->report->signal.name, __VA_ARGS__)
#define signal_code_is(judgement, ...) string_is_any((judgement)->report->signal.code, __VA_ARGS__)

/* Whether the CPU refused an access to memory, whatever the system calls that. */
bool is_memory_fault(const struct judgement *judgement);
/* Whether a call sent the signal, as opposed to an instruction's fault. */
bool signal_was_sent(const struct judgement *judgement);
/* Where: the instruction's true address, or failing that the one that the system reported. */
struct number fault_address(const struct judgement *judgement);

/* Text for a sentence, in the report's arena. */
PRINTF_LIKE(2) const char *say(const struct judgement *judgement, const char *format, ...);
/* A message, to stand inside a sentence. */
const char *say_without_full_stop(const struct judgement *judgement, const char *message);
/* ", on Linux" after advice that a report from another system cannot follow there; or "". */
const char *say_on_linux(const struct judgement *judgement);
/* A path, relative to the process's directory if it lies in it. */
const char *say_path(const struct judgement *judgement, const char *path);
/* `inquest run FLAGS -- COMMAND`, in its backquotes, with as much of the command as is known.
 * Under a test runner, the command runs the one test. */
const char *say_run_line(const struct judgement *judgement, const char *flags);

/* The rules of diagnose/jvm/: its verdicts come before the general ones, its advice after. */
verdict_rule jvm_verdict;
advice_rule jvm_advice;
