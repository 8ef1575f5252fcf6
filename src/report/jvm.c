#include "report/jvm.h"

#include "report/fields.h"

static const struct field jvm_errors_fields[] = {
    FIELD(jvm_errors, heap, NUMBER, "OutOfMemoryErrors for the Java heap."),
    FIELD(jvm_errors, metaspace, NUMBER, "OutOfMemoryErrors for the metaspace."),
    FIELD(jvm_errors, class_space, NUMBER, "OutOfMemoryErrors for the compressed class space."),
    FIELD(jvm_errors, stack_overflow, NUMBER, "StackOverflowErrors."),
};
static const struct record jvm_errors_record = RECORD(jvm_errors);

static const struct field jvm_machine_fields[] = {
    FIELD(jvm_machine, commit_limit, NUMBER,
          "What Linux promises at most under strict overcommit."),
    FIELD(jvm_machine, committed, NUMBER, "What Linux has promised to all processes."),
    FIELD(jvm_machine, page_file_free, NUMBER, "What Windows can still commit."),
    FIELD(jvm_machine, huge_pages_free, NUMBER, "How many reserved huge pages are unused."),
    FIELD(jvm_machine, huge_page_size, NUMBER, "The size of one huge page."),
    FIELD(jvm_machine, corrupted_memory, NUMBER, "Memory that the kernel found to be defective."),
    FIELD(jvm_machine, preloaded, TEXTS, "The libraries in /etc/ld.so.preload.",
          .privacy = PRIVACY_PATH),
};
static const struct record jvm_machine_record = RECORD(jvm_machine);

static const struct field jvm_fields[] = {
    FIELD(jvm, vm, TEXT, "The VM's name and version, which may differ from Java's."),
    FIELD(jvm, options, TEXTS, "The options that the JVM was started with.",
          .privacy = PRIVACY_COMMAND),
    FIELD(jvm, internal_error, TEXT, "Where in its source the JVM gave up."),
    FIELD(jvm, thread_kind, TEXT,
          "What the failing thread is: JavaThread, VMThread, GCTaskThread, native..."),
    FIELD(jvm, compiler, TEXT, "The JIT compiler that was at work in the failing thread."),
    FIELD(jvm, compile_task, TEXT, "The method that it was compiling."),
    FIELD(jvm, state, TEXT, "Whether the VM was at a safepoint, starting or shutting down."),
    FIELD(jvm, operation, TEXT, "The VM operation in progress."),
    FIELD(jvm, heap_address, ADDRESS, "Where the Java heap begins."),
    FIELD(jvm, heap_limit, NUMBER, "The greatest size of the Java heap, in bytes."),
    FIELD(jvm, compressed_oops, TEXT, "How object pointers are compressed: 32-bit, Zero based..."),
    FIELD(jvm, errors, RECORD, "Errors thrown before the incident.", .record = &jvm_errors_record),
    FIELD(jvm, machine, RECORD, "What the JVM saw of the machine.", .record = &jvm_machine_record),
    FIELD(jvm, deleted_files, TEXTS, "Files that were deleted or replaced while mapped.",
          .privacy = PRIVACY_PATH),
};
const struct record jvm_record = RECORD(jvm);
