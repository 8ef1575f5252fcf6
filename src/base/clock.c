#include "base/clock.h"

#include <limits.h>

enum { MS_NS = 1000 * 1000 };

int64_t timespec_ms(struct timespec time)
{
    return (int64_t)time.tv_sec * SECOND_MS + time.tv_nsec / MS_NS;
}

static int64_t clock_read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return timespec_ms(now);
}

int64_t clock_monotonic_ms(void)
{
    return clock_read_ms(CLOCK_MONOTONIC);
}

int64_t clock_epoch_ms(void)
{
    return clock_read_ms(CLOCK_REALTIME);
}

int clock_ms_until(int64_t deadline)
{
    int64_t left = deadline - clock_monotonic_ms();
    return left < 0 ? 0 : (int)MIN(left, INT_MAX);
}

void clock_sleep_ms(int64_t duration)
{
    struct timespec left = {duration / SECOND_MS, duration % SECOND_MS * MS_NS};
    TEMP_FAILURE_RETRY(nanosleep(&left, &left));
}

char *clock_format(struct arena *arena, int64_t epoch_ms)
{
    time_t seconds = epoch_ms / SECOND_MS;
    int fraction = (int)(epoch_ms % SECOND_MS);
    struct tm date;
    char text[64];
    if (!gmtime_r(&seconds, &date) || !strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &date))
        return NULL;
    return fraction > 0 ? arena_format(arena, "%s.%03dZ", text, fraction)
                        : arena_format(arena, "%sZ", text);
}

static bool take_two_digits(struct slice *text, long *value)
{
    if (!char_is_digit(slice_at(*text, 0)) || !char_is_digit(slice_at(*text, 1)))
        return false;
    *value = (text->data[0] - '0') * 10 + text->data[1] - '0';
    *text = slice_from(*text, 2);
    return true;
}

/* strptime() has "%z" for this, but not in every C library. */
bool clock_take_zone(struct slice *text, long *offset)
{
    struct slice rest = *text;
    long hours = 0, minutes = 0;
    slice_skip_spaces(&rest);
    bool is_west = slice_skip(&rest, "-");
    if (is_west || slice_skip(&rest, "+")) {
        if (!take_two_digits(&rest, &hours))
            return false;
        slice_skip(&rest, ":");
        if ((char_is_digit(slice_at(rest, 0)) && !take_two_digits(&rest, &minutes)) ||
            minutes >= 60)
            return false;
    } else if (!slice_skip(&rest, "Z")) {
        return false;
    }
    *offset = (is_west ? -60 : 60) * (hours * 60 + minutes);
    *text = rest;
    return true;
}

bool clock_parse(const char *text, int64_t *epoch_ms)
{
    struct tm date = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &date) : NULL;
    if (!rest)
        return false;

    int64_t fraction = 0;
    if (*rest == '.')
        for (int64_t unit = SECOND_MS / 10; char_is_digit(*++rest); unit /= 10)
            fraction += (*rest - '0') * unit;

    struct slice zone = slice_of(rest);
    long offset = 0;
    if (zone.size > 0 && !clock_take_zone(&zone, &offset))
        return false;
    *epoch_ms = ((int64_t)timegm(&date) - offset) * SECOND_MS + fraction;
    return true;
}
