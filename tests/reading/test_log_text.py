"""A log's characters, markup and times reach the report as the log meant them."""

import html

import pytest

from support import explain_reports, failing_thread, functions, inquest

SIGNAL = "Program received signal SIGSEGV, Segmentation fault.\n"


def assertion(name):
    return f"app: {name}.c:7: main: Assertion `ok' failed.\n"


def explain(content):
    [report] = explain_reports("-", input=content)
    return report


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html"])
def test_bytes_that_are_not_utf_8_are_shown_escaped(form, tmp_path):
    log = tmp_path / "app.log"
    log.write_bytes(b"Fatal Python error: Segmentation fault\n\n"
                    b"Current thread 0x00007f00 (most recent call first):\n"
                    b'  File "' + "テスト".encode("shift-jis") + b'.py", line 3 in main\n')
    shown = inquest("explain", "--format", form, log).stdout
    assert r"\x83e\x83X\x83g.py" in shown.replace("\\\\", "\\")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_wide_characters_are_decoded_across_blocks(encoding):
    name = "é😀日" * 20
    noise = "starting up\n" * 20 + "😀 served\n" * 20001
    assert name in explain((noise + assertion(name)).encode(encoding))["messages"][0]["text"]


def test_half_of_a_surrogate_pair_is_shown_escaped():
    report = explain(assertion("a\ud800b").encode("utf-16", "surrogatepass"))
    assert r"a\x00\xd8b.c" in report["messages"][0]["text"]


NAMES = ["Vec<code>::at", "std::vector<span<int>, std::allocator<span<int> > >::push_back",
         "Pool<span_t>::take", "Row<br>::size", "apply<p>", "main"]
FRAMES = [f"#{n}  0x0000555555555131 in {name} () at v.cpp:2\n" for n, name in enumerate(NAMES)]


@pytest.mark.parametrize("wrap", [str, html.escape])
def test_templates_are_not_tags(wrap):
    report = explain(wrap(SIGNAL + "".join(FRAMES)).encode())
    assert functions(failing_thread(report)) == NAMES


@pytest.mark.parametrize("value", ['0x4006f4 "<p>a &amp; b</p><br>"', '0x4006f4 "a &lt; b"',
                                   "0x404040 <div>"])
def test_markup_in_an_argument_is_the_argument(value):
    report = explain(f"{SIGNAL}#0  0x0000555555555131 in parse (text={value}) at v.c:2\n".encode())
    [frame] = failing_thread(report)["frames"]
    assert (frame["arguments"], frame["line"]) == ({"text": value}, 2)


@pytest.mark.parametrize("written, read", [
    ("2025-03-04T09:00:01.0000001Z", "2025-03-04T09:00:01.000Z"),
    ("2015-07-06 11:34:49,461 -0700", "2015-07-06T11:34:49.461-07:00"),
    ("2024/02/29 23:34:42", "2024-02-29T23:34:42"),
    ("Wed Nov  5 10:58:56 2025 CET", "2025-11-05T10:58:56+01:00"),
    ("2025-03-04 09:00:01 CST", "2025-03-04T09:00:01"),
    ("2025-02-31 09:00:01", None),
    ("Mar  4 09:00:00 20251", None),
])
def test_times(written, read):
    assert explain(f"{written} free(): invalid pointer\n".encode()).get("time") == read
