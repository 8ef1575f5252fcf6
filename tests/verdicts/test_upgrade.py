"""What the release with version 1 of fingerprints wrote keeps its meaning."""

import json

from reports import lines
from support import TESTS, inquest

SAVED = TESTS / "saved"
PINNED = json.loads((SAVED / "fingerprints-1.json").read_text())


def statuses(baseline, *paths, **options):
    result = inquest("group", "--format=json", "--baseline", baseline, "--fail-on-new", *paths,
                     cwd=TESTS, **options)
    assert result.returncode in (0, 3), result.stderr
    return [(problem["title"], problem["status"])
            for problem in map(json.loads, result.stdout.splitlines())]


def changed(baseline, *paths, **options):
    return [(title, status) for title, status in statuses(baseline, *paths, **options)
            if status != "still-there"]


def test_each_pinned_fingerprint_is_known_again(tmp_path):
    """With no stacks in the baseline, nothing but the fingerprint itself can match."""
    baseline = tmp_path / "baseline.json"
    baseline.write_text(lines({"fingerprint": fingerprint, "title": path, "count": 1}
                              for path in PINNED for fingerprint in PINNED[path]))
    assert changed(baseline, *PINNED) == []


def test_the_same_reports_are_not_new_against_a_baseline_of_the_release():
    assert changed(SAVED / "baseline-1.json", *PINNED) == []
