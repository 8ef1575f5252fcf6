"""Planted secrets appear in no output, and --redact leaves no name."""

import json
import shutil
import socket

import pytest

from servers import NO_PROXY, receiver
from support import PROGRAMS, inquest, run_reports

ENVIRONMENT = {
    "DEPLOY_TOKEN": "planted-in-environment",
    "UNLISTED": "planted-in-plain-variable",
    "JAVA_TOOL_OPTIONS": "-Xss1m -Ddb.password=planted-in-setting",
    "INQUEST_DELIVERY_TIMEOUT": "50s",
    **NO_PROXY,
}
ARGUMENTS = ["--password", "planted-in-argument", "https://h.example/?token=planted-in-query"]

LOG = """\
connecting with password=planted-in-log failed: No space left on device
client: db.c:7: open_db: Assertion `connect("redis://:planted-in-assertion@cache") == 0' failed.
Aborted (core dumped)
"""


@pytest.fixture
def careless(python, tmp_path):
    home = tmp_path / "home" / "mhopper"
    home.mkdir(parents=True)
    return [python, shutil.copy(PROGRAMS / "production/careless.py", home), *ARGUMENTS]


def test_planted_secrets_reach_no_destination(careless, tmp_path):
    with receiver() as server:
        result, [report] = run_reports(
            careless, tmp_path, "--save=saved", "--termination-log=log", "--exec=cat >piped",
            "--sentry", server.dsn, "--otlp", server.url, env=ENVIRONMENT)
    files = [*(tmp_path / name for name in ["reports.jsonl", "log", "piped"]),
             *(tmp_path / "saved").iterdir()]
    outputs = [file.read_text() for file in files] + [r.body.decode() for r in server.requests]
    assert len(outputs) == 6 and all(outputs)
    assert not [output for output in [*outputs, result.stderr] if "planted-" in output]

    frames = report["threads"][0]["frames"]
    [frame] = [frame for frame in frames if frame.get("function") == "query"]
    assert frame["arguments"] == {
        "path": "'inputs/03.mol'", "password": "'***'", "x": "'***'", "y": "'***'",
        "url": "'postgres://al:***@db.example/shop'"}
    assert report["surroundings"]["settings"]["JAVA_TOOL_OPTIONS"] == "-Xss1m -Ddb.password=***"


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html"])
def test_secrets_in_a_log_are_masked_in_every_format(form):
    result = inquest("explain", "--full", "--format", form, "-", input=LOG)
    assert "redis:" in result.stdout and "planted" not in result.stdout


def test_redact_leaves_no_local_user_host_or_home(careless, tmp_path):
    _, [plain] = run_reports(careless, tmp_path, env=ENVIRONMENT)
    _, [public] = run_reports(careless, tmp_path, env={**ENVIRONMENT, "INQUEST_REDACT": "1"})
    assert plain["host"] == socket.gethostname() and "host" not in public
    assert "user" not in public["process"]
    for private in ["mhopper", "03.mol", "h.example"]:
        assert private in json.dumps(plain) and private not in json.dumps(public)
    assert public["fingerprint"] == plain["fingerprint"]
