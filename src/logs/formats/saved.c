/* inquest's own JSON on a line of a log, as `inquest run --format json` leaves it in a container's.
 */
#include "logs/format.h"
#include "logs/pattern.h"
#include "report/json.h"

static const char *saved_opens(struct slice line)
{
    return pattern_locate(line, WORDS("{\"schema\":%_%d,%_\"kind\":"));
}

static bool saved_parse(UNUSED struct log_reader *reader, const struct log_line *opening,
                        struct report *report)
{
    AUTO_REPORT struct report *saved = report_read_json(opening->text, NULL);
    if (saved)
        *saved = EXCHANGE(*report, *saved);
    return saved != NULL;
}

const struct log_format saved_format = {
    .name = "saved",
    .markers = WORDS("fingerprint_version"),
    .opens = saved_opens,
    .parse = saved_parse,
    .complete = true,
};
