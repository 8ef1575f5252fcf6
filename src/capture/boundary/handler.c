/*
 * A handler that restores the default action and returns is gone when the process dies. But its
 * signal frame is still there below the stack pointer, and below that what the handler left.
 */
#include "base/debug.h"
#include "capture/boundary/boundary.h"
#include "names/interface.h"
#include "names/roles.h"
#include "symbols/elf/dynamic.h"
#include "unwind/step.h"

enum {
    WORD = sizeof(uint64_t),
    LARGEST_SIGNAL_FRAME = 16 * KIB,
    HANDLER_DEPTH = 2 * KIB,
    MOST_SIGNAL_USERS = 8,
};

static bool can_install_handler(const struct target_module *module)
{
    return module_is_application(module) && module->file &&
           dynamic_imports_any(module_file(module->file),
                               WORDS("sigaction", "signal", "__sysv_signal", "bsd_signal"));
}

static uint64_t find_signal_frame(const struct crash *crash)
{
    uint64_t sp = registers_sp(&crash->registers), context[REGSET_WORD_LIMIT];
    for (uint64_t frame = sp & -(uint64_t)WORD; sp - frame < LARGEST_SIGNAL_FRAME; frame -= WORD) {
        if (!unwind_read_signal_context(crash->target, frame, context))
            continue;
        struct registers saved = registers_from_signal_context(crash->target->cpu, context);
        if (registers_sp(&saved) == sp && registers_pc(&saved) == registers_pc(&crash->registers))
            return frame;
    }
    return 0;
}

/* A runtime's own helpers, such as the JDK's libnio, lie in or just above its folder. */
static bool comes_with(const struct target_module *module, const struct target_module *runtime)
{
    struct slice folder = slice_between(module->path, module->name);
    struct slice rest = slice_between(runtime->path, runtime->name);
    if (!slice_equals(slice_head(rest, folder.size), folder))
        return false;
    rest = slice_from(rest, folder.size);
    return !slice_contains(slice_after(rest, "/"), "/");
}

static bool takes_faults(const struct dialect *dialect)
{
    return dialect_interface(dialect)->deliberate_faults != 0;
}

static bool is_runtime_helper(const struct crash *crash, const struct target_module *module)
{
    vector_for_each (runtime, &crash->target->modules)
        if (takes_faults(dialect_of_module((*runtime)->path)) && comes_with(module, *runtime))
            return true;
    return false;
}

/* A runtime that is linked into the program has no module of its own, and claims its frames. */
static bool is_runtime_part(const struct crash *crash, const struct target_module *module)
{
    return is_runtime_helper(crash, module) ||
           (!crash->top->module && module == target_module_at(crash->target, crash->top->pc));
}

/*
 * A handler does not write all of its frame, and a helper such as Julia's LLVM has been all over
 * the stack before it. So the address of a helper makes that only a `suspect`.
 */
static const struct target_module *find_returned_handler(const struct crash *crash,
                                                         const struct target_module **suspect)
{
    uint64_t frame = find_signal_frame(crash);
    for (uint64_t depth = WORD; frame && depth < HANDLER_DEPTH; depth += WORD) {
        uint64_t word = target_u64(crash->target, frame - depth);
        const struct target_module *module = target_module_at(crash->target, word);
        if (!target_is_code(crash->target, word) || !can_install_handler(module))
            continue;
        if (!is_runtime_helper(crash, module))
            return module;
        *suspect = *suspect ?: module;
    }
    return NULL;
}

/* A handler that is the runtime's has had the fault, and any other shows itself. */
static bool handler_is_on_stack(const struct crash *crash)
{
    for (const struct native_frame *frame = crash->stack->frames.items; frame < crash->top; frame++)
        if (frame->module && module_role(frame->module->path) != ROLE_SYSTEM)
            return true;
    return false;
}

/* The kernel makes room for a siginfo in every signal frame, and fills it only on request. */
static bool handler_is_uninformed(const struct crash *crash)
{
    const struct native_frame *trampoline = crash->top - 1;
    siginfo_t info;
    if (!trampoline->trampoline ||
        !target_read(crash->target, trampoline->sp + crash->target->cpu->signal_info_offset, &info,
                     sizeof info))
        return false;
    return !signal_code_name(info.si_signo, info.si_code) || info.si_code <= 0 ||
           (uintptr_t)info.si_addr != crash->report->signal.address.value;
}

static void list_signal_users(const struct crash *crash, const struct target_module *suspect)
{
    struct arena *arena = &crash->report->arena;
    string_list *users = &crash->report->boundary.signal_users;
    vector_for_each (module, &crash->target->modules)
        if (users->count < MOST_SIGNAL_USERS && can_install_handler(*module) &&
            (*module == suspect || !is_runtime_part(crash, *module)))
            vector_append(arena, users, arena_string(arena, (*module)->path));
}

void handler_examine(const struct crash *crash)
{
    struct report *report = crash->report;
    bool has_runtime = false;
    vector_for_each (runtime, &report->runtimes)
        has_runtime |= takes_faults(dialect_find(runtime->name));
    if (!has_runtime || !report->signal.address.known)
        return;
    if (handler_is_on_stack(crash)) {
        report->boundary.handler_uninformed = handler_is_uninformed(crash);
        if (report->boundary.handler_uninformed)
            list_signal_users(crash, NULL);
        return;
    }

    const struct target_module *suspect = NULL, *handler = find_returned_handler(crash, &suspect);
    if (handler) {
        debug("boundary", "%s left its address below the fault's signal frame", handler->name);
        report->boundary.returned_handler = arena_string(&report->arena, handler->path);
        return;
    }
    list_signal_users(crash, suspect);
}
