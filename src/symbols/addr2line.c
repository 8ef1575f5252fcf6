#include "symbols/addr2line.h"

#include "base/cstring.h"
#include "base/text.h"

#include <libiberty/demangle.h>

void addr2line_free(struct addr2line *style)
{
    map_free(&style->demangled);
    arena_free(&style->arena);
}

/* printf() would take a third of the time of a run from the cache. */
static void add_decimal(struct buffer *out, uint32_t number)
{
    char digits[sizeof "4294967295"], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    buffer_add_slice(out, slice_between(first, digits + sizeof digits));
}

static void add_address(struct buffer *out, const struct module *module, uint64_t address)
{
    uint64_t big_endian = __builtin_bswap64(address);
    size_t size = module_file(module)->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    buffer_add(out, "0x");
    text_add_hex(out, (const char *)&big_endian + sizeof big_endian - size, size);
}

/* An inlined function is named again and again, and demangling is slow. */
static const char *demangled(struct addr2line *style, const char *name)
{
    if (!string_starts_with(name, "_Z") && !string_starts_with(name, "_R") &&
        !string_starts_with(name, "_GLOBAL_"))
        return name;
    struct map_entry *known = map_insert_text(&style->demangled, slice_of(name), NULL);
    if (!known->pointer) {
        int options = DMGL_ANSI | DMGL_PARAMS;
        AUTO_FREE char *plain = rust_demangle(name, options) ?: cplus_demangle_v3(name, options);
        known->pointer = arena_string(&style->arena, plain ?: name);
    }
    return known->pointer;
}

static void add_frame(struct addr2line *style, const struct source_frame *frame, struct buffer *out)
{
    if (style->functions) {
        const char *name = frame->function ?: "??";
        buffer_add(out, style->demangle ? demangled(style, name) : name);
        buffer_add(out, style->pretty ? " at " : "\n");
    }
    buffer_add(out, (style->basenames ? path_basename(frame->file) : frame->file) ?: "??");
    buffer_add_char(out, ':');
    if (frame->line)
        add_decimal(out, frame->line);
    else
        buffer_add_char(out, '?');
    if (frame->line && frame->discriminator) {
        buffer_add(out, " (discriminator ");
        add_decimal(out, frame->discriminator);
        buffer_add_char(out, ')');
    }
    buffer_add_char(out, '\n');
}

/* As in llvm-symbolizer, the symbol table has the last word on the function that holds the code. */
static size_t find_frames(struct module *module, uint64_t address,
                          struct source_frame frames[static SOURCE_FRAMES_MAX])
{
    size_t count = module_source_frames(module, address, frames);
    struct symbol symbol;
    const char *file;
    if (!module_symbol_nearest(module, address, &symbol, &file))
        return count;
    if (count == 0)
        frames[count++] = (struct source_frame){0};
    frames[count - 1].function = symbol.name;
    frames[count - 1].file = frames[count - 1].file ?: file;
    return count;
}

void addr2line_answer(struct addr2line *style, struct module *module, uint64_t address,
                      struct buffer *out)
{
    if (style->addresses) {
        add_address(out, module, address);
        buffer_add(out, style->pretty ? ": " : "\n");
    }
    struct source_frame frames[SOURCE_FRAMES_MAX];
    size_t count = find_frames(module, address, frames);
    if (count == 0) {
        if (style->functions)
            buffer_add(out, style->pretty ? "?? " : "??\n");
        buffer_add(out, "??:0\n");
    }
    for (size_t i = 0; i < count && (i == 0 || style->inlines); i++) {
        if (i > 0 && style->pretty)
            buffer_add(out, " (inlined by) ");
        add_frame(style, &frames[i], out);
    }
}
