"""The `appearance` plugin: what each column's values look like. A load runs it to choose masks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from statistics import median_high
from typing import Any

import numpy as np
import pyarrow as pa

from leadline.arrays.fields import fields_of
from leadline.arrays.suspects import suspects_among
from leadline.arrays.text import canonical_text
from leadline.arrays.types import column_type, is_text, plain
from leadline.discovery.plugin import Parameters, Plugin, Subject
from leadline.engines.base import Rows, Values
from leadline.engines.folds import FAIR_SAMPLE, Frequencies, LowestHashes, SimpleFold
from leadline.model import value_kinds, vocabulary
from leadline.model.datasets import ColumnType
from leadline.model.fields import Fields
from leadline.model.findings import Finding
from leadline.model.profiles import Appearance, Look, LookKind, Suspicion
from leadline.model.suspects import are_many_proper_names

_SAMPLE = LowestHashes(300)
_MOST_OPTIONS = 50
_ROWS_PER_OPTION = 3
_MOST_JUDGED = 50_000
"""A column of more values, with suspects even in its sample, is taken to raise every suspicion."""
_DECIDING_PACKAGES = ("model", "arrays", "discovery/privacy")
_WORD_LISTS = ("faker", "pyspellchecker")

Suspicions = frozenset[Suspicion]


class AppearanceParameters(Parameters):
    active: bool = False
    """Whether a scan runs it too. That spares a load with `--mask` a search of its own."""


class AppearancePlugin(Plugin[AppearanceParameters]):
    name = "appearance"
    label = "columns judged for masking"
    parameters = AppearanceParameters

    def survey(self, values: Values, subject: Subject[AppearanceParameters]) -> Appearance:
        kind, look = column_type(values.arrow_type), Look(LookKind.BLANK)
        if values.distinct and kind is ColumnType.BINARY:
            look = Look(LookKind.UNKNOWN)
        elif values.distinct:
            sample = values.fold(FAIR_SAMPLE).head(_SAMPLE.size)
            is_assumed = values.distinct > _MOST_JUDGED and _SUSPICIONS.summarise(sample)
            suspicions = frozenset(Suspicion) if is_assumed else values.fold(_SUSPICIONS)
            look = _look(kind, sample, suspicions)
        return Appearance(dataset=subject.report.id, columns=(values.name,), look=look)

    def inspect(
        self, subject: Subject[AppearanceParameters], rows: Rows, surveys: Mapping[str, Any]
    ) -> Iterable[Finding]:
        for column, appearance in surveys.items():
            found = subject.report.one(Fields, column)
            is_parsed = found and subject.report.type_of(column) is not ColumnType.LIST
            yield _with_fields(appearance, found, rows) if found and is_parsed else appearance

    def fingerprint(self) -> str:
        """A look from other code or other word lists must not choose a mask."""
        root = Path(__file__).parents[2]
        files = sorted(file for name in _DECIDING_PACKAGES for file in (root / name).glob("*.py"))
        versions = " ".join(map(version, _WORD_LISTS)).encode()
        return sha256(b"".join(map(Path.read_bytes, files)) + versions).hexdigest()


@dataclass(frozen=True)
class _FindSuspicions(SimpleFold[Frequencies, Suspicions]):
    """In all the values, since a sample would miss a rare one."""

    def summarise(self, batch: Frequencies) -> Suspicions:
        found = suspects_among(batch.values) if is_text(batch.values.type) else ()
        return frozenset(suspicion for _, suspicion in found)

    def merge(self, left: Suspicions, right: Suspicions) -> Suspicions:
        return left | right


_SUSPICIONS = _FindSuspicions()
_FieldSamples = dict[str, tuple[Frequencies, Suspicions]]


@dataclass(frozen=True)
class _SampleFields(SimpleFold[pa.RecordBatch, _FieldSamples]):
    """For each field that discovery has listed, a fair sample and the suspicions of all values."""

    found: Fields

    def summarise(self, batch: pa.RecordBatch) -> _FieldSamples:
        fields = fields_of(batch, self.found.columns[0], self.found.layout).fields
        listed = (f.name for f in self.found.fields if f.name in fields)
        counted = {path: _counted(fields[path].values) for path in listed}
        return {p: (_SAMPLE.summarise(c), _SUSPICIONS.summarise(c)) for p, c in counted.items()}

    def merge(self, left: _FieldSamples, right: _FieldSamples) -> _FieldSamples:
        merged = left | right
        for path in left.keys() & right.keys():
            sample = _SAMPLE.summarise((left[path][0] + right[path][0]).added_up())
            merged[path] = sample, left[path][1] | right[path][1]
        return merged


def _with_fields(appearance: Appearance, found: Fields, rows: Rows) -> Appearance:
    columns = list(filter(None, (found.layout.attribute_column, *found.columns)))
    samples = rows.fold(columns, _SampleFields(found))
    looks = ((f.name, _look(f.type, *samples[f.name])) for f in found.fields if f.name in samples)
    return replace(appearance, fields=tuple(looks))


def look_of_rows(values: pa.Array) -> Look:
    """Of a few rows that are at hand."""
    if not len(counted := _counted(plain(values).drop_null())):
        return Look(LookKind.BLANK)
    sample = _SAMPLE.summarise(counted)
    return _look(column_type(values.type), sample, _SUSPICIONS.summarise(counted))


def _counted(values: pa.Array) -> Frequencies:
    return Frequencies(values, np.ones(len(values), np.int64)).added_up()


def _look(kind: ColumnType, sample: Frequencies, suspicions: Suspicions) -> Look:
    """The median tells whether values repeat, for one may fill all the rows with nothing to say."""
    texts = canonical_text(sample.values).to_pylist()
    counted = zip(texts, sample.counts.tolist(), strict=True) if len(texts) <= _MOST_OPTIONS else ()
    counts = [n for text, n in counted if text.strip().lower() not in vocabulary.PLACEHOLDERS]
    looks_like = value_kinds.kind_of_column(kind, texts)
    return Look(
        looks_like,
        repeats=bool(counts) and median_high(counts) >= _ROWS_PER_OPTION,
        fewest_rows=min(counts, default=0),
        has_only_marks=looks_like is LookKind.WORDS and value_kinds.are_marks(texts),
        suspicions=tuple(sorted(suspicions)),
        has_many_proper_names=bool(suspicions) and _has_many_proper_names(sample),
    )


def _has_many_proper_names(sample: Frequencies) -> bool:
    places = [place for place, _ in suspects_among(sample.values)]
    return are_many_proper_names(sample.counts[places].tolist(), sample.rows)
