/* The report of Go's race detector. */
#include "logs/format.h"
#include "logs/formats/checkers/finding.h"
#include "logs/formats/go/frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/registers.h"

static const char *opens(struct slice line)
{
    return pattern_locate(line, WORDS("WARNING: DATA RACE%$"));
}

/* "Previous write at 0x00c0000b4010 by goroutine 7:", in old versions without the address. */
static struct thread *read_access(struct report *report, struct slice line)
{
    struct match match, address;
    if (!pattern_match(line, "%s by %s:%$", &match) || !log_access_named(match.text[0]))
        return NULL;
    bool earlier = slice_starts_with(line, "Previous");
    *(earlier ? &report->defect.earlier_access : &report->fault.access) =
        log_access_named(match.text[0]);
    if (!earlier && pattern_find(line, " at 0x%x ", &address))
        report->fault.address = KNOWN(address.number[0]);
    struct thread *thread = finding_thread(report, earlier ? STACK_EARLIER_ACCESS : STACK_ACCESS);
    thread->name = report_text(report, match.text[1]);
    return thread;
}

static bool parse(struct log_reader *reader, UNUSED const struct log_line *opening,
                  struct report *report)
{
    report->defect = (struct defect){
        .type = DEFECT_DATA_RACE, .checker = "Go's race detector", .description = "data race"};
    report_add_runtime(report, "go", SLICE(""));
    struct go_stack stack = {0};
    for (const struct log_line *line;
         (line = log_next(reader)) && !slice_starts_with(line->text, "====");) {
        struct thread *thread = read_access(report, line->text);
        if (thread || pattern_match(line->text, "Goroutine %d (%w) created at", NULL))
            stack = (struct go_stack){.thread = thread};
        else if (!go_stack_read(&stack, report, line->text))
            continue;
        log_keep(reader, line);
    }
    return report->threads.count > 0;
}

const struct log_format go_race_format = {
    .name = "go",
    .markers = WORDS(": DATA RACE"),
    .opens = opens,
    .parse = parse,
    .patience = 6,
};
