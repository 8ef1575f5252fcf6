#include "target/live.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/maps_line.h"
#include "base/memory.h"
#include "target/libc.h"
#include "target/proc.h"
#include "target/source.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/syscall.h>

enum { MAPS_CHUNK = 64 * KIB };

struct live {
    struct target_source source;
    int memory, maps;
};

static struct live *live_of(const struct target *target)
{
    return (struct live *)target->source;
}

/* /proc/PID/mem would read through a guard page, and a device may act on being read. */
static bool read_memory(struct target *target, uint64_t address, void *buffer, size_t size)
{
    const struct target_mapping *mapping = target_mapping_at(target, address);
    if (mapping && !mapping->readable && !mapping->executable)
        return false;
    if (mapping && string_starts_with(mapping->path, "/dev/") &&
        !string_starts_with_any(mapping->path, "/dev/shm/", "/dev/zero"))
        return false;
    return address <= INT64_MAX && file_read_at(live_of(target)->memory, buffer, size, address);
}

static struct module *open_candidate(struct target *target, const struct target_module *module,
                                     const char *path)
{
    AUTO_CLOSE int descriptor = file_open_regular(AT_FDCWD, path);
    struct module *file =
        descriptor < 0 ? NULL : module_open_descriptor(descriptor, module->path, NULL);
    if (file && !string_equals(module_build_id(file), module->build_id))
        module_close(TAKE(file));
    return module_set_add(target->files, file);
}

/*
 * `map_files` has the very file that was loaded, but only for root. A library that was upgraded
 * under another user's process is gone, though its unwinding tables are still in memory.
 */
static struct module *open_file(struct target *target, const struct target_module *module,
                                const struct target_mapping *first)
{
    AUTO_ARENA struct arena scratch = {0};
    pid_t id = target->proc_id;
    struct module *file =
        open_candidate(target, module,
                       arena_format(&scratch, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, id,
                                    first->start, first->end));
    if (!file && (module->build_id || !first->deleted)) {
        const char *in_root = arena_format(&scratch, "/proc/%d/root%s", id, module->path);
        file =
            open_candidate(target, module, in_root) ?: open_candidate(target, module, module->path);
    }
    if (!file && string_starts_with(proc_link(&scratch, id, "exe"), module->path))
        file = open_candidate(target, module, arena_format(&scratch, "/proc/%d/exe", id));
    return file ?: target_copy_module(target, module);
}

static void close_live(struct target_source *source)
{
    struct live *live = (struct live *)source;
    close_at(&live->memory);
    close_at(&live->maps);
    free(live);
}

static void add_mapping(struct target *target, struct slice text)
{
    struct maps_line line;
    if (!maps_line_parse(text, &line))
        return;
    struct target_mapping mapping = {
        .start = line.start,
        .end = line.end,
        .offset = line.offset,
        .readable = line.permissions[0] == 'r',
        .writable = line.permissions[1] == 'w',
        .executable = line.permissions[2] == 'x',
        .shared = line.permissions[3] == 's',
        .deleted = line.deleted,
        .path = line.path.size ? arena_slice(&target->arena, line.path) : "",
    };

    /* The list of a running process can change between two reads. */
    const struct target_mapping *previous = vector_last(&target->mappings);
    if (!previous || previous->end <= mapping.start)
        vector_append(NULL, &target->mappings, mapping);
}

/* The descriptor may be shared with other processes, so its position is left alone. */
static bool read_mappings(struct target *target)
{
    AUTO_BUFFER struct buffer text = {0};
    ssize_t size;
    while ((size = pread(live_of(target)->maps, buffer_reserve(&text, MAPS_CHUNK), MAPS_CHUNK,
                         (off_t)text.size)) > 0)
        buffer_commit(&text, (size_t)size);
    if (text.size == 0)
        return false;

    target->mappings.count = 0;
    for (struct slice rest = buffer_slice(&text), line; slice_take_field(&rest, '\n', &line);)
        add_mapping(target, line);
    target_find_modules(target);
    return true;
}

/* A descriptor that was opened earlier outlasts PR_SET_DUMPABLE, but not an exec. */
static int open_proc_file(pid_t thread, const char *name, int earlier)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/%s", thread, name);
    int descriptor = file_open(AT_FDCWD, path, O_RDONLY);
    return descriptor < 0 && earlier >= 0 ? fcntl(earlier, F_DUPFD_CLOEXEC, 0) : descriptor;
}

static void find_program(struct target *target)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice auxv = proc_read(&scratch, target->proc_id, "auxv");
    target_set_program(target, auxv_value(cursor_over(auxv.data, auxv.size), AT_ENTRY));
}

struct target *live_open(struct module_set *files, pid_t pid, pid_t thread, int memory, int maps,
                         struct error *error)
{
    struct live *live = heap_new(struct live);
    live->source = (struct target_source){read_memory, open_file, close_live};
    live->maps = open_proc_file(thread, "maps", maps);
    live->memory = open_proc_file(thread, "mem", memory);
    AUTO_TARGET struct target *target = target_new(&live->source, files);
    if (live->memory < 0) {
        error_set_errno(error, "cannot read the memory of process %d", pid);
        return NULL;
    }

    struct proc_stat stat;
    target->cpu = cpu_native();
    target->pid = pid;
    target->inner_pid = proc_inner_id(pid);
    target->proc_id = thread;
    target->forked = proc_read_stat(pid, &stat) && (stat.flags & PROC_FORKED_WITHOUT_EXEC);
    module_set_add_root(files, arena_format(&target->arena, "/proc/%d/root", thread));
    if (!read_mappings(target)) {
        error_set(error, "process %d has no memory: it has exited, or is a kernel thread", pid);
        return NULL;
    }
    find_program(target);
    return TAKE(target);
}

void live_begin_snapshot(struct target *target)
{
    target_forget_threads(target);
    target_forget_memory(target);
    read_mappings(target);
}

/* The kernel tells where a thread's list of robust mutexes lies, which is in its descriptor. */
static uint64_t find_thread_pointer(struct target *target, pid_t id)
{
    uint64_t list, size;
    if (syscall(SYS_get_robust_list, id, &list, &size) != 0)
        return 0;
    return target_thread_pointer_near(target, list);
}

/* "running"; or the call's number and six arguments, or just -1, and then sp and pc. */
static void read_unstopped(const struct target *target, struct target_thread *thread)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice text = proc_read(&scratch, thread->id, "syscall");
    int64_t number;
    thread->running = !slice_take_signed(&text, &number);
    if (thread->running)
        return;

    const struct cpu *cpu = target->cpu;
    for (size_t i = 0; number >= 0 && i < SYSCALL_ARGUMENTS; i++) {
        slice_skip_spaces(&text);
        if (slice_take_hex(&text, &thread->syscall.arguments[i]))
            registers_set(&thread->registers, cpu->argument_registers[i],
                          thread->syscall.arguments[i]);
    }
    thread->syscall.name = target_is_32_bit(target) ? NULL : cpu_syscall_name(cpu, number);
    uint64_t sp, pc;
    if (slice_skip_spaces(&text) && slice_take_hex(&text, &sp) && slice_skip_spaces(&text) &&
        slice_take_hex(&text, &pc)) {
        registers_set(&thread->registers, cpu->sp, sp);
        registers_set(&thread->registers, cpu->pc, pc);
    }
}

void live_add_thread(struct target *target, pid_t id, const void *regset,
                     struct extra_registers extra)
{
    struct target_thread thread = {
        .id = id,
        .inner_id = target->inner_pid != target->pid ? proc_inner_id(id) : id,
        .registers = {.cpu = target->cpu},
    };
    if (regset) {
        target_read_regset(target, regset, extra, &thread);
    } else {
        read_unstopped(target, &thread);
        thread.thread_pointer = find_thread_pointer(target, id);
    }

    struct proc_stat stat;
    if (proc_read_stat(id, &stat) && stat.state != 'Z') {
        memcpy(thread.name, stat.name, sizeof thread.name);
        thread.uninterruptible = stat.state == 'D';
    } else if (!regset) {
        return; /* it has exited */
    }
    target_add_thread(target, &thread);
}
