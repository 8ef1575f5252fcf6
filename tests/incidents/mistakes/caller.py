"""Usage: caller.py CASE. Calls libplain.so and the extension `mistakes`, as each case says."""

import ctypes
import gc
import os
import shutil
import sys
import threading
import time

plain = ctypes.CDLL("./libplain.so")
Listener = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_long)


def open_with_cffi(declarations):
    import cffi
    ffi = cffi.FFI()
    ffi.cdef(declarations)
    return ffi, ffi.dlopen("./libplain.so")


def on_thread(function, stack_size=0):
    threading.stack_size(stack_size)
    threading.Thread(target=function).start()


def collected_callback():
    plain.watch(Listener(lambda value: 0))
    gc.collect()
    plain.notify(1)


def collected_callback_called_last():
    plain.watch(Listener(lambda value: 0))
    gc.collect()
    plain.notify_last(1)


def live_callback_called_last():
    listener = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.py_object)(len)
    plain.watch(Listener(lambda value: 0))
    plain.watch(listener)
    plain.notify_last(8)


def run_into_chunk(head):
    """A free chunk's links run as whatever they happen to spell, so this enters behind them."""
    import mmap
    import struct
    page = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE,
                     mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    in_ctypes = ctypes._cast_addr
    illegal = b"\x0f\x0b" if os.uname().machine == "x86_64" else b""
    page.write(struct.pack("4Q", 0, head, in_ctypes, in_ctypes) + illegal)
    plain.watch(ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(page)) + 32))
    plain.notify_last(1)


def only_free_chunk():
    run_into_chunk(64 | 1)


def chunk_in_use():
    run_into_chunk(64 | 3)


def collected_cffi_callback():
    ffi, library = open_with_cffi("void watch(int (*)(long)); int notify(long);")
    # A free closure begins with the address of the one that was freed before, which then runs as
    # code. Most of it is random, but no instruction begins with 0x60.
    spare = {}
    while 0x60 not in spare:
        callback = ffi.callback("int(long)", abs)
        spare.setdefault(int(ffi.cast("uintptr_t", callback)) % 256, []).append(callback)
    del callback
    listener = ffi.callback("int(long)", lambda value: 0)
    library.watch(listener)
    del spare[0x60], listener
    library.notify(1)


def call_code_that_jumps(link):
    """As a free closure does whose link, 0x…40eb90, spells `nop; jmp +0x40`."""
    mmap = ctypes.CDLL(None).mmap
    mmap.restype = ctypes.c_void_p
    page = mmap(ctypes.c_void_p(0x2000_1040_e000), 4096, 7, 0x32, -1, 0)
    ctypes.memset(page, 0x60, 4096)
    ctypes.c_uint64.from_address(page + 256).value = link
    plain.watch(ctypes.c_void_p(page + 256))
    plain.notify(1)


def free_closure_that_jumps():
    call_code_that_jumps(0x2000_1040_eb90)


def other_code_that_jumps():
    call_code_that_jumps(0x40_eb90)


def callback_with_wrong_types():
    listener = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p)(len)
    plain.watch(listener)
    plain.notify(8)


def open_channel(listener):
    plain.channel_open.restype = ctypes.c_void_p
    return ctypes.c_void_p(plain.channel_open(listener))


def collected_callback_on_heap():
    channel = open_channel(Listener(lambda value: 0))
    gc.collect()
    plain.channel_notify(channel, 1)


def live_callback_beside_collected_one():
    listener = Listener(ctypes.string_at)
    channel = open_channel(Listener(lambda value: 0))
    plain.channel_replace(channel, listener)
    gc.collect()
    plain.channel_notify(channel, 8)


def callback_on_heap_with_bad_object():
    listener = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.py_object)(id)
    plain.channel_notify(open_channel(listener), 8)


def callback_that_crashes():
    listener = Listener(lambda value: plain.crash())
    plain.watch(listener)
    plain.notify(1)


def truncated_by_cffi():
    _, library = open_with_cffi("int counter_open(void); int counter_add(long);")
    library.counter_add(library.counter_open())


def number_as_pointer():
    plain.counter_add(123457)


def misaligned():
    plain.scale(ctypes.byref((ctypes.c_float * 16)(), 4))


def small_stack():
    on_thread(plain.fill_buffer, 256 * 1024)


def runaway_recursion():
    on_thread(lambda: plain.recurse(0))


def overwritten_and_not_called():
    shutil.copy("libplain.so", "libspare.so")
    ctypes.CDLL("./libspare.so")
    shutil.copy("libplain.so", "libspare.so")


def overwritten_and_innocent():
    overwritten_and_not_called()
    plain.crash()


def renamed_over():
    shutil.copy("libplain.so", "new.so")
    os.rename("new.so", "libplain.so")
    plain.crash()


def written_before_loading():
    shutil.copy("libplain.so", "libspare.so")
    ctypes.CDLL("./libspare.so").crash()


def reader_at_exit():
    plain.start_reader()


def exit_overtakes_crash_handler():
    plain.start_reader_with_slow_handler()


def crash_while_joined_by_exit_handler():
    plain.start_writer()


def null_string():
    ctypes.string_at(0)


def null_bytes():
    ctypes.string_at(8, 4)


def crash_while_joined():
    def work():
        while threading.main_thread().is_alive():
            time.sleep(0.01)
        plain.crash()
    on_thread(work)


def lost_references():
    import mistakes
    for _ in range(1_000_000):
        mistakes.borrow_none()


def freed_argument():
    import mistakes
    samples = [bytearray(8) for _ in range(999)][500]  # in a pool that has other free blocks
    mistakes.release(samples)
    mistakes.use(samples)


def uncounted_callback():
    import mistakes
    mistakes.listen_to(lambda value: value)
    kept = []
    for size in [*range(512)] * 20:
        kept.append(bytearray(b"x" * size))
    mistakes.announce()
    return kept


def callback_after_finalizing():
    listener = Listener(lambda value: 0)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(listener))
    plain.watch(listener)
    plain.notify_at_exit()


def truncated_and_freed():
    plain.counter_close(plain.counter_open())


def damaged_object():
    rows = [1, 2]
    ctypes.c_void_p.from_address(id(rows) + 8).value = 64
    len(rows)


if sys.argv[1] in globals():
    globals()[sys.argv[1]]()
else:
    getattr(__import__("mistakes"), sys.argv[1])()
