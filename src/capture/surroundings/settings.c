/* The environment: a short list of it is kept, and its secrets are masked where they show. */
#include "capture/surroundings/kernel_files.h"
#include "capture/surroundings/viewpoint.h"
#include "report/redact/redact.h"

/* What changes how a runtime, the loader or the allocator behaves. docs/privacy.md lists them. */
static const char *const *const kept_variables = WORDS(
    "LD_PRELOAD", "LD_LIBRARY_PATH", "GLIBC_TUNABLES", "MALLOC_ARENA_MAX", "MALLOC_CHECK_",
    "MALLOC_PERTURB_", "JAVA_HOME", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS",
    "PYTHONMALLOC", "PYTHONFAULTHANDLER", "PYTHON_GIL", "RUBYOPT", "RUBY_YJIT_ENABLE",
    "JULIA_NUM_THREADS", "JULIA_CPU_TARGET", "OMP_NUM_THREADS", "OMP_STACKSIZE",
    "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING");

void settings_capture(struct viewpoint *view)
{
    struct report *report = view->report;
    pair_list environment = {0};
    struct slice text = kernel_file(&view->scratch, view->proc, "environ");
    for (struct slice value, name; slice_take_field(&text, '\0', &value);) {
        if (!slice_take_until(&value, "=", &name))
            continue;
        if (slice_is_any(name, kept_variables))
            pairs_set(&report->arena, &report->surroundings.settings, name, value);
        *vector_push(&view->scratch, &environment) =
            (struct pair){arena_slice(&view->scratch, name), arena_slice(&view->scratch, value)};
    }
    report_mask_secrets_of(report, &environment);
}
