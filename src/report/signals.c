/* Linux's signals and si_codes by name. */
#include "report/fault.h"

#include <signal.h>
#include <strings.h>

#define NAMED(signal) [signal] = #signal

static const char *const signal_names[] = {
    NAMED(SIGHUP),    NAMED(SIGINT),  NAMED(SIGQUIT),  NAMED(SIGILL),  NAMED(SIGTRAP),
    NAMED(SIGABRT),   NAMED(SIGBUS),  NAMED(SIGFPE),   NAMED(SIGKILL), NAMED(SIGUSR1),
    NAMED(SIGSEGV),   NAMED(SIGUSR2), NAMED(SIGPIPE),  NAMED(SIGALRM), NAMED(SIGTERM),
    NAMED(SIGSTKFLT), NAMED(SIGCHLD), NAMED(SIGCONT),  NAMED(SIGSTOP), NAMED(SIGTSTP),
    NAMED(SIGTTIN),   NAMED(SIGTTOU), NAMED(SIGURG),   NAMED(SIGXCPU), NAMED(SIGXFSZ),
    NAMED(SIGVTALRM), NAMED(SIGPROF), NAMED(SIGWINCH), NAMED(SIGIO),   NAMED(SIGPWR),
    NAMED(SIGSYS),
};

enum { ANY_SIGNAL = 0, SYS_SECCOMP_CODE = 1 };

#define CODE(signal, code)                                                                         \
    {                                                                                              \
        signal, code, #code                                                                        \
    }

static const struct {
    int signal, code;
    const char *name;
} code_names[] = {
    CODE(ANY_SIGNAL, SI_USER),
    CODE(ANY_SIGNAL, SI_KERNEL),
    CODE(ANY_SIGNAL, SI_QUEUE),
    CODE(ANY_SIGNAL, SI_TIMER),
    CODE(ANY_SIGNAL, SI_TKILL),
    CODE(SIGSEGV, SEGV_MAPERR),
    CODE(SIGSEGV, SEGV_ACCERR),
    CODE(SIGSEGV, SEGV_BNDERR),
    CODE(SIGSEGV, SEGV_PKUERR),
    CODE(SIGBUS, BUS_ADRALN),
    CODE(SIGBUS, BUS_ADRERR),
    CODE(SIGBUS, BUS_OBJERR),
    CODE(SIGBUS, BUS_MCEERR_AR),
    CODE(SIGBUS, BUS_MCEERR_AO),
    CODE(SIGILL, ILL_ILLOPC),
    CODE(SIGILL, ILL_ILLOPN),
    CODE(SIGILL, ILL_ILLADR),
    CODE(SIGILL, ILL_ILLTRP),
    CODE(SIGILL, ILL_PRVOPC),
    CODE(SIGILL, ILL_PRVREG),
    CODE(SIGILL, ILL_COPROC),
    CODE(SIGILL, ILL_BADSTK),
    CODE(SIGFPE, FPE_INTDIV),
    CODE(SIGFPE, FPE_INTOVF),
    CODE(SIGFPE, FPE_FLTDIV),
    CODE(SIGFPE, FPE_FLTOVF),
    CODE(SIGFPE, FPE_FLTUND),
    CODE(SIGFPE, FPE_FLTRES),
    CODE(SIGFPE, FPE_FLTINV),
    CODE(SIGFPE, FPE_FLTSUB),
    CODE(SIGTRAP, TRAP_BRKPT),
    CODE(SIGTRAP, TRAP_TRACE),
    {SIGSYS, SYS_SECCOMP_CODE, "SYS_SECCOMP"},
};

const char *signal_name(int number)
{
    return number > 0 && (size_t)number < COUNT_OF(signal_names) ? signal_names[number] : NULL;
}

const char *signal_code_name(int number, int code)
{
    array_for_each (row, code_names)
        if (row->code == code && (row->signal == number || row->signal == ANY_SIGNAL))
            return row->name;
    return NULL;
}

int signal_number(const char *name)
{
    for (int number = 1; signal_name(number); number++)
        if (string_equals(signal_name(number), name))
            return number;
    return 0;
}

const char *signal_name_for_description(struct slice description)
{
    /* macOS and musl have their own words for these. */
    if (slice_starts_with(description, "Abort"))
        return "SIGABRT";
    if (slice_starts_with_any(description, WORDS("Floating", "Arithmetic exception")))
        return "SIGFPE";
    if (slice_starts_with(description, "Trace/"))
        return "SIGTRAP";

    for (int number = 1; signal_name(number); number++) {
        const char *known = sigdescr_np(number);
        size_t size = strlen(known);
        if (size <= description.size && strncasecmp(description.data, known, size) == 0)
            return signal_name(number);
    }
    return NULL;
}
