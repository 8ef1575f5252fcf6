"""However a log is wrapped, it gives the reports that it gives bare."""

import codecs
import gzip
import html
import json
import lzma
import quopri
import random
import re
from pathlib import Path

import pytest

from support import TESTS, explain_reports, failing_thread, functions

SAMPLES = sorted((TESTS / "logs").glob("*.log"))
CRASH = (TESTS / "logs" / "backtrace-glog.log").read_text().splitlines()[1:]


def joined(lines):
    return "".join(line + "\n" for line in lines).encode()


def clock(number):
    return f"09:{number // 600 % 60:02}:{number // 10 % 60:02}"


def prefixed(prefix):
    return lambda lines: joined(prefix(n) + line for n, line in enumerate(lines))


def each(wrap):
    return lambda lines: joined(map(wrap, lines))


def among_others(own, *others):
    """Other writers print frames of their own between the lines."""
    def wrap(lines):
        generator = random.Random(1)
        for number, line in enumerate(lines):
            yield own(number) + line
            for _ in range(generator.randrange(3)):
                yield generator.choice(others)(number) + '  File "other.py", line 3 in intruder'
    return lambda lines: joined(wrap(lines))


def fixed(text):
    return lambda number: text


FORMS = {
    "crlf": lambda lines: "\r\n".join(lines).encode(),
    "lone-cr": lambda lines: "\r".join(lines).encode(),
    "bom": lambda lines: codecs.BOM_UTF8 + joined(lines),
    "utf-16": lambda lines: "\r\n".join(lines).encode("utf-16"),
    "utf-16-unmarked": lambda lines: "\n".join(lines).encode("utf-16-be"),
    "utf-32": lambda lines: "\n".join(lines).encode("utf-32"),
    "gzip-in-parts": lambda lines: b"".join(
        gzip.compress(joined(part)) for part in (lines[:3], lines[3:])),
    "xz": lambda lines: lzma.compress(joined(lines), preset=0),
    "after-a-hole": lambda lines: bytes(10000) + joined(lines),
    "buildkit": prefixed(lambda n: f"2025-03-04T{clock(n)}.{n:07}Z #10 {9 + n / 50:.3f} "),
    "syslog-and-uptime": prefixed(lambda n: f"Mar  4 {clock(n)} n7 app: [{9990 + n / 9:12.6f}] "),
    "changing-level": prefixed(
        lambda n: f"2025-03-04 {clock(n)},{n % 1000:03} {['INFO ', 'ERROR'][n % 2]} [a] Pump - "),
    "request-ids": prefixed(lambda n: f"{clock(n)} {n * 2654435761 % 2**32:08x} "),
    "line-numbers": prefixed(lambda n: f"{n + 1:6}\t"),
    "grep": prefixed(lambda n: f"app.log:{n + 95}:"),
    "colours": prefixed(fixed("\x1b[36mworker-1  |\x1b[0m ")),
    "spelled-colours": prefixed(fixed("^[[36mworker-1  |^[[0m ")),
    "diff": prefixed(fixed("+")),
    "comment": prefixed(fixed("// ")),
    "quote": each(lambda line: f"> > {line}".rstrip()),
    "table": each(lambda line: f"| {line} | |"),
    "backticks": each(lambda line: f"`{line}`"),
    "fence": lambda lines: joined(["It broke:", "```text", *lines, "```"]),
    "web-page": lambda lines: joined(re.sub(r"\s+", " ", line).strip() for line in lines if line),
    "no-break-spaces": each(lambda line: line.replace(" ", "\u00a0")),
    "html": each(lambda line: html.escape(line).replace("  ", " &nbsp;") + "<br>"),
    "highlighted": lambda lines: joined(["<pre><code>" + "\n".join(
        f'<span class="line">{html.escape(line)}</span>' for line in lines) + "</code></pre>"]),
    "entities": each(html.escape),
    "quoted-printable": lambda lines: (b"Content-Transfer-Encoding: quoted-printable\n\n"
                                       + quopri.encodestring(joined(lines))),
    "rsyslog": lambda lines: joined(["Mar  4 09:00:00 n7 run.sh[1]: " + "#012".join(lines)]),
    "docker": each(lambda line: json.dumps({"log": line + "\n", "stream": "stderr"})),
    "journald-bytes": each(lambda line: json.dumps(
        {"MESSAGE": list(f"\x1b[0m{line}".encode()) if line.startswith("\t") else line})),
    "one-record": lambda lines: joined([json.dumps({"level": "error", "msg": "\n".join(lines)})]),
    "logfmt": each(lambda line: f"level=info msg={json.dumps(line)} app=web"),
    "csv": each(lambda line: '1741078802000,"' + line.replace('"', '""') + '"'),
    "containers": among_others(fixed("api-1  | "), fixed("api-2  | "), fixed("cache  | ")),
    "ranks": among_others(fixed("[1,3]<stderr>:"), fixed("[1,4]<stderr>:"),
                          fixed("[1,3]<stdout>:")),
    "syslog-processes": among_others(lambda n: f"Mar  4 {clock(n)} n7 run.sh[812]: ",
                                     lambda n: f"Mar  4 {clock(n)} n7 run.sh[99]: ",
                                     lambda n: f"Mar  4 {clock(n)} n7 cron: "),
}


def essence(report):
    stacks = [[(frame.get("function"), frame.get("line"), frame.get("handler"))
               for frame in thread.get("frames", [])] for thread in report.get("threads", [])]
    return (report["source"]["format"], report["kind"], report.get("signal"),
            report.get("process", {}).get("pid"), report["diagnosis"]["cause"], stacks)


def by_file(reports):
    found = {}
    for report in reports:
        found.setdefault(Path(report["source"]["path"]).name, []).append(essence(report))
    return found


def explain(content):
    return explain_reports("-", input=content)


@pytest.fixture(scope="module")
def bare():
    return by_file(explain_reports(*SAMPLES))


def test_samples_in_one_file_give_what_they_give_apart(bare):
    gap = b"\nrestarting" * 210 + b"\n"
    reports = explain(gap.join(sample.read_bytes() for sample in SAMPLES))
    assert list(map(essence, reports)) == [report for found in bare.values() for report in found]


@pytest.mark.parametrize("form", FORMS)
def test_wrapping_changes_nothing(form, bare, tmp_path):
    for sample in SAMPLES:
        (tmp_path / sample.name).write_bytes(FORMS[form](sample.read_text().splitlines()))
    assert by_file(explain_reports(tmp_path)) == bare


def test_crashes_of_many_ranks_are_unwoven():
    ranks = range(40)
    reports = explain(joined(f"[1,{rank}]<stderr>:" + line.replace("smooth", f"smooth{rank}")
                             for line in CRASH for rank in ranks))
    assert [functions(failing_thread(report))[:3] for report in reports] == [
        ["mesh::Face::normal", f"mesh::Surface::smooth{rank}", "main"] for rank in ranks]
    assert [report["source"]["line"] for report in reports] == [rank + 1 for rank in ranks]


def test_json_records_of_two_streams_are_kept_apart():
    records = [json.dumps({"log": text, "stream": stream, "time": "2025-03-04T09:00:00Z"})
               for line in CRASH[2:]
               for stream, text in [("stderr", line), ("stdout", "@ 0x401000 intruder")]]
    [report] = explain(joined(records))
    assert "intruder" not in functions(failing_thread(report))
    assert report["time"] == "2025-03-04T09:00:00Z"


@pytest.mark.parametrize("lead", ["....", "api-1  |  40%|####  | 4/10\r", ""])
def test_header_without_the_prefix_of_its_lines(lead):
    [report] = explain(joined([lead + CRASH[0], *(f"api-1  | {line}" for line in CRASH[1:])]))
    assert functions(failing_thread(report))[:2] == ["mesh::Face::normal", "mesh::Surface::smooth"]


def test_fields_at_the_end_of_each_line():
    [report] = explain(joined(f"INFO {line} app=web zone=b" for line in CRASH))
    assert essence(report) == essence(explain(joined(CRASH))[0])


def test_the_first_word_of_repeated_incidents_is_no_prefix():
    reports = explain(joined(f"kernel: app[{pid}]: segfault at 0 ip 401000 sp 7ffc1c2b8410 error 4"
                             for pid in range(10, 20)))
    assert [report["process"]["pid"] for report in reports] == list(range(10, 20))


def test_report_in_a_string_literal():
    [report] = explain(joined([f"stderr: {joined(CRASH)!r}"]))
    assert functions(failing_thread(report))[:2] == ["mesh::Face::normal", "mesh::Surface::smooth"]


def test_line_and_time_come_from_far_into_the_file():
    noise = joined(f"2025-03-04T08:00:00Z request {n} served" for n in range(60000))
    [report] = explain(noise + b"2025-03-04T09:10:11Z free(): invalid pointer\n")
    assert (report["source"]["line"], report["time"]) == (60001, "2025-03-04T09:10:11Z")


def test_many_crashes_in_a_file_keep_their_order(tmp_path):
    pids = list(range(1000, 1300))
    log = tmp_path / "app.log"
    log.write_bytes(joined(line.replace("7011", str(pid)) for pid in pids for line in CRASH))
    assert [report["process"]["pid"] for report in explain_reports(log)] == pids
