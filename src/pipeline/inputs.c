#include "pipeline/inputs.h"

#include "base/file.h"
#include "base/memory.h"
#include "capture/core.h"
#include "logs/saved.h"
#include "logs/scan.h"
#include "logs/streams/archive.h"
#include "logs/streams/decompress.h"
#include "logs/streams/meter.h"
#include "logs/streams/spool.h"
#include "logs/streams/transcode.h"
#include "pipeline/handoff.h"
#include "symbols/naming/naming.h"

#include <elf.h>
#include <fts.h>
#include <sys/stat.h>

enum { NESTING_LIMIT = 6, HEAD_SIZE = 4 * KIB };

/* A file, or something that came out of one. */
struct input {
    struct inputs *inputs;
    const char *path;
    struct meter *meter;
    int fd;          /* if it is a regular file as it lies on disk; else -1 */
    int nesting;     /* in archives and compression */
    bool incidental; /* found in a folder or an archive, and not named by the user */
};

static const char *display_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static void inputs_fail(struct inputs *inputs, const char *path, const char *cause)
{
    complain("%s: %s", display_name(path), cause);
    inputs->failures++;
}

static void input_fail(void *context, const char *cause)
{
    const struct input *input = context;
    inputs_fail(input->inputs, input->path, cause);
}

/* A stream that failed because its source did leaves the telling to that. */
static void input_check(struct input *input, const struct stream *stream)
{
    if (stream->failed && !stream_failure(stream->source))
        input_fail(input, stream->error.message);
}

static void input_warn(void *context, const char *message)
{
    const struct input *input = context;
    complain("%s: %s", display_name(input->path), message);
}

static void input_refuse(struct input *input, const char *cause)
{
    input_warn(input, cause);
    *(input->incidental ? &input->inputs->skipped : &input->inputs->failures) += 1;
}

static bool input_pass_on(const struct input *input, struct report *report)
{
    struct inputs *inputs = input->inputs;
    inputs->reports++;
    inputs->stopped = !inputs->found(inputs->context, report, input->path);
    return !inputs->stopped;
}

static void forget_arguments(struct report *report)
{
    vector_for_each (thread, &report->threads)
        vector_for_each (frame, &thread->frames)
            frame->arguments.count = 0;
}

static bool input_found_saved(void *context, struct report *report)
{
    const struct input *input = context;
    const struct settings *settings = input->inputs->settings;
    if (settings->no_locals)
        forget_arguments(report);
    if (input->inputs->name_frames) {
        AUTO_MODULE_SET struct module_set *modules = module_set_new(&settings->symbols);
        symbols_name_frames(report, modules, settings->full);
    }
    return input_pass_on(input, report);
}

static bool input_found_in_log(void *context, struct report *report)
{
    const struct input *input = context;
    if (!report->fingerprint) /* a saved report on a line of the log keeps its own */
        report->source.path = arena_string(&report->arena, input->path);
    return input_found_saved(context, report);
}

static bool is_core(struct slice head)
{
    size_t type = offsetof(Elf64_Ehdr, e_type) + (slice_at(head, EI_DATA) == ELFDATA2MSB);
    return slice_starts_with(head, ELFMAG) && slice_at(head, type) == ET_CORE;
}

static bool capture_input(struct input *input, struct stream *stream, struct report *report,
                          struct error *error)
{
    /* A core is mostly zeroes, so it rightly unpacks to thousands of times its size. */
    input->meter->unlimited = true;
    AUTO_CLOSE int spooled = input->fd < 0 ? spool_stream(stream, error) : -1;
    input->meter->unlimited = false;
    if (input->fd < 0 && spooled < 0)
        return false;

    const struct settings *settings = input->inputs->settings;
    AUTO_MODULE_SET struct module_set *modules = module_set_new(&settings->symbols);
    struct capture_options options = {.no_locals = settings->no_locals, .full = settings->full};
    return capture_core(MAX(input->fd, spooled), input->path, modules, &options, report, error);
}

static void read_core(struct input *input, struct stream *stream)
{
    AUTO_REPORT struct report *report = report_new(KIND_DUMP, "core");
    struct error error;
    if (capture_input(input, stream, report, &error))
        input_pass_on(input, TAKE(report));
    else
        input_fail(input, error.message);
}

/* A run of NULs counts once, since logs get those when they are truncated while open. */
static bool is_binary(struct slice head)
{
    enum { TEXT_PER_CONTROL = 25 };
    size_t controls = 0, others = 0;
    for (size_t i = 0; i < head.size; i++) {
        uint8_t c = (uint8_t)head.data[i];
        if (c == '\0')
            controls += i == 0 || head.data[i - 1] != '\0';
        else if (c < ' ' && !strchr("\a\b\t\n\v\f\r\033", c))
            controls++;
        else
            others++;
    }
    return controls > 1 && controls * TEXT_PER_CONTROL > others;
}

static void read_text(struct input *input, struct stream *stream)
{
    static const char binary[] = "is a binary file, and not a log, a saved report or a core";
    struct slice head = slice_head(stream_peek(stream, HEAD_SIZE), HEAD_SIZE);
    bool has_nul = memchr(head.data, '\0', head.size);
    size_t reports_before = input->inputs->reports;

    if (head.size == 0) {
        if (!stream_failure(stream))
            input_refuse(input, "is empty");
    } else if (is_binary(head)) {
        input_refuse(input, binary);
    } else if (saved_detect(head)) {
        saved_read(stream, &(struct scan_listener){input_found_saved, input_fail, input});
    } else {
        struct scan_listener listener = {input_found_in_log, input_warn, input};
        /* Without naming, little is done to a report; and `group` has its threads already. */
        if (input->inputs->name_frames && input->fd >= 0)
            scan_log_with_handoff(stream, &listener);
        else
            scan_log(stream, &listener);
        if (has_nul && input->inputs->reports == reports_before)
            input_refuse(input, binary);
    }
}

static void read_stream(struct input *input, struct stream *stream);

/* Reads what has come out of an archive or a decompressor. */
static void read_unpacked(struct input inner, struct stream *stream)
{
    inner.fd = -1;
    if (++inner.nesting > NESTING_LIMIT) {
        struct error error;
        error_set(&error, "is packed in more layers than the limit of %d", NESTING_LIMIT);
        input_fail(&inner, error.message);
        return;
    }
    read_stream(&inner, stream);
}

static bool read_member(void *context, const char *name, struct stream *member)
{
    struct input inner = *(struct input *)context;
    AUTO_FREE char *path =
        xasprintf("%s/%s", inner.path, name + (string_starts_with(name, "./") ? 2 : 0));
    inner.path = path;
    inner.incidental = true;
    read_unpacked(inner, member);
    return !inner.inputs->stopped;
}

static void read_content(struct input *input, struct stream *source)
{
    AUTO_STREAM struct stream *stream = meter_open(input->meter, source);
    AUTO_STREAM struct stream *inner = decompress_open(stream);
    struct error error;
    if (inner) {
        read_unpacked(*input, inner);
    } else if (archive_detect(stream)) {
        /* A member that could not be read to its end has had its line. */
        size_t failures = input->inputs->failures;
        if (!archive_visit(stream, read_member, input, &error) && !stream_failure(stream) &&
            input->inputs->failures == failures)
            input_fail(input, error.message);
    } else if (is_core(stream_peek(stream, sizeof(Elf64_Ehdr)))) {
        read_core(input, stream);
    } else {
        inner = transcode_open(stream);
        read_text(input, inner ?: stream);
    }
    input_check(input, stream);
}

static void read_stream(struct input *input, struct stream *stream)
{
    read_content(input, stream);
    input_check(input, stream);
}

/* What the user names may be a pipe; what merely lies in a folder may not. */
static int open_input(const struct input_file *file)
{
    if (string_equals(file->path, "-"))
        return dup(STDIN_FILENO);
    if (file->in_folder)
        return file_open_regular(AT_FDCWD, file->path);
    return open(file->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
}

bool inputs_include(const input_list *files, const char *path)
{
    struct stat wanted, input;
    if (stat(path, &wanted) < 0 || !S_ISREG(wanted.st_mode) || wanted.st_size == 0)
        return false;
    vector_for_each (file, files) {
        bool found = string_equals(file->path, "-") ? fstat(STDIN_FILENO, &input) == 0
                                                    : stat(file->path, &input) == 0;
        if (found && file_is_same(&input, &wanted))
            return true;
    }
    return false;
}

void inputs_read(struct inputs *inputs, const struct input_file *file)
{
    const char *path = file->path;
    AUTO_CLOSE int fd = open_input(file);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        inputs_fail(inputs, path, strerror(errno));
        return;
    }
    bool regular = S_ISREG(status.st_mode);
    AUTO_STREAM struct stream *stream = stream_open_descriptor(fd);
    struct meter meter = {
        .origin = stream,
        .label = inputs->quiet ? NULL : display_name(path),
        .size = regular ? (uint64_t)status.st_size : 0,
    };
    struct input input = {inputs, path, &meter, regular ? fd : -1, .incidental = file->in_folder};
    read_stream(&input, stream);
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

/* Links to files count, as those of /var/log/containers must; links to folders could go round. */
static bool is_regular_file(const FTSENT *entry)
{
    struct stat target;
    return entry->fts_info == FTS_F ||
           (entry->fts_info == FTS_SL && stat(entry->fts_path, &target) == 0 &&
            S_ISREG(target.st_mode));
}

DEFINE_CLEANUP(FTS *, fts_close)

void inputs_list(struct inputs *inputs, const char *path, struct arena *arena, input_list *files)
{
    struct stat status;
    if (string_equals(path, "-") || stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        *vector_push(arena, files) = (struct input_file){path, false};
        return;
    }
    char *roots[] = {(char *)path, NULL};
    int flags = FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR;
    AUTO(fts_close_at) FTS *walk = fts_open(roots, flags, compare_names);
    if (!walk)
        inputs_fail(inputs, path, strerror(errno));
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D && string_equals(entry->fts_name, ".git"))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
                 entry->fts_info == FTS_NS)
            inputs_fail(inputs, entry->fts_path, strerror(entry->fts_errno));
        else if (is_regular_file(entry))
            *vector_push(arena, files) =
                (struct input_file){arena_string(arena, entry->fts_path), true};
    }
}
