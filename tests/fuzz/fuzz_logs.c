/* A log, from its raw bytes to diagnosed reports: the search, unwrapping, every format, joining. */
#include "diagnose/diagnose.h"
#include "logs/scan.h"
#include "names/roles.h"
#include "report/json.h"
#include "slice_stream.h"

/* Writing a report reads each of its strings, where AddressSanitizer can see it. */
static bool examine(UNUSED void *context, struct report *found)
{
    AUTO_REPORT struct report *report = found;
    AUTO_BUFFER struct buffer json = {0};
    report_classify(report);
    diagnose(report);
    report_write_json(&json, report);
    return true;
}

static void ignore(UNUSED void *context, UNUSED const char *message)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_STREAM struct stream *stream = slice_stream_open(data, size);
    stream_peek(stream, 1);
    scan_log(stream, &(struct scan_listener){examine, ignore, NULL});
    return 0;
}
