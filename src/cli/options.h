/*
 * Commands and their options, declared once. Parsing, `--help`, the man pages, the shell
 * completions and the INQUEST_* variables all come from these tables. An option points at the
 * setting that it fills, a member of the pipeline's settings or a command's own variable.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

enum option_type {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char * */
    OPTION_TEXTS,    /* string_list on the heap: the option may be repeated */
    OPTION_CHOICE,   /* unsigned: an index into `choices` */
    OPTION_COUNT,    /* uint64_t */
    OPTION_SIZE,     /* uint64_t bytes, from 512, 64K, 10M or 1G */
    OPTION_DURATION, /* int64_t milliseconds, from 500ms, 1.5, 30s, 10m or 2h */
};

struct command_option {
    const char *name; /* without its dashes; NULL ends a list */
    enum option_type type;
    void *setting;
    const char *value_name; /* "DURATION"; FILE and DIR make shells complete paths */
    const char *help;       /* whole sentences */
    char letter;
    const char *const *choices;
    bool above_zero; /* for a count or a duration */
};

struct option_group {
    const char *title; /* neighbours with the same title share a heading */
    const struct command_option *options;
    bool from_environment; /* --some-name may also be given as INQUEST_SOME_NAME */
    bool dispensable;      /* a command that must start goes without a bad value, and warns */
};

struct example {
    const char *command, *purpose; /* a NULL command ends a list */
};

struct command {
    const char *name;
    const char *summary;                      /* one line, for the list of commands */
    const char *operands;                     /* "-- COMMAND..." */
    const char *description;                  /* paragraphs, each one line, divided by newlines */
    const char *exit_status;                  /* a paragraph */
    const struct option_group *const *groups; /* NULL ends the list */
    const struct example *examples;
    bool options_end_at_operand; /* what follows the first operand is another program's */
    bool must_start;             /* it stands in front of a service */
    int usage_status;            /* the exit status after bad usage, where it is not 2 */
    void (*prepare)(void);       /* if set, runs before the options are read */
    int (*main)(int count, char **operands);
};

enum { EXIT_TROUBLE = 2 };

#define command_for_each_option(group, option, command)                                            \
    for (const struct option_group *const *group = (command)->groups; group && *group; group++)    \
        for (const struct command_option *option = (*group)->options; option->name; option++)

/* Whether command_for_each_option() has come to the first option under a new title. */
bool option_begins_section(const struct command *command, const struct option_group *const *group,
                           const struct command_option *option);

/* Sets the options from the environment and from argv[1] on, and runs the command. */
int command_run(const struct command *command, int argc, char **argv);

/* Says what is wrong and where help is, and returns the exit status for that. */
PRINTF_LIKE(2) int command_usage_error(const struct command *command, const char *format, ...);

/* Adds the name of the variable that stands for an option: INQUEST_SOME_NAME. */
void option_add_variable_name(struct buffer *out, const struct command_option *option);

/* Reads a size as OPTION_SIZE does. */
bool option_parse_size(struct slice text, uint64_t *bytes);
