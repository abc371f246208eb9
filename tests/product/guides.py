"""Runs the commands that the docs show. As a program, it rewrites their outputs.

Each page starts in a folder as `make demo` leaves it, and its blocks run in order:

- In a `console` block, a line that starts with `$ ` is a command, and the lines below it are its
  output. A command with no lines below it is run, and its output is not shown. One that fails must
  be followed by `echo $?`.
- In a `pycon` block, a statement starts with `>>> `, and what Python prints stands below it.
- A block whose first line is a file's name in a comment, as in `# leadline.yaml`, is written to
  that file.
- `leadline serve &` serves the catalog until the page ends, and `NAME=...` sets a variable.
"""

import contextlib
import io
import os
import re
import runpy
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from unittest import mock

import uvicorn

from demo.company import generate
from leadline import LeadlineError, Workspace
from leadline.cli import terminal
from leadline.cli.main import main
from leadline.web.app import create_app
from leadline.workspace.authenticator import Authenticator

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
GUIDES = [page for page in PAGES if re.search("```(console|pycon)", page.read_text())]

_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_FILE = re.compile(r"# ([\w-]+\.\w+)\n")
_STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_STATEMENT = re.compile(r"^(>>> .*\n(?:\.\.\. .*\n)*)((?:(?!>>> ).*\n)*)", re.MULTILINE)
_VARYING = re.compile(
    r"""\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?  # the time of day
    | [\d.]+\ ?(s|seconds?|[kM]i?B)\b         # durations and sizes
    | \b[0-9a-f]{10,}\b                       # masks and ids, which depend on the key
    """,
    re.VERBOSE,
)
_PROGRESS = "(progress)"
_ASSIGNMENT = re.compile(r"([A-Z]+)=(?:\$\((.*)\)|(.*))")
_ADDRESS = "127.0.0.1:8420"


class Clone:
    """A folder with the scanned demo company, in which commands are typed."""

    def __init__(self, parent):
        self.folder, self._saved = parent.resolve() / "leadline", parent / "saved"
        self._status, self._address = 0, _ADDRESS
        self._environment = {"XDG_CONFIG_HOME": str(self.folder / ".config"), "LOGNAME": "ana"}
        self._environment["no_proxy"] = "127.0.0.1"
        generate(self.folder / "build/demo")
        shutil.copytree(ROOT / "demo", self.folder / "demo")
        self.type("leadline scan build/demo/shop.db build/demo/office")
        assert self._status == 0
        shutil.copytree(self.folder, self._saved)

    def replay(self, page):
        """The page's text, with the outputs that its commands give now."""
        shutil.rmtree(self.folder)
        shutil.copytree(self._saved, self.folder)
        self._status, self._variables = 0, {}
        with contextlib.ExitStack() as self._until_the_end:
            return _BLOCK.sub(self._replay_block, page.read_text())

    def _replay_block(self, block):
        language, body = block.groups()
        if language == "console":
            body = _STEP.sub(self._replay_step, body)
            assert self._status == 0, f"The last command failed:\n{body}"
        elif language == "pycon":
            body = _STATEMENT.sub(self._replay_statement, body)
        elif file := _FILE.match(body):
            (self.folder / file[1]).write_text(body)
        return f"```{language}\n{body}```"

    def _replay_step(self, step):
        command, shown = step.groups()
        if command == "echo $?":
            printed, self._status = f"{self._status}\n", 0
        else:
            assert self._status == 0, f"The command before `{command}` failed:\n{self._printed}"
            printed = self._printed = self.type(command)
        is_kept = not shown and not self._status
        return (
            step[0] if is_kept or _steady(shown) == _steady(printed) else f"$ {command}\n{printed}"
        )

    def _replay_statement(self, step):
        source = "".join(line[len(">>> ") :] for line in step[1].splitlines(keepends=True))
        with self._as_its_user(), contextlib.redirect_stdout(io.StringIO()) as screen:
            try:
                exec(compile(source, "<guide>", "single"), self._variables)
            except LeadlineError as error:
                print(f"Traceback (most recent call last):\n{type(error).__name__}: {error}")
        return step[1] + screen.getvalue()

    @contextlib.contextmanager
    def _as_its_user(self):
        with contextlib.chdir(self.folder), mock.patch.dict(os.environ, self._environment):
            yield

    def type(self, command):
        """What a terminal shows of a command, apart from its progress bar."""
        if assignment := _ASSIGNMENT.fullmatch(command):
            name, inner, text = assignment.groups()
            value = self.type(inner).strip() if inner else text
            self._environment[name] = value.replace(_ADDRESS, self._address)
            return ""
        program, _, filters = command.partition(" | ")
        with self._as_its_user():
            if program == "leadline serve &":
                self._address, printed = self._until_the_end.enter_context(_served()), ""
            elif program.startswith(("leadline ", "python ")):
                self._status, printed = _in_process(shlex.split(program))
            else:
                self._status, printed = _in_shell(program)
            if filters:
                printed = _in_shell(filters, printed)[1]
        printed = printed.replace(str(self.folder), "/home/ana/leadline").strip("\n")
        return f"{printed}\n" if printed else ""


@contextlib.contextmanager
def _served():
    """Yields its address. The usual port may be taken."""
    app = create_app(Authenticator(Workspace()))
    server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def _in_process(words):
    """Saves a start of Python, and keeps the tests' guard against the network."""
    screen, status = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), 0
    with (
        contextlib.redirect_stdout(screen),
        contextlib.redirect_stderr(screen),
        mock.patch.object(terminal, "_log_line", lambda _: _PROGRESS),
        mock.patch.object(sys, "argv", words if words[0] == "leadline" else words[1:]),
    ):
        try:
            main() if words[0] == "leadline" else runpy.run_path(words[1], run_name="__main__")
        except SystemExit as stopped:
            status = stopped.code or 0
    return status, screen.buffer.getvalue().decode().replace(f"{_PROGRESS}\n", "")


def _in_shell(command, given=""):
    done = subprocess.run(["sh", "-c", command], input=given, capture_output=True, text=True)
    return done.returncode, (done.stdout + done.stderr).replace("\ufeff", "")


def _steady(output):
    return _VARYING.sub("", output).split()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        clone = Clone(Path(scratch))
        for guide in [Path(name).resolve() for name in sys.argv[1:]] or GUIDES:
            guide.write_text(clone.replay(guide))
