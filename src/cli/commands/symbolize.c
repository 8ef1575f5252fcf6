/* inquest symbolize */
#include "base/file.h"
#include "cli/commands.h"
#include "cli/settings.h"
#include "symbols/addr2line.h"
#include "symbols/module_set.h"

#include <poll.h>

enum {
    READ_SIZE = 64 * KIB,
    LARGEST_BATCH = 8 * MIB,
};

static const char *executable = "a.out";
static struct addr2line style;

struct answering {
    struct module *module;
    address_list batch;
    bool complained;
    struct error error;
};

/* Hex, or SYMBOL or SYMBOL+OFFSET. Like addr2line, this takes all else for 0 and answers that. */
static uint64_t parse_address(struct module *module, struct slice text)
{
    uint64_t number = 0;
    struct slice digits = text = slice_trim(text), name = slice_trim(slice_before(text, "+"));
    if (slice_take_hex(&digits, &number) && (digits.size == 0 || char_is_digit(*text.data)))
        return number;

    AUTO_ARENA struct arena scratch = {0};
    struct symbol symbol;
    if (name.size == 0 || !module_symbol_named(module, arena_slice(&scratch, name), &symbol))
        return 0;
    return symbol.address + strtoull(arena_slice(&scratch, slice_after(text, "+")), NULL, 0);
}

static bool answer_batch(struct answering *answering)
{
    size_t count = EXCHANGE(answering->batch.count, 0);
    if (!addr2line_answer(&style, answering->module, answering->batch.items, count, STDOUT_FILENO))
        return error_set_errno(&answering->error, "cannot write to standard output");
    const char *problem = module_problem(answering->module);
    if (problem && !EXCHANGE(answering->complained, true))
        complain("%s; answering from what can be read", problem);
    return true;
}

static bool answer_operands(struct answering *answering, int count, char **operands)
{
    for (int i = 0; i < count; i++)
        vector_append(NULL, &answering->batch,
                      parse_address(answering->module, slice_of(operands[i])));
    return answer_batch(answering);
}

/*
 * Waits for input, then takes all that is there without waiting again: a coprocess gets each answer
 * at once, and a file of addresses gets one pass over the DWARF.
 */
static bool read_available(struct buffer *input, bool *ended, struct error *error)
{
    struct pollfd source = {.fd = STDIN_FILENO, .events = POLLIN};
    for (int wait = -1; !*ended && input->size < LARGEST_BATCH && poll(&source, 1, wait);
         wait = 0) {
        ssize_t size = read(STDIN_FILENO, buffer_reserve(input, READ_SIZE), READ_SIZE);
        if (size < 0 && errno != EINTR && errno != EAGAIN)
            return error_set_errno(error, "cannot read standard input");
        buffer_commit(input, (size_t)MAX(size, 0));
        *ended = size == 0;
    }
    return true;
}

static bool answer_input(struct answering *answering)
{
    AUTO_BUFFER struct buffer input = {0};
    for (bool ended = false; !ended;) {
        if (!read_available(&input, &ended, &answering->error))
            return false;
        struct slice lines = buffer_slice(&input), line;
        const char *newline = memrchr(lines.data, '\n', lines.size);
        if (!ended && (newline || lines.size < LARGEST_BATCH))
            lines = slice_between(lines.data, newline ? newline + 1 : lines.data);
        for (struct slice rest = lines; slice_take_field(&rest, '\n', &line);)
            vector_append(NULL, &answering->batch, parse_address(answering->module, line));
        buffer_drop_front(&input, lines.size);
        if (!answer_batch(answering))
            return false;
    }
    return true;
}

static int symbolize_main(int count, char **operands)
{
    AUTO_MODULE_SET struct module_set *set = module_set_new(&settings.symbols);
    struct answering answering = {0};
    bool done = settings_check(&answering.error) &&
                (answering.module = module_set_open_file(set, executable, &answering.error));
    if (done) {
        module_download_dwarf(answering.module);
        const char *problem = finder_download_problem(module_set_finder(set));
        if (problem)
            complain("no debug file for %s: %s", executable, problem);
        done = count > 0 ? answer_operands(&answering, count, operands) : answer_input(&answering);
    }
    if (!done)
        complain("%s", answering.error.message);
    vector_free(&answering.batch);
    addr2line_free(&style);
    return done ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const struct option_group addr2line_options = {
    .title = "As in addr2line",
    .options =
        (const struct command_option[]){
            {"exe", OPTION_TEXT, &executable, "FILE", .letter = 'e',
             .help = "The program, library or debug file. The default is a.out."},
            {"addresses", OPTION_FLAG, &style.addresses, .letter = 'a',
             .help = "Print each address before its answer."},
            {"functions", OPTION_FLAG, &style.functions, .letter = 'f',
             .help = "Print the function as well as the file and line."},
            {"inlines", OPTION_FLAG, &style.inlines, .letter = 'i',
             .help = "For inlined code, also print each call that led to it."},
            {"demangle", OPTION_FLAG, &style.demangle, .letter = 'C',
             .help = "Demangle the names of C++ and Rust."},
            {"pretty-print", OPTION_FLAG, &style.pretty, .letter = 'p',
             .help = "Print each frame on one line."},
            {"basenames", OPTION_FLAG, &style.basenames, .letter = 's',
             .help = "Leave out the folders of source files."},
            {0},
        },
};

const struct command symbolize_command = {
    .name = "symbolize",
    .summary = "Name addresses in a binary, as addr2line does.",
    .operands = "[ADDRESS...]",
    .description =
        "Prints the source file and line of each address, with the flags and the output of "
        "addr2line. An address is in hex, or is SYMBOL+OFFSET.\n"
        "Without addresses it reads them from standard input, one a line, and answers each before "
        "it waits for the next, so it can serve as a coprocess.\n"
        "Through a link named addr2line, inquest is this command, for perf and the sanitizers.",
    .exit_status = "0, or 2 on an error. Damaged debug information is reported, and is no error.",
    .groups = (const struct option_group *const[]){&addr2line_options, &symbol_options,
                                                   &debug_options, NULL},
    .examples =
        (const struct example[]){
            {"inquest symbolize -Cfip -e libfoo.so 0x4a43b9",
             "Name the place that a log gives as libfoo.so(+0x4a43b9)."},
            {"inquest symbolize -afi -e server < samples.txt", "Name a profiler's addresses."},
            {0},
        },
    .main = symbolize_main,
};
