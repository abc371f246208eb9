"""How results show themselves in Python: short reprs, tables in a notebook, and Arrow tables."""

import reprlib
from dataclasses import MISSING, fields
from enum import Enum
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")

_ROWS_SHOWN = 50
_ITEMS_IN_A_REPR = 10
_short = reprlib.Repr()
_short.maxstring, _short.maxother, _short.maxtuple, _short.maxlevel = 70, 70, 4, 2


class ShortRepr:
    """A dataclass whose repr leaves out the fields that have their default, and cuts long ones."""

    _not_in_repr: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # `dataclass` writes a repr for each class that has none of its own.
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        shown = (
            f"{each.name}={_short.repr(value.value if isinstance(value, Enum) else value)}"
            for each in fields(self)  # type: ignore[arg-type]
            if each.repr and each.name not in self._not_in_repr
            for value in [getattr(self, each.name)]
            if value
            != (each.default if each.default_factory is MISSING else each.default_factory())
        )
        return f"{type(self).__name__}({', '.join(shown)})"


class Records(list[T]):
    """A list of results that is also a table: a row for each item, and a column for each field.

    >>> from leadline.model.datasets import SourceRecord
    >>> Records([SourceRecord("crm", "postgresql://db/crm")]).to_arrow().to_pylist()
    [{'name': 'crm', 'location': 'postgresql://db/crm'}]
    """

    def to_arrow(self) -> "pa.Table":
        """A column whose values are of several types becomes text."""
        import pyarrow as pa

        def array(values: list[Any]) -> pa.Array:
            try:
                return pa.array(values)
            except (pa.ArrowException, OverflowError):
                return pa.array([None if value is None else _text(value) for value in values])

        return pa.table({name: array(values) for name, values in _columns(self).items()})

    def __repr__(self) -> str:
        shown = list(map(repr, self[:_ITEMS_IN_A_REPR]))
        if len(self) > len(shown):
            shown.append(f"... and {len(self) - len(shown):,} more")
        return "[" + ",\n ".join(shown) + "]"

    def _repr_html_(self) -> str:
        columns = _columns(self[:_ROWS_SHOWN])
        head = "".join(f"<th>{escape(name)}</th>" for name in columns)
        rows = zip(*columns.values(), strict=True)
        cells = ("".join(f"<td>{escape(_text(value))}</td>" for value in row) for row in rows)
        body = "".join(f"<tr>{row}</tr>" for row in cells)
        more = f"<p>The first {_ROWS_SHOWN} of {len(self):,} rows.</p>" * (len(self) > _ROWS_SHOWN)
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}"


def _columns(items: list[Any]) -> dict[str, list[Any]]:
    """An item's row is its fields, unless it has an `as_row` that says otherwise."""
    from datetime import datetime

    from msgspec import to_builtins

    rows = [
        to_builtins(
            item.as_row() if hasattr(item, "as_row") else item, builtin_types=(datetime, bytes)
        )
        for item in items
    ]
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    return "" if value is None else str(value)
