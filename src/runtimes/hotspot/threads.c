#include "runtimes/hotspot/threads.h"

#include "runtimes/hotspot/object.h"

#include <inttypes.h>

enum { THREAD_LIMIT = 1 << 17 };

/* Returns false for a thread that has been seen, as happens when a corrupt list loops. */
static bool add_thread(struct vm *vm, uint64_t address)
{
    const typeof(vm->layout.thread) *layout = &vm->layout.thread;
    bool added;
    struct map_entry *entry = map_insert(&vm->now.threads_by_address, address, &added);
    if (!added)
        return false;
    uint64_t os_thread = vm_field(vm, address, layout->os_thread);
    const struct target_thread *native = target_thread_by_inner_id(
        vm->target, (pid_t)target_u32(vm->target, os_thread + layout->os_id.value));
    if (!native)
        return true;

    struct java_thread *thread = arena_new(&vm->now.arena, struct java_thread);
    thread->address = address;
    thread->id = native->id;
    thread->stack_end = vm_field(vm, address, layout->stack_base);
    thread->stack_start = thread->stack_end - vm_field(vm, address, layout->stack_size);
    thread->sp = registers_sp(&native->registers);
    entry->pointer = thread;
    map_insert(&vm->now.threads_by_id, (uint64_t)thread->id, NULL)->pointer = thread;
    vector_append(&vm->now.arena, &vm->now.threads, thread);
    return true;
}

void java_threads_read(struct vm *vm)
{
    const typeof(vm->layout.threads) *layout = &vm->layout.threads;
    uint64_t address = vm_static(vm, layout->first);
    for (int i = 0; i < THREAD_LIMIT && address && add_thread(vm, address); i++)
        address = vm_field(vm, address, layout->next);

    uint64_t list = vm_static(vm, layout->list);
    uint64_t count = MIN(vm_field(vm, list, layout->length), THREAD_LIMIT);
    uint64_t items = vm_field(vm, list, layout->items);
    for (uint64_t i = 0; i < count; i++)
        if (!add_thread(vm, vm_word(vm, items, (int64_t)i)))
            break;
}

static const struct java_thread *find_thread(const struct map *threads, uint64_t key)
{
    const struct map_entry *entry = map_find(threads, key);
    return entry ? entry->pointer : NULL;
}

const struct java_thread *java_thread_of(const struct vm *vm, const struct stack *stack)
{
    return stack->thread ? find_thread(&vm->now.threads_by_id, (uint64_t)stack->thread->id) : NULL;
}

const struct java_thread *java_thread_at(const struct vm *vm, uint64_t address)
{
    return find_thread(&vm->now.threads_by_address, address);
}

/* Thread.eetop holds the address of the JavaThread for as long as it is alive. */
const struct java_thread *java_thread_of_object(struct vm *vm, uint64_t object)
{
    uint64_t field = object_field(vm, object, "eetop");
    return field ? java_thread_at(vm, vm_word(vm, field, 0)) : NULL;
}

uint64_t java_thread_object(const struct vm *vm, const struct java_thread *thread)
{
    return object_from_root(vm, thread->address, vm->layout.thread.object);
}

/* With virtual threads, the fields that only a platform thread needs moved into a holder. */
uint64_t thread_object_field(struct vm *vm, uint64_t object, const char *name)
{
    return object_field(vm, object_reference(vm, object, "holder"), name)
               ?: object_field(vm, object, name);
}

uint32_t thread_object_status(struct vm *vm, uint64_t object)
{
    return target_u32(vm->target, thread_object_field(vm, object, "threadStatus"));
}

const char *thread_object_name(struct vm *vm, uint64_t object)
{
    return object_text(vm, object_reference(vm, object, "name"));
}

const char *java_state_name(uint32_t status)
{
    static const struct {
        enum java_status bit;
        const char *name;
    } states[] = {
        {JAVA_RUNNABLE, "RUNNABLE"},
        {JAVA_BLOCKED, "BLOCKED"},
        {JAVA_WAITING, "WAITING"},
        {JAVA_TIMED_WAITING, "TIMED_WAITING"},
    };
    array_for_each (state, states)
        if (status & state->bit)
            return state->name;
    return NULL;
}

void java_thread_describe(struct vm *vm, const struct java_thread *java, struct thread *thread)
{
    uint64_t object = java_thread_object(vm, java);
    thread->handle = arena_format(&vm->report->arena, "0x%016" PRIx64, java->address);
    thread->name = thread_object_name(vm, object) ?: thread->name;
    thread->state = java_state_name(thread_object_status(vm, object)) ?: thread->state;
    thread->daemon = target_u8(vm->target, thread_object_field(vm, object, "daemon"));
}
