"""Figures in words, the same in the terminal, in exports and on pages."""

from collections.abc import Sequence
from datetime import datetime


def number(count: int | None) -> str:
    return "" if count is None else f"{count:,}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: Sequence[str], most: int) -> str:
    """The first few, and how many more there are."""
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None:
        return ""
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.001), 0.999):.1%}"


def when(time: str | datetime) -> str:
    """A time in UTC, to the minute."""
    exact = datetime.fromisoformat(time) if isinstance(time, str) else time
    return f"{exact:%Y-%m-%d %H:%M} UTC"
