"""Finding the odd rank among the saved reports of a large job, beside jq merely reading them."""

import json
import subprocess
from pathlib import Path

from harness import INQUEST, Command, compare, heading, time_command, workspace

RANKS_A_HOST = 8
ODD_RANK = 617
INSIDE_MPI = ["opal_progress", "ompi_request_default_wait", "ompi_coll_base_sendrecv_actual"]
CALLERS = ["run_step", "run_epoch", "train", "main"]


def make_report(rank: int, size: int) -> str:
    call, caller = ("PMPI_Barrier", "save") if rank == ODD_RANK else ("PMPI_Allreduce", "sync")
    frames: list[dict[str, object]] = [
        {"function": name, "module": "/usr/lib/libmpi.so.40", "found_by": "cfi"}
        for name in [*INSIDE_MPI, call]]
    frames += [{"function": name, "module": "/srv/train", "language": "c", "file": "train.c",
                "line": 10 + line, "found_by": "cfi"}
               for line, name in enumerate([caller, *CALLERS])]
    pid = 4000 + rank % RANKS_A_HOST
    main = {"id": pid, "activity": "running", "frames": frames,
            "samples": {"taken": 9, "running": 9, "steady_frames": len(CALLERS) + 2},
            "movement": {"watched": True, "runnable": True, "cpu_ms": 600}}
    helper = {"id": pid + 100, "activity": "waiting", "movement": {"watched": True},
              "frames": [{"function": name, "module": "/usr/lib/libc.so.6", "found_by": "cfi"}
                         for name in ("epoll_wait", "start_thread", "clone3")]}
    return json.dumps({
        "schema": 1, "revision": 3, "kind": "dump", "time": "2024-05-01T12:00:00Z",
        "source": {"format": "live", "trigger": "timeout", "suspected": True},
        "host": f"node-{rank // RANKS_A_HOST}", "progress": {"observed_ms": 600},
        "process": {"pid": pid, "command": ["/srv/train"], "uptime_ms": 3_600_000,
                    "rank": {"number": rank, "size": size, "run": "1"}},
        "threads": [main, helper],
    }, separators=(",", ":")) + "\n"


def write_job(folder: Path, size: int) -> list[Path]:
    paths = []
    for first in range(0, size, RANKS_A_HOST):
        paths.append(folder / f"{size}-{first}.jsonl")
        paths[-1].write_text("".join(make_report(first + i, size) for i in range(RANKS_A_HOST)))
    return paths


def main() -> None:
    heading("group, on the ranks of one job")
    with workspace() as folder:
        few, many = write_job(folder, 1_000), write_job(folder, 10_000)
        command: Command = [INQUEST, "group"]
        text = subprocess.run([*command, *many], capture_output=True, text=True).stdout
        assert f"Rank {ODD_RANK} is in MPI_Barrier" in text, text
        small = time_command([*command, *few], runs=3)
        large = time_command([*command, *many], runs=3)
        peer = time_command(["jq", "-c", ".", *many], runs=3)
        compare("10,000 ranks", large.wall, "jq -c .", peer.wall, 1)
        compare("ten times the ranks", large.wall, "1,000", small.wall, 12)


if __name__ == "__main__":
    main()
