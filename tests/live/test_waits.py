"""What each thread waits for and who holds it, from real hangs under `inquest attach`."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from processes import wait_for, wait_until_asleep
from support import (attach_report, compile_program, failing_thread, functions, in_order, missing,
                     prepare_incident, started, wait_until_ready)


@pytest.fixture(scope="module")
def hangs(tmp_path_factory):
    return compile_program("capture/hangs.c", tmp_path_factory.mktemp("waits") / "hangs")


@contextmanager
def hanging(command, folder, asleep=True):
    with started(command, cwd=folder) as process:
        wait_until_ready(process)
        pid = int(process.stdout.readline())
        if asleep:
            wait_until_asleep(process.pid)
        yield pid


@pytest.fixture
def examine(hangs, tmp_path):
    def report_of(scenario):
        with hanging([hangs, scenario], tmp_path) as pid:
            return attach_report(pid)
    return report_of


def is_deadlock(report):
    return report.get("diagnosis", {}).get("cause") == "deadlock"


@pytest.mark.parametrize("scenario, kind, name", [
    ("mutexes", "pthread mutex", "second_lock"),
    ("special_mutexes", "pthread mutex", "second_lock"),
    ("inheriting_mutexes", "pthread mutex", "second_lock"),
    ("join", "thread join", "hangs"),
    ("rwlock_reader", "pthread rwlock", "table_lock"),
    ("rwlock_writer", "pthread rwlock", "table_lock"),
    ("stdio", "stdio lock", "stderr"),
    ("loader", "pthread mutex", "the dynamic loader's lock"),
])
def test_two_threads_wait_for_each_other(examine, scenario, kind, name):
    report = examine(scenario)
    main, rival = sorted(report["threads"], key=lambda t: t["id"] != report["process"]["pid"])
    assert {"kind": kind, "name": name, "owner": rival["id"]}.items() <= main["waits_for"].items()
    assert {"name": "first_lock", "owner": main["id"]}.items() <= rival["waits_for"].items()
    assert [lock["name"] for lock in main["holds"]] == ["first_lock"]
    assert is_deadlock(report) and len(report["diagnosis"]["cycle"]) == 2
    assert report["diagnosis"]["confidence"] == "certain"


@pytest.mark.parametrize("scenario, kind", [
    ("relock", "pthread mutex"),
    ("rwlock_upgrade", "pthread rwlock"),
    ("handler_reenters", "libc lock"),
    ("flock_twice", "flock"),
])
def test_a_thread_waits_for_itself(examine, scenario, kind):
    report = examine(scenario)
    [thread] = report["threads"]
    assert (thread["waits_for"]["kind"], thread["waits_for"]["owner"]) == (kind, thread["id"])
    assert is_deadlock(report) and "signal" not in report


@pytest.mark.parametrize("scenario, holder", [
    ("handler_reenters", "the code that it interrupted"), ("handler_relocks", "its own thread")])
def test_only_a_lock_inside_libc_shows_that_a_handler_interrupted_its_holder(examine, scenario,
                                                                             holder):
    assert examine(scenario)["diagnosis"]["summary"].endswith(f"which {holder} holds.")


def test_an_owner_that_is_inferred_says_so(examine):
    report = examine("rwlock_upgrade")
    diagnosis = report["diagnosis"]
    assert report["threads"][0]["holds"][0]["basis"] == "inferred"
    assert (diagnosis["root_cause"], diagnosis["confidence"]) == ("lock-upgrade", "likely")


@pytest.mark.parametrize("scenario", ["rwlock_held_by_reader", "rwlock_upgrade_with_bystander"])
def test_no_reader_is_named_where_two_threads_could_be_it(examine, scenario):
    """From outside, the two scenarios look the same."""
    report = examine(scenario)
    held = [lock["name"] for thread in report["threads"] for lock in thread.get("holds", [])]
    assert held == ["first_lock"] and "owner" not in failing_thread(report)["waits_for"]
    assert is_deadlock(report) and report["diagnosis"]["confidence"] == "likely"
    assert "root_cause" not in report["diagnosis"]


@pytest.mark.parametrize("scenario, state", [
    ("owner_exited", "exited"),
    ("lost_in_fork", "lost-in-fork"),
])
def test_the_owner_is_gone(examine, scenario, state):
    report = examine(scenario)
    assert report["threads"][0]["waits_for"]["owner_state"] == state
    assert is_deadlock(report)


def test_a_handler_waits_for_the_malloc_that_it_interrupted(tmp_path):
    with started(prepare_incident("malloc-self-deadlock", tmp_path), cwd=tmp_path) as process:
        wait_until_ready(process)
        wait_until_asleep(process.pid)
        report = attach_report(process.pid)
    thread = failing_thread(report)
    assert report["signal"]["name"] == "SIGABRT"
    assert report["messages"][0]["text"] == "malloc(): corrupted top size"
    assert {"name": "main_arena", "owner": thread["id"]}.items() <= thread["waits_for"].items()
    assert in_order(["abort", "append_record", "main"], functions(thread))


@pytest.mark.parametrize("scenario", ["flocks", "description_locks"])
def test_processes_wait_for_each_others_files(examine, tmp_path, scenario):
    report = examine(scenario)
    assert sorted(thread["waits_for"]["name"] for thread in report["threads"]) == [
        str(tmp_path / "a.lock"), str(tmp_path / "b.lock")]
    own, other = report["threads"]
    assert own["waits_for"]["owner_pid"] == other["pid"] and "pid" not in own
    assert is_deadlock(report)


def test_another_process_holds_the_file(examine):
    report = examine("record_lock")
    [thread] = report["threads"]
    lock = thread["waits_for"]
    assert (lock["kind"], lock["owner_state"]) == ("fcntl lock", "other-process")
    assert not is_deadlock(report)


@pytest.mark.slow
def test_the_holder_is_found_although_the_waiter_is_slow_to_resume(hangs, tmp_path):
    one_cpu = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    beside_a_spinner = ["sh", "-c", 'while :; do :; done & exec nice -n 19 "$@"', "sh"]
    command = [*one_cpu, *beside_a_spinner, hangs, "record_lock"]
    with hanging(command, tmp_path, asleep=False) as pid:
        wait_for(lambda: re.search(rf"-> POSIX.* {pid} ", Path("/proc/locks").read_text()))
        for _ in range(10):
            assert "waits_for" in attach_report(pid)["threads"][0]


@pytest.mark.parametrize("scenario", ["contended", "timed_mutex"])
def test_a_wait_that_can_end_is_no_deadlock(examine, scenario):
    report = examine(scenario)
    assert any(thread.get("waits_for", {}).get("owner") for thread in report["threads"])
    assert not is_deadlock(report)


@pytest.mark.parametrize("scenario, call, wait_class, pattern", [
    ("pipe_read", "read", "pipe", r"pipe \d+, whose other end process \d+ \(sleep\) has"),
    ("child_wait", "wait4", "child",
     r"child process \d+ \(hangs\)"),
    ("unread_child", "wait4", "child",
     r"child process \d+ \(hangs\), itself blocked writing to a pipe .*"),
    ("socket_poll", "poll", "poll", r"TCP socket to 127\.0\.0\.1:\d+"),
    ("condition", "futex", "condition", r"condition variable in work_arrived"),
])
def test_a_blocked_call_says_what_it_waits_on(hangs, tmp_path, scenario, call, wait_class,
                                              pattern):
    with hanging([hangs, scenario], tmp_path) as pid:
        attach_report(pid)  # from now on the kernel shows a timed wait as restart_syscall
        wait_until_asleep(pid)
        [thread] = attach_report(pid)["threads"]
    assert thread["system_call"]["name"] == call
    assert thread["system_call"]["wait"]["class"] == wait_class
    assert thread["system_call"].get("mutual", False) == (scenario == "unread_child")
    assert re.fullmatch(pattern, thread["system_call"]["object"])


def test_a_busy_thread_has_frames_that_stay_put(hangs, tmp_path):
    with hanging([hangs, "busy"], tmp_path, asleep=False) as pid:
        for _ in range(20):  # until it has left the call that said "ready"
            [thread] = attach_report(pid)["threads"]
            if "ready" not in functions(thread):
                break
    samples = thread["samples"]
    assert samples["running"] == samples["taken"] > 1
    assert functions(thread)[-samples["steady_frames"]] in ("busy", "count_up")


def test_threads_under_a_debugger_are_read_without_their_registers(tmp_path):
    program = compile_program("capture/hangs.c", tmp_path / "hangs", "-O0")
    strace = [shutil.which("strace") or missing("strace"), "-f", "-o", "/dev/null"]
    with hanging([*strace, program, "stdio"], tmp_path) as pid:
        report = attach_report(pid)
    assert is_deadlock(report)
    assert in_order(["stdio", "main"], functions(report["threads"][0]))


def test_a_stripped_static_program_still_shows_its_cycle(tmp_path):
    program = compile_program("capture/hangs.c", tmp_path / "hangs", "-static", "-s", "-w")
    with hanging([program, "mutexes"], tmp_path) as pid:
        assert is_deadlock(attach_report(pid))


def test_a_program_that_was_deleted_still_has_its_names(hangs, tmp_path):
    program = Path(shutil.copy(hangs, tmp_path))
    with hanging([program, "relock"], tmp_path) as pid:
        program.unlink()
        assert in_order(["relock", "main"], functions(attach_report(pid)["threads"][0]))


def test_owners_are_found_in_another_pid_namespace(hangs, tmp_path):
    unshare = ["unshare", "--user", "--map-root-user", "--pid", "--fork"]
    if subprocess.run([*unshare, "true"]).returncode != 0:
        pytest.skip("needs user and pid namespaces")
    with started([*unshare, hangs, "mutexes"], cwd=tmp_path) as process:
        wait_until_ready(process)
        wait_until_asleep(process.pid)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        assert is_deadlock(attach_report(int(children.read_text())))
