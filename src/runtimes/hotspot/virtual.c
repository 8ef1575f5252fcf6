#include "runtimes/hotspot/virtual.h"

#include "runtimes/hotspot/collections.h"
#include "runtimes/hotspot/object.h"

enum { SCOPE_DEPTH = 64, WAITER_WORDS = 8 };

bool thread_object_is_virtual(struct vm *vm, uint64_t object)
{
    return object_is(vm, object, "java.lang.VirtualThread");
}

static const struct virtual_state *find_state(struct vm *vm, struct java_class *class,
                                              uint32_t number)
{
    static const struct virtual_state states[] = {
        {"PARKED", JAVA_PARKED | JAVA_WAITING},
        {"TIMED_PARKED", JAVA_PARKED | JAVA_TIMED_WAITING},
        {"PINNED", JAVA_PARKED | JAVA_WAITING},
        {"TIMED_PINNED", JAVA_PARKED | JAVA_TIMED_WAITING},
        {"BLOCKED", JAVA_BLOCKED},
        {"WAIT", JAVA_WAITING},
        {"TIMED_WAIT", JAVA_TIMED_WAITING},
        {"TERMINATED", JAVA_TERMINATED},
        {"STARTED", JAVA_RUNNABLE, .ready = true},
        {"RUNNABLE", JAVA_RUNNABLE, .ready = true},
        {"UNPARKED", JAVA_RUNNABLE, .ready = true},
        {"UNBLOCKED", JAVA_RUNNABLE, .ready = true},
        {"YIELDED", JAVA_RUNNABLE, .ready = true},
    };
    static const struct virtual_state running = {"RUNNING", JAVA_RUNNABLE};
    array_for_each (state, states) {
        uint64_t constant = class_static_field(vm, class, state->name);
        if (constant && target_u32(vm->target, constant) == number)
            return state;
    }
    return &running;
}

struct virtual_state virtual_thread_state(struct vm *vm, uint64_t object)
{
    uint32_t number = object_int(vm, object, "state");
    struct map_entry *entry = map_insert(&vm->now.virtual_states, number, NULL);
    if (!entry->pointer)
        entry->pointer = (void *)find_state(vm, object_class(vm, object), number);
    return *(const struct virtual_state *)entry->pointer;
}

uint64_t virtual_thread_on(struct vm *vm, const struct java_thread *carrier)
{
    uint64_t object = object_from_root(vm, carrier->address, vm->layout.thread.mounted);
    return thread_object_is_virtual(vm, object) ? object : 0;
}

int64_t thread_object_id(struct vm *vm, uint64_t object)
{
    if (thread_object_is_virtual(vm, object)) {
        uint64_t carrier = object_reference(vm, object, "carrierThread");
        if (!carrier)
            return virtual_thread_state(vm, object).status == JAVA_TERMINATED ? 0 : (int64_t)object;
        object = carrier;
    }
    const struct java_thread *thread = java_thread_of_object(vm, object);
    return thread ? thread->id : 0;
}

static void add_threads(struct vm *vm, uint64_t set)
{
    AUTO_VECTOR address_list threads = collection_members(vm, set);
    vector_for_each (thread, &threads) {
        if (thread_object_id(vm, *thread) != (int64_t)*thread)
            continue;
        bool added;
        uint64_t id = vm_word(vm, object_field(vm, *thread, "tid"), 0);
        map_insert(&vm->now.virtual_by_id, id, &added)->index = *thread;
        if (added)
            vector_append(&vm->now.arena, &vm->now.virtual_threads, *thread);
    }
}

/* Executors register a weak reference to their container. */
static void add_registered(struct vm *vm, struct java_class *containers)
{
    uint64_t registry =
        object_referenced_at(vm, class_static_field(vm, containers, "CONTAINER_REGISTRY"));
    AUTO_VECTOR address_list references = collection_members(vm, registry);
    vector_for_each (reference, &references) {
        uint64_t container = object_reference(vm, *reference, "referent");
        add_threads(vm, object_reference(vm, container, "threads")
                            ?: object_reference(vm, container, "virtualThreads"));
    }
}

/* Those of a structured scope are known only to the thread that opened it. */
static void add_scoped(struct vm *vm, uint64_t owner)
{
    uint64_t scope = object_reference(vm, owner, "headStackableScopes");
    for (int depth = 0; scope && depth < SCOPE_DEPTH; depth++) {
        add_threads(vm, object_reference(vm, object_reference(vm, scope, "flock"), "threads"));
        scope = object_reference(vm, scope, "previous");
    }
}

static bool has_carriers(struct vm *vm)
{
    vector_for_each (thread, &vm->now.threads)
        if (object_is(vm, java_thread_object(vm, *thread), "jdk.internal.misc.CarrierThread"))
            return true;
    return false;
}

#define CONTAINERS "jdk/internal/vm/ThreadContainers"

void virtual_threads_read(struct vm *vm)
{
    if (EXCHANGE(vm->now.virtual_read, true) || !vm->layout.thread.mounted.present)
        return;
    struct java_class *root =
        java_class_named(vm, CONTAINERS "$RootContainer$TrackingRootContainer");
    uint64_t unpooled = class_static_field(vm, root, "VTHREADS");
    add_threads(vm, object_referenced_at(vm, unpooled));
    add_registered(vm, java_class_named(vm, CONTAINERS));
    if (!unpooled && has_carriers(vm))
        report_add_note(vm->report,
                        "Virtual threads may be missing: this JVM keeps no list of them "
                        "all, as with -Djdk.trackAllThreads=false.");

    vector_for_each (thread, &vm->now.threads)
        add_scoped(vm, virtual_thread_on(vm, *thread) ?: java_thread_object(vm, *thread));
    for (size_t i = 0; i < vm->now.virtual_threads.count; i++)
        add_scoped(vm, vm->now.virtual_threads.items[i]);
}

uint64_t virtual_thread_with_id(struct vm *vm, uint64_t id)
{
    virtual_threads_read(vm);
    const struct map_entry *entry = map_find(&vm->now.virtual_by_id, id);
    return entry ? entry->index : 0;
}

/* The VM does not describe the record, but it has a handle to the thread and then the monitor. */
uint64_t virtual_thread_monitor(struct vm *vm, uint64_t object)
{
    uint64_t waiter = vm_word(vm, object_field(vm, object, "objectWaiter"), 0);
    for (int i = 0; waiter && i < WAITER_WORDS; i++)
        if (object_from_handle(vm, vm_word(vm, waiter, i)) == object)
            return vm_word(vm, waiter, i + 1);
    return 0;
}
