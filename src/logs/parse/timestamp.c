#include "logs/parse/timestamp.h"

#include "logs/parse/pattern.h"

enum { FIRST_YEAR = 1970, LAST_YEAR = 9999, MILLISECOND_DIGITS = 3 };

struct date {
    uint64_t year, month, day, hour, minute, second;
    struct slice rest;
};

static const char *const months[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

/* CST, IST and BST are missing because each stands for several zones. */
static const struct {
    const char *name, *offset;
} zones[] = {
    {"Z", "Z"},         {"UTC", "Z"},      {"GMT", "Z"},       {"WET", "Z"},
    {"WEST", "+01:00"}, {"CET", "+01:00"}, {"CEST", "+02:00"}, {"EET", "+02:00"},
    {"EEST", "+03:00"}, {"MSK", "+03:00"}, {"JST", "+09:00"},  {"KST", "+09:00"},
    {"EDT", "-04:00"},  {"EST", "-05:00"}, {"MDT", "-06:00"},  {"MST", "-07:00"},
    {"PDT", "-07:00"},  {"PST", "-08:00"},
};

static bool read_numeric(struct slice text, struct date *date)
{
    struct match match;
    if (!pattern_match_any(text,
                           WORDS("%d-%d-%dT%d:%d:%d", "%d-%d-%d %d:%d:%d", "%d/%d/%d %d:%d:%d",
                                 "%d/%d/%d at %d:%d:%d"),
                           &match))
        return false;
    *date = (struct date){match.number[0], match.number[1], match.number[2], match.number[3],
                          match.number[4], match.number[5], match.rest};
    return true;
}

static bool read_ctime(struct slice text, struct date *date)
{
    struct match match;
    if (!pattern_match(text, "%w %d %d:%d:%d %d", &match))
        return false;
    *date =
        (struct date){match.number[5], 0,         match.number[1], match.number[2], match.number[3],
                      match.number[4], match.rest};
    for (size_t i = 0; i < COUNT_OF(months); i++)
        if (slice_is(match.text[0], months[i]))
            date->month = i + 1;
    return true;
}

static bool is_valid(const struct date *date)
{
    return date->year >= FIRST_YEAR && date->year <= LAST_YEAR && date->month >= 1 &&
           date->month <= 12 && date->day >= 1 && date->day <= 31 && date->hour < 24 &&
           date->minute < 60 && date->second <= 60;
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

static const char *read_zone(struct arena *arena, struct slice text)
{
    text = slice_trim(text);
    char sign = slice_at(text, 0);
    if (sign == '+' || sign == '-') {
        text = slice_from(text, 1);
        struct slice digits = slice_take_while(&text, char_is_digit);
        struct slice minutes =
            slice_skip(&text, ":") ? slice_take_while(&text, char_is_digit) : slice_from(digits, 2);
        if (digits.size < 2 || minutes.size != 2)
            return "";
        return arena_format(arena, "%c%.2s:%.2s", sign, digits.data, minutes.data);
    }
    struct slice name = slice_take_while(&text, char_is_letter);
    array_for_each (zone, zones)
        if (slice_is(name, zone->name))
            return zone->offset;
    return "";
}

const char *timestamp_read(struct arena *arena, struct slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (!char_is_word(text.data[i]) || (i > 0 && char_is_word(text.data[i - 1])))
            continue;
        struct slice word = slice_from(text, i);
        struct date date;
        if (!(read_numeric(word, &date) || read_ctime(word, &date)) || !is_valid(&date))
            continue;
        struct slice fraction = take_milliseconds(&date.rest);
        return arena_format(arena, "%d-%02d-%02dT%02d:%02d:%02d%s%.*s%s", (int)date.year,
                            (int)date.month, (int)date.day, (int)date.hour, (int)date.minute,
                            (int)date.second, fraction.size ? "." : "", SLICE_ARGUMENTS(fraction),
                            read_zone(arena, date.rest));
    }
    return NULL;
}
