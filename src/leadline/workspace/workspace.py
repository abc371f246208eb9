"""The one API of Leadline. The command, the web catalog and Python programs all go through it."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from leadline.catalog.search import Search
from leadline.model.access import OWNER, Level, Privilege, Rights
from leadline.model.browsing import Hit, SearchFilter
from leadline.model.errors import NoCatalogError, NotFoundError, SettingsError
from leadline.model.keys import Relationship
from leadline.model.records import Records
from leadline.model.runs import Estimate, Progress, ScanRequest, ScanResult
from leadline.workspace.output_files import saved
from leadline.workspace.policy import AccessPolicy, OwnerPolicy, UserContext
from leadline.workspace.resources import PathLike, Resources

# Reading the catalog should not wait for Arrow, DuckDB and pydantic, so parts load when needed.
if TYPE_CHECKING:
    from leadline.catalog.catalog import Catalog
    from leadline.discovery.plugin import Check
    from leadline.model.brief import ColumnMeaning, Problem, SourceBrief
    from leadline.model.checks import CheckRun
    from leadline.model.datasets import SourceRecord
    from leadline.model.findings import Finding
    from leadline.model.joins import JoinPath
    from leadline.model.loads import Recrawled
    from leadline.model.reports import Report
    from leadline.pipeline.session import Session
    from leadline.settings.settings import Settings
    from leadline.workspace.accounts import Accounts, OwnAccount
    from leadline.workspace.browse import Browse
    from leadline.workspace.checks import Checks
    from leadline.workspace.curation import Curation
    from leadline.workspace.domains import Domains
    from leadline.workspace.gates import Gates
    from leadline.workspace.glossary import Glossary
    from leadline.workspace.history import History
    from leadline.workspace.lake import Lake
    from leadline.workspace.lake_tables import LakeTables
    from leadline.workspace.people import DataSubjects
    from leadline.workspace.relationships import Relationships
    from leadline.workspace.review import Review
    from leadline.workspace.rules import RuleEditor
    from leadline.workspace.settings_file import SettingsFile


class Workspace:
    """A catalog and its settings, open for their owner or for one user.

    `catalog` is a path or a PostgreSQL URL, and `config` the settings file. They default to
    `.leadline` and `leadline.yaml` in the current folder.

    >>> with Workspace() as workspace:
    ...     workspace.scan("shop.db").datasets
    ...     workspace.dataset("customers").sensitive_columns
    ('shop/customers', 'shop/orders')
    ['email']
    """

    def __init__(self, catalog: PathLike | None = None, config: PathLike | None = None) -> None:
        if config is not None and not Path(config).is_file():
            raise SettingsError(f"The settings file {config} does not exist.")
        resources = Resources(os.fspath(catalog or ".leadline"), Path(config or "leadline.yaml"))
        self._context = UserContext(resources, Rights(OWNER), OwnerPolicy)

    # Who it is open for

    def for_user(self, name: str) -> Self:
        """The same workspace, with no more than what a user may see and do.

        Their rights are read now. What names a path or a URL is refused, for that is the owner's.
        """
        from leadline.workspace.accounts import rights_of

        return self._open_for(UserContext(self._owners, rights_of(self.catalog.accounts, name)))

    @property
    def user(self) -> str:
        return self._context.rights.user.name

    def may(self, privilege: Privilege | str) -> bool:
        return self._context.rights.has(Privilege(privilege))

    def may_see_values(self, source: str, sensitive: bool = False) -> bool:
        policy = self._policy
        return policy.sees_sensitive_values(source) if sensitive else policy.sees_values(source)

    # Scans

    def scan(
        self,
        *sources: PathLike,
        plugins: Sequence[str] | None = None,
        engine: str | None = None,
        only: Sequence[str] = (),
        full: bool = False,
        crawl_only: bool = False,
        crawl: bool = True,
        progress: Callable[[Progress], None] = lambda _: None,
    ) -> ScanResult:
        """Scans files, folders, URLs or named sources: by default, all that are known.

        `ScanRequest` describes the arguments. A dataset that cannot be read stops no other, and
        is among the result's `failures`.
        """
        from leadline.pipeline.scan import Scan

        request = ScanRequest(
            sources=tuple(os.fspath(source) for source in sources),
            plugins=None if plugins is None else tuple(plugins),
            only=tuple(only),
            full=full,
            crawl_only=crawl_only,
            crawl=crawl,
        )
        with self.session(engine) as session:
            result = Scan(session, request, progress).run()
        return self._after_scan(request, result)

    def estimate(self, *sources: PathLike, only: Sequence[str] = ()) -> Estimate:
        """What a scan would cost, from statistics and listings. Nothing is stored.

        >>> workspace.estimate("shop.db").rows
        80
        """
        from leadline.pipeline.estimate import estimate

        catalog = None
        with suppress(NoCatalogError):
            catalog = self.catalog
        return estimate(self.settings, catalog, [os.fspath(each) for each in sources], only)

    def start_scan(self, request: ScanRequest) -> int:
        """Scans some of the `scannable_sources` in the background. Returns the run's number.

        `history` follows and cancels the run. Closing the workspace cancels it too.
        """
        if not request.sources:
            raise SettingsError("Choose at least one source.")
        addressed = replace(request, sources=tuple(map(self._policy.address, request.sources)))
        return self._context.resources.start_scan(
            addressed, request.sources, partial(self._after_scan, addressed)
        )

    def scannable_sources(self) -> list[str]:
        """Lakes are left out: a load keeps their tables current."""
        policy = self._policy
        known = {*policy.sources, *policy.resources.settings.sources} - policy.lakes.keys()
        return sorted(name for name in known if policy.reaches(name, Level.FULL))

    def plugins(self) -> list[str]:
        """Their names, in the order in which they run."""
        return self._context.resources.layout.plugins.names

    def recrawl(self, source: PathLike, tables: Sequence[str] = ()) -> Records[Recrawled]:
        """Reads a source's columns again, and tells how they differ. No row is read."""
        from leadline.pipeline.recrawl import recrawl

        with self.session() as session:
            return Records(recrawl(session, os.fspath(source), tables))

    # What was found

    def brief(self, source: str | None = None) -> SourceBrief:
        """What a source is, or all of them together. It holds only values that may leave.

        >>> [(each.name, each.one_row) for each in workspace.brief().datasets]
        [('customers', 'one customer'), ('orders', 'one order, with its customer')]
        """
        from leadline.workspace.briefs import brief

        return brief(self._policy, source)

    def brief_page(
        self, source: str | None = None, format: str = "html", output: PathLike | None = None
    ) -> bytes:
        """The brief as `html`, `markdown` or `json`. It writes to `output` as `export` does."""
        from leadline.exports.brief_page import render

        return saved(self._policy, output, lambda: render(self.brief(source), format))

    def problems(self, source: str | None = None, dataset: str | None = None) -> Records[Problem]:
        """Rows that are probably wrong, the worst first: all, a source's or a dataset's."""
        from leadline.workspace.briefs import problems

        return Records(problems(self._policy, source, dataset))

    def meaning(self, dataset: str, column: str, version: int | None = None) -> ColumnMeaning:
        """What a column's codes stand for, and how it is computed."""
        from leadline.workspace.briefs import meaning

        return meaning(self._reading(version), dataset, column, version)

    def sources(self) -> Records[SourceRecord]:
        """Those that were scanned or loaded into. Only the owner is told where they lie."""
        policy = self._policy
        known = policy.sources.values()
        return Records(each if policy.is_owner else replace(each, location="") for each in known)

    def source(self, name: str) -> SourceRecord:
        known = {each.name: each for each in self.sources()}
        if name not in known:
            raise NotFoundError.among("source", name, known)
        return known[name]

    def datasets(
        self, version: int | None = None, kinds: Collection[type[Finding]] | None = None
    ) -> Records[Report]:
        """All of them. In a large catalog, it saves time to name the `kinds` of finding needed.

        >>> workspace.datasets().to_arrow().select(["id", "rows"]).to_pylist()
        [{'id': 'shop/customers', 'rows': 20}, {'id': 'shop/orders', 'rows': 60}]
        """
        reports = self._reading(version).reports(None, kinds, version)
        return Records(report.with_decided_types() for report in reports)

    def dataset(
        self, name: str, version: int | None = None, reveal: Collection[str] = ()
    ) -> Report:
        """By its id, else its name, else the last parts of its id.

        A user is given the stored values of a sensitive column only if it is in `reveal` and
        they may see them. That is logged.
        """
        policy = self._reading(version)
        return policy.redacted(policy.find(name, version), reveal, "column").with_decided_types()

    def real_names(self, name: str) -> list[tuple[str, str]]:
        """The aliases of a dataset and of its files, sheets and columns, each with the real name.
        The catalog does not hold those, so the source is asked."""
        with self.session() as session:
            dataset = self.dataset(name).dataset
            return session.source(dataset).real_names(dataset)

    def references_to(self, dataset_id: str, version: int | None = None) -> Records[Relationship]:
        """The relationships that have a dataset as their parent."""
        policy = self._reading(version)
        children = policy.resources.catalog.datasets_pointing_at(dataset_id, version)
        reports = policy.reports(children, [Relationship], version)
        return Records(k for r in reports for k in r.all(Relationship) if k.parent == dataset_id)

    def relationships(self) -> Relationships:
        """The graph of all relationships, with its areas and neighbourhoods."""
        from leadline.workspace.relationships import Relationships

        return Relationships(self._context)

    def join(
        self,
        *datasets: str,
        via: Sequence[str] = (),
        lake: PathLike | None = None,
        limit: int = 3,
    ) -> Records[JoinPath]:
        """The best few ways to join these datasets, with SQL for their source or for a `lake`.

        `via` names referring columns that the join must use, such as `ship_to_id`.

        >>> [path] = workspace.join("customers", "orders")
        >>> path.steps[0].text, path.repeats_rows
        ('customers (customer_id) ← orders (customer_id)', True)
        """
        from leadline.workspace.joins import best_joins

        return best_joins(self._context, datasets, via, os.fspath(lake or ""), limit)

    def search(
        self, text: str = "", only: SearchFilter | None = None, limit: int = 50, offset: int = 0
    ) -> Records[Hit]:
        """Datasets and columns by their names, descriptions, owners, terms and domains, best first.

        >>> [(hit.dataset, hit.column) for hit in workspace.search("e-mails")]
        [('shop/customers', 'email')]
        """
        policy, only = self._policy, only or SearchFilter()
        if not policy.is_owner:
            wanted = (n for n in policy.sources if only.sources is None or n in only.sources)
            only = replace(only, sources=list(wanted))
        has_terms = self.may(Privilege.READ_DOMAINS) and policy.resources.has_setting("glossary")
        terms = self.glossary.all() if has_terms else {}
        definitions = {name: term.definition for name, term in terms.items()}
        lakes = [name for name in policy.lakes if policy.sees_source(name)]
        with policy.resources.catalog.database.reading() as connection:
            return Records(Search(connection, only, lakes).hits(text, definitions, limit, offset))

    def export(
        self,
        format: str = "json",
        version: int | None = None,
        source: str | None = None,
        output: PathLike | None = None,
        *,
        domain: str | None = None,
        group: str | None = None,
    ) -> bytes:
        """Also writes it to `output`, unless that is a source's file, the catalog or settings.

        `domain` and `group` narrow the findings of an inventory, which keeps what was not searched.
        """
        from leadline.workspace.exports import export

        policy = self._reading(version)
        return saved(policy, output, lambda: export(policy, format, version, source, domain, group))

    # Checks

    def check(
        self, request: Check, show_sensitive: bool = False, engine: str | None = None
    ) -> CheckRun:
        """Measures the rows as they are now, and stores nothing.

        >>> run = workspace.check(KeyRequest(dataset="orders", columns=["customer_id"]))
        >>> run.result.holds, run.measurements[0].violations[0].rows
        (False, 3)
        """
        from leadline.workspace.checks import check

        return check(self._policy, request, show_sensitive, engine)

    def run_checks(
        self, *names: str, show_sensitive: bool = False, engine: str | None = None
    ) -> list[CheckRun]:
        """Runs the settings' checks of these names or datasets, or all. One that cannot run has
        a `problem`."""
        from leadline.workspace.checks import run_named

        return run_named(self._policy, names, show_sensitive, engine)

    # The parts

    @property
    def browse(self) -> Browse:
        """The overview, lists of sources and datasets, and the inventory of personal data."""
        from leadline.workspace.browse import Browse

        return Browse(self._context)

    @property
    def review(self) -> Review:
        """The findings that wait for a person's word."""
        from leadline.workspace.review import Review

        return Review(self._context)

    @property
    def checks(self) -> Checks:
        """Learns checks, and lists those of the settings with their last results."""
        from leadline.workspace.checks import Checks

        return Checks(self._context)

    @property
    def gates(self) -> Gates:
        """Gates on the differences between versions."""
        from leadline.workspace.gates import Gates

        return Gates(self._context)

    @property
    def history(self) -> History:
        """Runs, versions and their differences."""
        from leadline.workspace.history import History

        return History(self._context)

    @property
    def domains(self) -> Domains:
        """The library of data domains."""
        from leadline.workspace.domains import Domains

        return Domains(self._context)

    @property
    def glossary(self) -> Glossary:
        """The business terms."""
        from leadline.workspace.glossary import Glossary

        return Glossary(self._context)

    @property
    def rules(self) -> RuleEditor:
        """The baseline and the rules, for an administrator."""
        from leadline.workspace.rules import RuleEditor

        return RuleEditor(self._context)

    @property
    def settings_file(self) -> SettingsFile:
        """Checks, explains and edits the settings, for the owner."""
        from leadline.workspace.settings_file import SettingsFile

        return SettingsFile(self._context)

    @property
    def accounts(self) -> Accounts:
        """Users, groups and tokens, for an administrator."""
        from leadline.workspace.accounts import Accounts

        return Accounts(self._context)

    @property
    def account(self) -> OwnAccount:
        """One's own rights, tokens and password."""
        from leadline.workspace.accounts import OwnAccount

        return OwnAccount(self._context)

    def curation(self, by: str | None = None) -> Curation:
        """Records decisions: a user's under their name, the owner's under `by` or their login."""
        from leadline.workspace.curation import Curation

        return Curation(self._context, by)

    def lake(self, location: PathLike, engine: str | None = None) -> Lake:
        """Loads, queries and looks after the lake in a folder or at a URL, for the owner."""
        from leadline.workspace.lake import Lake

        return Lake(self._owners, location, engine)

    @property
    def people(self) -> DataSubjects:
        """Finds one person everywhere, and erases them from a lake."""
        from leadline.workspace.people import DataSubjects

        return DataSubjects(self._context)

    def lake_tables(self) -> LakeTables:
        """The loaded tables that the catalog knows, as far as the user may see them."""
        from leadline.workspace.lake_tables import LakeTables

        return LakeTables(self._context)

    # What lies below the API, for the owner

    @property
    def config(self) -> Path:
        """The settings file, which need not exist."""
        return self._owners.config

    @property
    def settings(self) -> Settings:
        return self._owners.settings

    def reload_settings(self) -> None:
        """After the file has changed."""
        self._owners.reload_settings()

    @property
    def catalog_location(self) -> str:
        return self._owners.catalog_location

    @property
    def catalog(self) -> Catalog:
        return self._owners.catalog

    def open_catalog(self, create: bool) -> Catalog:
        return self._owners.open_catalog(create)

    def session(self, engine: str | None = None) -> Session:
        """Open sources and an engine, for work that reads rows. Use it in a `with`."""
        return self._owners.session(engine)

    def close(self) -> None:
        """Closes it for the owner and for every user."""
        self._context.resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Workspace for {'the owner' if self._policy.is_owner else self.user}>"

    def _after_scan(self, request: ScanRequest, result: ScanResult) -> ScanResult:
        resources = self._context.resources
        if not resources.has_setting("checks"):
            return result
        from leadline.workspace.checks import after_scan

        return after_scan(OwnerPolicy(resources, Rights(OWNER)), request, result)

    @property
    def _policy(self) -> AccessPolicy:
        return self._context.policy()

    @property
    def _owners(self) -> Resources:
        self._policy.require_owner()
        return self._context.resources

    def _open_for(self, context: UserContext) -> Self:
        theirs = copy.copy(self)
        theirs._context = context
        return theirs

    def _reading(self, version: int | None) -> AccessPolicy:
        """An old version may hold values that are sensitive by now, under `save_values: all`."""
        policy = self._policy
        if version is not None:
            policy.require_owner()
        return policy
