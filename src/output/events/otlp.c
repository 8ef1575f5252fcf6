/* A report as one OpenTelemetry log record, under the semantic conventions' names. */
#include "base/clock.h"
#include "base/text.h"
#include "names/language.h"
#include "output/events/event.h"
#include "output/events/json_values.h"

#include <inttypes.h>

enum {
    FRAME_LIMIT = 200,
    TEXT_LIMIT = 32 * KIB, /* log stores refuse a large record whole */
};

static const struct severity {
    int number;
    const char *text;
} severities[] = {
    [LEVEL_INFO] = {9, "INFO"},
    [LEVEL_WARNING] = {13, "WARN"},
    [LEVEL_ERROR] = {17, "ERROR"},
    [LEVEL_FATAL] = {21, "FATAL"},
};

/* Each of these gives NULL for what is not known, and add_attribute() then adds nothing. */

static json_t *text_value(const char *text)
{
    if (!text)
        return NULL;
    AUTO_ARENA struct arena scratch = {0};
    const char *head = arena_slice(&scratch, utf8_head(slice_of(text), TEXT_LIMIT));
    return json_pack("{s:o}", "stringValue", json_text(head));
}

/* In OTLP's JSON, 64-bit numbers are strings. */
static json_t *integer_value(int64_t number)
{
    return number ? json_pack("{s:o}", "intValue", json_sprintf("%" PRId64, number)) : NULL;
}

static json_t *array_value(json_t *values)
{
    AUTO_JSON json_t *owned = values;
    return json_array_size(owned) ? json_pack("{s:{s:O}}", "arrayValue", "values", owned) : NULL;
}

static json_t *texts_value(const string_list *texts)
{
    json_t *values = json_array();
    vector_for_each (text, texts)
        json_array_append_new(values, text_value(*text));
    return array_value(values);
}

static void add_attribute(json_t *attributes, const char *key, json_t *value)
{
    if (value)
        json_array_append_new(attributes, json_pack("{s:s, s:o}", "key", key, "value", value));
}

static json_t *nanoseconds(int64_t epoch_ms)
{
    return json_sprintf("%" PRId64 "000000", epoch_ms);
}

static void add_stack(struct buffer *out, const struct thread *thread)
{
    buffer_format(out, "Thread %" PRId64 "%s%s\n", thread->id, thread->name ? " " : "",
                  thread->name ?: "");
    bool in_gap = false;
    for (size_t i = 0; i < thread->frames.count; i++) {
        const struct frame *frame = &thread->frames.items[i];
        bool omitted = event_omits_frame(i, thread->frames.count, FRAME_LIMIT);
        if (!EXCHANGE(in_gap, omitted) && omitted)
            buffer_add(out, "  ...\n");
        if (omitted || frame->handler)
            continue;
        buffer_add(out, "  at ");
        event_add_frame(out, frame);
        buffer_format(out, " [%s]\n", language_title(frame->language));
    }
}

/* A deadlock has several failing threads. */
static json_t *stacks_value(const struct event *event)
{
    AUTO_BUFFER struct buffer stacks = {0};
    vector_for_each (thread, &event->report->threads)
        if (thread->failing || thread == event->thread)
            add_stack(&stacks, thread);
    return text_value(stacks.data);
}

static bool thread_runs_in(const struct thread *thread, const struct loaded_module *module)
{
    vector_for_each (frame, &thread->frames)
        if (module->path && string_equals(frame->module, module->path))
            return true;
    return false;
}

/* What is needed to symbolize the stack later. */
static json_t *images_value(const struct event *event)
{
    json_t *images = json_array();
    vector_for_each (module, &event->report->modules) {
        if (!thread_runs_in(event->thread, module))
            continue;
        AUTO_JSON json_t *base = module->base.known ? json_address(module->base.value) : NULL;
        json_t *fields = json_array();
        add_attribute(fields, "path", text_value(module->path));
        add_attribute(fields, "build_id", text_value(module->build_id));
        add_attribute(fields, "base", text_value(json_string_value(base)));
        json_array_append_new(images, json_pack("{s:{s:o}}", "kvlistValue", "values", fields));
    }
    return array_value(images);
}

static void add_thread_attributes(json_t *attributes, const struct event *event)
{
    add_attribute(attributes, "exception.stacktrace", stacks_value(event));
    add_attribute(attributes, "thread.id", integer_value(event->thread->id));
    add_attribute(attributes, "thread.name", text_value(event->thread->name));
    add_attribute(attributes, "inquest.debug_images", images_value(event));
    const struct frame *top = thread_top_frame(event->thread);
    if (!top)
        return;
    add_attribute(attributes, "code.function.name", text_value(top->function));
    add_attribute(attributes, "code.file.path", text_value(top->file));
    add_attribute(attributes, "code.line.number", integer_value(top->line));
}

static json_t *record_attributes(const struct event *event)
{
    const struct report *report = event->report;
    const struct diagnosis *diagnosis = &report->diagnosis;
    json_t *attributes = json_array();
    add_attribute(attributes, "log.record.uid", text_value(event->id));
    add_attribute(attributes, "exception.type", text_value(event_type(report)));
    add_attribute(attributes, "exception.message", text_value(diagnosis->summary));
    add_attribute(attributes, "inquest.fingerprint", text_value(report->fingerprint));
    add_attribute(attributes, "inquest.kind", text_value(kind_name(report->kind)));
    add_attribute(attributes, "inquest.cause", text_value(cause_name(diagnosis->cause)));
    add_attribute(attributes, "inquest.root_cause",
                  text_value(root_cause_name(diagnosis->root_cause)));
    add_attribute(attributes, "inquest.confidence",
                  text_value(confidence_name(diagnosis->confidence)));
    add_attribute(attributes, "inquest.signal", text_value(report->signal.name));
    add_attribute(attributes, "inquest.evidence", texts_value(&diagnosis->evidence));
    add_attribute(attributes, "inquest.next_steps", texts_value(&diagnosis->next_steps));
    if (event->thread)
        add_thread_attributes(attributes, event);
    return attributes;
}

static json_t *resource_attributes(const struct event *event)
{
    const struct deployment *deployment = &event->deployment;
    const struct process *process = &event->report->process;
    json_t *attributes = json_array();
    add_attribute(attributes, "service.name", text_value(deployment->service ?: "unknown_service"));
    add_attribute(attributes, "service.version", text_value(deployment->release));
    add_attribute(attributes, "deployment.environment.name", text_value(deployment->environment));
    if (!pairs_get(&deployment->attributes, "host.name"))
        add_attribute(attributes, "host.name", text_value(event->report->host));
    /* The process that the variable describes may be an ancestor of this one. */
    vector_for_each (given, &deployment->attributes)
        if (!string_starts_with(given->name, "process."))
            add_attribute(attributes, given->name, text_value(given->value));
    add_attribute(attributes, "process.pid", integer_value(process->pid));
    add_attribute(attributes, "process.executable.path", text_value(process->executable));
    add_attribute(attributes, "process.command_args", texts_value(&process->command));
    return attributes;
}

static json_t *log_record(const struct event *event)
{
    const struct report *report = event->report;
    const struct severity *severity = &severities[event_level(report)];
    json_t *record = json_object();
    json_object_set_new(record, "timeUnixNano", nanoseconds(event->time_ms));
    json_object_set_new(record, "observedTimeUnixNano", nanoseconds(clock_epoch_ms()));
    json_object_set_new(record, "severityNumber", json_integer(severity->number));
    json_object_set_new(record, "severityText", json_string(severity->text));
    json_object_set_new(record, "eventName", json_sprintf("inquest.%s", kind_name(report->kind)));
    json_object_set_new(record, "body", text_value(report->diagnosis.title ?: event_type(report)));
    json_object_set_new(record, "attributes", record_attributes(event));
    return record;
}

void otlp_add_request(struct buffer *out, const struct event *event)
{
    json_t *scope = json_pack("{s:s, s:s}", "name", "inquest", "version", INQUEST_VERSION);
    json_t *logs = json_pack("{s:o, s:[o]}", "scope", scope, "logRecords", log_record(event));
    AUTO_JSON json_t *request =
        json_pack("{s:[{s:{s:o}, s:[o]}]}", "resourceLogs", "resource", "attributes",
                  resource_attributes(event), "scopeLogs", logs);
    json_write_line(out, request);
}
