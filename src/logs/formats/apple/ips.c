/*
 * Apple's .ips crash reports, from macOS 12 and iOS 15 on: a line of JSON about the file, and then
 * the report as a second JSON document. Where text follows that line, text.c reads it.
 */
#include "logs/format.h"
#include "logs/formats/apple/exception.h"
#include "logs/parse/document.h"
#include "logs/parse/facts.h"
#include "logs/parse/memory_map.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/platform.h"
#include "logs/parse/stack.h"
#include "logs/parse/timestamp.h"

enum { REGISTER_LIMIT = 32 };

/* The header of a crash has the type 309. People often paste only the report, with its first keys.
 */
static const char *opens(struct slice line)
{
    bool is_crash = pattern_find(line, "\"bug_type\":\"309\"", NULL);
    return is_crash ? pattern_locate(line, WORDS("{\""))
                    : pattern_locate(line, WORDS("\"procRole\" : \""));
}

static void read_process(struct report *report, const json_t *root)
{
    struct process *process = &report->process;
    struct slice system = document_text(json_object_get(root, "osVersion"), "train");
    process->pid = (int64_t)document_number(root, "pid").value;
    process->parent_pid = (int64_t)document_number(root, "parentPid").value;
    process->name = report_text(report, document_text(root, "procName"));
    process->executable = report_text(report, document_text(root, "procPath"));
    process->os_version = report_text(report, system);
    platform_read(report, system);
    platform_read(report, document_text(root, "cpuType"));
    report->time = timestamp_read(&report->arena, document_text(root, "captureTime"));
    log_add_detail(report, "hardware", document_text(root, "modelCode"));
}

static void read_exception(struct report *report, const json_t *root)
{
    const json_t *exception = json_object_get(root, "exception");
    const json_t *termination = json_object_get(root, "termination");
    apple_read_exception(report, document_text(exception, "type"),
                         document_text(exception, "signal"));
    apple_read_code(report, document_text(exception, "subtype"));
    log_add_detail(report, "termination reason", document_text(termination, "indicator"));
    int64_t sender = (int64_t)document_number(termination, "byPid").value;
    if (sender && sender != report->process.pid) {
        report->signal.sender_pid = sender;
        report->signal.sender_command = report_text(report, document_text(termination, "byProc"));
    }

    struct slice regions = document_text(root, "vmRegionInfo"), line;
    while (slice_take_field(&regions, '\n', &line))
        apple_read_region(report, slice_trim(line));

    const char *library;
    json_t *messages, *message;
    size_t index;
    json_object_foreach (json_object_get(root, "asi"), library, messages)
        json_array_foreach (messages, index, message)
            apple_read_message(report, slice_of(json_string_value(message)));
    json_array_foreach (json_object_get(termination, "reasons"), index, message)
        apple_read_message(report, slice_of(json_string_value(message)));
}

static struct frame read_frame(struct report *report, const json_t *entry, const json_t *images)
{
    struct number index = document_number(entry, "imageIndex"),
                  offset = document_number(entry, "imageOffset");
    const json_t *image = index.known ? json_array_get(images, index.value) : NULL;
    struct number base = document_number(image, "base");
    struct frame frame = {
        /* An image without a name stands for the memory outside all images. */
        .module = report_text(report, document_text(image, "path"))
                      ?: report_text(report, document_text(image, "name")),
        .file = report_text(report, document_text(entry, "sourceFile")),
        .line = (int64_t)document_number(entry, "sourceLine").value,
        .inlined = json_is_true(json_object_get(entry, "inline")),
    };
    native_frame_set_symbol(report, &frame, document_text(entry, "symbol"));
    frame.symbol_offset = document_number(entry, "symbolLocation");
    if (base.known && offset.known)
        frame.address = KNOWN(base.value + offset.value);
    if (frame.module)
        frame.module_offset = offset;
    return frame;
}

/* Each is {"value": 7}; AArch64's numbered ones are a list under "x". */
static void read_registers(struct report *report, struct thread *thread, json_t *state)
{
    const char *name;
    json_t *entry;
    size_t index;
    json_array_foreach (json_object_get(state, "x"), index, entry)
        if (index < REGISTER_LIMIT && document_number(entry, "value").known)
            thread_set_register(&report->arena, thread,
                                slice_of(arena_format(&report->arena, "x%zu", index)),
                                document_number(entry, "value").value);
    json_object_foreach (state, name, entry)
        if (thread->registers.count < 2 * REGISTER_LIMIT && document_number(entry, "value").known &&
            !string_equals(name, "cpu"))
            thread_set_register(&report->arena, thread,
                                string_equals(name, "trap") ? SLICE("trapno") : slice_of(name),
                                document_number(entry, "value").value);
}

static void read_threads(struct report *report, const json_t *root)
{
    const json_t *images = json_object_get(root, "usedImages");
    struct number faulting = document_number(root, "faultingThread");
    json_t *entry, *frame;
    size_t index, depth;
    json_array_foreach (json_object_get(root, "threads"), index, entry) {
        struct thread *thread = log_add_thread(report);
        thread->id = (int64_t)document_number(entry, "id").value;
        thread->name = report_text(report, document_text(entry, "name"))
                           ?: report_text(report, document_text(entry, "queue"));
        thread->failing = faulting.known ? faulting.value == index
                                         : json_is_true(json_object_get(entry, "triggered"));
        if (thread->failing)
            read_registers(report, thread, json_object_get(entry, "threadState"));
        json_array_foreach (json_object_get(entry, "frames"), depth, frame)
            log_add_frame(report, thread, read_frame(report, frame, images));
    }
}

static void read_images(struct report *report, const json_t *root)
{
    json_t *image;
    size_t index;
    json_array_foreach (json_object_get(root, "usedImages"), index, image) {
        struct slice path = document_text(image, "path");
        struct loaded_module *module =
            path.size > 0 ? log_add_module(report, path, document_number(image, "base"),
                                           document_number(image, "size"))
                          : NULL;
        if (module)
            module->build_id = report_text(report, document_text(image, "uuid"));
    }
}

static json_t *read_after_header(struct log_reader *reader, const struct log_line *opening,
                                 struct report *report)
{
    AUTO(document_free) struct document document = {0};
    /* The report follows the header on its line if a paste has joined them. */
    struct slice joined = slice_from(opening->text, slice_find(opening->text, "} {"));
    bool wants_more = !slice_skip(&joined, "} ") || document_add(&document, joined);
    for (const struct log_line *line; wants_more && (line = log_next(reader));) {
        if (!slice_starts_with_any(line->text, document.text.size ? WORDS("{", "}", "[", "]", "\"")
                                                                  : WORDS("{")) &&
            (!document.text.size || line->opens))
            break;
        wants_more = document_add(&document, line->text);
        log_keep(reader, line);
    }
    return document_parse(&document, &report->source.truncated);
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    bool has_header = slice_starts_with(opening->text, "{");
    json_auto_t *root = has_header ? read_after_header(reader, opening, report)
                                   : document_read(reader, "{", opening->text, report);
    if (!root || (!has_header && !json_object_get(root, "exception")))
        return false;
    read_process(report, root);
    read_exception(report, root);
    read_threads(report, root);
    read_images(report, root);
    apple_finish(report);
    return true;
}

const struct log_format apple_ips_format = {
    .name = "apple",
    .markers = WORDS("bug_type", "procRole"),
    .opens = opens,
    .parse = parse,
    .from_outside = true,
    .patience = 2,
};
