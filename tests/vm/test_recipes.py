"""Each recipe of docs/production.md works, as the page has it."""

import json
import re
import signal
import subprocess

import pytest
import yaml

from manual import code_blocks, section
from support import PROGRAMS, ROOT, failing_thread, functions, missing

TESTED = {"Docker", "Kubernetes", "systemd", "Other supervisors", "CI"}
CRASHING_PYTHON = "import ctypes\ndef work(): ctypes.string_at(8)\nwork()\n"
CRASHING_RUBY = "require 'fiddle'\ndef work = Fiddle::Pointer.new(8)[0]\nwork\n"


def recipe(heading):
    return code_blocks("production.md", heading)[0]


def stack(report):
    return functions(failing_thread(report))


@pytest.fixture(scope="module")
def app_jar(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    subprocess.run(["javac", "-XDignore.symbol.file", "-d", folder,
                    PROGRAMS / "production" / "App.java"], check=True)
    subprocess.run(["jar", "--create", "--file=app.jar", "--main-class=App", "App.class"],
                   cwd=folder, check=True)
    return (folder / "app.jar").read_bytes()


def test_the_page_says_which_recipes_are_not_tested():
    recipes = (ROOT / "docs" / "production.md").read_text().partition("\n## Recipes\n")[2]
    headings = set(re.findall(r"^### (.*)", recipes.partition("\n## ")[0], re.M))
    assert TESTED <= headings
    for heading in headings - TESTED:
        assert f"The {heading} recipe is not tested" in section("production.md", "Recipes")


def test_the_opening_example(guest, app_jar):
    guest.dump_no_cores()
    guest.write("app.jar", app_jar)
    result = guest.run(recipe("In production"), check=False)
    [report] = guest.reports("/var/crash/*")
    assert "App.store" in stack(report) and "App.store" in result.stderr
    assert report["diagnosis"]["title"] in guest.output("cat /dev/termination-log")


def test_docker(guest, app_jar):
    """The image has none of inquest's libraries, and borrows the guest's Java."""
    guest.dump_no_cores()
    static = guest.machine.static_inquest
    guest.write("image/inquest", static.read_bytes() if static.exists() else missing(static), 0o755)
    guest.write("image/app.jar", app_jar)
    guest.write("image/Dockerfile", """
        FROM localhost/base
        RUN rm /usr/lib/*/libdw* /usr/lib/*/libjansson*
        ENV PATH=/usr/lib/jvm/default-java/bin:$PATH
        COPY app.jar /
    """ + recipe("Docker"))
    guest.run("podman build --network=host --layers=false --tag=app image")
    result = guest.run("""
        podman run --user=1000 --cap-drop=all --read-only --volume=/usr/lib/jvm:/usr/lib/jvm \
            $(for folder in /etc/java-*; do echo --volume=$folder:$folder; done) app
    """, check=False)
    assert result.returncode == 128 + signal.SIGABRT
    assert "App.store" in result.stderr and "CRASH" in result.stderr


def test_kubernetes(guest):
    """podman plays the pod. The volumes are those that the kubelet and the image would provide."""
    container = {"name": "worker", "image": "localhost/base", "workingDir": "/app",
                 **yaml.safe_load(recipe("Kubernetes"))}
    provided = {"inquest": ("/usr/local/bin/inquest", "/usr/local/bin/inquest"),
                "app": ("/srv/app", "/app"), "verdict": ("/srv/verdict", "/dev/termination-log"),
                "curl": ("/srv/curl", "/opt/curl")}
    container["env"].append({"name": "LD_LIBRARY_PATH", "value": "/opt/curl"})
    volumes = [{"name": "crashes", "emptyDir": {}}]
    for name, (outside, inside) in provided.items():
        volumes.append({"name": name, "hostPath": {"path": outside}})
        container["volumeMounts"].append({"name": name, "mountPath": inside})
    guest.write("pod.yaml", yaml.safe_dump({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app"},
        "spec": {"containers": [container], "volumes": volumes, "restartPolicy": "Never",
                 "hostNetwork": True}}))
    guest.write("app/worker.py", CRASHING_PYTHON)
    guest.write("verdict", "")
    guest.run("""
        mkdir curl; cp /usr/lib/*/libcurl.so.4 curl
        cp $(ldd curl/libcurl.so.4 | awk '/=>/ && !/lib(c|z|zstd|crypto|ssl)[.]so/ {print $3}') curl
    """)
    guest.install_program("production/collector.py")
    guest.run("echo 127.0.0.1 otel-collector >>/etc/hosts")
    guest.run("python3 /usr/local/bin/collector.py >collected &")
    guest.wait_until("grep ready collected")

    guest.run("podman kube play pod.yaml")
    assert int(guest.output("podman wait app-worker")) == 128 + signal.SIGSEGV
    [report] = guest.reports("/var/lib/containers/storage/volumes/crashes/_data/*")
    title = report["diagnosis"]["title"]
    log = guest.output("podman logs app-worker 2>&1")
    assert "work" in stack(report) and title in log
    assert title in guest.output("cat verdict")
    assert json.dumps(title)[1:-1] in guest.run("grep ^/v1/logs collected", check=False).stdout, log


def start_service(guest, program, *settings):
    guest.write("/app.rb", program)
    guest.add_unit("app.service", recipe("systemd") + "\n".join(settings))
    guest.run("systemctl start --wait app", check=False)


def test_systemd(guest):
    start_service(guest, CRASHING_RUBY)
    guest.wait_until("ls /var/lib/app/crashes/*")
    [report] = guest.reports("/var/lib/app/crashes/*")
    assert "work" in stack(report)
    assert report["diagnosis"]["title"] in guest.journal("app")
    assert guest.unit_property("app", "ActiveState") == "failed"


def test_systemd_out_of_memory(guest):
    start_service(guest, "kept = []\nloop { kept << 'x' * 1_000_000 }\n", "MemoryMax=100M")
    guest.wait_until("ls /var/lib/app/crashes/*")
    assert guest.reports("/var/lib/app/crashes/*")[-1]["diagnosis"]["cause"] == "out-of-memory"


def test_other_supervisors(guest):
    guest.write("worker.py", CRASHING_PYTHON)
    for _ in range(2):
        guest.run(recipe("Other supervisors"), check=False)
    assert guest.output("cat /var/log/worker-crashes.txt").count("CRASH") == 2


def test_ci(guest):
    guest.install_program("capture/faults.c")
    guest.write("Makefile", "test:\n\tfaults null_read\n")
    guest.write("summary.md", "An earlier step's words.\n")
    result = guest.run("export GITHUB_STEP_SUMMARY=$PWD/summary.md\n" + recipe("CI"), check=False)
    summary = guest.output("cat summary.md")
    assert result.returncode == 2  # make's own
    assert summary.startswith("An earlier step's words.") and "Null dereference" in summary
    assert "Null dereference" in result.stderr
