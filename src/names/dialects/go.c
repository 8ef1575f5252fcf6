/* Go is linked statically, so only a function's package says whose it is. */
#include "names/interface.h"
#include "names/language.h"

#include <dwarf.h>
#include <signal.h>

DEFINE_LANGUAGE(GO) = {
    .title = "Go",
    .sentry_platform = "go",
    .extensions = WORDS(".go"),
    .dwarf_codes = {DW_LANG_Go},
};

/* A package is followed by a function, or by a package inside it. */
#define PACKAGE(name) name "[./]*"

static const struct interface go_interface = {
    .title = "cgo",
    .language = LANGUAGE_GO,
    .deliberate_faults = FAULT_NULL_CHECK,
    .handler_stays = true,
    .complaints = COMPLAINTS({ROOT_CAUSE_REPLACED_HANDLER, "without SA_ONSTACK flag"}),
    .fixes = FIXES({ROOT_CAUSE_REPLACED_HANDLER,
                    "In a Go process every handler needs `SA_ONSTACK`: after the library has "
                    "installed its own, read that back with `sigaction` and add the flag."},
                   {ROOT_CAUSE_TRUNCATED_POINTER,
                    "Declare the function in cgo's preamble, and keep the pointer in an "
                    "`unsafe.Pointer` or a `uintptr`, never in a `C.int`."},
                   {ROOT_CAUSE_MISALIGNED_DATA,
                    "Go aligns a slice only to its element: get the buffer from `C.aligned_alloc`, "
                    "and keep offsets into it a multiple of the alignment."}),
};

DEFINE_DIALECT(go) = {
    .title = "the Go runtime",
    .product = "Go",
    .role = ROLE_STANDARD,
    .functions = WORDS("runtime.*", "internal/runtime/*"),
    .parts =
        {
            [PART_ABORT] = WORDS("runtime.gopanic", "runtime.*[pP]anic*", "runtime.throw*",
                                 "runtime.fatal*", "runtime.crash", "runtime.raise*",
                                 "runtime.dieFromSignal", "runtime.abort", "internal/*.fatal"),
            [PART_STARTUP] = WORDS("runtime.main", "runtime.goexit", "runtime.mstart*",
                                   "runtime.rt0_go"),
            [PART_WAITING] = WORDS("runtime.gopark*", "runtime.notetsleep*", "runtime.notesleep",
                                   "runtime.futex*", "runtime.netpoll*", "runtime.usleep"),
        },
    .crash_exit = {{2}, SIGURG},
    .rules = RULES(
        /* What the compiler generates to carry a call, which Go's own stacks hide. */
        {.functions = WORDS("*._Cfunc_*", "*._C2func_*", "_cgo_*", "_cgoexp_*", "crosscall[0-9]"),
         .role = ROLE_GLUE,
         .package = "cgo"},
        {LANGUAGE_GO, .functions = WORDS("*.gowrap[0-9]*", "*.deferwrap[0-9]*"), .role = ROLE_GLUE},
        {LANGUAGE_GO, .functions = WORDS("panic"), .role = ROLE_STANDARD, .part = PART_ABORT},
        {LANGUAGE_GO,
         .functions = WORDS("time.Sleep", "*.runtime_pollWait", "*.runtime_Sem*",
                            "*.runtime_notifyListWait", "os/signal.signal_recv"),
         .part = PART_WAITING},
        {LANGUAGE_GO,
         .functions = WORDS(
             PACKAGE("runtime"), PACKAGE("internal"), PACKAGE("vendor"), PACKAGE("archive"),
             PACKAGE("bufio"), PACKAGE("bytes"), PACKAGE("compress"), PACKAGE("container"),
             PACKAGE("context"), PACKAGE("crypto"), PACKAGE("database"), PACKAGE("encoding"),
             PACKAGE("errors"), PACKAGE("flag"), PACKAGE("fmt"), PACKAGE("hash"), PACKAGE("html"),
             PACKAGE("image"), PACKAGE("io"), PACKAGE("iter"), PACKAGE("log"), PACKAGE("maps"),
             PACKAGE("math"), PACKAGE("mime"), PACKAGE("net"), PACKAGE("os"), PACKAGE("path"),
             PACKAGE("reflect"), PACKAGE("regexp"), PACKAGE("slices"), PACKAGE("sort"),
             PACKAGE("strconv"), PACKAGE("strings"), PACKAGE("sync"), PACKAGE("syscall"),
             PACKAGE("testing"), PACKAGE("text"), PACKAGE("time"), PACKAGE("unicode"), "go/*"),
         .role = ROLE_STANDARD, .package = "Go's standard library"}),
    .stack_setting = "`debug.SetMaxStack`",
    .settings = WORDS("GOTRACEBACK", "GODEBUG", "GOMAXPROCS", "GOMEMLIMIT", "GOGC"),
    .interface = &go_interface,
};
