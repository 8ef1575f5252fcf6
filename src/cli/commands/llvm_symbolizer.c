/* inquest through a link named llvm-symbolizer, as the sanitizers start and question that. */
#include "base/file.h"
#include "cli/commands.h"
#include "cli/settings.h"
#include "symbols/addr2line.h"
#include "symbols/module_set.h"

#include <inttypes.h>
#include <stdio.h>

static const char *only_file, *architecture, *inlining;
static bool no_demangle, no_inlines;
static struct addr2line style = {.as_llvm = true, .functions = true};

struct session {
    struct module_set *set;
    struct map modules; /* by path; NULL for a file that cannot be read */
    struct arena arena;
};

static struct module *find_module(struct session *session, struct slice path)
{
    bool is_new;
    struct map_entry *entry = map_insert_text(&session->modules, path, &is_new);
    struct error error;
    if (!is_new)
        return entry->pointer;
    entry->pointer = module_set_open_file(session->set, arena_slice(&session->arena, path), &error);
    if (entry->pointer)
        module_download_dwarf(entry->pointer);
    else
        complain("%s", error.message);
    return entry->pointer;
}

static struct slice take_path(struct slice *line)
{
    struct slice path;
    slice_skip_spaces(line);
    if (slice_skip(line, "\"") && slice_take_until(line, "\"", &path))
        return path;
    return slice_take_word(line);
}

static bool write_text(struct slice text)
{
    return file_write_all(STDOUT_FILENO, text);
}

static bool answer_data(struct module *module, uint64_t address)
{
    struct symbol symbol;
    if (!module || !module_symbol_at(module, address, &symbol))
        return write_text(SLICE("??\n0 0\n\n"));
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "%s\n%" PRIu64 " %" PRIu64 "\n\n", addr2line_name(&style, symbol.name),
                  symbol.address, symbol.size);
    return write_text(buffer_slice(&text));
}

/* [CODE|DATA|FRAME] [FILE] ADDRESS. Anything else is echoed, which callers use as a mark. */
static bool answer(struct session *session, struct slice line)
{
    struct slice rest = line;
    bool wants_data = slice_skip(&rest, "DATA "), wants_locals = slice_skip(&rest, "FRAME ");
    slice_skip(&rest, "CODE ");
    struct slice path = only_file ? slice_of(only_file) : take_path(&rest);
    rest = slice_trim(rest);
    uint64_t address;
    bool is_number = slice_starts_with(rest, "0x") ? slice_take_hex(&rest, &address)
                                                   : slice_take_decimal(&rest, &address);
    if (!is_number || rest.size > 0)
        return write_text(line) && write_text(SLICE("\n"));

    struct module *module = find_module(session, path);
    if (wants_locals)
        return write_text(SLICE("??\n\n"));
    if (wants_data)
        return answer_data(module, address);
    return module ? addr2line_answer(&style, module, &address, 1, STDOUT_FILENO)
                  : write_text(SLICE("??\n??:0:0\n\n"));
}

static bool answer_input(struct session *session)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0)
        if (!answer(session, slice_trim_end(slice_of(line))))
            return false;
    return true;
}

static int llvm_symbolizer_main(int count, char **operands)
{
    style.demangle = !no_demangle;
    style.inlines = !no_inlines && !string_equals(inlining, "false");
    AUTO_MODULE_SET struct module_set *set = module_set_new(&settings.symbols);
    struct session session = {set};
    bool done = count > 0 || answer_input(&session);
    for (int i = 0; done && i < count; i++)
        done = answer(&session, slice_of(operands[i]));
    if (!done)
        complain("cannot write to standard output: %s", strerror(errno));
    map_free(&session.modules);
    arena_free(&session.arena);
    addr2line_free(&style);
    return done ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const struct option_group llvm_options = {
    .title = "As in llvm-symbolizer",
    .options =
        (const struct command_option[]){
            {"obj", OPTION_TEXT, &only_file, "FILE", .letter = 'e',
             .help = "The file of every address. Without it, each line names one."},
            {"demangle", OPTION_FLAG, &style.demangle, .letter = 'C', .help = "The default."},
            {"no-demangle", OPTION_FLAG, &no_demangle, .help = "Print symbols as they are."},
            {"inlines", OPTION_FLAG, &style.inlines, .letter = 'i', .help = "The default."},
            {"no-inlines", OPTION_FLAG, &no_inlines, .help = "Print only the innermost frame."},
            {"inlining", OPTION_TEXT, &inlining, "true|false", .help = "An older form of those."},
            {"default-arch", OPTION_TEXT, &architecture, "NAME", .help = "Is for macOS: ignored."},
            {0},
        },
};

const struct command llvm_symbolizer_command = {
    .name = "llvm-symbolizer",
    .summary = "Name addresses for a sanitizer, as llvm-symbolizer does.",
    .operands = "[QUESTION...]",
    .description = "Answers each line of standard input: CODE or DATA, a file and an address.",
    .exit_status = "0, or 2 on an error.",
    .groups =
        (const struct option_group *const[]){&llvm_options, &symbol_options, &debug_options, NULL},
    .examples = (const struct example[]){{0}},
    .main = llvm_symbolizer_main,
};
