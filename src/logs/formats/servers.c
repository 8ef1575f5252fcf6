/* The crash handlers of servers and frameworks, which print their stacks into their own logs. */
#include "logs/parse/facts.h"
#include "logs/parse/layout.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"

/* The module is the process's title, "redis-server *:6379". Valkey and KeyDB are forks. */
static const struct layout redis_layout = {
    .product = "Redis",
    .lines = LINES(

        {LINE_OPENS, "=== %w BUG REPORT START"},
        {LINE_OPENS, "Redis %w crashed by signal", {SLOT_VERSION}},
        {LINE_OPENS, "crashed by signal: %d", {SLOT_SIGNAL}}, {LINE_OPENS, "=== ASSERTION FAILED"},
        {LINE_OPENS, "!!! Software Failure. Press"}, {LINE_PREFIX, "%d:M %d %w ", {SLOT_PID}},
        {LINE_PREFIX, "%d:S %d %w ", {SLOT_PID}}, {LINE_PREFIX, "%d:C %d %w ", {SLOT_PID}},
        {LINE_PREFIX, "%d:X %d %w ", {SLOT_PID}}, {LINE_PREFIX, "[%d] %d %w %s #", {SLOT_PID}},
        {LINE_FACT, "...si_code: %d", {SLOT_SIGNAL_CODE}},
        {LINE_FACT, "...Accessing address: 0x%x", {SLOT_FAULT_ADDRESS}},
        {LINE_FACT, "...Accessing address: (%w)", {SLOT_FAULT_ADDRESS}},
        {LINE_FACT, "...Killed by PID: %d", {SLOT_SENDER}},
        {LINE_FACT, "...Crashed running the %w at: 0x%x", {SLOT_IGNORED, SLOT_PROGRAM_COUNTER}},
        {LINE_FACT, "...==> %s", {SLOT_LAST_WORDS}},
        {LINE_FACT, "...Guru Meditation: %s", .quoted = MESSAGE_FATAL},
        {LINE_FACT, "...Failed assertion: "}, {LINE_FACT, "...client->"},
        {LINE_FACT, "...Object %w: %d"}, {LINE_ASIDE, "EIP:%$"}, {LINE_STACK, "Backtrace:%$"},
        {LINE_END, "...--- STACK TRACE DONE"}, {LINE_END, "...--- REGISTERS"},
        {LINE_END, "...--- INFO OUTPUT"}, {LINE_STACK, "...--- STACK TRACE"},
        {LINE_FRAME, "... # %s", {SLOT_NATIVE_FRAME}},
        {LINE_FRAME, "%w %s(%S)%_[0x%x]%$", {SLOT_MODULE, SLOT_IGNORED, SLOT_SYMBOL, SLOT_ADDRESS}},
        {LINE_FRAME, "%s", {SLOT_NATIVE_FRAME}},
        {LINE_FAILING_THREAD, "%d %S *%$", {SLOT_THREAD_ID, SLOT_THREAD_NAME}},
        {LINE_THREAD, "%d %w%$", {SLOT_THREAD_ID, SLOT_THREAD_NAME}}),
};
DEFINE_LAYOUT_FORMAT(redis, .name = "backtrace", .patience = 8,
                     .markers = WORDS("BUG REPORT START", "Software Failure", "crashed by signal",
                                      "= ASSERTION FAILED"));

/* Where it names no modules, the trampoline is the nameless frame after the handler. */
static void finish_clickhouse(struct report *report, struct thread *thread)
{
    /* Its "Unknown si_code" is the kernel's, with no address, or a sender's, with a pid for one. */
    if (string_equals(report->signal.code, "SI_KERNEL") && report->signal.address.value != 0)
        report->signal = (struct signal){.name = report->signal.name, .code = "SI_USER"};
    log_mark_handler(thread);
    const struct frame *top = thread_top_frame(thread);
    if (top && top > thread->frames.items && !top[-1].trampoline && !top->function && !top->module)
        log_mark_handler_through(thread, (size_t)(top - thread->frames.items));
}

/* Newer versions print the header twice, the first time in short. */
static const struct layout clickhouse_layout = {
    .product = "ClickHouse",
    .finish = finish_clickhouse,
    .lines = LINES(
        {LINE_OPENS, "(version %d.%s (from thread %d) %sReceived signal "},
        {LINE_OPENS, "(from thread %d) %sReceived signal ", {SLOT_THREAD_ID}},
        {LINE_FACT, "(version %w, ", {SLOT_VERSION}},
        {LINE_FACT, "(version %w (official", {SLOT_VERSION}},
        {LINE_FACT, "...Received signal %s(%d)", {SLOT_IGNORED, SLOT_SIGNAL}},
        {LINE_FACT, "...Received signal %d", {SLOT_SIGNAL}},
        {LINE_FACT, "Address: 0x%x", {SLOT_FAULT_ADDRESS}},
        {LINE_FACT, "Address: NULL %w", {SLOT_FAULT_ADDRESS}},
        {LINE_FACT, "...Access: %w.%s", {SLOT_ACCESS, SLOT_SIGNAL_CODE}},
        {LINE_FACT, "Address not mapped", .code = "SEGV_MAPERR"},
        {LINE_FACT, "...Unknown si_code.", .code = "SI_KERNEL"},
        {LINE_FACT, "...(query: %S) Received signal", {SLOT_REMARK}},
        {LINE_REASON, "Logical error: '%S'", .quoted = MESSAGE_FATAL},
        {LINE_FACT, "Signal description: "}, {LINE_FACT, "Stack trace: 0x"},
        {LINE_FRAME,
         "%d.%d. inlined from %s:%d: %s",
         {SLOT_IGNORED, SLOT_INLINED, SLOT_FILE, SLOT_LINE, SLOT_SYMBOL}},
        {LINE_FRAME,
         "%d. %w:%d:%d: %S @ 0x%x",
         {SLOT_POSITION, SLOT_FILE, SLOT_LINE, SLOT_IGNORED, SLOT_SYMBOL, SLOT_ADDRESS}},
        {LINE_FRAME,
         "%d. %w:%d: %S @ 0x%x in %s",
         {SLOT_POSITION, SLOT_FILE, SLOT_LINE, SLOT_SYMBOL, SLOT_ADDRESS, SLOT_MODULE}},
        {LINE_FRAME,
         "%d. %w:%d: %S @ 0x%x",
         {SLOT_POSITION, SLOT_FILE, SLOT_LINE, SLOT_SYMBOL, SLOT_ADDRESS}},
        {LINE_FRAME,
         "%d. %S @ 0x%x in %s",
         {SLOT_POSITION, SLOT_SYMBOL, SLOT_ADDRESS, SLOT_MODULE}},
        {LINE_FRAME, "%d. %S @ 0x%x", {SLOT_POSITION, SLOT_SYMBOL, SLOT_ADDRESS}},
        {LINE_FRAME, "%d. 0x%x %S in %s", {SLOT_POSITION, SLOT_ADDRESS, SLOT_SYMBOL, SLOT_MODULE}},
        {LINE_FRAME, "%d. %s", {SLOT_POSITION, SLOT_NATIVE_FRAME}}),
};
DEFINE_LAYOUT_FORMAT(clickhouse, .name = "backtrace", .patience = 8,
                     .markers = WORDS("(from thread "));

/* Since it prints its version, Envoy leaves out its handler, and begins with the trampoline. */
static void finish_envoy(struct report *report, struct thread *thread)
{
    if (report->signal.name && report_find_runtime(report, "Envoy")->version &&
        thread->frames.count > 0 && !thread->frames.items[0].function)
        log_mark_handler_through(thread, 0);
    else
        log_mark_handler(thread);
}

static const struct layout envoy_layout = {
    .finish = finish_envoy,
    .product = "Envoy",
    .lines =
        LINES({LINE_OPENS, "Caught %s, suspect faulting address ", {SLOT_SIGNAL}},
              {LINE_OPENS, "Backtrace (use tools/stack_decode.py"},
              {LINE_FACT, "...faulting address 0x%x", {SLOT_FAULT_ADDRESS}},
              {LINE_FACT, "...Envoy version: %w/%w/", {SLOT_IGNORED, SLOT_VERSION}},
              {LINE_FACT, "...obj<"}, {LINE_REASON, "assert failure: %s", .quoted = MESSAGE_FATAL},
              {LINE_REASON, "[assert] %w panic: %s", {SLOT_IGNORED, SLOT_LAST_WORDS}},
              {LINE_FRAME, "...#%d: [0x%x]", {SLOT_POSITION, SLOT_ADDRESS}},
              {LINE_FRAME, "...#%d: %S [0x%x]", {SLOT_POSITION, SLOT_SYMBOL, SLOT_ADDRESS}},
              {LINE_FRAME, "...#%d 0x%x%_%s", {SLOT_POSITION, SLOT_ADDRESS, SLOT_SYMBOL}}),
};
DEFINE_LAYOUT_FORMAT(envoy, .name = "backtrace", .patience = 4,
                     .markers = WORDS("suspect faulting", "tools/stack_decode"));

/* Only PETSc's own functions are listed, and only in a build with debugging. */
static const struct layout petsc_layout = {
    .product = "PETSc",
    .lines = LINES(
        {LINE_OPENS, "Caught signal number %d BUS", .signal = "SIGBUS"},
        {LINE_OPENS, "Caught signal number %d %w", {SLOT_SIGNAL}},
        {LINE_FACT, "...Release Version %w,", {SLOT_VERSION}},
        {LINE_FRAME, "...#%d %w() at %S:%d", {SLOT_POSITION, SLOT_SYMBOL, SLOT_FILE, SLOT_LINE}},
        {LINE_FRAME,
         "...#%d %w() line %d in %s",
         {SLOT_POSITION, SLOT_SYMBOL, SLOT_LINE, SLOT_FILE}},
        {LINE_FRAME, "...] %w line %d %s", {SLOT_SYMBOL, SLOT_LINE, SLOT_FILE}},
        {LINE_FACT, "...PETSC ERROR: "}),
};

/* Ranks that fail together tear each other's lines apart. */
static bool petsc_continues(const struct report *earlier, const struct report *later)
{
    return later->threads.items[0].frames.count == 0 &&
           string_is_any(later->signal.name, earlier->signal.name ?: "", "SIGTERM");
}

DEFINE_LAYOUT_FORMAT(petsc, .name = "backtrace", .patience = 12, .continues = petsc_continues,
                     .markers = WORDS("signal number "));

/* Ceph leaves out its handler, and the modules of named frames. */
static void finish_ceph(struct report *report, struct thread *thread)
{
    size_t nameless = 0;
    while (nameless < MIN(thread->frames.count, 2) && !thread->frames.items[nameless].function &&
           !thread->frames.items[nameless].module)
        nameless++;
    if (nameless > 0 && report->signal.name)
        log_mark_handler_through(thread, nameless - 1);
    else if (report->signal.name)
        log_mark_handler(thread);
}

static const struct layout ceph_layout = {
    .product = "Ceph",
    .finish = finish_ceph,
    .lines = LINES(
        {LINE_OPENS, "*** Caught signal (%s) **", {SLOT_SIGNAL}},
        {LINE_OPENS, "FAILED ceph_assert(%s", .quoted = MESSAGE_FATAL},
        {LINE_FACT, "in thread %x thread_name:%s", {SLOT_IGNORED, SLOT_THREAD_NAME}},
        {LINE_FACT, "ceph version %w", {SLOT_VERSION}}, {LINE_END, "NOTE: a copy of the exec"},
        {LINE_FRAME, "%d: (()+0x%x) [0x%x]", {SLOT_POSITION, SLOT_IGNORED, SLOT_ADDRESS}},
        {LINE_FRAME, "%d: (%S) [0x%x]", {SLOT_POSITION, SLOT_SYMBOL, SLOT_ADDRESS}},
        {LINE_FRAME, "%d: %w()%$", {SLOT_POSITION, SLOT_SYMBOL}},
        {LINE_FRAME, "%d: %s", {SLOT_POSITION, SLOT_NATIVE_FRAME}}),
};

/* The handler of the abort that follows a failed assertion prints the stack again. */
static bool ceph_continues(const struct report *earlier, const struct report *later)
{
    return !earlier->signal.name && string_equals(later->signal.name, "SIGABRT");
}

DEFINE_LAYOUT_FORMAT(ceph, .name = "backtrace", .patience = 4, .continues = ceph_continues,
                     .markers = WORDS("Caught signal (", "FAILED ceph_"));

/* Some 25 lines of advice and settings stand between the signal and the stack, if one follows. */
static const struct layout mysql_layout = {
    .product = "MySQL",
    .lines =
        LINES({LINE_OPENS, "mysqld got signal %d ;", {SLOT_SIGNAL}},
              {LINE_OPENS, "mariadbd got signal %d ;", {SLOT_SIGNAL}},
              {LINE_REASON, "Failing assertion: %s", .quoted = MESSAGE_FATAL},
              {LINE_REASON, "Assertion failure%s", .quoted = MESSAGE_FATAL},
              {LINE_REASON, "[FATAL] %s", {SLOT_LAST_WORDS}},
              {LINE_FACT, "...Server version: %w", {SLOT_VERSION}},
              {LINE_FACT, "...Thread pointer: "}, {LINE_FACT, "...stack_bottom = "},
              {LINE_END, "...Query (%x): %s", {SLOT_IGNORED, SLOT_REMARK}},
              {LINE_END, "...The manual page at "}, {LINE_END, "...ready for connections"},
              {LINE_FRAME, "%w:%d(%S)[0x%x]", {SLOT_FILE, SLOT_LINE, SLOT_SYMBOL, SLOT_ADDRESS}},
              {LINE_FRAME, "#%d 0x%x %s", {SLOT_POSITION, SLOT_ADDRESS, SLOT_SYMBOL}},
              {LINE_PLACE, "at %S:%d%$", {SLOT_FILE, SLOT_LINE}},
              {LINE_FRAME, "%s", {SLOT_NATIVE_FRAME}}),
};
DEFINE_LAYOUT_FORMAT(mysql, .name = "backtrace", .patience = 24, .markers = WORDS("d got signal "));

/* No crash handler takes this stack, so a trampoline in it is that of an ordinary signal. */
static void finish_trap(UNUSED struct report *report, UNUSED struct thread *thread)
{
}

/* A backend's failed assertion. Its module is the process's title, which may have parentheses. */
static const struct layout postgres_trap_layout = {
    .single_line = true,
    .lines =
        LINES({LINE_OPENS, "TRAP: %w(%s, File: %s", .signal = "SIGABRT", .quoted = MESSAGE_FATAL},
              {LINE_OPENS, "TRAP: failed Assert(%s, File: %s", .signal = "SIGABRT",
               .quoted = MESSAGE_FATAL},
              {LINE_FACT, "TRAP: %s, PID: %d", {SLOT_IGNORED, SLOT_PID}},
              {LINE_FRAME,
               "%w: %S(%s)%_[0x%x]%$",
               {SLOT_MODULE, SLOT_IGNORED, SLOT_SYMBOL, SLOT_ADDRESS}},
              {LINE_FRAME, "%s", {SLOT_NATIVE_FRAME}}),
    .finish = finish_trap,
};
DEFINE_LAYOUT_FORMAT(postgres_trap, .name = "backtrace", .patience = 4, .precedes_abort = true,
                     .markers = WORDS("TRAP: "));

/* The postmaster writes this of a backend. */
static const struct layout postgres_layout = {
    .single_line = true,
    .lines = LINES({LINE_OPENS, "LOG: %s(PID %d) was terminated by "},
                   {LINE_OPENS, "(PID %d) was terminated by signal %d", {SLOT_PID, SLOT_SIGNAL}},
                   {LINE_OPENS,
                    "(PID %d) was terminated by exception 0xC0000005",
                    {SLOT_PID},
                    .signal = "EXCEPTION_ACCESS_VIOLATION"},
                   {LINE_END, "...Failed process was running: %s", .quoted = MESSAGE_NEARBY}),
};

static const char *postgres_opens(struct slice line)
{
    return layout_opens(&postgres_layout, line);
}

/* A backend that aborts has said why, under its own pid. */
static bool postgres_parse(struct log_reader *reader, const struct log_line *opening,
                           struct report *report)
{
    enum { FURTHEST = 50 };
    if (!layout_parse(&postgres_layout, reader, opening, report))
        return false;
    for (size_t distance = 1; distance <= FURTHEST; distance++) {
        struct match match;
        if (pattern_find(log_any_before(reader, distance), "[%d]%sPANIC: %s", &match) &&
            (int64_t)match.number[0] == report->process.pid)
            log_add_message(report, MESSAGE_FATAL, match.text[2]);
    }
    return true;
}

const struct log_format postgres_format = {
    .name = "backtrace",
    .markers = WORDS(") was terminated by"),
    .opens = postgres_opens,
    .parse = postgres_parse,
    .patience = 2,
    .from_outside = true,
};
