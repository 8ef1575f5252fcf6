"""Builds saved reports, so that rules and outputs are tested without a process."""

import json

from support import explain_reports


def frame(function, module="/app/libapp.so", **fields):
    return {"function": function, "module": module, **fields}


def libc(*functions):
    return [frame(function, "/lib/libc.so.6") for function in functions]


def crash(*frames, signal=None, thread=None, **fields):
    """A fault under these frames or functions, innermost first."""
    frames = [item if isinstance(item, dict) else frame(item) for item in frames]
    return {"schema": 1, "kind": "crash", "source": {"format": "live"},
            "signal": signal or {"name": "SIGSEGV", "code": "SEGV_MAPERR", "address": "0x8"},
            "threads": [{"id": 7, "failing": True, "frames": frames, **(thread or {})}], **fields}


def abort(*frames, said=None, **fields):
    messages = {"messages": [{"origin": "fatal", "text": said}]} if said else {}
    return crash(*libc("raise", "abort"), *frames, signal={"name": "SIGABRT"}, **messages, **fields)


def waiter(number, function, wanted=None, *held, **lock):
    thread = {"id": number, "frames": [frame(function)],
              "holds": [{"kind": "mutex", "id": name} for name in held]}
    return {**thread, "waits_for": {"kind": "mutex", "id": wanted, **lock}} if wanted else thread


def snapshot(*threads, **fields):
    return {"schema": 1, "kind": "dump", "source": {"format": "live"}, "threads": list(threads),
            **fields}


def lines(reports):
    return "".join(json.dumps(report) + "\n" for report in reports)


def explained(*reports):
    return explain_reports("-", input=lines(reports))
