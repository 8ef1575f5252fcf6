"""Variations of the tools' logs that once led to a wrong verdict, and their look-alikes."""

import pytest

from samples import advice, assert_says
from support import explain_reports


def goroutine(header, *functions):
    frames = "".join(f"{name}(0x1)\n\t/src/depot.go:{line} +0x1d\n"
                     for line, name in enumerate(functions, 1))
    return f"\ngoroutine {header}:\n{frames}"


def timeout(rank, sequence, group=0):
    return (f"[Rank {rank}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum="
            f"{sequence}, OpType=ALLREDUCE, Timeout(ms)=60000) ran for 60012 milliseconds\n"
            f"[PG {group} Rank {rank}] Timeout at NCCL work: {sequence}, last enqueued NCCL work: "
            f"{sequence}, last completed NCCL work: 1.\n")


def intel(heading, *rows):
    return "\n".join([f"forrtl: {heading}", "Image PC Routine Line Source", *rows, ""])


NIL_MAP = "panic: assignment to entry in nil map"
DEFERRED = goroutine("7 [running]", "main.guard", "panic", "main.stock")
MAIN = goroutine("1 [running]", "main.main")
STEP = "basin 0000000000403B1E step 4 basin.f90"
VALGRIND = "==9== Process terminating with default action of signal 11 (SIGSEGV)\n" \
           "==9==  Access not within mapped region at address 0x1FFE801FF8\n" \
           "==9==    at 0x10916B: walk (tree.c:7)\n"

CASES = {
    "go-panic-raised-again": (
        f"{NIL_MAP} [recovered]\n\t{NIL_MAP}\n{DEFERRED}",
        {"diagnosis.title": "Panic in main.stock", "messages": None}),
    "go-fault-in-a-deferred-call": (
        f"{NIL_MAP}\n\tpanic: runtime error: invalid memory address or nil pointer dereference\n"
        f"[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x4d991e]\n{DEFERRED}",
        {"diagnosis.title": "Null dereference in main.guard"}),
    "go-message-goes-on": (
        f"panic: cannot load:\n\tno such file\n{MAIN}",
        {"panic.message": "cannot load: no such file"}),
    "go-panic-without-its-stack": (
        "panic: runtime error: index out of range [3] with length 3\n",
        {"diagnosis.cause": "panic"}),
    "go-test-timeout": (
        "panic: test timed out after 10m0s\n"
        + goroutine("33 [running]", "testing.(*M).startAlarm.func1")
        + goroutine("6 [chan receive]", "depot.TestStock"),
        {"kind": "hang", "diagnosis.title": "Stuck in depot.TestStock"}),
    "go-thread-refused": (
        f"runtime/cgo: pthread_create failed: Operation not permitted\nSIGABRT: abort\n{MAIN}",
        {"advice": ["not permitted to start a thread", "seccomp"]}),
    "go-out-of-threads": (
        "runtime/cgo: pthread_create failed: Resource temporarily unavailable\n"
        f"SIGABRT: abort\n{MAIN}", {"advice": ["could not start a thread", "pids.max"]}),
    "rust-message-goes-on": (
        "thread 'main' panicked at src/main.rs:10:5:\ncannot parse:\n  no header\nsaving\n",
        {"panic.message": "cannot parse: no header"}),
    "nccl-queued-collectives": (
        timeout(0, 9) + timeout(0, 7) + timeout(1, 7),
        {"advice": ["number 7 timed out on ranks 0,1 after"]}),
    "android-code-without-its-name": (
        "F libc: Fatal signal 11 (SIGSEGV), code 128, fault addr 0x0 in tid 27 (Thread-1)\n",
        {"signal.code": "SI_KERNEL", "diagnosis.cause": "bad-address",
         "diagnosis.next_steps": None}),
    "dotnet-event-log": (
        "Exception Info: System.AccessViolationException: Attempted to read protected memory.\n"
        "   at Meter.Native.Read(IntPtr)\n", {"stack": ["Meter.Native.Read"]}),
    "dotnet-fail-fast": (
        "Process terminated. No meter.\n   at System.Environment.FailFast(System.String)\n"
        "   at Meter.Program.Main()\n", {"diagnosis.title": "Abort in Meter.Program.Main"}),
    "sanitizer-negative-size": (
        "==12==ERROR: AddressSanitizer: requested allocation size 0xffffffffffffffff exceeds "
        "maximum supported size of 0x10000000000 (thread T0)\n    #0 0x55d0c1 in grow row.c:4:3\n",
        {"advice": ["Check how the size is computed"]}),
    "valgrind-overflow-before-the-signal": (
        f"==9== Stack overflow in thread #1: can't grow stack to 0x1ffe801000\n==9== \n{VALGRIND}",
        {"diagnosis.cause": "stack-overflow"}),
    "valgrind-no-overflow": (VALGRIND, {"diagnosis.cause": "bad-address"}),
    "intel-sigterm": (
        intel("error (78): process killed (SIGTERM)", STEP), {"signal.name": "SIGTERM"}),
    "intel-library-is-not-blamed": (
        intel("severe (29): file not found", "basin 000000000041B1EB for_open Unknown Unknown",
              STEP), {"diagnosis.title": "Abort in step"}),
    "intel-on-macos": (
        intel("severe (174): SIGSEGV, segmentation fault occurred",
              "basin 0000000104323774 Unknown Unknown Unknown",
              "libsystem_platfor 00007FFF6A88EB5D Unknown Unknown Unknown", STEP),
        {"stack": ["step"]}),
}


@pytest.mark.parametrize("name", CASES)
def test_variation(name):
    text, expected = CASES[name]
    [report] = explain_reports("-", input=text)
    assert_says(report, expected)


@pytest.mark.parametrize("group, parted", [(2, True), (3, False)])
def test_only_ranks_of_one_group_must_call_the_same_collectives(group, parted):
    [report] = explain_reports("-", input=timeout(0, 610, 2) + timeout(1, 12, group))
    assert "on rank 0 of process group 2" in advice(report)
    assert ("these ranks part" in advice(report)) == parted


@pytest.mark.parametrize("place, count", [
    ("rules.yaml", 0), ("dash.jsonnet", 0), ("src/row.h", 1), ("/usr/include/c++/12.2/bitset", 1)])
def test_an_interpreters_runtime_error_is_no_undefined_behaviour(place, count):
    assert len(explain_reports("-", input=f"{place}:3:4: runtime error: no such field\n")) == count
