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

/* Envoy leaves out its handler, so the first frame is the trampoline, with or without a name. */
static void finish_envoy(struct report *report, struct thread *thread)
{
    if (report->signal.name && thread->frames.count > 0 && !thread->frames.items[0].function)
        log_mark_handler_through(thread, 0);
    else
        log_mark_handler(thread);
}

static const struct layout envoy_layout = {
    .finish = finish_envoy,
    .product = "Envoy",
    .lines = LINES({LINE_OPENS, "Caught %s, suspect faulting address ", {SLOT_SIGNAL}},
                   {LINE_OPENS, "Backtrace (use tools/stack_decode.py"},
                   {LINE_FACT, "...faulting address 0x%x", {SLOT_FAULT_ADDRESS}},
                   {LINE_FACT, "...Envoy version: %w/%w/", {SLOT_IGNORED, SLOT_VERSION}},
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
DEFINE_LAYOUT_FORMAT(petsc, .name = "backtrace", .patience = 12,
                     .markers = WORDS("signal number "));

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
