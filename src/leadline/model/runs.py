"""What a scan is asked to do, how it is going, and how it went."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from leadline.model.checks import CheckResult
from leadline.model.errors import LeadlineError
from leadline.model.records import ShortRepr


class CancelledScanError(LeadlineError):
    def __str__(self) -> str:
        return "The scan was cancelled. What it finished is saved, and the next scan goes on."


@dataclass(frozen=True, kw_only=True)
class ScanRequest:
    sources: tuple[str, ...] = ()
    """Paths, URLs or names. With none, all sources that are configured or were scanned before."""
    plugins: tuple[str, ...] | None = None
    """By default all that are active. With none, only types and row counts are found."""
    only: tuple[str, ...] = ()
    """Patterns of the datasets to read. The others are just listed."""
    full: bool = False
    """Read even what provably has not changed."""
    crawl_only: bool = False
    """List datasets and columns, and read no rows."""
    crawl: bool = True
    """False takes the datasets as the catalog lists them."""


@dataclass(frozen=True)
class Progress:
    activity: str
    done: int = 0
    total: int | None = None
    counts: Mapping[str, int] = field(default_factory=dict)
    """What each plugin has found so far, by its label."""


@dataclass(frozen=True)
class Failure:
    subject: str
    """A source's name or a dataset's id."""
    message: str
    plugin: str | None = None


@dataclass(frozen=True, kw_only=True)
class ScanResult(ShortRepr):
    """How a scan went. What it found is in the catalog."""

    sources: tuple[str, ...]
    datasets: tuple[str, ...]
    failures: tuple[Failure, ...]
    seconds: float
    unchanged: tuple[str, ...] = ()
    """Those of `datasets` that were not read, for their findings provably still hold."""
    removed: Mapping[str, str] = field(default_factory=dict)
    """The datasets that a plugin took out of the catalog, each with that plugin's name."""
    counts: Mapping[str, int] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    """What was asked for and came to nothing, such as a rule that matches no dataset."""
    version: int | None = None
    """The catalog version that the scan made, or None where it changed nothing."""
    checks: tuple[CheckResult, ...] = ()
    """How each check of the settings fared."""

    @property
    def read_nothing(self) -> bool:
        """Whether there were datasets, and each of them failed as a whole."""
        failed = {failure.subject for failure in self.failures if not failure.plugin}
        return bool(self.datasets) and failed.issuperset(self.datasets)


@dataclass(frozen=True)
class DatasetEstimate:
    id: str
    rows: int | None
    """None where only reading would tell, as for a view."""
    bytes: int | None
    """As stored."""
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Estimate(ShortRepr):
    """What a scan of all rows would meet. The totals leave out what is not known."""

    sources: tuple[str, ...]
    rows: int
    bytes: int
    seconds: float
    """Roughly, with the default plugins and no dataset skipped as unchanged."""
    datasets: tuple[DatasetEstimate, ...]
    """The heaviest first."""
    failures: tuple[Failure, ...] = ()


class RunState(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"
    KILLED = "killed"
    """It stopped reporting, and never said how it ended."""


@dataclass(frozen=True, kw_only=True)
class Run(ShortRepr):
    """A scan as the catalog records it. Times are ISO, in UTC."""

    number: int = 0
    started_at: str
    seconds: float = 0.0
    state: RunState = RunState.RUNNING
    sources: tuple[str, ...] = ()
    progress: Progress = field(default_factory=lambda: Progress("Starting"))
    failures: tuple[Failure, ...] = ()
    warnings: tuple[str, ...] = ()
    """What was asked for and came to nothing, such as a rule that matches no dataset."""
    from_version: int = 0
    """The catalog's version when it started."""
    version: int | None = None
