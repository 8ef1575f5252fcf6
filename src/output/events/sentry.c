/* A report as a Sentry envelope: one event, and the report itself as its attachment. */
#include "base/clock.h"
#include "base/text.h"
#include "names/roles.h"
#include "output/events/event.h"
#include "output/events/json_values.h"

/* Sentry's limits. The two on whole sizes count compressed bytes, so plain ones are safe. */
enum {
    EVENT_LIMIT = 200 * 1000,
    ATTACHMENT_LIMIT = 19 * 1000 * 1000,
    TAG_LIMIT = 200,
    RELEASE_LIMIT = 200,
    ENVIRONMENT_LIMIT = 64,
    TEXT_LIMIT = 1024,
    LIST_LIMIT = 16,
    DEBUG_ID_DIGITS = 32,
};

/* How much of a report goes into the event. It is halved until the event fits. */
struct allowance {
    size_t frames, other_threads, images, list_items;
};

static const struct allowance full_allowance = {256, 128, 1024, LIST_LIMIT};

static const char *const level_names[] = {
    [LEVEL_INFO] = "info",
    [LEVEL_WARNING] = "warning",
    [LEVEL_ERROR] = "error",
    [LEVEL_FATAL] = "fatal",
};

/* Jansson sets nothing for a NULL value, so what is not known is left out. */
#define set json_object_set_new

static json_t *text_within(const char *text, size_t limit)
{
    AUTO_ARENA struct arena scratch = {0};
    return text ? json_text(arena_slice(&scratch, utf8_head(slice_of(text), limit))) : NULL;
}

static json_t *short_text(const char *text)
{
    return text_within(text, TEXT_LIMIT);
}

static json_t *short_list(const string_list *texts, size_t limit)
{
    json_t *list = texts->count > 0 ? json_array() : NULL;
    for (size_t i = 0; i < MIN(texts->count, limit); i++)
        json_array_append_new(list, short_text(texts->items[i]));
    return list;
}

static json_t *address_of(struct number address)
{
    return address.known ? json_address(address.value) : NULL;
}

static json_t *time_json(int64_t epoch_ms)
{
    AUTO_ARENA struct arena scratch = {0};
    return json_string(clock_format(&scratch, epoch_ms));
}

/*
 * Sentry replaces each frame that has an address by all that its debug files show there, and would
 * so repeat the inlined ones. Without those files it marks the frame as an error.
 */
static bool needs_symbolication(const struct frame *frame)
{
    return !frame->function || (!frame_is_managed(frame) && !frame->inlined && !frame->line);
}

static json_t *frame_json(const struct frame *frame)
{
    json_t *json = json_object();
    set(json, "platform", json_string(language_sentry_platform(frame->language)));
    /* A frame needs a function, a file or an address. */
    set(json, "function", short_text(frame->function ?: frame->address.known ? NULL : "??"));
    set(json, "filename", short_text(path_basename(frame->file)));
    set(json, "abs_path", short_text(frame->file));
    set(json, "lineno", frame->line > 0 ? json_integer(frame->line) : NULL);
    set(json, "context_line", short_text(frame->source_line));
    set(json, "package", short_text(frame->module));
    set(json, "in_app", json_boolean(frame->role == ROLE_USER));
    if (!frame_is_managed(frame))
        set(json, "symbol", short_text(frame->symbol));
    if (needs_symbolication(frame))
        set(json, "instruction_addr", address_of(frame->address));
    json_t *variables = frame->arguments.count > 0 ? json_object() : NULL;
    for (size_t i = 0; i < MIN(frame->arguments.count, LIST_LIMIT); i++)
        set(variables, frame->arguments.items[i].name, short_text(frame->arguments.items[i].value));
    set(json, "vars", variables);
    return json;
}

/* Sentry's frames run oldest first, and it takes no empty list. */
static json_t *stack_json(const struct thread *thread, size_t limit)
{
    AUTO_JSON json_t *frames = json_array();
    for (size_t i = thread->frames.count; i-- > 0;)
        if (!thread->frames.items[i].handler && !event_omits_frame(i, thread->frames.count, limit))
            json_array_append_new(frames, frame_json(&thread->frames.items[i]));
    if (json_array_size(frames) == 0)
        return NULL;

    json_t *registers = thread->registers.count > 0 ? json_object() : NULL;
    for (size_t i = 0; i < MIN(thread->registers.count, limit); i++)
        set(registers, thread->registers.items[i].name,
            json_address(thread->registers.items[i].value));
    /* Left to itself, Sentry takes the first address that it gets for the faulting instruction's.
     */
    const char *adjustment = needs_symbolication(thread_top_frame(thread)) ? "auto" : "all";
    return json_pack("{s:O, s:o*, s:s}", "frames", frames, "registers", registers,
                     "instruction_addr_adjustment", adjustment);
}

/* Every thread needs an id, which a log may not give. */
static json_t *thread_id(const struct report *report, const struct thread *thread)
{
    return thread->id ? json_integer(thread->id)
                      : json_sprintf("unnumbered-%td", thread - report->threads.items);
}

/* It is not marked as `synthetic`, since Sentry would then keep the verdict out of the title. */
static json_t *mechanism_json(const struct report *report)
{
    const struct signal *signal = &report->signal;
    json_t *mechanism =
        json_pack("{s:s, s:b}", "type", "inquest", "handled", report->kind == KIND_DUMP);
    int number = signal_number(signal->name);
    if (number)
        set(mechanism, "meta",
            json_pack("{s:{s:i, s:s, s:o*}}", "signal", "number", number, "name", signal->name,
                      "code_name", short_text(signal->code)));
    return mechanism;
}

static json_t *exception_json(const struct event *event, struct allowance allowance)
{
    const struct report *report = event->report;
    json_t *exception = json_object();
    set(exception, "type", short_text(event_type(report)));
    set(exception, "value", short_text(report->diagnosis.summary));
    set(exception, "mechanism", mechanism_json(report));
    if (event->thread) {
        set(exception, "thread_id", thread_id(report, event->thread));
        set(exception, "stacktrace", stack_json(event->thread, allowance.frames));
    }
    return json_pack("{s:[o]}", "values", exception);
}

/* Sentry wants just one thread to be the current one. Its stack is the exception's. */
static json_t *thread_json(const struct event *event, const struct thread *thread, size_t frames)
{
    bool current = thread == event->thread;
    json_t *json = json_object();
    set(json, "id", thread_id(event->report, thread));
    set(json, "name", short_text(thread->name));
    set(json, "state", short_text(thread->state));
    set(json, "current", json_boolean(current));
    set(json, "crashed", json_boolean(current && event_level(event->report) == LEVEL_FATAL));
    set(json, "stacktrace", current ? NULL : stack_json(thread, frames));
    return json;
}

/* The other threads of a deadlock come before the bystanders. */
static json_t *threads_json(const struct event *event, struct allowance allowance)
{
    if (!event->thread)
        return NULL;
    json_t *threads = json_pack("[o]", thread_json(event, event->thread, 0));
    for (int failing = true; failing >= false; failing--)
        vector_for_each (thread, &event->report->threads)
            if (thread != event->thread && thread->failing == failing &&
                json_array_size(threads) <= allowance.other_threads)
                json_array_append_new(threads, thread_json(event, thread, allowance.frames));
    return json_pack("{s:o}", "values", threads);
}

/* A build id's first 16 bytes, as a UUID whose first three fields are little-endian. */
static json_t *debug_id_of(const char *build_id)
{
    char id[DEBUG_ID_DIGITS];
    memset(id, '0', sizeof id);
    memcpy(id, build_id, strnlen(build_id, sizeof id));
    return json_sprintf("%.2s%.2s%.2s%.2s-%.2s%.2s-%.2s%.2s-%.4s-%.12s", id + 6, id + 4, id + 2, id,
                        id + 10, id + 8, id + 14, id + 12, id + 16, id + 20);
}

static json_t *images_json(const struct report *report, size_t limit)
{
    json_t *images = json_array();
    vector_for_each (module, &report->modules) {
        if (!module->build_id || !module->base.known || !module->size.known ||
            json_array_size(images) == limit)
            continue;
        json_t *image = json_pack("{s:s}", "type", "elf");
        set(image, "code_file", short_text(module->path));
        set(image, "code_id", short_text(module->build_id));
        set(image, "debug_id", debug_id_of(module->build_id));
        set(image, "image_addr", json_address(module->base.value));
        set(image, "image_size", json_integer((json_int_t)module->size.value));
        set(image, "arch", short_text(report->process.arch));
        json_array_append_new(images, image);
    }
    return json_pack("{s:o}", "images", images);
}

static json_t *tags_json(const struct event *event)
{
    const struct report *report = event->report;
    json_t *tags = json_object();
    set(tags, "service", text_within(event->deployment.service, TAG_LIMIT));
    set(tags, "kind", json_string(kind_name(report->kind)));
    set(tags, "cause", json_string(cause_name(report->diagnosis.cause)));
    set(tags, "root_cause", json_string(root_cause_name(report->diagnosis.root_cause)));
    set(tags, "confidence", json_string(confidence_name(report->diagnosis.confidence)));
    set(tags, "signal", text_within(report->signal.name, TAG_LIMIT));
    set(tags, "os", text_within(report->process.os, TAG_LIMIT));
    set(tags, "arch", text_within(report->process.arch, TAG_LIMIT));
    for (size_t i = 0; i < MIN(report->runtimes.count, LIST_LIMIT); i++)
        set(tags, report->runtimes.items[i].name,
            text_within(report->runtimes.items[i].version, TAG_LIMIT));
    return tags;
}

static json_t *extra_json(const struct report *report, size_t limit)
{
    json_t *extra = json_object();
    set(extra, "evidence", short_list(&report->diagnosis.evidence, limit));
    set(extra, "next_steps", short_list(&report->diagnosis.next_steps, limit));
    set(extra, "command", short_list(&report->process.command, limit));
    set(extra, "notes", short_list(&report->notes, limit));
    return extra;
}

/* These names become parts of Sentry's URLs. */
static bool is_name(const char *name, size_t limit, const char *reserved)
{
    return name && strlen(name) <= limit && !strpbrk(name, "/\r\n\t\f") &&
           !string_is_any(name, ".", "..") && strcasecmp(name, reserved) != 0;
}

static bool is_release(const char *name)
{
    return is_name(name, RELEASE_LIMIT, "latest");
}

static bool is_environment(const char *name)
{
    return is_name(name, ENVIRONMENT_LIMIT, "none");
}

bool sentry_check_deployment(const struct deployment *deployment, struct error *error)
{
    if (deployment->release && !is_release(deployment->release))
        return error_set(
            error, "Sentry takes no release with a slash, of over %d bytes, or called 'latest'",
            RELEASE_LIMIT);
    if (deployment->environment && !is_environment(deployment->environment))
        return error_set(
            error, "Sentry takes no environment with a slash, of over %d bytes, or called 'none'",
            ENVIRONMENT_LIMIT);
    return true;
}

static json_t *event_json(const struct event *event, struct allowance allowance)
{
    const struct report *report = event->report;
    const char *release = event->deployment.release, *environment = event->deployment.environment;
    json_t *json = json_pack("{s:s, s:s}", "event_id", event->id, "platform", "native");
    set(json, "timestamp", time_json(event->time_ms));
    set(json, "level", json_string(level_names[event_level(report)]));
    set(json, "sdk", json_pack("{s:s, s:s}", "name", "inquest", "version", INQUEST_VERSION));
    set(json, "server_name", text_within(report->host, TAG_LIMIT));
    set(json, "release", is_release(release) ? short_text(release) : NULL);
    set(json, "environment", is_environment(environment) ? short_text(environment) : NULL);
    set(json, "fingerprint", json_pack("[o]", short_text(report->fingerprint)));
    set(json, "message", short_text(report->diagnosis.title));
    set(json, "exception", exception_json(event, allowance));
    set(json, "threads", threads_json(event, allowance));
    set(json, "debug_meta", images_json(report, allowance.images));
    set(json, "tags", tags_json(event));
    set(json, "extra", extra_json(report, allowance.list_items));
    return json;
}

/* Other threads give way first. */
static struct allowance halved(struct allowance allowance)
{
    if (allowance.other_threads > 0)
        allowance.other_threads /= 2;
    else
        allowance = (struct allowance){allowance.frames / 2, 0, allowance.images / 2,
                                       allowance.list_items / 2};
    return allowance;
}

static void add_fitting_event(struct buffer *out, const struct event *event)
{
    for (struct allowance allowance = full_allowance;; allowance = halved(allowance)) {
        AUTO_JSON json_t *json = event_json(event, allowance);
        buffer_truncate(out, 0);
        json_write_line(out, json);
        if (out->size <= EVENT_LIMIT || allowance.frames == 0)
            return;
    }
}

/* The payload is a line, whose newline ends the item and is not counted. */
static void add_item(struct buffer *out, json_t *header, struct slice line)
{
    AUTO_JSON json_t *owned = header;
    slice_drop_suffix(&line, "\n");
    set(owned, "length", json_integer((json_int_t)line.size));
    json_write_line(out, owned);
    buffer_add_slice(out, line);
    buffer_add_char(out, '\n');
}

void sentry_add_envelope(struct buffer *out, const struct event *event, bool attach_report)
{
    AUTO_JSON json_t *header =
        json_pack("{s:s, s:o}", "event_id", event->id, "sent_at", time_json(clock_epoch_ms()));
    json_write_line(out, header);

    AUTO_BUFFER struct buffer payload = {0};
    add_fitting_event(&payload, event);
    add_item(out, json_pack("{s:s}", "type", "event"), buffer_slice(&payload));
    if (attach_report && event->json.size <= ATTACHMENT_LIMIT)
        add_item(out,
                 json_pack("{s:s, s:s, s:s}", "type", "attachment", "filename", "report.json",
                           "content_type", "application/json"),
                 event->json);
}
