"""Usage: stuck.py SCENE [COUNT]. Threads and tasks that wait, for good or only in looks."""
import asyncio
import atexit
import contextlib
import gc
import os
import queue
import sched
import signal
import socket
import sys
import threading
import time
from concurrent import futures

first, second = threading.Lock(), threading.Lock()
never = threading.Event()


def ready():
    os.write(1, b"ready\n")


def start(name, function, *arguments, daemon=True):
    threading.Thread(target=function, args=arguments, name=name, daemon=daemon).start()


def rest():
    ready()
    time.sleep(3600)


@contextlib.contextmanager
def holding(lock):
    with lock:
        yield


def lock_order():
    both = threading.Barrier(2)

    def take(own, other):
        for _ in range(2):
            with contextlib.suppress(KeyError), own:
                both.wait()
                with other:
                    pass

    start("left", take, first, second)
    start("right", take, holding(second), first)
    rest()


def lock_passed_on():
    """Each is inside a block on a lock that it does not hold."""
    def lend():
        with first:
            first.release()
            first.acquire()
            first.acquire()

    def sleep_on(condition):
        with condition:
            second.acquire(False)
            condition.wait()

    start("lender", lend)
    shared = threading.Lock()
    condition = threading.Condition(shared)
    start("sleeper", sleep_on, condition)
    while not (second.locked() and shared.acquire(False)):
        time.sleep(0.01)
    start("outsider", lambda lock: lock.acquire(), shared)
    rest()


def count():
    with first:
        pass


def named_main():
    thread = threading.current_thread()
    with open(f"/proc/self/task/{thread.native_id}/comm", "w") as name:
        name.write("main")


class Buffer:
    def __del__(self):
        count()


def finalizer():
    buffer = Buffer()
    buffer.cycle = buffer
    del buffer
    with first:
        ready()
        gc.collect()


def signal_handler():
    def on_alarm(number, frame):
        count()

    signal.signal(signal.SIGALRM, on_alarm)
    with first:
        ready()
        signal.raise_signal(signal.SIGALRM)


def twice_in_finalizer():
    class Careless:
        def __del__(self):
            with first:
                count()

    ready()
    Careless()


class Shop:
    def __init__(self):
        self.orders, self.refunds = queue.Queue(), queue.SimpleQueue()
        self.receipt, self.tills = futures.Future(), threading.Semaphore(0)


def objects():
    shop = Shop()
    start("orders", lambda: shop.orders.get())
    start("refunds", lambda: shop.refunds.get())
    start("receipt", lambda: shop.receipt.result())
    start("tills", lambda: shop.tills.acquire())
    start("never", lambda: never.wait())
    rest()


workers = futures.ThreadPoolExecutor(2, "worker")


def fill_executor(*jobs):
    both = threading.Barrier(2)

    def begin(job):
        both.wait()
        job(workers.submit(print))

    for job in jobs:
        workers.submit(begin, job)
    rest()


def starved():
    fill_executor(lambda future: future.result(), lambda future: futures.wait([future]))


def one_worker_will_finish():
    fill_executor(lambda future: future.result(), lambda future: time.sleep(3600))


class ConnectionPool:
    def __init__(self):
        self.idle = queue.LifoQueue()
        self.idle.put("one")
        self.idle.put("two")

    @contextlib.contextmanager
    def connection(self):
        connection = self.idle.get()
        yield connection
        self.idle.put(connection)


def borrow(*jobs):
    pool, both = ConnectionPool(), threading.Barrier(2)

    def use(job):
        with pool.connection():
            both.wait()
            job(pool)

    for number, job in enumerate(jobs):
        start(f"user-{number}", use, job)
    rest()


def audit(pool):
    with pool.connection():
        pass


def exhausted():
    borrow(audit, audit)


def one_borrower_will_finish():
    borrow(audit, lambda pool: time.sleep(3600))


def lingering():
    start("keeper", lambda: never.wait(), daemon=False)
    ready()


def serving_after_main():
    server = socket.create_server(("127.0.0.1", 0))
    start("keeper", lambda: never.wait(), daemon=False)
    start("server", lambda: server.accept())
    ready()


def stopped_by_signal():
    signal.signal(signal.SIGTERM, lambda *_: never.set())
    ready()
    never.wait()


async def task_stopped_by_signal():
    asyncio.current_task().set_name("server")
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    ready()
    await stop.wait()


def stopped_by_nothing():
    ready()
    never.wait()


def database_locked():
    import sqlite3
    holder, waiter = sqlite3.connect("shop.db"), sqlite3.connect("shop.db", timeout=3600)
    holder.execute("begin exclusive")
    ready()
    waiter.execute("create table orders (id)")


def database_function_sleeps():
    import sqlite3
    connection = sqlite3.connect(":memory:")
    connection.create_function("rest", 0, rest)
    connection.execute("select rest()")


def heartbeat_after_main():
    def beat():
        while True:
            try:
                time.sleep(3600)
            finally:
                print("still here")

    start("keeper", beat, daemon=False)
    ready()


def nap_after_main():
    def nap(rounds=2):
        while not rounds:
            pass
        while rounds > 0:
            time.sleep(3600)
            rounds -= 1

    while True:
        def rest():
            nap()
        break
    start("keeper", rest, daemon=False)
    ready()


def periodic_after_main():
    def tick():
        while True:
            time.sleep(0.02)

    start("keeper", tick, daemon=False)
    ready()


def timer_after_main():
    start("keeper", lambda: never.wait(3600), daemon=False)
    ready()


def fed_after_main():
    jobs = queue.Queue()
    start("keeper", lambda: jobs.get(), daemon=False)
    start("feeder", lambda: jobs.put(time.sleep(3600)))
    ready()


def daemon_timer():
    timer = threading.Timer(3600, never.set)
    timer.daemon = True
    timer.start()
    ready()
    never.wait()


def daemon_scheduler():
    scheduler = sched.scheduler()
    scheduler.enter(3600, 1, never.set)
    start("scheduler", scheduler.run)
    ready()
    never.wait()


def exit_hook():
    atexit.register(lambda: never.wait())
    ready()


def spawn(name, coroutine):
    spawn.kept.append(asyncio.create_task(coroutine, name=name))
    return spawn.kept[-1]


spawn.kept = []


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)
    ready()
    await asyncio.sleep(3600)


async def lines(source):
    yield await source.get()


async def awaiting():
    inbox, gate = asyncio.Queue(), asyncio.Event()
    near, far = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=near)

    async def consume(source):
        async for _ in lines(source):
            pass

    async def pass_gate(gate):
        await gate.wait()

    async def gather(*tasks):
        await asyncio.gather(*tasks)

    done = spawn("done", asyncio.sleep(0))
    spawn("gatherer", gather(done, spawn("consumer", consume(inbox))))
    spawn("gated", pass_gate(gate))
    spawn("sleeper", asyncio.sleep(3600))
    spawn("reader", reader.readline())
    await settle()


async def take_both(own, other):
    async with own:
        await asyncio.sleep(0)
        async with other:
            pass


async def task_lock_order(wrap=lambda task: None):
    stock, till = asyncio.Lock(), asyncio.Lock()
    wrap(spawn("left", take_both(stock, till)))
    spawn("right", take_both(till, stock))
    await settle()


async def task_lock_order_with_timeout():
    await task_lock_order(lambda task: spawn("timer", asyncio.wait_for(task, 3600)))


async def crawl(permits):
    async with permits:
        await asyncio.sleep(0)
        await asyncio.gather(spawn("child", crawl(permits)))


async def permits_exhausted():
    permits = asyncio.BoundedSemaphore(2)
    spawn("parent", crawl(permits))
    spawn("parent", crawl(permits))
    await settle()


def fetch_blocking(loop):
    asyncio.run_coroutine_threadsafe(asyncio.sleep(3600), loop).result()


async def loop_blocks_itself():
    ready()
    fetch_blocking(asyncio.get_running_loop())


async def loop_blocks_on_its_task():
    future = asyncio.run_coroutine_threadsafe(asyncio.sleep(3600), asyncio.get_running_loop())
    await asyncio.sleep(0.01)
    ready()
    future.result()


async def another_thread_blocks():
    start("caller", fetch_blocking, asyncio.get_running_loop())
    await settle()


async def lock_across_await():
    async def keep():
        with first:
            await asyncio.sleep(3600)

    spawn("keeper", keep())
    await asyncio.sleep(0)
    ready()
    count()


async def climbing():
    async def climb(height):
        while True:
            await asyncio.sleep(0.01)
            height += 1

    async def log_in(password):
        await asyncio.Event().wait()

    spawn("climber", climb(0))
    spawn("stander", log_in("hunter2hunter2"))
    await settle()


async def crowd():
    async def handle(number, event):
        await event.wait()

    for number in range(int(sys.argv[2])):
        spawn(None, handle(number, asyncio.Event()))
    await settle()


def greenlets():
    from greenlet import getcurrent, greenlet

    def keep():
        with first:
            step_aside()

    def step_aside():
        getcurrent().parent.switch()

    finished, keeper = greenlet(print), greenlet(keep)
    finished.switch()
    keeper.switch()
    ready()
    count()


def gevent_objects():
    import gevent.event
    import gevent.lock
    import gevent.queue

    def consume(inbox):
        with contextlib.suppress(KeyError):
            inbox.get()

    def nest(permits):
        with permits:
            with permits:
                pass

    def pass_gate(gate):
        gate.wait()

    def nap(gate):
        gate.is_set()
        gevent.sleep(3600)

    gate = gevent.event.Event()
    kept = [gevent.spawn(consume, gevent.queue.Queue()), gevent.spawn(pass_gate, gate),
            gevent.spawn(nest, gevent.lock.Semaphore()), gevent.spawn(nap, gate)]
    ready()
    gevent.joinall(kept)


named_main()
gc.disable()
result = globals()[sys.argv[1]]()
if result:
    asyncio.run(result)
