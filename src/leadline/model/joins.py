"""Ways to join datasets, each with its SQL."""

from dataclasses import dataclass

from leadline.model.keys import Relationship
from leadline.model.records import ShortRepr


@dataclass(frozen=True, kw_only=True)
class JoinStep(ShortRepr):
    """Adds `dataset`, which is one end of `link`, to the datasets before it."""

    dataset: str
    link: Relationship
    text: str
    """Such as `orders (bill_to) → addresses (id)`. The arrow points at the parent."""
    role: str | None = None
    """Such as `bill_to`, where several links lead from the same child to the same parent."""
    is_outer: bool
    """An inner join would lose rows of the first dataset."""
    repeats_rows: bool


@dataclass(frozen=True, kw_only=True)
class JoinPath(ShortRepr):
    """One way to join some datasets. Its SQL keeps every row of the first."""

    _not_in_repr = ("steps", "sql", "warnings")

    datasets: tuple[str, ...]
    """Their ids, in the order of joining."""
    sql: str
    dialect: str
    """SQLGlot's name for it, which is empty for standard SQL."""
    runs_on: str
    """A sentence that says where to run it."""
    lake: str | None = None
    """The lake, if that is where."""
    repeats_rows: bool
    """Whether a row of the first dataset can come out more than once."""
    warnings: tuple[str, ...]
    steps: tuple[JoinStep, ...]
