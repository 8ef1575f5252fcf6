#include "base/maps_line.h"

#include <sys/sysmacros.h>

/* "7f31c2a00000-7f31c2e00000", or "00:2d". */
static bool take_hex_pair(struct slice *line, uint64_t *first, const char *separator,
                          uint64_t *second)
{
    slice_skip_spaces(line);
    return slice_take_hex(line, first) && slice_skip(line, separator) &&
           slice_take_hex(line, second);
}

bool maps_line_parse(struct slice line, struct maps_line *mapping)
{
    *mapping = (struct maps_line){0};
    if (!take_hex_pair(&line, &mapping->start, "-", &mapping->end) || !slice_skip_spaces(&line))
        return false;

    struct slice permissions = slice_take_word(&line);
    if (permissions.size != sizeof mapping->permissions - 1)
        return false;
    memcpy(mapping->permissions, permissions.data, permissions.size);

    uint64_t major, minor;
    if (!slice_skip_spaces(&line) || !slice_take_hex(&line, &mapping->offset) ||
        !take_hex_pair(&line, &major, ":", &minor) || !slice_skip_spaces(&line) ||
        !slice_take_decimal(&line, &mapping->inode))
        return false;
    mapping->device = makedev(major, minor);

    slice_skip_spaces(&line);
    mapping->deleted = slice_drop_suffix(&line, " (deleted)");
    mapping->path = line;
    return true;
}
