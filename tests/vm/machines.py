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


AMD64 = Machine("amd64", "qemu-system-x86_64 -machine q35 -cpu Nehalem -vga none", "ttyS0",
                "x86_64-linux-gnu-gcc", INQUEST, ROOT / "build" / "static" / "inquest")
ARM64 = Machine("arm64", "qemu-system-aarch64 -machine virt -cpu neoverse-n1", "ttyAMA0",
                "aarch64-linux-gnu-gcc", ROOT / "build" / "arm64" / "inquest",
                ROOT / "build" / "arm64-static" / "inquest")
MACHINES = [AMD64, ARM64]
