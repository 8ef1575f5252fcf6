#include "base/clock.h"

#include <limits.h>
#include <time.h>

enum { MS_NS = 1000 * 1000 };

static int64_t clock_read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * SECOND_MS + now.tv_nsec / MS_NS;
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

    struct tm zone = {0};
    if (*rest && !strptime(rest, "%z", &zone))
        return false;
    *epoch_ms = ((int64_t)timegm(&date) - zone.tm_gmtoff) * SECOND_MS + fraction;
    return true;
}
