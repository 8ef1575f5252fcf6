#include "base/debug.h"

#include "base/buffer.h"
#include "base/error.h"

#include <errno.h>

bool debug_enabled;

void debug_write(const char *topic, const char *format, ...)
{
    int saved = errno;
    AUTO_BUFFER struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    complain("debug: %s: %s", topic, buffer_string(&message));
    errno = saved;
}
