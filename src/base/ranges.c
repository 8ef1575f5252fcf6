#include "base/ranges.h"

#include "base/buffer.h"

#include <inttypes.h>

enum { LONGEST_TEXT = 60 };

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void add_range(struct buffer *text, uint64_t first, uint64_t last)
{
    if (text->size > LONGEST_TEXT) {
        if (!slice_ends_with(buffer_slice(text), "…"))
            buffer_add(text, ",…");
        return;
    }
    buffer_format(text, "%s%" PRIu64, text->size ? "," : "", first);
    if (last > first)
        buffer_format(text, "%c%" PRIu64, last - first == 1 ? ',' : '-', last);
}

const char *ranges_format(struct arena *arena, address_list *numbers)
{
    AUTO_BUFFER struct buffer text = {0};
    vector_sort(numbers, compare_numbers);
    for (size_t first = 0, last; first < numbers->count; first = last + 1) {
        last = first;
        while (last + 1 < numbers->count && numbers->items[last + 1] - numbers->items[last] <= 1)
            last++;
        add_range(&text, numbers->items[first], numbers->items[last]);
    }
    return arena_string(arena, text.data);
}

const char *ranges_format_gaps(struct arena *arena, address_list *numbers, uint64_t end)
{
    AUTO_BUFFER struct buffer text = {0};
    vector_sort(numbers, compare_numbers);
    uint64_t next = 0;
    vector_for_each (number, numbers) {
        if (*number > next)
            add_range(&text, next, *number - 1);
        next = *number + 1;
    }
    if (next < end)
        add_range(&text, next, end - 1);
    return arena_string(arena, text.data);
}
