"""What every source can do. A source never writes to what it reads."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

import pyarrow as pa

from leadline.model.aliases import Aliases
from leadline.model.datasets import Column, Dataset
from leadline.model.errors import DatasetError
from leadline.model.measures import Inclusion, Uniqueness
from leadline.model.options import Options
from leadline.model.reading import ReadLog, ReadRequest

if TYPE_CHECKING:
    from sqlglot import exp

OptionsT = TypeVar("OptionsT", bound=Options)

_LARGE_ROWS = 100_000

DOCUMENT_SCHEMA = pa.schema(
    [("place", pa.large_string()), ("text", pa.large_string()), ("problem", pa.large_string())]
)
"""A document is read as rows: a place such as "page 3" with its text, or with why it has none."""


@dataclass(frozen=True)
class Address:
    """Where a source lies and how to get in, as the user gave it."""

    url: str = field(repr=False)
    """A URL or a path."""
    password: str | None = None
    """A secret reference, resolved where a connection is made."""
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """For the driver or the file store. A text may be a secret reference."""
    connections: int = 4
    statement_timeout: float = 3600
    aliases: Aliases = field(default_factory=Aliases)
    memory: int | None = None
    """The `memory` setting in bytes, for a database that runs inside this process."""


class CrawlScope(Protocol):
    """The rules in force for one source, as its crawl needs them."""

    @property
    def source(self) -> str: ...

    def includes(self, schema: str, dataset: str | None = None) -> bool: ...

    def options(
        self, section: str, model: type[OptionsT], schema: str, dataset: str | None = None
    ) -> OptionsT: ...


class WholeScope:
    """Includes everything, with the default settings."""

    source = ""

    def includes(self, schema: str, dataset: str | None = None) -> bool:
        return True

    def options(
        self, section: str, model: type[OptionsT], schema: str, dataset: str | None = None
    ) -> OptionsT:
        return model()


@dataclass(frozen=True)
class Split:
    """A small, picklable description of part of a read. Each source adds the fields it needs."""


class Source(ABC):
    """Picklable and safe to share among threads. It connects when first used, not when built."""

    location: str
    """Canonical, without secrets, and enough to open the source again."""
    default_name: str
    is_local: bool
    """It lies on this machine: cheap to read again, and out of a cluster's reach."""
    max_readers: int | None = None
    """How many splits may be read at once."""
    on_page: Callable[[str, int, int], None] = staticmethod(lambda *_: None)
    """Hears, in any thread, how many of a dataset's pictures have been read, and of how many."""

    def __getstate__(self) -> dict[str, Any]:
        """The listener stays in its own process."""
        return {name: value for name, value in vars(self).items() if name != "on_page"}

    @abstractmethod
    def crawl(self, scope: CrawlScope) -> Iterator[Dataset]:
        """Lists datasets from catalogs, footers and heads. One that is broken has an `error`."""

    def describe(self, dataset: Dataset) -> Dataset:
        """Completes a crawled dataset where only all its rows tell its columns or their types."""
        return dataset

    def real_names(self, dataset: Dataset) -> list[tuple[str, str]]:
        """Each name that it gave with a personal value hidden, and the real one."""
        return []

    @abstractmethod
    def arrow_schema(self, dataset: Dataset) -> pa.Schema:
        """The schema of a described dataset's batches."""

    @abstractmethod
    def splits(self, dataset: Dataset, request: ReadRequest) -> Sequence[Split]:
        """Cuts a read into parts that hold each row once, in the dataset's own order."""

    @abstractmethod
    def read(self, split: Split, log: ReadLog) -> Iterator[pa.RecordBatch]:
        """Batches of exactly the requested columns, in the types of `arrow_schema`."""

    def count_rows(self, dataset: Dataset) -> int | None:
        """The exact count, where it can be had without fetching the rows."""
        return None

    def estimate_rows(self, dataset: Dataset) -> int | None:
        """A count that costs nothing and may be stale."""
        return None

    def guess_rows(self, dataset: Dataset) -> int | None:
        """For a person who asks what a scan will cost. It may take a look, and may be far off."""
        return self.estimate_rows(dataset)

    def estimate_bytes(self, dataset: Dataset) -> int | None:
        """Its size as stored, where that costs nothing to tell."""
        return None

    def is_large(self, dataset: Dataset) -> bool:
        """Whether its rows cost more than Python's own work, as far as that shows at no cost."""
        return (self.estimate_rows(dataset) or 0) > _LARGE_ROWS

    def dialect_of(self, dataset: Dataset) -> str | None:
        """SQLGlot's name for the database whose collations compare the dataset's texts."""
        return None

    def assume_declared_types(self, dataset: Dataset) -> bool:
        """If True, reads skip the pass that `describe` takes, and fail on a value that is unfit."""
        return False

    def cores_for(self, datasets: Sequence[Dataset]) -> int:
        """How many cores other programs would keep busy if these were read side by side."""
        return 1

    def fingerprint(self, dataset: Dataset) -> str | None:
        """Changes whenever the dataset's rows do. None where the source cannot promise that."""
        return None

    def rereads_columns(self, dataset: Dataset) -> bool:
        """Whether reading a column again is so cheap that an engine need not hold the rows."""
        return False

    def read_codes(
        self, dataset: Dataset, column: str, log: ReadLog
    ) -> Iterator[pa.DictionaryArray] | None:
        """A column that it rereads, where that is stored as numbers into a short list of texts."""
        return None

    def cancel(self) -> None:  # noqa: B027
        """Stops the statements that other threads are running."""

    def close(self) -> None:  # noqa: B027
        """Releases connections and whatever was fetched."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@dataclass(frozen=True)
class Transactions:
    """What a table's rows tell of the transactions that wrote them."""

    horizon: int
    """Every transaction with a lower number had ended."""
    epoch: str
    """It changes when values may have changed with no row written, or horizons cease to compare."""
    row_hash: str
    """SQL for a hash of the transaction that wrote a row."""
    written_since: Callable[[int], str]
    """SQL that holds at least for the rows that were written since an earlier horizon."""

    def follows(self, epoch: str, horizon: int) -> bool:
        """Whether its rows can tell what was written since an earlier horizon."""
        return epoch == self.epoch and horizon <= self.horizon


class SnapshotError(DatasetError):
    """A snapshot is gone, or can no longer show a table. A new one may."""


class SqlSource(Source):
    """A source that filters, samples and proves in place."""

    dialect: str
    """SQLGlot's name for its dialect."""
    shares_snapshots = False
    """Several connections can read one snapshot, also from other machines."""
    is_warehouse = False
    """It is built to scan and join, and does that far faster than it sends rows."""

    def dialect_of(self, dataset: Dataset) -> str | None:
        return self.dialect

    @abstractmethod
    def enforces_keys(self, dataset: Dataset) -> bool:
        """Whether the keys that the dataset declares are sure to hold."""

    @abstractmethod
    def moment_type(self, column: Column) -> pa.DataType | None:
        """What the database compares a column of dates or timestamps as, however it is read."""

    @abstractmethod
    def table(self, dataset: Dataset) -> exp.Table:
        """The dataset's quoted name, to build queries on."""

    @abstractmethod
    def render(self, query: exp.Expression) -> str: ...

    @abstractmethod
    def fetch(self, query: exp.Expression | str, snapshot: str | None = None) -> list[Any]:
        """The row tuples of a small read-only query. A text is sent as it is."""

    @abstractmethod
    def snapshot(self, standing: bool = False) -> AbstractContextManager[str | None]:
        """Holds one state for all reads that name it. It yields None where it cannot.

        While a `standing` one is open, whoever asks for a snapshot gets that one.
        """

    @property
    def is_read_here(self) -> bool:
        """Only this process can read it now, for the connection to its snapshot is here."""
        return self.is_local

    def snapshot_covers(self, dataset: Dataset) -> bool:
        """False where a snapshot would show the dataset's rows as they change."""
        return True

    def require_intact(self, dataset: Dataset, snapshot: str) -> None:
        """Raises SnapshotError if what was read from the snapshot may have lacked rows."""

    def fingerprint_in(self, dataset: Dataset, snapshot: str) -> str | None:
        """A fingerprint of the dataset as the snapshot shows it, if there is one."""
        return None

    @abstractmethod
    def reads_in_parts(self, dataset: Dataset) -> bool:
        """Whether a snapshot may let it cut a read of the whole dataset into several splits."""

    @abstractmethod
    def census(self, dataset: Dataset, request: ReadRequest) -> tuple[int, int]:
        """The row count and the checksum that a read would give, with no row fetched."""

    def pending_fingerprint(self, dataset: Dataset) -> Callable[[int, int], str] | None:
        """Where `fingerprint` would take a pass over the rows, a later read can serve instead.

        The function gives the same fingerprint from the count and checksum of a `versioned` read.
        """
        return None

    @abstractmethod
    def uniqueness(self, dataset: Dataset, columns: Sequence[str]) -> Uniqueness:
        """On all rows, without violations."""

    @abstractmethod
    def inclusion(
        self, child: Dataset, columns: Sequence[str], parent: Dataset, keys: Sequence[str]
    ) -> Inclusion:
        """On all rows, without violations, comparing as the database does."""

    def row_hash(self, columns: Sequence[Column]) -> str | None:
        """SQL for a 64-bit integer that changes with any value of these columns, if it has one."""
        return None

    def transactions(
        self, datasets: Sequence[Dataset], snapshot: str | None = None
    ) -> dict[str, Transactions]:
        """By id, for those tables whose rows tell of them. A few statements serve all."""
        return {}

    def count_unwritten(
        self, horizons: Sequence[tuple[Dataset, int]], snapshot: str | None = None
    ) -> dict[str, int]:
        """By id, the rows of each table in which no row was written since its horizon."""
        return {}


@contextmanager
def from_one_state(source: Source, dataset: Dataset, request: ReadRequest) -> Iterator[ReadRequest]:
    """The request with a snapshot, where the source needs one to cut a read into splits."""
    is_whole = not (request.sample or request.snapshot)
    if not (is_whole and isinstance(source, SqlSource) and source.reads_in_parts(dataset)):
        yield request
        return
    with source.snapshot() as snapshot:
        yield replace(request, snapshot=snapshot)
