"""The kinds of virtual machine. Another processor is another row."""

from dataclasses import dataclass
from pathlib import Path

from support import INQUEST, ROOT


@dataclass(frozen=True)
class Machine:
    architecture: str  # as Debian names it
    qemu: str
    console: str
    compiler: str  # builds the tests' programs for it
    inquest: Path
    static_inquest: Path


MACHINES = [
    Machine("amd64", "qemu-system-x86_64 -machine q35 -cpu Nehalem -vga none", "ttyS0",
            "x86_64-linux-gnu-gcc", INQUEST, ROOT / "build" / "static" / "inquest"),
]
