"""Each program of tests/incidents really crashes or hangs, and gets the report that it expects."""

import json
import time

import pytest

from support import (TESTS, attach_report, in_order, prepare_incident, run_reports, started,
                     wait_until_ready)

RUNTIMES = {"python": "python", "jvm": "java", "java": "java", "ruby": "ruby", "julia": "julia"}
NEED_DEBIAN = {"python-jvm-segv", "ruby-ffi-segv"}  # JPype and the ffi gem are Debian's


def incidents():
    for folder in sorted(path.parent for path in TESTS.glob("incidents/*/expect.json")):
        runtime = RUNTIMES.get(folder.name.split("-")[0])
        every_version = runtime and folder.name not in NEED_DEBIAN
        marks = [pytest.mark.runtime(runtime)] if every_version else []
        yield pytest.param(folder.name, marks=marks)


def plain(name):
    """Ruby 3.4 and later qualify a method by its class."""
    return (name or "").rsplit("#", 1)[-1]


def stack_matches(thread, expected):
    frames = thread.get("frames", [])
    places = {(plain(frame.get("function")), frame.get("line")) for frame in frames}
    return (in_order(expected["functions"], [plain(frame.get("function")) for frame in frames])
            and places >= set(expected["lines"].items()))


def report_on_hang(command, folder, expected):
    with started(command, cwd=folder) as process:
        wait_until_ready(process)
        for _ in range(100):
            report = attach_report(process.pid)
            if report["diagnosis"]["cause"] == expected.get("cause", "blocked"):
                break
            time.sleep(0.2)
        assert process.poll() is None
        return [report]


def report_on_run(command, folder, expected):
    result, reports = run_reports(command, folder)
    status = result.returncode if result.returncode >= 0 else 128 - result.returncode
    wanted = expected["exit_status"]
    assert status in (wanted if isinstance(wanted, list) else [wanted])
    return reports


@pytest.mark.parametrize("name", incidents())
def test_incident(name, tmp_path):
    expected = json.loads((TESTS / "incidents" / name / "expect.json").read_text())
    command = prepare_incident(name, tmp_path)
    examine = report_on_hang if expected["kind"] == "hang" else report_on_run
    reports = examine(command, tmp_path, expected)
    if expected["kind"] == "none":
        assert reports == []
        return

    [report] = reports
    diagnosis = report["diagnosis"]
    assert report["kind"] == expected["kind"]
    assert diagnosis["cause"] == expected.get("cause", "blocked")
    assert len(diagnosis.get("cycle", [])) == expected.get("cycle", 0)
    assert "signal" not in expected or report["signal"]["name"] == expected["signal"]
    failing = [thread for thread in report["threads"] if thread.get("failing")]
    suspects = failing or report["threads"]
    assert any(stack_matches(thread, expected) for thread in suspects)
    text = json.dumps(report)
    for words in expected["mentions"] + expected.get("task_functions", []):
        assert words in text
