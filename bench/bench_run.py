"""What `inquest run` costs a healthy program, and how long it takes over a crash."""

import os
import re
import statistics
import subprocess
from pathlib import Path

from harness import (INQUEST, MB, ROOT, Command, bound, compare, find_program, heading,
                     prepare_incident, time_command, workspace)
from loads import build_loads, running

RUN: Command = [INQUEST, "run", "--"]
STORMS = {"threads": 5_000, "signals": 50_000, "spawns": 500}
NATIVE_INCIDENTS = ["c-smashed-stack", "c-stack-overflow", "cxx-uncaught-exception"]
ROUNDS = 9
WATCH_LOOKS = 5


def time_in_turn(ours: Command, theirs: Command) -> tuple[float, float]:
    """Alternates the two, so that a change in the machine's speed touches both."""
    rounds = [[time_command(command, runs=1, warmup=0).wall for command in (ours, theirs)]
              for _ in range(ROUNDS)]
    return statistics.median(r[0] for r in rounds), statistics.median(r[1] for r in rounds)


def memory_of(pid: int, *fields: str) -> float:
    text = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return sum(int(re.findall(rf"{field}:\s+(\d+)", text)[0]) for field in fields) * 1024 / MB


def idle_memory(loads: Path) -> float:
    with running([*RUN, loads, "held", "1"]) as run:
        status = Path(f"/proc/{run.pid}/status").read_text()
        [supervisor] = re.findall(r"TracerPid:\s+(\d+)", status)
        return memory_of(int(supervisor), "Anonymous", "Private_Clean")


def measure_overhead(loads: Path) -> None:
    computing: Command = [loads, "compute", "1000000000"]
    ours, alone = time_in_turn([*RUN, *computing], computing)
    compare("a CPU-bound program", ours, "alone", alone, at_most=1.01)

    strace = [find_program("strace"), "-f", "--seccomp-bpf", "-e", "trace=none", "-o", "/dev/null"]
    for name, count in STORMS.items():
        storm: Command = [loads, name, str(count)]
        ours, theirs = time_in_turn([*RUN, *storm], [*strace, *storm])
        compare(f"{count:,} {name}", ours, "strace", theirs, at_most=1)
    bound("private memory when idle", idle_memory(loads), under=4)


def measure_events(loads: Path, bare_tracer: Path) -> None:
    """The bare tracer shows the floor that the kernel sets."""
    spawns: Command = [loads, "spawns", "500"]
    ours, alone = time_in_turn([*RUN, *spawns], spawns)
    compare("500 spawns", ours, "alone", alone, at_most=1.5)
    ours, bare = time_in_turn([*RUN, *spawns], [bare_tracer, *spawns])
    compare("500 spawns", ours, "a bare tracer", bare, at_most=1.15)
    bare, alone = time_in_turn([bare_tracer, *spawns], spawns)
    compare("the floor: 500 spawns under a bare tracer", bare, "alone", alone)

    few: Command = [loads, "crowd", "800"]
    many: Command = [loads, "crowd", "8000"]
    ours, alone = time_in_turn([*RUN, *many], many)
    compare("8,000 threads, then 2,000 signals", ours, "alone", alone, at_most=3)
    ours, fewer = time_in_turn([*RUN, *many], [*RUN, *few])
    compare("8,000 threads, then 2,000 signals", ours, "800 threads", fewer, at_most=12)
    # At 8,000 the bare tracer is no floor: each of its waits walks the list of all threads.
    bare, alone = time_in_turn([bare_tracer, *few], few)
    compare("the floor: 800 threads under a bare tracer", bare, "alone", alone)


def count_sleeps(pid: int) -> int:
    return sum(int(re.findall(r"^voluntary_ctxt_switches:\s+(\d+)", path.read_text(), re.M)[0])
               for path in Path(f"/proc/{pid}/task").glob("*/status"))


def measure_watch(loads: Path) -> None:
    """The threads either never sleep or never wake, so each new sleep is a stop."""
    watch: Command = [INQUEST, "run", "--debug", "--watch=200ms", "--"]
    with running([*watch, loads, "copies", "5000"], stderr=subprocess.PIPE) as run:
        assert run.stderr
        looks = (line for line in run.stderr if "the process moves" in line)
        next(looks)
        before = count_sleeps(run.pid)
        for _ in range(WATCH_LOOKS):
            next(looks)
        stops = count_sleeps(run.pid) - before
    bound(f"{WATCH_LOOKS} looks of --watch at 5,000 threads", stops, under=1, unit="stops")


def real_loads(folder: Path) -> dict[str, Command]:
    programs = ROOT / "bench" / "programs"
    subprocess.run([find_program("go"), "build", "-o", folder / "server", programs / "server.go"],
                   check=True)
    objects = [source.with_suffix(".o").name for source in (ROOT / "src" / "base").glob("*.c")]
    return {
        "a parallel build": ["make", "--silent", "--always-make", f"--jobs={os.cpu_count()}",
                             f"--directory={folder}", f"VPATH={ROOT}/src/base", "CC=gcc",
                             f"CFLAGS=-O2 -g -D_GNU_SOURCE -I{ROOT}/src", *objects],
        "a Go server": [folder / "server"],
        "Node workers": [find_program("node"), programs / "workers.js"],
        "a JVM": [find_program("java"), programs / "Orders.java"],
    }


def measure_real_loads(folder: Path) -> None:
    for name, command in real_loads(folder).items():
        subprocess.run([*RUN, *command], check=True)
        ours, alone = time_in_turn([*RUN, *command], command)
        compare(name, ours, "alone", alone, at_most=1.05)


def measure_crash(name: str) -> None:
    gdb = [find_program("gdb"), "-batch", "-ex", "run", "-ex", "bt", "--args"]
    with workspace() as folder:
        command = prepare_incident(name, folder)
        bare, ours, theirs = (time_command([*prefix, *command], runs=runs, cwd=folder).wall
                              for prefix, runs in [([], 10), (RUN, 10), (gdb, 2)])
    compare(f"time added to {name}", ours - bare, "gdb", theirs - bare, at_most=0.2)


def main() -> None:
    heading("inquest run")
    with workspace() as folder:
        loads = build_loads(folder)
        measure_overhead(loads)
        measure_events(loads, build_loads(folder, "bare_tracer"))
        measure_watch(loads)
        measure_real_loads(folder)
    for name in NATIVE_INCIDENTS:
        measure_crash(name)


if __name__ == "__main__":
    main()
