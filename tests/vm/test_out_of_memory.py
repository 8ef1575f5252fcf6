"""Control groups v2 run out of memory, also where the kernel or systemd then kills inquest too."""

import pytest

from guest import AS_USER, IN_CONTAINER
from support import failing_thread, functions, parse_reports

RUN = "inquest run --deadline=4m --format=json --save=/srv/out/saved --termination-log=/srv/out/log"
GROUP = "/sys/fs/cgroup/app"
ENTER = f"""sh -c 'echo $$ >{GROUP}/cgroup.procs; exec "$@"' sh"""


@pytest.fixture(autouse=True)
def programs(guest):
    guest.install_program("production/appetite.c")
    guest.install_program("production/orders.py")
    guest.run("install -d -m 777 out")


def make_group(guest, kills_all=False):
    guest.run(f"mkdir {GROUP}; echo 100M >{GROUP}/memory.max; "
              f"echo {int(kills_all)} >{GROUP}/memory.oom.group")


def play(guest, command):
    """Returns once the group is empty."""
    result = guest.run(command, check=False)
    guest.wait_until("! pgrep -x inquest-tracer --runstates=R,S,D")
    return result


def assert_only_the_warning_is_left(guest, function):
    [report] = guest.reports("out/saved/*")
    assert report["warning"] and "oom_killed" not in report["surroundings"]["memory"]
    assert function in functions(failing_thread(report))
    assert report["surroundings"]["memory"]["growth"]["bytes_per_second"] > 0
    log = guest.output("cat out/log")
    assert log.startswith(f"Warning: Nearly out of memory in {function} ") and "100 MiB" in log
    assert guest.output("inquest explain out/saved/*").startswith("WARNING")


def only_kill(guest):
    [report] = guest.reports("out/saved/*")
    assert report["surroundings"]["memory"]["oom_killed"] and "warning" not in report
    assert guest.output("cat out/log").startswith(report["diagnosis"]["title"])
    return report


@pytest.mark.parametrize("command, kills_all", [
    (f"{ENTER} {AS_USER} {RUN} --", False), (f"{RUN} -- {ENTER}", False),
    (f"{RUN} -- {ENTER}", True), (f"{ENTER} {RUN} --", True)],
    ids=["inside", "outside", "outside_a_group_that_dies", "exempt_in_a_group_that_dies"])
def test_the_kill_names_the_code_that_was_allocating(guest, command, kills_all):
    make_group(guest, kills_all)
    result = play(guest, f"{command} python3 /usr/local/bin/orders.py")
    report = only_kill(guest)
    assert result.returncode in (-9, 137)
    assert parse_reports(result.stderr.split("\n")[0]) == [report]
    assert report["diagnosis"]["title"] == "Out of memory in remember"
    assert report["surroundings"]["memory"]["growth"]["pid"] == report["process"]["pid"]


def test_the_warning_is_there_when_the_whole_group_has_died(guest):
    make_group(guest, kills_all=True)
    play(guest, f"{ENTER} {AS_USER} {RUN} -- python3 /usr/local/bin/orders.py")
    assert_only_the_warning_is_left(guest, "remember")


@pytest.mark.parametrize("kills_all", [False, True])
def test_of_several_processes_the_one_that_grew_is_named(guest, kills_all):
    make_group(guest, kills_all)
    play(guest, f"{ENTER} {AS_USER} {RUN} -- appetite has-a-leaking-child 56")
    [report] = guest.reports("out/saved/*")
    grower = report["surroundings"]["memory"]["growth"]["pid"]
    assert (report["process"]["pid"] == grower) == kills_all == ("warning" in report)
    assert "remember_order" in functions(failing_thread(report))


def test_swap_is_room_too(guest):
    make_group(guest, kills_all=True)
    guest.run(f"fallocate --length=200M swap; chmod 600 swap; mkswap swap; swapon swap; "
              f"echo 60M >{GROUP}/memory.swap.max")
    play(guest, f"{ENTER} {AS_USER} {RUN} -- appetite leaks 300")
    assert_only_the_warning_is_left(guest, "remember_order")
    [report] = guest.reports("out/saved/*")
    assert report["surroundings"]["memory"]["growth"]["after"] > 100 << 20


def test_programs_that_only_come_near_the_limit_get_no_report(guest):
    make_group(guest, kills_all=True)
    for command, most_looks in [("appetite sits 88", 3), ("appetite comes-and-goes 75", 1),
                                ("dd if=/dev/zero of=out/file bs=1M count=300 conv=fsync", 0)]:
        result = guest.run(f"{ENTER} {AS_USER} {RUN} --debug -- {command}")
        assert min(most_looks, 1) <= result.stderr.count("is looked at") <= most_looks
        assert guest.reports("out/saved/*") == [] and guest.output("cat out/log") == ""
    assert int(guest.output(f"awk '/^max/ {{print $2}}' {GROUP}/memory.events")) > 0


@pytest.mark.parametrize("policy", ["kill", "stop"])
def test_under_systemd(guest, policy):
    guest.add_unit("app.service", f"[Service]\nUser=user\nMemoryMax=100M\nOOMPolicy={policy}\n"
                                  f"ExecStart={RUN} -- appetite leaks 200")
    guest.run("systemctl start app")
    guest.wait_until("systemctl is-failed app")
    assert guest.unit_property("app", "Result") == "oom-kill"
    if policy == "kill":
        assert_only_the_warning_is_left(guest, "remember_order")
    else:
        assert only_kill(guest)["diagnosis"]["title"] == "Out of memory in remember_order"


@pytest.mark.parametrize("kills_all", [False, True])
def test_as_pid_1_of_a_container(guest, kills_all):
    play(guest, f"{IN_CONTAINER} --user=1000 --cap-drop=all --volume=/srv/out:/srv/out "
                f"--memory=100m --cgroup-conf=memory.oom.group={int(kills_all)} base "
                f"{RUN} -- python3 /usr/local/bin/orders.py")
    if kills_all:
        assert_only_the_warning_is_left(guest, "remember")
    else:
        assert only_kill(guest)["diagnosis"]["title"] == "Out of memory in remember"


def test_attach_waits_for_it_too(guest):
    make_group(guest, kills_all=True)
    pid = guest.output(f"{ENTER} sh -c 'kill -STOP $$; exec appetite leaks 200' & echo $!")
    guest.wait_until(f"grep 'State:.T' /proc/{pid}/status")
    guest.run(f"inquest attach --wait --deadline=4m --format=json {pid} >report &")
    guest.wait_until(f"grep 'TracerPid:.[1-9]' /proc/{pid}/status && kill -CONT {pid}")
    guest.wait_until("! pgrep -x inquest")
    [report] = guest.reports("report")
    assert report["diagnosis"]["title"] == "Out of memory in remember_order"
