#include "names/interface.h"
#include "names/language.h"

#include <signal.h>

DEFINE_LANGUAGE(JAVA) = {
    .title = "Java",
    .sentry_platform = "java",
    .colour = "orange",
    .extensions = WORDS(".java"),
};

static const struct interface hotspot_interface = {
    .title = "JNI",
    .language = LANGUAGE_JAVA,
    .functions = WORDS("jni_*", "checked_jni_*"),
    .unrestricted = WORDS("jni_AttachCurrentThread*", "jni_DetachCurrentThread", "jni_GetEnv",
                          "jni_DestroyJavaVM*"),
    .exits = WORDS("JVM_Halt", "before_exit"),
    .fatal_errors = WORDS("jni_FatalError"),
    .deliberate_faults =
        FAULT_NULL_CHECK | FAULT_PROTECTED_PAGE | FAULT_DIVISION | FAULT_MANAGED_OVERFLOW,
    .handler_stays = true,
    .checks_every_access = true,
    .complaints =
        COMPLAINTS({ROOT_CAUSE_WRONG_THREAD, "Using JNIEnv in the wrong thread"},
                   {ROOT_CAUSE_WRONG_THREAD, "Using JNIEnv in non-Java thread"},
                   {ROOT_CAUSE_STALE_REFERENCE, "Bad global or local ref passed to JNI"},
                   {ROOT_CAUSE_STALE_REFERENCE, "Invalid local JNI handle"},
                   {ROOT_CAUSE_PENDING_EXCEPTION, "JNI call made with exception pending"}),
    .fixes = FIXES(
        {ROOT_CAUSE_WRONG_THREAD,
         "A JNIEnv belongs to one thread. Keep the JavaVM instead, and get this thread's own "
         "JNIEnv from `AttachCurrentThread`."},
        {ROOT_CAUSE_STALE_REFERENCE,
         "Keep what `NewGlobalRef` returns for it, and not the local reference. `-Xcheck:jni` "
         "stops at the first bad use."},
        {ROOT_CAUSE_PENDING_EXCEPTION,
         "Call `ExceptionCheck` after each JNI call that can fail, and return at once if it is "
         "true: Java then throws the exception."},
        {ROOT_CAUSE_REPLACED_HANDLER,
         "Or preload the JDK's libjsig.so (`LD_PRELOAD=$JAVA_HOME/lib/libjsig.so`), which "
         "chains handlers for it."},
        {ROOT_CAUSE_CRASH_AT_EXIT,
         "Stop this thread and join it in a shutdown hook: `System.exit` waits for no thread."},
        {ROOT_CAUSE_TRUNCATED_POINTER,
         "Keep the pointer in a Java `long` (`jlong`), never in an `int`."},
        {ROOT_CAUSE_SMALL_STACK,
         "Run with `-Xss8m`, or pass a stack size to the constructor of this Thread."},
        {ROOT_CAUSE_MISALIGNED_DATA,
         "Java arrays are aligned to 8 bytes only: pass a direct ByteBuffer, cut with "
         "`alignedSlice`."}),
};

#define DEPENDENCY(name, ...)                                                                      \
    {                                                                                              \
        LANGUAGE_JAVA, .functions = WORDS(__VA_ARGS__), .role = ROLE_LIBRARY, .package = name      \
    }

/* What all JVMs share is described here too. */
DEFINE_DIALECT(hotspot) = {
    .title = "the JVM",
    .product = "HotSpot",
    .role = ROLE_RUNTIME,
    .modules = WORDS("libjvm.*", "jvm.dll", "libjava.*", "java.dll", "libjli.*", "libjsig.*"),
    .programs = WORDS("java"),
    .crash_exit = {{1, 3}, SIGXFSZ},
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
        {.functions = WORDS("JNIEnv_::*", "JavaVM_::*"), .role = ROLE_STANDARD, .package = "jni.h"},
        {.files = WORDS("*/include/jni.h"), .role = ROLE_STANDARD, .package = "jni.h"},
        /* The classes that are generated to carry a call, which Java's own stack traces hide. */
        {LANGUAGE_JAVA,
         .functions = WORDS("*$$Lambda*", "java.lang.invoke.*LambdaForm$*",
                            "java.lang.invoke.*$Holder.*"),
         .role = ROLE_RUNTIME},
        {LANGUAGE_JAVA,
         .functions = WORDS("java.*", "jdk.*", "sun.*", "javax.swing.*", "javax.net.*",
                            "javax.management.*"),
         .role = ROLE_STANDARD, .package = "the JDK"},
        /* A log names no jars. These packages are their makers' alone, and seldom the program. */
        DEPENDENCY("Spring", "org.springframework.*"),
        DEPENDENCY("Tomcat", "org.apache.catalina.*", "org.apache.coyote.*", "org.apache.tomcat.*"),
        DEPENDENCY("Jetty", "org.eclipse.jetty.*"), DEPENDENCY("Netty", "io.netty.*"),
        DEPENDENCY("gRPC", "io.grpc.*"), DEPENDENCY("HikariCP", "com.zaxxer.hikari.*"),
        DEPENDENCY("Hibernate", "org.hibernate.*"), DEPENDENCY("pgJDBC", "org.postgresql.*"),
        DEPENDENCY("MySQL Connector/J", "com.mysql.*"),
        DEPENDENCY("Apache Commons", "org.apache.commons.*"),
        DEPENDENCY("HttpComponents", "org.apache.http.*", "org.apache.hc.*"),
        DEPENDENCY("OkHttp", "okhttp3.*", "okio.*"),
        DEPENDENCY("Log4j", "org.apache.log4j.*", "org.apache.logging.*"),
        DEPENDENCY("Logback", "ch.qos.logback.*"), DEPENDENCY("Jackson", "com.fasterxml.*"),
        DEPENDENCY("Guava", "com.google.common.*"), DEPENDENCY("JUnit", "org.junit.*"),
        DEPENDENCY("Kotlin", "kotlin.*", "kotlinx.*"), DEPENDENCY("Scala", "scala.*"),
        DEPENDENCY("Kafka's client", "org.apache.kafka.clients.*", "org.apache.kafka.common.*"),
        DEPENDENCY("the AWS SDK", "software.amazon.awssdk.*", "com.amazonaws.*"),
        DEPENDENCY("Reactor", "reactor.core.*", "reactor.netty.*"),
        DEPENDENCY("RxJava", "io.reactivex.*"), DEPENDENCY("Vert.x", "io.vertx.*"),
        DEPENDENCY("Undertow", "io.undertow.*", "org.xnio.*"), DEPENDENCY("Akka", "akka.*"),
        DEPENDENCY("Jedis", "redis.clients.*"), DEPENDENCY("Lettuce", "io.lettuce.*"),
        DEPENDENCY("MongoDB's driver", "com.mongodb.*"),
        DEPENDENCY("RabbitMQ's client", "com.rabbitmq.*"),
        DEPENDENCY("Oracle JDBC", "oracle.jdbc.*", "oracle.net.*"),
        DEPENDENCY("SQL Server's driver", "com.microsoft.sqlserver.*"),
        DEPENDENCY("c3p0", "com.mchange.*"), DEPENDENCY("Quartz", "org.quartz.*"),
        DEPENDENCY("Protobuf", "com.google.protobuf.*"), DEPENDENCY("SLF4J", "org.slf4j.*"),
        DEPENDENCY("Groovy", "groovy.*", "org.codehaus.groovy.*"),
        DEPENDENCY("Jakarta EE", "jakarta.*", "javax.servlet.*"),
        /* A fat jar moves its dependencies below such a name, so that they clash with no others. */
        DEPENDENCY("a shaded library", "*.shaded.*", "shaded.*", "*.repackaged.*", "*.relocated.*",
                   "*.thirdparty.*"),
        {LANGUAGE_JAVA, .functions = WORDS("java.lang.Shutdown.*"), .part = PART_EXIT},
        {LANGUAGE_JAVA,
         .functions = WORDS("*Object.wait*", "*Unsafe.park*", "*Thread.sleep*",
                            "*waitForReferencePendingList", "*EPoll.wait*", "*.epollWait*",
                            "*.socketAccept", "*Net.accept", "*Net.poll*", "*.accept0"),
         .part = PART_WAITING}),
    .settings = WORDS("JAVA_HOME", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"),
    .stack_setting = "`-Xss`",
    .interface = &hotspot_interface,
};

DEFINE_DIALECT(openj9) = {
    .title = "the JVM",
    .product = "OpenJ9",
    .role = ROLE_RUNTIME,
    .modules = WORDS("libj9*", "libomr*", "j9*.dll"),
    .programs = WORDS("java"),
    .parts = {[PART_HANDLER] = WORDS("*SynchSignalHandler", "structuredSignalHandler*",
                                     "vmSignalHandler")},
    .settings = WORDS("IBM_JAVACOREDIR"),
    .stack_setting = "`-Xss`",
};
