"""Shows what was found of a person, the plan of their erasure, and its receipt."""

from collections.abc import Iterator, Sequence

from leadline.cli.places import place
from leadline.cli.terminal import heading, say, table
from leadline.model.people import (
    ErasedTable,
    ErasurePlan,
    PersonMatch,
    PersonReport,
    Receipt,
    SearchGap,
)
from leadline.model.wording import counted, some, when

_MOST_SHOWN = 50


def report(found: PersonReport) -> None:
    _matches(found)
    if own := [each for each in found.datasets if each.rows]:
        heading("Their rows")
        table(
            ("Dataset", "Rows", "Reached"),
            ((place(d.id), d.rows, "; ".join(d.reached)) for d in own),
        )
    if named := [each for each in found.datasets if each.mentions]:
        heading("Mentions of them")
        table(
            ("Dataset", "Mentions", "In"),
            ((place(d.id), d.mentions, some(d.places, 8)) for d in named),
        )
    if found.references:
        heading("Linked to them, and not theirs")
        rows = ((place(r.dataset), r.rows, ", ".join(r.columns), r.why) for r in found.references)
        table(("Dataset", "Rows", "By", "Because"), rows)
    _gaps(found.not_searched)


def _matches(found: PersonReport) -> None:
    if found.people > 1:
        say(f"{found.people:,} people match. Add --pick LABEL for the one you mean.")
    else:
        say("One person matches." if found.people else "No row is of such a person.")
    for title, are_shown in (("", True), ("Others with the same name or number", False)):
        shown = [m for m in found.matches if (m.is_chosen or found.people > 1) is are_shown]
        if shown and title:
            heading(title)
        if shown:
            table(("Label", "Dataset", "Row"), (r for m in shown[:_MOST_SHOWN] for r in _rows(m)))
        if len(shown) > _MOST_SHOWN:
            say(f"  and {len(shown) - _MOST_SHOWN:,} more. Add a second value, or --json.")
    for doubt in dict.fromkeys(filter(None, (match.doubt for match in found.matches))):
        say(f"{doubt} To export or erase, confirm the match with --pick.", "yellow")


def _rows(match: PersonMatch) -> Iterator[tuple[object, ...]]:
    for dataset, details in {match.dataset: match.details, **match.details_elsewhere}.items():
        label = match.label if dataset == match.dataset else ""
        yield label, place(dataset), ", ".join(f"{name} {text}" for name, text in details.items())


def plan(planned: ErasurePlan) -> None:
    report(planned.found)
    heading("To erase from the lake")
    _tables(planned.tables)
    say("The old versions of each table that may have held them are deleted too.")


def receipt(given: Receipt, planned: ErasurePlan | None = None) -> None:
    """It does not repeat what a plan has just shown."""
    heading(f"Receipt {given.id}: {given.status}")
    say(f"Started {when(given.started_at)} by {given.by}.")
    if planned and set(planned.tables) == set(given.tables):
        say("The tables were changed as planned.")
    else:
        _tables(given.tables)
    if given.finished_at:
        searched = (
            f"{counted(given.tables_searched, 'table')} and {counted(given.files_searched, 'file')}"
        )
        outcome = "found this:" if given.remains else "found no trace."
        say(f"Finished {when(given.finished_at)}. A new search of {searched} {outcome}")
    for each in given.remains:
        say(f"  {each}", "red")
    if given.lifted_at:
        say(f"Lifted {when(given.lifted_at)} by {given.lifted_by}.")
    if not planned:
        _gaps(given.not_searched)


def receipts(listed: Sequence[Receipt]) -> None:
    if not listed:
        say("Nobody was erased from this lake.")
        return
    rows = (
        (r.id, r.status, when(r.started_at), r.by, sum(t.rows for t in r.tables)) for r in listed
    )
    table(("Receipt", "Status", "Started", "By", "Rows"), rows)


def statements(planned: ErasurePlan) -> None:
    for source, sql in planned.statements.items():
        heading(f"-- For the DBA of {source}, in this order and in one transaction")
        for statement in sql:
            say(statement)
    if planned.by_hand:
        heading(f"-- To change by hand: {some(planned.by_hand, _MOST_SHOWN)}")


def _tables(tables: Sequence[ErasedTable]) -> None:
    if tables:
        rows = ((place(t.table), t.rows, t.history_rows, t.blanked_rows) for t in tables)
        table(("Table", "Rows", "In its history", "Rows blanked"), rows)
    else:
        say("No table holds them now. Loads keep them out.")


def _gaps(gaps: Sequence[SearchGap]) -> None:
    if gaps:
        heading("Not searched, or not followed")
        table(("Dataset", "Why"), ((place(gap.dataset), gap.reason) for gap in gaps))
