"""Native stacks and the facts of a fault, from real crashes under `inquest run`."""

import os
import subprocess
from pathlib import Path

import pytest

from support import compile_program, failing_thread, functions, in_order, run_reports

TEXT = "0x6867666564636261"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder, built = tmp_path_factory.mktemp("stacks"), {}

    def program(source, *flags):
        if (source, flags) not in built:
            built[source, flags] = compile_program(
                f"capture/{source}", folder / f"program{len(built)}", "-w", *flags)
        return built[source, flags]
    return program


@pytest.fixture
def crash(build, tmp_path):
    def report_of(scenario, *flags, source="faults.c"):
        _, [report] = run_reports([build(source, *flags), scenario], tmp_path)
        return report
    return report_of


def stack(report):
    return functions(failing_thread(report))


@pytest.mark.parametrize("scenario, signal, fault", [
    ("null_read", "SIGSEGV", {"access": "read", "address": "0x8", "size": 4,
                              "base_register": "rdi", "base_value": "0x0", "unmapped": True}),
    ("null_string", "SIGSEGV", {"access": "read", "address": "0x0"}),
    ("null_call", "SIGSEGV", {"access": "execute", "address": "0x0"}),
    ("text_as_pointer", "SIGSEGV", {"access": "write", "address": TEXT, "base_register": "rdi"}),
    ("text_as_function", "SIGSEGV", {"access": "execute", "address": TEXT}),
    ("read_only", "SIGSEGV", {"access": "write"}),
    ("past_end_of_file", "SIGBUS", {"access": "write"}),
    ("trap", "SIGILL", {"instruction": "ud2", "bytes": "0f0b"}),
])
def test_the_instruction_is_decoded(crash, scenario, signal, fault):
    report = crash(scenario)
    assert report["signal"]["name"] == signal
    assert fault.items() <= report["fault"].items()
    assert in_order([scenario, "main", "_start"], stack(report))


def test_a_division_has_its_divisor(crash):
    assert crash("division")["fault"]["divisor"] in (0, "0x0")


def test_the_mapping_at_the_address_is_recorded(crash, tmp_path):
    assert crash("read_only")["fault"]["mapping"]["permissions"] == "r--p"
    assert crash("past_end_of_file")["fault"]["mapping"]["path"] == str(tmp_path / "empty.dat")


def test_a_call_through_null_keeps_its_caller(crash):
    assert stack(crash("null_call"))[:4] == [None, "call", "null_call", "main"]


def test_an_assertion_has_glibcs_message(crash):
    report = crash("assertion")
    assert "Assertion `zero == 1' failed." in report["messages"][0]["text"]
    assert report["signal"]["sender_pid"] == report["process"]["pid"]


def test_the_process_and_its_open_files_are_recorded(crash, build, tmp_path):
    process = crash("with_open_file")["process"]
    assert process["command"] == [str(build("faults.c")), "with_open_file"]
    assert process["directory"] == str(tmp_path)
    [file] = [file for file in process["open_files"] if file["path"].endswith("input.txt")]
    assert (file["mode"], file["offset"], file["size"]) == ("read-write", 4, 10)


@pytest.mark.parametrize("scenario, handler", [
    ("handler_exits", "exit_from_handler"),
    ("handler_faults", "fault_in_handler"),
    ("handler_aborts", "abort_from_handler"),
    ("handler_kills", "kill_from_handler"),
    ("handler_raises", None),
    ("survives_then_crashes", None),
    ("in_timer", None),
])
def test_the_fault_that_began_it_is_reported(crash, scenario, handler):
    report = crash(scenario)
    thread = failing_thread(report)
    assert report["signal"] == {"name": "SIGSEGV", "code": "SEGV_MAPERR", "address": "0x8"}
    assert stack(report)[:2] == ["load", "null_read"] and scenario in stack(report)
    assert thread["registers"]["rdi"] == "0x0"
    handlers = [frame.get("function") for frame in thread["frames"] if frame.get("handler")]
    assert handler in handlers if handler else not handlers


def test_a_fault_that_was_survived_is_no_crash(build, tmp_path):
    result, reports = run_reports([build("faults.c"), "survives_then_exits"], tmp_path)
    assert (result.returncode, reports) == (3, [])


def test_recursion_is_folded_and_the_outermost_frames_stay(crash):
    report = crash("overflow")
    thread = failing_thread(report)
    [recursion] = [frame["recursion"] for frame in thread["frames"] if "recursion" in frame]
    assert recursion["frames"] == 2 and recursion["times"] > 10_000
    assert len(thread["frames"]) < 12 and in_order(["overflow", "main"], stack(report))
    assert 0 < int(thread["stack_start"], 16) - int(report["fault"]["address"], 16) <= 4096


@pytest.mark.parametrize("flags", [
    ("-fno-stack-protector",),
    ("-fno-stack-protector", "-O0"),
    ("-fstack-protector-all",),
])
def test_a_scan_recovers_past_a_smashed_frame(crash, flags):
    thread = failing_thread(crash("smash", "-U_FORTIFY_SOURCE", *flags))
    names = functions(thread)
    assert thread["stack_damaged"]
    assert names[names.index("overrun"):][:3] == ["overrun", "smash", "main"]
    assert thread["frames"][names.index("smash")]["found_by"] == "scan"


def test_a_coroutines_stack_ends_cleanly(crash):
    report = crash("in_coroutine")
    assert stack(report)[:2] == ["load", "null_read"] and len(stack(report)) == 3
    assert "stack_damaged" not in failing_thread(report) and "notes" not in report


def test_a_flat_mapping_of_a_module_is_not_taken_for_it(crash):
    assert stack(crash("beside_own_file"))[:3] == ["load", "null_read", "beside_own_file"]


@pytest.mark.parametrize("flags", [
    ("-fno-asynchronous-unwind-tables", "-fno-omit-frame-pointer", "-g0"),
    ("-fno-asynchronous-unwind-tables",),
    ("-no-pie", "-Wl,-z,noseparate-code"),
])
def test_other_ways_of_building_unwind(crash, flags):
    assert stack(crash("null_read", *flags))[:3] == ["load", "null_read", "main"]


def test_an_entry_point_without_cfi_ends_the_stack(build, tmp_path):
    program = tmp_path / "faults"
    subprocess.run(["objcopy", "--remove-section=.eh_frame", "--remove-section=.eh_frame_hdr",
                    build("faults.c", "-O0"), program], check=True)
    _, [report] = run_reports([program, "null_read"], tmp_path)
    assert stack(report)[-1] == "_start" and "notes" not in report


def test_a_stripped_static_program_has_its_last_words(crash):
    assert "zero == 1" in crash("assertion", "-static", "-s")["diagnosis"]["summary"]


def test_a_static_program_unwinds(crash):
    assert stack(crash("handler_aborts", "-static"))[:3] == ["load", "null_read", "handler_aborts"]


@pytest.mark.parametrize("scenario, exception", [
    ("standard", {"type": "std::out_of_range", "message": "index 5"}),
    ("literal", {"type": "shop::Literal", "message": "the shelf is empty"}),
    ("member", {"type": "shop::Member", "message": "no such article in the catalogue"}),
    ("mixed", {"type": "shop::Mixed", "message": "two bases"}),
    ("text", {"type": "char const*", "message": "plain text"}),
    ("number", {"type": "int"}),
    ("rethrown", {"type": "std::runtime_error", "message": "from a future"}),
    ("in_thread", {"type": "std::out_of_range", "message": "index 5"}),
    ("through_noexcept", {"type": "std::out_of_range", "message": "index 5"}),
    ("abort_while_caught", None),
])
def test_an_uncaught_exception_is_read(crash, scenario, exception):
    assert crash(scenario, source="exceptions.cpp").get("exception") == exception


@pytest.mark.parametrize("scenario, name", [
    ("framed", None),
    ("frameless", None),
    ("perf_map", "render"),
    ("gdb_interface", "compiled_query"),
])
def test_generated_code_is_named_if_possible_and_unwound_past(crash, scenario, name):
    report = crash(scenario, source="generated.c")
    if scenario == "perf_map":
        os.unlink(Path("/tmp", f"perf-{report['process']['pid']}.map"))
    assert stack(report)[:5] == ["callback", name, "enter", scenario, "main"]
    assert name or failing_thread(report)["frames"][1]["language"] == "jit"
