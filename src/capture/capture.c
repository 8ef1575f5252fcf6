#include "capture/capture.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/stage.h"
#include "base/text.h"
#include "capture/state.h"
#include "capture/surroundings/surroundings.h"
#include "cpu/fault.h"
#include "symbols/naming/naming.h"

typedef VECTOR(struct stack) stack_list;

static void stacks_free(stack_list *stacks)
{
    vector_for_each (stack, stacks)
        stack_free(stack);
    vector_free(stacks);
}

static void record_registers(struct report *report, struct thread *thread,
                             const struct registers *registers)
{
    for (int number = 0; number < registers->cpu->register_count; number++)
        if (registers_have(registers, number))
            thread_set_register(&report->arena, thread,
                                slice_of(registers->cpu->register_names[number]),
                                registers->values[number]);
}

/* An overflow takes sp out of the stack, so the outermost frame on the same stack says which. */
static void record_stack_bounds(const struct target *target, const struct stack *stack,
                                size_t frame, struct thread *thread)
{
    if (frame >= stack->frames.count)
        return;
    uint64_t sp = stack->frames.items[stack->frames.items[frame].run_end - 1].sp;
    const struct target_mapping *mapping = target_mapping_at(target, sp);
    if (mapping && mapping->writable) {
        thread->stack_start = KNOWN(mapping->start);
        thread->stack_end = KNOWN(mapping->end);
    }
}

/* Returns the hash of its stack. */
static uint64_t describe_thread(struct capture *capture, struct stack *stack, size_t handler_frames,
                                struct thread *thread)
{
    thread->stack_damaged = stack->damaged;
    record_stack_bounds(capture->target, stack, handler_frames, thread);
    uint64_t hash = merge_stack(capture, stack, handler_frames, thread);
    runtimes_for_each (runtime, capture, describe)
        runtime->hooks->describe(runtime->state, stack, thread);
    tests_record(capture, stack, thread);
    return hash;
}

static void add_task(struct workspace *workspace, uint64_t task, const struct registers *registers)
{
    struct capture *capture = (struct capture *)workspace;
    AUTO(stack_free) struct stack stack = {.task = task};
    if (registers)
        walk_stack(capture, &stack, registers);
    struct thread *thread = report_add_thread(capture->report);
    thread->id = (int64_t)task;
    thread->task = true;
    uint64_t hash = describe_thread(capture, &stack, 0, thread);
    /* A new task may have the address of one that has ended, but not its name too. */
    map_insert(&capture->places, task, NULL)->index = hash_string(hash, thread->name);
    if (capture->places_only)
        capture->report->threads.count--;
}

static void add_thread(struct capture *capture, struct stack *stack, const struct origin *origin)
{
    struct report *report = capture->report;
    const struct target_thread *source = stack->thread;
    struct thread *thread = report_add_thread(report);
    thread->id = source->id;
    thread->name = report_text(report, slice_of(source->name));
    thread->state = source->uninterruptible ? "disk sleep"
                    : source->running       ? "running"
                                            : "sleeping";
    thread->activity = source->running ? ACTIVITY_RUNNING : ACTIVITY_WAITING;
    thread->failing = stack == origin->stack;
    if (thread->failing && origin->signal.info.si_signo && !target_is_32_bit(capture->target))
        record_registers(report, thread, &origin->signal.registers);
    vector_append(&capture->arena, &capture->seen, *source);
    describe_thread(capture, stack, thread->failing ? origin->handler_frames : 0, thread);
}

/* Where one thread has failed, only its stack is worth a note. */
static void note_missing_stacks(const struct capture *capture, const stack_list *stacks,
                                const struct stack *failing)
{
    struct report *report = capture->report;
    size_t unread = 0, partial = 0;
    vector_for_each (stack, stacks) {
        if (failing && stack != failing)
            continue;
        unread += stack->frames.count == 0;
        partial += stack->frames.count > 0 && !stack->complete;
    }
    if (unread)
        report_add_note(report, "No stack is shown for %s that could not be stopped.",
                        text_count(unread, "thread").text);
    if (partial && !target_is_32_bit(capture->target))
        report_add_note(report, "The outermost frames of %s could not be found.",
                        text_count(partial, "thread").text);
}

static void begin_stop(struct capture *capture)
{
    stage_enter("unwind");
    runtimes_for_each (runtime, capture, begin)
        runtime->hooks->begin(runtime->state);
}

static void walk_thread(struct capture *capture, const struct target_thread *thread,
                        stack_list *stacks)
{
    struct stack *stack = vector_push(NULL, stacks);
    stack->thread = thread;
    walk_stack(capture, stack, &thread->registers);
}

static void add_threads(struct capture *capture, const stack_list *stacks,
                        const struct origin *origin)
{
    capture->workspace.stacks = stacks->items;
    capture->workspace.stack_count = stacks->count;
    vector_for_each (stack, stacks)
        add_thread(capture, stack, origin);
}

static void list_tasks(struct capture *capture)
{
    runtimes_for_each (runtime, capture, list_tasks)
        runtime->hooks->list_tasks(runtime->state);
}

static void keep_crashed_stack(struct capture *capture, struct stack *stack,
                               const struct origin *origin)
{
    capture->crashed.stack = EXCHANGE(*stack, (struct stack){0});
    capture->crashed.handler_frames = origin->handler_frames;
    capture->crashed.registers = origin->signal.registers;
}

/* The stack of the thread that a runtime is ending the process on, for a failure; or NULL. */
static const struct stack *find_failing(struct capture *capture, const stack_list *stacks,
                                        const struct death *death)
{
    vector_for_each (stack, stacks)
        runtimes_for_each (runtime, capture, is_failing)
            if ((death->unwinding || string_equals(stack->thread->syscall.name, "exit_group")) &&
                runtime->hooks->is_failing(runtime->state, stack))
                return stack;
    return NULL;
}

static bool find_origin(struct capture *capture, const stack_list *stacks,
                        const struct death *death, struct origin *origin)
{
    if (origin_find(capture->target, stacks->items, stacks->count, death, origin))
        return true;
    const struct stack *failing = death ? find_failing(capture, stacks, death) : NULL;
    if (failing)
        origin_of_failure(failing, death, origin);
    return failing != NULL;
}

/* Go makes a fault look like a call, so its frame was taken to hold a return address. */
static void mark_faulting_frame(struct capture *capture, const stack_list *stacks,
                                const struct origin *origin)
{
    if (!origin->stack || !origin->signal.info.si_signo ||
        origin->handler_frames >= origin->stack->frames.count)
        return;
    struct stack *stack = &stacks->items[origin->stack - stacks->items];
    struct native_frame *frame = &stack->frames.items[origin->handler_frames];
    if (frame->registers || !frame->module || frame->pc != registers_pc(&origin->signal.registers))
        return;
    struct registers *registers = arena_new(&capture->arena, struct registers);
    *registers = origin->signal.registers;
    frame->registers = registers;
    frame->interrupted = true;
}

static void take_stacks(struct capture *capture, const struct death *death)
{
    struct target *target = capture->target;
    AUTO(stacks_free) stack_list stacks = {0};
    vector_for_each (thread, &target->threads)
        walk_thread(capture, thread, &stacks);

    struct origin origin = {0};
    if (find_origin(capture, &stacks, death, &origin) && origin.signal.info.si_signo)
        fault_record_signal(target, &origin.signal, capture->report);
    else if (death)
        capture->report->signal.name = signal_name(death->signal);

    mark_faulting_frame(capture, &stacks, &origin);

    stage_enter("runtimes");
    add_threads(capture, &stacks, &origin);
    vector_for_each (stack, &stacks)
        variables_keep(capture, stack, stack == origin.stack);
    list_tasks(capture);
    note_missing_stacks(capture, &stacks, origin.stack);
    if (death && origin.stack)
        keep_crashed_stack(capture, &stacks.items[origin.stack - stacks.items], &origin);
}

struct capture *capture_prepare(struct target *target, struct report *report,
                                const struct capture_options *options)
{
    stage_enter("prepare");
    struct capture *capture = heap_new(struct capture);
    *capture = (struct capture){
        .workspace = {target, report, !options->no_locals, .add_task = add_task},
        .target = target,
        .report = report,
        .options = *options,
    };
    for (size_t i = 0; i < runtime_count; i++) {
        void *state = runtime_table[i]->detect(&capture->workspace);
        if (state)
            vector_append(&capture->arena, &capture->runtimes,
                          ((struct active_runtime){runtime_names[i], runtime_table[i], state}));
    }
    return capture;
}

/* A thread that takes a fatal signal may be gone before it can be stopped again. */
static void restore_signalled_thread(struct target *target, const struct target_signal *fatal)
{
    vector_for_each (thread, &target->threads) {
        if (thread->id == fatal->thread) {
            thread->registers = fatal->registers;
            return;
        }
    }
    target_add_thread(target, &(struct target_thread){
                                  .id = fatal->thread,
                                  .inner_id = fatal->thread,
                                  .running = true,
                                  .registers = fatal->registers,
                              });
}

/* Most exits after a fault are a healthy JVM's, so only the threads that matter are unwound. */
static bool exits_from_a_failure(struct capture *capture, const struct death *death)
{
    AUTO(stacks_free) stack_list stacks = {0};
    vector_for_each (thread, &capture->target->threads) {
        size_t i = 0;
        while (i < death->signal_count && death->signals[i].thread != thread->id)
            i++;
        if (i < death->signal_count || string_equals(thread->syscall.name, "exit_group"))
            walk_thread(capture, thread, &stacks);
    }
    struct origin origin;
    return find_origin(capture, &stacks, death, &origin);
}

bool capture_crash(struct capture *capture, const struct death *death)
{
    const struct target_signal *fatal = origin_fatal_signal(death);
    if (fatal)
        restore_signalled_thread(capture->target, fatal);
    begin_stop(capture);
    capture->report->kind = KIND_CRASH;
    if (!death->signal && !death->unwinding && !exits_from_a_failure(capture, death))
        return false;
    take_stacks(capture, death);
    return true;
}

void capture_snapshot(struct capture *capture)
{
    capture->report->kind = KIND_DUMP;
    begin_stop(capture);
    take_stacks(capture, NULL);
}

void capture_look(struct capture *capture, bool with_tasks)
{
    AUTO(stacks_free) stack_list stacks = {0};
    capture->places_only = true;
    begin_stop(capture);
    vector_for_each (thread, &capture->target->threads)
        walk_thread(capture, thread, &stacks);
    add_threads(capture, &stacks, &(struct origin){0});
    if (with_tasks)
        list_tasks(capture);
}

void capture_finish(struct capture *capture)
{
    struct target *target = capture->target;
    stage_enter("process");
    process_record(target, capture->report);
    blocked_record(capture);
    if (target->proc_id)
        surroundings_capture(capture->report, target->proc_id);

    if (!target_is_32_bit(target))
        symbols_name_frames(capture->report, target->files, capture->options.full);
    runtimes_for_each (runtime, capture, finish)
        runtime->hooks->finish(runtime->state);
    variables_record(capture);
    heap_examine(capture);
    boundary_examine(capture);
    fault_note_missing_decoder(capture->report);
}

void capture_free(struct capture *capture)
{
    runtimes_for_each (runtime, capture, destroy)
        runtime->hooks->destroy(runtime->state);
    stack_free(&capture->crashed.stack);
    map_free(&capture->twins);
    map_free(&capture->places);
    arena_free(&capture->arena);
    free(capture);
}
