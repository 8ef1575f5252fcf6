#include "logs/join/join.h"

#include "logs/formats/checkers/finding.h"
#include "logs/join/merge.h"
#include "logs/parse/signals.h"

enum {
    ADJACENT_GAP = 2,
    LAST_WORDS_GAP = 12,
    WAITING_LIMIT = 64,
    WAITING_BYTE_LIMIT = 8 * MIB,
    REPEAT_BYTE_LIMIT = 1 * MIB,
};

static bool is_format(const struct piece *piece, const char *name)
{
    return string_equals(piece->format->name, name);
}

static size_t frame_count(const struct report *report)
{
    size_t count = 0;
    vector_for_each (thread, &report->threads)
        count += thread->frames.count;
    return count;
}

static bool has_stack(const struct report *report)
{
    return frame_count(report) > 0;
}

static bool is_death(const struct report *report)
{
    return report->kind != KIND_HANG && report->kind != KIND_DUMP;
}

static bool is_gpu_error(const struct report *report)
{
    return report->kind == KIND_EXCEPTION && report_source(report) == SOURCE_GPU_LOG;
}

/* A handler may end any crash with an abort. */
static bool signals_agree(const struct report *earlier, const struct report *later)
{
    const char *first = earlier->signal.name, *second = later->signal.name;
    return !first || !second || string_equals(first, second) || string_equals(second, "SIGABRT");
}

static bool stack_mentions(const struct report *report, const char *const *words)
{
    const struct thread *thread = report_failing_thread(report);
    for (size_t i = 0; thread && i < thread->frames.count; i++)
        if (slice_contains_any(slice_of(thread->frames.items[i].file), words) ||
            slice_contains_any(slice_of(thread->frames.items[i].module), words))
            return true;
    return false;
}

/* Two runtimes in one process each report its crash. */
static bool hosts_runtime(const struct piece *python, const struct piece *guest)
{
    const char *const *bridges = WORDS("jpype", "jnius", "libjep", "julia", "libpython");
    return is_format(python, "python") &&
           string_is_any(guest->format->name, "hotspot", "openj9", "julia") &&
           (stack_mentions(python->report, bridges) || stack_mentions(guest->report, bridges));
}

static bool are_same_process(const struct piece *earlier, const struct piece *later)
{
    const struct report *a = earlier->report, *b = later->report;
    if (is_death(a) != is_death(b))
        return false;
    if (a->process.pid && a->process.pid == b->process.pid)
        return is_death(a) ? signals_agree(a, b) &&
                                 !(earlier->closed && has_stack(b) && !is_format(later, "systemd"))
                           : is_format(earlier, "strace") || is_format(later, "strace");
    /* `coredumpctl debug` goes on into gdb. */
    if (is_format(earlier, "systemd") && is_format(later, "gdb") && b->process.command.count > 0)
        return !b->process.pid &&
               string_equals(a->process.name, path_basename(b->process.command.items[0]));
    /* The kernel names the thread that faulted, and systemd the process. */
    return is_format(earlier, "kernel") && is_format(later, "systemd") && a->process.name &&
           string_equals(a->process.name, b->process.name);
}

static bool timed_out(const struct report *report)
{
    return ranks_first_timeout(&report->ranks) != NULL;
}

/* A launcher's summary ends a job, though each of its hosts has one. */
static bool tell_of_same_job(const struct report *a, const struct report *b)
{
    const struct rank_outcome *ended = ranks_first_failure(&a->ranks);
    const struct rank_outcome *ends = ranks_first_failure(&b->ranks);
    if (a->process.pid && b->process.pid && !timed_out(a))
        return a->process.pid == b->process.pid;
    return !ended || (b->process.pid && (!ends || ends->number.value != ended->number.value));
}

static bool are_same_job(const struct piece *earlier, const struct piece *later)
{
    const struct report *a = earlier->report, *b = later->report;
    if (earlier->format->tells_of_job && later->format->tells_of_job)
        return tell_of_same_job(a, b);
    /* The watchdog aborts each rank that waited, and the launcher stops the others. */
    if (timed_out(a))
        return !ranks_first_failure(&a->ranks) &&
               string_is_any(later->format->name, "glibc", "python", "backtrace") &&
               string_is_any(b->signal.name, "SIGABRT", "SIGTERM");
    if (!later->format->tells_of_job || !b->process.pid || !is_death(a) || a->ranks.count > 0)
        return false;
    if (a->process.pid)
        return a->process.pid == b->process.pid;
    return is_gpu_error(a) || (b->signal.name && signals_agree(a, b));
}

/* Pieces that have different prefixes, though one process is behind both. */
static bool follows_from_other_writer(const struct piece *earlier, const struct piece *later)
{
    const struct report *a = earlier->report, *b = later->report;
    if (is_gpu_error(a) && is_gpu_error(b))
        return !earlier->closed;
    /* Between the last words and a sanitizer's report, a program may list its stack at length. */
    if (earlier->format->precedes_abort && is_format(later, "sanitizer"))
        return !earlier->closed && b->kind == KIND_CRASH && !b->defect.type &&
               log_signal_is_way_to_abort(b->signal.name);
    if (!is_format(later, "android") ||
        earlier->last_line + LAST_WORDS_GAP < (uint64_t)b->source.line)
        return false;
    /* Mono's handler passes the signal on to the system's. */
    if (is_format(earlier, "mono"))
        return signals_agree(a, b);
    return string_equals(b->signal.name, "SIGABRT") &&
           (is_format(earlier, "glibc") || earlier->format->precedes_abort);
}

static bool follows_on(const struct piece *earlier, const struct piece *later)
{
    const struct report *a = earlier->report, *b = later->report;
    if (later->previous_serial != earlier->serial || earlier->closed)
        return false;
    if (is_format(later, "glibc")) /* a GPU error ends as an uncaught exception */
        return is_gpu_error(a) && later->gap <= ADJACENT_GAP;
    if (is_format(earlier, "glibc") || is_gpu_error(a))
        return is_death(b) && (signals_agree(a, b) ? later->gap <= LAST_WORDS_GAP
                                                   : later->gap == 0 && !has_stack(a));
    if (earlier->format->precedes_abort && !later->format->precedes_abort &&
        later->gap <= LAST_WORDS_GAP && b->kind == KIND_CRASH &&
        log_signal_is_way_to_abort(b->signal.name) && !b->defect.type && !panic_is_known(&b->panic))
        return true;
    if (finding_is_mere_abort(b) && is_death(a) && later->gap <= LAST_WORDS_GAP)
        return !earlier->format->from_outside;
    if (later->gap > ADJACENT_GAP || !signals_agree(a, b))
        return false;
    if (is_format(earlier, "backtrace"))
        return is_death(b) && !string_is_any(later->format->name, "kernel", "systemd", "apple");
    if (is_format(later, "backtrace"))
        return is_death(a) && !string_is_any(earlier->format->name, "kernel", "systemd", "apple") &&
               (b->signal.name || later->gap == 0);
    if (is_format(earlier, "strace") || is_format(later, "strace"))
        return is_death(a) == is_death(b);
    return is_death(a) && is_death(b) &&
           (hosts_runtime(earlier, later) || hosts_runtime(later, earlier));
}

static bool belong_together(const struct piece *earlier, const struct piece *later)
{
    int64_t pid = earlier->report->process.pid, other = later->report->process.pid;
    if (earlier->format->complete || later->format->complete)
        return false;
    if (are_same_job(earlier, later))
        return true;
    if (earlier->formats & later->formats)
        return !earlier->closed && later->format->continues &&
               (later->previous_serial == earlier->serial || (pid && pid == other) ||
                is_format(later, "android")) &&
               later->format->continues(earlier->report, later->report);
    return are_same_process(earlier, later) ||
           ((!pid || !other || pid == other) &&
            (follows_on(earlier, later) || follows_from_other_writer(earlier, later)));
}

/* Unasked, UndefinedBehaviorSanitizer gives a file and a line. */
static bool shows_only_place(const struct report *report)
{
    const struct thread *thread = report_failing_thread(report);
    return report->defect.type && thread && thread->frames.count == 1 &&
           !thread->frames.items[0].function;
}

/* Which piece gives the report its format: the one with the best stacks. */
static int piece_rank(const struct piece *piece)
{
    const char *name = piece->format->name;
    const struct thread *failing = report_failing_thread(piece->report);
    if (timed_out(piece->report) || (failing && failing->on_gpu))
        return 7;
    if (is_gpu_error(piece->report))
        return 6;
    if (!has_stack(piece->report) || shows_only_place(piece->report))
        return !string_is_any(name, "kernel", "strace", "pytorch");
    /* Unasked, a debugger shows one frame. */
    if (string_is_any(name, "backtrace", "glibc", "strace") ||
        (string_is_any(name, "gdb", "lldb") && frame_count(piece->report) == 1))
        return 2;
    if (string_is_any(name, "systemd", "python"))
        return string_equals(name, "systemd") ? 3 : 4;
    return 5;
}

static void piece_absorb(struct piece *earlier, struct piece later)
{
    bool second_panic =
        panic_is_known(&earlier->report->panic) && panic_is_known(&later.report->panic);
    bool later_leads = !second_panic && piece_rank(&later) > piece_rank(earlier);
    /* An error that repeats without end has nothing more to say. */
    if (!later_leads && earlier->report->arena.total > REPEAT_BYTE_LIMIT &&
        earlier->formats & later.formats)
        report_free(later.report);
    else
        earlier->report = reports_merge(earlier->report, later.report, later_leads);
    earlier->format = later_leads ? later.format : earlier->format;
    earlier->formats |= later.formats;
    earlier->serial = later.serial;
    earlier->last_line = MAX(earlier->last_line, later.last_line);
    earlier->closed |= later.closed;
}

void join_add(piece_list *waiting, struct piece piece)
{
    for (size_t i = waiting->count; i-- > 0;) {
        struct piece *earlier = &waiting->items[i];
        if (earlier->last_line + JOIN_DISTANCE >= (uint64_t)piece.report->source.line &&
            belong_together(earlier, &piece)) {
            piece_absorb(earlier, piece);
            return;
        }
    }
    const struct piece *last = vector_last(waiting);
    if (last && last->format == piece.format && piece.format->compare)
        piece.format->compare(last->report, piece.report);
    vector_append(NULL, waiting, piece);
}

static bool is_crowded(const piece_list *waiting)
{
    size_t bytes = 0;
    vector_for_each (piece, waiting)
        bytes += piece->report->arena.total;
    return waiting->count > WAITING_LIMIT || (waiting->count > 1 && bytes > WAITING_BYTE_LIMIT);
}

static bool first_is_complete(const piece_list *waiting, uint64_t line)
{
    return waiting->count > 0 &&
           (waiting->items[0].last_line + JOIN_DISTANCE < line || is_crowded(waiting));
}

struct report *join_take_complete(piece_list *waiting, uint64_t line)
{
    while (first_is_complete(waiting, line)) {
        struct piece piece = waiting->items[0];
        vector_remove(waiting, 0, 1);
        if (!piece.format->tells_of_job || piece.report->kind != KIND_UNKNOWN)
            return piece.report;
        report_free(piece.report);
    }
    return NULL;
}
