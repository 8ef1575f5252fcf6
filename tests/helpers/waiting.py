"""Who waits for whom in a live process, once its threads have had the time to block."""

import time

from support import PATIENCE, attach_report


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


def report_when(pid, settled):
    """Attaches until the program's threads have got to where they stay."""
    deadline = time.monotonic() + PATIENCE / 4
    while not settled(report := attach_report(pid)) and time.monotonic() < deadline:
        time.sleep(0.1)
    return report


def assert_waits(pid, expected, among=None):
    report = report_when(pid, lambda report: waits(report, among) == expected)
    assert waits(report, among) == expected
    return report
