/* A target's threads, and whether each was blocked in a system call when it stopped. */
#include "target/libc.h"
#include "target/source.h"

#include <linux/futex.h>

/* The kernel's own errors, with which it marks a call that is to be restarted. */
enum { ERESTARTSYS = 512, ERESTART_RESTARTBLOCK = 516 };
enum { CLOCK_ID_LIMIT = 16 };

static bool was_waiting(const struct syscall *syscall)
{
    int64_t error = -syscall->result;
    if (error == EINTR || string_equals(syscall->name, "exit_group") ||
        (error >= ERESTARTSYS && error <= ERESTART_RESTARTBLOCK))
        return true;
    /* A thread that polls a lock, as for Python's GIL, is often caught as one round times out. */
    if (error == ETIMEDOUT)
        return string_equals(syscall->name, "futex");
    /* A stop makes a blocked write return the part that it has written. */
    return string_is_any(syscall->name, "write", "sendto") && syscall->result > 0 &&
           (uint64_t)syscall->result < syscall->arguments[2];
}

void target_read_regset(struct target *target, const void *regset, struct extra_registers extra,
                        struct target_thread *thread)
{
    const struct cpu *cpu = target->cpu;
    uint64_t words[REGSET_WORD_LIMIT];
    memcpy(words, regset, cpu->regset_size);
    thread->registers = registers_from_regset(cpu, words);
    thread->thread_pointer =
        cpu->regset_thread_pointer < 0 ? extra.thread_pointer : words[cpu->regset_thread_pointer];

    uint8_t code[CALL_WINDOW] = {0};
    target_read(target, registers_pc(&thread->registers) - sizeof code / 2, code, sizeof code);
    struct syscall syscall = cpu->read_syscall(words, code, extra.first_argument);
    if (target_is_32_bit(target)) { /* its calls have other numbers */
        thread->running = !was_waiting(&(struct syscall){.result = syscall.result});
        return;
    }
    thread->running = !syscall.name || !was_waiting(&syscall);
    if (!thread->running)
        thread->syscall = syscall;
}

/*
 * After any stop, a timed wait goes on as restart_syscall. Only four calls do that, and they keep
 * their arguments, which tell them apart.
 */
static const char *restarted_call(const struct target *target, const uint64_t *arguments)
{
    uint64_t operation = arguments[1] & (uint64_t)FUTEX_CMD_MASK;
    if (arguments[0] < CLOCK_ID_LIMIT && arguments[1] <= 1 &&
        target_mapping_at(target, arguments[2]))
        return "clock_nanosleep";
    if (arguments[1] != 0 && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
        target_mapping_at(target, arguments[3]))
        return "futex";
    bool second_is_pointer = arguments[1] == 0 || target_mapping_at(target, arguments[1]);
    return arguments[0] != 0 && second_is_pointer ? "nanosleep" : "poll";
}

void target_add_thread(struct target *target, const struct target_thread *thread)
{
    const struct registers *registers = &thread->registers;
    if (registers_have(registers, target->cpu->pc) && !registers_pc(registers) &&
        !registers_sp(registers))
        return;
    size_t index = target->threads.count;
    vector_append(NULL, &target->threads, *thread);
    if (string_equals(thread->syscall.name, "restart_syscall"))
        target->threads.items[index].syscall.name =
            restarted_call(target, thread->syscall.arguments);

    map_insert(&target->threads_by_inner_id, (uint64_t)thread->inner_id, NULL)->index = index;
    uint64_t pthread = target_pthread_at(target, thread->thread_pointer);
    target->threads.items[index].pthread = pthread;
    if (pthread)
        map_insert(&target->threads_by_pointer, pthread, NULL)->index = index;
}

void target_forget_threads(struct target *target)
{
    vector_free(&target->threads);
    map_free(&target->threads_by_inner_id);
    map_free(&target->threads_by_pointer);
}

const struct target_thread *target_thread_by_inner_id(const struct target *target, pid_t inner_id)
{
    const struct map_entry *entry = map_find(&target->threads_by_inner_id, (uint64_t)inner_id);
    return entry ? &target->threads.items[entry->index] : NULL;
}

const struct target_thread *target_thread_by_pointer(const struct target *target, uint64_t pthread)
{
    const struct map_entry *entry = map_find(&target->threads_by_pointer, pthread);
    return entry ? &target->threads.items[entry->index] : NULL;
}
