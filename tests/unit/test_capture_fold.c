#include "unit.h"

#include "base/memory.h"
#include "capture/fold.h"

static fold_list fold_letters(const char *letters)
{
    AUTO_FREE uint64_t *keys = xcalloc(strlen(letters) + 1, sizeof *keys);
    for (size_t i = 0; letters[i]; i++)
        keys[i] = (uint64_t)letters[i];
    return fold_frames(keys, strlen(letters));
}

TEST(short_repeats_stay)
{
    AUTO_VECTOR fold_list folds = fold_letters("xababay");
    assert_int_equal(folds.count, 7);
}

TEST(the_widest_repeat_wins)
{
    AUTO_VECTOR fold_list folds =
        fold_letters("xaaaaaaaaaaaabaaaaaaaaaaaabaaaaaaaaaaaabaaaaaaaaaaaaby");
    assert_int_equal(folds.count, 3);
    assert_int_equal(folds.items[1].length, 13);
    assert_int_equal(folds.items[1].times, 4);
}

TEST(an_irregular_stack_keeps_both_ends)
{
    enum { COUNT = 10000 };
    AUTO_FREE uint64_t *keys = xcalloc(COUNT, sizeof *keys);
    for (size_t i = 0; i < COUNT; i++)
        keys[i] = i;
    AUTO_VECTOR fold_list folds = fold_frames(keys, COUNT);
    size_t accounted = 0;
    vector_for_each (fold, &folds)
        accounted += fold->length * fold->times + fold->omitted_after;
    assert_int_equal(accounted, COUNT);
    assert_true(folds.count < COUNT / 2);
    assert_int_equal(folds.items[0].first, 0);
    assert_int_equal(vector_last(&folds)->first, COUNT - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_repeats_stay),
        cmocka_unit_test(the_widest_repeat_wins),
        cmocka_unit_test(an_irregular_stack_keeps_both_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
