"""A control group of version 1 runs out of memory, or only seems about to. See also tests/vm."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from processes import finish, public_folder, status_of, wait_for
from support import (HAS_GIL, INQUEST, PROGRAMS, SANITIZED, compile_program, execute,
                     failing_thread, functions, inquest, parse_reports, require_of_python, started,
                     wait_until_ready)

MIB = 1 << 20
RUN = [INQUEST, "run", "--format=json", "--save=saved", "--termination-log=log"]


@pytest.fixture(scope="module")
def appetite():
    return compile_program("production/appetite.c", public_folder() / "appetite")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def group():
    """A control group of 96 MiB, below the one that the tests run in."""
    groups = dict(line.split(":")[1:] for line in Path("/proc/self/cgroup").read_text().split())
    folder = Path(f"/sys/fs/cgroup/memory{groups.get('memory', '/none')}/inquest-{os.getpid()}")
    try:
        folder.mkdir()
    except OSError:
        pytest.skip("needs to make a memory group of version 1")
    (folder / "memory.limit_in_bytes").write_text(str(96 * MIB))
    (folder / "memory.swappiness").write_text("0")
    yield folder
    wait_for(lambda: not (folder / "tasks").read_text())
    folder.rmdir()


def inside(group, *command):
    return ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', group, *command]


@pytest.fixture
def shared(group):
    """The start of a command that runs under an inquest in the same group."""
    if SANITIZED:
        pytest.skip("AddressSanitizer needs more memory than the group has")
    return inside(group, *RUN)


@pytest.fixture(params=["inside", "outside"])
def run(request, group):
    if request.param == "inside":
        return [*request.getfixturevalue("shared"), "--"]
    return [*RUN, "--", *inside(group)]


def saved():
    return [report for file in Path().glob("saved/*.json")
            for report in parse_reports(file.read_text())]


def causes(stderr):
    lines = [line for line in stderr.splitlines() if line.startswith("{")]
    return [report["diagnosis"]["cause"] for report in parse_reports("\n".join(lines))]


def killed(command):
    """Its one report, which has taken the place of any warning."""
    result = execute(command)
    [report] = parse_reports(result.stderr)
    assert result.returncode == -signal.SIGKILL and saved() == [report]
    assert Path("log").read_text().startswith(report["diagnosis"]["title"])
    assert (report["diagnosis"]["cause"], report["diagnosis"]["confidence"]) == (
        "out-of-memory", "certain")
    return report


@pytest.mark.parametrize("scene", ["leaks", "leaks-in-a-thread"])
def test_the_kill_names_the_code_that_was_allocating(run, appetite, scene):
    report = killed([*run, appetite, scene, 200])
    memory = report["surroundings"]["memory"]
    growth = memory["growth"]
    assert memory["oom_killed"] and memory["group_limit_hit"] and memory["limit"] == 96 * MIB
    assert report["diagnosis"]["title"] == "Out of memory in remember_order"
    assert report["process"]["command"][1:] == [scene, "200"]
    assert growth["pid"] == report["process"]["pid"]
    assert growth["before"] < 70 * MIB < 85 * MIB < growth["after"]
    assert growth["bytes_per_second"] < 130 * MIB, "it sleeps 0.5 ms for each 64 KiB"


def test_a_small_request_on_the_side_is_not_taken_for_the_growth(shared, appetite):
    report = killed([*shared, "--", appetite, "fills-and-takes-notes", 200])
    assert report["surroundings"]["memory"]["growth"].get("allocating") != "read"


def test_so_it_does_in_python(shared, python):
    require_of_python(python, "requests to catch: mimalloc fills what it has reserved", HAS_GIL)
    report = killed([*shared, "--", python, PROGRAMS / "production" / "orders.py"])
    assert report["diagnosis"]["title"] == "Out of memory in remember"
    assert "orders.py:9" in report["diagnosis"]["next_steps"][0]


@pytest.mark.slow
@pytest.mark.parametrize("collector", ["-XX:+UseSerialGC", "-XX:+UseG1GC"])
def test_and_in_a_jvm_whose_heap_may_outgrow_the_group(shared, java, collector):
    execute([Path(java).resolve().with_name("javac"), "-d", ".", PROGRAMS / "java" / "Hoard.java"])
    report = killed([*shared, "--", java, "-Xmx400m", collector, "probe.Hoard", "medium"])
    assert report["diagnosis"]["title"] == "Out of memory in probe.Hoard.keep"


def test_the_process_that_grew_is_told_from_the_one_that_was_killed(run, appetite):
    report = killed([*run, appetite, "has-a-leaking-child", 56])
    grower, thread = report["surroundings"]["memory"]["growth"]["pid"], failing_thread(report)
    assert grower == thread["pid"] != report["process"]["pid"]
    assert "remember_order" in functions(thread)
    assert report["diagnosis"]["title"].endswith("grew in remember_order")


@pytest.mark.slow
def test_a_worker_that_is_restarted_is_caught_again(shared, appetite):
    result = execute([*shared, "--", "sh", "-c", '"$0" leaks 200; "$0" leaks 200; true', appetite])
    assert result.returncode == 0
    assert [report["diagnosis"]["title"] for report in saved()] == [
        "Out of memory in remember_order"] * 2


def test_a_program_that_sits_near_its_limit_is_left_alone_and_its_warning_goes(shared, appetite):
    Path("log").write_text("an earlier crash\n")
    with started([*shared, "--", appetite, "sits", 80], stdin=subprocess.PIPE,
                 stderr=subprocess.STDOUT) as process:
        wait_until_ready(process)
        wait_for(lambda: Path("saved").exists() and not list(Path("saved").iterdir()))
        sleeps = status_of(process.pid, "voluntary_ctxt_switches")
        assert Path("log").read_text() == "an earlier crash\n"
        assert inquest("run", "--", "sleep", 0.3).returncode == 0
        assert status_of(process.pid, "voluntary_ctxt_switches") == sleeps
        assert finish(process) == ("", 0)


@pytest.mark.slow
def test_a_pause_at_the_very_end_does_not_cost_the_warning(shared, appetite):
    with started([*shared, "--", appetite, "sits", 89], stdin=subprocess.PIPE) as process:
        wait_until_ready(process)
        time.sleep(4)  # twice the term in which it would otherwise lapse
        assert [report["warning"] for report in saved()] == [True]
        assert finish(process) == ("", 0) and saved() == []


def test_one_that_comes_near_it_again_and_again_is_not_stopped_each_time(shared, appetite):
    result = execute([*shared, "--debug", "--", appetite, "comes-and-goes", 72])
    assert result.returncode == 0 and result.stderr.count("is looked at") == 1
    assert (causes(result.stderr), saved(), Path("log").read_text()) == ([], [], "")


def test_a_neighbours_death_leaves_no_warning_behind(shared, appetite, group):
    Path("log").touch()
    with started([*shared, "--", appetite, "sits", 1], stdin=subprocess.PIPE,
                 stderr=subprocess.STDOUT) as process:
        wait_until_ready(process)
        execute(inside(group, appetite, "leaks", 200))
        assert finish(process) == ("", 0)
    assert saved() == [] and Path("log").read_text() == ""


def test_page_cache_is_no_growth(shared, group):
    """It writes until the group is full, since the machine may drop the cache meanwhile."""
    fill = (f"until grep -qvx 0 {group}/memory.failcnt; do "
            "dd if=/dev/zero of=file bs=1M count=150 oflag=dsync status=none && rm file || exit\n"
            "done")
    result = execute([*shared, "--debug", "--", "sh", "-c", fill])
    assert result.returncode == 0 and "the limit is 96 MiB" in result.stderr
    assert "is looked at" not in result.stderr and not Path("saved").exists()


@pytest.mark.slow
def test_a_second_kill_in_a_group_that_stays_full_has_its_own_growth(appetite, group):
    leak = 'choom -n 1000 "$0" leaks 200 2>/dev/null'
    script = f'exec 3<&0; "$0" sits 68 <&3 | {{ read ready; {leak}; sleep 5; {leak}; echo ready; }}'
    with started([*RUN, "--", *inside(group, "sh", "-c", script, appetite)], stdin=subprocess.PIPE,
                 stderr=subprocess.DEVNULL) as process:
        wait_until_ready(process)
        finish(process)
    growers = {report["process"]["pid"]: report["surroundings"]["memory"]["growth"].get("pid")
               for report in saved()}
    assert len(growers) == 2 and all(victim == grower for victim, grower in growers.items())


def test_a_later_sigkill_is_not_laid_at_the_oom_killers_door(appetite, group):
    script = inside(group, "sh", "-c", '"$0" sits 200; kill -KILL $$', appetite)
    assert causes(execute([*RUN, "--", *script]).stderr) == ["out-of-memory", "killed"]


def test_nor_is_one_after_a_neighbour_was_killed(appetite, group):
    script = inside(group, "sh", "-c", "echo ready; read line; kill -KILL $$")
    with started([*RUN, "--", *script], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        wait_until_ready(run)
        execute(inside(group, appetite, "sits", 200))
        _, errors = run.communicate("")
    assert causes(errors) == ["killed"]
