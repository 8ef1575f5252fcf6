"""Saved reports, and the two promises: old reports open whole, and no JSON field changes."""

import json
import random

import pytest

from reports import crash, explained, lines
from support import TESTS, explain_reports, inquest

SAVED = TESTS / "saved"
VERDICTS = {"diagnosis", "fingerprint", "fingerprint_version", "fingerprint_v1"}
DERIVED = {"kind_derived", "failing_derived", "role", "part", "package", "package_version"}


def facts(report):
    return {name: value for name, value in report.items() if name not in VERDICTS}


def without_additions(value, original):
    """The value, less the fields at any depth that the original lacks."""
    if isinstance(value, dict):
        return {name: without_additions(item, original[name])
                for name, item in value.items() if name in original}
    if isinstance(value, list):
        return [without_additions(*pair) for pair in zip(value, original, strict=True)]
    return value


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.jsonl")), ids=lambda path: path.name)
def test_reports_of_released_versions_open_whole(path):
    saved = [facts(json.loads(line)) for line in path.read_text().splitlines()]
    assert without_additions(explain_reports(path), saved) == saved


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.schema.json")), ids=lambda path: path.name)
def test_no_released_field_has_changed(path):
    def check(released, current, where):
        for name, value in released.items():
            if name == "enum":
                assert set(value) <= set(current[name]), where
            elif isinstance(value, dict):
                assert name in current, f"{where}/{name}"
                check(value, current[name], f"{where}/{name}")
            else:
                assert current[name] == value, f"{where}/{name}"

    check(json.loads(path.read_text()), json.loads(inquest("schema").stdout), "")


def invent(chance, schema, root):
    """A random value that satisfies the schema."""
    if "$ref" in schema:
        return invent(chance, root["$defs"][schema["$ref"].split("/")[-1]], root)
    if "enum" in schema:
        return chance.choice(schema["enum"])
    if "pattern" in schema:
        return hex(chance.getrandbits(chance.choice([4, 20, 47, 64])))
    if "properties" in schema:
        names = sorted(set(schema["properties"]) - DERIVED)
        names = chance.sample(names, 1 + len(names) // 2)
        return {name: invent(chance, schema["properties"][name], root) for name in names}
    return {
        "string": lambda: "".join(chance.choices('ab <"\\\n\x1b\x7fé\u202e😀',
                                                 k=chance.randrange(9))),
        "integer": lambda: chance.getrandbits(chance.choice([2, 16, 62])) + 1,
        "boolean": lambda: True,
        "array": lambda: [invent(chance, schema["items"], root)
                          for _ in range(chance.randrange(1, 4))],
        "object": lambda: {"k": invent(chance, schema["additionalProperties"], root)},
    }[schema["type"]]()


def test_any_report_survives_reading_and_writing():
    schema, chance = json.loads(inquest("schema").stdout), random.Random(1)
    head = {"schema": 1, "kind": "exception", "revision": 3}
    reports = [head | invent(chance, schema, schema) | head for _ in range(300)]
    for report in reports:  # frames from Linux would be named, if their modules could be found
        report.setdefault("process", {})["os"] = "solaris"
    once = explained(*reports)
    given = list(map(facts, reports))
    assert without_additions(once, given) == given
    assert explained(*once) == once
    for kind in ["crash", "dump"]:
        text = lines({**report, "kind": kind} for report in reports)
        for command in ["explain", "group"]:
            for form in ["text", "markdown", "html"]:
                assert inquest(command, "--format", form, "-", input=text).returncode == 0


def test_a_saved_report_is_diagnosed_afresh():
    [report] = explained({**crash("f"), "diagnosis": {"cause": "abort"}, "fingerprint": "0"})
    assert report["diagnosis"]["cause"] == "null-dereference" and len(report["fingerprint"]) == 16


@pytest.mark.parametrize("change, words", [
    ({"schema": 2}, "needs a newer inquest"),
    ({"threads": [{"frames": [{"line": "7"}]}]}, "threads: item 1: frames: item 1: line: expected"),
])
def test_a_report_that_cannot_be_read_is_named_and_the_next_is_read(change, words):
    result = inquest("explain", "--format=json", "-",
                     input=lines([{**crash("f"), **change}, crash("g")]))
    assert (result.returncode, result.stdout.count("\n")) == (2, 1) and words in result.stderr
