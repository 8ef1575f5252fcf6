"""Each program of tests/incidents really crashes or hangs, and gets the report that it expects."""

import json

import pytest

from labels import (assert_never_says, assert_text, assert_verdict, assert_well_formed,
                    stacks_match)
from processes import status_of, wait_until_asleep
from reports import lines
from support import (TESTS, attach_reports, inquest, prepare_incident, run_reports, started,
                     wait_until_ready)
from waiting import reports_when

RUNTIMES = {"python": "python", "jvm": "java", "java": "java", "ruby": "ruby", "julia": "julia"}
NEED_DEBIAN = {"python-jvm-segv", "ruby-ffi-segv"}  # JPype and the ffi gem are Debian's
HEALTHY_LOOKS = 5


def incidents():
    for path in sorted(TESTS.glob("incidents/*/expect.json")):
        name, labels = path.parent.name, json.loads(path.read_text())
        marks = [pytest.mark.slow] if labels.get("slow") else []
        runtime = RUNTIMES.get(name.split("-")[0])
        if runtime and name not in NEED_DEBIAN:
            marks.append(pytest.mark.runtime(runtime))
        yield pytest.param(name, labels, marks=marks, id=name)


def attach_flags(labels):
    return ["--children"] if labels.get("children") else []


def attach_when_stuck(command, folder, labels):
    """Waits for the program to get where it stays, by its state and stacks, never the verdict."""
    with started(command, cwd=folder) as process:
        wait_until_ready(process)
        if not labels.get("spins"):
            wait_until_asleep(process.pid)
        reports = reports_when(
            process.pid, lambda reports: any(stacks_match(labels, report) for report in reports),
            *attach_flags(labels))
        assert status_of(process.pid, "State") not in "TtZ"
        return reports


def assert_never_called_hung(command, folder, labels):
    with started(command, cwd=folder) as process:
        wait_until_ready(process)
        for _ in range(HEALTHY_LOOKS):
            for report in attach_reports(process.pid, *attach_flags(labels)):
                assert report["kind"] == "dump", report["diagnosis"]
                assert_never_says(labels, report)
        assert status_of(process.pid, "State") not in "TtZ"


def run_to_the_end(command, folder, labels):
    flags = [f"--timeout={labels['timeout']}s"] if "timeout" in labels else []
    result, reports = run_reports(command, folder, *flags)
    status = result.returncode if result.returncode >= 0 else 128 - result.returncode
    wanted = labels["exit_status"]
    assert status in (wanted if isinstance(wanted, list) else [wanted]), result.stderr
    return reports


@pytest.mark.parametrize("name, labels", incidents())
def test_incident(name, labels, tmp_path):
    assert_well_formed(labels)
    command = prepare_incident(name, tmp_path)
    if labels["kind"] == "healthy":
        assert_never_called_hung(command, tmp_path, labels)
        return

    examine = run_to_the_end if "exit_status" in labels else attach_when_stuck
    reports = examine(command, tmp_path, labels)
    if labels["kind"] == "none":
        assert reports == []
        return

    whole_tree = labels.get("children") or "timeout" in labels
    assert len(reports) >= 1 if whole_tree else len(reports) == 1
    text = inquest("explain", "-", input=lines(reports), cwd=tmp_path).stdout
    assert any(stacks_match(labels, report) for report in reports), text
    assert_verdict(labels, reports[0])
    assert_text(labels, text)
