#include "diagnose/remedies.h"

#include "base/debug.h"
#include "names/allocator.h"
#include "names/dialect.h"
#include "names/roles.h"

#define GUARDED_LIBC WORDS("libc.so.6", "libc-2.*")
#define OTHER_LIBC WORDS("ld-musl*", "libc.musl*")

static bool rules_out_guard(const char *module)
{
    bool ruled_out =
        module_replaces_malloc(module) || name_matches_any(path_basename(module), OTHER_LIBC);
    if (ruled_out)
        debug("advice", "--guard-heap is not advised: the process allocates with %s", module);
    return ruled_out;
}

bool guard_would_apply(const struct judgement *judgement)
{
    const struct report *report = judgement->report;
    if (report->heap.allocator_type == ALLOCATOR_OTHER)
        return false;
    bool has_libc = false;
    vector_for_each (frame, &judgement->thread->frames) {
        if (rules_out_guard(frame->module))
            return false;
        has_libc |= name_matches_any(path_basename(frame->module), GUARDED_LIBC);
    }
    vector_for_each (module, &report->modules) {
        if (rules_out_guard(module->path))
            return false;
        has_libc |= name_matches_any(path_basename(module->path), GUARDED_LIBC);
    }
    /* A log may list only some of the modules. */
    if (has_libc || report->modules.count == 0 || !report_is_first_hand(report))
        return true;
    debug("advice", "--guard-heap is not advised: the process has not loaded glibc");
    return false;
}

static const struct dialect *dialect_of_starter(const struct frame *frame)
{
    if (frame->language == LANGUAGE_RUST && frame->role == ROLE_STANDARD)
        return &rust_dialect;
    return frame->module ? dialect_of_module(frame->module) : NULL;
}

/* The C library starts every thread, in a size that its caller chose. */
static bool only_starts_threads(const struct frame *frame)
{
    const struct dialect *dialect = dialect_of_starter(frame);
    return frame->role == ROLE_SYSTEM && !(dialect && dialect->stack_setting);
}

/* The frame just inside the C library's start of a thread; NULL if the stack ends before that. */
static const struct frame *thread_first_frame(const struct thread *thread)
{
    size_t count = thread->frames.count;
    while (count > 0 && only_starts_threads(&thread->frames.items[count - 1]))
        count--;
    return count > 0 && count < thread->frames.count ? &thread->frames.items[count - 1] : NULL;
}

static const char *setting_of_first_runtime(const struct report *report)
{
    vector_for_each (runtime, &report->runtimes) {
        const struct dialect *dialect = dialect_find(runtime->name);
        if (dialect && dialect->stack_setting)
            return dialect->stack_setting;
    }
    return NULL;
}

/* Whoever started a thread chose the size of its stack. */
static const char *setting_of_thread(const struct judgement *judgement)
{
    const struct frame *first = thread_first_frame(judgement->thread);
    if (!first)
        return setting_of_first_runtime(judgement->report);
    const struct dialect *dialect = dialect_of_starter(first);
    debug("advice", "the thread's stack was sized by %s",
          dialect ? dialect->title : "its own code");
    return dialect ? dialect->stack_setting : NULL;
}

const char *say_stack_setting(const struct judgement *judgement)
{
    const struct report *report = judgement->report;
    bool in_jvm = report_find_runtime(report, "hotspot") || report_find_runtime(report, "openj9");
    /* A goroutine has a stack of its own, whichever thread runs it. */
    if (judgement->top && judgement->top->language == LANGUAGE_GO)
        return go_dialect.stack_setting;
    if (!judgement->thread->id)
        return in_jvm ? hotspot_dialect.stack_setting : "`ulimit -s`";
    /* `java` runs nothing on the first thread. In any other program, the JVM cuts that one down. */
    if (judgement->thread->id == report->process.pid)
        return in_jvm ? "both `ulimit -s` and the JVM's `-Xss`" : "`ulimit -s`";
    return setting_of_thread(judgement) ?: "`pthread_attr_setstacksize`";
}
