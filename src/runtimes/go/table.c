#include "runtimes/go/table.h"

enum { WORD = sizeof(uint64_t), INLINING_LIMIT = 128, WRAPPER_LIMIT = 64 };

#define MAGIC UINT32_C(0xfffffff1)

struct header {
    uint32_t magic;
    uint8_t padding[2], instruction_size, pointer_size;
    uint64_t function_count, file_count, unused;
    uint64_t names, units, files, values, functions; /* from the header's start */
};

/* The words of runtime.moduledata. */
enum { DATA_TEXT = 22, DATA_BSS = 28, DATA_TYPES = 37, DATA_FUNCTIONS = 40 };

/* After it come the offsets of further tables of values, and then those of its data. */
struct record {
    uint32_t entry, name, argument_size, defer_return;
    uint32_t frame_sizes, files, lines; /* the offsets of tables of values */
    uint32_t table_count, unit, first_line;
    uint8_t id, flags, padding, data_count;
};
enum { IS_OUTERMOST = 1, WRITES_STACK_POINTER = 2, TABLE_INLINING = 2, DATA_INLINING = 3 };

struct inlined_call {
    uint32_t id, name, caller, first_line;
};

static struct cursor file_bytes(const struct go_table *table, uint64_t address)
{
    struct slice bytes = module_bytes_at(table->module->file, address - table->module->bias);
    return cursor_over(bytes.data, bytes.size);
}

/* moduledata opens with the address of the header, and then that of the names. */
static bool read_module_data(struct go_table *table, struct target *target, uint64_t data)
{
    uint64_t start = target_u64(target, data), names = target_u64(target, data + WORD) - start;
    struct header header;
    if (names < sizeof header || names > KIB ||
        !target_read(target, start, &header, sizeof header) || header.magic != MAGIC ||
        header.pointer_size != WORD || header.names != names)
        return false;

    uint64_t words[DATA_FUNCTIONS + 1];
    if (!target_read(target, data, words, sizeof words))
        return false;
    table->names = file_bytes(table, start + header.names);
    table->units = file_bytes(table, start + header.units);
    table->files = file_bytes(table, start + header.files);
    table->values = file_bytes(table, start + header.values);
    table->functions = file_bytes(table, start + header.functions);
    table->function_count = header.function_count;
    table->instruction_size = header.instruction_size;
    table->text = words[DATA_TEXT];
    table->function_data = words[DATA_FUNCTIONS];
    table->bss = (struct address_range){words[DATA_BSS], words[DATA_BSS + 1]};
    table->types = (struct address_range){words[DATA_TYPES], words[DATA_TYPES + 1]};
    return target_module_at(target, table->text) == table->module;
}

bool go_table_open(struct go_table *table, struct target *target,
                   const struct target_module *module)
{
    *table = (struct go_table){.module = module};
    const struct elf_file *file = module_file(module->file);
    const struct elf_section *section = elf_file_section(file, ".go.module");
    if (!section)
        section = elf_file_section(file, ".noptrdata"); /* before Go 1.26 */
    for (uint64_t offset = 0; section && offset < section->bytes.size; offset += WORD)
        if (read_module_data(table, target, module->bias + section->header.sh_addr + offset))
            return true;
    return false;
}

static uint32_t number_at(struct cursor bytes, uint64_t offset)
{
    cursor_seek(&bytes, offset);
    return cursor_u32(&bytes);
}

static const char *string_at(struct cursor bytes, uint64_t offset)
{
    cursor_seek(&bytes, offset);
    const char *text = cursor_string(&bytes);
    return *text ? text : NULL;
}

static struct record record_of(const struct go_function *function)
{
    struct cursor bytes = function->record;
    struct record record;
    cursor_read(&bytes, &record, sizeof record);
    return record;
}

/* The list has each function's offset in the text and that of its record, and then the end. */
bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function)
{
    uint64_t offset = address - table->text, low = 0, high = table->function_count;
    if (offset < number_at(table->functions, 0) ||
        offset >= number_at(table->functions, high * WORD))
        return false;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        if (number_at(table->functions, middle * WORD) <= offset)
            low = middle;
        else
            high = middle;
    }
    function->record = table->functions;
    cursor_seek(&function->record, number_at(table->functions, low * WORD + sizeof(uint32_t)));
    struct record record = record_of(function);
    function->name = string_at(table->names, record.name);
    function->entry = table->text + record.entry;
    function->outermost = record.flags & IS_OUTERMOST;
    function->switches = record.flags & WRITES_STACK_POINTER;
    /* Go's own linker also lists the C functions that it links, with no frame sizes. */
    return function->name && record.frame_sizes != 0;
}

/* A table of values is pairs: a change of the value, and for how many instructions it then holds.
 */
static int64_t value_at(const struct go_table *table, const struct go_function *function,
                        uint32_t offset, uint64_t address)
{
    struct cursor pairs = table->values;
    cursor_seek(&pairs, offset);
    int64_t value = -1;
    for (uint64_t end = function->entry; offset != 0 && cursor_remaining(&pairs);) {
        uint32_t change = (uint32_t)cursor_uleb128(&pairs);
        if (change == 0 && end > function->entry)
            break;
        value += change & 1 ? ~(int64_t)(change >> 1) : change >> 1;
        end += cursor_uleb128(&pairs) * table->instruction_size;
        if (address < end)
            return value;
    }
    return -1;
}

int64_t go_frame_size(const struct go_table *table, const struct go_function *function,
                      uint64_t address)
{
    return value_at(table, function, record_of(function).frame_sizes, address);
}

static uint32_t record_extra(const struct go_function *function, uint64_t index)
{
    return number_at(function->record,
                     function->record.position + sizeof(struct record) + index * sizeof(uint32_t));
}

static bool read_inlined(const struct go_table *table, const struct go_function *function,
                         int64_t index, struct inlined_call *call)
{
    struct record record = record_of(function);
    uint32_t offset = record_extra(function, (uint64_t)record.table_count + DATA_INLINING);
    if (index < 0 || record.data_count <= DATA_INLINING || offset == UINT32_MAX)
        return false;
    struct cursor calls = file_bytes(table, table->function_data + offset);
    cursor_seek(&calls, (uint64_t)index * sizeof *call);
    return cursor_read(&calls, call, sizeof *call);
}

void go_calls_at(const struct go_table *table, const struct go_function *function, uint64_t address,
                 go_call_list *calls)
{
    struct record record = record_of(function);
    uint32_t inlining =
        record.table_count > TABLE_INLINING ? record_extra(function, TABLE_INLINING) : 0;
    for (unsigned depth = 0; depth < INLINING_LIMIT; depth++) {
        struct go_call *call = vector_push(NULL, calls);
        int64_t file = value_at(table, function, record.files, address);
        uint64_t entry = (record.unit + (uint64_t)file) * sizeof(uint32_t);
        call->file = file < 0 ? NULL : string_at(table->files, number_at(table->units, entry));
        call->line = MAX(value_at(table, function, record.lines, address), 0);
        call->function = function->name;

        struct inlined_call inlined;
        if (!read_inlined(table, function, value_at(table, function, inlining, address), &inlined))
            return;
        call->function = string_at(table->names, inlined.name);
        address = function->entry + inlined.caller;
    }
}

const char *go_wrapped_name(const struct go_table *table, const struct cpu *cpu,
                            const struct go_function *wrapper)
{
    struct inlined_call call;
    if (read_inlined(table, wrapper, 0, &call))
        return string_at(table->names, call.name);

    struct cursor code = file_bytes(table, wrapper->entry);
    struct go_function callee;
    for (uint64_t size = CALL_WINDOW, entry; size <= MIN(code.size, WRAPPER_LIMIT); size++)
        if (cpu->follows_call(code.data + size - CALL_WINDOW, wrapper->entry + size, &entry) &&
            go_function_at(table, entry, &callee) && callee.entry == entry)
            return callee.name;
    return NULL;
}
