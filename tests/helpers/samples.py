"""The samples in tests/logs, and holding a report against what it should say."""

import functools
from pathlib import Path

from support import TESTS, explain_reports, failing_thread, functions

LOGS = TESTS / "logs"


def look_up(value, path):
    for key in path.split("."):
        if isinstance(value, list):
            value = dict(enumerate(value)).get(int(key))
        else:
            value = (value or {}).get(key)
    return value


def advice(report):
    diagnosis = report["diagnosis"]
    return "\n".join([diagnosis["summary"], *diagnosis.get("evidence", []),
                      *diagnosis.get("next_steps", [])])


def assert_says(report, expected):
    for key, wanted in expected.items():
        if key == "advice":
            assert all(words in advice(report) for words in wanted), advice(report)
        elif key == "stack":
            assert functions(failing_thread(report)) == wanted
        else:
            assert look_up(report, key) == wanted, key


@functools.cache
def sample(name):
    return (LOGS / f"{name}.log").read_text()


def addresses_by_sample(reports):
    return {(Path(report["source"]["path"]).stem, look_up(report, "signal.address"))
            for report in reports}


def assert_cut_invents_no_address(names, folder, step):
    """Each sample is cut at every `step` characters, and still gives a report at some of them."""
    whole = addresses_by_sample(explain_reports(*(LOGS / f"{name}.log" for name in names)))
    for name in names:
        for size in range(1, len(sample(name)), step):
            (folder / f"{name}.{size}").write_text(sample(name)[:size])
    found = addresses_by_sample(explain_reports(folder))
    assert {pair for pair in found if pair[1]} <= whole
    assert {name for name, _ in found} >= {name for name, _ in whole}
