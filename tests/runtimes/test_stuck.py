"""Suspended tasks, waits with owners, and the root causes of hangs: each beside a look-alike."""

import subprocess
from pathlib import Path

import pytest

from reports import explained
from scripting import running, stack_of
from support import (INQUEST, PROGRAMS, attach_report, compile_program, execute, explain_reports,
                     find_runtime, functions, in_order, inquest, missing, prepare_incident)
from waiting import assert_waits, kinds_awaited, report_when, reports_when, thread_named, waits

PYTHON_SCENES = PROGRAMS / "python" / "stuck.py"
RUBY_SCENES = PROGRAMS / "ruby" / "stuck.rb"
slow = pytest.mark.slow


def scenes(*rows):
    """A row is a scene, its root cause or else its cause, and what its named threads wait for.

    With None for a verdict, the scene only looks stuck.
    """
    return pytest.mark.parametrize("scene, verdict, expected", rows, ids=[row[0] for row in rows])


def verdict_of(report):
    diagnosis = report["diagnosis"]
    return diagnosis.get("root_cause") or (diagnosis["cause"] == "deadlock" and "deadlock") or None


def check_scene(command, folder, verdict, expected):
    with running(command, folder) as process:
        report = assert_waits(process.pid, expected, among=expected)
        if verdict and not verdict_of(report):  # a thread may have moved while it was watched
            report = attach_report(process.pid)
    assert verdict_of(report) == verdict, report["diagnosis"]
    assert not verdict or report["kind"] == "hang"
    assert explained(report)[0]["diagnosis"] == report["diagnosis"]
    return report


NOTHING = (None, None, None)
WORKERS = ("ThreadPoolExecutor", "workers", None)
POOL = ("pool", "ConnectionPool", None)
TASK_CYCLE = {"left": ("asyncio Lock", "other", "right"),
              "right": ("asyncio Lock", "other", "left")}


@scenes(
    ("lock_order", "deadlock", {"left": ("Python Lock", "second", "right"),
                                "right": ("Python Lock", "first", "left")}),
    ("lock_passed_on", None, {"lender": ("Python Lock", "first", None),
                              "outsider": ("Python Lock", "lock", None)}),
    ("finalizer", "lock-reentry", {"main": ("Python Lock", "first", "main")}),
    ("signal_handler", "lock-reentry", {"main": ("Python Lock", "first", "main")}),
    ("twice_in_finalizer", "deadlock", {"main": ("Python Lock", "first", "main")}),
    ("objects", None, {"orders": ("Queue", "Shop.orders", None),
                       "refunds": ("SimpleQueue", "Shop.refunds", None),
                       "receipt": ("Future", "Shop.receipt", None),
                       "tills": ("Semaphore", "Shop.tills", None),
                       "never": ("Event", "never", None)}),
    ("starved", "pool-starvation", {"worker_0": WORKERS, "worker_1": WORKERS}),
    ("one_worker_will_finish", None, {"worker_0": WORKERS, "worker_1": NOTHING}),
    ("exhausted", "pool-exhausted", {"user-0": POOL, "user-1": POOL}),
    ("one_borrower_will_finish", None, {"user-0": POOL, "user-1": NOTHING}),
    ("lingering", "shutdown-blocked", {"main": ("Python thread", "keeper", "keeper"),
                                       "keeper": ("Event", "never", None)}),
    ("serving_after_main", None, {"main": ("Python thread", "keeper", "keeper")}),
    ("exit_hook", "shutdown-blocked", {"main": ("Event", "never", None)}),
    ("task_lock_order", "deadlock", TASK_CYCLE),
    ("task_lock_order_with_timeout", None, TASK_CYCLE),
    ("permits_exhausted", "pool-exhausted", {"parent": ("task", "child", "child"),
                                             "child": ("asyncio Semaphore", "permits", None)}),
    ("loop_blocks_itself", "event-loop-blocked", {"main": ("Future", None, "main")}),
    ("loop_blocks_on_its_task", "event-loop-blocked", {"main": ("Future", "future", "Task-2")}),
    ("another_thread_blocks", None, {"caller": ("Future", None, "Task-2")}),
    ("lock_across_await", "suspended-holder", {"main": ("Python Lock", "first", "keeper")}),
)
def test_python(python, tmp_path, scene, verdict, expected):
    report = check_scene([python, PYTHON_SCENES, scene], tmp_path, verdict, expected)
    if scene in ("lock_order", "exhausted"):
        assert report["diagnosis"]["confidence"] == "likely"


@pytest.mark.parametrize("scene", ["periodic_after_main", "timer_after_main", "fed_after_main"])
def test_scheduled_work_after_main_is_no_hang(python, tmp_path, scene):
    with running([python, PYTHON_SCENES, scene], tmp_path) as process:
        report = assert_waits(process.pid, {"main": ("Python thread", "keeper", "keeper")},
                              among=["main"])
    assert (report["kind"], verdict_of(report)) == ("dump", None)


@pytest.mark.parametrize("scene, kind, verdict", [
    ("heartbeat_after_main", "hang", "shutdown-blocked"), ("nap_after_main", "dump", None)])
def test_sleep_after_main_is_a_hang_only_in_an_open_loop(python, tmp_path, scene, kind, verdict):
    def sleeps(report):
        call = thread_named(report, "keeper").get("system_call", {})
        return call.get("timed") and call["name"] != "futex" and "main" in waits(report)

    with running([python, PYTHON_SCENES, scene], tmp_path) as process:
        report_when(process.pid, sleeps)
        report = attach_report(process.pid)
    assert (report["kind"], verdict_of(report)) == (kind, verdict)


@pytest.mark.parametrize("scene", ["daemon_timer", "daemon_scheduler"])
def test_wait_for_a_standard_timer_is_no_hang(python, tmp_path, scene):
    report = check_scene([python, PYTHON_SCENES, scene], tmp_path, None,
                         {"main": ("Event", "never", None)})
    assert report["kind"] == "dump"


@pytest.mark.parametrize("scene, waiter, wait, kind", [
    ("stopped_by_signal", "main", ("Event", "never", None), "dump"),
    ("task_stopped_by_signal", "server", ("asyncio Event", "stop", None), "dump"),
    ("stopped_by_nothing", "main", ("Event", "never", None), "hang")])
def test_wait_that_a_signal_handler_may_end_is_no_hang(python, tmp_path, scene, waiter, wait, kind):
    with running([python, PYTHON_SCENES, scene], tmp_path) as process:
        assert_waits(process.pid, {waiter: wait}, among=[waiter])
        assert attach_report(process.pid)["kind"] == kind


@pytest.mark.parametrize("scene, kind", [("database_locked", "hang"),
                                         ("database_function_sleeps", "dump")])
def test_only_sqlites_own_sleep_is_a_wait_for_its_lock(python, tmp_path, scene, kind):
    def sleeps_throughout(report):
        [thread] = report["threads"]
        return "system_call" in thread and not thread["movement"].keys() & {"moved", "runnable"}

    with running([python, PYTHON_SCENES, scene], tmp_path) as process:
        report = report_when(process.pid, sleeps_throughout)
    assert report["kind"] == kind
    assert ("a lock on an SQLite database" in report["diagnosis"]["summary"]) == (kind == "hang")


def core_of(process, folder):
    execute(["gcore", "-o", folder / "core", process.pid])
    [report] = explain_reports(folder / f"core.{process.pid}")
    return report


def test_asyncio_tasks_live_and_in_a_core(python, tmp_path):
    expected = {"gatherer": ("task", "consumer", "consumer"), "sleeper": ("timer", None, None),
                "consumer": ("asyncio Queue", "source", None), "done": None,
                "gated": ("asyncio Event", "gate", None)}
    with running([python, PYTHON_SCENES, "awaiting"], tmp_path) as process:
        live = report_when(process.pid, lambda report: "Task-1" in waits(report))
        core = core_of(process, tmp_path)
    for report in live, core:
        assert {name: waits(report).get(name) for name in expected} == expected
        consumer = thread_named(report, "consumer")
        assert functions(consumer) == ["get", "lines", "consume"]
        source = PYTHON_SCENES.read_text().splitlines()
        assert "async for" in source[consumer["frames"][-1]["line"] - 1]
        assert consumer["task"] and consumer["runs_on"] == process.pid
    assert thread_named(live, "reader")["waits_for"]["key"].startswith("socket:")


@pytest.mark.parametrize("variable", ["PYTHON", pytest.param("FIELD_PYTHON", marks=slow)])
def test_greenlets(tmp_path, variable):
    python = find_runtime(variable) or missing("Python")
    if execute([python, "-c", "import greenlet"]).returncode:
        pytest.skip("this Python has no greenlet")
    with running([python, PYTHON_SCENES, "greenlets"], tmp_path) as process:
        report = assert_waits(process.pid, {"main": ("Python Lock", "first", "keep")})
    [task] = [thread for thread in report["threads"] if thread.get("task")]
    assert functions(task) == ["step_aside", "keep"]


@slow
def test_gevent_objects(tmp_path):
    python = find_runtime("FIELD_PYTHON") or missing("gevent, which `make test-slow` installs")
    check_scene([python, PYTHON_SCENES, "gevent_objects"], tmp_path, "pool-exhausted",
                {"consume": ("gevent Queue", "inbox", None), "nap": ("timer", None, None),
                 "pass_gate": ("gevent Event", "gate", None), "<module>": NOTHING,
                 "nest": ("gevent Semaphore", "permits", None)})


def assert_folded(process, count):
    text = inquest("attach", process.pid).stdout
    assert f"{count:,} tasks" in text and len(text.splitlines()) <= 40, text


def test_a_task_has_moved_if_an_argument_changed_but_not_if_one_was_masked(python, tmp_path):
    def moved(report, name):
        return any(thread.get("name") == name and "moved" in thread["movement"]
                   for thread in report["threads"])

    with running([python, PYTHON_SCENES, "climbing"], tmp_path) as process:
        report = report_when(process.pid, lambda report: moved(report, "climber"))
    assert moved(report, "climber") and not moved(report, "stander")
    assert thread_named(report, "stander")["frames"][-1]["arguments"] == {"password": "'***'"}


def test_many_asyncio_tasks_fold_to_one_screen(python, tmp_path):
    with running([python, PYTHON_SCENES, "crowd", 2000], tmp_path) as process:
        assert_folded(process, 2000)


def java_command(java, folder, source):
    javac = Path(java).resolve().with_name("javac")
    subprocess.run([javac, "-J-XX:TieredStopAtLevel=1", "-d", folder, PROGRAMS / "java" / source],
                   check=True)
    return [java, "-Xmx64m", "-XX:TieredStopAtLevel=1", "-cp", folder]


@pytest.fixture(scope="module")
def stuck_java(java, tmp_path_factory):
    return [*java_command(java, tmp_path_factory.mktemp("stuck"), "Stuck.java"), "probe.Stuck"]


JAVA_WORKERS = ("ThreadPoolExecutor", "Stuck.workers", None)
JAVA_POOL = ("pool", "Stuck$SimplePool", None)
FREE = ("semaphore", "Stuck$SimplePool.free", None)


@scenes(
    ("objects", None, {"orders": ("queue", "Stuck.orders", None),
                       "tills": ("semaphore", "Stuck.tills", None),
                       "never": ("latch", "Stuck.never", None),
                       "receipt": ("future", "Stuck.receipt", None)}),
    ("starved", "pool-starvation", {"worker-0": JAVA_WORKERS, "worker-1": JAVA_WORKERS}),
    ("one_worker_will_finish", None, {"worker-0": JAVA_WORKERS, "worker-1": NOTHING}),
    ("exhausted", "pool-exhausted", {"user-0": JAVA_POOL, "user-1": JAVA_POOL}),
    ("one_borrower_will_finish", None, {"user-0": JAVA_POOL, "user-1": NOTHING}),
    ("leaked", None, {"user-0": FREE, "user-1": FREE}),
    ("lingering", "shutdown-blocked", {"worker-0": ("queue", None, None),
                                       "DestroyJavaVM": NOTHING}),
    ("scheduling_after_main", None, {"pool-1-thread-1": ("queue", None, None),
                                     "DestroyJavaVM": NOTHING}),
    ("exit_hook", "shutdown-blocked", {"main": ("join", "hook", "hook"),
                                       "hook": ("latch", "Stuck.never", None)}),
)
def test_java(stuck_java, tmp_path, scene, verdict, expected):
    check_scene([*stuck_java, scene], tmp_path, verdict, expected)


def test_static_field_names_a_wait_in_compiled_code(stuck_java, tmp_path):
    java, *rest = stuck_java
    flags = ["-Xcomp", "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,probe.*::*"]
    check_scene([java, *flags, *rest, "objects"], tmp_path, None,
                {"orders": ("queue", "Stuck.orders", None),
                 "tills": ("semaphore", "Stuck.tills", None)})


def test_java_main_that_joins_itself_is_no_hang(stuck_java, tmp_path):
    report = check_scene([*stuck_java, "joins_itself_beside_a_timer"], tmp_path, None,
                         {"main": ("condition", "java.lang.Thread", None),
                          "timer": ("condition", "java.util.TaskQueue", None)})
    assert report["kind"] == "dump"


@pytest.fixture(scope="module")
def loom(java, tmp_path_factory):
    """JAVA's if that has virtual threads, and otherwise JDK 21's."""
    if execute([java, "-XX:+UnlockExperimentalVMOptions", "-XX:+VMContinuations",
                "-version"]).returncode:
        java = find_runtime("JAVA_21") or missing("JDK 21, which `make test-slow` installs")
    return java_command(java, tmp_path_factory.mktemp("loom"), "virtual/Suspended.java")


VIRTUAL_CYCLE = {"left": ("Java lock", "Suspended.mixer", "right"),
                 "right": ("Java lock", "Suspended.oven", "left"),
                 "joiner": ("join", "left", "left")}


@slow
@pytest.mark.parametrize("flags", [[], ["-XX:-UseCompressedOops"], ["-XX:+UseZGC"]], ids=str)
def test_virtual_threads_live_and_in_a_core(loom, tmp_path, flags):
    with running([*loom, *flags, "probe.Suspended", "lock_order"], tmp_path) as process:
        reports = [assert_waits(process.pid, VIRTUAL_CYCLE, among=VIRTUAL_CYCLE)]
        damage = execute([INQUEST.with_name("test_capture_damage"), process.pid, 0, 20])
        assert damage.returncode == 0, damage.stdout + damage.stderr
        if not flags:
            limits = ["-XX:CompressedClassSpaceSize=16m", "-XX:ReservedCodeCacheSize=16m"]
            with running(["env", "MALLOC_ARENA_MAX=1", *loom, *limits, "probe.Suspended",
                          "lock_order"], tmp_path) as small:
                assert_waits(small.pid, VIRTUAL_CYCLE, among=VIRTUAL_CYCLE)
                reports.append(core_of(small, tmp_path))
    for report in reports:
        assert waits(report, VIRTUAL_CYCLE) == VIRTUAL_CYCLE
        assert (verdict_of(report), report["diagnosis"]["confidence"]) == ("deadlock", "certain")
        assert in_order(["java.util.concurrent.locks.ReentrantLock.lock",
                         "probe.Suspended.takeBoth", "java.lang.VirtualThread.run"],
                        functions(thread_named(report, "left")))


@slow
@pytest.mark.parametrize("collect", ["false", "true"])
def test_virtual_threads_in_a_cycle_of_monitors(loom, tmp_path, collect):
    def on_monitors(report):
        return sum(kind == "Java monitor" for kind, _, _ in waits(report).values()) == 2

    flags = ["-Djdk.virtualThreadScheduler.parallelism=2", f"-Dcollect={collect}"]
    with running([*loom, *flags, "probe.Suspended", "monitor_order"], tmp_path) as process:
        cycle = report_when(process.pid, on_monitors)["diagnosis"]["cycle"]
    assert sorted(link["thread_name"].split()[0] for link in cycle) == ["left", "right"]


@slow
def test_what_virtual_threads_wait_for(loom, tmp_path):
    with running([*loom, "probe.Suspended", "awaiting"], tmp_path) as process:
        report = report_when(process.pid, lambda report: {"reader", "sleeper", "gated"} <= {
            name for name, (kind, _, _) in waits(report).items() if kind != "carrier"})
    assert waits(report)["sleeper"] == ("timer", None, None)
    assert waits(report)["gated"] == ("latch", "Suspended.never", None)
    assert waits(report)["reader"][1].startswith("TCP socket to ")
    assert verdict_of(report) is None


@slow
@pytest.mark.parametrize("carriers, verdict", [(1, "pinned-carriers"), (2, "deadlock")])
def test_pinned_carriers(loom, tmp_path, carriers, verdict):
    """With a carrier to spare the holder runs, and ends without unlocking."""
    # The scheduler adds a carrier while one reads a file, such as a class's, unless it is capped.
    limits = [f"-Djdk.virtualThreadScheduler.{limit}={carriers}"
              for limit in ("parallelism", "maxPoolSize")]
    command = [*loom, *limits, "probe.Suspended"]
    with running([*command, "pinned"], tmp_path) as process:
        report_when(process.pid, lambda report: ("holder" in waits(report)) == (carriers == 1))
        assert verdict_of(attach_report(process.pid)) == verdict


@slow
def test_many_virtual_threads_fold_to_one_screen(loom, tmp_path):
    with running([*loom, "probe.Suspended", "crowd", 5000], tmp_path) as process:
        assert_folded(process, 5000)


RUBY_POOL = ("pool", "the connection pool", None)


@scenes(
    ("suspended_holder", "suspended-holder", {"main": ("Ruby thread", "waiter", "waiter"),
                                              "waiter": ("Ruby Mutex", "LOCK", "keep")}),
    ("holder_will_be_resumed", None, {"waiter": ("Ruby Mutex", "LOCK", "keep")}),
    ("objects", None, {"orders": ("Queue", "ORDERS", None)}),
    ("exhausted", "pool-exhausted", {"user-0": RUBY_POOL, "user-1": RUBY_POOL}),
    ("one_borrower_will_finish", None, {"user-0": RUBY_POOL, "user-1": NOTHING}),
)
def test_ruby(ruby, tmp_path, scene, verdict, expected):
    check_scene([ruby, RUBY_SCENES, scene], tmp_path, verdict, expected)


@pytest.mark.parametrize("scene, children, mutual", [("unread_output", 1, True),
                                                     ("output_will_be_read", 2, False)])
def test_ruby_waits_for_a_child(ruby, tmp_path, scene, children, mutual):
    def call_of(report):
        return thread_named(report, "main").get("system_call", {})

    with running([ruby, RUBY_SCENES, scene], tmp_path) as process:
        call = call_of(report_when(process.pid, lambda report: "itself" in str(call_of(report))))
    assert "itself blocked writing" in call["object"]
    assert (len(call["peers"]), call.get("mutual", False)) == (children, mutual)


def test_fibers_live_and_in_a_core(ruby, tmp_path):
    def is_resting(report):
        return any("rest_in_fiber" in name for name, _, _ in
                   stack_of(thread_named(report, "main"), "ruby"))

    with running([ruby, RUBY_SCENES, "scheduled"], tmp_path) as process:
        reports = [report_when(process.pid, is_resting), core_of(process, tmp_path)]
    for report in reports:
        assert waits(report) == {"want_lock": ("Ruby Mutex", "LOCK", "keep"),
                                 "take_order": ("Queue", "ORDERS", None)}
        tasks = [thread for thread in report["threads"] if thread.get("task")]
        assert len(tasks) == 4 and {task["runs_on"] for task in tasks} == {process.pid}
        assert any("resume_other" in name for task in tasks for name in functions(task))


@pytest.fixture(scope="module", params=["-O2", pytest.param("-O0", marks=slow)])
def initializers(request, tmp_path_factory):
    return compile_program("capture/initializers.cpp", tmp_path_factory.mktemp("once") / "program",
                           request.param)


def awaiting_first(kind, name):
    return {"second": (kind, name, "first")}


ONCE = awaiting_first("pthread_once", "tables")
STATIC = awaiting_first("static initializer", "use_settings::settings")
REGISTRY = ("pthread mutex", "registry", "second")


@scenes(
    ("once_cycle", "deadlock", {**ONCE, "first": REGISTRY}),
    ("slow_once", None, {**ONCE, "bystander": REGISTRY}),
    ("static_cycle", "deadlock", {**STATIC, "first": REGISTRY}),
    ("slow_static", None, {**STATIC, "bystander": REGISTRY}),
    ("exit_hook", "shutdown-blocked", {"program": NOTHING}),
)
def test_native(initializers, tmp_path, scene, verdict, expected):
    check_scene([initializers, scene], tmp_path, verdict, expected)


@pytest.mark.parametrize("wait, verdict", [("pthread_join(helper, NULL)", "loader-lock"),
                                           ("sem_wait(&started)", "loader-lock"),
                                           ("sleep(3600)", None)])
def test_constructor_under_the_loaders_lock(initializers, tmp_path, wait, verdict):
    compile_program("capture/plugin.c", tmp_path / "libplugin.so", "-shared", "-fPIC",
                    f"-DWAIT={wait}")
    expected = {"helper": ("pthread mutex", "the dynamic loader's lock", "main")}
    report = check_scene([initializers, "load_plugin"], tmp_path, verdict, expected)
    assert not verdict or "start_plugin" in report["diagnosis"]["summary"]


@pytest.mark.parametrize("scene, cause", [("shared_cycle", "deadlock"), ("shared_queue", None)])
def test_process_shared_mutexes(initializers, tmp_path, scene, cause):
    def have_arrived(reports):
        waiting = [thread for report in reports for thread in report["threads"]
                   if "waits_for" in thread and "pid" not in thread]
        return len(waiting) == (2 if cause else 1)

    with running([initializers, scene], tmp_path) as process:
        reports = reports_when(process.pid, have_arrived, "--children")
    assert verdict_of(reports[0]) == cause
    [parent] = [report for report in reports if report["process"]["pid"] == process.pid]
    [child] = [report for report in reports if report is not parent]
    lock = thread_named(parent, "parent")["waits_for"]
    assert (lock["owner_pid"], lock["owner"]) == (child["process"]["pid"],
                                                  thread_named(child, "child")["id"])


@slow
def test_collection_that_waits_for_a_ccall(julia, tmp_path):
    with running(prepare_incident("julia-gc-blocked", tmp_path), tmp_path) as process:
        report_when(process.pid, lambda report: "safepoint" in kinds_awaited(report))
        report = attach_report(process.pid)
    assert verdict_of(report) == "collection-blocked"
    [sleeper] = [thread for thread in report["threads"] if "feed_next" in functions(thread)]
    sleeper["system_call"]["timed"] = True
    assert verdict_of(explained(report)[0]) is None
