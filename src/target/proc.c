#include "target/proc.h"

#include "base/clock.h"
#include "base/file.h"

#include <sched.h>
#include <sys/socket.h>
#include <time.h>

enum { PROC_FILE_LIMIT = 16 * MIB };

/* Fields of `stat`, numbered as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS = 10,
    STAT_CHILDREN_MINOR_FAULTS = 11,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER_TIME = 14,
    STAT_SYSTEM_TIME = 15,
    STAT_THREADS = 20,
    STAT_START_TIME = 22,
    STAT_EXIT_CODE = 52,
};

__attribute__((format(printf, 3, 0))) static void format_path(struct buffer *path, pid_t id,
                                                              const char *name, va_list arguments)
{
    buffer_format(path, "/proc/%d/", id);
    buffer_vformat(path, name, arguments);
}

struct slice proc_read(struct arena *arena, pid_t id, const char *name, ...)
{
    AUTO_BUFFER struct buffer path = {0};
    AUTO_BUFFER struct buffer text = {0};
    va_list arguments;
    va_start(arguments, name);
    format_path(&path, id, name, arguments);
    va_end(arguments);
    AUTO_CLOSE int file = file_open(AT_FDCWD, path.data, O_RDONLY);
    if (file < 0 || !file_read_rest(file, PROC_FILE_LIMIT, &text))
        return SLICE("");
    return (struct slice){arena_slice(arena, buffer_slice(&text)), text.size};
}

char *proc_link(struct arena *arena, pid_t id, const char *name, ...)
{
    AUTO_BUFFER struct buffer path = {0};
    va_list arguments;
    va_start(arguments, name);
    format_path(&path, id, name, arguments);
    va_end(arguments);
    return file_read_link(arena, AT_FDCWD, path.data);
}

number_list proc_list(struct arena *arena, const char *folder, ...)
{
    AUTO_ARENA struct arena scratch = {0};
    string_list names = {0};
    va_list arguments;
    va_start(arguments, folder);
    file_list_folder(&scratch, AT_FDCWD, arena_vformat(&scratch, folder, arguments), &names);
    va_end(arguments);
    number_list numbers = {0};
    vector_for_each (name, &names) {
        struct slice digits = slice_of(*name);
        uint64_t number;
        if (slice_take_decimal(&digits, &number))
            vector_append(arena, &numbers, (int)number);
    }
    return numbers;
}

number_list proc_list_children(struct arena *arena, pid_t pid)
{
    AUTO_ARENA struct arena scratch = {0};
    number_list children = {0};
    number_list threads = proc_list(&scratch, "/proc/%d/task", pid);
    vector_for_each (thread, &threads) {
        struct slice text = proc_read(&scratch, pid, "task/%d/children", *thread);
        for (uint64_t child; slice_take_decimal(&text, &child); slice_skip_spaces(&text))
            vector_append(arena, &children, (int)child);
    }
    return children;
}

/* A socket stays in the namespace where it was made. */
int proc_open_socket_beside(pid_t id, int domain, int type, int protocol)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_CLOSE int ours = file_open(AT_FDCWD, "/proc/self/ns/net", O_RDONLY);
    AUTO_CLOSE int theirs =
        file_open(AT_FDCWD, arena_format(&scratch, "/proc/%d/ns/net", id), O_RDONLY);
    bool entered = setns(ours, CLONE_NEWNET) == 0 && setns(theirs, CLONE_NEWNET) == 0;
    int opened = socket(domain, type, protocol);
    if (entered)
        setns(ours, CLONE_NEWNET);
    return opened;
}

struct slice proc_value(struct slice text, const char *label)
{
    for (struct slice line; slice_take_field(&text, '\n', &line);)
        if (slice_skip(&line, label))
            return slice_trim(line);
    return SLICE("");
}

uint64_t proc_number(struct slice text, const char *label)
{
    struct slice value = proc_value(text, label);
    uint64_t number;
    return slice_take_decimal(&value, &number) ? number : 0;
}

static uint64_t take_decimal(struct slice *text)
{
    uint64_t value = 0;
    slice_skip_spaces(text);
    slice_take_decimal(text, &value);
    return value;
}

static uint64_t read_mask(struct slice text, const char *label)
{
    struct slice value = proc_value(text, label);
    uint64_t mask = 0;
    slice_take_hex(&value, &mask);
    return mask;
}

bool proc_read_status(pid_t id, struct proc_status *status)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice text = proc_read(&scratch, id, "status");
    *status = (struct proc_status){
        .state = slice_at(proc_value(text, "State:"), 0),
        .process = (pid_t)proc_number(text, "Tgid:"),
        .parent = (pid_t)proc_number(text, "PPid:"),
        .tracer = (pid_t)proc_number(text, "TracerPid:"),
        .pending = read_mask(text, "ShdPnd:"),
        .blocked = read_mask(text, "SigBlk:"),
        .ignored = read_mask(text, "SigIgn:"),
        .caught = read_mask(text, "SigCgt:"),
        .permitted_capabilities = read_mask(text, "CapPrm:"),
        .capabilities = read_mask(text, "CapEff:"),
        .no_new_privileges = proc_number(text, "NoNewPrivs:"),
        .sleeps = proc_number(text, "voluntary_ctxt_switches:"),
        .has_memory = proc_value(text, "VmSize:").size > 0,
    };

    struct slice uids = proc_value(text, "Uid:"), gids = proc_value(text, "Gid:");
    status->uid = (uid_t)take_decimal(&uids);
    status->effective_uid = (uid_t)take_decimal(&uids);
    status->gid = (gid_t)take_decimal(&gids);
    status->effective_gid = (gid_t)take_decimal(&gids);
    struct slice ids = proc_value(text, "NSpid:");
    while (ids.size > 0 && status->levels < COUNT_OF(status->ids))
        status->ids[status->levels++] = (pid_t)take_decimal(&ids);
    return status->process != 0;
}

/* NSpid lists a thread's id in each namespace, the innermost last. */
pid_t proc_inner_id(pid_t id)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice ids = proc_value(proc_read(&scratch, id, "status"), "NSpid:");
    uint64_t inner_id = (uint64_t)id;
    while (slice_take_decimal(&ids, &inner_id))
        slice_skip_spaces(&ids);
    return (pid_t)inner_id;
}

int proc_open_flags(struct slice fdinfo)
{
    enum { OCTAL = 8 };
    return (int)strtol(proc_value(fdinfo, "flags:").data, NULL, OCTAL);
}

bool proc_read_stat(pid_t id, struct proc_stat *stat)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice text = slice_after(proc_read(&scratch, id, "task/%d/stat", id), "(");
    size_t name_size = slice_find_last(text, ")"); /* the name itself may hold any byte */
    if (name_size == SLICE_NOT_FOUND)
        return false;

    struct slice fields = slice_from(text, name_size + 1);
    char state = slice_at(slice_take_word(&fields), 0);
    uint64_t numbers[STAT_EXIT_CODE + 1] = {0};
    for (size_t field = STAT_STATE + 1; field < COUNT_OF(numbers); field++) {
        struct slice word = slice_take_word(&fields);
        slice_take_decimal(&word, &numbers[field]);
    }
    *stat = (struct proc_stat){
        .state = state,
        .parent = (pid_t)numbers[STAT_PARENT],
        .flags = numbers[STAT_FLAGS],
        .threads = numbers[STAT_THREADS],
        .cpu_ticks = numbers[STAT_USER_TIME] + numbers[STAT_SYSTEM_TIME],
        .page_faults = numbers[STAT_MINOR_FAULTS] + numbers[STAT_MAJOR_FAULTS],
        .children_page_faults = numbers[STAT_CHILDREN_MINOR_FAULTS],
        .exit_status = (int)numbers[STAT_EXIT_CODE],
        .start_ticks = numbers[STAT_START_TIME],
    };
    memcpy(stat->name, text.data, MIN(name_size, sizeof stat->name - 1));
    return true;
}

int64_t proc_age_ms(pid_t pid)
{
    struct proc_stat stat;
    struct timespec now;
    if (!proc_read_stat(pid, &stat) || clock_gettime(CLOCK_BOOTTIME, &now) != 0)
        return 0;
    int64_t start_ms = (int64_t)stat.start_ticks * SECOND_MS / sysconf(_SC_CLK_TCK);
    return MAX(timespec_ms(now) - start_ms, 0);
}

/* The file holds "running", or the call's number and then its arguments in hex. */
bool proc_read_call(pid_t thread, struct proc_call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice text = proc_read(&scratch, thread, "syscall");
    uint64_t number;
    if (!slice_take_decimal(&text, &number))
        return false;
    *call = (struct proc_call){.number = (long)number};
    array_for_each (argument, call->arguments)
        if (!slice_skip_spaces(&text) || !slice_take_hex(&text, argument))
            return false;
    return true;
}
