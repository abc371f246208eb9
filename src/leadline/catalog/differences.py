"""What changed between two versions, of the kinds that someone should hear about."""

from collections.abc import Iterator, Sequence

from leadline.model.conversions import Conversion
from leadline.model.domains import DomainMatch
from leadline.model.findings import RowCount, Status
from leadline.model.keys import Key, PrimaryKey, Relationship, UniqueKey
from leadline.model.loads import Lineage
from leadline.model.profiles import Profile
from leadline.model.reports import Report
from leadline.model.versions import Difference
from leadline.model.versions import DifferenceKind as Kind

COMPARED_KINDS = (
    *(RowCount, Conversion, Profile, DomainMatch),
    *(PrimaryKey, UniqueKey, Relationship, Lineage),
)

_Change = tuple[Kind, tuple[str, ...], str]
_INFERRED, _REJECTED = Status.INFERRED, Status.REJECTED


def differences(
    old: Sequence[Report], new: Sequence[Report], null_shift: float, count_shift: float
) -> list[Difference]:
    """The shifts are the least that count: in the share of nulls, and relative to the old rows.

    A lake's table that no scan has read is left out, because it only repeats its source's changes.
    """
    before, after = ({report.id: report for report in reports} for reports in (old, new))
    found = []
    for id_ in sorted(before.keys() | after.keys()):
        latest = after.get(id_) or before[id_]
        if latest.one(Lineage) and not latest.one(Profile):
            continue
        if id_ not in after:
            changes: list[_Change] = [(Kind.SCHEMA, (), "The dataset was removed")]
        else:
            was, now = before.get(id_) or Report(after[id_].dataset), after[id_]
            changes = [] if id_ in before else [(Kind.SCHEMA, (), "The dataset was added")]
            changes += _schema(was, now) if id_ in before else ()
            changes += [*_personal(was, now), *_keys(was, now), *_orphans(was, now)]
            changes += [*_nulls(was, now, null_shift), *_counts(was, now, count_shift)]
        found += [Difference(kind, id_, columns, text) for kind, columns, text in changes]
    return found


def _schema(was: Report, now: Report) -> Iterator[_Change]:
    before, after = _types(was), _types(now)
    for name in before | after:
        if name not in after:
            yield Kind.SCHEMA, (name,), "The column was removed"
        elif name not in before:
            yield Kind.SCHEMA, (name,), "The column was added"
        elif before[name] != after[name] and None not in (before[name], after[name]):
            yield Kind.SCHEMA, (name,), f"The type changed from {before[name]} to {after[name]}"


def _types(report: Report) -> dict[str, str | None]:
    """None for text whose type no scan has decided yet."""
    is_read = report.rows is not None
    return {
        c.name: (report.type_of(c.name) if is_read else None)
        if c.untyped
        else c.native_type or c.type
        for c in report.dataset.columns
    }


def _personal(was: Report, now: Report) -> Iterator[_Change]:
    known = {found.identity for found in was.all(DomainMatch) if found.sensitive}
    # A scan concludes a composite from the columns of a lake's table, which its load reported.
    is_loaded = now.one(Lineage) is not None
    for found in now.all(DomainMatch):
        if found.sensitive and found.identity not in known and (found.columns or not is_loaded):
            yield Kind.PERSONAL, found.columns, f"New personal data: {found.name}"


def _keys(was: Report, now: Report) -> Iterator[_Change]:
    held = {frozenset(key.columns): key for key in (*was.all(UniqueKey), *was.all(PrimaryKey))}
    keys = [finding for finding in now.in_force if isinstance(finding, Key)]
    broken = {frozenset(k.columns): k for k in keys if k.is_broken and k.status is not _REJECTED}
    for columns, key in broken.items():
        if key.duplicates > (held[columns].duplicates if columns in held else 0):
            yield Kind.KEYS, key.columns, f"The key is broken. Repeated rows: {key.duplicates:,}"
    for columns, key in held.items():
        is_minimal = not any(other < columns for other in held)
        is_accounted_for = any(columns.issuperset(other.columns) for other in keys)
        # Several columns are often unique together by chance, and any new row may end that.
        is_meant = len(columns) == 1 or isinstance(key, PrimaryKey) or key.status is not _INFERRED
        is_gone = not is_accounted_for and columns <= set(now.dataset.column_names)
        if is_minimal and is_meant and is_gone:
            yield Kind.KEYS, key.columns, "It is no longer a key"


def _orphans(was: Report, now: Report) -> Iterator[_Change]:
    settled = (*now.all(Relationship), *now.rejected(Relationship))
    links = {link.identity: link for link in settled}
    for old in was.all(Relationship):
        new = links.get(old.identity)
        if new is None and set(old.columns) <= set(now.dataset.column_names):
            yield Kind.ORPHANS, old.columns, f"It no longer refers to {old.parent}"
        elif new and new.status is not _REJECTED and (new.orphans or 0) > (old.orphans or 0):
            earlier = "" if old.orphans is None else f" from {old.orphans:,}"
            text = f"Rows that {old.parent} lacks rose{earlier} to {new.orphans:,}"
            yield Kind.ORPHANS, old.columns, text


def _nulls(was: Report, now: Report, least: float) -> Iterator[_Change]:
    for new in now.all(Profile):
        old = was.one(Profile, new.columns[0])
        if old and old.rows and new.rows:
            before, after = old.nulls / old.rows, new.nulls / new.rows
            if before != after and round(abs(after - before), 9) >= least:
                label = ", in a sample" if was.sampled_rows or now.sampled_rows else ""
                yield Kind.NULLS, new.columns, f"Nulls went from {before:.1%} to {after:.1%}{label}"


def _counts(was: Report, now: Report, least: float) -> Iterator[_Change]:
    before, after = was.rows, now.rows
    if before is not None and after is not None and abs(after - before) >= max(least * before, 1):
        yield Kind.COUNTS, (), f"Rows went from {before:,} to {after:,}"
