"""The time from a crash to its saved report under `handle-core`, for a large and a small process.

core_pattern is the whole machine's, so this runs in the virtual machine of tests/vm.
"""

import importlib
import statistics
import sys

from harness import INQUEST, ROOT, compare, heading, workspace

ROUNDS = 3
CRASH = """
import ctypes, sys, time
held = b"x" * (int(sys.argv[1]) * 1_000_000)
print(time.time(), flush=True)
ctypes.string_at(8)
"""
MEASURE = """
rm -rf /run/saved
python3 crash.py {megabytes} || true
while pgrep -f '[h]andle-core' >/dev/null; do sleep 1; done
grep -q string_at /run/saved/*.json
stat --format=%.3Y /run/saved/*.json
"""


def main() -> None:
    sys.path += [str(ROOT / "tests" / "vm"), str(ROOT / "tests" / "helpers")]
    image = importlib.import_module("image")
    machine = importlib.import_module("machines").MACHINES[0]
    heading("inquest handle-core")
    with workspace() as scratch, image.running(machine, image.image_of(machine), scratch,
                                               "-snapshot", "-m", "5G") as (guest, _):
        guest.channel.readline()
        guest.write("/usr/local/bin/inquest", INQUEST.read_bytes(), 0o755)
        guest.write("/srv/crash.py", CRASH)
        guest.run("sysctl kernel.core_pipe_limit=16 kernel.core_pattern="
                  "'|/usr/local/bin/inquest handle-core --deadline=5m --save=/run/saved %P'")

        def seconds_to_report(megabytes: int) -> float:
            crashed, saved = map(float, guest.output(MEASURE.format(megabytes=megabytes)).split())
            return saved - crashed

        seconds_to_report(40)  # fills the page cache
        rounds = [(seconds_to_report(4000), seconds_to_report(40)) for _ in range(ROUNDS)]
    large, small = (statistics.median(times) for times in zip(*rounds))
    compare("a process with 4 GB resident", large, "40 MB", small, at_most=2)


if __name__ == "__main__":
    main()
