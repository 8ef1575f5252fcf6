"""How long `inquest attach` takes, and for how long it holds the process."""

import statistics
import subprocess
import time
from pathlib import Path

from harness import (CACHE, INQUEST, ROOT, Command, compare, find_program, heading,
                     prepare_incident, time_command, workspace)
from loads import build_loads, running

SETTLING_SECONDS = 1


def attach(pid: int) -> Command:
    return [INQUEST, "attach", str(pid)]


def measure_against(incident: str, peer: list[str], at_most: float) -> None:
    with workspace() as folder, running(prepare_incident(incident, folder), folder) as process:
        time.sleep(SETTLING_SECONDS)
        ours, theirs = (time_command(command, runs=10).wall for command in
                        (attach(process.pid), [find_program(peer[0]), *peer[1:], str(process.pid)]))
    compare(incident, ours, peer[0], theirs, at_most)


def seconds_held(process: "subprocess.Popen[str]", command: Command) -> float:
    def ask() -> float:
        assert process.stdout
        print(file=process.stdin, flush=True)
        return int(process.stdout.readline()) / 1e6

    def measure() -> float:
        """Less the gaps that the machine itself leaves in as long a time."""
        ask()
        start = time.monotonic()
        subprocess.run(command, check=True, capture_output=True)
        seconds, held = time.monotonic() - start, ask()
        time.sleep(seconds)
        return held - ask()

    return statistics.median(measure() for _ in range(5))


def measure_threads(loads: Path) -> None:
    with running([loads, "held", "200"]) as process:
        gdb = [find_program("gdb"), "-batch", "-ex", "thread apply all bt", "-p", str(process.pid)]
        compare("200 threads are held for", seconds_held(process, attach(process.pid)), "gdb",
                seconds_held(process, gdb), at_most=0.1)
        few = time_command(attach(process.pid)).wall
    with running([loads, "held", "2000"]) as process:
        compare("2,000 threads", time_command(attach(process.pid)).wall, "200 threads", few,
                at_most=12)


def measure_tasks(kind: str, command: Command) -> None:
    def seconds(count: int) -> float:
        with running([*command, "crowd", str(count)]) as process:
            return time_command(attach(process.pid), runs=3).cpu

    compare(f"100,000 {kind}, CPU time", seconds(100_000), "10,000", seconds(10_000), at_most=12)


def main() -> None:
    heading("inquest attach")
    measure_against("python-gil-deadlock", ["py-spy", "dump", "--native", "--pid"], at_most=1)
    measure_against("java-monitor-deadlock", ["jstack"], at_most=1 / 3)
    with workspace() as folder:
        measure_threads(build_loads(folder))
    programs = ROOT / "tests" / "programs"
    measure_tasks("asyncio tasks", [find_program("python3"), programs / "python" / "stuck.py"])
    measure_tasks("virtual threads", [CACHE / "runtimes" / "openjdk-21" / "bin" / "java",
                                      programs / "java" / "virtual" / "Suspended.java"])


if __name__ == "__main__":
    main()
