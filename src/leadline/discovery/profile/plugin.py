"""The `profile` plugin: exact figures for every column."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from pydantic import Field

from leadline.arrays.text import json_values
from leadline.arrays.types import column_type
from leadline.discovery.column_types.decide import apparent_types
from leadline.discovery.column_types.spellings import CountSpellings
from leadline.discovery.plugin import Parameters, Plugin, Subject
from leadline.discovery.profile.code_lists import code_list
from leadline.discovery.profile.counts import (
    EXACT_UP_TO,
    FREQUENT,
    Extremes,
    LengthCounts,
    NonFiniteRows,
    patterns,
    top_values,
)
from leadline.discovery.profile.distribution import distribution
from leadline.discovery.profile.irregular import respelt_rows, with_placeholders
from leadline.engines.base import Rows, Values
from leadline.engines.folds import FAIR_SAMPLE
from leadline.model.datasets import ColumnType
from leadline.model.findings import Finding
from leadline.model.profiles import Profile, Scalar, ValueSummary
from leadline.model.reports import Report

_ROWS_PER_OPTION = 5
_LONGEST_SHOWN = 200


class ProfileParameters(Parameters):
    top_values: int = Field(10, ge=1)
    """How many of a column's commonest values to keep."""
    max_options: int = Field(20, ge=1)
    """The most distinct values that a small set of options may have. All of them are kept."""


class ProfilePlugin(Plugin[ProfileParameters]):
    name = "profile"
    label = "columns profiled"
    parameters = ProfileParameters

    def survey(self, values: Values, subject: Subject[ProfileParameters]) -> list[Finding]:
        dataset, parameters = subject.report.dataset, subject.parameters
        column, kind = dataset.column(values.name), column_type(values.arrow_type)
        about: dict[str, Any] = {"dataset": dataset.id, "columns": (values.name,)}
        few = 0 < values.distinct <= min(parameters.max_options, values.total // _ROWS_PER_OPTION)
        profile = partial(
            Profile,
            **about,
            type=kind if column.untyped and column.type is not ColumnType.LIST else column.type,
            rows=values.rows,
            nulls=values.nulls,
            distinct=values.distinct,
            non_distinct=values.total - values.distinct,
            is_options=few,
            **values.cached(_figures),
        )
        if not values.distinct or kind is ColumnType.BINARY:
            return [profile()]
        shown = max(parameters.top_values, values.distinct if few else 0)
        is_ordered = ColumnType.OTHER not in (kind, column.type)
        summary, placeholders = values.cached(_summary, shown, is_ordered)
        return [profile(placeholders=placeholders), replace(summary, **about)]

    def inspect(
        self, subject: Subject[ProfileParameters], rows: Rows, surveys: Mapping[str, Any]
    ) -> Iterable[Finding]:
        found = list(chain.from_iterable(surveys.values()))
        listed = code_list(subject.report, rows, [f for f in found if isinstance(f, Profile)])
        return (
            replace(f, listed=listed[f.columns[0]])
            if isinstance(f, ValueSummary) and f.columns[0] in listed
            else f
            for f in found
        )

    def count(self, report: Report) -> int:
        return len(report.all(Profile))


def _figures(values: Values) -> dict[str, Any]:
    """The fields of a `Profile` that depend on the type."""
    kind = column_type(values.arrow_type)
    if not values.distinct:
        return {}
    if kind is ColumnType.BINARY:
        return {"lengths": values.fold(LengthCounts())}
    if kind is ColumnType.TEXT:
        values.prepare(LengthCounts(), FAIR_SAMPLE, FREQUENT, CountSpellings(), Extremes())
        return {
            "lengths": values.fold(LengthCounts()),
            "patterns": patterns(values),
            "patterns_sampled": values.distinct > EXACT_UP_TO,
            "apparent_types": apparent_types(values),
            "respelt": respelt_rows(values),
        }
    if kind in (ColumnType.FLOAT, ColumnType.DATE, ColumnType.TIMESTAMP):
        return {"non_finite": values.fold(NonFiniteRows())}
    return {}


def _summary(values: Values, shown: int, is_ordered: bool) -> tuple[ValueSummary, int]:
    """Of no column in particular. With it, how many rows hold placeholders."""
    kind, top = column_type(values.arrow_type), top_values(values, shown)
    figures: dict[str, Any] = {
        "top": tuple(zip(_shown(top.values), top.counts.tolist(), strict=True))
    }
    if is_ordered and len(extremes := values.fold(Extremes())):
        figures["min"], figures["max"] = _shown(extremes.values)
        figures["extreme_rows"] = tuple(extremes.counts.tolist())
        if kind.is_number or kind.is_temporal:
            figures |= vars(distribution(values, extremes.values))
    return with_placeholders(ValueSummary(dataset="", **figures), values)


def _shown(array: Any) -> list[Scalar]:
    return [
        f"{value[:_LONGEST_SHOWN]}…"
        if isinstance(value, str) and len(value) > _LONGEST_SHOWN
        else value
        for value in json_values(array)
    ]
