"""A report to deliver, and the commands that deliver it."""

import json

from servers import NO_PROXY
from support import inquest

BUILD_ID = "f1c3bcc0279865fe3058404b2831d9e64135386c"
STACK = [
    {"function": "on_signal", "module": "/app/libmol.so", "handler": True},
    {"function": "chem::Atom::mass", "language": "c++", "module": "/app/libmol.so",
     "address": "0x7f0000001184", "file": "/src/mol.cpp", "line": 11},
    {"function": "chem.Reader.weigh", "language": "java", "file": "Reader.java", "line": 21},
    {"function": "convert", "language": "python", "file": "convert.py", "line": 9,
     "arguments": {"path": "'03.mol'"}},
]


def crash(pid=41, **changes):
    return {
        "schema": 1, "kind": "crash", "source": {"format": "live"},
        "time": "2024-05-01T12:00:00.250Z", "host": "node3",
        "process": {"pid": pid, "command": ["python3", "convert.py"], "arch": "x86_64"},
        "signal": {"name": "SIGSEGV", "code": "SEGV_MAPERR", "address": "0x8"},
        "threads": [{"id": 40, "name": "idle", "frames": [{"function": "poll"}]},
                    {"id": pid, "name": "main", "failing": True, "frames": STACK}],
        "modules": [{"path": "/app/libmol.so", "base": "0x7f0000000000", "size": 8192,
                     "build_id": BUILD_ID}],
        **changes,
    }


def explain(*flags, reports=1, env=None, **options):
    """Feeds reports to `inquest explain`. A loaded machine must not reach the deadline."""
    if isinstance(reports, int):
        reports = [crash(pid) for pid in range(41, 41 + reports)]
    env = {"INQUEST_DELIVERY_TIMEOUT": "50s", **NO_PROXY, **(env or {})}
    return inquest("explain", "--format=json", *flags, "-", env=env,
                   input="".join(json.dumps(report) + "\n" for report in reports), **options)


def send(*arguments, env=None):
    return inquest("send", "--delivery-timeout=50s", *arguments, env={**NO_PROXY, **(env or {})})


def attributes(holder):
    return {item["key"]: next(iter(item["value"].values())) for item in holder["attributes"]}
