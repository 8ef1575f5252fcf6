"""Grouping many varied reports, beside jq merely reading them."""

import json
import random
from pathlib import Path

from harness import INQUEST, Command, bound, compare, heading, peak_memory, time_command, workspace

FILES = 4
WORDS = ("read write parse decode flush merge scan build load emit index table block node frame "
         "buffer stream query plan batch").split()


def make_stack(chance: random.Random, depth: int) -> list[str]:
    return ["{}::{}_{}".format(*chance.sample(WORDS, 3)) for _ in range(depth)]


def make_report(chance: random.Random, bugs: list[list[str]], outer: list[list[str]]) -> str:
    """A few bugs are frequent and most are rare; each is reached along many paths."""
    bug = bugs[int(len(bugs) * chance.random() ** 3)]
    base = chance.randrange(0x7f0000000, 0x7ff000000) << 12
    frames = [{"function": name, "language": "c++", "module": "/srv/app/libengine.so",
               "address": hex(base + chance.randrange(1 << 20)), "found_by": "cfi",
               "file": f"src/{name.split(':')[0]}.cpp", "line": chance.randrange(1, 900)}
              for name in bug + make_stack(chance, 2) + chance.choice(outer)]
    return json.dumps({
        "schema": 1, "kind": "crash", "source": {"format": "live"},
        "time": f"2024-05-{chance.randrange(1, 29):02}T{chance.randrange(24):02}:00:00Z",
        "host": f"node-{chance.randrange(200)}",
        "process": {"pid": chance.randrange(1, 99999), "command": ["python3", "serve.py"],
                    "os": "linux", "arch": "x86_64"},
        "runtimes": [{"name": "cpython", "version": f"3.{chance.randrange(9, 13)}.2"}],
        "signal": {"name": "SIGSEGV", "code": "SEGV_MAPERR", "address": hex(chance.randrange(99))},
        "threads": [{"id": 7, "failing": True, "frames": frames}],
    }, separators=(",", ":")) + "\n"


def write_fleet(folder: Path, count: int) -> list[Path]:
    chance = random.Random(count)
    bugs = [make_stack(chance, 3) for _ in range(count // 20)]
    outer = [make_stack(chance, 11) for _ in range(50)]
    paths = [folder / f"{count}-{number}.jsonl" for number in range(FILES)]
    for path in paths:
        path.write_text("".join(make_report(chance, bugs, outer) for _ in range(count // FILES)))
    return paths


def main() -> None:
    heading("group")
    with workspace() as folder:
        few, many = write_fleet(folder, 10_000), write_fleet(folder, 100_000)
        command: Command = [INQUEST, "group", "--format=json"]
        small = time_command([*command, *few], runs=3)
        large = time_command([*command, *many], runs=2, warmup=0)
        peer = time_command(["jq", "-c", ".", *many], runs=2, warmup=0)
        compare("100,000 reports of 3 KB", large.wall, "jq -c .", peer.wall, 1)
        compare("ten times the reports", large.wall, "10,000", small.wall, 12)
        bound("memory", peak_memory([*command, *many]), 500)


if __name__ == "__main__":
    main()
