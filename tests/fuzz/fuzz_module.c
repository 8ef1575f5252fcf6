/* An ELF file: its headers, relocations, symbol tables, compressed sections and DWARF. */
#include "symbols/module.h"

enum { ADDRESS_COUNT = 64 };

/* Reads a string to its end, where AddressSanitizer can see it. */
static void touch(const char *text)
{
    UNUSED volatile size_t length = slice_of(text).size;
}

static void look_up(struct module *module, uint64_t address)
{
    struct symbol symbol;
    const char *file;
    if (module_symbol_at(module, address, &symbol))
        module_symbol_named(module, symbol.name, &symbol);
    if (module_symbol_nearest(module, address, OWN_SYMBOLS, &symbol, &file))
        touch(file);

    struct source_frame frames[SOURCE_FRAMES_MAX];
    for (size_t i = module_source_frames(module, address, frames); i-- > 0;) {
        touch(frames[i].function);
        touch(frames[i].full_name);
        touch(frames[i].file);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_MODULE struct module *module = module_open_memory(data, size, "fuzzed", NULL);
    if (!module)
        return 0;
    struct address_range code = module_file(module)->code;
    for (uint64_t i = 0; i < ADDRESS_COUNT; i++)
        look_up(module, code.start + (code.end - code.start) / ADDRESS_COUNT * i);
    touch(module_problem(module));
    return 0;
}
