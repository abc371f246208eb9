"""What a plugin's steps have in common: its view of a dataset, its findings and its failures."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from hashlib import blake2b
from typing import Any

import msgspec

from leadline.discovery.plugin import Parameters, Plugin, Subject
from leadline.model.encoding import decoded, encoded
from leadline.model.errors import CatalogError, LeadlineError, is_debugging, safe_message
from leadline.model.findings import Finding, Stage, Status
from leadline.model.keys import Sketch
from leadline.model.kinds import BUILT_IN_KINDS
from leadline.model.profiles import ValueSummary
from leadline.model.reports import Report
from leadline.model.runs import CancelledScanError


def subject_for(
    report: Report, plugin: Plugin[Any], parameters: Parameters, stage: Stage, changed: bool = True
) -> Subject[Any]:
    earlier = report.made_by(plugin.name, stage)
    others = report.without(plugin.name, stage) if earlier else report
    return Subject(others, parameters, earlier, changed)


def connect(plugin: Plugin[Any], subjects: Sequence[Subject[Any]]) -> Mapping[str, list[Finding]]:
    """The plugin's findings across datasets, by the dataset that they belong to."""
    found: dict[str, list[Finding]] = defaultdict(list)
    for finding in attributed(plugin.connect(subjects), plugin.name, Stage.CONNECT):
        # The gate stands in the inspection, so values cannot come this way.
        if not isinstance(finding, ValueSummary):
            found[finding.dataset].append(finding)
    return {s.report.id: above_threshold(found[s.report.id], s.parameters) for s in subjects}


def overrides(plugin: Plugin[Any], *steps: str) -> bool:
    return any(getattr(type(plugin), step) is not getattr(Plugin, step) for step in steps)


def attributed(findings: Iterable[Finding], plugin: str, stage: Stage) -> list[Finding]:
    return [_storable(replace(f, plugin=plugin, stage=stage, decided=None)) for f in findings]


def above_threshold(findings: Iterable[Finding], parameters: Parameters) -> list[Finding]:
    return [
        finding
        for finding in findings
        if finding.status is not Status.INFERRED
        or finding.score is None
        or finding.score > parameters.threshold
    ]


@contextmanager
def caught(record: Callable[[str], object]) -> Iterator[None]:
    """Hands a failure's message to `record`, and lets the run go on."""
    try:
        yield
    except Exception as error:
        record(failure_message(error))


def failure_message(error: Exception) -> str:
    """Raises the errors after which a run cannot go on."""
    if isinstance(error, CancelledScanError | CatalogError):
        raise error
    if is_debugging():
        import traceback

        traceback.print_exception(error)
    return safe_message(error)


def _storable(finding: Finding) -> Finding:
    """The finding as the catalog will return it. Raises if the catalog could not read it back."""
    kind = type(finding)
    if "kind" not in vars(kind) or BUILT_IN_KINDS.get(kind.kind, kind) is not kind:
        raise LeadlineError(f"{kind.__name__} needs a `kind` of its own, which is not built in.")
    try:
        return decoded(encoded(finding), kind)
    except (TypeError, msgspec.ValidationError) as error:
        raise LeadlineError(f"A {kind.__name__} has a field of the wrong type: {error}.") from None


def reuse_if_unchanged(
    plugin: str,
    subjects: Sequence[Subject[Any]],
    conclude: Callable[[], Iterable[Finding]],
    is_final: Callable[[Finding], bool] = lambda _: True,
) -> list[Finding]:
    """The last answer of a `connect` step if nothing has changed, else a new one from `conclude`.

    Removing a dataset changes no other, so each answer records which datasets it was made from.
    """
    ids = sorted(subject.report.id for subject in subjects)
    if not ids:
        return []
    digest = blake2b("\n".join(ids).encode(), digest_size=16).digest()
    earlier = [finding for subject in subjects for finding in subject.earlier]
    same_datasets = any(isinstance(each, Sketch) and each.sealed == digest for each in earlier)
    if same_datasets and not any(s.changed for s in subjects) and all(map(is_final, earlier)):
        return earlier
    return [*conclude(), Sketch(dataset=ids[0], purpose=f"{plugin} datasets", sealed=digest)]
