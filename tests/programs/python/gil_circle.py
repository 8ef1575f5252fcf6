"""Three threads wait in a circle: for a mutex, for the GIL, and with the GIL for another mutex."""

import ctypes
import threading
import time

CONTENDED = 2
without_gil, with_gil = ctypes.CDLL(None), ctypes.PyDLL(None)
first, second = (ctypes.c_int * 16)(), (ctypes.c_int * 16)()


def tick():
    without_gil.pthread_mutex_lock(second)
    while True:
        time.sleep(0.01)


def close_the_circle():
    while second[0] != CONTENDED:
        time.sleep(0.01)
    with_gil.pthread_mutex_lock(first)


print(hex(ctypes.addressof(first)), flush=True)
without_gil.pthread_mutex_lock(first)
threading.Thread(target=tick).start()
threading.Thread(target=close_the_circle).start()
while not second[0]:
    time.sleep(0.01)
without_gil.pthread_mutex_lock(second)
