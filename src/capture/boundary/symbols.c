/*
 * The loader gives a name to whoever defines it first in the whole process. So a library's call of
 * its own function, or of one in a library that it was linked with, may go to a stranger.
 */
#include "base/debug.h"
#include "capture/boundary/boundary.h"
#include "capture/boundary/linkage.h"
#include "names/dialect.h"
#include "names/roles.h"
#include "target/libc.h"

/* Where the symbol would have led if the user had been loaded alone; or NULL. */
static const struct target_module *find_meant(struct linkage *linkage,
                                              const struct binding *binding)
{
    if (binding->slot->defined)
        return binding->user;
    const module_list *scope = linkage_scope(linkage, binding->user);
    if (module_list_contains(scope, binding->provider))
        return NULL;
    struct symbol symbol;
    vector_for_each (module, scope)
        if ((*module)->file &&
            module_symbol_exported((*module)->file, binding->slot->name, &symbol))
            return *module;
    return NULL;
}

static bool is_program(const struct linkage *linkage, const struct target_module *module)
{
    return module == linkage->target->modules.items[0];
}

/* A library's own step() or error() is an accident; its own malloc or std::string is none. */
static bool may_clash_with_system(const struct linkage *linkage, const struct binding *binding)
{
    const struct dialect *system = dialect_of_module(binding->provider->path);
    const char *name = binding->slot->name;
    return system && binding->provider == target_libc_module(linkage->target) && name[0] != '_' &&
           !binding->slot->weak && !name_matches_any(name, system->parts[PART_ALLOCATOR]);
}

/* A program that merely uses a library's variable gets a copy, which stands in for that. */
static bool is_copy_in_program(const struct linkage *linkage, const struct binding *binding)
{
    return is_program(linkage, binding->provider) && !binding->definition.is_function;
}

/* Wrappers, replacements of malloc, copied variables and shared inline functions are by design. */
static bool is_deliberate(struct linkage *linkage, const struct binding *binding,
                          const struct target_module *meant)
{
    const struct target_module *provider = binding->provider;
    const char *name = binding->slot->name;
    enum role role = module_role(meant->path);
    if (role == ROLE_SYSTEM || (role == ROLE_RUNTIME && is_program(linkage, provider)))
        return true;
    if (module_role(provider->path) == ROLE_SYSTEM)
        return !may_clash_with_system(linkage, binding);
    if (is_copy_in_program(linkage, binding))
        return true;
    if (binding->slot->weak)
        return string_starts_with_any(name, "_ZNSt", "_ZNKSt", "_ZSt", "_ZT", "_ZN9__gnu_cxx") ||
               is_program(linkage, provider) ||
               module_list_contains(linkage_scope(linkage, provider), meant);
    return linkage_is_preloaded(linkage, provider) &&
           dynamic_imports_any(module_file(provider->file), WORDS("dlsym", "dlvsym"));
}

static bool needs(struct linkage *linkage, const struct target_module *user,
                  const struct target_module *library)
{
    vector_for_each (name, &linkage_dependencies(linkage, user)->needed)
        if (linkage_answers_to(linkage, library, *name))
            return true;
    return false;
}

static void explain_precedence(struct linkage *linkage, const struct binding *binding,
                               struct mislink *mislink)
{
    const struct target_module *provider = binding->provider;
    mislink->precedence = PRECEDENCE_LOADED_FIRST;
    if (is_program(linkage, provider)) {
        mislink->precedence = PRECEDENCE_PROGRAM;
        return;
    }
    if (linkage_is_preloaded(linkage, provider)) {
        mislink->precedence = PRECEDENCE_PRELOAD;
        return;
    }
    vector_for_each (module, &linkage->target->modules) {
        if (!is_program(linkage, *module) && !needs(linkage, *module, provider))
            continue;
        const module_list *scope = linkage_scope(linkage, *module);
        if (*module != binding->user && module_list_contains(scope, provider) &&
            (is_program(linkage, *module) || module_list_contains(scope, binding->user))) {
            mislink->precedence = PRECEDENCE_LINK_ORDER;
            mislink->chosen_by = arena_string(&linkage->crash->report->arena, (*module)->path);
            return;
        }
    }
}

static void record(struct linkage *linkage, const struct binding *binding,
                   const struct target_module *meant, enum involvement involvement,
                   enum basis basis)
{
    struct arena *arena = &linkage->crash->report->arena;
    struct mislink *mislink = &linkage->crash->report->boundary.symbol;
    *mislink = (struct mislink){
        .name = arena_string(arena, binding->slot->name),
        .user = arena_string(arena, binding->user->path),
        .chosen = arena_string(arena, binding->provider->path),
        .meant = arena_string(arena, meant->path),
        .involvement = involvement,
        .basis = basis,
        .weak = binding->slot->weak,
    };
    explain_precedence(linkage, binding, mislink);
    binding_list all = linkage_bindings(linkage, binding->user);
    vector_for_each (other, &all)
        mislink->other_symbols += other->provider == binding->provider && !other->slot->weak &&
                                  !string_equals(other->slot->name, mislink->name) &&
                                  find_meant(linkage, other) == meant;
}

/* One that the stack does not use is recorded only for the module that failed. */
static void examine_user(struct linkage *linkage, const struct target_module *user, bool failed)
{
    const struct mislink *best = &linkage->crash->report->boundary.symbol;
    binding_list bindings = linkage_bindings(linkage, user);
    vector_for_each (binding, &bindings) {
        const struct target_module *meant = find_meant(linkage, binding);
        if (!meant || is_deliberate(linkage, binding, meant))
            continue;
        enum involvement involvement = linkage_involvement(linkage, binding, meant->file);
        debug("boundary", "%s's %s leads to %s, not %s; the stack %s it", user->name,
              binding->slot->name, binding->provider->name, meant->name,
              involvement ? "depends on" : "does not depend on");
        if (involvement > best->involvement ||
            (failed && !best->name && !binding->slot->weak &&
             binding_differs(linkage->target, binding, meant->file)))
            record(linkage, binding, meant, involvement, BASIS_READ);
    }
}

/* After a tail call the user is not on the stack: it may be any module that has the name too. */
static void examine_tail_call(struct linkage *linkage, const struct native_frame *frame)
{
    const struct target_module *provider = frame->module;
    while (frame + 1 < linkage->crash->end && frame[1].module == provider)
        frame++;
    struct symbol entry, own;
    if (!target_symbol_covering(linkage->target, native_frame_address(frame), &entry))
        return;
    vector_for_each (module, &linkage->target->modules) {
        if (*module == provider || !(*module)->file ||
            !module_symbol_exported((*module)->file, entry.name, &own))
            continue;
        binding_list bindings = linkage_bindings(linkage, *module);
        vector_for_each (binding, &bindings)
            if (binding->provider == provider && string_equals(binding->slot->name, entry.name) &&
                !binding->slot->weak && !is_deliberate(linkage, binding, *module) &&
                linkage_runs_instead(linkage, binding, (*module)->file))
                record(linkage, binding, *module, INVOLVEMENT_CALL, BASIS_INFERRED);
    }
}

/* Each library that defines a static object constructs and destroys it, but there is only one. */
static void examine_destructor(struct linkage *linkage)
{
    uint64_t object = linkage->crash->dying_object;
    struct symbol destroyed, own;
    if (!object || !target_symbol_covering(linkage->target, object, &destroyed))
        return;
    vector_for_each (module, &linkage->target->modules) {
        if (!module_is_application(*module) || !(*module)->file ||
            !module_symbol_exported((*module)->file, destroyed.name, &own))
            continue;
        binding_list bindings = linkage_bindings(linkage, *module);
        vector_for_each (binding, &bindings)
            if (binding->slot->defined && !binding->slot->weak &&
                string_equals(binding->slot->name, destroyed.name) &&
                !is_copy_in_program(linkage, binding))
                record(linkage, binding, *module, INVOLVEMENT_DESTRUCTION, BASIS_INFERRED);
    }
}

void symbols_examine(const struct crash *crash)
{
    const struct native_frame *frame = crash_application_frame(crash);
    AUTO_LINKAGE struct linkage linkage = {crash, crash->target};
    module_list modules = linkage_failing_modules(&linkage);
    vector_for_each (module, &modules)
        examine_user(&linkage, *module, module == modules.items);
    if (!crash->report->boundary.symbol.involvement && frame && modules.count > 0 &&
        frame->module == modules.items[0])
        examine_tail_call(&linkage, frame);
    if (crash->report->boundary.symbol.involvement < INVOLVEMENT_DESTRUCTION)
        examine_destructor(&linkage);
}
