"""Under real systemd, a service behaves with `inquest run` in front as it does alone."""

import pytest

from support import failing_thread, functions

RUN = "/usr/local/bin/inquest run --save /srv/saved"
NOTIFY = ["Type=notify", "User=user"]


def start(guest, settings, command="service", flags="", dumps_core=False):
    if not dumps_core:
        guest.dump_no_cores()
    guest.install_program("supervise/service.c")
    lines = ["[Service]", "TimeoutSec=infinity", f"ExecStart={RUN} {flags} -- {command}", *settings]
    guest.add_unit("app.service", "\n".join(lines))
    guest.run("systemctl start app")


def await_journal(guest, words):
    guest.wait_until(f"journalctl --output=cat --unit=app | grep '{words}'")


def main_pid(guest):
    return guest.unit_property("app", "MainPID")


def assert_crash_is_reported_and_restarts(guest):
    await_journal(guest, f"^pid {main_pid(guest)},")
    guest.run(f"kill -USR1 {main_pid(guest)}")
    guest.wait_until("systemctl show --property=NRestarts app | grep =1")
    [report] = guest.reports("saved/*")
    assert functions(failing_thread(report))[0] == "first_fault"
    assert "status=11/SEGV" in guest.journal("app")
    assert "Null dereference in first_fault" in guest.journal("app")


def test_the_watchdog_is_fed_and_the_socket_arrives(guest):
    guest.add_unit("app.socket", "[Socket]\nListenStream=/run/app.socket")
    start(guest, [*NOTIFY, "WatchdogSec=5min", "[Unit]", "Requires=app.socket", "After=app.socket"])
    await_journal(guest, f"pid {main_pid(guest)}, sockets 1, watchdog 1")
    fed = guest.unit_property("app", "WatchdogTimestampMonotonic")
    guest.wait_until(f"systemctl show --property=WatchdogTimestampMonotonic app | grep -v ={fed}")


def test_a_crash_after_mainpid_is_a_failure(guest):
    start(guest, [*NOTIFY, "Restart=on-failure"], "service mainpid", dumps_core=True)
    assert_crash_is_reported_and_restarts(guest)


@pytest.mark.parametrize("flags", ["", "--timeout=1h"], ids=["in-place", "relayed"])
def test_a_stop_is_one_sigterm_and_leaves_nothing(guest, flags):
    start(guest, ["User=user"], flags=flags)
    await_journal(guest, "^pid")
    guest.run("systemctl stop app")
    await_journal(guest, "SIGTERM came")
    assert "SIGTERM came 1 times" in guest.journal("app")
    assert guest.unit_property("app", "Result") == "success" and guest.reports("saved/*") == []
    guest.run("test ! -e /sys/fs/cgroup/system.slice/app.service")


@pytest.mark.parametrize("settings", [[], ["User=user", "PIDFile=/srv/app.pid"]],
                         ids=["guessed", "pid-file"])
def test_a_forking_daemon_stays_watched_and_is_the_main_process(guest, settings):
    start(guest, ["Type=forking", "Restart=on-failure", *settings], "service forking")
    assert_crash_is_reported_and_restarts(guest)
    assert "PIDFile=" not in guest.journal("app")


def test_a_users_forking_daemon_is_watched_and_told_to_have_a_pid_file(guest):
    start(guest, ["Type=forking", "User=user"], "service forking")
    await_journal(guest, "give it a PIDFile=")
    await_journal(guest, "^pid")
    guest.run("kill -USR1 $(journalctl -o cat -u app | sed -n 's/^pid \\([0-9]*\\).*/\\1/p')")
    await_journal(guest, "Null dereference in first_fault")


def test_the_report_is_out_before_the_control_group_is_killed(guest):
    start(guest, [*NOTIFY, "Restart=on-failure", "KillSignal=SIGKILL"],
          flags="--delivery-timeout=5m --exec 'sleep 2; touch /srv/delivered'")
    assert_crash_is_reported_and_restarts(guest)
    guest.run("test -e delivered")


def test_a_service_that_may_not_be_traced_still_starts(guest):
    start(guest, [*NOTIFY, "SystemCallFilter=@system-service"])
    await_journal(guest, f"^pid {main_pid(guest)},")
    assert "SystemCallFilter=ptrace" in guest.journal("app")


def test_a_hardened_service_is_watched(guest):
    hardening = ["DynamicUser=yes", "ReadWritePaths=/srv", "ProtectProc=invisible",
                 "MemoryDenyWriteExecute=yes", "CapabilityBoundingSet=",
                 "SystemCallFilter=@system-service ptrace"]
    start(guest, ["Type=notify", "Restart=on-failure", *hardening])
    assert_crash_is_reported_and_restarts(guest)


def causes(guest):
    return [report["diagnosis"]["cause"] for report in guest.reports("saved/*")]


def test_an_oom_kill_is_never_a_plain_sigkill(guest):
    """The supervisor races with the kernel, which empties the victim. Hence the many rounds."""
    guest.install_program("production/trouble.c")
    lines = ["[Unit]", "StartLimitIntervalSec=0", "[Service]", "MemoryMax=100M",
             f"ExecStart={RUN} -- trouble hoard", "User=user"]
    guest.add_unit("app.service", "\n".join(lines))
    for _ in range(12):
        guest.run("systemctl start --wait app", check=False)
    assert causes(guest) == ["out-of-memory"] * 12


def test_a_privileged_supervisor_outlives_a_group_that_is_killed_as_one(guest):
    guest.install_program("production/trouble.c")
    guest.run(f"""group=/sys/fs/cgroup/app; mkdir $group
                  echo 100M >$group/memory.max; echo 1 >$group/memory.oom.group
                  (echo 0 >$group/cgroup.procs; exec choom -n 0 -- {RUN} -- trouble hoard) || :""")
    assert causes(guest) == ["out-of-memory"]
