"""Which of a report's source values may leave the house, in an export or any other way.

A value leaves only for a reason. Its column must be one that `--mask` would leave in the clear,
and a text must itself be a short code or ordinary words, unless a harmless domain explains it.
Even then it must not be one that may name someone.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from leadline.discovery.domains.library import library_of
from leadline.discovery.privacy.masks import MaskChooser
from leadline.discovery.privacy.rules import Ruling
from leadline.model.datasets import ColumnType
from leadline.model.findings import Finding, Stage
from leadline.model.profiles import Appearance, Look, LookKind, Scalar, ValueSummary
from leadline.model.reports import Report
from leadline.model.suspects import are_many_proper_names, suspicion_of
from leadline.model.value_kinds import is_harmless_text, kind_of_column

if TYPE_CHECKING:
    import pyarrow as pa


def disclosed(report: Report) -> Report:
    """The report with only those values."""
    rulings = MaskChooser([report.with_findings(_appearances(report))], library_of({})).rulings

    def fit(found: Finding) -> Finding:
        if not isinstance(found, ValueSummary):
            return found
        ruling = rulings.get((report.id, found.columns[0]), Ruling(False))
        return _harmless_part(found, ruling, report)

    return replace(report, findings=tuple(map(fit, report.findings)))


def harmless_columns(report: Report, samples: Mapping[str, "pa.Array"]) -> set[str]:
    """Of their texts, still only the harmless ones may leave."""
    from leadline.discovery.privacy.plugin import look_of_rows

    looks = (
        Appearance(dataset=report.id, columns=(name,), look=look_of_rows(values))
        for name, values in samples.items()
    )
    judged = report.without("appearance", Stage.INSPECT).with_findings(looks)
    rulings = MaskChooser([judged], library_of({})).rulings
    return {n for n in samples if rulings[report.id, n].is_harmless and report.is_cleared(n)}


def _appearances(report: Report) -> Iterator[Appearance]:
    """As the stored values show them. Those of text are all common ones."""
    for column in report.dataset.column_names:
        summary = report.one(ValueSummary, column)
        held = (*summary.held, *summary.listed) if summary else ()
        texts = list(dict.fromkeys(str(value) for value in held if value is not None))
        kind = kind_of_column(report.type_of(column), texts) if texts else LookKind.UNKNOWN
        rows = [(n, suspicion_of(str(value))) for value, n in (summary.top if summary else ())]
        many = are_many_proper_names([n for n, found in rows if found], sum(n for n, _ in rows))
        look = Look(kind, repeats=True, has_many_proper_names=many)
        yield Appearance(dataset=report.id, columns=(column,), look=look)


def _harmless_part(summary: ValueSummary, ruling: Ruling, report: Report) -> ValueSummary:
    [column] = summary.columns
    if not (ruling.is_harmless and report.is_cleared(column)):
        return ValueSummary(dataset=summary.dataset, columns=summary.columns)
    kind = report.type_of(column)
    if kind.is_number or kind.is_temporal or kind is ColumnType.BOOLEAN:
        return summary

    def may_leave(value: Scalar | None) -> bool:
        if ruling.is_by_domain:
            return suspicion_of(str(value)) not in ruling.exceptions
        return is_harmless_text(str(value))

    return replace(
        summary,
        min=summary.min if may_leave(summary.min) else None,
        max=summary.max if may_leave(summary.max) else None,
        top=tuple((value, rows) for value, rows in summary.top if may_leave(value)),
        placeholders=tuple(filter(may_leave, summary.placeholders)),
        listed=tuple(value if may_leave(value) else None for value in summary.listed),
    )
