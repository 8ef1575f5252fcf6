"""The command line: help, bad usage, man pages, completions and installing."""

import re

import pytest

from support import INQUEST, ROOT, execute, inquest

COMMANDS = ["run", "attach", "handle-core", "explain", "group", "symbolize", "send", "schema",
            "manual", "completion"]


def test_version():
    version = re.search(r"\((.*?)\)", (ROOT / "debian" / "changelog").read_text())[1]
    assert inquest("--version").stdout == f"inquest {version}\n"


def test_overview_lists_every_command():
    listed = re.findall(r"^  ([a-z-]+)  ", inquest("--help").stdout, re.MULTILINE)
    assert listed == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_help_and_man_page_have_the_same_options(command):
    text = inquest(command, "--help").stdout
    assert text == inquest("help", command).stdout
    assert re.search(rf"Examples:\n.*inquest {command}", text)

    page = execute(["man", "--warnings", "-l", "-"], input=inquest("manual", command).stdout,
                   env={"MANWIDTH": "200", "LC_ALL": "C.UTF-8"})
    assert page.stderr == ""
    for option in re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE):
        assert option in page.stdout


@pytest.mark.parametrize("arguments, status, words", [
    ([], 2, "which command"),
    (["explian"], 2, "no command 'explian'"),
    (["explain", "--colour", "x"], 2, "no option --colour"),
    (["explain", "--format"], 2, "--format needs a value"),
    (["explain", "--format=yaml", "x"], 2, "one of text, json, markdown, html, not 'yaml'"),
    (["explain", "--full=yes", "x"], 2, "--full takes no value"),
    (["handle-core"], 2, "takes one process id"),
    (["handle-core", "--jobs=0", "1"], 2, "--jobs needs"),
    (["handle-core", "--stored=root:root", "1"], 2, "--stored needs numbers"),
    (["handle-core", "--stored=4294967295:0", "1"], 2, "--stored needs numbers"),
    (["run", "--timeout=soon", "true"], 125, "a duration such as"),
])
def test_bad_usage_gets_one_line(arguments, status, words):
    result = inquest(*arguments)
    assert (result.returncode, result.stdout) == (status, "")
    assert words in result.stderr and result.stderr.count("\n") == 1


def test_a_bad_variable_is_named():
    assert "INQUEST_FORMAT needs" in inquest("explain", "x", env={"INQUEST_FORMAT": "yaml"}).stderr


def offered_by_bash(words):
    return execute(["bash", "-c", f"""{inquest("completion", "bash").stdout}
        COMP_WORDS=(inquest {" ".join(words)}) COMP_CWORD={len(words)}
        _inquest inquest "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """],
                   cwd=ROOT).stdout.split()


def test_bash_completes_a_value_after_an_equals_sign():
    assert offered_by_bash(["explain", "--format", "=", "m"]) == ["markdown"]


@pytest.mark.parametrize("words, offered", [
    (["ex"], ["explain"]),
    (["run", "--time"], ["--timeout"]),
    (["explain", "--format", "m"], ["markdown"]),
    (["explain", "RE"], ["README.md"]),
    (["symbolize", "-e", "RE"], ["README.md"]),
    (["attach", "-o", "RE"], ["README.md"]),
])
def test_completions(words, offered, tmp_path):
    line = " ".join(["inquest", *words])
    assert offered_by_bash(words) == offered

    script = inquest("completion", "fish").stdout
    fish = execute(["fish", "--no-config", "-c", f"{script}\ncomplete -C '{line}'"], cwd=ROOT,
                   env={"HOME": str(tmp_path), "PATH": f"{INQUEST.parent}:/usr/bin:/bin"})
    # Since version 4, fish goes on with words that have the same letters somewhere in them.
    assert [row.split("\t")[0] for row in fish.stdout.splitlines()
            if row.startswith(words[-1])] == offered


@pytest.mark.parametrize("keys, line", [
    (r"exp\t--form\tmark\t", "explain --format=markdown"),
    (r"symb\t-e _inq\t", "symbolize -e _inquest"),
])
def test_zsh_completes_on_a_terminal(tmp_path, keys, line):
    (tmp_path / "_inquest").write_text(inquest("completion", "zsh").stdout)
    result = execute(["zsh", "-f", "-c", """
        zmodload zsh/zpty
        zpty shell zsh -f -i
        zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D'
        zpty -w shell 'inquest() { print -r "got:$*:"end }'
        zpty -w shell "inquest ${(g::)1}"
        zpty -r shell line '*got:*:end*' && print -r $line""", "zsh", keys], cwd=tmp_path)
    assert f"got:{line}:end" in result.stdout


def test_install_and_uninstall(tmp_path):
    def installed():
        return {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}

    tool, environment = ROOT / "tools" / "install-files", {"INQUEST": str(INQUEST)}
    assert execute([tool, "install", tmp_path], env=environment).returncode == 0
    assert installed() >= {"bin/inquest", "share/man/man1/inquest.1",
                           "share/man/man1/inquest-run.1", "share/zsh/site-functions/_inquest"}
    assert execute([tmp_path / "bin" / "inquest", "--version"], cwd="/").returncode == 0
    assert execute([tool, "uninstall", tmp_path]).returncode == 0
    assert installed() == set()
