"""Writes to the terminal. Users' text stays text: no markup, and no control characters."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import zip_longest

import typer
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from leadline.cli.places import grouped
from leadline.model.encoding import indented
from leadline.model.errors import LeadlineError
from leadline.model.runs import Progress

_GAP = "  "
_NARROWEST = 6
_PIPED_WIDTH = 10_000
"""So that a row stays one line, for `grep` and for logs."""


def printable(value: object, keep: str = "") -> str:
    if (text := str(value)).isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else repr(c)[1:-1] for c in text)


def console(stderr: bool = False) -> Console:
    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, highlight=False, width=_PIPED_WIDTH if piped else None)


def say(line: str = "", style: str = "", stderr: bool = False) -> None:
    console(stderr).print(Text(printable(line), style), soft_wrap=True)


def heading(title: str) -> None:
    say()
    say(title, "bold")


def table(
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    if_empty: str = "",
    sparse: bool = False,
) -> None:
    """Whole numbers are grouped and set to the right, and None is blank.

    A `sparse` table leaves out the columns that are blank in every row. Rich's own tables take
    half a millisecond a row, and drop the columns that do not fit.
    """
    rows, out = list(grouped(rows)), console()
    if if_empty and not rows:
        say(if_empty)
        return
    columns = [
        _Column(list(map(_cell, cells)), any(type(cell) is int for cell in cells))
        for cells in zip(headers, *rows, strict=True)
        if not sparse or any(cell not in (None, "") for cell in cells[1:])
    ]
    _fit(columns, out.width)

    def lines(row: int) -> Iterator[str]:
        for parts in zip_longest(*(each.wrapped(row, out) for each in columns), fillvalue=""):
            yield "".join(map(_Column.padded, columns, parts)).rstrip()

    out.print(Text("\n".join(lines(0)), "dim"), soft_wrap=True)
    sys.stdout.writelines(f"{line}\n" for row in range(len(rows)) for line in lines(row + 1))


def table_or_records(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Where a row is wider than the terminal, each of its cells gets a line."""
    widths = (_Column(list(map(_cell, cells))).width for cells in zip(headers, *rows, strict=True))
    if not rows or sum(len(_GAP) + width for width in widths) <= console().width:
        table(headers, rows)
        return
    for number, row in enumerate(rows, 1):
        table((f"Row {number:,}", ""), zip(headers, row, strict=True))


def confirm(question: str, yes: bool) -> None:
    with suppress(typer.Abort):  # There is nobody to ask.
        if yes or typer.confirm(printable(question), err=True):
            return
    say("Nothing was changed. To go ahead without the question, add --yes.", stderr=True)
    raise typer.Exit(LeadlineError.exit_status)


def print_json(document: object) -> None:
    sys.stdout.buffer.write(indented(document))


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """A live bar on a terminal, and a line for each activity in a log."""
    if not sys.stderr.isatty():
        yield lambda progress: print(_log_line(progress), file=sys.stderr)
        return
    from rich import progress as bars
    from rich.table import Column

    rest_of_line = Column(ratio=1, no_wrap=True)  # A long name must not squeeze the bar.
    text = bars.TextColumn("{task.description}", markup=False, table_column=rest_of_line)
    columns = (bars.SpinnerColumn(), bars.BarColumn(20), bars.TimeElapsedColumn(), text)
    with bars.Progress(*columns, console=console(stderr=True), transient=True, expand=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda p: bar.update(task, description=_status(p), completed=p.done, total=p.total)


class _Column:
    def __init__(self, texts: list[str], is_count: bool = False) -> None:
        """The first of the `texts` is its header."""
        self._texts, self._is_count = texts, is_count
        self.width = max(map(cell_len, texts))
        self.least = self.width if is_count else max([_NARROWEST, *map(cell_len, texts[0].split())])

    def wrapped(self, row: int, out: Console) -> list[str]:
        if cell_len(text := self._texts[row]) <= self.width:
            return [text]
        indent = _GAP * text.startswith(_GAP)
        lines = Text(text.removeprefix(indent)).wrap(out, self.width - len(indent), overflow="fold")
        return [indent + line.plain.rstrip() for line in lines]

    def padded(self, text: str) -> str:
        padding = " " * (self.width - cell_len(text))
        return _GAP + (padding + text if self._is_count else text + padding)


def _fit(columns: Sequence[_Column], width: int) -> None:
    """The widest columns give way first.

    The first column names the row, and a name that is cut in two cannot be copied. So it stays
    whole unless it takes over half the width.
    """
    (first, *others), room = columns, width - len(_GAP) * len(columns)
    if first.width <= min(width // 2, room - sum(min(c.width, c.least) for c in others)):
        first.least = first.width

    def capped(most: int) -> list[int]:
        return [min(each.width, max(each.least, most)) for each in columns]

    fitting = (widths for widths in map(capped, range(room, 0, -1)) if sum(widths) <= room)
    for column, fitted in zip(columns, next(fitting, capped(0)), strict=True):
        column.width = fitted


def _log_line(progress: Progress) -> str:
    place = f"[{progress.done:,}/{progress.total:,}] " if progress.done and progress.total else ""
    return place + printable(progress.activity)


def _status(progress: Progress) -> str:
    found = (f"{count:,} {label}" for label, count in progress.counts.items() if count)
    return printable(" · ".join([progress.activity, *found]))


def _cell(value: object) -> str:
    if value is None:
        return ""
    return f"{value:,}" if type(value) is int else printable(value)
