#include "runtimes/dotnet/assembly.h"

#include "base/buffer.h"
#include "runtimes/dotnet/pdb.h"

enum { TYPE_NAME = 1, TYPE_NAMESPACE = 2, TYPE_METHODS = 5, METHOD_NAME = 3 };
enum { NESTED_TYPE = 0, ENCLOSING_TYPE = 1, NESTING_LIMIT = 16 };

enum {
    CLR_HEADER_METADATA = 8,
    METHOD_ALIGNMENT = 8,
    TOKEN_BITS = 12, /* of its row are in a MethodDesc, and as many in the chunk that holds it */
    TOKEN_MASK = (1 << TOKEN_BITS) - 1,
    METHOD_KIND_MASK = 7,
    METHOD_DYNAMIC = 7,
};

struct assembly {
    const char *path; /* NULL if it was loaded from memory */
    struct image image;
    struct metadata metadata, pdb;
    bool pdb_sought, has_pdb;
};

/* .NET 8 does not keep the base. There a module's name lies in the file, which is mapped whole. */
static uint64_t image_base(struct clr *clr, uint64_t module)
{
    if (clr->layout.at.module_base)
        return clr_pointer(clr, module, clr->layout.at.module_base);
    const struct target_mapping *mapping =
        target_mapping_at(clr->target, clr_pointer(clr, module, clr->layout.at.module_name));
    return mapping ? mapping->start - mapping->offset : 0;
}

static struct assembly *read_assembly(struct clr *clr, uint64_t module)
{
    struct image image;
    if (!image_open(&image, clr->target, image_base(clr, module)))
        return NULL;
    struct cursor header = image_read(&image, image_directory(&image, IMAGE_CLR), &clr->arena);
    struct image_range range;
    cursor_seek(&header, CLR_HEADER_METADATA);
    cursor_read(&header, &range, sizeof range);

    struct assembly *assembly = arena_new(&clr->arena, struct assembly);
    assembly->image = image;
    const struct target_mapping *mapping = target_mapping_at(clr->target, image.base);
    if (mapping && mapping->path[0] == '/')
        assembly->path = arena_string(&clr->arena, mapping->path);
    return metadata_open(&assembly->metadata, image_read(&image, range, &clr->arena)) ? assembly
                                                                                      : NULL;
}

static struct assembly *assembly_of(struct clr *clr, uint64_t module)
{
    bool added;
    struct map_entry *entry = map_insert(&clr->assemblies, module, &added);
    if (added)
        entry->pointer = read_assembly(clr, module);
    return entry->pointer;
}

static uint32_t type_row(struct clr *clr, uint64_t type)
{
    return target_u32(clr->target, type + (uint64_t)clr->layout.at.type_token) >>
           (clr->layout.major == 8 ? 16 : 8);
}

static uint32_t enclosing_type(const struct metadata *metadata, uint32_t row)
{
    for (uint32_t i = 1; i <= metadata->rows[TABLE_NESTED_TYPE]; i++)
        if (metadata_cell(metadata, TABLE_NESTED_TYPE, i, NESTED_TYPE) == row)
            return metadata_cell(metadata, TABLE_NESTED_TYPE, i, ENCLOSING_TYPE);
    return 0;
}

static const char *type_text(const struct metadata *metadata, uint32_t row, unsigned column)
{
    return metadata_string(metadata, metadata_cell(metadata, TABLE_TYPE, row, column));
}

static void add_type_name(struct buffer *out, const struct metadata *metadata, uint32_t row,
                          char separator)
{
    uint32_t rows[NESTING_LIMIT] = {row};
    size_t count = 1;
    while (count < NESTING_LIMIT && !*type_text(metadata, row, TYPE_NAMESPACE) &&
           (row = enclosing_type(metadata, row)))
        rows[count++] = row;

    const char *namespace = type_text(metadata, rows[count - 1], TYPE_NAMESPACE);
    buffer_format(out, "%s%s", namespace, *namespace ? "." : "");
    while (count-- > 0) {
        buffer_add(out, type_text(metadata, rows[count], TYPE_NAME));
        if (count > 0)
            buffer_add_char(out, separator);
    }
}

const char *clr_type_name(struct clr *clr, uint64_t type)
{
    const struct assembly *assembly =
        assembly_of(clr, clr_pointer(clr, type, clr->layout.at.type_module));
    AUTO_BUFFER struct buffer name = {0};
    if (assembly)
        add_type_name(&name, &assembly->metadata, type_row(clr, type), '+');
    return report_text(clr->workspace->report, buffer_slice(&name));
}

/* A type's methods are the rows from its first up to the next type's. */
static bool type_has_method(const struct metadata *metadata, uint32_t type, uint32_t method)
{
    uint32_t first = metadata_cell(metadata, TABLE_TYPE, type, TYPE_METHODS);
    uint32_t end = metadata_cell(metadata, TABLE_TYPE, type + 1, TYPE_METHODS);
    return first > 0 && method >= first && method < (end ? end : metadata->rows[TABLE_METHOD] + 1);
}

static struct assembly *defining_assembly(struct clr *clr, uint64_t type, uint32_t method)
{
    struct assembly *assembly =
        assembly_of(clr, clr_pointer(clr, type, clr->layout.at.type_module));
    if (assembly && type_has_method(&assembly->metadata, type_row(clr, type), method))
        return assembly;
    return NULL;
}

/* An async method or an iterator runs as MoveNext of a type called "<Method>d__3". */
static const char *method_name(struct clr *clr, const struct metadata *metadata, uint32_t type,
                               uint32_t method)
{
    struct slice name = slice_of(
        metadata_string(metadata, metadata_cell(metadata, TABLE_METHOD, method, METHOD_NAME)));
    struct slice machine = slice_of(type_text(metadata, type, TYPE_NAME));
    if (slice_is(name, "MoveNext") && slice_skip(&machine, "<") &&
        slice_take_until(&machine, ">d__", &name))
        type = enclosing_type(metadata, type);

    AUTO_BUFFER struct buffer full = {0};
    add_type_name(&full, metadata, type, '.');
    buffer_format(&full, ".%.*s", SLICE_ARGUMENTS(name));
    return report_text(clr->workspace->report, buffer_slice(&full));
}

static void place_frame(struct clr *clr, struct assembly *assembly, uint32_t method,
                        uint32_t il_offset, struct frame *frame)
{
    if (!EXCHANGE(assembly->pdb_sought, true))
        assembly->has_pdb = pdb_open(&assembly->pdb, &assembly->image, assembly->path, &clr->arena);
    if (assembly->has_pdb)
        pdb_place_frame(&assembly->pdb, method, il_offset, &clr->workspace->report->arena, frame);
}

bool clr_name_frame(struct clr *clr, uint64_t method, struct number il_offset, struct frame *frame)
{
    struct target *target = clr->target;
    const struct clr_offsets *at = &clr->layout.at;
    if ((target_u16(target, method + (uint64_t)at->method_flags) & METHOD_KIND_MASK) ==
        METHOD_DYNAMIC) {
        *frame = (struct frame){.language = LANGUAGE_JIT, .function = "IL stub"};
        return true;
    }

    uint64_t index = target_u8(target, method + (uint64_t)at->method_index);
    uint64_t chunk = method - index * METHOD_ALIGNMENT - (uint64_t)at->chunk_size;
    uint32_t high = target_u16(target, chunk + (uint64_t)at->chunk_tokens) & TOKEN_MASK;
    uint32_t row = high << TOKEN_BITS | (target_u16(target, method) & TOKEN_MASK);
    uint64_t type = target_u64(target, chunk);
    struct assembly *assembly = defining_assembly(clr, type, row);
    if (!assembly)
        return false;

    frame->language = LANGUAGE_DOTNET;
    frame->compiled = true;
    frame->module = arena_string(&clr->workspace->report->arena, assembly->path);
    frame->function = method_name(clr, &assembly->metadata, type_row(clr, type), row);
    if (il_offset.known)
        place_frame(clr, assembly, row, (uint32_t)il_offset.value, frame);
    return true;
}
