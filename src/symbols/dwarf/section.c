#include "symbols/dwarf/section.h"

#include "base/isal.h"
#include "base/memory.h"

#include <sys/mman.h>
#include <zstd.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

#define LENGTH_64_BIT UINT32_MAX

enum {
    /* Deflate cannot do better than this, and on DWARF zstd does not. */
    EXPANSION_LIMIT = 1032,
    /* A saved state takes 85 KiB, and this much inflates in 5 ms. */
    CHECKPOINT_INTERVAL = 2 * MIB,
    /* What is skipped is inflated in pieces that stay in the CPU's cache. */
    SKIP_SIZE = 256 * KIB,
};

struct inflation {
    struct inflate_state state;
    uint64_t position;
    VECTOR(struct inflate_state *) checkpoints; /* one for each interval that has been reached */
    const char *released;                       /* the input before this has been let go */
    struct buffer window;
    struct section_unit unit; /* what the window holds */
    uint64_t unit_offset;
};

static void read_compression_header(struct section *section, bool is_64_bit)
{
    struct cursor header = cursor_over(section->stored.data, section->stored.size);
    size_t word = is_64_bit ? sizeof(uint64_t) : sizeof(uint32_t);
    uint32_t type = (uint32_t)cursor_unsigned(&header, word);
    section->size = cursor_unsigned(&header, word);
    cursor_take(&header, word); /* the alignment */
    section->stored = slice_from(section->stored, header.position);
    section->encoding = type == ELFCOMPRESS_ZSTD ? SECTION_ZSTD : SECTION_ZLIB;
    section->damaged = header.failed || (type != ELFCOMPRESS_ZLIB && type != ELFCOMPRESS_ZSTD);
}

/* The older form: "ZLIB", and the size in big-endian. */
static void read_zdebug_header(struct section *section)
{
    section->damaged = !slice_skip(&section->stored, "ZLIB");
    struct cursor header = cursor_over(section->stored.data, section->stored.size);
    section->size = __builtin_bswap64(cursor_u64(&header));
    section->stored = slice_from(section->stored, header.position);
    section->encoding = SECTION_ZLIB;
}

static const struct elf_section *find_section(const struct elf_file *file, const char *name)
{
    static const struct {
        const char *prefix, *suffix;
    } spellings[] = {{".debug_", ""}, {".zdebug_", ""}, {".debug_", ".dwo"}};

    /* Split DWARF may give each type a section of the same name; the code's is the last. */
    array_for_each (spelling, spellings) {
        for (size_t i = file->sections.count; i-- > 0;) {
            const struct elf_section *section = &file->sections.items[i];
            struct slice rest = slice_of(section->name);
            if (section->bytes.size > 0 && slice_skip(&rest, spelling->prefix) &&
                slice_skip(&rest, name) && slice_is(rest, spelling->suffix))
                return section;
        }
    }
    return NULL;
}

struct section section_open(const struct elf_file *file, const char *name)
{
    const struct elf_section *found = find_section(file, name);
    if (!found)
        return (struct section){0};

    struct section section = {
        .stored = found->bytes, .size = found->bytes.size, .mapped = file->mapped};
    if (found->header.sh_flags & SHF_COMPRESSED)
        read_compression_header(&section, file->header.e_ident[EI_CLASS] == ELFCLASS64);
    else if (slice_starts_with(slice_of(found->name), ".zdebug_"))
        read_zdebug_header(&section);
    if (section.damaged || section.size / EXPANSION_LIMIT > section.stored.size)
        return (struct section){.damaged = true};
    return section;
}

void section_close(struct section *section)
{
    if (section->inflation) {
        vector_for_each (checkpoint, &section->inflation->checkpoints)
            free(*checkpoint);
        vector_free(&section->inflation->checkpoints);
        buffer_free(&section->inflation->window);
    }
    free(section->inflation);
    free(section->expanded);
}

static void start_inflating(const struct section *section, struct inflate_state *state)
{
    isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    state->next_in = (uint8_t *)section->stored.data;
}

/* Returns how many bytes came out. */
static uint32_t inflate_piece(struct section *section, struct inflate_state *state, char *into,
                              uint32_t size)
{
    struct slice input =
        slice_from(section->stored, (size_t)((char *)state->next_in - section->stored.data));
    state->avail_in = (uint32_t)MIN(input.size, GIB);
    state->next_out = (uint8_t *)into;
    state->avail_out = size;
    bool sound = isal_inflate(state) == ISAL_DECOMP_OK;
    section->damaged |= !sound || state->avail_out > 0;
    section->work += size;
    return size - MIN(state->avail_out, size);
}

static uint64_t inflate_whole(struct section *section)
{
    AUTO_FREE struct inflate_state *state = xmalloc(sizeof *state);
    start_inflating(section, state);
    uint64_t done = 0;
    for (bool more = true; more && done < section->size;) {
        uint32_t wanted = (uint32_t)MIN(section->size - done, CHECKPOINT_INTERVAL);
        uint32_t size = inflate_piece(section, state, section->expanded + done, wanted);
        done += size;
        more = size == wanted;
    }
    return done;
}

static uint64_t unzstd_whole(struct section *section)
{
    size_t size = ZSTD_decompress(section->expanded, section->size, section->stored.data,
                                  section->stored.size);
    section->damaged |= size != section->size;
    section->work += section->size;
    return ZSTD_isError(size) ? 0 : size;
}

struct slice section_bytes(struct section *section)
{
    if (section->encoding == SECTION_PLAIN)
        return section->stored;
    if (!section->expanded) {
        section->expanded = xmalloc(section->size + 1);
        section->size =
            section->encoding == SECTION_ZLIB ? inflate_whole(section) : unzstd_whole(section);
    }
    return (struct slice){section->expanded, section->size};
}

struct cursor section_cursor(struct section *section, uint64_t offset)
{
    struct slice bytes = section_bytes(section);
    struct cursor cursor = cursor_over(bytes.data, bytes.size);
    cursor_seek(&cursor, offset);
    return cursor;
}

/* Keeps the pages of a large file from counting as this process's memory once they are read. */
static void release_input(const struct section *section)
{
    struct inflation *inflation = section->inflation;
    uintptr_t page = (uintptr_t)getpagesize();
    const char *start = inflation->released + -(uintptr_t)inflation->released % page;
    const char *end = (const char *)inflation->state.next_in;
    end -= (uintptr_t)end % page;
    if (section->mapped && start < end) {
        madvise((void *)start, (size_t)(end - start), MADV_DONTNEED);
        inflation->released = end;
    }
}

static void save_checkpoint(struct section *section)
{
    struct inflation *inflation = section->inflation;
    struct inflate_state *copy = xmalloc(sizeof *copy);
    *copy = inflation->state;
    vector_append(NULL, &inflation->checkpoints, copy);
    release_input(section);
}

/* Fills the window with the next `size` bytes of the stream. */
static bool inflate_window(struct section *section, uint64_t size)
{
    struct inflation *inflation = section->inflation;
    buffer_truncate(&inflation->window, 0);
    while (inflation->window.size < size) {
        uint32_t wanted =
            (uint32_t)MIN(size - inflation->window.size,
                          CHECKPOINT_INTERVAL - inflation->position % CHECKPOINT_INTERVAL);
        char *into = buffer_reserve(&inflation->window, wanted);
        uint32_t done = inflate_piece(section, &inflation->state, into, wanted);
        buffer_commit(&inflation->window, done);
        inflation->position += done;
        if (done < wanted) {
            /* Nothing can be read past here, and a failed state is of no more use. */
            section->size = MIN(section->size, EXCHANGE(inflation->position, UINT64_MAX));
            return false;
        }
        if (inflation->position == inflation->checkpoints.count * CHECKPOINT_INTERVAL)
            save_checkpoint(section);
    }
    return true;
}

static bool inflate_seek(struct section *section, uint64_t offset)
{
    struct inflation *inflation = section->inflation;
    size_t nearest = MIN(offset / CHECKPOINT_INTERVAL, inflation->checkpoints.count - 1);
    if (inflation->position > offset || inflation->position < nearest * CHECKPOINT_INTERVAL) {
        inflation->state = *inflation->checkpoints.items[nearest];
        inflation->position = nearest * CHECKPOINT_INTERVAL;
    }
    while (inflation->position < offset)
        if (!inflate_window(section, MIN(offset - inflation->position, SKIP_SIZE)))
            return false;
    return true;
}

/* A cursor over exactly these bytes, or a failed one. */
static struct cursor read_span(struct section *section, uint64_t offset, uint64_t size)
{
    if (!section->inflation || section->expanded) {
        struct cursor whole = section_cursor(section, offset);
        return cursor_split(&whole, size);
    }
    if (offset > section->size || size > section->size - offset || !inflate_seek(section, offset) ||
        !inflate_window(section, size))
        return (struct cursor){.failed = true};
    return cursor_over(buffer_string(&section->inflation->window), size);
}

static bool read_unit(struct section *section, uint64_t offset, struct section_unit *unit)
{
    *unit = (struct section_unit){.offset_size = 4, .start = offset + 4};
    struct cursor field = read_span(section, offset, 4);
    uint64_t length = cursor_u32(&field);
    if (length == LENGTH_64_BIT) {
        field = read_span(section, unit->start, 8);
        length = cursor_u64(&field);
        unit->offset_size = 8;
        unit->start += 8;
    }
    unit->bytes = field.failed ? field : read_span(section, unit->start, length);
    unit->end = unit->start + length;
    section->work += unit->bytes.size;
    return !unit->bytes.failed;
}

bool section_read_unit(struct section *section, uint64_t offset, struct section_unit *unit)
{
    if (section->encoding != SECTION_ZLIB || section->expanded)
        return read_unit(section, offset, unit);

    if (!section->inflation) {
        section->inflation = heap_new(struct inflation);
        section->inflation->released = section->stored.data;
        start_inflating(section, &section->inflation->state);
        save_checkpoint(section);
    }
    struct inflation *inflation = section->inflation;
    if (!inflation->unit.start || inflation->unit_offset != offset) {
        read_unit(section, offset, &inflation->unit);
        inflation->unit_offset = offset;
    }
    *unit = inflation->unit;
    return !unit->bytes.failed;
}
