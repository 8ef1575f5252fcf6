"""Rust's panics, with the compiler that RUSTC names."""

import os
import signal
import subprocess

import pytest

from processes import status_of, supervisor_of, wait_for
from stack_oracle import marked_line
from support import (INQUEST, PROGRAMS, execute, explain_reports, failing_thread, functions,
                     missing, run_reports, started, wait_until_ready)

SOURCE = PROGRAMS / "rust" / "panics.rs"
SHORT = "the till is short by 425 cents"


def build(rustc, output, *flags):
    result = execute([rustc, "--edition=2021", "-O", "-Cstrip=symbols", "-Clinker=gcc", *flags,
                      "-o", output, SOURCE])
    assert result.returncode == 0, result.stderr
    return output


@pytest.fixture(scope="module")
def aborting(rustc, tmp_path_factory):
    return build(rustc, tmp_path_factory.mktemp("rust") / "panics", "-Cpanic=abort")


@pytest.fixture(scope="module")
def unwinding(rustc, tmp_path_factory):
    return build(rustc, tmp_path_factory.mktemp("rust") / "panics")


@pytest.fixture
def aborts_at_c(rustc):
    if int(execute([rustc, "--version"]).stdout.split(".")[1]) < 81:
        pytest.skip('this Rust has no abort where a panic leaves an extern "C" function')


def has_watchpoints(program):
    result = execute([INQUEST, "run", "--debug", "--", program, "constant"])
    return "perf_event_open:" not in result.stderr and status_of("self", "Seccomp") == "0"


@pytest.fixture(scope="module")
def watched(unwinding):
    if not has_watchpoints(unwinding):
        pytest.skip("this machine denies hardware watchpoints")
    return unwinding


def assert_panic(report, scene, message):
    assert report["panic"] == {"message": message, "file": str(SOURCE),
                               "line": marked_line(SOURCE, scene)}
    assert report["diagnosis"]["cause"] == "panic"
    assert f"panics.rs:{marked_line(SOURCE, scene)}" in report["diagnosis"]["summary"]


@pytest.mark.parametrize("scene, message", [
    ("formatted", SHORT), ("expected", "no such item"), ("constant", "the shop is closed")])
def test_stripped_program_gives_message_and_place(aborting, tmp_path, scene, message):
    _, [report] = run_reports([aborting, scene], tmp_path)
    assert_panic(report, scene, message)
    assert f"panics.rs:{marked_line(SOURCE, scene)}" in report["diagnosis"]["title"]


def test_core_file(aborting, tmp_path):
    execute([aborting, "formatted"], cwd=tmp_path, cores=True)
    [core] = list(tmp_path.glob("core*")) or missing("core files in the working directory")
    [report] = explain_reports(core)
    assert_panic(report, "formatted", SHORT)


def test_first_panic_is_reported_where_it_cannot_cross_into_c(aborts_at_c, unwinding, tmp_path):
    _, [report] = run_reports([unwinding, "crossing"], tmp_path)
    assert (report["diagnosis"]["cause"], report["panic"]["message"]) == ("panic", SHORT)
    if has_watchpoints(unwinding):
        assert_panic(report, "formatted", SHORT)


@pytest.mark.parametrize("scene, place, message", [
    ("formatted", "formatted", SHORT), ("resumed", "constant", "the shop is closed"),
    ("after_another", "expected", "no such item")])
def test_panic_that_unwinds_out_of_main(watched, tmp_path, scene, place, message):
    result, [report] = run_reports([watched, scene], tmp_path)
    assert_panic(report, place, message)
    assert result.returncode == report["process"]["exit_status"] == 101
    assert "signal" not in report


@pytest.mark.parametrize("scene, status", [("recovers", 0), ("exits", 101)])
def test_panic_that_is_caught_is_no_crash(watched, tmp_path, scene, status):
    result, reports = run_reports([watched, scene], tmp_path)
    assert (result.returncode, reports) == (status, [])


def test_watchpoint_does_not_outlive_the_supervisor(watched):
    with started([INQUEST, "run", "--", watched, "when_told"], stdin=subprocess.PIPE) as process:
        wait_until_ready(process)
        os.kill(supervisor_of(process.pid), signal.SIGKILL)
        wait_for(lambda: status_of(process.pid, "TracerPid") == "0")
        process.communicate("\n")
    assert process.returncode == 0


def test_no_trap_is_left_pending_in_a_program_that_blocks_it(watched):
    with started([INQUEST, "run", "--", "env", "--block-signal=TRAP", watched, "when_told"],
                 stdin=subprocess.PIPE) as process:
        wait_until_ready(process)
        assert int(status_of(process.pid, "SigPnd"), 16) == 0


def test_panic_in_a_python_extension(aborts_at_c, rustc, python, tmp_path):
    library = build(rustc, tmp_path / "libshop.so", "--crate-type=cdylib")
    script = f"import ctypes\ndef order(): ctypes.CDLL('{library}').restock()\norder()"
    _, [report] = run_reports([python, "-X", "faulthandler", "-c", script], tmp_path)
    assert report["panic"] == {"message": SHORT}
    assert "order" in functions(failing_thread(report))


def test_abort_after_a_caught_panic_is_no_panic(unwinding, tmp_path):
    _, [report] = run_reports([unwinding, "caught"], tmp_path)
    assert "panic" not in report
    assert report["diagnosis"]["cause"] == "abort"
