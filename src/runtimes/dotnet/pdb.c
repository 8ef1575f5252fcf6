#include "runtimes/dotnet/pdb.h"

#include "base/debug.h"
#include "base/file.h"

#include <zlib.h>

enum { DEBUG_CODEVIEW = 2, DEBUG_EMBEDDED = 17, ID_SIZE = 16, PDB_LIMIT = 256 * MIB };
enum { LINES_DOCUMENT = 0, LINES_POINTS = 1, DOCUMENT_NAME = 0, NAME_LIMIT = 4096 };

struct debug_entry {
    uint32_t flags, time, version, type, size, address, file_offset;
};

/* A signature, the size, and a deflated stream. */
static bool open_embedded(struct metadata *pdb, struct cursor data, struct arena *arena)
{
    cursor_take(&data, 4);
    uint32_t size = cursor_u32(&data);
    if (data.failed || size > PDB_LIMIT)
        return false;
    uint8_t *bytes = arena_array(arena, size, 1);
    z_stream stream = {
        .avail_in = (uInt)cursor_remaining(&data), .next_out = bytes, .avail_out = size};
    stream.next_in = (Bytef *)cursor_take(&data, stream.avail_in);
    bool inflated =
        inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    return inflated && metadata_open(pdb, cursor_over(bytes, size));
}

static bool open_file(struct metadata *pdb, const struct place *place, const void *id,
                      struct arena *arena)
{
    AUTO_CLOSE int file = place_open(place);
    AUTO_BUFFER struct buffer bytes = {0};
    if (file < 0 || !file_read_rest(file, PDB_LIMIT, &bytes))
        return false;
    if (metadata_open(pdb, cursor_over(arena_slice(arena, buffer_slice(&bytes)), bytes.size)) &&
        pdb->pdb.size >= ID_SIZE && memcmp(pdb->pdb.data, id, ID_SIZE) == 0)
        return true;
    debug("symbols", "%s is not used: it is not the portable PDB of that build", place->path);
    return false;
}

/* A signature, the id, an age, and the path at which the compiler wrote the PDB. */
static bool open_named(struct metadata *pdb, struct cursor data, struct target *target,
                       const char *assembly, struct arena *arena)
{
    cursor_take(&data, 4);
    const void *id = cursor_take(&data, ID_SIZE);
    cursor_take(&data, 4);
    const char *name = path_basename(cursor_string(&data));
    if (data.failed || !assembly)
        return false;

    AUTO_PLACES struct places places = {0};
    struct slice folder = slice_between(assembly, path_basename(assembly));
    finder_suggest(module_set_finder(target->files), &places,
                   arena_format(&places.arena, "%.*s%s", SLICE_ARGUMENTS(folder), name), NULL);
    vector_for_each (place, &places.list)
        if (open_file(pdb, place, id, arena))
            return true;
    return false;
}

bool pdb_open(struct metadata *pdb, const struct image *image, const char *path,
              struct arena *arena)
{
    struct cursor entries = image_read(image, image_directory(image, IMAGE_DEBUG), arena);
    for (struct debug_entry entry; cursor_read(&entries, &entry, sizeof entry);) {
        if (entry.type != DEBUG_CODEVIEW && entry.type != DEBUG_EMBEDDED)
            continue;
        struct cursor data =
            image_read(image, (struct image_range){entry.address, entry.size}, arena);
        if (entry.type == DEBUG_EMBEDDED ? open_embedded(pdb, data, arena)
                                         : open_named(pdb, data, image->target, path, arena))
            return true;
    }
    return false;
}

/* A separator, and then the blob of each part. */
static const char *document_name(const struct metadata *pdb, uint32_t document, struct arena *arena)
{
    struct cursor parts =
        metadata_blob(pdb, metadata_cell(pdb, TABLE_DOCUMENT, document, DOCUMENT_NAME));
    char separator = (char)cursor_u8(&parts);
    AUTO_BUFFER struct buffer name = {0};
    while (cursor_remaining(&parts) && name.size < NAME_LIMIT) {
        struct cursor part = metadata_blob(pdb, metadata_take_unsigned(&parts));
        buffer_add_slice(&name, (struct slice){(const char *)part.data, part.size});
        if (separator && cursor_remaining(&parts))
            buffer_add_char(&name, separator);
    }
    return name.size ? arena_slice(arena, buffer_slice(&name)) : NULL;
}

/* Moves `line` to that of a sequence point, unless the point is hidden and so has no extent. */
static bool take_point(struct cursor *points, int64_t *line)
{
    uint32_t lines = metadata_take_unsigned(points), columns = metadata_take_unsigned(points);
    if (lines == 0 && columns == 0)
        return false;
    *line += *line ? metadata_take_signed(points) : (int64_t)metadata_take_unsigned(points);
    metadata_take_unsigned(points); /* its column */
    return true;
}

void pdb_place_frame(const struct metadata *pdb, uint32_t method, uint32_t il_offset,
                     struct arena *arena, struct frame *frame)
{
    struct cursor points =
        metadata_blob(pdb, metadata_cell(pdb, TABLE_METHOD_LINES, method, LINES_POINTS));
    metadata_take_unsigned(&points); /* the signature of its locals */
    uint32_t document = metadata_cell(pdb, TABLE_METHOD_LINES, method, LINES_DOCUMENT);
    if (document == 0)
        document = metadata_take_unsigned(&points);

    int64_t line = 0;
    uint32_t line_document = 0;
    uint64_t offset = 0;
    for (bool first = true; cursor_remaining(&points); first = false) {
        uint32_t step = metadata_take_unsigned(&points);
        offset += step;
        if (offset > il_offset)
            break;
        if (step == 0 && !first)
            document = metadata_take_unsigned(&points);
        else if (take_point(&points, &line))
            line_document = document;
    }
    if (points.failed || line <= 0)
        return;
    frame->file = document_name(pdb, line_document, arena);
    frame->line = line;
}
