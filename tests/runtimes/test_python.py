"""CPython's frames, arguments, threads and locks, with the Python that PYTHON names."""

import re
import signal
from pathlib import Path

import pytest

from scripting import assert_never_deadlocked, glance, running, scribble, stack_of, stop_at_random
from support import (HAS_GIL, PROGRAMS, attach_report, compile_program, execute, explain_reports,
                     failing_thread, functions, in_order, prepare_incident, require_of_python,
                     run_reports, started, wait_until_ready)
from waiting import assert_waits, report_when, thread_named, waits

MIXED, BUSY, LOCKS = (PROGRAMS / "python" / name for name in ("mixed.py", "busy.py", "locks.py"))
CALL_ORDER = ["bridge_read", "read_input", "inner", "bridge_call", "outer", "bridge_call",
              "numbers", "consume", "main", "<module>"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    compile_program("python/bridge.c", folder / "libbridge.so", "-shared", "-fPIC")
    return folder


@pytest.fixture(scope="module")
def crash(python, folder):
    return crash_of([python, MIXED], folder)


def crash_of(command, folder, *flags):
    (folder / "reports.jsonl").unlink(missing_ok=True)
    _, [report] = run_reports(command, folder, *flags)
    return report


def ask(python, expression):
    program = f"import platform, sysconfig; print({expression})"
    return execute([python, "-c", program]).stdout.strip()


def assert_mixed_stack(report):
    thread = failing_thread(report)
    assert [name for name in functions(thread) if name in CALL_ORDER] == CALL_ORDER
    assert [line for _, file, line in stack_of(thread, "python") if file == str(MIXED)] in (
        [14, line_of_call, 25, 29, 33, 45, 48] for line_of_call in (20, 21))
    assert "rest" in functions(thread_named(report, "résting sleeper"))


def test_frames_interleave_with_callbacks(crash, python):
    assert_mixed_stack(crash)
    version = ask(python, "platform.python_version()")
    assert {"name": "cpython", "version": version} in crash["runtimes"]


def test_short_arguments_are_printed_as_python_would(crash):
    [frame] = [frame for frame in failing_thread(crash)["frames"]
               if frame.get("function") == "read_input"]
    assert frame["arguments"] == {
        "text": repr("it's\n"), "raw": repr(b"\x00\xffa"), "path": "PosixPath('/data/in.csv')",
        "joined": "PurePosixPath('a/b')", "count": "-7", "big": repr(2 ** 63), "ratio": "0.1",
        "flag": "True", "wide": repr("caf\xe9 \U0001f40d \udcff"), "mode": "3.0"}


def test_no_locals_leaves_arguments_out(python, folder):
    report = crash_of([python, MIXED], folder, "--no-locals")
    assert_mixed_stack(report)
    assert not any("arguments" in frame for frame in failing_thread(report)["frames"])


def test_shared_library(python, folder):
    names = ask(python, "sysconfig.get_config_var('LIBDIR'), sysconfig.get_config_var('LDVERSION')")
    library = Path("{}/libpython{}.so.1.0".format(*names.split()))
    if not library.exists():
        pytest.skip("this Python has no shared library")
    embedder = compile_program("python/embedder.c", folder / "embedder")
    assert_mixed_stack(crash_of([embedder, library, MIXED], folder))


def test_core_file(python, folder):
    execute([python, MIXED], cwd=folder, cores=True)
    cores = list(folder.glob("core*"))
    if not cores:
        pytest.skip("this machine writes no core files into the working directory")
    [report] = explain_reports(cores[0])
    cores[0].unlink()
    assert_mixed_stack(report)


def test_unknown_versions_leave_the_native_stack_and_a_note(folder):
    program = compile_program("python/future.c", folder / "future", "-rdynamic", "-O0")
    report = crash_of([program], folder)
    assert in_order(["rb_eval_string", "main"], functions(failing_thread(report)))
    for version in ("CPython 3.99.2", "Ruby 9.9.1"):
        assert any(f"{version} is not known" in note for note in report["notes"])


def own_stack(process):
    """A signal that waits for a stopped process is handled at the very same instruction."""
    process.send_signal(signal.SIGUSR1)
    process.send_signal(signal.SIGCONT)
    stack = []
    for text in process.stdout:
        if match := re.match(r'  File "(.*\.py)", line (\S+) in (.*)', text):
            file, line, function = match.groups()
            stack.append((function, file, int(line) or None if line.isdigit() else None))
        if text.endswith((" in <module>\n", "<invalid frame>\n", "<no Python frame>\n")):
            break
    return stack


def as_far_as(theirs, ours):
    """From 3.13 faulthandler gives up at the shim that calls an __init__."""
    whole = theirs[-1:] and theirs[-1][0] == "<module>"
    return ours if whole else ours[:len(theirs)]


@pytest.mark.parametrize("stops", [40, pytest.param(1000, marks=pytest.mark.slow)])
def test_stack_equals_cpythons_own_at_random_points(python, folder, stops):
    half_written = 0
    with running([python, BUSY], folder) as process:
        for _ in range(stops):
            stop_at_random(process)
            report = glance(process.pid)
            ours = stack_of(report["threads"][0], "python")
            # faulthandler crashes on, or cuts short, a list that is in the middle of a change.
            if ours[-1:] and ours[-1][0] == "<module>":
                assert in_order(["<module>", "__libc_start_main"], functions(report["threads"][0]))
                theirs = own_stack(process)
                # It also prints a frame whose first instruction has yet to run.
                if as_far_as(theirs[1:], ours) != theirs[1:]:
                    assert as_far_as(theirs, ours) == theirs
            else:
                half_written += 1
                process.send_signal(signal.SIGCONT)
    assert half_written <= 2 + stops // 50


def scene(python, folder, name):
    return running([python, LOCKS, name], folder)


CYCLE = {"auditor": ("Python RLock", "Account.guard", "depositor"),
         "depositor": ("Python RLock", "registry", "auditor")}


@pytest.mark.parametrize("name, expected, deadlocked", [
    ("cycle", CYCLE, True),
    ("timed", CYCLE, False),
    ("join", {"supervisor": ("Python thread", "worker", "worker"),
              "worker": ("Python RLock", "registry", "supervisor")}, True),
    ("reacquire", {"consumer": ("Python RLock", "Condition._lock", "producer"),
                   "producer": ("Python thread", "consumer", "consumer")}, True),
    ("importing", {"importer": ("Python thread", "helper", "helper"),
                   "helper": ("import lock", "eager", "importer")}, True),
    ("plain", {"waiter": ("Python Lock", "gate", None)}, False),
    ("abandoned", {"waiter": ("Python RLock", "registry", None)}, True),
])
def test_locks(python, folder, name, expected, deadlocked):
    with scene(python, folder, name) as process:
        report = assert_waits(process.pid, expected)
    assert (report["diagnosis"]["cause"] == "deadlock") == deadlocked


def test_rlock_whose_owner_was_lost_in_a_fork(python, folder):
    with started([python, "-W", "ignore", LOCKS, "forked"]) as process:
        report = report_when(int(process.stdout.readline()), waits)
    assert report["threads"][0]["waits_for"]["owner_state"] == "lost-in-fork"
    assert report["diagnosis"]["cause"] == "deadlock"


def test_deadlock_through_the_gil(python, tmp_path):
    with started(prepare_incident("python-gil-deadlock", tmp_path), cwd=tmp_path) as process:
        wait_until_ready(process)
        report = report_when(process.pid, lambda report: len(waits(report)) == 2)
    lock = thread_named(report, "sweeper")["waits_for"]
    assert (lock["kind"], lock["owner"]) == ("GIL", process.pid)
    assert len(report["diagnosis"]["cycle"]) == 2


def test_the_advice_names_the_lock_that_is_awaited_with_the_gil(python):
    require_of_python(python, "GIL to deadlock on", HAS_GIL)
    with started([python, PROGRAMS / "python" / "gil_circle.py"]) as process:
        address = hex(int(process.stdout.readline(), 16))
        report = report_when(process.pid, lambda report: len(waits(report)) == 3)
    assert report["diagnosis"]["next_steps"][0].startswith(
        f"Release the GIL before waiting for pthread mutex {address},")


@pytest.mark.parametrize("attaches", [20, pytest.param(1000, marks=pytest.mark.slow)])
def test_contention_is_no_deadlock(python, folder, attaches):
    with scene(python, folder, "contended") as process:
        assert_never_deadlocked(process, attaches)


def test_corrupt_frame_ends_the_stack_with_a_note(python, folder):
    with scene(python, folder, "corrupt") as process:
        report = report_when(process.pid, lambda report: "corrupt" in str(report.get("notes")))
    [damaged] = [thread for thread in report["threads"] if thread["id"] != process.pid]
    assert [function for function, _, _ in stack_of(damaged, "python")] == ["inner"]
    assert any(f"Python frames of thread {damaged['id']}" in note for note in report["notes"])


@pytest.mark.parametrize("rounds", [4, pytest.param(60, marks=pytest.mark.slow)])
def test_damaged_memory_still_gives_a_report(python, folder, rounds):
    with scene(python, folder, "cycle") as process:
        assert_waits(process.pid, CYCLE)
        stop_at_random(process)
        for _ in range(rounds):
            scribble(process.pid, chance=0.2 / rounds)
            assert len(attach_report(process.pid)["threads"]) == 3
