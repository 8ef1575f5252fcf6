"""Go's frames, goroutines, panics and waits, with the Go that GO names."""

import subprocess

import pytest

from compilers import compile_go
from scripting import assert_survives_damage, running, stack_of
from stack_oracle import check_samples, check_stops, marked_line
from support import (PROGRAMS, execute, explain_reports, failing_thread, functions, in_order,
                     missing, run_reports, started)
from waiting import kinds_awaited, report_when

SOURCE = PROGRAMS / "go" / "scenes.go"


def build(go, output, *flags, cgo):
    return compile_go(go, SOURCE.parent, output, *flags, ".", cgo=cgo)


@pytest.fixture(scope="module")
def stripped(go, tmp_path_factory):
    return build(go, tmp_path_factory.mktemp("go") / "scenes", "-ldflags=-s -w", cgo=False)


@pytest.fixture(scope="module")
def with_cgo(go, tmp_path_factory):
    return build(go, tmp_path_factory.mktemp("go") / "scenes", cgo=True)


def place(function, marker):
    return f"main.{function}", str(SOURCE), marked_line(SOURCE, marker)


def goroutines_in(report, function):
    return [thread for thread in report["threads"] if f"main.{function}" in functions(thread)]


def assert_nil_dereference(report):
    assert report["diagnosis"]["cause"] == "null-dereference"
    assert [frame for frame in stack_of(failing_thread(report), "go") if "main." in frame[0]][:2] \
        == [place("(*Account).peek", "peek"), place("audit", "audit")]
    assert "peek" in report["diagnosis"]["title"]


def test_nil_dereference_in_an_inlined_call(go, stripped, tmp_path):
    result, [report] = run_reports([stripped, "nil"], tmp_path)
    assert result.returncode == report["process"]["exit_status"] == 2
    assert_nil_dereference(report)
    [runtime] = report["runtimes"]
    assert f" go{runtime['version']} " in execute([go, "version"]).stdout


def test_core_file(stripped, tmp_path):
    execute([stripped, "nil"], cwd=tmp_path, cores=True, env={"GOTRACEBACK": "crash"})
    [core] = list(tmp_path.glob("core*")) or missing("core files in the working directory")
    [report] = explain_reports(core)
    core.unlink()
    assert_nil_dereference(report)


@pytest.mark.parametrize("scene, message", [("panic", "the till is empty"),
                                            ("error", "no such account")])
def test_panic(stripped, tmp_path, scene, message):
    _, [report] = run_reports([stripped, scene], tmp_path)
    assert report["diagnosis"]["cause"] == "panic"
    assert report["panic"]["message"] == message
    assert place("refuse", "refuse") in stack_of(failing_thread(report), "go")
    assert "main.refuse" in report["diagnosis"]["title"]


@pytest.mark.parametrize("scene, words, cause", [
    ("asleep", "all goroutines are asleep", "deadlock"),
    ("unlocked", "unlock of unlocked mutex", "abort"),
    pytest.param("overflow", "stack overflow", "stack-overflow", marks=pytest.mark.slow),
])
def test_fatal_error(stripped, tmp_path, scene, words, cause):
    _, [report] = run_reports([stripped, scene], tmp_path)
    assert any(words in message["text"] for message in report["messages"])
    assert report["diagnosis"]["cause"] == cause
    assert cause == "deadlock" or "stack_start" not in failing_thread(report)


@pytest.mark.parametrize("scene", ["exit", "recovered"])
def test_status_2_alone_is_no_crash(stripped, tmp_path, scene):
    result, reports = run_reports([stripped, scene], tmp_path)
    assert (result.returncode, reports) == (2, [])


CROSSINGS = ["main.reenter", "bridge_call", "main.reenter", "bridge_call", "main.enter"]


def test_go_and_c_are_one_stack(with_cgo, tmp_path):
    _, [report] = run_reports([with_cgo, "cgo"], tmp_path)
    thread = failing_thread(report)
    assert in_order(["bridge_crash", *CROSSINGS], functions(thread))
    assert not any(frame["found_by"] == "scan" for frame in thread["frames"])
    assert report["diagnosis"]["cause"] == "null-dereference"


def test_goroutine_that_waits_under_c_keeps_its_c_frames(with_cgo, tmp_path):
    with running([with_cgo, "parked"], tmp_path) as process:
        report = report_when(process.pid, lambda report: any(
            thread.get("state") == "sleep" for thread in goroutines_in(report, "rest")))
    [goroutine] = goroutines_in(report, "rest")
    assert goroutine["task"] and in_order(CROSSINGS, functions(goroutine))


def test_threads_that_wait_in_c_have_no_wait_of_gos(with_cgo, tmp_path):
    def in_call(report, function, call):
        return [thread for thread in report["threads"] if function in functions(thread)
                and thread.get("system_call", {}).get("name") == call]

    with running([with_cgo, "joined"], tmp_path) as process:
        report = report_when(process.pid, lambda report: in_call(report, "bridge_visit", "pause")
                             and in_call(report, "main.main", "futex"))
    [visitor] = in_call(report, "bridge_visit", "pause")
    [joiner] = in_call(report, "main.main", "futex")
    assert (joiner["name"], joiner["waits_for"]["owner"]) == ("goroutine 1", visitor["id"])
    assert visitor["name"] == "scenes" and "waits_for" not in visitor


def waiting_in(process, function, count):
    def waiters(report):
        return [thread for thread in goroutines_in(report, function)
                if thread.get("waits_for", {}).get("class") in ("mutex", "queue")]

    report = report_when(process.pid, lambda report: len(waiters(report)) == count)
    assert len(waiters(report)) == count
    return report, waiters(report)


def test_every_goroutine_is_a_task_with_its_channel(stripped, tmp_path):
    with running([stripped, "crowd", "50"], tmp_path) as process:
        _, waiters = waiting_in(process, "await", 50)
    assert all(place("await", "await") in stack_of(waiter, "go") for waiter in waiters)
    assert len({waiter["name"] for waiter in waiters}) == 50
    assert len({(waiter["state"], waiter["waits_for"]["id"]) for waiter in waiters}) == 1
    assert waiters[0]["state"] == "chan receive"


def test_deferred_unlocks_close_a_cycle(stripped, tmp_path):
    with running([stripped, "deadlock"], tmp_path) as process:
        report, [first, second] = waiting_in(process, "transfer", 2)
    assert first["waits_for"]["owner"] == second["id"]
    assert second["waits_for"]["owner"] == first["id"]
    assert report["diagnosis"]["cause"] == "deadlock"
    assert report["diagnosis"]["confidence"] == "likely"


def test_a_callee_locks_what_its_caller_holds(stripped, tmp_path):
    with running([stripped, "twice"], tmp_path) as process:
        report, [waiter] = waiting_in(process, "touch", 1)
    assert waiter["waits_for"]["owner"] == waiter["id"]
    assert report["diagnosis"]["cause"] == "deadlock"


@pytest.mark.parametrize("scene, function", [("held", "touch"), ("paused", "pause"),
                                             ("signalled", "expect")])
def test_a_defer_that_outlasts_the_hold_names_no_holder(stripped, tmp_path, scene, function):
    with running([stripped, scene], tmp_path) as process:
        report = report_when(process.pid, lambda report: "sync.Mutex" in kinds_awaited(report))
    [waiter] = goroutines_in(report, function)
    assert waiter["waits_for"]["kind"] == "sync.Mutex" and "owner" not in waiter["waits_for"]
    assert report["diagnosis"]["cause"] != "deadlock"


def test_not_every_semaphore_is_a_wait_group(stripped, tmp_path):
    def kinds(report):
        return [sorted(thread.get("waits_for", {}).get("kind", "")
                       for thread in goroutines_in(report, name)) for name in ("flood", "gather")]

    expected = [["network poller", "semaphore"], ["sync.WaitGroup"]]
    with running([stripped, "semaphores"], tmp_path) as process:
        assert kinds(report_when(process.pid, lambda report: kinds(report) == expected)) == expected


def own_stack(line):
    return [(name, int(number)) for name, number in (call.split(":") for call in line.split())]


def working_stack(report):
    return [(function, line) for thread in goroutines_in(report, "work")
            for function, file, line in stack_of(thread, "go") if file == str(SOURCE)]


@pytest.mark.parametrize("stops", [8, pytest.param(300, marks=pytest.mark.slow)])
def test_stack_equals_gos_own_at_random_points(stripped, stops):
    with started([stripped, "stops"], stdin=subprocess.PIPE) as process:
        check_stops(process, stops, own_stack, working_stack)


@pytest.mark.parametrize("samples", [15, pytest.param(300, marks=pytest.mark.slow)])
def test_no_call_is_invented_at_any_instruction(stripped, samples):
    with started([stripped, "samples"]) as process:
        check_samples(process, samples, own_stack, working_stack)


@pytest.mark.parametrize("rounds", [40, pytest.param(2000, marks=pytest.mark.slow)])
def test_damaged_memory_is_read_safely(with_cgo, tmp_path, rounds):
    with running([with_cgo, "deadlock"], tmp_path) as process:
        assert_survives_damage(process.pid, 0, rounds)
