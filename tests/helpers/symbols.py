"""What the tests of symbols share: a small library, built in many ways, and binutils."""

import re
import subprocess
from pathlib import Path

from support import PROGRAMS, inquest

SOURCES = PROGRAMS / "symbols"

# The library's frames at its crash, innermost first: function, file, mark in the file, inlined.
CRASH = [
    ("shop::Item::cost", "orders.h", "cost", True),
    ("shop::(anonymous namespace)::Till::ring_up", "orders.cpp", "ring_up", True),
    ("shop::total::{lambda}::operator()", "orders.cpp", "the lambda", True),
    ("shop::total", "orders.cpp", "total", False),
    ("shop::checkout", "checkout.cpp", "checkout", False),
    ("place_order", "checkout.cpp", "place_order", False),
]


def tool(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True,
                          **options).stdout


def line_of(file, mark):
    lines = (SOURCES / file).read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"// line of {mark}"))


def build_library(folder, *flags, compiler="g++", sources=SOURCES):
    Path(folder).mkdir(parents=True, exist_ok=True)
    tool(compiler, "-O2", "-g", "-fPIC", "-fvisibility=hidden", "-shared", *flags,
         sources / "checkout.cpp", sources / "orders.cpp", "-o", "liborders.so", cwd=folder)
    return Path(folder) / "liborders.so"


def build_id(path):
    return re.search(r"Build ID: (\w+)", tool("readelf", "-n", path))[1]


def section(path, name):
    """Its address, its offset in the file and its size."""
    row = re.search(rf" {re.escape(name)} +\S+ +(\w+) (\w+) (\w+)", tool("readelf", "-SW", path))
    return [int(number, 16) for number in row.groups()]


def every_address(path):
    start, _, size = section(path, ".text")
    return "".join(f"{address:#x}\n" for address in range(start, start + size))


def split_off_debug_file(binary, debug_file):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", binary, debug_file)
    tool("strip", binary)
    return debug_file


def symbolize(path, addresses, *flags, complaint=None, **options):
    """The answers. Standard error must be empty, or be one line that holds the complaint."""
    result = inquest("symbolize", "-afi", "-e", path, *flags, input=addresses, **options)
    assert result.returncode == 0, result.stderr
    assert len(result.stderr.splitlines()) == (1 if complaint else 0), result.stderr
    assert (complaint or "") in result.stderr
    return result.stdout
