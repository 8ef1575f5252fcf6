#!/usr/bin/env python3
"""How the cost of `attach` grows with the number of goroutines."""

import os
import subprocess
from pathlib import Path

import harness


def attach_time(program: Path, goroutines: int) -> float:
    with subprocess.Popen([program, "crowd", str(goroutines)], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout and process.stdout.readline() == b"ready\n"
            return harness.time_command([harness.INQUEST, "attach", str(process.pid)], runs=3).cpu
        finally:
            process.kill()


def main() -> None:
    harness.heading("Goroutines")
    with harness.workspace() as folder:
        program = folder / "scenes"
        subprocess.run([harness.RUNTIMES["GO"], "build", "-buildvcs=false", "-o", program, "."],
                       cwd=harness.ROOT / "tests" / "programs" / "go", check=True,
                       env={**os.environ, "CGO_ENABLED": "0"})
        harness.compare("100,000 goroutines: CPU time", attach_time(program, 100_000), "10,000",
                        attach_time(program, 10_000), at_most=12)


if __name__ == "__main__":
    main()
