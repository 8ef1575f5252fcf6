#include "cli/commands.h"

#include "base/cstring.h"
#include "pipeline/inputs.h"

enum { EXIT_NONE_FOUND = 1 };

const struct command *const commands[] = {
    &run_command,    &attach_command,     &handle_core_command, &explain_command,
    &group_command,  &symbolize_command,  &send_command,        &schema_command,
    &manual_command, &completion_command,
};
const size_t command_count = COUNT_OF(commands);

const char program_summary[] = "say why a program crashed or froze";

const char program_description[] =
    "inquest says why a program crashed or froze: what failed, what to do next, and one stack "
    "across Python, Java, Ruby, Julia, Node.js, .NET, Go, Rust and native code.";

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

int command_status_after_reading(const struct inputs *inputs)
{
    if (inputs->failures > 0 || inputs->stopped)
        return EXIT_TROUBLE;
    return inputs->reports > 0 ? EXIT_SUCCESS : EXIT_NONE_FOUND;
}
