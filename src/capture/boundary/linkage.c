#include "capture/boundary/linkage.h"

#include "names/roles.h"
#include "target/environment.h"
#include "target/references.h"

enum {
    MOST_FAILING_MODULES = 3,
    INNERMOST_FRAMES = 32,
    LONGEST_CALL = 8,
    LONGEST_INITIALIZER = 2 * KIB
};

void linkage_free(struct linkage *linkage)
{
    map_free(&linkage->dependencies);
    map_free(&linkage->scopes);
    arena_free(&linkage->arena);
}

const struct dependencies *linkage_dependencies(struct linkage *linkage,
                                                const struct target_module *module)
{
    struct map_entry *entry = map_insert(&linkage->dependencies, module->start, NULL);
    if (!entry->pointer) {
        struct dependencies *read = arena_new(&linkage->arena, struct dependencies);
        if (module->file)
            *read = dynamic_dependencies(module_file(module->file), &linkage->arena);
        entry->pointer = read;
    }
    return entry->pointer;
}

bool module_list_contains(const module_list *list, const struct target_module *module)
{
    vector_for_each (item, list)
        if (*item == module)
            return true;
    return false;
}

bool linkage_answers_to(struct linkage *linkage, const struct target_module *module,
                        const char *name)
{
    return string_equals(linkage_dependencies(linkage, module)->soname ?: module->name,
                         path_basename(name));
}

static void add_needed(struct linkage *linkage, const struct target_module *user,
                       module_list *scope)
{
    vector_for_each (name, &linkage_dependencies(linkage, user)->needed)
        vector_for_each (module, &linkage->target->modules)
            if (linkage_answers_to(linkage, *module, *name) &&
                !module_list_contains(scope, *module))
                vector_append(&linkage->arena, scope, *module);
}

const module_list *linkage_scope(struct linkage *linkage, const struct target_module *module)
{
    struct map_entry *entry = map_insert(&linkage->scopes, module->start, NULL);
    if (!entry->pointer) {
        module_list *scope = arena_new(&linkage->arena, module_list);
        vector_append(&linkage->arena, scope, module);
        for (size_t i = 0; i < scope->count; i++)
            add_needed(linkage, scope->items[i], scope);
        entry->pointer = scope;
    }
    return entry->pointer;
}

static bool is_system(const struct target_module *module)
{
    return module && module_role(module->path) == ROLE_SYSTEM;
}

static const struct native_frame *end_of_innermost(const struct crash *crash)
{
    return crash->top + MIN(crash->end - crash->top, (ptrdiff_t)INNERMOST_FRAMES);
}

module_list linkage_failing_modules(struct linkage *linkage)
{
    module_list modules = {0};
    const struct native_frame *end = end_of_innermost(linkage->crash);
    for (const struct native_frame *frame = linkage->crash->top; frame < end; frame++) {
        const struct target_module *module = frame->module;
        if (module && module->file && !module->generated && !is_system(module) &&
            modules.count < MOST_FAILING_MODULES && !module_list_contains(&modules, module))
            vector_append(&linkage->arena, &modules, module);
    }
    return modules;
}

binding_list linkage_bindings(struct linkage *linkage, const struct target_module *user)
{
    binding_list bindings = {0};
    slot_list slots = dynamic_slots(module_file(user->file), &linkage->arena);
    vector_for_each (slot, &slots) {
        uint64_t address = target_u64(linkage->target, slot->address + user->bias);
        struct binding binding = {user, target_module_at(linkage->target, address), slot};
        const struct target_module *provider = binding.provider;
        if (provider && provider != user && provider->file &&
            module_symbol_exported(provider->file, slot->name, &binding.definition) &&
            binding.definition.address + provider->bias == address &&
            (slot->defined || !is_system(provider)))
            vector_append(&linkage->arena, &bindings, binding);
    }
    return bindings;
}

/* The same source, linked into two files, differs only in its distances to other things. */
static bool is_same_code(const struct cpu *cpu, struct slice one, struct slice other, size_t size)
{
    enum { LONGEST_REFERENCE = 6 };
    size_t excused = 0;
    for (size_t i = 0; i < size; i++) {
        uint8_t code[REFERENCE_WINDOW] = {0};
        memcpy(code, one.data + i, MIN(one.size - i, sizeof code));
        if (one.data[i] != other.data[i] && i >= excused)
            return false;
        if (i >= excused && cpu->find_reference(code, i))
            excused = i + LONGEST_REFERENCE;
    }
    return true;
}

bool binding_differs(const struct target *target, const struct binding *binding,
                     struct module *alternative)
{
    const struct symbol *chosen = &binding->definition;
    struct symbol meant;
    if (!module_symbol_exported(alternative, chosen->name, &meant) || meant.size != chosen->size)
        return true;
    struct slice one = module_bytes_at(binding->provider->file, chosen->address);
    struct slice other = module_bytes_at(alternative, meant.address);
    if (one.size < meant.size || other.size < meant.size) /* it is all zeroes, in one at least */
        return (one.size < meant.size) != (other.size < meant.size);
    return chosen->is_function ? !is_same_code(target->cpu, one, other, meant.size)
                               : memcmp(one.data, other.data, meant.size) != 0;
}

static bool runs_definition(const struct native_frame *frame, const struct binding *binding)
{
    uint64_t start = binding->definition.address + binding->provider->bias;
    return native_frame_address(frame) - start < binding->definition.size;
}

/* The provider's frame that the user called, if nothing but the provider's own is further in. */
static const struct native_frame *find_call(struct linkage *linkage, const struct binding *binding)
{
    const struct native_frame *frame = linkage->crash->top, *end = end_of_innermost(linkage->crash);
    const module_list *scope = linkage_scope(linkage, binding->provider);
    while (frame < end && frame->module != binding->user &&
           (is_system(frame->module) || module_list_contains(scope, frame->module)))
        frame++;
    if (frame == linkage->crash->top || frame == end || frame->module != binding->user ||
        frame[-1].module != binding->provider)
        return NULL;
    AUTO_VECTOR address_list callee =
        target_references_before(linkage->target, frame->pc, LONGEST_CALL);
    bool is_it = runs_definition(frame - 1, binding) ||
                 address_list_contains(&callee, binding->slot->address + binding->user->bias);
    return is_it ? frame - 1 : NULL;
}

static const address_list *find_used(struct linkage *linkage, const struct native_frame *first)
{
    address_list *used = arena_new(&linkage->arena, address_list);
    const struct native_frame *end = end_of_innermost(linkage->crash);
    for (const struct native_frame *frame = first; frame < end && frame->module == first->module;
         frame++) {
        AUTO_VECTOR address_list references = crash_references(linkage->crash, frame);
        vector_for_each (address, &references)
            vector_append(&linkage->arena, used, *address);
    }
    return used;
}

/* The user's own function of that name never ran, and so never set a variable that is now read. */
static bool left_variable_unset(struct linkage *linkage, const struct binding *binding)
{
    struct target *target = linkage->target;
    struct symbol own;
    if (!binding->slot->defined || binding->slot->weak ||
        !module_symbol_exported(binding->user->file, binding->slot->name, &own) || !own.is_function)
        return false;
    AUTO_VECTOR address_list named =
        target_references_before(target, own.address + binding->user->bias + own.size,
                                 MIN(own.size, (uint64_t)LONGEST_INITIALIZER));
    vector_for_each (address, &named) {
        const struct target_mapping *mapping = target_mapping_at(target, *address);
        if (mapping && mapping->writable && target_u64(target, *address) == 0 &&
            address_list_contains(linkage->used, *address))
            return true;
    }
    return false;
}

static bool was_used_earlier(struct linkage *linkage, const struct binding *binding)
{
    const struct native_frame *frame = linkage->crash->top, *end = end_of_innermost(linkage->crash);
    while (frame < end && is_system(frame->module))
        frame++;
    if (frame == end || frame->module != binding->user)
        return false;
    if (!linkage->used)
        linkage->used = find_used(linkage, frame);
    struct number address = linkage->crash->report->fault.address;
    return address_list_contains(linkage->used, binding->slot->address + binding->user->bias) ||
           (address.known && address.value < NULL_PAGE_END &&
            left_variable_unset(linkage, binding));
}

bool linkage_runs_instead(struct linkage *linkage, const struct binding *binding,
                          struct module *alternative)
{
    const struct native_frame *end = end_of_innermost(linkage->crash);
    for (const struct native_frame *frame = linkage->crash->top; frame < end; frame++)
        if (runs_definition(frame, binding))
            return binding_differs(linkage->target, binding, alternative);
    return false;
}

enum involvement linkage_involvement(struct linkage *linkage, const struct binding *binding,
                                     struct module *alternative)
{
    const struct native_frame *called = find_call(linkage, binding);
    if (!called && !was_used_earlier(linkage, binding))
        return INVOLVEMENT_NONE;
    bool went_deeper = called && (!runs_definition(called, binding) ||
                                  (called > linkage->crash->top && !is_system(called[-1].module)));
    if (!went_deeper && !binding_differs(linkage->target, binding, alternative))
        return INVOLVEMENT_NONE;
    return called ? INVOLVEMENT_CALL : INVOLVEMENT_EARLIER;
}

string_list linkage_variable(struct linkage *linkage, const char *name)
{
    string_list entries = {0};
    char *rest = target_variable(linkage->target, name, &linkage->arena);
    for (char *entry; (entry = strsep(&rest, ": "));)
        vector_append(&linkage->arena, &entries, entry);
    return entries;
}

bool linkage_is_preloaded(struct linkage *linkage, const struct target_module *module)
{
    if (!linkage->preloaded) {
        string_list *paths = arena_new(&linkage->arena, string_list);
        *paths = linkage_variable(linkage, "LD_PRELOAD");
        linkage->preloaded = paths;
    }
    vector_for_each (path, linkage->preloaded)
        if (**path && string_starts_with(module->name, path_basename(*path)))
            return true;
    return false;
}
