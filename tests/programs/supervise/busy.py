"""Threads add to a sum under a lock, round after round, until a line comes in."""

import select
import sys
import threading

THREADS, STEPS = 3, 5000
lock = threading.RLock()


def add(sums):
    for step in range(STEPS):
        with lock:
            sums[0] += int(str(step))


print("ready", flush=True)
while not select.select([sys.stdin], [], [], 0)[0]:
    sums = [0]
    threads = [threading.Thread(target=add, args=(sums,)) for _ in range(THREADS)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sums[0] == THREADS * sum(range(STEPS))
print("all right")
