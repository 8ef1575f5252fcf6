#include "logs/parse/timestamp.h"

#include <time.h>

enum { LONGEST_TIMESTAMP = 64, FIRST_YEAR = 1970 - 1900, MILLISECOND_DIGITS = 3 };

/* strptime knows no zone by name. CST, IST and BST are missing because each stands for several. */
static const struct {
    const char *name, *offset;
} zones[] = {
    {"Z", "Z"},         {"UTC", "Z"},      {"GMT", "Z"},       {"WET", "Z"},
    {"WEST", "+01:00"}, {"CET", "+01:00"}, {"CEST", "+02:00"}, {"EET", "+02:00"},
    {"EEST", "+03:00"}, {"MSK", "+03:00"}, {"JST", "+09:00"},  {"KST", "+09:00"},
    {"EDT", "-04:00"},  {"EST", "-05:00"}, {"MDT", "-06:00"},  {"MST", "-07:00"},
    {"PDT", "-07:00"},  {"PST", "-08:00"},
};

/* strptime lets every month have 31 days. */
static bool is_in_calendar(const struct tm *date)
{
    struct tm day = {.tm_year = date->tm_year, .tm_mon = date->tm_mon, .tm_mday = date->tm_mday};
    timegm(&day);
    return date->tm_year >= FIRST_YEAR && day.tm_mday == date->tm_mday;
}

/* Returns what follows the date, or NULL. */
static const char *read_date(const char *text, struct tm *date)
{
    static const char *const layouts[] = {"%Y-%m-%dT%T", "%Y-%m-%d %T", "%Y/%m/%d %T",
                                          "%Y/%m/%d at %T", "%b %d %T %Y"};
    array_for_each (layout, layouts) {
        *date = (struct tm){0};
        const char *rest = strptime(text, *layout, date);
        if (rest && !char_is_digit(*rest) && is_in_calendar(date))
            return rest;
    }
    return NULL;
}

static struct slice take_milliseconds(struct slice *text)
{
    char separator = slice_at(*text, 0);
    if ((separator != '.' && separator != ',' && separator != ':') ||
        !char_is_digit(slice_at(*text, 1)))
        return SLICE("");
    *text = slice_from(*text, 1);
    return slice_head(slice_take_while(text, char_is_digit), MILLISECOND_DIGITS);
}

/* `text` ends with a NUL. An offset without minutes could be any negative number. */
static const char *read_zone(struct arena *arena, struct slice text)
{
    slice_skip_spaces(&text);
    struct tm zone = {0};
    const char *rest = strptime(text.data, "%z", &zone);
    if (rest && (size_t)(rest - text.data) >= strlen("+0100") && !char_is_digit(*rest)) {
        long minutes = labs(zone.tm_gmtoff) / 60;
        return arena_format(arena, "%c%02ld:%02ld", text.data[0], minutes / 60, minutes % 60);
    }
    struct slice name = slice_take_while(&text, char_is_letter);
    array_for_each (known, zones)
        if (slice_is(name, known->name))
            return known->offset;
    return "";
}

static const char *read_timestamp(struct arena *arena, struct slice text)
{
    char terminated[LONGEST_TIMESTAMP] = {0}, seconds[LONGEST_TIMESTAMP];
    memcpy(terminated, text.data, MIN(text.size, sizeof terminated - 1));
    struct tm date;
    const char *after = read_date(terminated, &date);
    if (!after)
        return NULL;
    struct slice rest = slice_of(after), fraction = take_milliseconds(&rest);
    strftime(seconds, sizeof seconds, "%Y-%m-%dT%T", &date);
    return arena_format(arena, "%s%s%.*s%s", seconds, fraction.size ? "." : "",
                        SLICE_ARGUMENTS(fraction), read_zone(arena, rest));
}

const char *timestamp_read(struct arena *arena, struct slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (!char_is_word(text.data[i]) || (i > 0 && char_is_word(text.data[i - 1])))
            continue;
        const char *timestamp = read_timestamp(arena, slice_from(text, i));
        if (timestamp)
            return timestamp;
    }
    return NULL;
}
