"""Under each of Yama's limits on ptrace, inquest works or says truly why it cannot."""

import signal

import pytest

from guest import AS_USER
from support import failing_thread, functions, parse_reports


def set_scope(guest, scope):
    guest.run(f"echo {scope} >/proc/sys/kernel/yama/ptrace_scope")


def start_deadlock(guest, prefix=""):
    """Returns the pid of a user's process."""
    guest.install_program("capture/hangs.c")
    guest.run(f"{AS_USER} {prefix} hangs mutexes >said &")
    pid = guest.wait_until("grep -x '[0-9]*' said")
    guest.wait_until(f"! grep -v ') S ' /proc/{pid}/task/*/stat")
    return pid


def cause_found(guest, pid, prefix=""):
    [report] = parse_reports(guest.output(f"{prefix} inquest attach --format=json {pid}"))
    return report["diagnosis"]["cause"]


def test_run_needs_no_privilege_to_follow_a_grandchild(guest):
    guest.install_program("capture/faults.c")
    guest.run(f"{AS_USER} inquest run --save saved -- sh -c 'sh -c \"faults null_read; :\"; :'")
    [report] = guest.reports("saved/*")
    assert functions(failing_thread(report))[:3] == ["load", "null_read", "main"]


def test_a_user_can_attach_to_what_is_under_run(guest):
    assert cause_found(guest, start_deadlock(guest, "inquest run --"), AS_USER) == "deadlock"


def test_a_refused_attach_names_the_setting(guest):
    pid = start_deadlock(guest)
    for scope in (1, 2, 3):
        set_scope(guest, scope)
        refused = guest.run(f"{AS_USER} inquest attach {pid}", check=False)
        assert refused.returncode == 2 and "ptrace_scope" in refused.stderr
        if scope < 3:
            assert cause_found(guest, pid) == "deadlock"
    assert "ptrace_scope" in guest.run(f"inquest attach {pid}", check=False).stderr


@pytest.mark.parametrize("scope, prefix", [(2, AS_USER), (3, "")], ids=["user", "root"])
def test_a_command_that_cannot_be_watched_runs_and_its_death_is_reported(guest, scope, prefix):
    guest.install_program("capture/faults.c")
    set_scope(guest, scope)
    result = guest.run(f"{prefix} inquest run --save saved -- faults null_read || echo $?")
    assert int(result.stdout) == 128 + signal.SIGSEGV
    assert "ptrace_scope" in result.stderr
    [report] = guest.reports("saved/*")
    assert report["signal"]["name"] == "SIGSEGV"
