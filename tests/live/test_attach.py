"""`inquest attach` sees a process in any state, and leaves it exactly as it was."""

import os
import shutil
import signal
import subprocess

import pytest

from processes import (FAULTY_INQUEST, NEW_PID_NAMESPACE, NO_LEAK_CHECK, RUN, as_user, children_of,
                       finish, needs_root, playing, program, public_inquest, require_namespaces,
                       status_of, wait_for, wait_for_state)
from support import (INQUEST, PATIENCE, PROGRAMS, attach_report, execute, functions, inquest,
                     missing, parse_reports, started, wait_until_ready)

ALICE, BOB = 61001, 61002


@pytest.fixture(params=[[], RUN], ids=["alone", "supervised"])
def prefix(request):
    return request.param


def asleep(process, states="S"):
    """The id of the scene's own process, once it is blocked."""
    wait_for_state(process.pid, states)
    return process.pid


def has_note(report, words):
    return any(words in note for note in report.get("notes", []))


def assert_refused(result, *words):
    assert (result.returncode, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    assert all(word in line for word in words), line


def test_a_blocked_process_is_seen_and_goes_on(prefix):
    with playing("reads", prefix) as process:
        report = attach_report(asleep(process))
        assert "await_input" in functions(report["threads"][0])
        assert report["source"] == {"format": "live", "trigger": "attach"}
        assert finish(process) == ("read\n", 0)


def test_a_call_that_fails_after_a_stop_is_restarted(prefix):
    with playing("polls", prefix) as process:
        attach_report(asleep(process))
        assert finish(process) == ("1\n", 0)


def test_a_large_write_is_not_cut_short(prefix):
    with playing("writes", prefix) as process:
        report = attach_report(asleep(process))
        assert report["threads"][0]["system_call"]["name"] == "write"
        assert has_note(report, "without stopping")
        assert finish(process)[1] == 0


def test_a_stopped_process_stays_stopped():
    with playing("reads") as process:
        os.kill(asleep(process), signal.SIGSTOP)
        wait_for_state(process.pid, "T")
        [thread] = attach_report(process.pid)["threads"]
        assert "await_input" in functions(thread) and thread["state"] == "stopped"
        wait_for_state(process.pid, "T")
        process.send_signal(signal.SIGCONT)
        assert finish(process) == ("read\n", 0)


def test_threads_come_and_go_and_lose_no_signal(prefix):
    with playing("churns", prefix) as process:
        for _ in range(10):
            assert attach_report(process.pid)["diagnosis"]["cause"] != "deadlock"
        assert finish(process) == ("0 lost\n", 0)


def test_inquest_is_killed_while_it_holds_the_process():
    with playing("polls") as process:
        with started([FAULTY_INQUEST, "attach", asleep(process)],
                     env={**os.environ, "INQUEST_TEST_FAULT": "stall:unwind"}) as attach:
            wait_for_state(process.pid, "t")
            attach.kill()
        wait_for(lambda: status_of(process.pid, "TracerPid") == "0")
        assert finish(process) == ("1\n", 0)


@pytest.mark.parametrize("kind, words", [("crash", "crashed"), ("stall", "deadline")])
def test_a_failed_analysis_lets_the_process_go(kind, words):
    with playing("reads") as process:
        deadline = "--deadline=1s" if kind == "stall" else "--deadline=2m"
        assert_refused(execute([FAULTY_INQUEST, "attach", deadline, asleep(process)],
                               env={"INQUEST_TEST_FAULT": f"{kind}:unwind"}), words)
        assert finish(process) == ("read\n", 0)


def test_uninterruptible_sleep(prefix):
    with playing("vforks", prefix) as process:
        report = attach_report(asleep(process, "D"))
        assert has_note(report, "uninterruptible") and report["threads"][0]["frames"]
        assert finish(process) == ("woke\n", 0)


def test_under_another_tracer():
    strace = [shutil.which("strace") or missing("strace"), "-o/dev/null"]
    with playing("reads", strace) as process:
        [pid] = children_of(process.pid)
        wait_for_state(pid, "S")
        report = attach_report(pid)
        assert "await_input" in functions(report["threads"][0])
        assert has_note(report, "without stopping")
        assert finish(process) == ("read\n", 0)


def test_contention_under_another_tracer_is_no_deadlock():
    strace = [shutil.which("strace") or missing("strace"), "-f", "-o/dev/null"]
    with playing("churns", strace) as process:
        [pid] = children_of(process.pid)
        for _ in range(10):
            assert attach_report(pid)["diagnosis"]["cause"] != "deadlock"


def test_a_busy_loop_is_sampled(prefix):
    with playing("spins", prefix) as process:
        report = attach_report(process.pid)
    assert report["threads"][0]["samples"]["taken"] > 1
    assert report["diagnosis"]["cause"] == "busy-loop"


def test_children(prefix):
    script = f"sleep 600 | {program('waits')} reads; exit"
    with started([*prefix, "sh", "-c", script]) as process:
        wait_until_ready(process)
        wait_for(lambda: execute(["pgrep", "-s", process.pid, "-x", "sleep"]).stdout)
        result = inquest("attach", "--children", "--format=json", process.pid)
    names = [report["process"]["name"] for report in parse_reports(result.stdout)]
    assert (result.returncode, names) == (0, ["sh", "sleep", "waits"])


def test_a_deadlock_in_other_namespaces(prefix):
    require_namespaces()
    with playing("deadlocks", [*NEW_PID_NAMESPACE, "--mount-proc", "--net", *prefix]) as process:
        [pid] = children_of(process.pid)
        wait_for(lambda: attach_report(pid)["diagnosis"]["cause"] == "deadlock")


@needs_root
def test_a_supervisor_answers_only_its_user_and_root():
    with playing("reads", [*as_user(ALICE), public_inquest(), "run", "--"]) as process:
        pid = asleep(process)
        attach = [public_inquest(), "attach", "--format=json", pid]
        assert not has_note(attach_report(pid), "without stopping")
        assert parse_reports(execute([*as_user(ALICE), *attach]).stdout)
        assert_refused(execute([*as_user(BOB), *attach]), "user")


@needs_root
@pytest.mark.parametrize("asker, words", [
    (as_user(BOB), ["another user", "sudo"]),
    (["setpriv", "--bounding-set=-sys_ptrace"], ["CAP_SYS_PTRACE", "--cap-add"])])
def test_another_users_process_is_refused(asker, words):
    with playing("reads", as_user(ALICE)) as process:
        assert_refused(execute([*asker, public_inquest(), "attach", process.pid]), *words)


@pytest.mark.parametrize("refusal", ["deny", "kill"])
def test_seccomp_is_named(refusal):
    with playing("reads") as process:
        assert_refused(execute([program("confine"), refusal, INQUEST, "attach", process.pid],
                               env=NO_LEAK_CHECK), "seccomp")


def test_a_reader_that_has_gone_ends_it_quietly():
    gone, output = os.pipe()
    os.close(gone)
    with playing("reads") as process, open(output, "w") as pipe:
        result = inquest("attach", process.pid, stdout=pipe)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, "")


def test_a_process_that_is_exiting_is_not_said_to_be_protected():
    for _ in range(20):
        with playing("deadlocks") as process, started([INQUEST, "attach", process.pid],
                                                      stderr=subprocess.PIPE) as attach:
            wait_for(lambda: attach.poll() is not None or children_of(attach.pid))
            process.kill()
            complaint = attach.communicate(timeout=PATIENCE)[1]
        assert not complaint or "exited" in complaint, complaint


def test_a_zombie_is_refused():
    with started(["true"]) as process:
        wait_for_state(process.pid, "Z")
        assert_refused(inquest("attach", process.pid), "exited")


@pytest.mark.parametrize("operands, words", [
    (["99999999"], "no process 99999999"), (["python"], "process id"), ([], "process id")])
def test_bad_operands(operands, words):
    assert_refused(inquest("attach", *operands), words)


@pytest.mark.slow
@pytest.mark.parametrize("runtime, script", [
    ("python", ["busy.py"]), ("java", ["Busy.java"]), ("ruby", ["busy.rb"]),
    ("julia", ["--threads=2", "busy.jl"])])
def test_1000_attaches_change_no_result(request, runtime, script):
    """Each program has threads add to a sum under a lock, and checks it after every round."""
    with started([request.getfixturevalue(runtime), *script], stdin=subprocess.PIPE,
                 cwd=PROGRAMS / "supervise") as process:
        wait_until_ready(process)
        for number in range(1000):
            # Each attach stops every thread. One that watches then stops the busy ones again.
            watch = [] if number % 25 == 0 else ["--observe=0s"]
            result = inquest("attach", "--format=json", *watch, process.pid)
            assert (result.returncode, result.stderr) == (0, "")
            assert '"cause":"deadlock"' not in result.stdout, result.stdout
        assert (process.communicate("\n", PATIENCE)[0], process.returncode) == ("all right\n", 0)
