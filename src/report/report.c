#include "report/report.h"

#include "base/memory.h"
#include "report/fields.h"

static const char *const kind_names[] = {
    [KIND_CRASH] = "crash",
    [KIND_HANG] = "hang",
    [KIND_DUMP] = "dump",
    [KIND_EXCEPTION] = "exception",
    [KIND_OUT_OF_MEMORY] = "out-of-memory",
};

static const char *const origin_names[] = {[MESSAGE_FATAL] = "fatal", [MESSAGE_NEARBY] = "nearby"};

static const struct field source_fields[] = {
    FIELD(source, format, TEXT, "live, core, or the name of a log format."),
    FIELD(source, path, TEXT, "The file that was read.", .privacy = PRIVACY_PATH),
    FIELD(source, line, INTEGER, "The line at which the incident starts."),
    FIELD(source, trigger, TEXT, "Why a snapshot was taken."),
    FIELD(source, suspected, FLAG, "It was taken because the process had run out of time."),
    FIELD(source, truncated, FLAG, "The input was cut short."),
};
static const struct record source_record = RECORD(source);

static const struct field open_file_fields[] = {
    FIELD(open_file, descriptor, NUMBER, "Its file descriptor."),
    FIELD(open_file, path, TEXT, "Its path.", .privacy = PRIVACY_PATH),
    FIELD(open_file, mode, TEXT, "read, write, read-write or append."),
    FIELD(open_file, offset, NUMBER, "The position in it, in bytes."),
    FIELD(open_file, size, NUMBER, "Its size in bytes."),
};
static const struct record open_file_record = RECORD(open_file);

static const struct field process_fields[] = {
    FIELD(process, pid, INTEGER, "Its id."),
    FIELD(process, parent_pid, INTEGER, "Its parent's id."),
    FIELD(process, inner_pid, INTEGER, "Its id in its own pid namespace, if that is another."),
    FIELD(process, name, TEXT, "Its short name.", .privacy = PRIVACY_PATH),
    FIELD(process, executable, TEXT, "The program's file.", .privacy = PRIVACY_PATH),
    FIELD(process, command, TEXTS, "Its command line.", .privacy = PRIVACY_COMMAND),
    FIELD(process, directory, TEXT, "Its working directory.", .privacy = PRIVACY_PATH),
    FIELD(process, user, TEXT, "Whose it was.", .privacy = PRIVACY_IDENTITY),
    FIELD(process, uid, NUMBER, "That user's id."),
    FIELD(process, gid, NUMBER, "The id of its group."),
    FIELD(process, os, TEXT, "linux, macos, windows, solaris and so on."),
    FIELD(process, os_version, TEXT, "The distribution or the system's release."),
    FIELD(process, arch, TEXT, "x86_64, x86, aarch64, arm, ppc64le and so on."),
    FIELD(process, cpu, TEXT, "The processor's model."),
    FIELD(process, uptime_ms, NUMBER, "How long it had run, in milliseconds."),
    FIELD(process, exit_status, NUMBER, "How it ended, as a shell shows that."),
    FIELD(process, open_files, RECORDS, "The files it had open.", .record = &open_file_record),
    FIELD(process, forked, FLAG, "It has run no program since it was forked."),
    FIELD(process, rank, RECORD, "Its place in a parallel job.", .record = &rank_record),
    FIELD(process, dead_children, RECORDS, "Children that a signal has killed.",
          .record = &child_death_record),
};
static const struct record process_record = RECORD(process);

static const struct field runtime_version_fields[] = {
    FIELD(runtime_version, name, TEXT, "cpython, hotspot, openj9, ruby, julia and so on."),
    FIELD(runtime_version, version, TEXT, "As the runtime spells it; for a JVM, Java's version."),
};
static const struct record runtime_version_record = RECORD(runtime_version);

static const struct field loaded_module_fields[] = {
    FIELD(loaded_module, path, TEXT, "The program or library.", .privacy = PRIVACY_PATH),
    FIELD(loaded_module, base, ADDRESS, "Where it was loaded."),
    FIELD(loaded_module, size, NUMBER, "How many bytes it spans."),
    FIELD(loaded_module, build_id, TEXT, "Its build id, in hex."),
    FIELD(loaded_module, replaced, FLAG, "Its file was replaced or deleted after it was loaded."),
};
static const struct record loaded_module_record = RECORD(loaded_module);

static const struct field message_fields[] = {
    FIELD(message, origin, CHOICE, "Last words, or a line nearby.", CHOICES(origin_names)),
    FIELD(message, text, TEXT, "What it said.", .privacy = PRIVACY_FREE),
};
static const struct record message_record = RECORD(message);

static const struct field exception_fields[] = {
    FIELD(exception, type, TEXT, "Its class."),
    FIELD(exception, message, TEXT, "Its message.", .privacy = PRIVACY_FREE),
};
static const struct record exception_record = RECORD(exception);

static const struct field package_fields[] = {
    FIELD(package, path, TEXT, "A file of it, or a Java package in it.", .privacy = PRIVACY_PATH),
    FIELD(package, name, TEXT, "The name that it is installed by."),
    FIELD(package, version, TEXT, "Its version."),
    FIELD(package, local, FLAG, "It was installed from a folder of source code."),
};
static const struct record package_record = RECORD(package);

static const struct field report_fields[] = {
    FIELD(report, schema, INTEGER, "The version of this format."),
    FIELD(report, kind, CHOICE, "What sort of incident it is.", CHOICES(kind_names)),
    FIELD(report, warning, FLAG, "The incident was foreseen, and had not happened yet."),
    FIELD(report, kind_derived, FLAG, "It is a hang only according to the diagnosis."),
    FIELD(report, revision, INTEGER, "Which fields its writer knew; the first release has none."),
    FIELD(report, source, RECORD, "Where the facts come from.", .record = &source_record),
    FIELD(report, time, TEXT, "When it happened, in RFC 3339."),
    FIELD(report, host, TEXT, "Where it happened.", .privacy = PRIVACY_IDENTITY),
    FIELD(report, deployment, RECORD, "The service that it belongs to.",
          .record = &deployment_record),
    FIELD(report, process, RECORD, "The process.", .record = &process_record),
    FIELD(report, runtimes, RECORDS, "The runtimes in it.", .record = &runtime_version_record),
    FIELD(report, signal, RECORD, "The signal that began the crash.", .record = &signal_record),
    FIELD(report, fault, RECORD, "What the faulting instruction did.", .record = &fault_record),
    FIELD(report, exception, RECORD, "The exception behind it.", .record = &exception_record),
    FIELD(report, panic, RECORD, "The panic behind it.", .record = &panic_record),
    FIELD(report, defect, RECORD, "What a checker caught.", .record = &defect_record),
    FIELD(report, ranks, RECORDS, "What a job's log says of its ranks.",
          .record = &rank_outcome_record),
    FIELD(report, messages, RECORDS, "What the process said.", .record = &message_record),
    FIELD(report, diagnosis, RECORD, "The verdict.", .record = &diagnosis_record),
    FIELD(report, threads, RECORDS, "Threads and suspended tasks.", .record = &thread_record),
    FIELD(report, progress, RECORD, "What it did while it was watched.",
          .record = &progress_record),
    FIELD(report, job, RECORD, "The processes that it was judged with.",
          .record = &job_summary_record),
    FIELD(report, heap, RECORD, "Damage to the heap.", .record = &heap_record),
    FIELD(report, boundary, RECORD,
          "What a crash shows of the ties between libraries and runtimes.",
          .record = &boundary_record),
    FIELD(report, jvm, RECORD, "Facts from a JVM's own log.", .record = &jvm_record),
    FIELD(report, surroundings, RECORD, "Disk, memory and limits.", .record = &surroundings_record),
    FIELD(report, modules, RECORDS, "Loaded code.", .record = &loaded_module_record),
    FIELD(report, packages, RECORDS, "The installed packages that frames are in.",
          .record = &package_record),
    FIELD(report, details, PAIRS, "Further facts, for people.", .privacy = PRIVACY_FREE),
    FIELD(report, notes, TEXTS, "What is missing, and why.", .privacy = PRIVACY_FREE),
    FIELD(report, fingerprint, TEXT, "The same for each occurrence of one problem."),
    FIELD(report, fingerprint_version, INTEGER, "The version of the algorithm that made it."),
    FIELD(report, fingerprint_v1, TEXT, "Its fingerprint by version 1, for those who stored one."),
};
const struct record report_record = RECORD(report);

struct report *report_new(enum kind kind, const char *format)
{
    struct report *report = heap_new(struct report);
    report->schema = REPORT_SCHEMA;
    report->revision = REPORT_REVISION;
    report->kind = kind;
    report->source.format = format;
    return report;
}

void report_free(struct report *report)
{
    if (report)
        arena_free(&report->arena);
    free(report);
}

const char *report_text(struct report *report, struct slice text)
{
    text = slice_trim(text);
    return text.size ? arena_slice(&report->arena, text) : NULL;
}

struct thread *report_add_thread(struct report *report)
{
    return vector_push(&report->arena, &report->threads);
}

struct frame *report_add_frame(struct report *report, struct thread *thread)
{
    return vector_push(&report->arena, &thread->frames);
}

void report_add_runtime(struct report *report, const char *name, struct slice version)
{
    struct runtime_version *runtime = (struct runtime_version *)report_find_runtime(report, name);
    if (!runtime) {
        runtime = vector_push(&report->arena, &report->runtimes);
        runtime->name = arena_string(&report->arena, name);
    }
    if (!runtime->version)
        runtime->version = report_text(report, version);
}

void report_add_message(struct report *report, enum message_origin origin, struct slice text)
{
    text = slice_trim(text);
    if (text.size == 0)
        return;
    vector_for_each (message, &report->messages) {
        if (slice_is(text, message->text)) {
            if (origin == MESSAGE_FATAL)
                message->origin = origin;
            return;
        }
    }
    *vector_push(&report->arena, &report->messages) =
        (struct message){origin, report_text(report, text)};
}

void report_add_note(struct report *report, const char *format, ...)
{
    AUTO_ARENA struct arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(&scratch, format, arguments);
    va_end(arguments);

    if (string_list_contains(&report->notes, text))
        return;
    vector_append(&report->arena, &report->notes, arena_string(&report->arena, text));
}

struct thread *report_find_thread(const struct report *report, int64_t id)
{
    vector_for_each (thread, &report->threads)
        if (id != 0 && thread->id == id)
            return thread;
    return NULL;
}

struct thread *report_failing_thread(const struct report *report)
{
    vector_for_each (thread, &report->threads)
        if (thread->failing)
            return thread;
    return NULL;
}

const struct runtime_version *report_find_runtime(const struct report *report, const char *name)
{
    vector_for_each (runtime, &report->runtimes)
        if (string_equals(runtime->name, name))
            return runtime;
    return NULL;
}

const struct loaded_module *report_find_module(const struct report *report, const char *path)
{
    vector_for_each (module, &report->modules)
        if (path && string_equals(module->path, path))
            return module;
    return NULL;
}

bool report_all_threads_wait(const struct report *report)
{
    vector_for_each (thread, &report->threads) {
        const struct lock *lock = &thread->waits_for;
        if (!thread->task &&
            (!lock->kind || lock->timed || lock->owner_state == OWNER_OTHER_PROCESS))
            return false;
    }
    return true;
}

enum source_type report_source(const struct report *report)
{
    static const struct {
        const char *format;
        enum source_type type;
    } sources[] = {
        {"live", SOURCE_LIVE},           {"core", SOURCE_CORE},
        {"hotspot", SOURCE_HOTSPOT_LOG}, {"openj9", SOURCE_OPENJ9_LOG},
        {"javacore", SOURCE_OPENJ9_LOG}, {"cuda", SOURCE_GPU_LOG},
    };
    array_for_each (source, sources)
        if (string_equals(report->source.format, source->format))
            return source->type;
    return SOURCE_OTHER_LOG;
}

bool report_is_snapshot(const struct report *report)
{
    return report->kind == KIND_HANG || report->kind == KIND_DUMP;
}

bool report_is_first_hand(const struct report *report)
{
    enum source_type source = report_source(report);
    return source == SOURCE_LIVE || source == SOURCE_CORE;
}

const char *kind_name(enum kind kind)
{
    return kind_names[kind ?: KIND_DUMP];
}
