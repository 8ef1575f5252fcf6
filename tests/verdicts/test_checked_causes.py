"""The rules for panics and for what a checker caught, on reports that hold just those facts."""

import pytest

from reports import abort, crash, explained, frame

OVERRUN = {"fault": {"access": "write", "size": 4, "address": "0x5030"},
           "heap": {"block": {"address": "0x5000", "size": 48,
                              "allocated": {"frames": [frame("make_row")]}}}}


def go(function):
    return {"function": function, "language": "go", "file": "/app/main.go", "line": 9}


def caught(kind, *, defect=None, **fields):
    report = crash("fill", defect={"type": kind, "checker": "Valgrind", **(defect or {})}, **fields)
    return {**report, "signal": fields.get("signal", {})}


def gave_up(*frames, said=None, **fields):
    messages = [{"origin": "fatal", "text": said}] if said else []
    return {**crash(*frames, messages=messages, **fields), "signal": fields.get("signal", {})}


def race():
    report = caught("data-race", fault={"access": "read"},
                    defect={"variable": {"name": "total"}, "earlier_access": "write"})
    return {**report, "threads": [*report["threads"], {"id": 8, "frames": [frame("add_fee")]}]}


@pytest.mark.parametrize("report, cause, confidence, words", [
    (caught("out-of-bounds", **OVERRUN), "buffer-overflow", "certain",
     "fill wrote 4 bytes just past the end of a heap block of 48 bytes"),
    (caught("out-of-bounds", fault={"access": "read", "size": 1, "address": "0x4ffe"},
            defect={"variable": {"name": "key", "local": True, "address": "0x5000", "size": 8}}),
     "buffer-overflow", "certain", "2 bytes before the local variable key"),
    (caught("use-after-free", **OVERRUN), "use-after-free", "certain", "allocated by make_row"),
    (caught("double-free", **OVERRUN), "heap-corruption", "certain", "freed already"),
    (race(), "data-race", "certain", "variable total, which another thread wrote in add_fee"),
    (caught("lock-order"), "deadlock", "possible", "Nothing hung in this run"),
    (caught("wild-access", fault={"address": "0x8"}), "null-dereference", "certain", "offset 0x8"),
    (abort("pick", panic={"message": "assertion failed: n > 0", "file": "a.rs", "line": 2}),
     "panic", "certain", "pick panicked at a.rs:2: assertion failed: n > 0"),
    (gave_up(go("panic"), go("strings.Repeat"), go("main.pad"), panic={"message": "negative"}),
     "panic", "certain", "Panic in main.pad"),
    (gave_up(panic={"file": "src/tiles.rs", "line": 2}), "panic", "certain", "Panic at tiles.rs:2"),
    (gave_up(go("runtime.fatal"), go("main.add"), said="concurrent map writes"),
     "data-race", "certain", "main.add used a map"),
    (gave_up(go("main.main"), said="all goroutines are asleep - deadlock!",
             thread={"state": "chan send"}), "deadlock", "certain", "main.go:9 is in chan send"),
    (gave_up("Read", said="System.AccessViolationException: Attempted to read"),
     "bad-address", "likely", "Access violation in Read"),
    (crash("evict", messages=[{"origin": "fatal", "text": "db.c:9 'n > 0' is not true"}]),
     "assertion", "certain", "evict failed an assertion"),
    # Look-alikes.
    (crash("Read", messages=[{"origin": "fatal", "text": "System.AccessViolationException"}]),
     "null-dereference", "certain", "offset 0x8"),
    (gave_up(go("main.get"), panic={"message": "nil pointer dereference"},
             signal={"name": "SIGSEGV", "code": "SEGV_MAPERR", "address": "0x8"}),
     "null-dereference", "certain", "main.get"),
    (abort("db_panic", said="panic: the log is damaged"), "abort", "certain", "gave up"),
    (abort("f", messages=[{"origin": "nearby", "text": "fixed the concurrent map writes"}]),
     "abort", "certain", "called abort()"),
    (crash("fill", heap={**OVERRUN["heap"], "allocator_type": "guard", "damage": "overrun",
                         "address": "0x5030"}), "heap-corruption", "certain", "Heap overrun"),
    (crash("fill", heap={"allocator_type": "guard", "damage": "read-after-free"}),
     "heap-corruption", "certain", "Use after free"),
])
def test_verdict(report, cause, confidence, words):
    diagnosis = explained(report)[0]["diagnosis"]
    assert (diagnosis["cause"], diagnosis["confidence"]) == (cause, confidence)
    assert words in " ".join([diagnosis["title"], diagnosis["summary"],
                              *diagnosis.get("evidence", [])])


def test_panics_without_a_stack_are_told_apart_by_their_place():
    reports = explained(*(gave_up(panic={"message": f"index {line}", "file": file, "line": line})
                          for file, line in [("a.rs", 1), ("a.rs", 2), ("b.rs", 1)]))
    first, moved, other = (report["fingerprint"] for report in reports)
    assert first == moved != other
