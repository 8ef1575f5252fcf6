"""A virtual machine without a network, and what a test can do in it.

    def test_a_crash_is_saved(guest):
        guest.install_program("capture/faults.c")
        guest.run("inquest run --save crashes -- faults null_read", check=False)
        [report] = guest.reports("crashes/*")

Scripts run in bash with -euo pipefail, as root, in /srv. Anything may be changed or left running:
the machine is thrown away after the test.
"""

import json
import shlex
import subprocess
import time

from support import PROGRAMS, missing, parse_reports

PATIENCE = 240  # emulation is slow
AS_USER = "setpriv --reuid=user --regid=user --clear-groups"
# Options and the image, `base`, follow. It has Debian 13's Python, and sees the installed programs.
IN_CONTAINER = "podman run --volume=/usr/local/bin:/usr/local/bin"


class Guest:
    def __init__(self, machine, channel, scratch):
        self.machine, self.channel, self.scratch = machine, channel, scratch

    def run(self, script, input=b"", check=True):
        self.channel.write(json.dumps({"script": script, "input_size": len(input)}).encode())
        self.channel.write(b"\n" + input)
        self.channel.flush()
        answer = self.channel.readline()
        assert answer, f"the machine has stopped; see {self.scratch}/console"
        result = subprocess.CompletedProcess(script, **json.loads(answer))
        assert not check or result.returncode == 0, f"{script}\n{result.stdout}{result.stderr}"
        return result

    def output(self, script):
        return self.run(script).stdout.strip()

    def wait_until(self, script):
        """Runs a script until it succeeds, and returns what it then prints."""
        deadline = time.monotonic() + PATIENCE
        while (result := self.run(script, check=False)).returncode:
            assert time.monotonic() < deadline, f"it never held: {script}\n{result.stderr}"
            time.sleep(0.3)
        return result.stdout.strip()

    def write(self, path, content, mode=0o644):
        self.run(f"install -D -m {mode:o} /dev/stdin {shlex.quote(path)}",
                 content.encode() if isinstance(content, str) else content)

    def set_up(self):
        self.run(f"date --set=@{time.time()}")
        program = self.machine.inquest
        self.write("/usr/local/bin/inquest",
                   program.read_bytes() if program.exists() else missing(program), 0o755)

    def copy_folder(self, folder):
        """To the same path in the guest."""
        archive = subprocess.run(["tar", "-c", "-C", folder, "."], capture_output=True, check=True)
        self.run(f"mkdir -p {folder}; tar -x -C {folder}", archive.stdout)

    def install_program(self, source, *flags):
        """Puts a file of tests/programs in /usr/local/bin, compiled if it is C."""
        program = PROGRAMS / source
        if program.suffix == ".c":
            program = self.scratch / program.stem
            subprocess.run([self.machine.compiler, "-O2", "-g", "-pthread", "-D_GNU_SOURCE", "-o",
                            program, PROGRAMS / source, *flags], check=True)
        self.write(f"/usr/local/bin/{program.name}", program.read_bytes(), 0o755)

    def dump_no_cores(self):
        """Emulated, systemd-coredump takes longer than all the rest of a test."""
        self.run("echo >/proc/sys/kernel/core_pattern")

    def add_unit(self, name, text):
        self.write(f"/etc/systemd/system/{name}", text)

    def unit_property(self, unit, name):
        return self.output(f"systemctl show --value --property={name} {unit}")

    def journal(self, unit):
        return self.output(f"journalctl --sync; journalctl --output=cat --unit={unit}")

    def reports(self, pattern):
        """The JSON reports in the files that a shell pattern matches."""
        return parse_reports(self.output(f"shopt -s nullglob; cat /dev/null {pattern}"))
