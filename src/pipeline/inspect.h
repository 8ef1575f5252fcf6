/*
 * Making a report of a live process, for `run` and `attach`: the phases of capture/capture.h, with
 * the process held for the one that needs it. All of this runs in a worker.
 */
#pragma once

#include "report/report.h"
#include "supervise/hold.h"
#include "supervise/trigger.h"

enum inspection_result {
    INSPECTION_FAILED,
    INSPECTION_NO_CRASH, /* the process is exiting in good order */
    INSPECTION_DONE,
};

/*
 * Fills the report with the crash if the trigger is a death, or else with a snapshot. Freeing the
 * modules writes the symbol cache, so do that once the report is out.
 */
enum inspection_result inspect(const struct trigger *trigger, const struct holder *holder,
                               struct module_set *modules, struct report *report,
                               struct error *error);

/* Fills in the time and which process it is, as far as /proc still says. It reads no memory. */
void inspect_identity(pid_t pid, struct report *report);
