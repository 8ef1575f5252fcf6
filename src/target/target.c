#include "target/target.h"

#include "base/memory.h"
#include "target/source.h"

struct target *target_new(struct target_source *source, struct module_set *files)
{
    struct target *target = heap_new(struct target);
    target->source = source;
    target->files = files;
    return target;
}

void target_close(struct target *target)
{
    target->source->close(target->source);
    target_forget_memory(target);
    target_forget_threads(target);
    vector_free(&target->mappings);
    map_free(&target->unwind_rules);
    map_free(&target->frame_layouts);
    arena_free(&target->arena);
    free(target);
}

static int compare_address_to_mapping(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct target_mapping *mapping = item;
    return address < mapping->start ? -1 : address >= mapping->end;
}

const struct target_mapping *target_mapping_at(const struct target *target, uint64_t address)
{
    if (target->mappings.count == 0)
        return NULL;
    return bsearch(&address, target->mappings.items, target->mappings.count,
                   sizeof *target->mappings.items, compare_address_to_mapping);
}

/* How many bits are left for a signature depends on the kernel, but none that a mapping uses. */
uint64_t target_code_address(const struct target *target, uint64_t saved)
{
    const struct target_mapping *highest = vector_last(&target->mappings);
    if (!target->cpu->signs_return_addresses || !highest)
        return saved;
    return saved & UINT64_MAX >> __builtin_clzll((highest->end - 1) | UINT32_MAX);
}

bool target_is_32_bit(const struct target *target)
{
    if (target->modules.count > 0 || !target->proc_id)
        return false;
    vector_for_each (mapping, &target->mappings)
        if (mapping->start > UINT32_MAX && !string_equals(mapping->path, "[vsyscall]"))
            return false;
    return true;
}

bool target_is_code(const struct target *target, uint64_t address)
{
    const struct target_mapping *mapping = target_mapping_at(target, address);
    return mapping && mapping->executable;
}

struct target_module *target_module_at(const struct target *target, uint64_t address)
{
    const struct target_mapping *mapping = target_mapping_at(target, address);
    /* The kernel joins anonymous memory that happens to follow a .bss to that mapping. */
    if (mapping && mapping->module && (mapping->path[0] == '/' || address < mapping->module->end))
        return mapping->module;
    vector_for_each (object, &target->objects)
        if (address >= (*object)->start && address < (*object)->end)
            return *object;
    return NULL;
}

struct target_module *target_module_named(const struct target *target, const char *name_prefix)
{
    vector_for_each (module, &target->modules)
        if (string_starts_with((*module)->name, name_prefix))
            return *module;
    return NULL;
}

struct target_module *target_module_exporting(const struct target *target, const char *name)
{
    struct symbol symbol;
    vector_for_each (module, &target->modules)
        if ((*module)->file && module_symbol_exported((*module)->file, name, &symbol))
            return *module;
    return NULL;
}

uint64_t target_symbol(const struct target_module *module, const char *name)
{
    struct symbol symbol;
    bool found = module && module->file &&
                 (module_symbol_exported(module->file, name, &symbol) ||
                  module_symbol_named(module->file, name, &symbol));
    return found ? symbol.address + module->bias : 0;
}

bool target_symbol_covering(const struct target *target, uint64_t address, struct symbol *symbol)
{
    const struct target_module *module = target_module_at(target, address);
    if (!module || !module->file || !module_symbol_at(module->file, address - module->bias, symbol))
        return false;
    symbol->address += module->bias;
    return true;
}

const char *target_symbol_at(const struct target *target, uint64_t address, uint64_t *offset)
{
    struct symbol symbol;
    if (!target_symbol_covering(target, address, &symbol))
        return NULL;
    if (offset)
        *offset = address - symbol.address;
    return symbol.name;
}

struct target_module *target_add_object(struct target *target, const char *name, void *image,
                                        size_t size, uint64_t start, uint64_t end)
{
    struct module *file =
        module_set_add(target->files, module_open_memory(image, size, name, NULL));
    free(image);
    if (!file)
        return NULL;
    struct target_module *object = arena_new(&target->arena, struct target_module);
    *object = (struct target_module){
        .path = module_path(file),
        .name = module_path(file),
        .start = start,
        .end = end,
        .file = file,
        .generated = true,
    };
    vector_append(&target->arena, &target->objects, object);
    return object;
}

uint64_t auxv_value(struct cursor auxv, uint64_t type)
{
    for (uint64_t entry[2]; cursor_read(&auxv, entry, sizeof entry);)
        if (entry[0] == type)
            return entry[1];
    return 0;
}
