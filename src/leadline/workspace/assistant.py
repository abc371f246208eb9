"""All that an assistant may ask. Its answers go to another program, so they pass `fit_to_leave`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from leadline.model.access import EVERY_SOURCE, OWNER, Account, Level, Privilege, Rights
from leadline.model.errors import NotFoundError, SettingsError
from leadline.model.keys import Relationship
from leadline.model.reports import Report
from leadline.pipeline.value_policy import fit_to_leave
from leadline.workspace.accounts import rights_of
from leadline.workspace.policy import AccessPolicy, UserContext

if TYPE_CHECKING:
    from leadline.model.brief import ColumnMeaning, Problem, SourceBrief
    from leadline.model.browsing import Hit, ReviewItem
    from leadline.model.joins import JoinPath
    from leadline.workspace.lake_tables import QueryResult
    from leadline.workspace.workspace import Workspace

_GRANTED = (Privilege.VIEW_DATA, Privilege.READ_DOMAINS)


class AssistantPolicy(AccessPolicy):
    sends_values_out = True

    def redacted(self, report: Report, reveal: Collection[str] = (), action: str = "") -> Report:
        return fit_to_leave(super().redacted(report))


class Assistant:
    """Sees what its user sees, but for sensitive and unexplained values. It can only propose.

    The MCP server holds this and nothing else, so no tool can get the owner's workspace.

    >>> Assistant(workspace).dataset("customers").columns[2].min
    'gold'
    """

    def __init__(self, workspace: Workspace, user: str | None = None) -> None:
        self._resources, self._open_for = workspace._owners, workspace._open_for
        self._user = rights_of(workspace.catalog.accounts, user or OWNER.name).user.name

    def brief(self, source: str | None = None) -> SourceBrief:
        return self._workspace.brief(source)

    def problems(self, source: str | None = None, dataset: str | None = None) -> list[Problem]:
        return self._workspace.problems(source, dataset)

    def search(self, text: str, limit: int = 50) -> list[Hit]:
        return self._workspace.search(text, limit=limit)

    def dataset(self, name: str) -> Report:
        return self._workspace.dataset(name)

    def meaning(self, dataset: str, column: str) -> ColumnMeaning:
        return self._workspace.meaning(dataset, column)

    def references_to(self, dataset_id: str) -> list[Relationship]:
        return self._workspace.references_to(dataset_id)

    def join(
        self, *datasets: str, via: Sequence[str] = (), lake: str | None = None
    ) -> list[JoinPath]:
        return self._workspace.join(*datasets, via=via, lake=lake)

    def lakes(self) -> list[str]:
        return self._workspace.lake_tables().lakes()

    def query(self, sql: str, lake: str | None = None) -> QueryResult:
        """One SELECT on a lake, which need not be named if there is only one."""
        from leadline.workspace.screened_tables import ScreenedTables

        if not (lakes := [lake] if lake else self.lakes()):
            raise NotFoundError("There is no lake. A person can make one with `leadline load`.")
        if lakes[1:]:
            raise SettingsError(f"Name one of the lakes: {', '.join(lakes)}.")
        return ScreenedTables(self._context).query(lakes[0], sql)

    def propose_description(
        self, dataset: str, text: str, column: str | None = None, model: str = ""
    ) -> ReviewItem:
        return self._workspace.review.propose_description(dataset, text, column, model)

    @property
    def _workspace(self) -> Workspace:
        return self._open_for(self._context)

    @property
    def _context(self) -> UserContext:
        """Rights and settings are read anew, so that a change holds from the next question."""
        self._resources.follow_settings()
        rights = rights_of(self._resources.catalog.accounts, self._user)
        named = {source for each in (rights.user, *rights.groups) for source in each.levels}
        levels = {source: rights.level(source) for source in (EVERY_SOURCE, *named)}
        account = Account(
            name=f"{self._user}'s assistant",
            levels={n: Level.DATA if level is Level.FULL else level for n, level in levels.items()},
            privileges=tuple(filter(rights.has, _GRANTED)),
        )
        return UserContext(self._resources, Rights(account), AssistantPolicy)
