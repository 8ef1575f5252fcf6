/* .NET's CoreCLR, read without its debugging library, which would have to be of the same build. */
#include "base/error.h"
#include "base/memory.h"
#include "runtimes/dotnet/assembly.h"
#include "runtimes/dotnet/bounds.h"
#include "runtimes/dotnet/failure.h"
#include "runtimes/dotnet/threads.h"
#include "runtimes/dotnet/unwind.h"
#include "runtimes/holders.h"

#include <libelf.h>

/* The library's data has "@(#)Version 8.0.1525.16413", of which only "8.0" is .NET's version. */
static struct slice library_version(const struct target_module *coreclr)
{
    struct slice file;
    file.data = elf_rawfile(module_elf(coreclr->file), &file.size);
    struct slice version = file.data ? slice_after(file, "@(#)Version ") : SLICE("");
    struct slice rest = version;
    uint64_t number;
    if (slice_take_decimal(&rest, &number) && slice_skip(&rest, ".") &&
        slice_take_decimal(&rest, &number))
        return slice_between(version.data, rest.data);
    return SLICE("");
}

/* A shared runtime's folder has the whole version for its name. */
static struct slice full_version(const struct target_module *coreclr, struct slice version)
{
    struct slice folder =
        slice_before(slice_after(slice_of(coreclr->path), "/Microsoft.NETCore.App/"), "/");
    return version.size && slice_equals(slice_head(folder, version.size), version) ? folder
                                                                                   : version;
}

static void dotnet_begin(void *state)
{
    struct clr *clr = state;
    map_free(&clr->precompiled);
    map_free(&clr->monitors);
    clr->monitors_read = false;
}

static void dotnet_destroy(void *state)
{
    struct clr *clr = state;
    dotnet_begin(clr);
    map_free(&clr->assemblies);
    arena_free(&clr->arena);
    free(clr);
}

static void *dotnet_detect(struct workspace *workspace)
{
    struct target *target = workspace->target;
    const struct target_module *coreclr = target_module_named(target, "libcoreclr.so");
    if (!coreclr || !coreclr->file)
        return NULL;

    struct clr *clr = heap_new(struct clr);
    *clr = (struct clr){workspace, target, coreclr};
    struct slice version = library_version(coreclr);
    report_add_runtime(clr->workspace->report, "dotnet", full_version(coreclr, version));
    uint64_t major = 0;
    slice_take_decimal(&version, &major);
    struct error error;
    if (target->cpu != clr_cpu)
        error_set(&error, "they are read only on %s", clr_cpu->name);
    else if (clr_layout_read(&clr->layout, target, coreclr, (int)major, &error))
        return clr;
    report_add_note(clr->workspace->report, ".NET frames are missing: %s.", error.message);
    dotnet_destroy(clr);
    return NULL;
}

static bool dotnet_step(void *state, const struct stack *stack, struct registers *registers)
{
    struct clr *clr = state;
    const struct native_frame *frame = vector_last(&stack->frames);
    struct clr_code code;
    if (!clr_code_at(clr, native_frame_address(frame), &code))
        return false;
    bool overflowed = clr_find_overflow(clr, stack, stack->frames.count - 1, registers);
    return clr_unwind(clr->target, &code, frame->interrupted || overflowed, registers);
}

/* NULL if there is no method at the address, or it has no name. */
static struct frame *name_address(struct clr *clr, uint64_t address, struct arena *arena)
{
    struct clr_code code;
    if (!clr_code_at(clr, address, &code) || !code.method)
        return NULL;
    struct frame *frame = arena_new(arena, struct frame);
    if (clr_name_frame(clr, code.method, clr_il_offset(clr, &code, address), frame))
        return frame;
    report_add_note(clr->workspace->report, "Some .NET frames have no names: their methods are not "
                                            "in the metadata of any assembly that could be read.");
    return NULL;
}

static void dotnet_add_frames(void *state, struct stack *stack)
{
    struct clr *clr = state;
    AUTO_ARENA struct arena scratch = {0};
    AUTO_MAP struct map named = {0}; /* by address: a recursion has few, and very many frames */
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct native_frame *native = &stack->frames.items[i];
        uint64_t address = native_frame_address(native);
        if (native->module)
            continue;
        struct map_entry *known = map_insert(&named, address, NULL);
        if (!known->pointer)
            known->pointer = name_address(clr, address, &scratch);
        if (!known->pointer)
            continue;
        struct frame *frame = known->pointer;
        frame->found_by = native->found_by;
        frame->interrupted = native->interrupted;
        stack_attach(stack, i, frame);
    }
}

static void dotnet_describe(void *state, const struct stack *stack, struct thread *thread)
{
    if (!stack->thread)
        return;
    if (thread->failing)
        clr_read_failure(state, stack, thread);
    clr_describe_wait(state, stack, thread);
}

static void dotnet_finish(void *state)
{
    const struct clr *clr = state;
    holders_list_awaited(clr->workspace->report);
}

DEFINE_RUNTIME(dotnet) = {
    .detect = dotnet_detect,
    .begin = dotnet_begin,
    .step = dotnet_step,
    .add_frames = dotnet_add_frames,
    .describe = dotnet_describe,
    .finish = dotnet_finish,
    .destroy = dotnet_destroy,
};
