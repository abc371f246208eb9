"""Makes a table's plan from the settings, what discovery found, and what the lake holds.

A load that would lose data or cannot work is refused here, with a message that names the way out.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache

import pyarrow as pa

from leadline.arrays.conversion import planned_schema
from leadline.arrays.types import elements, is_binary
from leadline.lake.history import OWN_FIELDS, open_history
from leadline.lake.masking import Masker, next_policy, reasons, require_key
from leadline.lake.options import LoadOptions
from leadline.lake.planning.choices import Choices
from leadline.lake.planning.plan import KeyBasis, Plan, WriteMode, explain
from leadline.lake.reading.change_query import ChangeQuery
from leadline.lake.reading.extract import ColumnMapping, Extract, lake_names
from leadline.lake.reading.watermarks import WatermarkRange, is_ordered, parse_watermark
from leadline.lake.root import LakeRoot
from leadline.lake.rows.schema import TargetSchema, emptied, layout_for, retyped_columns, target_for
from leadline.lake.rows.storable import is_moment, storable
from leadline.lake.tables.state import Content, MaskPolicy, PartitionLayout, TableState
from leadline.lake.tables.table import TargetTable
from leadline.model.datasets import Column, ColumnType, Dataset, DatasetKind
from leadline.model.domains import DomainMatch
from leadline.model.errors import SettingsError
from leadline.model.findings import READ, Note, Status
from leadline.model.loads import ColumnMasks, LakeError, Mode, TableFormat, Treatment
from leadline.model.reports import Report
from leadline.secrets.key import WorkspaceKey
from leadline.sources.base import Source
from leadline.sources.files.members import MEMBER_PATH

_INCREMENTAL_ONLY = ("append", "start", "end", "lookback", "trust_watermark", "query", "audit")


class Planner:
    """Plans one table. It reads no row and writes nothing."""

    def __init__(
        self, lake: LakeRoot, path: str, source: Source, report: Report, options: LoadOptions
    ) -> None:
        self._source, self._report = source, report
        self._dataset = dataset = _with_member_path(report.dataset)
        for_hive = options.hive and not options.format and _has_local_times(source, report)
        self._path = path
        self.table = lake.open(path, TableFormat.PARQUET if for_hive else options.format)
        self._origin = "/".join((source.location, *dataset.path))
        content = self.table.content
        self._state = content.state if content else TableState(dataset="", origin=self._origin)
        self._held = content.columns.names if content else []
        options = options.following(self._state)
        self._options, self._choices = options, Choices(report, options, self._state)
        if for_hive and not content and self.table.format is TableFormat.PARQUET:
            self._choices.reasons.append(
                "Format: parquet, for Hive's Delta handler reads no timestamp without a zone."
            )

    def plan(self, found: ColumnMasks, secret: WorkspaceKey) -> Plan:
        options, state, choices = self._options, self._state, self._choices
        _check_target(self._path, self.table, self._origin, options)
        _check_settings(self._report.dataset, self._dataset, options)
        _require_all_visible(self._dataset, options)
        key, key_basis = choices.key(self._source)
        changes = ChangeQuery.of(self._source, self._dataset, options, key)
        extract = self._extract(changes, self._names_in_use())
        names = extract.mapping.names
        key, watermarks = _renamed(key, names), _renamed(choices.watermarks(changes), names)
        # A column that the source has dropped goes by its name in the lake already.
        found = found.renamed({name: name for name in self._names_in_use()} | dict(names))
        sensitive = tuple(sorted({*found.sensitive, *self._sensitive_before(extract)}))
        # Rows are matched by the whole of a key, and any value of a sensitive column may be so.
        whole = {*key, *(n for n in sensitive if n in found.fields and found.fields[n].is_by_value)}
        fields = {name: mask for name, mask in found.fields.items() if name not in whole}
        policy = self._policy(extract, replace(found, sensitive=sensitive, fields=fields), secret)
        if key_basis is KeyBasis.ENFORCED and policy.as_numbers.intersection(key):
            key_basis = KeyBasis.FOUND  # The database tells 007 from 7, and their masks do not.
        write_mode = choices.write_mode(key, watermarks, policy)
        is_full = write_mode is WriteMode.REPLACE
        key = () if policy.treated(Treatment.DROP) & set(key) else key
        watermarks = () if policy.hidden & set(watermarks) else watermarks
        from_scratch = is_full or choices.needs_all_rows(key, policy)
        layout = layout_for(options, state.layout, names, key)
        kept = None if from_scratch else self.table.content
        target = target_for(extract.schema, kept, policy, layout, self.table.format)
        window = WatermarkRange(watermarks) if is_full else self._window(extract, watermarks)
        masker = Masker.of(secret)
        plan = Plan(
            path=self._path,
            table=self.table,
            extract=extract,
            options=options,
            origin=self._origin,
            write_mode=write_mode,
            detector=choices.detector(write_mode, window),
            key=key,
            key_basis=key_basis,
            window=window,
            changes=changes,
            policy=policy,
            masker=masker,
            target=replace(target, masker=masker),
            from_scratch=from_scratch,
            history=state.history if options.history is None else options.history,
            sensitive=sensitive,
            reasons=tuple(choices.reasons),
            fallbacks=tuple(choices.fallbacks),
            notes=tuple(_typing_notes(self._report)),
        )
        if kept and plan.detector.mirrors_source:
            plan = _following_types(plan, kept)
        _check_plan(plan, state)
        return replace(
            plan,
            reasons=(*plan.reasons, *explain(plan), *reasons(policy, found, extract.schema.names)),
        )

    def as_loaded(self, secret: WorkspaceKey) -> tuple[Extract, TargetSchema]:
        """How to read the source, and bring its rows to the table's present types and masks."""
        state, options, content = self._state, self._options, self.table.content
        _require_all_visible(self._dataset, options)
        require_key(state.policy, secret)
        changes = ChangeQuery.of(self._source, self._dataset, options, state.key)
        extract = self._extract(changes, self._held)
        target = target_for(extract.schema, content, state.policy, PartitionLayout(), state.format)
        return extract, replace(target, masker=Masker.of(secret))

    def _extract(self, changes: ChangeQuery | None, names_in_use: Collection[str]) -> Extract:
        dataset, conversions = self._dataset, self._report.read_plan
        if changes:
            dataset, conversions = changes.dataset, {**conversions, **changes.conversions}
        mapping = ColumnMapping(conversions, lake_names(dataset.column_names, names_in_use))
        return Extract(self._source, dataset, mapping, changes.everything() if changes else None)

    def _names_in_use(self) -> list[str]:
        """The column names that stay after this load. A new column must not clash with them."""
        state, names = self._state, list[str]()
        if self._options.mode is Mode.INCREMENTAL:
            names += self._held
        if (state.history or self._options.history) and (past := open_history(self.table).content):
            names += past.columns.names
        return [*names, *state.layout.bucket_key, *(level.column for level in state.layout.levels)]

    def _sensitive_before(self, extract: Extract) -> Iterator[str]:
        """Columns that an earlier load found sensitive, and whose old values the lake may hold.

        One whose domain a user has rejected since is left out.
        """
        outlives_source = self._state.history or self._options.append
        domains = (found for found in self._report.in_force if isinstance(found, DomainMatch))
        rejected = {found.columns for found in domains if found.status is Status.REJECTED}
        for name in self._state.sensitive:
            origin = extract.origins.get(name)
            if origin is None or (outlives_source and (origin,) not in rejected):
                yield name

    def _policy(
        self,
        extract: Extract,
        found: ColumnMasks,
        secret: WorkspaceKey,
    ) -> MaskPolicy:
        """The settings name columns in any case, so that a mask does not miss by a capital."""
        known = {name: name for name in (*self._held, *self._state.sensitive)} | dict(
            extract.mapping.names
        )
        given = {name.casefold(): how for name, how in self._options.columns.items()}
        chosen = {ours: given[n.casefold()] for n, ours in known.items() if n.casefold() in given}
        chosen = self._choices.inherited_masks(extract.types, chosen) | chosen
        stored = self._state.policy
        keeps_keys = self._state.deleted and not self._options.restores_deleted
        if self._options.mode is Mode.INCREMENTAL or keeps_keys:  # New masks must match the old.
            found = replace(found, as_numbers={*found.as_numbers} - stored.treated(Treatment.HASH))
        found = replace(found, sensitive=[*found.sensitive, *_unsearched(extract)])
        policy = next_policy(stored, self._options.mask, chosen, found, secret)
        from_folders = (c.name for c in self._dataset.columns if c.native_type == "partition")
        if policy.hidden.intersection(from_folders):
            chosen = {MEMBER_PATH: Treatment.HASH} | chosen
            return next_policy(policy, False, chosen, ColumnMasks(), secret)
        return policy

    def _window(self, extract: Extract, watermarks: tuple[str, ...]) -> WatermarkRange:
        options = self._options
        kinds = [kind for name in watermarks if is_ordered(kind := extract.schema.field(name).type)]
        if options.lookback and kinds and is_moment(kinds[0]) == isinstance(options.lookback, int):
            raise SettingsError("Give a lookback such as 2h for times, and a number for batch ids.")
        if options.start is None and options.end is None:
            return WatermarkRange(watermarks)
        if len(set(map(is_moment, kinds))) != 1:
            raise SettingsError("A start or an end needs watermarks that are times, or numbers.")
        start = None if options.start is None else parse_watermark(options.start, kinds[0])
        end = None if options.end is None else parse_watermark(options.end, kinds[0], is_end=True)
        return WatermarkRange(watermarks, start, end)


def _with_member_path(dataset: Dataset) -> Dataset:
    if dataset.kind is not DatasetKind.COLLECTION or MEMBER_PATH in dataset.column_names:
        return dataset
    return replace(dataset, columns=(*dataset.columns, Column(MEMBER_PATH, ColumnType.TEXT)))


def _has_local_times(source: Source, report: Report) -> bool:
    kinds = planned_schema(source.arrow_schema(report.dataset), report.read_plan).types
    return any(_element_type(kind) == pa.timestamp("us") for kind in kinds)


@cache
def _element_type(kind: pa.DataType) -> pa.DataType:
    """What the lake stores of a column of this type, or of its lists' items."""
    return elements(pa.nulls(0, storable(kind))).type


def _following_types(plan: Plan, kept: Content) -> Plan:
    """Lets a column take the source's new type, and not text, since all rows can be read again."""
    before, now = kept.state.source_types, plan.source_types
    changed = {name for name in now if now[name] != before.get(name)} - set(plan.key)
    retyped = frozenset(changed.intersection(retyped_columns(plan.extract.schema, kept)))
    if not retyped:
        return plan
    rest, layout = emptied(kept, retyped), plan.target.layout
    target = target_for(plan.extract.schema, rest, plan.policy, layout, plan.table.format)
    return replace(plan, retyped=retyped, target=replace(target, masker=plan.masker))


def _unsearched(extract: Extract) -> Iterator[str]:
    """The columns that no search for personal data covers: file names and bytes."""
    for field in extract.schema:
        if field.name == MEMBER_PATH or is_binary(_element_type(field.type)):
            yield field.name


def _typing_notes(report: Report) -> Iterable[str]:
    about_columns = (note for note in report.all(Note) if note.columns and note.plugin == READ[0])
    return (f"{note.columns[0]}: {note.text}" for note in about_columns)


def _renamed(columns: Iterable[str], names: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(names[name] for name in columns if name in names)


def _check_target(path: str, table: TargetTable, origin: str, options: LoadOptions) -> None:
    state = table.content.state if table.content else None
    if state and state.loaded_at and state.origin != origin:
        raise LakeError(
            f"{path} was loaded from another dataset ({state.origin}). Choose another name with "
            "--as or the `load.table` setting, or truncate the table first."
        )
    if options.format not in (None, table.format):
        raise LakeError(
            f"{path} is a {table.format} table. For {options.format}, choose another lake or "
            "another name."
        )


def _check_settings(dataset: Dataset, as_read: Dataset, options: LoadOptions) -> None:
    """`as_read` also has the columns that a load adds. These may partition, but are no key."""
    given = [name for name in _INCREMENTAL_ONLY if name in options.model_fields_set]
    if given and "mode" not in options.model_fields_set:
        raise SettingsError(f"`{given[0]}` is for incremental loads. Add --mode incremental.")
    watermark = None if options.query else options.watermark
    for name in filter(None, (*options.key, watermark, options.insert_watermark)):
        dataset.column(name)
    for each in filter(None, (options.split_by, options.segment_by, *(options.partition_by or ()))):
        as_read.column(each.column)


def _require_all_visible(dataset: Dataset, options: LoadOptions) -> None:
    if dataset.hidden_rows and not options.visible_rows:
        raise LakeError(
            f"{dataset.hidden_rows} The lake would lack those rows, and lose those that it has. "
            "Use a login that sees them all or, if the visible rows are the ones meant, load with "
            "--visible-rows."
        )


def _check_plan(plan: Plan, state: TableState) -> None:
    if not plan.columns:
        raise SettingsError("It has no column to load.")
    if plan.history and (taken := set(plan.columns) & set(OWN_FIELDS.names)):
        raise SettingsError(f"A history needs the name {min(taken)}, and a column has it.")
    if not plan.options.sync_schema and state.loaded_at:
        _require_same_schema(plan, state)
    if state.deleted and not plan.options.restores_deleted:
        _require_same_key(plan, state)
    if (by := plan.options.segment_by) and not plan.extract.is_sql:
        raise SettingsError("Only a database can be loaded in segments. Remove `segment_by`.")
    if by and plan.extract.mapping.names[by.column] in plan.policy.hidden:
        raise SettingsError(f"Segments would record values of {by.column}, which is masked.")


def _require_same_schema(plan: Plan, state: TableState) -> None:
    before, now = state.source_types, plan.source_types
    names = (name for name in before | now if name not in plan.policy.hidden)
    if changed := [name for name in names if before.get(name) != now.get(name)]:
        raise LakeError(
            f"The source's schema changed in {', '.join(changed)}. Set `load.sync_schema` to true "
            "to follow it."
        )


def _require_same_key(plan: Plan, state: TableState) -> None:
    lifted = state.policy.treated(Treatment.HASH) - plan.policy.hidden
    if plan.key != state.key or lifted & set(plan.key):
        raise LakeError(
            f"Records were deleted from {plan.path} by {', '.join(state.key)}. Keep that key as it "
            "was, or add --mode full, which brings them back."
        )
