"""Crashes that the loader's choices bring about, and look-alikes that get no root cause."""

import shutil
from pathlib import Path

import pytest

from causes import MISTAKES, assert_root_cause, crash_report, from_core
from support import compile_program, missing

ATLAS, TILES = MISTAKES / "atlas.c", MISTAKES / "tiles.c"


def library(path, *sources, version=2, flags=()):
    path.parent.mkdir(exist_ok=True)
    return compile_program(sources[0], path, *sources[1:], "-shared", "-fPIC", "-s",
                           f"-DVERSION={version}", f"-Wl,-soname,{path.name}", *flags)


def fiddle(ruby, function, *libraries):
    """Fiddle loads every library globally."""
    return [ruby, "-rfiddle", "-e", "last = ARGV.map { Fiddle.dlopen(_1) }.last;"
            f"Fiddle::Function.new(last['{function}'], [], Fiddle::TYPE_INT).call", *libraries]


def ctypes(python, function, *libraries):
    return [python, "-c", "import ctypes, sys;"
            f"[ctypes.CDLL(path) for path in sys.argv[1:]][-1].{function}()", *libraries]


def two_definitions(folder, version=1):
    return (library(folder / "libmosaic.so", TILES, version=version),
            library(folder / "libatlas.so", ATLAS, TILES))


def bundled_and_other(folder, version=1):
    bundled = library(folder / "bundle" / "libtiles.so.1", TILES)
    library(folder / "site" / "libtiles.so.1", TILES, version=version)
    return library(folder / "bundle" / "libatlas.so", ATLAS, bundled,
                   flags=["-Wl,--enable-new-dtags,-rpath,$ORIGIN"])


@pytest.mark.parametrize("examine", [crash_report, from_core])
def test_symbol_bound_to_a_stranger(examine, ruby, tmp_path):
    report = examine(fiddle(ruby, "climb", *two_definitions(tmp_path)), tmp_path)
    assert_root_cause(report, "symbol-clash", "libatlas.so's call to tile_height went to libmosaic",
                      "RTLD_GLOBAL")
    assert report["diagnosis"]["confidence"] == "certain"


def test_tail_call_bound_to_a_stranger_is_only_likely(ruby, tmp_path):
    report = crash_report(fiddle(ruby, "summit", *two_definitions(tmp_path)), tmp_path)
    assert_root_cause(report, "symbol-clash", "libatlas.so")
    assert report["diagnosis"]["confidence"] == "likely"


def test_preloaded_stranger(python, tmp_path):
    mosaic, atlas = two_definitions(tmp_path)
    command = ctypes(python, "climb", atlas)
    report = crash_report(["env", f"LD_PRELOAD={mosaic}", *command], tmp_path)
    assert_root_cause(report, "symbol-clash", "Take libmosaic.so out of LD_PRELOAD")


def test_two_versions_of_one_library(ruby, tmp_path):
    old = library(tmp_path / "libtiles.so.1", TILES, version=1)
    atlas = library(tmp_path / "libatlas.so", ATLAS, library(tmp_path / "libtiles.so.2", TILES),
                    flags=["-Wl,-rpath,$ORIGIN"])
    report = crash_report(fiddle(ruby, "climb", old, atlas), tmp_path)
    assert_root_cause(report, "duplicate-library", "libtiles.so.1 and libtiles.so.2", "tile_height")


def test_duplicate_name_that_is_bound_rightly(python, tmp_path):
    report = crash_report(ctypes(python, "climb_nothing", *two_definitions(tmp_path)), tmp_path)
    assert_root_cause(report, None)
    assert "symbol" not in report["boundary"]


def test_stranger_with_the_same_code(ruby, tmp_path):
    libraries = two_definitions(tmp_path, version=2)
    assert_root_cause(crash_report(fiddle(ruby, "climb_nothing", *libraries), tmp_path), None)


def test_clash_that_the_stack_does_not_use_is_only_mentioned(ruby, tmp_path):
    command = fiddle(ruby, "crash", *two_definitions(tmp_path))
    report = crash_report(["env", "LD_BIND_NOW=1", *command], tmp_path)
    assert_root_cause(report, None, "tile_height is bound to libmosaic.so")


@pytest.mark.parametrize("examine, function", [
    (crash_report, "climb"), (from_core, "climb"), (crash_report, "summit")])
def test_library_from_the_library_path(examine, function, python, tmp_path):
    command = ctypes(python, function, bundled_and_other(tmp_path))
    report = examine(["env", f"LD_LIBRARY_PATH=/nowhere:{tmp_path}/site", *command], tmp_path)
    assert_root_cause(report, "wrong-library", f"LD_LIBRARY_PATH has {tmp_path}/site",
                      "bundle/libtiles.so.1")


def test_library_of_that_name_was_loaded_already(python, tmp_path):
    atlas = bundled_and_other(tmp_path)
    report = crash_report(ctypes(python, "climb", tmp_path / "site/libtiles.so.1", atlas), tmp_path)
    assert_root_cause(report, "wrong-library", "loaded already")


@pytest.mark.parametrize("version, function", [(2, "climb_nothing"), (1, "crash")])
def test_library_path_that_makes_no_difference(version, function, python, tmp_path):
    command = ctypes(python, function, bundled_and_other(tmp_path, version))
    report = crash_report(["env", f"LD_LIBRARY_PATH={tmp_path}/site", *command], tmp_path)
    assert_root_cause(report, None)


def two_openmp_runtimes(python, folder, last_step):
    installed = next(Path("/usr/lib").glob("*/libomp.so.5"), None) or missing("libomp")
    for name in "libomp.so", "libiomp5.so":
        shutil.copy(installed, folder / name)
    library(folder / "libatlas.so", ATLAS, TILES)
    return crash_report([python, "-c", "from ctypes import CDLL;"
                         "first, second = CDLL('./libomp.so'), CDLL('./libiomp5.so');"
                         f"first.omp_get_max_threads(); {last_step}"], folder)


def test_two_openmp_runtimes(python, tmp_path):
    report = two_openmp_runtimes(python, tmp_path, "second.omp_get_max_threads()")
    assert_root_cause(report, "duplicate-library", "libomp.so", "libiomp5.so")


def test_two_openmp_runtimes_and_another_crash(python, tmp_path):
    assert_root_cause(two_openmp_runtimes(python, tmp_path, "CDLL('./libatlas.so').crash()"), None)


def test_own_function_with_a_name_of_the_c_library(python, tmp_path):
    atlas = library(tmp_path / "libatlas.so", ATLAS, TILES,
                    flags=["-Dtile_height=puts", "-fno-builtin"])
    report = crash_report(ctypes(python, "climb_past", atlas), tmp_path)
    assert_root_cause(report, "symbol-clash", "call to puts went to libc.so.6")


def with_global_library(python, stranger, own, calls):
    return [python, "-c", f"from ctypes import *; CDLL('{stranger}', RTLD_GLOBAL);"
            f"own = CDLL('{own}'); {calls}"]


@pytest.mark.parametrize("function, root_cause", [("first_colour", "symbol-clash"),
                                                  ("first_shade", None)])
def test_variable_that_a_misbound_function_would_have_set(function, root_cause, python, tmp_path):
    libraries = (library(tmp_path / name, MISTAKES / "palette.c", version=version)
                 for version, name in ((1, "libprinter.so"), (2, "libpalette.so")))
    command = with_global_library(python, *libraries, f"own.open_palette(); own.{function}()")
    assert_root_cause(crash_report(command, tmp_path), root_cause, "setup", "libprinter.so")


def test_static_object_of_two_libraries(python, tmp_path):
    libraries = [library(tmp_path / name, MISTAKES / "legend.cpp", version=version)
                 for version, name in ((1, "libchart.so"), (2, "libmap.so"))]
    command = with_global_library(python, *libraries, "own.legend_size()")
    assert_root_cause(crash_report(command, tmp_path), "symbol-clash", "legend was destroyed twice",
                      "libchart.so and libmap.so")
    assert_root_cause(crash_report(["env", "PRINT_LEGEND=1", *command], tmp_path), None)
