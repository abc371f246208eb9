"""A lake's table beside the dataset that it is loaded from, which has the say on what is open."""

from dataclasses import dataclass

from leadline.model.domains import DOMAINS, DomainMatch, NotSearched
from leadline.model.loads import Lineage
from leadline.model.reports import Report

NEEDED_KINDS = (Lineage, DomainMatch, NotSearched)


@dataclass(frozen=True)
class LakeCopy:
    report: Report
    origin: Report

    @property
    def path(self) -> str:
        return "/".join(self.report.dataset.path)

    @property
    def lake(self) -> str:
        return self.report.dataset.source

    @property
    def sources(self) -> tuple[str, str]:
        return self.lake, self.origin.dataset.source

    @property
    def sensitive(self) -> tuple[str, ...]:
        return tuple(name for name in self.report.dataset.column_names if not self.is_open(name))

    def is_open(self, column: str) -> bool:
        """Only a column that is known to come from one that was searched, and found harmless."""
        lineage, origin = self.report.one(Lineage, column), self.origin
        theirs = lineage.origin_column if lineage and not lineage.masked else None
        if theirs is None or theirs not in origin.dataset.column_names:
            return False
        unsearched = origin.about(NotSearched) or origin.about(NotSearched, theirs)
        is_sensitive = origin.is_sensitive(theirs) or self.report.is_sensitive(column)
        return DOMAINS in origin.inspected_by and not (unsearched or is_sensitive)
