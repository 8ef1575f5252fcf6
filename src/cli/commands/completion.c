/* inquest completion: scripts for shells, from the same tables as --help. */
#include "base/cstring.h"
#include "cli/commands.h"
#include "cli/help.h"

/* What a shell should offer for an option's value, or for a command's operands. */
enum offer { OFFER_NOTHING, OFFER_FILES, OFFER_FOLDERS, OFFER_PIDS, OFFER_COMMAND_LINE };

static enum offer offer_for(const char *placeholder)
{
    if (string_contains(placeholder, "COMMAND..."))
        return OFFER_COMMAND_LINE;
    if (string_contains(placeholder, "PID"))
        return OFFER_PIDS;
    if (string_contains_any(placeholder, "FILE", "PATH"))
        return OFFER_FILES;
    return string_contains(placeholder, "DIR") ? OFFER_FOLDERS : OFFER_NOTHING;
}

static void add_choices(struct buffer *out, const struct command_option *option)
{
    for (const char *const *choice = option->choices; *choice; choice++)
        buffer_format(out, "%s%s", choice == option->choices ? "" : " ", *choice);
}

/* The first sentence, without the characters that zsh and fish would take for their own. */
static void add_description(struct buffer *out, const char *help)
{
    struct slice sentence = slice_before(slice_of(help), ". ");
    slice_drop_suffix(&sentence, ".");
    for (size_t i = 0; i < sentence.size; i++)
        if (!strchr("'[]:\\`$\"", sentence.data[i]))
            buffer_add_char(out, sentence.data[i]);
}

static void add_bash_command(struct buffer *out, const struct command *command)
{
    static const char *const actions[] = {
        [OFFER_NOTHING] = "-W ''",      [OFFER_FILES] = "-f",
        [OFFER_FOLDERS] = "-d",         [OFFER_PIDS] = "-W \"$(cd /proc && echo [0-9]*)\"",
        [OFFER_COMMAND_LINE] = "-c -f",
    };
    AUTO_BUFFER struct buffer names = {0};
    command_for_each_option (group, option, command) {
        buffer_format(&names, "--%s ", option->name);
        if (option->type == OPTION_FLAG)
            continue;
        buffer_add(out, "    ");
        if (option->letter)
            buffer_format(out, "%s,-%c,*|", command->name, option->letter);
        buffer_format(out, "%s,--%s,*) offer=(", command->name, option->name);
        if (option->choices) {
            buffer_add(out, "-W '");
            add_choices(out, option);
        }
        buffer_format(out, "%s) ;;\n",
                      option->choices ? "'" : actions[offer_for(option->value_name)]);
    }
    buffer_format(out, "    %s,*,-*) offer=(-W '%s--help') ;;\n", command->name,
                  buffer_string(&names));
    buffer_format(out, "    %s,*) offer=(%s) ;;\n", command->name,
                  actions[offer_for(command->operands)]);
}

static void add_bash(struct buffer *out)
{
    buffer_add(out, "_inquest() {\n"
                    "    local offer=(-W '') before=$3\n"
                    "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
                    "    ((COMP_CWORD > 1)) || offer=(-W '");
    commands_for_each (command)
        buffer_format(out, "%s ", (*command)->name);
    buffer_add(out, "--help --version')\n"
                    "    ((COMP_CWORD == 1)) || case ${COMP_WORDS[1]},$before,$2 in\n");
    commands_for_each (command)
        add_bash_command(out, *command);
    buffer_add(out, "    esac\n"
                    "    mapfile -t COMPREPLY < <(compgen \"${offer[@]}\" -- \"$2\")\n"
                    "}\n"
                    "complete -o filenames -F _inquest inquest\n");
}

static void add_zsh_command(struct buffer *out, const struct command *command)
{
    static const char *const actions[] = {
        [OFFER_NOTHING] = " ",  [OFFER_FILES] = "_files",         [OFFER_FOLDERS] = "_files -/",
        [OFFER_PIDS] = "_pids", [OFFER_COMMAND_LINE] = "_normal",
    };
    buffer_format(out, "%s)\n    _arguments -S '--help[Show help]'", command->name);
    command_for_each_option (group, option, command) {
        const char *equals = option->type == OPTION_FLAG ? "" : "=";
        buffer_format(out, " \\\n        %s", option->type == OPTION_TEXTS ? "'*'" : "");
        if (option->letter)
            buffer_format(out, "{-%c%s,--%s%s}'[", option->letter, *equals ? "+" : "", option->name,
                          equals);
        else
            buffer_format(out, "'--%s%s[", option->name, equals);
        add_description(out, option->help);
        buffer_add_char(out, ']');
        if (option->choices) {
            buffer_add(out, ":value:(");
            add_choices(out, option);
            buffer_add_char(out, ')');
        } else if (option->type != OPTION_FLAG) {
            buffer_format(out, ":value:%s", actions[offer_for(option->value_name)]);
        }
        buffer_add_char(out, '\'');
    }
    enum offer offer = offer_for(command->operands);
    buffer_format(out, " \\\n        '*%s:operand:%s' ;;\n",
                  offer == OFFER_COMMAND_LINE ? "::" : "", actions[offer]);
}

static void add_zsh(struct buffer *out)
{
    buffer_add(out, "#compdef inquest\n\n"
                    "if ((CURRENT == 2)); then\n"
                    "    local -a names=(\n");
    commands_for_each (command) {
        buffer_format(out, "        '%s:", (*command)->name);
        add_description(out, (*command)->summary);
        buffer_add(out, "'\n");
    }
    buffer_add(out, "    )\n"
                    "    _describe command names\n"
                    "    return\n"
                    "fi\n\n"
                    "shift words\n"
                    "((CURRENT--))\n"
                    "case $words[1] in\n");
    commands_for_each (command)
        add_zsh_command(out, *command);
    buffer_add(out, "esac\n");
}

static void add_fish_command(struct buffer *out, const struct command *command)
{
    static const char *const actions[] = {
        [OFFER_NOTHING] = "-f",
        [OFFER_FILES] = "-F",
        [OFFER_FOLDERS] = "-f -a '(__fish_complete_directories)'",
        [OFFER_PIDS] = "-f -a '(__fish_complete_pids)'",
        [OFFER_COMMAND_LINE] = "-a '(__fish_complete_subcommand --fcs-skip=2)'",
    };
    AUTO_BUFFER struct buffer start = {0};
    buffer_format(&start, "complete -c inquest -n '__fish_seen_subcommand_from %s'", command->name);

    buffer_format(out, "complete -c inquest -n __fish_use_subcommand -f -a %s -d '", command->name);
    add_description(out, command->summary);
    buffer_format(out, "'\n%s %s\n", start.data, actions[offer_for(command->operands)]);
    command_for_each_option (group, option, command) {
        buffer_format(out, "%s -l %s", start.data, option->name);
        if (option->letter)
            buffer_format(out, " -s %c", option->letter);
        if (option->choices) {
            buffer_add(out, " -x -a '");
            add_choices(out, option);
            buffer_add_char(out, '\'');
        } else if (option->type != OPTION_FLAG) {
            buffer_format(out, " -r %s", actions[offer_for(option->value_name)]);
        }
        buffer_add(out, " -d '");
        add_description(out, option->help);
        buffer_add(out, "'\n");
    }
}

static void add_fish(struct buffer *out)
{
    commands_for_each (command)
        add_fish_command(out, *command);
}

static int completion_main(int count, char **operands)
{
    static const struct {
        const char *name;
        void (*add_script)(struct buffer *out);
    } shells[] = {{"bash", add_bash}, {"zsh", add_zsh}, {"fish", add_fish}};

    array_for_each (shell, shells) {
        if (count == 1 && string_equals(operands[0], shell->name)) {
            AUTO_BUFFER struct buffer script = {0};
            shell->add_script(&script);
            return print_result(buffer_slice(&script));
        }
    }
    return command_usage_error(&completion_command, "name one shell: bash, zsh or fish");
}

const struct command completion_command = {
    .name = "completion",
    .summary = "Print the completions for a shell.",
    .operands = "SHELL",
    .description = "Prints a script that completes inquest's commands and options in bash, zsh or "
                   "fish. An installed inquest has them in place already.",
    .exit_status = "0, or 2 on an error.",
    .examples =
        (const struct example[]){
            {"source <(inquest completion bash)", "Turn them on in this shell."},
            {0},
        },
    .main = completion_main,
};
