/* Libraries that abort, or handle a crash, on behalf of the program. */
#include "names/dialect.h"

DEFINE_DIALECT(glib) = {
    .title = "GLib",
    .role = ROLE_LIBRARY,
    .modules = WORDS("libglib-2*"),
    .functions = WORDS("g_log*", "_g_log*", "g_assert*"),
    .parts = {[PART_ABORT] = WORDS("g_log", "g_logv", "g_log_structured*", "g_log_writer_default",
                                   "g_log_abort", "g_assert_warning", "g_assertion_message*")},
};

DEFINE_DIALECT(qt) = {
    .title = "Qt",
    .role = ROLE_LIBRARY,
    .modules = WORDS("libQt*Core*", "QtCore"),
    .functions = WORDS("qFatal", "qAbort", "qt_*", "QMessageLogger::*"),
    .parts = {[PART_ABORT] = WORDS("qFatal", "qAbort", "qt_message_fatal", "QMessageLogger::fatal",
                                   "qt_assert", "qt_assert_x")},
};

DEFINE_DIALECT(kcrash) = {
    .title = "KCrash",
    .role = ROLE_LIBRARY,
    .functions = WORDS("KCrash::*"),
    .parts = {[PART_HANDLER] = WORDS("KCrash::defaultCrashHandler")},
};

DEFINE_DIALECT(glog) = {
    .title = "glog",
    .role = ROLE_LIBRARY,
    .modules = WORDS("libglog*"),
    .functions = WORDS("google::LogMessage*", "google::*FailureSignalHandler"),
    .parts =
        {
            [PART_ABORT] = WORDS("google::LogMessage*"),
            [PART_HANDLER] = WORDS("google::*FailureSignalHandler"),
        },
    /* Its like in Abseil, Chromium, TensorFlow, LLVM, Firefox, WebKit, PostgreSQL, Redis, Ceph,
     * MySQL and ggml.
     */
    .rules = RULES(
        {.functions = WORDS("absl::*log_internal::*", "logging::Log*", "logging::Check*",
                            "base::debug::BreakDebugger*", "base::debug::*StackTrace*",
                            "logging::*CheckLogMessage", "logging::NotReached*", "ceph::__ceph_a*",
                            "base::ImmediateCrash", "WTFCrash*", "t*::internal::LogMessage*",
                            "llvm::report_fatal_error", "mozalloc_abort", "ExceptionalCondition",
                            "redisOutOfMemoryHandler", "ut_dbg_assertion_failed", "my_abort",
                            "my_server_abort", "ggml_abort", "ggml_print_backtrace*"),
         .part = PART_ABORT}),
};

DEFINE_DIALECT(ucx) = {
    .title = "UCX",
    .role = ROLE_LIBRARY,
    .modules = WORDS("libucs.*"),
    .functions = WORDS("ucs_*"),
    .parts = {[PART_HANDLER] = WORDS("ucs_handle_error", "ucs_error_signal_handler",
                                     "ucs_debug_handle_error_signal")},
};
