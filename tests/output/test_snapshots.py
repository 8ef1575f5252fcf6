"""Whole reports from fixed inputs, so that every change to one is seen and meant."""

import pytest

from snapshots import INPUTS, SNAPSHOTS, snapshot_of, snapshot_path


@pytest.mark.parametrize("path", INPUTS, ids=lambda path: path.stem)
def test_the_report_is_as_it_was(path):
    assert snapshot_of(path) == snapshot_path(path).read_text(), (
        "if the change is meant, run `make snapshots`")


def test_each_snapshot_has_one_input():
    assert sorted(SNAPSHOTS.iterdir()) == sorted(map(snapshot_path, INPUTS))
