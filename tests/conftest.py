"""Fixtures for the runtimes under test, which PYTHON, JAVA, RUBY and JULIA choose."""

import os

import pytest

from support import find_runtime, missing


def pytest_addoption(parser):
    parser.addoption("--runtime", choices=["python", "java", "ruby", "julia"],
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
        if name.startswith(("INQUEST_", "DEBUGINFOD_")):
            del os.environ[name]
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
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
