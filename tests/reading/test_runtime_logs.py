"""Each runtime's and system's own log: the samples in tests/logs, and fresh ones."""

import signal
from pathlib import Path

import pytest

from samples import advice, assert_cut_invents_no_address, assert_says, sample
from support import (PROGRAMS, execute, explain_reports, failing_thread, functions,
                     in_order, started, wait_until_ready)

# For each sample, what each of its reports says. A key is a path into the JSON; "stack" is the
# failing thread's functions, and "advice" is part of some sentence of the diagnosis.
SAMPLES = {
    "hotspot-21-c2-compiler": [{
        "time": "2025-03-04T09:15:02+01:00", "host": "shop-7", "process.uptime_ms": 61250,
        "runtimes.0.version": "21.0.3+9", "fault.instruction": "mov edx, dword ptr [rax + 0x2c]",
        "threads.0.frames.0.line": 5942,
        "threads.0.frames.0.module": "/opt/jdk/lib/server/libjvm.so",
        "threads.1.name": "main", "threads.2.name": "VM Thread", "modules.0.base": "0x7f3a1ba00000",
        "process.command.3": "-jar", "diagnosis.cause": "null-dereference",
        "stack": ["PhaseIdealLoop::build_loop_late_post_work", "Compile::Optimize",
                  "CompileBroker::compiler_thread_loop", None],
        "advice": ["'-XX:CompileCommand=exclude,shop.Cart$Line::total'", "Elastic APM"]}],
    "hotspot-7-mapped-jar": [{
        "signal.code": "BUS_ADRERR", "threads.0.id": 4411, "source.truncated": True,
        "fault.mapping.path": "/srv/lib/billing.jar", "fault.mapping.deleted": True,
        "diagnosis.cause": "mapped-file-fault", "advice": ["sun.zip.disableMemoryMapping"],
        "stack": ["newEntry", "ZIP_GetEntry", "java.util.zip.ZipFile.getEntry0",
                  "java.util.zip.ZipFile.getEntry", "StubRoutines::call_stub",
                  "JavaCalls::call_helper"]}],
    "hotspot-8-windows-execute": [{
        "process.os": "windows", "process.arch": "x86", "fault.access": "execute",
        "signal.address": "0xbadf00d", "advice": ["JNA"],
        "stack": [None, None, "com.sun.jna.Native.invokeInt",
                  "java.lang.invoke.LambdaForm$MH+0x0000000800c01000.invoke", "scan.Device.read"]}],
    "hotspot-11-null-call": [{
        "threads.0.frames.1.module": "/app/libplugin.so", "threads.0.frames.1.found_by": "scan",
        "threads.0.frames.1.module_offset": "0x1123", "runtimes.1.name": "cpython",
        "runtimes.1.version": "3.11", "diagnosis.cause": "null-dereference"}],
    "hotspot-17-aarch64-registers": [{
        "process.arch": "aarch64", "fault.instruction": "str x1, [x0, #8]",
        "threads.0.registers.pc": "0xffff7c0106c4", "threads.0.id": 34}],
    "hotspot-joined-header": [{
        "signal.name": "SIGILL", "process.pid": 77, "runtimes.0.version": "11.0.16+8",
        "surroundings.dumps.0.path": "/app/hs_err_pid77.log", "stack": ["sgemm_kernel"]}],
    "jstack-only-deadlock-section": [{
        "diagnosis.cause": "deadlock", "threads.0.name": "visitor", "threads.0.failing": None,
        "threads.1.failing": True, "threads.2.failing": True, "threads.3": None,
        "threads.2.frames.0.line": 40}],
    "jstack-released-monitor": [{
        "kind": "dump", "time": "2025-03-04T09:15:02", "runtimes.0.version": "1.8.0_392",
        "threads.0.holds.0.name": "mail.Consumer", "threads.0.holds.1": None,
        "threads.1.name": 'say "hello"', "threads.2.id": 16}],
    "jstack-three-dumps-spinning": [
        {"kind": "dump", "threads.0.frames.0.file": "HashMap.java"},
        {"diagnosis.cause": "busy-loop"},
        {"diagnosis.cause": "busy-loop", "threads.0.samples.taken": 3,
         "advice": ["inside index.Builder.resolve", 'thread "feed" had the same stack']}],
    "openj9-windows": [{
        "signal.name": "EXCEPTION_ACCESS_VIOLATION", "signal.address": "0x10",
        "fault.access": "write", "process.pid": 6044, "threads.0.frames.0.line": 331,
        "advice": ["not enough space on the disk"]}],
    "openj9-compiled-method": [{
        "process.arch": "ppc64le", "stack": ["shop.Cart.total", "runCallInMethod"],
        "advice": ["-Xjit:exclude={shop/Cart.total*}"]}],
    "openj9-assertion": [{"diagnosis.cause": "assertion", "advice": ["Scavenger.cpp:351"]}],
    "openj9-out-of-memory": [{
        "kind": "out-of-memory", "exception.message": "Java heap space",
        "stack": ["java.util.ArrayList.grow", "shop.Cache.fill"], "advice": ["0001.phd"]}],
    "javacore-gpf": [{
        "signal.name": "SIGSEGV", "time": "2025-03-04T08:15:02.250", "process.uptime_ms": 2250,
        "runtimes.0.version": "17.0.12+7", "threads.1.id": 91,
        "diagnosis.cause": "null-dereference",
        "stack": ["Java_media_Codec_decode", "media.Codec.decode", "media.Main.main"]}],
    "javacore-6-unannounced-deadlock": [{
        "diagnosis.cause": "deadlock", "process.pid": 7340, "process.os": "aix",
        "threads.0.failing": None, "threads.2.name": 'the "right" one', "threads.3": None}],
    "javacore-1.4-flat-locks": [{
        "diagnosis.cause": "deadlock", "process.arch": "x86", "threads.0.id": 0x10}],
    "javacore-out-of-memory": [{
        "kind": "out-of-memory", "threads.0.failing": None, "advice": ["another thread"]}],
    "ruby-2.0-untitled-backtrace": [{
        "runtimes.0.version": "2.0.0p353", "process.arch": "x86_64", "signal.address": None,
        "stack": [None, "image_resize", "ruby_run_node", "resize", "thumbnail", "<main>"]}],
    "ruby-3.4-macos-arm64": [{
        "signal.name": "SIGBUS", "process.os": "macos", "threads.0.registers.lr": "0x104b03e60",
        "stack": ["blob_write", "vm_exec_core", "Blob#write", "<main>", "rb_vm_exec", "main"]}],
    "ruby-3.3-signed-addresses": [{
        "signal.name": "SIGSEGV", "source.truncated": True, "stack": ["resume", None]}],
    "julia-windows": [{
        "signal.name": "EXCEPTION_ACCESS_VIOLATION", "signal.address": None,
        "threads.0.frames.0.address": "0x7ffb0a1b2c3d", "threads.0.frames.1.inlined": True,
        "stack": ["solver_step", "step!", "#solve#7", None, "jl_apply"]}],
    "julia-1.0-macos": [{
        "signal.name": "SIGBUS", "process.os": "macos",
        "stack": ["mesh::Grid::refine", "*", "refine!", "top-level scope"]}],
    "julia-sigterm-threads": [{
        "diagnosis.cause": "killed", "threads.2.frames.1.line": 550,
        "stack": ["fit!", "start_task"]}],
    "julia-unreachable": [{"signal.code": "ILL_ILLOPN", "advice": ["deliberate trap"]}],
    "cuda-pytorch-assertion": [{
        "diagnosis.cause": "gpu-kernel-exception", "threads.0.frames.0.line": 250,
        "threads.1.frames.0.function": "main", "threads.1.frames.1.function": "<module>"}],
    "cuda-pytorch-illegal-access": [{
        "kind": "exception", "stack": ["main", "<module>"],
        "advice": ["illegal access", "synchronised", "CUDA_LAUNCH_BLOCKING=1"]}],
    "cuda-julia-device-stack": [{
        "stack": ["throw_boundserror", "blur_kernel!"], "threads.1.frames.0.line": 39,
        "threads.1.frames.2.function": "top-level scope", "advice": ["out of bounds"]}],
    "cuda-xid": [
        {"process.pid": 4774, "process.name": "python3", "advice": ["Xid 13"]},
        {"process.pid": 5120, "advice": ["fallen off the bus", "power"]}],
    "python-fatal-error": [{
        "signal": None, "diagnosis.cause": "abort", "threads.0.state": "garbage-collecting"}],
    "python-windows": [
        {"kind": "dump", "process.os": "windows"},
        {"diagnosis.cause": "stack-overflow", "threads.0.failing": None,
         "stack": ["walk", "walk"]}],
    "kernel-faults": [
        {"process.name": "Web Content", "fault.instruction": "mov dword ptr [rdi + 8], eax",
         "threads.0.frames.0.module_offset": "0x21a2b4"},
        {"diagnosis.cause": "arithmetic", "threads.0.frames.0.module_offset": "0x139"},
        {"diagnosis.cause": "illegal-instruction", "process.name": "model"},
        {"diagnosis.cause": "bad-address", "signal.address": None},
        {"process.arch": "x86", "fault.access": "execute"},
        {"signal.address": "0x10", "threads.0.registers.nip": "0x10000a3c"}],
    "kernel-cgroup-oom": [{
        "process.pid": 7690, "surroundings.memory.limit": 512 << 20,
        "surroundings.memory.group_limit_hit": True}],
    "systemd-journal": [{
        "signal.name": "SIGABRT", "process.arch": "aarch64", "threads.0.id": 3344,
        "modules.0.build_id": "6cd7bd966ba94e5ce86493a13896cb4ce41777a0",
        "threads.1.frames.0.module": "libc.so.6",
        "stack": [None, "abort", "mesh::Grid::refine", None]}],
    "apple-translated-report": [{
        "signal.name": "SIGSEGV", "signal.address": "0x10", "process.name": "Mesh Viewer",
        "time": "2025-03-04T09:15:02.250+01:00", "threads.1.name": "loader",
        "threads.1.frames.5.module_offset": "0x6000", "stack": ["mesh::Grid::refine", None]}],
    "apple-ips-arm64": [{
        "diagnosis.cause": "assertion", "threads.1.registers.x1": "0xffffffffffffffff",
        "threads.0.frames.0.module": None, "threads.1.frames.1.line": 88,
        "stack": ["__pthread_kill", "mesh::Grid::refine"]}],
    "none-lookalikes": [],
}


@pytest.mark.parametrize("name", SAMPLES)
def test_sample(name):
    reports = explain_reports("-", input=sample(name))
    assert len(reports) == len(SAMPLES[name])
    for report, expected in zip(reports, SAMPLES[name]):
        assert_says(report, {"source.format": name.split("-")[0], **expected})


def test_samples_cut_anywhere_invent_no_address(tmp_path):
    assert_cut_invents_no_address(list(SAMPLES), tmp_path, step=13)


def test_processor_of_an_emulated_jvm_is_its_own():
    [report] = explain_reports("-", input=(
        "# There is insufficient memory for the Java Runtime Environment to continue.\n"
        "# Native memory allocation (mmap) failed to map 65536 bytes\n"
        "---------------  S Y S T E M  ---------------\n"
        "uname:Linux 6.6.12-linuxkit #1 SMP aarch64\n"
        "vm_info: OpenJDK 64-Bit Server VM (25.392-b08) for linux-amd64 JRE (1.8.0_392-b08)\n"))
    assert report["process"]["arch"] == "x86_64"


def test_console_header_and_file_are_one_incident():
    text = sample("hotspot-21-c2-compiler")
    header = text[:text.index("-----")]
    [report] = explain_reports("-", input=f"{header}$ cat hs_err_pid812.log\n{text}")
    assert len(report["threads"]) == 3
    assert len(explain_reports("-", input=f"{header}restarting\n{header}")) == 2


def test_ips_cut_short_keeps_its_threads():
    text = sample("apple-ips-arm64")
    [report] = explain_reports("-", input=text[:text.index('"sourceLine"')])
    assert report["source"]["truncated"]
    assert functions(failing_thread(report))[0] == "__pthread_kill"


def out_of_memory_log(*facts, failure="Native memory allocation (mmap) failed to map 65536 bytes",
                      platform="linux-amd64"):
    return "\n".join([
        "# There is insufficient memory for the Java Runtime Environment to continue.",
        f"# {failure}", "#  Out of Memory Error (os.cpp:2749), pid=7, tid=8",
        f"# Java VM: OpenJDK Server VM (17.0.9+9, mixed mode, {platform})",
        "---------------  S Y S T E M  ---------------", *facts, ""])


PLENTY = "Memory: 4k page, physical 16000000k(9000000k free), swap 0k(0k free)"
SCARCE = "Memory: 4k page, physical 16000000k(90000k free), swap 0k(0k free)"
NO_THREAD = "Cannot create GC thread. Out of system resources."
SHORTAGES = {
    "JVM itself": out_of_memory_log(SCARCE, "Resident Set Size: 15000000K (peak: 15000000K)"),
    "other processes": out_of_memory_log(SCARCE, "Resident Set Size: 900000K (peak: 900000K)"),
    "container reached": out_of_memory_log(PLENTY, "memory_limit_in_bytes: 524288 k",
                                           "memory_usage_in_bytes: 524000 k"),
    "ulimit -v": out_of_memory_log(PLENTY, "rlimit: STACK 8192k, NPROC 4096, AS 4000000k"),
    "ulimit -u": out_of_memory_log(PLENTY, "rlimit: NPROC 1024, AS infinity", failure=NO_THREAD),
    "--pids-limit": out_of_memory_log(PLENTY, "maximum number of tasks: 100",
                                      "current number of tasks: 100", failure=NO_THREAD),
    "clone3": out_of_memory_log(PLENTY, "current number of tasks: 1", failure=NO_THREAD),
    "vm.max_map_count": out_of_memory_log(
        PLENTY, *(f"{n}000-{n}800 rw-p 00000000 00:00 0" for n in range(10, 40)),
        "/proc/sys/vm/max_map_count (maximum number of memory map areas):", "30"),
    "vm.overcommit_memory": out_of_memory_log(PLENTY, "CommitLimit: 8000000 kB",
                                              "Committed_AS: 7999990 kB"),
    "page file": out_of_memory_log("TotalPageFile size 17023M (AvailPageFile size 2M)",
                                   platform="windows-amd64"),
    "32-bit": out_of_memory_log(PLENTY, platform="linux-x86"),
    "HeapBaseMinAddress": out_of_memory_log(
        PLENTY, "Heap address: 0x00000000c0000000, size: 1024 MB, Compressed Oops mode: 32-bit",
        failure="Native memory allocation (malloc) failed to allocate 32744 bytes"),
    "2,500 threads": out_of_memory_log(PLENTY, *(
        f'0x{n:x}00 JavaThread "w{n}" [_thread_blocked, id={n}]' for n in range(9, 2509))),
    "-Xms64g": out_of_memory_log(
        PLENTY, "jvm_args: -Xms64g", "VM state: not at safepoint (not fully initialized)",
        failure="Native memory allocation (mmap) failed to map 68719476736 bytes"),
    "huge pages": out_of_memory_log(SCARCE, "HugePages_Free: 4096", "Hugepagesize: 2048 kB"),
    "does not show why": out_of_memory_log(PLENTY),
}
# These logs do not show both a limit and that it was reached.
GUESSED_SHORTAGES = {"ulimit -v", "ulimit -u", "clone3", "vm.overcommit_memory", "32-bit",
                     "HeapBaseMinAddress", "2,500 threads"}


@pytest.mark.parametrize("words", SHORTAGES)
def test_native_memory_shortages_are_told_apart(words):
    [report] = explain_reports("-", input=SHORTAGES[words])
    assert_says(report, {"diagnosis.cause": "out-of-memory", "advice": [words]})
    confidence = "likely" if words in GUESSED_SHORTAGES else "certain"
    assert report["diagnosis"]["confidence"] == confidence


def crash_log(frame, *facts, version="17.0.9+9", platform="linux-amd64"):
    return "\n".join([
        "#  SIGSEGV (0xb) at pc=0x00007f0000001000, pid=7, tid=8",
        f"# JRE version: OpenJDK Runtime Environment ({version}) (build {version})",
        f"# Java VM: OpenJDK Server VM ({version}, mixed mode, {platform})",
        "Native frames: (J=compiled Java code)", frame, *facts, ""])


def mapped(path):
    return f"7f0000000000-7f0000100000 r-xp 00000000 08:01 42 {path}"


IN_VM = "V  [libjvm.so+0x1000]  oopDesc::size()+0x1"
CRASHES = {
    "garbage collector": crash_log(IN_VM, 'Current thread (0x7f01):  GCTaskThread [id=8]'),
    "exclude,a.B::c": crash_log("J 18293% c2 a.B.c()V (690 bytes) @ 0x00007f0000001000"),
    "QEMU": crash_log(IN_VM, mapped("/usr/bin/qemu-x86_64")),
    "built for glibc": crash_log("C  [ld-musl-x86_64.so.1+0x1000]  dlopen+0x7",
                                 mapped("/lib/ld-musl-x86_64.so.1")),
    "DetachCurrentThread": crash_log("C  [libc.so.6+0x1000]  pthread_getcpuclockid+0x0"),
    "8u312": crash_log("V  [libjvm.so+0x1000]  MetadataOnStackMark::~MetadataOnStackMark()+0xba",
                       "jvm_args: -XX:+UseShenandoahGC", version="8.0_265-b01"),
    "libwatch.so (from /etc/ld.so.preload)": crash_log(IN_VM, "/etc/ld.so.preload:",
                                                       "/opt/libwatch.so"),
    "nor the system: libcodec.so": crash_log(IN_VM, mapped("/opt/jdk/lib/libjava.so"),
                                             mapped("/app/libcodec.so")),
    "13 OutOfMemoryErrors": crash_log(IN_VM, "OutOfMemoryError java_heap_errors=13"),
    "deleted or replaced": crash_log(IN_VM, mapped("/opt/jdk/lib/server/libjvm.so (deleted)")),
    "defective": crash_log(IN_VM, "HardwareCorrupted: 8 kB"),
    "shutting down": crash_log(IN_VM, "VM state: at safepoint (shutting down)"),
    "container has only": crash_log(IN_VM, "jvm_args: -Xmx4g", "memory_limit_in_bytes: 524288 k"),
    "six months": crash_log(IN_VM, version="19.0.2+7"),
    "guard pages": crash_log(IN_VM, "Stack: [0x00007f10000000,0x00007f10100000],  "
                                    "sp=0x00007f10003000,  free space=12k"),
    "raised the signal itself": crash_log(
        "C  [libsystem_kernel.dylib+0x9724]  __pthread_kill+0x8",
        "siginfo: si_signo: 11 (SIGSEGV), si_code: 2 (SEGV_ACCERR), si_addr: 0x0000000000000000",
        platform="bsd-aarch64"),
}


@pytest.mark.parametrize("words", CRASHES)
def test_jvm_rule_speaks_only_on_its_evidence(words):
    [report] = explain_reports("-", input=CRASHES[words])
    assert words in advice(report)
    [plain] = explain_reports("-", input=crash_log(IN_VM))
    assert words not in advice(plain)


def test_compiled_java_code_on_musl_was_not_built_for_glibc():
    log = crash_log("J 18293% c2 a.B.c()V (690 bytes) @ 0x00007f0000001000",
                    mapped("/lib/ld-musl-x86_64.so.1"))
    [report] = explain_reports("-", input=log)
    assert "built for glibc" not in advice(report)


@pytest.fixture(scope="module")
def failures(java, tmp_path_factory):
    """The command that runs Failures.java, but for the JVM's options and the kind of failure."""
    folder = tmp_path_factory.mktemp("failures")
    compiler = Path(java).resolve().with_name("javac")
    result = execute([compiler, "-d", folder, PROGRAMS / "formats" / "Failures.java"])
    assert result.returncode == 0, result.stderr
    return [java, "-cp", folder, "-Xmx16m"]


def test_fresh_hs_err(failures, tmp_path):
    console = execute([*failures, "-XX:ErrorFile=hs_err.log", "Failures", "scribble"], cwd=tmp_path)
    [report] = explain_reports(tmp_path / "hs_err.log")
    assert_says(report, {"diagnosis.cause": "null-dereference", "fault.access": "write",
                         "fault.size": 4, "signal.address": "0x10", "source.truncated": None,
                         "advice": ["Failures.scribble reached raw memory"]})
    assert functions(failing_thread(report)).count("Failures.scribble") == 1
    [header] = explain_reports("-", input=console.stdout)
    assert header["process"]["pid"] == report["process"]["pid"]


def test_fresh_crash_on_out_of_memory(failures, tmp_path):
    execute([*failures, "-XX:+CrashOnOutOfMemoryError", "-XX:ErrorFile=hs_err.log", "Failures",
             "hoard"], cwd=tmp_path)
    [report] = explain_reports(tmp_path / "hs_err.log")
    assert_says(report, {"kind": "out-of-memory", "advice": ["filled the Java heap", "16 MiB"]})


def test_fresh_thread_dump(failures):
    with started([*failures, "Failures", "deadlock"]) as process:
        wait_until_ready(process)
        process.send_signal(signal.SIGQUIT)
        dump = "".join(iter(process.stdout.readline, "Found 1 deadlock.\n"))
    [report] = explain_reports("-", input=dump)
    assert report["diagnosis"]["cause"] == "deadlock"
    assert [thread.get("failing") for thread in report["threads"]
            if thread["name"] == "twin"] == [True, True]


def test_fresh_ruby_report(ruby, tmp_path):
    (tmp_path / "walk.rb").write_text(
        "def strike = Process.kill(:SEGV, $$)\n"
        "def walk = {a: 1}.each_pair { strike; sleep }\n"
        "walk\n")
    log = execute([ruby, "walk.rb"], cwd=tmp_path).stderr
    [report] = explain_reports("-", input=log)
    names = [(name or "").split("#")[-1] for name in functions(failing_thread(report))]
    assert report["signal"]["name"] == "SIGSEGV"
    assert "raised the signal itself" in report["diagnosis"]["summary"]
    if "vm_exec" in log:
        order = ["strike", "rb_hash_foreach", "each_pair", "walk", "<main>", "ruby_run_node"]
    else:  # a stripped Ruby 3.3 has no name for it
        order = ["rb_hash_foreach", "ruby_run_node", "strike", "each_pair", "walk", "<main>"]
        assert any("interleave" in note for note in report["notes"])
    assert in_order(order, names), names


def test_fresh_julia_task_dump_and_crash(julia, tmp_path):
    (tmp_path / "tasks.jl").write_text(
        "@noinline idle() = wait(Condition())\n"
        "task = @async idle(); yield()\n"
        "ccall(:jl_print_task_backtraces, Cvoid, (Cint,), 0)\n"
        "@noinline measure!(text) = ccall(:strlen, Csize_t, (Ptr{UInt8},), text)\n"
        "measure!(Ptr{UInt8}(8))\n")
    result = execute([julia, "--startup-file=no", "tasks.jl"], cwd=tmp_path)
    dump, crash = explain_reports("-", input=result.stderr)
    assert any(thread["task"] and "idle" in functions(thread) for thread in dump["threads"])
    assert_says(crash, {"signal.name": "SIGSEGV", "signal.code": "SEGV_MAPERR"})
    assert in_order(["measure!", "_start"], functions(failing_thread(crash)))


def test_fresh_faulthandler(python, tmp_path):
    (tmp_path / "peek.py").write_text(
        "import ctypes, faulthandler\n"
        "faulthandler.dump_traceback()\n"
        "def peek(): ctypes.string_at(8)\n"
        "peek()\n")
    result = execute([python, "-X", "faulthandler", "peek.py"], cwd=tmp_path)
    dump, crash = explain_reports("-", input=result.stderr)
    assert_says(dump, {"kind": "dump", "threads.0.frames.0.line": 2})
    assert crash["signal"]["name"] == "SIGSEGV"
    assert functions(failing_thread(crash))[-3:] == ["string_at", "peek", "<module>"]


def openj9_bus_error(function, code=2):
    return ("Unhandled exception\nType=Bus error vmState=0x000501ff\n"
            f"J9Generic_Signal_Number=00000028 Signal_Number=00000007 Signal_Code=0000000{code}\n"
            "Target=2_90_20240716_840 (Linux 5.15.0)\n----------- Stack Backtrace -----------\n"
            f"{function}+0x179 (0x00007F2B00FBA3B9 [libj9jit29.so+0x4a43b9])\n" + "waiting\n" * 30)


def test_one_full_disk_speaks_for_the_bus_errors_around_it():
    log = (openj9_bus_error("findEntry") + "other | java.io.IOException: No space left on device\n"
           + openj9_bus_error("allocate") + openj9_bus_error("convert")
           + openj9_bus_error("misaligned", code=1) + "waiting\n" * 200 + openj9_bus_error("far"))
    reports = explain_reports("-", input=log)
    assert [report["diagnosis"].get("root_cause") for report in reports] == [
        "disk-full", "disk-full", "disk-full", None, None]
    assert len({report["fingerprint"] for report in reports[:3]}) == 1


def test_openj9_takes_its_version_from_above():
    banner = ("IBM Semeru Runtime Open Edition 21.0.4.1 (build 21.0.4+7-LTS)\n"
              "Eclipse OpenJ9 VM 21.0.4.1 (build openj9-0.46.1, JRE 21 Linux amd64-64-Bit)\n")
    [report] = explain_reports("-", input=banner + openj9_bus_error("allocate"))
    assert report["runtimes"] == [{"name": "openj9", "version": "21.0.4+7-LTS"}]
    assert report["details"]["VM version"] == "openj9-0.46.1"


@pytest.mark.parametrize("frame, words", [
    ("jfptr_work_301 at /lib/julia/sys.so (unknown line)", ["`jfptr_NAME_N`"]),
    ("unknown function (ip: 0x7f09a272436f)", ["`unknown"]),
    ("unknown function (ip: 0x7f09a272436f) at /lib/libc.so.6", []),
])
def test_julia_task_dump_says_what_its_odd_frames_are(frame, words):
    [report] = explain_reports("-", input=f"work at ./a.jl:3\n{frame}\nstart_task at task.c:932\n")
    assert [note.split()[1] for note in report.get("notes", []) if "adapter" in note] == words
