"""Debuggers and sanitized programs work under `inquest run`, and their crashes are not lost."""

import shutil
import signal

import pytest

from processes import IN_A_CHILD, NEW_PID_NAMESPACE, RUN, program, require_namespaces
from support import compile_program, execute, failing_thread, functions, missing, run_reports

PLACES = pytest.mark.parametrize("wrapper", [[], IN_A_CHILD], ids=["command", "child"])


@pytest.fixture(scope="module")
def sanitized(tmp_path_factory):
    path = tmp_path_factory.mktemp("sanitized") / "endings"
    return compile_program("supervise/endings.c", path, "-O0", "-fsanitize=address")


@pytest.mark.parametrize("tracer", [["strace", "-o/dev/null"], ["gdb", "-batch", "-ex=run"], RUN],
                         ids=["strace", "gdb", "inquest"])
def test_it_steps_aside_for_a_tracer(tracer):
    shutil.which(tracer[0]) or missing(tracer[0])
    result = execute([*RUN, *IN_A_CHILD, *tracer, "/bin/pwd"], cwd="/")
    assert result.returncode == 0 and "/\n" in result.stdout and "inquest" not in result.stderr


def test_it_steps_aside_in_another_pid_namespace():
    require_namespaces()
    strace = [shutil.which("strace") or missing("strace"), "--trace=getcwd"]
    result = execute([*RUN, *NEW_PID_NAMESPACE, "--mount-proc", *strace, "/bin/pwd"], cwd="/")
    assert result.returncode == 0 and result.stderr.startswith("getcwd(")


@pytest.mark.parametrize("flags", [["-fsanitize=leak"], ["-fsanitize=address", "-static-libasan"]])
def test_it_steps_aside_for_leak_sanitizer(tmp_path, flags):
    clean = compile_program("supervise/endings.c", tmp_path / "clean", "-O0", *flags)
    result = execute([*RUN, clean, "identity"])
    assert (result.returncode, result.stderr) == (0, "")


def test_it_steps_aside_for_a_preloaded_sanitizer():
    library = execute(["gcc", "-print-file-name=libasan.so"]).stdout.strip()
    result = execute([*RUN, "env", f"LD_PRELOAD={library}", program("endings"), "identity"])
    assert (result.returncode, result.stderr) == (0, "")


@PLACES
def test_a_leak_among_threads_is_still_found(sanitized, wrapper):
    result = execute([*RUN, *wrapper, sanitized, "leaks"], env={"ASAN_OPTIONS": "exitcode=9"})
    assert result.returncode == 9 and "detected memory leaks" in result.stderr
    assert "inquest:" not in result.stderr


@PLACES
def test_a_sanitized_program_is_watched(tmp_path, sanitized, wrapper):
    result, [report] = run_reports([*wrapper, sanitized, "fault"], tmp_path)
    assert "AddressSanitizer" in result.stderr
    assert functions(failing_thread(report))[0] == "first_fault"


@PLACES
@pytest.mark.parametrize("steps, said", [([], ""), (["trace-child"], "0\n")])
def test_a_program_that_imports_ptrace_is_watched(tmp_path, wrapper, steps, said):
    result, [report] = run_reports([*wrapper, program("ptrace_user"), *steps, "fault"], tmp_path)
    assert result.stdout == said and "inquest:" not in result.stderr
    assert functions(failing_thread(report))[0] == "first_fault"


@pytest.mark.parametrize("wrapper", [[], IN_A_CHILD, ["env"]], ids=["command", "child", "exec"])
def test_after_many_calls_it_is_let_go_and_its_death_still_reported(tmp_path, wrapper):
    command = [*wrapper, program("ptrace_user"), "work", "trace-child", "fault"]
    result, [report] = run_reports(command, tmp_path)
    assert result.stdout == "0\n" and result.returncode in (-signal.SIGSEGV, 128 + signal.SIGSEGV)
    assert result.stderr.count("runs unwatched") == 1
    assert report["signal"]["name"] == "SIGSEGV" and report["process"]["command"][1] == "work"


def test_that_is_said_once_and_a_good_end_is_no_report(tmp_path):
    result, reports = run_reports(["sh", "-c", '"$0" work; "$0" work', program("ptrace_user")],
                                  tmp_path)
    assert (result.stderr.count("runs unwatched"), reports) == (1, [])


def test_a_tracer_in_the_tree_can_attach_to_another_process_of_it():
    command = [*IN_A_CHILD, *IN_A_CHILD, program("ptrace_user"), "seize-parent"]
    assert execute([*RUN, *command]).stdout == execute(command).stdout


def test_a_damaged_section_table_harms_nothing(tmp_path):
    image = bytearray(program("endings").read_bytes())
    table = int.from_bytes(image[0x28:0x30], "little")
    image[table:] = b"\xff" * (len(image) - table)
    damaged = tmp_path / "damaged"
    damaged.write_bytes(image)
    damaged.chmod(0o755)
    result, [report] = run_reports([*IN_A_CHILD, damaged, "fault"], tmp_path)
    assert (result.returncode, report["signal"]["name"]) == (128 + signal.SIGSEGV, "SIGSEGV")
