/* The options that several commands share, and the settings of the pipeline that they fill. */
#pragma once

#include "cli/options.h"
#include "pipeline/settings.h"

extern struct settings settings;

extern const struct option_group locals_options, deadline_options, symbol_options, output_options,
    keeping_options, receiver_options, debug_options;
#define PUBLISH_OPTIONS &output_options, &keeping_options, &receiver_options

/* Fails if a folder of symbols that was given is not there. */
bool settings_check(struct error *error);
