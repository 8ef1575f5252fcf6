"""`inquest handle-core` as the kernel's core handler, and after systemd-coredump."""

import pytest

from guest import AS_USER, IN_CONTAINER
from manual import code_blocks
from support import PROGRAMS, ROOT, failing_thread, functions

SAVED = "/var/lib/inquest/*.json"
NULL_READ = ["load", "null_read", "main"]
SETTINGS = "cat /proc/sys/kernel/core_pattern /proc/sys/kernel/core_pipe_limit"
CRASHING_THREAD = """
import ctypes, threading
def work(): ctypes.string_at(8)
threading.Thread(target=work, name="worker").start()
threading.Event().wait()
"""


def handle_with(guest, options="", program="/usr/local/bin/inquest handle-core"):
    guest.run(f"sysctl kernel.core_pipe_limit=16 kernel.core_pattern='|{program} {options} %P'")


def wait_for_handlers(guest):
    guest.wait_until("! pgrep -f '[h]andle-core'")


def crash(guest, command="faults null_read"):
    assert int(guest.output(f"{command} || echo $?")) > 128
    wait_for_handlers(guest)


def logged(guest):
    return guest.run("dmesg | grep -o 'inquest: .*'", check=False).stdout


def only_report(guest, pattern=SAVED):
    reports = guest.reports(pattern)
    assert len(reports) == 1, logged(guest)
    return reports[0]


def stack(report):
    return functions(failing_thread(report))


def install_units(guest):
    for unit in (ROOT / "systemd").iterdir():
        guest.write(f"/usr/local/lib/systemd/system/{unit.name}", unit.read_text())


@pytest.fixture(autouse=True)
def faults(guest):
    guest.install_program("capture/faults.c", f"-ffile-prefix-map={PROGRAMS}=/srv")


def test_the_manual_turns_the_handler_on_and_off(guest):
    turn_on, turn_off, by_hand = code_blocks("core-dumps.md", "As the handler")
    install_units(guest)
    before = guest.output(SETTINGS)
    guest.run(turn_on)
    crash(guest, f"{AS_USER} faults with_open_file")
    report = only_report(guest)
    assert stack(report)[:2] == NULL_READ[:2] and report["fault"]["access"] == "read"
    assert "/srv/input.txt" in [file["path"] for file in report["process"]["open_files"]]
    assert guest.output(f"stat -c '%a %U' /var/lib/inquest {SAVED}") == "700 root\n600 root"
    assert guest.output("find /var/lib/systemd /var/tmp /srv -name 'core*' -type f") == ""
    assert "Null dereference" in guest.output(code_blocks("core-dumps.md",
                                                          "Every crash on a machine")[0])
    guest.run(turn_off)
    assert guest.output(SETTINGS) == before

    guest.run(by_hand)
    crash(guest)
    assert len(guest.reports(SAVED)) == 2 and logged(guest) == ""


def test_the_manual_turns_the_hook_after_systemd_coredump_on_and_off(guest):
    turn_on, turn_off = code_blocks("core-dumps.md", "After systemd-coredump")
    install_units(guest)
    before = guest.output(SETTINGS)
    guest.run(turn_on)

    def crash_and_wait():
        pid = guest.output(f"{AS_USER} faults null_read & echo $!; wait")
        guest.wait_until(f"coredumpctl info {pid}")
        guest.wait_until("test -z \"$(systemctl list-units --no-legend '*coredump@*')\"")
        return int(pid)

    pid = crash_and_wait()
    assert guest.reports(SAVED), guest.journal("'inquest-coredump@*'")
    report = only_report(guest)
    assert stack(report)[:3] == NULL_READ and report["process"]["pid"] == pid
    assert len(guest.output("ls /var/lib/inquest").split()) == 1

    guest.run(turn_off)
    crash_and_wait()
    assert len(guest.reports(SAVED)) == 1 and guest.output(SETTINGS) == before


def test_a_container_is_named_by_its_own_libraries_and_both_pids(guest):
    guest.write("/usr/local/bin/worker.py", CRASHING_THREAD)
    handle_with(guest)
    crash(guest, f"{IN_CONTAINER} -u 1000 base sh -c 'python3 /usr/local/bin/worker.py; exit $?'")
    report = only_report(guest)
    process, thread = report["process"], failing_thread(report)
    assert process["inner_pid"] == 2 and thread["id"] > process["pid"] > 2
    assert thread["name"] == "worker" and len(report["threads"]) == 2
    assert {"_PyEval_EvalFrameDefault", "string_at", "work"} <= set(stack(report))
    assert report["runtimes"][0]["version"].startswith("3.13")
    assert report["fault"]["instruction"] and process["directory"] == "/"
    assert f"pid {process['pid']}, 2 in its container" in guest.output(f"inquest explain {SAVED}")


def test_a_source_file_is_read_only_if_the_process_could_have(guest):
    def quotes(prefix):
        crash(guest, f"rm -f {SAVED}; {prefix} faults null_read")
        report = only_report(guest)
        assert stack(report)[:3] == NULL_READ
        return "sink = load(NULL)" in str(failing_thread(report))

    source = "/srv/capture/faults.c"
    guest.write(source, (PROGRAMS / "capture" / "faults.c").read_text(), 0o640)
    guest.run(f"chown daemon:adm {source}; touch --date=yesterday {source}")
    handle_with(guest)
    assert quotes("")
    assert quotes("setpriv --reuid=user --regid=user --groups=adm")
    assert not quotes(AS_USER)
    assert not quotes("setpriv --bounding-set=-all")
    assert not quotes(f"{AS_USER} unshare --map-root-user --mount")
    assert not quotes("unshare --mount sh -c 'mount -t tmpfs none /srv; exec \"$@\"' sh")


def test_a_setuid_program_is_read_unless_yama_forbids_it_even_to_root(guest):
    handle_with(guest)
    guest.run("chown daemon /usr/local/bin/faults; chmod u+s /usr/local/bin/faults")
    guest.run("sysctl fs.suid_dumpable=2 kernel.yama.ptrace_scope=2")
    crash(guest, f"{AS_USER} faults null_read")
    assert stack(only_report(guest))[:3] == NULL_READ
    guest.run("sysctl kernel.yama.ptrace_scope=3")
    crash(guest)
    assert "ptrace_scope" in logged(guest)


def test_4_gb_are_no_more_work_than_40_mb(guest):
    def bytes_read(megabytes):
        crash(guest, f"rm -f {SAVED}; large {megabytes}")
        assert stack(only_report(guest))[0] == "main"
        return int(guest.output("awk '/rchar/ {print $2}' /run/io"))

    guest.install_program("production/large.c")
    guest.write("/count", '#!/bin/sh\ninquest handle-core "$@"; cat /proc/$$/io >/run/io\n', 0o755)
    handle_with(guest, program="/count")
    assert bytes_read(4096) < 2 * bytes_read(40) < 40 << 20


def test_a_full_disk_loses_no_report(guest):
    handle_with(guest, "--save=/var/crashes --output=/var/crashes.txt")
    guest.run("""
        for size in 1G 64M 1M 4K; do
            while fallocate --length=$size $(mktemp /srv/full.XXXXXX); do :; done
        done
        faults null_read || true
        while pgrep -f '[h]andle-core' >/dev/null; do sleep 1; done
        rm /srv/full.*""")
    assert stack(only_report(guest, "/run/inquest/*.json"))[:3] == NULL_READ
    assert "No space left on device" in logged(guest) and "/run/inquest/" in logged(guest)
    assert "null_read" not in logged(guest)


def test_crashes_take_turns_and_none_waits_for_ever(guest):
    handle_with(guest, "--jobs=1 --deadline=2m --output=/run/all --format=json")
    guest.run("for i in 1 2 3; do faults null_read & done; wait")
    wait_for_handlers(guest)
    assert len(guest.reports("/run/all")) == 3 and guest.output("stat -c %a /run/all") == "600"

    guest.run("""python3 -c 'import fcntl, signal
file = open("/run/inquest/handlers", "w"); fcntl.lockf(file, fcntl.LOCK_EX, 1)
print("locked", flush=True); signal.pause()' >said &""")
    guest.wait_until("grep locked said")
    handle_with(guest, "--jobs=1 --deadline=1s")
    crash(guest)
    assert "other crashes kept it waiting" in logged(guest) and not guest.reports(SAVED)
    handle_with(guest, "--jobs=2")
    crash(guest)
    only_report(guest)


def test_a_destination_that_stalls_does_not_keep_its_turn(guest):
    guest.run("mkfifo /run/unread")
    handle_with(guest, "--output=/run/unread --deadline=20s --delivery-timeout=1s")
    crash(guest)
    assert "the delivery passed its deadline" in logged(guest)
    assert stack(only_report(guest, "/run/inquest/*.json"))[:3] == NULL_READ


def test_its_own_failures_are_logged(guest):
    for options, words in [("--colour", "no option --colour"),
                           ("--deadline=1ms", "passed its deadline"),
                           ("--sentry=nonsense", "kept until the next boot")]:
        handle_with(guest, options)
        crash(guest)
        assert words in logged(guest)
    assert "not dumping core" in guest.run("inquest handle-core 1", check=False).stderr
    assert "runs as root" in guest.run(f"{AS_USER} inquest handle-core 1", check=False).stderr
    assert "not a core" in guest.run("inquest handle-core --stored=1:1 1 </etc/passwd",
                                     check=False).stderr
