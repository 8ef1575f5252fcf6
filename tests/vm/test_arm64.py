"""Native programs on arm64, under Debian's kernel and under that of kernel.py."""

import functools
import shutil

import pytest

from debian_13 import archive_of
from examining import attach_in, core_report, run_in, started_in
from guest import AS_USER
from support import PROGRAMS, execute, failing_thread, functions, in_order

SIGNED = "-mbranch-protection=standard"


@functools.cache
def installed(guest, source, *flags):
    """The path in the guest of a program whose return addresses are signed where they can be."""
    source = PROGRAMS / source
    output = guest.scratch / f"{source.stem}-{installed.cache_info().currsize}"
    compiler = guest.machine.compiler.replace("gcc", "g++" if source.suffix == ".cpp" else "gcc")
    built = execute([compiler, "-O2", "-g", "-w", "-pthread", "-D_GNU_SOURCE", SIGNED, *flags,
                     "-o", output, source])
    assert built.returncode == 0, built.stderr
    guest.write(f"/usr/local/bin/{output.name}", output.read_bytes(), 0o755)
    return f"/usr/local/bin/{output.name}"


def crash(guest, scenario, *flags, source="capture/faults.c"):
    _, [report] = run_in(guest, [installed(guest, source, *flags), scenario])
    return report


def stack(report):
    return functions(failing_thread(report))


def test_the_kernels_are_what_they_are_said_to_be(arm64, request):
    page, top = arm64.output("getconf PAGESIZE; grep -F [stack] /proc/self/maps").splitlines()
    found = int(page), int(top.split("-")[0], 16).bit_length()
    signs = "paca" in arm64.output("cat /proc/cpuinfo")
    large = request.node.callspec.params["arm64"] == "64k"
    assert (*found, signs) == ((65536, 52, True) if large else (4096, 48, False))


@pytest.mark.parametrize("scenario, cause, fault", [
    ("null_read", "null-dereference",
     {"access": "read", "address": "0x8", "size": 4, "base_register": "x0", "base_value": "0x0"}),
    ("null_call", "null-dereference", {"access": "execute", "address": "0x0"}),
    ("text_as_pointer", "bad-address", {"access": "write", "base_value": "0x6867666564636261"}),
    ("overflow", "stack-overflow", {"access": "write"}),
    ("assertion", "assertion", {}),
    ("handler_exits", "null-dereference", {"address": "0x8"}),
    ("handler_aborts", "null-dereference", {"address": "0x8"}),
    ("handler_kills", "null-dereference", {"address": "0x8"}),
    ("in_timer", "null-dereference", {"address": "0x8"}),
])
def test_a_crash_has_its_cause_and_a_whole_stack(arm64, scenario, cause, fault):
    report = crash(arm64, scenario)
    assert (report["process"]["arch"], report["diagnosis"]["cause"]) == ("aarch64", cause)
    assert fault.items() <= report.get("fault", {}).items()
    assert in_order([scenario, "main", "_start"], stack(report))


@pytest.mark.parametrize("protector", ["-fno-stack-protector", "-fstack-protector-all"])
def test_a_smashed_stack_is_no_bad_pointer(arm64, protector):
    report = crash(arm64, "smash", "-U_FORTIFY_SOURCE", protector)
    assert report["diagnosis"]["cause"] == "stack-corruption" and "main" in stack(report)


def test_a_coroutines_stack_ends_cleanly(arm64):
    report = crash(arm64, "in_coroutine")
    assert stack(report)[:2] == ["load", "null_read"] and len(stack(report)) == 3
    assert "stack_damaged" not in failing_thread(report) and "notes" not in report


def test_frame_records_cross_code_without_cfi(arm64):
    report = crash(arm64, "null_read", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
                   "-g0")
    assert stack(report)[:3] == ["load", "null_read", "main"] and stack(report)[-1] == "_start"


def test_a_stripped_static_program_has_its_last_words(arm64):
    assert "zero == 1" in crash(arm64, "assertion", "-static", "-s")["diagnosis"]["summary"]


@pytest.mark.parametrize("scenario, exception", [
    ("in_thread", {"type": "std::out_of_range", "message": "index 5"}),
    ("literal", {"type": "shop::Literal", "message": "the shelf is empty"}),
])
def test_an_uncaught_exception_is_read(arm64, scenario, exception):
    assert crash(arm64, scenario, source="capture/exceptions.cpp")["exception"] == exception


@pytest.mark.parametrize("scenario, cause", [("handler_aborts", "null-dereference"),
                                             ("overflow", "stack-overflow")])
def test_a_core_says_the_same(arm64, scenario, cause):
    report = core_report(arm64, [installed(arm64, "capture/faults.c"), scenario])
    assert report["diagnosis"]["cause"] == cause
    assert in_order([scenario, "main", "_start"], stack(report))


@pytest.mark.parametrize("scenario, kind", [
    ("mutexes", "pthread mutex"), ("join", "thread join"), ("stdio", "stdio lock"),
    ("rwlock_writer", "pthread rwlock"),
])
def test_a_deadlock_is_proved(arm64, scenario, kind):
    with started_in(arm64, [installed(arm64, "capture/hangs.c"), scenario]) as pid:
        [report] = attach_in(arm64, pid)
    main, rival = sorted(report["threads"], key=lambda thread: thread["id"] != int(pid))
    assert (main["waits_for"]["kind"], main["waits_for"]["owner"]) == (kind, rival["id"])
    assert (report["diagnosis"]["cause"], report["diagnosis"]["confidence"]) == (
        "deadlock", "certain")


@pytest.fixture(scope="module")
def musl(tmp_path_factory):
    """The compiler's flags for a static program on musl."""
    tree = tmp_path_factory.mktemp("musl")
    shutil.unpack_archive(archive_of("arm64", "musl-dev"), tree)
    return ["-static", "-nostdinc", f"-isystem{tree}/usr/include/aarch64-linux-musl",
            f"-B{tree}/usr/lib/aarch64-linux-musl", "-mno-outline-atomics"]


@pytest.mark.parametrize("scenario, cause, names", [
    ("in_thread", "assertion", ["assertion", "work"]),
    ("sorts", "null-dereference", ["load", "compare", "sorts", "main"]),
])
def test_stacks_go_on_through_musl(arm64, musl, scenario, cause, names):
    report = crash(arm64, scenario, *musl, source="musl/faults.c")
    assert report["diagnosis"]["cause"] == cause and in_order(names, stack(report))


@pytest.mark.parametrize("scenario", ["recursive", "plain", "joins"])
def test_musls_locks_close_a_cycle(arm64, musl, scenario):
    with started_in(arm64, [installed(arm64, "musl/hangs.c", *musl), scenario]) as pid:
        [report] = attach_in(arm64, pid)
    assert report["diagnosis"]["cause"] == "deadlock" and len(report["diagnosis"]["cycle"]) == 2


def last_word(guest):
    guest.run("echo >/tmp/input")
    return guest.wait_until("sed -n 2p /tmp/said | grep .")


def test_an_attach_interrupts_no_call(arm64):
    with started_in(arm64, [installed(arm64, "supervise/waits.c"), "polls"]) as pid:
        for _ in range(2):
            [report] = attach_in(arm64, pid)
            assert report["threads"][0]["system_call"]["name"] == "epoll_pwait"
        assert last_word(arm64) == "1"


def test_an_ignored_signal_interrupts_no_call(arm64):
    command = ["inquest", "run", "--", installed(arm64, "supervise/waits.c"), "polls"]
    with started_in(arm64, command) as pid:
        arm64.run(f"for name in WINCH CONT WINCH; do kill -$name {pid}; sleep 0.2; done")
        assert last_word(arm64) == "1"


@pytest.mark.parametrize("scene, said", [("forks-among-pollers", "0 interrupted"),
                                         ("handles-among-ignored", "0 wrong")])
def test_calls_fail_as_often_as_without_a_tracer(arm64, scene, said):
    waits = installed(arm64, "supervise/waits.c")
    assert arm64.output(f"inquest run -- {waits} {scene}") == f"ready\n{said}"


def test_a_setuid_program_keeps_its_privileges(arm64):
    arm64.run("install -o daemon -m 4755 /usr/bin/id /usr/local/bin/setuid-id")
    result = arm64.run(f"{AS_USER} inquest run -- sh -c 'setuid-id -u --name; :'")
    assert (result.stdout, result.stderr) == ("daemon\n", "")


def misuse_heap(guest, misuse, *flags):
    library = installed(guest, "heap/misuse.c", "-shared", "-fPIC", "-Wl,-z,now")
    script = f"import ctypes; ctypes.CDLL('{library}').{misuse}()"
    _, [report] = run_in(guest, ["python3", "-S", "-c", script], *flags)
    assert report["diagnosis"]["cause"] == "heap-corruption"
    return report["heap"]


@pytest.mark.parametrize("misuse, damage", [("overrun", "overrun"), ("double_free", "double-free")])
def test_the_walk_of_the_heap_finds_the_damage(arm64, misuse, damage):
    assert misuse_heap(arm64, misuse)["damage"] == damage


@pytest.mark.parametrize("misuse, damage", [("overrun", "overrun"),
                                            ("use_after_free", "write-after-free")])
def test_the_guard_has_the_stacks_of_a_librarys_block(arm64, misuse, damage):
    heap = misuse_heap(arm64, misuse, "--guard-heap", "--guard-module=misuse")
    assert (heap["allocator"], heap["damage"]) == ("guard", damage)
    allocated = heap["block"]["allocated"]
    assert functions(allocated)[:2] == ["allocate", misuse]
    assert any("_ctypes" in frame["module"] for frame in allocated["frames"])
    assert damage == "overrun" or in_order(["block_release", misuse],
                                           functions(heap["block"]["freed"]))
