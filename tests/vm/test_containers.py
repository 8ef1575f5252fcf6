"""inquest in a podman container with the default seccomp profile, and looking into one."""

import signal

import pytest

from guest import AS_USER, IN_CONTAINER
from support import failing_thread, functions, parse_reports


@pytest.mark.parametrize("options, prefix", [
    ("--user=1000 --cap-drop=all --security-opt=no-new-privileges --read-only", ""),
    ("", AS_USER)], ids=["confined", "root_hands_over_to_a_user"])
def test_a_crash_is_reported_whole_from_pid_1(guest, options, prefix):
    guest.install_program("capture/faults.c")
    result = guest.run(f"{IN_CONTAINER} {options} base "
                       f"inquest run --format=json -- {prefix} faults null_read", check=False)
    assert result.returncode == 128 + signal.SIGSEGV
    [report] = parse_reports(result.stderr)
    assert functions(failing_thread(report))[:3] == ["load", "null_read", "main"]


def test_the_limit_of_a_container_is_named_when_it_runs_out_of_memory(guest):
    guest.install_program("production/trouble.c")
    result = guest.run(f"{IN_CONTAINER} --memory=100m base inquest run --format=json -- "
                       "trouble hoard", check=False)
    report = parse_reports(result.stderr)[-1]
    assert report["diagnosis"]["cause"] == "out-of-memory"
    assert "100 MiB" in str(report["diagnosis"])


def test_attach_from_outside_uses_the_libraries_and_thread_ids_inside(guest):
    guest.install_program("capture/hangs.c")
    guest.run(f"{IN_CONTAINER} --detach --name=stuck --user=1000 base hangs mutexes")
    guest.wait_until("podman logs stuck | grep ready")
    pid = guest.output("pgrep -x hangs")
    guest.wait_until(f"! grep -v ') S ' /proc/{pid}/task/*/stat")
    [report] = parse_reports(guest.output(f"inquest attach --format=json {pid}"))
    assert len(report["diagnosis"]["cycle"]) == 2
    assert "pthread_mutex_lock" in str(functions(failing_thread(report)))

    refused = guest.run("podman exec stuck inquest attach 1", check=False)
    assert refused.returncode == 2 and "SYS_PTRACE" in refused.stderr
