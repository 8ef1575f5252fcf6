"""Ruby's frames, threads and locks, with the Ruby that RUBY names."""

import os
import signal

import pytest

from scripting import (assert_never_deadlocked, await_stop, glance, running, scribble, stack_of,
                       stop_at_random, unfolded)
from support import (PROGRAMS, attach_report, compile_program, execute, explain_reports,
                     failing_thread, functions, run_reports)
from waiting import assert_waits, report_when, thread_named, waits

MIXED, BUSY, LOCKS = (PROGRAMS / "ruby" / name for name in ("mixed.rb", "busy.rb", "locks.rb"))
CALL_ORDER = ["bridge_crash", "crash", "inner", "block in outer", "bridge_call", "call_back",
              "outer", "block in start", "bridge_call", "call_back", "start", "<main>", "main"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ruby")
    compile_program("ruby/bridge.c", folder / "bridge.so", "-shared", "-fPIC")
    return folder


@pytest.fixture(scope="module", params=["interpreter", "yjit"])
def launcher(request, ruby):
    if request.param == "interpreter":
        return [ruby, "--disable-gems"]
    command = [ruby, "--disable-gems", "--yjit", "--yjit-call-threshold=2"]
    if "+YJIT" not in execute([*command, "--version"]).stdout:
        pytest.skip("this Ruby has no YJIT")
    return command


def bare(label):
    """From 3.4 a label names the method's class."""
    return label and label.replace("Object#", "").replace("Kernel#", "")


def assert_mixed_stack(report):
    thread = failing_thread(report)
    # Debian's Ruby has no symbol for its own main.
    names = [name for name in map(bare, functions(thread)) if name in CALL_ORDER]
    assert names in (CALL_ORDER, CALL_ORDER[:-1])
    assert [(file, line) for _, file, line in stack_of(thread, "ruby")] == [
        (str(MIXED), line) for line in (5, 5, 9, 9, 9, 13, 13, 13, 24)]
    assert not any(frame.get("found_by") == "scan" for frame in thread["frames"])
    assert "rest" in map(bare, functions(thread_named(report, "résting sleeper")))


def test_frames_interleave_with_callbacks(launcher, folder):
    (folder / "reports.jsonl").unlink(missing_ok=True)
    result, [report] = run_reports([*launcher, MIXED], folder)
    assert_mixed_stack(report)
    version = execute([*launcher, "-e", "print RUBY_VERSION"]).stdout
    assert {"name": "ruby", "version": version} in report["runtimes"]
    assert "[BUG] Segmentation fault" in result.stderr


def test_core_file(ruby, folder):
    execute([ruby, "--disable-gems", MIXED], cwd=folder, cores=True)
    cores = list(folder.glob("core*"))
    if not cores:
        pytest.skip("this machine writes no core files into the working directory")
    [report] = explain_reports(cores[0])
    cores[0].unlink()
    assert_mixed_stack(report)


@pytest.mark.parametrize("stops", [25, pytest.param(500, marks=pytest.mark.slow)])
def test_stack_equals_rubys_own_at_random_points(launcher, folder, stops):
    with running([*launcher, BUSY, "stops"], folder) as process:
        for _ in range(stops):
            theirs = [frame.split("|") for frame in process.stdout.readline().strip().split("\t")]
            await_stop(process)
            [thread, *_] = glance(process.pid)["threads"]
            stop_here, checkpoint, *ours = stack_of(thread, "ruby")
            process.send_signal(signal.SIGCONT)
            assert [bare(stop_here[0]), bare(checkpoint[0])] == ["stop_here", "checkpoint"]
            assert [[label, file, str(line)] for label, file, line in ours] == theirs
            # The C function behind each call_back lies right inside it, with no Ruby between.
            names = [bare(frame.get("function")) for frame in unfolded(thread["frames"])
                     if frame.get("language") == "ruby" or frame.get("function") == "bridge_call"]
            assert all((inner == "bridge_call") == (outer == "call_back")
                       for inner, outer in zip(names, names[1:]))


@pytest.mark.parametrize("stops", [15, pytest.param(500, marks=pytest.mark.slow)])
def test_stack_is_whole_at_any_instruction(launcher, folder, stops):
    broken = 0
    with running([*launcher, BUSY], folder) as process:
        for _ in range(stops):
            stop_at_random(process)
            [thread, *_] = glance(process.pid)["threads"]
            process.send_signal(signal.SIGCONT)
            names = functions(thread)
            broken += "<main>" not in names or "ruby_run_node" not in names[names.index("<main>"):]
    # A frame that is being pushed is half written for a few instructions.
    assert broken <= 2 + stops // 50


def scene(ruby, folder, name, **options):
    return running([ruby, "--disable-gems", LOCKS, name], folder, **options)


CYCLE = {"auditor": ("Ruby Mutex", "@ledger", "depositor"),
         "depositor": ("Ruby Mutex", "journal", "writer"),
         "writer": ("Ruby Mutex", "REGISTRY", "auditor")}
JOIN = {"supervisor": ("Ruby thread", "worker", "worker"),
        "worker": ("Ruby Mutex", "REGISTRY", "supervisor")}


@pytest.mark.parametrize("name, expected, deadlocked", [
    ("cycle", CYCLE, True), ("join", JOIN, True), ("timed", JOIN, False)])
def test_locks(ruby, folder, name, expected, deadlocked):
    with scene(ruby, folder, name) as process:
        report = assert_waits(process.pid, expected)
    assert (report["diagnosis"]["cause"] == "deadlock") == deadlocked


def test_threads_of_the_m_n_scheduler(ruby, folder):
    with scene(ruby, folder, "cycle", env={**os.environ, "RUBY_MN_THREADS": "1"}) as process:
        report = assert_waits(process.pid, CYCLE)
    assert len(report["diagnosis"]["cycle"]) == 3


def test_deadlock_through_the_vm_lock(ruby, folder):
    with scene(ruby, folder, "vm_lock") as process:
        report = report_when(process.pid, lambda report: {"sweeper", "reader"} <= {*waits(report)})
    assert waits(report)["sweeper"] == ("Ruby VM lock", None, "reader")
    assert waits(report)["reader"][1:] == ("table_lock", "sweeper")
    assert len(report["diagnosis"]["cycle"]) == 2


def test_other_ractors_and_running_fibers(ruby, folder):
    def has_both(report):
        names = {bare(name) for thread in report["threads"] for name in functions(thread)}
        return {"in_ractor", "in_fiber"} <= names

    with scene(ruby, folder, "elsewhere") as process:
        assert has_both(report_when(process.pid, has_both))


@pytest.mark.parametrize("attaches", [20, pytest.param(1000, marks=pytest.mark.slow)])
def test_contention_is_no_deadlock(ruby, folder, attaches):
    with scene(ruby, folder, "contended") as process:
        assert_never_deadlocked(process, attaches)


@pytest.mark.parametrize("rounds", [4, pytest.param(60, marks=pytest.mark.slow)])
def test_damaged_memory_still_gives_a_report(ruby, folder, rounds):
    with scene(ruby, folder, "cycle") as process:
        assert_waits(process.pid, CYCLE)
        stop_at_random(process)
        for _ in range(rounds):
            scribble(process.pid, chance=0.2 / rounds)
            assert len(attach_report(process.pid)["threads"]) >= 4
