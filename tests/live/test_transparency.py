"""A command behaves the same alone and under `inquest run`. Each test runs it each way."""

import fcntl
import os
import select
import signal
import subprocess
import sys
import termios
import time
from contextlib import contextmanager, suppress

import pytest

from processes import RELAYED_RUN, RUN, finish, playing, wait_for, wait_for_state
from support import PATIENCE, execute, limit_cores

PRELUDE = "import os, signal, sys, time\ndef say(word): os.write(1, f'{word}\\n'.encode())\n"
# Real-time signals queue, so a second copy of one cannot merge with the first and hide.
LISTENER = """
awaited = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGRTMIN, signal.SIGRTMAX}
signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
say('ready')
while (number := signal.sigwait(awaited)) != signal.SIGRTMAX:
    say(int(number))
"""


@pytest.fixture(params=[[], RUN, RELAYED_RUN], ids=["alone", "supervised", "relayed"])
def prefix(request):
    return request.param


def python(script):
    return [sys.executable, "-I", "-S", "-c", PRELUDE + script]


def shell(script):
    return ["sh", "-c", script, "sh"]


@contextmanager
def job(command, setup=os.setpgrp, **options):
    """Starts a command as a shell does: in a group of its own, with signals at their defaults."""
    def prepare():
        limit_cores(False)
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_DFL)
        setup()

    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL,
               **options}
    with subprocess.Popen(command, bufsize=0, preexec_fn=prepare, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def terminal_job(command):
    """Starts a command as the leader of a new terminal, and yields it with the keyboard."""
    def take_terminal():
        os.setsid()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    master, slave = os.openpty()
    with open(master, "wb", 0) as keyboard, open(slave, "rb", 0) as terminal:
        with job(command, take_terminal, stdin=terminal) as process:
            yield process, keyboard


def next_line(process):
    assert select.select([process.stdout], [], [], PATIENCE)[0], "it neither spoke nor closed"
    return process.stdout.readline().decode().strip()


def ending(process, input=None):
    return process.communicate(input, PATIENCE)[0].decode(), process.returncode


def outcome(command, **options):
    with job(command, **options) as process:
        return ending(process)


def assert_each_is_heard_once(listener, send, numbers):
    assert next_line(listener) == "ready"
    for number in numbers:
        send(number)
        assert next_line(listener) == str(int(number))
    listener.send_signal(signal.SIGRTMAX)
    assert ending(listener) == ("", 0)


def stop_signal_of(process):
    return wait_for(lambda: os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WNOHANG)).si_status


@pytest.mark.parametrize("status", [0, 3, 139])
def test_exit_status(prefix, status):
    assert outcome(prefix + shell(f"exit {status}")) == ("", status)


@pytest.mark.parametrize("name", ["SEGV", "TRAP", "INT", "PIPE", "KILL"])
def test_death_by_a_signal(prefix, name):
    assert outcome(prefix + shell(f"kill -{name} $$")) == ("", -signal.Signals[f"SIG{name}"])


def test_a_parent_sees_its_child_crash(prefix):
    assert outcome(prefix + shell("sh -c 'kill -ABRT $$'; echo $?")) == ("134\n", 0)


@pytest.mark.parametrize("path, status", [("./missing", 127), (os.devnull, 126)])
def test_a_command_that_cannot_run(prefix, path, status):
    result = execute((prefix or ["env"]) + [path])
    assert result.returncode == status and path in result.stderr


def test_arguments_streams_and_environment(prefix):
    script = "say(sys.argv[1:]); say(input()); os.write(2, open('/proc/self/environ', 'rb').read())"
    command = prefix + python(script) + ["", "--", "--help", "a b"]
    with job(command, stderr=subprocess.PIPE, env={"ONLY": "this"}) as process:
        assert process.communicate(b"typed\n", PATIENCE) == (
            b"['', '--', '--help', 'a b']\ntyped\n", b"ONLY=this\0")


@pytest.mark.parametrize("change, descriptors", [("7</dev/null", [0, 1, 2, 7]), ("<&- 2>&-", [1])])
def test_inherited_descriptors(prefix, change, descriptors):
    script = "say([n for n in range(256) if os.path.exists(f'/proc/self/fd/{n}')])"
    command = shell(f'exec "$@" {change}') + prefix + python(script)
    assert outcome(command) == (f"{descriptors}\n", 0)


def test_inherited_signal_state_and_limits(prefix):
    def setup():
        os.setpgrp()
        signal.pthread_sigmask(signal.SIG_SETMASK, {signal.SIGUSR2})
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    command = ["grep", "-hE", "^Sig(Blk|Ign)|^Max", "/proc/self/status", "/proc/self/limits"]
    assert outcome(prefix + command, setup=setup) == outcome(command, setup=setup)


def test_pipes_close_when_the_command_closes_them(prefix):
    with job(prefix + shell("exec sleep 600 <&- >&-")) as process:
        assert next_line(process) == ""
        poller = select.poll()
        poller.register(process.stdin, select.POLLERR)
        assert poller.poll(PATIENCE * 1000) and process.poll() is None


def test_signals_to_the_process(prefix):
    with job(prefix + python(LISTENER)) as process:
        assert_each_is_heard_once(process, process.send_signal,
                                  [signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGRTMIN])


@pytest.mark.parametrize("first", ["", "os.setpgid(0, 0)"])
def test_signals_to_the_group(prefix, first):
    with job(prefix + python(first + LISTENER)) as process:
        assert_each_is_heard_once(process, lambda number: os.killpg(process.pid, number),
                                  [signal.SIGRTMIN] * 20)


def test_a_handler_sees_the_true_sender(prefix):
    with playing("names-sender", prefix) as process:
        process.send_signal(signal.SIGUSR1)
        assert process.stdout.read() == f"{int(signal.SIGUSR1)} 0 {os.getpid()}\n"


def test_a_signal_to_the_parent_reaches_it(prefix):
    command = [*prefix, *shell("kill -HUP $PPID")]
    script = ("signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})\n"
              "os.spawnvp(os.P_WAIT, sys.argv[1], sys.argv[1:])\n"
              "say(signal.SIGHUP in signal.sigpending())")
    assert outcome(python(script) + command) == ("True\n", 0)


def test_ctrl_c(prefix):
    with terminal_job(prefix + python(LISTENER)) as (process, keyboard):
        assert_each_is_heard_once(process, lambda _: keyboard.write(b"\x03"), [signal.SIGINT] * 20)


def test_the_terminal_hangs_up(prefix):
    with terminal_job(prefix + python(LISTENER)) as (process, keyboard):
        assert_each_is_heard_once(process, lambda _: keyboard.close(), [signal.SIGHUP])


@pytest.mark.parametrize("stop", [signal.SIGTSTP, signal.SIGSTOP])
def test_the_job_stops_and_continues(prefix, stop):
    with job(prefix + shell("echo $$; read word; echo $word")) as process:
        command = next_line(process)
        os.killpg(process.pid, stop)
        assert stop_signal_of(process) == stop
        wait_for_state(command, "Tt")
        process.stdin.write(b"resumed\n")
        assert not select.select([process.stdout], [], [], 0.1)[0]
        os.killpg(process.pid, signal.SIGCONT)
        assert ending(process) == ("resumed\n", 0)


@pytest.mark.parametrize("waking, expected", [(signal.SIGCONT, ("resumed\n", 0)),
                                              (signal.SIGKILL, ("", -signal.SIGKILL))])
def test_the_command_alone_is_stopped_and_woken(prefix, waking, expected):
    with job(prefix + shell("echo $$; kill -STOP $$; echo resumed")) as process:
        command = int(next_line(process))
        assert stop_signal_of(process) == signal.SIGSTOP
        os.kill(command, waking)
        assert ending(process) == expected


def test_a_child_stays_stopped(prefix):
    script = """
if not (child := os.fork()):
    signal.raise_signal(signal.SIGSTOP)
    say('child')
    os._exit(4)
say(os.WSTOPSIG(os.waitpid(child, os.WUNTRACED)[1]) == signal.SIGSTOP)
time.sleep(0.1)
say('parent')
os.kill(child, signal.SIGCONT)
say(os.WEXITSTATUS(os.waitpid(child, 0)[1]))
"""
    assert outcome(prefix + python(script)) == ("True\nparent\nchild\n4\n", 0)


def test_a_daemon_outlives_the_command(prefix):
    with job(prefix + python("if not os.fork(): os.setsid(); say(input())")) as process:
        assert process.wait(PATIENCE) == 0
        assert ending(process, b"still here\n") == ("still here\n", 0)


def test_sigkill_ends_the_command_but_not_its_child(prefix):
    script = """
if not os.fork():
    say(input())
    os._exit(0)
say('ready')
signal.pause()
"""
    with job(prefix + python(script)) as process:
        next_line(process)
        process.kill()
        process.wait(PATIENCE)
        assert ending(process, b"still here\n") == ("still here\n", -signal.SIGKILL)


def test_exec_from_a_thread(prefix):
    script = """
import _thread
_thread.start_new_thread(os.execvp, ('sh', ['sh', '-c', 'echo new; exit 5']))
signal.pause()
"""
    assert outcome(prefix + python(script)) == ("new\n", 5)


@pytest.mark.parametrize("number", [signal.SIGWINCH, signal.SIGCONT])
def test_an_ignored_signal_interrupts_nothing(prefix, number):
    with playing("polls", prefix) as process:
        for _ in range(10):
            os.killpg(process.pid, number)
            time.sleep(0.01)
        assert finish(process) == ("1\n", 0)


def test_the_exits_of_children_interrupt_no_other_thread(prefix):
    with playing("forks-among-pollers", prefix) as process:
        assert finish(process) == ("0 interrupted\n", 0)


def test_a_wait_times_out_under_a_stream_of_ignored_signals(prefix):
    with playing("polls-until-timeout", prefix) as process:
        wait_for(lambda: os.killpg(process.pid, signal.SIGWINCH) or process.poll() is not None)
        assert finish(process) == ("0\n", 0)
