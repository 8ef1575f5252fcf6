/* The mono_crash.*.json that Mono writes beside its text. Methods are known only by their tokens.
 */
#include "logs/format.h"
#include "logs/parse/document.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/platform.h"
#include "logs/parse/stack.h"

static const char *opens(struct slice line)
{
    return pattern_locate(line, WORDS("\"protocol_version\"%_:%_\"0.0.%d\""));
}

static struct frame read_frame(struct report *report, const json_t *entry)
{
    struct frame frame = {.address = document_address(entry, "native_address")};
    if (slice_is(document_text(entry, "is_managed"), "true")) {
        frame.language = LANGUAGE_DOTNET;
        frame.module = report_text(report, document_text(entry, "filename"));
        frame.function = report_text(report, document_text(entry, "method_name"));
        frame.symbol = report_text(report, document_text(entry, "token"));
        return frame;
    }
    struct slice module = document_text(entry, "native_module");
    if (!slice_starts_with(module, "<"))
        frame.module = report_text(report, module);
    native_frame_set_symbol(report, &frame, document_text(entry, "unmanaged_name"));
    return frame;
}

static void read_thread(struct report *report, const json_t *entry)
{
    struct thread *thread = log_add_thread(report);
    thread->failing = json_is_true(json_object_get(entry, "crashed"));
    thread->name = report_text(report, document_text(entry, "thread_name"));
    thread->handle = report_text(report, document_text(entry, "native_thread_id"));

    /* The unmanaged list is the whole stack, with the managed frames in their places. */
    const json_t *frames = json_object_get(entry, "unmanaged_frames");
    if (json_array_size(frames) == 0)
        frames = json_object_get(entry, "managed_frames");
    json_t *frame;
    size_t index;
    json_array_foreach (frames, index, frame)
        log_add_frame(report, thread, read_frame(report, frame));

    struct number counter = document_address(json_object_get(entry, "ctx"), "IP");
    if (thread->failing && counter.known)
        thread_set_register(&report->arena, thread, SLICE("pc"), counter.value);
    if (thread->failing)
        log_mark_handler(thread);
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    json_auto_t *root = document_read(reader, "{", opening->text, report);
    const json_t *configuration = json_object_get(root, "configuration");
    if (!configuration)
        return false;

    struct slice version = document_text(configuration, "version");
    slice_skip(&version, "(");
    report_add_runtime(report, "mono", slice_before(version, ")"));
    platform_read(report, document_text(configuration, "architecture"));
    json_t *entry;
    size_t index;
    json_array_foreach (json_object_get(root, "threads"), index, entry)
        read_thread(report, entry);
    report_add_message(report, MESSAGE_FATAL, document_text(root, "assertion_message"));
    return report->threads.count > 0;
}

const struct log_format mono_json_format = {
    .name = "mono",
    .markers = WORDS("protocol_version"),
    .opens = opens,
    .parse = parse,
    .patience = 2,
};
