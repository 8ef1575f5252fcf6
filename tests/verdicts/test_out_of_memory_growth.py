"""What the growth before an OOM kill lets the verdict say, and what not."""

import pytest

from reports import explained

MIB = 1 << 20
GROUP = {"duration_ms": 600_000, "group_before": 50 * MIB, "group_after": 99 * MIB}
OWN = {**GROUP, "pid": 7, "before": 49 * MIB, "after": 98 * MIB}


def diagnosis_of(growth):
    frames = [{"function": "load", "language": "python", "file": "/app/job.py", "line": 4}]
    memory = {"oom_killed": True, "group_limit_hit": True, "limit": 100 * MIB, "growth": growth}
    return explained({"schema": 1, "kind": "crash", "source": {"format": "live"},
                      "process": {"pid": 7, "name": "python3"}, "signal": {"name": "SIGKILL"},
                      "threads": [{"id": 7, "frames": frames}],
                      "surroundings": {"memory": memory}})[0]["diagnosis"]


@pytest.mark.parametrize("growth, title, words", [
    ({**OWN, "allocating": "read"}, "Out of memory in load", "4.9 MiB a minute"),
    ({**OWN, "allocating": "inferred"}, "Out of memory in load", "not seen to allocate"),
    ({**OWN, "stacks_age_ms": 9000}, "Out of memory in python3", "need not show"),
    ({**OWN, "after": 60 * MIB}, "Out of memory in python3", "Others grew too"),
    ({**OWN, "pid": 8, "command": "gzip"}, "Out of memory: another process grew", "gzip (pid 8)"),
    (GROUP, "Out of memory in python3", "no process that inquest watches")])
def test_code_is_blamed_only_if_it_was_allocating(growth, title, words):
    diagnosis = diagnosis_of(growth)
    assert diagnosis["title"] == title and words in " ".join(diagnosis["evidence"])
    assert ("job.py" in str(diagnosis["next_steps"])) == ("allocating" in growth)
