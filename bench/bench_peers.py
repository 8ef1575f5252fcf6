"""What inquest and its peers show of the same incidents: the table in docs/comparison.md.

A peer gets its best case: the core file of a crash, and the live process of a hang.
"""

import json
import re
import resource
import subprocess
import time
from pathlib import Path

from harness import INQUEST, ROOT, Command, find_program, prepare_incident, workspace

INCIDENTS = ["c-smashed-stack", "python-ctypes-segv", "python-jvm-segv", "jvm-jit-segv",
             "ruby-ffi-segv", "julia-heap-corruption", "python-gil-deadlock",
             "java-monitor-deadlock", "julia-deadlock"]
TOOLS = ["inquest", "gdb", "pystack", "py-spy", "jstack"]
GDB = ["gdb", "-batch", "-ex", "set print frame-arguments none", "-ex", "thread apply all bt"]


def output_of(command: Command, folder: Path) -> str:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, errors="replace", timeout=300).stdout


def allow_cores() -> None:
    hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))


def examine_crash(name: str, command: list[str], folder: Path) -> dict[str, str]:
    subprocess.run([INQUEST, "run", "--output=report", "--", *command], cwd=folder,
                   capture_output=True, preexec_fn=allow_cores)
    [core] = folder.glob("core*")
    program = re.findall(r"from '([^' ]+)|execfn: '([^']+)", output_of(["file", core], folder))[-1]
    outputs = {"inquest": (folder / "report").read_text(),
               "gdb": output_of([*GDB, program[1] or program[0], core], folder)}
    if name.startswith("python"):
        outputs["pystack"] = output_of([find_program("pystack"), "core", "--native", core], folder)
        outputs["py-spy"] = output_of([find_program("py-spy"), "dump", "--core", core], folder)
    return outputs


def examine_hang(name: str, command: list[str], folder: Path) -> dict[str, str]:
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout and "ready\n" in process.stdout
            time.sleep(1)
            pid = str(process.pid)
            commands: dict[str, Command] = {"inquest": [INQUEST, "attach", pid],
                                            "gdb": [*GDB, "-p", pid]}
            if name.startswith("python"):
                commands["pystack"] = [find_program("pystack"), "remote", "--native", pid]
                commands["py-spy"] = [find_program("py-spy"), "dump", "--native", "--pid", pid]
            if name.startswith("java"):
                commands["jstack"] = ["jstack", pid]
            return {tool: output_of(line, folder) for tool, line in commands.items()}
        finally:
            process.kill()


def score(output: str, functions: list[str]) -> str:
    """How many of the user's functions stand in a line that is a frame, not quoted source."""
    frames = [line for line in output.splitlines() if re.search(r"\.\w+(:|\", line )\d|^#|\(", line)
              and not line.startswith("    " * 2)]
    shown = sum(any(re.search(rf"\b{re.escape(name)}\b", line) for line in frames)
                for name in functions)
    return f"{shown}{', cycle' if re.search('deadlock( in|:)', output, re.IGNORECASE) else ''}"


def main() -> None:
    print(f"\n### Beside other tools\n\n| incident | functions | {' | '.join(TOOLS)} |")
    print("| --- " * (len(TOOLS) + 2) + "|")
    for name in INCIDENTS:
        expected = json.loads((ROOT / "tests" / "incidents" / name / "expect.json").read_text())
        examine = examine_hang if expected["kind"] == "hang" else examine_crash
        with workspace() as folder:
            outputs = examine(name, prepare_incident(name, folder), folder)
        cells = [score(outputs[tool], expected["functions"]) if tool in outputs else ""
                 for tool in TOOLS]
        print(f"| {name} | {len(expected['functions'])} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
