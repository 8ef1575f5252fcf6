"""How receivers are set up: slips in settings, the SDKs' variables, and the deployment."""

import json
import ssl
import subprocess

import pytest

from sending import attributes, explain, send
from servers import NO_PROXY, receiver
from support import inquest

CRASHING = ["sh", "-c", "kill -SEGV $$"]
STANDARD = {
    "OTEL_SERVICE_NAME": "checkout",
    "OTEL_RESOURCE_ATTRIBUTES": "service.name=x,service.version=1.0, k8s.pod.name=pod%201",
    "OTEL_EXPORTER_OTLP_HEADERS": "X-Key=general",
    "SENTRY_ENVIRONMENT": "prod",
}


def run(*flags, command=CRASHING, env=None, **options):
    env = {"INQUEST_DELIVERY_TIMEOUT": "50s", **NO_PROXY, **(env or {})}
    return inquest("run", *flags, "--", *command, env=env, **options)


def resource_of(server):
    [request] = server.requests
    return attributes(request.log_record()[0])


def test_a_trailing_newline_is_trimmed():
    with receiver() as sentry, receiver() as collector:
        result = run("--otlp", collector.url + "\n", "--release=1.0\n", env={
            "INQUEST_SENTRY": sentry.dsn + "\n", "INQUEST_DELIVERY_TIMEOUT": "50s\n"})
    assert "inquest:" not in result.stderr and len(sentry.requests) == 1
    assert resource_of(collector)["service.version"] == "1.0"


def test_headers_may_be_empty_or_utf8():
    with receiver() as server:
        explain("--otlp", server.url, "--otlp-headers=A=,,B=caf%C3%A9,C=x=\n")
    headers = server.requests[0].headers
    assert [headers[name].encode("latin-1").decode() for name in "ABC"] == ["", "café", "x="]


@pytest.mark.parametrize("flags, words", [
    (["--sentry=hidden"], "--sentry needs a DSN"),
    (["--sentry="], "--sentry needs a value"),
    (["--sentry=http://key:hidden#1@127.0.0.1:9/7"], "--sentry needs a DSN"),
    (["--otlp=hidden:4318"], "--otlp needs a URL"),
    (["--otlp=http://127.0.0.1:9", "--otlp-headers=hidden"], "--otlp-headers needs"),
    (["--delivery-timeout=0"], "a duration above 0"),
    (["--save-limit=lots"], "--save-limit needs a size"),
    (["--save=/dev/null/x"], "cannot save reports in /dev/null/x: Not a directory"),
    (["--save=/proc/absent/x"], "cannot save reports in /proc/absent/x"),
    (["--termination-log=absent/log"], "cannot write to absent/log: No such file"),
    (["--termination-log=."], "Is a directory"),
])
def test_a_bad_setting_gets_one_warning_and_the_service_starts(tmp_path, flags, words):
    result = run(*flags, command=["echo", "started"], cwd=tmp_path)
    [warning] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (0, "started\n")
    assert words in warning and "hidden" not in warning


def test_usable_places_get_no_warning_and_nothing_is_left_in_them(tmp_path):
    result = run("--save=new/folder", "--termination-log=log", command=["true"], cwd=tmp_path)
    assert result.stderr == "" and not list(tmp_path.iterdir())


def test_a_bad_receiver_does_not_cost_a_good_one():
    with receiver() as server:
        run("--sentry=slip", "--otlp", server.url)
    assert len(server.requests) == 1


def test_the_standard_variables_are_defaults():
    with receiver() as server:
        explain("--otlp", server.url, env=STANDARD)
    assert resource_of(server).items() >= {
        "service.name": "checkout", "service.version": "1.0", "k8s.pod.name": "pod 1",
        "deployment.environment.name": "prod"}.items()
    assert server.requests[0].headers["X-Key"] == "general"


def test_options_and_narrower_variables_come_first():
    narrower = {"OTEL_EXPORTER_OTLP_LOGS_HEADERS": "X-Key=logs", "SENTRY_RELEASE": "2.0"}
    with receiver() as server:
        explain("--otlp", server.url, "--service=cart", env={**STANDARD, **narrower})
    assert resource_of(server).items() >= {"service.name": "cart", "service.version": "2.0"}.items()
    assert server.requests[0].headers["X-Key"] == "logs"


def test_the_standard_variables_alone_send_nothing():
    with receiver() as server:
        addresses = {"SENTRY_DSN": server.dsn, "OTEL_EXPORTER_OTLP_ENDPOINT": server.url}
        assert "CRASH" in run(env={**STANDARD, **addresses}).stderr
    assert server.requests == []
    assert "deployment" not in json.loads(explain(env=STANDARD).stdout)


def test_a_collector_may_have_its_own_authority_and_ask_for_a_certificate(tmp_path):
    pem = str(tmp_path / "both.pem")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                    "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem],
                   check=True, capture_output=True)
    authority = {"OTEL_EXPORTER_OTLP_CERTIFICATE": pem}
    client = {f"OTEL_EXPORTER_OTLP_CLIENT_{part}": pem for part in ["CERTIFICATE", "KEY"]}
    with receiver(certificate=pem) as server:
        server.socket.context.load_verify_locations(pem)
        server.socket.context.verify_mode = ssl.CERT_REQUIRED
        assert explain("--otlp", server.url, env=authority).returncode == 2
        assert explain("--otlp", server.url, env={**authority, **client}).returncode == 0


def test_send_keeps_the_deployment_that_a_report_was_saved_with(tmp_path):
    run("--save", tmp_path, env=STANDARD)
    with receiver() as server:
        send("--otlp", server.url, "--release=2.0", tmp_path,
             env={"OTEL_RESOURCE_ATTRIBUTES": "k8s.pod.name=sender"})
    assert resource_of(server).items() >= {
        "service.name": "checkout", "service.version": "1.0", "k8s.pod.name": "pod 1",
        "deployment.environment.name": "prod"}.items()


def test_send_labels_a_report_that_was_saved_without_one(tmp_path):
    explain("--save", tmp_path)
    with receiver() as server:
        send("--otlp", server.url, "--release=2.0", tmp_path)
    assert resource_of(server)["service.version"] == "2.0"
