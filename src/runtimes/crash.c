#include "runtimes/crash.h"

#include "names/names.h"
#include "names/roles.h"
#include "target/references.h"

enum { LONGEST_STRETCH = 64 * KIB, LONGEST_WAY = 2 * KIB, WAY_WITHOUT_SYMBOL = 160 };

bool module_is_application(const struct target_module *module)
{
    return module && !module->generated && module_owner(module->path).role == ROLE_USER;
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

bool crash_holds(const struct crash *crash, const struct native_frame *outermost, uint64_t value)
{
    for (int number = 0; number < REGISTER_LIMIT; number++)
        if (registers_get(&crash->registers, number) == value)
            return true;
    uint64_t end = MIN(outermost->end, crash->top->sp + LONGEST_STRETCH);
    for (uint64_t slot = crash->top->sp; slot < end; slot += sizeof value)
        if (target_u64(crash->target, slot) == value)
            return true;
    return false;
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
