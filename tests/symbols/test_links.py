"""Through a link, inquest is the addr2line or llvm-symbolizer of real perf and real sanitizers."""

import os
import re
import shutil

import pytest

from support import INQUEST, execute, missing
from symbols import SOURCES, line_of, tool

SOURCE = SOURCES / "overrun.c"


@pytest.fixture(scope="module")
def links(tmp_path_factory):
    folder = tmp_path_factory.mktemp("links")
    for name in "addr2line", "llvm-symbolizer":
        (folder / name).symlink_to(os.path.abspath(INQUEST))
    return folder


@pytest.fixture(scope="module")
def sanitized(tmp_path_factory):
    program = tmp_path_factory.mktemp("sanitized") / "overrun"
    tool(shutil.which("clang") or missing("clang"), "-O1", "-g", "-fsanitize=address", SOURCE,
         "-o", program)
    return program


def place(mark):
    return f"overrun.c:{line_of('overrun.c', mark)}"


@pytest.mark.parametrize("name", ["addr2line", "llvm-symbolizer"])
def test_address_sanitizer_gets_inlined_frames(links, sanitized, name):
    result = execute([sanitized], env={"ASAN_OPTIONS": f"external_symbolizer_path={links / name}"})
    frames = re.findall(r"#\d+ 0x\w+ in (\w+) \S*/(\S+)", result.stderr)
    assert frames[:3] == [(mark, place(mark)) for mark in ("cell", "total", "main")]
    assert "WARNING" not in result.stderr


def test_llvm_symbolizer_names_data_and_survives_bad_questions(links, sanitized):
    [address] = re.findall(r"(\w+) . rounds\n", tool("nm", sanitized))
    questions = f'DATA "{sanitized}" 0x{address}\nCODE "{links}/absent" 0x10\nnonsense\n'
    result = execute([links / "llvm-symbolizer"], input=questions)
    assert re.fullmatch(rf"rounds\n{int(address, 16)} \d+\n\n\?\?\n\?\?:0:0\n\nnonsense\n",
                        result.stdout)
    assert "absent: No such file" in result.stderr


def test_addr2line_answers_the_mark_with_which_perf_ends_a_question(links, sanitized):
    result = execute([links / "addr2line", "-e", sanitized, "-a", "-i", "-f"], input=",\n")
    assert result.stdout == "0x0000000000000000\n??\n??:0\n"


@pytest.mark.slow
def test_perf_gets_the_lines_that_binutils_gives_it(links, tmp_path):
    # By its name alone: started by a path, perf looks for addr2line in its own folder first.
    perf = "perf" if shutil.which("perf") else missing("perf")
    tool("gcc", "-O1", "-g", SOURCE, "-o", tmp_path / "overrun")
    tool(perf, "record", "-o", "perf.data", "--no-buildid-cache", "-e", "cpu-clock:u", "./overrun",
         "spin", cwd=tmp_path)
    report = [perf, "report", "-i", "perf.data", "--stdio", "--quiet", "--dsos=overrun",
              "--sort=srcline"]
    env = {"PATH": f"{links}:{os.environ['PATH']}"}
    ours = execute(report, env=env, cwd=tmp_path).stdout
    assert place("cell") in ours and ours == execute(report, cwd=tmp_path).stdout
    # A setting that only inquest refuses shows that it was inquest which answered.
    refused = execute(report, env={**env, "INQUEST_DEBUGINFOD_TIMEOUT": "never"}, cwd=tmp_path)
    assert place("cell") not in refused.stdout
