"""Renders plans, loads, tables and query results."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest
from textwrap import shorten

import pyarrow as pa

from leadline.cli import terminal
from leadline.cli.places import place
from leadline.model.loads import (
    Discrepancy,
    LeftOut,
    LoadRecord,
    LoadResult,
    Recrawled,
    Segment,
    TableStatus,
    Verification,
)
from leadline.model.wording import some, when

ROWS_SHOWN = 1000
FEW_TABLES = 3
"""The plans of this many are told in full."""
_TABLES_SHOWN = 20
_FILES_SHOWN = 50
_EXAMPLES = 2
_DETAILS_WIDTH = 40


def plan(result: LoadResult, stderr: bool = False) -> None:
    terminal.say(f"{result.dataset} -> {result.table} ({result.mode})", "bold", stderr)
    for reason in result.reasons:
        terminal.say(f"  {reason}", stderr=stderr)


def plans(found: Sequence[LoadResult], verbose: bool, stderr: bool = False) -> None:
    """Each table's plan, or for many tables a line for each kind of reason."""
    planned = [result for result in found if result.table and result.mode]
    if verbose or len(planned) <= FEW_TABLES:
        for result in planned:
            plan(result, stderr)
        return
    modes = Counter(result.mode for result in planned).most_common()
    by_mode = ", ".join(f"{count:,} {mode}" for mode, count in modes)
    terminal.say(f"Plan for {len(planned):,} tables: {by_mode}", "bold", stderr)
    tables_by_topic = defaultdict(list)
    for result in planned:
        for reason in (each for each in result.reasons if each not in result.notes):
            topic, _, details = reason.removesuffix(".").partition(": ")
            named = f"{result.name} ({shorten(details, _DETAILS_WIDTH, placeholder=' ...')})"
            tables_by_topic[topic].append(named if details else result.name)
    for topic, tables in sorted(tables_by_topic.items()):
        terminal.say(f"  {topic}: {some(tables, _EXAMPLES)}.", stderr=stderr)
    hint = "--dry-run --verbose gives each table's plan, with the reason for each mask."
    terminal.say(hint, "dim", stderr)


def results(found: Sequence[LoadResult], verbose: bool) -> None:
    _figures([r for r in found if r.table and r.mode and r.rows is not None], verbose)
    planned = sum(result.mode is not None for result in found)
    tables_by_note = defaultdict(list)
    for result in found:
        if result.segments:
            segments(result.segments)
        for note in result.notes:
            tables_by_note[note].append(result.table or result.dataset)
    for note, tables in tables_by_note.items():
        is_general = len(tables) >= planned
        terminal.say(f"{some(tables, 3 if is_general else len(tables))}: {note}")


def _figures(done: Sequence[LoadResult], verbose: bool) -> None:
    """Of many tables, those that changed most."""
    shown = done
    if len(done) > _TABLES_SHOWN and not verbose:
        shown = nlargest(
            _TABLES_SHOWN, done, lambda r: (r.rows_written or 0) + (r.rows_deleted or 0)
        )
    rows = [
        (place(r.table or ""), r.mode, r.rows_read, r.rows_written, r.rows_deleted, r.rows)
        for r in shown
    ]
    if rows:
        terminal.table(("Table", "Mode", "Read", "Written", "Deleted", "Rows"), rows)
    if more := len(done) - len(shown):
        terminal.say(f"  and {more:,} more, which `leadline lake loads LAKE` lists", "dim")


def loads(found: Sequence[LoadRecord]) -> None:
    def line(r: LoadRecord) -> tuple[object, ...]:
        figures = (r.rows_read, r.rows_written, r.rows_deleted, r.rows, r.source_rows)
        notes = " ".join(filter(None, (r.error, *r.notes)))
        return place(r.table), when(r.started_at), "failed" if r.error else r.mode, *figures, notes

    headers = ("Table", "Started", "Mode", "Read", "Written", "Deleted", "Rows", "Source", "Notes")
    terminal.table(headers, map(line, found), "No load is on record.", sparse=True)


def verifications(found: Sequence[Verification]) -> None:
    def line(v: Verification) -> tuple[object, ...]:
        if v.error:
            return place(v.table), "not compared", *[None] * 6
        figures = (v.rows, v.source_rows, v.missing, v.extra, v.different, v.deleted)
        return place(v.table), "equal" if v.equal else "differs", *figures

    headers = ("Table", "Result", "Rows", "Source", "Missing", "Extra", "Different", "Deleted")
    terminal.table(headers, map(line, found))
    for each in found:
        key = ", ".join(f"mask of {c}" if c in each.concealed else c for c in each.key)
        for how in Discrepancy:
            if named := [_spelt(k.values) for k in each.keys if k.how is how]:
                more = ", ..." * (getattr(each, how) > len(named))
                terminal.say(f"{each.table}: {how} ({key}): {', '.join(named)}{more}")
        for note in each.notes:
            terminal.say(f"{each.table}: {note}")


def _spelt(key: Sequence[object]) -> str:
    values = ", ".join("null" if value is None else repr(value) for value in key)
    return values if len(key) == 1 else f"({values})"


def left_out(found: Sequence[LeftOut]) -> None:
    for reason in dict.fromkeys(each.reason for each in found):
        names = [each.dataset for each in found if each.reason == reason]
        terminal.say(f"Left out: {some(names, _FILES_SHOWN)}. {reason}", "yellow", stderr=True)


def segments(found: Sequence[Segment]) -> None:
    lines = ((each.number, each.label, each.status, each.rows, each.error) for each in found)
    terminal.table(("Segment", "Holds", "Status", "Rows", ""), lines, "The table has no segments.")


def statuses(found: Sequence[TableStatus]) -> None:
    def line(each: TableStatus) -> tuple[object, ...]:
        loaded = when(each.loaded_at) if each.loaded_at else "never"
        layout, masked = " / ".join(each.partitions), ", ".join(each.masked)
        facts = (each.format, each.rows, each.files, loaded, each.mode, layout, masked)
        return place(each.table), *facts

    headers = ("Table", "Format", "Rows", "Files", "Loaded", "Mode", "Partitions", "Masked")
    terminal.table(headers, map(line, found), sparse=True)


def recrawled(found: Sequence[Recrawled]) -> None:
    for each in found:
        changes = {"added": each.added, "removed": each.removed, "retyped": each.retyped}
        told = "; ".join(f"{how} {', '.join(names)}" for how, names in changes.items() if names)
        state = each.error or ("new" if each.is_new else told or "unchanged")
        terminal.say(f"{each.dataset}: {state}")


def rows(answer: pa.Table, json: bool) -> None:
    from leadline.workspace.query_results import json_rows

    if json:
        terminal.print_json(json_rows(answer))
        return
    shown = json_rows(answer.slice(0, ROWS_SHOWN))
    cells = [[None if value is None else str(value) for value in row.values()] for row in shown]
    terminal.table_or_records(answer.column_names, cells)
    if len(answer) > ROWS_SHOWN:
        terminal.say(f"These are the first {ROWS_SHOWN:,} rows. --json prints all.", stderr=True)
