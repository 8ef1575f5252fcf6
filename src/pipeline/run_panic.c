#include "pipeline/run_panic.h"

#include "base/debug.h"
#include "pipeline/gathering.h"
#include "report/redact/redact.h"

/* What Rust's start-up code returns once it has caught a panic of `main`. */
enum { PANIC_STATUS = 101 };

/* Rust keeps only the message of a panic that is resumed, or that ends at an `extern "C"`. */
static bool continues(const struct report *report, const struct report *earlier)
{
    return earlier && report->panic.message && !report->panic.file &&
           string_equals(report->panic.message, earlier->panic.message);
}

enum outcome panic_keep(const struct trigger *trigger, const struct holder *holder,
                        struct module_set *modules)
{
    AUTO_REPORT struct report *earlier = gathering_peek(trigger->panic_snapshot);
    AUTO_REPORT struct report *report = report_new(KIND_CRASH, "live");
    struct error error;
    if (ftruncate(trigger->panic_snapshot, 0) != 0 ||
        inspect(trigger, holder, modules, report, &error) != INSPECTION_DONE)
        return OUTCOME_FAILED;
    gathering_store(trigger->panic_snapshot, continues(report, earlier) ? earlier : report);
    return OUTCOME_NOTHING;
}

void panic_recall_place(const struct trigger *trigger, struct report *report)
{
    AUTO_REPORT struct report *earlier = gathering_peek(trigger->panic_snapshot);
    if (!continues(report, earlier))
        return;
    report->panic.file = arena_string(&report->arena, earlier->panic.file);
    report->panic.line = earlier->panic.line;
}

/* Of the program's own frames, only its entry point is then left below exit(). */
static bool has_returned_from_main(const struct trigger *death, const struct holder *holder,
                                   struct module_set *modules)
{
    struct trigger look = trigger_of(TRIGGER_REQUEST, death->pid);
    AUTO_REPORT struct report *report = report_new(KIND_DUMP, "live");
    struct error error;
    if (inspect(&look, holder, modules, report, &error) != INSPECTION_DONE)
        return false;
    const struct thread *first = report_find_thread(report, death->pid);
    if (!first)
        return false;
    size_t own = 0;
    vector_for_each (frame, &first->frames)
        own += string_equals(frame->module, report->process.executable);
    return own == 1;
}

struct report *panic_take_fatal(const struct trigger *trigger, const struct holder *holder,
                                struct module_set *modules)
{
    if (trigger->status != W_EXITCODE(PANIC_STATUS, 0) || trigger->unseen)
        return NULL;
    AUTO_REPORT struct report *report = gathering_peek(trigger->panic_snapshot);
    if (!report)
        return NULL;
    if (!has_returned_from_main(trigger, holder, modules)) {
        debug("run", "process %d caught its panic, and chose to exit", trigger->pid);
        return NULL;
    }
    report->process.exit_status = KNOWN(PANIC_STATUS);
    report_mask_secrets(report);
    return TAKE(report);
}
