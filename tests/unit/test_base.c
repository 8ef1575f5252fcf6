#include "unit.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/map.h"
#include "base/text.h"

#include <sys/stat.h>

TEST(numbers_that_do_not_fit_are_refused)
{
    uint64_t value;
    struct slice text = SLICE("18446744073709551616");
    assert_false(slice_take_decimal(&text, &value));
    assert_int_equal(text.size, 20);

    text = SLICE("0xFFFFFFFFFFFFFFFF]");
    assert_true(slice_take_hex(&text, &value) && value == UINT64_MAX && slice_is(text, "]"));
}

TEST(a_cursor_stays_failed)
{
    struct cursor cursor = cursor_over("\x7f\x01\x02", 3);
    assert_int_equal(cursor_sleb128(&cursor), -1);
    assert_int_equal(cursor_u32(&cursor), 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor.failed && cursor.position == 1);
}

TEST(a_map_keeps_the_rest_when_keys_are_removed)
{
    enum { KEYS = 5000, PAGE = 4096 };
    AUTO_MAP struct map map = {0};
    for (size_t key = 0; key < KEYS; key++)
        map_insert(&map, key * PAGE, NULL)->index = key;
    for (size_t key = 0; key < KEYS; key += 3)
        map_remove(&map, key * PAGE);
    for (size_t key = 0; key < KEYS; key++) {
        const struct map_entry *entry = map_find(&map, key * PAGE);
        assert_true(key % 3 == 0 ? !entry : entry && entry->index == key);
    }
}

TEST(escaping_spells_out_controls_and_bad_bytes)
{
    AUTO_BUFFER struct buffer out = {0};
    text_add_escaped(&out, SLICE("é\033\n\xc2\x9b\xed\xa0\x80\xc0"));
    assert_string_equal(out.data, "é\\x1b\\n\\u009b\\xed\\xa0\\x80\\xc0");
}

TEST(amounts_read_as_people_say_them)
{
    assert_string_equal(text_count(1234567, "frame").text, "1,234,567 frames");
    assert_string_equal(text_size(1).text, "1 byte");
    assert_string_equal(text_size(3 * GIB / 2).text, "1.5 GiB");
    assert_string_equal(text_duration(240).text, "0.2 s");
    assert_string_equal(text_duration(3 * HOUR_MS + 10 * MINUTE_MS).text, "3 h 10 min");
}

TEST(times_keep_their_zone_and_fraction)
{
    AUTO_ARENA struct arena arena = {0};
    int64_t time;
    assert_true(clock_parse("2024-05-01T14:00:00.25+02:00", &time));
    assert_string_equal(clock_format(&arena, time), "2024-05-01T12:00:00.250Z");
    assert_false(clock_parse("yesterday", &time));
}

TEST(a_fifo_or_a_device_is_not_opened)
{
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_int_equal(file_open_regular(AT_FDCWD, "fifo"), -1);
    assert_int_equal(file_open_regular(AT_FDCWD, "/dev/zero"), -1);
    assert_int_equal(errno, EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_that_do_not_fit_are_refused),
        cmocka_unit_test(a_cursor_stays_failed),
        cmocka_unit_test(a_map_keeps_the_rest_when_keys_are_removed),
        cmocka_unit_test(escaping_spells_out_controls_and_bad_bytes),
        cmocka_unit_test(amounts_read_as_people_say_them),
        cmocka_unit_test(times_keep_their_zone_and_fraction),
        cmocka_unit_test(a_fifo_or_a_device_is_not_opened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
