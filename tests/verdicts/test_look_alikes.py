"""Each root cause beside its look-alikes, which differ from it in one fact and get none."""

import pytest

from causes import assert_root_cause
from reports import abort, crash, explained, frame, libc, snapshot

PYTHON, JVM = "/usr/bin/python3", "/jdk/libjvm.so"
CXX = "/lib/libstdc++.so.6"
WILD = {"name": "SIGSEGV", "code": "SEGV_MAPERR", "address": "0x7f0000005008"}
KILLED = {"signal": {"name": "SIGSEGV", "code": "SI_USER", "sender_pid": 99}}


def python(function, file="/app/main.py", **fields):
    return {"function": function, "language": "python", "file": file, "line": 3, **fields}


def java(function):
    return {"function": function, "language": "java", "address": "0x7f0000001000"}


def wild(*frames, beside=None, **boundary):
    report = crash(*frames, signal=WILD, boundary=boundary, process={"pid": 1})
    return {**report, "threads": [*report["threads"], *([{"id": 1, **beside}] if beside else [])]}


def mislink(**facts):
    return {"name": "lookup", "user": "/app/libapp.so", "meant": "/app/libapp.so", "basis": "read",
            "chosen": "/app/libother.so", "precedence": "loaded-first", **facts}


def cleared(runtime, clearance, thread=7, **facts):
    return [{"thread": thread, "runtime": runtime, "clearance": clearance, **facts}]


def unhandled(*users, trigger="signal", **boundary):
    return crash(java("shop.Cart.total"), source={"format": "core", "trigger": trigger},
                 boundary={"signal_users": list(users), **boundary})


def generated_under(file):
    report = wild({"language": "jit", "address": "0x7f0000001000", "found_by": "context"},
                  {"module": "/usr/lib/libnode.so.127", "address": "0x7f0000002000"},
                  {"function": "read", "language": "javascript", "file": file},
                  signal_users=["/app/crash.node"])
    return {**report, "source": {"format": "core", "trigger": "signal"},
            "fault": {"mapping": {"permissions": "---p"}}}


def in_openmp(*files):
    return {**wild(frame("__kmp_fork_call", "/app/libomp.so"), "work"),
            "modules": [{"path": f"/app/{file}"} for file in files]}


def while_exiting(*outer, **thread):
    frames = [frame("Cache::~Cache"), *libc("exit"), *outer]
    return wild("work", beside={"frames": frames, **thread})


def late_call(clearance):
    return wild(frame("PyList_New", PYTHON), "Cache::~Cache", *libc("exit"),
                clearances=cleared("cpython", clearance))


def beside_call(activity, clearance):
    other = {"activity": activity, "frames": [frame("PyList_New", PYTHON), frame("fill")]}
    return wild(frame("PyObject_Malloc", PYTHON), python("main"), beside=other,
                clearances=cleared("cpython", clearance, thread=1))


def jumped_to(function, **boundary):
    return wild(frame(function, PYTHON), "work", clearances=cleared("cpython", "unlocked"),
                **boundary)


def in_jni(**boundary):
    return wild(frame("jni_CallVoidMethod", JVM), "work", java("shop.Cart.total"), **boundary)


def into_closure(*inner, **callback):
    return wild(*inner, frame("ffi_closure_unix64_inner", "/lib/libffi.so.8"), "work",
                callback={"value": "0x7f3ebf9c0010", **callback})


def overflow(size, *frames, pid=1):
    start = 0x7f0000001000
    return crash(*frames, signal={**WILD, "address": hex(start - 8)}, process={"pid": pid}, thread={
        "registers": {"rsp": hex(start)},
        "stack_start": hex(start), "stack_end": hex(start + size)})


def vector_load(address, size=16):
    return crash("work", signal={"name": "SIGSEGV", "code": "SI_KERNEL", "address": "0x0"},
                 fault={"address": address, "size": size, "mapping": {"permissions": "rw-p"}})


def unmapped(address, *frames, base="0x7f0000100000", access="read", **fields):
    return crash(*frames or ["work"], signal={**WILD, "address": address}, **fields,
                 fault={"address": address, "unmapped": True, "access": access},
                 modules=[{"path": "/app/libapp.so", "base": base}])


def jump(address, unloaded):
    return unmapped(address, {"address": address}, "work", access="execute",
                    boundary={"unloaded": {"count": unloaded}})


def handled(faulting, **boundary):
    return crash(frame("JVM_handle_linux_signal", JVM, handler=True), faulting, boundary=boundary)


def thrown(message, *frames):
    return abort(frame("__cxa_throw", CXX), *frames or ["work"],
                 exception={"type": "std::runtime_error", "message": message})


def diagnoses(*facts):
    return [report["diagnosis"] for report in explained(*facts)]


def steps(diagnosis):
    return " ".join(diagnosis.get("next_steps", []))


def where_a_library_was(**fault):
    report = unmapped("0x7f0000005db0", boundary={"unloaded": UNLOADED})
    return {**report, "fault": {**report["fault"], **fault}}


def result_of(function):
    return {"basis": "read", "trail": [{"provenance": "result", "source": function}]}


UNLOADED = {"name": "./libold.so", "offset": "0x1008"}
KEPT = {"value": "0x7f0000009000", "variable": "listener"}
CRASHES = {
    "overwritten": ("library-overwritten",
                    wild("work", overwritten=[{"path": "/app/libapp.so"}]),
                    wild("work", overwritten=[{"path": "/app/libspare.so"}])),
    "no handler": ("replaced-handler", unhandled("/app/libcrash.so"),
                   unhandled("/app/libcrash.so", trigger="debugger")),
    "no handler for a trap": ("replaced-handler", generated_under("wasm://wasm/ddf088d6"),
                              generated_under("/app/main.js")),
    "unloaded": ("library-unloaded", wild("work", unloaded=UNLOADED), wild("work"),
                 {**unmapped("0x7f0000005010"), "boundary": {"unloaded": UNLOADED}}),
    "unloaded data": ("library-unloaded", where_a_library_was(pointer=result_of("dlsym")),
                      where_a_library_was(pointer=result_of("mmap")),
                      where_a_library_was(base_value="0x7effffff6010")),
    "unloaded unseen": ("library-unloaded", jump("0x7f0000005370", 1), jump("0x7f0000005370", 0),
                        jump("0x7f0000005000", 1), jump("0x7e0000005370", 1)),
    "uninformed": ("replaced-handler", handled(java("shop.Cart.total"), handler_uninformed=True),
                   handled(java("shop.Cart.total")), handled("work", handler_uninformed=True)),
    "second copy": ("duplicate-library", in_openmp("libomp.so", "libiomp5.so"),
                    in_openmp("libomp.so")),
    "wrong library": ("wrong-library", wild("work", library=mislink(involvement="call")),
                      wild("work", library=mislink())),
    "symbol": ("symbol-clash", wild("work", symbol=mislink(involvement="earlier")),
               wild("work", symbol=mislink()),
               wild("work", symbol=mislink(involvement="earlier", weak=True))),
    "teardown": ("crash-at-exit", while_exiting(),
                 while_exiting(frame("JVM_handle_linux_signal", JVM)),
                 while_exiting(waits_for={"class": "thread", "kind": "thread join", "owner": 7})),
    "late call": ("crash-at-exit", late_call("stopped"), late_call("full")),
    "forced end": ("crash-at-exit",
                   abort(*libc("pthread_exit"), frame("PyThread_exit_thread", PYTHON), "work"),
                   abort(*libc("pthread_exit"), "work"),
                   abort("work", frame("PyThread_exit_thread", PYTHON))),
    "another's call": ("lock-not-held", beside_call("running", "unlocked"),
                       beside_call("waiting", "unlocked"), beside_call("running", "full")),
    "tail call": ("lock-not-held", jumped_to("decode_utf8", tail_caller="PyUnicode_FromString"),
                  jumped_to("decode_utf8"),
                  jumped_to("_PyThreadState_Attach", tail_caller="PyEval_RestoreThread")),
    "borrowed": ("wrong-thread", in_jni(clearances=cleared("hotspot", "borrowing")),
                 in_jni(clearances=cleared("hotspot", "full")),
                 in_jni(clearances=cleared("hotspot", "foreign"))),
    "refused": ("wrong-thread",
                wild("work", clearances=cleared("hotspot", "foreign", refused=True)),
                wild("work", clearances=cleared("hotspot", "foreign")),
                wild("work", clearances=cleared("hotspot", "foreign", thread=8, refused=True))),
    "pending": ("pending-exception", in_jni(pending_exception="java.lang.Error"),
                wild("work", java("shop.Cart.total"), pending_exception="java.lang.Error"),
                wild(frame("PyList_New", PYTHON), "work", pending_exception="ValueError")),
    "stale": ("stale-reference", in_jni(local_reference=KEPT),
              wild("work", java("shop.Cart.total"), local_reference=KEPT)),
    "callback": ("collected-callback", into_closure(freed=True),
                 into_closure(frame("PyTuple_New", PYTHON)),
                 into_closure(python("on_event"), freed=True, on_heap=True)),
    "uncounted": ("reference-count", wild("work", dead_reference={**KEPT, "lapse": "uncounted"}),
                  wild("work", dead_reference=KEPT)),
    "freed object": ("reference-count", wild("work", freed_object={**KEPT, "freed": True}),
                     wild("work", freed_object=KEPT)),
    "truncated": ("truncated-pointer", wild("work", whole_pointer="0x7f00a0005008"),
                  crash("work", boundary={"whole_pointer": "0x7f0000000008"})),
    "small stack": ("small-stack", overflow(2**20, "work"), overflow(2**23, "work"),
                    overflow(2**20, "work", pid=7), overflow(2**20, *["a", "b"] * 50)),
    "misaligned": ("misaligned-data", vector_load("0x7f0000000008"), vector_load("0x7f0000000010"),
                   vector_load("0x7f0000000004", size=8)),
}


def lock(wait_class, name="a", **facts):
    return {"class": wait_class, "kind": wait_class, "id": name, "basis": "read", **facts}


def still(number, *frames, wants=None, holds=(), call="futex", timed=False, **fields):
    return {"id": number, "activity": "waiting", "movement": {"watched": True},
            "frames": list(frames), "holds": list(holds), **({"waits_for": wants} if wants else {}),
            "system_call": {"name": call, "timed": timed, "wait": {
                "class": "sleep" if "sleep" in call else "pipe" if call == "read" else "futex"}},
            **fields}


def watched(*threads):
    return snapshot(*threads, revision=3, progress={"observed_ms": 600}, process={"pid": 1})


def relock(**facts):
    return watched(still(1, python("save"), wants=lock("mutex", owner=1, **facts)))


def blocks_loop(wanted, loop_thread=1):
    return watched(still(1, python("main"), wants={**wanted, "owner": 2}),
                   still(2, python("job"), task=True, wants=lock("turn", "t", owner=loop_thread)),
                   still(3, python("serve"), call="nanosleep", timed=True))


def loading(*outer, **wait):
    return watched(still(1, frame("start_plugin"), *outer, frame("main"), **wait),
                   still(2, frame("helper"), wants=lock("loader", owner=1)))


def collecting(**wait):
    return watched(still(1, {"function": "fetch", "language": "julia"}, holds=[lock("safepoint")],
                         **wait),
                   still(2, {"function": "grow", "language": "julia"}, wants=lock("safepoint")))


def pool(wait_class, places=2, second_waits=True):
    place = lock(wait_class, places=places)
    return watched(still(1, python("first"), wants=place, holds=[place]),
                   still(2, python("second"), wants=place if second_waits else None, holds=[place],
                         call="futex" if second_waits else "nanosleep", timed=not second_waits))


def after_main(**keeper):
    return watched(still(1, python("_shutdown", "/usr/lib/python3.11/threading.py"),
                         wants=lock("thread", owner=2)),
                   still(2, python("keep", in_open_loop=keeper.pop("loops", False)), **keeper))


def exit_hook(**wait):
    return watched(still(1, frame("flush"), *libc("exit"), frame("main"), **wait))


LOADER = frame("call_init", "/lib/ld-linux-x86-64.so.2")
ASLEEP = {"call": "nanosleep", "timed": True}
HANGS = {
    "finalizer": ("lock-reentry", relock(reentry="finalizer", reentered_by="__del__"), relock(),
                  relock(reentry="finalizer", reentered_by="__del__", timed=True)),
    "event loop": ("event-loop-blocked", blocks_loop(lock("future")),
                   blocks_loop(lock("future"), loop_thread=3),
                   blocks_loop(lock("future", timed=True))),
    "suspended": ("suspended-holder", blocks_loop(lock("mutex")),
                  blocks_loop(lock("mutex"), loop_thread=3),
                  blocks_loop(lock("mutex", timed=True))),
    "loader": ("loader-lock", loading(LOADER), loading(), loading(LOADER, **ASLEEP)),
    "safepoint": ("collection-blocked", collecting(), collecting(**ASLEEP),
                  collecting(activity="running", movement={"watched": True, "moved": True})),
    **{wait_class: (root_cause, pool(wait_class), pool(wait_class, places=3),
                    pool(wait_class, second_waits=False))
       for wait_class, root_cause in [("executor", "pool-starvation"), ("pool", "pool-exhausted"),
                                      ("semaphore", "pool-exhausted"),
                                      ("carrier", "pinned-carriers")]},
    "idle thread": ("shutdown-blocked", after_main(wants=lock("event", "e")),
                    after_main(wants=lock("event", "e", timed=True)), after_main(call="read")),
    "sleeper": ("shutdown-blocked", after_main(**ASLEEP, loops=True), after_main(**ASLEEP),
                after_main(**ASLEEP, loops=True, movement={"watched": True, "wakeups": 3})),
    "exit hook": ("shutdown-blocked", exit_hook(), exit_hook(**ASLEEP), exit_hook(call="read")),
}


def root_causes(*facts):
    return [report["diagnosis"].get("root_cause") for report in explained(*facts)]


@pytest.mark.parametrize("name", CRASHES)
def test_a_crash(name):
    """Whatever else is amiss, it is not why another process killed this one."""
    root_cause, real, *alike = CRASHES[name]
    assert root_causes(real, *alike, {**real, **KILLED}) == [root_cause, None] + [None] * len(alike)


@pytest.mark.parametrize("name", HANGS)
def test_a_hang(name):
    root_cause, real, *alike = HANGS[name]
    assert root_causes(real, *alike) == [root_cause] + [None] * len(alike)


def test_a_last_thread_that_sleeps_once_is_no_hang():
    [report] = explained(after_main(**ASLEEP))
    assert report["kind"] == "dump" and "may then finish" in report["diagnosis"]["summary"]


@pytest.mark.parametrize("chosen, precedence, confidence", [
    ("/app/libother.so", "loaded-first", "certain"), (PYTHON, "program", "certain"),
    ("/app/server", "program", "likely"), ("/app/libother.so", "preload", "likely")])
def test_an_override_may_be_meant_unless_it_is_a_strangers(chosen, precedence, confidence):
    symbol = mislink(involvement="call", chosen=chosen, precedence=precedence)
    [report] = explained(wild(frame("lookup", chosen), "work", symbol=symbol))
    assert_root_cause(report, "symbol-clash")
    assert report["diagnosis"]["confidence"] == confidence


@pytest.mark.parametrize("module, allocator, advised", [
    ("/venv/site-packages/lxml/etree.so", "guard", True), ("/app/libapp.so", "guard", False),
    ("/venv/site-packages/lxml/etree.so", "glibc", False)])
def test_a_librarys_caller_is_suspected_only_of_damage_that_the_guard_caught(module, allocator,
                                                                             advised):
    heap = {"allocator_type": allocator, "damage": "overrun", "address": "0x5030",
            "block": {"address": "0x5000", "size": 48}}
    [report] = explained(crash(frame("parse", module), python("load"), signal=WILD, heap=heap))
    assert report["diagnosis"]["cause"] == "heap-corruption"
    assert ("Check what load passes" in steps(report["diagnosis"])) == advised


def test_a_return_to_where_a_library_may_have_been_is_no_smashed_stack():
    gone, *smashed = diagnoses(*(
        unmapped(address, {"address": address}, access="execute", thread={"stack_damaged": True},
                 boundary={"unloaded": {"count": unloaded}})
        for address, unloaded in [("0x7f00000051e2", 1), ("0x7f0041414141", 1),
                                  ("0x7f0000004141", 0)]))
    assert (gone["cause"], gone["root_cause"]) == ("bad-address", "library-unloaded")
    assert [each["cause"] for each in smashed] == ["stack-corruption"] * 2


def test_a_jump_into_a_librarys_data_is_its_callers_doing():
    address = WILD["address"]
    jumped, read = diagnoses(*(
        unmapped(address, {"address": address, "module": "/app/libdata.so"}, "work", access=access)
        for access in ["execute", "read"]))
    assert (jumped["culprit"], read["culprit"]) == ("libapp.so", "libdata.so")


def test_a_low_pointer_is_not_taken_for_an_int_where_the_heap_is_low():
    high, low = diagnoses(unmapped("0x3d213100"), unmapped("0x3d213100", base="0x400000"))
    assert "32 bits" in steps(high) and "32 bits" not in steps(low)


def test_only_an_ffis_caller_is_told_to_keep_its_buffer_alive():
    ffi = frame("ffi_call", "/lib/libffi.so.8")
    told = ["keep a reference" in steps(diagnosis) for diagnosis in diagnoses(
        unmapped("0x7f0000005010", "work", ffi), unmapped("0x7f0000005010", "work"),
        unmapped("0x7f0000005018", "work", ffi))]
    assert told == [True, False, False]


def test_a_complaint_counts_in_an_exceptions_message_too():
    assert root_causes(thrown("operator() PyGILState_Check() failure."),
                       thrown("no such row")) == ["lock-not-held", None]


def test_a_lambda_inside_a_threads_template_is_blamed_before_libc():
    template = frame("std::thread::_State_impl<F>::_M_run", "/app/server", language="c++")
    inlined, named = diagnoses(thrown("row", template), thrown("row", template, "work"))
    assert "_M_run" in inlined["title"] and inlined["culprit"] == "the program"
    assert named["title"].endswith("in work")


def test_a_thread_that_was_not_joined_in_a_function_with_a_name_of_the_systems():
    frames = [frame("start", "/app/server"), frame("main", "/app/server")]
    unjoined, pure = diagnoses(
        abort(frame("std::terminate", CXX), *frames),
        abort(frame("std::terminate", CXX), frame("__cxa_pure_virtual", CXX), *frames))
    assert unjoined["title"] == "std::terminate in start" and "Join" in steps(unjoined)
    assert pure["title"] == "Pure virtual call in start" and "Join" not in steps(pure)


def test_a_caller_without_lines_is_told_which_call_to_check():
    program = {"module": "/app/server"}
    passed, allocated = diagnoses(crash(*libc("fgets"), program), crash(*libc("malloc"), program))
    assert "Check what server passes to fgets" in steps(passed)
    assert "Check what" not in steps(allocated)


def test_a_number_that_printf_took_for_a_string():
    told = ["the number 8" in steps(diagnosis) for diagnosis in diagnoses(
        crash(*libc("strlen", "printf"), "work"), crash(*libc("strlen", "strdup"), "work"),
        crash(*libc("fprintf"), "work"))]
    assert told == [True, False, False]


def test_rust_is_advised_in_its_own_terms():
    def in_rust(function):
        return frame(function, "/app/server", language="rust")
    started = in_rust("std::sys::thread::Thread::new::thread_start"), *libc("start_thread")
    loaded = vector_load("0x7f0000000008")
    loaded["threads"][0]["frames"].append(in_rust("server::main"))
    stack, aligned = diagnoses(overflow(2**21, "work", *started), loaded)
    assert "Builder::stack_size" in steps(stack) and "repr(align" in steps(aligned)
