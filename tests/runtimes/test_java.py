"""HotSpot's frames, threads and locks, on the JDK that JAVA names."""

import re
import subprocess
from pathlib import Path

import pytest

from reports import explained
from scripting import assert_never_deadlocked
from stack_oracle import check_samples, check_stops, marked_line
from support import (PROGRAMS, compile_program, execute, explain_reports, failing_thread, functions,
                     in_order, missing, run_reports, started, wait_until_ready)
from waiting import assert_waits, threads_by_name

SOURCES = PROGRAMS / "java"
DIAGNOSTIC = "-XX:+UnlockDiagnosticVMOptions"
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def command(java, tmp_path_factory):
    """Builds the programs, and gives the start of a command that runs one."""
    jdk = Path(java).resolve().parent.parent
    folder = tmp_path_factory.mktemp("java")
    subprocess.run([jdk / "bin" / "javac", "-J-XX:TieredStopAtLevel=1", "-XDignore.symbol.file",
                    "-d", folder, *SOURCES.glob("*.java")], check=True)
    compile_program("java/probe.c", folder / "libprobe.so", "-shared", "-fPIC",
                    f"-I{jdk}/include", f"-I{jdk}/include/linux")
    return [java, "-Xmx64m", "-cp", folder, f"-Djava.library.path={folder}"]


def require_flags(command, flags):
    if flags and execute([*command, *flags, "-version"]).returncode:
        pytest.skip(f"this JDK has no {flags}")


def java_frames(thread):
    return [frame for frame in thread.get("frames", []) if frame.get("language") == "java"]


def crash(command, folder, *arguments):
    result, [report] = run_reports([*command, *arguments], folder)
    return report, failing_thread(report)


def assert_marked_lines(thread, *methods):
    found = {frame["function"]: frame for frame in java_frames(thread)}
    for method in methods:
        frame = found[f"probe.Crash.{method}"]
        assert (frame["file"], frame["line"]) == ("Crash.java",
                                                  marked_line(SOURCES / "Crash.java", method))


def assert_callback_stack(thread):
    assert in_order(["Java_probe_Crash_fault", "probe.Crash.fault", "probe.Crash.calledBack",
                     "Java_probe_Crash_callBack", "probe.Crash.callBack", "probe.Crash.main"],
                    functions(thread))
    assert_marked_lines(thread, "calledBack", "main")
    assert [frame.get("native_method", False) for frame in java_frames(thread)] == [
        True, False, True, False]
    assert thread["name"] == "a rather long name, é世😀"


@pytest.mark.parametrize("flags", [[], ["-Xcomp", "-XX:CompileOnly=probe.Crash::*"]])
def test_java_and_c_interleave(command, tmp_path, flags):
    report, thread = crash(command, tmp_path, *flags, "probe.Crash", "callback")
    assert_callback_stack(thread)
    assert list(tmp_path.glob("hs_err_pid*.log"))
    version = re.search(r'version "([\d._]+)', execute([command[0], "-version"]).stderr)[1]
    assert report["runtimes"] == [{"name": "hotspot", "version": version}]


@slow
def test_core_has_the_same_stack(command, tmp_path):
    execute([*command, "probe.Crash", "callback"], cwd=tmp_path, cores=True)
    core = next(tmp_path.glob("core*"), None) or missing("core files in the working directory")
    [report] = explain_reports(core)
    core.unlink()
    assert_callback_stack(failing_thread(report))


def test_fault_in_compiled_code(command, tmp_path):
    report, thread = crash(command, tmp_path, "-Xbatch", "-XX:CompileCommand=quiet",
                           "-XX:CompileCommand=dontinline,probe.Crash::peek",
                           "-XX:CompileCommand=dontinline,probe.Crash::compiledCaller",
                           "probe.Crash", "compiled")
    frames = [frame for frame in java_frames(thread) if frame["function"].startswith("probe.")]
    methods = [(frame["function"].split(".")[-1], frame.get("inlined", False)) for frame in frames]
    assert methods == [
        ("peek", False), ("inlinedCaller", True), ("compiledCaller", False),
        ("faultInCompiledCode", False), ("main", False)]
    assert frames[0]["compiled"]
    assert_marked_lines(thread, "peek", "inlinedCaller", "compiledCaller", "faultInCompiledCode")


@slow
def test_foreign_calls_interleave(command, tmp_path):
    require_flags(command, ["--illegal-native-access=allow"])  # newer than the foreign function API
    _, thread = crash(command, tmp_path, SOURCES / "foreign" / "Foreign.java")
    names = functions(thread)
    assert in_order(["Foreign.compare", "bsearch", "Foreign.main"], names)


def test_deep_recursion_is_counted(command, tmp_path):
    _, thread = crash(command, tmp_path, "probe.Crash", "deep")
    names = [frame["function"] for frame in java_frames(thread)]
    assert (names[0], names[-1]) == ("probe.Crash.fault", "probe.Crash.main")
    assert any(frame.get("recursion", {}).get("times") == 3000 for frame in thread["frames"])


def test_java_frames_outlast_a_lost_native_stack(command, tmp_path):
    _, thread = crash(command, tmp_path, "probe.Crash", "lost")
    assert [frame["function"] for frame in java_frames(thread)] == [
        "probe.Crash.faultWithoutUnwindInfo", "probe.Crash.main"]


@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(n, marks=slow) for n in range(3, 30))])
def test_damage_invents_no_frame(command, tmp_path, seed):
    # With the VM's own handler out of the way, the process dies of the fault and nothing else.
    _, thread = crash(command, tmp_path, "-XX:+SuppressFatalErrorMessage", "probe.Crash", seed)
    assert "Java_probe_Crash_damageAndFault" in functions(thread)
    names = [frame["function"] for frame in java_frames(thread)]
    real = r"probe\.Crash(\.damageAndFault|\.lambda\$main\$0|\$\$Lambda.*|\.recurse|\.main)"
    assert all(re.fullmatch(real, name) for name in names)
    assert len(names) <= 25


def parse_stack(line):
    """JDK 8 gives a hidden method, which has no lines, a million plus its bytecode index."""
    return [(name, int(number) if int(number) < 1_000_000 else 0)
            for name, number in (word.split(":") for word in line.split())]


def read_stack(report):
    main = next(thread for thread in report["threads"] if thread.get("handle")
                and thread["name"] == "main")
    return [(frame["function"], frame.get("line", 0)) for frame in java_frames(main)]


def own_code(stack):
    return [frame for frame in stack if frame[0].startswith("probe.") and "$$" not in frame[0]]


MODES = [pytest.param(flags, 300, marks=slow, id=" ".join(flags) or "tiered") for flags in (
    [], ["-Xint"], ["-XX:TieredStopAtLevel=1"], ["-XX:-TieredCompilation"], ["-XX:-Inline"],
    ["-XX:+PreserveFramePointer"], ["-XX:+DebugNonSafepoints"], ["-XX:+UseG1GC"])]


@pytest.mark.parametrize("flags, stops", [([], 30), *MODES])
def test_stack_equals_the_jvms_own(command, flags, stops):
    with started([*command, DIAGNOSTIC, "-XX:+ShowHiddenFrames", *flags, "probe.Oracle", "stop"],
                 stdin=subprocess.PIPE) as process:
        check_stops(process, stops, parse_stack, read_stack)


@pytest.mark.parametrize("flags, samples", [([], 15), *MODES])
def test_running_thread_makes_only_real_calls(command, flags, samples):
    with started([*command, DIAGNOSTIC, *flags, "probe.Oracle", "busy"]) as process:
        check_samples(process, samples, lambda line: own_code(parse_stack(line)),
                      lambda report: own_code(read_stack(report)))


@slow
@pytest.mark.parametrize("flags", [[], ["-Xint"], ["-XX:-TieredCompilation"]])
def test_virtual_thread_has_its_frames_from_the_heap(command, flags):
    def read_carrier(report):
        stacks = ([(frame["function"], frame.get("line", 0)) for frame in java_frames(thread)]
                  for thread in report["threads"])
        return max(map(own_code, stacks), key=len)

    require_flags(command, ["-XX:+UnlockExperimentalVMOptions", "-XX:+VMContinuations"])
    with started([*command, *flags, "probe.Virtual"], stdin=subprocess.PIPE) as process:
        check_stops(process, 100, lambda line: own_code(parse_stack(line)), read_carrier)


REENTRANT = "java.util.concurrent.locks.ReentrantLock$NonfairSync"
WAITS = {  # for each thread: the lock's kind, its name, and the thread that has it
    "has-monitor": ("Java lock", REENTRANT, "has-lock"),
    "has-lock": ("Java monitor", "probe.Locks$Ledger", "has-monitor"),
    "joiner": ("join", "has-monitor", "has-monitor"),
    "wants-class": ("Java monitor", "probe.Locks.class", "joiner"),
    "patient": ("Java lock", REENTRANT, "has-lock"),
    "notified": ("Java monitor", "java.lang.Object", "notifier"),
    "notifier": ("latch", None, None),
    "upgrader": ("Java lock", "java.util.concurrent.locks.ReentrantReadWriteLock$NonfairSync",
                 "upgrader"),
    "orphan": ("Java lock", REENTRANT, None),
    "hen": ("class initialization", "probe.Locks$Egg", "egg"),
    "egg": ("class initialization", "probe.Locks$Hen", "hen"),
}


HEAPS = [pytest.param(flags.split(), marks=slow, id=flags) for flags in (
    "-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers", "-XX:+UseCompactObjectHeaders",
    "-XX:-CompactStrings", "-XX:LockingMode=1", "-XX:+UseG1GC", "-XX:+UseShenandoahGC",
    "-XX:+UseZGC", "-XX:+UseZGC -XX:+ZGenerational", "-Xmx20g")]


@pytest.mark.parametrize("flags", [[], *HEAPS])
def test_every_kind_of_wait_has_its_owner(command, flags):
    require_flags(command, flags)
    with started([*command, *flags, "probe.Locks", "stuck"]) as process:
        wait_until_ready(process)
        report = assert_waits(process.pid, WAITS, among=WAITS)
    threads = threads_by_name(report)
    assert threads["patient"]["waits_for"]["timed"]
    assert threads["orphan"]["waits_for"]["owner_state"] == "exited"
    assert [lock["name"] for lock in threads["has-lock"]["holds"]] == [REENTRANT]
    assert threads["has-lock"]["state"] == "BLOCKED"
    assert threads["Finalizer"]["daemon"]
    assert report["diagnosis"]["cause"] == "deadlock"
    [alone] = explained({**report, "threads": [threads["upgrader"]]})
    diagnosis = alone["diagnosis"]
    assert (diagnosis["root_cause"], diagnosis["confidence"]) == ("lock-upgrade", "certain")


@pytest.mark.parametrize("attaches", [10, pytest.param(1000, marks=slow)])
def test_contention_is_no_deadlock(command, attaches):
    with started([*command, "probe.Locks", "contended"]) as process:
        wait_until_ready(process)
        assert_never_deadlocked(process, attaches)


@pytest.mark.parametrize("flags, scene, status, confidence", [
    (["-XX:+ExitOnOutOfMemoryError"], "large", 3, "certain"),
    ([], "large", 1, "likely"),
    pytest.param(["-XX:+UseSerialGC"], "large", 1, "likely", marks=slow)])
def test_an_exit_on_out_of_memory_error_is_an_incident(command, tmp_path, flags, scene, status,
                                                       confidence):
    result, [report] = run_reports([*command, "-Xmx16m", *flags, "probe.Hoard", scene], tmp_path)
    diagnosis, thread = report["diagnosis"], failing_thread(report)
    assert (result.returncode, report["kind"]) == (status, "out-of-memory")
    assert (diagnosis["cause"], diagnosis["confidence"]) == ("out-of-memory", confidence)
    assert diagnosis["title"] == "Java heap full in probe.Hoard.keep" and thread["name"] == "main"
    assert {"function": "probe.Hoard.keep", "line": marked_line(SOURCES / "Hoard.java", "keep")
            }.items() <= java_frames(thread)[-2].items()


@pytest.mark.parametrize("scene", ["passes-handlers", "collects"])
def test_so_is_one_that_passes_handlers_for_other_things(command, tmp_path, scene):
    _, [report] = run_reports([*command, "-Xmx16m", "probe.Hoard", scene], tmp_path)
    assert report["diagnosis"]["title"] == "Java heap full in probe.Hoard.keep"


@pytest.mark.parametrize("flags", [[], pytest.param(["-XX:+UseZGC"], marks=slow)])
def test_so_is_one_that_an_exit_hook_collects(command, tmp_path, flags):
    require_flags(command, flags)
    _, [report] = run_reports([*command, "-Xmx16m", *flags, "probe.Hoard", "large", "hook"],
                              tmp_path)
    assert report["diagnosis"]["cause"] == "out-of-memory"


@pytest.mark.parametrize("collector",
                         ["-XX:+UseG1GC", pytest.param("-XX:+UseSerialGC", marks=slow)])
def test_so_is_one_that_leaves_no_room_to_print_it(command, tmp_path, collector):
    _, [report] = run_reports([*command, "-Xmx16m", collector, "probe.Hoard", "small"], tmp_path)
    assert report["diagnosis"]["cause"] == "out-of-memory"


@pytest.mark.parametrize("flags, scene, status", [
    (["-XX:+ExitOnOutOfMemoryError"], "exits", 3),
    ([], "recovers-and-throws", 1),
    ([], "logs-and-throws", 1),
    ([], "logs-and-throws hook", 1),
    ([], "logs-and-throws-unseen hook", 1),
    pytest.param([], "recovers-and-exits", 1, marks=slow)])
def test_the_same_status_for_another_reason_is_none(command, tmp_path, flags, scene, status):
    result, reports = run_reports([*command, "-Xmx16m", *flags, "probe.Hoard", *scene.split()],
                                  tmp_path)
    assert (result.returncode, reports) == (status, [])
