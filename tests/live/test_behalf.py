"""On whose behalf a thread worked: a test runner's test, or the client of a pool."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from reports import crash, explained, frame, libc, lines
from support import (PROGRAMS, attach_report, compile_program, execute, failing_thread, inquest,
                     missing, run_reports, started, wait_until_ready)

RUNNERS = PROGRAMS / "runners"
QUIET = {"PYTHONDONTWRITEBYTECODE": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
         "PYTEST_ADDOPTS": "-s"}


@pytest.fixture
def project(tmp_path):
    return Path(shutil.copytree(RUNNERS, tmp_path / "project"))


def heading(report):
    return inquest("explain", "-", input=lines([report])).stdout.splitlines()[0]


def rerun_of(report):
    steps = "\n".join(report["diagnosis"]["next_steps"])
    return shlex.split(re.search("To run only this test: `(.*)`", steps)[1])


def assert_reruns_alone(report, folder, other):
    result = execute(rerun_of(report), cwd=folder, env=QUIET)
    assert result.returncode < 0 and other not in result.stdout + result.stderr


@pytest.mark.parametrize("flags", [[], ["-p", "xdist", "-n", "1", "--max-worker-restart=0"]])
def test_pytest_from_outside_its_root(project, flags):
    (project / "pytest.ini").touch()
    command = ["/usr/bin/python3", "-m", "pytest", *flags, "project/route_tests.py"]
    _, [report] = run_reports(command, project.parent, env=QUIET)
    assert "route_tests.py::TestRoutes::test_climb[alps], in pytest (pid" in heading(report)
    assert_reruns_alone(report, project.parent, "climbed hills")


def test_unittest_with_a_subtest(python, project):
    _, [report] = run_reports([python, "-m", "unittest", "tour_tests"], project)
    assert "tour_tests.Tour.test_climb (route='alps', day=3), in unittest" in heading(report)
    assert_reruns_alone(report, project, "walked")
    assert "alps" not in inquest("explain", "--redact", "-", input=lines([report])).stdout.split(
        "\n")[0]


def test_a_test_that_hangs(python, project):
    with started([python, "-m", "unittest", "tour_tests"], cwd=project,
                 env={**os.environ, "HANG": "1"}) as process:
        wait_until_ready(process)
        report = attach_report(process.pid, "--no-locals")
    assert "tour_tests.Tour.test_climb, in unittest" in heading(report)


def test_a_program_with_a_runner_s_names_is_no_test(python, tmp_path):
    (tmp_path / "runner.py").write_text("import ctypes, types\n"
                                        "def runtestprotocol(item): ctypes.memset(8, 0, 1)\n"
                                        "runtestprotocol(types.SimpleNamespace(_nodeid='a::b'))\n")
    _, [report] = run_reports([python, "runner.py"], tmp_path)
    assert "test" not in failing_thread(report)


def test_minitest(ruby, project):
    _, [report] = run_reports([ruby, "tour_test.rb"], project)
    assert "TourTest#test_climb, in minitest" in heading(report)
    assert_reruns_alone(report, project, "walked")


def test_rspec(project):
    _, [report] = run_reports([shutil.which("rspec") or missing("RSpec"), "tour_spec.rb"], project)
    assert "./tour_spec.rb[1:3] A tour climbs the alps, in RSpec" in heading(report)
    assert_reruns_alone(report, project, "walked")


@pytest.mark.slow
def test_julia_s_test_sets(julia, project):
    _, [report] = run_reports([julia, "--startup-file=no", "tour.jl"], project)
    assert "tours / climb alps, in Test" in heading(report)


@pytest.mark.slow
@pytest.mark.parametrize("launch, wanted", [
    (["org.junit.runner.JUnitCore", "Tours$Four"], "Tours$Four#climb[alps], in JUnit"),
    (["org.junit.platform.console.ConsoleLauncher", "-c", "Tours$Five"],
     "Tours$Five#climb [2] alps, in JUnit")])
def test_junit(java, project, launch, wanted):
    jars = [jar for pattern in ["junit4", "junit-jupiter-*[a-z]", "junit-platform-*[a-z]",
                                "hamcrest", "opentest4j*[a-z]", "opentest4j", "picocli",
                                "univocity-parsers", "apiguardian-api"]
            for jar in Path("/usr/share/java").glob(f"{pattern}.jar")]
    path = ":".join([".", *map(str, jars or missing("JUnit"))])
    subprocess.run(["javac", "-cp", path, "Tours.java"], cwd=project, check=True)
    with started([java, "-cp", path, *launch], cwd=project) as process:
        wait_until_ready(process)
        assert wanted in heading(attach_report(process.pid))


@pytest.mark.parametrize("launcher, wanted", [
    ("org.apache.maven.surefire.booter.ForkedBooter.main", "mvn test -Dtest=a.Tours#climb"),
    ("org.gradle.process.internal.worker.ActionExecutionWorker.execute",
     "gradle test --tests a.Tours.climb")])
def test_a_build_tool_s_fork_is_rerun_through_the_tool(launcher, wanted):
    test = {"runner": "JUnit", "id": "a.Tours#climb", "suite": "a.Tours", "name": "climb"}
    [report] = explained(crash("climb", {"function": launcher, "language": "java"},
                               thread={"test": test}))
    assert rerun_of(report) == wanted.split()


def test_a_worker_s_bootstrap_is_never_suggested():
    command = ["python3", "-c", "from multiprocessing.spawn import spawn_main; spawn_main()"]
    [report] = explained({**crash("parse", process={"command": command}),
                          "source": {"format": "gdb"}})
    assert "`inquest run -- COMMAND`" in report["diagnosis"]["next_steps"][-1]


@pytest.fixture(scope="module")
def pools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pools")
    return compile_program("variables/pools.cpp", folder / "libpools.so", "-O1", "-g0", "-s",
                           "-shared", "-fPIC", "-fopenmp", "-ltbb")


@pytest.mark.parametrize("pool, said", [("openmp", "a worker of OpenMP"),
                                        ("tbb", "a worker of TBB"), ("own", "a library's own")])
def test_a_worker_s_fault_names_its_client(python, pools, tmp_path, pool, said):
    (tmp_path / "album.py").write_text(
        f"import ctypes, threading\nlibrary = ctypes.CDLL('{pools}')\n"
        "def bystander(): threading.Event().wait()\n"
        "threading.Thread(target=bystander, daemon=True).start()\n"
        f"def soften(): library.start_own(); library.with_{pool}()\nsoften()\n")
    _, [report] = run_reports([python, "album.py"], tmp_path)
    diagnosis = report["diagnosis"]
    assert diagnosis["client_thread"] == report["process"]["pid"]
    assert diagnosis["title"].endswith(", for soften")
    assert said in diagnosis["evidence"][0] and "soften at album.py:5" in diagnosis["evidence"][0]


GOMP = "/usr/lib/libgomp.so.1"


def in_openmp(number, library, caller):
    return {"id": number, "frames": [frame("GOMP_parallel", GOMP), frame("run", library),
                                     frame(caller, "/app/main")]}


@pytest.mark.parametrize("others, client", [
    ([in_openmp(1, "/app/libother.so", "print"), in_openmp(2, "/app/libapp.so", "draw")], 2),
    ([in_openmp(1, "/app/libapp.so", "print"), in_openmp(2, "/app/libapp.so", "draw")], None),
    ([{"id": 1, "frames": [frame("run"), frame("main", "/app/main")]}], None)])
def test_a_client_needs_a_tie_that_no_other_thread_has(others, client):
    report = crash("blur._omp_fn.0", frame("gomp_thread_start", GOMP), *libc("start_thread"))
    report["threads"] += others
    assert explained(report)[0]["diagnosis"].get("client_thread") == client


def test_an_uncaught_exception_of_libcxx(tmp_path):
    (tmp_path / "throw.cpp").write_text(
        '#include <stdexcept>\nint main() { throw std::out_of_range("no such shelf"); }\n')
    subprocess.run(["clang++", "-stdlib=libc++", "-O1", "throw.cpp"], cwd=tmp_path, check=True)
    _, [report] = run_reports(["./a.out"], tmp_path)
    assert report["exception"] == {"type": "std::out_of_range", "message": "no such shelf"}
    assert report["diagnosis"]["title"].endswith("in main")
