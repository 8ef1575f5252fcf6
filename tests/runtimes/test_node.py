"""JavaScript's frames in each of V8's tiers, with the Node.js that NODE names."""

import json
import subprocess

import pytest

from scripting import assert_survives_damage, running, stack_of, stop_in_empty_frame
from stack_oracle import check_samples, check_stops, marked_line
from support import (PROGRAMS, attach_report, compile_program, execute, explain_reports,
                     failing_thread, functions, in_order, inquest, missing, run_reports, started)
from waiting import report_when

BUSY, SCENES = (PROGRAMS / "node" / name for name in ("busy.js", "scenes.js"))
TIERS = {
    "interpreter": ["--no-sparkplug", "--no-maglev", "--no-opt"],
    "baseline": ["--always-sparkplug", "--no-maglev", "--no-opt"],
    "maglev": ["--maglev", "--no-opt"],
    "turbofan": ["--no-maglev"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    compile_program("node/addon.c", folder / "addon.node", "-shared", "-fPIC", "-w")
    return folder


def version_of(node):
    return execute([node, "-p", "process.versions.node"]).stdout.strip()


@pytest.fixture(scope="module", params=TIERS)
def tier(request, node):
    if request.param == "maglev" and version_of(node).startswith("20."):
        pytest.skip("this Node.js has no Maglev")
    return request.param


def busy(node, tier, mode):
    return started([node, "--no-concurrent-recompilation", *TIERS[tier], BUSY, mode],
                   stdin=subprocess.PIPE)


def own_stack(line):
    return [tuple(call) for call in json.loads(line)]


def busy_stack(report):
    return [(function, line) for function, file, line
            in stack_of(report["threads"][0], "javascript") if file == str(BUSY)]


@pytest.mark.parametrize("stops", [8, pytest.param(300, marks=pytest.mark.slow)])
def test_stack_equals_v8s_own_at_random_points(node, tier, stops):
    frames = []

    def read(report):
        frames.extend(frame for frame in report["threads"][0]["frames"]
                      if frame.get("file") == str(BUSY))
        return busy_stack(report)

    with busy(node, tier, "stops") as process:
        check_stops(process, stops, own_stack, read)
    assert any("compiled" in frame for frame in frames) == (tier != "interpreter")


def sampled_stack(report):
    stack = [call for call in busy_stack(report) if call[0] != "report"]
    # The actions have no names, and print no stack to hold them against.
    return stack[1:] if len(stack) > 1 and stack[1][0] == "probe" else stack


@pytest.mark.parametrize("samples", [6, pytest.param(300, marks=pytest.mark.slow)])
def test_no_call_is_invented_at_any_instruction(node, tier, samples):
    with busy(node, tier, "samples") as process:
        check_samples(process, samples, own_stack, sampled_stack)


@pytest.mark.slow
def test_nor_in_a_frame_that_still_holds_an_earlier_call(node):
    with busy(node, "baseline", "samples") as process:
        check_samples(process, 100, own_stack, sampled_stack, stop=stop_in_empty_frame)


def assert_mixed_stack(report):
    thread = failing_thread(report)
    assert "instructions" not in {frame["found_by"] for frame in thread["frames"]}
    assert in_order(["addon_crash", "inner", "addon_call_back", "outer"], functions(thread))
    assert stack_of(thread, "javascript")[:2] == [
        (name, str(SCENES), marked_line(SCENES, name)) for name in ("inner", "outer")]
    assert report["diagnosis"]["cause"] == "null-dereference"


@pytest.mark.parametrize("scene", ["crash", "worker"])
def test_frames_interleave_with_an_addons(node, folder, scene):
    _, [report] = run_reports([node, SCENES, scene], folder)
    assert_mixed_stack(report)
    assert (failing_thread(report)["id"] == report["process"]["pid"]) == (scene == "crash")
    assert {"name": "node", "version": version_of(node)} in report["runtimes"]


def test_core_file(node, folder):
    execute([node, SCENES, "crash"], cwd=folder, cores=True)
    [core] = list(folder.glob("core*")) or missing("core files in the working directory")
    [report] = explain_reports(core)
    core.unlink()
    assert_mixed_stack(report)


def test_exhausted_heap_names_the_limit_and_the_allocation(node, folder):
    _, [report] = run_reports([node, SCENES, "hoard"], folder,
                              env={"NODE_OPTIONS": "--max-old-space-size=16"})
    diagnosis = report["diagnosis"]
    assert (diagnosis["cause"], diagnosis["confidence"]) == ("out-of-memory", "certain")
    assert "hoard" in diagnosis["title"] and "16 MB" in diagnosis["summary"]
    assert ("hoard", str(SCENES), marked_line(SCENES, "hoard")) in stack_of(
        failing_thread(report), "javascript")


def test_another_abort_is_no_exhausted_heap(node, folder):
    _, [report] = run_reports([node, "--max-old-space-size=16", SCENES, "abort"], folder)
    assert report["diagnosis"]["cause"] == "abort"
    assert report["diagnosis"]["title"] == "Abort in abort"
    assert report["diagnosis"].get("culprit") != "Node.js"


@pytest.mark.parametrize("rounds", [20, pytest.param(2000, marks=pytest.mark.slow)])
def test_damaged_memory_is_read_safely(node, tier, rounds):
    with busy(node, tier, "stops") as process:
        process.stdout.readline()
        assert_survives_damage(process.pid, 0, rounds)


def test_spinning_regular_expression_is_shown(node, folder):
    with running([node, SCENES, "regexp"], folder) as process:
        report_when(process.pid, lambda report: "RegExp" in functions(report["threads"][0]))
        text = inquest("attach", process.pid).stdout
        private = attach_report(process.pid, "--no-locals")
    assert r"/^(\w+\s?)+$/" in text and f"scenes.js:{marked_line(SCENES, 'validate')}" in text
    assert not any("arguments" in frame for frame in private["threads"][0]["frames"])
    assert "matching" in [frame.get("part") for frame in private["threads"][0]["frames"]]


@pytest.mark.parametrize("scene, call, title", [
    ("blocked", "futex", "Event loop blocked in load"), ("idle", "epoll", "Idle in ")])
def test_a_server_that_waits_in_javascript_is_not_idle(node, folder, scene, call, title):
    def has_settled(report):
        thread = report["threads"][0]
        return (call in thread.get("system_call", {}).get("name", "")
                and not any(other["state"] == "running" for other in report["threads"]))

    with running([node, SCENES, scene], folder) as process:
        report_when(process.pid, has_settled)
        report = attach_report(process.pid)
    assert report["diagnosis"]["title"].startswith(title)
    assert report["kind"] == "dump"
