"""What the real tools print in cases that once led to a wrong verdict, and their look-alikes."""

import json

import pytest

from samples import advice, assert_says
from support import explain_reports


def lines(*texts):
    return "".join(text + "\n" for text in texts)


def asan(error, *frames, pid=71):
    return lines(f"=={pid}==ERROR: AddressSanitizer: {error}",
                 *(f"    #{level} {frame}" for level, frame in enumerate(frames)))


def valgrind(*texts):
    return lines(*(f"==9== {text}" for text in texts))


def goroutine(header, *functions):
    return f"\ngoroutine {header}:\n" + go_frames(*functions)


def go_frames(*functions):
    return "".join(f"{name}(0x1)\n\t/src/depot.go:7 +0x1d\n" for name in functions)


def clickhouse(address):
    return lines(*(f"2025.03.04 09:00:01.0001 [ 71 ] {{}} <Fatal> BaseDaemon: {text}" for text in [
        "(version 24.2.2.71 (official build)) (from thread 30) Received signal 11",
        f"Address: {address}. Access: read. Unknown si_code."]))


def thread_info(name, number, state, *rest):
    return lines(f'"{name}" prio=5 Id={number} {state}',
                 f"\tat shop.Till.{name}(Till.java:9)", *rest, "")


def timeout(rank, sequence, operation):
    return (f"[Rank {rank}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum="
            f"{sequence}, OpType={operation}, Timeout(ms)=60000) ran for 60012 milliseconds\n")


def envoy(*texts):
    return lines(*(f"[2025-04-12 09:02:11.204][31][critical]{text}" for text in texts))


def forrtl(error, *rows):
    return lines(f"forrtl: {error}", "Image  PC  Routine  Line  Source",
                 *(f"wrf.exe  0000000000406D9E  {row}" for row in rows))


def gdb(*functions):
    return lines(*(f"#{level}  0x00005634567890bb in {name} ()"
                   for level, name in enumerate(functions)))


MAIN = "0x55d0c2 in main /src/row.c:9:3"
ABORTED = asan("ABRT on unknown address 0x03e800000047 (pc 0x7f10 bp 0x7ffc sp 0x7ffb T0)",
               "0x7f10 in raise (/lib/libc.so.6+0x3c050)",
               "0x7f20 in abort (/lib/libc.so.6+0x26472)", MAIN)
GO_ABORT = "SIGABRT: abort\nPC=0x408c6e m=0 sigcode=0\n"
FORTRAN_STACK = "Error termination. Backtrace:\n#0  0x401236 in __basin_MOD_step\n"
PAY = thread_info("pay", 12, 'BLOCKED on java.lang.Object@1b2c owned by "refund" Id=13')
POSTMASTER = "2025-03-04 09:00:02 UTC [1] LOG:  checkpointer process (PID 77) was terminated by " \
             "signal 6: Aborted\n"
PYSTACK = lines(
    "The process died due a segmentation fault accessing address: 0x8",
    "Traceback for thread 8 [] (most recent call last):",
    '    (Python) File "/src/post.py", line 3, in nap',
    '    (C) File "../sysdeps/unix/sleep.c", line 4, in __clock_nanosleep (libc.so.6)',
    "Traceback for thread 9 [Has the GIL] (most recent call last):",
    '    (Python) File "/src/post.py", line 5, in stamp')

BACKWARD = lines(*(f"[arm-1] {text}" for text in [
    "Stack trace (most recent call last) in thread 40:",
    '#2    Object "/lib/libc.so.6", at 0x7bca1f329ecb, in ',
    '#1    Object "/opt/arm/libplan.so", at 0x7bca195608f0, in plan::Path::follow(int)',
    '#0    Source "/src/plan.cpp", line 26, in turn [0x7bca1956aa7c]',
    *(f"      {number}:     step();" for number in range(20, 26)), "  >  26:     joint->turn();"]))

CASES = {
    "asan-interceptor-linked-into-the-program": (
        lines("==71==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x6018 at pc 0x55d0",
              "WRITE of size 15 at 0x6018 thread T0", "    #0 0x55d0c1 in strcpy (/src/row+0x8f9)",
              f"    #1 {MAIN}", "0x6018 is located 0 bytes after 8-byte region [0x6010,0x6018)"),
        {"advice": ["main wrote 15 bytes and ran past the end of a heap block of 8 bytes"]}),
    "asan-jump-to-null": (
        asan("SEGV on unknown address 0x000000000000 (pc 0x000000000000 bp 0x7ffc sp 0x7ffb T0)",
             "0x0  (<unknown module>)", MAIN),
        {"advice": ["called a null function pointer"], "diagnosis.confidence": "likely"}),
    "asan-raised-signal-has-no-address": (
        ABORTED.replace("ABRT", "SEGV"), {"signal.address": None, "signal.code": "SI_TKILL"}),
    "asan-on-windows": (
        asan("int-divide-by-zero on unknown address 0x0 (pc 0x16c2 bp 0x49fc sp 0x49f0 T0)",
             "0x16c2 in shop::`anonymous namespace'::share C:\\src\\till.cc:4"),
        {"diagnosis.title": "Division by zero in shop::`anonymous namespace'::share"}),
    "asan-stack-is-cut": (
        asan("stack-overflow on address 0x7ffd (pc 0x55d0 bp 0x7ffe sp 0x7ffd T0)",
             *["0x55d0c1 in walk /src/tree.c:7:3"] * 250), {"advice": ["at least 250 rounds"]}),
    "asan-aborts-after-its-own-report": (
        asan("allocator is out of memory trying to allocate 0x7000 bytes", MAIN) + ABORTED,
        {"kind": "out-of-memory"}),
    "asan-rust-names": (
        asan("SEGV on unknown address 0x000000000008 (pc 0x55d0c1 bp 0x7ffc sp 0x7ffb T0)",
             "0x55d0c1 in tiles::Row$LT$T$GT$::pick::h5b1f0c9e2a7d4483 src/row.rs:2:5"),
        {"stack": ["tiles::Row<T>::pick"], "threads.0.frames.0.language": "rust"}),
    "libfuzzer-is-not-blamed": (
        lines("==71== ERROR: libFuzzer: timeout after 25 seconds",
              "    #0 0x55d0a1 in fuzzer::Fuzzer::AlarmCallback() FuzzerLoop.cpp:301:5",
              "    #1 0x55d0c1 in parse_row /src/row.c:4:3"),
        {"diagnosis.title": "Stuck in parse_row"}),
    "ubsan-then-the-fault": (
        "/src/row.c:9:3: runtime error: applying non-zero offset 8 to null pointer\n"
        + asan("SEGV on unknown address 0x000000000008 (pc 0x55d0c2 bp 0x7ffc sp 0x7ffb T0)", MAIN),
        {"diagnosis.cause": "null-dereference", "advice": ["said first: applying non-zero"]}),
    "tsan-finds-no-undefined-behaviour": (
        lines("WARNING: ThreadSanitizer: unlock of an unlocked mutex (or by a wrong thread)",
              "    #0 settle /src/row.c:4 (row+0x14d9)"),
        {"diagnosis.title": "unlock of an unlocked mutex in settle"}),
    "valgrind-in-printf": (
        valgrind("Invalid read of size 1", "   at 0x48BC257: __vfprintf_internal (vfprintf.c:397)",
                 "   by 0x48B065A: printf (printf.c:33)", "   by 0x10952F: greet (row.c:24)",
                 " Address 0x4a43040 is 0 bytes inside a block of size 16 free'd"),
        {"diagnosis.title": "Use after free in greet"}),
    "helgrind-lock-order": (
        valgrind('Thread #3: lock order "0x10C100 before 0x10C140" violated',
                 "Observed (incorrect) order is: acquisition of lock at 0x10C140",
                 "   at 0x109388: refund (till.c:17)",
                 "Required order was established by acquisition of lock at 0x10C100",
                 "   at 0x109339: pay (till.c:6)"),
        {"advice": ["refund takes locks in the opposite order to pay"]}),
    "valgrind-command-is-no-evidence": (
        valgrind("Command: ./row --assert") + "row: row.c:4: main: Assertion `n' failed.\n",
        {"messages.1": None}),
    "go-panic-under-asan": (
        "panic: no stock\n" + goroutine("1 [running]", "main.count") + ABORTED,
        {"diagnosis.title": "Panic in main.count"}),
    "go-on-windows": (
        "Exception 0xc0000005 0x1 0x18 0x7ffb1234\nPC=0x7ffb1234\n"
        "signal arrived during external code execution\n\n"
        + go_frames("runtime.cgocall", "main.draw") + goroutine("2 [runnable]", "main.idle"),
        {"stack": ["runtime.cgocall", "main.draw"]}),
    "go-message-of-several-lines": (
        "panic: no stock\n\tin aisle 3\n" + goroutine("1 [running]", "main.count"),
        {"panic.message": "no stock in aisle 3"}),
    "go-is-sent-sigabrt": (
        GO_ABORT + goroutine("1 [running]", "main.count"), {"kind": "dump", "signal": None}),
    "go-aborts-in-c": (
        GO_ABORT + "signal arrived during cgo execution\n"
        + goroutine("1 [syscall]", "runtime.cgocall", "main.count"), {"diagnosis.cause": "abort"}),
    "go-recursion": (
        "fatal error: stack overflow\n" + goroutine("1 [running]", *["main.walk"] * 50)
        + "...44739 frames elided...\n" + go_frames(*["main.walk"] * 9, "main.main"),
        {"advice": ["at least 59 rounds of main.walk"]}),
    "go-dump-gives-no-all-clear": (
        goroutine("7 [sync.Mutex.Lock, 9 minutes]", "sync.(*Mutex).Lock", "main.put")
        + goroutine("8 [sync.Mutex.Lock]", "sync.(*Mutex).Lock", "main.put")
        + goroutine("9 [chan receive]", "main.serve"),
        {"advice": ["or rule one out", "2 stacks wait for a lock in main.put at depot.go:7"],
         "diagnosis.evidence.1": None}),
    "rust-message-of-several-lines": (
        "thread 'main' panicked at src/main.rs:4:7:\nno tile\nin row 3\nnote: run with `RUST_BACK",
        {"panic.message": "no tile in row 3"}),
    "rust-second-panic-names-no-thread": (
        "thread '<unnamed>' panicked at src/load.rs:9:5:\nno header\n"
        "thread 'main' panicked at src/main.rs:4:7:\ncalled `Result::unwrap()` on PoisonError\n",
        {"threads.0.name": None, "panic.line": 9}),
    "rust-test-that-should-have-said-otherwise": (
        "thread 'full' panicked at src/lib.rs:4:7:\nno tile\nnote: run with `RUST_BACKTRACE=1`\n"
        "test full - should panic ... FAILED\n", {"panic.message": "no tile"}),
    "dotnet-assertion": (
        "Process terminated.\nAssertion Failed\nno stock\n   at Shop.Till.Pay()\n",
        {"advice": ["Assertion Failed no stock"]}),
    "mono-stack-overflow": (
        "[ERROR] FATAL UNHANDLED EXCEPTION: System.StackOverflowException: The requested operation "
        "caused a stack overflow.\n  at Shop.Till.Walk (System.Int32 n) [0x00001] in <73>:0\n",
        {"diagnosis.title": "Stack overflow in Shop.Till.Walk", "runtimes.0.name": "mono"}),
    "mono-fail-fast": (
        lines('CLR: Managed code called FailFast, saying "no meter"', "Unhandled Exception:",
              "System.Exception: inner", "=" * 30, "\tNative Crash Reporting", "=" * 30,
              "Got a SIGABRT while executing native code."), {"advice": ['saying "no meter"']}),
    "node-report-of-a-script-error": (
        json.dumps({"header": {"reportVersion": 3, "trigger": "Exception"}, "javascriptStack": {
            "message": "/app/till.js:1", "stack": [
                "pay(null)", "^", "", "TypeError: No till (reading 'x')",
                "at pay (/app/till.js:1:9)"]}}, indent=2),
        {"exception.type": "TypeError", "stack": ["pay"]}),
    "v8-misused-without-a-stack": (
        "#\n# Fatal error in v8::HandleScope::CreateHandle()\n# No HandleScope\n#\n",
        {"advice": ["No HandleScope"]}),
    "v8-on-another-programs-main-thread": (
        asan("SEGV on unknown address 0x000000000008 (pc 0x55d0c1 bp 0x7ffc sp 0x7ffb T0)",
             "0x55d0c1 in v8::Script::Run(v8::Context) src/api.cc:4:3", MAIN,
             "0x7f30 in __libc_start_main (/lib/libc.so.6+0x27305)"),
        {"diagnosis.root_cause": None}),
    "fortran-trap": (
        "Program received signal SIGFPE: Floating-point exception - erroneous arithmetic.\n"
        "Backtrace for this error:\n#0  0x401236 in __basin_MOD_step\n",
        {"diagnosis.title": "Arithmetic fault in basin::step", "advice": ["operation trapped"]}),
    "fortran-allocation": (
        "In file 'basin.f90', around line 12: Error allocating 80 bytes: Cannot allocate memory\n"
        + FORTRAN_STACK, {"diagnosis.title": "Out of memory in basin::step"}),
    "petsc-fault-after-the-others-end": (
        "[3]PETSC ERROR: Caught signal number 15 Terminate: Some process has told this one to end\n"
        "[2]PETSC ERROR: Caught signal number 11 SEGV: Segmentation Violation\n",
        {"signal.name": "SIGSEGV"}),
    "clickhouse-is-sent-the-signal": (clickhouse("0x4a296"), {"diagnosis.cause": "killed"}),
    "clickhouse-protection-fault": (clickhouse("NULL pointer"), {"diagnosis.cause": "bad-address"}),
    "postgres-panic": (
        "2025-03-04 09:00:01 UTC [77] PANIC:  could not write to the log\n" + POSTMASTER,
        {"advice": ["gave up: could not write to the log"]}),
    "postgres-panic-of-another-backend": (
        "2025-03-04 09:00:01 UTC [78] PANIC:  could not write to the log\n"
        "2025-03-04 09:00:01 UTC [78] STATEMENT:  commit\n" + POSTMASTER,
        {"diagnosis.summary": "The process called abort()."}),
    "tensorflow-check": (
        "2025-03-04 09:00:01.000001: F core/tensor.cc:733] Check failed: 1 == size (1 vs. 2)\n",
        {"diagnosis.cause": "assertion", "advice": ["Check failed: 1 == size"]}),
    "chromium-check": (
        lines("[7:7:0304/090001.001:FATAL:frame.cc(299)] Check failed: !done_.",
              "#0 0x7f48a51f99e0 base::debug::StackTrace::StackTrace()",
              "#1 0x7f48a526964d logging::LogMessage::~LogMessage()",
              "#2 0x7f48b4856ef4 ui::Frame::Add()"),
        {"diagnosis.title": "Failed assertion in ui::Frame::Add"}),
    "handler-attaches-gdb": (
        lines("ggml.c:12: GGML_ASSERT(rows == 4) failed", "[New LWP 8]", "[New LWP 9]",
              "[New LWP 10]",
              "#0  0x00007f1234567890 in wait4 () from /lib/libc.so.6",
              "#1  0x00005634567890bb in ggml_abort ()", "#2  0x00005634567890cc in multiply ()"),
        {"diagnosis.title": "Failed assertion in multiply"}),
    "lldb-far-from-its-stop": (
        lines("* thread #1, stop reason = signal SIGABRT", "  frame #0: 0x7f10 libc.so.6`raise",
              *["output of a script"] * 30, "* thread #1, stop reason = signal SIGABRT",
              "  * frame #0: 0x7f10 libc.so.6`raise", "    frame #1: 0x55d0 row`main"),
        {"stack": ["raise", "main"]}),
    **{f"lldb-part-of-a-recursion-{cause}": (
        lines(f"* thread #1, stop reason = signal SIGSEGV: invalid address (fault address: {at})",
              *(f"    frame #{n}: 0x55d0 row`walk at row.c:13" for n in range(30))),
        {"diagnosis.cause": cause})
       for at, cause in [("0x7fffff7fefcc", "stack-overflow"), ("0x8", "null-dereference")]},
    "eu-stack-nameless-frame": (
        "PID 7 - process\nTID 7:\n#0  0x00000000005d64b4 - 1 - /usr/bin/row\n",
        {"threads.0.frames.0.function": None, "threads.0.frames.0.module": "/usr/bin/row"}),
    "pystack-core-one-thread-awake": (PYSTACK, {"stack": ["stamp"]}),
    "thread-info-deadlock": (
        PAY + thread_info("refund", 13, 'BLOCKED on java.lang.Object@5e6f owned by "pay" Id=12'),
        {"diagnosis.cause": "deadlock", "source.format": "jstack"}),
    "thread-info-in-object-wait": (
        PAY + thread_info("refund", 13, 'WAITING on java.lang.Object@5e6f owned by "pay" Id=12'),
        {"diagnosis.title": "No deadlock found"}),
    "apple-report-without-its-header": (
        json.dumps({"uptime": 9, "procRole": "Unspecified", "pid": 7,
                    "exception": {"type": "EXC_BAD_ACCESS", "signal": "SIGSEGV"}},
                   indent=2, separators=(",", " : ")),
        {"source.format": "apple", "process.pid": 7, "signal.name": "SIGSEGV"}),
    "nccl-numbers-far-apart": (
        timeout(0, 15, "ALLREDUCE") + timeout(1, 90, "BROADCAST"),
        {"advice": ["perhaps in another process group"]}),
    "nccl-ranks-count-within-their-group": (
        "".join(f"[rank{4 + rank}]:[E ProcessGroupNCCL.cpp:607] " + timeout(rank, 15, "ALLREDUCE")
                for rank in (0, 1)), {"advice": ["timed out on ranks 4,5 "]}),
    "nccl-watchdog-stuck": (
        lines(*(f"[rank{rank}]:[E ProcessGroupNCCL.cpp:1746] [PG ID 0 Rank {rank}] "
                "ProcessGroupNCCL's watchdog got stuck for 480 seconds without making progress"
                for rank in range(3))),
        {"diagnosis.title": "NCCL watchdog stuck", "ranks.2.number": 2}),
    "torchrun-traceback-is-no-evidence": (
        lines("    raise ChildFailedError(", "torch.errors.ChildFailedError: ",
              "Root Cause (first observed failure):", "rank : 1 (local_rank: 1)",
              "exitcode : -9 (pid: 9)"), {"messages": None, "signal.name": "SIGKILL"}),
    "compute-sanitizer-static-runtime": (
        lines(*(f"========= {text}" for text in [
            "Invalid __global__ read of size 4", "at 0x00000ae8 in d:\\src\\blur.cu:48:blur(float)",
            "Host Frame: cudaLaunchKernel [0x83cb7] in room",
            "Host Frame: develop in room.cu:68 [0xab50] in room"])),
        {"stack": ["blur"], "threads.0.frames.0.line": 48, "advice": ["launched by develop"]}),
    "envoy-assertion": (
        envoy("[assert] [gate.cc:22] assert failure: fd != -1.",
              "[backtrace] [backtrace.h:104] Caught Aborted, suspect faulting address 0x1",
              "[backtrace] [backtrace.h:95] thr<31> #0 0x7608a9"),
        {"diagnosis.cause": "assertion", "threads.0.frames.0.handler": None}),
    "envoy-fault-after-a-mild-assertion": (
        envoy("[assert] [gate.cc:22] assert failure: fd != -1.",
              "[backtrace] [backtrace.h:104] Caught Segmentation fault, suspect faulting address "
              "0x8"), {"diagnosis.cause": "null-dereference"}),
    "petsc-torn-lines": (
        lines("[8]PETSC ERROR: Caught signal number 11 SEGV: Segmentation Violation",
              *["[8]PETSC ERROR: Try option -start_in_debugger"] * 3,
              "[9]PETSC ERROR: Caught signal number 15 Terminate: Some process has told this"),
        {"signal.name": "SIGSEGV"}),
    "postgres-assertion": (
        lines('TRAP: failed Assert("n > 0"), File: "shelf.c", Line: 27, PID: 77',
              *(f"postgres: ann shop ::1(42026) INSERT({name}+0xaf)[0x55900b67551f]"
                for name in ["ExceptionalCondition", "shelf_rank"])) + POSTMASTER,
        {"diagnosis.title": "Failed assertion in shelf_rank", "process.pid": 77,
         "threads.0.frames.1.module": "postgres"}),
    "mysql-assertion": (
        lines("InnoDB: Failing assertion: page != nullptr", "InnoDB: We intentionally trap.",
              "09:00:01 UTC - mysqld got signal 6 ;", *["key_buffer_size=8388608"] * 20,
              "stack_bottom = 0 thread_stack 0x80000", "/lib/libc.so.6(abort+0x12b)[0x7f10]",
              "btr/btr0cur.cc:71(btr_search(int))[0x55f48c]", "Query (0x7f2a): SELECT 1"),
        {"diagnosis.title": "Failed assertion in btr_search", "advice": ["SELECT 1"]}),
    "ceph-assertion-then-abort": (
        lines("osd/OSD.cc: 96: FAILED ceph_assert(started)", " ceph version 17.2.5 (98318a) quincy",
              " 1: (ceph::__ceph_assert_fail(char const*, int)+0x134) [0xaaaab9e8bf28]",
              " 2: (OSD::recover(PG*)+0x4ec) [0xaaaab9f3ed10]", " 3: main()",
              "*** Caught signal (Aborted) **", " 1: /lib64/libc.so.6(+0x54db0) [0x7fcc7aa54db0]"),
        {"diagnosis.title": "Failed assertion in OSD::recover", "signal.name": "SIGABRT"}),
    "data-loader-worker-and-its-own-dump": (
        lines("Fatal Python error: Bus error", "Current thread 0x7f00 (most recent call first):",
              '  File "feed.py", line 3 in collate',
              "RuntimeError: DataLoader worker (pid 624) is killed by signal: Bus error. "),
        {"process.pid": 624, "stack": ["collate"], "signal.name": "SIGBUS"}),
    "source-in-a-traceback-is-no-evidence": (
        lines('  File "errors.py", line 66, in handler', "    _error_if_any_worker_fails()",
              "RuntimeError: DataLoader worker (pid 624) is killed by signal: Killed. "),
        {"signal.name": "SIGKILL", "messages.1": None}),
    "backward-after-an-exception": (
        "[arm-1] terminate called after throwing an instance of 'std::runtime_error'\n" + BACKWARD
        + "[arm-1] Aborted (Signal sent by tkill() 40 1000)\n",
        {"diagnosis.title": "Uncaught std::runtime_error in turn"}),
    "mono-then-android": (
        lines("E/mono-rt ( 88): Got a SIGSEGV while executing native code. This usually indicates",
              "F/libc    ( 88): Fatal signal 11 (SIGSEGV), code 1, fault addr 0x8 in tid 88 (hum)"),
        {"diagnosis.cause": "null-dereference"}),
    "julia-collector-meets-damage": (
        lines("GC error (probable corruption) :", *["0x7f4734343100: Queued root: 0x7f46a8"] * 9,
              "signal (6): Aborted", "abort at /lib/libc.so.6 (unknown line)",
              "grow at /src/ring.jl:9"), {"diagnosis.cause": "heap-corruption"}),
    "intel-fortran-lists-its-runtime-first": (
        forrtl("severe (408): fort: (3): Subscript #1 of the array V has value 0",
               "Unknown  Unknown  Unknown", "advect_  46  advect.f90"),
        {"diagnosis.title": "Abort in advect_", "process.os": "linux"}),
    "intel-fortran-fault-in-nameless-code": (
        forrtl("severe (174): SIGSEGV, segmentation fault occurred", "Unknown  Unknown  Unknown",
               "advect_  46  advect.f90"), {"threads.0.frames.0.handler": None}),
    "lldb-abort-without-its-stop": (
        lines("* frame #0: 0x7fff618d libsystem_c.dylib`abort + 127",
              "  frame #1: 0x105b0d4c shop`settle + 78"), {"diagnosis.title": "Abort in settle"}),
    "helpers-of-an-abort-are-not-blamed": (
        gdb("abort", "flush_logs", "std::terminate()", "__cxa_throw", "settle"),
        {"diagnosis.title": "Uncaught exception in settle"}),
    "fault-in-a-helper-of-an-abort": (
        "Program received signal SIGSEGV, Segmentation fault.\n"
        + gdb("flush_logs", "std::terminate()", "__cxa_throw", "settle"),
        {"diagnosis.title": "Segmentation fault in flush_logs"}),
    "defect-in-a-helper-of-an-abort": (
        asan("heap-use-after-free on address 0x6018 at pc 0x55d0",
             "0x55d0c1 in flush_logs /src/log.cc:4:3", "0x7f20 in std::terminate()", MAIN),
        {"diagnosis.title": "Use after free in flush_logs"}),
    "trap-that-ends-an-abort": (
        "Program received signal SIGILL, Illegal instruction.\n" + gdb("WTFCrash", "settle"),
        {"diagnosis.title": "Abort in settle"}),
    "chromium-fatal-line": (
        "[7:7:0324/233644.1:FATAL:gpu_host.cc(415)] GPU process isn't usable.\n",
        {"advice": ["gave up: GPU process isn't usable"]}),
    "launcher-says-terminated": (
        "Fatal Python error: no memory for a frame\nchild terminated by signal 'Bus error'\n",
        {"signal.name": "SIGBUS"}),
    "asan-module-for-a-name": (
        asan("ABRT on unknown address 0x1 (pc 0x7f10 bp 0x7ffc sp 0x7ffb T0)", "0x7f10 in [vdso]",
             "0x7f20 in libc.so.6", MAIN), {"diagnosis.title": "Abort in main"}),
    "hwasan-names-the-cause": (
        lines("==71==ERROR: HWAddressSanitizer: tag-mismatch on address 0x6018 at pc 0x55d0",
              f"    #0 {MAIN}", "Cause: use-after-free"), {"diagnosis.cause": "use-after-free"}),
    "libfuzzer-heap-profile-is-no-stack": (
        lines("==71== ERROR: libFuzzer: out-of-memory (used: 3183Mb; limit: 3000Mb)",
              "Live Heap Allocations: 2379484 bytes in 64 chunks", f"    #0 {MAIN}"),
        {"kind": "out-of-memory", "stack": []}),
    "valgrind-negative-size": (
        valgrind("Argument 'size' of function malloc has a fishy (possibly negative) value: -1",
                 "   at 0x10869D: grow (row.c:6)"), {"stack": ["grow"]}),
}

NO_INCIDENTS = {
    "asan-returns-null": "==71==WARNING: AddressSanitizer failed to allocate 0xffffffff bytes\n",
    "allocation-is-retried": "INFO memory allocation of 100 bytes failed, retrying\n",
    "check-that-is-not-fatal": "E0304 09:00:01.000001 812 blob.cpp:34] Check failed: retrying\n",
    "apple-report-of-no-crash": '{\n  "procRole" : "Background",\n  "pid" : 7\n}\n',
    "chromium-error-line": "[7:7:0324/233644.1:ERROR:gpu_host.cc(415)] [FATAL:] is not set\n",
    "data-loader-worker-exits":
        "RuntimeError: DataLoader worker (pid 624) exited unexpectedly with exit code 1.\n",
    "backward-asked-for-a-stack": BACKWARD + "[arm-1] planned (3 joints)\n",
    "snmp-trap": "TRAP: linkDown(2), from if.mib\n",
    "one-slow-thread": PAY,
    "fatal-error-of-a-script": "Fatal error in deploy.sh, line 3\nno such host\n",
    "rust-test-that-should-panic":
        "thread 'full' panicked at src/lib.rs:4:7:\nno tile\nnote: run with `RUST_BACKTRACE=1`\n"
        "test full - should panic ... ok\n",
}


@pytest.mark.parametrize("name", CASES)
def test_variation(name):
    text, expected = CASES[name]
    [report] = explain_reports("-", input=text)
    assert_says(report, expected)


@pytest.mark.parametrize("name", NO_INCIDENTS)
def test_look_alike(name):
    assert explain_reports("-", input=NO_INCIDENTS[name]) == []


def test_another_ranks_complaint_is_no_evidence():
    [report] = explain_reports("-", input=lines(
        "[rank0]: RuntimeError: Connection reset by peer", "Root Cause (first observed failure):",
        "rank : 1 (local_rank: 1)", "exitcode : -9 (pid: 9)"))
    assert "reset by peer" not in advice(report)
