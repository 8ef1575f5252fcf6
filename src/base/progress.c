#include "base/progress.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <stdatomic.h>

enum { FIRST_DELAY_MS = 500, REDRAW_MS = 100, WIDTH = 78 };

#define ERASE_LINE "\r\033[K"

static _Atomic int64_t next_draw;
static atomic_bool visible;

static bool claim_next_draw(void)
{
    int64_t now = clock_monotonic_ms();
    int64_t due = next_draw;
    if (now < due)
        return false;
    bool first = due == 0;
    int64_t next = now + (first ? FIRST_DELAY_MS : REDRAW_MS);
    return atomic_compare_exchange_strong(&next_draw, &due, next) && !first;
}

void progress_show(const char *format, ...)
{
    if (!claim_next_draw() || !isatty(STDERR_FILENO))
        return;

    AUTO_BUFFER struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);

    AUTO_BUFFER struct buffer line = {0};
    buffer_add(&line, ERASE_LINE);
    text_add_escaped(&line, utf8_head(buffer_slice(&message), WIDTH));
    file_write_all(STDERR_FILENO, buffer_slice(&line));
    visible = true;
}

void progress_skip_delay(void)
{
    next_draw = clock_monotonic_ms();
}

void progress_clear(void)
{
    if (atomic_exchange(&visible, false))
        file_write_all(STDERR_FILENO, SLICE(ERASE_LINE));
}
