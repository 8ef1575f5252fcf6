"""Native frames' arguments, held against gdb's, and the way that a bad pointer came."""

import re
import subprocess

import pytest

from processes import wait_until_asleep
from support import (PROGRAMS, attach_report, execute, explain_reports, failing_thread, run_reports,
                     started, wait_until_ready)

BUILDS = {"gcc -O2": ["gcc", "-O2"], "clang -O2": ["clang", "-O2"]}
MORE_BUILDS = {"gcc -O0": ["gcc", "-O0"], "clang -O0": ["clang", "-O0"],
               "gcc -O3 DWARF 4": ["gcc", "-O3", "-gdwarf-4"],
               "gcc -Os -fno-plt": ["gcc", "-Os", "-fno-plt", "-fPIC"],
               "gcc -O2 split": ["gcc", "-O2", "-gsplit-dwarf"]}


def builds(usual, more):
    return [*(pytest.param(command, id=name) for name, command in usual.items()),
            *(pytest.param(command, id=name, marks=pytest.mark.slow)
              for name, command in more.items())]


def build(folder, source, command):
    compiler, *flags = command
    if source.endswith(".cpp"):
        compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
        flags.append("-std=c++17")
    subprocess.run([compiler, "-g", *flags, "-o", "program", PROGRAMS / "variables" / source],
                   cwd=folder, check=True)
    return folder / "program"


@pytest.fixture(scope="module", params=builds(BUILDS, MORE_BUILDS))
def pointers(request, tmp_path_factory):
    return build(tmp_path_factory.mktemp("pointers"), "pointers.c", request.param)


@pytest.fixture(scope="module", params=builds(
    BUILDS, {**MORE_BUILDS, "libc++": ["clang", "-O2", "-stdlib=libc++"]}))
def arguments(request, tmp_path_factory):
    return build(tmp_path_factory.mktemp("arguments"), "arguments.cpp", request.param)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return build(tmp_path_factory.mktemp("plain"), "arguments.cpp", ["gcc", "-O0"])


def crash(folder, *command, flags=()):
    _, [report] = run_reports(command, folder, *flags)
    return report


def values(thread):
    return {(frame["function"].split("::")[-1], name): value for frame in thread["frames"]
            for name, value in frame.get("arguments", {}).items()}


@pytest.mark.parametrize("way, name, field, origin", [
    ("result", "tariff", "percent", ("result", "result", "find_rate")),
    ("member", "ledger->today.rate", "percent", ("member", "memory", "ledger->today.rate")),
    ("global", "tariff", "percent", ("global", "memory", "fallback")),
    ("element", "ledger->entries", None, ("element", "memory", "ledger->entries")),
    ("callback", "ledger->round", None, ("callback", "memory", "ledger->round")),
])
def test_a_null_pointer_is_named_and_followed(pointers, tmp_path, way, name, field, origin):
    report = crash(tmp_path, pointers, way)
    pointer = report["fault"]["pointer"]
    last = pointer["trail"][-1]
    assert (pointer.get("name"), pointer.get("field"), pointer["basis"]) == (name, field, "read")
    assert (last["function"], last["provenance"], last["source"]) == origin
    assert re.match(f"`{name}`( in \\w+)? is null", report["diagnosis"]["evidence"][0])
    assert origin[2] in report["diagnosis"]["next_steps"][0]


def test_a_pointer_is_followed_out_of_libc(pointers, tmp_path):
    evidence = crash(tmp_path, pointers, "library")["diagnosis"]["evidence"]
    assert any(line.startswith("library got it from getenv at pointers.c") for line in evidence)


@pytest.mark.parametrize("way", ["either", "overwritten"])
def test_no_call_is_blamed_where_another_may_have_given_the_pointer(pointers, tmp_path, way):
    report = crash(tmp_path, pointers, way)
    assert report["fault"]["pointer"]["name"] == "tariff"
    assert "_rate" not in str(report["diagnosis"])


def test_a_sound_pointer_is_not_blamed_for_its_index(pointers, tmp_path):
    evidence = crash(tmp_path, pointers, "index")["diagnosis"]["evidence"][0]
    assert re.match("`ledger->entries`( points at valid memory|, with an index)", evidence)


def gdb_values(program):
    """What gdb shows of each argument, as inquest would write it."""
    text = execute(["gdb", "-q", "-batch", "-nx", "-ex", "set print entry-values no",
                    "-ex", "set print frame-arguments scalars", "-ex", "set width 0",
                    "-ex", "run", "-ex", "bt", program]).stdout
    found = {}
    for function, listed in re.findall(r"^#\d+ .*?(\w+) \((.*)\) at ", text, re.MULTILINE):
        for name, value in re.findall(r'(\w+)=((?:"(?:\\.|[^"])*"|[^,])*)', listed):
            found[function, name] = re.sub(r"""^0x\w+ (?=")|^\d+ (?='\w')| '\\\d+'$""", "", value)
    return found


def test_arguments_are_those_that_gdb_shows(arguments, tmp_path):
    ours, theirs = values(failing_thread(crash(tmp_path, arguments))), gdb_values(arguments)
    assert "hunter2" not in ours.pop(("texts", "password"), "")
    assert ours.pop(("texts", "label"), '"north face"') == '"north face"'
    assert ours.pop(("count", "genre")) == '"travel-guides-of-the-alps"'
    assert float(ours.pop(("numbers", "share"), 0.1)) == 0.1
    assert ours == {key: theirs.get(key) for key in ours}
    scalars = {key for key, value in theirs.items()
               if re.fullmatch(r"-?\d+|[A-Z]+|true", value)}
    assert scalars <= set(ours) and len(ours) >= 6


def test_a_smart_pointer_is_named_as_its_member(arguments, tmp_path):
    pointer = crash(tmp_path, arguments)["fault"]["pointer"]
    assert (pointer["name"], pointer["field"]) == ("this->catalogue_", "entries")


def test_no_locals_keeps_only_the_names(plain, tmp_path):
    report = crash(tmp_path, plain, flags=["--no-locals"])
    assert not values(failing_thread(report))
    assert report["fault"]["pointer"]["name"] == "this->catalogue_"


def test_a_core_has_the_same_values(plain, tmp_path):
    live = crash(tmp_path, plain)
    execute(["gdb", "-q", "-batch", "-nx", "-ex", "run", "-ex", f"gcore {tmp_path}/core", plain])
    [core] = explain_reports(tmp_path / "core")
    assert values(failing_thread(core)) == values(failing_thread(live))
    assert ("texts", "bytes") not in values(failing_thread(core))
    assert core["fault"]["pointer"] == live["fault"]["pointer"]


def test_a_living_process_has_arguments(plain):
    with started([plain, "wait"]) as process:
        wait_until_ready(process)
        wait_until_asleep(process.pid)
        found = values(attach_report(process.pid)["threads"][0])
    assert (found["numbers", "depth"], found["numbers", "season"]) == ("-6", "WINTER")
