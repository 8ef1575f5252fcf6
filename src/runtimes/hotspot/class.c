#include "runtimes/hotspot/class.h"

#include "base/hash.h"

enum {
    SYMBOL_LIMIT = 2048,
    ANCESTOR_LIMIT = 64,
    CLASS_LIMIT = 1 << 20,
    ACCESS_STATIC = 0x8,
    ACCESS_NATIVE = 0x100,
    ARRAY_ITEMS = 4, /* an Array<u1> or Array<u2> is an int for the length, and then the items */
};

static char *read_symbol(const struct vm *vm, uint64_t symbol, struct arena *arena)
{
    uint64_t length = vm_field(vm, symbol, vm->layout.symbol.length);
    if (length == 0 || length > SYMBOL_LIMIT)
        return NULL;
    char *text = target_text(vm->target, symbol + vm->layout.symbol.body.value, length, arena);
    return text && strlen(text) == length ? text : NULL;
}

/* The slots of a constant pool follow its header. JDK 8 keeps a tag in their lowest bit. */
static char *pool_symbol(const struct vm *vm, uint64_t pool, uint64_t index, struct arena *arena)
{
    if (index == 0 || index >= vm_field(vm, pool, vm->layout.pool.length))
        return NULL;
    uint64_t slot = vm_word(vm, pool + vm->layout.pool.size.value, (int64_t)index);
    return read_symbol(vm, slot & ~UINT64_C(1), arena);
}

static struct java_class *read_class(struct vm *vm, uint64_t address)
{
    const struct vm_layout *layout = &vm->layout;
    char *name = read_symbol(vm, vm_field(vm, address, layout->klass.name), &vm->now.arena);
    if (!name)
        return NULL;
    bool is_array = name[0] == '[';
    uint64_t pool = vm_field(vm, address, layout->klass.pool);
    if (!is_array && vm_field(vm, pool, layout->pool.holder) != address)
        return NULL;

    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    struct java_class *class = arena_new(&vm->now.arena, struct java_class);
    class->address = address;
    /* A hidden class, such as a lambda's, ends in an address that differs from run to run. */
    class->name = arena_slice(&vm->report->arena, slice_before(slice_of(name), "+0x"));
    class->fields_read = is_array;
    return class;
}

struct java_class *java_class_at(struct vm *vm, uint64_t address)
{
    bool added;
    struct map_entry *entry = map_insert(&vm->now.classes, address, &added);
    if (added)
        entry->pointer = read_class(vm, address);
    return entry->pointer;
}

static bool has_name(const struct vm *vm, uint64_t klass, struct slice name)
{
    AUTO_ARENA struct arena scratch = {0};
    uint64_t symbol = vm_field(vm, klass, vm->layout.klass.name);
    return vm_field(vm, symbol, vm->layout.symbol.length) == name.size &&
           string_equals(read_symbol(vm, symbol, &scratch), name.data);
}

address_list java_classes_list(const struct vm *vm)
{
    const struct vm_layout *layout = &vm->layout;
    address_list classes = {0};
    size_t steps = 0;
    for (uint64_t loader = vm_static(vm, layout->loader.first); loader && steps++ < CLASS_LIMIT;
         loader = vm_field(vm, loader, layout->loader.next))
        for (uint64_t klass = vm_field(vm, loader, layout->loader.classes);
             klass && steps++ < CLASS_LIMIT; klass = vm_field(vm, klass, layout->klass.next))
            vector_append(NULL, &classes, klass);
    return classes;
}

struct java_class *java_class_named(struct vm *vm, const char *name)
{
    AUTO_VECTOR address_list classes = java_classes_list(vm);
    vector_for_each (klass, &classes)
        if (has_name(vm, *klass, slice_of(name)))
            return java_class_at(vm, *klass);
    return NULL;
}

bool java_class_derives_from(struct vm *vm, const struct java_class *class, struct slice name)
{
    for (int depth = 0; class && depth < ANCESTOR_LIMIT; depth++) {
        if (slice_is(name, class->name))
            return true;
        class = java_class_at(vm, vm_field(vm, class->address, vm->layout.klass.super));
    }
    return false;
}

const char *java_class_short_name(const struct java_class *class)
{
    const char *dot = strrchr(class->name, '.');
    return dot ? dot + 1 : class->name;
}

/* The first two are indexes into the class's constant pool, or the VM's own symbols if injected. */
struct declared_field {
    uint32_t name, signature, offset, access;
    bool injected;
};

static const char *field_symbol(struct vm *vm, uint64_t pool, uint32_t index, bool injected)
{
    if (!injected)
        return pool_symbol(vm, pool, index, &vm->now.arena);
    return read_symbol(vm, vm_word(vm, vm->layout.symbol.built_in.value, index), &vm->now.arena);
}

static void add_field(struct vm *vm, struct java_class *class, uint64_t pool,
                      struct declared_field declared)
{
    const char *signature = field_symbol(vm, pool, declared.signature, declared.injected);
    struct java_field field = {
        .name = field_symbol(vm, pool, declared.name, declared.injected),
        .offset = declared.offset,
        .is_static = declared.access & ACCESS_STATIC,
        .is_reference = string_starts_with(signature, "L"),
    };
    bool inherited = vm_field(vm, pool, vm->layout.pool.holder) != class->address;
    if (field.name && !(field.is_static && inherited))
        vector_append(&vm->now.arena, &class->fields, field);
}

/* To JDK 20, a field is six 16-bit numbers. */
static void read_field_array(struct vm *vm, struct java_class *class, uint64_t array, uint64_t pool)
{
    enum { ACCESS_INJECTED = 0x400, OFFSET_TAG_BITS = 2 };
    struct {
        uint16_t access, name, signature, initial_value, offset_low, offset_high;
    } field;
    uint64_t count = target_u32(vm->target, array) * sizeof(uint16_t) / sizeof field;
    for (uint64_t i = 0; i < MIN(count, UINT16_MAX); i++) {
        if (!target_read(vm->target, array + ARRAY_ITEMS + i * sizeof field, &field, sizeof field))
            return;
        uint32_t offset = ((uint32_t)field.offset_high << 16 | field.offset_low) >> OFFSET_TAG_BITS;
        if (!(field.access & ACCESS_INJECTED))
            add_field(vm, class, pool,
                      (struct declared_field){field.name, field.signature, offset, field.access});
    }
}

static void read_field_stream(struct vm *vm, struct java_class *class, uint64_t array,
                              uint64_t pool)
{
    /* One more number follows a field for each of these flags. */
    enum { INITIALIZED = 1 << 0, GENERIC = 1 << 2, CONTENDED = 1 << 4 };
    uint64_t start = array + ARRAY_ITEMS;
    struct vm_stream stream = vm_stream_over(vm, start, start + target_u32(vm->target, array));
    uint32_t declared = vm_stream_unsigned(&stream);
    uint32_t count = declared + vm_stream_unsigned(&stream); /* the VM injects the rest */
    for (uint32_t i = 0; i < MIN(count, UINT16_MAX) && !stream.failed; i++) {
        struct declared_field field = {.injected = i >= declared};
        field.name = vm_stream_unsigned(&stream);
        field.signature = vm_stream_unsigned(&stream);
        field.offset = vm_stream_unsigned(&stream);
        field.access = vm_stream_unsigned(&stream);
        uint32_t extras = vm_stream_unsigned(&stream) & (INITIALIZED | GENERIC | CONTENDED);
        for (; extras; extras &= extras - 1)
            vm_stream_unsigned(&stream);
        add_field(vm, class, pool, field);
    }
}

static void read_fields(struct vm *vm, struct java_class *class)
{
    const struct vm_layout *layout = &vm->layout;
    uint64_t klass = class->address;
    for (int depth = 0; klass && depth < ANCESTOR_LIMIT; depth++) {
        uint64_t pool = vm_field(vm, klass, layout->klass.pool);
        if (layout->klass.field_stream.present)
            read_field_stream(vm, class, vm_field(vm, klass, layout->klass.field_stream), pool);
        else
            read_field_array(vm, class, vm_field(vm, klass, layout->klass.field_array), pool);
        klass = vm_field(vm, klass, layout->klass.super);
    }
}

const java_field_list *java_class_fields(struct vm *vm, struct java_class *class)
{
    if (!EXCHANGE(class->fields_read, true))
        read_fields(vm, class);
    return &class->fields;
}

/* The JDK's own fields are wanted, so a subclass's field of the same name must not win. */
static uint32_t find_field(struct vm *vm, struct java_class *class, const char *name)
{
    const java_field_list *fields = java_class_fields(vm, class);
    uint32_t offset = 0;
    vector_for_each (field, fields)
        if (!field->is_static && string_equals(field->name, name))
            offset = field->offset;
    return offset;
}

uint32_t java_class_field(struct vm *vm, struct java_class *class, const char *name)
{
    bool added;
    uint64_t key = hash_string(hash_number(HASH_START, class->address), name);
    struct map_entry *entry = map_insert(&vm->now.fields, key, &added);
    if (added)
        entry->index = find_field(vm, class, name);
    return (uint32_t)entry->index;
}

static struct java_method *read_method(struct vm *vm, uint64_t address)
{
    const struct vm_layout *layout = &vm->layout;
    uint64_t constant = vm_field(vm, address, layout->method.constant);
    uint64_t pool = vm_field(vm, constant, layout->const_method.pool);
    const char *name = pool_symbol(
        vm, pool, vm_field(vm, constant, layout->const_method.name_index), &vm->now.arena);
    struct java_class *class = java_class_at(vm, vm_field(vm, pool, layout->pool.holder));
    if (!name || !class)
        return NULL;

    uint64_t source = layout->pool.source_index.present
                          ? vm_field(vm, pool, layout->pool.source_index)
                          : vm_field(vm, class->address, layout->klass.source_index);
    struct java_method *method = arena_new(&vm->now.arena, struct java_method);
    method->name = arena_format(&vm->report->arena, "%s.%s", class->name, name);
    map_insert_text(&vm->now.method_classes, slice_of(method->name), NULL)->pointer = class;
    method->file = pool_symbol(vm, pool, source, &vm->report->arena);
    method->native = vm_field(vm, address, layout->method.access_flags) & ACCESS_NATIVE;
    method->code_start = constant + layout->const_method.size.value;
    method->code_end = method->code_start + vm_field(vm, constant, layout->const_method.code_size);
    if (vm_field(vm, constant, layout->const_method.flags) & layout->const_method.has_lines.value)
        method->lines_end =
            constant + VM_WORD * MIN(vm_field(vm, constant, layout->const_method.total_size), MIB);
    return method;
}

const struct java_method *java_method_at(struct vm *vm, uint64_t address)
{
    bool added;
    struct map_entry *entry = map_insert(&vm->now.methods, address, &added);
    if (added)
        entry->pointer = read_method(vm, address);
    return entry->pointer;
}

struct java_class *java_class_of_frame(struct vm *vm, const struct frame *frame)
{
    const struct map_entry *entry =
        map_find_text(&vm->now.method_classes, slice_of(frame->function));
    return entry ? entry->pointer : NULL;
}

/*
 * The table is a list of steps in index and line, in no order: one byte of five and three bits, or
 * an escape and two signed numbers. A zero ends it.
 */
static int read_line(const struct vm *vm, const struct java_method *method, int64_t index)
{
    enum { ESCAPE = 0xff, LINE_BITS = 3 };
    struct vm_stream stream = vm_stream_over(vm, method->code_end, method->lines_end);
    int64_t start = 0, line = 0, best_start = 0, best_line = 0, entries = 0;
    for (uint8_t step; (step = vm_stream_byte(&stream));) {
        start += step == ESCAPE ? vm_stream_signed(&stream) : step >> LINE_BITS;
        line += step == ESCAPE ? vm_stream_signed(&stream) : step & ((1 << LINE_BITS) - 1);
        if (start <= index && start >= best_start) {
            best_start = start;
            best_line = line;
        }
        if (start == index)
            break;
        entries++;
    }
    if (index < 0 && entries == 1)
        best_line = line;
    return stream.failed || best_line < 0 || best_line > UINT16_MAX ? 0 : (int)best_line;
}

/* A bytecode's address tells it from every other method's. */
int java_method_line(struct vm *vm, const struct java_method *method, int64_t index)
{
    if (index < 0 || (uint64_t)index >= method->code_end - method->code_start)
        return read_line(vm, method, index);
    struct map_entry *entry =
        map_insert(&vm->now.lines, method->code_start + (uint64_t)index, NULL);
    if (!entry->index)
        entry->index = (size_t)read_line(vm, method, index);
    return (int)entry->index;
}

/* Tables are stacked back from the end of a ConstMethod, each with its length after it. */
static uint64_t find_handler_count(const struct vm *vm, uint64_t constant)
{
    enum { THROWS = 0x2, HANDLERS = 0x8, GENERIC = 0x10, PARAMETERS = 0x20, ANNOTATIONS = 0x780 };
    uint64_t flags = vm_field(vm, constant, vm->layout.const_method.flags);
    uint64_t words = vm_field(vm, constant, vm->layout.const_method.total_size) -
                     (uint64_t)__builtin_popcountll(flags & ANNOTATIONS);
    uint64_t at = constant + words * VM_WORD - sizeof(uint16_t);
    if (flags & GENERIC)
        at -= sizeof(uint16_t);
    if (flags & PARAMETERS)
        at -= (1 + 2 * (uint64_t)target_u16(vm->target, at)) * sizeof(uint16_t);
    if (flags & THROWS)
        at -= (1 + (uint64_t)target_u16(vm->target, at)) * sizeof(uint16_t);
    return flags & HANDLERS ? at : 0;
}

/* A class's slot has the index of its name in bits 16 to 31; in JDK 8, it points to the class. */
static const char *pool_class_name(struct vm *vm, uint64_t pool, uint16_t index)
{
    enum { NAME_SHIFT = 16 };
    uint64_t slot = vm_word(vm, pool + vm->layout.pool.size.value, index);
    if (slot <= UINT32_MAX)
        return pool_symbol(vm, pool, slot >> NAME_SHIFT, &vm->now.arena);
    const struct java_class *class = java_class_at(vm, slot);
    return class ? class->name : NULL;
}

bool java_method_may_catch_error(struct vm *vm, const struct java_method *method, uint32_t index)
{
    uint64_t constant = method->code_start - vm->layout.const_method.size.value;
    uint64_t pool = vm_field(vm, constant, vm->layout.const_method.pool);
    uint64_t count_at = find_handler_count(vm, constant);
    for (uint64_t back = count_at ? target_u16(vm->target, count_at) : 0; back > 0; back--) {
        struct {
            uint16_t start, end, code, type;
        } handler;
        if (!target_read(vm->target, count_at - back * sizeof handler, &handler, sizeof handler))
            return true;
        if (!handler.type || index < handler.start || index >= handler.end)
            continue;
        const char *name = pool_class_name(vm, pool, handler.type);
        if (!name || string_ends_with(name, "Error") || string_ends_with(name, "Throwable"))
            return true;
    }
    return false;
}
