"""What native programs leave in a log: glibc's last words, backtraces, gdb and strace."""

import pytest

from support import (TESTS, compile_program, execute, explain_reports, failing_thread, functions,
                     in_order, inquest)


def sample(name):
    return (TESTS / "logs" / f"{name}.log").read_text()


def explain(text):
    return explain_reports("-", input=text)


@pytest.fixture(scope="module")
def dying(tmp_path_factory):
    return compile_program("logs/dying.cpp", tmp_path_factory.mktemp("logs") / "dying",
                           "-D_FORTIFY_SOURCE=2", "-rdynamic", "-w")


def transcript(*command):
    """All that a command prints, with the shell's word on how it ended."""
    return execute(["bash", "-c", 'exec 2>&1; "$@"; true', "bash", *command]).stdout


@pytest.mark.parametrize("how, cause, words", [
    ("assert", "assertion", "Assertion `count == 7' failed."),
    ("throw", "uncaught-exception", "std::runtime_error"),
    ("free", "heap-corruption", "double free"),
    ("overflow", "abort", "buffer overflow detected"),
])
def test_last_words(dying, how, cause, words):
    [report] = explain(transcript(dying, how))
    assert (report["source"]["format"], report["signal"]["name"]) == ("glibc", "SIGABRT")
    assert report["diagnosis"]["cause"] == cause
    assert words in report["messages"][0]["text"]
    assert report["process"]["pid"] > 0


def test_home_made_handler(dying):
    [report] = explain(transcript(dying, "handled"))
    assert (report["source"]["format"], report["signal"]["name"]) == ("backtrace", "SIGSEGV")
    assert functions(failing_thread(report))[:2] == ["read_through", "main"]


def test_gdb_shows_one_stack_in_many_ways(dying):
    commands = ["run", "bt", "bt full", "up", "thread apply all bt", "down", "info registers",
                "p $_siginfo._sifields._sigfault"]
    options = [word for command in commands for word in ("-ex", command)]
    [report] = explain(transcript("gdb", "-nx", "-batch", *options, "--args", dying, "null"))
    [thread] = report["threads"]
    assert functions(thread) == ["read_through", "main"]
    assert thread["frames"][0]["file"].endswith("dying.cpp")
    assert int(thread["registers"]["rip"], 16) > 0
    assert report["signal"]["address"] == "0x0"
    assert report["diagnosis"]["cause"] == "null-dereference"


def test_last_words_and_gdb_are_one_incident(dying):
    [report] = explain(transcript("gdb", "-nx", "-batch", "-ex", "run", "-ex", "bt", "--args",
                                  dying, "throw"))
    assert report["source"]["format"] == "gdb"
    assert report["exception"] == {"type": "std::runtime_error", "message": "no such key"}
    assert in_order(["abort", "main"], functions(failing_thread(report)))


@pytest.mark.parametrize("flags", [[], ["-f", "-tt"], ["-f", "-o", "/dev/stdout"]])
def test_strace_of_a_crash(dying, flags):
    [report] = explain(transcript("strace", *flags, dying, "null"))
    assert report["source"]["format"] == "strace"
    assert report["signal"] == {"name": "SIGSEGV", "code": "SEGV_MAPERR", "address": "0x0"}
    assert [file["path"] for file in report["process"]["open_files"]] == ["/dev/zero"]


def test_strace_of_a_fault_that_is_handled():
    assert not explain("--- SIGSEGV {si_signo=SIGSEGV, si_code=SEGV_MAPERR, si_addr=0x8} ---\n"
                       "rt_sigreturn({mask=[]}) = 0\nexit_group(0) = ?\n+++ exited with 0 +++\n")


@pytest.mark.parametrize("name, format, signal, cause, top", [
    ("backtrace-home-made", "backtrace", "SIGSEGV", "null-dereference", "tiles::Grid::cell"),
    ("backtrace-glog", "backtrace", "SIGSEGV", "null-dereference", "mesh::Face::normal"),
    ("backtrace-glog-check", "backtrace", "SIGABRT", "assertion", "google::LogMessage::Fail"),
    ("backtrace-mpi", "backtrace", "SIGBUS", "mapped-file-fault", "__memmove_avx_unaligned_erms"),
    ("backtrace-ray", "python", "SIGSEGV", "unknown", "fold::Chain::energy"),
    ("backtrace-x-server", "backtrace", "SIGSEGV", "null-dereference", None),
])
def test_handlers(name, format, signal, cause, top):
    [report] = explain(sample(name))
    assert (report["source"]["format"], report["signal"]["name"]) == (format, signal)
    assert report["diagnosis"]["cause"] == cause
    assert functions(failing_thread(report))[0] == top


def test_managed_frames_follow_the_native_ones_of_another_piece():
    [report] = explain(sample("backtrace-ray"))
    assert functions(failing_thread(report))[1:] == ["fold::score", "score_batch", "<module>"]


def test_old_glibc_gives_a_stack_and_modules():
    [report] = explain(sample("glibc-heap"))
    assert in_order(["archive_close", "main"], functions(failing_thread(report)))
    assert "/opt/pack/pack" in [module["path"] for module in report["modules"]]
    assert "address" not in report["signal"]


def test_gdb_looks_below_the_handler():
    [report] = explain(sample("gdb-core"))
    thread = failing_thread(report)
    assert (report["signal"]["name"], report["process"]["pid"], thread["id"]) == (
        "SIGSEGV", 3301, 3302)
    assert functions(thread)[1:] == [
        "(anonymous namespace)::total", "std::function<void ()>::operator()", "start_thread"]
    size, total, call = thread["frames"][4:7]
    assert size["inlined"] and size["address"] == total["address"]
    assert total["arguments"] == {"account": "0x0", "label": '0x402030 "sum (all)"'}
    assert call["module"] == "/opt/ledger/libbooks.so"
    assert report["threads"][0]["waits_for"]["name"] == "books"


def test_gdb_on_one_line():
    stack = sample("strace-pstack").split("pstack 2210\n")[1]
    [run_together], [apart] = explain(stack.replace("\n", " ")), explain(stack)
    assert run_together["threads"] == apart["threads"]


def test_strace_and_pstack_are_one_hang():
    [report] = explain(sample("strace-pstack"))
    assert (report["source"]["format"], report["kind"]) == ("gdb", "hang")
    main = report["threads"][1]
    assert main["waits_for"]["id"] == "0x7f40c1e0a760"
    assert functions(main)[0] == "__lll_lock_wait_private"


def test_each_snapshot_and_each_crash_counts():
    stack = sample("strace-pstack").split("pstack 2210\n")[1]
    assert [report["kind"] for report in explain(stack * 3)] == ["dump"] * 3
    for name in ["backtrace-home-made", "backtrace-glog", "glibc-heap", "gdb-core"]:
        assert len(explain(sample(name) * 3)) == 3, name


def test_a_full_disk_shortly_before_is_evidence():
    [report] = explain("write: No space left on device\nretrying\n" + sample("backtrace-mpi"))
    assert report["messages"] == [{"origin": "nearby", "text": "write: No space left on device"}]


def test_ordinary_lines_are_no_incident():
    result = inquest("explain", "-", input="""\
Fix double free or corruption (out) when the cache is empty
Caught signal 15, shutting down
Program received signal SIGPIPE, Broken pipe.
GLib-CRITICAL **: g_object_unref: assertion 'G_IS_OBJECT (object)' failed
Started worker #0 (pid=12)
#0 building with "default" instance using docker driver
thread[0x7f31c2a01184]
thread[0x7f31c2a01184]
--- SIGCHLD {si_signo=SIGCHLD, si_code=CLD_EXITED, si_pid=7} ---
+++ killed by SIGTERM +++
Terminated
""")
    assert (result.returncode, result.stdout) == (1, "")
