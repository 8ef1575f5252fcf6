/*
 * inquest's own JSON on a line of a log, as `inquest run --format json` leaves it in a container's.
 */
#include "logs/format.h"
#include "logs/parse/pattern.h"
#include "report/json.h"

static const char *opens(struct slice line)
{
    return pattern_locate(line, WORDS("{\"schema\":%_%d,%_\"kind\":"));
}

static bool parse(UNUSED struct log_reader *reader, const struct log_line *opening,
                  struct report *report)
{
    AUTO_REPORT struct report *saved = report_read_json(opening->text, NULL);
    if (saved)
        *saved = EXCHANGE(*report, *saved);
    return saved != NULL;
}

const struct log_format saved_format = {
    .name = "saved",
    /* A long report may come in pieces, so its start is sought too: plain, in JSON and in CSV. */
    .markers = WORDS("fingerprint_version", "schema\":1,\"kind", "schema\\\":1,\\\"kind",
                     "schema\"\":1,\"\"kind"),
    .opens = opens,
    .parse = parse,
    .complete = true,
};
