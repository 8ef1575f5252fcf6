#include "cli/commands.h"

#include "base/cstring.h"
#include "base/debug.h"

const struct command *const commands[] = {
    &run_command,  &attach_command, &explain_command, &group_command,      &symbolize_command,
    &send_command, &schema_command, &manual_command,  &completion_command,
};
const size_t command_count = COUNT_OF(commands);

const struct option_group debug_options = {
    .title = "Troubleshooting",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"debug", OPTION_FLAG, &debug_enabled, NULL,
             "Say on standard error why each frame was skipped, owner inferred, file distrusted "
             "and rule chosen."},
            {0},
        },
};

const char program_summary[] = "say why a program crashed or froze";

const char program_description[] =
    "inquest says why a program crashed or froze: what failed, one stack across Python, Java, "
    "Ruby, Julia and native code, on what input, and what to do next.";

const struct example program_examples[] = {
    {"inquest run -- python3 convert.py", "Run a program, and explain it if it crashes."},
    {"inquest attach 4182", "Find out why a process hangs."},
    {"inquest explain hs_err_pid4182.log", "Explain a crash from its log or core file."},
    {0},
};

const struct command *command_find(const char *name)
{
    commands_for_each (command)
        if (string_equals((*command)->name, name))
            return *command;
    return NULL;
}
