"""Rust's panics, with the compiler that RUSTC names."""

import pytest

from stack_oracle import marked_line
from support import (PROGRAMS, execute, explain_reports, failing_thread, functions, missing,
                     run_reports)

SOURCE = PROGRAMS / "rust" / "panics.rs"
SHORT = "the till is short by 425 cents"


def build(rustc, output, *flags):
    result = execute([rustc, "--edition=2021", "-O", "-Cstrip=symbols", "-Clinker=gcc", *flags,
                      "-o", output, SOURCE])
    assert result.returncode == 0, result.stderr
    return output


@pytest.fixture(scope="module")
def aborting(rustc, tmp_path_factory):
    return build(rustc, tmp_path_factory.mktemp("rust") / "panics", "-Cpanic=abort")


@pytest.fixture(scope="module")
def unwinding(rustc, tmp_path_factory):
    return build(rustc, tmp_path_factory.mktemp("rust") / "panics")


@pytest.fixture
def aborts_at_c(rustc):
    if int(execute([rustc, "--version"]).stdout.split(".")[1]) < 81:
        pytest.skip('this Rust has no abort where a panic leaves an extern "C" function')


def assert_panic(report, scene, message):
    assert report["panic"] == {"message": message, "file": str(SOURCE),
                               "line": marked_line(SOURCE, scene)}
    assert report["diagnosis"]["cause"] == "panic"
    assert f"panics.rs:{marked_line(SOURCE, scene)}" in report["diagnosis"]["summary"]


@pytest.mark.parametrize("scene, message", [
    ("formatted", SHORT), ("expected", "no such item"), ("constant", "the shop is closed")])
def test_stripped_program_gives_message_and_place(aborting, tmp_path, scene, message):
    _, [report] = run_reports([aborting, scene], tmp_path)
    assert_panic(report, scene, message)
    assert f"panics.rs:{marked_line(SOURCE, scene)}" in report["diagnosis"]["title"]


def test_core_file(aborting, tmp_path):
    execute([aborting, "formatted"], cwd=tmp_path, cores=True)
    [core] = list(tmp_path.glob("core*")) or missing("core files in the working directory")
    [report] = explain_reports(core)
    assert_panic(report, "formatted", SHORT)


def test_first_panic_is_reported_where_it_cannot_cross_into_c(aborts_at_c, unwinding, tmp_path):
    _, [report] = run_reports([unwinding, "crossing"], tmp_path)
    assert (report["diagnosis"]["cause"], report["panic"]) == ("panic", {"message": SHORT})


def test_panic_in_a_python_extension(aborts_at_c, rustc, python, tmp_path):
    library = build(rustc, tmp_path / "libshop.so", "--crate-type=cdylib")
    script = f"import ctypes\ndef order(): ctypes.CDLL('{library}').restock()\norder()"
    _, [report] = run_reports([python, "-X", "faulthandler", "-c", script], tmp_path)
    assert report["panic"] == {"message": SHORT}
    assert "order" in functions(failing_thread(report))


def test_abort_after_a_caught_panic_is_no_panic(unwinding, tmp_path):
    _, [report] = run_reports([unwinding, "caught"], tmp_path)
    assert "panic" not in report
    assert report["diagnosis"]["cause"] == "abort"
