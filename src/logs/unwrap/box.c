#include "logs/unwrap/box.h"

enum { DRAWING_SIZE = 3 }; /* in UTF-8 */

static const char *const sides[] = {"│", "┃", "║", NULL};
static const char *const corners[] = {"┌", "└", "╭", "╰", "┏", "┗", "╔", "╚", "├", "┣", "╠", NULL};

static struct slice last_drawing(struct slice text)
{
    return slice_from(text, text.size - MIN(text.size, DRAWING_SIZE));
}

/* The block of box-drawing characters, U+2500 to U+257F. */
static bool is_drawing(struct slice character)
{
    return slice_starts_with_any(character, WORDS("\xe2\x94", "\xe2\x95"));
}

bool box_split(struct slice line, struct box_line *parts)
{
    line = slice_trim_end(line);
    const char *first = memchr(line.data, '\xe2', line.size);
    if (!first || !is_drawing(last_drawing(line)))
        return false;
    struct slice rest = slice_between(first, line.data + line.size);
    *parts = (struct box_line){slice_between(line.data, first), slice_head(rest, 0)};
    if (slice_starts_with_any(rest, corners))
        return true;

    size_t boxes = 0;
    for (; rest.size >= (size_t)2 * DRAWING_SIZE && slice_starts_with_any(rest, sides) &&
           slice_is_any(last_drawing(rest), sides);
         boxes++) {
        rest = slice_from(slice_head(rest, rest.size - DRAWING_SIZE), DRAWING_SIZE);
        rest = slice_trim_end(rest);
        slice_skip(&rest, " ");
    }
    parts->inside = rest;
    return boxes > 0;
}
