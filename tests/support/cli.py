import json
import sys
from dataclasses import dataclass
from functools import cache

import pytest
import typer.main

from leadline.cli.main import main

COMMAND = [sys.executable, "-m", "leadline"]
"""For tests that need a process of its own, to kill it or to run two."""
_built_once = cache(typer.main.get_command)


@dataclass
class Cli:
    """Runs the command in this process, which spares each test the imports."""

    monkeypatch: pytest.MonkeyPatch
    capfd: pytest.CaptureFixture

    def __call__(self, *arguments, status=0):
        """Returns what was printed, as `.out` and `.err`."""
        self.capfd.readouterr()
        self.monkeypatch.setattr(sys, "argv", ["leadline", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = self.capfd.readouterr()
        assert (stopped.value.code or 0) == status, printed.out + printed.err
        return printed

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, status=status).out)


@pytest.fixture
def cli(monkeypatch, capfd):
    monkeypatch.setattr(typer.main, "get_command", _built_once)
    return Cli(monkeypatch, capfd)
