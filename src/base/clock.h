/* Time: milliseconds for deadlines and durations, RFC 3339 for the dates in reports. */
#pragma once

#include "base/arena.h"

#include <time.h>

enum { SECOND_MS = 1000, MINUTE_MS = 60 * SECOND_MS, HOUR_MS = 60 * MINUTE_MS };
#define DAY_MS (24 * (int64_t)HOUR_MS)

int64_t timespec_ms(struct timespec time);

/* Since some fixed moment; never set back. */
int64_t clock_monotonic_ms(void);
/* Since 1970. */
int64_t clock_epoch_ms(void);

/* What is left until a monotonic deadline, as poll() takes it: zero once it has passed. */
int clock_ms_until(int64_t deadline);
void clock_sleep_ms(int64_t duration);

/* "2024-05-01T12:00:00.250Z", without the fraction if it is zero. */
char *clock_format(struct arena *arena, int64_t epoch_ms);
/* Takes "Z", "+02", "+0200" or "-02:30", as seconds east of UTC. */
bool clock_take_zone(struct slice *text, long *offset);
/* Reads an RFC 3339 time. One without a zone is taken as UTC. */
bool clock_parse(const char *text, int64_t *epoch_ms);
