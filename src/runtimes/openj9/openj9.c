/*
 * Eclipse OpenJ9, also shipped as IBM Semeru. It is recognised, and no more: its Java frames lie on
 * stacks of their own, in a form that is not read here. The VM writes them into its javacore.
 */
#include "runtimes/runtime.h"

static void *openj9_detect(struct workspace *workspace)
{
    /* The number in libj9vm29.so is the VM's own, and says nothing of Java's version. */
    if (target_module_named(workspace->target, "libj9vm")) {
        report_add_runtime(workspace->report, "openj9", SLICE(""));
        report_add_note(
            workspace->report,
            "OpenJ9's Java frames are not read from the process, only from the "
            "javacore that it writes when it crashes or gets SIGQUIT. `inquest explain` "
            "reads such a file.");
    }
    return NULL;
}

DEFINE_RUNTIME(openj9) = {.detect = openj9_detect};
