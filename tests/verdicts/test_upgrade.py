"""The fingerprints and baselines that releases wrote keep their meaning."""

import json
import re

import pytest

from reports import abort, crash, explained, lines, snapshot, waiter
from support import TESTS, explain_reports, inquest

SAVED = TESTS / "saved"
PINNED = json.loads((SAVED / "fingerprints-1.json").read_text())


def statuses(baseline, *paths, **options):
    result = inquest("group", "--format=json", "--baseline", baseline, "--fail-on-new", *paths,
                     **options)
    assert result.returncode in (0, 3), result.stderr
    return [(problem["title"], problem["status"])
            for problem in map(json.loads, result.stdout.splitlines())]


def changed(baseline, *paths, **options):
    return [(title, status) for title, status in statuses(baseline, *paths, **options)
            if status in ("new", "gone")]


@pytest.fixture
def bare_baseline(tmp_path):
    """The release's baseline without its stacks, so that only a fingerprint can match."""
    problems = map(json.loads, (SAVED / "baseline-1.json").read_text().splitlines())
    path = tmp_path / "baseline.json"
    path.write_text(lines({**problem, "signature": []} for problem in problems))
    return path


def without_fingerprints(path):
    return re.sub(r',"fingerprint":"\w+","fingerprint_version":1', "", path.read_text())


def test_each_pinned_fingerprint_is_computed_again(bare_baseline, tmp_path):
    for name in PINNED:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(without_fingerprints(TESTS / name))
    assert changed(bare_baseline, *PINNED, cwd=tmp_path) == []


def test_a_saved_report_keeps_its_fingerprint():
    path = SAVED / "schema-1.jsonl"
    released = [json.loads(line)["fingerprint"] for line in path.read_text().splitlines()]
    reports = explain_reports(path)
    assert [report["fingerprint_v1"] for report in reports] == released
    assert [report["fingerprint_v1"] for report in explained(*reports)] == released


def test_the_same_reports_are_not_new_against_a_baseline_of_the_release():
    assert changed(SAVED / "baseline-1.json", *PINNED, cwd=TESTS) == []


def test_nor_are_they_against_one_of_version_2():
    path = SAVED / "schema-1-revision-3.jsonl"
    assert {status for _, status in statuses(SAVED / "baseline-2.json", path)} == {"still-there"}
    released = [json.loads(line)["fingerprint"] for line in path.read_text().splitlines()]
    assert [report["fingerprint"] for report in explain_reports(path)] == released


def test_the_old_fingerprint_can_stay_in_use():
    [report] = explain_reports("--fingerprint-v1", "-", input=lines([crash("parse", "main")]))
    assert (report["fingerprint"], report["fingerprint_version"]) == ("27654fd5c5c01f55", 1)


def status_against(tmp_path, report, **problem):
    (tmp_path / "baseline.json").write_text(lines([{"title": "Earlier", "count": 1, **problem}]))
    return statuses(tmp_path / "baseline.json", "-", input=lines([report]))[0][1]


def test_another_verdict_on_the_same_stack_is_not_new_but_another_signal_is(tmp_path):
    released = {"fingerprint": "27654fd5c5c01f55"}  # a bad address in parse, under main
    overflow = crash("parse", "main", messages=[{"origin": "fatal", "text": "stack overflow"}])
    assert explained(overflow)[0]["diagnosis"]["cause"] == "stack-overflow"
    assert status_against(tmp_path, overflow, **released) == "still-there"
    assert status_against(tmp_path, abort("parse", "main"), **released) == "new"
    assert status_against(tmp_path, crash("scan", "main"), **released) == "new"


@pytest.mark.parametrize("day, status", [(1, "still-there"), (2, "new")])
def test_a_deadlock_that_the_release_missed_is_new_only_in_later_reports(tmp_path, day, status):
    [missed] = explained(snapshot(waiter(1, "serve")))
    report = snapshot(waiter(1, "serve"), waiter(2, "a", "x", "y"), waiter(3, "b", "y", "x"),
                      time=f"2024-05-0{day}T10:00:00Z")
    assert status_against(tmp_path, report, fingerprint=missed["fingerprint_v1"],
                          last_seen="2024-05-01T10:00:00Z") == status
