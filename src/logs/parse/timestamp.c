#include "logs/parse/timestamp.h"

#include "base/clock.h"

#include <stdio.h>
#include <time.h>

enum {
    LONGEST_TIMESTAMP = 64,
    FIRST_YEAR = 1970 - 1900,
    LAST_YEAR = 2200 - 1900, /* nanoseconds since 1970 fit until then */
    LEAP_YEAR = 2000 - 1900,
    EPOCH_DIGITS = 10,
    SECOND_NS = 1000 * 1000 * 1000,
    LINE_LEAD = 48,
};

/* The last ones have no year, or do not say which is the month. They can still be put in order. */
static const char *const layouts[] = {
    "%Y-%m-%dT%T", "%Y-%m-%d %T",  "%Y/%m/%d %T", "%Y/%m/%d at %T", "%b %d %T %Y", "%b %d, %Y @ %T",
    "%b %d %T",    "%m/%d/%Y, %T", "%m/%d/%Y %T", "%d/%m/%Y, %T",   "%d/%m/%Y %T", "%d.%m.%Y %T",
};
enum { DATED_LAYOUTS = 6 };

struct date {
    struct tm fields;
    bool dated;
    struct slice fraction; /* its digits */
    char zone[sizeof "+01:00"];
    char text[LONGEST_TIMESTAMP];
};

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
    if (date->tm_year < FIRST_YEAR || date->tm_year > LAST_YEAR)
        return false;
    struct tm day = {.tm_year = date->tm_year, .tm_mon = date->tm_mon, .tm_mday = date->tm_mday};
    return date->tm_mday <= 28 || (timegm(&day) != -1 && day.tm_mday == date->tm_mday);
}

static struct slice take_fraction(struct slice *text)
{
    char separator = slice_at(*text, 0);
    if ((separator != '.' && separator != ',' && separator != ':') ||
        !char_is_digit(slice_at(*text, 1)))
        return SLICE("");
    *text = slice_from(*text, 1);
    return slice_take_while(text, char_is_digit);
}

/* An offset without minutes could be any negative number. */
static void read_zone(struct slice text, struct date *date)
{
    struct slice rest = text;
    long offset;
    if (clock_take_zone(&rest, &offset) && text.size - rest.size >= strlen("+0100") &&
        !char_is_digit(slice_at(rest, 0))) {
        unsigned long minutes = (unsigned long)labs(offset) / 60;
        snprintf(date->zone, sizeof date->zone, "%c%02lu:%02lu", text.data[0], minutes / 60 % 100,
                 minutes % 60);
        return;
    }
    struct slice name = slice_take_while(&text, char_is_letter);
    array_for_each (known, zones)
        if (slice_is(name, known->name))
            memcpy(date->zone, known->offset, strlen(known->offset));
}

static void read_after_seconds(struct slice rest, struct date *date)
{
    date->fraction = take_fraction(&rest);
    slice_skip_spaces(&rest);
    struct slice word = rest;
    word = slice_take_while(&word, char_is_letter);
    if (slice_is_any(word, WORDS("AM", "PM")))
        date->fields.tm_hour = date->fields.tm_hour % 12 + (slice_is(word, "PM") ? 12 : 0);
    else
        read_zone(rest, date);
}

/* Spares strptime most words: every layout has its first colon within a known distance. */
static bool could_be_date(struct slice text)
{
    char first = slice_at(text, 0);
    return (char_is_digit(first) || (first && strchr("JFMASOND", first))) &&
           memchr(text.data, ':', MIN(text.size, strlen("September 30, 2024 @ 12:")));
}

static bool read_date(struct slice text, struct date *date)
{
    if (!could_be_date(text))
        return false;
    *date = (struct date){0};
    memcpy(date->text, text.data, MIN(text.size, sizeof date->text - 1));
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        if (char_is_digit(text.data[0]) == (layouts[i][1] == 'b'))
            continue;
        date->fields = (struct tm){.tm_year = LEAP_YEAR};
        const char *rest = strptime(date->text, layouts[i], &date->fields);
        if (rest && !char_is_digit(*rest) && is_in_calendar(&date->fields)) {
            date->dated = i < DATED_LAYOUTS;
            read_after_seconds(slice_of(rest), date);
            return true;
        }
    }
    return false;
}

static bool starts_word(struct slice text, size_t offset)
{
    return offset == 0 || !char_is_word(text.data[offset - 1]);
}

const char *timestamp_read(struct arena *arena, struct slice text)
{
    struct date date;
    for (size_t i = 0; i < text.size; i++) {
        if (!starts_word(text, i) || !read_date(slice_from(text, i), &date) || !date.dated)
            continue;
        char seconds[LONGEST_TIMESTAMP];
        strftime(seconds, sizeof seconds, "%Y-%m-%dT%T", &date.fields);
        return arena_format(arena, "%s%s%.*s%s", seconds, date.fraction.size ? "." : "",
                            SLICE_ARGUMENTS(slice_head(date.fraction, 3)), date.zone);
    }
    return NULL;
}

static int64_t fraction_ns(struct slice digits)
{
    int64_t sum = 0, unit = SECOND_NS / 10;
    for (size_t i = 0; i < digits.size && unit > 0; i++, unit /= 10)
        sum += (digits.data[i] - '0') * unit;
    return sum;
}

/* Seconds since 1970 have had ten digits since 2001, so the length tells the unit. */
static struct moment moment_of_epoch(struct slice text)
{
    struct slice digits = slice_take_while(&text, char_is_digit);
    struct slice whole = slice_head(digits, EPOCH_DIGITS);
    int64_t seconds;
    if (digits.size < EPOCH_DIGITS || digits.size % 3 != EPOCH_DIGITS % 3 || digits.data[0] > '2' ||
        char_is_letter(slice_at(text, 0)) || !slice_take_signed(&whole, &seconds))
        return (struct moment){0};
    struct slice fraction = digits.size > EPOCH_DIGITS ? slice_from(digits, EPOCH_DIGITS)
                            : slice_skip(&text, ".")   ? slice_take_while(&text, char_is_digit)
                                                       : SLICE("");
    return (struct moment){seconds * SECOND_NS + fraction_ns(fraction), MOMENT_UTC};
}

struct moment moment_parse(struct slice text)
{
    struct date date;
    if (!read_date(text, &date))
        return moment_of_epoch(text);
    struct slice zone = slice_of(date.zone);
    long offset = 0;
    clock_take_zone(&zone, &offset);
    int64_t seconds = timegm(&date.fields) - offset;
    enum moment_kind kind = !date.dated ? MOMENT_RELATIVE : *date.zone ? MOMENT_UTC : MOMENT_LOCAL;
    return (struct moment){seconds * SECOND_NS + fraction_ns(date.fraction), kind};
}

struct moment moment_of_line(struct slice line)
{
    struct moment moment = {0};
    for (size_t i = 0; i < MIN(line.size, LINE_LEAD) && moment.kind == MOMENT_UNKNOWN; i++)
        if (starts_word(line, i) && (i <= 1 || could_be_date(slice_from(line, i))))
            moment = moment_parse(slice_from(line, i));
    return moment;
}

const char *moment_format(struct arena *arena, struct moment moment)
{
    char *text = moment.kind >= MOMENT_LOCAL
                     ? clock_format(arena, moment.ns / (SECOND_NS / SECOND_MS))
                     : NULL;
    if (text && moment.kind == MOMENT_LOCAL)
        text[strlen(text) - strlen("Z")] = '\0';
    return text;
}
