"""C libraries that this machine does not have, from Debian's other releases and processors."""

import subprocess
from pathlib import Path

import pytest

from support import (PROGRAMS, ROOT, compile_program, execute, explain_reports, failing_thread,
                     functions, in_order, run_reports, started, wait_until_ready)
from waiting import assert_waits

pytestmark = pytest.mark.slow


def unpack(*arguments):
    return Path(subprocess.run([ROOT / "tools/unpack-packages", *arguments], check=True, text=True,
                               stdout=subprocess.PIPE).stdout.strip())


@pytest.fixture(scope="module")
def on_newest_glibc(tmp_path_factory):
    libraries = unpack("sid", "amd64", "libc6") / "usr/lib/x86_64-linux-gnu"
    folder = tmp_path_factory.mktemp("sid")
    flags = ["-w", f"-Wl,-rpath={libraries},--dynamic-linker={libraries}/ld-linux-x86-64.so.2"]
    return {name: compile_program(f"musl/{name}.c", folder / name, *flags)
            for name in ("faults", "hangs")}


@pytest.mark.parametrize("scenario, cause, stack", [
    ("in_thread", "assertion", ["assertion", "work"]),
    ("frees_twice", "heap-corruption", ["frees_twice", "main"]),
    ("in_handler", "null-dereference", ["load", "on_signal", "in_handler", "main"]),
])
def test_crashes_on_the_newest_glibc(on_newest_glibc, tmp_path, scenario, cause, stack):
    _, [report] = run_reports([on_newest_glibc["faults"], scenario], tmp_path)
    assert any("/sid-amd64" in module["path"] for module in report["modules"])
    assert (report["diagnosis"]["cause"], report["diagnosis"]["confidence"]) == (cause, "certain")
    assert in_order(stack, functions(failing_thread(report)))


def test_a_join_and_a_mutex_on_the_newest_glibc(on_newest_glibc):
    with started([on_newest_glibc["hangs"], "joins"]) as process:
        wait_until_ready(process)
        report = assert_waits(process.pid, {"hangs": ("thread join", "left", "left"),
                                            "left": ("pthread mutex", "ledger", "hangs")})
    assert report["diagnosis"]["cause"] == "deadlock"


@pytest.fixture(scope="module")
def on_arm64_musl(tmp_path_factory):
    root = unpack("bookworm", "arm64", "musl-dev") / "usr"
    libraries, program = root / "lib/aarch64-linux-musl", tmp_path_factory.mktemp("arm") / "faults"
    subprocess.run(["aarch64-linux-gnu-gcc", "-O2", "-g", "-w", "-D_GNU_SOURCE", "-nostdinc",
                    "-isystem", root / "include/aarch64-linux-musl", "-static", "-nostdlib",
                    "-o", program, libraries / "crt1.o", libraries / "crti.o",
                    PROGRAMS / "musl/faults.c", libraries / "libc.a", "-lgcc", libraries / "libc.a",
                    libraries / "crtn.o"], check=True)
    subprocess.run(["aarch64-linux-gnu-strip", program, "-o", f"{program}-stripped"], check=True)
    return program


@pytest.mark.parametrize("suffix", ["", "-stripped"])
@pytest.mark.parametrize("scenario, cause, stack", [
    ("aborts", "abort", ["aborts", "main"]),
    ("in_thread", "assertion", ["assertion", "work"]),
    ("sorts", "null-dereference", ["load", "compare", "sorts", "main"]),
    ("prints", "null-dereference", ["prints", "main"]),
    ("in_handler", "null-dereference", ["load", "on_signal", "in_handler", "main"]),
    ("frees_twice", "heap-corruption", ["frees_twice", "main"]),
    ("overruns", "heap-corruption", ["overruns", "main"]),
])
def test_cores_of_musl_on_arm64(on_arm64_musl, tmp_path, suffix, scenario, cause, stack):
    program = f"{on_arm64_musl}{suffix}"
    # The filter keeps QEMU's own core, which follows the guest's, small.
    execute(["sh", "-c", 'echo 0 >/proc/self/coredump_filter; exec "$@"', "sh", "qemu-aarch64",
             "-s", "65536", program, scenario], cwd=tmp_path, cores=True)
    [report] = explain_reports(*tmp_path.glob("qemu_*.core"))
    own = [frame.get("function") for frame in failing_thread(report)["frames"]
           if frame["role"] == "user"]
    assert (report["diagnosis"]["cause"], own) == (cause, [None] * len(stack) if suffix else stack)


def test_the_source_compiles_against_musl():
    subprocess.run([ROOT / "tools/check-musl"], check=True)
