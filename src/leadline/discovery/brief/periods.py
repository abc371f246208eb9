"""The time that a table's rows cover, and when it was last written to."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

from leadline.discovery.brief.tables import BriefedTable, is_bookkeeping, says
from leadline.model import vocabulary
from leadline.model.brief import Period
from leadline.model.datasets import ColumnType
from leadline.model.irregular import is_placeholder
from leadline.model.profiles import Scalar, ValueSummary

RECENT = timedelta(days=90)
_TIMES = frozenset(("date", "time", "timestamp", "day", "at", "ts", "dt", "datum", "fecha"))
_GLUED_TIMES = ("date", "time")
_UPDATED = vocabulary.UPDATED | {"tms", "modif", "last"}
_SECONDS = range(400_000_000, 4_000_000_000)
"""Since 1970: from 1982 to 2096."""


def dates_of_events(table: BriefedTable) -> list[str]:
    """The columns that say when what a row records took place."""
    return [
        column
        for column in table.names
        if table.type_of(column).has_date and table.filled(column) > 0.5
        if not (is_bookkeeping(column) or says(column, vocabulary.VALIDITY | _UPDATED))
        if not table.report.is_sensitive(column)
    ]


def period_of(table: BriefedTable, is_event: bool) -> Period | None:
    """By when an event took place, or when another row was made.

    A date of change serves only for events that have no other, since these soon stop changing.
    """

    def merit(period: Period) -> tuple[bool, ...]:
        column = period.column
        is_made = says(column, vocabulary.INSERTED)
        is_varied, is_filled = period.first != period.last, table.filled(column) > 0.5
        return is_filled, is_varied, is_made != is_event

    periods = list(_periods(table))
    telling = [each for each in periods if not says(each.column, _UPDATED)]
    return max(telling or periods * is_event, key=merit, default=None)


def last_written(table: BriefedTable, scanned: date) -> str | None:
    """By the dates on which rows were made or changed, else by those of its events.

    A column that reaches into the future holds plans, so it does not tell.
    """
    tomorrow = (scanned + timedelta(days=1)).isoformat()
    past = [each for each in _periods(table) if each.last <= tomorrow]
    stamps = [each for each in past if is_bookkeeping(each.column) or says(each.column, _UPDATED)]
    event = None if stamps else period_of(table, is_event=True)
    events = [each for each in past if each == event]
    return max((each.last for each in stamps or events or past), default=None)


def _periods(table: BriefedTable) -> Iterator[Period]:
    for summary in filter(None, (table.report.one(ValueSummary, name) for name in table.names)):
        [column] = summary.columns
        kind = table.type_of(column)
        is_time = kind.has_date or (kind is ColumnType.INTEGER and _is_time(table, column))
        if not is_time or says(column, vocabulary.VALIDITY):
            continue
        held = [value for value in summary.held if not is_placeholder(value, kind)]
        if kind is ColumnType.INTEGER:
            days = [_day_of(value) for value in held if value]
        else:
            days = [str(value)[:10] for value in held]
        if days and all(days):
            yield Period(column, min(days), max(days))


def _is_time(table: BriefedTable, column: str) -> bool:
    spelt = table.names[column].words
    is_glued = any(w.startswith(_GLUED_TIMES) or w.endswith(_GLUED_TIMES) for w in spelt)
    return is_glued or says(column, _TIMES) or is_bookkeeping(column)


def _day_of(value: Scalar) -> str:
    """Of seconds or milliseconds since 1970, or of a number such as 20240131. Else empty."""
    number = int(value)
    for seconds in (number, number // 1000):
        if seconds in _SECONDS:
            return datetime.fromtimestamp(seconds, UTC).date().isoformat()
    try:
        return date.fromisoformat(str(number)).isoformat() if 19e6 < number < 21e6 else ""
    except ValueError:
        return ""
