#!/usr/bin/env python3
"""What a report adds to a crash across languages, beside gdb's backtraces of that crash's core."""

import json
import os
import subprocess
import sys
from pathlib import Path

import harness

IN_FIRST_RELEASE = ["python-jvm-segv", "python-ctypes-segv", "ruby-ffi-segv", "ruby-fiddle-segv",
                    "jvm-jit-segv", "julia-heap-corruption"]
INCIDENTS = [*IN_FIRST_RELEASE, "go-cgo-segv", "node-addon-segv", "rust-panic-abort",
             "dotnet-pinvoke-segv"]
ROUNDS = 9


def dump_core(command: list[str], folder: Path) -> Path:
    subprocess.run(["sh", "-c", 'ulimit -c "$(ulimit -H -c)"; exec "$@"', "sh", *command],
                   cwd=folder, capture_output=True, check=False,
                   env={**os.environ, "GOTRACEBACK": "crash"})
    cores = sorted(folder.glob("core*"))
    if not cores:
        sys.exit("no core was written: this needs a kernel.core_pattern of `core`")
    return cores[0]


def executable_of(core: Path) -> str:
    """The command may begin with a wrapper such as env, and gdb needs the program itself."""
    report = subprocess.check_output([harness.INQUEST, "explain", "--format=json", core])
    return str(json.loads(report)["process"]["executable"])


def added_times(command: list[str], folder: Path, programs: list[Path]) -> list[float]:
    """The runtimes' own times vary by more than inquest adds, so each side counts at its best."""
    lines = [command, *([str(program), "run", "--", *command] for program in programs)]
    rounds = [[harness.time_command(line, runs=1, warmup=0, cwd=folder).wall for line in lines]
              for _ in range(ROUNDS)]
    bare, *watched = (min(row[side] for row in rounds) for side in range(len(lines)))
    return [seconds - bare for seconds in watched]


def report_memory(command: list[str], folder: Path) -> float:
    """The peak of the worker that makes the report, which a command that it runs can read."""
    subprocess.run([harness.INQUEST, "run", "--exec", "grep VmHWM /proc/$PPID/status >peak", "--",
                    *command], cwd=folder, capture_output=True, check=False)
    return int((folder / "peak").read_text().split()[1]) * 1024 / harness.MB


def main() -> None:
    harness.heading("Capturing a crash across languages")
    for name in INCIDENTS:
        with harness.workspace() as folder:
            command = harness.prepare_incident(name, folder)
            core = dump_core(command, folder)
            gdb = harness.time_command(
                [harness.find_program("gdb"), "-nx", "-batch", "-ex", "thread apply all bt",
                 executable_of(core), core], runs=3, cwd=folder)
            core.unlink()
            older = [harness.build_first_release()] if name in IN_FIRST_RELEASE else []
            ours, *before = added_times(command, folder, [harness.INQUEST, *older])
            harness.compare(f"{name}: time added", ours, "gdb", gdb.wall, at_most=0.1)
            for seconds in before:
                harness.compare(f"{name}: time added", ours, "the first release", seconds, 1.5)
            harness.bound(f"{name}: memory", report_memory(command, folder), under=150)


if __name__ == "__main__":
    main()
