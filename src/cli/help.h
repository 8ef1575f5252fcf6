/* The text of --help, from the tables in which commands declare themselves. */
#pragma once

#include "cli/options.h"

/* Each writes to standard output, and returns an exit status. */
int help_print_overview(void);
int help_print_command(const struct command *command);

/* Writes a command's whole result to standard output, and returns an exit status. */
int print_result(struct slice text);
