"""What `make dist` has left in build/dist."""

import tarfile

from support import ROOT

DIST = ROOT / "build" / "dist"
PROCESSORS = {"amd64": "x86_64", "arm64": "aarch64"}


def package(pattern):
    [path] = DIST.glob(pattern)
    return path


def unpack_tarball(folder, processor="x86_64"):
    with tarfile.open(package(f"*-linux-{processor}.tar.gz")) as tarball:
        tarball.extractall(folder)
    [prefix] = folder.glob("inquest-*")
    return prefix
