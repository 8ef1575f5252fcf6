#include "runtimes/go/layout.h"

enum {
    WORD = sizeof(uint64_t),
    TYPE_FLAGS = 20,
    TYPE_KIND = 23,
    TYPE_NAME = 40,
    POINTER_TARGET = 48,
    STRUCT_FIELDS = 56,
    KIND_MASK = 31,
    NAME_HAS_STAR = 2, /* a type shares its name with the pointer to it */
    FIELD_LIMIT = 256,
};

struct field {
    uint64_t name, type, offset;
};

/* Each path starts at runtime.g. "->" follows a pointer, and offsets count from its target. */
#define PATH(member, path)                                                                         \
    {                                                                                              \
        offsetof(struct go_layout, member), path                                                   \
    }

static const struct {
    size_t member;
    const char *path;
} paths[] = {
    PATH(id, "goid"),
    PATH(status, "atomicstatus"),
    PATH(wait_reason, "waitreason"),
    PATH(start, "startpc"),
    PATH(stack_low, "stack.lo"),
    PATH(stack_high, "stack.hi"),
    PATH(panic, "_panic"),
    PATH(machine, "m"),
    PATH(locked_machine, "lockedm"),
    PATH(self, "sched.g"),
    PATH(saved_pc, "sched.pc"),
    PATH(saved_sp, "sched.sp"),
    PATH(saved_fp, "sched.bp"),
    PATH(saved_link, "sched.lr"),
    PATH(call_pc, "syscallpc"),
    PATH(call_sp, "syscallsp"),
    PATH(signal, "sig"),
    PATH(signal_code, "sigcode0"),
    PATH(signal_address, "sigcode1"),
    PATH(thread_id, "m->procid"),
    PATH(system_goroutine, "m->g0"),
    PATH(current_goroutine, "m->curg"),
    PATH(waiter_object, "waiting->elem"),
    PATH(waiter_channel, "waiting->c"),
    PATH(panic_value, "_panic->arg"),
    PATH(panic_earlier, "_panic->link"),
};

/* A byte of flags, a length, and the text. */
static struct slice name_at(const struct go_table *table, uint64_t address)
{
    struct slice bytes = module_bytes_at(table->module->file, address - table->module->bias);
    struct cursor name = cursor_over(bytes.data, bytes.size);
    cursor_take(&name, 1);
    struct cursor text = cursor_split(&name, cursor_uleb128(&name));
    return text.failed ? SLICE("") : (struct slice){(const char *)text.data, text.size};
}

enum go_kind go_type_kind(struct target *target, uint64_t type)
{
    return target_u8(target, type + TYPE_KIND) & KIND_MASK;
}

struct slice go_type_name(struct target *target, const struct go_table *table, uint64_t type)
{
    struct slice name = name_at(table, table->types.start + target_u32(target, type + TYPE_NAME));
    return slice_from(name, target_u8(target, type + TYPE_FLAGS) & NAME_HAS_STAR ? 1 : 0);
}

static uint64_t find_struct(struct target *target, const struct go_table *table, const char *name)
{
    struct slice types =
        slice_head(module_bytes_at(table->module->file, table->types.start - table->module->bias),
                   table->types.end - table->types.start);
    for (size_t offset = 0; offset + STRUCT_FIELDS < types.size; offset += WORD) {
        uint64_t type = table->types.start + offset;
        if ((types.data[offset + TYPE_KIND] & KIND_MASK) == GO_STRUCT &&
            slice_is(go_type_name(target, table, type), name))
            return type;
    }
    return 0;
}

static bool find_field(struct target *target, const struct go_table *table, uint64_t type,
                       struct slice name, struct field *field)
{
    uint64_t fields = target_u64(target, type + STRUCT_FIELDS);
    uint64_t count = MIN(target_u64(target, type + STRUCT_FIELDS + WORD), FIELD_LIMIT);
    for (uint64_t i = 0; i < count; i++)
        if (target_read(target, fields + i * sizeof *field, field, sizeof *field) &&
            slice_equals(name_at(table, field->name), name))
            return true;
    return false;
}

static bool follow_path(struct target *target, const struct go_table *table, uint64_t type,
                        struct slice path, uint64_t *offset)
{
    for (*offset = 0; path.size > 0; slice_skip(&path, ".")) {
        struct field field;
        if (go_type_kind(target, type) != GO_STRUCT ||
            !find_field(target, table, type, slice_take_while(&path, char_is_word), &field))
            return false;
        *offset += field.offset;
        type = field.type;
        if (slice_skip(&path, "->")) {
            *offset = 0;
            type = target_u64(target, type + POINTER_TARGET);
        }
    }
    return true;
}

const char *go_layout_read(struct go_layout *layout, struct target *target,
                           const struct go_table *table)
{
    uint64_t goroutine = find_struct(target, table, "runtime.g");
    array_for_each (entry, paths) {
        uint64_t offset;
        if (!follow_path(target, table, goroutine, slice_of(entry->path), &offset))
            return entry->path;
        memcpy((char *)layout + entry->member, &offset, sizeof offset);
    }
    return NULL;
}
