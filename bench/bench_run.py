"""What `inquest run` costs a healthy program, and how long it takes over a crash."""

import re
import statistics
import subprocess
from pathlib import Path

from harness import (INQUEST, MB, Command, bound, compare, find_program, heading, prepare_incident,
                     time_command, workspace)
from loads import build_loads, running

RUN: Command = [INQUEST, "run", "--"]
STORMS = {"threads": 5_000, "signals": 50_000, "spawns": 500}
NATIVE_INCIDENTS = ["c-smashed-stack", "c-stack-overflow", "cxx-uncaught-exception"]
ROUNDS = 7


def time_in_turn(ours: Command, theirs: Command) -> tuple[float, float]:
    """Alternates the two, so that a change in the machine's speed touches both."""
    rounds = [[time_command(command, runs=1, warmup=0).wall for command in (ours, theirs)]
              for _ in range(ROUNDS)]
    return statistics.median(r[0] for r in rounds), statistics.median(r[1] for r in rounds)


def memory_of(pid: int, *fields: str) -> float:
    text = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return sum(int(re.findall(rf"{field}:\s+(\d+)", text)[0]) for field in fields) * 1024 / MB


def idle_memory(loads: Path) -> float:
    """The supervisor's and its witness's, with the pages that the two share counted once."""
    with running([*RUN, loads, "held", "1"]) as run:
        witness = int(subprocess.check_output(["pgrep", "-P", str(run.pid), "witness"]))
        return (memory_of(run.pid, "Anonymous", "Private_Clean") +
                memory_of(witness, "Private_Dirty", "Private_Clean"))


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
        measure_overhead(build_loads(folder))
    for name in NATIVE_INCIDENTS:
        measure_crash(name)


if __name__ == "__main__":
    main()
