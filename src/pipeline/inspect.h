/*
 * Making a report of a live process, for `run` and `attach`: the phases of capture/capture.h, with
 * the process held for the one that needs it. All of this runs in a worker.
 */
#pragma once

#include "cli/options.h"
#include "report/report.h"
#include "supervise/hold.h"
#include "supervise/subject.h"

extern const struct option_group inspect_options;

/* What the options ask for. */
struct detail inspect_detail(void);
int64_t inspect_deadline_ms(void);

enum inspection_result {
    INSPECTION_FAILED,
    INSPECTION_NO_CRASH, /* the process is exiting in good order */
    INSPECTION_DONE,
};

/* Freeing the set writes the symbol cache, so do that once the report is out. */
struct module_set *inspect_new_modules(void);

/* Fills the report with the subject's crash if it is dying, or else with a snapshot. */
enum inspection_result inspect(const struct subject *subject, const struct holder *holder,
                               struct module_set *modules, struct report *report,
                               struct error *error);
