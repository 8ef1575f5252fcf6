#include "logs/parse/signals.h"

#include <signal.h>

enum { FIRST_DIFFERENT_SIGNAL = 7 };

/* From signal 7 on, the BSDs, macOS, Solaris and AIX keep the numbers of the original Unix. */
static const char *const unix_names[] = {
    [7] = "SIGEMT",  [8] = "SIGFPE",   [9] = "SIGKILL",  [10] = "SIGBUS",  [11] = "SIGSEGV",
    [12] = "SIGSYS", [13] = "SIGPIPE", [14] = "SIGALRM", [15] = "SIGTERM",
};
static const char *const bsd_names[] = {
    [24] = "SIGXCPU", [25] = "SIGXFSZ", [29] = "SIGINFO", [30] = "SIGUSR1", [31] = "SIGUSR2",
};
static const char *const windows_names[] = {
    [2] = "SIGINT",   [4] = "SIGILL",    [8] = "SIGFPE",   [11] = "SIGSEGV",
    [15] = "SIGTERM", [21] = "SIGBREAK", [22] = "SIGABRT",
};

#define NAME_IN(names, number) ((uint64_t)(number) < COUNT_OF(names) ? (names)[number] : NULL)

static bool is_linux(const char *os)
{
    return !os || string_equals(os, "linux");
}

const char *log_signal_name(const char *os, int64_t number)
{
    if (string_equals(os, "windows"))
        return NAME_IN(windows_names, number);
    if (number < 0 || number > INT16_MAX)
        return NULL;
    if (is_linux(os) || number < FIRST_DIFFERENT_SIGNAL)
        return signal_name((int)number);
    const char *name = NAME_IN(unix_names, number);
    return name || string_equals(os, "solaris") ? name : NAME_IN(bsd_names, number);
}

const char *log_signal_code_name(const char *os, const char *signal, int64_t code)
{
    static const char *const macos_arithmetic[] = {
        NULL,         "FPE_FLTDIV", "FPE_FLTOVF", "FPE_FLTUND", "FPE_FLTRES",
        "FPE_FLTINV", "FPE_FLTSUB", "FPE_INTDIV", "FPE_INTOVF",
    };
    enum { LAST_SHARED_CODE = 3 };
    if (string_equals(os, "macos") && string_equals(signal, "SIGFPE"))
        return NAME_IN(macos_arithmetic, code);
    bool as_on_linux = is_linux(os) ? code >= INT16_MIN && code <= INT16_MAX
                                    : code > 0 && code <= LAST_SHARED_CODE;
    return as_on_linux ? signal_code_name(signal_number(signal), (int)code) : NULL;
}

const char *log_windows_exception_name(uint64_t code)
{
    static const struct {
        uint32_t code;
        const char *name;
    } exceptions[] = {
        {0x80000002, "EXCEPTION_DATATYPE_MISALIGNMENT"},
        {0x80000003, "EXCEPTION_BREAKPOINT"},
        {0xc0000005, "EXCEPTION_ACCESS_VIOLATION"},
        {0xc0000006, "EXCEPTION_IN_PAGE_ERROR"},
        {0xc0000008, "EXCEPTION_INVALID_HANDLE"},
        {0xc0000017, "STATUS_NO_MEMORY"},
        {0xc000001d, "EXCEPTION_ILLEGAL_INSTRUCTION"},
        {0xc000008e, "EXCEPTION_FLT_DIVIDE_BY_ZERO"},
        {0xc0000091, "EXCEPTION_FLT_OVERFLOW"},
        {0xc0000094, "EXCEPTION_INT_DIVIDE_BY_ZERO"},
        {0xc0000095, "EXCEPTION_INT_OVERFLOW"},
        {0xc0000096, "EXCEPTION_PRIV_INSTRUCTION"},
        {0xc00000fd, "EXCEPTION_STACK_OVERFLOW"},
        {0xc0000374, "STATUS_HEAP_CORRUPTION"},
        {0xc0000409, "STATUS_STACK_BUFFER_OVERRUN"},
        {0xe06d7363, "EXCEPTION_UNCAUGHT_CXX_EXCEPTION"},
    };
    array_for_each (exception, exceptions)
        if (exception->code == code)
            return exception->name;
    return NULL;
}

static const char *signal_named(struct slice word)
{
    for (int number = 1; signal_name(number); number++)
        if (slice_is(word, signal_name(number)))
            return signal_name(number);
    return NULL;
}

const char *log_signal_mentioned(struct slice text)
{
    /* "process killed (SIGTERM)" does not mean SIGKILL. */
    const char *named = signal_named(slice_before(slice_after(text, " ("), ")"));
    if (named)
        return named;
    while (text.size > 0) {
        struct slice from_word = text, word = slice_take_while(&text, char_is_word);
        const char *name = NULL;
        if (word.size == 0)
            text = slice_from(text, 1);
        else if (slice_starts_with(word, "SIG"))
            name = signal_named(word);
        else if (slice_is_any(word, WORDS("Segfault", "segfault")))
            name = "SIGSEGV";
        else if (char_is_letter(word.data[0]))
            name = signal_name_for_description(from_word);
        if (name)
            return name;
    }
    return NULL;
}

bool log_signal_is_way_to_abort(const char *signal)
{
    return !signal || string_is_any(signal, "SIGABRT", "SIGILL", "SIGTRAP", "EXCEPTION_BREAKPOINT");
}

/* How crash handlers and debuggers put si_code in words. */
static const struct {
    const char *words, *code;
} code_descriptions[] = {
    {"not mapped", "SEGV_MAPERR"},
    {"invalid address (", "SEGV_MAPERR"},
    {"address access protected", "SEGV_ACCERR"},
    {"has violated the permissions", "SEGV_ACCERR"},
    {"invalid alignment", "BUS_ADRALN"},
    {"invalid permissions", "SEGV_ACCERR"},
    {"address alignment", "BUS_ADRALN"},
    {"physical address", "BUS_ADRERR"},
    {"integer divide", "FPE_INTDIV"},
    {"floating point divide", "FPE_FLTDIV"},
    {"invalid floating", "FPE_FLTINV"},
    {"illegal opcode", "ILL_ILLOPC"},
    {"illegal operand", "ILL_ILLOPN"},
    {"sent by the kernel", "SI_KERNEL"},
    {"code: (128)", "SI_KERNEL"},
    {"code: (-6)", "SI_TKILL"},
    {"tkill", "SI_TKILL"},
    {"SEGV_MAPERR", "SEGV_MAPERR"},
    {"SEGV_ACCERR", "SEGV_ACCERR"},
};

const char *log_signal_code_described(struct slice text)
{
    array_for_each (description, code_descriptions)
        if (slice_contains_ignoring_case(text, description->words))
            return description->code;
    return NULL;
}

bool log_signal_is_crash(const char *name)
{
    return string_is_any(name, "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGSYS");
}

bool log_signal_was_sent(const struct signal *signal)
{
    return string_is_any(signal->code, "SI_USER", "SI_TKILL", "SI_QUEUE");
}
