"""Fixtures for the runtimes under test, which PYTHON, JAVA and their like choose, and the
one place that decides which tests CI may skip."""

import os
import re

import pytest

from support import CACHE, find_runtime, missing

# In CI, a skip whose reason matches none of these is a failure.
ALLOWED_SKIPS = [
    # These tests also run against the plain build.
    r"the sanitizer keeps freed memory",
    r"AddressSanitizer needs more memory than the group has",
    r"AddressSanitizer cannot run under qemu-user",
    # `make test-runtimes` also runs these on builds that have the feature.
    r"this (JDK|Python|Ruby|Node.js|Rust) has no .*",
    # Containers do, and so do the kernels of Debian and Ubuntu for all but root.
    r"this machine denies hardware watchpoints",
    # A machine has one version of control groups, and `make test-vm` covers version 2.
    r"needs to make a memory group of version 1",
]


def forbid_skip(report):
    if not report.skipped or not os.environ.get("CI"):
        return
    reason = report.wasxfail if hasattr(report, "wasxfail") else report.longrepr[2]
    if not any(re.fullmatch(f"Skipped: {allowed}", reason) for allowed in ALLOWED_SKIPS):
        report.outcome, report.longrepr = "failed", f"CI may not skip this. {reason}"
        vars(report).pop("wasxfail", None)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    forbid_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    forbid_skip((yield).get_result())


def pytest_addoption(parser):
    parser.addoption("--runtime", choices=["python", "java", "ruby", "julia", "node", "dotnet",
                                           "go", "rustc"],
                     help="run only the tests that use this runtime")


def pytest_collection_modifyitems(config, items):
    def uses(item, runtime):
        return runtime in item.fixturenames or any(
            runtime in mark.args for mark in item.iter_markers("runtime"))

    if runtime := config.getoption("runtime"):
        items[:] = [item for item in items if uses(item, runtime)]


@pytest.fixture(autouse=True, scope="session")
def clean_environment(tmp_path_factory):
    """Keeps the user's own settings and cache out of the tests."""
    for name in list(os.environ):
        if name.startswith(("INQUEST_", "DEBUGINFOD_", "PYTEST_ADDOPTS")):
            del os.environ[name]
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["GOCACHE"] = str(CACHE / "go-build")  # or each run compiles the standard library
    os.environ["UBSAN_OPTIONS"] = "halt_on_error=1:print_stacktrace=1"


@pytest.fixture(scope="session")
def python():
    return find_runtime("PYTHON") or missing("Python")


@pytest.fixture(scope="session")
def java():
    return find_runtime("JAVA") or missing("a JDK")


@pytest.fixture(scope="session")
def ruby():
    return find_runtime("RUBY") or missing("Ruby")


@pytest.fixture(scope="session")
def julia():
    return find_runtime("JULIA") or missing(
        "Julia: put it on the path, or install micromamba and run `make test` again")


@pytest.fixture(scope="session")
def node():
    return find_runtime("NODE") or missing("Node.js, which `make test` installs with micromamba")


@pytest.fixture(scope="session")
def dotnet():
    return find_runtime("DOTNET") or missing(".NET, which `make test` installs with micromamba")


@pytest.fixture(scope="session")
def go():
    return find_runtime("GO") or missing("Go, which `make test` installs with micromamba")


@pytest.fixture(scope="session")
def rustc():
    return find_runtime("RUSTC") or missing("Rust, which `make test` installs with micromamba")
