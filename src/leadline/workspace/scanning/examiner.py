"""Decides what a crawled dataset needs, and does it. Nothing is written here."""

import threading
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property

from leadline.discovery.gate import Gate
from leadline.discovery.inspection import Inspection
from leadline.discovery.pipeline import caught
from leadline.model.datasets import Dataset, DatasetKind
from leadline.model.encoding import digest
from leadline.model.findings import READ, Author, Stage
from leadline.settings.sampling import Sampling
from leadline.workspace.scanning import stamps, values
from leadline.workspace.scanning.cases import Case, Outcome, not_scanned
from leadline.workspace.scanning.lineup import Lineup
from leadline.workspace.scanning.sampling import count_and_type, open_reading
from leadline.workspace.scanning.stamps import LISTED, SAVE_VALUES, STALE
from leadline.workspace.sessions.session import Session

_ROWS_TO_FILL_THE_MACHINE = 1_000_000


class Examiner:
    """Serves a whole run, from several threads."""

    def __init__(self, session: Session, lineup: Lineup) -> None:
        self._session = session
        self._lineup = lineup
        self._large = threading.Lock()

    @cached_property
    def _gate(self) -> Gate:
        return Gate(self._session)

    def list_only(self, case: Case) -> Outcome:
        """Reads no rows."""
        if case.dataset.error and case.is_crawled:
            return not_scanned(case, case.dataset.error)
        if case.marks.get(LISTED) == case.listing:
            return Outcome(case, case.report_on(case.known.dataset), [LISTED])
        marks: dict[Author, str | None] = {LISTED: case.listing, READ: None}
        return Outcome(case, case.report_on(case.dataset), [LISTED], marks)

    def examine(self, case: Case, reuse: bool, sampling: Sampling | None = None) -> Outcome:
        """`reuse` skips a dataset whose findings hold. `sampling` overrides the settings'."""
        if case.dataset.error and case.is_crawled:
            return not_scanned(case, case.dataset.error)
        errors: list[str] = []
        with caught(errors.append):
            return self._examine(case, reuse, sampling)
        self._session.held.release(case.dataset.id)
        return not_scanned(case, errors[0])

    def _examine(self, case: Case, reuse: bool, sampling: Sampling | None) -> Outcome:
        dataset = replace(case.dataset, error=None)
        source = self._session.source(dataset)
        fingerprint = None
        # It may cost a scan, so only where it can pay. Taken first: a change in the read must show.
        if case.options.incremental and (sampling in (None, "all") or READ in case.marks):
            fingerprint = source.fingerprint(dataset)
        sampling = sampling or case.options.sample
        reuse = reuse and (sampling != "all" or case.known.sampled_rows is None)
        for each in (case.options.sample, sampling) if reuse and fingerprint else ():
            if self._stamps(case, fingerprint, each).items() <= case.marks.items():
                report = case.report_on(case.known.dataset)
                return Outcome(case, report, [LISTED], is_unchanged=True)
        inspection = self._inspect(case, source.describe(dataset), sampling)
        as_asked = case.options.sample if sampling == "all" else sampling  # All rows serve a scan.
        marks: dict[Author, str | None] = {**self._stamps(case, fingerprint, as_asked)}
        for failure in inspection.failures:
            is_partial = failure.plugin in inspection.finished
            marks[failure.plugin or "", Stage.INSPECT] = STALE if is_partial else None
        authors = [LISTED, *((plugin, Stage.INSPECT) for plugin in inspection.finished)]
        report = inspection.report
        if case.options.save_values != "all":
            report = values.sealed(report, authors, lambda: self._session.key)
        return Outcome(case, report, authors, marks, inspection.failures)

    def _inspect(self, case: Case, dataset: Dataset, sampling: Sampling | None) -> Inspection:
        session, steps = self._session, self._lineup.inspecting(dataset)
        if steps:
            reading = open_reading(session, dataset, sampling)
        else:
            reading = count_and_type(session, dataset)
        inspection = Inspection(case.report_on(dataset), reading, session.checkpoint)
        # Fetches overlap, but one large table fills the cores and the engine's memory by itself.
        with self._large if reading.total > _ROWS_TO_FILL_THE_MACHINE else nullcontext():
            inspection.run(steps, self._gate, case.options.save_values)
        if dataset.kind is DatasetKind.DOCUMENT or not self._lineup.connecting:
            session.held.release(dataset.id)
        else:
            session.held.keep_within_bounds(dataset.id, reading.total * len(dataset.columns))
        return inspection

    def _stamps(
        self, case: Case, fingerprint: str | None, sampling: Sampling | None
    ) -> dict[Author, str]:
        dataset, session = case.dataset, self._session
        layers = session.settings.layers("files", dataset.source, dataset.schema, dataset.name)
        files = [layer for _, layer in layers if layer]
        location = session.source(dataset).location
        read = stamps.reading_stamp(case.listing, fingerprint, location, files, sampling)
        shared = (read, stamps.decisions_stamp(case.known, Stage.INSPECT), case.options.save_values)
        return {LISTED: case.listing, READ: read, SAVE_VALUES: case.options.save_values} | {
            (plugin.name, Stage.INSPECT): digest(
                *shared, parameters, self._lineup.fingerprints[plugin.name]
            )
            for plugin, parameters in self._lineup.inspecting(dataset)
        }
