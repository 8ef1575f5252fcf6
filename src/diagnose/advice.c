/* Worth saying whatever the cause: the input, whose code it is, limits, dumps, next time. */
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

enum { MOST_NEARBY_LINES = 2, NEARLY_SPENT_PERCENT = 90 };

/* Whether another input might have gone well, as opposed to another machine or moment. */
static bool input_may_matter(const struct report *report)
{
    enum cause cause = report->diagnosis.cause;
    return report->kind == KIND_CRASH && cause != CAUSE_KILLED && cause != CAUSE_MAPPED_FILE_FAULT;
}

/* Of the files open for reading, the one that was opened last. */
static const char *likely_input(const struct inquiry *inquiry)
{
    const struct open_file *latest = NULL;
    vector_for_each (file, &inquiry->report->process.open_files)
        if (string_equals(file->mode, "read") && !path_is_runtime_file(file->path))
            latest = file;
    return latest ? say_path(inquiry, latest->path) : NULL;
}

/* A quoted string that ends like a file's name: 'scan.tiff'. */
static bool names_a_file(const char *value)
{
    const char *extension = strrchr(value, '.');
    return strchr(value, '\'') && extension && char_is_letter(extension[1]) &&
           strlen(extension) <= sizeof ".parquet'" && !strchr(value, ' ');
}

static void suggest_argument(struct inquiry *inquiry)
{
    vector_for_each (frame, &inquiry->thread->frames) {
        vector_for_each (argument, &frame->arguments) {
            if (frame_is_managed(frame) && frame->function && names_a_file(argument->value) &&
                !string_contains(frame->file, "/lib/python3")) {
                add_first_step(inquiry, "Try the input that %s was given on its own: %s=%s",
                               frame->function, argument->name, argument->value);
                return;
            }
        }
    }
}

void input_advice(struct inquiry *inquiry)
{
    if (!input_may_matter(inquiry->report))
        return;
    const char *input = likely_input(inquiry);
    if (input)
        add_first_step(inquiry, "Try the input that was open at the time on its own: %s", input);
    else
        suggest_argument(inquiry);
}

static const struct frame *managed_caller(const struct inquiry *inquiry)
{
    vector_for_each (frame, &inquiry->thread->frames)
        if (frame > inquiry->blamed && frame_is_managed(frame) && frame->line &&
            !frame->native_method && !frame_is_library_code(frame))
            return frame;
    return NULL;
}

/* After a bad pointer, the call that passed it is the first place to look. */
static void suggest_call(struct inquiry *inquiry, const struct frame *caller)
{
    struct report *report = inquiry->report;
    const char *step =
        say(inquiry, "Check what %s passes to %s at %s.", label_function(&report->arena, caller),
            report->diagnosis.culprit, label_place(&report->arena, caller) ?: "that call");
    if (is_memory_fault(inquiry))
        add_first_step(inquiry, "%s", step);
    else
        add_next_step(inquiry, "%s", step);
}

/* Java's Unsafe goes to whatever address it is given, so a fault there is not the JVM's doing. */
static bool calls_unsafe(const struct inquiry *inquiry)
{
    vector_for_each (frame, &inquiry->thread->frames)
        if (frame_is_managed(frame))
            return string_contains_any(frame->function, "Unsafe.get", "Unsafe.put", "Unsafe.copy",
                                       "Unsafe.set");
    return false;
}

void culprit_advice(struct inquiry *inquiry)
{
    struct report *report = inquiry->report;
    const struct diagnosis *diagnosis = &report->diagnosis;
    const struct frame *blamed = inquiry->blamed;
    if (!diagnosis->culprit || diagnosis->cause == CAUSE_HEAP_CORRUPTION ||
        diagnosis->cause == CAUSE_STACK_OVERFLOW)
        return;
    if (blamed->language == LANGUAGE_JULIA && is_memory_fault(inquiry))
        add_first_step(inquiry, "Julia code faults only through `@inbounds` or an `unsafe_` "
                                "function: `julia --check-bounds=yes` finds the first kind.");
    if (frame_is_managed(blamed))
        return;

    enum role role = calls_unsafe(inquiry) ? ROLE_GLUE : frame_owner(blamed).role;
    const struct frame *caller = managed_caller(inquiry);
    if (role == ROLE_RUNTIME && is_memory_fault(inquiry) && diagnosis->next_steps.count < 2)
        add_next_step(inquiry,
                      "The fault is inside %s. Suspect native libraries that damage its memory "
                      "first; then try its latest release, and report it there.",
                      diagnosis->culprit);
    else if (role != ROLE_RUNTIME && caller)
        suggest_call(inquiry, caller);
    else if (diagnosis->cause == CAUSE_NULL_DEREFERENCE && blamed->file)
        add_next_step(inquiry, "Find out why the pointer used at %s is null.",
                      label_place(&report->arena, blamed));
}

static bool is_cited(const struct inquiry *inquiry, const char *text)
{
    const struct diagnosis *diagnosis = &inquiry->report->diagnosis;
    const char *needle = say_without_full_stop(inquiry, text);
    vector_for_each (sentence, &diagnosis->evidence)
        if (string_contains(*sentence, needle))
            return true;
    return string_contains(diagnosis->summary, needle);
}

void context_advice(struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    if (report->diagnosis.cause == CAUSE_UNCAUGHT_EXCEPTION ||
        report->diagnosis.cause == CAUSE_GPU_KERNEL_EXCEPTION)
        return;
    size_t cited = 0;
    vector_for_each (message, &report->messages)
        if (message->text && cited++ < MOST_NEARBY_LINES && !is_cited(inquiry, message->text))
            add_evidence(inquiry, "%s: %s",
                         message->origin == MESSAGE_NEARBY ? "Just before" : "It said",
                         message->text);
}

void limits_advice(struct inquiry *inquiry)
{
    vector_for_each (limit, &inquiry->report->surroundings.limits) {
        uint64_t most = limit->limit.value;
        if (!limit->name || !limit->used.known || most == 0 ||
            (double)limit->used.value * 100 < (double)most * NEARLY_SPENT_PERCENT)
            continue;
        if (string_contains_any(limit->name, "space", "/dev/shm", "memory"))
            add_evidence(inquiry, "The limit on %s was nearly spent: %s of %s.", limit->name,
                         text_size(limit->used.value).text, text_size(most).text);
        else
            add_evidence(inquiry, "The limit on %s was nearly spent: %" PRIu64 " of %" PRIu64 ".",
                         limit->name, limit->used.value, most);
    }
}

static const char *remedy_for_lost_dump(const char *failure)
{
    static const struct {
        const char *sign, *remedy;
    } remedies[] = {
        {"No space", "Free space there, or send dumps elsewhere."},
        {"core_pattern", "Look where that handler keeps cores (`coredumpctl list`); in a "
                         "container, that is on the host."},
        {"ulimit", "`ulimit -c unlimited` before the start allows one."},
        {"disabled", "`ulimit -c unlimited` before the start allows one."},
        {"RLIMIT_CORE", "`ulimit -c unlimited` before the start allows one."},
        {"denied", "Give the process a directory that it may write to."},
        {"ead-only", "Give the process a directory that it may write to."},
    };
    array_for_each (row, remedies)
        if (string_contains(failure, row->sign))
            return string_contains(failure, "ulimit -c unlimited") ? NULL : row->remedy;
    return NULL;
}

/* A first-hand report holds what the dump would have, so only a log's reader misses it. */
void dumps_advice(struct inquiry *inquiry)
{
    if (report_is_first_hand(inquiry->report))
        return;
    vector_for_each (dump, &inquiry->report->surroundings.dumps) {
        const char *remedy = remedy_for_lost_dump(dump->failure);
        if (dump->failure)
            add_next_step(inquiry, "No %s dump was written: %s.%s%s", dump->kind ?: "crash",
                          say_without_full_stop(inquiry, dump->failure), remedy ? " " : "",
                          remedy ?: "");
        else if (dump->path && string_is_any(dump->kind, "core", "javacore", "hs_err") &&
                 !string_equals(dump->kind, inquiry->report->source.format) &&
                 inquiry->thread->frames.count < 2)
            add_next_step(inquiry, "There is more in `inquest explain %s`.", dump->path);
    }
}

static bool step_mentions(const struct diagnosis *diagnosis, const char *words)
{
    vector_for_each (step, &diagnosis->next_steps)
        if (string_contains(*step, words))
            return true;
    return false;
}

/* What a log cannot tell, inquest can the next time. */
void next_time_advice(struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    const char *where = say_on_linux(inquiry);
    if (report_is_first_hand(report) || report->kind == KIND_EXCEPTION ||
        step_mentions(&report->diagnosis, "`inquest run"))
        return;

    if (!report_is_snapshot(report))
        add_next_step(inquiry, "To learn %s the next time, start it as %s%s.",
                      input_may_matter(report) ? "the input, the exact fault and the whole stack"
                                               : "the state of its disk and memory",
                      say_run_line(inquiry, NULL), where);
    else if (report->diagnosis.cause != CAUSE_DEADLOCK)
        add_next_step(
            inquiry,
            "If it hangs, `inquest attach %s` shows who holds each lock, native ones too%s.",
            report->process.pid ? say(inquiry, "%" PRId64, report->process.pid) : "PID", where);
}
