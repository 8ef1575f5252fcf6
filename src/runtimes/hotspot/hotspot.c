/*
 * HotSpot, the virtual machine of OpenJDK, from JDK 8 on. All that is read here is described by the
 * VM's own tables (layout.h), but for the shape of its frames (frame.h and port.h).
 */
#include "base/memory.h"
#include "runtimes/holders.h"
#include "runtimes/hotspot/code.h"
#include "runtimes/hotspot/jni.h"
#include "runtimes/hotspot/object.h"
#include "runtimes/hotspot/probe.h"
#include "runtimes/hotspot/shortage.h"
#include "runtimes/hotspot/virtual.h"
#include "runtimes/hotspot/waits.h"
#include "runtimes/hotspot/walk.h"

#include <inttypes.h>

enum { RELEASE_LIMIT = 64, JDK_8_VM_VERSION = 25 };

/* The VM's release is Java's version and a build, but in JDK 8, where 1.8.0_472 is "25.472-b08". */
static struct slice java_version(struct vm *vm)
{
    struct slice release = slice_of(target_string(vm->target, vm_static(vm, vm->layout.release),
                                                  RELEASE_LIMIT, &vm->now.arena));
    if (vm->layout.security_version.present)
        return slice_before(slice_before(release, "+"), "-");
    uint64_t major, update;
    if (slice_take_decimal(&release, &major) && major == JDK_8_VM_VERSION &&
        slice_skip(&release, ".") && slice_take_decimal(&release, &update))
        return slice_of(arena_format(&vm->now.arena, "1.8.0_%" PRIu64, update));
    return SLICE("");
}

static void forget_snapshot(struct vm_snapshot *now)
{
    struct map *maps[] = {&now->threads_by_id,   &now->threads_by_address,
                          &now->blobs,           &now->methods,
                          &now->classes,         &now->monitor_owners,
                          &now->names,           &now->virtual_by_id,
                          &now->queued_blockers, &now->sites,
                          &now->fields,          &now->lines,
                          &now->virtual_states,  &now->method_classes};
    array_for_each (map, maps)
        map_free(*map);
    loans_free(&now->loans);
    arena_free(&now->arena);
    *now = (struct vm_snapshot){0};
}

static void hotspot_destroy(void *state)
{
    struct vm *vm = state;
    forget_snapshot(&vm->now);
    free(vm);
}

static void *hotspot_detect(struct workspace *workspace)
{
    struct target *target = workspace->target;
    const struct target_module *libjvm = target_module_exporting(target, "gHotSpotVMStructs");
    if (!libjvm)
        return NULL;

    struct vm *vm = heap_new(struct vm);
    vm->workspace = workspace;
    vm->target = target;
    vm->libjvm = libjvm;
    vm->report = workspace->report;
    vm->port = vm_port_find(target->cpu);
    const char *missing = vm_layout_read(&vm->layout, target, libjvm);
    report_add_runtime(vm->report, "hotspot", java_version(vm));
    if (missing)
        report_add_note(vm->report, "Java frames are missing: this JVM does not describe %s.",
                        missing);
    else if (!vm->port)
        report_add_note(vm->report, "Java frames are missing: they cannot be read on %s.",
                        target->cpu->name);
    else
        return vm;
    hotspot_destroy(vm);
    return NULL;
}

/* If the layout fits, the object of a thread that has one leads back to that thread. */
static bool objects_fit(struct vm *vm)
{
    bool any = false;
    vector_for_each (thread, &vm->now.threads) {
        uint64_t object = java_thread_object(vm, *thread);
        if (java_thread_of_object(vm, object) == *thread)
            return true;
        any |= object != 0;
    }
    return !any;
}

static void hotspot_begin(void *state)
{
    struct vm *vm = state;
    forget_snapshot(&vm->now);
    vm->now.call_stub_return = vm_static(vm, vm->layout.call_stub_return);
    vm->now.format = object_format_read(vm);
    code_cache_read(vm);
    java_threads_read(vm);
    if (vm->now.call_stub_return && vm->now.threads.count == 0)
        report_add_note(vm->report, "Java's thread names and locks are missing: the JVM is still "
                                    "starting, or its list of threads is damaged.");
    else if (!objects_fit(vm))
        report_add_note(vm->report, "Java's thread names, locks and virtual threads are missing: "
                                    "this JVM lays out its objects in an unknown way.");
}

static enum clearance hotspot_clearance(void *state, const struct target_thread *thread)
{
    return jni_clearance(state, thread);
}

static void hotspot_examine_crash(void *state, const struct crash *crash)
{
    jni_examine_crash(state, crash);
}

static bool hotspot_step(void *state, const struct stack *stack, struct registers *registers)
{
    return walk_step(state, stack, registers);
}

static bool hotspot_recover(void *state, const struct stack *stack, struct registers *registers)
{
    return walk_recover(state, stack, registers);
}

static bool hotspot_is_failing(void *state, const struct stack *stack)
{
    return shortage_ends_process(state, stack);
}

static void hotspot_add_frames(void *state, struct stack *stack)
{
    walk_add_frames(state, stack);
}

/* Most virtual threads have no name, and go by their number as in the JDK's own dumps. */
static const char *virtual_thread_name(struct vm *vm, uint64_t object)
{
    return thread_object_name(vm, object)
               ?: arena_format(&vm->report->arena, "#%" PRIu64,
                               vm_word(vm, object_field(vm, object, "tid"), 0));
}

static void hotspot_describe(void *state, const struct stack *stack, struct thread *thread)
{
    struct vm *vm = state;
    const struct java_thread *java = java_thread_of(vm, stack);
    if (java) {
        java_thread_describe(vm, java, thread);
        java_waits_describe(vm, stack, java, thread);
        uint64_t mounted = virtual_thread_on(vm, java);
        if (mounted)
            thread->name =
                arena_format(&vm->report->arena, "%s on %s", virtual_thread_name(vm, mounted),
                             thread->name ?: "a carrier");
    } else if (thread_object_is_virtual(vm, stack->task)) {
        uint32_t status = virtual_thread_state(vm, stack->task).status;
        thread->name = virtual_thread_name(vm, stack->task);
        thread->state = java_state_name(status);
        thread->activity = status & JAVA_RUNNABLE ? ACTIVITY_UNKNOWN : ACTIVITY_WAITING;
        virtual_waits_describe(vm, stack, thread);
    }
}

static void hotspot_list_tasks(void *state)
{
    struct vm *vm = state;
    virtual_threads_read(vm);
    vector_for_each (object, &vm->now.virtual_threads)
        vm->workspace->add_task(vm->workspace, *object, NULL);
    loans_list(&vm->now.loans, vm->report);
}

static void hotspot_finish(void *state)
{
    struct vm *vm = state;
    holders_list_awaited(vm->report);
    shortage_add_main_thread(vm);
}

static bool hotspot_probe(void *state, struct probe probe, struct buffer *out)
{
    return java_probe(state, probe, out);
}

DEFINE_RUNTIME(hotspot) = {
    .detect = hotspot_detect,
    .begin = hotspot_begin,
    .step = hotspot_step,
    .recover = hotspot_recover,
    .is_failing = hotspot_is_failing,
    .add_frames = hotspot_add_frames,
    .describe = hotspot_describe,
    .probe = hotspot_probe,
    .list_tasks = hotspot_list_tasks,
    .finish = hotspot_finish,
    .clearance = hotspot_clearance,
    .examine_crash = hotspot_examine_crash,
    .destroy = hotspot_destroy,
};
