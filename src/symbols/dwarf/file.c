#include "symbols/dwarf/file.h"

#include "base/memory.h"
#include "symbols/files/debug_file.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const section_names[SECTION_COUNT] = {
    [SECTION_INFO] = "info",
    [SECTION_ABBREVIATIONS] = "abbrev",
    [SECTION_LINES] = "line",
    [SECTION_STRINGS] = "str",
    [SECTION_LINE_STRINGS] = "line_str",
    [SECTION_STRING_OFFSETS] = "str_offsets",
    [SECTION_ADDRESSES] = "addr",
    [SECTION_RANGES] = "ranges",
    [SECTION_RANGE_LISTS] = "rnglists",
    [SECTION_UNIT_RANGES] = "aranges",
    [SECTION_PACKAGE_INDEX] = "cu_index",
};

struct dwarf_file *dwarf_file_open(struct elf_file *elf, struct finder *finder)
{
    struct dwarf_file *file = heap_new(struct dwarf_file);
    file->elf = elf;
    file->finder = finder;
    if (elf->header.e_ident[EI_DATA] != ELFDATA2LSB) {
        dwarf_file_complain(file, "big-endian DWARF is not supported");
        return file;
    }
    for (size_t i = 0; i < SECTION_COUNT; i++)
        file->sections[i] = section_open(elf, section_names[i]);
    return file;
}

struct dwarf_file *dwarf_file_open_child(struct dwarf_file *parent, struct elf_file *elf)
{
    if (!elf)
        return NULL;
    struct dwarf_file *child = dwarf_file_open(elf, parent->finder);
    child->parent = parent;
    return child;
}

void dwarf_file_close(struct dwarf_file *file)
{
    if (!file)
        return;
    dwarf_file_close(file->supplement);
    dwarf_file_close(file->package);
    array_for_each (section, file->sections)
        section_close(section);
    if (file->parent)
        elf_file_close(file->elf);
    map_free(&file->abbreviations);
    arena_free(&file->arena);
    free(file);
}

struct dwarf_file *dwarf_file_supplement(struct dwarf_file *file)
{
    if (!EXCHANGE(file->supplement_sought, true) && !file->parent) {
        struct error error;
        file->supplement =
            dwarf_file_open_child(file, debug_file_supplement(file->finder, file->elf, &error));
        if (!file->supplement)
            dwarf_file_complain(file, "%s", error.message);
    }
    return file->supplement;
}

const char *dwarf_file_string(struct dwarf_file *file, enum section_name section, uint64_t offset)
{
    struct slice strings = section_bytes(&file->sections[section]);
    /* A NUL at the end of the section ends every string in it. */
    if (offset < strings.size && (strings.data[strings.size - 1] == '\0' ||
                                  memchr(strings.data + offset, '\0', strings.size - offset)))
        return strings.data + offset;
    dwarf_file_damaged(file, section, offset);
    return NULL;
}

bool dwarf_file_complain(struct dwarf_file *file, const char *format, ...)
{
    struct error *problem = &(file->parent ?: file)->problem;
    if (*problem->message)
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->message, sizeof problem->message, format, arguments);
    va_end(arguments);
    return error_add_context(problem, "%s", file->elf->path);
}

bool dwarf_file_damaged(struct dwarf_file *file, enum section_name section, uint64_t offset)
{
    if (file->sections[section].damaged)
        return dwarf_file_complain(file, "the compressed data of .debug_%s is damaged",
                                   section_names[section]);
    return dwarf_file_complain(file, "damaged DWARF at offset 0x%" PRIx64 " of .debug_%s", offset,
                               section_names[section]);
}

const char *dwarf_file_problem(struct dwarf_file *file)
{
    for (enum section_name section = 0; section < SECTION_COUNT; section++)
        if (file->sections[section].damaged)
            dwarf_file_damaged(file, section, 0);
    return *file->problem.message ? file->problem.message : NULL;
}
