#include "symbols/addr2line.h"

#include "base/cstring.h"
#include "base/file.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it, wrongly */
#include <libiberty/demangle.h>

enum {
    FLUSH_SIZE = 64 * KIB,
    /* How many answers ahead the writing asks for their strings to be fetched from memory. */
    PREFETCH_DISTANCE = 4,
    RECENT_NAMES = 1021,
};

/* One frame of an answer, ready to be written. */
struct location {
    struct slice function, file;
    uint32_t line, discriminator;
};

struct answer {
    uint32_t first, count; /* of the batch's locations */
};

struct question {
    uint64_t address;
    size_t index;
};

struct batch {
    struct addr2line *style;
    struct module *module;
    struct answer *answers;
    VECTOR(struct location) locations;
    struct recent_name {
        const char *raw;
        struct slice shown;
    } recent[RECENT_NAMES];
};

void addr2line_free(struct addr2line *style)
{
    map_free(&style->demangled);
    arena_free(&style->arena);
}

/* An inlined function is named again and again, and demangling is slow. */
const char *addr2line_name(struct addr2line *style, const char *name)
{
    if (!style->demangle || *name != '_')
        return name;
    struct map_entry *known = map_insert_text(&style->demangled, slice_of(name), NULL);
    if (!known->pointer) {
        int options = DMGL_ANSI | DMGL_PARAMS;
        AUTO_FREE char *plain = rust_demangle(name, options) ?: cplus_demangle_v3(name, options);
        known->pointer = arena_string(&style->arena, plain ?: name);
    }
    return known->pointer;
}

/* Nearby addresses share the very same strings, which then need not even be hashed. */
static struct slice shown_name(struct batch *batch, const char *raw)
{
    struct recent_name *recent = &batch->recent[(uintptr_t)raw % RECENT_NAMES];
    if (recent->raw != raw)
        *recent = (struct recent_name){raw, slice_of(addr2line_name(batch->style, raw))};
    return recent->shown;
}

/* As in llvm-symbolizer, the symbol table has the last word on the function that holds the code. */
static size_t find_frames(struct module *module, uint64_t address,
                          struct source_frame frames[static SOURCE_FRAMES_MAX])
{
    size_t count = module_source_frames(module, address, frames);
    struct symbol symbol;
    const char *file;
    bool has_name = count > 0 && frames[count - 1].function;
    if (!module_symbol_nearest(module, address, OWN_SYMBOLS, &symbol, &file) &&
        (has_name || !module_symbol_nearest(module, address, DEBUG_SYMBOLS, &symbol, &file)))
        return count;
    if (count == 0)
        frames[count++] = (struct source_frame){0};
    frames[count - 1].function = symbol.name;
    frames[count - 1].file = frames[count - 1].file ?: file;
    return count;
}

static struct answer look_up(struct batch *batch, uint64_t address)
{
    struct addr2line *style = batch->style;
    struct source_frame frames[SOURCE_FRAMES_MAX];
    size_t count = find_frames(batch->module, address, frames);
    struct answer answer = {(uint32_t)batch->locations.count,
                            (uint32_t)(style->inlines ? count : MIN(count, 1))};
    for (const struct source_frame *frame = frames; frame < frames + answer.count; frame++) {
        const char *file = style->basenames ? path_basename(frame->file) : frame->file;
        *vector_push(NULL, &batch->locations) =
            (struct location){shown_name(batch, frame->function ?: "??"), slice_of(file ?: "??"),
                              frame->line, frame->discriminator};
    }
    return answer;
}

static int compare_questions(const void *a, const void *b)
{
    return COMPARE(((const struct question *)a)->address, ((const struct question *)b)->address);
}

/* In order of address, the tables are read from end to end, and not at random: twice as quick. */
static void look_up_all(struct batch *batch, const uint64_t *addresses, size_t count)
{
    AUTO_ARENA struct arena scratch = {0};
    struct question *questions = arena_array(&scratch, count, sizeof *questions);
    for (size_t i = 0; i < count; i++)
        questions[i] = (struct question){addresses[i], i};
    qsort(questions, count, sizeof *questions, compare_questions);

    uint64_t *sorted = arena_array(&scratch, count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = questions[i].address;
    module_prepare(batch->module, sorted, count);
    for (size_t i = 0; i < count; i++)
        batch->answers[questions[i].index] = look_up(batch, sorted[i]);
}

/* printf() would take a third of the time of a run from the cache. */
static inline void add_number(struct buffer *out, uint64_t number, unsigned base, int width)
{
    char digits[sizeof "18446744073709551615"], *end = digits + sizeof digits, *first = end;
    for (; number > 0 || end - first < width; number /= base)
        *--first = "0123456789abcdef"[number % base];
    buffer_add_slice(out, slice_between(first, end));
}

static void add_location(const struct addr2line *style, const struct location *location,
                         struct buffer *out)
{
    if (style->functions) {
        buffer_add_slice(out, location->function);
        buffer_add_slice(out, style->pretty ? SLICE(" at ") : SLICE("\n"));
    }
    buffer_add_slice(out, location->file);
    if (style->as_llvm) {
        buffer_format(out, ":%u:0\n", location->line); /* columns are not kept */
        return;
    }
    if (location->line == 0) {
        buffer_add(out, ":?\n");
        return;
    }
    buffer_add_char(out, ':');
    add_number(out, location->line, 10, 1);
    if (location->discriminator) {
        buffer_add(out, " (discriminator ");
        add_number(out, location->discriminator, 10, 1);
        buffer_add_char(out, ')');
    }
    buffer_add_char(out, '\n');
}

static void add_answer(const struct batch *batch, uint64_t address, struct answer answer,
                       struct buffer *out)
{
    const struct addr2line *style = batch->style;
    if (style->addresses) {
        bool is_64_bit = module_file(batch->module)->header.e_ident[EI_CLASS] == ELFCLASS64;
        buffer_add(out, "0x");
        add_number(out, is_64_bit ? address : (uint32_t)address, 16, is_64_bit ? 16 : 8);
        buffer_add(out, style->pretty ? ": " : "\n");
    }
    if (answer.count == 0) {
        if (style->functions)
            buffer_add(out, style->pretty ? "?? " : "??\n");
        buffer_add(out, style->as_llvm ? "??:0:0\n" : "??:0\n");
    }
    for (uint32_t i = 0; i < answer.count; i++) {
        if (i > 0 && style->pretty)
            buffer_add(out, " (inlined by) ");
        add_location(style, &batch->locations.items[answer.first + i], out);
    }
    if (style->as_llvm)
        buffer_add_char(out, '\n');
}

static void prefetch_answer(const struct batch *batch, struct answer answer)
{
    for (uint32_t i = answer.first; i < answer.first + answer.count; i++) {
        __builtin_prefetch(batch->locations.items[i].function.data);
        __builtin_prefetch(batch->locations.items[i].file.data);
    }
}

static bool write_all(const struct batch *batch, const uint64_t *addresses, size_t count,
                      int descriptor)
{
    AUTO_BUFFER struct buffer out = {0};
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            prefetch_answer(batch, batch->answers[i + PREFETCH_DISTANCE]);
        add_answer(batch, addresses[i], batch->answers[i], &out);
        if (out.size < FLUSH_SIZE && i + 1 < count)
            continue;
        if (!file_write_all(descriptor, buffer_slice(&out)))
            return false;
        buffer_truncate(&out, 0);
    }
    return true;
}

bool addr2line_answer(struct addr2line *style, struct module *module, const uint64_t *addresses,
                      size_t count, int descriptor)
{
    if (count == 0)
        return true;
    AUTO_ARENA struct arena scratch = {0};
    struct answer *answers = arena_array(&scratch, count, sizeof *answers);
    struct batch batch = {.style = style, .module = module, .answers = answers};
    look_up_all(&batch, addresses, count);
    bool written = write_all(&batch, addresses, count, descriptor);
    vector_free(&batch.locations);
    return written;
}
