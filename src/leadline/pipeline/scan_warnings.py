"""Warnings of what a scan could not see, and of rules and patterns that select nothing."""

from collections.abc import Collection, Iterator, Sequence

from leadline.model.datasets import Dataset
from leadline.model.wording import counted, some
from leadline.settings.rules import Rule
from leadline.settings.settings import Settings
from leadline.settings.types import matches_any

_NAMING = "A dataset's name has no schema, folder or extension."


def hidden_rows(datasets: Sequence[Dataset]) -> Iterator[str]:
    if ids := sorted(dataset.id for dataset in datasets if dataset.hidden_rows):
        yield (
            f"Row security may hide rows of {some(ids, 5)} from this login. "
            "Those rows were not searched."
        )


def unread_pictures(documents: int) -> Iterator[str]:
    if documents:
        yield (
            f"Pictures or scanned pages in {counted(documents, 'document')} were not searched. "
            "Install Tesseract (`apt install tesseract-ocr` or `brew install tesseract`), and "
            "scan again."
        )


def unmatched_rules(
    settings: Settings, scanned: Collection[str], datasets: Sequence[Dataset]
) -> Iterator[str]:
    """`datasets` are all the catalog's. A rule for a source outside the scan is not judged."""
    rules = settings.rules
    if not rules.all:
        return
    sources = {*scanned, *settings.sources, *(dataset.source for dataset in datasets)}
    used = {rule for dataset in datasets for at in _places(dataset) for rule in rules.applying(*at)}
    for rule in (rule for rule in rules.all if rule not in used):
        if not any(map(rule.reaches, sources)):
            yield f"Check {rule}: no source has that name."
        elif any(map(rule.reaches, scanned)) and _must_match_a_dataset(rule):
            yield f"Check {rule}: it matches no dataset. {_NAMING}"


def missed_exclusions(settings: Settings, datasets: Sequence[Dataset]) -> Iterator[str]:
    """A pattern that spells out a file's extension lets in the file that it was to keep out."""
    missed = {
        rule: dataset.id
        for dataset in datasets
        for rule in settings.rules.applying(dataset.source, dataset.schema, dataset.name)
        if matches_any(rule.scope.exclude, dataset.path[-1])
    }
    yield from (f"Check {rule}: it lets in {id_}. {_NAMING}" for rule, id_ in missed.items())


def unmatched_patterns(only: Sequence[str], datasets: Sequence[Dataset]) -> Iterator[str]:
    for pattern in only:
        if not any(matches_any((pattern,), dataset.name) for dataset in datasets):
            yield f"Check --only {pattern}: it matches no dataset. {_NAMING}"


def _must_match_a_dataset(rule: Rule) -> bool:
    """One that excludes may be the very reason that it meets none."""
    scope = rule.scope
    is_narrow = any((scope.schema_, scope.dataset, scope.include, scope.include_schemas))
    return is_narrow and not (scope.exclude or scope.exclude_schemas)


def _places(dataset: Dataset) -> Iterator[tuple[str, str, str]]:
    """Rules on how to read files meet a collection's members, too."""
    yield dataset.source, dataset.schema, dataset.name
    for member in dataset.members:
        folder, _, file = member.path.rpartition("/")
        yield dataset.source, folder, file.partition(".")[0]
