/*
 * A JVM that ran out of memory. Its own message lists every possible reason; the rest of the log
 * usually shows which one it was.
 */
#include "base/clock.h"
#include "diagnose/jvm/rules.h"
#include "names/roles.h"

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

/* The VM, its stubs and the JDK only allocate what they are asked for. */
static void blame_java_code(struct judgement *judgement)
{
    vector_for_each (frame, &judgement->thread->frames) {
        if (frame->language == LANGUAGE_JAVA && !frame_is_platform(frame) &&
            frame->role != ROLE_STANDARD) {
            judgement->blamed = frame;
            return;
        }
    }
}

bool java_memory_verdict(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const char *detail = report->exception.message;
    if (report->kind != KIND_OUT_OF_MEMORY || !report->exception.type)
        return false;
    const struct java_shortage *shortage = java_shortages;
    while (!string_contains(detail ?: "", shortage->words))
        shortage++;

    struct number limit = jvm_heap_limit(judgement);
    if (!*shortage->words && limit.known)
        add_evidence(judgement, "The heap may grow to %s.", text_size(limit.value).text);
    if (jvm_option(judgement, "-XX:+CrashOnOutOfMemoryError"))
        add_evidence(judgement,
                     "The JVM then crashed on purpose, as `-XX:+CrashOnOutOfMemoryError` asks.");
    else if (jvm_option(judgement, "-XX:+ExitOnOutOfMemoryError"))
        add_evidence(judgement, "The JVM then exited, as `-XX:+ExitOnOutOfMemoryError` asks.");
    else if (report_is_first_hand(report))
        rely_on(judgement, BASIS_INFERRED, "that this error is the one that ended the main thread");
    if (report_is_first_hand(report))
        blame_java_code(judgement);
    add_next_step(judgement, "%s", shortage->step);
    vector_for_each (dump, &report->surroundings.dumps) {
        if (dump->path && dump->type == DUMP_HEAP) {
            add_next_step(judgement, "A heap dump is at %s.", dump->path);
            break;
        }
    }
    judgement->headline = detail ? shortage->headline : "OutOfMemoryError";
    if (!detail)
        return conclude(judgement, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
                        "The JVM threw an OutOfMemoryError; %s does not say of which kind.",
                        report_is_first_hand(report) ? "what is left of it" : "this log");
    return conclude(judgement, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
                    "%s (OutOfMemoryError: %s).", shortage->summary, detail);
}

/*
 * Each of these looks for one reason why the system refused. If the log shows it, it adds the
 * evidence and the remedy, and returns the reason as the end of a sentence.
 */
typedef const char *shortage_rule(struct judgement *judgement);

static bool is_nearly(uint64_t used, uint64_t limit)
{
    return limit > 0 && (double)used * 100 >= (double)limit * NEARLY_PERCENT;
}

static struct limit find_limit(const struct judgement *judgement, const char *name)
{
    vector_for_each (limit, &judgement->report->surroundings.limits)
        if (string_equals(limit->name, name))
            return *limit;
    return (struct limit){0};
}

static uint64_t requested(const struct judgement *judgement)
{
    return judgement->report->surroundings.memory.requested.value;
}

static bool wanted_thread(const struct judgement *judgement)
{
    return find_message(judgement, MESSAGE_FATAL,
                        WORDS("Cannot create", "create thread", "create new native thread"));
}

static bool is_starting(const struct judgement *judgement)
{
    const struct report *report = judgement->report;
    return string_contains(report->jvm.state, "not fully initialized") ||
           jvm_find_frame(judgement, WORDS("Threads::create_vm")) ||
           (report->process.uptime_ms.known && report->process.uptime_ms.value < START_UP_MS);
}

static const char *mapping_limit(struct judgement *judgement)
{
    struct limit limit = find_limit(judgement, "mappings");
    if (!is_nearly(limit.used.value, limit.limit.value))
        return NULL;
    add_next_step(judgement,
                  "Raise `vm.max_map_count`, and check for leaked threads or mapped files.");
    return "the process has as many memory mappings as Linux allows";
}

static const char *task_limit(struct judgement *judgement)
{
    static const struct {
        const char *name, *remedy;
    } limits[] = {
        {"container tasks", "the container's limit (`--pids-limit`, `TasksMax=`)"},
        {"threads", "`ulimit -u`"},
    };
    array_for_each (row, limits) {
        struct limit limit = find_limit(judgement, row->name);
        if (is_nearly(limit.used.value, limit.limit.value)) {
            add_next_step(judgement, "Use fewer threads, or raise %s.", row->remedy);
            return "the limit on threads was reached";
        }
    }
    return NULL;
}

static const char *address_space_limit(struct judgement *judgement)
{
    struct limit limit = find_limit(judgement, "address space");
    if (!limit.limit.known ||
        (limit.used.known &&
         !is_nearly(limit.used.value + requested(judgement) + LOW_MEMORY, limit.limit.value)))
        return NULL;
    add_evidence(judgement, "`ulimit -v` is %s, and counts all that the JVM reserves, used or not.",
                 text_size(limit.limit.value).text);
    add_next_step(
        judgement,
        "Lift `ulimit -v` (or the scheduler's limit on virtual memory), or lower `-Xmx`.");
    return "the limit on its address space was probably reached";
}

static const char *huge_first_request(struct judgement *judgement)
{
    const struct memory *memory = &judgement->report->surroundings.memory;
    const char *option = jvm_option(judgement, "-Xms");
    if (!is_starting(judgement) || !memory->available.known ||
        requested(judgement) < MAX(LOW_MEMORY, memory->available.value + memory->swap_free.value))
        return NULL;
    add_evidence(judgement, "The machine had %s available of %s.",
                 text_size(memory->available.value).text, text_size(memory->total.value).text);
    add_next_step(judgement, "Lower `%s`, which the JVM commits at once, or free memory first.",
                  option ?: "-Xms");
    return "the initial heap does not fit into the machine";
}

static const char *container_limit(struct judgement *judgement)
{
    const struct memory *memory = &judgement->report->surroundings.memory;
    if (!memory->usage.known ||
        !is_nearly(memory->usage.value + requested(judgement), memory->limit.value))
        return NULL;
    add_evidence(judgement, "The container was using %s of %s.",
                 text_size(memory->usage.value).text, text_size(memory->limit.value).text);
    add_next_step(
        judgement,
        "Raise the container's memory limit, or lower `-Xmx`: the JVM needs room beside its heap.");
    return "the container reached its memory limit";
}

static const char *page_file(struct judgement *judgement)
{
    struct number left = judgement->report->jvm.machine.page_file_free;
    if (!left.known || left.value > requested(judgement) + LOW_MEMORY)
        return NULL;
    add_evidence(judgement, "Windows could commit only %s more, in RAM and page file together.",
                 text_size(left.value).text);
    add_next_step(
        judgement,
        "Enlarge the page file or let Windows manage it, or find what else has committed memory.");
    return "Windows had reached its commit limit";
}

static const char *physical_memory(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const struct memory *memory = &report->surroundings.memory;
    if (!memory->available.known || report->jvm.machine.page_file_free.known ||
        memory->available.value + memory->swap_free.value >
            requested(judgement) + MAX(LOW_MEMORY, memory->total.value / 100))
        return NULL;
    add_evidence(judgement, "Only %s of %s was available, and %s.",
                 text_size(memory->available.value).text, text_size(memory->total.value).text,
                 memory->swap_total.value
                     ? say(judgement, "%s of swap", text_size(memory->swap_free.value).text)
                     : "there is no swap");

    struct number share = memory->resident.known ? memory->resident : jvm_heap_limit(judgement);
    if (!share.known) {
        add_next_step(judgement, "Lower `-Xmx`, stop other processes, or add memory.");
        return "the machine had run out";
    }
    add_evidence(judgement,
                 memory->resident.known ? "The JVM had %s resident."
                                        : "The JVM's heap may grow to %s.",
                 text_size(share.value).text);
    if ((double)share.value * 100 < (double)memory->total.value * MOSTLY_PERCENT) {
        add_next_step(
            judgement, "Find what else uses the machine's memory%s.",
            memory->resident.known
                ? ""
                : ", or what the JVM uses beside its heap (`-XX:NativeMemoryTracking=summary`)");
        return memory->resident.known ? "other processes had taken the machine's memory"
                                      : "the machine had run out, though not through the Java heap";
    }
    add_next_step(judgement, "Lower `-Xmx` or add memory. If the process is much larger than its "
                             "heap, `-XX:NativeMemoryTracking=summary` shows where.");
    return "the JVM itself had filled the machine";
}

/* Only under vm.overcommit_memory=2 does the commit limit bind, and then nothing can exceed it. */
static const char *strict_overcommit(struct judgement *judgement)
{
    const struct jvm_machine *machine = &judgement->report->jvm.machine;
    if (!machine->committed.known || machine->committed.value > machine->commit_limit.value ||
        machine->committed.value + requested(judgement) + LOW_MEMORY < machine->commit_limit.value)
        return NULL;
    add_evidence(judgement, "Linux had promised %s, against a commit limit of %s.",
                 text_size(machine->committed.value).text,
                 text_size(machine->commit_limit.value).text);
    add_next_step(
        judgement,
        "If `vm.overcommit_memory` is 2, raise `vm.overcommit_ratio`, add swap, or set it to 0.");
    return "Linux had probably reached its commit limit, with memory still free";
}

static const char *thread_leak(struct judgement *judgement)
{
    size_t count = judgement->report->threads.count;
    if (count < MANY_THREADS)
        return NULL;
    add_next_step(judgement, "Find what starts threads without end; `--full` lists their names.");
    return say(judgement, "it had started %s", text_count(count, "thread").text);
}

static const char *small_address_space(struct judgement *judgement)
{
    if (!jvm_is_32_bit(judgement))
        return NULL;
    struct number heap = jvm_heap_limit(judgement);
    if (heap.known)
        add_evidence(judgement,
                     "The heap takes %s of the 2 to 4 GiB that such a process can address.",
                     text_size(heap.value).text);
    add_next_step(judgement,
                  "Use a 64-bit JVM, or lower `-Xmx` to leave room for native memory and threads.");
    return "this 32-bit process had probably used up its addresses";
}

/* Old seccomp profiles answer clone3 with EPERM, on which glibc 2.34 and later give up. */
static const char *first_thread_refused(struct judgement *judgement)
{
    if (!wanted_thread(judgement) || find_limit(judgement, "container tasks").used.value != 1)
        return NULL;
    add_evidence(judgement, "The container had one task: not even a second thread could start.");
    add_next_step(judgement, "Update Docker (20.10.10 or later) and libseccomp: older ones forbid "
                             "the clone3 call with which a new glibc starts threads.");
    return "the container probably forbids the system call; memory was not short";
}

static const char *thread_refused(struct judgement *judgement)
{
    if (!wanted_thread(judgement))
        return NULL;
    struct number limit = find_limit(judgement, "threads").limit;
    if (limit.known)
        add_evidence(judgement,
                     "`ulimit -u` is %" PRIu64 ", for all of the user's processes together.",
                     limit.value);
    add_next_step(judgement,
                  "Count the user's threads (`ps -eLf`), and compare with `ulimit -u` and "
                  "the container's limit on tasks.");
    return "a limit on threads was probably reached";
}

/* The C heap grows upwards from the program, until it meets a Java heap that was placed low. */
static const char *low_java_heap(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    if (!string_is_any(report->jvm.compressed_oops, "32-bit", "Zero based") ||
        !report->surroundings.memory.available.known ||
        !(string_equals(report->process.os, "solaris") ||
          find_message(judgement, MESSAGE_FATAL, WORDS("malloc"))))
        return NULL;
    add_evidence(judgement, "With compressed oops (%s), the Java heap begins at %#" PRIx64 ".",
                 report->jvm.compressed_oops, report->jvm.heap_address.value);
    add_next_step(judgement, "Move the Java heap up with `-XX:HeapBaseMinAddress=32g`.");
    return "the Java heap, at a low address, may leave the C heap no room to grow";
}

/* The surest first. A reason is only likely where the log does not show that its limit was met. */
static const struct {
    shortage_rule *rule;
    enum confidence confidence;
} shortages[] = {
    {mapping_limit, CONFIDENCE_CERTAIN},       {task_limit, CONFIDENCE_CERTAIN},
    {first_thread_refused, CONFIDENCE_LIKELY}, {address_space_limit, CONFIDENCE_LIKELY},
    {huge_first_request, CONFIDENCE_CERTAIN},  {page_file, CONFIDENCE_CERTAIN},
    {container_limit, CONFIDENCE_CERTAIN},     {physical_memory, CONFIDENCE_CERTAIN},
    {strict_overcommit, CONFIDENCE_LIKELY},    {thread_leak, CONFIDENCE_LIKELY},
    {small_address_space, CONFIDENCE_LIKELY},  {thread_refused, CONFIDENCE_LIKELY},
    {low_java_heap, CONFIDENCE_LIKELY},
};

static void cite_huge_pages(struct judgement *judgement)
{
    const struct jvm_machine *machine = &judgement->report->jvm.machine;
    uint64_t idle = machine->huge_pages_free.value * machine->huge_page_size.value;
    if (idle >= LOW_MEMORY && !jvm_option(judgement, "-XX:+UseLargePages"))
        add_evidence(
            judgement,
            "%s is set aside as huge pages, which this JVM does not use (`vm.nr_hugepages`).",
            text_size(idle).text);
}

bool native_memory_verdict(struct judgement *judgement)
{
    const struct memory *memory = &judgement->report->surroundings.memory;
    if (judgement->report->kind != KIND_OUT_OF_MEMORY || memory->oom_killed)
        return false;
    judgement->headline =
        wanted_thread(judgement) ? "Cannot create a thread" : "Out of native memory";
    const char *failure = "get memory from the system";
    if (wanted_thread(judgement))
        failure = "start a thread";
    else if (memory->requested.known)
        failure = say(judgement, "get %s from the system", text_size(memory->requested.value).text);
    cite_huge_pages(judgement);
    array_for_each (shortage, shortages) {
        const char *reason = shortage->rule(judgement);
        if (reason)
            return conclude(judgement, CAUSE_OUT_OF_MEMORY, shortage->confidence,
                            "The JVM could not %s: %s.", failure, reason);
    }

    if (memory->available.known)
        add_evidence(judgement, "By the time of the log, the machine had %s available.",
                     text_size(memory->available.value).text);
    add_next_step(judgement, "This is not the Java heap, so a larger `-Xmx` makes it worse. Check "
                             "the machine's free memory, the container's limit and `ulimit -a`.");
    return conclude(judgement, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
                    "The JVM could not %s; the log does not show why.", failure);
}
