"""Heap corruption: the walk of glibc's heap on a first crash, and --guard-heap on the next run."""

import re
import shlex
import struct
import subprocess
from pathlib import Path

import pytest

from support import (PROGRAMS, compile_program, execute, explain_reports, failing_thread, functions,
                     in_order, inquest, prepare_incident, run_reports)

TEXT = hex(int.from_bytes(b"overflow", "little"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, java):
    folder = tmp_path_factory.mktemp("heap")
    jdk = Path(java).resolve().parent.parent
    headers = [f"-I{jdk}/include", f"-I{jdk}/include/linux"]
    compile_program("heap/misuse.c", folder / "libmisuse.so", "-shared", "-fPIC", "-Wl,-z,now")
    compile_program("heap/caller.c", folder / "caller", *headers)
    compile_program("heap/caller.c", folder / "libcaller.so", "-shared", "-fPIC", *headers)
    subprocess.run([jdk / "bin" / "javac", "-d", folder, PROGRAMS / "heap" / "Caller.java"],
                   check=True)
    return folder


def crash(folder, command, *flags):
    _, [report] = run_reports(command, folder, *flags)
    assert report["diagnosis"]["cause"] == "heap-corruption"
    return report


def sentences(report):
    return " ".join([report["diagnosis"]["summary"], *report["diagnosis"].get("evidence", [])])


@pytest.mark.parametrize("misuse, damage, size, field, expected, found", [
    ("overrun", "overrun", 20008, "size", hex(20017), TEXT),
    ("overrun_in_thread", "overrun", 20008, "size", hex(20021), TEXT),
    ("off_by_one", "overrun", 20008, "size", hex(20017), hex(20017 & ~0xff)),
    ("use_after_free", "write-after-free", 20008, "fd", "any", TEXT),
    ("use_after_small_free", "write-after-free", 200, None, None, None),
    ("double_free", "double-free", 200, None, None, None),
])
def test_walk_finds_the_damage(folder, misuse, damage, size, field, expected, found):
    report = crash(folder, ["./caller", misuse])
    heap = report["heap"]
    assert (heap["damage"], heap["block"]["size"]) == (damage, size)
    assert (heap.get("field"), heap.get("found")) == (field, found)
    assert heap["expected"] if expected == "any" else heap.get("expected") == expected
    assert "where the damage was found" in sentences(report)
    assert ('the text "overflow"' in sentences(report)) == (found == TEXT)


def test_walk_names_a_pointer(folder):
    report = crash(folder, ["./caller", "overrun_with_pointers"])
    assert "a pointer to block_release in libmisuse.so" in sentences(report)


def test_walk_claims_nothing_of_a_whole_heap(folder):
    report = crash(folder, ["./caller", "invalid_free"])
    assert "damage" not in report["heap"] and "never have come from malloc" in sentences(report)


def test_walk_reads_a_core(folder, tmp_path):
    (tmp_path / "libmisuse.so").symlink_to(folder / "libmisuse.so")
    execute(["gdb", "-batch", "-ex", "run", "-ex", "gcore dump", "--args", folder / "caller",
             "overrun"], cwd=tmp_path)
    [report] = explain_reports(tmp_path / "dump")
    assert (report["heap"]["damage"], report["heap"]["found"]) == ("overrun", TEXT)


def test_walk_does_not_apply_to_another_allocator(folder):
    _, [report] = run_reports(["env", "LD_PRELOAD=libtcmalloc_minimal.so.4", "./caller",
                               "invalid_free_of_static"], folder)
    assert report["heap"]["allocator"].startswith("libtcmalloc")
    assert "does not apply" in sentences(report)


@pytest.fixture(params=["c", *(pytest.param(name, marks=pytest.mark.runtime(name))
                               for name in ["python", "java", "ruby", "julia"])])
def caller(request, folder):
    """The start of a command that calls a function of misuse.c, and that caller's language."""
    runtime = request.param != "c" and request.getfixturevalue(request.param)
    return {
        "c": ["./caller"],
        "python": [runtime, "-c",
                   "import ctypes, sys; ctypes.CDLL('./libmisuse.so')[sys.argv[1]]()"],
        "java": [runtime, "-Xshare:off", "-cp", ".", "Caller", folder / "libcaller.so"],
        "ruby": [runtime, "-rfiddle", "-e",
                 "Fiddle::Function.new(Fiddle.dlopen('./libmisuse.so')[ARGV[0]], [], 0).call"],
        "julia": [runtime, "--startup-file=no", "-e", """
            function call(name)
                library = Libc.Libdl.dlopen("./libmisuse.so")
                ccall(Libc.Libdl.dlsym(library, name), Cvoid, ())
            end
            try call(ARGS[1]) catch end"""],
    }[request.param], request.param


@pytest.mark.parametrize("misuse, damage, stack", [
    ("overrun", "overrun", ["block_fill", "overrun"]),
    ("use_after_free", "write-after-free", ["block_fill", "use_after_free"]),
    ("double_free", "double-free", ["block_release", "double_free"]),
])
def test_guard_catches_the_access(folder, caller, misuse, damage, stack):
    command, language = caller
    report = crash(folder, [*command, misuse], "--guard-heap")
    thread, block = failing_thread(report), report["heap"]["block"]
    assert report["heap"]["damage"] == damage
    assert in_order(stack, functions(thread))
    assert language in [frame.get("language") for frame in thread["frames"]]
    assert misuse in functions(block["allocated"])
    assert damage == "overrun" or in_order(["block_release", misuse], functions(block["freed"]))


def test_guard_changes_nothing_in_a_healthy_program(folder, caller):
    command = [*caller[0], "healthy"]
    plain = execute(command, cwd=folder)
    guarded, reports = run_reports(command, folder, "--guard-heap")
    assert plain.stdout and reports == []
    assert (guarded.returncode, guarded.stdout, guarded.stderr) == (0, plain.stdout, plain.stderr)


@pytest.mark.parametrize("misuse, words", [
    ("off_by_one", "Something wrote just past the end of the block of 20,008 bytes"),
    ("invalid_free", "freed a pointer that lies at offset 16 of the block of 200 bytes"),
])
def test_guard_checks_at_the_free(folder, misuse, words):
    assert words in sentences(crash(folder, ["./caller", misuse], "--guard-heap"))


def test_guard_samples_past_its_budget(folder):
    heap = crash(folder, ["./caller", "overrun_after_many"], "--guard-heap")["heap"]
    assert heap["allocator"] == "guard"
    assert 10000 < heap["blocks_checked"] <= 20000 < heap["blocks_skipped"]


@pytest.mark.parametrize("flag, allocator", [
    ("--guard-size=19K-20K", "guard"), ("--guard-size=20001-", "glibc"),
    ("--guard-module=libmisuse", "guard"), ("--guard-module=libother", "glibc"),
    ("--guard-budget=16K", "glibc"),
])
def test_guard_can_be_narrowed(folder, flag, allocator):
    heap = crash(folder, ["./caller", "overrun"], "--guard-heap", flag)["heap"]
    assert (heap["allocator"], heap["damage"]) == (allocator, "overrun")


def test_a_budget_alone_turns_the_guard_on(folder):
    heap = crash(folder, ["./caller", "overrun"], "--guard-budget=512M")["heap"]
    assert heap["allocator"] == "guard"


def test_guard_works_under_a_limit_on_address_space(folder):
    command = ["prlimit", f"--as={300 << 20}", "./caller", "use_after_free"]
    assert crash(folder, command, "--guard-heap")["heap"]["allocator"] == "guard"


def test_guard_refuses_a_bad_range():
    result = inquest("run", "--guard-size=4K-1K", "--", "true")
    assert result.returncode == 125 and "--guard-size needs" in result.stderr


def test_the_first_report_gives_the_command_that_names_the_write(julia, tmp_path):
    command = prepare_incident("julia-heap-corruption", tmp_path)
    first = crash(tmp_path, command)
    assert first["heap"]["found"] == hex(*struct.unpack("Q", struct.pack("d", 0.1)))
    assert "the double 0.1" in sentences(first)

    line = re.search(r"`inquest run (.*) -- ", " ".join(first["diagnosis"]["next_steps"]))[1]
    second = crash(tmp_path, command, *shlex.split(line))
    assert in_order(["band_fill", "fill_padded", "analyse"], functions(failing_thread(second)))
    assert "new_band" in functions(second["heap"]["block"]["allocated"])
