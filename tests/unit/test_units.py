"""Runs the cmocka programs built from tests/unit."""

import pytest

from support import INQUEST, TESTS, execute


@pytest.mark.parametrize("name", sorted(path.stem for path in TESTS.glob("unit/test_*.c")))
def test_unit(name, tmp_path):
    result = execute([INQUEST.parent / name], cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
