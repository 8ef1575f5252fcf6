"""Managed frames, exceptions and monitors, with the .NET that DOTNET names."""

import os
import shutil
import subprocess

import pytest

from compilers import compile_csharp, framework_of
from scripting import assert_survives_damage, running, stack_of
from stack_oracle import check_samples, check_stops, marked_line
from support import (PROGRAMS, compile_program, execute, explain_reports,
                     failing_thread, functions, in_order, missing, run_reports, started)
from waiting import assert_waits

SOURCE = PROGRAMS / "dotnet" / "Scenes.cs"


def build(dotnet, folder, *flags):
    compile_csharp(dotnet, SOURCE, folder, "-define:DEBUG", *flags)
    compile_program("dotnet/bridge.c", folder / "libbridge.so", "-shared", "-fPIC")
    return folder


@pytest.fixture(scope="module")
def folder(dotnet, tmp_path_factory):
    return build(dotnet, tmp_path_factory.mktemp("dotnet"), "-debug:portable", "-optimize-")


@pytest.fixture(scope="module")
def optimised(dotnet, tmp_path_factory):
    return build(dotnet, tmp_path_factory.mktemp("dotnet"), "-debug:embedded", "-optimize+")


def place(method):
    return f"Shop.Scenes.{method}", str(SOURCE), marked_line(SOURCE, method)


def assert_mixed_stack(report):
    thread = failing_thread(report)
    assert in_order(["bridge_crash", "Shop.Scenes.Inner", "bridge_call", "Shop.Scenes.Outer",
                     "System.Collections.Generic.List`1.ForEach", "Shop.Scenes.Main",
                     "coreclr_execute_assembly"], functions(thread))
    assert [frame for frame in stack_of(thread, "dotnet") if frame[1]] == [
        place("Inner"), place("Outer"), place("Main")]
    assert not any(frame.get("found_by") == "scan" for frame in thread["frames"])


def test_frames_interleave_through_pinvoke(dotnet, folder):
    _, [report] = run_reports([dotnet, "Scenes.dll", "crash"], folder)
    assert_mixed_stack(report)
    assert {"name": "dotnet", "version": framework_of(dotnet).name} in report["runtimes"]


def test_core_file(dotnet, folder):
    execute([dotnet, "Scenes.dll", "crash"], cwd=folder, cores=True)
    [core] = list(folder.glob("core*")) or missing("core files in the working directory")
    [report] = explain_reports(core)
    core.unlink()
    assert_mixed_stack(report)


def test_another_builds_pdb_gives_no_lines(dotnet, folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    pdb = bytearray((tmp_path / "Scenes.pdb").read_bytes())
    stream = int.from_bytes(pdb[pdb.index(b"#Pdb") - 8:][:4], "little")
    pdb[stream] ^= 1
    (tmp_path / "Scenes.pdb").write_bytes(pdb)
    _, [report] = run_reports([dotnet, "Scenes.dll", "crash"], tmp_path)
    assert ("Shop.Scenes.Inner", None, None) in stack_of(failing_thread(report), "dotnet")


@pytest.mark.parametrize("scene, method, exception", [
    ("throw", "Reserve", {"type": "Shop.Errors+SoldOut", "message": "no more crème brûlée"}),
    ("null", "Measure", {"type": "System.NullReferenceException"}),
    ("await", "Fetch", {"type": "Shop.Errors+SoldOut", "message": "later"}),
])
def test_unhandled_exception(dotnet, folder, scene, method, exception):
    _, [report] = run_reports([dotnet, "Scenes.dll", scene], folder)
    assert exception.items() <= report["exception"].items()
    assert place(method) in stack_of(failing_thread(report), "dotnet")
    assert report["diagnosis"]["cause"] == "uncaught-exception"
    assert f" in Shop.Scenes.{method}" in report["diagnosis"]["title"]
    assert report["diagnosis"].get("culprit") != ".NET"
    assert functions(failing_thread(report)).count(f"Shop.Scenes.{method}") == 1


def test_stack_overflow(dotnet, folder):
    _, [report] = run_reports([dotnet, "Scenes.dll", "overflow"], folder)
    assert report["diagnosis"]["cause"] == "stack-overflow"
    assert "rounds of Shop.Scenes.Nest" in report["diagnosis"]["summary"]
    assert "Shop.Scenes.Nest" in functions(failing_thread(report))
    assert failing_thread(report)["frames"][-1]["module"].endswith("/libc.so.6")


def test_fail_fast_is_its_callers_doing(dotnet, folder):
    _, [report] = run_reports([dotnet, "Scenes.dll", "give-up"], folder)
    assert report["diagnosis"]["title"].endswith(" Shop.Scenes.GiveUp")
    assert (report["diagnosis"].get("culprit") == ".NET") == (framework_of(dotnet).name[0] == "8")


@pytest.mark.parametrize("scene, messages", [
    ("give-up", ["no ledger"]), ("assert", ["Assertion failed. no ledger"]),
    ("give-up-silently", [])])
def test_fail_fast_has_its_message(dotnet, folder, scene, messages):
    if framework_of(dotnet).name.startswith("8."):
        messages = []
    _, [report] = run_reports([dotnet, "Scenes.dll", scene], folder)
    assert [message["text"] for message in report.get("messages", [])] == messages


def test_caught_exceptions_are_no_crash(dotnet, folder):
    result, reports = run_reports([dotnet, "Scenes.dll", "survive"], folder)
    assert (result.returncode, reports) == (0, [])


def test_a_later_abort_is_not_laid_to_a_caught_exception(dotnet, folder):
    _, [report] = run_reports([dotnet, "Scenes.dll", "abort"], folder)
    assert "exception" not in report
    assert report["diagnosis"]["cause"] == "abort"


CYCLE = {"auditor": (".NET monitor", "Shop.Stock", "packer"),
         "packer": (".NET monitor", "Shop.Ledger", "auditor")}


@pytest.mark.parametrize("scene, expected, deadlocked", [
    ("deadlock", CYCLE, True),
    ("patient", CYCLE, False),
    ("waiting", {"auditor": CYCLE["auditor"], "packer": (None, None, None)}, False),
])
def test_monitors(dotnet, folder, scene, expected, deadlocked):
    with running([dotnet, "Scenes.dll", scene], folder) as process:
        report = assert_waits(process.pid, expected, among=expected)
    assert (report["diagnosis"]["cause"] == "deadlock") == deadlocked


@pytest.mark.parametrize("rounds", [20, pytest.param(2000, marks=pytest.mark.slow)])
def test_damaged_memory_is_read_safely(dotnet, folder, rounds):
    with running([dotnet, "Scenes.dll", "deadlock"], folder) as process:
        assert_survives_damage(process.pid, 0, rounds)


def own_stack(line):
    return [(name, int(number)) for name, number in (call.split(":") for call in line.split())]


def busy_stack(report):
    return [(function.rpartition(".")[2], line) for function, _, line
            in stack_of(report["threads"][0], "dotnet") if function.startswith("Shop.")]


@pytest.fixture(params=["folder", "optimised"])
def busy(request, dotnet):
    return lambda mode: started([dotnet, "Scenes.dll", mode], stdin=subprocess.PIPE,
                                cwd=request.getfixturevalue(request.param),
                                env={**os.environ, "DOTNET_TieredCompilation": "0"})


@pytest.mark.parametrize("stops", [8, pytest.param(300, marks=pytest.mark.slow)])
def test_stack_equals_the_runtimes_own_at_random_points(busy, stops):
    with busy("stops") as process:
        check_stops(process, stops, own_stack, busy_stack)


@pytest.mark.parametrize("samples", [8, pytest.param(300, marks=pytest.mark.slow)])
def test_no_call_is_invented_at_any_instruction(busy, samples):
    with busy("samples") as process:
        check_samples(process, samples, own_stack, busy_stack)
