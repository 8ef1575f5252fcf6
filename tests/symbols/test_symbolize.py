"""inquest symbolize: addr2line's output, from every kind of debug information."""

import os
import random
import re
import shutil
import socket
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from support import INQUEST, PATIENCE, ROOT, execute, inquest, missing, started
from symbols import (CRASH, SOURCES, build_id, build_library, every_address, line_of, section,
                     split_off_debug_file, symbolize, tool)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return build_library(tmp_path_factory.mktemp("plain"))


@pytest.fixture(scope="module")
def addresses(plain):
    return every_address(plain)


@pytest.fixture(scope="module")
def answers(plain, addresses):
    return symbolize(plain, addresses)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("program") / "shop"
    tool("gcc", "-O2", "-gdwarf-4", "-o", path, SOURCES / "shop.c", SOURCES / "checkout.cpp",
         SOURCES / "orders.cpp")
    return path


@pytest.fixture
def library(plain, tmp_path):
    return Path(shutil.copy(plain, tmp_path))


def has_the_inlined_calls(text):
    """Whether some address has the four frames that are inlined into one another."""
    return re.search(r".*\n.*\n.*".join(rf"/{file}:{line_of(file, mark)}\b"
                                        for _, file, mark, _ in CRASH[:4]), text)


def without_discriminators(text):
    """GNU addr2line repeats the innermost frame's on those around it."""
    return re.sub(r" \(discriminator \d+\)", "", text)


@pytest.mark.parametrize("flags", ["", "-f", "-afi", "-Cfips", "-ap", "-ai"])
def test_the_output_is_addr2lines(program, flags):
    table = tool("nm", "-S", program)
    wanted = [hex(int(start, 16) + offset)
              for start, size in re.findall(r"(\w+) (\w+) [Tt] (?:main|on_f|.*checkout)", table)
              for offset in range(int(size, 16))] + ["0", "0xffffffff", "nonsense", "main+4"]
    arguments = [*flags.split(), "-e", program, *wanted]
    assert without_discriminators(inquest("symbolize", *arguments).stdout) == \
        without_discriminators(tool("addr2line", *arguments))


def test_it_answers_each_line_before_the_next(plain):
    with started([INQUEST, "symbolize", "-fs", "-e", plain], stdin=subprocess.PIPE) as process:
        for question, function in [("place_order", "place_order"), ("", "??"), ("0x0", "??")]:
            print(question, file=process.stdin, flush=True)
            assert process.stdout.readline() == f"{function}\n"
            assert ":" in process.stdout.readline()
        assert process.communicate("place_order")[0].startswith("place_order\ncheckout.cpp:")


@pytest.mark.parametrize("flags", [
    "-gdwarf-2", "-gdwarf-4", "-gdwarf64", "-gz=zlib", "-gz=zlib-gnu", "-fdebug-types-section",
    "-Wl,--compress-debug-sections=zstd", "-gsplit-dwarf", "-gsplit-dwarf -gdwarf-4",
])
def test_every_encoding_gives_the_same(tmp_path, addresses, answers, flags):
    assert has_the_inlined_calls(answers)
    assert symbolize(build_library(tmp_path, *flags.split()), addresses) == answers


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-flto -gz"), ("g++", "-ffunction-sections -Wl,--gc-sections -DREBUILT"),
    ("gcc", "-m32 -nostdlib"), ("clang", ""), ("clang", "-gsplit-dwarf"),
])
def test_other_ways_of_building(tmp_path, compiler, flags):
    if not shutil.which(compiler):
        missing(compiler)
    built = build_library(tmp_path, *flags.split(), compiler=compiler)
    assert has_the_inlined_calls(symbolize(built, every_address(built)))


def test_another_processor(tmp_path):
    compiler = shutil.which("aarch64-linux-gnu-gcc") or missing("a compiler for aarch64")
    source, built = tmp_path / "twice.c", tmp_path / "twice.so"
    source.write_text("static int twice(volatile int *n) { return 2 * *n; }\n"
                      "int four_times(int *n) { return twice(n) + twice(n); }\n")
    tool(compiler, "-O2", "-g", "-shared", source, "-o", built)
    answer = symbolize(built, every_address(built), "-sp")
    assert "twice at twice.c:1\n (inlined by) four_times at twice.c:2\n" in answer


def test_an_object_file_is_relocated(tmp_path):
    tool("g++", "-O2", "-g", "-gz", "-c", SOURCES / "orders.cpp", cwd=tmp_path)
    assert has_the_inlined_calls(
        symbolize(tmp_path / "orders.o", every_address(tmp_path / "orders.o")))


def test_units_that_aranges_leaves_out(library, addresses, answers):
    tool("objcopy", "--remove-section=.debug_aranges", "--compress-debug-sections", library)
    assert symbolize(library, addresses) == answers


@pytest.mark.parametrize("packer, version", [("dwp", 4), ("llvm-dwp-19", 5)])
def test_a_package_of_split_dwarf(tmp_path, packer, version):
    if not shutil.which(packer):
        missing(packer)
    built = build_library(tmp_path, "-gsplit-dwarf", f"-gdwarf-{version}",
                          compiler="g++" if version == 4 else "clang")
    parts = list(tmp_path.glob("*.dwo"))
    expected = symbolize(built, every_address(built))
    tool(packer, "-o", f"{built}.dwp", *parts)
    for part in parts:
        part.unlink()
    assert has_the_inlined_calls(expected)
    assert symbolize(built, every_address(built)) == expected


def test_missing_split_dwarf_is_named_and_lines_remain(tmp_path, addresses, answers):
    built = build_library(tmp_path / "build", "-gsplit-dwarf")
    (tmp_path / "kept").mkdir()
    for part in built.parent.glob("*.dwo"):
        shutil.move(part, tmp_path / "kept")
    assert "orders.h:" in symbolize(built, addresses, complaint=".dwo, is missing")
    assert symbolize(built, addresses, "--symbols", tmp_path / "kept") == answers


@pytest.mark.parametrize("flags", [[], ["--dwarf-5"]])
def test_dwz(library, tmp_path, addresses, answers, flags):
    shutil.copy(library, tmp_path / "twin.so")
    tool("dwz", *flags, "-m", "common.debug", library.name, "twin.so", cwd=tmp_path)
    assert symbolize(library, addresses) == answers
    (tmp_path / "common.debug").unlink()
    assert "checkout.cpp:" in symbolize(library, addresses, complaint="common.debug, is missing")
    # A file that uses the supplement carries its id too, and may have its name.
    shutil.copy(tmp_path / "twin.so", tmp_path / "common.debug")
    assert "checkout.cpp:" in symbolize(library, addresses, complaint="common.debug, is missing")


@pytest.mark.parametrize("place, option", [
    ("root/usr/lib/debug/.build-id/{0:.2}/{1}.debug", "--sysroot"),
    ("root/.build-id/{0:.2}/{1}.debug", "--symbols"),
    ("root/any/depth/any-name", "--symbols"),
])
def test_a_debug_file_by_build_id(library, tmp_path, addresses, answers, place, option):
    identity = build_id(library)
    split_off_debug_file(library, tmp_path / place.format(identity, identity[2:]))
    assert "orders.cpp" not in symbolize(library, addresses)
    assert symbolize(library, addresses, option, tmp_path / "root") == answers


@pytest.mark.parametrize("place", ["orders.dbg", ".debug/orders.dbg"])
def test_a_debug_link_is_followed_if_its_checksum_holds(tmp_path, place):
    built = build_library(tmp_path, "-Wl,--build-id=none")
    expected = symbolize(built, every_address(built))
    debug_file = split_off_debug_file(built, tmp_path / place)
    tool("objcopy", f"--add-gnu-debuglink={debug_file}", built)
    assert symbolize(built, every_address(built)) == expected
    debug_file.write_bytes(debug_file.read_bytes() + b"changed")
    assert "orders.cpp" not in symbolize(built, every_address(built))


def test_mini_debug_info(library, tmp_path, addresses):
    tool("objcopy", "--only-keep-debug", library, tmp_path / "mini")
    tool("objcopy", "--strip-debug", "--strip-symbol=place_order", tmp_path / "mini")
    tool("xz", tmp_path / "mini")
    tool("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={tmp_path}/mini.xz", library)
    names = symbolize(library, addresses, "-C").splitlines()
    assert {"shop::total(shop::Item const* const*, int)", "place_order"} <= set(names)


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_exported_names_need_no_section_headers(tmp_path, style):
    built = build_library(tmp_path, f"-Wl,--hash-style={style}")
    image, asked = bytearray(built.read_bytes()), every_address(built)
    image[0x28:0x30], image[0x3c:0x40] = bytes(8), bytes(4)
    built.write_bytes(image)
    assert "\nplace_order\n" in symbolize(built, asked)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until_served(server, url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), direct.open(url):
            return
        time.sleep(0.05)
    pytest.fail("debuginfod did not come to serve the file")


def debuginfod_client(folder, port):
    return {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}", "no_proxy": "127.0.0.1",
            "DEBUGINFOD_CACHE_PATH": str(folder / "downloads")}


def test_debuginfod(library, tmp_path, addresses, answers):
    program = shutil.which("debuginfod") or missing("debuginfod")
    served = split_off_debug_file(library, tmp_path / "served" / "orders.debug").parent
    unknown = build_library(tmp_path / "unknown", "-s", "-DREBUILT")
    port = free_port()
    client = debuginfod_client(tmp_path, port)
    with started([program, "-d", ":memory:", "-p", port, "-F", served],
                 stderr=subprocess.DEVNULL) as server:
        wait_until_served(server, f"http://127.0.0.1:{port}/buildid/{build_id(library)}/debuginfo")
        assert "orders.cpp" not in symbolize(library, addresses)
        assert symbolize(library, addresses, env=client) == answers
        symbolize(unknown, addresses, env=client, complaint="debuginfod could not supply it")


def test_a_silent_debuginfod_shows_progress_and_runs_out_of_time(library, tmp_path):
    tool("strip", library)
    screen, terminal = os.openpty()
    with socket.create_server(("127.0.0.1", 0)) as silent, open(screen, "rb") as shown:
        client = debuginfod_client(tmp_path, silent.getsockname()[1])
        result = inquest("symbolize", "--debuginfod-timeout=4s", "-fe", library, "place_order",
                         stderr=terminal, env={**client, "TERM": "xterm"})
        os.close(terminal)
        text = b""
        with suppress(OSError):
            while piece := shown.read1():
                text += piece
    assert result.stdout.startswith("place_order\n")
    assert b"Downloading symbols for liborders.so" in text and b"ran out of time" in text
    remembered_misses = list((tmp_path / "downloads").glob("*/debuginfo"))
    assert remembered_misses == []


@pytest.mark.parametrize("make, cause", [
    (lambda path: None, "No such file"),
    (Path.mkdir, "Is a directory"),
    (os.mkfifo, "not a regular file"),
    (Path.touch, "empty"),
    (lambda path: path.write_text("#!/bin/sh\n"), "not an ELF file"),
    (lambda path: path.write_bytes(b"\x7fELF\2\1\1"), "ELF header is damaged"),
])
def test_a_file_that_is_not_elf(tmp_path, make, cause):
    make(tmp_path / "input")
    result = inquest("symbolize", "-e", tmp_path / "input", "0x10")
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (2, "")
    assert str(tmp_path / "input") in line and cause in line


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def test_damage_to_one_unit_leaves_the_other(library, addresses):
    _, offset, _ = section(library, ".debug_info")
    overwrite(library, offset + 4, b"\xff\xff")
    assert has_the_inlined_calls(
        symbolize(library, addresses, complaint="damaged DWARF at offset 0x0 of .debug_info"))


def test_damaged_compression_leaves_the_symbols(library, addresses):
    tool("objcopy", "--compress-debug-sections", library)
    _, offset, _ = section(library, ".debug_info")
    overwrite(library, offset + 26, b"\xff" * 40)
    assert "place_order" in symbolize(library, addresses, complaint="compressed data")


def test_a_file_that_is_cut_short_keeps_its_exported_names(library, addresses):
    os.truncate(library, section(library, ".debug_info")[1])
    assert "place_order" in symbolize(library, addresses, complaint="cut short")


def test_random_damage_gets_an_answer_for_each_address(plain, library, addresses):
    generator, image = random.Random(1), plain.read_bytes()
    start = section(plain, ".debug_aranges")[1]
    for _ in range(60):
        damaged = bytearray(image)
        for _ in range(12):
            damaged[generator.randrange(start, len(image))] = generator.randrange(256)
        library.write_bytes(damaged)
        result = inquest("symbolize", "-afiC", "-e", library, input=addresses)
        assert result.returncode == 0, result.stderr
        assert len(re.findall(r"^0x\w{16}$", result.stdout, re.M)) == addresses.count("\n")


class Cached:
    """inquest's own binary, compressed: large enough to be streamed and to be cached."""

    def __init__(self, folder):
        self.path = folder / "large"
        tool("objcopy", "--only-keep-debug", "--compress-debug-sections", INQUEST, self.path)
        start, _, size = section(self.path, ".text")
        generator = random.Random(1)
        self.addresses = [f"{start + generator.randrange(size):#x}\n" for _ in range(2000)]
        self.expected = symbolize(self.path, "".join(self.addresses), "--cache-size=0")
        assert "src/symbols/" in self.expected

    def check(self, cache, *flags):
        assert symbolize(self.path, "".join(self.addresses), *flags,
                         env={"XDG_CACHE_HOME": str(cache)}) == self.expected
        return sorted(cache.glob("inquest/symbols/*"))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return Cached(tmp_path_factory.mktemp("large"))


def test_the_order_of_questions_changes_no_answer(large):
    with started([INQUEST, "symbolize", "--cache-size=0", "-a", "-e", large.path],
                 stdin=subprocess.PIPE) as process:
        for address in large.addresses[:200]:
            print(address, end="", file=process.stdin, flush=True)
            echo, place = process.stdout.readline(), process.stdout.readline()
            assert re.search(f"{echo}.*\n{re.escape(place)}", large.expected)


def test_a_damaged_cache_changes_nothing(large, tmp_path):
    [entry] = large.check(tmp_path)
    sound, inode = entry.read_bytes(), entry.stat().st_ino
    assert large.check(tmp_path) == [entry] and entry.stat().st_ino == inode
    middle = len(sound) // 2
    for damaged in [b"", sound[:middle], sound[:40] + bytes(64) + sound[104:],
                    sound[:middle] + bytes(len(sound) - middle)]:
        entry.write_bytes(damaged)
        large.check(tmp_path)


def test_a_stale_cache_is_not_used(large, tmp_path):
    copy = Path(shutil.copy(large.path, tmp_path))
    cache = {"XDG_CACHE_HOME": str(tmp_path)}
    assert symbolize(copy, "".join(large.addresses), env=cache) == large.expected
    overwrite(copy, section(copy, ".debug_line")[1] + 26, b"\xff" * 40)
    symbolize(copy, "".join(large.addresses), env=cache, complaint=".debug_line is damaged")


def test_a_cache_that_cannot_be_written_changes_nothing(large, tmp_path):
    (tmp_path / "inquest").write_text("in the way")
    assert large.check(tmp_path) == []
    (tmp_path / "inquest").unlink()
    result = execute(["prlimit", "--fsize=1000", INQUEST, "symbolize", "-afi", "-e", large.path],
                     input="".join(large.addresses), env={"XDG_CACHE_HOME": str(tmp_path)})
    assert (result.returncode, result.stdout) == (0, large.expected)


def test_the_cache_drops_what_is_oldest(large, tmp_path):
    folder = tmp_path / "inquest" / "symbols"
    folder.mkdir(parents=True)
    for age, name in enumerate(["recent", "old"], 1):
        (folder / name).touch()
        os.truncate(folder / name, 400 << 20)
        os.utime(folder / name, (time.time() - age * 1000,) * 2)
    assert {path.name for path in large.check(tmp_path)} == {"recent", build_id(large.path)}


def test_processes_share_the_cache(large, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(large.check, [tmp_path] * 4))
    assert len(large.check(tmp_path)) == 1


@pytest.mark.slow
def test_it_agrees_with_llvm_symbolizer():
    identity = build_id(re.search(r"/\S*/libc\.so\.6", tool("ldd", "/bin/sh"))[0])
    libc = Path(f"/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug")
    if not shutil.which("llvm-symbolizer-19") or not libc.exists():
        pytest.skip("needs llvm-19 and libc6-dbg")
    result = execute([ROOT / "tools" / "compare-symbolizers", "--count=20000", libc])
    assert result.returncode == 0, result.stdout + result.stderr
