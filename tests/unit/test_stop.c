/* A stop at a moment that no whole program can be made to hit. */
#include "base/file.h"
#include "supervise/ptrace/stop.h"
#include "unit.h"

#include <sys/syscall.h>
#include <unistd.h>

static char more_than_a_pipe_holds[4 * MIB];

static pid_t start_writer(int gate, int output)
{
    pid_t pid = fork();
    if (pid == 0) {
        bool is_let_through = read(gate, &(char){0}, 1) == 1;
        _exit(is_let_through && write(output, more_than_a_pipe_holds, 4 * MIB) > 0 ? 0 : 1);
    }
    return pid;
}

static void follow_to_next_write(pid_t pid)
{
    struct __ptrace_syscall_info call;
    while (waitpid(pid, NULL, 0) == pid && tracee_get_call(pid, &call) &&
           !(call.op == PTRACE_SYSCALL_INFO_ENTRY && call.entry.nr == SYS_write))
        tracee_resume_until_call(pid, 0);
}

/* Resumes it from any stop, and leaves it once it sleeps in its call or has ended. */
static void resume_until_blocked(pid_t pid)
{
    for (struct proc_stat stat; proc_read_stat(pid, &stat) && !strchr("SZ", stat.state);) {
        tracee_resume(pid, 0);
        usleep(1000);
    }
}

TEST(a_write_that_is_about_to_begin_is_not_cut_short)
{
    int gate[2], data[2];
    assert_return_code(pipe(gate) | pipe(data), errno);
    pid_t pid = start_writer(gate[0], data[1]);
    close(data[1]);
    assert_true(tracee_seize(pid, PTRACE_O_TRACESYSGOOD) && tracee_interrupt(pid));
    assert_int_equal(write(gate[1], "", 1), 1);
    follow_to_next_write(pid);

    AUTO_VECTOR held_threads threads = {0};
    stop_traced(pid, &(struct stop_request){0}, &threads);
    assert_true(threads.count == 1 && threads.items[0].stopped);
    resume_until_blocked(pid);

    assert_int_equal(file_read_fully(data[0], more_than_a_pipe_holds, 4 * MIB), 4 * MIB);
    assert_int_equal(waitpid(pid, NULL, 0), pid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_that_is_about_to_begin_is_not_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
