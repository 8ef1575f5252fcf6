/* The commands, in the order in which help lists them. Each has a file of its own. */
#pragma once

#include "cli/options.h"

extern const struct command run_command, attach_command, handle_core_command, explain_command,
    group_command, symbolize_command, send_command, schema_command, manual_command,
    completion_command;

/* Is only for a link of that name, and is not listed. */
extern const struct command llvm_symbolizer_command;

extern const struct command *const commands[];
extern const size_t command_count;
#define commands_for_each(command)                                                                 \
    for (const struct command *const *command = commands; command < commands + command_count;      \
         command++)

/* NULL if there is none of that name. */
const struct command *command_find(const char *name);

struct inputs;

/* 0 if there was a report, 1 if none, and 2 after a failure. */
int command_status_after_reading(const struct inputs *inputs);

/* What inquest is, in a line and in a paragraph. */
extern const char program_summary[], program_description[];
extern const struct example program_examples[];
