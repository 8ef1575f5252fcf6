"""`inquest symbolize` beside llvm-symbolizer, llvm-gsymutil and eu-addr2line, with inlining."""

import os
import random
import re
import shlex
import subprocess
from pathlib import Path

from harness import (INQUEST, ROOT, Command, compare, find_program, heading, peak_memory,
                     time_command, workspace)

FEW, SOME, MANY = 30, 1_000, 100_000


def output(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True,
                          text=True).stdout


def debug_file(binary: Path) -> Path:
    [identity] = re.findall(r"Build ID: (\w+)", output("readelf", "-n", binary))
    return Path(f"/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug")


def subjects() -> dict[str, Path]:
    [jvm] = Path("/usr/lib/jvm").glob("java-17-openjdk-*/lib/server/libjvm.so")
    [libc] = re.findall(r"/\S*/libc\.so\.6", output("ldd", "/bin/sh"))
    julia = Path(find_program("julia")).resolve().parent.parent
    return {"libjvm.so": debug_file(jvm), "libc.so.6": debug_file(Path(libc)),
            "sys.so": julia / "lib" / "julia" / "sys.so"}


def write_addresses(path: Path, count: int, seed: int, into: Path, suffix: str = "") -> Path:
    sections = re.findall(r" \.l?text +\w+ +(\w+) \w+ (\w+)", output("readelf", "-SW", path))
    size, start = max((int(size, 16), int(start, 16)) for start, size in sections)
    generator = random.Random(seed)
    into.write_text("".join(f"{start + generator.randrange(size):#x}{suffix}\n"
                            for _ in range(count)))
    return into


def cpu_time(command: Command, addresses: Path, cold: bool = False) -> float:
    """Without a cache, inquest's time includes that of writing one."""
    line = f"{shlex.join(map(str, command))} < {shlex.quote(str(addresses))} > /dev/null"
    return time_command(line, runs=3, warmup=0,
                        prepare='rm -rf "$XDG_CACHE_HOME/inquest"' if cold else None).cpu


def compare_with_libdw(name: str, path: Path, folder: Path, count: int) -> None:
    """inquest links libdw, and reads DWARF without it. This shows what that gains."""
    ours: Command = [INQUEST, "symbolize", "-afiC", "-e", path]
    libdw: Command = [find_program("eu-addr2line"), "-afiC", "-e", path]
    addresses = write_addresses(path, count, 1, folder / "addresses")
    case = f"{name}, {count:,} addresses, no cache"
    compare(f"{case}: CPU", cpu_time(ours, addresses, cold=True), "eu-addr2line",
            cpu_time(libdw, addresses), 1)
    output("rm", "-rf", folder / "inquest")
    compare(f"{case}: memory", peak_memory(ours, stdin=addresses), "eu-addr2line",
            peak_memory(libdw, stdin=addresses), 1, unit="MB")


def measure(name: str, path: Path, folder: Path) -> None:
    """The targets are for libjvm. On the other files inquest should only be the better."""
    has_targets = name == "libjvm.so"
    ours: Command = [INQUEST, "symbolize", "-afiC", "-e", path]
    llvm: Command = [find_program("llvm-symbolizer-19"), "-a", "-e", path]
    for count, time_ratio, memory_ratio in [(FEW, 1 / 2, 1 / 2), (MANY, 1 / 4, 1 / 3)]:
        addresses = write_addresses(path, count, 1, folder / "addresses")
        case = f"{name}, {count:,} addresses, no cache"
        output("rm", "-rf", folder / "inquest")
        memory = peak_memory(ours, stdin=addresses)
        compare(f"{case}: CPU", cpu_time(ours, addresses, cold=True), "llvm-symbolizer-19",
                cpu_time(llvm, addresses), time_ratio if has_targets else 1)
        compare(f"{case}: memory", memory, "llvm-symbolizer-19", peak_memory(llvm, stdin=addresses),
                memory_ratio if has_targets else 1, unit="MB")

    gsymutil, converted = find_program("llvm-gsymutil-19"), folder / "converted.gsym"
    output(gsymutil, "--quiet", "--convert", path, "-o", converted)
    others = write_addresses(path, MANY, 2, folder / "addresses")
    questions = write_addresses(path, MANY, 2, folder / "questions", f" {converted}")
    compare(f"{name}, {MANY:,} other addresses, cached: CPU", cpu_time(ours, others),
            "llvm-gsymutil-19", cpu_time([gsymutil, "--addresses-from-stdin"], questions),
            1 / 2 if has_targets else 1)


def main() -> None:
    files = subjects()
    heading("symbolize")
    with workspace() as folder:
        os.environ["XDG_CACHE_HOME"] = str(folder)
        os.environ.pop("DEBUGINFOD_URLS", None)
        for name, path in files.items():
            measure(name, path, folder)
            for count in FEW, SOME:  # libdw would take minutes over MANY
                compare_with_libdw(name, path, folder, count)
    print(flush=True)
    subprocess.run([ROOT / "tools" / "compare-symbolizers", *files.values()],
                   stderr=subprocess.DEVNULL)


if __name__ == "__main__":
    main()
