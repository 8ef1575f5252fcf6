"""Advice that would not work, or would stop the program from starting, is not given."""

import pytest

from reports import crash, explained, frame, libc

JVM = {"runtimes": [{"name": "hotspot", "version": "17"}]}
UNLOCK = "-XX:+UnlockExperimentalVMOptions"
RECURSION = ["a", "b"] * 50
START = libc("start_thread", "clone3")


def advice(report):
    [explanation] = explained(report)
    return " ".join(explanation["diagnosis"].get("next_steps", []))


@pytest.mark.parametrize("outermost, pid, facts, setting", [
    ([], 7, {}, "with `ulimit -s`."),
    ([], 7, JVM, "with both `ulimit -s` and the JVM's `-Xss`."),
    ([frame("thread_native_entry", "/jdk/libjvm.so"), *START], 1, JVM, "with `-Xss`."),
    (["worker", *START], 1, JVM, "with `pthread_attr_setstacksize`."),
    ([], 1, JVM, "with `-Xss`."),
    ([frame("std::sys::thread::Thread::new::thread_start", language="rust"), *START], 1, {},
     "with `RUST_MIN_STACK`"),
])
def test_a_stack_is_enlarged_by_whoever_started_the_thread(outermost, pid, facts, setting):
    report = crash(*RECURSION, *outermost, signal={"name": "SIGSEGV"}, process={"pid": pid},
                   **facts)
    assert setting in advice(report)


@pytest.mark.parametrize("options, named", [
    (["-XX:+UseG1GC", UNLOCK, "-Xmx1g", "-XX:+UseEpsilonGC"], True), (["-Xmx1g", UNLOCK], False)])
def test_the_experimental_options_are_named_and_not_their_unlocking(options, named):
    steps = advice(crash(frame("G1Scan::run", "/jdk/libjvm.so"), source={"format": "hotspot"},
                         jvm={"options": options}, **JVM))
    assert ("paths: `-XX:+UseEpsilonGC`." in steps) == (UNLOCK in steps) == named


@pytest.mark.parametrize("module, advised", [
    ("/lib/libc.so.6", True), ("/lib/ld-musl-x86_64.so.1", False), ("libjemalloc.so.2", False)])
def test_a_log_shows_whether_the_guard_would_apply(module, advised):
    report = crash(frame("free", module), "f", source={"format": "gdb"}, process={"os": "linux"},
                   signal={"name": "SIGSEGV", "address": "0x7f0000001000"})
    assert ("--guard-heap" in advice(report)) == advised
