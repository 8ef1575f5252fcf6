"""The advice on a stack overflow names the setting that really sizes that thread's stack."""

import pytest

from support import compile_program, execute, run_reports

USUAL_STACK = ["prlimit", f"--stack={8 << 20}"]
LOAD = "import ctypes, threading; deep = ctypes.CDLL('./libdeep.so'); "
PYTHON_THREAD = "threading.Thread(target=deep.descend, args=[0]).start()"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("advice")
    compile_program("advice/deep.cpp", folder / "deep", "-fopenmp")
    compile_program("advice/deep.cpp", folder / "libdeep.so", "-fopenmp", "-shared", "-fPIC")
    return folder


def advice_for(folder, command):
    _, [report] = run_reports([*USUAL_STACK, *command], folder)
    assert report["diagnosis"]["cause"] == "stack-overflow"
    return " ".join(report["diagnosis"]["next_steps"])


@pytest.mark.parametrize("thread, setting, remedy", [
    ("openmp", "`OMP_STACKSIZE`", [*USUAL_STACK, "env", "OMP_STACKSIZE=64M"]),
    ("std", "`ulimit -s`", ["prlimit", f"--stack={64 << 20}"]),
])
def test_following_the_advice_ends_the_overflow(folder, thread, setting, remedy):
    assert setting in advice_for(folder, ["./deep", thread])
    assert execute([*remedy, "./deep", thread], cwd=folder).returncode == 0


def test_python_sizes_only_the_threads_that_it_starts(folder, python):
    assert "`threading.stack_size`" in advice_for(folder, [python, "-c", LOAD + PYTHON_THREAD])
    enlarged = LOAD + "threading.stack_size(64 << 20); " + PYTHON_THREAD
    assert execute([*USUAL_STACK, python, "-c", enlarged], cwd=folder).returncode == 0
    assert "`pthread_attr_setstacksize`" in advice_for(
        folder, [python, "-c", LOAD + "deep.on_own_thread()"])
