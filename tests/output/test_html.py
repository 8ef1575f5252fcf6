"""--format html, as headless Chromium shows it."""

import json

import pytest
from selenium.webdriver import Keys

from browser import DESKTOP, PHONE, chromium
from processes import wait_until_asleep
from support import (attach_reports, compile_program, inquest, prepare_incident, started,
                     wait_until_ready)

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


def test_no_amount_of_evidence_moves_the_next_step(browser, crash_page):
    browser.load(crash_page, width=1366)
    before = browser.one(".steps li").rect["y"]
    browser.execute_script("""const reasons = document.querySelector(".reasons");
        for (let i = 0; i < 30; i++) reasons.append(reasons.lastChild.cloneNode(true))""")
    assert browser.one(".steps li").rect["y"] == before


def test_a_root_cause_stands_apart_from_its_symptom(browser, tmp_path, python):
    command = prepare_incident("python-symbol-clash", tmp_path)
    inquest("run", "--format=json", "--output=clash.json", "--", *command, cwd=tmp_path)
    reports = [json.loads((tmp_path / "clash.json").read_text()), crash("parse")]
    browser.load(write_page(tmp_path, reports))
    assert browser.texts("#report-1 .findings div") == [
        "Root cause symbol-clash", "Symptom bad-address", "Confidence certain"]
    assert "Root cause" not in browser.texts("#report-2 .findings dt")
    browser.load(write_page(tmp_path, reports, "group"))
    browser.press("/", "symbol-clash")
    assert browser.texts(".line .chip") == ["root cause: symbol-clash"]


def test_memory_growth_is_drawn_against_the_limit(browser, tmp_path):
    sizes = {"group_before": 50, "group_after": 95, "before": 10, "after": 55}
    growth = {"duration_ms": 900, "pid": 43, "command": "indexer",
              **{name: size << 20 for name, size in sizes.items()}}
    memory = {"oom_killed": True, "group_limit_hit": True, "limit": 100 << 20}
    reports = [crash("idle", signal={"name": "SIGKILL"}, process={"pid": 42},
                     surroundings={"memory": {**memory, **more}})
               for more in [{"growth": growth}, {}]]
    browser.load(write_page(tmp_path, reports))
    assert browser.texts(".growth dt") == ["The control group", "indexer (pid 43)"]
    whole = browser.one(".growth svg").rect["width"]
    assert [round(100 * bar.rect["width"] / whole)
            for bar in browser.find_elements("css selector", ".growth rect")] == [95, 50, 55, 10]


def test_a_run_with_no_incident_says_so(browser, tmp_path):
    inquest("run", "--format=html", "--output=page.html", "--", "true", cwd=tmp_path)
    browser.load(tmp_path / "page.html")
    assert browser.title == "No incident" and browser.texts("h1") == ["No incident"]


def test_the_index_tells_reports_with_one_title_apart(browser, tmp_path):
    reports = [crash("parse", day, host=f"web-{day}", process={"pid": 40 + day})
               for day in range(1, 10)]
    browser.load(write_page(tmp_path, reports))
    assert len(set(browser.texts("nav a"))) == 1
    assert all(words in browser.texts("nav li")[2] for words in ["pid 43", "web-3", "2025-03-03"])
    browser.press("/", "web-7", Keys.TAB, Keys.ENTER)
    assert browser.texts("nav output") == ["1 of 9 reports"]
    assert browser.texts(":target .position") == ["Report 7 of 9"]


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
    assert browser.texts(".arrow") == ["waits for", "held by"]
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
    assert sorted(browser.texts(".arrow")) == sorted(["waits for", "held by"] * (nodes // 2))
    assert len(set(browser.texts(".node"))) == nodes


def test_the_arrows_of_a_ring_lead_from_each_thread_to_its_lock_and_on(browser, tmp_path):
    browser.load(write_page(tmp_path, [deadlock(3)]))
    way = browser.execute_script("""
        const cells = [...document.querySelector(".cycle").children];
        const steps = {right: 1, left: -1, down: 3, up: -3};
        const way = [];
        for (let at = 0; way.length < 7; ) {
            way.push(cells[at].textContent);
            at += 2 * Object.entries(steps).find(
                ([name, step]) => cells[at + step]?.querySelector(`.arrow.${name}`))[1];
        }
        return way""")
    assert way == [label for index in range(4) for label in [
        f'thread "worker{index % 3}"', f"mutex worker{index}_lock"]][:7]


def test_long_names_in_a_ring_are_whole(browser, tmp_path):
    report = deadlock(2)
    for thread, shard in zip(report["threads"], ["east", "west"]):
        thread["name"] = f"{'com.example.orders.' * 5}{shard}{'.internal.Executor' * 5}"
    browser.load(write_page(tmp_path, [report]), width=PHONE)
    assert browser.texts(".node.thread") == [f'thread "{thread["name"]}"'
                                             for thread in report["threads"]]
    assert browser.execute_script("""
        return [...document.querySelectorAll(".node")].every(
            node => node.scrollWidth <= node.clientWidth && node.scrollHeight <= node.clientHeight)
    """)


def test_a_lock_whose_holder_is_gone_closes_no_ring(browser, tmp_path):
    report = deadlock(1)
    report["threads"][0]["waits_for"].update(owner=99, owner_state="exited")
    browser.load(write_page(tmp_path, [report]))
    assert browser.texts(".absent") == ["a thread that has exited"]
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


def test_threads_in_files_with_the_same_functions_and_lines_are_not_merged(browser, tmp_path):
    threads = [{"id": number, "frames": [{**frames("run")[0], "file": file}]}
               for number, file in enumerate(["mail.py", "print.py"], 1)]
    browser.load(write_page(tmp_path, [snapshot(threads)]))
    assert browser.texts(".stack .place") == ["mail.py:7", "print.py:7"]


@pytest.fixture(scope="module")
def dump_page(tmp_path_factory):
    threads = [{"id": 100 + number, "name": f"clerk-{number}", "frames": [
        {**frames("handle")[0], "arguments": {"path": f"orders/{number}.csv"}},
        *frames("serve", "start")]} for number in range(85)]
    threads += [{"id": 7, "name": "flusher", "failing": True, "frames": frames("flush", "start"),
                 "waits_for": {"kind": "mutex", "id": "0x10", "name": "journal_lock"}}]
    threads += [{"id": 2**40 + number, "task": True, "frames": frames("fetch", "start")}
                for number in range(10_050)]
    return write_page(tmp_path_factory.mktemp("dump"), [snapshot(threads)])


def test_merged_threads_keep_their_own_arguments_and_tasks_are_folded(browser, dump_page):
    browser.load(dump_page)
    assert browser.texts(".tree h2") == ["All 86 threads and 10,050 tasks, merged, outermost first"]
    assert [title.split(":")[0] for title in browser.texts(".tree > .card > * > * > * > summary b")
            ] == ["86 threads", "10,050 tasks"]
    browser.one(".tree .unfold").click()
    assert not browser.texts(".arguments, .members li")
    assert browser.texts(".roll summary") == ["85 names",
                                              "The first 10,000 names; --full lists all"]
    browser.one(".roll summary").click()
    assert browser.texts(".members li")[84] == 'thread "clerk-84" handle(path=orders/84.csv)'


def test_a_large_dump_has_a_search_of_its_own(browser, dump_page):
    def found(words):
        browser.paste(words)
        return (browser.texts(".tree output")[0].split(" of ")[0],
                browser.texts(".tree .frame > code"), browser.texts(".members li"))

    browser.load(dump_page)
    browser.press("/")
    assert found("ORDERS/2.csv") == (
        "1", ["start", "serve", "handle"], ['thread "clerk-2" handle(path=orders/2.csv)'])
    assert browser.texts(".tree output") == ["1 of 10,136; 50 names not listed"]
    assert found("start journal_lock") == ("1", ["start", "flush"], [])
    assert found("fetch") == ("10,050", ["start", "fetch"], [])
    assert found("serve flush") == ("0", [], [])
    assert found(" ") == ("", ["start"], [])


def rank(number, *functions):
    call = {"function": "MPI_" + functions[0], "module": "/lib/libmpi.so.40"}
    thread = {"id": 1, "activity": "waiting", "movement": {"watched": True},
              "frames": [call, *frames(*functions[1:])]}
    return {**snapshot([thread]), "source": {"format": "live"}, "revision": 3, "host": "node",
            "progress": {"observed_ms": 600}, "time": "2025-03-01T10:00:00Z",
            "process": {"pid": 100 + number,
                        "rank": {"number": number, "size": 9, "local_size": 9, "run": "a"}}}


def job_of(folder, reports):
    """The report of the lead, as `group` gives it."""
    return json.loads(write_page(folder, reports, "group", format="json").read_text())["example"]


@pytest.fixture(scope="module")
def job_page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    ranks = [rank(number, "Allreduce", "sum", "step", "main") for number in [0, 1, 2, 3, 6, 7]]
    ranks += [rank(4, "Allreduce", "sum", "check", "main"),
              rank(5, "Barrier", "save", "step", "main")]
    return write_page(folder, [job_of(folder, ranks)])


def test_a_jobs_ranks_are_one_tree(browser, job_page):
    browser.load(job_page)
    assert browser.texts(".job :is(summary, .frame > code)") == [
        "8 ranks ", "main", "7 ranks ", "step", "rank 5 MPI_Barrier", "save",
        "ranks 0-3,6,7 MPI_Allreduce", "sum", "rank 4 MPI_Allreduce", "check", "sum",
        "rank 8 no report"]
    assert browser.texts(".failing > summary b") == ["8 ranks", "7 ranks", "rank 5", "rank 8"]


def test_a_job_too_large_to_draw_keeps_its_lead_and_counts_the_rest(browser, tmp_path):
    ranks = [rank(number, "Allreduce", "sum", f"way_{number}") for number in range(70)]
    job = job_of(tmp_path, ranks + [rank(70, "Barrier", "save")])
    job["job"]["stacks"][0]["parent"] = 1
    browser.load(write_page(tmp_path, [job]))
    summaries = browser.texts(".job summary")
    assert (summaries[0], summaries[-1]) == ("rank 70 MPI_Barrier",
                                             "6 processes elsewhere, and not drawn")


def test_a_real_jobs_children_are_under_their_parent(browser, tmp_path, python):
    with started(prepare_incident("subprocess-full-pipe", tmp_path), cwd=tmp_path) as process:
        wait_until_ready(process)
        wait_until_asleep(process.pid)
        reports = attach_reports(process.pid, "--children")
    browser.load(write_page(tmp_path, reports))
    [parent], [child] = (browser.texts(f".job > .card > {depth} > summary code")
                         for depth in ["* > * > *", "* > * > * .branch"])
    assert "wait" in parent and "write" in child


def test_hostile_text_stays_text_in_reports(browser, hostile_page):
    browser.load(hostile_page)
    assert browser.title == "2 reports"
    assert browser.texts("nav a") == browser.texts("h1")
    for selector in ["h1", "h2", ".frame > code", ".place + code", ".facts p", ".deadlock li",
                     ".node", "nav .origin"]:
        assert any(SPELLED in text for text in browser.texts(selector)), selector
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


@pytest.mark.parametrize("page", ["crash_page", "survey_page", "hostile_page", "job_page"])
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
    assert browser.texts("figcaption span")[0] == "Reports per day with the baseline's, at most 2"
    assert (len(browser.texts(".survey > .chart g")), len(browser.texts(".sparkline"))) == (28, 4)
    browser.one(".numbers summary").click()
    assert browser.texts(".numbers div")[8] == "2025-03-09" "2 (1 new)"


def test_the_chart_says_what_it_leaves_out_and_no_stray_date_flattens_it(browser, tmp_path):
    reports = [crash("parse", day) for day in [1, 2, 9]]
    reports += [crash("parse", time=time) for time in [
        None, None, "1970-01-01T00:02:00Z", "2099-01-01T00:00:00Z"]]
    browser.load(write_page(tmp_path, reports, "group"))
    assert browser.texts(".axis span") == ["2025-03-01 06:00", "2025-03-09 06:00 UTC"]
    assert browser.texts(".omitted") == [
        "Not drawn: 2 reports with no time, and 2 reports dated more than a year from the rest."]


def test_years_of_reports_have_no_strays(browser, tmp_path):
    reports = [crash("parse", time=f"{year}-{month}-01T00:00:00Z")
               for year in range(2019, 2025) for month in ["01", "10"]]
    browser.load(write_page(tmp_path, reports, "group"))
    assert browser.texts(".axis span")[0] < "2019-01-02" and not browser.texts(".omitted")


@pytest.fixture(scope="module")
def folder_page(tmp_path_factory):
    """One problem with two fingerprints, in seven files, and another problem."""
    folder = tmp_path_factory.mktemp("folder")
    for number in range(8):
        report = crash("parse" if number < 7 else "zip", number + 1, host=f"web-{number}")
        report["threads"][0]["frames"] += frames("b", "c", "rarely" if number == 6 else "d")
        (folder / f"crash-{number}.json").write_text(json.dumps(report))
    files = sorted(path.name for path in folder.iterdir())
    inquest("group", "--format=html", "--output=page.html", *files, cwd=folder)
    return folder / "page.html"


def test_a_problem_leads_to_each_of_its_reports(browser, folder_page):
    browser.load(folder_page)
    browser.press("/", "crash-4.json")
    assert (titles(browser), browser.texts(".callers")) == (["parse"], ["from parse_all ← b ← c"])
    assert browser.texts(".matches li") == ["crash-4.json web-4, 2025-03-05 10:00:00 UTC"]
    browser.paste("rarely")
    assert (titles(browser), browser.texts(".matches li")) == (["parse"], ["rarely"])
    browser.one(".line button").click()
    browser.one("dd summary").send_keys(Keys.ENTER)
    assert [text.split()[0] for text in browser.texts(".reports li")] == [
        f"crash-{number}.json" for number in range(7)]


@pytest.mark.parametrize("scripts", [True, False])
def test_each_fingerprint_links_to_its_problem(browser, folder_page, scripts):
    rare = inquest("explain", "--format=json", folder_page.parent / "crash-6.json").stdout
    fragment = "#problem-" + json.loads(rare)["fingerprint"]
    browser.load(folder_page, scripts=scripts, fragment=fragment)
    assert "#" + browser.one("tbody").get_attribute("id") != fragment
    assert browser.texts(".frame > code") == ["parse", "parse_all", "b", "c", "d"]


def test_a_link_to_a_baselines_problem_leads_to_its_heir(browser, tmp_path):
    def deep(caller):
        report = crash("parse")
        report["threads"][0]["frames"] += frames("b", "c", caller)
        return [report]

    baseline = write_page(tmp_path, deep("old"), "group", format="json")
    fragment = "#problem-" + json.loads(baseline.read_text())["fingerprint"]
    browser.load(write_page(tmp_path, deep("new"), "group", "--baseline", baseline),
                 fragment=fragment)
    assert browser.texts(".frame > code")[-1] == "new"


def test_the_address_names_the_open_problem_and_back_brings_its_filter(browser, survey_page):
    def state():
        controls = [browser.one(name).get_attribute("value") for name in ["input", "select"]]
        return controls, titles(browser), browser.texts(".open .line button")

    browser.load(survey_page)
    browser.press("/", "zip", Keys.TAB, "n")
    filtered = state()
    assert filtered == (["zip", "1"], ["zip"], [])
    browser.one(".line button").click()
    opened = state()
    assert browser.current_url.endswith("#" + browser.one(".open").get_attribute("id"))
    browser.get("about:blank")
    browser.back()
    assert state() == opened != filtered
    browser.refresh()
    assert state() == opened
    browser.back()
    assert state() == filtered and "#" not in browser.current_url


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
    browser.back()
    assert (browser.one("input").get_attribute("value"), titles(browser)) == ("parse", ["parse"])


def test_many_problems_are_paged_and_all_searched_and_printed(browser, tmp_path):
    names = ["step_" + "".join("ghijklmnop"[int(digit)] for digit in f"{index:04}")
             for index in range(250)]
    reports = list(map(crash, names))
    for name, report in zip(names, reports):
        report["threads"][0]["frames"].append(
            {"function": f"folded_{name[5:]}", "module": "/lib/libc.so.6"})
    browser.load(write_page(tmp_path, reports, "group"))
    assert (len(titles(browser)), browser.texts("output")) == (100, ["250 problems"])
    browser.one(".more").click()
    shown = titles(browser)
    assert len(shown) == 200

    browser.execute_script("""addEventListener("beforeprint", () => {
        window.printed = document.querySelectorAll("tbody").length })""")
    browser.execute_cdp_cmd("Page.printToPDF", {"pageRanges": "1"})
    assert (browser.execute_script("return printed"), titles(browser)) == (250, shown)

    hidden = min(set(names) - set(shown))
    browser.press("/")
    browser.paste(f"folded_{hidden[5:]}")
    assert titles(browser) == [hidden]


def test_a_link_to_a_problem_that_is_not_there_says_so(browser, tmp_path):
    page = write_page(tmp_path, [crash("parse"), crash("render")], "group")
    browser.load(page, fragment="#problem-0123456789abcdef")
    assert browser.texts("output") == ["The linked problem is not on this page"]
    assert len(titles(browser)) == 2


def test_a_time_with_no_zone_is_not_called_utc(browser, tmp_path):
    times = ["2025-03-04T09:15:02", "2025-03-04T09:15:02Z", "2025-03-04T09:15:02-02:00"]
    browser.load(write_page(tmp_path, [crash("parse", time=time) for time in times]))
    assert browser.texts(".report .origin span") == [
        "2025-03-04 09:15:02", "2025-03-04 09:15:02 UTC", "2025-03-04 11:15:02 UTC"]


def test_a_healthy_snapshot_marks_no_line_as_wrong(browser, tmp_path):
    reports = [snapshot([{"id": 1, "frames": frames("serve")}]), crash("parse")]
    for report in reports:
        report["threads"][0]["frames"][0]["source_line"] = "step();"
    browser.load(write_page(tmp_path, reports))
    healthy, failed = browser.execute_script("""return [...document.querySelectorAll(".source")]
        .map(line => getComputedStyle(line).backgroundColor)""")
    assert healthy != failed


def test_a_branch_does_not_end_in_an_interpreters_frame(browser, tmp_path):
    def python(function):
        return {"function": function, "language": "python", "file": "/app/jobs.py", "line": 3}

    interpreter = {"function": "_PyEval_EvalFrameDefault", "module": "/usr/bin/python3.11"}
    threads = [{"id": number, "frames": [python(function), interpreter, python("start")]}
               for number, function in enumerate(["load", "save"], 1)]
    browser.load(write_page(tmp_path, [snapshot(threads)]))
    assert browser.texts(".threads .frame > code") == ["start"]
