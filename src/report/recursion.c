#include "report/recursion.h"

enum { LONGEST_PERIOD = 32, FEWEST_ROUNDS = 3 };

bool frames_are_alike(const struct frame *a, const struct frame *b)
{
    if (a->line != b->line || !string_equals(a->function, b->function))
        return false;
    return a->function || (a->address.value == b->address.value &&
                           a->module_offset.value == b->module_offset.value);
}

/* A compiler may inline a recursion into itself, so that one round on the stack holds several. */
static size_t shortest_period(const struct frame *round, size_t length)
{
    for (size_t period = 1; period < length; period++) {
        size_t end = period;
        while (length % period == 0 && end < length &&
               frames_are_alike(&round[end], &round[end - period]))
            end++;
        if (end == length)
            return period;
    }
    return length;
}

struct repetition frames_repetition_at(const frame_list *frames, size_t index)
{
    const struct frame *first = &frames->items[index];
    size_t left = frames->count - index;
    if (first->recursion.frames > 0 && first->recursion.times > 1) {
        size_t span = MIN((size_t)first->recursion.frames, left);
        size_t period = span <= LONGEST_PERIOD ? shortest_period(first, span) : span;
        int64_t times = MIN(first->recursion.times, INT64_MAX / LONGEST_PERIOD);
        return (struct repetition){period, span, times * (int64_t)(span / period)};
    }

    for (size_t period = 1; period <= LONGEST_PERIOD && FEWEST_ROUNDS * period <= left; period++) {
        if (first[period - 1].recursion.times)
            break; /* a folded repetition begins there, and stands for more than these frames */
        size_t span = period;
        while (span < left && !first[span].recursion.times &&
               frames_are_alike(&first[span], &first[span - period]))
            span++;
        size_t rounds = span / period;
        if (rounds >= FEWEST_ROUNDS)
            return (struct repetition){period, rounds * period, (int64_t)rounds};
    }
    return (struct repetition){0};
}

struct repetition frames_deepest_repetition(const frame_list *frames, size_t *index)
{
    struct repetition deepest = {0};
    for (size_t i = 0; i < frames->count;) {
        struct repetition here = frames_repetition_at(frames, i);
        if (here.times > deepest.times) {
            deepest = here;
            *index = i;
        }
        i += MAX(here.span, 1U);
    }
    return deepest;
}
