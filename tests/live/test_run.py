"""What `inquest run` reports, and that nothing which goes wrong in it reaches the command."""

import os
import shutil
import signal
import subprocess

import pytest

from processes import (FAULTY_INQUEST, IN_A_CHILD, NEW_PID_NAMESPACE, NO_LEAK_CHECK, RUN, as_user,
                       children_of, finish, needs_root, playing, program, public_folder,
                       public_inquest, require_namespaces, supervisor_of, wait_for)
from support import (INQUEST, PATIENCE, SANITIZED, compile_program, execute, failing_thread,
                     functions, inquest, missing, parse_reports, run_reports, started)

JSON_RUN = [INQUEST, "run", "--format=json", "--"]
NOBODY = 65534
ANALYSIS_STAGES = ["target", "prepare", "unwind", "runtimes", "process", "surroundings",
                   "symbolize"]
PUBLISHING_STAGES = ["diagnose", "fingerprint", "output", "deliver"]


def assert_shows_first_fault(report):
    assert report["signal"]["name"] == "SIGSEGV" and report["signal"]["address"] == "0x0"
    assert functions(failing_thread(report))[0] == "first_fault"


@pytest.mark.parametrize("scene, status", [
    ("fault", -signal.SIGSEGV), ("handler-exits", signal.SIGSEGV),
    ("threads-at-once", -signal.SIGSEGV), ("main-thread-gone", -signal.SIGSEGV)])
def test_the_fault_that_began_it_is_reported_once(tmp_path, scene, status):
    result, [report] = run_reports([program("endings"), scene], tmp_path)
    assert (result.returncode, result.stderr) == (status, "")
    assert_shows_first_fault(report)


@pytest.mark.parametrize("call", ["ctypes.string_at(0)", "os.abort()"])
def test_a_launcher_that_raises_its_childs_signal_is_no_second_crash(tmp_path, python, call):
    command = ["timeout", "10m", "timeout", "10m", python, "-c", f"import ctypes, os; {call}"]
    result, [report] = run_reports(command, tmp_path)
    assert result.returncode < 0 and report["process"]["name"].startswith("python")


def test_a_parent_that_aborts_after_its_child_is_a_second_crash(tmp_path, python):
    script = "import os\nos.fork() and os.wait()\nos.abort()"
    assert len(run_reports([python, "-c", script], tmp_path)[1]) == 2


def test_so_is_one_without_symbols_that_aborts_at_once(tmp_path):
    stripped = compile_program("supervise/endings.c", tmp_path / "stripped", "-static", "-s")
    assert len(run_reports([stripped, "aborts-after-child"], tmp_path)[1]) == 2


def test_a_launcher_that_sends_its_childs_sigabrt_with_kill_is_none(tmp_path):
    script = f"{program('endings')} aborts; kill -ABRT $$"
    _, [report] = run_reports(["sh", "-c", script], tmp_path)
    assert report["process"]["name"] == "endings"


@pytest.mark.slow
def test_the_same_signal_long_after_is_the_parents_own(tmp_path):
    script = f"{program('endings')} fault; sleep 11; kill -SEGV $$"
    assert len(run_reports(["sh", "-c", script], tmp_path)[1]) == 2


def test_a_deadline_that_passes_during_delivery_makes_no_second_report(tmp_path):
    flags = ["--deadline=1s", "--delivery-timeout=10m", "--exec=echo >>calls; sleep 1.2"]
    result, reports = run_reports([program("endings"), "fault"], tmp_path, *flags)
    assert (len(reports), (tmp_path / "calls").read_text(), result.stderr) == (1, "\n", "")


def test_deliveries_that_stall_hold_up_no_analysis(tmp_path):
    until_all_have_begun = "echo >>calls; until [ $(wc -l <calls) = 8 ]; do sleep 0.1; done"
    script = f"for each in $(seq 8); do {program('endings')} fault & done; wait"
    _, reports = run_reports(["sh", "-c", script], tmp_path, "--exec", until_all_have_begun,
                             "--deadline=10m", "--delivery-timeout=10m")
    assert len(reports) == 8
    for report in reports:
        assert_shows_first_fault(report)


def test_faults_that_are_survived_are_no_crash():
    result = execute([*RUN, program("endings"), "survives"])
    assert (result.returncode, result.stderr) == (3, "")


def test_the_report_comes_before_the_parent_goes_on():
    result = execute([*RUN, "sh", "-c", f"{program('endings')} fault; echo after >&2"])
    assert result.returncode == 0
    assert result.stderr.index("first_fault") < result.stderr.index("after\n")


def test_200_children_crash_at_once(tmp_path):
    result, reports = run_reports([program("endings"), "children-at-once"], tmp_path,
                                  "--deadline=10m")
    assert (result.returncode, result.stdout) == (0, "200\n")
    assert len({report["process"]["pid"] for report in reports}) == len(reports) == 200
    for report in reports:
        assert_shows_first_fault(report)


def test_workers_are_few_and_a_long_queue_gets_short_reports():
    command = [FAULTY_INQUEST, "run", "--format=json", "--deadline=1s", "--output=/dev/stdout",
               "--", program("endings"), "children-at-once"]
    with started(command, env={**os.environ, "INQUEST_TEST_FAULT": "stall:target"}) as run:
        supervisor = supervisor_of(run.pid)
        assert len(wait_for(lambda: children_of(supervisor))) <= 4
        lines = run.communicate(timeout=PATIENCE)[0].splitlines()
    assert sum("SIGSEGV" in line for line in lines) == 200 and "200" in lines


@pytest.mark.parametrize("number", [signal.SIGUSR2, signal.SIGABRT])
def test_a_signal_from_outside_names_its_sender(number):
    with playing("reads", JSON_RUN, stderr=subprocess.PIPE) as run:
        run.send_signal(number)
        [report] = parse_reports(run.stderr.read())
        assert run.wait() == -number
    assert report["signal"]["sender_pid"] == os.getpid()
    assert report["diagnosis"]["cause"] == "killed"


def test_sigkill_of_the_command_is_reported():
    with playing("reads", JSON_RUN, stderr=subprocess.PIPE) as run:
        run.kill()
        [report] = parse_reports(run.stderr.read())
    assert (report["signal"]["name"], report["diagnosis"]["cause"]) == ("SIGKILL", "killed")


@pytest.mark.parametrize("script", [
    "kill -TERM $$", "kill -INT $$", "kill -HUP $$", "yes | head -1",
    "sleep 60 & kill -KILL $!; wait", "sleep 60 & kill -USR1 $!; wait"])
def test_ordinary_endings_are_no_incident(tmp_path, script):
    assert run_reports(["sh", "-c", script], tmp_path)[1] == []


def run_with_fault(folder, kind, stage):
    deadline = "--deadline=1s" if kind == "stall" else "--deadline=2m"
    script = f"{program('endings')} fault; echo $?; exit 7"
    output = folder / "reports.jsonl"
    result = execute([FAULTY_INQUEST, "run", "--format=json", "--output", output, deadline,
                      "--delivery-timeout=1s", "--", "sh", "-c", script],
                     cwd=folder, env={"INQUEST_TEST_FAULT": f"{kind}:{stage}"})
    assert (result.returncode, result.stdout) == (7, "139\n")
    return result, parse_reports(output.read_text())


def test_the_released_program_cannot_be_told_to_fail():
    assert b"INQUEST_TEST_FAULT" not in INQUEST.read_bytes()


FAILURES = [("crash", "crashed"), ("stall", "deadline"), ("memory", "out of memory")]


@pytest.mark.parametrize("stage", ANALYSIS_STAGES)
@pytest.mark.parametrize("kind, words", FAILURES)
def test_a_failed_analysis_gives_a_short_report(tmp_path, kind, words, stage):
    _, [report] = run_with_fault(tmp_path, kind, stage)
    assert report["signal"]["name"] == "SIGSEGV" and "threads" not in report
    assert report["process"]["command"][1] == "fault"
    assert any(words in note for note in report["notes"])


@pytest.mark.parametrize("stage", PUBLISHING_STAGES)
@pytest.mark.parametrize("kind, words", FAILURES)
def test_failed_publishing_gives_one_line(tmp_path, kind, words, stage):
    result, _ = run_with_fault(tmp_path, kind, stage)
    [line] = [line for line in result.stderr.splitlines() if "died of SIGSEGV" in line]
    assert "endings" in line and words in line


def test_a_closed_error_pipe_does_not_reach_the_command():
    script = f"exec 2>/dev/null; read go; {program('endings')} fault; sleep 0.1; echo alive"
    with started([*RUN, "sh", "-c", script], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stderr.close()
        run.stderr = None
        assert finish(run) == ("alive\n", 0)


@pytest.mark.parametrize("proc", [["--mount-proc"], []], ids=["own-proc", "foreign-proc"])
def test_as_pid_1(proc):
    require_namespaces()
    result = execute([*NEW_PID_NAMESPACE, *proc, *JSON_RUN, program("endings"), "fault"],
                     env=NO_LEAK_CHECK)
    assert result.returncode == 128 + signal.SIGSEGV
    assert_shows_first_fault(*parse_reports(result.stderr))


def test_pid_1_reaps_orphans():
    require_namespaces()
    script = "orphan=$(sleep 0.05 >&- & echo $!); while [ -e /proc/$orphan ]; do sleep 0.02; done"
    assert execute([*NEW_PID_NAMESPACE, "--mount-proc", *RUN, "sh", "-c", script]).returncode == 0


@pytest.mark.parametrize("refusal", ["deny", "kill"])
def test_where_ptrace_is_denied_the_command_still_runs(refusal):
    script = f"/bin/echo one; /bin/echo two; exec {program('endings')} fault"
    result = execute([program("confine"), refusal, *JSON_RUN, "sh", "-c", script],
                     env=NO_LEAK_CHECK)
    assert (result.returncode, result.stdout) == (-signal.SIGSEGV, "one\ntwo\n")
    warning, report = result.stderr.splitlines()
    assert "seccomp" in warning and "Allow" in warning
    assert parse_reports(report)[0]["signal"]["name"] == "SIGSEGV"


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer cannot run under qemu-user")
def test_under_an_emulator_the_command_runs_and_the_emulator_is_named():
    emulator = shutil.which(f"qemu-{os.uname().machine}") or missing("qemu-user")
    result = execute([emulator, *RUN, "/bin/sh", "-c", "exit 3"])
    assert result.returncode == 3 and "qemu-user" in result.stderr


@needs_root
@pytest.mark.parametrize("wrapper, mode", [([], 0o4111), (IN_A_CHILD, 0o4755)], ids=["top", "deep"])
def test_a_setuid_program_keeps_its_privileges(wrapper, mode):
    owner = NOBODY - 1
    path = shutil.copy(program("endings"), public_folder() / f"setuid-{len(wrapper)}")
    os.chown(path, owner, owner)
    path.chmod(mode)
    alone, supervised = (
        execute([*as_user(NOBODY), *prefix, *wrapper, path, "identity"], env={"GREETING": "hello"})
        for prefix in ([], [public_inquest(), "run", "--"]))
    if alone.stdout != f"{owner} hello\n":
        pytest.skip("setuid has no effect here")
    assert (supervised.stdout, supervised.stderr) == (alone.stdout, "")


@needs_root
def test_an_unprivileged_supervisor_reads_an_undumpable_process():
    result = execute([*as_user(NOBODY), public_inquest(), "run", "--format=json",
                      program("endings"), "undumpable"])
    assert_shows_first_fault(*parse_reports(result.stderr))


@needs_root
def test_root_in_a_container_reads_a_process_of_another_user():
    result = execute(["setpriv", "--bounding-set=-sys_ptrace", *JSON_RUN, *as_user(NOBODY),
                      program("endings"), "fault"], cwd="/")
    [report] = parse_reports(result.stderr)
    assert_shows_first_fault(report)
    assert report["process"]["directory"] == "/"


def test_timeout_reports_on_the_tree_and_ends_it(tmp_path):
    script = f"trap '' TERM; sleep 600 | {program('waits')} deadlocks; echo unreached"
    result, reports = run_reports(["sh", "-c", script], tmp_path, "--timeout=2s")
    assert (result.returncode, result.stdout) == (124, "ready\n")
    causes = {report["process"]["name"]: report["diagnosis"]["cause"] for report in reports}
    assert causes.keys() == {"sh", "sleep", "waits"} and causes["waits"] == "deadlock"
    assert {report["source"]["trigger"] for report in reports} == {"timeout"}


@pytest.mark.parametrize("wrapper, status", [([], -signal.SIGSEGV), (IN_A_CHILD, 124)],
                         ids=["command", "child"])
def test_what_has_crashed_in_time_does_not_time_out_during_its_report(tmp_path, wrapper, status):
    flags = ["--timeout=2s", "--observe=1ms", "--delivery-timeout=10m",
             "--exec=[ -e begun ] || { touch begun; sleep 3; }"]
    result, reports = run_reports([*wrapper, program("endings"), "fault"], tmp_path, *flags)
    [report] = [report for report in reports if report["process"]["name"] == "endings"]
    assert_shows_first_fault(report)
    assert result.returncode == status


def test_a_crash_while_timeout_observes_the_tree_is_reported():
    flags = ["--format=json", "--timeout=1s", "--observe=10m"]
    command = [INQUEST, "run", *flags, "--", "sh", "-c", "echo $$; read never"]
    with started(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        pid = int(run.stdout.readline())
        wait_for(lambda: children_of(supervisor_of(pid)))
        os.kill(pid, signal.SIGABRT)
        said = run.stderr.read()
        assert run.wait(PATIENCE) == 124
    reports = parse_reports("\n".join(line for line in said.splitlines() if line.startswith("{")))
    assert [report["signal"]["name"] for report in reports if "signal" in report] == ["SIGABRT"]


def test_timeout_leaves_a_quick_command_alone():
    result = inquest("run", "--timeout=10m", "--", "sh", "-c", "exit 3")
    assert (result.returncode, result.stderr) == (3, "")


def test_watch_reports_a_deadlock_once():
    watch = [INQUEST, "run", "--format=json", "--watch=50ms", "--"]
    with playing("deadlocks", watch, stderr=subprocess.PIPE) as run:
        [report] = parse_reports(run.stderr.readline())
        assert report["diagnosis"]["cause"] == "deadlock"
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(0.4)
        assert run.communicate("\n", PATIENCE) == ("", "") and run.returncode == 0


def test_watch_lets_a_longer_wait_time_out():
    result = inquest("run", "--watch=50ms", "--", program("waits"), "polls-until-timeout")
    assert (result.stdout, result.stderr) == ("ready\n0\n", "")


def test_watch_leaves_a_healthy_process_alone():
    with playing("churns", [INQUEST, "run", "--watch=20ms", "--"], stderr=subprocess.PIPE) as run:
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(0.5)
        assert run.communicate("\n", PATIENCE) == ("0 lost\n", "")


@needs_root
def test_watch_stops_no_thread_whose_call_it_cannot_see():
    """As under gVisor. Each stop would start the timeout of this wait again."""
    watch = [*as_user(NOBODY), public_inquest(), "run", "--watch=20ms", "--"]
    result = execute([*watch, program("waits"), "polls-in-private"])
    assert (result.stdout, result.stderr) == ("ready\n0 after 1 sleep\n", "")


@pytest.mark.parametrize("arguments", [[], ["--timeout=soon", "true"], ["--no-such", "true"]])
def test_bad_usage_exits_with_125(arguments):
    result = inquest("run", *arguments)
    assert result.returncode == 125 and len(result.stderr.splitlines()) == 1
