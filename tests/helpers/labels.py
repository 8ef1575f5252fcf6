"""Holds reports against the labels of an incident's expect.json; CONTRIBUTING.md has them."""

import re

from support import in_order

HOW_TO_RUN = {"slow", "children", "timeout", "spins", "exit_status"}
VERDICT = {"kind", "signal", "cause", "root_cause", "cycle", "confidence", "certain"}
WORDS = {"explains", "never", "opening", "screen", "mentions"}
STACKS = {"functions", "lines", "task_functions"}
OPENING_LINES, SCREEN_LINES, STEPS_READ = 8, 40, 2


def assert_well_formed(labels):
    assert labels.keys() <= HOW_TO_RUN | VERDICT | WORDS | STACKS
    if labels["kind"] not in ("none", "healthy"):
        assert labels.keys() & {"confidence", "certain"}, "an incident pins its confidence"


class Function:
    """Equals the name of a frame, with or without its class, module and template arguments."""

    def __init__(self, label):
        self.label = label

    def __eq__(self, name):
        name = name or ""
        while (shorter := re.sub(r"(?<=\w)<[^<>]*>", "", name)) != name:
            name = shorter
        return re.search(rf"(^|\.|#|::){re.escape(self.label)}$", name) is not None


def stack_has(thread, functions, lines):
    places = [(frame.get("function"), frame.get("line")) for frame in thread.get("frames", [])]
    return (in_order(map(Function, functions), [name for name, _ in places])
            and all((Function(name), line) in places for name, line in lines.items()))


def stacks_match(labels, report):
    threads = report.get("threads", [])
    suspects = [thread for thread in threads if thread.get("failing")] or threads or [{}]
    return (any(stack_has(thread, labels.get("functions", []), labels.get("lines", {}))
                for thread in suspects)
            and all(any(stack_has(thread, [function], {}) for thread in threads)
                    for function in labels.get("task_functions", [])))


def diagnosis_text(report, steps=None):
    diagnosis = report["diagnosis"]
    return "\n".join([diagnosis["title"], diagnosis.get("summary", ""),
                      *diagnosis.get("evidence", []), *diagnosis.get("next_steps", [])[:steps]])


def assert_says(choices, text):
    """One phrase of each list is there, in any letter case and however the lines are broken."""
    flowing = " ".join(text.lower().split())
    for phrases in choices:
        assert any(phrase.lower() in flowing for phrase in phrases), f"{phrases} not in:\n{text}"


def assert_never_says(labels, report):
    for phrase in labels.get("never", []):
        assert phrase.lower() not in diagnosis_text(report).lower()


def assert_verdict(labels, report):
    """A cycle or a root cause that no label names is a false claim."""
    diagnosis = report["diagnosis"]
    found = {**diagnosis, "kind": report["kind"], "signal": report.get("signal", {}).get("name"),
             "cycle": len(diagnosis.get("cycle", [])),
             "certain": diagnosis["confidence"] == "certain"}
    wanted = {"cycle": 0, "root_cause": None, **{key: labels[key] for key in VERDICT & {*labels}}}
    assert {key: found.get(key) for key in wanted} == wanted, diagnosis_text(report)
    assert_says(labels.get("explains", []), diagnosis_text(report, STEPS_READ))
    assert_never_says(labels, report)


def assert_text(labels, text):
    lines = text.splitlines()
    assert_says(labels.get("opening", []), "\n".join(lines[:OPENING_LINES]))
    assert_says(labels.get("screen", []), "\n".join(lines[:SCREEN_LINES]))
    assert_says([[phrase] for phrase in labels.get("mentions", [])], text)
