"""Every runtime's walker, on a real process whose memory reads as damaged at seeded places."""

import pytest

from scripting import assert_survives_damage
from support import prepare_incident, started, wait_until_ready

COMPILE_SOME = ["-Xcomp", "-XX:CompileCommand=compileonly,shop.Warehouse::*Unit"]
RUBY = """
lock = Mutex.new
lock.lock
waiter = Thread.new { [1].each { lock.synchronize {} } }
Thread.pass until waiter.stop?
Fiber.new { 2.times.map { puts "ready"; $stdout.flush; sleep } }.resume
"""


@pytest.mark.parametrize("first_seed, rounds", [
    (0, 40), *(pytest.param(seed, 250, marks=pytest.mark.slow) for seed in range(40, 2000, 250)),
])
@pytest.mark.parametrize("program", [
    "malloc-self-deadlock",
    pytest.param("python-gil-deadlock", marks=pytest.mark.runtime("python")),
    pytest.param("java-monitor-deadlock", marks=pytest.mark.runtime("java")),
    pytest.param("ruby", marks=pytest.mark.runtime("ruby")),
    pytest.param("julia-stuck-tasks", marks=pytest.mark.runtime("julia")),
])
def test_damaged_memory_is_read_safely(request, tmp_path, program, first_seed, rounds):
    if program == "ruby":
        command = [request.getfixturevalue("ruby"), "-e", RUBY]
    else:
        command = prepare_incident(program, tmp_path)
    if program.startswith("java"):
        command[1:1] = COMPILE_SOME
    with started(command, cwd=tmp_path) as process:
        wait_until_ready(process)
        assert_survives_damage(process.pid, first_seed, rounds)
