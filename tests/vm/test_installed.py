"""The .deb of `make dist`, installed on a whole machine."""

import pytest

from support import ROOT, failing_thread, functions

PATTERN = "cat /proc/sys/kernel/core_pattern"


@pytest.fixture
def packaged(guest):
    [package] = (ROOT / "build" / "dist").glob(f"*_{guest.machine.architecture}.deb")
    guest.write("/tmp/inquest.deb", package.read_bytes())
    guest.install_program("capture/faults.c")
    guest.dump_no_cores()
    # The guest's own packages were only unpacked, so dpkg knows of none.
    guest.run("""rm /usr/local/bin/inquest; mkdir -p /var/lib/dpkg
                 dpkg --force-depends --force-bad-path --install /tmp/inquest.deb""")
    return guest


def test_the_package_explains_crashes_and_takes_core_pattern_only_when_asked(packaged):
    packaged.install_program("heap/alone.c")
    packaged.run("inquest run --guard-heap --save=/tmp/saved -- alone overrun", check=False)
    [report] = packaged.reports("/tmp/saved/*.json")
    assert (report["heap"]["allocator"], report["heap"]["damage"]) == ("guard", "overrun")
    assert packaged.output(PATTERN) == ""

    packaged.run("systemctl enable --now inquest-handle-core; faults null_read || true")
    packaged.wait_until("ls /var/lib/inquest/*.json")
    [report] = packaged.reports("/var/lib/inquest/*.json")
    assert functions(failing_thread(report))[:3] == ["load", "null_read", "main"]

    packaged.run("dpkg --force-bad-path --remove inquest")
    assert packaged.output(PATTERN) == ""
