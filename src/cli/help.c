#include "cli/help.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"

enum { PAGE_WIDTH = 80, OPTION_COLUMN = 28, COMMAND_COLUMN = 15, EXAMPLE_INDENT = 6 };

int print_result(struct slice text)
{
    if (file_write_all(STDOUT_FILENO, text))
        return EXIT_SUCCESS;
    complain("cannot write to standard output: %s", strerror(errno));
    return EXIT_TROUBLE;
}

static void add_paragraphs(struct buffer *out, const char *paragraphs)
{
    struct slice rest = slice_of(paragraphs);
    for (struct slice paragraph; slice_take_field(&rest, '\n', &paragraph);) {
        buffer_add_char(out, '\n');
        text_add_wrapped(out, paragraph, 0, 0, PAGE_WIDTH);
    }
}

/* A term, and its description from `column` on; below it, if the term is too long. */
static void add_entry(struct buffer *out, struct slice term, const char *description, size_t column)
{
    buffer_format(out, "  %.*s", SLICE_ARGUMENTS(term));
    size_t used = term.size + 2;
    if (used + 2 > column) {
        buffer_add_char(out, '\n');
        used = 0;
    }
    text_add_wrapped(out, slice_of(description), used, column, PAGE_WIDTH);
}

static void add_option(struct buffer *out, const struct command_option *option)
{
    AUTO_BUFFER struct buffer term = {0};
    if (option->letter)
        buffer_format(&term, "-%c, ", option->letter);
    buffer_format(&term, "--%s", option->name);
    if (option->value_name)
        buffer_format(&term, " %s", option->value_name);
    add_entry(out, buffer_slice(&term), option->help, OPTION_COLUMN);
}

static void add_options(struct buffer *out, const struct command *command)
{
    const struct command_option *from_environment = NULL;
    command_for_each_option (group, option, command) {
        if (option_begins_section(command, group, option))
            buffer_format(out, "\n%s:\n", (*group)->title);
        add_option(out, option);
        if ((*group)->from_environment && !from_environment)
            from_environment = option;
    }
    if (from_environment) {
        buffer_format(out, "\nOptions can come from variables too: --%s is ",
                      from_environment->name);
        option_add_variable_name(out, from_environment);
        buffer_add(out, ".\n");
    }
}

static void add_examples(struct buffer *out, const struct example *examples)
{
    buffer_add(out, "\nExamples:\n");
    for (const struct example *example = examples; example && example->command; example++)
        add_entry(out, slice_of(example->command), example->purpose, EXAMPLE_INDENT);
}

int help_print_command(const struct command *command)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_format(&out, "Usage: inquest %s%s%s%s\n", command->name,
                  command->groups ? " [OPTIONS]" : "", command->operands ? " " : "",
                  command->operands ?: "");
    add_paragraphs(&out, command->description);
    add_options(&out, command);
    add_examples(&out, command->examples);
    buffer_add(&out, "\nExit status:\n");
    text_add_wrapped(&out, slice_of(command->exit_status), 0, 2, PAGE_WIDTH);
    return print_result(buffer_slice(&out));
}

int help_print_overview(void)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, "Usage: inquest COMMAND [OPTIONS] ...\n");
    add_paragraphs(&out, program_description);
    buffer_add(&out, "\nCommands:\n");
    commands_for_each (command)
        add_entry(&out, slice_of((*command)->name), (*command)->summary, COMMAND_COLUMN);
    add_examples(&out, program_examples);
    buffer_add(&out,
               "\n'inquest COMMAND --help' says more; 'inquest --version' gives the version.\n");
    return print_result(buffer_slice(&out));
}
