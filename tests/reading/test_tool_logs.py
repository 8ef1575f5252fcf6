"""The logs of checkers, debuggers, servers and the compiled runtimes: samples, and fresh ones."""

import pytest

from samples import assert_cut_invents_no_address, assert_says, sample
from support import execute, explain_reports, failing_thread, functions

# As in test_runtime_logs.py, what the one report of each sample says.
SAMPLES = {
    "sanitizer-use-after-free": {
        "diagnosis.cause": "use-after-free", "process.pid": 30233, "heap.block.size": 24,
        "advice": ["allocated by open_entry at ledger.c:8, and freed by close_entry"]},
    "sanitizer-stack-variable": {
        "diagnosis.cause": "buffer-overflow", "defect.variable.name": "name",
        "advice": ["main wrote 20 bytes and ran past the end of the local variable name"]},
    "sanitizer-tsan-data-race": {
        "stack": ["add_fee", "auditor"], "threads.1.frames.1.function": "teller", "threads.2": None,
        "advice": ["read the global variable total, which another thread wrote"]},
    "valgrind-null-read-then-sigsegv": {
        "signal.address": "0x8", "diagnosis.cause": "null-dereference", "process.pid": 30305,
        "process.command.1": "follow", "stack": ["entry_cents", "follow", "main"]},
    "valgrind-one-block-twice": {
        "diagnosis.cause": "use-after-free", "heap.block.freed.frames.1.function": "drop"},
    "go-panic-in-recovery": {
        "panic.message": "first second line", "stack": ["panic", "main.main"]},
    "go-cgo-sigsegv": {
        "signal.address": "0x10", "threads.0.registers.rip": "0x47e652", "threads.1.task": True,
        "threads.0.frames.2.line": 11, "threads.1.state": "force gc (idle)"},
    "go-all-goroutines-asleep": {
        "diagnosis.cause": "deadlock", "advice": ["Unload at main.go:8 is in sync.Mutex.Lock"]},
    "go-data-race": {
        "diagnosis.cause": "data-race", "threads.1.name": "main goroutine",
        "stack": ["main.(*Stock).Count"], "threads.1.frames.2": None},
    "backtrace-backward": {
        "diagnosis.title": "Null dereference in turn", "signal.address": "0x18",
        "threads.0.frames.2.function": "plan::Path::follow"},
    "backtrace-mysql": {
        "diagnosis.culprit": "shelf.so", "advice": ["SELECT shelf_rank(title)"]},
    "backtrace-ceph": {
        "diagnosis.title": "Segmentation fault in Shelf::read", "threads.0.name": "tp_osd_tp"},
    "backtrace-postgres-assertion": {
        "diagnosis.cause": "assertion", "diagnosis.culprit": "shelf.so", "process.pid": 2291},
    "backtrace-unity": {
        "diagnosis.title": "Null dereference in Mesh::Upload", "signal.address": "0x8"},
    "rust-panic-abort": {
        "diagnosis.title": "Panic in tiles::pick_tile", "panic.line": 2, "process.pid": 2107},
    "rust-stack-overflow": {"diagnosis.cause": "stack-overflow", "advice": ['"painter" ran out']},
    "node-heap-out-of-memory": {
        "kind": "out-of-memory", "process.pid": 2163, "advice": ["31 MB"]},
    "node-failed-check-windows": {
        "diagnosis.cause": "assertion", "process.os": "windows",
        "stack": [None, "V8_Fatal", "v8::ArrayBuffer::GetBackingStore", None]},
    "node-report-emulated": {
        "kind": "out-of-memory", "process.arch": "x86_64", "advice": ["limit of 32 MB"],
        "surroundings.settings": {"NODE_OPTIONS": "--trace-gc"}},
    "dotnet-access-violation": {
        "diagnosis.cause": "bad-address", "threads.0.frames.1.function": "Utility.Meter.ReadDial"},
    "dotnet-stack-overflow": {"advice": ["261,694 rounds of Utility.Meter.Carry"]},
    "mono-native-crash": {
        "signal.name": "SIGSEGV", "threads.0.frames.3.handler": True,
        "threads.0.frames.4.handler": None, "threads.0.frames.6.function": "Utility.Meter.strlen"},
    "mono-old-order": {
        "signal.name": "SIGSEGV", "threads.1": None,
        "stack": ["read_serial", None, "Utility.Meter.read_serial", "Utility.Meter.Main"]},
    "mono-crash-json": {
        "runtimes.0.version": "6.12.0.200", "threads.1.failing": True,
        "stack": ["read_serial", None]},
    "pytorch-rank-never-arrived": {
        "diagnosis.cause": "collective-timeout", "process.pid": 7163,
        "stack": ["c10::Error::Error", "c10d::ProcessGroupNCCL::watchdogHandler", None],
        "advice": ["ALLREDUCE number 9204 timed out on ranks 0,2", "never started by rank 1"]},
    "pytorch-torchrun-sigsegv": {
        "signal.name": "SIGSEGV", "host": "trainer-a", "advice": ["saw rank 1 fail first"]},
    "cuda-compute-sanitizer-memcheck": {
        "stack": ["blur_rows"], "threads.0.frames.0.line": 19, "advice": ["launched by soften"]},
    "cuda-driver-core-dump": {
        "stack": ["blur_rows"], "threads.1.frames.0.function": "soften",
        "advice": ["kernel blur_rows made an illegal access", "cudacore /tmp/core_darkroom.812"]},
    "lldb-null-read": {
        "process.pid": 15072, "signal.code": "SEGV_MAPERR", "threads.0.frames.1.line": 14,
        "stack": ["entry_cents", "follow", "main", "__libc_start_call_main",
                  "__libc_start_main_impl", "_start"]},
    "gdb-one-thread-at-a-time": {
        "kind": "dump", "threads.0.id": 5100, "threads.2.frames.2.function": "watch_printer",
        "threads.3": None},
    "eu-stack-two-threads": {
        "source.format": "eu-stack", "kind": "dump", "threads.1.id": 30548,
        "threads.1.frames.1.function": "__pthread_mutex_lock"},
    "py-spy-dump": {
        "source.format": "py-spy", "process.pid": 2425, "runtimes.0.version": "3.11.2",
        "threads.1.name": "sorter", "threads.1.frames.0.line": 4},
    "pystack-remote": {"threads.0.frames.0.function": "stamp_letter", "threads.1.id": 2425},
    "jstack-json-deadlock": {
        "diagnosis.cause": "deadlock", "diagnosis.confidence": "likely", "threads.0.task": True},
    "jstack-forced": {
        "diagnosis.cause": "deadlock", "process.pid": 4410, "runtimes.0.version": "1.8.0_392",
        "threads.2.frames.0.line": 21, "threads.3.id": 4421},
    "android-logcat-tombstone": {
        "process.pid": 8123, "process.arch": "aarch64", "threads.0.registers.x2": "0xc0",
        "threads.0.frames.1.module_offset": "0x1c7f0",
        "stack": ["hum::Voice::gain", "hum::Mixer::render", "__pthread_start", "__start_thread"]},
    "r-caught-segfault": {
        "signal.address": "0x18", "stack": [".C", "FUN", "lapply", "sapply", "survey"]},
    "fortran-gfortran-segv": {
        "stack": ["basin::step_level", "tide", "main"], "threads.0.frames.3.line": 5},
    "fortran-intel-forrtl": {
        "signal.name": "SIGSEGV", "threads.0.frames.2.line": 88,
        "diagnosis.title": "Segmentation fault in ice::melt_layer"},
    "backtrace-petsc-signal": {
        "stack": ["FormHeatFlux", "SNESComputeFunction", "SNESSolve", "main"]},
    "backtrace-redis-four-threads": {
        "process.pid": 16254, "signal.code": "SEGV_ACCERR", "threads.3.failing": True,
        "threads.0.frames.5": None, "diagnosis.title": "Bad address in debugCommand"},
    "backtrace-clickhouse-fatal": {
        "signal.address": "0x30", "fault.access": "read", "threads.0.frames.1.line": 61},
    "backtrace-envoy-critical": {
        "signal.address": "0x18", "threads.0.frames.0.trampoline": True,
        "runtimes.0.version": "1.31.0"},
    "backtrace-postgres": {"process.pid": 2291, "advice": ["SELECT shelf_rank(title)"]},
}


def explain(text):
    return explain_reports("-", input=text)


@pytest.mark.parametrize("name", SAMPLES)
def test_sample(name):
    [report] = explain(sample(name))
    assert_says(report, {"source.format": name.split("-")[0], **SAMPLES[name]})


def test_samples_cut_anywhere_invent_no_address(tmp_path):
    assert_cut_invents_no_address(list(SAMPLES), tmp_path, step=37)


def test_errors_that_a_program_handles_are_no_incidents():
    assert explain(sample("none-handled-errors")) == []


def timeout(rank, operation="ALLREDUCE"):
    return (f"[E ProcessGroupNCCL.cpp:828] [Rank {rank}] Watchdog caught collective operation "
            f"timeout: WorkNCCL(SeqNum=7, OpType={operation}, Timeout(ms)=1800000) ran for 1800")


@pytest.mark.parametrize("lines, words", [
    ([timeout(0), timeout(1), timeout(3)], "no timeout from rank 2"),
    ([timeout(0, "BROADCAST"), timeout(1) + timeout(2)], "Rank 0 waited in BROADCAST number 7"),
    ([timeout(1), "Root Cause (first observed failure):", "rank : 0 (local_rank: 0)",
      "exitcode : 1 (pid: 9)"], "Rank 0 failed first: it exited with status 1"),
])
def test_the_rank_behind_a_timeout(lines, words):
    [report] = explain("\n".join(lines) + "\n")
    assert words in report["diagnosis"]["summary"]


@pytest.mark.parametrize("ranks", [[5], [0, 1, 2]])
def test_no_rank_is_blamed_without_a_sign(ranks):
    [report] = explain("".join(timeout(rank) + "\n" for rank in ranks))
    assert report["diagnosis"]["summary"].endswith("after 30 min 0 s.")


ABORT = 'Fatal Python error: Aborted\n\nCurrent thread 0x00007f40d3800740 (most recent call ' \
        'first):\n  File "paint.py", line 3 in draw\n'


@pytest.mark.parametrize("before, cause", [
    ("thread '<unknown>' has overflowed its stack\nfatal runtime error: stack overflow\n",
     "stack-overflow"),
    ("thread '<unnamed>' panicked at 'no tile', src/lib.rs:2:5\n", "panic"),
    ("LLVM ERROR: out of memory\n", "out-of-memory"),
    ("LLVM ERROR: out of memory\nretrying without the JIT\n", "abort"),
])
def test_own_words_outrank_the_abort_that_follows(before, cause):
    [report] = explain(before + ABORT)
    assert report["diagnosis"]["cause"] == cause
    assert functions(failing_thread(report)) == ["draw"]


@pytest.mark.parametrize("heading", ["### Error output", "Error log:", "------ Fatal error ------"])
def test_headings_are_no_evidence(heading):
    [report] = explain(f"{heading}\n{ABORT}")
    assert "messages" not in report or heading not in str(report["messages"])


def test_a_panic_that_follows_from_another_is_the_same_incident():
    first = "thread 'loader' panicked at src/load.rs:9:5:\nno header\n"
    joined = "thread 'main' panicked at src/main.rs:4:7:\n" \
             "called `Result::unwrap()` on an `Err` value: Any { .. }\n"
    assert [report["panic"]["message"] for report in explain(first + joined)] == ["no header"]
    assert len(explain(first + first.replace("loader", "saver"))) == 2


def test_a_line_that_mentions_a_panic_is_not_the_header_of_a_later_one():
    [report] = explain("panic: disabled by a flag\nserving\n" + sample("go-panic-in-recovery"))
    assert report["panic"]["message"] == "first second line"


OVERRUN = """
#include <stdlib.h>
int *make_row(int count) { return malloc(count * sizeof(int)); }
void fill(int *row, int count) { row[count] = 1; }
int main(void) { fill(make_row(12), 12); }
"""


def test_fresh_address_sanitizer_report(tmp_path):
    (tmp_path / "row.c").write_text(OVERRUN)
    execute(["gcc", "-g", "-fsanitize=address", "row.c", "-o", "row"], cwd=tmp_path)
    [report] = explain(execute(["setarch", "-R", "./row"], cwd=tmp_path).stderr)
    assert_says(report, {"advice": ["fill wrote 4 bytes just past the end of a heap block of 48",
                                    "allocated by make_row at row.c:3"]})
