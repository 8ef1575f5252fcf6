"""The portable build in a root that has only glibc 2.17, on a new kernel and as on an old one."""

import io
import json
import shutil
import subprocess
import tarfile
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from packages import unpack_tarball
from sending import crash
from servers import NO_PROXY, receiver
from support import (CACHE, TESTS, compile_program, execute, parse_reports, started,
                     wait_until_ready)

LOG = TESTS / "logs" / "backtrace-glog.log"
ENTER = 'mount --rbind /proc proc && mount --rbind /dev dev && exec "$@"'


def old_glibc(architecture):
    [sysroot] = (CACHE / "portable" / architecture).glob("glibc/*/sysroot")
    return sysroot


class Root:
    """No shell, no certificates and no library but the C library."""

    def __init__(self, folder, launcher):
        self.folder, self.launcher = folder, launcher

    def command(self, *words):
        return ["unshare", "--mount", "--ipc", "--map-root-user", f"--wd={self.folder}",
                "sh", "-c", ENTER, "sh", *self.launcher, "/usr/sbin/chroot", ".", *words]

    def inquest(self, *arguments, **options):
        environment = {"SSL_CERT_FILE": "", "INQUEST_DELIVERY_TIMEOUT": "50s", **NO_PROXY}
        return execute(self.command("/bin/inquest", *arguments), env=environment, **options)

    def run(self, *arguments):
        result = self.inquest("run", "--format=json", *arguments)
        [report] = parse_reports(result.stderr)
        return report


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder, glibc = tmp_path_factory.mktemp("root"), old_glibc("amd64")
    for name in ["bin", "dev", "etc", "proc", "tmp"]:
        (folder / name).mkdir()
    (folder / "etc/hosts").write_text("127.0.0.1 localhost\n")
    (folder / "etc/nsswitch.conf").write_text("hosts: files\n")
    shutil.copytree(glibc / "lib64", folder / "lib64", symlinks=True)
    shutil.copy(unpack_tarball(tmp_path_factory.mktemp("tarball")) / "bin/inquest", folder / "bin")
    for source in ["heap/alone.c", "dist/small.c"]:
        compile_program(source, folder / "bin" / source.split("/")[1][:-2], f"--sysroot={glibc}",
                        f"-B{glibc}/usr/lib64", f"-L{glibc}/usr/lib64")
    compile_program("dist/old_kernel.c", folder / "old_kernel")
    return folder


@pytest.fixture(params=["this kernel", "the calls of Linux 3.10"])
def root(request, template, tmp_path):
    subprocess.run(["cp", "-al", template, tmp_path / "root"], check=True)
    return Root(tmp_path / "root", [template / "old_kernel"] if "3.10" in request.param else [])


def test_a_crash_is_explained(root):
    report = root.run("--", "/bin/small", "crash")
    assert report["diagnosis"]["cause"] == "null-dereference"
    assert [frame["function"] for frame in report["threads"][0]["frames"][:2]] == ["crash", "main"]
    assert any(module["path"] == "/lib64/libc-2.17.so" for module in report["modules"])


def test_the_heap_is_guarded(root):
    heap = root.run("--guard-heap", "--", "/bin/alone", "overrun")["heap"]
    assert (heap["allocator"], heap["damage"]) == ("guard", "overrun")
    assert list((root.folder / "tmp").iterdir()) == []


def test_a_deadlock_is_proved_at_a_timeout(root):
    report = root.run("--timeout=3s", "--", "/bin/small", "deadlock")
    assert (report["diagnosis"]["cause"], report["diagnosis"]["confidence"]) == (
        "deadlock", "certain")


def test_a_deadlock_is_proved_by_attaching(root):
    with started(root.command("/bin/small", "deadlock")) as process:
        wait_until_ready(process)
        # From outside its user namespace, which is as from a container's host.
        result = execute([*root.launcher, root.folder / "bin/inquest", "attach", "--format=json",
                          process.pid])
    assert json.loads(result.stdout)["diagnosis"]["cause"] == "deadlock"


def test_a_command_gets_the_report_and_no_other_descriptor(root):
    with open(LOG) as extra:
        result = root.inquest("explain", "--output=/dev/null", "--exec=/bin/small consume", "-",
                              input=json.dumps(crash()), pass_fds=[extra.fileno()])
    assert result.stderr == "read {, with 3 descriptors, as the leader of a session\n"


def test_a_command_that_is_missing_is_said_to_be(root):
    result = root.inquest("explain", "--exec=/bin/none", "-", input=json.dumps(crash()))
    assert "cannot start the command: No such file or directory" in result.stderr


def test_archives_are_read_from_a_folder(root):
    (logs := root.folder / "logs").mkdir()
    with ZipFile(logs / "a.zip", "w", ZIP_DEFLATED) as archive:
        archive.write(LOG, "a.log")
    for compression in ["gz", "xz"]:
        with tarfile.open(logs / f"b.tar.{compression}", f"w:{compression}") as archive:
            archive.add(LOG, "b.log")
    result = root.inquest("group", "--format=json", "/logs")
    assert json.loads(result.stdout)["count"] == 3


def certificate_for(name, folder):
    pem = folder / f"{name}.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj",
                    f"/CN={name}", "-addext", "subjectAltName=DNS:localhost", "-keyout", pem,
                    "-out", pem], check=True, capture_output=True)
    return pem


def post(root, certificate):
    with receiver(certificate=certificate) as server:
        result = root.inquest("explain", "--otlp", server.url.replace("127.0.0.1", "localhost"),
                              "-", input=json.dumps(crash()))
    return len(server.requests), result.stderr


def trust(root, place, certificate):
    (root.folder / place).parent.mkdir(parents=True)
    shutil.copy(certificate, root.folder / place)


def test_http_needs_no_certificates(root):
    assert post(root, None) == (1, "")


@pytest.mark.parametrize("place", [
    pytest.param("etc/ssl/certs/ca-certificates.crt", id="Debian"),
    pytest.param("etc/pki/tls/certs/ca-bundle.crt", id="RHEL"),
    pytest.param("etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", id="Fedora"),
    pytest.param("etc/ssl/ca-bundle.pem", id="SUSE"),
    pytest.param("etc/ssl/cert.pem", id="Alpine")])
def test_https_trusts_the_systems_certificates_and_no_others(root, place, tmp_path):
    trust(root, place, known := certificate_for("known", tmp_path))
    assert post(root, known) == (1, "")
    requests, complaint = post(root, certificate_for("stranger", tmp_path))
    assert requests == 0 and "self-signed certificate" in complaint


def test_https_without_certificates_names_the_file(root, tmp_path):
    requests, complaint = post(root, certificate_for("known", tmp_path))
    assert requests == 0 and "/etc/ssl/certs/ca-certificates.crt" in complaint


def test_arm64_reads_an_archive_and_reports_by_https(tmp_path):
    """qemu-user has no ptrace, so live processes are left to tests/vm."""
    program = unpack_tarball(tmp_path, "aarch64") / "bin/inquest"
    with ZipFile(zipped := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.write(LOG, "a.log")
    with receiver(certificate=(pem := certificate_for("known", tmp_path))) as server:
        result = execute(["qemu-aarch64", "-L", old_glibc("arm64"), program, "explain", "--otlp",
                          server.url.replace("127.0.0.1", "localhost"), "--format=json", "-"],
                         input=zipped.getvalue(), env={"SSL_CERT_FILE": str(pem), **NO_PROXY})
    assert json.loads(result.stdout)["signal"]["name"] == "SIGSEGV"
    assert len(server.requests) == 1, result.stderr
