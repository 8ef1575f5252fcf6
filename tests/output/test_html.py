"""--format html, as headless Chromium shows it."""

import json

import pytest
from selenium.webdriver import Keys

from browser import DESKTOP, PHONE, chromium
from support import compile_program, inquest, prepare_incident

HOSTILE = "</title></script><img src=x onerror=alert(1)>\"'&lt;<!--%s\u202e\x1b"
SPELLED = HOSTILE.replace("\u202e", "\\u202e").replace("\x1b", "\\x1b")

LOWEST_CONTRAST = """
    const luminance = color => color.match(/[\\d.]+/g).slice(0, 3).map(value => value / 255)
        .map(value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
        .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0.05);
    const behind = element => {
        const color = getComputedStyle(element).backgroundColor;
        return color.endsWith(", 0)") ? behind(element.parentElement) : color;
    };
    return Math.min(...[...document.querySelectorAll("main :not(svg *, option)")].map(element => {
        const ratio = luminance(getComputedStyle(element).color) / luminance(behind(element));
        return Math.max(ratio, 1 / ratio);
    }));
"""


@pytest.fixture(scope="module")
def shared_browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(shared_browser):
    """The console would show a script's error, and anything that the policy refused."""
    yield shared_browser
    assert shared_browser.get_log("browser") == []


def incident_page(name, folder, *flags):
    command = prepare_incident(name, folder)
    inquest("run", "--format=html", "--output=page.html", *flags, "--", *command, cwd=folder)
    return folder / "page.html"


def write_page(folder, reports, command="explain", *flags, format="html"):
    saved, page = folder / "saved.jsonl", folder / f"page.{format}"
    saved.write_text("".join(json.dumps(report) + "\n" for report in reports))
    result = inquest(command, "--format", format, "--output", page, *flags, saved)
    assert result.returncode == 0, result.stderr
    return page


def frames(*functions):
    return [{"function": name, "language": "c", "file": "shop.c", "line": 7} for name in functions]


def crash(function, day=1, **more):
    return {"schema": 1, "kind": "crash", "source": {"format": "gdb"},
            "time": f"2025-03-{day:02}T10:00:00Z", "signal": {"name": "SIGSEGV"},
            "threads": [{"id": 1, "failing": True, "frames": frames(function, f"{function}_all")}],
            **more}


def snapshot(threads):
    return {"schema": 1, "kind": "dump", "source": {"format": "gdb"}, "threads": threads}


def deadlock(count, name="worker"):
    return snapshot([{
        "id": index + 1, "name": f"{name}{index}", "frames": frames(name, "serve"),
        "waits_for": {"kind": "mutex", "id": hex(index), "name": f"{name}{index}_lock",
                      "owner": (index + 1) % count + 1}} for index in range(count)])


@pytest.fixture(scope="module")
def crash_page(tmp_path_factory, python, java):
    return incident_page("python-jvm-segv", tmp_path_factory.mktemp("crash"))


@pytest.fixture(scope="module")
def survey_page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    baseline = write_page(folder, [crash("parse"), crash("close", 2)], "group", format="json")
    reports = [crash("parse", day, host=f"web-{day % 3}") for day in range(1, 21)]
    reports += [crash("zip", day, host="batch") for day in range(21, 29)] + [crash("align", 9)]
    return write_page(folder, reports, "group", "--baseline", baseline)


@pytest.fixture(scope="module")
def hostile_page(tmp_path_factory):
    report = deadlock(3, HOSTILE + "W" * 300)
    report.update(host=HOSTILE, notes=[HOSTILE], details={HOSTILE: HOSTILE},
                  process={"command": [HOSTILE], "open_files": [{"path": HOSTILE}]})
    report["threads"][0]["frames"][0].update(
        file=HOSTILE, source_line=HOSTILE, arguments={HOSTILE: HOSTILE})
    return write_page(tmp_path_factory.mktemp("hostile"), [report, crash(HOSTILE)])


def titles(browser):
    return [text.split()[-1] for text in browser.texts(".title > :is(a, button):not(thead *)")]


def test_a_crash_has_its_verdict_first_and_a_colour_for_each_language(browser, crash_page):
    browser.load(crash_page)
    assert browser.title.startswith("Null dereference in chem::Atom::mass")
    assert browser.texts("h1, h2")[:4] == [browser.title, "Next steps", "Working on",
                                           "Stack, innermost first"]
    assert browser.texts(".files dt") == ["inputs/03-caffeine.mol"]
    assert list(dict.fromkeys(browser.texts(".stack .frame b"))) == ["C++", "Java", "Python"]
    assert len({browser.one(f'[data-language="{name}"] b').value_of_css_property("color")
                for name in ["C++", "Java", "Python"]}) == 3


def test_the_next_step_needs_no_scrolling_on_a_laptop(browser, crash_page):
    browser.load(crash_page, width=1366)
    step = browser.one(".verdict .steps li").rect
    assert step["y"] + step["height"] < 600  # what a browser leaves of 768


def test_folds_open_by_keyboard(browser, crash_page):
    browser.load(crash_page)
    assert browser.texts(".fold > summary")[0].endswith("of the crash handler")
    assert not {"abort", "_start"} & set(browser.texts(".stack .frame > code"))
    browser.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    assert browser.switch_to.active_element.value_of_css_property("outline-style") == "solid"
    assert {"abort", "_start"} & set(browser.texts(".stack .frame > code")) == {"abort"}
    browser.one(".stack .unfold").send_keys(Keys.ENTER)
    assert browser.texts(".stack .frame > code")[-1] == "_start"
    browser.one(".registers summary").send_keys(Keys.ENTER)
    assert "0x0000000000000000" in browser.texts(".registers dd")


def test_a_real_deadlock_is_drawn(browser, tmp_path):
    browser.load(incident_page("malloc-self-deadlock", tmp_path, "--timeout=2s"))
    assert browser.texts(".arrow text") == ["waits for", "held by"]
    assert browser.texts(".deadlock li")[0].endswith("held by itself")


def test_a_misused_block_has_its_stacks(browser, tmp_path):
    source = tmp_path / "twice.c"
    source.write_text("#include <stdlib.h>\n"
                      "int main(void) { void *volatile p = malloc(9); free(p); free(p); }\n")
    program = compile_program(source, tmp_path / "twice")
    inquest("run", "--guard-heap", "--format=html", "--output=page.html", "--", program,
            cwd=tmp_path)
    browser.load(tmp_path / "page.html")
    assert browser.texts(".stack h2")[1:] == ["The block was freed by",
                                              "The block was allocated by"]


@pytest.mark.parametrize("count, nodes", [(2, 4), (3, 6), (6, 12), (40, 12)])
def test_a_ring_has_a_sentence_for_each_thread(browser, tmp_path, count, nodes):
    browser.load(write_page(tmp_path, [deadlock(count)]))
    assert len(browser.texts(".deadlock li")) == count
    assert browser.texts(".arrow text") == ["waits for", "held by"] * (nodes // 2)
    assert browser.execute_script("""
        const rectangles = [...document.querySelectorAll(".cycle rect")];
        return new Set(rectangles.map(rectangle => rectangle.outerHTML)).size""") == nodes


def test_a_lock_whose_holder_is_gone_closes_no_ring(browser, tmp_path):
    report = deadlock(1)
    report["threads"][0]["waits_for"].update(owner=99, owner_state="exited")
    browser.load(write_page(tmp_path, [report]))
    assert " ".join(browser.texts(".absent text")) == "a thread that has exited"
    assert len(browser.texts(".arrow")) == 2


def test_a_sleeping_thread_has_no_crash_handler(browser, tmp_path):
    report = deadlock(2)
    report["threads"][0]["frames"] = [{"function": "pthread_cond_wait", "module": "libc.so.6"},
                                      {"function": "shop.Stock.take", "language": "java"}]
    browser.load(write_page(tmp_path, [report]))
    assert browser.texts(".stack .fold > summary") == ["1 frame of libc"]


def test_the_tree_shows_shared_frames_once(browser, tmp_path):
    stacks = [("main",), ("take", "work", "start"), ("take", "work", "start"),
              ("send", "work", "start"), ("work", "start"), ()]
    threads = [{"id": index + 1, "frames": frames(*names)} for index, names in enumerate(stacks)]
    browser.load(write_page(tmp_path, [snapshot(threads)]))
    browser.one(".tree .unfold").click()
    assert browser.texts(".tree .frame > code") == ["main", "start", "work", "take", "send"]
    assert browser.texts(".branch > summary b") == [
        "Thread 1", "4 threads", "2 threads: 2, 3", "Thread 4", "Thread 5", "Thread 6"]


def test_hostile_text_stays_text_in_reports(browser, hostile_page):
    browser.load(hostile_page)
    assert browser.title == "2 reports"
    assert browser.texts("nav a") == browser.texts("h1")
    for selector in ["h1", "h2", ".frame > code", ".place + code", ".facts p", ".deadlock li"]:
        assert any(SPELLED in text for text in browser.texts(selector)), selector
    assert SPELLED in browser.one(".cycle title").get_attribute("textContent")
    assert not browser.find_elements("css selector", "main :is(img, script)")
    assert not {"\u202e", "\x1b"} & set(hostile_page.read_text())


def test_hostile_text_stays_text_in_a_survey(browser, tmp_path):
    baseline = tmp_path / "baseline.jsonl"
    baseline.write_text(json.dumps(
        {"fingerprint": HOSTILE, "title": HOSTILE, "count": 1, "first_seen": HOSTILE}) + "\n")
    browser.load(write_page(tmp_path, [crash(HOSTILE)], "group", "--baseline", baseline))
    assert [SPELLED in title for title in browser.texts(".line .title button")] == [True, True]
    assert browser.one("tbody:last-child").get_attribute("id") == f"problem-{SPELLED}"
    assert not browser.find_elements("css selector", "main :is(img, script)")


def test_the_policy_refuses_any_other_script(shared_browser, tmp_path):
    page = write_page(tmp_path, [crash("parse")])
    page.write_text(page.read_text() + "<script>document.body.remove()</script>")
    shared_browser.load(page)
    assert shared_browser.texts("h1")
    assert "Content Security Policy" in shared_browser.get_log("browser")[0]["message"]


@pytest.mark.parametrize("page", ["crash_page", "survey_page", "hostile_page"])
def test_both_themes_have_contrast_and_no_width_scrolls_sideways(browser, request, page):
    browser.load(request.getfixturevalue(page))
    browser.execute_script("""
        document.querySelectorAll("details").forEach(details => details.open = true);
        document.querySelectorAll(".line button").forEach(button => button.click())""")
    backgrounds = set()
    for width, theme in [(DESKTOP, "light"), (PHONE, "dark")]:
        browser.emulate(width, theme)
        backgrounds.add(browser.one("body").value_of_css_property("background-color"))
        assert browser.execute_script(LOWEST_CONTRAST) >= 4.5
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    assert len(backgrounds) == 2


def test_a_survey_sorts_and_searches_by_keyboard(browser, survey_page):
    browser.load(survey_page)
    assert titles(browser) == ["zip", "align", "parse", "close"]
    assert browser.texts("td.status") == ["new", "new", "still there", "gone"]
    assert "only on host batch" in browser.texts(".chip")
    browser.one("thead .last button").send_keys(Keys.ENTER)
    assert titles(browser) == ["zip", "parse", "align", "close"]
    browser.press(Keys.ENTER)
    assert titles(browser) == ["close", "align", "parse", "zip"]
    browser.press("/", Keys.TAB, "n")
    assert titles(browser) == ["align", "zip"]
    browser.press("/", "ZIP_all batch")
    assert (titles(browser), browser.texts("output")) == (["zip"], ["1 of 4 problems"])
    browser.one(".line button").send_keys(Keys.ENTER)
    assert browser.texts(".story .frame > code") == ["zip", "zip_all"]


def test_counts_over_time_are_drawn_and_listed(browser, survey_page):
    browser.load(survey_page)
    assert browser.texts("figcaption span")[0] == "Reports per day, at most 2"
    assert (len(browser.texts(".survey > .chart g")), len(browser.texts(".sparkline"))) == (28, 4)
    browser.one(".numbers summary").click()
    assert browser.texts(".numbers div")[8] == "2025-03-09" "2 (1 new)"


def test_pages_read_without_a_script(browser, survey_page, crash_page):
    browser.load(survey_page, scripts=False)
    assert titles(browser) == ["zip", "align", "parse", "close"]
    assert not browser.texts("input, button, .frame")
    browser.one(".line a").click()
    assert browser.texts(".frame > code") == ["zip", "zip_all"]
    browser.load(crash_page, scripts=False)
    assert "convert_file" in browser.texts(".stack .frame > code")


def test_a_link_opens_a_related_problem_that_a_search_hid(browser, tmp_path):
    process = {"host": "web", "process": {"pid": 42}}
    hang = {**deadlock(2), "time": "2025-03-01T10:00:30Z", **process}
    browser.load(write_page(tmp_path, [crash("parse", **process), hang], "group"))
    browser.press("/", "parse")
    assert titles(browser) == ["parse"]
    browser.one(".line button").click()
    browser.one(".story a").click()
    assert "serve" in browser.texts(".frame > code")


def test_thousands_of_problems_are_paged_and_all_searched(browser, tmp_path):
    names = ["step_" + "".join("ghijklmnop"[int(digit)] for digit in f"{index:04}")
             for index in range(2000)]
    browser.load(write_page(tmp_path, map(crash, names), "group"))
    assert (len(titles(browser)), browser.texts("output")) == (100, ["2,000 problems"])
    browser.one(".more").click()
    shown = titles(browser)
    assert len(shown) == 200
    hidden = min(set(names) - set(shown))
    browser.press("/", hidden)
    assert titles(browser) == [hidden]
