#include "cli/publish.h"

#include "base/file.h"
#include "diagnose/diagnose.h"
#include "group/fingerprint.h"
#include "output/format.h"

static unsigned format;
static const char *output_path;
static struct output_style style;
static int stream = -1;

const struct option_group output_options = {
    .title = "Output",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"format", OPTION_CHOICE, &format, "FORMAT",
             "text (the default), json (one report a line), markdown or html.",
             .choices = output_format_names},
            {"output", OPTION_TEXT, &output_path, "FILE",
             "Write there, in place of the usual stream.", .letter = 'o'},
            {"full", OPTION_FLAG, &style.full, NULL, "Show every frame, thread and register."},
            {0},
        },
};

bool publish_open(int usual_stream, struct error *error)
{
    stream = output_path
                 ? open(output_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666)
                 : usual_stream;
    if (stream < 0)
        return error_set_errno(error, "cannot write to %s", output_path);
    output_style_fit(&style, stream);
    return true;
}

bool publish_report(struct report *report)
{
    diagnose(report);
    fingerprint_report(report);

    AUTO_BUFFER struct buffer bytes = {0};
    output_formats[format]->add_report(&bytes, report, &style);
    if (file_write_all(stream, buffer_slice(&bytes)))
        return true;
    complain("cannot write the report: %s", strerror(errno));
    return false;
}

bool publish_wants_everything(void)
{
    return style.full;
}
