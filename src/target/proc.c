#include "target/proc.h"

#include "base/file.h"

enum { PROC_FILE_LIMIT = 16 * MIB };

/* Fields of `stat`, numbered as in proc(5). */
enum { STAT_STATE = 3, STAT_PARENT = 4, STAT_FLAGS = 9, STAT_THREADS = 20, STAT_START_TIME = 22 };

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
    uint64_t numbers[STAT_START_TIME + 1] = {0};
    for (size_t field = STAT_STATE + 1; field < COUNT_OF(numbers); field++) {
        struct slice word = slice_take_word(&fields);
        slice_take_decimal(&word, &numbers[field]);
    }
    *stat = (struct proc_stat){
        .state = state,
        .parent = (pid_t)numbers[STAT_PARENT],
        .flags = numbers[STAT_FLAGS],
        .threads = numbers[STAT_THREADS],
        .start_ticks = numbers[STAT_START_TIME],
    };
    memcpy(stat->name, text.data, MIN(name_size, sizeof stat->name - 1));
    return true;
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
