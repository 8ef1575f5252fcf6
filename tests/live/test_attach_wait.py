"""`inquest attach --wait` reports a crash as `run` does, and otherwise leaves no trace."""

import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from processes import (children_of, finish, playing, program, public_folder, status_of,
                       wait_for, wait_for_state)
from support import (INQUEST, PATIENCE, attach_report, compile_program, failing_thread, functions,
                     inquest, parse_reports, run_reports, started, wait_until_ready)


@pytest.fixture(scope="module")
def faults():
    return compile_program("capture/faults.c", public_folder() / "faults")


def is_traced(pid):
    return all(status_of(task.name, "TracerPid") != "0"
               for task in Path(f"/proc/{pid}/task").iterdir())


@contextmanager
def waiting_on(pid, *flags):
    with started(["env", "--default-signal", INQUEST, "attach", "--wait", "--format=json", *flags,
                  pid], stderr=subprocess.PIPE) as attach:
        wait_for(lambda: status_of(pid, "TracerPid") != "0")
        yield attach


def reports_of(attach):
    stdout, stderr = attach.communicate(timeout=PATIENCE)
    assert (attach.returncode, stderr) == (0, "")
    return parse_reports(stdout)


def interrupt(attach, number=signal.SIGINT):
    attach.send_signal(number)
    assert reports_of(attach) == []


@contextmanager
def script(text, *arguments):
    with started(["sh", "-c", text, *arguments], stdin=subprocess.PIPE,
                 stderr=subprocess.DEVNULL) as process:
        wait_until_ready(process)
        yield process


def test_a_crash_gets_the_report_that_run_gives(faults, tmp_path):
    with script('echo ready; read line; exec "$0" null_read', faults) as process:
        with waiting_on(process.pid, "--save", tmp_path / "saved") as attach:
            assert finish(process)[1] == -signal.SIGSEGV
            [report] = reports_of(attach)
    _, [under_run] = run_reports([faults, "null_read"], tmp_path)
    assert report["diagnosis"]["summary"] == under_run["diagnosis"]["summary"]
    assert report["fingerprint"] == under_run["fingerprint"]
    assert len(list((tmp_path / "saved").iterdir())) == 1


def test_a_thread_that_was_there_before_is_watched():
    with playing("deadlocks") as process, waiting_on(process.pid) as attach:
        wait_for(lambda: is_traced(process.pid))
        thread = max(int(task.name) for task in Path(f"/proc/{process.pid}/task").iterdir())
        os.kill(thread, signal.SIGABRT)
        [report] = reports_of(attach)
    assert len(report["threads"]) == 3 and report["signal"]["name"] == "SIGABRT"


@pytest.mark.parametrize("flags, crashes", [([], 0), (["--children"], 2)])
def test_children_old_and_new_are_watched_on_request(faults, flags, crashes):
    text = '(echo ready; read line; exec "$0" null_read); "$0" null_read; exit 7'
    with script(text, faults) as process, waiting_on(process.pid, *flags) as attach:
        wait_for(lambda: not flags or is_traced(children_of(process.pid)[0]))
        assert finish(process)[1] == 7
        reports = reports_of(attach)
    assert [functions(failing_thread(report))[1] for report in reports] == ["null_read"] * crashes


def test_a_program_that_imports_ptrace_stays_watched():
    with script('exec "$0" wait work trace-child fault', program("ptrace_user")) as process:
        with waiting_on(process.pid) as attach:
            assert finish(process) == ("0\n", -signal.SIGSEGV)
            [report] = reports_of(attach)
    assert functions(failing_thread(report))[0] == "first_fault"


def test_a_sigkill_is_reported_as_for_a_command():
    with playing("reads") as process, waiting_on(process.pid) as attach:
        process.kill()
        assert [report["diagnosis"]["cause"] for report in reports_of(attach)] == ["killed"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_coming_and_going_does_not_even_wake_the_process(number):
    with playing("polls") as process:
        wait_for_state(process.pid, "S")
        sleeps = status_of(process.pid, "voluntary_ctxt_switches")
        with waiting_on(process.pid) as attach:
            interrupt(attach, number)
        assert status_of(process.pid, "TracerPid") == "0"
        assert status_of(process.pid, "voluntary_ctxt_switches") == sleeps
        assert finish(process) == ("1\n", 0)


def test_signals_that_it_ignores_give_it_no_eintr_as_inquest_leaves():
    with playing("polls") as process:
        for _ in range(10):
            with waiting_on(process.pid) as attach:
                sleeps = status_of(process.pid, "voluntary_ctxt_switches")
                process.send_signal(signal.SIGWINCH)
                wait_for(lambda: status_of(process.pid, "voluntary_ctxt_switches") != sleeps)
                attach.send_signal(signal.SIGINT)
                while attach.poll() is None:
                    process.send_signal(signal.SIGWINCH)
        assert finish(process) == ("1\n", 0)


def test_no_signal_is_lost_while_threads_come_and_go():
    with playing("churns") as process:
        for _ in range(10):
            with waiting_on(process.pid) as attach:
                interrupt(attach)
        assert finish(process) == ("0 lost\n", 0)


@pytest.mark.parametrize("stopped_before", [True, False])
def test_a_stopped_process_stays_stopped(stopped_before):
    with playing("reads") as process:
        if stopped_before:
            process.send_signal(signal.SIGSTOP)
            wait_for_state(process.pid, "T")
        with waiting_on(process.pid) as attach:
            process.send_signal(signal.SIGSTOP)
            wait_for_state(process.pid, "t")
            interrupt(attach)
        wait_for_state(process.pid, "T")
        process.send_signal(signal.SIGCONT)
        assert finish(process) == ("read\n", 0)


def test_a_plain_attach_works_meanwhile_and_a_second_wait_says_why_not():
    with playing("reads") as process, waiting_on(process.pid) as attach:
        wait_for_state(process.pid, "S")
        assert "await_input" in functions(attach_report(process.pid)["threads"][0])
        second = inquest("attach", "--wait", process.pid)
        assert second.returncode == 2 and f"process {attach.pid} traces it" in second.stderr
        assert finish(process) == ("read\n", 0) and reports_of(attach) == []
