/* Node's diagnostic report: the JSON of --report-on-fatalerror, --report-on-signal and their kin.
 */
#include "base/clock.h"
#include "logs/format.h"
#include "logs/formats/node/frame.h"
#include "logs/parse/document.h"
#include "logs/parse/facts.h"
#include "logs/parse/pattern.h"
#include "logs/parse/platform.h"
#include "logs/parse/stack.h"

#include "names/dialect.h"

static const char *opens(struct slice line)
{
    return pattern_locate(line, WORDS("\"reportVersion\":%_%d"));
}

static void read_process(struct report *report, const json_t *header)
{
    struct process *process = &report->process;
    struct slice version = document_text(header, "nodejsVersion");
    struct slice system = document_text(header, "platform");
    struct slice processor = document_text(header, "arch"); /* osMachine is the kernel's */
    slice_skip(&version, "v");
    report_add_runtime(report, "node", version);
    platform_read(report, slice_is(system, "win32") ? SLICE("windows") : system);
    platform_read(report, slice_is(processor, "ia32") ? SLICE("x86") : processor);
    process->pid = (int64_t)document_number(header, "processId").value;
    process->directory = report_text(report, document_text(header, "cwd"));
    report->host = report_text(report, document_text(header, "host"));

    /* dumpEventTime ends in Z, but is local time. */
    struct number time = document_number(header, "dumpEventTimeStamp");
    if (time.known && time.value < INT64_C(1) << 43)
        report->time = clock_format(&report->arena, (int64_t)time.value);

    json_t *word;
    size_t index;
    json_array_foreach (json_object_get(header, "commandLine"), index, word)
        vector_append(&report->arena, &process->command,
                      arena_slice(&report->arena, slice_of(json_string_value(word))));
}

/* A script's error is preceded by its place, its line of source and a caret, as on the console. */
static size_t find_error_line(const json_t *stack)
{
    json_t *entry;
    size_t index;
    json_array_foreach (stack, index, entry)
        if (slice_starts_with(slice_of(json_string_value(entry)), "^"))
            return index + 2; /* after a blank line */
    return SIZE_MAX;
}

static void read_event(struct report *report, const json_t *root)
{
    const json_t *header = json_object_get(root, "header");
    struct slice trigger = document_text(header, "trigger"), event = document_text(header, "event");
    if (slice_is_any(trigger, WORDS("OOMError", "FatalError"))) {
        report_add_message(report, MESSAGE_FATAL, event);
        if (slice_is(trigger, "OOMError") || slice_contains(event, "out of memory"))
            report->kind = KIND_OUT_OF_MEMORY;
    } else if (slice_is(trigger, "Exception")) {
        const json_t *script = json_object_get(root, "javascriptStack");
        const json_t *stack = json_object_get(script, "stack");
        struct slice error =
            slice_of(json_string_value(json_array_get(stack, find_error_line(stack))));
        if (error.size == 0)
            error = document_text(script, "message");
        report->exception.type = report_text(report, slice_before(error, ": "));
        report->exception.message = report_text(report, slice_after(error, ": "));
    } else {
        report->kind = KIND_DUMP;
        report->source.trigger = report_text(report, event);
    }
}

static void read_stack(struct report *report, const json_t *root)
{
    struct thread *thread = log_add_thread(report);
    thread->failing = report->kind != KIND_DUMP;
    json_t *entry;
    size_t index;
    json_array_foreach (json_object_get(root, "nativeStack"), index, entry) {
        struct frame frame = {.address = document_address(entry, "pc")};
        node_read_native(report, document_text(entry, "symbol"), &frame);
        log_add_frame(report, thread, frame);
    }
    const json_t *stack = json_object_get(json_object_get(root, "javascriptStack"), "stack");
    size_t error_line = find_error_line(stack);
    json_array_foreach (stack, index, entry) {
        if (error_line != SIZE_MAX && index <= error_line)
            continue;
        struct slice text = slice_trim(slice_of(json_string_value(entry)));
        struct frame frame;
        slice_skip(&text, "at ");
        if (node_read_script(report, text, &frame))
            log_add_frame(report, thread, frame);
    }
}

static void read_surroundings(struct report *report, const json_t *root)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(root, "environmentVariables"), name, value)
        if (variable_is_setting(slice_of(name)))
            pairs_set(&report->arena, &report->surroundings.settings, slice_of(name),
                      slice_of(json_string_value(value)));

    const json_t *heap = json_object_get(root, "javascriptHeap");
    if (document_number(heap, "memoryLimit").known)
        *log_limit(report, "JavaScript heap memory") =
            (struct limit){.name = "JavaScript heap memory",
                           .used = document_number(heap, "usedMemory"),
                           .limit = document_number(heap, "memoryLimit")};
    report->surroundings.memory.resident =
        document_number(json_object_get(root, "resourceUsage"), "rss");
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    json_auto_t *root = document_read(reader, "{\"header\":{", opening->text, report);
    if (document_text(json_object_get(root, "header"), "trigger").size == 0)
        return false;
    read_process(report, json_object_get(root, "header"));
    read_event(report, root);
    read_stack(report, root);
    read_surroundings(report, root);
    return true;
}

const struct log_format node_report_format = {
    .name = "node",
    .markers = WORDS("reportVersion"),
    .opens = opens,
    .parse = parse,
    .patience = 2,
};
