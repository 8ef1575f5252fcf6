"""A machine's image: its kernel, its disk, and its memory as it was once it had booted.

Booting under emulation takes far longer than loading that state, so it is done once and cached.
"""

import fcntl
import hashlib
import shlex
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from guest import PATIENCE, Guest
from support import CACHE, execute, missing, started

HERE = Path(__file__).parent
RECIPE = ["make-disk", "init", "first-boot", "agent.py", "agent.service"]
HARDWARE = ("-accel tcg -m 1024 -nic none -display none -no-reboot "
            "-device virtio-serial-pci -device virtserialport,chardev=agent")
# With init_on_free, pages that are not in use take no room in the saved state.
KERNEL_OPTIONS = "quiet panic=-1 mitigations=off cryptomgr.notests init_on_alloc=0 init_on_free=1"


@contextmanager
def running(machine, image, scratch, *options):
    """Yields the guest, and qemu, whose standard input is its monitor. Later options win."""
    ours, theirs = socket.socketpair()
    ours.settimeout(5 * PATIENCE)
    command = ["setpriv", "--pdeathsig=KILL",  # or it would outlive a test run that is killed
               *machine.qemu.split(), *HARDWARE.split(), "-monitor", "stdio",
               "-kernel", image / "kernel", "-initrd", image / "initrd",
               "-append", f"console={machine.console} {KERNEL_OPTIONS}",
               "-drive", f"if=virtio,format=raw,cache=unsafe,file={image}/disk",
               "-serial", f"file:{scratch}/console",
               "-chardev", f"socket,id=agent,fd={theirs.fileno()}", *options]
    with ours, started(command, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()]) as qemu:
        theirs.close()
        yield Guest(machine, ours.makefile("rwb"), scratch), qemu


def folder_for(machine):
    """A saved state fits only the qemu that made it, with the same devices."""
    qemu = machine.qemu.split()[0]
    version = execute([shutil.which(qemu) or missing(qemu), "--version"]).stdout
    inputs = [version, machine.qemu, HARDWARE, KERNEL_OPTIONS,
              *((HERE / name).read_text() for name in RECIPE)]
    digest = hashlib.sha256(repr(inputs).encode()).hexdigest()
    return CACHE / "vm" / f"{machine.architecture}-{digest[:12]}"


def boot_and_save(machine, image):
    with running(machine, image, image) as (guest, qemu):
        assert guest.channel.readline() == b"ready\n", (image / "console").read_text()
        guest.run("bash", (HERE / "first-boot").read_bytes())
        print(f'migrate "exec:cat >{shlex.quote(f"{image}/saving")}"', file=qemu.stdin)
        said, _ = qemu.communicate("info migrate\nquit\n")
    assert "Migration status: completed" in said, said
    (image / "saving").rename(image / "state")


@contextmanager
def locked(folder):
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def image_of(machine):
    image = folder_for(machine)
    with locked(image):
        if not (image / "state").exists():
            shutil.rmtree(image, ignore_errors=True)
            subprocess.run([HERE / "make-disk", machine.architecture, image], check=True)
            boot_and_save(machine, image)
    return image


@contextmanager
def resumed(machine, image, scratch):
    """A guest that goes on from the saved state, with inquest installed. Its writes are lost."""
    load = f"exec:cat {shlex.quote(f'{image}/state')}"
    with running(machine, image, scratch, "-snapshot", "-incoming", load) as (guest, _):
        guest.set_up()
        yield guest
