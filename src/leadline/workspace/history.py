"""A catalog's runs and versions, and the erasing of a source from all of them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from leadline.catalog import sources
from leadline.catalog.changes import Commit
from leadline.catalog.codec import PUBLIC_KINDS
from leadline.catalog.differences import differences
from leadline.model.runs import Run, RunState
from leadline.model.versions import COUNT_SHIFT, NULL_SHIFT, Difference, Version

if TYPE_CHECKING:
    from leadline.workspace.workspace import Workspace


class History:
    def __init__(self, workspace: Workspace) -> None:
        self._catalog = workspace.catalog

    def runs(self, limit: int = 20) -> list[Run]:
        """The newest first. One that is running shows its progress of a second ago."""
        return self._catalog.runs.latest(limit)

    def run(self, number: int) -> Run:
        return self._catalog.runs.get(number)

    def cancel(self, number: int) -> None:
        self._catalog.runs.cancel(number)

    def versions(self) -> list[Version]:
        return self._catalog.versions()

    def diff(
        self,
        old: int | None = None,
        new: int | None = None,
        *,
        null_shift: float = NULL_SHIFT,
        count_shift: float = COUNT_SHIFT,
    ) -> list[Difference]:
        """By default from before the last scan to now."""
        old = self._before_last_scan() if old is None else old
        before, after = (self._catalog.reports(None, each, PUBLIC_KINDS) for each in (old, new))
        return differences(before, after, null_shift, count_shift)

    def purge_source(self, name: str) -> None:
        """Erases all that was found in it, from every version. People's decisions stay."""
        self._erase(name, "purge", sources.purge)

    def delete_source(self, name: str) -> None:
        """Purges it, and forgets it and the decisions on it."""
        self._erase(name, "delete", sources.delete)

    def _erase(self, name: str, verb: str, erase: Callable[[Commit, str], None]) -> None:
        self._catalog.require_source(name)
        with self._catalog.change(f"{verb} {name}").commit() as commit:
            erase(commit, name)

    def _before_last_scan(self) -> int:
        """Runs that broke off count as part of the one that finished their work."""
        version = 0
        for place, run in enumerate(self.runs(limit=100)):
            if place and run.state is RunState.FINISHED:
                break
            version = run.from_version
        return version
