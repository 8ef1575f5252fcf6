/* The pointer behind a fault: its name, and its way there from function to function. */
#include "base/debug.h"
#include "names/names.h"
#include "names/roles.h"
#include "variables/lead.h"
#include "variables/location.h"
#include "variables/type.h"

enum { MOST_CALLERS = 16, MOST_FRAMES_WITHOUT_DWARF = 6 };

struct trace {
    struct debug_info *info;
    struct report *report;
    struct bad_pointer pointer;
    struct lead named; /* the lead that gave the name, or failing that a type */
};

static void course_free(struct course *course)
{
    routine_free(&course->routine);
}

static bool read_from(struct course *course, uint64_t entry)
{
    uint64_t address = course->activation->address;
    routine_free(&course->routine);
    if (entry && routine_read(&course->routine, course->info->target, entry, address))
        course->now = routine_node_at(&course->routine, address);
    return course->now;
}

/*
 * Reads from where the caller's call went, which may be a function that left by a tail call.
 * Returns the basis for saying that the routine's entry is where that call went.
 */
static enum basis read_course(struct course *course)
{
    struct target *target = course->info->target;
    const struct activation *activation = course->activation, *caller = activation->caller;
    uint64_t called = caller ? callee_before(target, registers_pc(&caller->registers)).address : 0;
    if (read_from(course, called))
        return BASIS_READ;

    struct scope *scope = scope_at(course->info, activation->address);
    struct symbol function = {0};
    target_symbol_covering(target, activation->address, &function);
    read_from(course, scope ? scope_entry(scope) : function.address);
    return called ? BASIS_UNKNOWN : BASIS_INFERRED;
}

/* The innermost function at an address that is not a standard library's, with its line. */
static struct frame place_of(struct trace *trace, uint64_t address)
{
    const struct scope *scope = scope_at(trace->info, address);
    struct arena *arena = &trace->report->arena;
    struct source_frame sources[SOURCE_FRAMES_MAX];
    size_t count = scope ? module_source_frames(scope->module->file, scope->address, sources) : 0;
    for (size_t i = 0; i < count; i++) {
        struct frame frame = {.module = scope->module->path,
                              .file = arena_string(arena, sources[i].file),
                              .line = sources[i].line};
        frame_set_symbol(arena, &frame, slice_of(sources[i].function));
        if (!frame.symbol && sources[i].full_name)
            frame.function = arena_string(arena, sources[i].full_name);
        if (frame.function && !frame_is_library_code(&frame))
            return frame;
    }
    return (struct frame){0};
}

static void add_step(struct trace *trace, const struct course *course, const struct lead *lead)
{
    struct arena *arena = &trace->report->arena;
    bool got_here = lead->provenance && lead->provenance != PROVENANCE_ARGUMENT;
    struct frame place = place_of(trace, (got_here ? lead->origin : course->now)->address);
    if (place.function)
        *vector_push(arena, &trace->pointer.trail) =
            (struct pointer_step){place.function, place.file, place.line, lead->provenance,
                                  arena_string(arena, lead->source)};
}

static void take_name(struct trace *trace, const struct lead *lead)
{
    if (trace->named.name)
        return;
    trace->named = *lead;
    if (!lead->name)
        return;
    trace->pointer.name = arena_string(&trace->report->arena, lead->name);
    trace->pointer.function = place_of(trace, lead->named_at->address).function;
}

/* A compiler that can see a null pointer coming puts the field's offset in place of the pointer. */
static struct lead find_null_variable(const struct course *course, uint64_t address)
{
    struct viewpoint view = {course->info, course->activation,
                             scope_at(course->info, course->now->address)};
    struct lead lead = {0};
    Dwarf_Die variable;
    for (size_t i = view.scope ? view.scope->blocks.count : 0; i-- > 0 && !lead.name;) {
        for_each_child (&variable, &view.scope->blocks.items[i]) {
            Dwarf_Die type = type_of(&variable), pointee = type_of(&type);
            uint64_t value;
            if (!variable_name(&variable) || !type_is_pointer(&type) ||
                address >= type_size(&pointee) ||
                !variable_read(&view, &variable, &value, sizeof value) || value != 0)
                continue;
            if (lead.name)
                return (struct lead){0};
            lead = (struct lead){
                variable_name(&variable), course->now, type, {KNOWN(0), (int64_t)address}};
        }
    }
    return lead;
}

/* Of an instruction with two operands in memory, the fault has the base of the one that failed. */
static struct lead follow_access(struct trace *trace, const struct course *course)
{
    const struct fault *fault = &trace->report->fault;
    const struct registers *registers = &course->activation->registers;
    const struct operand *memory = &course->now->effect.memory;
    struct sum sum = memory->sum;
    if (memory->kind != OPERAND_MEMORY)
        return (struct lead){0};
    if (sum.base == NO_REGISTER && sum.index == NO_REGISTER &&
        fault->address.value < NULL_PAGE_END) {
        trace->pointer.basis = BASIS_INFERRED;
        return find_null_variable(course, fault->address.value);
    }
    int base = fault->base_register ? cpu_register_number(registers->cpu, fault->base_register)
                                    : NO_REGISTER;
    if (base != NO_REGISTER && base != sum.base)
        sum = operand_at(base, 0).sum;
    return lead_follow(course, course->now, sum, (struct reach){0});
}

static struct lead follow_bad_call(const struct course *course, uint64_t called)
{
    const struct operand *destination = &course->now->effect.destination;
    struct reach reach = {KNOWN(called)};
    if (course->now->effect.flow != FLOW_CALL || operand_is_constant(destination))
        return (struct lead){0};
    return destination->kind == OPERAND_MEMORY
               ? lead_follow_load(course, course->now, destination->sum, reach)
               : lead_follow(course, course->now, destination->sum, reach);
}

static void follow_outwards(struct trace *trace, const struct activation *top, bool jumped)
{
    struct lead lead = {0};
    const struct activation *first = jumped ? top->caller : top, *activation = first;
    for (unsigned count = 0; activation && count < MOST_CALLERS; count++) {
        AUTO(course_free) struct course course = {trace->info, activation};
        enum basis link = read_course(&course);
        if (!course.now) {
            debug("pointer", "the trail ends: no way leads from a function's entry to its frame");
            return;
        }
        if (activation != first)
            lead = lead_follow(&course, course.now, operand_at(lead.number, 0).sum, lead.reach);
        else if (jumped)
            lead = follow_bad_call(&course, registers_pc(&top->registers));
        else
            lead = follow_access(trace, &course);

        /* In a caller, an offset means that the named pointer was computed from another. */
        const struct reach *named = &trace->named.reach;
        if (trace->named.name &&
            (lead.reach.offset != named->offset || lead.reach.indexed != named->indexed))
            return;
        take_name(trace, &lead);
        add_step(trace, &course, &lead);
        if (course.routine.has_switch)
            trace->pointer.basis = BASIS_INFERRED;
        debug("pointer", "frame %u has it as %s, from %s", count, lead.name ?: "no variable",
              lead.provenance == PROVENANCE_ARGUMENT ? "its caller" : lead.source ?: "no named place");
        if (lead.provenance != PROVENANCE_ARGUMENT || lead.number == NO_REGISTER || !link)
            return;
        activation = activation->caller;
        if (link == BASIS_INFERRED && activation && scope_at(trace->info, activation->address))
            trace->pointer.basis = BASIS_INFERRED;
        else if (link == BASIS_INFERRED)
            return;
    }
}

static bool is_near_users_code(struct debug_info *info, const struct activation *activation)
{
    for (unsigned i = 0; activation && i < MOST_FRAMES_WITHOUT_DWARF;
         i++, activation = activation->caller)
        if (scope_at(info, activation->address))
            return true;
    return false;
}

void variables_trace_pointer(struct debug_info *info, const struct activation *top,
                             struct report *report)
{
    const struct fault *fault = &report->fault;
    bool jumped =
        fault->access == ACCESS_EXECUTE && fault->address.value == registers_pc(&top->registers);
    if (!fault->address.known || (fault->access == ACCESS_EXECUTE && !jumped) ||
        !is_near_users_code(info, top))
        return;
    struct trace trace = {info, report, {.basis = BASIS_READ}};
    follow_outwards(&trace, top, jumped);

    struct bad_pointer *pointer = &trace.pointer;
    const struct pointer_step *last = vector_last(&pointer->trail);
    if (!pointer->name && !(last && last->source))
        return;
    pointer->field = jumped ? NULL : lead_field(&report->arena, &trace.named);
    pointer->value = trace.named.reach.pointer;
    const struct target_mapping *mapping = target_mapping_at(info->target, pointer->value.value);
    pointer->readable = pointer->value.known && mapping && mapping->readable;
    report->fault.pointer = *pointer;
}
