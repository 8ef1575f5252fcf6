"""Rules go by typed facts, say when one was inferred, and leave the facts as they found them."""

import json

import pytest

from reports import crash, explained, frame, libc, lines, snapshot, waiter
from support import TESTS, inquest


def lock(wait_class, identity, **fields):
    return {"class": wait_class, "kind": "thing", "id": identity, "basis": "read", **fields}


def thread(number, wanted=None, *held, **fields):
    waits = {"waits_for": wanted} if wanted else {}
    return {"id": number, "frames": [frame("f")], "holds": list(held), **waits, **fields}


def judged(*threads):
    [report] = explained(snapshot(*threads, revision=2, process={"pid": 1}))
    return report["diagnosis"]


@pytest.mark.parametrize("wait, hold, confidence", [
    ("read", "read", "certain"), ("inferred", "read", "likely"), ("read", "inferred", "likely"),
])
def test_a_cycle_is_certain_only_if_all_of_it_was_read(wait, hold, confidence):
    diagnosis = judged(thread(1, lock("mutex", "a"), lock("mutex", "b", basis=hold)),
                       thread(2, lock("mutex", "b", basis=wait), lock("mutex", "a")))
    assert (diagnosis["cause"], diagnosis["confidence"]) == ("deadlock", confidence)
    assert ("who holds thing b" in str(diagnosis.get("evidence"))) == (confidence == "likely")


@pytest.mark.parametrize("found_by, confidence", [("cfi", "certain"), ("scan", "likely")])
def test_a_title_that_names_a_guessed_frame_is_not_certain(found_by, confidence):
    [report] = explained(crash(*libc("strlen"), frame("f", found_by=found_by)))
    assert report["diagnosis"]["confidence"] == confidence


def test_a_read_lock_that_is_upgraded_leads_the_diagnosis():
    diagnosis = judged(thread(1, lock("rwlock", "a"), lock("rwlock", "a", shared=True)))
    assert (diagnosis["cause"], diagnosis["root_cause"]) == ("deadlock", "lock-upgrade")
    assert diagnosis["title"] == "Read lock upgraded to a write lock in f"
    assert "which its own thread holds" in diagnosis["evidence"][0]
    assert diagnosis["next_steps"][0].startswith("Release the read lock")


@pytest.mark.parametrize("threads", [
    [thread(1, lock("rwlock", "a"), lock("rwlock", "a"))],
    [thread(1, lock("rwlock", "a"), lock("rwlock", "b", shared=True)),
     thread(2, lock("rwlock", "b"), lock("rwlock", "a", shared=True))],
], ids=["written twice", "each reads what the other would write"])
def test_other_deadlocks_on_read_write_locks_are_no_upgrade(threads):
    diagnosis = judged(*threads)
    assert diagnosis["cause"] == "deadlock" and "root_cause" not in diagnosis


def test_unknown_readers_are_no_deadlock_while_a_thread_can_go_on():
    writer = thread(1, lock("rwlock", "a", readers=1))
    assert judged(writer, thread(2, lock("thread", "t", owner=1)))["cause"] == "deadlock"
    assert judged(writer, thread(2, activity="running"))["cause"] == "unknown"


@pytest.mark.parametrize("host, deadlocked", [("far", True), ("elsewhere", False)])
def test_a_cycle_runs_through_a_system_call_and_another_host(host, deadlocked):
    wait = {"class": "socket", "basis": "read", "owner": 1, "owner_pid": 1, "owner_host": host}
    back = lock("collective", "c", owner=1, owner_pid=1, owner_host="near")
    threads = [thread(1, system_call={"name": "read", "wait": wait}),
               thread(1, back, pid=1, host="far")]
    [report] = explained(snapshot(*threads, revision=2, process={"pid": 1}, host="near"))
    assert (report["diagnosis"]["cause"] == "deadlock") == deadlocked


@pytest.mark.parametrize("shared, deadlocked", [(True, True), (False, False)])
def test_only_a_key_means_the_same_in_two_processes(shared, deadlocked):
    a, b = (lock("mutex", name, **({"key": name} if shared else {})) for name in "ab")
    diagnosis = judged(thread(1, a, b), thread(2, b, a, pid=2))
    assert (diagnosis["cause"] == "deadlock") == deadlocked


@pytest.mark.parametrize("revision", [{}, {"revision": 2}], ids=["released", "current"])
def test_the_name_of_a_file_decides_nothing(revision):
    call = {"name": "openat", "object": "file /run/children.fifo"}
    [report] = explained(snapshot(thread(1, system_call=call), process={"pid": 1}, **revision))
    assert report["diagnosis"]["cause"] == "blocked"
    assert "other process" not in str(report["diagnosis"].get("next_steps"))


def test_an_exception_is_not_a_gpus_unless_a_gpus_log_says_so():
    [report] = explained({"schema": 1, "kind": "exception", "source": {"format": "python"},
                          "exception": {"type": "TypeError"}})
    assert "GPU" not in str(report["diagnosis"])


def test_python_code_is_not_blamed_for_a_fault_in_a_native_frame():
    caller = {"function": "load", "language": "python", "file": "/app/main.py", "line": 3}
    [report] = explained(crash(*libc("strlen"), caller))
    assert report["diagnosis"].get("culprit") != "Python code"


def released_deadlock():
    reports = map(json.loads, (TESTS / "saved/schema-1.jsonl").read_text().splitlines())
    return next(report for report in reports if report["kind"] == "hang")


def current_deadlock():
    return explained(snapshot(waiter(1, "f", "a", "b"), waiter(2, "g", "b", "a")))[0]


@pytest.mark.parametrize("saved", [released_deadlock, current_deadlock])
def test_a_saved_verdict_does_not_feed_the_next(saved):
    report = saved()
    assert report["kind"] == "hang" and any(t.get("failing") for t in report["threads"])
    for waiting in report["threads"]:
        waiting.get("waits_for", {})["timed"] = True
    [again] = explained(report)
    assert again["kind"] == "dump" and not any(t.get("failing") for t in again["threads"])


def test_a_released_report_gains_its_types():
    [report] = explained(released_deadlock())
    assert [link["lock"]["class"] for link in report["diagnosis"]["cycle"]] == [
        "mutex", "interpreter"]
    assert report["diagnosis"]["confidence"] == "certain"


def test_a_reader_that_the_release_guessed_is_marked_as_a_guess():
    rwlock = {"kind": "pthread rwlock", "id": "a"}
    [report] = explained(snapshot(thread(1, rwlock, {**rwlock, "shared": True})))
    assert report["diagnosis"]["confidence"] == "likely"


def test_the_trace_names_the_rule_that_decided():
    result = inquest("explain", "--debug", "-", input=lines([current_deadlock()]))
    assert "deadlock decides" in result.stderr
