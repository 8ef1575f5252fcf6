"""The packages of `make dist`, each installed with its own tool and then used."""

import json
import os
import re
from email import message_from_string
from zipfile import ZipFile

import pytest

from packages import DIST, PROCESSORS, package, unpack_tarball
from support import INSTALLED, ROOT, TESTS, compile_program, execute, parse_reports


def output_of(*command, **options):
    result = execute(command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def with_pip(folder):
    output_of("/usr/bin/python3", "-m", "venv", folder)
    output_of(folder / "bin/pip", "install", "--no-index", "--find-links", DIST, "inquest")
    return folder


def with_conda(folder):
    output_of("micromamba", "create", "--yes", "--offline", "--root-prefix", folder / "cache",
              "--prefix", folder / "environment", package("linux-64/*.conda"))
    return folder / "environment"


def with_rpm(folder):
    output_of("rpm", "--root", folder, "--install", "--nodeps", package("*.x86_64.rpm"))
    return folder / "usr"


def with_dpkg(folder):
    (folder / "var/lib/dpkg").mkdir(parents=True)
    output_of("dpkg", "--root", folder, "--log=/dev/null", "--force-depends", "--path-include=*",
              "--install", package("*_amd64.deb"))
    return folder / "usr"


@pytest.fixture(scope="module", params=[unpack_tarball, with_pip, with_conda, with_rpm, with_dpkg])
def prefix(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("with a space"))


def shell(prefix, *command, **options):
    """Runs a command as a user would who has put the package on the path, and done no more."""
    path = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(prefix)}
    return execute(command, env=path, **options)


def test_a_crash_is_explained(prefix, tmp_path):
    output_of(TESTS / "incidents/python-ctypes-segv/prepare", tmp_path)
    command = (tmp_path / "command").read_text().splitlines()
    shell(prefix, "inquest", "run", "--format=json", "--output=out", "--", *command, cwd=tmp_path)
    [report] = parse_reports((tmp_path / "out").read_text())
    [thread] = [thread for thread in report["threads"] if thread.get("failing")]
    places = [(frame.get("function"), frame.get("line")) for frame in thread["frames"]]
    assert places[0] == ("pixel_count", 21) and ("measure", 13) in places
    assert report["diagnosis"]["cause"] == "null-dereference"
    assert "[r" in report["fault"]["instruction"]


def test_the_heap_is_guarded(prefix, tmp_path):
    program = compile_program("heap/alone.c", tmp_path / "alone")
    result = shell(prefix, "inquest", "run", "--guard-heap", "--format=json", "--", program, "over")
    heap = json.loads(result.stderr)["heap"]
    assert (heap["allocator"], heap["damage"]) == ("guard", "overrun")


def test_man_finds_the_pages(prefix):
    assert "--guard-heap" in shell(prefix, "man", "inquest-run").stdout


def test_completions_are_where_shells_look(prefix):
    bash = shell(prefix, "bash", "-c", """source share/bash-completion/completions/inquest
        COMP_WORDS=(inquest ex) COMP_CWORD=1; _inquest inquest ex inquest; echo $COMPREPLY""",
                 cwd=prefix)
    assert bash.stdout == "explain\n"
    fish = shell(prefix, "env", f"XDG_DATA_DIRS={prefix}/share", "fish", "-c",
                 "complete -C 'inquest ex'")
    assert fish.stdout.startswith("explain\t")
    [zsh] = prefix.glob("share/zsh/*/_inquest")
    assert zsh.read_text().startswith("#compdef inquest")


@pytest.mark.parametrize("mark, library", [
    (b"OpenSSL 3", "libssl"), (b"Proxy CONNECT", "libcurl4-openssl"), (b"invalid DWARF", "libdw"),
    (b"invalid `Elf' handle", "libelf"), (b"CS_ERR_OK", "libcapstone"),
    (b"Truncated tar archive", "libarchive"), (b"duplicate object key", "libjansson"),
    (b"construction vtable for", "libiberty"), (b"Unknown frame descriptor", "libzstd"),
    (b"invalid distance too far back", "zlib1g"), (b"bzip2/libbzip2", "libbz2"),
    (b"while scanning a block scalar", "libyaml")])
def test_what_is_linked_in_has_its_licence(prefix, mark, library):
    assert mark in (prefix / "bin/inquest").read_bytes()
    licences = (prefix / "share/doc/inquest/bundled-licences.txt").read_text()
    assert re.search(rf"^ +{library}-dev=\d", licences, re.MULTILINE)
    assert f"======== {library}-dev\n" in licences


def test_nothing_is_turned_on(prefix):
    units = {str(path.relative_to(prefix / "lib")) for path in prefix.glob("lib/systemd/**/*.*")}
    assert units == {f"systemd/system/{unit.name}" for unit in (ROOT / "systemd").iterdir()}


@pytest.mark.parametrize("architecture, processor", PROCESSORS.items())
def test_system_packages_run_nothing_and_stay_in_usr(architecture, processor, tmp_path):
    rpm, deb = package(f"*.{processor}.rpm"), package(f"*_{architecture}.deb")
    query = ["rpm", "--dbpath", tmp_path, "--query", "--package", rpm]
    assert re.findall(r"^(\w+) scriptlet", output_of(*query, "--scripts"), re.M) == ["preuninstall"]
    assert "libc.so.6(GLIBC_2.17)(64bit)" in output_of(*query, "--requires")
    output_of("dpkg-deb", "--raw-extract", deb, tmp_path / "deb")
    assert sorted(os.listdir(tmp_path / "deb/DEBIAN")) == ["control", "prerm"]

    files = output_of(*query, "--list").split()
    files += ["/" + str(path.relative_to(tmp_path / "deb")) for path in tmp_path.glob("deb/**/*")
              if path.is_file() and path.parent.name != "DEBIAN"]
    allowed = r"/usr/(bin/inquest$|share/|lib/systemd/system/[^/]+\.service$)"
    assert [file for file in files if not re.match(allowed, file)] == []


@pytest.mark.parametrize("processor", PROCESSORS.values())
def test_the_wheels_tag_is_true(processor):
    wheel = package(f"*_{processor}.whl")
    verdict = " ".join(output_of(INSTALLED / "auditwheel/bin/auditwheel", "show", wheel).split())
    assert f'consistent with the following platform tag: "manylinux_2_17_{processor}"' in verdict
    with ZipFile(wheel) as files:
        [name] = [name for name in files.namelist() if name.endswith("/WHEEL")]
        tags = message_from_string(files.read(name).decode()).get_all("Tag")
    assert f"py3-none-manylinux_2_17_{processor}" in tags


def test_pip_removes_all_that_it_installed(tmp_path):
    output_of(with_pip(tmp_path) / "bin/pip", "uninstall", "--yes", "inquest")
    assert [path for path in tmp_path.rglob("*inquest*") if path.is_file()] == []
