"""Guarded runs beside Valgrind's memcheck."""

from pathlib import Path

from harness import INQUEST, compare, find_program, heading, time_command, workspace

PYTHON_WORK = """
import json, zlib
for round in range(12):
    records = [{"id": i, "name": "x" * (i % 900), "scores": list(range(i % 90))}
               for i in range(3000)]
    packed = zlib.compress(json.dumps(records).encode())
    assert json.loads(zlib.decompress(packed)) == records
"""

JULIA_WORK = """
function smooth(rounds)
    total = 0.0
    for round in 1:rounds
        band = sort(sin.(1:5000+round))
        total += sum(band[2:end] .* band[1:end-1])
    end
    total
end
println(smooth(1000))
"""


def measure(case: str, command: list[str], folder: Path) -> None:
    guarded = time_command([INQUEST, "run", "--guard-heap", "--", *command], runs=3, cwd=folder)
    valgrind = time_command(["valgrind", "--quiet", "--smc-check=all-non-file", *command], runs=1,
                            warmup=0, cwd=folder)
    compare(case, guarded.wall, "memcheck", valgrind.wall, 1 / 5)


def main() -> None:
    heading("run --guard-heap")
    with workspace() as folder:
        measure("Python: JSON and zlib", ["/usr/bin/python3", "-c", PYTHON_WORK], folder)
        measure("Julia: compiling, then arrays",
                [find_program("julia"), "--startup-file=no", "-e", JULIA_WORK], folder)


if __name__ == "__main__":
    main()
