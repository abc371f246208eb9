"""Decides which domains one column could have, from its name, its type and its values.

A user's domain is decided by its own criteria alone. A built-in one is scored by how well the
values match its formats, and by how far the column's name supports it.
"""

from collections.abc import Container, Iterator
from dataclasses import replace

from leadline.discovery.domains.by_formats import by_formats
from leadline.discovery.domains.column_names import NameReading
from leadline.discovery.domains.conformance import ColumnSample
from leadline.discovery.domains.criteria import Classification, ColumnContext, DomainsParameters
from leadline.discovery.domains.definitions import ValueFormat
from leadline.discovery.domains.library import Library, NamedDomain
from leadline.discovery.domains.resemblance import are_ordinary_words
from leadline.discovery.domains.scoring import Basis, Support, score
from leadline.model.datasets import ColumnType
from leadline.model.domains import Match

_FEW_OPTIONS = 20
_OPTION = r"\D+|\D{3}.*"
_SOMETHING_ELSE = (
    r"[+-]?\d{1,3}|0x[\da-fA-F]+|(?:\w+:/)?/\S*|.*\.(?i:pdf|png|jpe?g|gif|svg|docx?|xlsx?|html?|php)"
    r"|(?s)(?:\S+\s+){6}.*"
)
"""A small number, an address in memory, a path, a file's name or a sentence."""
_SCRAMBLED = r"\S*(?:[\d*]\S{4}|\S{4}[\d*=])\S*|[a-zA-Z]*(?:[a-z][A-Z]{2}|[^aeiouy\W]{5})[a-zA-Z]*"


def classify(
    sample: ColumnSample, library: Library, parameters: DomainsParameters, chosen: Container[str]
) -> list[Classification]:
    """The column's classifications, best first. One domain may appear more than once."""
    is_blind = parameters.discover_by == "values"
    name = NameReading() if is_blind else library.names.read(sample.name, sample.table)
    classifications = _classifications(ColumnContext(sample, name, parameters, chosen), library)
    return sorted(classifications, key=lambda classification: -classification.score)


def _classifications(context: ColumnContext, library: Library) -> Iterator[Classification]:
    names = (name for name, support in context.name.support.items() if support is Support.NAME)
    named = [entry for entry in map(library.entry, sorted(names)) if context.admits(entry)]
    if context.parameters.discover_by == "names":
        yield from map(_by_name_alone, named)
        return
    own = (entry for entry in map(library.entry, library.given) if entry.is_own)
    found = list(filter(None, (_by_own_rule(context, e) for e in own if context.admits(e))))
    found += by_formats(context, library)
    yield from found
    settled = {each.entry.name for each in found if each.is_settled}
    may_guess = context.parameters.discover_by == "both"
    for entry in (entry for entry in named if entry.name not in settled):
        classification = _by_shape(context, entry)
        if classification and may_guess and _are_no_names(context.sample, entry):
            yield replace(_by_name_alone(entry), needs_table=True)
        elif classification and (may_guess or classification.match is Match.VALUES):
            yield classification
        elif may_guess:
            yield from _despite_values(context.sample, entry, is_explained=bool(settled))


def _by_own_rule(context: ColumnContext, entry: NamedDomain) -> Classification | None:
    """Always counted on all the values, for its criteria alone decide."""
    support = context.support(entry)
    least = {"nothing": Support.NONE, "mention": Support.MENTION, "name": Support.NAME}
    formats = [f for f in entry.domain.rules if support >= least.get(f.needs, Support.HINT)]
    if not formats:
        return None
    counts = context.sample.count(*formats)
    found = context.classified(entry, counts, entry.label, score(Basis.OWN_RULE))
    return found if found.match is Match.VALUES else None


def _by_shape(context: ColumnContext, entry: NamedDomain) -> Classification | None:
    """For a well-named column whose values fail the strict rule, as test data does."""
    sample, shape = context.sample, entry.domain.shape
    if not shape or sample.share(sample.fitting(shape)) < 0.5:
        return None
    labels = (f.label for f in entry.domain.formats if f.names and f.label in context.name.formats)
    label = f"written like {next(labels, entry.label)}"
    counts = sample.count(ValueFormat(pattern=shape))
    found = context.classified(entry, counts, label, score(Basis.SHAPE))
    if found.match is Match.VALUES:
        return found
    return replace(found, match=Match.NAME, score=score(Basis.NAME))


def _are_no_names(sample: ColumnSample, entry: NamedDomain) -> bool:
    """Any two words have the shape of a person's name, as "Head Office" has."""
    is_of_names = any(each.likeness == "full_names" for each in entry.domain.formats)
    return is_of_names and are_ordinary_words(sample.texts)


def _despite_values(
    sample: ColumnSample, entry: NamedDomain, is_explained: bool
) -> Iterator[Classification]:
    """For a well-named column whose values do not even have the domain's shape.

    A few options, or values that are plainly something else, contradict the name. What looks hashed
    or scrambled does not. The rest may be carelessly entered, if the table is about people.
    """
    texts, domain = sample.texts, entry.domain
    if not texts or not (domain.rules or domain.shape) or entry.is_own:
        yield _by_name_alone(entry)
        return
    if is_explained or not domain.is_sensitive or sample.type is not ColumnType.TEXT:
        return
    are_few = len(texts) <= min(_FEW_OPTIONS, sum(sample.counts) / 2)
    are_options = are_few and sample.share(sample.fitting(_OPTION)) >= 0.5
    if not are_options and sample.share(sample.fitting(_SOMETHING_ELSE)) <= 0.6:
        is_scrambled = not are_few and sample.share(sample.fitting(_SCRAMBLED)) >= 0.5
        yield replace(_by_name_alone(entry), needs_table=not is_scrambled)


def _by_name_alone(entry: NamedDomain) -> Classification:
    evidence = f"Only the column's name says that it holds {entry.label}"
    basis = Basis.OWN_NAME if entry.is_own else Basis.NAME
    return Classification(entry, Match.NAME, score(basis), (evidence,))
