"""What the tests of `run` and `attach` share: their programs, and watching a process's state."""

import atexit
import functools
import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import INQUEST, PATIENCE, compile_program, execute, started, wait_until_ready

FAULTY_INQUEST = INQUEST.with_name("inquest-faulty")  # see faulty_stage.c
RUN = [INQUEST, "run", "--"]
RELAYED_RUN = [INQUEST, "run", "--timeout=1h", "--"]  # inquest stays, as the command's parent
IN_A_CHILD = ["sh", "-c", '"$@"; exit $?', "sh"]
# LeakSanitizer needs ptrace itself, so a sanitized inquest could not exit where that is denied.
NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}
NEW_PID_NAMESPACE = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child"]

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be other users")


def as_user(uid):
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]


def require_namespaces():
    if execute([*NEW_PID_NAMESPACE, "--mount-proc", "true"]).returncode:
        pytest.skip("needs user and pid namespaces")


@functools.cache
def public_folder():
    """A folder that other users can enter, unlike pytest's."""
    folder = Path(tempfile.mkdtemp(prefix="inquest-test-"))
    folder.chmod(0o755)
    atexit.register(shutil.rmtree, folder)
    return folder


@functools.cache
def public_inquest():
    return shutil.copy(INQUEST, public_folder())


@functools.cache
def program(name):
    return compile_program(f"supervise/{name}.c", public_folder() / name)


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


def status_of(pid, field):
    text = Path(f"/proc/{pid}/status").read_text()
    return re.search(rf"^{field}:\s*(\S+)", text, re.MULTILINE)[1]


def wait_for_state(pid, states):
    wait_for(lambda: status_of(pid, "State") in states)


def session_states(session):
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(path.read_text().rpartition(") ")[2].split()[3]) == session:
                for task in path.parent.glob("task/*/stat"):
                    yield task.read_text().rpartition(") ")[2][0]
        except OSError:
            continue


def wait_until_asleep(session):
    """A program says "ready" just before it blocks. Two looks, since neither is atomic."""
    deadline = time.monotonic() + PATIENCE
    while not all(set(session_states(session)) - {"Z"} == {"S"} for _ in range(2)):
        assert time.monotonic() < deadline
        time.sleep(0.005)


def children_of(pid):
    """In the order of their ids."""
    return [int(word) for word in execute(["pgrep", "-P", pid]).stdout.split()]


def supervisor_of(pid):
    return wait_for(lambda: int(status_of(pid, "TracerPid")))


@contextmanager
def playing(scene, prefix=(), **options):
    """Starts a scene of waits.c, and yields it once it is ready."""
    with started([*prefix, program("waits"), scene], stdin=subprocess.PIPE, **options) as process:
        wait_until_ready(process)
        yield process


def finish(process):
    """Gives a scene its input. Returns what it then says, and its exit status."""
    return process.communicate("\n", timeout=PATIENCE)[0], process.returncode
