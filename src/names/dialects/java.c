#include "names/dialect.h"
#include "names/language.h"

DEFINE_LANGUAGE(JAVA) = {
    .title = "Java",
    .sentry_platform = "java",
    .colour = "orange",
    .extensions = WORDS(".java"),
};

/* What all JVMs share is described here too. */
DEFINE_DIALECT(hotspot) = {
    .title = "the JVM",
    .product = "HotSpot",
    .role = ROLE_RUNTIME,
    .modules = WORDS("libjvm.*", "jvm.dll", "libjava.*", "java.dll", "libjli.*", "libjsig.*"),
    .programs = WORDS("java"),
    .functions = WORDS("JavaCalls::*", "JVM_*", "jni_*", "JavaThread::*", "VMError::*",
                       "StubRoutines::*", "os::abort", "os::die", "report_vm_*"),
    .sources = WORDS("*/src/hotspot/*", "*/hotspot/src/*"),
    .parts =
        {
            [PART_ABORT] = WORDS("os::abort", "os::die", "VMError::*", "report_vm_*",
                                 "report_fatal*", "report_should_not_*"),
            [PART_HANDLER] = WORDS("signalHandler", "javaSignalHandler", "crash_handler",
                                   "JVM_handle_*_signal"),
        },
    .rules = RULES(
        /* The classes that are generated to carry a call, which Java's own stack traces hide. */
        {LANGUAGE_JAVA,
         .functions = WORDS("*$$Lambda*", "java.lang.invoke.*LambdaForm$*",
                            "java.lang.invoke.*$Holder.*"),
         .role = ROLE_RUNTIME},
        {LANGUAGE_JAVA, .functions = WORDS("java.*", "jdk.*", "sun.*"), .role = ROLE_STANDARD,
         .package = "the JDK"},
        {LANGUAGE_JAVA, .functions = WORDS("java.lang.Shutdown.*"), .part = PART_EXIT},
        {LANGUAGE_JAVA,
         .functions = WORDS("*Object.wait*", "*Unsafe.park*", "*Thread.sleep*",
                            "*waitForReferencePendingList", "*EPoll.wait*", "*.epollWait*",
                            "*.socketAccept", "*Net.accept", "*Net.poll*", "*.accept0"),
         .part = PART_WAITING}),
    .settings = WORDS("JAVA_HOME", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"),
    .stack_setting = "`-Xss`",
};

DEFINE_DIALECT(openj9) = {
    .title = "the JVM",
    .product = "OpenJ9",
    .role = ROLE_RUNTIME,
    .modules = WORDS("libj9*", "libomr*", "j9*.dll"),
    .programs = WORDS("java"),
    .parts = {[PART_HANDLER] = WORDS("*SynchSignalHandler", "structuredSignalHandler*",
                                     "vmSignalHandler")},
    .stack_setting = "`-Xss`",
};
