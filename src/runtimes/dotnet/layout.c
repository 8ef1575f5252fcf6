#include "runtimes/dotnet/layout.h"

#include "base/error.h"

#include <jansson.h>

enum { OLDEST = 8, NEWEST = 10, VERSIONS = NEWEST - OLDEST + 1, DESCRIPTION_LIMIT = MIB };

/* The start of DotNetRuntimeContractDescriptor. */
struct descriptor {
    char magic[8];
    uint32_t flags, json_size;
    uint64_t json;
    uint32_t pointer_count, padding;
    uint64_t pointers;
};

#define MEMBER(name) offsetof(struct clr_offsets, name)

/* The values are for .NET 8, 9 and 10, and stand where the description has no such field. */
static const struct {
    size_t member;
    const char *type, *field;
    int values[VERSIONS];
} offsets[] = {
    {MEMBER(first_thread), "ThreadStore", "FirstThreadLink", {160}},
    {MEMBER(thread_link), "Thread", "LinkNext", {104}},
    {MEMBER(thread_id), "Thread", "OSId", {296}},
    {MEMBER(thread_exception), "Thread", "ExceptionTracker", {352}},
    {MEMBER(thread_last_thrown), "Thread", "LastThrownObject", {336}},
    {MEMBER(exception_message), "Exception", "_message", {16}},
    {MEMBER(exception_trace), "Exception", "_stackTrace", {48}},
    {MEMBER(string_length), "String", "m_StringLength", {8}},
    {MEMBER(string_characters), "String", "m_FirstChar", {12}},
    {MEMBER(module_base), "Module", "Base", {0}},
    {MEMBER(module_name), "Module", "SimpleName", {264, 264, 192}},
    {MEMBER(module_precompiled), "Module", "ReadyToRunInfo", {1152, 984}},
    {MEMBER(precompiled_methods), "ReadyToRunInfo", "EntryPointToMethodDescMap", {432, 432}},
    {MEMBER(section_flags), "RangeSection", "Flags", {16, 16}},
    {MEMBER(section_module), "RangeSection", "R2RModule", {32, 32}},
    {MEMBER(section_heap), "RangeSection", "HeapList", {40, 40}},
    {MEMBER(heap_base), "CodeHeapListNode", "MapBase", {32, 32}},
    {MEMBER(heap_map), "CodeHeapListNode", "HeaderMap", {40, 40}},
    {MEMBER(code_method), "RealCodeHeader", "MethodDesc", {24, 24}},
    {MEMBER(code_function_count), "RealCodeHeader", "NumUnwindInfos", {32, 32}},
    {MEMBER(code_functions), "RealCodeHeader", "UnwindInfos", {36, 36}},
    {MEMBER(method_index), "MethodDesc", "ChunkIndex", {2}},
    {MEMBER(method_flags), "MethodDesc", "Flags", {6}},
    {MEMBER(chunk_size), "MethodDescChunk", "!", {24}},
    {MEMBER(chunk_tokens), "MethodDescChunk", "FlagsAndTokenRange", {18}},
    {MEMBER(type_token), "MethodTable", "MTFlags2", {8}},
    {MEMBER(type_module), "MethodTable", "Module", {24}},
};

/* Slots of g_dacTable, the debugger's list of the runtime's variables. */
enum { CODE_MAP_SLOT = 0, THREAD_STORE_SLOT = 16, SYNC_TABLE_SLOT = 79 };

struct description {
    struct target *target;
    json_t *json; /* NULL if there is none */
    uint64_t pointers, debugger_table;
};

static void description_free(struct description *description)
{
    json_decref(description->json);
}

static void description_read(struct description *description, const struct target_module *coreclr)
{
    struct target *target = description->target;
    description->debugger_table = target_symbol(coreclr, "g_dacTable");
    struct descriptor header;
    if (!target_read(target, target_symbol(coreclr, "DotNetRuntimeContractDescriptor"), &header,
                     sizeof header) ||
        memcmp(header.magic, "DNCCDAC", sizeof header.magic) != 0)
        return;
    AUTO_ARENA struct arena scratch = {0};
    const char *text =
        target_string(target, header.json, MIN(header.json_size, DESCRIPTION_LIMIT), &scratch);
    description->json = text ? json_loads(text, 0, NULL) : NULL;
    description->pointers = header.pointers;
}

/* A value stands alone, or first in a list with its type. */
static const json_t *bare(const json_t *value)
{
    return json_is_array(value) ? json_array_get(value, 0) : value;
}

static int described_offset(const struct description *description, const char *type,
                            const char *field, int otherwise)
{
    const json_t *fields = json_object_get(json_object_get(description->json, "types"), type);
    const json_t *offset = bare(json_object_get(fields, field));
    return json_is_integer(offset) ? (int)json_integer_value(offset) : otherwise;
}

/* A global's value is an index into the descriptor's pointers, in a list of its own. */
static uint64_t variable_address(const struct description *description, const char *name, int slot)
{
    const json_t *global = json_object_get(json_object_get(description->json, "globals"), name);
    const json_t *index = bare(bare(global));
    uint64_t table = json_is_integer(index) ? description->pointers : description->debugger_table;
    uint64_t entry = (uint64_t)(json_is_integer(index) ? json_integer_value(index) : slot);
    return target_u64(description->target, table + entry * sizeof(uint64_t));
}

bool clr_layout_read(struct clr_layout *layout, struct target *target,
                     const struct target_module *coreclr, int major, struct error *error)
{
    if (major < OLDEST || major > NEWEST)
        return error_set(error, "they are read in .NET %d to %d", OLDEST, NEWEST);
    AUTO(description_free) struct description description = {target};
    description_read(&description, coreclr);
    if (major > OLDEST && !description.json)
        return error_set(error, "the runtime's description of itself cannot be read");

    layout->major = major;
    array_for_each (offset, offsets) {
        int value = described_offset(&description, offset->type, offset->field,
                                     offset->values[major - OLDEST]);
        memcpy((char *)&layout->at + offset->member, &value, sizeof value);
    }
    layout->code_map =
        variable_address(&description, "ExecutionManagerCodeRangeMapAddress", CODE_MAP_SLOT);
    layout->thread_store = variable_address(&description, "ThreadStore", THREAD_STORE_SLOT);
    layout->sync_table = variable_address(&description, "SyncTableEntries", SYNC_TABLE_SLOT);
    return true;
}
