"""The user's code first: titles, folds, commands, inputs and next steps."""

import random
import re

import pytest

from reports import crash, explained, frame, libc, lines, snapshot
from support import inquest

SITE = "/venv/lib/python3.12/site-packages"
INTERPRETER = frame("_PyEval_EvalFrameDefault", "/usr/bin/python3.12")


def python(function, file="/app/features.py", line=6, **fields):
    return {"function": function, "language": "python", "file": file, "line": line, **fields}


def installed(package, function, **fields):
    return python(function, f"{SITE}/{package}/core.py", **fields)


def numpy(function):
    return frame(function, f"{SITE}/numpy/_core/_multiarray_umath.so")


def shown(report, *flags):
    return inquest("explain", *flags, "-", input=lines([report])).stdout


def steps(report):
    return " ".join(explained(report)[0]["diagnosis"].get("next_steps", []))


UNDER_PYTEST = crash(
    numpy("pairwise_sum"), INTERPRETER, installed("numpy", "_sum", source_line="return umr_sum(a)"),
    python("window_total", source_line="return windows.sum()"),
    *[installed("pluggy", f"hook_{number}") for number in range(60)])


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_a_librarys_crash_is_told_from_the_users_call(form):
    text = shown(UNDER_PYTEST, "--format", form).replace("&#39;", "'")
    parts = ["in numpy's pairwise_sum, under window_total, features.py:6",
             "Check what window_total passes to numpy at features.py:6.", "Stack, innermost first",
             "return windows.sum()", "60 frames of pluggy"]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert "umr_sum" not in text


def test_the_users_frame_is_never_shortened_away():
    callers = [python(f"step_{number}") for number in range(100)]
    inside = [installed("orm", f"query_{number}") for number in range(100)]
    text = shown(snapshot({"id": 1, "frames": [*inside, python("load_order"), *callers]},
                          {"id": 2, "frames": [python("other")]}))
    assert all(name in text for name in ["query_0 ", "query_99 ", "load_order ", "step_99 "])
    assert "95 frames of orm" in text


def test_every_frame_has_a_row_or_is_counted():
    chance = random.Random(1)
    kinds = [python, frame, numpy, lambda name: installed("flask", name),
             lambda name: python(name, "/usr/lib/python3.12/queue.py"),
             lambda name: libc(name)[0], lambda name: frame(name, "/usr/bin/python3.12")]
    stacks = [[kind(f"f{number}") for number, kind in enumerate(
        chance.choices(kinds, [chance.random() ** 3 for _ in kinds], k=chance.randint(1, 90)))]
              for _ in range(200)]
    waiting = {"system_call": {"name": "futex"}}
    reports = [crash(*frames) if number % 2 else snapshot({"id": 1, "frames": frames, **waiting})
               for number, frames in enumerate(stacks)]
    text = inquest("explain", "-", input=lines(reports)).stdout
    for frames, report in zip(stacks, re.split(r"(?m)^(?:CRASH|HANG|SNAPSHOT)", text)[1:],
                              strict=True):
        marks = " ".join(re.findall(r"(?m)^ +… .*", report))
        counted = sum(map(int, re.findall(r"(\d+) (?:frame|more frame|between)", marks)))
        assert len(re.findall(r"(?m)^  (?:Python|native)  f\d", report)) + counted == len(frames)


@pytest.mark.parametrize("unclear, row", [
    ({"module": "/app/libcodec.so", "address": "0x7f10"}, "0x7f10 in libcodec.so"),
    (python("loads", "/app/billing/__init__.py"), " billing/__init__.py:6"),
    (frame("parse", file="/app/reader/src/lib.rs", line=3), " reader/src/lib.rs:3")])
def test_a_row_says_where_its_frame_is(unclear, row):
    assert row in shown(crash("top", unclear))


@pytest.mark.parametrize("command, subject", [
    (["/usr/bin/java", "-Xmx2g", "-cp", "lib/a.jar:" * 9, "com.acme.Importer", "orders.csv"],
     "java … com.acme.Importer orders.csv"),
    (["java", *["-Dsome.property=1"] * 5, "-jar", "/app/shop.jar"], "java … -jar shop.jar"),
    (["python3", "-X", "faulthandler", "-u", "/srv/" + "release/" * 8 + "train.py", "--fast"],
     "python3 … …/train.py --fast"),
    (["python3", "-m", "pytest", "tests/test_a.py", "x" * 70],
     "python3 -m pytest tests/test_a.py …"),
    (["puma 5.6.5 (tcp://0.0.0.0:9292) [shop]"], "puma 5.6.5 (tcp://0.0.0.0:9292) [shop]"),
    (["nginx: master process /usr/sbin/nginx"], "nginx: master process /usr/sbin/nginx"),
    (["/usr/sbin/sshd -D -f /etc/sshd.conf"], "sshd -D -f /etc/sshd.conf"),
    (["/opt/My Tools/tiler", "a b.png"], "tiler 'a b.png'")])
def test_a_command_keeps_what_tells_it_apart(command, subject):
    text = shown(crash("top", process={"command": command, "directory": "/app"}))
    assert text.splitlines()[0] == f"CRASH  {subject}, SIGSEGV"


def with_files(*files):
    return {"open_files": [{"descriptor": number, "path": path, "mode": mode, "size": 9}
                           for number, (path, mode) in enumerate(files, 3)]}


@pytest.mark.parametrize("path, mode, is_input", [
    ("/data/a.csv", "read", True), ("/data/shop.db", "read-write", True),
    ("/data/access.log", "read", True), ("/data/app.log", "append", False),
    ("/data/app.log", "read-write", False), ("/data/result.csv", "write", False),
    ("/opt/lib/libz.so.1", "read", False), ("/opt/dotnet/System.Linq.dll", "read", False),
    (f"{SITE}/certifi/cacert.pem", "read", False), ("/dev/shm/psm_1f", "read", False),
    ("/tmp/#4711 (deleted)", "read-write", False)])
def test_working_on_lists_inputs_only(path, mode, is_input):
    report = crash("top", process=with_files((path, mode)))
    assert (path in shown(report)) == is_input
    assert path in shown(report, "--full")


def test_redirected_output_is_no_input():
    process = {"open_files": [{"descriptor": number, "path": "/data/all", "mode": "read-write"}
                              for number in [1, 5]]}
    assert "Working on" not in shown(crash("top", process=process))


@pytest.mark.parametrize("arguments, suggested", [({"job": "'/data/1.bin'"}, ["1"]), ({}, [])])
def test_another_threads_input_is_not_suggested(arguments, suggested):
    files = with_files(("/data/1.bin", "read"), ("/data/11.bin", "read"))
    report = crash("top", python("convert", arguments=arguments), process=files)
    report["threads"].append({"id": 8, "frames": [python("convert")]})
    assert re.findall(r"/data/(\d+)", steps(report)) == suggested


def test_no_step_points_into_a_library():
    inside = {**numpy("pairwise_sum"), "file": "loops.c", "line": 9}
    assert "loops.c" not in steps(crash(inside, installed("numpy", "_sum")))
    assert "loops.c:9" in steps(crash({**inside, "module": "/app/libapp.so"}))


def test_no_caller_is_blamed_for_an_illegal_instruction():
    assert "passes" not in steps({**UNDER_PYTEST, "signal": {"name": "SIGILL"}})


@pytest.mark.parametrize("packages, named", [
    (["numpy"], True), (["flask"], False), (["numpy", "numpy"], False)])
def test_a_librarys_own_thread_leads_to_its_one_caller(packages, named):
    report = crash(numpy("pairwise_sum"), *libc("start_thread"))
    report["threads"] += [{"id": number, "frames": [installed(package, "call"), python("total")]}
                          for number, package in enumerate(packages, 8)]
    assert ("what total passes to numpy" in steps(report)) == named
    assert "Python  total" in shown(report)


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_merged_threads_keep_their_own_arguments(form):
    threads = [{"id": 100 + number, "frames": [
        python("handle", arguments={"path": f"orders/{number}.csv", "retries": "3"}),
        python("serve", arguments={"slot": f"slot-{number}"})]} for number in range(85)]
    threads[0]["frames"][0]["function"] = "reject"
    text = shown(snapshot(*threads), "--format", form)
    rows = [line for line in text.splitlines() if "retries=3" in line and "handle" in line]
    assert rows and not any("orders/" in row.partition("</li>")[0] for row in rows)
    listed = re.findall(r"thread 1(\d\d)\D+handle\(path=orders/(\d+).csv\) under serve", text)
    assert {(int(thread), int(order)) for thread, order in listed} == {
        (number, number) for number in range(1, 85 if form == "html" else 4)}


@pytest.mark.parametrize("form", ["text", "html"])
def test_threads_that_differ_only_in_collapsed_interpreter_frames_are_merged(form):
    def thread(number, line=12):
        def cpython(*functions):
            return [frame(function, "/usr/bin/python3.11") for function in functions]

        cold = cpython("cfunction_vectorcall_O", "PyObject_Vectorcall") * (number % 3 == 0)
        return {"id": 100 + number, "system_call": {"name": "clock_nanosleep"}, "frames": [
            frame("clock_nanosleep", "/lib/libc.so.6"), *cpython("time_sleep"), *cold,
            python("handle", line=line, arguments={"path": f"{number}.csv", "retries": "3"}),
            *cold, python("serve", arguments={"port": "80"}), *cpython("thread_run")]}

    main = {"id": 1, "frames": [python("main")]}
    report = snapshot(main, *map(thread, range(9)), thread(9, line=13), thread(10, line=13))
    text = shown(report, "--format", form)
    assert "9 threads: 100, 101, 102" in text and "2 threads: 109, 110" in text
    assert "retries=3" in text and "port=80" in text
    listed = re.findall(r"thread 1(\d\d)\D+handle\(path=(\d+).csv\)(?! under)", text)
    assert len(listed) >= 5 and all(int(thread) == int(path) for thread, path in listed)
    assert "6 threads: 101, 102, 104" in shown(report, "--format", form, "--full")


def test_missing_symbols_get_one_note():
    frames = [{"module": f"/gone/lib{name}.so", "module_offset": "0x10"} for name in "abde"]
    [note] = explained(crash(*frames))[0]["notes"]
    assert "liba.so, libb.so, libd.so and 1 more" in note
