"""What the tests of the runtimes share."""

import ctypes
import itertools
import json
import os
import random
import signal
import time
from contextlib import contextmanager
from pathlib import Path

from support import INQUEST, attach_report, execute, inquest, started, wait_until_ready

WATCHED_ATTACHES = 5


@contextmanager
def running(command, folder, **options):
    with started(command, cwd=folder, **options) as process:
        wait_until_ready(process)
        yield process


def unfolded(frames):
    """A report holds the frames of a recursion once, with a count."""
    at = 0
    while at < len(frames):
        recursion = frames[at].get("recursion", {"frames": 1, "times": 1})
        yield from frames[at:at + recursion["frames"]] * recursion["times"]
        at += recursion["frames"]


def stack_of(thread, language):
    """The frames of one language, innermost first, as (function, file, line)."""
    return [(frame["function"], frame.get("file"), frame.get("line"))
            for frame in unfolded(thread.get("frames", [])) if frame.get("language") == language]


def await_stop(process):
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)


def stop_at_random(process):
    time.sleep(random.uniform(0, 0.01))
    process.send_signal(signal.SIGSTOP)
    await_stop(process)


def stop_in_empty_frame(process):
    """Steps the main thread until its frame pointer is its stack pointer, as in a prologue."""
    single_step, get_registers, detach, seize, interrupt = 9, 12, 17, 0x4206, 0x4207
    registers, rbp, rsp = (ctypes.c_uint64 * 27)(), 4, 19
    libc = ctypes.CDLL(None)

    def ptrace(request, data=0):
        assert libc.ptrace(*map(ctypes.c_long, (request, process.pid, 0, data))) == 0

    ptrace(seize)
    for request in itertools.chain([interrupt], itertools.repeat(single_step)):
        ptrace(request)
        os.waitpid(process.pid, 0)
        ptrace(get_registers, ctypes.addressof(registers))
        if registers[rbp] == registers[rsp]:
            break
    process.send_signal(signal.SIGSTOP)
    ptrace(detach)
    await_stop(process)


def glance(pid):
    """For hundreds of attaches: to watch, or to check the schema, costs far more than one look."""
    result = inquest("attach", "--format=json", "--observe=0s", pid)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def assert_never_deadlocked(process, attaches):
    """A deadlock is claimed at the first look, so only a few attaches stay to watch."""
    for number in range(attaches):
        report = (attach_report if number < WATCHED_ATTACHES else glance)(process.pid)
        assert report["diagnosis"]["cause"] != "deadlock", report
    assert process.poll() is None


def assert_survives_damage(pid, first_seed, rounds):
    """Captures a process again and again, with other parts of its memory reading as garbage."""
    result = execute([INQUEST.parent / "test_capture_damage", pid, first_seed, rounds])
    assert result.returncode == 0, result.stdout + result.stderr


def scribble(pid, chance):
    """Overwrites some pointers in a stopped process's heaps with others, or with garbage."""
    with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, permissions, *rest = line.split()
            start, end = (int(address, 16) for address in span.split("-"))
            if permissions != "rw-p" or end - start > 4 << 20:
                continue
            memory.seek(start)
            data = bytearray(memory.read(end - start))
            words = memoryview(data).cast("Q")
            for _ in range(int(len(words) * chance)):
                at = random.randrange(1, len(words))
                words[at] = random.choice([words[at - 1], start + at * 8, random.getrandbits(64)])
            memory.seek(start)
            memory.write(data)
