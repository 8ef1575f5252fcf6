"""The verdict, fingerprint and text of each sample. Run as a script, it writes tests/snapshots."""

import json
import re

from support import TESTS, inquest

SNAPSHOTS = TESTS / "snapshots"
INPUTS = sorted([*TESTS.glob("logs/*.log"), *TESTS.glob("saved/**/*.jsonl")])


def snapshot_path(path):
    return SNAPSHOTS / f"{path.stem}.txt"


def without_this_machine(text):
    """Renames binaries that may be installed here, so that none is found to name frames."""
    text = re.sub(r"x86_64-linux-gnu(?=/|\.so)", "x86_64-sample-gnu", text)
    text = re.sub(r"/usr/(bin|lib/jvm)/", r"/usr/\1/sample/", text)
    return re.sub(r'(?<="build_id":")[0-9a-f]{4}', "0000", text)


def explain(path, *flags):
    result = inquest("explain", *flags, "-", input=without_this_machine(path.read_text()),
                     env={"TZ": "UTC", "LC_ALL": "C.UTF-8", "COLUMNS": "100", "NO_COLOR": "1"})
    assert result.returncode in (0, 1), result.stderr
    return result.stdout


def verdict(report):
    diagnosis = report["diagnosis"]
    words = [report["fingerprint"], report["kind"], diagnosis["cause"],
             diagnosis.get("root_cause"), diagnosis["confidence"]]
    return " ".join(filter(None, words)) + "\n"


def snapshot_of(path):
    reports = map(json.loads, explain(path, "--format=json").splitlines())
    return "".join(map(verdict, reports)) + "\n" + explain(path)


def write_snapshots():
    fresh = {snapshot_path(path): snapshot_of(path) for path in INPUTS}
    for stale in set(SNAPSHOTS.iterdir()) - set(fresh):
        stale.unlink()
    for path, text in fresh.items():
        path.write_text(text)


if __name__ == "__main__":
    write_snapshots()
