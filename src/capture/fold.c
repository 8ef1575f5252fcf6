#include "capture/fold.h"

enum {
    PERIOD_LIMIT = 64,
    FEWEST_TIMES = 4,
    FEWEST_FRAMES = 12,
    INNER_FRAMES_KEPT = 1024,
    OUTER_FRAMES_KEPT = 512,
};

/* The repetition that starts at `first` and covers the most frames; or just that frame. */
static struct fold fold_at(const uint64_t *keys, size_t count, size_t first)
{
    struct fold best = {.first = first, .length = 1, .times = 1};
    for (size_t period = 1; period <= PERIOD_LIMIT && first + period < count; period++) {
        size_t end = first + period;
        while (end < count && keys[end] == keys[end - period])
            end++;
        size_t times = (end - first) / period;
        if (times >= FEWEST_TIMES && times * period >= FEWEST_FRAMES &&
            times * period > best.times * best.length)
            best = (struct fold){.first = first, .length = period, .times = times};
    }
    return best;
}

static void omit_middle(fold_list *folds)
{
    size_t inner = 0, outer = folds->count;
    for (size_t kept = 0; inner < outer && kept < INNER_FRAMES_KEPT;)
        kept += folds->items[inner++].length;
    for (size_t kept = 0; outer > inner && kept < OUTER_FRAMES_KEPT;)
        kept += folds->items[--outer].length;
    if (inner == outer)
        return;
    folds->items[inner - 1].omitted_after = folds->items[outer].first - folds->items[inner].first;
    vector_remove(folds, inner, outer - inner);
}

fold_list fold_frames(const uint64_t *keys, size_t count)
{
    fold_list folds = {0};
    for (size_t first = 0; first < count;) {
        struct fold fold = fold_at(keys, count, first);
        vector_append(NULL, &folds, fold);
        first += fold.length * fold.times;
    }
    omit_middle(&folds);
    return folds;
}
