"""`inquest explain` on real cores: the kernel's, gcore's and QEMU's, whole and damaged."""

import gzip
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from processes import wait_until_asleep
from support import (PROGRAMS, compile_program, execute, explain_reports, failing_thread, functions,
                     in_order, inquest, missing, started, wait_until_ready)


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    return compile_program("capture/faults.c", tmp_path_factory.mktemp("cores") / "faults", "-w")


def need(program):
    return shutil.which(program) or missing(program)


def dump(command, folder):
    """The core of a command that crashes: the kernel's, if it writes them to the folder."""
    if Path("/proc/sys/kernel/core_pattern").read_text().startswith("core"):
        execute(command, cwd=folder, cores=True)
    if not any(folder.glob("core*")):
        pytest.skip("needs the kernel to write cores to the working directory")
    return next(folder.glob("core*"))


@pytest.fixture(scope="module")
def core(faults):
    return dump([faults, "null_read"], faults.parent)


def explain(*arguments, **options):
    [report] = explain_reports(*arguments, **options)
    return report


def stack(report):
    return functions(failing_thread(report))


def test_a_core_gives_the_report_of_the_live_crash(core, faults):
    report = explain(core)
    assert report["source"] == {"format": "core", "path": str(core)}
    assert report["process"]["command"] == [str(faults), "null_read"]
    assert report["diagnosis"]["cause"] == "null-dereference"
    assert stack(report)[:3] == ["load", "null_read", "main"]
    assert failing_thread(report)["frames"][0]["file"].endswith("faults.c")


@pytest.mark.parametrize("scenario", [
    "handler_faults", "handler_aborts", "handler_raises", "in_timer",
])
def test_the_first_fault_is_found_from_memory_alone(faults, tmp_path, scenario):
    report = explain(dump([faults, scenario], tmp_path))
    assert (report["signal"]["name"], report["fault"]["address"]) == ("SIGSEGV", "0x8")
    assert stack(report)[:2] == ["load", "null_read"]


def test_an_exception_is_read_from_a_core(tmp_path):
    program = compile_program("capture/exceptions.cpp", tmp_path / "exceptions")
    assert explain(dump([program, "literal"], tmp_path))["exception"] == {
        "type": "shop::Literal", "message": "the shelf is empty"}


def test_a_compressed_core_is_read_from_standard_input(core):
    report = explain("-", input=gzip.compress(core.read_bytes(), 1))
    assert stack(report)[:3] == ["load", "null_read", "main"]


def test_a_core_is_read_as_systemd_stores_it(core, tmp_path):
    subprocess.run([need("zstd"), "-q", core, "-o", tmp_path / "core.zst"], check=True)
    assert stack(explain(tmp_path / "core.zst"))[:3] == ["load", "null_read", "main"]


@pytest.mark.parametrize("container", [[], ["unshare", "--map-root-user", "--pid", "--fork"]])
def test_gcore_proves_a_deadlock(tmp_path, container):
    if execute([*container, "true"]).returncode != 0:
        pytest.skip("needs user and pid namespaces")
    program = compile_program("capture/hangs.c", tmp_path / "hangs")
    with started([*container, program, "mutexes"]) as process:
        wait_until_ready(process)
        wait_until_asleep(process.pid)
        child = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().strip()
        execute([need("gdb"), "-nx", "-batch", "--readnever", "-p", child or process.pid,
                 "-ex", f"gcore {tmp_path}/core"])
    report = explain(tmp_path / "core")
    assert (report["kind"], report["diagnosis"]["cause"]) == ("hang", "deadlock")
    assert len(report["diagnosis"]["cycle"]) == 2
    names = {thread["waits_for"]["name"] for thread in report["threads"]}
    assert names == {"first_lock", "second_lock"}


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_changed_program_is_reported_and_a_sysroot_serves(tmp_path, build_id):
    flags = ["-w", f"-Wl,--build-id={build_id}"]
    program = compile_program("capture/faults.c", tmp_path / "faults", *flags)
    core = dump([program, "null_read"], tmp_path)
    kept = tmp_path / "root" / program.relative_to("/")
    kept.parent.mkdir(parents=True)
    program.rename(kept)
    compile_program("capture/faults.c", program, "-O0", *flags)

    report = explain(core)
    assert stack(report)[0] is None
    assert any(str(program) in note for note in report["notes"])
    assert stack(explain("--sysroot", tmp_path / "root", core))[:2] == ["load", "null_read"]


def test_a_truncated_core_gives_what_it_holds(core, tmp_path):
    data = core.read_bytes()
    (tmp_path / "half").write_bytes(data[:len(data) // 2])
    report = explain(tmp_path / "half")
    assert stack(report) == ["load"] and report["diagnosis"]["cause"] == "null-dereference"
    assert report["source"]["truncated"] and any("cut short" in note for note in report["notes"])

    (tmp_path / "head").write_bytes(data[:600])
    result = inquest("explain", tmp_path / "head")
    assert result.returncode == 2 and "cut off before the registers" in result.stderr


def test_damaged_headers_and_notes_do_no_harm(core, tmp_path):
    original, generator = core.read_bytes(), random.Random(1)
    for number in range(40):
        data = bytearray(original)
        for _ in range(20):
            data[generator.randrange(20, 6000)] = generator.choice([0, 0x7f, 0x80, 0xff])
        (tmp_path / f"core{number}").write_bytes(data)
    result = inquest("explain", "--format=json", *tmp_path.iterdir())
    assert result.returncode in (0, 2) and "runtime error" not in result.stderr
    assert result.stdout.count("\n") + result.stderr.count("\n") >= 40


@pytest.mark.parametrize("scenario, flags", [("null_read", []), ("handler_aborts", ["-static"])])
def test_an_aarch64_core_has_its_native_stack(tmp_path, scenario, flags):
    compiler, qemu = need("aarch64-linux-gnu-gcc"), need("qemu-aarch64")
    sysroot = "/usr/aarch64-linux-gnu"
    subprocess.run([compiler, "-O2", "-g", "-w", "-D_GNU_SOURCE", *flags, "-o", tmp_path / "faults",
                    PROGRAMS / "capture/faults.c"], check=True)
    # The filter keeps QEMU's own core, which follows the guest's, small.
    execute(["sh", "-c", 'echo 0 >/proc/self/coredump_filter; exec "$@"', "sh", qemu, "-s", "65536",
             "-L", sysroot, tmp_path / "faults", scenario], cwd=tmp_path, cores=True)
    report = explain("--sysroot", sysroot, *tmp_path.glob("qemu_*.core"))
    assert report["process"]["arch"] == "aarch64"
    assert report["diagnosis"]["cause"] == "null-dereference"
    assert report["fault"]["instruction"] == "ldr w0, [x0, #8]"
    assert in_order(["load", scenario, "main", "_start"], stack(report))
