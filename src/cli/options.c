#include "cli/options.h"

#include "base/clock.h"
#include "base/cstring.h"
#include "base/memory.h"
#include "cli/help.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>

/* getopt's value for the option at an index, where it has no letter. */
enum { FIRST_UNLETTERED = 256 };

struct unit {
    const char *suffix;
    double scale;
};

/* The option tables of one command, in the form that getopt_long() wants. */
struct getopt_tables {
    VECTOR(const struct command_option *) options;
    VECTOR(struct option) long_options;
    struct buffer letters;
};

static bool parse_amount(struct slice text, const struct unit *units, uint64_t *amount)
{
    uint64_t whole = 0;
    if (!slice_take_decimal(&text, &whole) &&
        !(slice_at(text, 0) == '.' && char_is_digit(slice_at(text, 1))))
        return false;
    double value = (double)whole;
    if (slice_skip(&text, ".")) {
        struct slice digits = slice_take_while(&text, char_is_digit);
        for (size_t i = 0; i < digits.size; i++)
            value += (digits.data[i] - '0') * pow(10, -(double)(i + 1));
    }
    for (; units->suffix; units++) {
        if (slice_is(text, units->suffix) && value * units->scale < 0x1p62) {
            *amount = (uint64_t)llround(value * units->scale);
            return true;
        }
    }
    return false;
}

bool option_parse_size(struct slice text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {"", 1}, {"k", KIB}, {"K", KIB}, {"m", MIB}, {"M", MIB}, {"g", GIB}, {"G", GIB}, {0},
    };
    if (!slice_drop_suffix(&text, "iB"))
        slice_drop_suffix(&text, "B");
    return parse_amount(text, units, bytes);
}

static bool parse_duration(struct slice text, int64_t *milliseconds)
{
    static const struct unit units[] = {
        {"ms", 1},          {"", SECOND_MS}, {"s", SECOND_MS},      {"m", MINUTE_MS},
        {"min", MINUTE_MS}, {"h", HOUR_MS},  {"d", 24.0 * HOUR_MS}, {0},
    };
    return parse_amount(text, units, (uint64_t *)milliseconds);
}

static bool parse_flag(const char *value, bool *flag)
{
    *flag = !value || string_is_any(value, "1", "true", "yes", "on");
    return *flag || string_is_any(value, "0", "false", "no", "off");
}

static bool parse_choice(const struct command_option *option, const char *value,
                         struct error *error)
{
    AUTO_BUFFER struct buffer known = {0};
    for (unsigned i = 0; option->choices[i]; i++) {
        if (string_equals(option->choices[i], value)) {
            *(unsigned *)option->setting = i;
            return true;
        }
        buffer_format(&known, "%s%s", i ? ", " : "", option->choices[i]);
    }
    return error_set(error, "one of %s", buffer_string(&known));
}

static bool set_count(const struct command_option *option, struct slice text, struct error *error)
{
    uint64_t count;
    if (!slice_take_decimal(&text, &count) || text.size > 0)
        return error_set(error, "a whole number");
    if (option->above_zero && count == 0)
        return error_set(error, "a number above 0");
    *(uint64_t *)option->setting = count;
    return true;
}

static bool set_duration(const struct command_option *option, struct slice text,
                         struct error *error)
{
    int64_t milliseconds;
    if (!parse_duration(text, &milliseconds))
        return error_set(error, "a duration such as 500ms, 30s or 10m");
    if (option->above_zero && milliseconds == 0)
        return error_set(error, "a duration above 0");
    *(int64_t *)option->setting = milliseconds;
    return true;
}

/* On failure the error says what was expected. */
static bool option_set(const struct command_option *option, const char *value, struct error *error)
{
    struct slice text = slice_of(value);
    switch (option->type) {
    case OPTION_FLAG:
        return parse_flag(value, option->setting) || error_set(error, "1 or 0");
    case OPTION_TEXT:
        if (text.size > 0)
            *(const char **)option->setting = value;
        return text.size > 0 || error_set(error, "a value");
    case OPTION_TEXTS:
        vector_append(NULL, (string_list *)option->setting, value);
        return text.size > 0 || error_set(error, "a value");
    case OPTION_CHOICE:
        return parse_choice(option, value, error);
    case OPTION_COUNT:
        return set_count(option, text, error);
    case OPTION_SIZE:
        return option_parse_size(text, option->setting) ||
               error_set(error, "a size such as 512, 64K or 10M");
    case OPTION_DURATION:
        return set_duration(option, text, error);
    }
    return false;
}

static bool is_dispensable(const struct command *command, const struct command_option *wanted)
{
    command_for_each_option (group, option, command)
        if (option == wanted)
            return command->must_start && (*group)->dispensable;
    return false;
}

/* `name` is the flag or the variable by which the value was given. */
static bool option_take(const struct command *command, const struct command_option *option,
                        const char *name, const char *value, struct error *error)
{
    if (option_set(option, value, error))
        return true;
    error_set(error, "%s needs %s, not '%s'", name, error->message, value);
    if (!is_dispensable(command, option))
        return false;
    complain("%s; it is ignored", error->message);
    return true;
}

/* A value from a file or a Kubernetes Secret often ends in a newline. The result is never freed. */
static const char *read_variable(const char *name)
{
    static struct arena values;
    struct slice value = slice_trim(slice_of(getenv(name)));
    return value.size > 0 ? arena_slice(&values, value) : NULL;
}

void option_add_variable_name(struct buffer *out, const struct command_option *option)
{
    buffer_add(out, "INQUEST_");
    for (const char *c = option->name; *c; c++)
        buffer_add_char(out, *c == '-' ? '_' : (char)toupper(*c));
}

static bool read_environment(const struct command *command, struct error *error)
{
    command_for_each_option (group, option, command) {
        AUTO_BUFFER struct buffer name = {0};
        option_add_variable_name(&name, option);
        const char *value = (*group)->from_environment ? read_variable(name.data) : NULL;
        if (value && !option_take(command, option, name.data, value, error))
            return false;
    }
    return true;
}

static void tables_add(struct getopt_tables *tables, const struct command_option *option)
{
    bool takes_value = option->type != OPTION_FLAG;
    *vector_push(NULL, &tables->long_options) = (struct option){
        .name = option->name,
        .has_arg = takes_value ? required_argument : no_argument,
        .val = option->letter ?: FIRST_UNLETTERED + (int)tables->options.count,
    };
    vector_append(NULL, &tables->options, option);
    if (option->letter)
        buffer_format(&tables->letters, "%c%s", option->letter, takes_value ? ":" : "");
}

static const struct command_option *tables_find(const struct getopt_tables *tables, int value)
{
    for (size_t i = 0; i < tables->options.count; i++)
        if (tables->long_options.items[i].val == value)
            return tables->options.items[i];
    return NULL;
}

static void tables_free(struct getopt_tables *tables)
{
    vector_free(&tables->options);
    vector_free(&tables->long_options);
    buffer_free(&tables->letters);
}

static bool refuse_option(const struct getopt_tables *tables, const char *word, struct error *error)
{
    const struct command_option *option = tables_find(tables, optopt);
    if (option)
        return error_set(error, "--%s %s", option->name,
                         option->type == OPTION_FLAG ? "takes no value" : "needs a value");
    if (optopt)
        return error_set(error, "there is no option -%c", optopt);
    return error_set(error, "there is no option %.*s",
                     SLICE_ARGUMENTS(slice_before(slice_of(word), "=")));
}

/* Leaves optind at the first operand. */
static bool read_arguments(const struct command *command, int argc, char **argv, bool *wants_help,
                           struct error *error)
{
    const struct command_option help = {"help", OPTION_FLAG, wants_help, .letter = 'h'};
    AUTO(tables_free) struct getopt_tables tables = {0};
    buffer_add(&tables.letters, command->options_end_at_operand ? "+:" : ":");
    command_for_each_option (group, option, command)
        tables_add(&tables, option);
    tables_add(&tables, &help);
    vector_push(NULL, &tables.long_options);

    int value;
    while ((value = getopt_long(argc, argv, tables.letters.data, tables.long_options.items,
                                NULL)) != -1) {
        const struct command_option *option = tables_find(&tables, value);
        if (!option)
            return refuse_option(&tables, argv[optind - 1], error);
        const char *given = option->type == OPTION_FLAG ? NULL : optarg;
        AUTO_FREE char *flag = xasprintf("--%s", option->name);
        if (!option_take(command, option, flag, given, error))
            return false;
    }
    return true;
}

int command_usage_error(const struct command *command, const char *format, ...)
{
    AUTO_BUFFER struct buffer problem = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&problem, format, arguments);
    va_end(arguments);
    complain("%s (see 'inquest %s --help')", buffer_string(&problem), command->name);
    return command->usage_status ?: EXIT_TROUBLE;
}

int command_run(const struct command *command, int argc, char **argv)
{
    struct error error;
    bool wants_help = false;
    if (command->prepare)
        command->prepare();
    if (!read_environment(command, &error) ||
        !read_arguments(command, argc, argv, &wants_help, &error))
        return command_usage_error(command, "%s", error.message);
    if (wants_help)
        return help_print_command(command);
    return command->main(argc - optind, argv + optind);
}

bool option_begins_section(const struct command *command, const struct option_group *const *group,
                           const struct command_option *option)
{
    return option == (*group)->options &&
           (group == command->groups || strcmp(group[-1]->title, (*group)->title) != 0);
}
