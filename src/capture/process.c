/* What the process is, and what it was working on. */
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/state.h"
#include "target/proc.h"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>

enum { OPEN_FILE_LIMIT = 1000 };

static void record_modules(const struct target *target, struct report *report)
{
    struct arena *arena = &report->arena;
    vector_for_each (entry, &target->modules) {
        const struct target_module *module = *entry;
        const struct target_mapping *first = target_mapping_at(target, module->start);
        *vector_push(arena, &report->modules) = (struct loaded_module){
            .path = arena_string(arena, module->path),
            .base = KNOWN(module->start),
            .size = KNOWN(module->end - module->start),
            .build_id = arena_string(arena, module->build_id),
            .replaced = first && first->deleted && !string_starts_with(module->path, "/memfd:"),
        };
    }
    if (report->modules.count > 0)
        report->process.executable = report->modules.items[0].path;
    else if (target_is_32_bit(target))
        report_add_note(report, "This is a 32-bit process, so its stacks, its instructions and "
                                "what its threads wait for cannot be read.");
    else
        report_add_note(report, "No 64-bit ELF module was found in the process, so its stacks "
                                "cannot be unwound.");
}

static const char *mode_name(int flags)
{
    if (flags & O_APPEND)
        return "append";
    if ((flags & O_ACCMODE) == O_RDWR)
        return "read-write";
    return (flags & O_ACCMODE) == O_WRONLY ? "write" : "read";
}

/* Cached attributes will do: the file system may be the very thing that hangs. */
static void record_open_file(pid_t id, int descriptor, struct report *report)
{
    AUTO_ARENA struct arena scratch = {0};
    struct statx status;
    const char *path = proc_link(&scratch, id, "fd/%d", descriptor);
    if (!string_starts_with(path, "/"))
        return;
    AUTO_CLOSE int file =
        file_open(AT_FDCWD, arena_format(&scratch, "/proc/%d/fd/%d", id, descriptor), O_PATH);
    if (statx(file, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_SIZE, &status) !=
            0 ||
        !S_ISREG(status.stx_mode))
        return;
    struct slice info = proc_read(&scratch, id, "fdinfo/%d", descriptor);
    *vector_push(&report->arena, &report->process.open_files) = (struct open_file){
        .path = arena_string(&report->arena, path),
        .mode = mode_name(proc_open_flags(info)),
        .descriptor = KNOWN((uint64_t)descriptor),
        .offset = KNOWN(proc_number(info, "pos:")),
        .size = KNOWN(status.stx_size),
    };
}

static void record_open_files(pid_t id, struct report *report)
{
    AUTO_ARENA struct arena scratch = {0};
    number_list descriptors = proc_list(&scratch, "/proc/%d/fd", id);
    vector_for_each (descriptor, &descriptors) {
        if (report->process.open_files.count == OPEN_FILE_LIMIT) {
            report_add_note(report, "Only the first %s are listed.",
                            text_count(OPEN_FILE_LIMIT, "open file").text);
            return;
        }
        record_open_file(id, *descriptor, report);
    }
}

static void record_command(pid_t id, struct report *report)
{
    struct slice words = proc_read(&report->arena, id, "cmdline");
    while (words.size > 0 && words.data[words.size - 1] == '\0') /* a new title leaves padding */
        words.size--;
    for (struct slice word; slice_take_field(&words, '\0', &word);)
        vector_append(&report->arena, &report->process.command, arena_slice(&report->arena, word));
}

static void record_age(pid_t pid, struct report *report)
{
    struct proc_stat stat;
    if (!proc_read_stat(pid, &stat))
        return;
    report->process.uptime_ms = KNOWN((uint64_t)proc_age_ms(pid));
    report->process.parent_pid = stat.parent;
    report->process.name = report_text(report, slice_of(stat.name));
}

static void record_owner(pid_t id, struct report *report)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice status = proc_read(&scratch, id, "status");
    report->process.uid = (struct number){status.size > 0, proc_number(status, "Uid:")};
    report->process.gid = (struct number){status.size > 0, proc_number(status, "Gid:")};
}

/* Until its parent waits for it, the kernel keeps what a child died of. */
static void record_dead_children(pid_t pid, struct report *report)
{
    AUTO_ARENA struct arena scratch = {0};
    number_list children = proc_list_children(&scratch, pid);
    vector_for_each (child, &children) {
        struct proc_stat stat;
        if (proc_read_stat(*child, &stat) && stat.state == 'Z' && WIFSIGNALED(stat.exit_status))
            *vector_push(&report->arena, &report->process.dead_children) = (struct child_death){
                .pid = *child,
                .name = report_text(report, slice_of(stat.name)),
                .signal = signal_name(WTERMSIG(stat.exit_status)),
            };
    }
}

static void record_machine(struct report *report)
{
    struct utsname system;
    report->time = clock_format(&report->arena, clock_epoch_ms());
    if (uname(&system) == 0) {
        report->host = arena_string(&report->arena, system.nodename);
        report->process.os_version = arena_string(&report->arena, system.release);
    }
}

void process_record(const struct target *target, struct report *report)
{
    report->process.pid = target->pid;
    if (target->inner_pid != target->pid)
        report->process.inner_pid = target->inner_pid;
    report->process.os = "linux";
    if (target_is_32_bit(target))
        report->source.truncated = true;
    else
        report->process.arch = target->cpu->name;
    record_modules(target, report);
    if (!target->proc_id)
        return;
    report->process.forked = target->forked;
    if (report_is_snapshot(report))
        record_dead_children(target->pid, report);
    record_machine(report);
    record_age(target->pid, report);
    record_owner(target->proc_id, report);
    record_command(target->proc_id, report);
    report->process.directory = proc_link(&report->arena, target->proc_id, "cwd");
    record_open_files(target->proc_id, report);
}
