"""Julia's frames, tasks and locks, on the Julia that JULIA names."""

import subprocess
from pathlib import PurePath

import pytest

from scripting import assert_never_deadlocked, unfolded
from stack_oracle import check_samples, check_stops, marked_line
from support import (PROGRAMS, execute, explain_reports, failing_thread, functions, in_order,
                     inquest, missing, run_reports, started, wait_until_ready)
from waiting import assert_waits, kinds_awaited, report_when, threads_by_name

SOURCES = PROGRAMS / "julia"
slow = pytest.mark.slow


@pytest.fixture
def command(julia):
    return [julia, "--startup-file=no"]


def julia_frames(thread):
    """Without the calling wrappers, which Julia's own backtraces leave out."""
    return [frame for frame in unfolded(thread.get("frames", []))
            if frame.get("language") == "julia"
            and not frame.get("symbol", "").startswith(("jfptr_", "jlcapi_", "jlplt_", "j_"))]


def assert_marked_lines(thread, source, *names):
    places = [(frame["function"], PurePath(frame.get("file", "")).name, frame.get("line"))
              for frame in julia_frames(thread)]
    assert in_order([(name, source, marked_line(SOURCES / source, name)) for name in names], places)


def assert_crash_stack(thread):
    assert_marked_lines(thread, "crash.jl", "peek", "unsafe_write", "top-level scope")
    assert in_order(["unsafe_load", "peek", "print", "top-level scope", "include", "_start"],
                    functions(thread))


def test_fault_in_compiled_code(command, tmp_path):
    _, [report] = run_reports([*command, SOURCES / "crash.jl"], tmp_path)
    assert_crash_stack(failing_thread(report))
    version = execute([*command, "--version"]).stdout.split()[-1]
    assert report["runtimes"] == [{"name": "julia", "version": version}]
    text = inquest("explain", tmp_path / "reports.jsonl").stdout
    assert "unsafe_write" in text
    assert "jfptr_" not in text and "unknown function" not in text


@slow
def test_core_has_the_same_stack(command, tmp_path):
    execute([*command, SOURCES / "crash.jl"], cwd=tmp_path, cores=True)
    core = next(tmp_path.glob("core*"), None) or missing("core files in the working directory")
    [report] = explain_reports(core)
    core.unlink()
    assert_crash_stack(failing_thread(report))


@slow
def test_code_without_debug_info_keeps_its_names(command, tmp_path):
    _, [report] = run_reports([*command, "-g0", SOURCES / "crash.jl"], tmp_path)
    assert in_order(["unsafe_write", "top-level scope", "_start"],
                    functions(failing_thread(report)))


@slow
def test_package_image(command, tmp_path):
    environment = {"JULIA_DEPOT_PATH": f"{tmp_path}:", "JULIA_LOAD_PATH": str(SOURCES)}
    _, [report] = run_reports([*command, "-e", "using Packaged; Packaged.read!(8)"], tmp_path,
                              env=environment)
    thread = failing_thread(report)
    assert_marked_lines(thread, "Packaged.jl", "peek", "read!")
    assert julia_frames(thread)[0]["module"].startswith(f"{tmp_path}/compiled/")


def test_damaged_runtime_keeps_its_stack(command, tmp_path):
    _, [report] = run_reports([*command, "--handle-signals=no", SOURCES / "crash.jl", "damage"],
                              tmp_path)
    names = functions(failing_thread(report))
    assert in_order(["peek", "damage", "macro expansion", "top-level scope", "_start"], names)
    assert not any(thread.get("task") for thread in report["threads"])


def parse_stack(line):
    frames = (word.split("@") for word in line.strip().split("\t"))
    return [(name, file, int(number)) for name, file, number in frames]


def read_stack(report):
    [main] = (thread for thread in report["threads"] if "exec_options" in functions(thread))
    return [(frame["function"], PurePath(frame.get("file", "")).name, frame.get("line", 0))
            for frame in julia_frames(main)]


def own_code(stack):
    return [frame for frame in stack if frame[1] == "oracle.jl" and frame[0] != "choose"]


@pytest.mark.parametrize("flags, stops", [([], 8), pytest.param([], 300, marks=slow),
                                          pytest.param(["-O0"], 100, marks=slow)])
def test_stack_equals_julias_own(command, flags, stops):
    with started([*command, *flags, SOURCES / "oracle.jl", "stop"],
                 stdin=subprocess.PIPE) as process:
        check_stops(process, stops, parse_stack, read_stack)


@slow
def test_running_thread_makes_only_real_calls(command):
    with started([*command, SOURCES / "oracle.jl", "busy"]) as process:
        check_samples(process, 300, lambda line: own_code(parse_stack(line)),
                      lambda report: own_code(read_stack(report)))


WAITS = {  # for each task: the kind of thing it waits for, its name, and the task that has it
    "wants_cache": ("ReentrantLock", "Store.cache.lock", "wants_index"),
    "wants_index": ("ReentrantLock", "index_lock", "wants_cache"),
    "producer": ("channel", "Channel{Int64}", None),
    "listener": ("condition", "wakeup", None),
    "sleeper": ("timer", None, None),
    "follower": ("task", None, "wants_cache"),
    "orphan": ("ReentrantLock", None, None),
    "ready_to_run": (None, None, None),
    "main task": ("task", None, "Julia thread 1"),
}


def test_every_kind_of_wait_has_its_owner(command):
    with started([*command, "--threads=1", SOURCES / "tasks.jl", "stuck"]) as process:
        wait_until_ready(process)
        report = assert_waits(process.pid, WAITS, among=WAITS)
    threads = threads_by_name(report)
    assert all(threads[name]["task"] for name in WAITS)
    assert threads["orphan"]["waits_for"]["owner_state"] == "exited"
    assert [lock["name"] for lock in threads["wants_cache"]["holds"]] == ["index_lock"]
    assert_marked_lines(threads["wants_cache"], "tasks.jl", "lock_both")
    assert_marked_lines(threads["main task"], "tasks.jl", "get_stuck", "top-level scope")
    assert report["diagnosis"]["cause"] == "deadlock"


def test_deadlock_through_a_collection(command):
    with started([*command, "--threads=2", SOURCES / "tasks.jl", "collection"]) as process:
        wait_until_ready(process)
        report = report_when(process.pid, lambda report: (
            {"safepoint", "pthread mutex"} <= kinds_awaited(report)))
    kinds = {thread["waits_for"]["kind"] for thread in report["threads"] if thread.get("failing")}
    assert kinds == {"safepoint", "pthread mutex"}


@pytest.mark.parametrize("attaches", [5, pytest.param(1000, marks=slow)])
def test_contention_is_no_deadlock(command, attaches):
    with started([*command, "--threads=3", SOURCES / "tasks.jl", "contended"]) as process:
        wait_until_ready(process)
        assert_never_deadlocked(process, attaches)
