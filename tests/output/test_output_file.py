"""--output: what becomes of the file across runs, and what it must never replace."""

import json
import os
import shutil

import pytest

from sending import crash, explain
from support import TESTS, inquest

CRASHING = ["sh", "-c", "kill -SEGV $$"]


def test_append_keeps_earlier_reports_across_restarts(tmp_path):
    output = tmp_path / "reports"
    for command in [CRASHING, ["true"], CRASHING]:
        inquest("run", "--append", "--output", output, "--", *command)
    assert output.read_text().count("CRASH") == 2
    inquest("run", "--output", output, "--", "true")
    assert output.read_text() == ""


def test_a_line_that_was_cut_short_does_not_spoil_the_next_report(tmp_path):
    output = tmp_path / "reports"
    output.write_text('{"schema": 1, "ki')
    explain("--append", "--output", output)
    assert json.loads(output.read_text().splitlines()[1])["kind"] == "crash"


def test_a_page_says_that_there_was_no_incident_until_there_is_one(tmp_path):
    page = tmp_path / "page.html"

    def counts_after(*command):
        inquest("run", "--append", "--format=html", "--output", page, "--", *command)
        return [page.read_text().count(part) for part in ["<!DOCTYPE", "No incident", "<article"]]

    assert counts_after("true") == counts_after("true") == [1, 1, 0]
    assert counts_after(*CRASHING) == counts_after("true") == [1, 0, 1]
    assert counts_after(*CRASHING) == [1, 0, 2]


def test_a_log_with_no_incident_gives_a_page_that_says_so():
    result = inquest("explain", "--format=html", "-", input="all is well\n")
    assert result.returncode == 1
    assert result.stdout.startswith("<!DOCTYPE") and "No incident" in result.stdout


@pytest.mark.parametrize("arguments", [
    "explain logs/a.log -o logs/a.log", "explain logs/a.log -o link", "explain logs -o logs/a.log",
    "explain - -o link", "explain logs/a.log --append -o link", "group logs -o logs/a.log",
    "explain link --termination-log logs/a.log"])
def test_an_input_is_never_overwritten(tmp_path, arguments):
    original = TESTS / "logs" / "gdb-core.log"
    (tmp_path / "logs").mkdir()
    log = shutil.copy(original, tmp_path / "logs" / "a.log")
    os.link(log, tmp_path / "link")
    with open(log) as stdin:
        result = inquest(*arguments.split(), cwd=tmp_path, stdin=stdin)
    assert result.returncode == 2 and "one of the inputs" in result.stderr
    assert log.read_text() == original.read_text()


def test_run_does_not_empty_the_commands_script(tmp_path):
    script = tmp_path / "job.sh"
    script.write_text("kill -ABRT $$\n")
    result = inquest("run", "--output", script, "--", "sh", "job.sh", cwd=tmp_path)
    assert "will not overwrite" in result.stderr and "SIGABRT" in result.stderr
    assert script.read_text() == "kill -ABRT $$\n"


def test_a_report_past_the_limit_is_left_out_whole(tmp_path):
    output = tmp_path / "reports"
    result = explain("--output", output, "--output-limit=4K", "--tee", reports=9)
    kept = [json.loads(line) for line in output.read_text().splitlines()]
    assert 0 < len(kept) < 9 and output.stat().st_size <= 4096
    assert result.stderr.count("CRASH") == 9 and "File too large" in result.stderr


def test_a_step_summary_is_added_to_and_the_log_gets_the_verdict_too(tmp_path):
    summary = tmp_path / "summary"
    summary.write_text("The step's own words.\n")
    result = inquest("run", "--format=markdown", "--output", summary, "--", *CRASHING,
                     env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert summary.read_text().startswith("The step's own words.\n### ")
    assert result.stderr.count("CRASH") == 1 and "###" not in result.stderr


def test_a_step_summary_stays_within_what_github_shows(tmp_path):
    summary = tmp_path / "summary"
    summary.write_text("x" * (2**20 - 100) + "\n")
    result = explain("--output", summary, reports=[crash()],
                     env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert summary.stat().st_size <= 2**20 and "CRASH" in result.stderr
