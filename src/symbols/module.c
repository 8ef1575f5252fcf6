#include "symbols/module.h"

#include "base/cstring.h"
#include "base/memory.h"
#include "symbols/dwarf/index.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/files/debug_file.h"

/* Each part is made when it is first needed; the flags say whether that has been tried. */
struct module {
    char *path;
    struct elf_file *file, *debug_file, *embedded_file;
    struct finder *finder, *own_finder;
    struct symbol_table *exported, *symbols;
    bool is_stripped; /* so `symbols` are another file's */
    Dwarf_CFI *eh_frame;
    Dwarf *libdw;
    struct dwarf_index *index;
    bool debug_file_sought, download_tried, symbols_sought, eh_frame_sought, libdw_tried;
    struct error problem;
};

struct module *module_new(struct elf_file *file, const char *path)
{
    if (!file)
        return NULL;
    struct module *module = heap_new(struct module);
    module->path = xstrdup(path);
    module->file = file;
    module->exported = symbol_table_open(file, SHT_DYNSYM);
    return module;
}

struct module *module_open_descriptor(int descriptor, const char *path, struct error *error)
{
    return module_new(elf_file_map(descriptor, path, error), path);
}

struct module *module_open_memory(const void *bytes, size_t size, const char *path,
                                  struct error *error)
{
    return module_new(elf_file_copy((struct slice){bytes, size}, path, error), path);
}

void module_close(struct module *module)
{
    if (!module)
        return;
    dwarf_index_close(module->index);
    dwarf_end(module->libdw);
    dwarf_cfi_end(module->eh_frame);
    symbol_table_close(module->symbols);
    symbol_table_close(module->exported);
    elf_file_close(module->embedded_file);
    elf_file_close(module->debug_file);
    elf_file_close(module->file);
    if (module->own_finder)
        finder_free(module->own_finder);
    free(module->path);
    free(module);
}

void module_use_finder(struct module *module, struct finder *finder)
{
    module->finder = finder;
}

static struct finder *finder_of(struct module *module)
{
    if (!module->finder)
        module->finder = module->own_finder = finder_new(NULL);
    return module->finder;
}

const char *module_path(const struct module *module)
{
    return module->path;
}

const char *module_build_id(const struct module *module)
{
    return module->file->build_id;
}

const struct elf_file *module_file(const struct module *module)
{
    return module->file;
}

Elf *module_elf(const struct module *module)
{
    return module->file->elf;
}

uint64_t module_link_base(const struct module *module)
{
    return elf_file_link_base(module->file);
}

bool module_has_code_at(const struct module *module, uint64_t address)
{
    return range_contains(module->file->code, address);
}

struct slice module_bytes_at(const struct module *module, uint64_t address)
{
    return elf_file_bytes_at(module->file, address);
}

/* The file with the most to say: the separate debug file, if the module needs one and has it. */
static struct elf_file *richest_file(struct module *module)
{
    if (!EXCHANGE(module->debug_file_sought, true) && !elf_file_has_dwarf(module->file))
        module->debug_file = debug_file_find(finder_of(module), module->file);
    return module->debug_file ?: module->file;
}

static struct symbol_table *all_symbols(struct module *module)
{
    if (module->symbols || EXCHANGE(module->symbols_sought, true))
        return module->symbols;
    module->symbols = symbol_table_open(module->file, SHT_SYMTAB);
    module->is_stripped = !module->symbols;
    if (module->is_stripped)
        module->symbols = symbol_table_open(richest_file(module), SHT_SYMTAB);
    if (!module->symbols && !module->embedded_file &&
        (module->embedded_file = debug_file_embedded(module->file)))
        module->symbols = symbol_table_open(module->embedded_file, SHT_SYMTAB);
    return module->symbols;
}

bool module_symbol_exported(struct module *module, const char *name, struct symbol *symbol)
{
    return symbol_table_find(module->exported, name, symbol);
}

bool module_symbol_named(struct module *module, const char *name, struct symbol *symbol)
{
    return module_symbol_exported(module, name, symbol) ||
           symbol_table_find(all_symbols(module), name, symbol);
}

/* MiniDebugInfo leaves out what is exported, and so do some ways of stripping. */
bool module_symbol_at(struct module *module, uint64_t address, struct symbol *symbol)
{
    bool found = symbol_table_covering(all_symbols(module), address, symbol);
    struct symbol exported;
    if ((found && symbol->size > 0) || !symbol_table_covering(module->exported, address, &exported))
        return found;
    /* Among the few that are exported, the next symbol is no guide to where this one ends. */
    if (exported.size == 0 && exported.address != address)
        return found;
    *symbol = exported;
    return true;
}

bool module_symbol_nearest(struct module *module, uint64_t address, enum symbol_scope scope,
                           struct symbol *symbol, const char **file)
{
    struct symbol_table *symbols = all_symbols(module);
    if (scope == OWN_SYMBOLS && module->is_stripped)
        symbols = module->exported;
    return symbol_table_nearest(symbols, address, symbol, file);
}

/* Costly where the sections are compressed, since libdw expands them all. */
static Dwarf *libdw_of(struct module *module, const struct elf_file *file)
{
    if (!EXCHANGE(module->libdw_tried, true))
        module->libdw = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    return module->libdw;
}

static bool has_debug_frame(const struct elf_file *file)
{
    return elf_file_section(file, ".debug_frame") || elf_file_section(file, ".zdebug_frame");
}

/* libdw reads only one of the module's files, so the one that has the rest of the DWARF comes
 * first. */
static Dwarf_CFI *debug_frame_of(struct module *module)
{
    const struct elf_file *file = richest_file(module);
    if (!has_debug_frame(file))
        file = module->file;
    return has_debug_frame(file) ? dwarf_getcfi(libdw_of(module, file)) : NULL;
}

static Dwarf_Frame *eh_frame_rules(struct module *module, uint64_t address)
{
    if (!EXCHANGE(module->eh_frame_sought, true))
        module->eh_frame = dwarf_getcfi_elf(module->file->elf);
    Dwarf_Frame *rules;
    return dwarf_cfi_addrframe(module->eh_frame, address, &rules) == 0 ? rules : NULL;
}

bool module_has_eh_frame_at(struct module *module, uint64_t address)
{
    AUTO_FREE Dwarf_Frame *rules = eh_frame_rules(module, address);
    return rules;
}

Dwarf_Frame *module_unwind_rules(struct module *module, uint64_t address)
{
    Dwarf_Frame *rules = eh_frame_rules(module, address);
    if (rules || dwarf_cfi_addrframe(debug_frame_of(module), address, &rules) == 0)
        return rules;
    return NULL;
}

const struct elf_file *module_debug_file(struct module *module)
{
    return richest_file(module);
}

Dwarf *module_dwarf(struct module *module)
{
    return module_has_dwarf(module) ? libdw_of(module, richest_file(module)) : NULL;
}

bool module_member(struct module *module, const char *type, const char *path, struct member *member)
{
    Dwarf *dwarf = module_dwarf(module);
    return dwarf && member_find(dwarf, type, path, member);
}

bool module_has_dwarf(struct module *module)
{
    return elf_file_has_dwarf(richest_file(module));
}

void module_download_dwarf(struct module *module)
{
    /* A debug file with only symbols stays, since names that were handed out point into it. */
    if (module_has_dwarf(module) || module->debug_file || EXCHANGE(module->download_tried, true))
        return;
    module->debug_file = finder_download(finder_of(module), DOWNLOAD_DEBUG_FILE,
                                         module_build_id(module), path_basename(module->path));
    module->symbols_sought = false;
}

const char *module_problem(struct module *module)
{
    const struct elf_file *file =
        module->debug_file && !module->file->truncated ? module->debug_file : module->file;
    if (!file->truncated)
        return module->index ? dwarf_index_problem(module->index) : NULL;
    error_set(&module->problem, "%s: the file is cut short, or its section headers are damaged",
              file->path);
    return module->problem.message;
}

static struct dwarf_index *index_of(struct module *module)
{
    if (!module->index && module_has_dwarf(module))
        module->index =
            dwarf_index_open(richest_file(module), module->file->path, finder_of(module));
    return module->index;
}

void module_prepare(struct module *module, const uint64_t *addresses, size_t count)
{
    if (index_of(module))
        dwarf_index_prepare(module->index, addresses, count);
}

size_t module_source_frames(struct module *module, uint64_t address,
                            struct source_frame frames[static SOURCE_FRAMES_MAX])
{
    return index_of(module) ? dwarf_index_look_up(module->index, address, frames) : 0;
}
