/*
 * HotSpot's thread dump, from jstack, jcmd or kill -3, or forced from outside by jstack -F or
 * jhsdb. The parser records who holds and who wants each lock, and leaves finding cycles to the
 * rules: the JVM announces only some deadlocks.
 */
#include "base/clock.h"
#include "base/debug.h"
#include "logs/format.h"
#include "logs/formats/java.h"
#include "logs/formats/jstack/deadlock.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"
#include "logs/parse/timestamp.h"

#include <inttypes.h>

/* From JDK 6 update 4 to JDK 8 the VM had version numbers of its own. */
enum { FIRST_VM_OF_JDK_6 = 10, FIRST_VM_OF_JDK_7 = 21, VM_OF_JDK_8 = 25 };

struct jstack {
    struct report *report;
    struct thread *thread; /* whose lines these are; NULL where they repeat another's */
    const char *released;  /* the monitor that the thread gave up in Object.wait() */
    struct deadlock_section deadlocks;
    bool forced; /* its deadlocks come before its threads */
};

static const char *const titles[] = {"Full thread dump %w %s(%s)", "Full thread dump:%$",
                                     "Found one Java-level deadlock:%$", NULL};

static const char *const forced_titles[] = {"Attaching to process ID %d, please wait",
                                            "Deadlock Detection:%$", NULL};
static const char *const forced_thread = "Thread %d: (state = %w)";

static bool is_thread_header(struct slice line)
{
    return pattern_match(line, "\"%S\" %s", NULL) &&
           pattern_find_any(line, WORDS(" tid=%x", " prio=%d ", "- Thread t@%d"), NULL);
}

static const char *opens(struct slice line)
{
    /* A javacore has such a title too, behind its tag. */
    if (slice_contains(line, "2XMFULLTHDDUMP"))
        return NULL;
    const char *title = pattern_locate(line, titles) ?: pattern_locate(line, forced_titles) ?: pattern_locate(line, WORDS(forced_thread));
    if (title)
        return title;
    struct slice quoted = slice_from(line, slice_find(line, "\""));
    bool is_header = is_thread_header(quoted) && pattern_find(quoted, " tid=%x nid=%x", NULL);
    return is_header ? quoted.data : NULL;
}

/* Up to JDK 8 the VM has version numbers of its own. */
static const char *java_version_of_vm(struct report *report, uint64_t major, uint64_t minor)
{
    if (major == VM_OF_JDK_8)
        return arena_format(&report->arena, "1.8.0_%" PRIu64, minor);
    return major >= FIRST_VM_OF_JDK_7 ? "1.7.0" : "1.6.0";
}

static void read_vm_version(struct report *report, struct slice version)
{
    struct match match;
    if (pattern_match(version, "%d.%d-b%d", &match) && match.number[0] >= FIRST_VM_OF_JDK_6)
        version = slice_of(java_version_of_vm(report, match.number[0], match.number[1]));
    report_add_runtime(report, "hotspot", version);
}

/* "Full thread dump OpenJDK 64-Bit Server VM (25.91-b14 mixed mode):" */
static void read_title(struct report *report, struct slice line)
{
    struct match match;
    if (!pattern_match(line, "Full thread dump %S(%d", &match))
        return;
    struct slice vm = slice_after(line, "dump ");
    slice_drop_suffix(&vm, ":");
    report->jvm.vm = report_text(report, vm);

    read_vm_version(report,
                    slice_before(slice_from(line, (size_t)(match.text[1].data - line.data)), " "));
}

/*
 * "main" #1 [7] daemon prio=5 os_prio=0 cpu=1.28ms elapsed=1.44s tid=0x7fc6 nid=7 runnable [0x7f]
 */
static void read_thread_header(struct jstack *dump, struct slice line)
{
    struct report *report = dump->report;
    struct thread *thread = dump->thread = log_add_thread(report);
    struct match match;
    dump->released = NULL;
    pattern_match(line, "\"%S\" %s", &match);
    thread->name = report_text(report, match.text[0]);

    struct slice fields = match.text[1];
    thread->daemon = slice_contains(fields, "daemon");
    if (pattern_find(fields, "tid=%w", &match))
        thread->handle = report_text(report, match.text[0]);
    if (pattern_find_any(fields, WORDS("nid=0x%x%s", "nid=%d%s"), &match)) {
        thread->id = (int64_t)match.number[0];
        java_set_state(thread, report_text(report, slice_before(match.text[1], "[")));
    }
    if (pattern_find(fields, "cpu=%d", &match))
        thread->cpu_ms = KNOWN(match.number[0]);
    /* The oldest thread is as old as the process. Its age is in seconds and hundredths. */
    struct number *uptime = &report->process.uptime_ms;
    if (pattern_find_any(fields, WORDS("elapsed=%d.%ds", "elapsed=%d,%ds"), &match))
        *uptime = KNOWN(
            MAX(uptime->value, match.number[0] * SECOND_MS + match.number[1] * (SECOND_MS / 100)));
}

static bool is_blocked(const struct thread *thread)
{
    return string_starts_with_any(thread->state, "BLOCKED", "waiting for monitor entry");
}

/* A thread in Object.wait() still lists as locked the monitor that it has released. */
static void read_locked(struct jstack *dump, struct lock lock)
{
    struct thread *thread = dump->thread;
    bool in_wait = thread->frames.count > 0 &&
                   string_starts_with(thread->frames.items[0].function, "java.lang.Object.wait");
    if (in_wait && !dump->released)
        dump->released = lock.id;

    /* Old JVMs also say "locked" of the monitor that a thread is still trying to enter. */
    bool is_released = string_equals(dump->released, lock.id);
    if (is_blocked(thread) && !thread->waits_for.kind &&
        (is_released || thread->frames.count == 1)) {
        debug("owner", "a blocked thread is taken to want %s, which the dump says that it locked",
              lock.id);
        thread->waits_for = lock;
        thread->waits_for.basis = BASIS_INFERRED;
    } else if (!is_released) {
        java_hold(dump->report, thread, lock);
    }
}

/* "- waiting to lock <0x69ec20ab8> (a java.lang.Object)", and the like. */
static void read_lock(struct jstack *dump, struct slice verb, uint64_t address, struct slice rest)
{
    struct thread *thread = dump->thread;
    struct match match;
    struct slice class =
        pattern_find_any(rest, WORDS("(a java.lang.Class for %s)", "(a %s)"), &match)
            ? match.text[0]
            : SLICE("");
    bool is_monitor = verb.size > 0 && !slice_starts_with(verb, "parking");
    struct lock lock = java_lock(dump->report, is_monitor, address, class);

    if (verb.size == 0) { /* under "Locked ownable synchronizers" */
        java_hold(dump->report, thread, lock);
    } else if (slice_is(verb, "locked")) {
        read_locked(dump, lock);
    } else if (slice_is(verb, "waiting to lock")) {
        thread->waits_for = lock;
    } else if (slice_starts_with_any(verb, WORDS("waiting on", "waiting to re-lock"))) {
        /* It needs the monitor back only once it has been notified, and then it is BLOCKED. */
        dump->released = lock.id;
        if (is_blocked(thread))
            thread->waits_for = lock;
    } else if (!is_monitor && !java_is_idle_parker(class)) {
        lock.timed = string_starts_with(thread->state, "TIMED");
        thread->waits_for = lock;
    }
}

/* A class is locked while its initializer runs. The JVM does not look for cycles of these. */
static struct lock class_lock(struct report *report, struct slice class)
{
    const char *name = report_text(report, class);
    return (struct lock){.class = WAIT_ONCE,
                         .kind = "class initialization",
                         .id = name,
                         .name = name,
                         .basis = BASIS_READ};
}

static bool read_stack_line(struct jstack *dump, struct slice line)
{
    struct report *report = dump->report;
    struct thread *thread = dump->thread;
    struct match match;
    const struct frame *frame = java_read_frame(report, thread, line);
    if (frame) {
        struct slice name = slice_of(frame->function);
        if (slice_drop_suffix(&name, ".<clinit>"))
            java_hold(report, thread, class_lock(report, name));
    } else if (pattern_match(line, "java.lang.Thread.State: %s", &match)) {
        java_set_state(thread, report_text(report, match.text[0]));
    } else if (pattern_match(line, "- waiting on the Class initialization monitor for %w",
                             &match)) {
        thread->waits_for = class_lock(report, match.text[0]);
    } else if (pattern_match(line, "- %s<%x>%s", &match)) {
        read_lock(dump, slice_trim(match.text[0]), match.number[1], match.text[2]);
    } else {
        return false;
    }
    return true;
}

/* "- Shop.pay(int) @bci=2, line=12 (Compiled frame)" */
static bool read_forced_frame(struct jstack *dump, struct slice line)
{
    struct match match, place;
    if (!dump->thread || !pattern_match(line, "- %s(%S) @bci=%d%s", &match))
        return false;
    struct frame frame = {.language = LANGUAGE_JAVA,
                          .function = java_method_name(dump->report, match.text[0]),
                          .compiled = slice_contains(match.text[3], "Compiled frame")};
    if (pattern_find(match.text[3], "line=%d", &place))
        frame.line = (int64_t)place.number[0];
    log_add_frame(dump->report, dump->thread, frame);
    return true;
}

/* The state is the VM's, in which every thread that waits for anything is BLOCKED. */
static bool read_forced_line(struct jstack *dump, struct slice line)
{
    struct report *report = dump->report;
    struct match match;
    if (pattern_match(line, forced_thread, &match)) {
        dump->thread = log_add_thread(report);
        dump->thread->id = (int64_t)match.number[0];
        dump->thread->state = report_text(report, match.text[1]);
    } else if (pattern_match(line, forced_titles[0], &match)) {
        report->process.pid = (int64_t)match.number[0];
    } else if (slice_skip(&line, "JVM version is ")) {
        read_vm_version(report, line);
    } else if (!slice_starts_with_any(line, WORDS("Deadlock Detection", "No deadlocks found",
                                                  "Found a total of", "JavaThread state"))) {
        return read_forced_frame(dump, line);
    }
    return dump->forced = true;
}

static bool read_line(struct jstack *dump, struct slice line)
{
    if (is_thread_header(line)) {
        read_thread_header(dump, line);
        return true;
    }
    if (read_forced_line(dump, line))
        return true;
    if (deadlock_section_read(&dump->deadlocks, dump->report, line, &dump->thread))
        return true;
    if (dump->thread && read_stack_line(dump, line))
        return true;
    return pattern_match_any(line,
                             WORDS("at %s(", "- None", "- %s <", "Locked ownable",
                                   "No compile task", "Compiling:", "Carrying virtual thread",
                                   "Threads class SMR", "_java_thread_list=", "0x%x, 0x%x",
                                   "JNI global ref"),
                             NULL);
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct jstack dump = {.report = report};
    bool has_title = slice_starts_with(opening->text, "Full");
    const struct log_line *before = log_before(reader, 1);
    report->kind = KIND_DUMP;
    report_add_runtime(report, "hotspot", SLICE(""));
    read_title(report, opening->text);
    if (has_title && before && pattern_match(before->text, "%d-%d-%d %d:%d:%d%$", NULL)) {
        report->time = timestamp_read(&report->arena, before->text);
        log_keep(reader, before);
    }

    bool has_ended = false;
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        if (line != opening &&
            slice_contains_any(line->text, WORDS("Full thread dump", "Attaching to process ID")))
            break;
        if (has_ended && is_thread_header(line->text))
            break;
        has_ended |= !dump.forced &&
                     slice_starts_with_any(line->text, WORDS("JNI global ref", "Found one Java"));
        if (read_line(&dump, line->text))
            log_keep(reader, line);
    }
    deadlock_section_finish(&dump.deadlocks, report);
    return has_title || report->threads.count > 0;
}

const struct log_format jstack_format = {
    .name = "jstack",
    .markers = WORDS("Full thread dump", "Java-level deadlock", " nid=", "to process ID",
                     "Deadlock Detection", "(state = "),
    .opens = opens,
    .parse = parse,
    .from_outside = true,
    .patience = 40,
    .compare = java_compare_dumps,
};
