"""--guard-heap where the program has an old glibc, another C library or another allocator."""

import shutil
import subprocess

import pytest

from support import CACHE, INQUEST, PROGRAMS, compile_program, execute, missing, run_reports

OLD_GLIBC = CACHE / "runtimes" / "sysroot_linux-64-2.17" / "x86_64-conda-linux-gnu" / "sysroot"


def with_gcc(*flags):
    return lambda output: compile_program("heap/alone.c", output, *flags)


def with_musl(*flags):
    def build(output):
        compiler = shutil.which("musl-gcc") or missing("musl-gcc")
        subprocess.run([compiler, "-g", "-o", output, PROGRAMS / "heap/alone.c", *flags],
                       check=True)
        return output
    return build


def advises_guard(report):
    return "--guard-heap" in " ".join(report["diagnosis"].get("next_steps", []))


def test_glibc_2_17_is_guarded(tmp_path):
    libraries = OLD_GLIBC / "lib64"
    if not libraries.exists():
        missing("conda-forge's sysroot 2.17")
    program = compile_program(
        "heap/alone.c", tmp_path / "old", f"--sysroot={OLD_GLIBC}", f"-B{OLD_GLIBC}/usr/lib64",
        f"-L{OLD_GLIBC}/usr/lib64", f"-Wl,--dynamic-linker={libraries}/ld-2.17.so",
        f"-Wl,--disable-new-dtags,-rpath={libraries}")
    result, [report] = run_reports([program, "overrun"], tmp_path, "--guard-heap")
    assert (result.stdout, result.stderr) == ("started\n", "")
    assert any(module["path"].endswith("libc-2.17.so") for module in report["modules"])
    assert (report["heap"]["allocator"], report["heap"]["damage"]) == ("guard", "overrun")


@pytest.mark.parametrize("build, reason", [
    (with_musl(), "its C library is not glibc"),
    (with_musl("-static"), "it is linked statically"),
    (with_gcc("-static"), "it is linked statically"),
    (with_gcc("-fsanitize=address"), "it has an allocator of its own"),
], ids=["musl", "static-musl", "static", "asan"])
def test_a_program_that_cannot_be_guarded_starts_and_is_told_so(tmp_path, build, reason):
    result, reports = run_reports([build(tmp_path / "app")], tmp_path, "--guard-heap")
    assert (result.returncode, result.stdout, reports) == (0, "started\n", [])
    assert result.stderr.count(f"inquest: the heap of app is not guarded: {reason}\n") == 1


def test_a_limit_on_the_size_of_files_keeps_no_program_from_starting():
    result = execute(["prlimit", "--fsize=0", INQUEST, "run", "--guard-heap", "--", "echo", "up"])
    [warning] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (0, "up\n") and "runs unguarded" in warning


def test_a_malloc_inside_the_program_is_noticed(tmp_path):
    (tmp_path / "main.c").write_text("int main(void) { return 0; }")
    program = compile_program("heap/own_malloc.c", tmp_path / "app", tmp_path / "main.c")
    result, _ = run_reports([program], tmp_path, "--guard-heap")
    assert result.returncode == 0 and "an allocator of its own" in result.stderr


@pytest.mark.parametrize("build, advised", [
    (with_gcc(), True), (with_gcc("-static"), False), (with_musl(), False),
    (with_gcc("-l:libtcmalloc_minimal.so.4"), False),
], ids=["glibc", "static", "musl", "tcmalloc"])
def test_the_guard_is_advised_only_where_it_applies(tmp_path, build, advised):
    _, [report] = run_reports([build(tmp_path / "app"), "x"], tmp_path)
    assert report["diagnosis"]["cause"] == "bad-address"
    assert advises_guard(report) == advised
