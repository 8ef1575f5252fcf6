#include "runtimes/crash.h"

#include "names/names.h"
#include "names/roles.h"
#include "target/references.h"

enum { LONGEST_WAY = 2 * KIB, WAY_WITHOUT_SYMBOL = 160 };

bool module_is_application(const struct target_module *module)
{
    return module && !module->generated && module_role(module->path) == ROLE_USER;
}

const struct native_frame *crash_application_frame(const struct crash *crash)
{
    const struct target_module *previous = NULL;
    for (const struct native_frame *frame = crash->top; frame < crash->end; frame++) {
        if (frame->module != previous && module_is_application(frame->module))
            return frame;
        previous = frame->module;
    }
    return NULL;
}

address_list crash_references(const struct crash *crash, const struct native_frame *frame)
{
    struct symbol function;
    uint64_t way = WAY_WITHOUT_SYMBOL;
    if (target_symbol_covering(crash->target, native_frame_address(frame), &function))
        way = MIN(frame->pc - function.address, (uint64_t)LONGEST_WAY);
    return target_references_before(crash->target, frame->pc, way);
}

const char *crash_variable(const struct crash *crash, uint64_t address)
{
    uint64_t offset;
    return name_native(&crash->report->arena,
                       slice_of(target_symbol_at(crash->target, address, &offset)));
}
