"""The manual's links lead somewhere, and its examples print what it shows."""

import os
import re
import shutil
import time
from contextlib import ExitStack

import pytest

from support import INQUEST, PATIENCE, ROOT, execute, inquest, started

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
CONSOLE = re.compile(r"^```console\n(.*?)^```", re.M | re.S)
# What differs between runs and compilers, and the numbers with which a report is annotated.
INCIDENTAL = re.compile(r"pid \d+|after [\d.]+ m?s|… \d+ frames?|0x[0-9a-f]{6,}|[①-⑳]")


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


def links(page):
    """The file and the anchor of each link within the project."""
    for link in re.findall(r"\]\((?!https?:)([^)]*)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def test_links_and_anchors_resolve():
    broken = [f"{page.name}: {target.name}#{anchor}"
              for page in PAGES for target, anchor in links(page)
              if not target.exists() or anchor and anchor not in anchors(target)]
    assert broken == []


def test_the_readme_links_to_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {target for target, _ in links(readme)} == {readme}


def test_pages_that_the_code_names_exist():
    found = execute(["grep", "-rIoh", "--exclude-dir=logs", r"\bdocs/[a-z-]*\.md", "src", "tests",
                     "tools", "bench", "debian", "systemd", "examples"], cwd=ROOT).stdout.split()
    assert found and [name for name in found if not (ROOT / name).exists()] == []


def test_the_options_in_the_manual_exist():
    commands = re.findall(r"^  ([a-z-]+)  ", inquest("--help").stdout, re.M)
    helps = {command: inquest(command, "--help").stdout for command in commands}
    uses = [(command, option) for page in PAGES for command, rest in
            re.findall(rf"inquest ({'|'.join(commands)})\b(.*?)(?= -- |[`|#\n])", page.read_text())
            for option in re.findall(r"--[a-z0-9-]+", rest) if option != "--help"]
    assert uses and [use for use in uses if not re.search(rf"{use[1]}\s", helps[use[0]])] == []


def as_shown(shown, output):
    """Whether the output is what the manual shows, where a line of `...` stands for any lines."""
    def words(text):
        return " ".join(INCIDENTAL.sub("", text).split())

    parts = re.split(r"^\.\.\.$", shown, flags=re.M)
    return re.fullmatch(".*".join(re.escape(words(part)) for part in parts), words(output))


def test_the_readme_opens_with_what_the_demo_prints():
    shown = re.search(r"^```\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.S)[1]
    demo = execute([ROOT / "tools" / "demo", "python-symbol-clash"],
                   env={"INQUEST": str(INQUEST), "PYTHON": "/usr/bin/python3"})
    assert as_shown(shown, demo.stdout), demo.stdout + demo.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if CONSOLE.search(page.read_text())],
                         ids=lambda page: page.stem)
def test_console_blocks(page, tmp_path):
    folder = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = {**os.environ, "PATH": f"{INQUEST.parent}:/usr/bin:/bin"}
    steps = re.split(r"^\$ ", "".join(CONSOLE.findall(page.read_text())), flags=re.M)[1:]

    def run(command):
        result = execute(["sh", "-c", f"exec env {command}"], cwd=folder, env=environment)
        return result.stdout + result.stderr

    with ExitStack() as jobs:
        for step in steps:
            command, _, shown = step.partition("\n")
            if command.endswith(" &"):
                job = jobs.enter_context(started(command.split()[:-1], cwd=folder, env=environment))
                output = job.stdout.readline()
            elif "$!" in command:
                # The job has printed its line, but may need a moment more to get stuck.
                command, deadline = command.replace("$!", str(job.pid)), time.time() + PATIENCE / 4
                while not as_shown(shown, output := run(command)) and time.time() < deadline:
                    pass
            else:
                output = run(command)
            assert as_shown(shown, output), f"$ {command}\n{output}"
