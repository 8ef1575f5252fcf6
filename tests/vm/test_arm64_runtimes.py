"""Each runtime on arm64: the programs of tests/incidents, and stacks held against its own."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from debian_13 import within
from examining import attach_in, core_report, run_in, started_in
from labels import assert_verdict, stacks_match
from reports import lines
from stack_oracle import edges
from support import (CACHE, INSTALLED, PROGRAMS, TESTS, execute, failing_thread, find_runtime,
                     functions, in_order, inquest, missing, parse_reports, prepare_incident)

INCIDENTS = """
    jvm-jit-segv java-monitor-deadlock java-class-init-deadlock java-stale-local-ref jvm-benign-segv
    python-ctypes-segv python-gil-deadlock python-asyncio-stuck python-collected-callback
    ruby-fiddle-segv ruby-requests-stuck go-cgo-segv go-mutex-deadlock rust-panic-abort
    node-addon-segv c-stack-overflow malloc-self-deadlock
""".split()
RUST = INSTALLED / "rust-for-arm64"
SAMPLES = 25


def require_usual_addresses(guest):
    if guest.output("getconf PAGESIZE") != "4096":
        pytest.skip("a JVM and V8 crash where addresses have 52 bits")


def require_sockets(guest):
    if not guest.output("find /proc/net/ -name tcp"):
        pytest.skip("this kernel has no TCP, and does not say who has a socket's other end")


@pytest.fixture
def cross(tmp_path, monkeypatch):
    """Makes gcc, go and rustc build for arm64."""
    folder = tmp_path / "compilers"
    headers = folder / "aarch64-linux-gnu"
    headers.mkdir(parents=True)
    for python in Path("/usr/include").glob("*-linux-gnu/python3*"):
        (headers / python.name).symlink_to(python)  # its settings are the same for both
    for name, command in {
        "gcc": f"aarch64-linux-gnu-gcc -mbranch-protection=pac-ret -isystem {folder}",
        "rustc": f"{RUST}/bin/rustc --target=aarch64-unknown-linux-gnu -Clinker={folder}/gcc",
    }.items():
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("RUSTC", str(folder / "rustc"))
    monkeypatch.setenv("GOARCH", "arm64")
    monkeypatch.setenv("GOCACHE", str(CACHE / "go-build"))


def prepare(guest, name, folder):
    """Returns the command, with the guest's runtime in place of this machine's."""
    if name.startswith(("java", "jvm", "node")):
        require_usual_addresses(guest)
    if name in ("python-asyncio-stuck", "ruby-requests-stuck"):
        require_sockets(guest)
    folder.mkdir()
    program, *arguments = prepare_incident(name, folder)
    guest.copy_folder(folder)
    place = [*within(guest, "nodejs"), f"--wd={folder}"] if name.startswith("node") else []
    return [*place, Path(program).name if Path(program).is_absolute() else program, *arguments]


def labels_of(name):
    return json.loads((TESTS / "incidents" / name / "expect.json").read_text())


def assert_as_labelled(labels, report):
    assert stacks_match(labels, report), inquest("explain", "-", input=lines([report])).stdout
    assert_verdict(labels, report)


@pytest.mark.parametrize("name", INCIDENTS)
def test_incident(arm64, cross, tmp_path, name):
    labels, folder = labels_of(name), tmp_path / "work"
    command = prepare(arm64, name, folder)
    if "exit_status" in labels:
        _, reports = run_in(arm64, command, folder=folder)
    else:
        with started_in(arm64, command, folder) as pid:
            reports = attach_in(arm64, pid, until=lambda reports: stacks_match(labels, reports[0]))
    assert len(reports) == (labels["kind"] != "none")
    for report in reports:
        assert_as_labelled(labels, report)


@pytest.mark.parametrize("name", ["jvm-jit-segv", "python-ctypes-segv", "ruby-fiddle-segv"])
def test_a_core_has_the_merged_stack(arm64, cross, tmp_path, name):
    folder = tmp_path / "work"
    assert_as_labelled(labels_of(name), core_report(arm64, prepare(arm64, name, folder), folder))


def assert_only_real_calls(guest, command, parse, read):
    """As check_samples of stack_oracle.py: wherever it stops, it makes calls that it printed."""
    with started_in(guest, command, asleep=False) as pid:
        stacks = [parse(line) for line in guest.output("sed /^ready/Q /tmp/said").splitlines()]
        reports = parse_reports(guest.output(f"""for _ in {{1..{SAMPLES}}}; do
            sleep 0.1; kill -STOP {pid}; inquest attach --format=json {pid}; kill -CONT {pid}
        done"""))
    known, found = set().union(*map(edges, stacks)), list(map(read, reports))
    assert [stack for stack in found if not edges(stack) <= known] == []
    assert sum(bool(stack) and stack[-1][0] == stacks[0][-1][0] for stack in found) >= SAMPLES - 1


def printed_calls(line, prefix):
    calls = (word.split(":") for word in line.split())
    return [(name, int(number)) for name, number in calls
            if name.startswith(prefix) and "$$" not in name]


def reported_calls(report, prefix):
    stacks = (" ".join(f"{frame['function']}:{frame.get('line', 0)}"
                       for frame in thread.get("frames", [])
                       if frame.get("function", "").startswith(prefix))
              for thread in report["threads"])
    return max((printed_calls(stack, prefix) for stack in stacks), key=len)


@pytest.fixture(scope="module")
def classes(java, tmp_path_factory):
    jdk, folder = Path(java).resolve().parent.parent, tmp_path_factory.mktemp("classes")
    subprocess.run([jdk / "bin" / "javac", "-J-XX:TieredStopAtLevel=1", "-XDignore.symbol.file",
                    "-d", folder, *PROGRAMS.glob("java/*.java")], check=True)
    subprocess.run(["aarch64-linux-gnu-gcc", "-O2", "-g", "-shared", "-fPIC", "-D_GNU_SOURCE",
                    f"-I{jdk}/include", f"-I{jdk}/include/linux", "-o", folder / "libprobe.so",
                    PROGRAMS / "java" / "probe.c"], check=True)
    return folder


@pytest.fixture(params=[17, 25], ids="jdk{}".format)
def jvm(request, arm64, classes):
    require_usual_addresses(arm64)
    arm64.copy_folder(classes)
    java = ["java"] if request.param == 17 else [*within(arm64, "openjdk-25-jre-headless"),
                                                 "/usr/lib/jvm/java-25-openjdk-arm64/bin/java"]
    return [*java, "-Xmx64m", "-cp", classes, f"-Djava.library.path={classes}"]


def test_java_and_c_interleave(arm64, jvm):
    _, [report] = run_in(arm64, [*jvm, "probe.Crash", "callback"])
    assert in_order(["Java_probe_Crash_fault", "probe.Crash.fault", "probe.Crash.calledBack",
                     "Java_probe_Crash_callBack", "probe.Crash.callBack", "probe.Crash.main",
                     "JavaMain"], functions(failing_thread(report)))


@pytest.mark.parametrize("mode", ["-Xint", "-XX:-Inline"])
def test_running_java_makes_only_real_calls(arm64, jvm, mode):
    assert_only_real_calls(arm64, [*jvm, mode, "probe.Oracle", "busy"],
                           lambda line: printed_calls(line, "probe."),
                           lambda report: reported_calls(report, "probe."))


@pytest.fixture
def scenes(arm64, cross, tmp_path):
    built = execute([find_runtime("GO") or missing("Go"), "build", "-buildvcs=false", "-o",
                     tmp_path / "scenes", "."], cwd=PROGRAMS / "go",
                    env={"CGO_ENABLED": "1", "CC": "gcc", "GOTOOLCHAIN": "local", "GOFLAGS": ""})
    assert built.returncode == 0, built.stderr
    arm64.write("/usr/local/bin/scenes", (tmp_path / "scenes").read_bytes(), 0o755)
    return "scenes"


@pytest.mark.parametrize("scene, names", [
    ("nil", ["main.(*Account).peek", "main.audit", "main.main"]),
    ("cgo", ["bridge_crash", "main.reenter", "bridge_call", "main.reenter", "bridge_call",
             "main.enter", "main.main"]),
])
def test_gos_stack_crosses_its_panics_and_c(arm64, scenes, scene, names):
    _, [report] = run_in(arm64, [scenes, scene])
    thread = failing_thread(report)
    assert report["diagnosis"]["cause"] == "null-dereference" and in_order(names, functions(thread))
    assert not any(frame.get("found_by") == "scan" for frame in thread["frames"])


def test_running_go_makes_only_real_calls(arm64, scenes):
    assert_only_real_calls(arm64, [scenes, "samples"], lambda line: printed_calls(line, "main."),
                           lambda report: reported_calls(report, "main."))
