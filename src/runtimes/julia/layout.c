#include "runtimes/julia/layout.h"

#define AT(member) offsetof(struct julia_layout, member)

static const struct {
    size_t member;
    const char *name;
    bool optional;
} variables[] = {
    {AT(thread_states), "jl_all_tls_states", false},
    {AT(thread_count), "jl_n_threads", false},
    {AT(small_types), "ijl_small_typeof", false},
    {AT(main_module), "jl_main_module", true},
    {AT(base_module), "jl_base_module", true},
    {AT(collecting), "jl_gc_running", true},
    {AT(always_copy_stacks), "always_copy_stacks", true},
};

static const struct {
    size_t member;
    const char *type;
    const char *paths[2]; /* the newer spelling first */
} members[] = {
    {AT(thread.system_id), "_jl_tls_states_t", {"system_id"}},
    {AT(thread.collector_state), "_jl_tls_states_t", {"gc_state"}},
    {AT(thread.current_task), "_jl_tls_states_t", {"current_task"}},
    {AT(thread.root_task), "_jl_tls_states_t", {"root_task"}},
    {AT(thread.task_count),
     "_jl_tls_states_t",
     {"gc_tls_common.heap.live_tasks.len", "heap.live_tasks.len"}},
    {AT(thread.tasks),
     "_jl_tls_states_t",
     {"gc_tls_common.heap.live_tasks.items", "heap.live_tasks.items"}},
    {AT(task.state), "_jl_task_t", {"_state"}},
    {AT(task.queue), "_jl_task_t", {"queue"}},
    {AT(task.context), "_jl_task_t", {"ctx"}},
    {AT(type.name), "_jl_datatype_t", {"name"}},
    {AT(type.parameters), "_jl_datatype_t", {"parameters"}},
    {AT(type.field_types), "_jl_datatype_t", {"types"}},
    {AT(type.layout), "_jl_datatype_t", {"layout"}},
    {AT(type.layout_header), "jl_datatype_layout_t", {""}},
    {AT(type.alignment), "jl_datatype_layout_t", {"alignment"}},
    {AT(type_name.name), "jl_typename_t", {"name"}},
    {AT(type_name.field_names), "jl_typename_t", {"names"}},
    {AT(module.name), "_jl_module_t", {"name"}},
    {AT(module.bindings), "_jl_module_t", {"bindings"}},
    {AT(symbol_header), "_jl_sym_t", {""}},
    {AT(array_length), "jl_array_t", {"dimsize", "length"}},
    {AT(interpreter.whole), "interpreter_state", {""}},
    {AT(interpreter.code), "interpreter_state", {"src"}},
    {AT(interpreter.method), "interpreter_state", {"mi"}},
    {AT(interpreter.statement), "interpreter_state", {"ip"}},
};

const char *julia_layout_read(struct julia_layout *layout, const struct target *target,
                              const struct target_module *internal)
{
    const struct target_module *loader = target_module_named(target, "libjulia.so");
    array_for_each (row, variables) {
        uint64_t *address = (uint64_t *)((char *)layout + row->member);
        *address = target_symbol(internal, row->name) ?: target_symbol(loader, row->name);
        if (!*address && !row->optional)
            return row->name;
    }
    array_for_each (row, members) {
        struct member *member = (struct member *)((char *)layout + row->member);
        if (!module_member(internal->file, row->type, row->paths[0], member) &&
            !(row->paths[1] && module_member(internal->file, row->type, row->paths[1], member)))
            return row->type;
    }
    return NULL;
}
