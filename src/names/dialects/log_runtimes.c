/* Runtimes that inquest knows only from their logs. */
#include "names/dialect.h"

DEFINE_DIALECT(mono) = {
    .title = "Mono",
    .role = ROLE_RUNTIME,
    .modules = WORDS("libmono*"),
    .programs = WORDS("mono", "mono-sgen"),
    .parts =
        {
            [PART_ABORT] = WORDS("monoeg_g_log*", "monoeg_assert*", "mono_assertion_message*",
                                 "mono_log_write_*"),
            [PART_HANDLER] = WORDS("mono_handle_native_*", "mono_sig*_signal_handler*",
                                   "sigabrt_signal_handler", "altstack_handle_and_restore"),
        },
};

DEFINE_DIALECT(fortran) = {
    .title = "the Fortran runtime",
    .product = "Fortran",
    .role = ROLE_SYSTEM,
    .modules = WORDS("libgfortran*", "libifcore*"),
    .functions = WORDS("_gfortran*", "for__*", "for_open*", "for_close*", "for_read_seq*",
                       "for_write_seq*", "for_read_int_*", "for_write_int_*", "for_alloc*",
                       "for_dealloc*", "for_emit_diagnos*", "tbk_trace_stack*"),
    .sources = WORDS("*/libgfortran/*"),
    .parts = {[PART_HANDLER] = WORDS("for__signal_handl*", "_gfortrani_backtrace_handler")},
};

DEFINE_DIALECT(android) = {
    .title = "Android's runtime",
    .role = ROLE_RUNTIME,
    .modules = WORDS("libart*.so", "libbase.so", "liblog.so", "libandroid_runtime.so",
                     "libc++_shared.so"),
    .parts = {[PART_ABORT] = WORDS("art::Runtime::Abort", "art::JavaVMExt::JniAbort*",
                                   "android::base::*LogMessage", "android::base::SetAborter*",
                                   "android_log_assert", "android_log_*aborter", "abort_message",
                                   "demangling_terminate_handler", "std::*terminate", "cxa_throw",
                                   "cxxabiv1::failed_throw")},
};
