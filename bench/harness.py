"""Measures inquest beside a peer, in the same run, and prints each target as a table row.

Each bench_*.py is a script of its own; `make bench` runs them all, one at a time.
"""

import json
import os
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Union

Command = Sequence[Union[str, Path]]

ROOT = Path(__file__).resolve().parent.parent
INQUEST = Path(os.environ.get("INQUEST", ROOT / "build" / "inquest")).resolve()
CACHE = Path(os.environ.get("INQUEST_DEV_CACHE", Path.home() / ".cache" / "inquest-dev"))
MB = 1_000_000
DISTURBING_SHARE = 0.05
FIRST_RELEASE = "0bf8ca5"
RUNTIMES = {variable: str(CACHE / "runtimes" / path) for variable, path in [
    ("GO", "go-nocgo/bin/go"), ("NODE", "nodejs-24/bin/node"), ("RUSTC", "rust/bin/rustc"),
    ("DOTNET", "dotnet-10/lib/dotnet/dotnet"), ("FIELD_PYTHON", "field-python/bin/python")]}

resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))


@dataclass
class Timing:
    wall: float  # seconds, the median of the runs
    cpu: float  # seconds, the mean


def find_program(name: str) -> str:
    """A program from the path, or from an environment that tools/install-runtimes made."""
    installed = sorted(CACHE.glob(f"runtimes/{name}*/bin/{name}"))
    path = shutil.which(name) or (str(installed[-1]) if installed else None)
    if not path:
        sys.exit(f"{name} is missing: `make bench` installs it")
    return path


def build_first_release() -> Path:
    folder = CACHE / f"inquest-{FIRST_RELEASE}"
    if not (folder / "build" / "inquest").exists():
        folder.mkdir(parents=True, exist_ok=True)
        source = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
        subprocess.run(["tar", "--extract"], input=source, cwd=folder, check=True)
        subprocess.run(["make"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder / "build" / "inquest"


@contextmanager
def workspace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="inquest-bench-") as name:
        yield Path(name)


def prepare_incident(name: str, folder: Path) -> list[str]:
    """Builds one of tests/incidents in a folder, and returns the command that runs there."""
    julia = {"JULIA": find_program("julia")} if name.startswith("julia") else {}
    subprocess.run([ROOT / "tests" / "incidents" / name / "prepare", folder], check=True,
                   env={**RUNTIMES, **julia, **os.environ})
    return (folder / "command").read_text().splitlines()


def time_command(command: Union[Command, str], runs: int = 5, warmup: int = 1,
                 cwd: Optional[Path] = None, prepare: Optional[str] = None) -> Timing:
    """Times a command with hyperfine, whatever its exit status. A string runs in a shell."""
    line = command if isinstance(command, str) else shlex.join(map(str, command))
    options = [] if isinstance(command, str) else ["--shell=none"]
    options += ["--prepare", prepare] if prepare else []
    with tempfile.NamedTemporaryFile() as results:
        subprocess.run(["hyperfine", "--style=none", "--ignore-failure", "--output=pipe",
                        f"--runs={runs}", f"--warmup={warmup}", f"--export-json={results.name}",
                        *options, line], cwd=cwd, check=True, stderr=subprocess.DEVNULL)
        [result] = json.loads(Path(results.name).read_text())["results"]
    return Timing(result["median"], result["user"] + result["system"])


def peak_memory(command: Command, cwd: Optional[Path] = None,
                stdin: Optional[Path] = None) -> float:
    """The peak resident memory, in MB, of the largest process among a command's."""
    with tempfile.NamedTemporaryFile() as result, open(stdin or os.devnull) as source:
        subprocess.run(["/usr/bin/time", "--format=%M", f"--output={result.name}", *command],
                       cwd=cwd, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return int(Path(result.name).read_text().split()[-1]) * 1024 / MB


def heading(title: str) -> None:
    print(f"\n### {title}\n\n| case | inquest | peer | ratio | target | |\n{'| --- ' * 6}|",
          flush=True)


class Theft:
    """The time in which a virtual machine had work, and its host ran something else."""

    def __init__(self) -> None:
        self.ticks = self.read_ticks()

    @staticmethod
    def read_ticks() -> list[int]:
        return [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]

    def take_share(self) -> float:
        """Of all the processors' time since the last call."""
        before, self.ticks = self.ticks, self.read_ticks()
        return (self.ticks[-1] - before[-1]) / max(sum(self.ticks) - sum(before), 1)


THEFT = Theft()


def print_row(*cells: str, met: Optional[bool]) -> None:
    remarks = [] if met is None else ["met" if met else "**missed**"]
    if (stolen := THEFT.take_share()) > DISTURBING_SHARE:
        remarks.append(f"disturbed: the host took {stolen:.0%} of the time")
    print("|", " | ".join([*cells, ", ".join(remarks)]), "|", flush=True)


def compare(case: str, ours: float, peer: str, theirs: float, at_most: Optional[float] = None,
            unit: str = "s") -> None:
    """A ratio. If it has a target, ours may be `at_most` times theirs."""
    print_row(case, f"{ours:.4g} {unit}", f"{peer}: {theirs:.4g} {unit}", f"{ours / theirs:.3f}",
              f"≤ {at_most:.3g}" if at_most else "",
              met=ours <= at_most * theirs if at_most else None)


def bound(case: str, ours: float, under: float, unit: str = "MB") -> None:
    """A target that is a plain limit."""
    print_row(case, f"{ours:.4g} {unit}", "", "", f"< {under:g} {unit}", met=ours < under)
