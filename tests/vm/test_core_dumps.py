"""A core that is being written is never cut short. Here the kernel pipes it to a slow reader."""

import pytest

from support import failing_thread, functions

READER = """#!/bin/sh
touch /srv/begun
until [ -e /srv/go ]; do sleep 0.2; done
cat >/srv/core && touch /srv/ended
"""
# The last segment of a whole core ends within the file.
IS_WHOLE = """python3 -c '
import struct
core = open("core", "rb").read()
table, size, count = struct.unpack_from("<32xQ14xHH", core)
offset, length = struct.unpack_from("<8xQ16xQ", core, table + size * (count - 1))
assert offset + length <= len(core)'"""


def start_dump(guest, prefix=""):
    guest.install_program("capture/faults.c")
    guest.write("/usr/local/bin/reader", READER, 0o755)
    guest.run("echo '|/usr/local/bin/reader' >/proc/sys/kernel/core_pattern")
    guest.run(f"""(set +e; {prefix} sh -c 'echo $$ >pid; exec faults null_read'; echo $? >status) \\
                  >said 2>&1 &""")
    guest.wait_until("test -e begun")
    return guest.output("cat pid")


def finish_dump(guest):
    guest.run("touch go")
    guest.wait_until("test -e ended")
    guest.run(IS_WHOLE)
    return int(guest.wait_until("grep . status"))


@pytest.mark.parametrize("prefix", ["", "inquest run --"], ids=["alone", "supervised"])
def test_attach_says_so_and_leaves_it_alone(guest, prefix):
    refused = guest.run(f"inquest attach {start_dump(guest, prefix)}", check=False)
    assert refused.returncode == 2 and "writing a core dump" in refused.stderr
    assert finish_dump(guest) == 139


@pytest.mark.parametrize("flag, status", [("--watch=0.3", 139), ("--timeout=15", 124)])
def test_run_says_so_and_reports_the_crash_afterwards(guest, flag, status):
    start_dump(guest, f"inquest run --save saved {flag} --")
    guest.wait_until("grep 'writing a core dump' said")
    guest.run("sleep 5")  # past the SIGKILL of --timeout
    assert finish_dump(guest) == status
    assert guest.output("grep -c 'writing a core dump' said") == "1"
    [report] = guest.reports("saved/*")
    assert functions(failing_thread(report))[0] == "load"
