#include "runtimes/node/function.h"

#include "runtimes/node/object.h"

enum {
    WORD = sizeof(uint64_t),
    CLOSURE_TYPES = 17, /* classes, and the constructors that are built in, have their own */
    SHARED_DATA = 8,
    DEBUG_INFO_SCRIPT = 24,
    SCRIPT_SOURCE = 8,
    SCRIPT_NAME = 16,
    SCRIPT_FIRST_LINE = 24,
    SCOPE_LOCAL_COUNT = 2,
    SCOPE_INLINE_NAMES = 75, /* from this many on, the locals' names are in one hash table */
    SOURCE_LIMIT = 64 * MIB,
    LINE_SEPARATOR = 0x2028,
    PARAGRAPH_SEPARATOR = 0x2029,
};

struct v8_script {
    uint64_t address;
    const char *file;
    bool scanned;
    size_t length;
    VECTOR(uint32_t) line_ends;
};

static uint64_t scope_slot(struct v8 *v8, uint64_t scope, int64_t index)
{
    return v8_field(v8, scope, WORD + index * WORD);
}

/* After a scope's locals come its function's name, a slot, and the name that V8 has inferred. */
static const char *read_name(struct v8 *v8, uint64_t shared)
{
    uint64_t scope = v8_field(v8, shared, v8->layout.release->shared.name);
    if (!v8_expect(v8, scope, v8->layout.types.scope_info))
        return v8_string(v8, scope);
    int64_t locals = v8_integer(scope_slot(v8, scope, SCOPE_LOCAL_COUNT));
    int64_t names = locals < SCOPE_INLINE_NAMES ? locals : 1;
    int64_t slot = v8->layout.scope_first_variable + names + locals;
    const char *name = v8_string(v8, scope_slot(v8, scope, slot));
    return name ? name : v8_string(v8, scope_slot(v8, scope, slot + 2));
}

static struct v8_script *read_script(struct v8 *v8, uint64_t shared)
{
    int type = v8->layout.types.script;
    uint64_t address = v8_field(v8, shared, v8->layout.release->shared.script);
    /* While coverage is measured, V8 11 puts a DebugInfo in the script's place. */
    if (!v8_expect(v8, address, type))
        address = v8_expect(v8, v8_field(v8, address, DEBUG_INFO_SCRIPT), type);
    if (!address)
        return NULL;

    bool added;
    struct map_entry *entry = map_insert(&v8->now.scripts, address, &added);
    if (added) {
        struct v8_script *script = entry->pointer = arena_new(&v8->now.arena, struct v8_script);
        script->address = address;
        script->file = v8_string(v8, v8_field(v8, address, SCRIPT_NAME));
        if (string_starts_with(script->file, "file:///"))
            script->file += strlen("file://");
    }
    return entry->pointer;
}

/* Baseline code takes the bytecode's place, and leads to it. */
static uint64_t read_bytecode(struct v8 *v8, uint64_t shared)
{
    uint64_t data = v8_field(v8, shared, SHARED_DATA);
    if (v8_expect(v8, data, v8->layout.types.code))
        data = v8_field(v8, data, v8->layout.release->code.data);
    return v8_expect(v8, data, v8->layout.types.bytecode);
}

/* An exported WebAssembly function has its index for a name, which V8's own traces spell out. */
static bool is_numbered_wasm(const struct v8_function *function)
{
    return function->script && string_starts_with(function->script->file, "wasm://") &&
           function->name && function->name[strspn(function->name, "0123456789")] == '\0';
}

const struct v8_function *v8_function(struct v8 *v8, uint64_t shared)
{
    const struct map_entry *known = map_find(&v8->now.functions, shared);
    if (known)
        return known->pointer;
    if (!v8_expect(v8, shared, v8->layout.types.shared))
        return NULL;

    struct v8_function *function = arena_new(&v8->now.arena, struct v8_function);
    function->name = read_name(v8, shared);
    function->script = read_script(v8, shared);
    if (is_numbered_wasm(function))
        function->name =
            arena_format(&v8->workspace->report->arena, "wasm-function[%s]", function->name);
    function->bytecode = read_bytecode(v8, shared);
    map_insert(&v8->now.functions, shared, NULL)->pointer = function;
    return function;
}

const struct v8_function *v8_function_of_closure(struct v8 *v8, uint64_t closure)
{
    int type = v8_type(v8, closure) - v8->layout.types.function;
    if (type < 0 || type >= CLOSURE_TYPES)
        return NULL;
    return v8_function(v8, v8_field(v8, closure, v8->layout.function_shared));
}

/* V8 makes its own list of line ends only once it has printed a stack. */
static void find_line_ends(struct v8 *v8, struct v8_script *script)
{
    script->scanned = true;
    AUTO_VECTOR code_units source = {0};
    if (!v8_string_units(v8, v8_field(v8, script->address, SCRIPT_SOURCE), SOURCE_LIMIT, &source))
        return;
    script->length = source.count;
    for (uint32_t i = 0; i < source.count; i++) {
        uint16_t unit = source.items[i], next = i + 1 < source.count ? source.items[i + 1] : 0;
        if (unit == '\n' || (unit == '\r' && next != '\n') || unit == LINE_SEPARATOR ||
            unit == PARAGRAPH_SEPARATOR)
            vector_append(&v8->now.arena, &script->line_ends, i);
    }
}

static int64_t line_at(struct v8 *v8, struct v8_script *script, size_t position)
{
    if (!script->scanned)
        find_line_ends(v8, script);
    if (position >= script->length)
        return 0;
    size_t low = 0, high = script->line_ends.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (script->line_ends.items[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    return (int64_t)low + 1 + v8_integer(v8_field(v8, script->address, SCRIPT_FIRST_LINE));
}

struct frame v8_function_frame(struct v8 *v8, const struct v8_function *function, int64_t position)
{
    struct frame frame = {
        .language = LANGUAGE_JAVASCRIPT,
        .function = function->name ? function->name : "<anonymous>",
        .native_method = !function->script,
    };
    if (function->script)
        frame.file = function->script->file;
    if (function->script && position >= 0)
        frame.line = line_at(v8, function->script, (size_t)position);
    return frame;
}
