"""Holds the stacks that inquest reads against those that a runtime gives itself."""

import signal
import time
from itertools import zip_longest

from scripting import glance


def edges(stack):
    """The calls in a stack of (function, ..., line): the callee's name, and the caller's place."""
    return {(callee[0], caller) for callee, caller in zip(stack, stack[1:])}


def check_stops(process, stops, parse, read):
    """At each stop the program prints its stack and waits. The innermost frame has moved on."""
    for _ in range(stops):
        own = parse(process.stdout.readline())
        found = read(glance(process.pid))
        names = [frame[0] for frame in found]
        callers = found[names.index(own[0][0]) + 1:]
        assert callers == own[1:], [pair for pair in zip_longest(callers, own[1:])
                                    if pair[0] != pair[1]]
        process.stdin.write("\n")
        process.stdin.flush()


def stop_anywhere(process):
    process.send_signal(signal.SIGSTOP)


def check_samples(process, samples, parse, read, stop=stop_anywhere):
    """
    The program prints enough stacks to show each of its calls, and then runs on. Wherever it is
    stopped, its stack must consist of those calls, and all but always end as they do.
    """
    stacks = [parse(line) for line in iter(process.stdout.readline, "ready\n")]
    known = set().union(*map(edges, stacks))
    whole = 0
    for _ in range(samples):
        time.sleep(0.005)
        # Stopped while it is read, the program does not take a CPU for the whole test.
        stop(process)
        report = glance(process.pid)
        process.send_signal(signal.SIGCONT)
        found = read(report)
        assert edges(found) <= known, found
        whole += bool(found) and found[-1][0] == stacks[0][-1][0]
    assert whole >= samples - 1 - samples // 100


def marked_line(source, marker):
    """The number of the line that ends in a comment with just this word."""
    lines = source.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1)
                if line.endswith((f"// {marker}", f"# {marker}")))
