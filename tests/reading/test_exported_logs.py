"""A log that a service exported, a runtime split or a terminal wrapped gives the clean result."""

import csv
import io
import json
import struct
import textwrap
from datetime import datetime, timedelta

import pytest
import yaml

from support import TESTS, explain_reports, failing_thread, functions, inquest, parse_reports

SAMPLES = sorted((TESTS / "logs").glob("*.log"))
CRASH = (TESTS / "logs" / "backtrace-glog.log").read_text().splitlines()
CRASH_FUNCTIONS = ["mesh::Face::normal", "mesh::Surface::smooth", "main"]
START = datetime(2024, 5, 1, 11, 59, 59, 990000)


def joined(lines):
    return "".join(line + "\n" for line in lines)


def timed(lines, per_tick=1):
    return [(START + timedelta(milliseconds=n // per_tick), line) for n, line in enumerate(lines)]


def newest_first(lines, per_tick=1):
    return timed(lines, per_tick)[::-1]


def iso(time):
    return time.isoformat(timespec="milliseconds") + "Z"


def epoch_ms(time):
    return (time - datetime(1970, 1, 1)) // timedelta(milliseconds=1)


def table(header, rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue()


def json_lines(records):
    return joined(map(json.dumps, records))


def pieces(line, size):
    return [line[start:start + size] for start in range(0, len(line), size)] or [""]


def containerd(lines, size):
    for line in lines:
        *first, last = pieces(line, size)
        for piece in first:
            yield f"{iso(START)} stderr P {piece}"
            yield f"{iso(START)} stdout F served"
        yield f"{iso(START)} stderr F {last}"


def docker(lines):
    return json_lines({"log": piece, "stream": "stderr", "time": iso(START)}
                      for line in lines for piece in pieces(line + "\n", 16384))


def loki(lines):
    """A label for the level deals one writer's lines out to two streams."""
    values = [[f"{epoch_ms(time)}000000", line] for time, line in newest_first(lines)]
    return json.dumps({"status": "success", "data": {"resultType": "streams", "result": [
        {"stream": {"pod": "api-1", "level": level}, "values": values[start::2]}
        for start, level in enumerate(["info", "error"])]}})


def notebook(lines):
    text = joined(lines)
    outputs = [{"name": "stderr", "output_type": "stream", "text": part.splitlines(True)}
               for part in (text[:-3], text[-3:])]
    return json.dumps({"cells": [{"cell_type": "code", "outputs": outputs, "source": ["run()"]}],
                       "nbformat": 4}, indent=1)


def boxed(lines):
    width = max(map(len, lines)) + 1
    return joined([f"╭{'─' * 20} Logs ─╮", *(f"│ {line:{width}}│" for line in lines), "╰──╯"])


def gcloud(lines):
    """Long messages are folded, and a request's entry has none."""
    entries = [{"insertId": "x", "logName": "projects/shop/logs/stderr", "textPayload": line,
                "resource": {"labels": {"pod_name": "api"}}, "timestamp": iso(time)}
               for time, line in newest_first(lines, 2)]
    entries.insert(2, {"httpRequest": {"status": 200}, "timestamp": iso(START)})
    return "$ gcloud logging read\n" + yaml.dump_all(entries, Dumper=yaml.CDumper,
                                                     explicit_start=True)


def in_threes(lines):
    """A collector may have made one message of several lines."""
    return ["\n".join(lines[start:start + 3]) for start in range(0, len(lines), 3)]


def journal_field(name, value):
    if "\n" not in value:
        return f"{name}={value}\n"
    size = struct.pack("<Q", len(value.encode())).decode(errors="surrogateescape")
    return f"{name}\n{size}{value}\n"


def journal_export(lines, more=""):
    return joined(f"__CURSOR=s=6f1c;i={epoch_ms(time):x};b=9a\n"
                  f"__REALTIME_TIMESTAMP={epoch_ms(time)}000\n_TRANSPORT=stdout\n"
                  f"{journal_field('MESSAGE', text)}{more}SYSLOG_IDENTIFIER=app\n"
                  for time, text in timed(in_threes(lines)))


def journal_verbose(lines):
    return joined(f"Wed {time:%F %T.%f} UTC [s=6f1c;i={epoch_ms(time):x};b=9a]\n    PRIORITY=6\n"
                  + "    MESSAGE=" + text.replace("\n", "\n" + " " * 12) + "\n    _COMM=app"
                  for time, text in newest_first(in_threes(lines)))


EXPORTS = {
    "gcloud-yaml": gcloud,
    "aws-yaml": lambda lines: yaml.dump(
        {"events": [{"timestamp": epoch_ms(time), "message": text}
                    for time, text in timed(in_threes(lines))]}, Dumper=yaml.CDumper),
    "aws-text-get": lambda lines: "b/3\tf/4\n" + joined(
        f"EVENTS\t{epoch_ms(START)}\t{text}\t{epoch_ms(time)}"
        for time, text in timed(in_threes(lines))),
    "aws-text-filter": lambda lines: joined(
        f"EVENTS\t{epoch_ms(time):056}\t{epoch_ms(START)}\tecs/a\t{line}\t{epoch_ms(time)}"
        for time, line in timed(lines)) + "SEARCHEDLOGSTREAMS\tecs/a\tTrue\n",
    "aws-text-query": lambda lines: "Complete\n" + joined(
        f"RESULTS\t@timestamp\t{time}\nRESULTS\t@message\t{text}\nRESULTS\t@ptr\tCmAK"
        for time, text in newest_first(in_threes(lines))) + "STATISTICS\t9.0\t3.0\t3.0\n",
    "journalctl-export": journal_export,
    "journalctl-verbose": journal_verbose,
    "gitlab": lambda lines: joined(f"{iso(time)} 01E {line}" for time, line in timed(lines)),
    "cloudwatch-csv": lambda lines: table(
        ["@timestamp", "@log", "@message", "@logStream"],
        [[str(time), "1:/ecs/app", line, "ecs/a"] for time, line in newest_first(lines, 3)]),
    "cloudwatch-events": lambda lines: "$ aws logs get-log-events\n" + json.dumps(
        {"events": [{"timestamp": epoch_ms(time), "message": line} for time, line in timed(lines)],
         "nextForwardToken": "f/1"}, indent=4),
    "cloudwatch-insights": lambda lines: json.dumps({"results": [
        [{"field": "@timestamp", "value": str(time)},
         {"field": "@message", "value": json.dumps({"log": line, "stream": "stderr"})}]
        for time, line in newest_first(lines)]}, indent=2),
    "datadog-csv": lambda lines: table(
        ["Date", "Host", "Service", "Content"],
        [[iso(time), "web-1", "api", line] for time, line in newest_first(lines)],
        quoting=csv.QUOTE_ALL),
    "datadog-api": lambda lines: json.dumps({"data": [
        {"attributes": {"tags": ["env:prod"], "message": line, "timestamp": iso(time)}, "id": "A"}
        for time, line in newest_first(lines)]}),
    "splunk-one-event": lambda lines: table(["_raw", "_time"], [["\n".join(lines), iso(START)]]),
    "splunk-json": lambda lines: json_lines(
        {"preview": False, "result": {"_raw": line, "_time": iso(time), "host": "web-1"}}
        for time, line in newest_first(lines)),
    "loki": loki,
    "elastic": lambda lines: json.dumps({"took": 3, "hits": {"hits": [
        {"_index": "logs", "_source": {"log": {"offset": 7}, "message": line,
                                       "host": {"name": "a"}, "@timestamp": iso(time)}}
        for time, line in newest_first(lines)]}}, indent="\t"),
    "kibana-csv": lambda lines: table(
        ["@timestamp", "kubernetes.pod.name", "error.message", "message"],
        [[f"May 1, 2024 @ {iso(time)[11:-1]}", "api", "-", line]
         for time, line in newest_first(lines)]),
    "gcp": lambda lines: json.dumps(
        [{"insertId": "x", "resource": {"labels": {"pod_name": "api"}}, "textPayload": line,
          "timestamp": iso(time)} for time, line in newest_first(lines, 2)], indent=2),
    "azure-unordered": lambda lines: json.dumps({"tables": [{
        "columns": [{"name": "LogMessage", "type": "dynamic"}, {"name": "TimeGenerated"}],
        "rows": sorted([line, iso(time)] for time, line in timed(lines))}]}, indent=1),
    "azure-csv": lambda lines: "\ufeff" + table(
        ["TimeGenerated [UTC]", "Log_s"],
        [[time.strftime("5/1/2024, %I:%M:%S.%f %p"), line] for time, line in newest_first(lines)]),
    "otlp": lambda lines: json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [
        {"timeUnixNano": f"{epoch_ms(time)}000000", "body": {"stringValue": line},
         "attributes": [{"key": "log.iostream", "value": {"stringValue": "stderr"}}]}
        for time, line in timed(lines)]}]}]}),
    "spreadsheet": lambda lines: "Logs of api\r\n\r\n" + table(
        ["Message", "Time"], [[line, iso(time)] for time, line in timed(lines)], delimiter=";"),
    "journalctl-r": lambda lines: joined(
        f"May 01 12:{n // 180:02}:{n // 3 % 60:02} web-1 app: {line}"
        for n, line in reversed(list(enumerate(lines)))),
    "journalctl-json-pretty": lambda lines: joined(
        json.dumps({"MESSAGE": line, "__REALTIME_TIMESTAMP": f"{epoch_ms(time)}000"},
                   indent="\t", separators=(",", " : ")) for time, line in timed(lines)),
    "containerd": lambda lines: joined(containerd(lines, 100)),
    "notebook": notebook,
    "box": boxed,
}


def essence(report):
    stacks = [[(frame.get("function"), frame.get("line")) for frame in thread.get("frames", [])]
              for thread in report.get("threads", [])]
    return report["source"]["format"], report.get("signal"), report["diagnosis"]["cause"], stacks


def by_file(reports):
    found = {}
    for report in reports:
        found.setdefault(report["source"]["path"].split("/")[-1], []).append(essence(report))
    return found


def explain(text):
    return explain_reports("-", input=text.encode(errors="surrogateescape"))


def top_functions(text):
    [report] = explain(text)
    return functions(failing_thread(report))[:3]


@pytest.fixture(scope="module")
def bare():
    return by_file(explain_reports(*SAMPLES))


@pytest.mark.parametrize("export", EXPORTS)
def test_export_changes_nothing(export, bare, tmp_path):
    for sample in SAMPLES:
        (tmp_path / sample.name).write_text(EXPORTS[export](sample.read_text().splitlines()),
                                            errors="surrogateescape")
    assert by_file(explain_reports(tmp_path)) == bare


def test_report_gives_the_line_and_the_time_of_its_record():
    text = EXPORTS["gcp"](CRASH)
    [report] = explain(text)
    assert CRASH[1][:20] in "".join(text.splitlines()[report["source"]["line"] - 1:][:8])
    assert report["time"].startswith("2025-03-04") or report["time"] == iso(START)


def test_writers_of_one_table_are_kept_apart():
    rows = [[iso(time), host, text] for time, line in newest_first(CRASH)
            for host, text in [("a", line), ("b", "    @ 0x401000 intruder")]]
    assert top_functions(table(["time", "host", "what it said"], rows)) == CRASH_FUNCTIONS


def test_export_larger_than_a_batch_is_reversed_whole():
    crashes = [line for n in range(40) for line in ["served " * 400] * 60 + [
        line.replace("7011", str(1000 + n)) for line in CRASH]]
    reports = explain(EXPORTS["datadog-csv"](crashes))
    assert [(report["process"]["pid"], functions(failing_thread(report))[:3])
            for report in reports] == [(1000 + n, CRASH_FUNCTIONS) for n in range(40)]


@pytest.mark.parametrize("order", [1, -1])
def test_order_within_one_second_is_that_in_which_the_stack_reads(order):
    text = joined(f"May 01 12:00:00 web-1 app: {line}" for line in CRASH[::order])
    assert top_functions(text) == CRASH_FUNCTIONS


def thread_dump():
    """Its stacks are of one depth, so upside down they are as long as before."""
    for number, (name, wanted) in enumerate([("pay", 2), ("refund", 1), ("audit", 9)], 1):
        yield (f'"{name}" #{number} prio=5 os_prio=0 cpu=1.28ms elapsed=1.44s tid=0x7fc6{number} '
               f"nid=0x{number} waiting for monitor entry [0x7f]")
        yield "   java.lang.Thread.State: BLOCKED (on object monitor)"
        yield f"\tat shop.Till.{name}(Till.java:9)"
        yield f"\t- waiting to lock <0x{wanted}> (a java.lang.Object)"
        yield f"\t- locked <0x{number}> (a java.lang.Object)"
        yield "\tat shop.Till.serve(Till.java:4)"
        yield "\tat java.lang.Thread.run(Thread.java:840)"


@pytest.mark.parametrize("order", [1, -1])
def test_thread_dump_within_one_second_is_read_the_right_way_up(order):
    lines = [f"Mar  4 09:00:01 n7 java[9]: {line}" for line in thread_dump()][::order]
    [report] = explain(joined(lines))
    assert [(thread["name"], functions(thread)[0]) for thread in report["threads"]] == [
        (name, f"shop.Till.{name}") for name in ("pay", "refund", "audit")]


def test_headings_may_have_quotes():
    rows = [["a", line, iso(time)] for time, line in newest_first(CRASH)]
    text = table(['labels."k8s-pod/app"', "textPayload", "timestamp"], rows)
    assert top_functions(text) == CRASH_FUNCTIONS


def test_excerpts_pasted_newest_first_are_not_reversed():
    text = joined(f"2024-05-0{day} 12:00:00 {line}" for day in (5, 4, 3, 2) for line in CRASH)
    assert [functions(failing_thread(report))[:3] for report in explain(text)] == [
        CRASH_FUNCTIONS] * 4


def test_plain_crash_after_a_document_and_after_damage():
    document = EXPORTS["gcp"](["starting", "ready", "busy"])
    assert top_functions(document + "\n" + joined(CRASH)) == CRASH_FUNCTIONS
    assert top_functions(document[:-40] + "\n" + joined(CRASH)) == CRASH_FUNCTIONS


def test_document_that_is_cut_short_gives_what_it_has():
    assert top_functions(EXPORTS["cloudwatch-events"](CRASH)[:-150]) == CRASH_FUNCTIONS


def test_record_with_bytes_that_are_not_utf_8():
    [report] = explain('{"log":"app: caf\udce9.c:7: main: Assertion `ok\' failed.\\n"}\n')
    assert r"app: caf\xe9.c:7" in report["messages"][0]["text"]


def test_stack_in_a_field_of_its_own():
    record = {"msg": "worker died", "time": iso(START), "stderr": joined(CRASH)}
    assert top_functions(json_lines([record])) == CRASH_FUNCTIONS


@pytest.mark.parametrize("split", [docker, lambda lines: joined(containerd(lines, 16384))])
def test_own_report_that_a_runtime_split(split):
    frames = [f"#{n} 0x{0x401000 + n:x} in step{n} () at a.c:{n + 1}" for n in range(900)]
    saved = inquest("explain", "--format=json", "-", input=joined(frames)).stdout
    assert len(saved) > 5 * 16384
    assert explain(split(["ready", saved.strip(), "bye"])) == parse_reports(saved)


@pytest.mark.parametrize("split", [docker, lambda lines: joined(containerd(lines, 16384)),
                                   lambda lines: joined(containerd(lines, 8192))])
@pytest.mark.parametrize("before_split", [3, 12, 25])
@pytest.mark.parametrize("pieces_before", [1, 3])
def test_marker_across_a_split(split, before_split, pieces_before):
    words = "free(): double free detected in tcache 2"
    progress = '."' * 40 + "." * (16384 * pieces_before - before_split - 81)
    [report] = explain(split(["ready", f"{progress} {words}", "bye"]))
    assert report["messages"][-1]["text"] == words


def test_core_in_the_journal_is_passed_over():
    core = journal_field("COREDUMP", "\nMESSAGE=free(): invalid pointer\n\n" * 40000)
    text = journal_export(["ready"] * 99) + journal_export(["stored"], core)
    assert top_functions(text + journal_export(CRASH)) == CRASH_FUNCTIONS


def test_text_that_only_begins_like_yaml():
    assert top_functions("---\ndate: 2024-05-01 12:00:00\ntext: It fails\n---\n"
                         + joined(CRASH)) == CRASH_FUNCTIONS


def test_crash_that_is_sound_yaml_after_a_banner():
    text = joined(["---", f"time: {iso(START)}", "message: starting",
                   "Fatal Python error: Segmentation fault", "",
                   "Current thread 0x00007f00 (most recent call first):",
                   '  File "feed.py", line 3 in collate'])
    assert top_functions(text) == ["collate"]


STREAMS = {
    "containerd": lambda error, line: f"{iso(START)} {'stderr' if error else 'stdout'} F {line}",
    "docker": lambda error, line: json.dumps(
        {"log": line + "\n", "stream": "stderr" if error else "stdout", "time": iso(START)}),
    "gitlab": lambda error, line: f"{iso(START)} 01{'E' if error else 'O'} {line}",
    "teamcity": lambda error, line: f"[12:00:00]{'W' if error else ' '}:\t [Step 1/2] {line}",
}


@pytest.mark.parametrize("tag", STREAMS)
@pytest.mark.parametrize("change", [3, 5])
def test_crash_that_goes_on_in_the_other_stream(tag, change):
    text = joined(STREAMS[tag](n < change, line) for n, line in enumerate(CRASH))
    assert essence(*explain(text)) == essence(*explain(joined(CRASH)))


@pytest.mark.parametrize("tag", STREAMS)
def test_other_stream_within_a_crash_is_noise(tag):
    noise = [STREAMS[tag](False, text) for text in ["    @ 0x401000 intruder", *["served"] * 30]]
    text = joined(each for line in CRASH for each in [*noise, STREAMS[tag](True, line)])
    assert top_functions(text) == CRASH_FUNCTIONS


HEALTHY = ["Full thread dump OpenJDK 64-Bit Server VM (17.0.9+9 mixed mode):", ""] + [
    line for n in range(1, 9) for line in [
        f'"pool-{"w" * n}" #{n} prio=5 os_prio=0 cpu={n}.12ms elapsed=1.86s '
        f"tid=0x00007fdb3807fc{n}0 nid=0x166{n} in Object.wait() [0x00007fdb3cdb0000]",
        "   java.lang.Thread.State: RUNNABLE",
        f"\tat org.example.shop.orders.fulfilment.warehouse.Picker{'s' * n}.run(Picker.java:{n})",
        ""]]


@pytest.mark.parametrize("column", [72, 80, 100])
@pytest.mark.parametrize("tabs", [str, str.expandtabs])
def test_lines_cut_at_a_column_are_joined(column, tabs):
    [report] = explain(joined(piece for line in HEALTHY for piece in pieces(tabs(line), column)))
    assert essence(report) == essence(explain(joined(HEALTHY))[0])
    assert report["diagnosis"]["title"] == "No deadlock found"


@pytest.mark.parametrize("cut", [lambda line: textwrap.wrap(line, 80) or [""],
                                 lambda line: [line[:80]]])
def test_lines_that_cannot_be_restored_give_no_all_clear(cut):
    [report] = explain(joined(piece for line in HEALTHY for piece in cut(line)))
    assert report["source"]["truncated"] and "wrapped" in " ".join(report["notes"])
    assert "No deadlock" not in report["diagnosis"]["title"]


def test_lines_that_are_merely_of_one_length_are_not_taken_for_wrapped():
    assert [report["source"]["path"] for report in explain_reports(*SAMPLES)
            if "wrapped" in " ".join(report.get("notes", []))] == []


PYTHON = ["Fatal Python error: Segmentation fault", "",
          "Current thread 0x00007f00 (most recent call first):", '  File "a.py", line 3 in cut',
          '  File "a.py", line 9 in main']


def test_lines_that_begin_with_long_words_are_not_taken_for_wrapped():
    folders = ["maps/coast", "maps/rivers/north", "tiles", "tiles/zoomed/out", "index/by-name",
               "index/by-the-date", "queue/later", "queue/at-once/mail", "old"]
    lines = [f"/var/lib/planner/cache/{folder}: looked at, and found {'so ' * (n % 3)}little new"
             for n, folder in enumerate(folders)]
    lines.insert(3, "/var/lib/planner/cache: ".ljust(80, "."))
    [report] = explain(joined([*lines, "", *PYTHON]))
    assert "wrapped" not in " ".join(report.get("notes", []))


@pytest.mark.parametrize("prefix, pid", [
    ("(Tiler pid=5120, ip=192.0.2.14) ", 5120),
    ("May  1 12:00:00 web-1 python3[812]: ", 812),
    ("May  1 12:00:00 web-1 start.sh[812]: ", None),
    ("May  1 12:00:00 web-1 dockerd[812]: ", None),
    ("2024-05-01T12:00:00Z app[web.1]: ", None),
    ("worker[3]: ", None),
])
def test_pid_in_the_prefix(prefix, pid):
    [report] = explain(joined(prefix + line for line in PYTHON))
    assert report.get("process", {}).get("pid") == pid


def test_pid_of_a_debugger_is_not_the_program_s():
    [report] = explain(joined(f"May  1 12:00:00 web-1 gdb[812]: #{n} 0x401000 in f{n} () at a.c:1"
                              for n in range(3)))
    assert "pid" not in report.get("process", {})
