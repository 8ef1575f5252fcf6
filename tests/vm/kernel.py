"""An arm64 guest with 64 KiB pages, 52-bit addresses and pointer authentication.

Debian has no such kernel, so one is compiled and cached. It boots the usual disk, without systemd.
"""

import hashlib
import subprocess
from contextlib import contextmanager

from image import HERE, locked, running
from machines import ARM64
from support import CACHE

PROCESSOR = "max,pauth-impdef=on,sve=off,sme=off"  # these three only make emulation faster
START = ("export PATH=/usr/local/bin:/usr/bin:/usr/sbin HOME=/root LANG=C.UTF-8; "
         "mount -t proc proc /proc; mount -t sysfs sysfs /sys; ln -s /proc/self/fd/0 /dev/stdin; "
         "cd /srv; python3 /usr/local/lib/agent.py; exit")


def compiled_kernel():
    digest = hashlib.sha256((HERE / "kernel.config").read_bytes()).hexdigest()
    folder = CACHE / "vm" / f"kernel-{digest[:12]}"
    with locked(folder):
        if not (folder / "kernel").exists():
            subprocess.run([HERE / "make-kernel", folder], check=True)
    return folder / "kernel"


@contextmanager
def booted_with_large_pages(image, scratch):
    settings = (f"console={ARM64.console} quiet panic=-1 root=/dev/vda rw "
                f'init=/bin/sh -- -c "{START}"')
    with running(ARM64, image, scratch, "-snapshot", "-cpu", PROCESSOR,
                 "-kernel", compiled_kernel(), "-append", settings) as (guest, _):
        assert guest.channel.readline() == b"ready\n", (scratch / "console").read_text()
        guest.set_up()
        yield guest
