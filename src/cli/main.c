#include "base/cstring.h"
#include "cli/commands.h"
#include "cli/help.h"

static int refuse(const char *name)
{
    if (!name)
        complain("which command? (see 'inquest --help')");
    else if (access(name, F_OK) == 0)
        complain("there is no command '%s'; to read that file, use 'inquest explain %s'", name,
                 name);
    else
        complain("there is no command '%s' (see 'inquest --help')", name);
    return EXIT_TROUBLE;
}

/* Through a link, inquest stands in for a tool that others start by its name. */
static const struct command *command_of_link(const char *path)
{
    const char *name = path_basename(path);
    if (string_starts_with(name, "llvm-symbolizer"))
        return &llvm_symbolizer_command;
    return string_ends_with(name, "addr2line") ? &symbolize_command : NULL;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : NULL;
    if (string_is_any(name, "--version", "-V"))
        return print_result(SLICE("inquest " INQUEST_VERSION "\n"));

    const struct command *linked = command_of_link(argv[0]);
    if (linked)
        return command_run(linked, argc, argv);

    bool wants_help = string_is_any(name, "--help", "-h", "help");
    if (wants_help && argc == 2)
        return help_print_overview();
    if (wants_help)
        name = argv[2];

    const struct command *command = command_find(name);
    if (!command)
        return refuse(name);
    return wants_help ? help_print_command(command) : command_run(command, argc - 1, argv + 1);
}
