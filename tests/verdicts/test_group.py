"""Fingerprints, and `inquest group`."""

import json
import random
import subprocess
import tarfile

import pytest

from reports import abort, crash, explained, frame, libc, lines, snapshot, waiter
from support import (INQUEST, TESTS, explain_reports, inquest, prepare_incident, run_reports,
                     started)


def fingerprints(*reports):
    return [report["fingerprint"] for report in explained(*reports)]


def group(reports, *flags, status=0):
    result = inquest("group", "--format=json", *flags, "-", input=lines(reports))
    assert result.returncode == status, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def unnamed(offset, base):
    return {"module": "/app/libapp.so", "module_offset": hex(offset), "address": hex(base + offset)}


def python(function, file):
    return {"function": function, "file": file, "language": "python"}


def hang(*frames, call="read", **fields):
    thread = {"id": 7, "frames": list(frames), "system_call": {"name": call}}
    return snapshot(thread, **{"kind": "hang", **fields})


def idle(function):
    return snapshot({"id": 7, "state": "running", "frames": [frame(function)]})


def assertion(place, condition):
    return abort(*libc("__assert_fail"), "reserve", "main",
                 said=f"app: {place}: reserve: Assertion `{condition}' failed.")


JOIN = python("join", "/usr/lib/python3.11/queue.py")
GET = python("get", "/usr/lib/python3.11/queue.py")
IN_A_LIBRARY = [python(f"layer_{name}", "/venv/lib/python3.11/site-packages/web/client.py")
                for name in "abcdef"]
OWN_PANIC = ["flush_logs", "print_trace", "write_banner", "log_line", "log_format", "db_panic"]
THROW = [frame(name, "/lib/libstdc++.so.6") for name in ["std::terminate", "__cxa_throw"]]
RUST_CATCH = frame("std::panicking::catch_unwind::do_call", "/app/app", language="rust")
RUST_PANIC = [frame(name, "/app/app", language="rust") for name in [
    "std::sys::pal::unix::abort_internal", "std::process::abort", "rust_panic",
    "std::panicking::rust_panic_with_hook", "std::sys::backtrace::__rust_end_short_backtrace",
    "core::panicking::panic_fmt", "core::result::unwrap_failed"]]


@pytest.mark.parametrize("one, other", [
    (hang(JOIN, python("main", "/a/etl.py")), hang(JOIN, python("main", "/b/etl.py"))),
    (hang(JOIN, python("main", "/tmp/tmpk2x.py")), hang(JOIN, python("main", "/tmp/tmp9ab.py"))),
    (hang(*libc("__GI___libc_read", "read"), frame("load")), hang(*libc("read"), frame("load"))),
    (hang(python("wait", "/usr/lib/python3.9/threading.py"), JOIN, python("f", "etl.py")),
     hang(JOIN, python("f", "etl.py"))),
    (assertion("/a/seats.c:4", "n > 0"), assertion("/b/seats.c:9", "n > 0")),
    (abort(*OWN_PANIC, "load", "main"), abort(*OWN_PANIC[1:], "load", "main")),
    (crash({"function": "parse", "line": 3}, "main"),
     crash({"function": "parse", "line": 9}, "main")),
    (crash("walk", "walk", "main"), crash(*["walk"] * 7, "main")),
    (crash("f", "App$$Lambda$14/0x0000000800c0.run"),
     crash("f", "App$$Lambda$9/0x00000008abc0.run")),
    (crash("f", "#12", "main"), crash("f", "#7", "main")),
    (crash("f", "main"), crash({"function": "on_fault", "handler": True}, "f", "main")),
    (crash("f", "main"), crash("f", {"function": "stale", "found_by": "scan"}, "main")),
    (crash({"function": "__memmove_avx512", "module": "libc.so.6"}, "f"),
     crash({"function": "__memmove_sse2", "module": "libc.so.6"}, "f")),
    (crash({"address": "0x7f001ad0"}, *libc("exit")),
     crash({"address": "0x7f002770"}, *libc("exit"))),
    (crash(unnamed(0x1234, 0x7f00000000)), crash(unnamed(0x1234, 0x7e12345000))),
    (snapshot(waiter(1, "a", "x", "y"), waiter(2, "b", "y", "x")),
     snapshot(waiter(8, "b", "p", "q"), waiter(9, "a", "q", "p"))),
])
def test_one_problem_has_one_fingerprint(one, other):
    first, second = fingerprints(one, other)
    assert first == second


@pytest.mark.parametrize("one, other", [
    (abort("load", "main"), abort("save", "main")),
    (hang(JOIN, python("main", "etl.py")), hang(JOIN, python("main", "api.py"))),
    (hang(JOIN, python("main", "etl.py")), hang(GET, python("main", "etl.py"))),
    (hang(frame("main", "/app/etl")), hang(frame("main", "/app/api"))),
    (hang(frame("main"), call="read"), hang(frame("main"), call="wait4")),
    (hang(*IN_A_LIBRARY, python("upload", "etl.py")),
     hang(*IN_A_LIBRARY, python("fetch", "etl.py"))),
    (assertion("seats.c:4", "n > 0"), assertion("seats.c:5", "n < 9")),
    (abort(*OWN_PANIC, "load", "main"), abort(*OWN_PANIC, "save", "main")),
    (abort(*RUST_PANIC, "app::load", RUST_CATCH, "main"),
     abort(*RUST_PANIC, "app::save", RUST_CATCH, "main")),
    (abort("check_failed", "load", "main"), abort("check_failed", "save", "main")),
    (abort("on_terminate", *THROW, "load", "main"), abort("on_terminate", *THROW, "save", "main")),
    (abort(*libc("__assert_fail"), {"address": "0x401ad0"}, "dispatch"),
     abort(*libc("__assert_fail"), {"address": "0x402770"}, "dispatch")),
    # These only look like ways to give up.
    (abort("abort_order", "main"), abort("abort_refund", "main")),
    (abort("parse", "load_or_die", "main"), abort("verify", "load_or_die", "main")),
    (crash("log_fatal", "main"), crash("db_panic", "main")),
    (crash("f", "main"), abort("f", "main")),
    (crash("sha1_block", "main"), crash("sha256_block", "main")),
    (crash(unnamed(0x1234, 0)), crash(unnamed(0x5678, 0))),
])
def test_two_problems_have_two(one, other):
    first, second = fingerprints(one, other)
    assert first != second
    assert len(group([one, other])) == 2


def test_real_hangs_under_main_differ():
    saved = [TESTS / "saved/live" / f"python-{name}.jsonl"
             for name in ["queue-join", "asyncio-wait"]]
    assert len(group(explain_reports(*saved))) == 2


def test_a_crash_deep_in_a_library_is_told_by_its_caller_too():
    first, second = fingerprints(*(crash(*IN_A_LIBRARY, python(caller, "etl.py"))
                                   for caller in ["upload", "fetch"]))
    assert first != second


def test_alike_stacks_are_joined_and_the_most_frequent_comes_first():
    outer = ["decode_frame", "read_track", "play"]
    problems = group([abort("save", "main"), crash("mix", *outer, "main"),
                      crash("mix", *outer, "main"), crash("mix", *outer, "worker")])
    assert [(problem["title"], problem["count"]) for problem in problems] == [
        ("Null dereference in mix", 3), ("Abort in save", 1)]
    assert len(problems[0]["fingerprints"]) == 2
    assert problems[0]["example"]["threads"][0]["frames"][0]["function"] == "mix"


def test_an_assertion_is_joined_by_reports_that_lack_its_condition():
    silent = abort(*libc("__assert_fail"), "reserve", "main")

    def elsewhere(condition):
        return abort(*libc("__assert_fail"), "reserve", "worker",
                     said=f"Assertion `{condition}' failed.")

    reports = [silent] * 3 + [assertion("a.c:1", "n > 0")] * 2 + [
        elsewhere("n > 0"), assertion("a.c:2", "n < 9"), elsewhere("n < 9")]
    assert [(problem["condition"], problem["count"]) for problem in group(reports)] == [
        ("n > 0", 6), ("n < 9", 2)]


def test_different_functions_under_one_deep_caller_stay_apart():
    outer = [f"layer_{name}" for name in "abcdefghijklmnop"]
    others = [crash(f"other_{number}") for number in range(200)]
    assert len(group([crash("left", *outer), crash("right", *outer), *others])) == 202


def test_the_order_of_the_input_changes_nothing():
    chance = random.Random(1)
    names = [f"function_{number}" for number in range(25)]
    reports = [crash(*chance.sample(names, 5), host=f"node-{chance.randrange(3)}",
                     time=f"2024-05-{chance.randrange(1, 29):02}T12:00:00Z") for _ in range(400)]
    expected = group(reports)
    assert 1 < len(expected) < 400
    chance.shuffle(reports)
    assert group(reports) == expected


def test_times_and_what_only_one_problem_has():
    def on(version, day, *names):
        return crash(*names, runtimes=[{"name": "openj9", "version": version}], host=f"node-{day}",
                     time=f"2024-05-{day:02}T10:00:00+02:00")

    reports = [on(version, day, "old")
               for version in ["0.9", "0.45", "0.46"] for day in range(1, 4)]
    reports += [on(version, day, "regression")
                for version in ["0.46", "0.47"] for day in range(2, 6)]
    old, new = group(reports)
    assert (new["first_seen"], new["last_seen"]) == ("2024-05-02T08:00:00Z", "2024-05-05T08:00:00Z")
    assert new["shared"] == [{"name": "openj9", "values": ["0.46", "0.47"], "since": "0.46"}]
    assert [period["count"] for period in old["over_time"]] == [3, 3, 3]
    assert "only since openj9 0.46" in inquest("group", "-", input=lines(reports)).stdout


def test_related_problems():
    def bus_error(function, host):
        return {**crash(function, host=host), "signal": {"name": "SIGBUS", "code": "BUS_ADRERR"}}

    process = {"process": {"pid": 12}, "host": "c"}
    problems = group([bus_error("load", "a"), bus_error("store", "a"), bus_error("far", "b"),
                      crash("fail", **process),
                      {**snapshot(waiter(1, "wait", "x", "x")), **process}])
    related = {problem["title"].split()[-1]: [other["title"].split()[-1]
                                              for other in problem.get("related", [])]
               for problem in problems}
    assert related == {"load": ["store"], "store": ["load"], "far": [], "fail": ["wait"],
                       "wait": ["fail"]}


def test_baseline(tmp_path):
    baseline = tmp_path / "baseline.json"
    stays = ["stays", "b", "c", "d"]
    baseline.write_text(lines(group([crash(*stays, "e"), crash("fixed")])))
    flags = ["--baseline", baseline, "--fail-on-new"]

    problems = group([crash(*stays, "renamed"), crash("fresh")], *flags, status=3)
    assert {problem["title"].split()[-1]: (problem["status"], problem["count"])
            for problem in problems} == {
        "stays": ("still-there", 1), "fresh": ("new", 1), "fixed": ("gone", 0)}
    assert len(group([crash(*stays, "e")], *flags, status=0)) == 2

    baseline.write_text(json.dumps(problems, indent=2))
    assert group([crash("fixed")], *flags, status=3)[0]["status"] == "new"


def test_a_baseline_is_renewed_only_once_the_reports_are_read(tmp_path):
    baseline, old = tmp_path / "baseline.json", lines(group([crash("fixed")]))
    baseline.write_text(old)
    command = [INQUEST, "group", "--format=json", "--baseline", baseline, "--output",
               f"{tmp_path}/./baseline.json", tmp_path, "-"]
    with started(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(lines([crash("fresh")] * 1000))  # more than a pipe holds
        process.stdin.flush()
        assert baseline.read_text() == old
        process.communicate()
    assert process.returncode == 0
    problems = map(json.loads, baseline.read_text().splitlines())
    assert [problem["status"] for problem in problems] == ["new", "gone"]


@pytest.fixture
def baseline_of(tmp_path):
    def flags(reports, *earlier):
        problems = group(reports, *earlier)
        (tmp_path / "baseline.json").write_text(lines(problems))
        return ["--baseline", tmp_path / "baseline.json"]
    return flags


def on_day(day, function):
    return crash(function, time=f"2024-05-{day:02}T10:00:00Z")


def history(problem):
    return (problem["status"], problem["count"], problem.get("baseline_count"),
            problem["first_seen"][8:10], [period["count"] for period in problem["over_time"]])


def test_new_problems_come_first_and_the_others_keep_their_history(baseline_of):
    flags = baseline_of([on_day(1, "stays"), on_day(2, "fixed"), on_day(3, "stays")])
    week = [on_day(8, "stays"), on_day(8, "stays"), on_day(9, "fresh")]
    assert list(map(history, group(week, *flags))) == [
        ("new", 1, None, "09", [1]), ("still-there", 2, 2, "01", [1, 1, 2]),
        ("gone", 0, 1, "02", [1])]

    [stays, _] = group([on_day(15, "stays")], *baseline_of(week, *flags))
    assert history(stays) == ("still-there", 1, 2, "01", [1, 1, 2, 1])


def test_reports_that_are_read_again_count_once(baseline_of):
    reports = [on_day(day, "f") for day in [1, 2, 3]]
    [problem] = group(reports[1:], *baseline_of(reports))
    assert history(problem) == ("still-there", 2, 3, "01", [1, 1, 1])


def test_snapshots_with_no_finding_come_last_and_are_never_new(baseline_of):
    reports = [idle("serve")] * 3 + [crash("f")]
    assert [problem["count"] for problem in group(reports)] == [1, 3]
    flags = baseline_of([crash("f"), crash("fixed"), idle("poll")])
    assert [problem["status"] for problem in group(reports, *flags, "--fail-on-new")] == [
        "still-there", "gone", "no-finding"]
    for form in ["text", "markdown", "html"]:
        assert "0 new, 1 still there, 1 gone, 1 with no finding" in inquest(
            "group", "--format", form, *flags, "-", input=lines(reports)).stdout


def test_a_timeout_is_new_though_a_healthy_snapshot_had_its_stack(baseline_of):
    late = {**idle("serve"), "source": {"format": "live", "trigger": "timeout"}}
    group([late], *baseline_of([idle("serve")]), "--fail-on-new", status=3)


@pytest.mark.parametrize("content, words", [
    (None, "No such file"), ("{", "not JSON"), (lines([crash("f")]), "not what 'inquest group")])
def test_a_bad_baseline_is_refused(tmp_path, content, words):
    if content:
        (tmp_path / "baseline").write_text(content)
    result = inquest("group", "--baseline", tmp_path / "baseline", "-", input=lines([crash("f")]))
    assert result.returncode == 2 and words in result.stderr


def test_folders_archives_and_an_unreadable_file(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "a.json").write_text(lines([crash("f")] * 2))
    with tarfile.open(tmp_path / "more.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "logs" / "a.json", "b.json")
    paths = ["logs", "missing.log", "more.tar.gz"]

    result = inquest("group", "--format=json", *paths, cwd=tmp_path)
    assert result.returncode == 2 and "missing.log: No such file" in result.stderr
    problem = json.loads(result.stdout)
    assert (problem["count"], problem["sources"]) == (4, ["logs/a.json", "more.tar.gz/b.json"])
    for form in ["text", "markdown"]:
        assert "1 problem in 4 reports from 3 files; 1 file could not be read" in inquest(
            "group", "--format", form, *paths, cwd=tmp_path).stdout


def test_runs_of_one_crash_are_one_problem(tmp_path):
    command = prepare_incident("c-stack-overflow", tmp_path)
    reports = [run_reports(command, tmp_path)[1][0] for _ in range(5)]
    [problem] = group(reports)
    assert (problem["count"], len(problem["fingerprints"])) == (5, 1)
