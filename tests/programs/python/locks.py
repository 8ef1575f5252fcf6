"""Usage: locks.py SCENE. Sets up threads and locks, says so, and stays that way."""
import os
import sys
import threading
import time

registry = threading.RLock()


class Account:
    def __init__(self):
        self.guard = threading.RLock()


def start(name, function, *arguments):
    thread = threading.Thread(target=function, args=arguments, name=name, daemon=True)
    thread.start()
    return thread


def cycle(timeout=-1):
    account, both = Account(), threading.Barrier(2)

    def audit(account):
        with registry:
            both.wait()
            account.guard.acquire(timeout=timeout)

    def deposit(account):
        with account.guard:
            both.wait()
            with registry:
                pass

    start("auditor", audit, account)
    start("depositor", deposit, account)


def timed():
    cycle(timeout=3600)


def join():
    def need_registry():
        with registry:
            pass

    def supervise():
        with registry:
            start("worker", need_registry).join()

    start("supervisor", supervise)


def reacquire():
    changed, asleep = threading.Condition(registry), threading.Event()

    def consume():
        with changed:
            asleep.set()
            changed.wait()

    def produce(consumer):
        asleep.wait()
        with changed:
            changed.notify()
            consumer.join()

    start("producer", produce, start("consumer", consume))


def importing():
    sys.path.append(os.getcwd())
    with open("eager.py", "w") as module:
        module.write("import __main__; __main__.start('helper', __import__, 'eager').join()")
    start("importer", __import__, "eager")


def plain():
    def wait_for(gate):
        gate.acquire()

    gate = threading.Lock()
    gate.acquire()
    start("waiter", wait_for, gate)


def abandoned():
    taken = threading.Event()

    def want():
        taken.wait()
        registry.acquire()

    start("waiter", want)
    start("leaver", registry.acquire).join()
    taken.set()


def forked():
    taken = threading.Event()
    start("holder", lambda: (registry.acquire(), taken.set(), time.sleep(3600)))
    taken.wait()
    child = os.fork()
    if child == 0:
        registry.acquire()
    print(child)


def contended():
    account, gate = Account(), threading.Lock()

    def work():
        while True:
            with registry, account.guard, gate:
                sum(range(200))
            with account.guard:
                start("brief", int).join()

    sys.setswitchinterval(1e-5)
    for number in range(6):
        start(f"worker-{number}", work)


def corrupt():
    import ctypes

    def inner():
        ctypes.memset(id(outer.__code__), 0x41, 32)
        time.sleep(3600)

    def outer():
        inner()

    start("damaged", outer)


globals()[sys.argv[1]]()
print("ready", flush=True)
time.sleep(3600)
