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
static bool is_inside_vm(const struct judgement *judgement)
{
    const struct frame *blamed = judgement->blamed;
    enum cause cause = judgement->report->diagnosis.cause;
    return jvm_has_faulted(judgement) && cause != CAUSE_MAPPED_FILE_FAULT &&
           cause != CAUSE_STACK_OVERFLOW && !jvm_find_frame(judgement, WORDS("Unsafe_")) &&
           (!blamed || !blamed->module || blamed->role == ROLE_RUNTIME);
}

void emulation_advice(struct judgement *judgement)
{
    const char *emulator =
        jvm_find_module(judgement, WORDS("/qemu-", "/rosetta", "libRosettaRuntime"));
    if (!jvm_has_faulted(judgement) ||
        (!emulator &&
         !string_contains_any(judgement->report->process.cpu, "VirtualApple", "(EMULATED)")))
        return;
    add_evidence(
        judgement,
        "The JVM ran on an emulated CPU (%s), where JVMs often crash for no fault of their own.",
        string_contains(emulator, "qemu") ? "QEMU" : "Rosetta");
    add_next_step(judgement, "Use an image or a JDK for the machine's own CPU, such as `--platform "
                             "linux/arm64` on Apple silicon.");
}

static bool is_java_code(const struct frame *frame)
{
    return frame->language == LANGUAGE_JAVA && !frame->native_method;
}

void musl_advice(struct judgement *judgement)
{
    const struct frame *blamed = judgement->blamed;
    bool is_loading = jvm_find_frame(judgement, WORDS("dlopen"));
    if (!jvm_has_faulted(judgement) || !jvm_find_module(judgement, WORDS("ld-musl")) ||
        (!is_loading && blamed && (blamed->module || is_java_code(blamed))))
        return;
    add_evidence(judgement, "The system's C library is musl%s.",
                 is_loading ? ", and the crash came while a native library was being loaded" : "");
    add_next_step(judgement, "The native library was probably built for glibc: use its musl build, "
                             "or an image with glibc in place of Alpine.");
}

void earlier_errors_advice(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const struct jvm_errors *errors = &report->jvm.errors;
    uint64_t for_classes = errors->metaspace.value + errors->class_space.value;
    if (report->exception.type)
        return;
    if (errors->heap.value > 0)
        add_evidence(
            judgement,
            "Earlier, the Java heap had been full (%s); native code often fails to check for that.",
            text_count(errors->heap.value, "OutOfMemoryError").text);
    if (for_classes > 0)
        add_evidence(judgement, "Earlier, the metaspace had been full (%s).",
                     text_count(for_classes, "OutOfMemoryError").text);
    if (errors->stack_overflow.value > 0 && jvm_has_faulted(judgement))
        add_evidence(judgement,
                     "Earlier, the program had overflowed its stack (%s); in native code an "
                     "overflow is fatal.",
                     text_count(errors->stack_overflow.value, "StackOverflowError").text);
}

void replaced_files_advice(struct judgement *judgement)
{
    const char *jdk_library = jvm_find_module(judgement, WORDS("/libjvm."));
    vector_for_each (path, &judgement->report->jvm.deleted_files) {
        /* Libraries that are unpacked from a jar are deleted as soon as they are loaded. */
        bool matters = string_equals(*path, jdk_library) ||
                       (string_ends_with(*path, ".jar") && !string_contains(*path, "tmp"));
        if (matters && jvm_has_faulted(judgement)) {
            add_evidence(judgement, "%s was deleted or replaced while the JVM ran.", *path);
            add_next_step(judgement, "Restart the JVM whenever its JDK or its jars are updated.");
            return;
        }
    }
}

void vm_state_advice(struct judgement *judgement)
{
    const struct jvm *jvm = &judgement->report->jvm;
    if (!jvm_has_faulted(judgement))
        return;
    if (string_contains(jvm->state, "shutting down") ||
        string_is_any(jvm->operation, "Exit", "Halt") ||
        jvm_find_frame(judgement,
                       WORDS("__run_exit_handlers", "__cxa_finalize", "before_exit", "VM_Exit::")))
        add_evidence(judgement, "The JVM was shutting down, when native code can lose a race with "
                                "its own destructors; the program's work may be complete.");
    else if (jvm->operation && is_inside_vm(judgement))
        add_evidence(judgement, "The VM operation %s was in progress.", jvm->operation);
}

/* The JVM would not start with an experimental option and nothing before it to unlock it. */
static void doubt_experimental_options(struct judgement *judgement)
{
    enum { MOST_NAMED = 4 };
    AUTO_VECTOR string_list unlocked = {0};
    bool unlocking = false;
    vector_for_each (option, &judgement->report->jvm.options) {
        if (string_equals(*option, "-XX:+UnlockExperimentalVMOptions"))
            unlocking = true;
        else if (unlocking && string_starts_with(*option, "-XX:"))
            vector_append(NULL, &unlocked, say(judgement, "`%s`", *option));
    }
    if (unlocked.count == 0)
        return;
    AUTO_BUFFER struct buffer names = {0};
    text_add_list(&names, &unlocked, MOST_NAMED);
    add_next_step(judgement,
                  "Try it without the -XX options after `-XX:+UnlockExperimentalVMOptions`, which "
                  "may take the JVM off its tested paths: %s.",
                  names.data);
}

void flags_advice(struct judgement *judgement)
{
    static const char *const risky[] = {"-XX:+AggressiveOpts", "-Xverify:none", "-noverify",
                                        "-Xrs"};
    if (!is_inside_vm(judgement))
        return;
    doubt_experimental_options(judgement);
    array_for_each (flag, risky)
        if (jvm_option(judgement, *flag))
            add_next_step(judgement,
                          "Try it without `%s`, which takes the JVM off its tested paths.", *flag);
}

void machine_advice(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const struct memory *memory = &report->surroundings.memory;
    struct number heap = jvm_heap_limit(judgement);
    if (report->jvm.machine.corrupted_memory.value > 0) {
        add_evidence(judgement, "The kernel has found %s of defective memory in this machine.",
                     text_size(report->jvm.machine.corrupted_memory.value).text);
        add_next_step(judgement, "Test the machine's memory, and replace what is defective.");
    }
    if (memory->limit.known && heap.value >= memory->limit.value)
        add_evidence(judgement, "The heap may grow to %s, but the container has only %s.",
                     text_size(heap.value).text, text_size(memory->limit.value).text);
    if (report->kind == KIND_OUT_OF_MEMORY)
        return;
    if (memory->swap_total.value > 0 &&
        memory->swap_free.value < memory->swap_total.value / 100 * (100 - SWAP_SPENT_PERCENT) &&
        memory->available.value < memory->total.value / 100 * (100 - SWAP_SPENT_PERCENT))
        add_evidence(judgement, "The machine's memory and swap were nearly full, and native code "
                                "often fails to check an allocation.");
    if (report->threads.count >= VERY_MANY_THREADS)
        add_evidence(judgement, "The JVM had %s.",
                     text_count(report->threads.count, "thread").text);
}

static bool has_long_term_support(uint64_t feature)
{
    return feature == 8 || feature == 11 ||
           (feature >= FIRST_LTS_OF_SERIES && (feature - FIRST_LTS_OF_SERIES) % LTS_INTERVAL == 0);
}

void release_advice(struct judgement *judgement)
{
    uint64_t feature = jvm_release(judgement).feature;
    if (!is_inside_vm(judgement) || feature == 0 || has_long_term_support(feature))
        return;
    add_next_step(judgement,
                  feature < OLDEST_MAINTAINED
                      ? "Java %" PRIu64 " no longer gets fixes: move to a release that does."
                      : "Java %" PRIu64
                        " got fixes for six months only: move to a release with long-term support.",
                  feature);
}
