"""The general rules, on reports that hold just the facts in question."""

import pytest

from reports import abort, crash, explained, frame, libc, lines, snapshot, waiter
from support import inquest

LOG = {"format": "ruby"}
STACK = {"registers": {"rsp": "0x7f0000001000"}, "stack_start": "0x7f0000001000",
         "stack_end": "0x7f0000101000"}
BUS = {"name": "SIGBUS", "code": "BUS_ADRERR", "address": "0x7f0000005000"}


def segv(address, code="SEGV_MAPERR"):
    return {"name": "SIGSEGV", "address": address, **({"code": code} if code else {})}


def on_arm64(address, sp, **fields):
    stack = {"registers": {"sp": hex(sp)}, "stack_start": hex(sp), "stack_end": hex(sp + 2**20)}
    return crash("f", **{"signal": segv(hex(address)), **fields}, thread=stack,
                 process={"arch": "aarch64"})


def mapped(**facts):
    return {"mapped_file": {"path": "/data/segment", "offset": 8192, **facts}}


def verdict(report):
    [explanation] = explained(report)
    diagnosis = explanation["diagnosis"]
    words = [diagnosis["title"], diagnosis["summary"], *diagnosis.get("evidence", []),
             *diagnosis.get("next_steps", [])]
    return diagnosis["cause"], diagnosis["confidence"], " ".join(words)


@pytest.mark.parametrize("report, cause, confidence, words", [
    (crash("f", signal=segv("0xffff")), "null-dereference", "certain", "at offset 0xffff"),
    (crash("f", signal=segv("0x10000")), "bad-address", "certain", "0x10000"),
    (crash({"address": "0x0"}, "f", signal=segv("0x0"), fault={"access": "execute"}),
     "null-dereference", "certain", "f called a null function pointer"),
    (crash(*libc("strlen"), "f"), "null-dereference", "certain", "to which f passed the pointer"),
    (crash("f", signal=segv("0x0", "SI_KERNEL")), "bad-address", "likely", "general-protection"),
    (crash(*libc("kill"), "f", signal=segv("0x6f8d", None), source=LOG),
     "unknown", "possible", "raised the signal itself"),
    (crash("kill", "f", signal=segv("0x10", None), source=LOG),
     "null-dereference", "certain", "null pointer"),
    (crash(frame("tcmalloc::Log", "/lib/libtcmalloc.so.4"), "f", signal={"name": "SIGILL"},
           fault={"instruction": "ud2"}), "heap-corruption", "likely", "allocator found"),
    (crash(frame("tcmalloc::Log", "/lib/libtcmalloc.so.4"), "f", signal={"name": "SIGILL"},
           fault={"instruction": "vpxord zmm0, zmm0, zmm0"}),
     "illegal-instruction", "certain", "newer CPU"),
    (crash("f", signal=segv("0x0", "SI_KERNEL"), fault={"address": "0x5a5a5a5a5a5a5a62"}),
     "bad-address", "certain", "jemalloc's filler for freed memory"),
    (crash("f", signal=segv("0x0", "SI_KERNEL"), fault={"address": "0x7f0000000008", "size": 16}),
     "bad-address", "likely", "not aligned"),
    (crash(frame("f", symbol_offset="0x4"), signal=segv("0x0", None), source=LOG,
           thread={"registers": {"rdi": "0xc000000000000008"}}),
     "bad-address", "likely", "first argument, rdi"),
    (crash(frame("f", symbol_offset="0x4"), signal=segv("0x0", None), source=LOG,
           thread={"registers": {"rdi": "0x7f0000001000", "r13": "0x588501ae2dc700ff"}}),
     "null-dereference", "likely", "null pointer"),
    (crash("f", signal={"name": "SIGSEGV"}, source=LOG), "unknown", "possible", "`inquest run -- "),
    (crash("f", signal=segv("0x7f0000000ff8"), thread=STACK),
     "stack-overflow", "certain", "large local array"),
    (on_arm64(0xffffd3083fe0, 0xffffd3084000), "stack-overflow", "certain", "large local array"),
    (on_arm64(0xfffffd3083fe0, 0xfffffd3084000), "stack-overflow", "certain", "large local array"),
    (on_arm64(0x3daaaad3080100, 0xffffd3084000), "bad-address", "certain", "signature are wrong"),
    (on_arm64(0xfaaaad3080100, 0xfffffd3084000, fault={"unmapped": True}),
     "bad-address", "certain", "0xfaaaad3080100. Nothing is mapped there"),
    (on_arm64(0, 0xffffd3084000, signal={"name": "SIGILL"}, fault={"instruction": "hint #0x1d"}),
     "stack-corruption", "likely", "no longer fits its signature"),
    (on_arm64(0, 0xffffd3084000, signal={"name": "SIGILL"}, fault={"instruction": "udf #0"}),
     "illegal-instruction", "certain", "udf"),
    (crash(*["a", "b"] * 50, signal={"name": "SIGSEGV"}, source=LOG),
     "stack-overflow", "likely", "50 rounds of b → a"),
    (crash("f", frame("f", recursion={"frames": 9, "times": 4440}), *["f"] * 8,
           signal=segv("0x7f0000000ff8"), thread=STACK),
     "stack-overflow", "certain", "39,960 rounds"),
    (crash(*[name for n in range(99) for name in ("value", f"list{bin(n).count('1') % 2}")],
           signal=segv("0x7f0000000ff8"), thread=STACK),
     "stack-overflow", "certain", "deep recursion through value"),
    (crash("f", signal=segv("0xffffffffffffffff")), "bad-address", "certain", "which mmap"),
    (crash("f", signal=segv("0x5bcb12a0"), fault={"unmapped": True}),
     "bad-address", "certain", "fits in 32 bits"),
    (crash("f", signal=segv("0x0", "SI_KERNEL"), fault={"instruction": "hlt"}),
     "illegal-instruction", "certain", "only the kernel"),
    (crash(frame("jni_GetStringUTFChars", "/jdk/libjvm.so"), "f"),
     "null-dereference", "certain", "inside jni_GetStringUTFChars, which f called"),
    (crash({"module": "/usr/bin/python3"}, {"function": "load", "language": "python"}),
     "null-dereference", "certain", "Null dereference under load"),
    (crash(frame("__strlen_avx2", "/app/static"), frame("f", "/app/static")),
     "null-dereference", "certain", "Null dereference in f"),
    (crash(*["a", "b"] * 50), "null-dereference", "certain", "null pointer"),
    (crash("f", signal=segv("0x0", "SI_KERNEL"),
           fault={"instruction": "ret", "address": "0x4141414141414141"}),
     "stack-corruption", "certain", 'the text "AAAAAAAA"'),
    (abort("f", said="*** stack smashing detected ***: terminated"),
     "stack-corruption", "certain", "stack protector"),
    (abort(*libc("free"), "f", said="free(): invalid size"),
     "heap-corruption", "certain", "--guard-heap"),
    (abort("f", said="a.c:3: f: Assertion `n > 0' failed."), "assertion", "certain", "n > 0"),
    (abort("f", exception={"type": "std::out_of_range", "message": "at"}),
     "uncaught-exception", "certain", "Nothing caught std::out_of_range: at."),
    (abort("f", said="pure virtual method called"), "abort", "certain", "after its destruction"),
    (abort(*libc("__cxa_pure_virtual"), "f"), "abort", "certain", "Pure virtual call in f"),
    (crash("f", signal={"name": "SIGABRT"}, thread={"system_call": {"name": "pause"}}),
     "abort", "likely", "Another thread sent SIGABRT"),
    (abort("f"), "abort", "certain", "f called abort()"),
    (crash("f", signal={"name": "SIGFPE", "code": "FPE_INTDIV"}, fault={"divisor": "0x0"}),
     "arithmetic", "certain", "by zero"),
    (crash("f", signal={"name": "SIGFPE", "code": "FPE_INTDIV"}, fault={"divisor": "0xffffffff"}),
     "arithmetic", "certain", "does not fit"),
    (crash("f", signal={"name": "SIGILL"}, fault={"instruction": "ud2"}),
     "illegal-instruction", "certain", "deliberate trap"),
    (crash("f", signal={"name": "SIGILL"}), "illegal-instruction", "certain", "newer CPU"),
    (crash("f", signal={"name": "SIGILL"}), "illegal-instruction", "certain", "a compiler's trap"),
    (crash("f", signal={"name": "SIGSEGV", "code": "SI_USER", "sender_pid": 9,
                        "sender_command": "kill"}, process={"pid": 7}),
     "killed", "certain", "Process 9 (kill) sent SIGSEGV"),
    (crash("f", signal=BUS, surroundings=mapped(size=4096)),
     "mapped-file-fault", "certain", "shorter than its mapping"),
    (crash("f", signal=BUS, surroundings=mapped(size=65536, filesystem={"free": 0})),
     "mapped-file-fault", "certain", "The disk is full"),
    (crash("f", signal=BUS, messages=[{"origin": "nearby", "text": "No space left on device"}]),
     "mapped-file-fault", "likely", "probably full"),
    (crash("f", signal={"name": "SIGBUS", "address": "0x10dfd14f0"}, process={"os": "macos"}),
     "bad-address", "certain", "0x10dfd14f0"),
    (crash("f", signal={"name": "SIGKILL"}, surroundings={"memory": {
        "oom_killed": True, "group_limit_hit": True, "limit": 1 << 30}}),
     "out-of-memory", "certain", "limit of 1 GiB"),
    (crash("f", source=LOG, surroundings={"dumps": [{"kind": "core", "failure": "disabled"}]}),
     "null-dereference", "certain", "`ulimit -c unlimited`"),
    (crash("f", surroundings={"limits": [{"name": "descriptors", "limit": 1024, "used": 1023}]}),
     "null-dereference", "certain", "1023 of 1024"),
])
def test_deaths(report, cause, confidence, words):
    found_cause, found_confidence, text = verdict(report)
    assert (found_cause, found_confidence) == (cause, confidence)
    assert words in text


def test_a_cycle_leaves_out_those_who_only_wait_behind_it():
    [report] = explained(snapshot(waiter(1, "late", "a"), waiter(2, "f", "b", "a"),
                                  waiter(3, "g", "c", "b"), waiter(4, "h", "a", "c")))
    links = [(link["thread"], link["lock"]["id"], link["holder"])
             for link in report["diagnosis"]["cycle"]]
    assert (report["kind"], links) == ("hang", [(2, "b", 3), (3, "c", 4), (4, "a", 2)])
    assert [thread["id"] for thread in report["threads"] if thread.get("failing")] == [2, 3, 4]


def test_a_very_long_cycle():
    count = 50_000
    threads = [waiter(n + 1, "f", f"{(n + 1) % count}", f"{n}") for n in range(count)]
    result = inquest("explain", "-", input=lines([snapshot(*threads)]))
    assert "50,000 threads wait for each other" in result.stdout


READER = {"id": 1, "waits_for": {"kind": "rwlock", "id": "a", "shared": True},
          "holds": [{"kind": "rwlock", "id": "a", "shared": True}]}


@pytest.mark.parametrize("threads, cause, words", [
    ([waiter(1, "f", "a", "a")], "deadlock", "its own thread holds"),
    ([waiter(1, "f", "a", owner=5, owner_state="exited")], "deadlock", "has exited"),
    ([waiter(1, "f", "a", owner=5, owner_state="lost-in-fork")], "deadlock", "fork left behind"),
    ([waiter(1, "f", "a", "b", timed=True), waiter(2, "g", "b", "a")], "unknown", "Nothing in"),
    ([waiter(1, "f", "a", "b", name="m"), waiter(2, "g", "b", "a", name="m")],
     "deadlock", "Take mutex m (a) and mutex m (b)"),
    ([{"id": 1, "frames": [*libc("pthread_cond_wait"), frame("f")],
       "system_call": {"name": "futex"}}], "blocked", "f waits in pthread_cond_wait"),
    ([{"id": 1, "state": "stopped", "frames": [frame("f")]}], "blocked", "SIGCONT"),
    ([READER], "blocked", "rwlock"),
    ([waiter(1, "f", "a"), {**waiter(2, "g", None, "a"), "state": "running"}],
     "unknown", "behind thread 2, which is in g"),
    ([waiter(1, "f", "a"), {**waiter(2, "g", None, "a"),
                            "system_call": {"name": "read", "object": "pipe 9"}}],
     "blocked", "g is blocked in read on pipe 9"),
    ([{"id": 1, "frames": [frame("step"), frame("spin")],
       "samples": {"taken": 4, "running": 4, "steady_frames": 1}}], "busy-loop", "inside spin"),
])
def test_snapshots(threads, cause, words):
    found, _, text = verdict(snapshot(*threads))
    assert found == cause and words in text


@pytest.mark.parametrize("steady_frames, words", [
    (2, "The loop is inside lxml, in parse: check what load passes"),
    (1, "the condition that should end the loop in load")])
def test_a_busy_loop_is_the_users_to_end_only_in_their_code(steady_frames, words):
    frames = [frame("parse", "/venv/site-packages/lxml/etree.so"), frame("load")]
    thread = {"id": 1, "frames": frames,
              "samples": {"taken": 4, "running": 4, "steady_frames": steady_frames}}
    cause, _, text = verdict(snapshot(thread))
    assert cause == "busy-loop" and words in text


def java(function):
    return {"function": function, "language": "java"}


@pytest.mark.parametrize("callees, steady_frames, matches", [
    ([java("java.util.regex.Matcher.find")], 2, True),
    ([java("java.util.regex.Matcher.find")], 1, False),
    ([java("shop.Cart.replace"), java("java.util.regex.Matcher.replaceAll")], 3, False),
    ([java("shop.regex.Matcher.find")], 2, False)])
def test_a_match_that_takes_all_the_time_is_named(callees, steady_frames, matches):
    thread = {"id": 1, "frames": [*callees, java("shop.Cart.check")],
              "samples": {"taken": 4, "running": 4, "steady_frames": steady_frames}}
    cause, _, text = verdict(snapshot(thread))
    assert cause == "busy-loop" and ("regular expression" in text) == matches


@pytest.mark.parametrize("held, advised", [(["a"], True), ([], False)])
def test_a_wait_with_a_lock_in_hand_that_another_needs(held, advised):
    consumer = waiter(1, "take", "q", *held, **{"class": "queue"})
    producer = waiter(2, "put", "a", **{"class": "mutex"})
    cause, _, text = verdict(snapshot(consumer, producer, source={"format": "live"}))
    assert cause == "blocked" and ("Release mutex a before this wait: thread 2" in text) == advised


def test_a_crash_handler_that_never_returns():
    thread = {"id": 1, "system_call": {"name": "pause"},
              "frames": [frame("on_segv", handler=True), frame("f")]}
    cause, _, text = verdict(snapshot(thread, signal=segv("0x8")))
    assert cause == "blocked" and "really a crash. f took SIGSEGV" in text


def test_a_fault_that_repeats_for_ever():
    thread = {"id": 1, "frames": [frame("f")],
              "samples": {"taken": 4, "running": 4, "steady_frames": 1}}
    cause, _, text = verdict(snapshot(thread, fault={"instruction": "mov eax, [rdi]"}))
    assert cause == "busy-loop" and "faults again and again" in text


def test_a_process_that_is_killed_in_a_deadlock_shows_the_cycle():
    report = {**snapshot(waiter(1, "f", "a", "b"), waiter(2, "g", "b", "a")), "kind": "crash",
              "signal": {"name": "SIGABRT", "code": "SI_USER", "sender_pid": 1}}
    diagnosis = explained(report)[0]["diagnosis"]
    assert (diagnosis["cause"], len(diagnosis["cycle"])) == ("killed", 2)


@pytest.mark.parametrize("name", ["SIGFPE", "SIGILL"])
@pytest.mark.parametrize("code, raised", [("SI_TKILL", True), ("SI_KERNEL", False)])
def test_a_raised_signal_is_not_the_cpus(name, code, raised):
    [report] = explained(crash(*libc("raise"), "refuse", signal={"name": name, "code": code}))
    assert (f"refuse raised {name} itself" in report["diagnosis"]["summary"]) == raised


@pytest.mark.parametrize("module, culprit", [
    ("/app/server", "the program"), ("/usr/lib/libpng16.so.16", "libpng16.so.16"),
    ("/venv/site-packages/numpy/core/_umath.so", "numpy"), ("/app/rest.socket", "the program"),
    ("/jdk/lib/server/libjvm.so", "the JVM")])
def test_whose_code_failed(module, culprit):
    [report] = explained(crash(*libc("memcpy"), frame("f", module)))
    assert report["diagnosis"]["culprit"] == culprit
