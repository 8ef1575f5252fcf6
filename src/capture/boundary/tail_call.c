/* A function of a runtime's interface often ends by jumping to a private one, and has no frame. */
#include "capture/boundary/boundary.h"

#include "names/dialect.h"
#include "names/names.h"
#include "target/callee.h"

static const struct dialect *dialect_of(const struct target_module *module)
{
    return module ? dialect_of_module(module->path) : NULL;
}

void tail_call_examine(const struct crash *crash)
{
    const struct native_frame *caller = crash_application_frame(crash);
    if (!caller || caller == crash->top || caller->interrupted)
        return;
    const struct native_frame *entered = caller - 1;
    const struct dialect *runtime = dialect_of(entered->module);
    if (!runtime || runtime->role != ROLE_RUNTIME)
        return;
    struct callee callee = callee_before(crash->target, caller->pc);
    struct symbol function;
    if (dialect_of(target_module_at(crash->target, callee.address)) != runtime ||
        (target_symbol_covering(crash->target, native_frame_address(entered), &function) &&
         function.address == callee.address))
        return;
    crash->report->boundary.tail_caller =
        name_native(&crash->report->arena, slice_of(callee.symbol));
}
