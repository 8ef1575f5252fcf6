#include "base/error.h"

#include "base/file.h"
#include "base/progress.h"
#include "base/text.h"

#include <stdio.h>

__attribute__((format(printf, 3, 0))) static void
error_compose(struct error *error, const char *cause, const char *format, va_list arguments)
{
    if (!error)
        return;
    int saved = errno;
    AUTO_BUFFER struct buffer text = {0};
    buffer_vformat(&text, format, arguments);
    if (cause) {
        /* A long path gives way: the cause is what the user needs. */
        buffer_truncate(&text, sizeof error->message / 2);
        buffer_format(&text, ": %s", cause);
    }
    snprintf(error->message, sizeof error->message, "%s", buffer_string(&text));
    errno = saved;
}

bool error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_compose(error, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_errno(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_compose(error, strerror(errno), format, arguments);
    va_end(arguments);
    return false;
}

bool error_add_context(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_compose(error, error ? error->message : NULL, format, arguments);
    va_end(arguments);
    return false;
}

void complain(const char *format, ...)
{
    AUTO_BUFFER struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);

    AUTO_BUFFER struct buffer line = {0};
    buffer_add(&line, "inquest: ");
    text_add_escaped(&line, buffer_slice(&message));
    buffer_add_char(&line, '\n');
    progress_clear();
    file_write_all(STDERR_FILENO, buffer_slice(&line));
}
