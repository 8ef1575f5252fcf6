"""What inquest and its peers show of the same incidents: the tables in docs/comparison.md.

A peer gets its best case: the core file of a crash, and the live process of a hang. Arguments
choose some of the incidents.
"""

import json
import os
import re
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from harness import INQUEST, ROOT, Command, find_program, prepare_incident, workspace

TABLES = {
    "Small programs": [
        "c-smashed-stack", "python-ctypes-segv", "python-symbol-clash", "python-jvm-segv",
        "jvm-jit-segv", "ruby-ffi-segv", "julia-heap-corruption", "python-gil-deadlock",
        "python-executor-starvation", "java-monitor-deadlock", "java-class-init-deadlock",
        "julia-deadlock"],
    "Real libraries": [
        "pytest-segv", "cython-segv", "numba-worker-thread", "pyarrow-worker-thread",
        "uvicorn-requests-stuck", "gevent-stuck", "hikari-pool-exhausted"],
}
TOOLS = ["inquest", "gdb", "pystack", "py-spy", "faulthandler", "jstack"]
GDB = ["gdb", "-batch", "-ex", "set print frame-arguments none", "-ex", "thread apply all bt"]
FAULTHANDLER = {**os.environ, "PYTHONFAULTHANDLER": "1"}
FRAME = re.compile(r"\.\w+(:|\", line )\d|^#|^  native |\(")
QUOTED_SOURCE = re.compile(r" {8}|\d+\t")


def output_of(command: Command, folder: Path) -> str:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, errors="replace", timeout=300).stdout


def allow_cores() -> None:
    hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))


def runs(runtime: str, command: list[str]) -> bool:
    return any(Path(word).name.startswith(runtime) for word in command)


def examine_crash(command: list[str], folder: Path) -> dict[str, str]:
    subprocess.run([INQUEST, "run", "--output=report", "--save=saved", "--", *command], cwd=folder,
                   capture_output=True, preexec_fn=allow_cores)
    [core] = folder.glob("core*")
    program = re.findall(r"from '([^' ]+)|execfn: '([^']+)", output_of(["file", core], folder))[-1]
    outputs = {"inquest": (folder / "report").read_text(),
               "gdb": output_of([*GDB, program[1] or program[0], core], folder)}
    if runs("python", command):
        outputs["pystack"] = output_of([find_program("pystack"), "core", "--native-all", core],
                                       folder)
        outputs["py-spy"] = output_of([find_program("py-spy"), "dump", "--core", core], folder)
        outputs["faulthandler"] = subprocess.run(command, cwd=folder, env=FAULTHANDLER, text=True,
                                                 capture_output=True).stderr
    return outputs


def examine_hang(command: list[str], folder: Path) -> dict[str, str]:
    with (folder / "stderr").open("w") as stderr, \
            subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=stderr, text=True,
                             env=FAULTHANDLER, start_new_session=True) as process:
        try:
            assert process.stdout and "ready\n" in process.stdout
            time.sleep(1)
            pid = str(process.pid)
            commands: dict[str, Command] = {"inquest": [INQUEST, "attach", "--save=saved", pid],
                                            "gdb": [*GDB, "-p", pid]}
            if runs("python", command):
                commands["pystack"] = [find_program("pystack"), "remote", "--native-all", pid]
                commands["py-spy"] = [find_program("py-spy"), "dump", "--native", "--pid", pid]
            if runs("java", command):
                commands["jstack"] = ["jstack", "-l", pid]
            outputs = {tool: output_of(line, folder) for tool, line in commands.items()}
            if runs("python", command):
                process.send_signal(signal.SIGABRT)
                process.wait()
                outputs["faulthandler"] = (folder / "stderr").read_text()
            return outputs
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def score(output: str, functions: list[str]) -> str:
    """How many of the user's functions stand in a frame, also as part of a generated name."""
    frames = [line for line in output.splitlines()
              if FRAME.search(line) and not QUOTED_SOURCE.match(line)]
    shown = sum(any(re.search(rf"(?<![a-z/]){re.escape(name)}(?![a-z])", line) for line in frames)
                for name in functions)
    return f"{shown}{', cycle' if re.search('deadlock( in|:)', output, re.IGNORECASE) else ''}"


def verdict(folder: Path) -> str:
    [saved] = folder.glob("saved/*.json")
    diagnosis = json.loads(saved.read_text())["diagnosis"]
    return f"`{diagnosis.get('root_cause', diagnosis['cause'])}`"


def compare(name: str) -> list[str]:
    labels = json.loads((ROOT / "tests" / "incidents" / name / "expect.json").read_text())
    functions = list({*labels.get("functions", []), *labels.get("task_functions", [])})
    examine = examine_hang if labels["kind"] == "hang" else examine_crash
    with workspace() as folder:
        outputs = examine(prepare_incident(name, folder), folder)
        cells = [score(outputs[tool], functions) if tool in outputs else "" for tool in TOOLS]
        return [name, str(len(functions)), *cells, verdict(folder)]


def main() -> None:
    columns = ["incident", "functions", *TOOLS, "inquest's verdict"]
    for title, names in TABLES.items():
        print(f"\n### {title}\n\n| {' | '.join(columns)} |\n{'| --- ' * len(columns)}|")
        for name in names:
            if name in (sys.argv[1:] or names):
                print(f"| {' | '.join(compare(name))} |", flush=True)


if __name__ == "__main__":
    main()
