"""Fingerprints, and `inquest group`."""

import json
import random
import tarfile

import pytest

from reports import abort, crash, explained, libc, lines, snapshot, waiter
from support import inquest, prepare_incident, run_reports


def fingerprints(*reports):
    return [report["fingerprint"] for report in explained(*reports)]


def group(reports, *flags, status=0):
    result = inquest("group", "--format=json", *flags, "-", input=lines(reports))
    assert result.returncode == status, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def unnamed(offset, base):
    return {"module": "/app/libapp.so", "module_offset": hex(offset), "address": hex(base + offset)}


@pytest.mark.parametrize("one, other", [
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
    (crash("f", "main"), abort("f", "main")),
    (crash("sha1_block", "main"), crash("sha256_block", "main")),
    (crash(unnamed(0x1234, 0)), crash(unnamed(0x5678, 0))),
])
def test_two_problems_have_two(one, other):
    first, second = fingerprints(one, other)
    assert first != second
    assert len(group([one, other])) == 2


def test_fingerprints_of_version_1_never_change():
    assert explained(crash("parse", "main"))[0]["fingerprint_v1"] == "27654fd5c5c01f55"


def test_alike_stacks_are_joined_and_the_most_frequent_comes_first():
    outer = ["decode_frame", "read_track", "play"]
    problems = group([abort("save", "main"), crash("mix", *outer, "main"),
                      crash("mix", *outer, "main"), crash("mix", *outer, "worker")])
    assert [(problem["title"], problem["count"]) for problem in problems] == [
        ("Null dereference in mix", 3), ("Abort in save", 1)]
    assert len(problems[0]["fingerprints"]) == 2
    assert problems[0]["example"]["threads"][0]["frames"][0]["function"] == "mix"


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
