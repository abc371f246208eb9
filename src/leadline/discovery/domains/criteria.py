"""The settings of the search for domains, and whether a column meets a domain's criteria."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from leadline.discovery.domains.column_names import NameReading
from leadline.discovery.domains.conformance import ColumnSample, Conformance
from leadline.discovery.domains.library import Library, NamedDomain
from leadline.discovery.domains.scoring import Support
from leadline.discovery.plugin import Parameters
from leadline.model.datasets import ColumnType
from leadline.model.domains import Match


class DomainsParameters(Parameters):
    discover_by: Literal["both", "values", "names", "values_where_named"] = "both"
    """What is looked at. `values_where_named` tests values only where the name matches."""
    groups: tuple[str, ...] = ()
    """Look only for the domains of these groups, and for those in `domains`."""
    domains: tuple[str, ...] = ()
    """Look only for these domains, and for those in `groups`."""
    minimum: Literal["percent", "rows"] = "percent"
    """Which of a domain's two criteria a column must meet."""
    min_percent: float | None = Field(default=None, ge=0, le=100)
    """One percentage for all domains, in place of each one's own."""
    min_rows: int | None = Field(default=None, ge=1)
    """One number of rows for all domains, in place of each one's own."""
    exclude_nulls: bool = True
    """Whether conformance is a share of the rows that are not null, or of all rows."""

    def chosen(self, library: Library) -> frozenset[str]:
        """The domains to look for. A composite brings those that it is made of."""
        if not (self.domains or self.groups):
            return frozenset(library.entries)
        named = {library.entry(name).name for name in self.domains}
        for composite in reversed(library.composites):
            if composite.name in named:
                named.update(*composite.domain.parts)
        return frozenset(named.union(*map(library.members, self.groups)))

    def least_share(self, entry: NamedDomain) -> float:
        if self.minimum == "rows":
            return 0.0
        return (entry.domain.min_percent if self.min_percent is None else self.min_percent) / 100

    def least_rows(self, entry: NamedDomain) -> int:
        return (self.min_rows or entry.domain.min_rows) if self.minimum == "rows" else 1


@dataclass(frozen=True)
class Classification:
    """One domain that a column may have, with its score and evidence."""

    entry: NamedDomain
    match: Match
    score: float
    evidence: tuple[str, ...]
    rows: int = 0
    conformance: float | None = None
    needs_table: bool = False
    """It holds only if the table has one of the domains in `beside`, or lists people."""

    @property
    def is_settled(self) -> bool:
        """The column is of the domain, whatever the table's other columns hold."""
        return self.match is Match.VALUES and not self.needs_table


@dataclass(frozen=True)
class ColumnContext:
    """All that is known of the column that is being classified."""

    sample: ColumnSample
    name: NameReading
    parameters: DomainsParameters
    chosen: Container[str]

    def support(self, entry: NamedDomain) -> Support:
        return self.name.support.get(entry.name, Support.NONE)

    def admits(self, entry: NamedDomain) -> bool:
        """Whether the settings, the column's name and its type leave room for a domain."""
        types = entry.domain.types
        if entry.name not in self.chosen or entry.name in self.name.ruled_out:
            return False
        if self.parameters.discover_by == "values_where_named" and not self.support(entry):
            return False
        if not entry.is_own and ColumnType.BOOLEAN not in types and self.sample.are_flags:
            return False
        return not types or not self.sample.types.isdisjoint(types)

    def classified(
        self, entry: NamedDomain, counts: Conformance, label: str, score: float
    ) -> Classification:
        """Its match is `values` if enough rows conform, and `contains` if not."""
        sample, parameters = self.sample, self.parameters
        rows = sample.filled + (0 if parameters.exclude_nulls else sample.nulls)
        share = counts.rows / rows if rows else 0.0
        has_rows = counts.rows >= parameters.least_rows(entry)
        least = parameters.least_share(entry)
        if 0 < share < least and parameters.exclude_nulls and not entry.is_own:
            rows = max(rows - sample.placeholders, counts.rows)
            share = counts.rows / rows
        is_met = has_rows and share >= least
        is_unlabelled = label == entry.label and not entry.domain.label
        said = f"fit the domain {entry.name}" if is_unlabelled else f"are {label}"
        counted = f"{counts.rows:,} of {rows:,} values {said}"
        evidence = [estimated(counted) if counts.is_estimate else counted]
        if support := self.support(entry):
            evidence.append(f"The column's name {'says so' if support is Support.NAME else 'fits'}")
        match = Match.VALUES if is_met else Match.CONTAINS
        return Classification(entry, match, score, tuple(evidence), counts.rows, share)


def estimated(count: str) -> str:
    return f"About {count}: the checksum was tried on a sample"
