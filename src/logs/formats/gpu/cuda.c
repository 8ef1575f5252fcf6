/*
 * Errors of GPU kernels: CUDA.jl's kernel exceptions, the "CUDA error:" of PyTorch and others,
 * assertions on the device, and the driver's Xid lines. One fault is printed many times, by each
 * GPU thread that hits it and then by each later call on the host, and all of that is one incident.
 */
#include "logs/format.h"
#include "logs/formats/backtrace/frames.h"
#include "logs/formats/julia/frame.h"
#include "logs/parse/facts.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"

enum {
    TRACEBACK_GAP = 8, /* source lines and carets between two frames of a Python traceback */
};

struct cuda_log {
    struct report *report;
    struct thread device, host; /* only the first stack of each is kept */
    struct thread *open_stack;  /* which of them the next frames belong to; NULL for neither */
    struct thread traceback;    /* the last Python traceback, outermost frame first */
    bool has_device_error, has_host_error;
    uint64_t last_index;
};

static const char *const device_errors[] = {
    "ERROR: a %s was thrown during kernel execution",
    "ERROR: a %s occurred during kernel execution",
    "Memory access fault by GPU node-%d",
    NULL,
};
static const char *const device_assertion = "%S:%d: %s: block: [%w], thread: [%w] Assertion ";
static const char *const julia_exception[] = {"KernelException: exception thrown",
                                              "KernelException(dev", NULL};
static const char *const xid = "NVRM: Xid (%w): %d,%s";

static const char *const api_errors[] = {
    "CUDA error", "Cuda error", "cuda error", "cuda runtime error", "CUDA_ERROR_",
    "cudaError",  "HIP error",  "GPUassert",  "Cuda failure",       NULL,
};
/* Errors in setting up, such as a missing driver, explain themselves and are left out. */
static const char *const kernel_failures[] = {
    "illegal memory access",
    "ILLEGAL_ADDRESS",
    "IllegalAddress",
    "device-side assert",
    "ERROR_ASSERT",
    "misaligned address",
    "MISALIGNED_ADDRESS",
    "illegal instruction",
    "ILLEGAL_INSTRUCTION",
    "launch failure",
    "LAUNCH_FAILED",
    "LaunchFailure",
    "launch timed out",
    "LAUNCH_TIMEOUT",
    "invalid program counter",
    "hardware stack error",
    "uncorrectable",
    "ECC_UNCORRECTABLE",
    "global/shared address space",
    "EXECUTION_FAILED",
    "no kernel image",
    "invalid device function",
    "invalid configuration argument",
    "too many resources",
    "error: out of memory",
    "error: unknown error",
    NULL,
};

/* The start of the word that ends just before `end`, if it names an exception: "RuntimeError: ". */
static const char *include_exception_name(struct slice line, const char *end)
{
    struct slice before = slice_between(line.data, end);
    if (!slice_drop_suffix(&before, "Error: ") && !slice_drop_suffix(&before, "ERROR: "))
        return end;
    while (before.size > 0 &&
           (char_is_word(before.data[before.size - 1]) || before.data[before.size - 1] == '.'))
        before.size--;
    return before.data + before.size;
}

static const char *find_host_error(struct slice line)
{
    const char *start = pattern_locate(line, julia_exception);
    if (!start && slice_contains_any(line, kernel_failures))
        start = pattern_locate(line, api_errors);
    return start ? include_exception_name(line, start) : NULL;
}

static const char *opens(struct slice line)
{
    struct match match;
    if (pattern_match(line, device_assertion, &match))
        return slice_from(match.text[0], slice_find_last(match.text[0], " ") + 1).data;
    const char *start = pattern_locate(line, device_errors) ?: pattern_locate(line, WORDS(xid));
    return start ?: find_host_error(line);
}

static bool read_device_error(struct cuda_log *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    bool is_first = !log->has_device_error;
    if (pattern_match(line, device_assertion, &match)) {
        if (is_first) {
            struct frame frame = {.file = report_text(report, match.text[0]),
                                  .line = (int64_t)match.number[1],
                                  .language = LANGUAGE_CXX};
            native_frame_set_symbol(report, &frame, match.text[2]);
            log_add_frame(report, &log->device, frame);
        }
    } else if (pattern_find_any(line, device_errors, &match)) {
        log->open_stack = log->device.frames.count == 0 ? &log->device : NULL;
        log->last_index = 0;
    } else {
        return false;
    }
    if (is_first)
        log_add_message(report, MESSAGE_FATAL, line);
    log->has_device_error = true;
    return true;
}

static bool read_host_error(struct cuda_log *log, struct slice line)
{
    struct report *report = log->report;
    const char *start = find_host_error(line);
    if (!start)
        return false;
    struct slice text = slice_between(start, line.data + line.size);
    if (!log->has_host_error) {
        log_add_message(report, MESSAGE_FATAL, text);
        if (slice_contains(text, "out of memory") && !log->has_device_error)
            report->kind = KIND_OUT_OF_MEMORY;
    }
    log->has_host_error = true;
    while (log->traceback.frames.count > 0)
        log_add_frame(report, &log->host,
                      log->traceback.frames.items[--log->traceback.frames.count]);
    log->open_stack = log->host.frames.count == 0 ? &log->host : NULL;
    log->last_index = 0;
    return true;
}

/* "NVRM: Xid (PCI:0000:9a:00): 31, pid=4774, name=python3, channel 0x2, intr 0. MMU Fault: ..." */
static bool read_xid(struct report *report, struct slice line)
{
    struct match match;
    if (!pattern_find(line, xid, &match))
        return false;
    struct slice text = slice_between(match.start, match.rest.data);
    if (pattern_find(text, "pid=%d", &match)) {
        if (report->process.pid && report->process.pid != (int64_t)match.number[0])
            return false;
        report->process.pid = (int64_t)match.number[0];
    }
    if (pattern_find(text, "name=%w,", &match) && !slice_contains(match.text[0], "unknown"))
        report->process.name = report_text(report, match.text[0]);
    report->process.os = "linux";
    log_add_message(report, MESSAGE_FATAL, text);
    return true;
}

/*
 * "[2] f(x::Int) at file.jl:7" before Julia 1.6, and since then "[2] f(x::Int)", "@ Module
 * file.jl:7".
 */
static bool read_julia_frame(struct cuda_log *log, struct slice line)
{
    struct report *report = log->report;
    struct thread *stack = log->open_stack;
    struct match match;
    if (pattern_match(line, "@ %s:%d", NULL)) {
        struct slice place = slice_from(line, 2);
        if (!slice_contains_any(slice_before(place, " "), WORDS("/", "\\", ":")))
            place = slice_after(place, " ");
        if (stack && stack->frames.count > 0)
            julia_read_place(report, place, vector_last(&stack->frames));
        return true;
    }
    if (!pattern_match(line, "[%d] %s", &match))
        return false;
    /* GPU threads print at the same time, each from 1. */
    if (!stack || match.number[0] != log->last_index + 1)
        return log->last_index > 0 || !stack;
    log->last_index++;

    struct frame frame = {.language = LANGUAGE_JULIA};
    struct slice call = match.text[1];
    if (pattern_match(call, "%S at %s", &match) && julia_read_place(report, match.text[1], &frame))
        call = match.text[0];
    if (pattern_match(call, "(::%s)(", &match))
        call = match.text[0];
    frame.function = report_text(report, slice_before(call, "("));
    frame.language = LANGUAGE_JULIA;
    log_add_frame(report, stack, frame);
    report_add_runtime(report, "julia", SLICE(""));
    return true;
}

static bool read_torch_frame(struct cuda_log *log, struct slice line)
{
    struct trace_frame read;
    if (!slice_starts_with(line, "frame #") || !trace_frame_read(log->report, line, true, &read))
        return false;
    if (log->open_stack == &log->host && read.position.value == log->host.frames.count)
        log_add_frame(log->report, &log->host, read.frame);
    return true;
}

static bool read_traceback(struct cuda_log *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    if (slice_contains(line, "Traceback (most recent call last)")) {
        log->traceback.frames.count = 0;
        return true;
    }
    if (!pattern_find(line, "File \"%S\", line %d, in %s", &match))
        return false;
    if (log->host.frames.count == 0)
        log_add_frame(report, &log->traceback,
                      (struct frame){.language = LANGUAGE_PYTHON,
                                     .function = report_text(report, match.text[2]),
                                     .file = report_text(report, match.text[0]),
                                     .line = (int64_t)match.number[1]});
    return true;
}

/* Python prints the stack before the error. */
static void read_traceback_before(struct cuda_log *log, struct log_reader *reader)
{
    size_t first = 0;
    const struct log_line *line;
    for (size_t distance = 1;
         distance <= first + TRACEBACK_GAP && (line = log_before(reader, distance)); distance++) {
        if (slice_contains(line->text, "Traceback (most recent call last)")) {
            first = distance;
            break;
        }
        if (pattern_find(line->text, "File \"%s\", line %d, in ", NULL))
            first = distance;
    }
    for (; first > 0; first--) {
        line = log_before(reader, first);
        read_traceback(log, line->text);
        log_keep(reader, line);
    }
}

static bool read_line(struct cuda_log *log, struct slice line)
{
    return read_device_error(log, line) || read_host_error(log, line) ||
           read_xid(log->report, line) || read_julia_frame(log, line) ||
           read_torch_frame(log, line) || read_traceback(log, line) ||
           slice_starts_with_any(
               line, WORDS("Stacktrace", "CUDA kernel errors might", "For debugging consider",
                           "Compile with `TORCH", "Exception raised from",
                           "terminate called after throwing an instance of 'c10::"));
}

static void add_stack(struct report *report, const struct thread *stack, bool on_gpu)
{
    if (stack->frames.count == 0)
        return;
    struct thread thread = {.name = on_gpu ? "GPU kernel" : "host",
                            .on_gpu = on_gpu,
                            .frames = stack->frames,
                            .failing = report->threads.count == 0};
    *log_add_thread(report) = thread;
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct cuda_log log = {.report = report};
    report->kind = KIND_EXCEPTION;
    if (find_host_error(opening->text))
        read_traceback_before(&log, reader);
    for (const struct log_line *line = opening; line; line = log_next(reader))
        if (read_line(&log, line->text))
            log_keep(reader, line);

    add_stack(report, &log.device, true);
    add_stack(report, &log.host, false);
    report_add_runtime(report, "cuda", SLICE(""));
    return true;
}

/* After a fault the context is lost, and every call fails until the process ends. */
static bool continues(const struct report *earlier, const struct report *later)
{
    return earlier->kind == later->kind && (!earlier->process.pid || !later->process.pid ||
                                            earlier->process.pid == later->process.pid);
}

const struct log_format cuda_format = {
    .name = "cuda",
    .markers = WORDS("during kernel execution", "KernelException", "], thread: [", "NVRM: Xid",
                     "fault by GPU", "CUDA error", "uda error", "cuda runtime error", "CUDA_ERROR_",
                     "cudaError", "HIP error", "GPUassert", "Cuda failure"),
    .opens = opens,
    .parse = parse,
    .patience = 20,
    .continues = continues,
};
