#include "cli/locals_options.h"

static bool no_locals;

const struct option_group locals_options = {
    .title = "Analysis",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"no-locals", OPTION_FLAG, &no_locals, NULL,
             "Leave out the values of arguments and local variables; none is read from a process."},
            {0},
        },
};

bool locals_wanted(void)
{
    return !no_locals;
}
