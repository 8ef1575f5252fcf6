"""Runtimes that the guests' release of Debian is too old for, each in a tree to chroot into."""

import shutil
import subprocess

from image import locked
from support import CACHE, execute

UNNEEDED = ["./usr/share/doc", "./usr/share/locale", "./usr/share/man", "./usr/share/zoneinfo",
            "gconv", "perl*", "classes_*.jsa"]


def archive_of(architecture, package):
    folder = CACHE / "vm" / f"{package}-{architecture}"
    tree, archive = folder / "tree", folder / "tree.tar"
    with locked(folder):
        if not archive.exists():
            shutil.rmtree(folder, ignore_errors=True)
            (tree / "usr" / "lib").mkdir(parents=True)
            (tree / "lib").symlink_to("usr/lib")
            subprocess.run(["mmdebstrap", "--quiet", "--mode=chrootless", "--variant=extract",
                            "--skip=check/empty,check/chrootless", "--architectures", architecture,
                            "--aptopt", execute(["apt-config", "dump", "Acquire"]).stdout,
                            f"--include={package}", "trixie", tree], check=True)
            subprocess.run(["tar", "-C", tree, *(f"--exclude={name}" for name in UNNEEDED),
                            "-cf", folder / "partial", "."], check=True)
            shutil.rmtree(tree)
            (folder / "partial").rename(archive)
    return archive


def within(guest, package):
    """The start of a command that runs in the package's tree, which shares the guest's /tmp."""
    tree = f"/srv/{package}"
    if guest.run(f"test -d {tree}", check=False).returncode:
        guest.run(f"""mkdir -p {tree}/{{dev,proc,tmp}}; cd {tree}; tar -x
                      for name in dev proc tmp; do mount --bind /$name $name; done""",
                  archive_of(guest.machine.architecture, package).read_bytes())
    return ["unshare", f"--root={tree}"]
