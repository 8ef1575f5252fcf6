#include "supervise/run/pidfd.h"

#include "target/proc.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>

/* The kernel's struct pidfd_info and its request, which few systems have the headers for. */
struct exit_query {
    uint64_t mask, control_group;
    uint32_t ids[11];
    int32_t status;
};
#define GET_INFO _IOWR(0xff, 11, struct exit_query)
enum { INFO_EXIT = 1 << 3 };

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum { STAT_STATE = 3, STAT_EXIT_CODE = 52 };

int pidfd_of(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

static bool read_zombie(pid_t pid, int *status)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice text = proc_read(&scratch, pid, "stat");
    size_t name_end = slice_find_last(text, ")");
    if (name_end == SLICE_NOT_FOUND)
        return false;
    struct slice fields = slice_from(text, name_end + 1);
    struct slice word = slice_take_word(&fields);
    if (!slice_is(word, "Z"))
        return false;
    for (int field = STAT_STATE; field < STAT_EXIT_CODE; field++)
        word = slice_take_word(&fields);
    uint64_t code = 0;
    slice_take_decimal(&word, &code);
    *status = (int)code;
    return true;
}

int pidfd_exit_status(int pidfd, pid_t pid)
{
    int status;
    if (read_zombie(pid, &status))
        return status;
    struct exit_query query = {.mask = INFO_EXIT};
    return ioctl(pidfd, GET_INFO, &query) == 0 && (query.mask & INFO_EXIT) ? query.status : 0;
}
