"""Building and starting the workloads of the benchmarks of `run` and `attach`."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Optional

from harness import ROOT, Command


def build_loads(folder: Path, name: str = "loads") -> Path:
    source = ROOT / "bench" / "programs" / f"{name}.c"
    subprocess.run(["gcc", "-O2", "-g", "-pthread", "-D_GNU_SOURCE", "-o", folder / name,
                    source], check=True)
    return folder / name


@contextmanager
def running(command: Command, cwd: Optional[Path] = None,
            stderr: Optional[int] = None) -> Iterator["subprocess.Popen[str]"]:
    """Yields a program once it has said "ready", and ends it afterwards."""
    with subprocess.Popen(command, cwd=cwd, text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=stderr) as process:
        try:
            assert process.stdout and "ready\n" in process.stdout
            yield process
        finally:
            process.terminate()
