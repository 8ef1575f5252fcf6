/* The commands, in the order in which help lists them. Each has a file of its own. */
#pragma once

#include "cli/options.h"

/* The options of every command that does any analysis. */
extern const struct option_group debug_options;

extern const struct command run_command, attach_command, explain_command, group_command,
    symbolize_command, send_command, schema_command, manual_command, completion_command;

extern const struct command *const commands[];
extern const size_t command_count;
#define commands_for_each(command)                                                                 \
    for (const struct command *const *command = commands; command < commands + command_count;      \
         command++)

/* NULL if there is none of that name. */
const struct command *command_find(const char *name);

/* What inquest is, in a line and in a paragraph. */
extern const char program_summary[], program_description[];
extern const struct example program_examples[];
