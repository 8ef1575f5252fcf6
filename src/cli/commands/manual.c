/* inquest manual: man pages, from the same tables as --help. */
#include "cli/commands.h"
#include "cli/help.h"

#include <ctype.h>

static void add_roff(struct buffer *out, struct slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (i == 0 && c == '.')
            buffer_add(out, "\\&");
        if (c == '-' || c == '\\' || c == '\'')
            buffer_add(out, c == '-' ? "\\-" : c == '\\' ? "\\e" : "\\(aq");
        else
            buffer_add_char(out, c);
    }
}

static void add_line(struct buffer *out, const char *request, const char *text)
{
    buffer_add(out, request);
    add_roff(out, slice_of(text));
    buffer_add_char(out, '\n');
}

static void add_section(struct buffer *out, const char *title, const char *paragraphs)
{
    buffer_format(out, ".SH %s\n", title);
    struct slice rest = slice_of(paragraphs);
    for (struct slice paragraph; slice_take_field(&rest, '\n', &paragraph);) {
        add_roff(out, paragraph);
        buffer_add(out, rest.size ? "\n.PP\n" : "\n");
    }
}

static void add_title(struct buffer *out, const char *command, const char *summary)
{
    buffer_add(out, command ? ".TH INQUEST\\-" : ".TH INQUEST");
    for (const char *c = command ?: ""; *c; c++)
        buffer_add_char(out, (char)toupper(*c));
    buffer_add(out, " 1 \"\" \"inquest " INQUEST_VERSION "\" \"User Commands\"\n.ad l\n.nh\n");
    buffer_format(out, ".SH NAME\ninquest%s%s \\- %c", command ? "\\-" : "", command ?: "",
                  tolower(summary[0]));
    struct slice rest = slice_of(summary + 1);
    slice_drop_suffix(&rest, ".");
    add_roff(out, rest);
    buffer_add_char(out, '\n');
}

static void add_option(struct buffer *out, const struct command_option *option,
                       bool from_environment)
{
    buffer_add(out, ".TP\n\\fB");
    if (option->letter)
        buffer_format(out, "\\-%c, ", option->letter);
    buffer_add(out, "\\-\\-");
    add_roff(out, slice_of(option->name));
    buffer_format(out, "\\fR \\fI%s\\fR\n", option->value_name ?: "");
    add_line(out, NULL, option->help);
    if (from_environment) {
        buffer_add(out, "Variable:\n.BR ");
        option_add_variable_name(out, option);
        buffer_add(out, " .\n");
    }
}

static void add_examples(struct buffer *out, const struct example *example)
{
    for (buffer_add(out, ".SH EXAMPLES\n"); example->command; example++) {
        buffer_add(out, ".TP\n\\fB");
        add_roff(out, slice_of(example->command));
        add_line(out, "\\fR\n", example->purpose);
    }
}

static void add_command_page(struct buffer *out, const struct command *command)
{
    add_title(out, command->name, command->summary);
    buffer_format(out, ".SH SYNOPSIS\n\\fBinquest %s\\fR ", command->name);
    add_line(out, command->groups ? "[OPTIONS] " : NULL, command->operands);
    add_section(out, "DESCRIPTION", command->description);
    if (command->groups)
        buffer_add(out, ".SH OPTIONS\n");
    command_for_each_option (group, option, command) {
        if (option_begins_section(command, group, option))
            add_line(out, ".SS ", (*group)->title);
        add_option(out, option, (*group)->from_environment);
    }
    add_section(out, "EXIT STATUS", command->exit_status);
    add_examples(out, command->examples);
    buffer_add(out, ".SH SEE ALSO\n.BR inquest (1)\n");
}

static void add_overview_page(struct buffer *out)
{
    add_title(out, NULL, program_summary);
    buffer_add(out, ".SH SYNOPSIS\n\\fBinquest\\fR COMMAND [OPTIONS] ...\n");
    add_section(out, "DESCRIPTION", program_description);
    buffer_add(out, ".SH COMMANDS\n");
    commands_for_each (command) {
        buffer_format(out, ".TP\n.BR inquest\\-%s (1)\n", (*command)->name);
        add_line(out, NULL, (*command)->summary);
    }
    add_examples(out, program_examples);
}

static int manual_main(int count, char **operands)
{
    const struct command *command = count == 1 ? command_find(operands[0]) : NULL;
    if (count > 0 && !command)
        return command_usage_error(&manual_command, "name one of inquest's commands, or none");

    AUTO_BUFFER struct buffer page = {0};
    if (command)
        add_command_page(&page, command);
    else
        add_overview_page(&page);
    return print_result(buffer_slice(&page));
}

const struct command manual_command = {
    .name = "manual",
    .summary = "Print a man page.",
    .operands = "[COMMAND]",
    .description = "Prints the man page of a command, or of inquest itself, in roff. An installed "
                   "inquest has them in place already.",
    .exit_status = "0, or 2 on an error.",
    .examples =
        (const struct example[]){
            {"inquest manual run | man -l -", "Read about run where only the program was copied."},
            {0},
        },
    .main = manual_main,
};
