#include "symbols/dwarf/line_header.h"

#include <dwarf.h>

static void add_path(listed_paths *paths, struct dwarf_value name, uint64_t directory)
{
    *vector_push(NULL, paths) = (struct listed_path){name, directory, NOTHING};
}

/* Before DWARF 5: strings up to an empty one, numbered from 1. A file has three numbers too. */
static void read_old_paths(struct cursor *cursor, listed_paths *paths, bool are_files)
{
    add_path(paths, (struct dwarf_value){0}, 0);
    for (const char *name; *(name = cursor_string(cursor));) {
        add_path(paths, (struct dwarf_value){.form = DW_FORM_string, .text = name},
                 are_files ? cursor_uleb128(cursor) : 0);
        if (are_files) {
            cursor_uleb128(cursor); /* its time */
            cursor_uleb128(cursor); /* its size */
        }
    }
}

/* From DWARF 5: a description of the fields, and then the records. */
static void read_paths(struct cursor *cursor, listed_paths *paths, struct dwarf_format format)
{
    struct {
        uint64_t content, form;
    } fields[UINT8_MAX];
    uint8_t field_count = cursor_u8(cursor);
    for (uint8_t i = 0; i < field_count; i++) {
        fields[i].content = cursor_uleb128(cursor);
        fields[i].form = cursor_uleb128(cursor);
    }

    uint64_t count = cursor_uleb128(cursor);
    cursor->failed |= count > cursor_remaining(cursor);
    for (; count > 0 && !cursor->failed; count--) {
        struct dwarf_value name = {0}, directory = {0};
        for (uint8_t i = 0; i < field_count; i++) {
            struct dwarf_value value = form_read(cursor, fields[i].form, format);
            if (fields[i].content == DW_LNCT_path)
                name = value;
            else if (fields[i].content == DW_LNCT_directory_index)
                directory = value;
        }
        add_path(paths, name, directory.number);
    }
}

static bool read_fields(struct line_header *header, struct cursor *bytes)
{
    struct dwarf_format *format = &header->format;
    format->version = cursor_u16(bytes);
    if (format->version >= 5)
        cursor_take(bytes, 2); /* the sizes of an address, as in the unit, and of a segment */
    struct cursor fields = cursor_split(bytes, form_read_word(bytes, format->offset_size));
    header->program = *bytes;

    header->instruction_size = cursor_u8(&fields);
    cursor_take(&fields, format->version >= 4 ? 2 : 1); /* operations in one, and is_stmt */
    header->line_base = (int8_t)cursor_u8(&fields);
    header->line_range = cursor_u8(&fields);
    header->first_special_opcode = cursor_u8(&fields);
    header->operand_counts = cursor_take(&fields, header->first_special_opcode - UINT64_C(1));
    if (format->version >= 5) {
        read_paths(&fields, &header->directories, *format);
        read_paths(&fields, &header->files, *format);
    } else {
        read_old_paths(&fields, &header->directories, false);
        read_old_paths(&fields, &header->files, true);
    }
    return !fields.failed && format->version >= 2 && format->version <= 5 && header->line_range;
}

bool line_header_read(struct line_header *header, const struct dwarf_unit *unit)
{
    *header = (struct line_header){.unit = unit,
                                   .format = unit->format,
                                   .offset = entry_value(&unit->root, ATTRIBUTE_LINES).number};
    if (!entry_has(&unit->root, ATTRIBUTE_LINES))
        return false;
    struct section_unit extent;
    if (section_read_unit(&unit->file->sections[SECTION_LINES], header->offset, &extent)) {
        header->format.offset_size = extent.offset_size;
        if (read_fields(header, &extent.bytes))
            return true;
    }
    return dwarf_file_damaged(unit->file, SECTION_LINES, header->offset);
}

void line_header_free(struct line_header *header)
{
    vector_free(&header->directories);
    vector_free(&header->files);
}

/* Continues the path that begins at `start`; an absolute part takes its place. */
static void add_path_part(struct buffer *text, size_t start, const char *part)
{
    if (!part || !*part)
        return;
    if (*part == '/')
        buffer_truncate(text, start);
    if (text->size > start && text->data[text->size - 1] != '/')
        buffer_add_char(text, '/');
    buffer_add(text, part);
}

uint32_t line_header_file(struct line_header *header, uint64_t number, struct table_draft *draft)
{
    if (number >= header->files.count)
        return NOTHING;
    struct listed_path *file = &header->files.items[number];
    if (file->text != NOTHING)
        return file->text;

    const struct dwarf_unit *unit = header->unit;
    const char *name = unit_string(unit, file->name);
    if (!name)
        return NOTHING;
    struct buffer *text = &draft->text;
    size_t start = text->size;
    /* From DWARF 5, the first directory is the compiler's own. */
    if (header->format.version < 5 || file->directory != 0)
        add_path_part(text, start,
                      unit_string(unit, entry_value(&unit->root, ATTRIBUTE_DIRECTORY)));
    if (file->directory < header->directories.count)
        add_path_part(text, start,
                      unit_string(unit, header->directories.items[file->directory].name));
    add_path_part(text, start, name);
    buffer_add_char(text, '\0');
    return file->text = (uint32_t)start;
}
