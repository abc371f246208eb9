"""Writes to the terminal. Users' text stays text: no markup, and no control characters."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import zip_longest

import msgspec
import typer
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from leadline.cli.places import grouped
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


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Whole numbers are grouped and set to the right, and None is blank.

    Rich's own tables take half a millisecond a row, and drop the columns that do not fit.
    """
    rows, out = list(grouped(rows)), console()
    are_counts = [any(type(row[n]) is int for row in rows) for n in range(len(headers))]
    texts = [list(map(_cell, row)) for row in (headers, *rows)]
    needed = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    widths = _fitted(needed, out.width)

    def lines(row: Sequence[str]) -> Iterator[str]:
        cells = (_wrapped(text, width, out) for text, width in zip(row, widths, strict=True))
        for parts in zip_longest(*cells, fillvalue=""):
            yield "".join(map(_padded, parts, widths, are_counts)).rstrip()

    out.print(Text("\n".join(lines(texts[0])), "dim"), soft_wrap=True)
    sys.stdout.writelines(f"{line}\n" for row in texts[1:] for line in lines(row))


def confirm(question: str, yes: bool) -> None:
    with suppress(typer.Abort):  # There is nobody to ask.
        if yes or typer.confirm(printable(question), err=True):
            return
    say("Nothing was changed. To go ahead without the question, add --yes.", stderr=True)
    raise typer.Exit(LeadlineError.exit_status)


def print_json(document: object) -> None:
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(document)) + b"\n")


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


def _fitted(needed: Sequence[int], width: int) -> list[int]:
    """The widest columns give way first.

    The first column names the row, and a name that is cut in two cannot be copied. So it stays
    whole unless it takes over half the width.
    """
    (first, *others), room = needed, width - len(_GAP) * len(needed)
    names_fit = first <= min(width // 2, room - sum(min(each, _NARROWEST) for each in others))

    def capped(most: int) -> list[int]:
        return [first if names_fit else min(first, most), *(min(each, most) for each in others)]

    caps = range(min(max(needed), room), _NARROWEST, -1)
    return next((widths for widths in map(capped, caps) if sum(widths) <= room), capped(_NARROWEST))


def _wrapped(text: str, width: int, out: Console) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    return [line.plain.rstrip() for line in Text(text).wrap(out, width, overflow="fold")]


def _padded(text: str, width: int, is_count: bool) -> str:
    padding = " " * (width - cell_len(text))
    return _GAP + (padding + text if is_count else text + padding)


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
