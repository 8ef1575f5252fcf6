"""`inquest explain` on large logs: its speed beside grep's, its memory, and how both scale."""

import gzip
import random
import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from harness import (INQUEST, MB, ROOT, bound, build_first_release, compare, heading, peak_memory,
                     time_command, workspace)

OPENING_WORDS = "|".join([
    "A fatal error has been detected", "insufficient memory for the Java", "Unhandled exception",
    "1TISIGINFO", "Full thread dump", r"\[BUG\]", r"signal \(?[0-9]+", "Fatal Python error",
    "Windows fatal exception", "KernelException", "CUDA error", "NVRM: Xid", r"\*\*\* Error in",
    "glibc detected", "terminate called", r"free\(\): ", "Process received signal",
    "Program received signal", "#0 +0x", "segfault at", "invoked oom-killer", "dumped core",
    "Exception Type:", "killed by SIG",
])

MESSAGES = [
    'GET /api/v2/orders/{n}?expand=items HTTP/1.1" 200 {m} "Mozilla/5.0 (X11; Linux x86_64)"',
    "Processed batch {n} in {m} ms (queue depth 3, retries 0)",
    "Connection to db-{m}.internal:5432 established, session 0x{n:x}",
    "Cache miss for key user:{n}:profile, loading from the store",
    "Request failed with error: deadline exceeded after {m} ms; will retry",
    "Worker {m} received signal to reload its configuration",
    "java.io.IOException: Broken pipe\n\tat shop.net.Channel.write(Channel.java:{m})\n"
    "\tat java.base/java.lang.Thread.run(Thread.java:840)",
    'payload={{"id": {n}, "status": "accepted", "tags": ["a", "b"], "elapsed": 0.{m}}}',
]


def sample_crashes(project: Path = ROOT) -> bytes:
    samples = sorted((project / "tests" / "logs").glob("*.log"))
    return b"".join(path.read_bytes() + b"\nrestarting" * 210 for path in samples)


def ordinary_lines(size: int) -> bytes:
    generator = random.Random(1)
    lines, total = [], 0
    while total < size:
        message = generator.choice(MESSAGES).format(n=generator.getrandbits(30),
                                                    m=generator.randrange(1000))
        level = generator.choice(["INFO", "INFO", "INFO", "DEBUG", "WARN", "ERROR"])
        lines.append(f"2025-03-04T09:{total // 60000 % 60:02}:{total // 1000 % 60:02}."
                     f"{total % 1000:03}Z {level} [pool-1-thread-{total % 8}] shop.Orders - "
                     f"{message}\n")
        total += len(lines[-1])
    return "".join(lines).encode()


def write_repeated(path: Path, block: bytes, size: int) -> None:
    with path.open("wb") as file:
        for _ in range(max(1, size // len(block))):
            file.write(block)


def write_application_log(path: Path, size: int) -> None:
    """Ordinary lines, with the sample crashes in their middle."""
    block = ordinary_lines(5 * MB)
    count = size // len(block)
    with path.open("wb") as file:
        for number in range(count):
            file.write(block + sample_crashes() if number == count // 2 else block)


def write_export(path: Path, size: int) -> None:
    """A table with the newest row first, which is the most work that a layout can be."""
    lines = (ordinary_lines(MB) + sample_crashes()).decode().replace('"', '""').splitlines()
    with path.open("w") as file:
        file.write("timestamp,message\n")
        time = 1741078802000
        while file.tell() < size:
            file.writelines(f'{time - n},"{line}"\n' for n, line in enumerate(reversed(lines)))
            time -= len(lines)


def explain(path: Path, program: Path = INQUEST) -> list[str]:
    return [str(program), "explain", "--format=json", str(path)]


def measure_inflation(path: Path) -> None:
    """What ISA-L earns: zlib, which the static build uses, takes this long before any scanning."""
    write_application_log(path, 100 * MB)
    path.write_bytes(gzip.compress(path.read_bytes(), compresslevel=6))
    inflate = "import gzip, sys\nfile = gzip.open(sys.argv[1])\nwhile file.read(1 << 17): pass"
    compare("application log in gzip, 100 MB", time_command(explain(path), runs=3).wall,
            "zlib, inflating alone",
            time_command([sys.executable, "-c", inflate, path], runs=3).wall, 1)


def measure_scaling(case: str, write: Callable[[Path, int], None], size: int, path: Path) -> None:
    seconds = []
    for scale in (1, 10):
        write(path, size * scale)
        seconds.append(time_command(explain(path), runs=3).wall)
    compare(f"{case}, {size * 10 // MB} MB", seconds[1], "a tenth of it", seconds[0], 12)
    bound(f"{case}, {size * 10 // MB} MB: memory", peak_memory(explain(path)), 32)


def measure_against_first_release(path: Path) -> None:
    """On its own samples, since it would skip the formats that it does not know."""
    older = build_first_release()
    write_repeated(path, sample_crashes(older.parents[1]), 30 * MB)
    compare("all crashes, 30 MB", time_command(explain(path), runs=3).wall, "the first release",
            time_command(explain(path, older), runs=3).wall, 1 / 3)


def main() -> None:
    heading("Logs")
    with workspace() as folder:
        path = folder / "input.log"
        measure_scaling("application log", write_application_log, 100 * MB, path)
        grep = shlex.join(["grep", "-cE", OPENING_WORDS, str(path)])
        compare("application log, 1000 MB", time_command(explain(path), runs=3).wall, "grep -cE",
                time_command(f"LC_ALL=C {grep} | cat", runs=3).wall, 1)
        measure_scaling("all crashes",
                        lambda path, size: write_repeated(path, sample_crashes(), size),
                        3 * MB, path)
        measure_against_first_release(path)
        measure_scaling("CSV, newest first", write_export, 10 * MB, path)
        measure_inflation(path)
        endless = ordinary_lines(MB).replace(b"\n", b" ")
        measure_scaling("one endless line",
                        lambda path, size: write_repeated(path, endless, size), 100 * MB, path)


if __name__ == "__main__":
    main()
