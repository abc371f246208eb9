"""The fields inside a column's values: those of JSON or XML, or the attributes of its rows."""

from dataclasses import dataclass, replace

from leadline.model.datasets import ColumnType
from leadline.model.domains import DomainMatch
from leadline.model.findings import Finding

ANY_KEY = "*"
"""In a path, it stands for the keys that are not names."""
KEYS = "(keys)"
"""The path of the field whose values are those keys."""
ITEMS = "(items)"
"""The path of the values that have no key, as in `[1, 2]`."""
UNPARSED = "(unparsed)"
"""The path of the field whose values are the texts that are not in the column's syntax."""
SUSPECTS = "suspects"
"""The syntax of plain text, whose values fall into fields by the suspicion that they raise."""
UNSUSPECTED = "(unsuspected)"
"""The path of those that raise none."""


@dataclass(frozen=True)
class FieldLayout:
    """How to find a column's fields: by parsing its texts, or by another column's attributes."""

    syntax: str = ""
    """One of `arrays.field_syntaxes.SYNTAXES`, or `SUSPECTS`."""
    attribute_column: str | None = None
    names: tuple[str, ...] = ()
    """The keys or attributes that may be shown. Any other might be a personal value."""


@dataclass(frozen=True)
class FieldMask:
    """Masks all of a column's fields but those that are `clear`, and so any that appear later."""

    layout: FieldLayout
    clear: tuple[str, ...]

    @property
    def is_by_value(self) -> bool:
        """It masks only single values that may name someone, in a column that is harmless."""
        return self.layout.syntax == SUSPECTS

    def narrowed(self, other: "FieldMask | None") -> "FieldMask | None":
        """Leaves only what both leave. None is the mask of the whole column."""
        if other is None or replace(other.layout, names=self.layout.names) != self.layout:
            return None
        clear = tuple(path for path in self.clear if path in other.clear)
        return replace(self, clear=clear) if clear else None


@dataclass(frozen=True)
class ColumnField:
    name: str
    """A dotted path, or an attribute."""
    type: ColumnType
    rows: int
    """How many values it has. A row has several where the field is in a list."""
    domains: tuple[DomainMatch, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Fields(Finding):
    """A column's fields. The column itself `contains` each of their sensitive domains."""

    kind = "fields"

    layout: FieldLayout
    fields: tuple[ColumnField, ...]
