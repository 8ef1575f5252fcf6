#include "logs/parse/layout.h"

#include "base/text.h"
#include "logs/parse/facts.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/registers.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"
#include "names/language.h"

enum { SHORTEST_ADDRESS = 4, LONGEST_CALL = 200, PREFIX_SEARCHED = 256, REASON_LINES = 16 };

struct reading {
    const struct layout *layout;
    struct report *report;
    struct number program_counter;
    struct number position; /* of the current thread's last frame */
    bool has_frames, aside, ended;
    bool repeated; /* the last frame was left out */
};

static bool form_fits(const struct line_form *form, struct slice line, struct match *match)
{
    if (form->sort == LINE_OPENS)
        return pattern_find(line, form->pattern, match);
    if (string_starts_with(form->pattern, "..."))
        return pattern_find(line, form->pattern + strlen("..."), match);
    return pattern_match(line, form->pattern, match);
}

const char *layout_opens(const struct layout *layout, struct slice line)
{
    struct match match;
    for (const struct line_form *form = layout->lines; form->sort; form++)
        if (form->sort == LINE_OPENS && form_fits(form, line, &match))
            return match.start;
    return NULL;
}

static bool is_decimal(struct slice text)
{
    return pattern_match(text, "%d%$", NULL);
}

static void set_signal(struct report *report, struct slice text, uint64_t number)
{
    const char *name = is_decimal(text) ? log_signal_name(report->process.os, (int64_t)number)
                                        : log_signal_mentioned(text);
    /* When one rank faults the launcher ends the others, and their lines may come first. */
    if (name && (!report->signal.name || string_equals(report->signal.name, "SIGTERM")))
        report->signal.name = name;
}

static void set_signal_code(struct report *report, struct slice text, uint64_t number)
{
    struct signal *signal = &report->signal;
    if (!signal->code && signal->name)
        signal->code = is_decimal(text)
                           ? log_signal_code_name(report->process.os, signal->name, (int64_t)number)
                           : log_signal_code_described(text);
}

static void fill_report(struct reading *reading, enum slot slot, struct slice text, uint64_t number)
{
    struct report *report = reading->report;
    struct thread *thread = vector_last(&report->threads);
    switch (slot) {
    case SLOT_PID:
        report->process.pid = report->process.pid ?: (int64_t)number;
        break;
    case SLOT_SIGNAL:
        set_signal(report, text, number);
        break;
    case SLOT_SIGNAL_CODE:
        set_signal_code(report, text, number);
        break;
    case SLOT_SENDER:
        report->signal.sender_pid = (int64_t)number;
        break;
    case SLOT_FAULT_ADDRESS:
        report->signal.address = KNOWN(number);
        break;
    case SLOT_ACCESS:
        report->fault.access = log_access_named(text);
        break;
    case SLOT_PROGRAM_COUNTER:
        reading->program_counter = KNOWN(number);
        break;
    case SLOT_LAST_WORDS:
        log_add_message(report, MESSAGE_FATAL, text);
        break;
    case SLOT_REMARK:
        log_add_message(report, MESSAGE_NEARBY, text);
        break;
    case SLOT_VERSION:
        report_add_runtime(report, reading->layout->product, text);
        break;
    case SLOT_CORE_DUMP:
        log_add_dump(report, "GPU core", text, SLICE(""));
        break;
    case SLOT_THREAD_ID:
        thread->id = (int64_t)number;
        break;
    case SLOT_THREAD_NAME:
        thread->name = report_text(report, text);
        break;
    default:
        break;
    }
}

static void apply_form(struct reading *reading, const struct line_form *form,
                       const struct match *match)
{
    struct signal *signal = &reading->report->signal;
    signal->name = signal->name ?: form->signal;
    signal->code = signal->code ?: form->code;
    if (form->quoted)
        log_add_message(reading->report, form->quoted,
                        slice_between(match->start, match->rest.data));
    for (size_t i = 0; i < SLOT_LIMIT; i++)
        if (form->slots[i])
            fill_report(reading, form->slots[i], match->text[i], match->number[i]);
}

/* Returns false if the field shows that the line is no frame after all. */
static bool fill_frame(struct report *report, struct frame *frame, enum slot slot,
                       struct slice text, uint64_t number)
{
    if (slice_is_any(text, WORDS("?", "??", "Unknown")))
        return true;
    switch (slot) {
    case SLOT_SYMBOL:
        native_frame_set_symbol(report, frame, text);
        break;
    case SLOT_CALL:
        frame->source_line = report_text(report, utf8_head(text, LONGEST_CALL));
        frame->function =
            report_text(report, utf8_head(slice_before(text, "("), LONGEST_CALL)) ?: "(anonymous)";
        break;
    case SLOT_ADDRESS:
        frame->address = KNOWN(number);
        return text.size >= SHORTEST_ADDRESS || number == 0;
    case SLOT_MODULE:
        frame->module = report_text(report, text);
        break;
    case SLOT_FILE:
        frame->file = report_text(report, text);
        frame->language = frame->language ?: language_of_file(frame->file);
        break;
    case SLOT_LINE:
        frame->line = (int64_t)number;
        break;
    case SLOT_INLINED:
        frame->inlined = true;
        break;
    case SLOT_NATIVE_FRAME:
        return (native_frame_read(report, text, frame) && frame->address.known) ||
               native_frame_read_darwin(report, text, frame);
    default:
        break;
    }
    return true;
}

static bool read_frame(struct reading *reading, const struct line_form *form,
                       const struct match *match)
{
    struct report *report = reading->report;
    struct frame frame = {.language = reading->layout->language};
    struct number position = {0};
    for (size_t i = 0; i < SLOT_LIMIT; i++) {
        if (form->slots[i] == SLOT_POSITION)
            position = KNOWN(match->number[i]);
        else if (form->slots[i] &&
                 !fill_frame(report, &frame, form->slots[i], match->text[i], match->number[i]))
            return false;
    }
    reading->repeated = reading->aside || (position.known && reading->position.known &&
                                           position.value <= reading->position.value);
    if (reading->repeated)
        return true;
    reading->position = position.known ? position : reading->position;
    reading->has_frames = true;
    log_add_frame(report, vector_last(&report->threads), frame);
    return true;
}

static bool read_place(struct reading *reading, const struct line_form *form,
                       const struct match *match)
{
    const struct thread *thread = vector_last(&reading->report->threads);
    struct frame *frame = vector_last(&thread->frames);
    for (size_t i = 0; frame && !reading->repeated && i < SLOT_LIMIT; i++)
        if (form->slots[i])
            fill_frame(reading->report, frame, form->slots[i], match->text[i], match->number[i]);
    return frame != NULL;
}

/* The first thread needs no line of its own, so it is there already. */
static void begin_thread(struct reading *reading, bool failing)
{
    struct report *report = reading->report;
    struct thread *thread = vector_last(&report->threads);
    if (thread->id || thread->frames.count > 0)
        thread = log_add_thread(report);
    thread->failing = failing;
    reading->position.known = reading->aside = false;
}

static bool read_structure(struct reading *reading, const struct line_form *form,
                           const struct match *match)
{
    switch (form->sort) {
    case LINE_FRAME:
        return read_frame(reading, form, match);
    case LINE_PLACE:
        return read_place(reading, form, match);
    case LINE_THREAD:
    case LINE_FAILING_THREAD:
        begin_thread(reading, form->sort == LINE_FAILING_THREAD);
        break;
    default:
        reading->aside =
            form->sort == LINE_ASIDE || vector_last(&reading->report->threads)->frames.count > 0;
        reading->ended = form->sort == LINE_END;
        break;
    }
    apply_form(reading, form, match);
    return true;
}

static void read_prefix(struct reading *reading, const struct line_form *form, struct slice text)
{
    struct match match;
    text = slice_head(text, PREFIX_SEARCHED);
    for (size_t i = 0; i < text.size; i++)
        if ((i == 0 || !char_is_word(text.data[i - 1])) &&
            pattern_match(slice_from(text, i), form->pattern, &match))
            apply_form(reading, form, &match);
}

static bool read_line(struct reading *reading, const struct log_line *line)
{
    bool has_fact = false, has_structure = false;
    for (const struct line_form *form = reading->layout->lines; form->sort; form++) {
        struct match match;
        if (form->sort == LINE_PREFIX) {
            read_prefix(reading, form, line->prefix);
            read_prefix(reading, form, line->text);
        } else if (form->sort > LINE_REASON) {
            has_structure = has_structure || (form_fits(form, line->text, &match) &&
                                              read_structure(reading, form, &match));
        } else if (form->sort != LINE_REASON && form_fits(form, line->text, &match)) {
            apply_form(reading, form, &match);
            has_fact = true;
        }
    }
    return has_fact || has_structure;
}

/* The nearest one, unless it stands before the end of an earlier incident. */
static void read_reason(struct reading *reading, const struct log_reader *reader)
{
    for (size_t distance = 1; distance <= REASON_LINES; distance++) {
        struct slice line = log_any_before(reader, distance);
        struct match match;
        if (layout_opens(reading->layout, line))
            return;
        for (const struct line_form *form = reading->layout->lines; form->sort; form++) {
            if (form->sort == LINE_REASON && pattern_find(line, form->pattern, &match)) {
                apply_form(reading, form, &match);
                return;
            }
        }
    }
}

static void finish(const struct reading *reading)
{
    struct report *report = reading->report;
    if (reading->layout->product)
        report_add_runtime(report, reading->layout->product, SLICE(""));
    /* Handlers print the address whatever the signal, but for the others it is none of data. */
    if (!string_is_any(report->signal.name, "SIGSEGV", "SIGBUS"))
        report->signal.address = (struct number){0};
    if (reading->layout->snapshot) {
        report->kind = KIND_DUMP;
        return;
    }
    struct thread *failing = report_failing_thread(report) ?: report->threads.items;
    failing->failing = true;
    if (reading->program_counter.known)
        thread_set_register(&report->arena, failing, SLICE("pc"), reading->program_counter.value);
    if (reading->layout->finish)
        reading->layout->finish(report, failing);
    else
        log_mark_handler(failing);
}

bool layout_parse(const struct layout *layout, struct log_reader *reader,
                  const struct log_line *opening, struct report *report)
{
    struct reading reading = {.layout = layout, .report = report};
    log_add_thread(report);
    for (const struct log_line *line = opening; line;
         line = reading.ended ? NULL : log_next(reader)) {
        if (line != opening && line->opens == opening->opens &&
            (reading.has_frames || layout->single_line))
            break;
        if (read_line(&reading, line))
            log_keep(reader, line);
    }
    if (string_equals(report->signal.name, "SIGABRT"))
        read_reason(&reading, reader);
    finish(&reading);
    return reading.has_frames || report->signal.name || report->messages.count > 0;
}
