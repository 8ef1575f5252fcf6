"""A runtime whose structures cannot be read still gives its native stack, and says what is not."""

import pytest

from support import compile_program, failing_thread, functions, run_reports


@pytest.mark.parametrize("library, flags, runtime, note", [
    ("libjvm.so", ["-DHOTSPOT"], {"name": "hotspot"}, "Java frames are missing"),
    ("libj9vm29.so", [], {"name": "openj9"}, "javacore"),
    ("libjulia-internal.so.2.0.1", [], {"name": "julia", "version": "2.0.1"},
     "Julia's tasks, locks and top-level code are missing"),
    ("libnode.so.999", ["-DV8"], {"name": "node"}, "JavaScript frames are missing"),
    ("libcoreclr.so", [], {"name": "dotnet"}, ".NET frames are missing"),
])
def test_native_stack_and_a_note(tmp_path, library, flags, runtime, note):
    path = compile_program("impostor.c", tmp_path / library, "-shared", "-fPIC", *flags)
    _, [report] = run_reports(["env", f"LD_PRELOAD={path}", "true"], tmp_path)
    assert report["runtimes"] == [runtime]
    assert functions(failing_thread(report))[0] == "start_runtime"
    assert report["diagnosis"]["cause"] == "null-dereference"
    assert any(note in text for text in report["notes"])
