#include "runtimes/hotspot/shortage.h"

#include "base/clock.h"
#include "base/debug.h"
#include "runtimes/hotspot/events.h"
#include "runtimes/hotspot/instances.h"
#include "runtimes/hotspot/object.h"
#include "runtimes/hotspot/roots.h"
#include "runtimes/hotspot/threads.h"
#include "target/proc.h"

#define ERROR_CLASS "java.lang.OutOfMemoryError"
#define ERROR_SYMBOL "java/lang/OutOfMemoryError"
#define EXIT_OPTION "-XX:+ExitOnOutOfMemoryError"

enum { STATUS_UNCAUGHT = 1, STATUS_ON_ERROR = 3, JUST_NOW_MS = 5 * SECOND_MS };
enum { DETAIL_LIMIT = 64, SEARCH_LIMIT = 4 * KIB };

/* A Throwable's `backtrace` has these arrays, for its innermost frames. */
enum { TRACE_METHODS, TRACE_INDEXES, TRACE_MIRRORS, TRACE_FRAMES = 32, TRACE_INDEX_SHIFT = 16 };

static void record_error(struct vm *vm, const char *detail)
{
    vm->report->kind = KIND_OUT_OF_MEMORY;
    vm->report->exception = (struct exception){ERROR_CLASS, detail};
}

static const char *detail_at(struct vm *vm, uint64_t address)
{
    if (target_module_at(vm->target, address) != vm->libjvm)
        return NULL;
    const char *text = target_string(vm->target, address, DETAIL_LIMIT, &vm->now.arena);
    return string_is_any(text, "Java heap space", "Metaspace", "Compressed class space",
                         "GC overhead limit exceeded", "Requested array size exceeds VM limit")
               ? arena_string(&vm->report->arena, text)
               : NULL;
}

/* No error has been made yet. Its message is a constant, to which some word on the stack points. */
static const char *find_detail(struct vm *vm, const struct stack *stack)
{
    const char *detail = NULL;
    uint64_t sp = stack->frames.items[0].sp;
    for (uint64_t distance = 0; !detail && distance < SEARCH_LIMIT; distance += VM_WORD)
        detail = detail_at(vm, vm_word(vm, sp + distance, 0))
                     ?: detail_at(vm, vm_word(vm, sp - distance, 0));
    return detail;
}

/* System.exit() has the VM's own thread do it, and native code is outside the VM. */
static bool exits_on_error(struct vm *vm, const struct stack *stack)
{
    if (!vm_static(vm, vm->layout.flag.exit_on_out_of_memory) || !java_thread_of(vm, stack))
        return false;
    vector_for_each (frame, &stack->frames)
        if (frame->module != stack->frames.items[0].module)
            return frame->module == vm->libjvm;
    return false;
}

/* A heap vector. The class may be NULL. */
static address_list list_methods(const struct vm *vm, const struct java_class *class)
{
    address_list list = {0};
    uint64_t methods = class ? vm_field(vm, class->address, vm->layout.klass.methods) : 0;
    uint32_t count = MIN(target_u32(vm->target, methods), UINT16_MAX);
    for (uint32_t i = 1; i <= count; i++) /* the length takes the first word */
        vector_append(NULL, &list, vm_word(vm, methods, i));
    return list;
}

static const struct java_method *find_method(struct vm *vm, const struct java_class *class,
                                             uint16_t number)
{
    const struct vm_layout *layout = &vm->layout;
    AUTO_VECTOR address_list methods = list_methods(vm, class);
    vector_for_each (method, &methods)
        if (vm_field(vm, vm_field(vm, *method, layout->method.constant),
                     layout->const_method.number) == number)
            return java_method_at(vm, *method);
    return NULL;
}

struct backtrace {
    frame_list frames;
    bool may_be_caught; /* by one of those frames, or by any that were left out */
};

static struct backtrace read_backtrace(struct vm *vm, uint64_t error)
{
    struct backtrace backtrace = {0};
    uint64_t trace = object_reference(vm, error, "backtrace");
    if (object_array_length(vm, trace) <= TRACE_MIRRORS)
        return backtrace;
    uint64_t numbers = object_array_items(vm, object_array_reference(vm, trace, TRACE_METHODS));
    uint64_t indexes = object_array_items(vm, object_array_reference(vm, trace, TRACE_INDEXES));
    uint64_t mirrors = object_array_reference(vm, trace, TRACE_MIRRORS);
    for (size_t i = 0; i < MIN(object_array_length(vm, mirrors), TRACE_FRAMES); i++) {
        const struct java_method *method =
            find_method(vm, object_mirrored_class(vm, object_array_reference(vm, mirrors, i)),
                        target_u16(vm->target, numbers + i * sizeof(uint16_t)));
        if (!method)
            break;
        uint32_t index = target_u32(vm->target, indexes + i * sizeof index) >> TRACE_INDEX_SHIFT;
        /* Native code, such as reflection's, may clear or wrap what is thrown under it. */
        backtrace.may_be_caught |= (method->native && i > 0) || i + 1 == TRACE_FRAMES ||
                                   java_method_may_catch_error(vm, method, index);
        *vector_push(&vm->report->arena, &backtrace.frames) = (struct frame){
            .function = method->name,
            .language = LANGUAGE_JAVA,
            .file = method->native ? NULL : method->file,
            .line = java_method_line(vm, method, index),
            .native_method = method->native,
            .found_by = FOUND_BY_RUNTIME,
        };
    }
    return backtrace;
}

static const char *outermost_method(const frame_list *frames)
{
    return frames->count > 0 ? vector_last(frames)->function : NULL;
}

/* A backtrace that is cut short does not show whose it is. */
static bool may_be_of_main_thread(const frame_list *frames)
{
    return frames->count == TRACE_FRAMES || string_ends_with(outermost_method(frames), ".main") ||
           string_ends_with(outermost_method(frames), ".<clinit>");
}

/* Printing an error gives it its stack trace. */
static bool was_printed(struct vm *vm, uint64_t error)
{
    return object_array_length(vm, object_reference(vm, error, "stackTrace")) > 0;
}

static bool is_error(const struct thrown *thrown)
{
    return slice_is(thrown->class_name, ERROR_SYMBOL);
}

static bool has_thrown_error(const thrown_list *list)
{
    vector_for_each (thrown, list)
        if (is_error(thrown))
            return true;
    return false;
}

/* A program may log one and die of something else, so nothing on its way may have caught it. */
static bool blame_if_uncaught(struct vm *vm, uint64_t error)
{
    if (!object_is(vm, error, ERROR_CLASS) || !was_printed(vm, error))
        return false;
    struct backtrace backtrace = read_backtrace(vm, error);
    if (backtrace.may_be_caught || !may_be_of_main_thread(&backtrace.frames))
        return false;
    record_error(vm, object_text(vm, object_reference(vm, error, "detailMessage")));
    vm->now.main_thread_frames = backtrace.frames;
    return true;
}

/* JDK 8 has no list of its classes, but says where it keeps this one. */
static const struct java_class *find_error_class(struct vm *vm)
{
    return java_class_named(vm, ERROR_SYMBOL)
               ?: java_class_at(vm, vm_static(vm, vm->layout.klass.out_of_memory_error));
}

/* One of the program's may keep an exception from being printed. An array has no methods. */
static bool is_own_handler(struct vm *vm, const struct java_class *class)
{
    if (!class || class->name[0] == '[' || is_name_of_jdk(class->name))
        return false;
    AUTO_VECTOR address_list methods = list_methods(vm, class);
    vector_for_each (address, &methods) {
        const struct java_method *method = java_method_at(vm, *address);
        if (method && string_ends_with(method->name, ".uncaughtException"))
            return true;
    }
    return false;
}

/*
 * The JDK prints the name of an uncaught exception's class, which keeps that string from then on.
 * So if just one class of exceptions has it, no other can have ended the main thread.
 */
static bool only_error_was_printed(struct vm *vm)
{
    bool printed = false;
    AUTO_VECTOR address_list classes = java_classes_list(vm);
    vector_for_each (address, &classes) {
        const struct java_class *class = java_class_at(vm, *address);
        if (!java_class_derives_from(vm, class, SLICE("java.lang.Throwable")) ||
            !object_reference(vm, class_mirror(vm, class), "name"))
            continue;
        if (!string_equals(class->name, ERROR_CLASS))
            return false;
        printed = true;
    }
    vector_for_each (address, &classes)
        if (printed && is_own_handler(vm, java_class_at(vm, *address)))
            return false;
    return printed;
}

/* The process is older than the VM if a script has run in it first. Its other threads are not. */
static int64_t uptime_ms(const struct vm *vm)
{
    int64_t oldest = 0;
    vector_for_each (thread, &vm->target->threads)
        if (thread->id != vm->target->pid)
            oldest = MAX(oldest, proc_age_ms(thread->id));
    return oldest ?: proc_age_ms(vm->target->pid);
}

/* With the heap still full, printing the error fails with another, and both are then collected. */
static bool ends_in_a_run_of_errors(struct vm *vm, const thrown_list *list)
{
    const struct thrown *last = vector_last(list);
    if (list->count < 2 || !is_error(last) || !is_error(last - 1) ||
        (double)uptime_ms(vm) >= last->seconds * SECOND_MS + JUST_NOW_MS)
        return false;
    if (!object_is(vm, last->object, ERROR_CLASS))
        return true;
    struct backtrace backtrace = read_backtrace(vm, last->object);
    return !may_be_of_main_thread(&backtrace.frames);
}

/*
 * The launcher returns this status when an exception has ended the main thread, but by then that
 * thread is gone, and its exception is garbage. The error is looked for where the VM threw it, and
 * then wherever a collection may have moved it. Failing that, it has left only traces.
 */
static bool died_of_error(struct vm *vm, const struct stack *stack)
{
    if (stack->thread->id != vm->target->pid)
        return false;
    thrown_list list = events_list_exceptions(vm);
    if (!has_thrown_error(&list))
        return false;
    for (size_t i = list.count; i-- > 0;)
        if (blame_if_uncaught(vm, list.items[i].object))
            return true;
    bool unprintable = ends_in_a_run_of_errors(vm, &list); /* before the search takes its time */
    AUTO_VECTOR address_list errors = instances_find(vm, find_error_class(vm));
    vector_for_each (error, &errors)
        if (blame_if_uncaught(vm, *error))
            return true;

    debug("hotspot", "none of the heap's %zu OutOfMemoryErrors is an uncaught one", errors.count);
    if (!unprintable && !only_error_was_printed(vm))
        return false;
    record_error(vm, NULL);
    report_add_note(vm->report, "The main thread's stack is lost, since it could not be told from "
                                "what was left of the error. " EXIT_OPTION " keeps it.");
    return true;
}

bool shortage_ends_process(struct vm *vm, const struct stack *stack)
{
    uint64_t status = stack->thread->syscall.arguments[0];
    vm->now.main_thread_ran_out = status == STATUS_UNCAUGHT && died_of_error(vm, stack);
    if (status != STATUS_ON_ERROR || !exits_on_error(vm, stack))
        return vm->now.main_thread_ran_out;
    record_error(vm, find_detail(vm, stack));
    string_list *options = &vm->report->jvm.options;
    if (!string_list_contains(options, EXIT_OPTION))
        vector_append(&vm->report->arena, options, EXIT_OPTION);
    return true;
}

void shortage_add_main_thread(struct vm *vm)
{
    if (!vm->now.main_thread_ran_out)
        return;
    vector_for_each (thread, &vm->report->threads)
        thread->failing = false;
    struct thread *ended = report_add_thread(vm->report);
    ended->name = "main";
    ended->state = "TERMINATED";
    ended->failing = true;
    ended->frames = vm->now.main_thread_frames;
}
