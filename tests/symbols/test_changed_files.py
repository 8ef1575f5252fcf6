"""Source files and libraries that changed on disk after the build, or after the start."""

import os
import shutil
import time

import pytest

from processes import wait_until_asleep
from support import (INQUEST, attach_report, compile_program, execute, failing_thread,
                     parse_reports, run_reports, started, wait_until_ready)

NATIVE = "int main(void)\n{\n    return *(volatile int *)0;\n}\n"
SCRIPT = "import sys\nprint('ready', flush=True)\nsys.stdin.read()\n"


def quoted_lines(thread):
    return [frame["source_line"] for frame in thread["frames"] if "source_line" in frame]


@pytest.mark.parametrize("edited", [False, True])
def test_a_source_that_is_newer_than_its_binary_is_not_quoted(tmp_path, edited):
    source = tmp_path / "a.c"
    source.write_text(NATIVE)
    program = compile_program(source, tmp_path / "a")
    if edited:
        later = program.stat().st_mtime + 0.01
        source.write_text("\n\nnext_release();\n")
        os.utime(source, (later, later))
    _, [report] = run_reports([program], tmp_path)
    expected = [] if edited else ["return *(volatile int *)0;"]
    assert quoted_lines(failing_thread(report)) == expected
    assert ("a.c is newer than a, so" in " ".join(report.get("notes", []))) == edited


def test_a_script_that_was_replaced_after_the_start_is_not_quoted(tmp_path, python):
    script = tmp_path / "app.py"
    script.write_text(SCRIPT)
    reader, writer = os.pipe()
    with started([python, script], stdin=reader) as process, open(reader), open(writer, "w"):
        wait_until_ready(process)
        wait_until_asleep(process.pid)
        assert quoted_lines(attach_report(process.pid)["threads"][0]) == ["sys.stdin.read()"]

        time.sleep(0.1)  # past the precision with which the start is known
        script.write_text("\n\nnext_release()\n")
        os.utime(script, (0, 0))  # as unpacking an archive does
        report = attach_report(process.pid)
    assert quoted_lines(report["threads"][0]) == []
    assert "app.py is newer than the process" in " ".join(report["notes"])


def reports_without_map_files(command, folder, *flags):
    """With these two capabilities, the file that was loaded could still be opened in /proc."""
    dropping = ["setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"]
    run = [INQUEST, "run", "--format=json", *flags, "--", *command]
    return parse_reports(execute(dropping + run if os.geteuid() == 0 else run, cwd=folder).stderr)


def test_a_replaced_library_is_not_said_to_lack_debug_information(tmp_path, python):
    (tmp_path / "lib.c").write_text("int fail(int *pointer)\n{\n    return *pointer;\n}\n")
    library = compile_program(tmp_path / "lib.c", tmp_path / "libold.so", "-shared", "-fPIC")
    (tmp_path / "kept").mkdir()
    shutil.copy(library, tmp_path / "kept")
    command = [python, "-c", "import ctypes, os; old = ctypes.CDLL('./libold.so'); "
               "open('new', 'w').close(); os.rename('new', 'libold.so'); old.fail(0)"]

    def crash(*flags):
        shutil.copy(tmp_path / "kept" / "libold.so", library)
        [report] = reports_without_map_files(command, tmp_path, *flags)
        return failing_thread(report)["frames"][0], " ".join(report.get("notes", []))

    frame, notes = crash()
    assert "line" not in frame and "replaced or deleted since it was loaded" in notes
    assert "no debug information" not in notes
    frame, notes = crash("--symbols=kept")
    assert frame["line"] == 3 and "replaced" not in notes
