"""What the release with version 1 of fingerprints wrote keeps its meaning."""

import json
import re

import pytest

from reports import explained, lines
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
