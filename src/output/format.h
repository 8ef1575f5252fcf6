/*
 * The forms in which people and programs read reports. A format only makes bytes; deliver/ takes
 * them somewhere.
 */
#pragma once

#include "base/buffer.h"
#include "group/survey.h"

struct output_style {
    bool full; /* fold nothing away */
    bool color;
    size_t width; /* at which sentences wrap; 0 for the default */
};

/*
 * A stream of reports is the `opening`, then `add_report` for each. Nothing needs closing, so any
 * number of processes may add reports, and a stream that is cut short is still whole.
 */
struct output_format {
    struct slice (*opening)(void); /* may be NULL */
    const char *no_reports;        /* follows the opening of an empty stream; or NULL */
    void (*add_report)(struct buffer *out, const struct report *report,
                       const struct output_style *style);

    /* A survey is the opening, `add_survey`, each problem in turn, and `add_survey_end`. */
    void (*add_survey)(struct buffer *out, const struct survey *survey,
                       const struct output_style *style); /* may be NULL */
    void (*add_problem)(struct buffer *out, const struct survey *survey,
                        const struct problem *problem, const struct output_style *style);
    void (*add_survey_end)(struct buffer *out, const struct survey *survey,
                           const struct output_style *style); /* may be NULL */
};

enum output_format_index { FORMAT_TEXT, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_HTML };

/* By index. The names end with NULL. */
extern const struct output_format *const output_formats[];
extern const char *const output_format_names[];

extern const struct output_format text_output, json_output, markdown_output, html_output;

/* Sets color and width to suit a descriptor: color only on a terminal, and without NO_COLOR. */
void output_style_fit(struct output_style *style, int fd);
