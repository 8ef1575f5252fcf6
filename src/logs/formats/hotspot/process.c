#include "base/clock.h"
#include "logs/formats/hotspot/hs_err.h"
#include "logs/parse/facts.h"
#include "logs/parse/pattern.h"
#include "logs/parse/platform.h"
#include "logs/parse/timestamp.h"

#include <inttypes.h>

enum { PRELOADED_LIMIT = 16, OPTION_LIMIT = 4096 };

static const struct log_fact facts[] = {
    FACT_TEXT("Host: %s, %d cores", process.cpu),
    FACT_TEXT("HOSTNAME=%s", host),
    FACT_TEXT("VM state:%s", jvm.state),
    FACT_NUMBER("Heap address: %x", jvm.heap_address, 1),
    FACT_NUMBER("heap address: %x", jvm.heap_address, 1),
    FACT_NUMBER("size_t MaxHeapSize = %d", jvm.heap_limit, 1),
    FACT_NUMBER("OutOfMemoryError java_heap_errors=%d", jvm.errors.heap, 1),
    FACT_NUMBER("OutOfMemoryError metaspace_errors=%d", jvm.errors.metaspace, 1),
    FACT_NUMBER("OutOfMemoryError class_metaspace_errors=%d", jvm.errors.class_space, 1),
    FACT_NUMBER("StackOverflowErrors=%d", jvm.errors.stack_overflow, 1),

    FACT_NUMBER("MemTotal: %d kB", surroundings.memory.total, KIB),
    FACT_NUMBER("MemAvailable: %d kB", surroundings.memory.available, KIB),
    FACT_NUMBER("SwapTotal: %d kB", surroundings.memory.swap_total, KIB),
    FACT_NUMBER("SwapFree: %d kB", surroundings.memory.swap_free, KIB),
    FACT_NUMBER("CommitLimit: %d kB", jvm.machine.commit_limit, KIB),
    FACT_NUMBER("Committed_AS: %d kB", jvm.machine.committed, KIB),
    FACT_NUMBER("HardwareCorrupted: %d kB", jvm.machine.corrupted_memory, KIB),
    FACT_NUMBER("HugePages_Free: %d", jvm.machine.huge_pages_free, 1),
    FACT_NUMBER("Hugepagesize: %d kB", jvm.machine.huge_page_size, KIB),
    FACT_NUMBER("Virtual Size: %dK", surroundings.memory.virtual_size, KIB),
    FACT_NUMBER("Resident Set Size: %dK", surroundings.memory.resident, KIB),
    FACT_NUMBER("current process WorkingSet (physical memory assigned to process): %dM",
                surroundings.memory.resident, MIB),
    FACT_NUMBER("memory_limit_in_bytes: %d k", surroundings.memory.limit, KIB),
    FACT_NUMBER("memory_limit_in_bytes: %d%$", surroundings.memory.limit, 1),
    FACT_NUMBER("memory_limit: %d k", surroundings.memory.limit, KIB),
    FACT_NUMBER("memory_usage_in_bytes: %d k", surroundings.memory.usage, KIB),
    FACT_NUMBER("memory_usage_in_bytes: %d%$", surroundings.memory.usage, 1),
    FACT_NUMBER("memory_usage: %d k", surroundings.memory.usage, KIB),
    FACT_NUMBER("memory_max_usage_in_bytes: %d k", surroundings.memory.peak, KIB),
    FACT_LIMIT("maximum number of tasks: %d", "container tasks", 1),

    FACT_DETAIL("libc:%s", "libc"),
    FACT_DETAIL("load average:%s", "load average"),
    FACT_DETAIL("container_type: %s", "container"),
    {0},
};

/* Tables for what is found anywhere in a line of one kind. */
static const struct log_fact heap_facts[] = {
    FACT_NUMBER("...size: %d MB", jvm.heap_limit, MIB),
    FACT_TEXT("...Compressed Oops mode: %s, ", jvm.compressed_oops),
    FACT_TEXT("...Compressed Oops mode: %s", jvm.compressed_oops),
    {0},
};
static const struct log_fact rlimit_facts[] = {
    FACT_LIMIT("...STACK %dk", "stack size", KIB),
    FACT_LIMIT("...CORE %dk", "core size", KIB),
    FACT_LIMIT("...NPROC %d", "threads", 1),
    FACT_LIMIT("...NOFILE %d", "descriptors", 1),
    FACT_LIMIT("...AS %dk", "address space", KIB),
    FACT_LIMIT("...DATA %dk", "data size", KIB),
    {0},
};

static const struct {
    const char *path, *name;
} kernel_limits[] = {
    {"/proc/sys/kernel/threads-max", "system threads"},
    {"/proc/sys/kernel/pid_max", "system process ids"},
    {"/proc/sys/vm/max_map_count", "mappings"},
};

static const char *const settings[] = {"LD_PRELOAD",    "LD_LIBRARY_PATH",  "JAVA_TOOL_OPTIONS",
                                       "_JAVA_OPTIONS", "MALLOC_ARENA_MAX", NULL};

/* The value follows the colon from JDK 17 on, and has the next line to itself before. */
static bool read_kernel_limit(struct hs_err *log, struct slice line)
{
    struct match match;
    const char *name = TAKE(log->limit_on_next_line);
    array_for_each (limit, kernel_limits) {
        if (slice_starts_with(line, limit->path)) {
            log->limit_on_next_line = name = limit->name;
            line = slice_after(line, "):");
        }
    }
    if (name && pattern_match(line, "%d%$", &match)) {
        log_limit(log->report, name)->limit = KNOWN(match.number[0]);
        log->limit_on_next_line = NULL;
        return true;
    }
    return log->limit_on_next_line;
}

/* "Memory: 4k page, physical 8054788k(246744k free), swap 7812092k(7812080k free)" */
static bool read_memory(struct report *report, struct slice line)
{
    struct memory *memory = &report->surroundings.memory;
    struct match match;
    if (pattern_match(line, "TotalPageFile size %dM (AvailPageFile size %dM)", &match)) {
        report->jvm.machine.page_file_free = KNOWN(match.number[1] * MIB);
        return true;
    }
    if (!pattern_match(line, "Memory: %dk page,", NULL))
        return false;
    uint64_t unit = slice_contains(line, "M free") ? MIB : KIB;
    /* In a container these are the container's, so /proc/meminfo comes first. */
    if (pattern_find_any(line, WORDS("physical %dk(%dk", "physical %dM (%dM"), &match) &&
        !memory->available.known) {
        memory->total = KNOWN(match.number[0] * unit);
        memory->available = KNOWN(match.number[1] * unit);
    }
    if (!pattern_find(line, "swap %dk(%dk", &match))
        return true;
    /* What old versions call swap on Windows is the commit limit: RAM and page file together. */
    if (string_equals(report->process.os, "windows")) {
        report->jvm.machine.page_file_free = KNOWN(match.number[1] * KIB);
    } else if (!memory->swap_total.known) {
        memory->swap_total = KNOWN(match.number[0] * KIB);
        memory->swap_free = KNOWN(match.number[1] * KIB);
    }
    return true;
}

static bool read_time(struct report *report, struct slice line)
{
    struct match match;
    if (!slice_starts_with_any(line, WORDS("Time:", "time:", "elapsed time:")))
        return false;
    report->time = report->time ?: timestamp_read(&report->arena, line);
    if (pattern_find(line, "elapsed time: %d%s seconds", &match)) {
        uint64_t milliseconds = match.number[0] * SECOND_MS, place = SECOND_MS;
        for (size_t i = 1; char_is_digit(slice_at(match.text[1], i)) && (place /= 10); i++)
            milliseconds += place * char_hex_value(match.text[1].data[i]);
        report->process.uptime_ms = KNOWN(milliseconds);
    }
    return true;
}

static bool read_system(struct report *report, struct slice line)
{
    struct process *process = &report->process;
    struct match match;
    if (pattern_match(line, "Host: %s cores, %w, %s", &match)) {
        process->os_version = report_text(report, match.text[2]);
    } else if (pattern_match_any(line,
                                 WORDS("OS:PRETTY_NAME=\"%s\"", "PRETTY_NAME=\"%s\"",
                                       "DISTRIB_DESCRIPTION=\"%s\"", "OS:%s"),
                                 &match)) {
        if (!process->os_version && !slice_contains(match.text[0], "="))
            process->os_version = report_text(report, match.text[0]);
    } else if (pattern_match(line, "uname:%s", &match)) {
        log_add_detail(report, "kernel", match.text[0]);
        platform_infer(report); /* under emulation, the kernel's CPU is not the process's */
        /* The JVM says "bsd" for macOS and the BSDs alike, and early ppc64le builds say "ppc64". */
        if (slice_contains(match.text[0], "BSD"))
            process->os = NULL;
        if (slice_ends_with(match.text[0], "ppc64le"))
            process->arch = NULL;
        platform_read(report, match.text[0]);
    } else if (pattern_match(line, "vm_info: %s for %w JRE (%w)", &match)) {
        if (!string_equals(process->arch, "ppc64le"))
            platform_read_processor(report, match.text[1]);
        platform_read(report, match.text[1]);
        report_add_runtime(report, "hotspot", match.text[2]);
    } else if (slice_starts_with(line, "rlimit")) {
        log_read_facts(report, rlimit_facts, line);
    } else if (pattern_match(line, "current number of tasks: %d", &match)) {
        log_limit(report, "container tasks")->used = KNOWN(match.number[0]);
    } else if (pattern_match(line, "%w=%s", &match) && slice_is_any(match.text[0], settings)) {
        pairs_set(&report->arena, &report->surroundings.settings, match.text[0], match.text[1]);
    } else {
        return slice_is(line, "END.");
    }
    return true;
}

/* The options, and from the first word that is none, the main class and its arguments. */
static void read_command_line(struct hs_err *log, struct slice text)
{
    for (struct slice rest = text, word; (word = slice_take_word(&rest)).size > 0; text = rest) {
        if (word.data[0] != '-' && !slice_is_any(word, WORDS("abort", "exit", "vfprintf")))
            break;
        log_add_words(log->report, &log->report->jvm.options, word);
    }
    log_add_words(log->report, &log->main_command, text);
}

/* Nothing is quoted, so a word without a dash is taken for more of a path with spaces. */
static void read_options(struct report *report, struct slice text)
{
    report->jvm.options = (string_list){0};
    for (text = slice_trim(text); text.size > 0 && report->jvm.options.count < OPTION_LIMIT;) {
        size_t size = pattern_split(text, WORDS(" -", " abort", " exit", " vfprintf"));
        if (text.data[0] == '-')
            vector_append(&report->arena, &report->jvm.options,
                          report_text(report, slice_head(text, size)));
        text = slice_trim(slice_from(text, size));
    }
}

static bool read_vm(struct hs_err *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    if (pattern_match(line, "Command Line:%s", &match)) {
        read_command_line(log, match.text[0]);
    } else if (pattern_match(line, "jvm_args:%s", &match)) {
        read_options(report, match.text[0]);
    } else if (pattern_match(line, "java_command:%s", &match)) {
        log->main_command = (string_list){0};
        if (!slice_contains(match.text[0], "<unknown>"))
            log_add_words(report, &log->main_command, match.text[0]);
    } else if (pattern_match(line, "VM_Operation (%x): %w,", &match)) {
        report->jvm.operation = report_text(report, match.text[1]);
    } else if (slice_starts_with_any(line, WORDS("Heap address:", "heap address:"))) {
        log_read_facts(report, heap_facts, line);
    } else {
        return slice_starts_with(line, "Event: ");
    }
    return true;
}

/* Linux's memory map; "0x7ff7598b0000 - 0x7ff759912000 C:\java.exe"; elsewhere no end is given. */
static bool read_library(struct hs_err *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    if (memory_map_read(&log->map, report, line))
        return true;
    if (slice_starts_with_any(line, WORDS("Dynamic libraries:", "/etc/ld.so.preload:")))
        log->list = line.data[0] == '/' ? HS_ERR_PRELOADED : HS_ERR_LIBRARIES;
    else if (log->list == HS_ERR_LIBRARIES && pattern_match(line, "0x%x - 0x%x %s", &match))
        log_add_module(report, match.text[2], KNOWN(match.number[0]),
                       KNOWN(match.number[1] - match.number[0]));
    else if (log->list == HS_ERR_LIBRARIES && pattern_match(line, "0x%x %s", &match))
        log_add_module(report, match.text[1], KNOWN(match.number[0]), (struct number){0});
    else if (log->list == HS_ERR_PRELOADED && slice_starts_with(line, "/") &&
             slice_contains(line, ".so") && report->jvm.machine.preloaded.count < PRELOADED_LIMIT)
        log_add_words(report, &report->jvm.machine.preloaded, line);
    else
        return false;
    return true;
}

bool hs_err_read_process(struct hs_err *log, struct slice line)
{
    struct report *report = log->report;
    if (read_kernel_limit(log, line) || read_library(log, line))
        return true;
    bool has_fact = log_read_facts(report, facts, line);
    return read_vm(log, line) || read_system(report, line) || read_memory(report, line) ||
           read_time(report, line) || has_fact;
}

/* A JVM that another program started through JNI has no main class, and no known command. */
static void rebuild_command(struct hs_err *log)
{
    struct report *report = log->report;
    string_list *command = &report->process.command;
    if (log->main_command.count == 0)
        return;
    vector_append(&report->arena, command, "java");
    vector_for_each (option, &report->jvm.options)
        vector_append(&report->arena, command, *option);
    if (string_ends_with(log->main_command.items[0], ".jar"))
        vector_append(&report->arena, command, "-jar");
    vector_for_each (word, &log->main_command)
        vector_append(&report->arena, command, *word);
}

/* The JVM reports the crashes of the whole process, also where it is another runtime's guest. */
static void find_host_runtime(struct report *report, const char *path)
{
    struct slice name = slice_of(path_basename(path));
    struct match match;
    if (pattern_find_any(name, WORDS(".cpython-3%d", "python3.%d", "python3%d.dll"), &match))
        report_add_runtime(report, "cpython",
                           slice_of(arena_format(&report->arena, "3.%" PRIu64, match.number[0])));
    else if (slice_starts_with_any(name, WORDS("python", "libjulia")))
        report_add_runtime(report, name.data[0] == 'p' ? "cpython" : "julia", SLICE(""));
}

void hs_err_finish_process(struct hs_err *log)
{
    struct report *report = log->report;
    memory_map_finish(&log->map, report);
    report->jvm.deleted_files = log->map.deleted;
    rebuild_command(log);
    find_host_runtime(report, log->problematic.module);
    vector_for_each (module, &report->modules)
        find_host_runtime(report, module->path);

    vector_for_each (limit, &report->surroundings.limits) {
        if (string_equals(limit->name, "mappings") && log->map.count > 0)
            limit->used = KNOWN(log->map.count);
        else if (string_equals(limit->name, "address space"))
            limit->used = report->surroundings.memory.virtual_size;
        else if (string_equals(limit->name, "threads") && report->threads.count > 1)
            limit->used = KNOWN(report->threads.count);
    }
}
