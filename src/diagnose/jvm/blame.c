/* Whose code it was: the JIT's, the collector's, a native library's or an agent's. */
#include "diagnose/jvm/rules.h"
#include "names/roles.h"

enum { MOST_NAMED = 4 };

static bool is_vm_frame(const struct frame *frame)
{
    return frame && !frame_is_managed(frame) && frame->language != LANGUAGE_JIT &&
           string_equals(frame->package, "the JVM");
}

/* The flag that keeps the JIT away from "pkg.Class.method". */
static const char *say_exclusion(const struct judgement *judgement, const char *method)
{
    size_t dot = slice_find_last(slice_of(method), ".");
    char *class = arena_slice(&judgement->report->arena, slice_head(slice_of(method), dot));
    const char *name = dot == SLICE_NOT_FOUND ? "*" : method + dot + 1;
    if (!report_find_runtime(judgement->report, "openj9"))
        return say(judgement, "-XX:CompileCommand=exclude,%s::%s", class, name);
    for (char *separator = class; (separator = strchr(separator, '.'));)
        *separator = '/';
    return say(judgement, "-Xjit:exclude={%s.%s*}", class, name);
}

/* As one word for a shell: inner classes have a dollar in their names. */
static const char *say_flag(const struct judgement *judgement, const char *flag)
{
    AUTO_BUFFER struct buffer word = {0};
    text_add_shell_word(&word, flag);
    return say(judgement, "`%s`", buffer_string(&word));
}

void compiler_advice(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const struct jvm *jvm = &report->jvm;
    bool in_compiler = jvm->compile_task ||
                       string_contains(judgement->thread->name, "CompilerThread") ||
                       jvm_find_frame(judgement, WORDS("CompileBroker::compiler_thread_loop"));
    if (!in_compiler)
        return;
    if (jvm->compile_task)
        add_evidence(judgement, "The %s compiler was compiling %s.", jvm->compiler ?: "JIT",
                     jvm->compile_task);
    /* A shortage of disk or memory hits whichever thread comes next, unless that one caused it. */
    bool used_it_up = report->kind == KIND_OUT_OF_MEMORY &&
                      find_message(judgement, MESSAGE_FATAL, WORDS("Chunk::new", "ChunkPool"));
    if (!used_it_up &&
        (!jvm_has_faulted(judgement) || report->diagnosis.cause == CAUSE_MAPPED_FILE_FAULT))
        return;
    if (jvm->compile_task)
        add_next_step(judgement, "%s, keep that method from being compiled: %s.",
                      used_it_up ? "If it is the same method each time"
                                 : "This is a bug in the JIT compiler. Until a newer JDK mends it",
                      say_flag(judgement, say_exclusion(judgement, jvm->compile_task)));
    else
        add_next_step(judgement,
                      "This is a bug in the JIT compiler. The whole log names the method under "
                      "\"Current CompileTask\"; `-XX:TieredStopAtLevel=1` avoids C2 altogether.");
}

static bool is_collecting(const struct judgement *judgement)
{
    const struct jvm *jvm = &judgement->report->jvm;
    return string_is_any(jvm->thread_kind, "GCTaskThread", "ConcurrentGCThread", "WorkerThread") ||
           string_starts_with_any(judgement->thread->name, "GC ", "G1 ", "Shenandoah", "ZWorker") ||
           (string_equals(jvm->thread_kind, "VMThread") &&
            string_contains_any(jvm->operation, "GC", "Collect", "G1", "CMS")) ||
           jvm_find_frame(judgement, WORDS("copy_to_survivor_space", "MarkSweep::", "GangWorker::",
                                           "GCTaskThread::", "MM_Scavenger", "MM_MarkingScheme"));
}

void collector_advice(struct judgement *judgement)
{
    if (!jvm_has_faulted(judgement) || !is_memory_fault(judgement) || !is_collecting(judgement))
        return;
    add_evidence(judgement,
                 "This is the garbage collector, which trips over damage done earlier: by "
                 "JNI or Unsafe code, by the JVM itself, or by bad RAM.");
    add_next_step(
        judgement,
        "Run with `-Xcheck:jni`%s to catch the damage sooner. If the place differs from crash to "
        "crash on one machine, test its memory.",
        report_find_runtime(judgement->report, "hotspot")
            ? " and `-XX:+UnlockDiagnosticVMOptions -XX:+VerifyBeforeGC -XX:+VerifyAfterGC`"
            : "");
}

static bool is_unsafe_access(const struct judgement *judgement)
{
    return jvm_find_top_frame(judgement,
                              WORDS("misc.Unsafe.get", "misc.Unsafe.put", "misc.Unsafe.copy",
                                    "misc.Unsafe.set", "Unsafe_Get", "Unsafe_Put", "Unsafe_Set",
                                    "Unsafe_Copy", "DirectByteBuffer."));
}

void unsafe_advice(struct judgement *judgement)
{
    if (!jvm_has_faulted(judgement) || !is_unsafe_access(judgement) ||
        judgement->report->diagnosis.cause == CAUSE_MAPPED_FILE_FAULT)
        return;
    vector_for_each (frame, &judgement->thread->frames) {
        if (frame->language == LANGUAGE_JAVA &&
            !string_starts_with_any(frame->function, "sun.", "jdk.", "java.")) {
            judgement->report->diagnosis.culprit = "Java code";
            judgement->blamed = frame;
            add_next_step(
                judgement,
                "%s reached raw memory through Unsafe or a direct buffer, which the JVM does not "
                "check: look there for a wrong address, or a buffer that was freed or unmapped.",
                frame->function);
            return;
        }
    }
}

void generated_code_advice(struct judgement *judgement)
{
    const struct frame *top = judgement->top;
    if (!top || !jvm_has_faulted(judgement) || !judgement->report->signal.name ||
        is_unsafe_access(judgement) ||
        judgement->report->diagnosis.cause == CAUSE_MAPPED_FILE_FAULT ||
        judgement->report->diagnosis.cause == CAUSE_STACK_OVERFLOW)
        return;
    if (top->language == LANGUAGE_JIT) {
        add_evidence(
            judgement,
            "%s is a routine that the JVM generates; it works on what its caller gives it.",
            top->function ?: "The code");
    } else if (top->language == LANGUAGE_JAVA && top->compiled && top->function) {
        add_evidence(judgement,
                     "Compiled Java code faults only if it uses Unsafe (perhaps inlined), "
                     "if the heap was damaged, or if the JIT made a mistake.");
        add_next_step(judgement, "If it is always this method, rule out the JIT with %s.",
                      say_flag(judgement, say_exclusion(judgement, top->function)));
    } else if (top->language == LANGUAGE_JAVA && top->interrupted) {
        add_evidence(judgement, "Interpreted Java code faults only if the heap was damaged, or if "
                                "native code has taken the signals that the JVM relies on.");
        add_next_step(judgement,
                      "Run with `-Xcheck:jni`, which checks JNI calls and the signal handlers.");
    }
}

static bool is_third_party(const char *path, const char *jdk)
{
    return string_contains_any(path, ".so", ".dll", ".dylib", ".jnilib", ".tmp") &&
           module_role(path) != ROLE_SYSTEM && module_role(path) != ROLE_RUNTIME &&
           !string_starts_with(path, jdk) &&
           !string_starts_with_any(path, "/lib", "/usr/lib/lib", "/usr/lib/system",
                                   "/usr/lib/swift", "/usr/lib64/", "/usr/lib/x86_64-",
                                   "/usr/lib/aarch64-", "/usr/lib/i386-", "/System/") &&
           !slice_contains_ignoring_case(slice_of(path), ":\\windows\\");
}

/* The folder of the JDK's own libraries, with its last slash. */
static const char *find_jdk(const struct judgement *judgement)
{
    const char *library = jvm_find_module(judgement, WORDS("/libjava.", "\\java.dll"));
    return library ? say(judgement, "%.*s", (int)(path_basename(library) - library), library)
                   : NULL;
}

static void list_third_parties(struct judgement *judgement)
{
    const char *jdk = find_jdk(judgement);
    AUTO_BUFFER struct buffer names = {0};
    size_t count = 0;
    vector_for_each (module, &judgement->report->modules)
        if (jdk && is_third_party(module->path, jdk) && count++ < MOST_NAMED)
            buffer_format(&names, "%s%s", names.size ? ", " : "", path_basename(module->path));
    if (count > MOST_NAMED)
        buffer_format(&names, " and %zu more", count - MOST_NAMED);
    if (count > 0)
        add_evidence(judgement, "Native libraries from neither the JDK nor the system: %s.",
                     names.data);
}

void native_library_advice(struct judgement *judgement)
{
    const struct frame *blamed = judgement->blamed;
    if (!jvm_has_faulted(judgement) || is_unsafe_access(judgement) ||
        judgement->report->jvm.compile_task ||
        judgement->report->diagnosis.cause == CAUSE_MAPPED_FILE_FAULT)
        return;
    if (!blamed || is_vm_frame(blamed) || frame_is_managed(blamed) || !blamed->module) {
        if (jvm_find_frame(judgement, WORDS("jni_")) == judgement->top && judgement->top)
            add_next_step(
                judgement,
                "Native code made a bad JNI call: `-Xcheck:jni` says what is wrong with it.");
        list_third_parties(judgement);
        return;
    }

    const struct frame *entry = NULL;
    vector_for_each (frame, &judgement->thread->frames)
        if (!entry && frame > blamed && frame->language == LANGUAGE_JAVA &&
            !string_starts_with_any(frame->function, "com.sun.jna.", "com.sun.proxy.", "jdk.proxy",
                                    "java.lang.invoke."))
            entry = frame;
    if (jvm_find_frame(judgement, WORDS("com.sun.jna.")))
        add_next_step(judgement,
                      "The call went through JNA: check its Java declaration against the "
                      "C one, and that no Memory or Callback was collected while in use. "
                      "`-Djna.protected=true` turns such faults into errors.");
    else if (entry && report_source(judgement->report) == SOURCE_HOTSPOT_LOG)
        add_next_step(
            judgement,
            "The fault is outside the JVM, in native code under %s. Check what that is given and "
            "whether the object was already closed; then report it to the makers of %s.",
            entry->function, path_basename(blamed->module));
}

void mapped_jar_advice(struct judgement *judgement)
{
    const struct frame *top = judgement->top;
    if (!top || !is_memory_fault(judgement) || !jvm_has_faulted(judgement))
        return;
    bool is_bus_error = judgement->report->diagnosis.cause == CAUSE_MAPPED_FILE_FAULT;
    bool in_zip = string_ends_with(judgement->report->fault.mapping.path, ".jar") ||
                  jvm_find_frame(judgement, WORDS("ZIP_GetEntry", "ZIP_GetNextEntry", "newEntry",
                                                  "readCEN", "ZipFile.getEntry"));
    if (in_zip && jvm_release(judgement).feature <= 8) {
        add_evidence(judgement, "Up to JDK 8 the JVM maps jar files, so it crashes if one is "
                                "overwritten while it runs.");
        add_first_step(judgement,
                       "Stop the JVM before replacing its jars, or pass "
                       "`-Dsun.zip.disableMemoryMapping=true`. JDK 9 and later do not map them.");
    } else if (is_bus_error && jvm_find_frame(judgement, WORDS("com.itextpdf.", "com.lowagie."))) {
        add_first_step(judgement,
                       "iText maps the PDF that it reads: do not write to that file, for "
                       "instance as the output, until the reader is closed.");
    } else if (is_bus_error &&
               (top->language == LANGUAGE_JIT || top->compiled || is_unsafe_access(judgement))) {
        add_evidence(judgement, "Java code reaches mapped files through a MappedByteBuffer.");
    } else if (is_bus_error &&
               (string_contains(judgement->report->fault.mapping.path, "hsperfdata") ||
                jvm_find_frame(judgement, WORDS("PerfMemory", "mmap_create_shared", "PerfData")))) {
        add_first_step(judgement, "The JVM keeps its counters in a file under /tmp: free space "
                                  "there, or pass `-XX:+PerfDisableSharedMem`.");
    } else if (is_bus_error && string_starts_with(path_basename(top->module), "libj9jit")) {
        add_next_step(
            judgement,
            "OpenJ9's JIT keeps data in mapped temporary files from 0.46 on; "
            "`-Xjit:disableDataCacheDisclaiming,disableIprofilerDataDisclaiming` stops that.");
    }
}

static const struct {
    const char *sign, *name;
} agents[] = {
    {"asyncProfiler", "async-profiler"},
    {"dynatrace", "Dynatrace"},
    {"oneagent", "Dynatrace"},
    {"appdynamics", "AppDynamics"},
    {"wily", "Wily Introscope"},
    {"elastic-apm", "Elastic APM"},
    {"dd-java-agent", "Datadog"},
    {"newrelic", "New Relic"},
    {"yjpagent", "YourKit"},
    {"jprofilerti", "JProfiler"},
    {"jrebel", "JRebel"},
    {"jdwp", "the debugger agent"},
};

static void add_agent(struct buffer *names, const char *name)
{
    if (!string_contains(names->data, name))
        buffer_format(names, "%s%s", names->size ? ", " : "", name);
}

static bool add_known_agent(struct buffer *names, const char *text)
{
    array_for_each (agent, agents) {
        if (slice_contains_ignoring_case(slice_of(text), agent->sign)) {
            add_agent(names, agent->name);
            return true;
        }
    }
    return false;
}

void agent_advice(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const struct frame *blamed = judgement->blamed;
    AUTO_BUFFER struct buffer names = {0};
    /* An agent works inside the JVM, and has no part in a fault in someone else's library. */
    if (!jvm_has_faulted(judgement) || report->diagnosis.cause == CAUSE_MAPPED_FILE_FAULT ||
        (blamed && blamed->module && !is_vm_frame(blamed) &&
         !add_known_agent(&names, blamed->module)))
        return;
    vector_for_each (option, &report->jvm.options)
        if (string_starts_with_any(*option, "-javaagent:", "-agentpath:", "-agentlib:", "-Xrun") &&
            !add_known_agent(&names, *option))
            add_agent(&names, path_basename(say(judgement, "%.*s",
                                                SLICE_ARGUMENTS(slice_before(
                                                    slice_after(slice_of(*option), ":"), "=")))));
    vector_for_each (module, &report->modules)
        add_known_agent(&names, path_basename(module->path));
    vector_for_each (library, &report->jvm.machine.preloaded)
        if (!add_known_agent(&names, *library))
            add_agent(&names,
                      say(judgement, "%s (from /etc/ld.so.preload)", path_basename(*library)));
    if (names.size > 0)
        add_next_step(judgement, "Try it without the agents that are loaded into the JVM: %s.",
                      names.data);
}
