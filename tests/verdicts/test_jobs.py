"""The verdict on watched threads, and on the ranks of a run whose reports come from many hosts."""

import json

import pytest

from labels import diagnosis_text
from reports import crash, explained, frame, lines, snapshot
from support import inquest

WATCHED = {"revision": 3, "progress": {"observed_ms": 600}}
STILL = {"activity": "waiting", "movement": {"watched": True}}


def spinner(*frames, distinct=1, **movement):
    return {"id": 1, "activity": "running", "frames": list(frames),
            "samples": {"taken": 9, "running": 9, "steady_frames": len(frames),
                        "distinct": distinct},
            "movement": {"watched": True, "runnable": True, "cpu_ms": 600, **movement}}


@pytest.mark.parametrize("thread, progress, kind", [
    (spinner(frame("spin")), {}, "hang"),
    (spinner(frame("spin"), bytes=4096), {}, "dump"),
    (spinner(frame("spin"), cpu_ms=30), {}, "dump"),
    (spinner(frame("spin"), distinct=9), {}, "dump"),
    (spinner(frame("spin")), {"socket_bytes": 100}, "dump"),
    (spinner(frame("dgemm", "/lib/libopenblas.so.0"), frame("solve")), {}, "dump"),
], ids=["loop", "reads", "starved", "varies", "serves", "one-long-call"])
def test_a_thread_that_spins(thread, progress, kind):
    [report] = explained(snapshot(thread, revision=3, progress={"observed_ms": 600, **progress}))
    assert report["kind"] == kind


def task(number, wait_class, **wait):
    return {"id": number, "task": True, "movement": {"watched": True},
            "frames": [frame(f"await_{wait_class}")],
            "waits_for": {"class": wait_class, "kind": wait_class, **wait}}


@pytest.mark.parametrize("wait_class, requests, beside, kind", [
    ("semaphore", 3, [], "hang"),
    ("semaphore", 0, [], "dump"),
    ("semaphore", 3, [task(9, "sleep", timed=True)], "dump"),
    ("queue", 3, [], "dump"),
], ids=["stuck", "nobody-asks", "holder-sleeps", "idle-consumers"])
def test_tasks_that_stay_put_in_a_server(wait_class, requests, beside, kind):
    loop = {"id": 1, **STILL, "frames": [frame("serve")],
            "system_call": {"name": "epoll_wait", "wait": {"class": "poll"}, "external": True}}
    progress = {"observed_ms": 600, "listening": True,
                "unanswered": [{"inbound": True, "silent_ms": 900}] * requests}
    tasks = [task(number, wait_class) for number in (2, 3, 4)]
    [report] = explained(snapshot(loop, *tasks, *beside, revision=3, progress=progress,
                                  process={"pid": 1}))
    assert report["kind"] == kind
    assert ("3 tasks stay put" in diagnosis_text(report)) == (wait_class == "semaphore")


def identity(number, size, minute=0):
    return {"host": f"node-{number // 2}", "time": f"2024-05-01T12:{minute:02}:30Z",
            "process": {"pid": 100 + number + minute, "uptime_ms": 20_000, "command": ["solver"],
                        "rank": {"number": number, "size": size, "run": "a1"}}}


def rank(number, call="MPI_Allreduce", size=8, minute=0, **movement):
    caller = frame(f"before_{call}", file="solver.c", line=7)
    frames = [frame(f"P{call}", "/lib/libmpi.so.40"), caller] if call else [caller]
    return snapshot(spinner(*frames, **movement), **WATCHED, **identity(number, size, minute))


def others(*numbers, **fields):
    return [rank(number, **fields) for number in range(8) if number not in numbers]


def grouped(folder, reports, *flags):
    for host in {report["host"] for report in reports}:
        (folder / f"{host}.jsonl").write_text(
            lines(report for report in reports if report["host"] == host))
    return inquest("group", *flags, folder).stdout


def problems(folder, reports):
    return [json.loads(line) for line in grouped(folder, reports, "--format=json").splitlines()]


@pytest.mark.parametrize("reports, title, finding", [
    ([*others(5), rank(5, "MPI_Barrier")],
     "Rank 5 is in MPI_Barrier while the other 7 are in MPI_Allreduce", True),
    (others(2), "Rank 2 is missing while the others are in MPI_Allreduce", True),
    ([*others(3), crash("decode", **identity(3, 8))], "Rank 3: Null dereference in decode", True),
    ([*others(6), rank(6, "")], "Rank 6: Busy loop in before_", True),
    ([*others(6), rank(6, "", bytes=4096)], "Rank 6: Busy in before_", False),
    (others(), "All 8 ranks are in MPI_Allreduce", False),
], ids=["odd", "missing", "crashed", "loops", "works", "alike"])
def test_the_ranks_of_a_run_are_one_problem(tmp_path, reports, title, finding):
    [problem] = problems(tmp_path, reports)
    assert (problem["title"], problem["count"]) == (title, 1)
    assert problem.get("no_finding", False) != finding
    assert len(problem["sources"]) == 4


def timed_out(reports, local_size):
    for report in reports:
        report["source"]["suspected"] = True
        report["process"]["rank"]["local_size"] = local_size
    return reports


@pytest.mark.parametrize("absent, local_size, title", [
    ([4, 5, 6, 7], 2, "All 4 ranks that were examined are in MPI_Allreduce"),
    ([2, 3], 0, "All 6 ranks that were examined are in MPI_Allreduce"),
    ([2, 6, 7], 2, "1 rank is missing while the others are in MPI_Allreduce"),
    ([2, 7], 2, "Ranks 2,7 are missing while the others are in MPI_Allreduce"),
])
def test_a_rank_is_missing_only_from_a_host_that_has_reports(tmp_path, absent, local_size, title):
    [problem] = problems(tmp_path, timed_out(others(*absent), local_size))
    text = diagnosis_text(problem["example"])
    assert problem["title"] == title
    assert ("launcher's log" in text) == ("missing" in title)
    assert ("be on other hosts" in text) == (absent != [2, 7])


def test_where_a_rank_polls_inside_mpi_does_not_change_the_fingerprint(tmp_path):
    def fingerprint(call, *inner):
        odd = rank(5, call)
        odd["threads"][0]["frames"][:0] = inner
        return problems(tmp_path, [*others(5), odd])[0]["fingerprint"]

    progress = frame("opal_progress", "/lib/libopen-pal.so.80")
    looks = [[], [progress], [frame("mca_btl_sm_poll", "/lib/libopen-pal.so.80"), progress],
             [frame("ompi_request_default_wait", "/lib/libmpi.so.40")]]
    [same] = {fingerprint("MPI_Barrier", *look) for look in looks}
    assert fingerprint("MPI_Bcast", progress) != same


def test_redacting_does_not_split_a_job_whose_hosts_have_the_same_pids(tmp_path):
    reports = [*others(5), rank(5, "MPI_Barrier")]
    for report in reports:
        report["process"]["pid"] = 100 + report["process"]["rank"]["number"] % 2
    [line] = grouped(tmp_path, reports, "--format=json", "--redact").splitlines()
    problem = json.loads(line)
    assert problem["title"] == "Rank 5 is in MPI_Barrier while the other 7 are in MPI_Allreduce"
    assert problem["example"]["job"]["hosts"] == 4
    assert "node-" not in json.dumps(problem["example"]["job"]) and "host" not in problem["example"]


def test_a_later_run_with_the_same_variables_is_another(tmp_path):
    runs = [[*others(5, minute=minute), rank(5, "MPI_Barrier", minute=minute)] for minute in (0, 9)]
    [problem] = problems(tmp_path, runs[0] + runs[1])
    assert problem["count"] == 2


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_ranks_at_one_place_share_a_line(tmp_path, form):
    text = grouped(tmp_path, [*others(5), rank(5, "MPI_Barrier")], f"--format={form}")
    assert text.index("rank 5") < text.index("ranks 0-4,6,7")
