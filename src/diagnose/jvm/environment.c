/* What around the JVM may have had a part in its failure. A rule is silent unless it may have. */
#include "diagnose/jvm/rules.h"
#include "names/roles.h"

enum {
    VERY_MANY_THREADS = 5000,
    SWAP_SPENT_PERCENT = 90,
    OLDEST_MAINTAINED = 8,
    FIRST_LTS_OF_SERIES = 17,
    LTS_INTERVAL = 4
};

/* Whether the fault is the JVM's or its generated code's, as opposed to some library's. */
static bool is_inside_vm(const struct inquiry *inquiry)
{
    const struct frame *blamed = inquiry->blamed;
    enum cause cause = inquiry->report->diagnosis.cause;
    return jvm_has_faulted(inquiry) && cause != CAUSE_MAPPED_FILE_FAULT &&
           cause != CAUSE_STACK_OVERFLOW && !jvm_find_frame(inquiry, WORDS("Unsafe_")) &&
           (!blamed || !blamed->module || blamed->role == ROLE_RUNTIME);
}

void emulation_advice(struct inquiry *inquiry)
{
    const char *emulator =
        jvm_find_module(inquiry, WORDS("/qemu-", "/rosetta", "libRosettaRuntime"));
    if (!jvm_has_faulted(inquiry) ||
        (!emulator &&
         !string_contains_any(inquiry->report->process.cpu, "VirtualApple", "(EMULATED)")))
        return;
    add_evidence(
        inquiry,
        "The JVM ran on an emulated CPU (%s), where JVMs often crash for no fault of their own.",
        string_contains(emulator, "qemu") ? "QEMU" : "Rosetta");
    add_next_step(inquiry, "Use an image or a JDK for the machine's own CPU, such as `--platform "
                           "linux/arm64` on Apple silicon.");
}

void musl_advice(struct inquiry *inquiry)
{
    const struct frame *blamed = inquiry->blamed;
    bool is_loading = jvm_find_frame(inquiry, WORDS("dlopen"));
    if (!jvm_has_faulted(inquiry) || !jvm_find_module(inquiry, WORDS("ld-musl")) ||
        (!is_loading && blamed && blamed->module))
        return;
    add_evidence(inquiry, "The system's C library is musl%s.",
                 is_loading ? ", and the crash came while a native library was being loaded" : "");
    add_next_step(inquiry, "The native library was probably built for glibc: use its musl build, "
                           "or an image with glibc in place of Alpine.");
}

void earlier_errors_advice(struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    const struct jvm_errors *errors = &report->jvm.errors;
    uint64_t for_classes = errors->metaspace.value + errors->class_space.value;
    if (report->exception.type)
        return;
    if (errors->heap.value > 0)
        add_evidence(
            inquiry,
            "Earlier, the Java heap had been full (%s); native code often fails to check for that.",
            text_count(errors->heap.value, "OutOfMemoryError").text);
    if (for_classes > 0)
        add_evidence(inquiry, "Earlier, the metaspace had been full (%s).",
                     text_count(for_classes, "OutOfMemoryError").text);
    if (errors->stack_overflow.value > 0 && jvm_has_faulted(inquiry))
        add_evidence(inquiry,
                     "Earlier, the program had overflowed its stack (%s); in native code an "
                     "overflow is fatal.",
                     text_count(errors->stack_overflow.value, "StackOverflowError").text);
}

void replaced_files_advice(struct inquiry *inquiry)
{
    const char *jdk_library = jvm_find_module(inquiry, WORDS("/libjvm."));
    vector_for_each (path, &inquiry->report->jvm.deleted_files) {
        /* Libraries that are unpacked from a jar are deleted as soon as they are loaded. */
        bool matters = string_equals(*path, jdk_library) ||
                       (string_ends_with(*path, ".jar") && !string_contains(*path, "tmp"));
        if (matters && jvm_has_faulted(inquiry)) {
            add_evidence(inquiry, "%s was deleted or replaced while the JVM ran.", *path);
            add_next_step(inquiry, "Restart the JVM whenever its JDK or its jars are updated.");
            return;
        }
    }
}

void vm_state_advice(struct inquiry *inquiry)
{
    const struct jvm *jvm = &inquiry->report->jvm;
    if (!jvm_has_faulted(inquiry))
        return;
    if (string_contains(jvm->state, "shutting down") ||
        string_is_any(jvm->operation, "Exit", "Halt") ||
        jvm_find_frame(inquiry,
                       WORDS("__run_exit_handlers", "__cxa_finalize", "before_exit", "VM_Exit::")))
        add_evidence(inquiry, "The JVM was shutting down, when native code can lose a race with "
                              "its own destructors; the program's work may be complete.");
    else if (jvm->operation && is_inside_vm(inquiry))
        add_evidence(inquiry, "The VM operation %s was in progress.", jvm->operation);
}

/* The JVM would not start with an experimental option and nothing before it to unlock it. */
static void doubt_experimental_options(struct inquiry *inquiry)
{
    enum { MOST_NAMED = 4 };
    AUTO_VECTOR string_list unlocked = {0};
    bool unlocking = false;
    vector_for_each (option, &inquiry->report->jvm.options) {
        if (string_equals(*option, "-XX:+UnlockExperimentalVMOptions"))
            unlocking = true;
        else if (unlocking && string_starts_with(*option, "-XX:"))
            vector_append(NULL, &unlocked, say(inquiry, "`%s`", *option));
    }
    if (unlocked.count == 0)
        return;
    AUTO_BUFFER struct buffer names = {0};
    text_add_list(&names, &unlocked, MOST_NAMED);
    add_next_step(inquiry,
                  "Try it without the -XX options after `-XX:+UnlockExperimentalVMOptions`, which "
                  "may take the JVM off its tested paths: %s.",
                  names.data);
}

void flags_advice(struct inquiry *inquiry)
{
    static const char *const risky[] = {"-XX:+AggressiveOpts", "-Xverify:none", "-noverify",
                                        "-Xrs"};
    if (!is_inside_vm(inquiry))
        return;
    doubt_experimental_options(inquiry);
    array_for_each (flag, risky)
        if (jvm_option(inquiry, *flag))
            add_next_step(inquiry, "Try it without `%s`, which takes the JVM off its tested paths.",
                          *flag);
}

void machine_advice(struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    const struct memory *memory = &report->surroundings.memory;
    struct number heap = jvm_heap_limit(inquiry);
    if (report->jvm.machine.corrupted_memory.value > 0) {
        add_evidence(inquiry, "The kernel has found %s of defective memory in this machine.",
                     text_size(report->jvm.machine.corrupted_memory.value).text);
        add_next_step(inquiry, "Test the machine's memory, and replace what is defective.");
    }
    if (memory->limit.known && heap.value >= memory->limit.value)
        add_evidence(inquiry, "The heap may grow to %s, but the container has only %s.",
                     text_size(heap.value).text, text_size(memory->limit.value).text);
    if (report->kind == KIND_OUT_OF_MEMORY)
        return;
    if (memory->swap_total.value > 0 &&
        memory->swap_free.value < memory->swap_total.value / 100 * (100 - SWAP_SPENT_PERCENT) &&
        memory->available.value < memory->total.value / 100 * (100 - SWAP_SPENT_PERCENT))
        add_evidence(inquiry, "The machine's memory and swap were nearly full, and native code "
                              "often fails to check an allocation.");
    if (report->threads.count >= VERY_MANY_THREADS)
        add_evidence(inquiry, "The JVM had %s.", text_count(report->threads.count, "thread").text);
}

static bool has_long_term_support(uint64_t feature)
{
    return feature == 8 || feature == 11 ||
           (feature >= FIRST_LTS_OF_SERIES && (feature - FIRST_LTS_OF_SERIES) % LTS_INTERVAL == 0);
}

void release_advice(struct inquiry *inquiry)
{
    uint64_t feature = jvm_release(inquiry).feature;
    if (!is_inside_vm(inquiry) || feature == 0 || has_long_term_support(feature))
        return;
    add_next_step(inquiry,
                  feature < OLDEST_MAINTAINED
                      ? "Java %" PRIu64 " no longer gets fixes: move to a release that does."
                      : "Java %" PRIu64
                        " got fixes for six months only: move to a release with long-term support.",
                  feature);
}
