"""Where the supervisor stands, how long it stays, and what becomes of the command without it."""

import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from processes import (IN_A_CHILD, NO_LEAK_CHECK, RELAYED_RUN, RUN, as_user, children_of, finish,
                       needs_root, playing, program, status_of, supervisor_of, wait_for,
                       wait_for_state)
from support import (INQUEST, PATIENCE, attach_report, execute, failing_thread, functions,
                     parse_reports, run_reports, started, wait_until_ready)

SHAPES = pytest.mark.parametrize("run", [RUN, RELAYED_RUN], ids=["in-place", "relayed"])
NOBODY = 65534


def has_ended(pid):
    try:
        return status_of(pid, "State") == "Z"
    except OSError:
        return True


def first_function(report):
    return functions(failing_thread(report))[0]


def test_the_command_has_the_pid_that_was_started():
    with started([*RUN, "sh", "-c", "echo $$ $PPID"]) as process:
        assert process.stdout.read() == f"{process.pid} {os.getpid()}\n"


@pytest.mark.parametrize("before", ["", "ctypes.CDLL(None).prctl(36, 1)"], ids=["", "subreaper"])
def test_the_command_finds_no_child_and_no_sigchld(python, before):
    launcher = (f"import ctypes, os, signal, sys; {before or 'pass'}\n"
                "signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})\n"
                "os.execv(sys.argv[1], sys.argv[1:])")
    script = "import os, signal; print(signal.sigpending()); os.waitpid(-1, os.WNOHANG)"
    result = execute([python, "-c", launcher, *RUN, python, "-c", script])
    assert result.stdout == "set()\n" and "ChildProcessError" in result.stderr


@SHAPES
def test_systemds_variables_name_the_command(run):
    launcher = 'LISTEN_PID=$$ WATCHDOG_PID=$$ SYSTEMD_EXEC_PID=1 exec "$@"'
    script = "echo $((LISTEN_PID - $$)) $((WATCHDOG_PID - $$)) $SYSTEMD_EXEC_PID"
    assert execute(["sh", "-c", launcher, "sh", *run, "sh", "-c", script]).stdout == "0 0 1\n"


def test_a_service_that_notifies_keeps_its_pid_where_ptrace_is_denied():
    command = [program("confine"), "deny", *RUN, "sh", "-c", "echo $$"]
    with started(command, env={**os.environ, **NO_LEAK_CHECK, "NOTIFY_SOCKET": "/nowhere"},
                 stderr=subprocess.PIPE) as process:
        said, warning = process.communicate(timeout=PATIENCE)
    assert said == f"{process.pid}\n" and "unwatched" in warning


@SHAPES
def test_a_daemon_stays_watched_and_keeps_no_reader_waiting(tmp_path, run):
    gate, saved = tmp_path / "gate", tmp_path / "saved"
    os.mkfifo(gate)
    daemon = f"exec >/dev/null 2>&1; read go <{gate}; exec {program('endings')} fault"
    script = f"setsid sh -c '{daemon}' & echo $!"
    result = execute([*run[:-1], "--save", saved, "--", "sh", "-c", script])
    assert (result.returncode, result.stderr) == (0, "")

    supervisor = supervisor_of(int(result.stdout))
    gate.write_text("go\n")
    wait_for(lambda: has_ended(supervisor))
    [file] = saved.iterdir()
    assert first_function(*parse_reports(file.read_text())) == "first_fault"


def test_the_report_of_a_survivor_reaches_a_reader_who_is_still_there():
    script = f"exec 3<&0; (read go <&3; exec {program('endings')} fault) &"
    with started([INQUEST, "run", "--format=json", "--", "sh", "-c", script], stdin=subprocess.PIPE,
                 stderr=subprocess.PIPE) as process:
        assert process.wait(PATIENCE) == 0
        [report] = parse_reports(process.communicate("\n", PATIENCE)[1])
    assert first_function(report) == "first_fault"


@SHAPES
def test_the_caller_waits_for_a_report_that_is_under_way(tmp_path, run):
    script = f"{program('endings')} fault & until [ -e begun ]; do sleep 0.02; done"
    flags = ["--exec", "touch begun; sleep 0.3; touch ended", "--delivery-timeout=10m"]
    with started([*run[:-1], *flags, "--", "sh", "-c", script], cwd=tmp_path,
                 stderr=subprocess.DEVNULL) as process:
        assert process.wait(PATIENCE) == 0 and (tmp_path / "ended").exists()


@SHAPES
def test_the_command_runs_on_when_the_supervisor_is_killed(run):
    with playing("polls", run) as process:
        [command] = [process.pid] if run == RUN else children_of(process.pid)[-2:-1]
        os.kill(supervisor_of(command), signal.SIGKILL)
        wait_for(lambda: status_of(command, "TracerPid") == "0")
        assert finish(process) == ("1\n", 0)


def test_timeout_still_ends_the_command_when_the_supervisor_is_killed():
    script = "kill -KILL $(sed -n 's/^TracerPid://p' /proc/$$/status); exec sleep 600"
    assert execute([INQUEST, "run", "--timeout=0.5", "--", "sh", "-c", script]).returncode == 124


@needs_root
@SHAPES
def test_sigkill_ends_a_command_that_has_changed_its_user(run):
    command = [*run, *as_user(NOBODY), "sh", "-c", "echo $$; exec sleep 600"]
    with started(command, stderr=subprocess.DEVNULL) as process:
        pid = int(process.stdout.readline())
        process.kill()
        wait_for(lambda: has_ended(pid))


def test_timeout_fires_while_the_command_is_stopped(tmp_path):
    result, [report] = run_reports(["sh", "-c", "kill -STOP $$"], tmp_path, "--timeout=1s")
    assert (result.returncode, report["source"]["trigger"]) == (124, "timeout")


@SHAPES
def test_a_stopped_command_does_not_freeze_its_tree(run):
    script = "exec 3<&0; (read go <&3; /bin/echo forked; exit) & echo ready; kill -STOP $$"
    with started([*run, "sh", "-c", script], stdin=subprocess.PIPE,
                 stderr=subprocess.DEVNULL) as process:
        wait_until_ready(process)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        print(file=process.stdin, flush=True)
        assert process.stdout.readline() == "forked\n"


@SHAPES
def test_a_crash_under_an_inquest_within_the_tree_is_reported_by_that_alone(tmp_path, run):
    inner = [*run[:-1], "--format=json", "--", program("endings"), "fault"]
    result, outer_reports = run_reports([*IN_A_CHILD, *inner], tmp_path)
    assert (result.returncode, outer_reports) == (128 + signal.SIGSEGV, [])
    assert first_function(*parse_reports(result.stderr.splitlines()[0])) == "first_fault"


def test_a_relay_stands_for_its_command_in_attach():
    with playing("reads", RELAYED_RUN) as process:
        assert attach_report(process.pid)["process"]["name"] == "waits"
        assert finish(process) == ("read\n", 0)


def test_askers_that_say_nothing_keep_nobody_out():
    with playing("reads", RUN) as process:
        namespace = Path("/proc/self/ns/pid").stat().st_ino
        silent = [socket.socket(socket.AF_UNIX) for _ in range(40)]
        for asker in silent:
            asker.connect(f"\0inquest/1/{namespace}/{supervisor_of(process.pid)}")
        assert silent[0].recv(1) == b""
        wait_for_state(process.pid, "S")
        assert "notes" not in attach_report(process.pid) and finish(process) == ("read\n", 0)
        for asker in silent:
            asker.close()


def test_a_large_tree_loses_no_event(tmp_path):
    result, [report] = run_reports([program("endings"), "crowd"], tmp_path)
    assert (result.returncode, result.stdout) == (-signal.SIGSEGV, "3000 signals, 300 children\n")
    assert first_function(report) == "first_fault"


@SHAPES
def test_no_room_for_pending_signals_is_no_obstacle(run):
    result = execute(["prlimit", "--sigpending=0", *run, "sh", "-c", "kill -SEGV $$"])
    assert result.returncode == -signal.SIGSEGV
    assert "Stack, innermost first" in result.stderr and "unwatched" not in result.stderr


@pytest.mark.parametrize("redirection, path", [("", "/dev/stdout"), (">>out", "/dev/stdout"),
                                               ("5>&1 >/dev/null", "/dev/fd/5")])
def test_the_termination_log_may_be_one_of_the_commands_streams(tmp_path, redirection, path):
    command = [INQUEST, "run", f"--termination-log={path}", "--", "sh", "-c",
               f"echo before >>{path}; kill -SEGV $$"]
    script = f'"$@" {redirection}; echo after >>out; cat out'
    lines = execute(["sh", "-c", script, "sh", *command], cwd=tmp_path).stdout.splitlines()
    assert (lines[0], lines[-1]) == ("before", "after") and "Segmentation fault" in lines[1]
