"""What the tests of root causes share."""

from support import TESTS, execute, explain_reports, run_reports

MISTAKES = TESTS / "incidents" / "mistakes"


def crash_report(command, folder):
    result, reports = run_reports(command, folder)
    assert len(reports) == 1, result.stderr
    return reports[0]


def from_core(command, folder, passing=None):
    """gdb dumps the process at its first fatal signal, whatever the machine's core_pattern."""
    options = ["-ex", f"handle {passing} nostop noprint pass"] if passing else []
    execute(["gdb", "-nx", "-batch", "-readnever", *options, "-ex", "run", "-ex", "gcore core",
             "--args", *command], cwd=folder)
    [report] = explain_reports(folder / "core")
    return report


def assert_root_cause(report, root_cause, *phrases):
    """The phrases are in the title, the summary, the evidence or the first next step."""
    diagnosis = report["diagnosis"]
    assert diagnosis.get("root_cause") == root_cause, diagnosis
    text = " ".join([diagnosis["title"], diagnosis["summary"], *diagnosis.get("evidence", []),
                     *diagnosis.get("next_steps", [])[:1]])
    for phrase in phrases:
        assert phrase in text
