"""Programs on musl, whose libc has neither unwinding tables nor frame pointers."""

import functools
import itertools
import shutil
import subprocess

import pytest

from support import (PROGRAMS, attach_reports, execute, explain_reports, failing_thread,
                     functions, missing, run_reports, started, wait_until_ready)
from waiting import assert_waits, report_when, thread_named

LINKS = {"dynamic": [], "static": ["-static"], "stripped": ["-static", "-s"]}
MUTEX, JOIN = "pthread mutex", "thread join"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    compiler = shutil.which("musl-gcc") or missing("musl-gcc")

    @functools.cache
    def program(source, link, *flags):
        output = tmp_path_factory.mktemp("musl") / "program"
        subprocess.run([compiler, "-O2", "-g", "-w", "-D_GNU_SOURCE", "-fstack-protector-explicit",
                        *LINKS[link], *flags, "-o", output, PROGRAMS / "musl" / source], check=True)
        return output
    return program


@pytest.fixture
def crash(build, tmp_path):
    def report_of(scenario, link):
        _, [report] = run_reports([build("faults.c", link), scenario], tmp_path)
        return report
    return report_of


def own_functions(report):
    frames = failing_thread(report)["frames"]
    assert {frame["found_by"] for frame in frames} <= {"context", "cfi", "instructions"}
    assert not any("outermost" in note for note in report.get("notes", []))
    return [frame.get("function") for frame in frames if frame["role"] == "user"]


def verdict(report):
    return report["diagnosis"]["cause"], report["diagnosis"]["confidence"]


STACKS = [
    ("assertion", "assertion", ["assertion", "main"]),
    ("aborts", "abort", ["aborts", "main"]),
    ("sorts", "null-dereference", ["load", "compare", "sorts", "main"]),
    ("prints", "null-dereference", ["prints", "main"]),
    ("in_handler", "null-dereference", ["load", "on_signal", "in_handler", "main"]),
    ("in_thread", "assertion", ["assertion", "work"]),
    ("at_exit", "abort", ["aborts", "at_exit", "main"]),
    ("smashes", "stack-corruption", ["smashes", "main"]),
]


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("scenario, cause, stack", STACKS)
def test_a_stack_goes_on_through_musl(crash, link, scenario, cause, stack):
    report = crash(scenario, link)
    assert verdict(report) == (cause, "certain")
    assert own_functions(report) == ([None] * len(stack) if link == "stripped" else stack)
    if cause == "assertion":
        assert "zero == 1 (" in report["diagnosis"]["summary"]


@pytest.mark.parametrize("link", ["dynamic", "stripped"])
def test_a_core_has_the_same_stack(build, tmp_path, link):
    execute([build("faults.c", link), "in_thread"], cwd=tmp_path, cores=True)
    [report] = explain_reports(next(tmp_path.glob("core*"), None) or missing("cores in files"))
    assert len(own_functions(report)) == 2 and "zero == 1 (" in report["diagnosis"]["summary"]


def interrupted_addresses(report):
    """From the instruction that the signal interrupted up to main()."""
    frames = itertools.dropwhile(lambda frame: not frame.get("trampoline"),
                                 report["threads"][0]["frames"])
    return [frame["address"] for frame in frames if not frame.get("inlined")][1:-2]


@pytest.mark.parametrize("link, stride", [
    ("dynamic", 797), *[pytest.param(link, 37, marks=pytest.mark.slow) for link in LINKS]])
def test_stacks_agree_with_single_stepping(build, link, stride):
    with started([build("steps.c", link, "-lm"), stride]) as process:
        lines = itertools.takewhile(lambda line: line != "ready\n", process.stdout)
        expected = {int(pid): addresses for pid, *addresses in map(str.split, lines)}
        reports = attach_reports(process.pid, "--children", "--observe=0s")
    found = {report["process"]["pid"]: interrupted_addresses(report) for report in reports}
    assert len(expected) > 3000 / stride
    assert {pid: (found[pid], real) for pid, real in expected.items() if found[pid] != real} == {}


@pytest.mark.parametrize("link", ["dynamic", "stripped"])
@pytest.mark.parametrize("scenario, confidence, damage, size", [
    ("frees_twice", "certain", "double-free", None),
    ("frees_large_twice", "likely", None, None),
    ("frees_middle", "certain", "invalid-free", None),
    ("overruns", "certain", "overrun", 100),
    ("overruns_and_releases", "certain", "overrun", 100),
    ("overruns_and_grows", "certain", "overrun", 100),
    ("overruns_and_allocates", "certain", None, None),
])
def test_the_allocators_faults_are_heap_corruption(crash, link, scenario, confidence, damage, size):
    report = crash(scenario, link)
    assert verdict(report) == ("heap-corruption", confidence)
    assert (report["heap"].get("damage"), report["heap"].get("block", {}).get("size")) == (
        damage, size)
    assert len(own_functions(report)) == 2
    assert "--guard-heap" not in str(report["diagnosis"])


@pytest.mark.parametrize("link", ["dynamic", "stripped"])
@pytest.mark.parametrize("scenario, cause", [
    ("frees_wild", "bad-address"),
    ("joins_detached", "abort"),
    ("joins_detached_last", "abort"),
    ("closes_garbage", "null-dereference"),
    ("overflows_in_malloc", "stack-overflow"),
])
def test_other_faults_in_musl_are_not(crash, link, scenario, cause):
    assert verdict(crash(scenario, link))[0] == cause


@pytest.fixture
def hang(build):
    def report_of(scenario, waits, link="dynamic", *flags):
        with started([build("hangs.c", link, *flags), scenario]) as process:
            wait_until_ready(process)
            report_when(process.pid, lambda report: all(
                thread["state"] == "sleeping" and "pthread_barrier_wait" not in functions(thread)
                for thread in report["threads"]))
            return assert_waits(process.pid, waits, among=waits)
    return report_of


CROSSED = {"program": (JOIN, "left", "left"), "left": (MUTEX, "journal", "right"),
           "right": (MUTEX, "ledger", "left")}


@pytest.mark.parametrize("scenario, build_as, confidence, waits", [
    ("recursive", ["dynamic"], "certain", CROSSED),
    ("recursive", ["stripped"], "certain",
     {**CROSSED, "left": (MUTEX, None, "right"), "right": (MUTEX, None, "left")}),
    ("plain", ["dynamic"], "likely", CROSSED),
    ("plain", ["dynamic", "-O0", "-fno-plt"], "likely", CROSSED),
    ("plain", ["static"], "likely", CROSSED),
    ("itself", ["dynamic"], "likely", {"left": (MUTEX, "ledger", "left")}),
    ("joins", ["dynamic"], "likely",
     {"program": (JOIN, "left", "left"), "left": (MUTEX, "ledger", "program")}),
    ("stream", ["dynamic"], "likely",
     {"left": ("stdio lock", "stderr", "right"), "right": ("pthread rwlock", "catalogue", "left")}),
])
def test_locks_join_the_wait_graph(hang, scenario, build_as, confidence, waits):
    assert verdict(hang(scenario, waits, *build_as)) == ("deadlock", confidence)


@pytest.mark.parametrize("scenario, waits", [
    ("contended", {"left": (MUTEX, "ledger", "right")}),
    ("conditional", {"left": (MUTEX, "journal", "right"), "right": (MUTEX, "ledger", None)}),
])
def test_a_wait_without_a_cycle_is_no_deadlock(hang, scenario, waits):
    assert verdict(hang(scenario, waits))[0] != "deadlock"


@pytest.mark.parametrize("link, name", [("dynamic", "journal"), ("stripped", None)])
def test_a_conditions_waiter_does_not_hold_its_mutex(hang, link, name):
    report = hang("condition", {"left": (MUTEX, name, None)}, link)
    assert thread_named(report, "right")["system_call"]["object"] == "condition variable"
