#include "output/format.h"

#include "group/survey_json.h"
#include "report/json.h"

#include <sys/ioctl.h>

static void add_json(struct buffer *out, const struct report *report,
                     UNUSED const struct output_style *style)
{
    report_write_json(out, report);
}

static void add_json_problem(struct buffer *out, UNUSED const struct survey *survey,
                             const struct problem *problem, UNUSED const struct output_style *style)
{
    AUTO_REPORT struct report *example = problem_example(problem);
    problem_write_json(out, problem, example);
}

const struct output_format json_output = {.add_report = add_json, .add_problem = add_json_problem};

const struct output_format *const output_formats[] = {
    [FORMAT_TEXT] = &text_output,
    [FORMAT_JSON] = &json_output,
    [FORMAT_MARKDOWN] = &markdown_output,
    [FORMAT_HTML] = &html_output,
};

const char *const output_format_names[] = {
    [FORMAT_TEXT] = "text",
    [FORMAT_JSON] = "json",
    [FORMAT_MARKDOWN] = "markdown",
    [FORMAT_HTML] = "html",
    NULL,
};

void output_style_fit(struct output_style *style, int fd)
{
    struct winsize window = {0};
    bool terminal = ioctl(fd, TIOCGWINSZ, &window) == 0;
    style->width = window.ws_col;
    style->color = terminal && slice_of(getenv("NO_COLOR")).size == 0 &&
                   !string_equals(getenv("TERM"), "dumb");
}
