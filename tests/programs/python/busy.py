"""Runs many kinds of frame for ever. SIGUSR1 prints the stack as CPython itself reads it."""
import contextlib
import faulthandler
import random
import signal
import sys


class Node:
    def __init__(self, depth):
        self.value = descend(depth - 1)

    @property
    def doubled(self):
        return self.value * 2

    def __add__(self, depth):
        return (self.doubled
                + descend(depth - 1))


def produce(depth):
    for step in range(2):
        yield descend(depth - 1 - step)


def delegate(depth):
    yield from produce(depth)


async def awaited(depth):
    return descend(depth - 1)


async def awaiting(depth):
    return await awaited(depth)


def drive(depth):
    try:
        awaiting(depth).send(None)
    except StopIteration as stop:
        return stop.value


@contextlib.contextmanager
def scope(depth):
    yield descend(depth - 1)


def scoped(depth):
    with scope(depth) as value:
        return value


def sort(depth):
    return len(sorted([1, 2], key=lambda step: descend(depth - step)))


# Steps of hundreds of lines and of instructions need the long forms of every line table.
exec(compile("def spread(depth):\n total = 0\n" + ("\n" * 300 + " total += 1" + " + depth" * 80) * 4
             + "\n return total % 2 + descend(depth - 1)", "spread.py", "exec"))

WAYS = [lambda depth: Node(depth) + depth, lambda depth: sum(delegate(depth)), drive, scoped, sort,
        lambda depth: sum([descend(depth - 1) for _ in range(2)]), globals()["spread"]]


def descend(depth):
    if depth <= 0:
        return 1
    return WAYS[int(random.random() * len(WAYS))](depth) % 7


faulthandler.register(signal.SIGUSR1, sys.stdout, all_threads=False)
print("ready", flush=True)
while True:
    descend(8)
