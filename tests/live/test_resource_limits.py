"""Real faults in what a container gives a process: full disks, read-only roots, tight limits."""

import gzip
import json
import os
import resource
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from processes import as_user
from servers import NO_PROXY, dead_receiver, dsn_for, receiver
from support import (INQUEST, ROOT, compile_program, execute, failing_thread, functions, inquest,
                     missing, parse_reports, prepare_incident, run_reports, started,
                     wait_until_ready)

KIB, MIB = 1 << 10, 1 << 20
SEGFAULT = -signal.SIGSEGV
CORES_GO_TO_FILES = (Path("/proc/sys/kernel/core_pattern").read_text() == "core\n"
                     and resource.getrlimit(resource.RLIMIT_CORE)[1] != 0)
# A sanitized inquest would turn cores off for its command too.
KEEP_CORE_LIMIT = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":disable_coredump=0"}


@pytest.fixture(scope="module")
def tools():
    """A folder that any user can reach, with inquest and the program that gets into trouble."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        shutil.copy(INQUEST, name)
        compile_program("production/trouble.c", Path(name, "trouble"))
        yield Path(name)


@pytest.fixture
def trouble(tools):
    return tools / "trouble"


def run_json(*command, flags=(), program=INQUEST):
    return [program, "run", "--format=json", *flags, "--", *command]


def confined(script, command, *namespaces):
    """A command that runs in a mount namespace of its own, once a script has prepared that."""
    unshare = ["unshare", "--mount", *namespaces, *(["--map-root-user"] if os.getuid() else [])]
    if execute([*unshare, "true"]).returncode != 0:
        pytest.skip("needs namespaces")
    return [*unshare, "sh", "-ec", script + '\nexec "$@"', "sh", *command]


def small_disk(folder, full=False):
    quoted = shlex.quote(str(folder))
    fill = f"\nhead -c 256k /dev/zero >{quoted}/filler" if full else ""
    return f"mkdir -p {quoted}; mount -t tmpfs -o size=256k tmpfs {quoted}{fill}"


def unprivileged(command):
    """Each worker has a user of its own, since a limit on threads counts all of a user's."""
    return command if os.getuid() else [*as_user(50_000 + os.getpid() % 10_000), *command]


def reports_in(stderr):
    return parse_reports("\n".join(line for line in stderr.splitlines() if line.startswith("{")))


def only_report(command, status=SEGFAULT, **options):
    result = execute(command, **options)
    assert result.returncode == status, result.stderr
    [report] = reports_in(result.stderr)
    return report


def verdict(report):
    return report["diagnosis"]["cause"], report["diagnosis"]["confidence"]


@pytest.mark.parametrize("steps", ["", "delete"])
def test_a_full_disk_is_seen_in_the_namespace_of_the_process(trouble, tmp_path, steps):
    disk = tmp_path / "a disk"
    command = confined(small_disk(disk), [trouble, "map", disk / "segment", steps])
    report = only_report(run_json(*command), -signal.SIGBUS)
    file = report["surroundings"]["mapped_file"]
    assert (file["path"], file.get("deleted", False)) == (str(disk / "segment"), steps == "delete")
    assert (file["offset"], file["size"], file["allocated"]) == (256 * KIB, MIB, 256 * KIB)
    assert file["hole"] and file["filesystem"]["free_inodes"] > 0
    assert {"type": "tmpfs", "mount_point": str(disk), "size": 256 * KIB,
            "free": 0}.items() <= file["filesystem"].items()
    assert verdict(report) == ("mapped-file-fault", "certain")
    assert "full" in report["diagnosis"]["summary"]


def test_a_file_cut_short_is_told_from_a_full_disk(trouble, tmp_path):
    report = only_report(run_json(trouble, "map", "segment", "truncate,close"), -signal.SIGBUS,
                         cwd=tmp_path)
    file = report["surroundings"]["mapped_file"]
    assert file["offset"] == file["size"] == 4096 and "hole" not in file
    assert verdict(report) == ("mapped-file-fault", "certain")
    assert "full" not in report["diagnosis"]["summary"]


@pytest.mark.parametrize("steps, size", [("close", MIB), ("delete", MIB), ("delete,close", None)])
def test_an_unprivileged_user_learns_what_there_is_to_know(tools, trouble, tmp_path, steps, size):
    command = run_json(trouble, "map", tools / "disk/segment", steps, program=tools / "inquest")
    report = only_report(confined(small_disk(tools / "disk"), unprivileged(command)),
                         -signal.SIGBUS, cwd=tools)
    file = report["surroundings"]["mapped_file"]
    assert (file["filesystem"]["type"], file["filesystem"]["free"]) == ("tmpfs", 0)
    assert file.get("size") == size or os.getuid()
    assert functions(failing_thread(report))[0] == "fill_pages"


def test_the_report_arrives_when_every_file_it_should_go_to_is_on_a_full_disk(trouble, tmp_path):
    disk = tmp_path / "disk"
    flags = ["--output", disk / "out", "--save", disk / "saved", "--termination-log", disk / "log"]
    listing = ["sh", "-c", '"$@"; ls -A "$0"', disk / "saved"]
    result = execute(confined(small_disk(disk, full=True),
                              [*listing, *run_json(trouble, "crash", flags=flags)]))
    [report] = reports_in(result.stderr)
    assert functions(failing_thread(report))[0] == "crash"
    assert result.stderr.count("No space left on device") == 3
    assert result.stdout == "", "a part of a file was left"


def test_the_termination_log_survives_a_disk_that_fills_up(trouble, tmp_path):
    disk = tmp_path / "disk"
    run = run_json(trouble, "map", disk / "segment", flags=["--termination-log", disk / "log"])
    result = execute(confined(small_disk(disk) + f"\ntouch {disk}/log",
                              ["sh", "-c", '"$@"; cat "$0"', disk / "log", *run]))
    assert "SIGBUS" in result.stdout and "segment" in result.stdout


def test_the_report_arrives_as_pid_1_on_a_read_only_root_without_tmp(tools, tmp_path):
    script = f"""
        mount -t tmpfs tmpfs {tmp_path}; cd {tmp_path}; cp {tools}/inquest {tools}/trouble .
        for name in usr lib lib64 proc; do
            if [ -e /$name ]; then mkdir $name; mount --rbind /$name $name; fi
        done
        mount -o remount,bind,ro {tmp_path}"""
    command = ["chroot", ".", *run_json("/trouble", "crash", program="/inquest",
                                        flags=["--output=/out", "--save=/saved"])]
    report = only_report(confined(script, command, "--pid", "--fork", "--mount-proc"),
                         128 + signal.SIGSEGV, cores=True, env=KEEP_CORE_LIMIT)
    assert report["process"]["parent_pid"] == 1
    assert failing_thread(report)["frames"][0]["function"] == "crash"
    if CORES_GO_TO_FILES:
        assert "read-only" in report["surroundings"]["dumps"][0]["failure"]


@pytest.mark.parametrize("name, limit", [
    ("descriptors", "--nofile=50"), ("address space", f"--as={64 * MIB}"),
    ("threads", "--nproc=20"), pytest.param("mappings", "--core=0", marks=pytest.mark.slow)])
def test_a_spent_limit_is_recorded(tools, trouble, name, limit):
    if name == "threads" and os.getuid():
        pytest.skip("needs a user who runs nothing else")
    command = ["prlimit", limit, trouble, "spend", name]
    report = only_report(run_json(*(unprivileged(command) if name == "threads" else command)))
    [spent] = [entry for entry in report["surroundings"]["limits"] if entry["name"] == name]
    assert 0.95 * spent["limit"] <= spent["used"] <= spent["limit"] + 2


def test_a_full_dev_shm_is_recorded(trouble):
    command = confined(small_disk("/dev/shm"), [trouble, "map", "/dev/shm/batch", "delete"])
    limits = only_report(run_json(*command), -signal.SIGBUS)["surroundings"]["limits"]
    assert {"name": "/dev/shm", "limit": 256 * KIB, "used": 256 * KIB} in limits


@pytest.mark.parametrize("cores", [False, True])
def test_the_core_is_found_or_its_absence_explained(trouble, tmp_path, cores):
    if not CORES_GO_TO_FILES:
        pytest.skip("needs cores to be written to the working directory")
    report = only_report(run_json(trouble, "crash"), cwd=tmp_path, cores=cores, env=KEEP_CORE_LIMIT)
    [dump] = report["surroundings"]["dumps"]
    if cores:
        assert Path(dump["path"]).stat().st_size > 0 and "failure" not in dump
    else:
        assert "ulimit -c" in dump["failure"]


def test_a_jvm_on_a_full_disk_takes_one_crash_to_explain(tmp_path):
    command = prepare_incident("jvm-disk-full-sigbus", tmp_path)
    options = {"JAVA_TOOL_OPTIONS": "-XX:ErrorFile=spool/error-%p.log"}
    _, [report] = run_reports(command, tmp_path, env=options)
    assert verdict(report) == ("mapped-file-fault", "certain")
    assert "segment-0001.dat" in report["diagnosis"]["summary"]
    assert report["surroundings"]["settings"].items() >= options.items()
    log = report["surroundings"]["dumps"][0]
    assert log["path"] == f"{tmp_path}/spool/error-{report['process']['pid']}.log"
    assert "no space" in log["failure"]


@pytest.mark.parametrize("stalls", [False, True])
def test_a_dead_receiver_costs_neither_the_report_nor_the_exit_status(trouble, tmp_path, stalls):
    with dead_receiver(stalls) as url:
        flags = ["--sentry", dsn_for(url), "--otlp", url, "--save", tmp_path,
                 "--delivery-timeout=0.5"]
        report = only_report(run_json(trouble, "crash", flags=flags), env=NO_PROXY)
    with receiver() as server:
        assert inquest("send", "--sentry", server.dsn, tmp_path, env=NO_PROXY).returncode == 0
    assert [request.envelope()[1]["attachment"] for request in server.requests] == [report]


def test_a_standard_error_that_nobody_reads_does_not_hold_up_the_exit(trouble, tmp_path):
    reader, writer = os.pipe()
    flags = ["--save", tmp_path, "--delivery-timeout=0.3"]
    with open(reader), open(writer, "w") as unread:
        script = ["sh", "-c", 'head -c 65536 /dev/zero >&2; exec "$0" crash', trouble]
        assert execute(run_json(*script, flags=flags), stderr=unread).returncode == SEGFAULT
    [file] = tmp_path.iterdir()
    assert verdict(json.loads(file.read_text()))[0] == "null-dereference"


def test_200_children_that_crash_at_once_are_all_reported_everywhere(trouble, tmp_path):
    flags = ["--save", tmp_path / "saved", "--exec", f"echo >>{tmp_path}/calls",
             "--delivery-timeout=100s"]
    result = execute(run_json(trouble, "together", 200, flags=flags))
    reports = parse_reports(result.stderr)
    assert len({report["process"]["pid"] for report in reports}) == len(reports) == 200
    assert {functions(failing_thread(report))[0] for report in reports} == {"crash"}
    assert len({report["fingerprint"] for report in reports}) == 1
    assert len(list((tmp_path / "saved").glob("*.sent-exec.json"))) == 200
    assert (tmp_path / "calls").read_text() == "\n" * 200


@pytest.fixture(scope="module")
def bare_root(tmp_path_factory):
    """A root with nothing but the static build and a static program, and a command to enter it."""
    root = tmp_path_factory.mktemp("root")
    subprocess.run([shutil.which("make") or missing("make"), "-C", ROOT, "static"], check=True)
    shutil.copy(ROOT / "build/static/inquest", root)
    compile_program("production/trouble.c", root / "trouble", "-static", "-gz")
    return lambda *arguments: confined(f"cd {root}", ["chroot", ".", "/inquest", *arguments])


@pytest.mark.slow
def test_the_static_build_runs_and_explains_in_an_empty_root(bare_root):
    report = only_report(bare_root("run", "--format=json", "--", "/trouble", "crash"))
    assert failing_thread(report)["frames"][0]["line"] == 18
    result = execute(bare_root("explain", "--otlp=http://127.0.0.1:1", "-"),
                     input=json.dumps(report) + "\n")
    assert "Null dereference" in result.stdout and "static build" in result.stderr
    packed = gzip.compress(json.dumps(report).encode() + b"\n")
    assert execute(bare_root("explain", "-"), input=packed * 2).stdout.count(b"CRASH") == 2


@pytest.mark.slow
def test_the_static_build_attaches_from_an_empty_root(bare_root):
    with started(["sh", "-c", "echo ready; read line"], stdin=subprocess.PIPE) as shell:
        wait_until_ready(shell)
        result = execute(bare_root("attach", "--format=json", shell.pid))
    [report] = parse_reports(result.stdout)
    assert report["process"]["pid"] == shell.pid and len(report["threads"][0]["frames"]) > 2
