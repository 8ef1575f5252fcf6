#include "capture/core.h"

#include "base/text.h"
#include "target/core.h"

static void record_facts(const struct core_facts *facts, struct report *report)
{
    report->process.parent_pid = facts->parent_pid;
    report->process.uid = KNOWN(facts->uid);
    report->process.gid = KNOWN(facts->gid);
    report->process.name = report_text(report, slice_of(facts->name));
    vector_for_each (word, &facts->command)
        vector_append(&report->arena, &report->process.command,
                      arena_string(&report->arena, *word));

    report->source.truncated = facts->missing_size > 0;
    if (facts->missing_size > 0)
        report_add_note(report,
                        "The core file is cut short: the last %s of its %s are missing, and with "
                        "them the memory at the highest addresses, where stacks lie. Raise the "
                        "limit (ulimit -c, or ProcessSizeMax under systemd), or free some disk.",
                        text_size(facts->missing_size).text, text_size(facts->size).text);
    if (facts->unchecked)
        report_add_note(report, "The core file lacks build ids, so nothing proves that the program "
                                "and its libraries are those that it ran.");
}

/* gcore stops a process with SIGSTOP, and records that as its signal. */
static bool was_killed(const struct core_facts *facts)
{
    return facts->signal.info.si_signo != 0 && facts->signal.info.si_signo != SIGSTOP;
}

bool capture_core(int descriptor, const char *path, struct module_set *modules,
                  const struct capture_options *options, struct report *report, struct error *error)
{
    struct core_facts facts;
    AUTO_TARGET struct target *target = core_open(modules, descriptor, &facts, error);
    if (!target)
        return false;
    report->source.format = "core";
    report->source.path = arena_string(&report->arena, path);
    record_facts(&facts, report);
    if (facts.by_debugger && was_killed(&facts))
        report->source.trigger = "debugger";

    AUTO_CAPTURE struct capture *capture = capture_prepare(target, report, options);
    if (was_killed(&facts))
        capture_crash(capture, &(struct death){&facts.signal, 1, facts.signal.info.si_signo});
    else
        capture_snapshot(capture);
    capture_finish(capture);
    return true;
}
