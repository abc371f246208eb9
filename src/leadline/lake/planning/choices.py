"""Chooses a load's key, watermarks, write mode and change detector, and says why."""

import re
from collections.abc import Iterable, Mapping, Sequence

from leadline.lake.options import LoadOptions
from leadline.lake.planning.plan import ChangeDetector, KeyBasis, WriteMode
from leadline.lake.reading.change_query import ChangeQuery
from leadline.lake.reading.watermarks import WatermarkRange
from leadline.lake.tables.state import MaskPolicy, TableState
from leadline.model import vocabulary
from leadline.model.datasets import ColumnType
from leadline.model.errors import SettingsError
from leadline.model.findings import Status
from leadline.model.keys import PrimaryKey
from leadline.model.loads import Mode, Treatment
from leadline.model.names import words
from leadline.model.reports import Report
from leadline.sources.base import Source, SqlSource

Columns = tuple[str, ...]


class Choices:
    """Each method makes one choice, and adds the sentence that explains it to `reasons`."""

    def __init__(self, report: Report, options: LoadOptions, state: TableState) -> None:
        self._report, self._options, self._state = report, options, state
        self.reasons: list[str] = []
        self.fallbacks: list[str] = []
        """Those of the reasons that say why an incremental load reads all rows."""

    def key(self, source: Source) -> tuple[Columns, KeyBasis]:
        state, found = self._state, self._report.one(PrimaryKey)
        found = found if found and found.proved else None
        is_guessed = not found or found.status is Status.INFERRED
        last = state.key if self._has(state.key) else ()
        if given := self._options.key or (last if state.key_was_given else ()):
            key, why = given, "as given"
        elif last and state.deleted and not self._options.restores_deleted:
            key, why = last, "by which records were deleted"
        elif last and state.mode is Mode.INCREMENTAL and is_guessed:
            key, why = last, "as in the last load"
        elif found:
            key, why = found.columns, f"the {found.status} primary key"
        else:
            return (), KeyBasis.FOUND
        self.reasons.append(f"Key: {', '.join(key)}, {why}.")
        if self._options.query and self._options.mode is Mode.INCREMENTAL:
            return key, KeyBasis.GIVEN  # It may return a row once for each change.
        dataset = self._report.dataset
        is_declared = set(key) == set(dataset.primary_key)
        if is_declared and isinstance(source, SqlSource) and source.enforces_keys(dataset):
            return key, KeyBasis.ENFORCED
        return key, KeyBasis.GIVEN if given else KeyBasis.FOUND

    def watermarks(self, changes: ChangeQuery | None) -> Columns:
        """The watermark columns. A full load keeps those it knows, for the next incremental one."""
        options, last = self._options, self._state.watermarks
        found: Sequence[str | None]
        if changes:
            found, why = [changes.watermark], "from the change query"
        elif (options.watermark or options.insert_watermark) and not options.query:
            found, why = [options.watermark, options.insert_watermark], "as given"
        elif last and self._has(last):
            found, why = last, "as in the last load"
        elif options.mode is Mode.INCREMENTAL:
            found, why = self._named(), "by name and type"
        else:
            return ()
        names = tuple(dict.fromkeys(filter(None, found)))
        if names and options.mode is Mode.INCREMENTAL:
            self.reasons.append(f"Watermark: {' and '.join(names)}, {why}.")
        return names

    def inherited_masks(
        self, types: Mapping[str, str], settled: Iterable[str]
    ) -> dict[str, Treatment]:
        """Masks a new column if a masked one of its type has gone, since it may be a rename."""
        state = self._state
        gone = {kind: name for name, kind in state.hidden_types.items() if name not in types}
        known = {*state.source_types, *state.policy.columns, *settled}
        renamed = {
            name: gone[kind] for name, kind in types.items() if kind in gone and name not in known
        }
        self.reasons += (
            f"{name} is masked, for it may be {old} under a new name. `keep` lifts that."
            for name, old in renamed.items()
        )
        return dict.fromkeys(renamed, Treatment.HASH)

    def write_mode(self, key: Columns, watermarks: Columns, policy: MaskPolicy) -> WriteMode:
        if self._options.mode is Mode.FULL:
            return WriteMode.REPLACE
        if not key and not self._options.append:
            problem = "no key was found; name one with --key"
        elif not watermarks:
            problem = "no column says when a row was updated; name one with --watermark"
        elif policy.hidden & set(watermarks) or policy.treated(Treatment.DROP) & set(key):
            problem = "masking hides its key or its watermark"
        else:
            return WriteMode.APPEND if self._options.append else WriteMode.MERGE
        self._require_no_append(problem)
        self._fall_back(f"Loading in full, because {problem}.")
        return WriteMode.REPLACE

    def detector(self, write_mode: WriteMode, window: WatermarkRange) -> ChangeDetector:
        if write_mode is WriteMode.REPLACE:
            return ChangeDetector.NONE
        if self._options.lookback is not None:
            return ChangeDetector.LOOKBACK
        if write_mode is WriteMode.APPEND or not window.is_open:
            return ChangeDetector.WATERMARKS
        if self._options.trust_watermark:
            return ChangeDetector.WATERMARK_CHECKSUMS
        return ChangeDetector.ROW_VERSIONS

    def needs_all_rows(self, key: Columns, policy: MaskPolicy) -> bool:
        """Whether an incremental load must start from scratch this time."""
        state = self._state
        if not state.loaded_at:
            self.reasons.append("This is the first load, so all rows are read.")
            return True
        if state.policy.treated(Treatment.HASH) - policy.hidden:
            cause = "a mask is lifted"
        elif state.policy.fields.keys() - policy.fields.keys() and not self._options.append:
            cause = "a mask of some fields now covers all"
        elif not set(key) <= set(state.source_types):
            cause = "the key is a new column"
        else:
            return False
        self._require_no_append(cause)
        self._fall_back(f"{cause.capitalize()}, so all rows are read.")
        return True

    def _fall_back(self, reason: str) -> None:
        self.reasons.append(reason)
        self.fallbacks.append(reason)

    def _require_no_append(self, cause: str) -> None:
        if self._options.append and self._state.loaded_at:
            raise SettingsError(
                f"Nothing can be appended, because {cause}. --mode full replaces the table, and "
                "loses the rows that the source has let go."
            )

    def _named(self) -> list[str | None]:
        report = self._report
        updated = _timestamp_of(report, vocabulary.UPDATED)
        inserted = _timestamp_of(report, vocabulary.INSERTED)
        if not updated:
            return [inserted] if self._options.append else []
        is_alike = (
            inserted and report.type_of(updated).is_number == report.type_of(inserted).is_number
        )
        return [updated, inserted] if is_alike else [updated]

    def _has(self, columns: Iterable[str]) -> bool:
        return set(columns) <= set(self._report.dataset.column_names)


def _timestamp_of(report: Report, event_words: Iterable[str]) -> str | None:
    """The first timestamp column whose name says the event and nothing else.

    `updated_at` qualifies. `password_changed_at` does not, as it does not move with the whole row.
    """
    own = "".join(words(report.dataset.name))
    ignored = {*vocabulary.WATERMARK_FILLERS, *vocabulary.TIMES, own, own.rstrip("s")} - {""}
    event, aside = ("|".join(map(re.escape, sorted(each))) for each in (event_words, ignored))
    for column in report.dataset.columns:
        name, kind = "".join(words(column.name)), report.type_of(column.name)
        if not re.fullmatch(f"({aside})*({event})({aside})*", name):
            continue
        is_epoch = kind is ColumnType.INTEGER and words(column.name)[-1] in vocabulary.TIMES
        is_declared = re.search("timestamp|datetime", column.native_type.lower())
        # A date is too coarse: a second update on one day would go unseen.
        if kind is ColumnType.TIMESTAMP or is_epoch or (is_declared and kind is ColumnType.TEXT):
            return column.name
    return None
