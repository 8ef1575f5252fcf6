#include "report/thread.h"

#include "report/fields.h"

#include <ctype.h>
#include <strings.h>

static const struct field samples_fields[] = {
    FIELD(samples, taken, INTEGER, "How many snapshots were taken."),
    FIELD(samples, running, INTEGER, "In how many the thread was running."),
    FIELD(samples, steady_frames, INTEGER, "How many outermost frames were the same in all."),
    FIELD(samples, distinct, INTEGER, "How many different calls and arguments they showed."),
    FIELD(samples, cpu_percent, INTEGER, "The share of a CPU that it used meanwhile."),
};
static const struct record samples_record = RECORD(samples);

static const char *const activity_names[] = {
    [ACTIVITY_RUNNING] = "running",
    [ACTIVITY_WAITING] = "waiting",
    [ACTIVITY_STOPPED] = "stopped",
};

static const struct field thread_fields[] = {
    FIELD(thread, id, INTEGER, "The system's id; failing that, the runtime's."),
    FIELD(thread, handle, TEXT, "The runtime's own identifier."),
    FIELD(thread, name, TEXT, "Its name.", .privacy = PRIVACY_FREE),
    FIELD(thread, pid, INTEGER, "Its process, if that is another which takes part in a wait."),
    FIELD(thread, host, TEXT, "That process's host, if it is another.",
          .privacy = PRIVACY_IDENTITY),
    FIELD(thread, state, TEXT, "Its state, in the runtime's or the system's words."),
    FIELD(thread, activity, CHOICE, "Its state, for programs.", CHOICES(activity_names)),
    FIELD(thread, failing, FLAG, "It crashed, or is part of the deadlock."),
    FIELD(thread, failing_derived, FLAG, "It is failing only according to the diagnosis."),
    FIELD(thread, task, FLAG, "It is a suspended task and not a thread."),
    FIELD(thread, runs_on, INTEGER, "The id of the only thread that can resume the task."),
    FIELD(thread, daemon, FLAG, "It is a daemon thread."),
    FIELD(thread, on_gpu, FLAG, "It is a kernel on a GPU."),
    FIELD(thread, registers, REGISTERS, "For the thread that crashed, the values at the fault."),
    FIELD(thread, stack_start, ADDRESS, "The lowest usable address of its stack."),
    FIELD(thread, stack_end, ADDRESS, "The address just above its stack."),
    FIELD(thread, stack_damaged, FLAG, "A return address on its stack was overwritten."),
    FIELD(thread, system_call, RECORD, "The call that blocks it.", .record = &system_call_record),
    FIELD(thread, cpu_ms, NUMBER, "The CPU time that it has used, in milliseconds."),
    FIELD(thread, samples, RECORD, "How it moved over time.", .record = &samples_record),
    FIELD(thread, movement, RECORD, "What it did while it was watched.",
          .record = &movement_record),
    FIELD(thread, waits_for, RECORD, "The lock that it waits for.", .record = &lock_record),
    FIELD(thread, holds, RECORDS, "The locks that it holds.", .record = &lock_record),
    FIELD(thread, test, RECORD, "The test that it is running.", .record = &test_record),
    FIELD(thread, frames, RECORDS, "Its stack, innermost first.", .record = &frame_record),
};
const struct record thread_record = RECORD(thread);

void thread_set_register(struct arena *arena, struct thread *thread, struct slice name,
                         uint64_t value)
{
    vector_for_each (known, &thread->registers) {
        if (strlen(known->name) == name.size && !strncasecmp(known->name, name.data, name.size)) {
            known->value = value;
            return;
        }
    }
    char *lower = arena_slice(arena, name);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    *vector_push(arena, &thread->registers) = (struct register_value){lower, value};
}

static struct number first_register(const struct thread *thread, const char *const *names)
{
    for (; *names; names++)
        vector_for_each (known, &thread->registers)
            if (string_equals(known->name, *names))
                return KNOWN(known->value);
    return (struct number){0};
}

struct number thread_register(const struct thread *thread, const char *name)
{
    return first_register(thread, WORDS(name));
}

struct number thread_stack_pointer(const struct thread *thread)
{
    return first_register(thread, WORDS("rsp", "esp", "sp"));
}

struct number thread_program_counter(const struct thread *thread)
{
    return first_register(thread, WORDS("rip", "eip", "pc", "nip"));
}

const struct lock *thread_wait(const struct thread *thread)
{
    return thread->waits_for.kind ? &thread->waits_for : &thread->system_call.wait;
}

const struct frame *thread_top_frame(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (!frame->handler)
            return frame;
    return NULL;
}
