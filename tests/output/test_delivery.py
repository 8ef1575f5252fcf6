"""Where reports go: folders, commands, Sentry and OTLP, and `inquest send` afterwards."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from sending import BUILD_ID, attributes, crash, explain, send
from servers import Reply, dead_receiver, dsn_for, receiver
from support import CACHE, TESTS, execute, missing, started


def test_each_report_is_saved_in_a_private_file(tmp_path):
    folder = tmp_path / "new" / "reports"
    result = explain(reports=3, env={"INQUEST_SAVE": str(folder)})
    files = list(folder.iterdir())
    assert sorted(file.read_text() for file in files) == sorted(result.stdout.splitlines(True))
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 3


def test_a_crash_loop_stays_within_the_limit_and_spares_other_files(tmp_path):
    (tmp_path / "notes.json").write_text("x" * 50000)
    explain("--save", tmp_path, "--save-limit=20K", reports=30)
    explain("--save", tmp_path, "--save-limit=20K", reports=[crash(999)])
    files = list(tmp_path.glob("inquest-*"))
    assert 2 <= len(files) and sum(file.stat().st_size for file in files) <= 20 * 1024
    assert 999 in [json.loads(file.read_text())["process"]["pid"] for file in files]
    assert (tmp_path / "notes.json").exists()


def test_sent_reports_give_way_before_unsent_ones(tmp_path):
    explain("--save", tmp_path, reports=[crash(1)])
    explain("--save", tmp_path, "--save-limit=16K", "--exec=true", reports=20)
    [unsent] = [file for file in tmp_path.iterdir() if ".sent-" not in file.name]
    assert json.loads(unsent.read_text())["process"]["pid"] == 1


def test_a_crash_loop_spares_the_only_report_of_another_problem(tmp_path):
    rare = crash(1, threads=[{"id": 1, "failing": True, "frames": [{"function": "rare"}]}])
    explain("--save", tmp_path, "--exec=true", reports=[rare])
    explain("--save", tmp_path, "--save-limit=20K", reports=30)
    pids = [json.loads(file.read_text())["process"]["pid"] for file in tmp_path.iterdir()]
    assert 1 in pids and 2 < len(pids) < 10


def test_the_termination_message_is_short_whatever_the_report(tmp_path):
    log = tmp_path / "termination-log"
    log.write_text("old " * 2000)
    frames = [{"function": "\x1b[2J" + "é" * 3000, "file": "a.c", "line": 1}] * 9
    explain("--termination-log", log,
            reports=[crash(threads=[{"id": 1, "failing": True, "frames": frames}])])
    text = log.read_text()
    assert len(log.read_bytes()) < 1024 and "\x1b" not in text and "old" not in text
    assert text.startswith("Null dereference") and "SIGSEGV" in text and "fingerprint" in text


def test_a_command_gets_the_report_on_its_input_and_nowhere_else(tmp_path):
    report = crash(process={"command": ["$(touch ran)", "`touch ran`", "'; touch ran; '"]})
    result = explain('--exec=cat >got; env >env; echo "noise $*"', reports=[report], cwd=tmp_path)
    assert (tmp_path / "got").read_text() == result.stdout
    assert result.stderr == "noise \n" and not (tmp_path / "ran").exists()
    assert "touch ran" not in (tmp_path / "env").read_text()


@pytest.mark.parametrize("command, timeout, complaint", [
    ("exit 3", "50s", "exited with 3"), ("sleep 600; true", "0.2s", "took too long")])
def test_a_failing_command_is_reported(command, timeout, complaint):
    result = explain("--exec", command, "--delivery-timeout", timeout)
    assert result.returncode == 2 and complaint in result.stderr and json.loads(result.stdout)


def test_failing_destinations_do_not_cost_the_one_that_works(tmp_path):
    with dead_receiver() as dead, receiver() as server, open("/dev/full", "w") as full:
        result = explain("--save=/dev/null/x", "--termination-log=/dev/null/x", "--exec=exit 1",
                         "--otlp", dead, "--sentry", server.dsn, stdout=full)
    assert len(server.requests) == 1
    assert result.returncode == 2 and len(result.stderr.splitlines()) == 5


@pytest.mark.parametrize("flag, ending, path", [
    ("--otlp", "#top", "/v1/logs"), ("--otlp", "/eu/#a?b", "/eu/v1/logs"),
    ("--otlp", "?team=a%23b#top", "/v1/logs?team=a%23b"),
    ("--sentry", "/7#a/b", "/api/7/envelope/")])
def test_a_fragment_is_no_part_of_an_address(flag, ending, path):
    with receiver() as server:
        explain(flag, server.url.replace("://", "://key@") + ending)
    assert [request.path for request in server.requests] == [path]


def test_sentry_gets_one_mixed_stack_with_fingerprint_and_images():
    with receiver() as server:
        result = explain("--sentry", server.url.replace("://", "://key:word@") + "/prefix/7",
                         "--release=1.2", "--environment=staging")
    [request] = server.requests
    assert request.path == "/prefix/api/7/envelope/"
    assert request.headers["Content-Type"] == "application/x-sentry-envelope"
    assert "sentry_key=key," in request.headers["X-Sentry-Auth"]
    assert request.headers["X-Sentry-Auth"].endswith("sentry_secret=word")

    report = json.loads(result.stdout)
    header, items = request.envelope()
    event = items["event"]
    assert items["attachment"] == report
    assert header["event_id"] == event["event_id"] and len(bytes.fromhex(event["event_id"])) == 16
    assert event["fingerprint"] == [report["fingerprint"]]
    assert (event["timestamp"], event["release"]) == (report["time"], "1.2")
    [exception] = event["exception"]["values"]
    frames = exception["stacktrace"]["frames"]
    assert [(frame["platform"], frame["lineno"]) for frame in frames] == [
        ("python", 9), ("java", 21), ("native", 11)]
    assert exception["mechanism"]["meta"]["signal"]["number"] == 11
    assert "synthetic" not in exception["mechanism"] and exception["type"] == "Null dereference"
    assert [(thread["id"], thread["crashed"]) for thread in event["threads"]["values"]] == [
        (41, True), (40, False)]
    [image] = event["debug_meta"]["images"]
    assert image["debug_id"] == "c0bcc3f1-9827-fe65-3058-404b2831d9e6"


def test_an_event_has_the_stack_and_the_root_cause_of_the_verdict():
    lock = {"kind": "pthread rwlock", "id": "0x10"}
    upgrader = {"id": 42, "frames": [{"function": "refresh"}], "waits_for": lock,
                "holds": [{**lock, "shared": True}]}
    spinner = {"id": 43, "activity": "running", "frames": [{"function": "spin"}],
               "samples": {"taken": 9, "running": 9, "steady_frames": 1, "distinct": 1}}
    idle = {"id": 40, "frames": [{"function": "poll", "module": "libc.so.6"}]}
    reports = [crash(kind="hang", signal=None, threads=[idle, thread])
               for thread in [upgrader, spinner]]
    with receiver() as sentry, receiver() as collector:
        explain("--sentry", sentry.dsn, "--otlp", collector.url, reports=reports)
    events = [request.envelope()[1]["event"] for request in sentry.requests]
    assert [(event["exception"]["values"][0]["thread_id"], event["tags"].get("root_cause"))
            for event in events] == [(42, "lock-upgrade"), (43, None)]
    assert b'"inquest.root_cause"' in collector.requests[0].body


def test_a_huge_report_becomes_an_event_that_sentry_accepts():
    def thread(number, depth):
        frames = [{"function": f"f{index}_" + "x" * 300} for index in range(depth)]
        return {"id": number, "failing": number == 1, "frames": frames}

    with receiver() as server:
        explain("--sentry", server.dsn,
                reports=[crash(threads=[thread(1, 900)] + [thread(n, 20) for n in range(2, 150)])])
    assert len(server.requests[0].body.splitlines()[2]) <= 200_000
    frames = server.requests[0].envelope()[1]["event"]["exception"]["values"][0]["stacktrace"]
    assert frames["frames"][-1]["function"].startswith("f0_")
    assert frames["frames"][0]["function"].startswith("f899_")


@pytest.mark.parametrize("reply, requests", [
    (Reply(429), 1),
    (Reply(429, {"Retry-After": "3600"}), 1),
    (Reply(200, {"x-sentry-rate-limits": "1:span:key, 3600.5:default;error:organization"}), 1),
    (Reply(200, {"X-Sentry-Rate-Limits": "3600::organization"}), 1),
    (Reply(200, {"X-Sentry-Rate-Limits": "3600:transaction:key"}), 3),
    (Reply(400), 3),
])
def test_sentrys_rate_limits_are_obeyed(reply, requests):
    with receiver(reply) as server:
        explain("--sentry", server.dsn, reports=3)
    assert len(server.requests) == requests


@pytest.mark.parametrize("status, category", [
    (200, "attachment"), (429, "attachment"), (429, "attachment_item")])
def test_a_limit_on_attachments_leaves_the_events(status, category):
    limits = {"X-Sentry-Rate-Limits": f"3600:{category}:key", "Retry-After": "3600"}
    with receiver(Reply(status, limits)) as server:
        assert explain("--sentry", server.dsn, reports=2).returncode == 0
    assert [list(request.envelope()[1]) for request in server.requests] == [
        ["event", "attachment"], ["event"]]


def test_a_limit_on_events_too_leaves_the_report_unsent(tmp_path):
    limits = {"X-Sentry-Rate-Limits": "3600:attachment:key, 3600:error:key"}
    with receiver(Reply(429, limits)) as server:
        assert explain("--sentry", server.dsn, "--save", tmp_path).returncode == 2
    assert not list(tmp_path.glob("*.sent-*"))


def test_sentry_is_asked_to_symbolicate_only_frames_that_have_no_line():
    frames = [
        {"function": "inner", "address": "0x1184", "file": "a.c", "line": 3, "inlined": True},
        {"function": "outer", "address": "0x1184", "file": "a.c", "line": 9},
        {"function": "exported", "address": "0x2000"}, {"address": "0x3000"}]
    with receiver() as server:
        explain("--sentry", server.dsn,
                reports=[crash(threads=[{"id": 1, "failing": True, "frames": frames}])])
    stack = server.requests[0].envelope()[1]["event"]["exception"]["values"][0]["stacktrace"]
    assert [frame.get("instruction_addr") for frame in stack["frames"]] == [
        "0x3000", "0x2000", None, None]
    assert stack["instruction_addr_adjustment"] == "all"


@pytest.mark.parametrize("name, value", [
    ("release", "Latest"), ("release", "feature/x"), ("environment", "e" * 65)])
def test_a_name_that_sentry_refuses_is_told_and_left_out(name, value):
    with receiver() as server:
        result = explain("--sentry", server.dsn, f"--{name}={value}")
    assert result.returncode == 0 and f"Sentry takes no {name}" in result.stderr
    assert name not in server.requests[0].envelope()[1]["event"]


@pytest.mark.parametrize("flag, reply, words", [
    ("--sentry", Reply(400, {"X-Sentry-Error": "no such project"}), "400: no such project"),
    ("--sentry", Reply(403, body='{"detail": "key disabled"}'), "403: key disabled"),
    ("--otlp", Reply(400, body='{"code": 3, "message": "no tenant"}'), "400: no tenant"),
    ("--otlp", Reply(body="\n<!DOCTYPE html><title>Sign in</title>"), "a web page"),
    ("--sentry", Reply(body="<html>"), "a web page"),
])
def test_a_refusal_is_told_with_its_reason(tmp_path, flag, reply, words):
    with receiver(reply) as server:
        result = explain(flag, server.dsn if flag == "--sentry" else server.url, "--save", tmp_path)
    assert result.returncode == 2 and words in result.stderr
    assert not list(tmp_path.glob("*.sent-*"))


def test_otlp_gets_a_log_record():
    with receiver() as server:
        result = explain("--otlp", server.url, "--otlp-headers=X-Key=a%20b, X-Team=c")
    [request] = server.requests
    assert request.path == "/v1/logs"
    assert (request.headers["X-Key"], request.headers["X-Team"]) == ("a b", "c")
    resource, record = request.log_record()
    assert attributes(resource)["service.name"] == "python3"
    assert (record["timeUnixNano"], record["severityNumber"]) == ("1714564800250000000", 21)
    found = attributes(record)
    assert found["inquest.fingerprint"] == json.loads(result.stdout)["fingerprint"]
    assert found["exception.stacktrace"].splitlines()[1:] == [
        "  at chem::Atom::mass (mol.cpp:11) [C++]",
        "  at chem.Reader.weigh (Reader.java:21) [Java]",
        "  at convert (convert.py:9) [Python]"]
    assert BUILD_ID in json.dumps(found["inquest.debug_images"])


@pytest.mark.parametrize("replies, requests, status", [
    ([Reply(429), Reply(502), Reply(504)], 4, 0),
    ([Reply(503, {"Retry-After": "1"})], 2, 0),
    ([Reply(503, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})], 1, 2),
    ([Reply(500)], 1, 2),
    ([Reply(307, {"Location": "/elsewhere"})], 1, 2),
])
def test_otlp_is_retried_only_as_its_specification_says(replies, requests, status):
    with receiver(*replies) as server:
        result = explain("--otlp", server.url + "/v1/logs")
    assert [request.path for request in server.requests] == ["/v1/logs"] * requests
    assert result.returncode == status


def test_a_partial_success_is_told_and_never_sent_again(tmp_path):
    partial = '{"partialSuccess": {"rejectedLogRecords": "1", "errorMessage": "too old"}}'
    with receiver(Reply(body=partial)) as server:
        result = explain("--otlp", server.url, "--save", tmp_path)
        send("--otlp", server.url, tmp_path)
    assert "too old" in result.stderr and len(server.requests) == 1


def test_a_receiver_that_stalls_is_waited_for_only_once(tmp_path):
    with dead_receiver(stalls=True) as url:
        result = explain("--sentry", dsn_for(url), "--delivery-timeout=0.3", "--save", tmp_path,
                         reports=5)
    assert result.stderr.count("Timeout") == 1 and "publickey" not in result.stderr
    assert len(result.stdout.splitlines()) == len(list(tmp_path.iterdir())) == 5


@pytest.mark.parametrize("name, trusted, requests", [
    ("IP:127.0.0.1", True, 1), ("IP:127.0.0.1", False, 0), ("DNS:other.example", True, 0)])
def test_certificates_are_verified(tmp_path, name, trusted, requests):
    pem = tmp_path / "server.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                    "-addext", f"subjectAltName={name}", "-keyout", pem, "-out", pem],
                   check=True, capture_output=True)
    with receiver(certificate=pem) as server:
        result = explain("--otlp", server.url, env={"SSL_CERT_FILE": str(pem) if trusted else ""})
    assert len(server.requests) == requests
    assert requests or "certificate" in result.stderr


@pytest.mark.parametrize("flags", [
    ["--sentry=https://sentry.example/7"], ["--sentry=https://hidden@sentry.example"],
    ["--otlp=file:///hidden"], ["--otlp=http://127.0.0.1", "--otlp-headers=a=hidden%0d%0ab"]])
def test_a_bad_address_is_refused_without_being_quoted(flags):
    result = explain(*flags)
    assert (result.returncode, result.stdout) == (2, "")
    assert " needs " in result.stderr and "hidden" not in result.stderr


def test_send_delivers_to_each_receiver_what_it_lacks_once(tmp_path):
    with dead_receiver() as dead, receiver() as sentry, receiver() as collector:
        explain("--save", tmp_path, "--sentry", dsn_for(dead), "--otlp", collector.url, reports=20)
        assert send("--sentry", dsn_for(dead), tmp_path).returncode == 1

        flags = ["--sentry", sentry.dsn, "--otlp", collector.url, tmp_path]
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(lambda _: send(*flags), range(3)))
        assert [result.returncode for result in results] == [0, 0, 0]
        assert send(*flags).stdout == "Sent 0 reports.\n"

    events = [request.envelope()[0]["event_id"] for request in sentry.requests]
    records = [attributes(request.log_record()[1])["log.record.uid"]
               for request in collector.requests]
    assert sorted(events) == sorted(records) and len(set(events)) == len(events) == 20
    assert len(list(tmp_path.iterdir())) == 20


def test_send_passes_over_a_damaged_file(tmp_path):
    explain("--save", tmp_path, reports=2)
    damaged = min(tmp_path.iterdir())
    damaged.write_text("{")
    result = send("--exec=true", tmp_path)
    assert (result.returncode, result.stdout) == (1, "Sent 1 report; 1 report could not be sent.\n")
    assert damaged.name in result.stderr


def test_send_needs_a_receiver_and_a_folder(tmp_path):
    assert "send where?" in send(tmp_path).stderr
    result = send("--exec=true", tmp_path / "absent")
    assert result.returncode == 2 and "absent: No such file" in result.stderr


def test_libcurl_is_not_even_loaded_unless_asked_for():
    assert "libcurl" not in explain(env={"LD_DEBUG": "files"}).stderr


@pytest.fixture(scope="module")
def node_receivers():
    """A folder with the scripts of tests/receivers and the pinned packages that they use."""
    folder = CACHE / "receivers"
    shutil.copytree(TESTS / "receivers", folder, dirs_exist_ok=True)
    npm = shutil.which("npm") or missing("npm")
    result = execute([npm, "install", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=folder)
    assert result.returncode == 0, result.stderr
    return folder


@pytest.mark.slow
def test_sentrys_own_receiver_understands_the_envelope(node_receivers):
    with started(["node", "spotlight.js"], cwd=node_receivers) as spotlight:
        url = f"http://127.0.0.1:{int(spotlight.stdout.readline())}"
        assert explain("--sentry", dsn_for(url)).returncode == 0
        seen = json.loads(spotlight.stdout.readline())
    assert [header["type"] for header, _ in seen["items"]] == ["event", "attachment"]
    for text in ["Null dereference", "chem::Atom::mass", "Reader.java", "convert.py"]:
        assert text in seen["rendered"]


@pytest.mark.slow
def test_opentelemetrys_own_definitions_lose_nothing_of_the_request(node_receivers):
    with receiver() as server:
        explain("--otlp", server.url, "--release=1.2", "--environment=staging")
    body = server.requests[0].body
    result = execute(["node", "otlp.js"], input=body, cwd=node_receivers)
    assert json.loads(result.stdout) == json.loads(body)
