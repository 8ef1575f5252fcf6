/* How a crashed process's libraries depend on each other, and how the failing stack uses that. */
#pragma once

#include "runtimes/crash.h"
#include "symbols/elf/dynamic.h"

typedef VECTOR(const struct target_module *) module_list;

/* What is read once for each module. All that these functions return lives in its arena. */
struct linkage {
    const struct crash *crash;
    struct target *target;
    struct map dependencies, scopes;
    const string_list *preloaded;
    const address_list *used; /* by the functions of the module that failed */
    struct arena arena;
};

void linkage_free(struct linkage *linkage);
#define AUTO_LINKAGE AUTO(linkage_free)

const struct dependencies *linkage_dependencies(struct linkage *linkage,
                                                const struct target_module *module);
/* The module and all that it needs, in the order in which the loader would search them. */
const module_list *linkage_scope(struct linkage *linkage, const struct target_module *module);
bool module_list_contains(const module_list *list, const struct target_module *module);
/* Whether a DT_NEEDED entry of this name is met by the module. */
bool linkage_answers_to(struct linkage *linkage, const struct target_module *module,
                        const char *name);

/* The first few modules on the failing stack that are not the system's, innermost first. */
module_list linkage_failing_modules(struct linkage *linkage);

/* One use of a symbol: the slot through which `user` reaches `definition` in `provider`. */
struct binding {
    const struct target_module *user, *provider;
    const struct dynamic_slot *slot;
    struct symbol definition;
};
typedef VECTOR(struct binding) binding_list;

/* Those that lead to another module; to the system's only if the user has the name too. */
binding_list linkage_bindings(struct linkage *linkage, const struct target_module *user);

/* It is INVOLVEMENT_NONE too if `alternative`, in another file, would have done the same. */
enum involvement linkage_involvement(struct linkage *linkage, const struct binding *binding,
                                     struct module *alternative);
/* Whether the binding's definition differs from the one in `alternative`. */
bool binding_differs(const struct target *target, const struct binding *binding,
                     struct module *alternative);

/* Whether the thread runs the definition, whoever called it, and that is not `alternative`'s. */
bool linkage_runs_instead(struct linkage *linkage, const struct binding *binding,
                          struct module *alternative);

/* The entries of a list of paths in the environment that the process started with. */
string_list linkage_variable(struct linkage *linkage, const char *name);
bool linkage_is_preloaded(struct linkage *linkage, const struct target_module *module);
