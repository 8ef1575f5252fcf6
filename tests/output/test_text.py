"""Reports as text and as Markdown."""

import os
import pty

import pytest

from reports import crash, frame, libc, lines, snapshot, waiter
from support import inquest

HOSTILE = "\x1b]0;owned\x07\u202e<img src=x>[a](http://b)|@team\n```"


def python(function, line, **fields):
    return {"function": function, "language": "python", "file": "/app/convert.py", "line": line,
            **fields}


MIXED = crash(
    frame("on_fault", "/lib/libjvm.so", handler=True),
    frame("mass", language="c++", file="molecule.cpp", line=11, inlined=True,
          source_line="return protons;"),
    frame("ffi_call", "/lib/libffi.so.8"), frame("_PyEval_EvalFrameDefault", "/usr/bin/python3.11"),
    python("convert", 9, arguments={"path": "'a.mol'"}), python("main", 20),
    *libc("__libc_start_main"),
    thread={"registers": {"rax": "0x0"}}, runtimes=[{"name": "cpython", "version": "3.11.2"}],
    process={"pid": 7, "command": ["/usr/bin/python3", "convert.py"], "directory": "/app",
             "open_files": [{"descriptor": 3, "path": "/app/a.mol", "mode": "read", "offset": 16,
                             "size": 16}]})


def shown(report, *flags):
    result = inquest("explain", *flags, "-", input=lines([report]))
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_answer_comes_first_and_the_machinery_is_folded():
    assert shown(MIXED) == """\
CRASH  python3 convert.py (pid 7), SIGSEGV
Null dereference in mass, molecule.cpp:11 (libapp.so)                        certain
  mass accessed memory through a null pointer, at offset 0x8.
Next  Try the input that was open at the time on its own: a.mol
Then  Check what convert passes to libapp.so at convert.py:9.

Working on
  a.mol   open for reading, at byte 16 of 16

Stack, innermost first
          … 1 frame of the crash handler
  C++     mass (inlined)   molecule.cpp:11
            > return protons;
          … 2 frames of libffi and CPython
  Python  convert          convert.py:9   path='a.mol'
  Python  main             convert.py:20
          … 1 frame of libc

Whose code      libapp.so
Signal          SIGSEGV (SEGV_MAPERR) at 0x8
Runtimes        CPython 3.11.2

"""


def test_full_folds_nothing():
    text = shown(MIXED, "--full")
    for words in ["on_fault (handler)", "ffi_call", "__libc_start_main", "rax 0x0000000000000000"]:
        assert words in text


def test_a_deep_stack_keeps_both_ends_and_fits_a_screen():
    text = shown(crash(*[f"level_{number}" for number in range(500)]))
    assert "level_0 " in text and "level_499" in text and "480 more frames" in text
    assert text.count("\n") < 40


def test_a_recursion_is_shown_once():
    text = shown(crash("leaf", *["walk", "visit"] * 20, "main"))
    assert text.count("visit") == 1 and "the 2 frames above, 20 times in a row" in text


def test_a_fold_counts_only_the_rounds_that_lie_inside_it():
    def text_of(last):
        first, second, other = libc("bsearch", "compare", "qsort")
        first["recursion"] = {"frames": 3, "times": 1000}
        return shown(crash("leaf", first, second, last or other, *libc("tsearch", "twalk"), "main"))
    assert "… 1 frame of libc" in text_of("visit") and "2,99" not in text_of("visit")
    assert "3,001 frames of libc" in text_of(None)


def test_equal_threads_are_shown_once_and_the_holder_first():
    waiters = [waiter(number, "take", "pool") for number in range(1, 201)]
    text = shown(snapshot(waiter(900, "main"), *waiters, waiter(500, "refill", None, "pool")))
    assert text.count("  take ") == 1
    assert text.index("Thread 500") < text.index("200 threads: 1, 2, 3, …")


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
@pytest.mark.parametrize("flags", [[], ["--full"]])
def test_a_targets_text_cannot_act(form, flags):
    report = crash(frame(HOSTILE, HOSTILE, file=HOSTILE, source_line=HOSTILE),
                   thread={"name": HOSTILE}, notes=[HOSTILE], process={"command": [HOSTILE]})
    text = shown(report, "--format", form, *flags)
    assert "owned" in text and not set(text) & set("\x1b\x07\u202e")
    if form == "markdown":
        before, _, after = text.split("\n```")
        for markup in ["<img", "[a](", "@team"]:
            assert markup not in before + after


@pytest.mark.parametrize("environment, colored", [
    ({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_color_on_a_terminal_only(environment, colored):
    controller, terminal = pty.openpty()
    inquest("explain", "-", input=lines([MIXED]), stdout=terminal,
            env={"TERM": "xterm", **environment})
    assert (b"\x1b[" in os.read(controller, 4096)) == colored
    os.close(controller)
    os.close(terminal)


def test_threads_in_the_users_code_come_before_a_frameworks():
    accepting = frame("accept_loop", "/venv/lib/python3.12/site-packages/server/core.so")
    stacks = [frame("main"), accepting, frame("pay")]
    text = shown(snapshot(*[{"id": id, "frames": [top]} for id, top in enumerate(stacks, 1)]))
    assert text.index("Thread 3") < text.index("Thread 2")
