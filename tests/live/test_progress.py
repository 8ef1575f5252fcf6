"""Busy, idle or stuck: what `attach` and `run` say of a process, or of a tree, that they watch."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from labels import diagnosis_text
from processes import children_of, status_of, wait_for, wait_until_asleep
from reports import lines
from support import (INQUEST, attach_report, attach_reports, compile_program, execute, inquest,
                     parse_reports, prepare_incident, started, wait_until_ready)

RUNNING = {"copies", "waits_for_busy_child", "spins_on_lock", "asks_busy_peer"}
BRIEFLY = "--observe=200ms"


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return compile_program("capture/progress.c", tmp_path_factory.mktemp("progress") / "progress")


@contextmanager
def playing(scenes, scene):
    with started([scenes, scene]) as process:
        wait_until_ready(process)
        if scene not in RUNNING:
            wait_until_asleep(process.pid)
        yield process.pid


@pytest.mark.parametrize("scene, title", [
    ("copies", "Busy"), ("waits_for_busy_child", "Waiting"), ("asks_busy_peer", "Waiting"),
    ("serves_nobody", "Idle"), ("reads_pipe_slowly", "Waiting")])
def test_a_healthy_process_is_described_and_gets_no_advice(scenes, scene, title):
    with playing(scenes, scene) as pid:
        if scene != "copies":
            wait_for(lambda: status_of(pid, "State") == "S")
        reports = attach_reports(pid, "--children", BRIEFLY)
    assert {report["kind"] for report in reports} == {"dump"}
    assert reports[0]["diagnosis"]["title"].startswith(title)
    if scene != "reads_pipe_slowly":
        assert not any("next_steps" in report["diagnosis"] for report in reports)


@pytest.mark.parametrize("scene, cause, root_cause, words", [
    ("asks_silent_peer", "blocked", None, "for an answer from 127.0.0.1"),
    ("keeps_client_waiting", "blocked", None, "1 request has had no answer"),
    ("loses_worker", "blocked", "dead-worker", "killed by SIGKILL"),
    ("outlives_worker", "blocked", None, "only this process")])
def test_one_process_is_stuck(scenes, scene, cause, root_cause, words):
    with playing(scenes, scene) as pid:
        report = attach_report(pid)
    diagnosis = report["diagnosis"]
    assert (report["kind"], diagnosis["cause"]) == ("hang", cause)
    assert diagnosis.get("root_cause") == root_cause and words in diagnosis_text(report)
    assert "fork" not in diagnosis_text(report)


def test_a_spin_lock_is_a_wait_and_no_loop(scenes):
    with playing(scenes, "spins_on_lock") as pid:
        wait_for(lambda: "pthread_spin_lock" in str(attach_reports(pid, "--observe=1ms")))
        report = attach_report(pid)
    assert report["diagnosis"]["cause"] == "blocked"
    assert "spins in pthread_spin_lock" in diagnosis_text(report)


@pytest.mark.parametrize("scene, cause, root_cause, words", [
    ("fills_pipe", "deadlock", None, "a pipe that nobody reads"),
    ("leaves_pipe_open", "deadlock", None, "a pipe that nobody writes to"),
    ("crosses_semaphores", "deadlock", None, "each waits for the other"),
    ("forks_after_thread", "blocked", "fork-after-threads", "stayed in the parent"),
    ("forks_alone", "blocked", None, "no other thread")])
def test_a_tree_has_one_verdict_which_is_the_same_when_read_again(scenes, scene, cause, root_cause,
                                                                  words):
    with playing(scenes, scene) as pid:
        lead, other = attach_reports(pid, "--children", BRIEFLY)
    diagnosis = lead["diagnosis"]
    assert (lead["kind"], diagnosis["cause"]) == ("hang", cause)
    assert diagnosis.get("root_cause") == root_cause and words in diagnosis_text(lead)
    assert other["job"]["lead_pid"] == lead["process"]["pid"]
    assert "attach" not in diagnosis_text(lead) + diagnosis_text(other)

    again = inquest("explain", "--format=json", "-", input=lines([lead]))
    assert parse_reports(again.stdout)[0]["diagnosis"] == diagnosis
    assert inquest("explain", "-", input=lines([lead, other])).stdout.count("HANG") == 1


def test_processes_that_are_named_are_judged_together(scenes):
    with playing(scenes, "fills_pipe") as pid:
        [child] = children_of(pid)
        lead, _ = attach_reports(pid, BRIEFLY, child)
        text = inquest("attach", BRIEFLY, pid, child, 99999999)
    assert lead["diagnosis"]["cause"] == "deadlock"
    assert text.returncode == 2 and "no process 99999999" in text.stderr
    assert "held by" not in text.stdout and "to end" in text.stdout


def test_observe_says_how_long_to_watch(scenes):
    with playing(scenes, "serves_nobody") as pid:
        [report] = attach_reports(pid, "--observe=900ms")
    assert report["progress"]["observed_ms"] >= 900


@pytest.mark.parametrize("scene, words", [
    ("fills_pipe", "nobody reads"), ("loses_worker", "killed by SIGKILL")])
def test_watch_reports_on_a_tree(scenes, scene, words):
    watch = [INQUEST, "run", "--format=json", "--watch=50ms", BRIEFLY, "--"]
    with started([*watch, scenes, scene], stderr=subprocess.PIPE) as run:
        [report] = parse_reports(run.stderr.readline())
    assert words in diagnosis_text(report)


def bytes_read(pid):
    return int(Path(f"/proc/{pid}/io").read_text().split()[1])


def test_watch_never_stops_a_process_that_makes_progress(scenes):
    """A process that only reads /dev/zero hardly gives up the CPU unless it is stopped."""
    watch = [INQUEST, "run", "--debug", "--watch=20ms", "--observe=20ms", "--"]
    with started([*watch, scenes, "copies"], stderr=subprocess.PIPE) as run:
        wait_until_ready(run)
        wait_for(lambda: bytes_read(run.pid) > 1 << 20)  # in its loop, with no page left to load
        before = int(status_of(run.pid, "voluntary_ctxt_switches"))
        looks = (line for line in run.stderr if "the process moves" in line)
        assert all(next(looks) for _ in range(6))
        # The kernel may make it wait too, as for a page. A stop at each look would count six.
        assert int(status_of(run.pid, "voluntary_ctxt_switches")) - before <= 2


@pytest.mark.slow
def test_a_process_that_gets_no_cpu_is_not_called_hung():
    one_cpu = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    starved = "echo ready; exec xz -9 -c /dev/zero >/dev/null"
    script = f"while :; do :; done & exec chrt --idle 0 sh -c '{starved}'"
    with started([*one_cpu, "sh", "-c", script]) as process:
        wait_until_ready(process)
        for _ in range(3):
            assert attach_report(process.pid)["kind"] == "dump"


@pytest.mark.slow
def test_ranks_that_save_their_own_reports_get_one_verdict(tmp_path):
    *launcher, solver = prepare_incident("c-mpi-odd-rank", tmp_path)
    each_rank = [INQUEST, "run", "--timeout=8s", "--save=saved", "--", solver]
    execute([*launcher, *each_rank], cwd=tmp_path)
    problem = json.loads(inquest("group", "--format=json", tmp_path / "saved").stdout)
    assert problem["title"] == "Rank 2 is in MPI_Barrier while the other 2 are in MPI_Allreduce"
    assert len(problem["sources"]) == 3
