#include "job/assemble.h"

#include "diagnose/diagnose.h"
#include "job/links.h"
#include "job/roster.h"
#include "names/roles.h"

static void diagnose_all(const report_list *reports)
{
    vector_for_each (report, reports)
        diagnose(*report);
}

void job_assemble(report_list *reports)
{
    vector_for_each (report, reports)
        report_classify(*report);
    if (reports->count < 2) {
        diagnose_all(reports);
        return;
    }
    links_follow(reports);
    diagnose_all(reports);

    AUTO(roster_free) struct roster roster = {0};
    vector_for_each (report, reports)
        vector_append(&roster.arena, &roster.entries, roster_entry_of(&roster.arena, *report));
    size_t index = roster_choose_lead(&roster);
    struct report *lead = reports->items[index];
    roster_tell_lead(&roster, index, lead);

    vector_remove(reports, index, 1);
    vector_for_each (report, reports) {
        (*report)->job.id = arena_string(&(*report)->arena, lead->job.id);
        (*report)->job.lead_pid = lead->process.pid;
    }
    *vector_insert(NULL, reports, 0) = lead;
    diagnose_all(reports);
}

bool job_covers(const struct report *report, const char *lead_fingerprint)
{
    bool has_own_story =
        report->kind != KIND_DUMP && !(report->kind == KIND_HANG && report->diagnosis.secondary);
    return !has_own_story || string_equals(report->fingerprint, lead_fingerprint);
}
