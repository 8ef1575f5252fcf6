"""Crashes under a generator, a coroutine and two callbacks, while a named thread sleeps."""
import asyncio
import ctypes
import pathlib
import threading

bridge = ctypes.CDLL("./libbridge.so")
Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)


def read_input(text, raw, path, joined, count, big, ratio, flag, wide, long, *rest, mode, other):
    def captures():
        return text
    return bridge.bridge_read(None)


def inner(value):
    path = pathlib.Path("/data/in.csv")
    str(path)
    return read_input("it's\n", b"\x00\xffa", path, pathlib.PurePath("a") / "b", -7, 2 ** 63, 0.1,
                      True, "caf\xe9 \U0001f40d \udcff", "x" * 1000, mode=3.0, other=[1])


def outer(value):
    return bridge.bridge_call(Callback(inner), value)


def numbers():
    yield bridge.bridge_call(Callback(outer), 5)


async def consume():
    return list(numbers())


def rest(started):
    started.set()
    threading.Event().wait()


def main():
    started = threading.Event()
    threading.Thread(target=rest, args=(started,), name="r\xe9sting sleeper", daemon=True).start()
    started.wait()
    asyncio.run(consume())


main()
