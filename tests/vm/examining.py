"""Running and attaching in a guest that many tests share, so that each must clean up."""

import shlex
import time
from contextlib import contextmanager

from guest import PATIENCE
from support import parse_reports

ALL_ASLEEP = "! cat /proc/[0-9]*/task/*/stat | grep -E '\\) [^SZ] [0-9]+ [0-9]+ {0} '"


def words(command):
    return shlex.join(map(str, command))


def run_in(guest, command, *flags, folder="/srv"):
    """Returns the exit status of a command under `inquest run`, and the reports."""
    result = guest.run(f"""cd {folder}; rm -f /tmp/reports
        inquest run --format=json --output=/tmp/reports {words(flags)} -- {words(command)} || exit
    """, check=False)
    return result.returncode, guest.reports("/tmp/report[s]")


def core_report(guest, command, folder="/srv"):
    [report] = parse_reports(guest.output(f"""cd {folder}
        echo /tmp/core >/proc/sys/kernel/core_pattern
        (ulimit -c unlimited; {words(command)} >&2 || true)
        echo >/proc/sys/kernel/core_pattern
        inquest explain --format=json /tmp/core*; rm /tmp/core*"""))
    return report


@contextmanager
def started_in(guest, command, folder="/srv", asleep=True):
    """Yields the pid once it is ready. It reads the FIFO /tmp/input, and writes to /tmp/said."""
    pid = guest.output(f"""cd {folder}; rm -f /tmp/input /tmp/said; mkfifo /tmp/input
        setsid {words(command)} <>/tmp/input >/tmp/said 2>/tmp/complained & echo $!""")
    try:
        guest.run(f"""until grep -qx ready /tmp/said; do
                          kill -0 {pid} || {{ cat /tmp/complained; exit 1; }}; sleep 1
                      done""")
        if asleep:
            guest.wait_until(ALL_ASLEEP.format(pid))
        yield pid
    finally:
        guest.run(f"kill -KILL -- -{pid}", check=False)


def attach_in(guest, pid, *flags, until=lambda reports: True):
    deadline = time.monotonic() + PATIENCE
    while True:
        reports = parse_reports(guest.output(f"inquest attach --format=json {words(flags)} {pid}"))
        if until(reports) or time.monotonic() > deadline:
            return reports
