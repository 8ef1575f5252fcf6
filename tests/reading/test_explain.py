"""`inquest explain` as a command: its inputs, its limits, and what it says of bad ones."""

import gzip
import io
import json
import os
import pty
import random
import select
import subprocess
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

from support import (INQUEST, PATIENCE, SANITIZED, TESTS, execute, explain_reports, failing_thread,
                     functions, inquest, parse_reports, started)

SAMPLES = sorted((TESTS / "logs").glob("*.log"))
CRASH = (TESTS / "logs" / "backtrace-glog.log").read_bytes()


def explain(*paths, **options):
    result = inquest("explain", "--format=json", *paths, **options)
    return result.returncode, parse_reports(result.stdout), result.stderr.splitlines()


def sources(reports):
    return [report["source"]["path"] for report in reports]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in members.items():
            writer.writestr(name, content)
    return archive.getvalue()


@pytest.mark.parametrize("content, cause", [
    (None, "No such file or directory"),
    (b"", "is empty"),
    (bytes(range(256)) * 20, "is a binary file"),
    (bytes(100), "is a binary file"),
    (gzip.compress(b"fine\n" * 9)[:-6], "cut short"),
    (b"\x28\xb5\x2f\xfd" + b"\xff" * 40, "damaged zstd data"),
    (b'{"schema": 1, "kind": "crash", "threads": [{"id"\n', "line 1: it is cut short"),
], ids=["missing", "empty", "binary", "zeroes", "cut-gzip", "bad-zstd", "cut-report"])
def test_a_bad_file_gets_one_line_and_the_rest_go_on(tmp_path, content, cause):
    if content is not None:
        write(tmp_path / "bad", content)
    write(tmp_path / "good", CRASH)
    status, reports, [complaint] = explain("bad", "good", cwd=tmp_path)
    assert (status, sources(reports)) == (2, ["good"])
    assert complaint.startswith("inquest: bad: ") and cause in complaint


def test_a_program_is_not_searched_for_its_strings():
    status, reports, [complaint] = explain(INQUEST)
    assert (status, reports) == (2, []) and "is a binary file" in complaint


def test_folders_are_read_in_order_and_their_odd_files_are_no_failure(tmp_path):
    for name in ["logs/10.log", "logs/9.log", "logs/old/1.log"]:
        write(tmp_path / name, CRASH)
    write(tmp_path / "logs" / "empty", b"")
    os.mkfifo(tmp_path / "logs" / "pipe")
    (tmp_path / "logs" / "loop").symlink_to(".")
    status, reports, complaints = explain("logs", cwd=tmp_path)
    assert (status, sources(reports)) == (0, ["logs/9.log", "logs/10.log", "logs/old/1.log"])
    assert complaints == ["inquest: logs/empty: is empty"]


def test_archives_within_archives(tmp_path):
    inner = write(tmp_path / "inner.zip", zipped({"a.log.gz": gzip.compress(CRASH), "b": b"fine"}))
    with tarfile.open(tmp_path / "all.tar", "w") as archive:
        archive.add(inner, "ci/inner.zip")
        archive.add(write(tmp_path / "c.log", CRASH), "c.log")
    assert execute(["zstd", "-q", "all.tar"], cwd=tmp_path).returncode == 0
    status, reports, _ = explain("all.tar.zst", cwd=tmp_path)
    assert (status, sources(reports)) == (0, ["all.tar.zst/ci/inner.zip/a.log.gz",
                                              "all.tar.zst/c.log"])


def test_a_cut_archive_gives_what_it_holds(tmp_path):
    whole = zipped({"first": CRASH, "second": random.Random(1).randbytes(90000).hex()})
    status, reports, [complaint] = explain(write(tmp_path / "cut.zip", whole[:-9000]))
    assert (status, len(reports)) == (2, 1) and "cut.zip/second" in complaint


def test_endless_nesting_is_stopped(tmp_path):
    content = CRASH
    for _ in range(10):
        content = gzip.compress(content)
    status, _, [complaint] = explain(write(tmp_path / "onion", content))
    assert status == 2 and "limit of 6" in complaint


@pytest.mark.slow
def test_a_bomb_is_stopped_and_the_next_member_read(tmp_path):
    frame = execute(["zstd"], input=b"fine\n" * 20_000_000).stdout
    path = write(tmp_path / "bomb.zip", zipped({"bomb": frame * 1000, "crash": CRASH}))
    status, reports, [complaint] = explain(path)
    assert (status, len(reports)) == (2, 1) and "more than the limit" in complaint


@pytest.mark.parametrize("spell", [
    lambda reports: "".join(json.dumps(report) + "\n" for report in reports),
    lambda reports: "\n".join(json.dumps(report, indent=2, sort_keys=True) for report in reports),
    lambda reports: json.dumps(reports, indent=2),
], ids=["lines", "indented", "array"])
def test_saved_reports_lose_nothing(spell):
    reports = explain_reports(*SAMPLES)
    assert explain_reports("-", input=spell(reports)) == reports


def test_a_saved_report_within_a_log():
    [report] = explain_reports("-", input=CRASH)
    log = f"09:00:00 starting\n09:00:01 {json.dumps(report)}\n09:00:02 restarting\n"
    assert explain_reports("-", input=log) == [report]


def test_a_damaged_saved_report_costs_no_other(tmp_path):
    line = json.dumps(explain_reports("-", input=CRASH)[0]).encode()
    path = write(tmp_path / "a", b"\n".join([line, line[:99], line]))
    status, reports, [complaint] = explain(path)
    assert (status, len(reports)) == (2, 2) and "line 2" in complaint


def test_a_report_comes_out_while_the_pipe_stays_open():
    with started([INQUEST, "explain", "--format=json", "-"], stdin=subprocess.PIPE) as process:
        for _ in range(2):
            process.stdin.write(CRASH.decode())
            process.stdin.flush()
            assert select.select([process.stdout], [], [], PATIENCE)[0]
            assert json.loads(process.stdout.readline())["process"]["pid"] == 7011


def test_progress_shows_on_a_terminal():
    terminal, follower = pty.openpty()
    with started([INQUEST, "explain", "-"], stdin=subprocess.PIPE, stderr=follower) as process:
        for _ in range(PATIENCE * 20):
            process.stdin.write("fine\n")
            process.stdin.flush()
            if select.select([terminal], [], [], 0.05)[0]:
                break
        assert b"of standard input" in os.read(terminal, 1000)
    os.close(terminal)
    os.close(follower)


def test_an_endless_line_is_read_in_pieces(tmp_path):
    status, reports, [warning] = explain(write(tmp_path / "a", b"." * 3_000_000 + CRASH[66:]))
    assert (status, len(reports)) == (0, 1) and "line 1 is longer than the limit" in warning


def test_a_huge_stack_keeps_both_ends():
    frames = (f"#{n} 0x{0x400000 + n:x} in f{n} ()\n" for n in range(30000))
    [report] = explain_reports("-", input="".join(frames))
    kept = failing_thread(report)["frames"]
    assert (kept[0]["function"], kept[-1]["function"]) == ("f0", "f29999")
    assert len(kept) + sum(frame.get("omitted_after", 0) for frame in kept) == 30000
    assert any("limit of 10,000 frames" in note for note in report["notes"])


@pytest.mark.skipif(SANITIZED, reason="the sanitizer keeps freed memory")
def test_memory_does_not_grow_with_the_file(tmp_path):
    path = write(tmp_path / "a", (CRASH + b"a request was served in good time\n" * 900) * 1500)
    with started([INQUEST, "explain", "--format=json", "--output=/dev/null", path]) as process:
        peak = 0
        with suppress(OSError, IndexError):
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = int(status.split("VmHWM:")[1].split()[0])
                select.select([], [], [], 0.01)
    assert 0 < peak < 32 * 1024


def test_a_log_cut_anywhere_invents_no_frame(tmp_path):
    generator = random.Random(5)
    known = {}
    for sample in SAMPLES:
        content = sample.read_bytes()
        write(tmp_path / sample.stem / "whole", content)
        for size in generator.sample(range(1, len(content)), min(25, len(content) - 1)):
            write(tmp_path / sample.stem / f"x{size}", content[:size])
    status, reports, complaints = explain(".", cwd=tmp_path)
    assert (status, complaints) == (0, [])
    for report in reports:
        _, sample, name = report["source"]["path"].split("/")
        names = {frame.get("function") for thread in report.get("threads", [])
                 for frame in thread.get("frames", [])} - {None}
        if name == "whole":
            known.setdefault(sample, set()).update(names)
        # Ruby gives a method's class only further down.
        assert all(any(whole.endswith(name) for whole in known[sample]) for name in names), report


def test_standard_input_needs_no_dash():
    [report] = explain_reports(input=CRASH)
    assert functions(failing_thread(report))[0] == "mesh::Face::normal"
