/* The environment: a short list of it is kept, and its secrets are masked where they show. */
#include "capture/surroundings/kernel_files.h"
#include "capture/surroundings/viewpoint.h"
#include "names/dialect.h"
#include "report/redact/redact.h"

void settings_capture(struct viewpoint *view)
{
    struct report *report = view->report;
    pair_list environment = {0};
    struct slice text = kernel_file(&view->scratch, view->proc, "environ");
    for (struct slice value, name; slice_take_field(&text, '\0', &value);) {
        if (!slice_take_until(&value, "=", &name))
            continue;
        if (variable_is_setting(name))
            pairs_set(&report->arena, &report->surroundings.settings, name, value);
        *vector_push(&view->scratch, &environment) =
            (struct pair){arena_slice(&view->scratch, name), arena_slice(&view->scratch, value)};
    }
    rank_capture(report, &environment);
    report_mask_secrets_of(report, &environment);
}
