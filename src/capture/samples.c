/* Which threads stay on a CPU from one snapshot to the next, and which of their frames stay put. */
#include "capture/state.h"
#include "cpu/fault.h"

enum { NANOSECONDS_PER_MS_PERCENT = 10 * 1000 };

static bool same_function(const struct target *target, const struct frame *a, const struct frame *b)
{
    if (a->function || b->function)
        return string_equals(a->function, b->function) && string_equals(a->file, b->file);
    struct symbol first, second;
    return a->address.value == b->address.value ||
           (target_symbol_covering(target, a->address.value - !a->interrupted, &first) &&
            target_symbol_covering(target, b->address.value - !b->interrupted, &second) &&
            first.address == second.address);
}

static size_t common_outer_frames(const struct target *target, const frame_list *a,
                                  const frame_list *b)
{
    size_t common = 0;
    while (
        common < a->count && common < b->count &&
        same_function(target, &a->items[a->count - 1 - common], &b->items[b->count - 1 - common]))
        common++;
    return common;
}

/*
 * A handler that returns from a fault runs the same instruction again, for ever. It shows as a
 * thread that stays on one native instruction, which goes through a null pointer.
 */
static void record_endless_fault(struct capture *capture, const struct seen_thread *seen,
                                 const struct registers *later)
{
    uint64_t pc = registers_pc(later);
    const struct target_module *module = target_module_at(capture->target, pc);
    struct instruction instruction;
    uint8_t code[INSTRUCTION_LIMIT];
    if (pc == registers_pc(&seen->thread.registers) && module && !module->generated &&
        !capture->report->signal.name &&
        target_instruction(capture->target, later, 0, code, &instruction) &&
        (instruction.access == ACCESS_READ || instruction.access == ACCESS_WRITE) &&
        instruction.has_address && instruction.address < NULL_PAGE_END)
        fault_describe(capture->report, &instruction, code, later);
}

void samples_add(struct capture *capture, struct stack *stack)
{
    for (size_t i = 0; i < capture->seen.count; i++) {
        struct seen_thread *seen = &capture->seen.items[i];
        struct thread *first = &capture->report->threads.items[i], later = {0};
        if (seen->thread.id != stack->thread->id || !seen->thread.running)
            continue;
        struct samples *samples = &first->samples;
        if (samples->taken == 0)
            *samples = (struct samples){
                .taken = 1, .running = 1, .steady_frames = (int64_t)first->frames.count};
        samples->taken++;
        samples->running += stack->thread->running;
        seen->last_cpu_time_ns = MAX(seen->last_cpu_time_ns, stack->thread->cpu_time_ns);
        record_endless_fault(capture, seen, &stack->thread->registers);
        if (!stack->complete)
            continue;
        merge_stack(capture, stack, 0, &later);
        size_t common = common_outer_frames(capture->target, &first->frames, &later.frames);
        samples->steady_frames = MIN(samples->steady_frames, (int64_t)common);
    }
}

/* The steady frames were counted before naming added the inlined calls. */
static int64_t count_with_inlined(const frame_list *frames, int64_t steady)
{
    size_t count = 0;
    for (; steady > 0 && count < frames->count; count++) {
        const struct frame *frame = &frames->items[frames->count - 1 - count];
        steady -= !(frame->inlined && frame->module_offset.known);
    }
    return (int64_t)count;
}

void samples_finish(struct capture *capture)
{
    int64_t elapsed_ms = MAX(capture->last_sample_ms - capture->snapshot_ms, 1);
    for (size_t i = 0; i < capture->seen.count; i++) {
        const struct seen_thread *seen = &capture->seen.items[i];
        struct thread *thread = &capture->report->threads.items[i];
        int64_t used_ns = (int64_t)(seen->last_cpu_time_ns - seen->thread.cpu_time_ns);
        thread->samples.cpu_percent = MIN(used_ns / NANOSECONDS_PER_MS_PERCENT / elapsed_ms, 100);
        thread->samples.steady_frames =
            count_with_inlined(&thread->frames, thread->samples.steady_frames);
    }
}
