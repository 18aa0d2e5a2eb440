"""Follows each walk-through, and compares what it quotes with what is printed.

In a quotation `...` stands for any text, and lines may be broken anywhere. A block of TOML is added to the
settings file. The steps in a browser are followed by docs/images/retake.py.
"""

import doctest
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from manual import DOCS, blocks
from servers import Server, eventually, free_port

from daemon.settings.sections import PORT

SETTINGS = Path("queuewatch.toml")


def steps(session):
    """Return each command of a terminal session with the output that is quoted below it."""
    return [step.partition("\n")[::2] for step in f"\n{session}".split("\n$ ")[1:]]


def matches(quoted, printed):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return not quoted or doctest.OutputChecker().check_output(quoted, printed, flags)


@pytest.fixture
def type_in(queuewatch, start_server, program, tmp_path, monkeypatch):
    """Runs a command as the reader would, but with the service on a free port. Returns its output."""
    port = free_port()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def serve(words):
        SETTINGS.write_text(SETTINGS.read_text().replace(f":{PORT}", f":{port}"))
        start_server(Server([sys.executable, "-m", "daemon", *words], port, tmp_path / "log", "/-/ready"))

    def in_a_shell(command, quoted):
        """The service works in the background, so a command is repeated until it shows what is quoted."""
        results = []

        def attempt():
            results.append(subprocess.run(command, shell=True, capture_output=True, text=True))
            return matches(quoted, results[-1].stdout)

        with suppress(AssertionError):
            eventually(attempt, within_s=180)
        assert results[-1].returncode == 0, results[-1]
        return results[-1].stdout

    def run(command, quoted):
        name, *words = shlex.split(command)
        if name == "cd":
            monkeypatch.chdir(*words)
        elif name != "queuewatch":
            program(name)
            return in_a_shell(command.replace(f":{PORT}", f":{port}"), quoted)
        elif words[0] == "serve":
            serve(words)
        else:
            said = queuewatch(*words)
            assert said.status == 0, f"{command}\n{said.err}"
            return said.out
        return ""

    return run


@pytest.mark.parametrize("page", ["planner.md", "engineer.md", "admin.md"])
def test_a_walk_through_prints_what_it_quotes(page, type_in):
    compared = 0
    for language, text in blocks(DOCS / page):
        if language == "toml":
            SETTINGS.write_text(f"{SETTINGS.read_text()}\n{text}")
        for command, quoted in steps(text) if language == "console" else ():
            printed = type_in(command, quoted)
            assert matches(quoted, printed), f"{command}\nis quoted as\n{quoted}\nbut prints\n{printed}"
            compared += bool(quoted)
    assert compared
