/*
 * A JVM that ran out of memory. Its own message lists every possible reason; the rest of the log
 * usually shows which one it was.
 */
#include "base/clock.h"
#include "diagnose/jvm/rules.h"

#define LOW_MEMORY (256 * MIB)

enum { NEARLY_PERCENT = 95, MOSTLY_PERCENT = 60, MANY_THREADS = 2000, START_UP_MS = 2 * SECOND_MS };

static const struct java_shortage {
    const char *words, *headline, *summary, *step;
} java_shortages[] = {
    {"etaspace", "Metaspace full", "The classes that were loaded filled the metaspace",
     "Look for class loaders that are never freed, or raise `-XX:MaxMetaspaceSize`."},
    {"class space", "Class space full",
     "The classes that were loaded filled the compressed class space",
     "Look for class loaders that are never freed, or raise `-XX:CompressedClassSpaceSize`."},
    {"PermGen", "Permanent generation full",
     "The classes that were loaded filled the permanent generation",
     "Look for class loaders that are never freed, or raise `-XX:MaxPermSize`."},
    {"thread", "Cannot create a thread", "The system would not give the JVM another thread",
     "Count the threads, and compare with `ulimit -u` and the container's limit on tasks."},
    {"uffer memory", "Direct memory full", "Direct buffers used up their allowance",
     "Look for buffers that are never released, or raise `-XX:MaxDirectMemorySize`."},
    {"native memory", "Out of native memory", "The system would not give the JVM more memory",
     "Compare the process's size with the container's limit and `ulimit -v`; a smaller `-Xmx` "
     "leaves more room."},
    {"array size", "Array too large", "The program asked for an array larger than the JVM allows",
     "Check the size that the code computes."},
    {"", "Java heap full", "The program's objects filled the Java heap",
     "Find what holds the memory in a heap dump, or raise `-Xmx` if it is all needed."},
};

bool java_memory_verdict(struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    const char *detail = report->exception.message;
    if (report->kind != KIND_OUT_OF_MEMORY || !report->exception.type)
        return false;
    const struct java_shortage *shortage = java_shortages;
    while (!string_contains(detail ?: "", shortage->words))
        shortage++;

    struct number limit = jvm_heap_limit(inquiry);
    if (!*shortage->words && limit.known)
        add_evidence(inquiry, "The heap may grow to %s.", text_size(limit.value).text);
    if (jvm_option(inquiry, "-XX:+CrashOnOutOfMemoryError"))
        add_evidence(inquiry,
                     "The JVM then crashed on purpose, as `-XX:+CrashOnOutOfMemoryError` asks.");
    add_next_step(inquiry, "%s", shortage->step);
    vector_for_each (dump, &report->surroundings.dumps) {
        if (dump->path && dump->type == DUMP_HEAP) {
            add_next_step(inquiry, "A heap dump is at %s.", dump->path);
            break;
        }
    }
    inquiry->headline = detail ? shortage->headline : "OutOfMemoryError";
    if (!detail)
        return conclude(inquiry, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
                        "The JVM threw an OutOfMemoryError; this log does not say of which kind.");
    return conclude(inquiry, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN, "%s (OutOfMemoryError: %s).",
                    shortage->summary, detail);
}

/*
 * Each of these looks for one reason why the system refused. If the log shows it, it adds the
 * evidence and the remedy, and returns the reason as the end of a sentence.
 */
typedef const char *shortage_rule(struct inquiry *inquiry);

static bool is_nearly(uint64_t used, uint64_t limit)
{
    return limit > 0 && (double)used * 100 >= (double)limit * NEARLY_PERCENT;
}

static struct limit find_limit(const struct inquiry *inquiry, const char *name)
{
    vector_for_each (limit, &inquiry->report->surroundings.limits)
        if (string_equals(limit->name, name))
            return *limit;
    return (struct limit){0};
}

static uint64_t requested(const struct inquiry *inquiry)
{
    return inquiry->report->surroundings.memory.requested.value;
}

static bool wanted_thread(const struct inquiry *inquiry)
{
    return find_message(inquiry, MESSAGE_FATAL,
                        WORDS("Cannot create", "create thread", "create new native thread"));
}

static bool is_starting(const struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    return string_contains(report->jvm.state, "not fully initialized") ||
           jvm_find_frame(inquiry, WORDS("Threads::create_vm")) ||
           (report->process.uptime_ms.known && report->process.uptime_ms.value < START_UP_MS);
}

static const char *mapping_limit(struct inquiry *inquiry)
{
    struct limit limit = find_limit(inquiry, "mappings");
    if (!is_nearly(limit.used.value, limit.limit.value))
        return NULL;
    add_next_step(inquiry,
                  "Raise `vm.max_map_count`, and check for leaked threads or mapped files.");
    return "the process has as many memory mappings as Linux allows";
}

static const char *task_limit(struct inquiry *inquiry)
{
    static const struct {
        const char *name, *remedy;
    } limits[] = {
        {"container tasks", "the container's limit (`--pids-limit`, `TasksMax=`)"},
        {"threads", "`ulimit -u`"},
    };
    array_for_each (row, limits) {
        struct limit limit = find_limit(inquiry, row->name);
        if (is_nearly(limit.used.value, limit.limit.value)) {
            add_next_step(inquiry, "Use fewer threads, or raise %s.", row->remedy);
            return "the limit on threads was reached";
        }
    }
    return NULL;
}

static const char *address_space_limit(struct inquiry *inquiry)
{
    struct limit limit = find_limit(inquiry, "address space");
    if (!limit.limit.known ||
        (limit.used.known &&
         !is_nearly(limit.used.value + requested(inquiry) + LOW_MEMORY, limit.limit.value)))
        return NULL;
    add_evidence(inquiry, "`ulimit -v` is %s, and counts all that the JVM reserves, used or not.",
                 text_size(limit.limit.value).text);
    add_next_step(
        inquiry, "Lift `ulimit -v` (or the scheduler's limit on virtual memory), or lower `-Xmx`.");
    return "the limit on its address space was probably reached";
}

static const char *huge_first_request(struct inquiry *inquiry)
{
    const struct memory *memory = &inquiry->report->surroundings.memory;
    const char *option = jvm_option(inquiry, "-Xms");
    if (!is_starting(inquiry) || !memory->available.known ||
        requested(inquiry) < MAX(LOW_MEMORY, memory->available.value + memory->swap_free.value))
        return NULL;
    add_evidence(inquiry, "The machine had %s available of %s.",
                 text_size(memory->available.value).text, text_size(memory->total.value).text);
    add_next_step(inquiry, "Lower `%s`, which the JVM commits at once, or free memory first.",
                  option ?: "-Xms");
    return "the initial heap does not fit into the machine";
}

static const char *container_limit(struct inquiry *inquiry)
{
    const struct memory *memory = &inquiry->report->surroundings.memory;
    if (!memory->usage.known ||
        !is_nearly(memory->usage.value + requested(inquiry), memory->limit.value))
        return NULL;
    add_evidence(inquiry, "The container was using %s of %s.", text_size(memory->usage.value).text,
                 text_size(memory->limit.value).text);
    add_next_step(
        inquiry,
        "Raise the container's memory limit, or lower `-Xmx`: the JVM needs room beside its heap.");
    return "the container reached its memory limit";
}

static const char *page_file(struct inquiry *inquiry)
{
    struct number left = inquiry->report->jvm.machine.page_file_free;
    if (!left.known || left.value > requested(inquiry) + LOW_MEMORY)
        return NULL;
    add_evidence(inquiry, "Windows could commit only %s more, in RAM and page file together.",
                 text_size(left.value).text);
    add_next_step(
        inquiry,
        "Enlarge the page file or let Windows manage it, or find what else has committed memory.");
    return "Windows had reached its commit limit";
}

static const char *physical_memory(struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    const struct memory *memory = &report->surroundings.memory;
    if (!memory->available.known || report->jvm.machine.page_file_free.known ||
        memory->available.value + memory->swap_free.value >
            requested(inquiry) + MAX(LOW_MEMORY, memory->total.value / 100))
        return NULL;
    add_evidence(inquiry, "Only %s of %s was available, and %s.",
                 text_size(memory->available.value).text, text_size(memory->total.value).text,
                 memory->swap_total.value
                     ? say(inquiry, "%s of swap", text_size(memory->swap_free.value).text)
                     : "there is no swap");

    struct number share = memory->resident.known ? memory->resident : jvm_heap_limit(inquiry);
    if (!share.known) {
        add_next_step(inquiry, "Lower `-Xmx`, stop other processes, or add memory.");
        return "the machine had run out";
    }
    add_evidence(inquiry,
                 memory->resident.known ? "The JVM had %s resident."
                                        : "The JVM's heap may grow to %s.",
                 text_size(share.value).text);
    if ((double)share.value * 100 < (double)memory->total.value * MOSTLY_PERCENT) {
        add_next_step(
            inquiry, "Find what else uses the machine's memory%s.",
            memory->resident.known
                ? ""
                : ", or what the JVM uses beside its heap (`-XX:NativeMemoryTracking=summary`)");
        return memory->resident.known ? "other processes had taken the machine's memory"
                                      : "the machine had run out, though not through the Java heap";
    }
    add_next_step(inquiry, "Lower `-Xmx` or add memory. If the process is much larger than its "
                           "heap, `-XX:NativeMemoryTracking=summary` shows where.");
    return "the JVM itself had filled the machine";
}

/* Only under vm.overcommit_memory=2 does the commit limit bind, and then nothing can exceed it. */
static const char *strict_overcommit(struct inquiry *inquiry)
{
    const struct jvm_machine *machine = &inquiry->report->jvm.machine;
    if (!machine->committed.known || machine->committed.value > machine->commit_limit.value ||
        machine->committed.value + requested(inquiry) + LOW_MEMORY < machine->commit_limit.value)
        return NULL;
    add_evidence(inquiry, "Linux had promised %s, against a commit limit of %s.",
                 text_size(machine->committed.value).text,
                 text_size(machine->commit_limit.value).text);
    add_next_step(
        inquiry,
        "If `vm.overcommit_memory` is 2, raise `vm.overcommit_ratio`, add swap, or set it to 0.");
    return "Linux had probably reached its commit limit, with memory still free";
}

static const char *thread_leak(struct inquiry *inquiry)
{
    size_t count = inquiry->report->threads.count;
    if (count < MANY_THREADS)
        return NULL;
    add_next_step(inquiry, "Find what starts threads without end; `--full` lists their names.");
    return say(inquiry, "it had started %s", text_count(count, "thread").text);
}

static const char *small_address_space(struct inquiry *inquiry)
{
    if (!jvm_is_32_bit(inquiry))
        return NULL;
    struct number heap = jvm_heap_limit(inquiry);
    if (heap.known)
        add_evidence(inquiry,
                     "The heap takes %s of the 2 to 4 GiB that such a process can address.",
                     text_size(heap.value).text);
    add_next_step(inquiry,
                  "Use a 64-bit JVM, or lower `-Xmx` to leave room for native memory and threads.");
    return "this 32-bit process had probably used up its addresses";
}

/* Old seccomp profiles answer clone3 with EPERM, on which glibc 2.34 and later give up. */
static const char *first_thread_refused(struct inquiry *inquiry)
{
    if (!wanted_thread(inquiry) || find_limit(inquiry, "container tasks").used.value != 1)
        return NULL;
    add_evidence(inquiry, "The container had one task: not even a second thread could start.");
    add_next_step(inquiry, "Update Docker (20.10.10 or later) and libseccomp: older ones forbid "
                           "the clone3 call with which a new glibc starts threads.");
    return "the container probably forbids the system call; memory was not short";
}

static const char *thread_refused(struct inquiry *inquiry)
{
    if (!wanted_thread(inquiry))
        return NULL;
    struct number limit = find_limit(inquiry, "threads").limit;
    if (limit.known)
        add_evidence(inquiry,
                     "`ulimit -u` is %" PRIu64 ", for all of the user's processes together.",
                     limit.value);
    add_next_step(inquiry, "Count the user's threads (`ps -eLf`), and compare with `ulimit -u` and "
                           "the container's limit on tasks.");
    return "a limit on threads was probably reached";
}

/* The C heap grows upwards from the program, until it meets a Java heap that was placed low. */
static const char *low_java_heap(struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    if (!string_is_any(report->jvm.compressed_oops, "32-bit", "Zero based") ||
        !report->surroundings.memory.available.known ||
        !(string_equals(report->process.os, "solaris") ||
          find_message(inquiry, MESSAGE_FATAL, WORDS("malloc"))))
        return NULL;
    add_evidence(inquiry, "With compressed oops (%s), the Java heap begins at %#" PRIx64 ".",
                 report->jvm.compressed_oops, report->jvm.heap_address.value);
    add_next_step(inquiry, "Move the Java heap up with `-XX:HeapBaseMinAddress=32g`.");
    return "the Java heap, at a low address, may leave the C heap no room to grow";
}

/* The surest first. */
static shortage_rule *const shortages[] = {
    mapping_limit,      task_limit,  first_thread_refused, address_space_limit,
    huge_first_request, page_file,   container_limit,      physical_memory,
    strict_overcommit,  thread_leak, small_address_space,  thread_refused,
    low_java_heap,
};

static void cite_huge_pages(struct inquiry *inquiry)
{
    const struct jvm_machine *machine = &inquiry->report->jvm.machine;
    uint64_t idle = machine->huge_pages_free.value * machine->huge_page_size.value;
    if (idle >= LOW_MEMORY && !jvm_option(inquiry, "-XX:+UseLargePages"))
        add_evidence(
            inquiry,
            "%s is set aside as huge pages, which this JVM does not use (`vm.nr_hugepages`).",
            text_size(idle).text);
}

bool native_memory_verdict(struct inquiry *inquiry)
{
    const struct memory *memory = &inquiry->report->surroundings.memory;
    if (inquiry->report->kind != KIND_OUT_OF_MEMORY || memory->oom_killed)
        return false;
    inquiry->headline = wanted_thread(inquiry) ? "Cannot create a thread" : "Out of native memory";
    const char *failure = "get memory from the system";
    if (wanted_thread(inquiry))
        failure = "start a thread";
    else if (memory->requested.known)
        failure = say(inquiry, "get %s from the system", text_size(memory->requested.value).text);
    cite_huge_pages(inquiry);
    array_for_each (shortage, shortages) {
        const char *reason = (*shortage)(inquiry);
        if (reason)
            return conclude(inquiry, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
                            "The JVM could not %s: %s.", failure, reason);
    }

    if (memory->available.known)
        add_evidence(inquiry, "By the time of the log, the machine had %s available.",
                     text_size(memory->available.value).text);
    add_next_step(inquiry, "This is not the Java heap, so a larger `-Xmx` makes it worse. Check "
                           "the machine's free memory, the container's limit and `ulimit -a`.");
    return conclude(inquiry, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
                    "The JVM could not %s; the log does not show why.", failure);
}
