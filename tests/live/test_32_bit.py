"""A 32-bit program is not read, and nothing false is said of it."""

import pytest

from processes import wait_until_asleep
from support import (attach_report, compile_program, execute, failing_thread, inquest, missing,
                     run_reports, started, wait_until_ready)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program("capture/narrow.c", tmp_path_factory.mktemp("narrow") / "narrow",
                           "-m32", "-w", "-nostdlib", "-static")


def assert_only_the_limit_is_noted(report):
    [note] = report["notes"]
    assert "32-bit process" in note and "arch" not in report["process"]


def test_a_crash_has_its_signal_and_no_64_bit_reading(program, tmp_path):
    _, [report] = run_reports([program], tmp_path)
    assert_only_the_limit_is_noted(report)
    assert report["diagnosis"]["cause"] == "null-dereference"
    assert report["fault"]["address"] == "0x8" and "instruction" not in report["fault"]
    thread = failing_thread(report)
    assert "registers" not in thread
    assert [frame["module"] for frame in thread["frames"]] == [str(program)]


def test_a_wait_is_neither_misnamed_nor_declared_harmless(program):
    with started([program, "wait"]) as process:
        wait_until_ready(process)
        wait_until_asleep(process.pid)
        report = attach_report(process.pid)
    assert_only_the_limit_is_noted(report)
    [thread] = report["threads"]
    assert thread["state"] == "sleeping" and "system_call" not in thread
    assert "cannot show whether the process is stuck" in report["diagnosis"]["summary"]


def test_a_core_is_refused(program, tmp_path):
    execute([program], cwd=tmp_path, cores=True)
    result = inquest("explain", next(tmp_path.glob("core*"), None) or missing("cores in files"))
    assert result.returncode == 2 and "64-bit" in result.stderr and not result.stdout
