"""The root causes of crashes that a log can show, by its messages and stacks alone."""

import pytest

from causes import assert_root_cause
from reports import abort, crash, explained, frame, libc

LOG = {"format": "gdb"}
RUBY, PYTHON = "/usr/lib/libruby.so.3.1", "/usr/bin/python3"
JAVA = {"function": "shop.Cart.total", "language": "java", "address": "0x7f0000001000"}


def ruby(*functions):
    return [frame(function, RUBY) for function in functions]


def with_thread(report, *frames):
    return {**report, "threads": [*report["threads"], {"id": 8, "frames": list(frames)}]}


def handled_by(*frames):
    trampoline = frame("__restore_rt", "/lib/libc.so.6")
    return crash(*({**item, "handler": True} for item in (*frames, trampoline)), JAVA, source=LOG)


def jump_to(address):
    return crash({"address": address}, "work", source=LOG, fault={"access": "execute"},
                 signal={"name": "SIGSEGV", "code": "SEGV_MAPERR", "address": address})


def through_ffi(address):
    return crash("spell", frame("ffi_call", "/lib/libffi.so.8"), source=LOG,
                 signal={"name": "SIGSEGV", "code": "SEGV_MAPERR", "address": address})


@pytest.mark.parametrize("said, root_cause", [
    ("Fatal Python error: PyThreadState_Get: the function must be called with the GIL held, but "
     "the GIL is released", "lock-not-held"),
    ("Fatal Python error: none_dealloc: deallocating None", "reference-count"),
    ("FATAL ERROR in native method: Using JNIEnv in the wrong thread", "wrong-thread"),
    ("FATAL ERROR in native method: Bad global or local ref passed to JNI", "stale-reference"),
    ("[BUG] rb_thread_call_with_gvl() is called from non-ruby thread", "wrong-thread"),
    ("JNA: callback object has been garbage collected", "collected-callback"),
    ("OMP: Error #15: Initializing libomp.so, but found libiomp5.so", "duplicate-library"),
    ("Fatal Python error: init_fs_encoding: failed to get the Python codec", None),
])
def test_last_words(said, root_cause):
    [report] = explained(abort("work", said=said, source=LOG))
    assert_root_cause(report, root_cause)


@pytest.mark.parametrize("frames, confidence", [(["work"], "certain"), ([], "likely")])
def test_a_missing_gil_is_certain_only_with_its_caller(frames, confidence):
    said = "Fatal Python error: PyThreadState_Get: no current thread"
    [report] = explained(abort(*frames, said=said, source=LOG))
    diagnosis = report["diagnosis"]
    assert (diagnosis["root_cause"], diagnosis["confidence"]) == ("lock-not-held", confidence)


@pytest.mark.parametrize("facts, root_cause", [
    (crash(*ruby("rb_str_new"), "work", *ruby("rb_nogvl"), source=LOG), "lock-not-held"),
    (crash(*ruby("rb_str_new"), "work", *ruby("rb_thread_call_with_gvl"), "wait",
           *ruby("rb_nogvl"), source=LOG), None),
    (crash("work", *ruby("rb_nogvl"), source=LOG), None),
    (handled_by(frame("report_crash", "/app/libcrash.so")), "replaced-handler"),
    (handled_by(frame("JVM_handle_linux_signal", "/jdk/libjvm.so"),
                frame("pass_on", "/app/libcrash.so")), None),
    (crash(JAVA, source=LOG), None),
    (with_thread(crash("work", source=LOG), frame("Cache::~Cache"), *libc("exit")),
     "crash-at-exit"),
    (with_thread(crash("work", source=LOG), {"function": "_shutdown", "language": "python"},
                 frame("Py_FinalizeEx", PYTHON)), None),
    (through_ffi("0xffffffffd6a1e010"), "truncated-pointer"),
    (through_ffi("0xfffffffffffffff8"), None),
    (jump_to("0x1036"), "library-overwritten"),
    (jump_to("0x1030"), None),
    (crash("work", signal={"name": "SIGSEGV", "code": "SI_KERNEL", "address": "0x0"},
           fault={"address": "0x7f0000000008", "size": 16, "unmapped": True}), None),
])
def test_stacks(facts, root_cause):
    [report] = explained(facts)
    assert_root_cause(report, root_cause)


@pytest.mark.parametrize("frames, culprit", [
    ([frame("ffi_call", "/lib/libffi.so.8"), "work"], None),
    ([*ruby(*["vm_exec"] * 8), "work"], None),
    ([JAVA], None),
    (["work", frame("ffi_call", "/lib/libffi.so.8")], "libapp.so"),
])
def test_a_bystander_is_not_blamed(frames, culprit):
    [report] = explained(crash(*frames, signal={"name": "SIGSEGV", "code": "SEGV_MAPERR",
                                                "address": "0x7f0000005008"}))
    assert report["diagnosis"].get("culprit") == culprit
    assert report["diagnosis"]["confidence"] == ("certain" if culprit else "likely")


@pytest.mark.parametrize("between, confidence", [(["PyEval_RestoreThread"], "certain"),
                                                 ([], "likely")])
def test_a_thread_that_python_ends_unasked_proves_its_shutdown(between, confidence):
    python = [frame(name, PYTHON) for name in ["PyThread_exit_thread", *between]]
    [report] = explained(abort(*libc("pthread_exit"), *python, "work", source=LOG))
    assert_root_cause(report, "crash-at-exit")
    assert report["diagnosis"]["confidence"] == confidence


@pytest.mark.parametrize("freed, root_cause", [(True, "collected-callback"), (False, None)])
def test_a_freed_callback_may_overflow_the_stack(freed, root_cause):
    address = "0x7ffea0b58808"
    [report] = explained(crash(
        frame("ffi_closure_unix64_inner", "/lib/libffi.so.8"), "work",
        signal={"name": "SIGSEGV", "code": "SEGV_MAPERR", "address": address},
        fault={"address": address, "access": "write", "unmapped": True},
        thread={"registers": {"rsp": "0x7ffea0b58810"}},
        boundary={"callback": {"value": "0x7f3ebf9c0010", "freed": freed}}))
    assert report["diagnosis"]["cause"] == "stack-overflow"
    assert_root_cause(report, root_cause)
