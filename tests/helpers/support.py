"""What the tests share: running inquest, building programs, and reading reports."""

import functools
import json
import os
import resource
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import jsonschema
import pytest

TESTS = Path(__file__).resolve().parent.parent
ROOT = TESTS.parent
PROGRAMS = TESTS / "programs"
INQUEST = Path(os.environ.get("INQUEST", ROOT / "build" / "inquest")).resolve()
SANITIZED = "sanitized" in INQUEST.parts
CACHE = Path(os.environ.get("INQUEST_DEV_CACHE", Path.home() / ".cache" / "inquest-dev"))
INSTALLED = CACHE / "runtimes"  # by tools/install-runtimes
PATIENCE = 120

# An incident's `prepare` gets the path of each in the variable of that name.
USUAL_RUNTIMES = {
    "PYTHON": ["/usr/bin/python3"],
    "JAVA": ["java"],
    "RUBY": ["ruby"],
    "JULIA": ["julia", f"{INSTALLED}/julia-1.12/bin/julia"],
    "NODE": [f"{INSTALLED}/nodejs-24/bin/node"],
    "JAVA_21": [f"{INSTALLED}/openjdk-21/bin/java"],
    "RUSTC": [f"{INSTALLED}/rust/bin/rustc"],
    "GO": [f"{INSTALLED}/go-nocgo/bin/go"],
    "DOTNET": [f"{INSTALLED}/dotnet-10/lib/dotnet/dotnet"],
    "FIELD_PYTHON": [f"{INSTALLED}/field-python/bin/python"],
}


def find_runtime(variable):
    """The program that a variable such as PYTHON names, or the usual one; None if missing."""
    names = [os.environ[variable]] if variable in os.environ else USUAL_RUNTIMES[variable]
    return next(filter(None, map(shutil.which, names)), None)


def missing(what):
    """Skips a test for want of a program. In CI that is a failure: see tests/conftest.py."""
    pytest.skip(f"needs {what}")


def limit_cores(allowed):
    size = resource.getrlimit(resource.RLIMIT_CORE)[1] if allowed else 0
    hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (size, hard))


@contextmanager
def started(command, cores=False, **options):
    """Starts a command in a session of its own, which ends with the block."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True, **options}
    if options["text"]:
        options.setdefault("errors", "replace")
    with subprocess.Popen(list(map(str, command)), start_new_session=True,
                          preexec_fn=lambda: limit_cores(cores), **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def execute(command, input=None, env=None, patience=PATIENCE, **options):
    """Runs a command to its end. `env` adds to the environment."""
    if input is not None:
        options = {"stdin": subprocess.PIPE, "text": isinstance(input, str), **options}
    options = {"stderr": subprocess.PIPE, "env": {**os.environ, **(env or {})}, **options}
    with started(command, **options) as process:
        stdout, stderr = process.communicate(input, timeout=patience)
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def wait_until_ready(process):
    """Waits for the line with which a test program says that it is ready to be examined."""
    assert any(line.strip() == "ready" for line in process.stdout), "the program ended early"


def inquest(*arguments, **options):
    return execute([INQUEST, *arguments], **options)


@functools.cache
def report_validator():
    """The schema allows fields that later versions add; this version must write none of them."""
    schema = json.loads(inquest("schema").stdout)
    for definition in [schema, *schema["$defs"].values()]:
        definition["additionalProperties"] = False
    return jsonschema.Draft202012Validator(schema)


def parse_reports(text):
    """The reports in JSON Lines. The first few are held against the schema."""
    reports = [json.loads(line) for line in text.splitlines() if line.strip()]
    for report in reports[:3]:
        report_validator().validate({**report, "threads": report.get("threads", [])[:8]})
    return reports


def run_reports(command, folder, *flags, **options):
    """Runs a command under `inquest run` in a folder. Returns the result and the reports."""
    output = Path(folder) / "reports.jsonl"
    result = inquest("run", "--format=json", "--output", output, *flags, "--", *command,
                     cwd=folder, **options)
    return result, parse_reports(output.read_text()) if output.exists() else []


def attach_reports(pid, *flags):
    result = inquest("attach", "--format=json", *flags, pid)
    assert result.returncode == 0, result.stderr
    return parse_reports(result.stdout)


def attach_report(pid, *flags):
    [report] = attach_reports(pid, *flags)
    return report


def explain_reports(*arguments, **options):
    result = inquest("explain", "--format=json", *arguments, **options)
    assert result.returncode in (0, 1), result.stderr
    text = result.stdout
    return parse_reports(text if isinstance(text, str) else text.decode())


def compile_program(source, output, *flags):
    """Builds a C or C++ file, by default of tests/programs, optimised and with debug info."""
    source = PROGRAMS / source
    compiler = "g++" if source.suffix == ".cpp" else "gcc"
    subprocess.run([compiler, "-O2", "-g", "-pthread", "-D_GNU_SOURCE", "-o", output, source,
                    *flags], check=True)
    return Path(output)


HAS_GIL = "not get_config_var('Py_GIL_DISABLED')"
# What an incident's failure depends on, and how to tell that a Python has it.
PYTHON_NEEDS = {
    "python-gil-deadlock": ("GIL to deadlock on", HAS_GIL),
    "python-no-gil": ("use for the thread's state in PyList_New", "version_info >= (3, 9)"),
    "python-daemon-at-exit": ("pthread_exit for a late thread", "version_info < (3, 13, 8)"),
}


def require_of_python(python, feature, condition):
    check = f"from sys import version_info; from sysconfig import *; print({condition})"
    if execute([python, "-c", check]).stdout == "False\n":
        pytest.skip(f"this Python has no {feature}")


def prepare_incident(name, folder):
    """Builds one of tests/incidents in a folder, and returns the command that runs there."""
    runtimes = {name: path for name in USUAL_RUNTIMES if (path := find_runtime(name))}
    result = execute([TESTS / "incidents" / name / "prepare", folder], env=runtimes)
    if result.returncode == 77:
        missing(result.stderr.strip().removeprefix("missing: "))
    assert result.returncode == 0, result.stderr
    if name in PYTHON_NEEDS:
        require_of_python(runtimes["PYTHON"], *PYTHON_NEEDS[name])
    return (Path(folder) / "command").read_text().splitlines()


def failing_thread(report):
    return next(thread for thread in report["threads"] if thread.get("failing"))


def functions(thread):
    """The names on a thread's stack, innermost first, without the crash handler's."""
    return [frame.get("function") for frame in thread.get("frames", [])
            if not frame.get("handler")]


def in_order(wanted, names):
    """Whether all the wanted names are there, in this order, with any others between them."""
    rest = iter(names)
    return all(name in rest for name in wanted)
