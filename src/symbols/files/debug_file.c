#include "symbols/files/debug_file.h"

#include "base/cstring.h"
#include "base/cursor.h"
#include "base/isal.h"
#include "base/text.h"

#include <lzma.h>

enum { EMBEDDED_SIZE_LIMIT = 256 * MIB };

/* A file's name, and the CRC-32 or id that it must have. */
struct debug_link {
    const char *name;
    uint32_t checksum;
    struct slice id;
    bool is_own; /* the file is a supplement, and the id its own */
};

static struct cursor section_contents(const struct elf_file *file, const char *name)
{
    struct slice bytes = elf_file_section_bytes(file, name);
    return cursor_over(bytes.data, bytes.size);
}

static struct debug_link read_debug_link(const struct elf_file *binary)
{
    struct cursor cursor = section_contents(binary, ".gnu_debuglink");
    struct debug_link link = {.name = cursor_string(&cursor)};
    cursor_seek(&cursor, roundup(cursor.position, sizeof link.checksum));
    link.checksum = cursor_u32(&cursor);
    return cursor.failed ? (struct debug_link){0} : link;
}

static bool describes(const struct elf_file *candidate, const struct elf_file *binary,
                      const struct debug_link *link)
{
    if (!elf_file_has_dwarf(candidate) &&
        !(elf_file_section(candidate, ".symtab") && !elf_file_section(binary, ".symtab")))
        return false;
    if (binary->build_id)
        return string_equals(candidate->build_id, binary->build_id);
    return link->checksum ==
           crc32_gzip_refl(0, (const unsigned char *)candidate->image.data, candidate->image.size);
}

/* Tries the places, and forgets them. */
static struct elf_file *first_describing(struct places *places, const struct elf_file *binary,
                                         const struct debug_link *link)
{
    size_t count = EXCHANGE(places->list.count, 0);
    for (size_t i = 0; i < count; i++) {
        AUTO_ELF_FILE struct elf_file *candidate = place_map(&places->list.items[i], NULL);
        if (candidate && describes(candidate, binary, link))
            return TAKE(candidate);
    }
    return NULL;
}

/* The folder of a file, with its slash. A link is relative to where the file really is. */
static const char *real_folder(struct arena *arena, const struct elf_file *file)
{
    AUTO_FREE char *real = realpath(file->path, NULL);
    const char *path = real ?: file->path;
    return arena_slice(arena, slice_between(path, path_basename(path)));
}

static void suggest_linked(struct finder *finder, struct places *places,
                           const struct elf_file *binary, const char *name)
{
    struct arena *arena = &places->arena;
    const char *folder = real_folder(arena, binary);
    finder_suggest(finder, places, arena_format(arena, "%s%s", folder, name), binary);
    finder_suggest_path(finder, places, arena_format(arena, "%s.debug/%s", folder, name));
    finder_suggest_path(finder, places, arena_format(arena, "/usr/lib/debug/%s%s", folder, name));
}

struct elf_file *debug_file_find(struct finder *finder, const struct elf_file *binary)
{
    struct debug_link link = read_debug_link(binary);
    AUTO_PLACES struct places places = {0};
    finder_suggest_debug_file(finder, &places, binary->build_id);
    struct elf_file *found = first_describing(&places, binary, &link);
    if (!found && link.name) {
        suggest_linked(finder, &places, binary, link.name);
        found = first_describing(&places, binary, &link);
    }
    if (!found) {
        finder_suggest_build_id(finder, &places, binary->build_id);
        found = first_describing(&places, binary, &link);
    }
    return found;
}

struct elf_file *debug_file_embedded(const struct elf_file *binary)
{
    struct slice packed = elf_file_section_bytes(binary, ".gnu_debugdata");
    AUTO(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
    if (packed.size == 0 || lzma_stream_decoder(&stream, EMBEDDED_SIZE_LIMIT, 0) != LZMA_OK)
        return NULL;
    stream.next_in = (const uint8_t *)packed.data;
    stream.avail_in = packed.size;

    AUTO_BUFFER struct buffer image = {0};
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK && image.size < EMBEDDED_SIZE_LIMIT) {
        stream.avail_out = packed.size;
        stream.next_out = (uint8_t *)buffer_reserve(&image, packed.size);
        status = lzma_code(&stream, LZMA_FINISH);
        buffer_commit(&image, packed.size - stream.avail_out);
    }
    return status == LZMA_STREAM_END ? elf_file_copy(buffer_slice(&image), binary->path, NULL)
                                     : NULL;
}

/* In DWARF 5's .debug_sup, a supplement has the same id as the files that use it. */
static struct debug_link read_supplement_link(const struct elf_file *file)
{
    struct cursor cursor = section_contents(file, ".debug_sup");
    struct debug_link link = {0};
    bool standard = cursor.size > 0;
    if (standard) {
        cursor_take(&cursor, sizeof(uint16_t)); /* the version */
        link.is_own = cursor_u8(&cursor);
    } else {
        cursor = section_contents(file, ".gnu_debugaltlink");
    }
    link.name = cursor_string(&cursor);
    link.id.size = standard ? cursor_uleb128(&cursor) : cursor_remaining(&cursor);
    link.id.data = cursor_take(&cursor, link.id.size);
    return cursor.failed ? (struct debug_link){0} : link;
}

static bool is_supplement_with_id(const struct elf_file *file, struct slice id)
{
    struct debug_link link = read_supplement_link(file);
    return link.is_own && slice_equals(link.id, id);
}

struct elf_file *debug_file_supplement(struct finder *finder, const struct elf_file *file,
                                       struct error *error)
{
    struct debug_link link = read_supplement_link(file);
    if (!link.name) {
        error_set(error, "its DWARF refers to a supplement, but it names none");
        return NULL;
    }
    AUTO_BUFFER struct buffer id = {0};
    text_add_hex(&id, link.id.data, link.id.size);

    AUTO_PLACES struct places places = {0};
    const char *folder = *link.name == '/' ? "" : real_folder(&places.arena, file);
    finder_suggest(finder, &places, arena_format(&places.arena, "%s%s", folder, link.name), file);
    finder_suggest_debug_file(finder, &places, buffer_string(&id));
    vector_for_each (place, &places.list) {
        AUTO_ELF_FILE struct elf_file *candidate = place_map(place, NULL);
        if (candidate && (string_equals(candidate->build_id, buffer_string(&id)) ||
                          is_supplement_with_id(candidate, link.id)))
            return TAKE(candidate);
    }
    error_set(error, "its dwz supplement, %s, is missing or from another build", link.name);
    return finder_download(finder, DOWNLOAD_DEBUG_FILE, buffer_string(&id),
                           path_basename(link.name));
}
