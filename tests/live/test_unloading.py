"""A library that is used after dlclose, and other addresses at which nothing is left."""

import pytest

from causes import MISTAKES, assert_root_cause, crash_report, from_core
from support import compile_program


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    built = tmp_path_factory.mktemp("unloading")
    compile_program(MISTAKES / "plain.c", built / "libplain.so", "-shared", "-fPIC", "-w", "-s")
    compile_program("unloading.c", built / "unloading", "-w", "-s", "-ldl")
    return built


@pytest.fixture
def program(folder, tmp_path):
    (tmp_path / "libplain.so").symlink_to(folder / "libplain.so")
    return folder / "unloading"


@pytest.mark.parametrize("case, phrase", [
    ("call", "one of its functions was called"), ("data", "a pointer to its data"),
    ("return", "while this thread was running its code")])
def test_use_after_dlclose(case, phrase, program, tmp_path):
    report = crash_report([program, case], tmp_path)
    assert_root_cause(report, "library-unloaded", "libplain.so was unloaded", phrase, "nodelete")
    assert report["diagnosis"]["cause"] == "bad-address"


def test_only_the_loaders_count_is_left(program, tmp_path):
    report = crash_report([program, "call_much_later"], tmp_path)
    assert_root_cause(report, "library-unloaded", "A library was unloaded", "has unloaded 1.")
    assert report["diagnosis"]["confidence"] == "possible"


def test_use_after_dlclose_in_a_core(program, tmp_path):
    assert_root_cause(from_core([program, "call"], tmp_path), "library-unloaded", "libpla")


@pytest.mark.parametrize("case, phrase", [
    ("call_of_data", "libplain.so, mapped r"), ("freed_code", "generated code that was freed"),
    ("freed_block", "A large block from malloc"), ("freed_beside_library", "Nothing is mapped")])
def test_look_alike(case, phrase, program, tmp_path):
    assert_root_cause(crash_report([program, case], tmp_path), None, phrase)
