"""A library that loads on first use may be missing. That is said, and never passed over."""

import socket
import subprocess
import tarfile

import pytest

from support import TESTS, compile_program, inquest, run_reports

LOG = TESTS / "logs" / "hotspot-21-c2-compiler.log"
CAPSTONES = ["libcapstone.so.4", "libcapstone.so.5"]


@pytest.fixture(scope="module")
def without_libraries(tmp_path_factory):
    """The loader gives up at a file of the right name that is no library."""
    folder = tmp_path_factory.mktemp("libraries")
    for name in [*CAPSTONES, "libcurl.so.4", "libarchive.so.13", "libdebuginfod.so.1",
                 "libyaml-0.so.2"]:
        (folder / name).touch()
    return {"LD_LIBRARY_PATH": str(folder)}


@pytest.fixture(scope="module")
def crashing(tmp_path_factory):
    program = tmp_path_factory.mktemp("program") / "faults"
    return [compile_program("capture/faults.c", program, "-w", "-O0", "-s"), "null_read"]


def test_a_crash_notes_capstone_and_debuginfod(without_libraries, crashing, tmp_path):
    env = {**without_libraries, "DEBUGINFOD_URLS": tmp_path.as_uri()}
    _, [report] = run_reports(crashing, tmp_path, env=env)
    assert report["diagnosis"]["cause"] == "null-dereference"
    notes = " ".join(report["notes"])
    assert "needs libcapstone.so" in notes and "needs libdebuginfod.so.1" in notes


def test_a_log_notes_capstone_only_if_it_has_code(without_libraries):
    assert "needs libcapstone.so" in inquest("explain", LOG, env=without_libraries).stdout
    assert "capstone" not in inquest("explain", LOG).stdout
    other = inquest("explain", LOG.with_name("kernel-cgroup-oom.log"), env=without_libraries)
    assert other.returncode == 0 and "capstone" not in other.stdout


def test_another_release_of_capstone_is_not_used(tmp_path):
    source = "int cs_version(int *major, int *minor) { *major = 6; *minor = 1; return 0; }"
    for name in "cs_open", "cs_option", "cs_disasm_iter", "cs_regs_access":
        source += f"void {name}(void) {{ __builtin_trap(); }}"
    for name in CAPSTONES:
        subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / name], input=source,
                       text=True, check=True)
    result = inquest("explain", "--format=json", LOG, env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert result.returncode == 0 and "the one here is 6.1" in result.stdout


def test_an_archive_names_its_library(without_libraries, tmp_path):
    with tarfile.open(tmp_path / "logs.tar", "w") as archive:
        archive.add(LOG, LOG.name)
    result = inquest("explain", tmp_path / "logs.tar", env=without_libraries)
    assert result.returncode == 2 and "needs libarchive.so.13" in result.stderr


def test_an_export_in_yaml_names_its_library(without_libraries):
    export = "---\ntextPayload: ready\ntimestamp: '2024-05-01T12:00:00Z'\n"
    result = inquest("explain", "-", input=export, env=without_libraries)
    assert result.returncode == 2 and "is YAML, and this needs libyaml-0.so.2" in result.stderr


def test_sending_names_its_library(without_libraries):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}/"
        result = inquest("explain", "--otlp", address, LOG, env=without_libraries)
    assert "needs libcurl.so.4" in result.stderr
