"""The names, lines and notes of a report's frames: live, and after the fact."""

import json
import os
import re
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from support import execute, explain_reports, failing_thread, inquest, run_reports
from symbols import (CRASH, SOURCES, build_id, build_library, line_of, split_off_debug_file, tool)

EXPECTED = [(function, file, line_of(file, mark), inlined)
            for function, file, mark, inlined in CRASH]
NOBODY = 65534


def build_shop(folder, sources=SOURCES):
    library = build_library(folder, sources=sources)
    tool("gcc", "-O2", "-g", "-o", "shop", SOURCES / "shop.c", library.name, "-Wl,-rpath,$ORIGIN",
         cwd=folder)
    return folder


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build_shop(tmp_path_factory.mktemp("built"))


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    return build_library(tmp_path_factory.mktemp("rebuilt"), "-DREBUILT")


@pytest.fixture
def app(built, tmp_path):
    return Path(shutil.copytree(built, tmp_path / "app"))


def library_frames(report):
    return [frame for frame in failing_thread(report)["frames"]
            if frame.get("module", "").endswith("liborders.so")]


def places(report):
    return [(frame.get("function"), Path(frame.get("file", "")).name, frame.get("line"),
             frame.get("inlined", False)) for frame in library_frames(report)]


def names(report):
    return [frame.get("function") for frame in library_frames(report)]


def library_notes(report):
    return [note for note in report.get("notes", []) if "liborders.so" in note]


def crash(app, *flags, through=()):
    _, [report] = run_reports([*through, app / "shop"], app, *flags)
    return report


def write_log(app):
    log = app.parent / "crash.log"
    log.write_text(execute([app / "shop"]).stderr)
    assert "liborders.so(+0x" in log.read_text()
    return log


def explain(*arguments, **options):
    [report] = explain_reports(*arguments, **options)
    return report


def test_a_live_crash_has_its_inlined_calls_and_source_lines(app):
    report = crash(app)
    assert places(report) == EXPECTED and not library_notes(report)
    assert library_frames(report)[0]["source_line"].startswith("return price * count;")
    assert {frame["language"] for frame in library_frames(report)} == {"c++"}


def test_libc_gets_its_public_names_and_no_lines(app):
    libc = [frame for frame in failing_thread(crash(app))["frames"] if "libc.so" in frame["module"]]
    assert "__libc_start_main" in [frame.get("function") for frame in libc]
    assert not any("file" in frame for frame in libc)


def test_inlined_calls_widen_a_folded_recursion(tmp_path):
    (tmp_path / "deep.c").write_text(
        "int down(int);\n"
        "static inline int step(int n) { volatile int kept = down(n + 1); return kept; }\n"
        "__attribute__((noinline)) int down(int n) { return step(n); }\n"
        "int main(void) { return down(0); }\n")
    tool("gcc", "-O2", "-g", "deep.c", "-o", "deep", cwd=tmp_path)
    _, [report] = run_reports(["prlimit", "--stack=262144", "./deep"], tmp_path)
    frames = failing_thread(report)["frames"]
    [start] = [index for index, frame in enumerate(frames) if "recursion" in frame]
    assert frames[start]["recursion"]["frames"] == 2
    assert [frame["function"] for frame in frames[start:start + 2]] == ["step", "down"]


def test_every_function_of_a_long_backtrace_is_found_by_its_name(tmp_path):
    count = 300
    (tmp_path / "many.c").write_text(
        "".join(f"static void f{n}(void) {{ }}\n" for n in range(count)))
    tool("gcc", "-g", "-shared", "many.c", "-o", "libmany.so", cwd=tmp_path)
    starts = {name: int(start, 16) for start, name in
              re.findall(r"(\w+) t (f\d+)\n", tool("nm", tmp_path / "libmany.so"))}
    threads = [{"id": n + 1, "frames": [{
        "function": f"f{n % count}", "module": str(tmp_path / "libmany.so"), "interrupted": True,
        "symbol_offset": "0x1", "address": hex(0x7f0000000001 + starts[f"f{n % count}"])}]}
        for n in range(count + 1)]
    for thread in threads[-2:]:
        thread["frames"][0].pop("address")
    saved = {"schema": 1, "kind": "dump", "source": {"format": "gdb"}, "threads": threads}
    report = explain("-", input=json.dumps(saved) + "\n")
    assert [thread["frames"][0].get("line") for thread in report["threads"]] == [
        *range(1, count + 1), 1]


def test_a_saved_report_gets_its_symbols_later(app, tmp_path):
    split_off_debug_file(app / "liborders.so", tmp_path / "symbols" / "orders.debug")
    stripped = crash(app)
    assert names(stripped) == [None, None, "place_order"]
    [note] = library_notes(stripped)
    assert "no debug information" in note and "--symbols" in note and "DEBUGINFOD_URLS" in note

    saved = tmp_path / "saved.json"
    saved.write_text(json.dumps(stripped) + "\n")
    assert explain(saved)["threads"] == stripped["threads"]
    shutil.rmtree(app)
    named = explain("--symbols", tmp_path / "symbols", saved)
    assert places(named) == EXPECTED and not library_notes(named)

    saved.write_text(json.dumps(named) + "\n")
    assert explain("--symbols", tmp_path / "symbols", saved)["threads"] == named["threads"]


def test_a_saved_report_refuses_another_build_id(app, rebuilt, tmp_path):
    tool("strip", app / "liborders.so")
    saved = tmp_path / "saved.json"
    saved.write_text(json.dumps({**crash(app), "notes": []}) + "\n")
    assert build_id(rebuilt) != build_id(app / "liborders.so")
    shutil.copy(rebuilt, app)
    report = explain(saved)
    assert names(report) == [None, None, "place_order"]
    assert "from another build" in library_notes(report)[0]


def test_a_log_is_named_from_the_same_paths(app):
    report = explain(write_log(app))
    assert places(report) == EXPECTED
    assert "main" in [frame.get("function") for frame in failing_thread(report)["frames"]]


@pytest.mark.parametrize("option", ["--symbols", "--sysroot"])
def test_a_log_from_another_machine(app, tmp_path, option):
    log, root = write_log(app), tmp_path / "root"
    (root / app.relative_to("/")).mkdir(parents=True)
    shutil.move(app / "liborders.so", root / "liborders.so.1.2")
    (root / app.relative_to("/") / "liborders.so").symlink_to("/liborders.so.1.2")
    [note] = library_notes(explain(log))
    assert "not on this machine" in note and "--symbols" in note
    assert places(explain(option, root, log)) == EXPECTED


@pytest.mark.parametrize("named_frames", [True, False])
def test_a_rebuilt_library_names_nothing(app, rebuilt, named_frames):
    log = write_log(app)
    if not named_frames:
        log.write_text(re.sub(r".*place_order.*\n", "", log.read_text()))
    shutil.copy(rebuilt, app)
    report = explain("--symbols", app, log)
    assert not any("line" in frame for frame in library_frames(report))
    assert names(report)[:2] == [None, None]
    assert "from another build" in library_notes(report)[0]


def test_debug_says_why_a_file_was_refused(app, rebuilt):
    log = write_log(app)
    shutil.copy(rebuilt, app)
    trace = inquest("explain", "--debug", log).stderr
    assert re.search(r"liborders.so is not used for \S+: a (function|frame|return address) ", trace)


def test_nobody_is_told_to_rebuild_an_installed_package(app):
    tool("strip", app / "liborders.so")
    assert "build with -g" in library_notes(crash(app))[0]
    package = app.parent / "lib" / "python3.12" / "site-packages" / "orders"
    shutil.move(app, package)
    [note] = library_notes(crash(package))
    assert "shipped without" in note and "-g" not in note


def test_the_right_build_is_picked_from_several(app, rebuilt, tmp_path):
    log = write_log(app)
    for folder, library in [("a", rebuilt), ("b", app / "liborders.so"), ("c", rebuilt)]:
        (tmp_path / "builds" / folder).mkdir(parents=True)
        shutil.copy(library, tmp_path / "builds" / folder)
    shutil.rmtree(app)
    assert places(explain("--symbols", tmp_path / "builds", log)) == EXPECTED


def test_a_named_frame_places_the_bare_addresses_of_gdb(app, tmp_path):
    shutil.copy(app / "liborders.so", tmp_path)
    tool("strip", app / "liborders.so")
    transcript = execute(["gdb", "-nx", "-batch", "-ex", "run", "-ex", "bt", app / "shop"]).stdout
    assert "in ?? () from" in transcript
    report = explain("--symbols", tmp_path / "liborders.so", "-", input=transcript)
    assert places(report) == EXPECTED


def test_bare_return_addresses_give_away_the_load_address(app, rebuilt):
    """As Julia prints frames that it cannot name: less 1, and with no base."""
    innermost, *callers = re.findall(r"liborders.*\[(0x\w+)\]", write_log(app).read_text())
    addresses = [int(innermost, 16)] + [int(address, 16) - 1 for address in callers]
    log = "[7] signal 11 (1): Segmentation fault\nin expression starting at shop.jl:1\n" + "".join(
        f"unknown function (ip: {address:#x}) at /app/liborders.so\n" for address in addresses)
    assert places(explain("--symbols", app, "-", input=log)) == EXPECTED
    assert names(explain("--symbols", rebuilt, "-", input=log)) == [None] * 3


def test_a_name_alone_gives_the_file_and_no_line(app):
    log = ("[7] signal 11 (1): Segmentation fault\nin expression starting at shop.jl:1\n"
           "place_order at /app/liborders.so (unknown line)\n")
    assert places(explain("--symbols", app, "-", input=log)) == [
        ("place_order", "checkout.cpp", None, False)]


def test_a_module_that_is_a_fifo_does_not_block(app):
    log = write_log(app)
    (app / "liborders.so").unlink()
    os.mkfifo(app / "liborders.so")
    assert names(explain(log))[0] is None


@pytest.fixture
def public_app():
    """Built from its own copy of the sources, where any user can reach it."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        os.chmod(name, 0o755)
        yield build_shop(Path(name), Path(shutil.copytree(SOURCES, Path(name) / "sources")))


def test_a_source_that_is_odd_or_newer(public_app):
    (public_app / "sources" / "orders.h").unlink()
    os.mkfifo(public_app / "sources" / "orders.h")
    os.utime(public_app / "sources" / "checkout.cpp", (time.time() + 60,) * 2)
    report = crash(public_app)
    quoted = ["source_line" in frame for frame in library_frames(report)]
    assert quoted == [False] + [True] * 3 + [False] * 2
    [note] = library_notes(report)
    assert "checkout.cpp is newer" in note


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_quotes_only_what_the_user_could_read(public_app):
    (public_app / "sources" / "orders.h").chmod(0o640)
    as_nobody = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    report = crash(public_app, through=as_nobody)
    assert ["source_line" in frame for frame in library_frames(report)] == [False] + [True] * 5
