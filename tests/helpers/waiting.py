"""Who waits for whom in a live process, once its threads have had the time to block."""

import time

from support import PATIENCE, attach_reports


def threads_by_name(report):
    return {thread.get("name"): thread for thread in report["threads"]}


def thread_named(report, name):
    return next((thread for thread in report["threads"] if thread.get("name") == name), {})


def waits(report, names=None):
    """For the named threads, or all that wait: the kind of lock, its name and its owner's name."""
    owners = {thread["id"]: thread.get("name") for thread in report["threads"]}
    locks = {thread.get("name"): thread.get("waits_for", {}) for thread in report["threads"]
             if (thread.get("name") in names if names else "waits_for" in thread)}
    return {name: (lock.get("kind"), lock.get("name"), owners.get(lock.get("owner")))
            for name, lock in locks.items()}


def deadlocked(reports):
    return any(report["diagnosis"]["cause"] == "deadlock" for report in reports)


def is_under_way(thread):
    """It ran at the snapshot, and not in a loop that it stays in."""
    samples = thread.get("samples", {})
    return (thread.get("activity") == "running" and not thread.get("task")
            and samples.get("running") != samples.get("taken"))


def reports_when(pid, arrived, *flags):
    """Attaches until the program's threads have got to where they stay.

    `arrived` must judge by facts, such as stacks and waits, and never by the diagnosis. A deadlock
    does not end, so one that an early look claims must still be there in the next.
    """
    def have_settled(reports):
        return arrived(reports) and not any(
            is_under_way(thread) for report in reports for thread in report["threads"])

    deadline = time.monotonic() + PATIENCE / 4
    reports = attach_reports(pid, *flags)
    while not have_settled(reports) and time.monotonic() < deadline:
        time.sleep(0.1)
        earlier, reports = reports, attach_reports(pid, *flags)
        assert deadlocked(reports) or not deadlocked(earlier), earlier[0]["diagnosis"]
    return reports


def report_when(pid, arrived):
    [report] = reports_when(pid, lambda reports: arrived(reports[0]))
    return report


def kinds_awaited(report):
    return {thread["waits_for"]["kind"] for thread in report["threads"] if "waits_for" in thread}


def assert_waits(pid, expected, among=None):
    report = report_when(pid, lambda report: waits(report, among) == expected)
    assert waits(report, among) == expected
    return report
