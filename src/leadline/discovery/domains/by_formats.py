"""Classifies a column by how well its values fit the formats of the built-in domains."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from leadline.discovery.domains.conformance import Conformance, value_test
from leadline.discovery.domains.criteria import Classification, ColumnContext
from leadline.discovery.domains.definitions import ValueFormat
from leadline.discovery.domains.library import Library, NamedDomain
from leadline.discovery.domains.resemblance import LOOKED_AT, resemblance
from leadline.discovery.domains.scoring import Basis, DomainFeatures, Support, doubt, score
from leadline.model.domains import Match

_FIRST_TRIES, _MOST_TRIES = 12, 60
_BEYOND_CHANCE = 0.75
"""One in ten numbers passes a check digit by chance. This share of a column does not."""
_SAMPLING_SLACK = 0.8
_LOW_PERCENT = 50


@dataclass(frozen=True)
class _Fit:
    """A format, and the positions in the sample of the values that fit its pattern."""

    format: ValueFormat
    positions: Sequence[int]
    support: Support
    resemblance: float = 1.0

    @property
    def score(self) -> float:
        each = self.format
        if each.is_distinctive:
            return score(DomainFeatures(Basis.DISTINCTIVE, self.support))
        is_checked, is_twice = bool(each.checksum or each.search), each.needs == "hint_and_table"
        return score(
            DomainFeatures(Basis.FORMAT, self.support, self.resemblance, is_checked, is_twice)
        )


def by_formats(context: ColumnContext, library: Library) -> Iterator[Classification]:
    sample, name = context.sample, context.name
    possible = library.formats_for(sample.types, bool(name.support) or name.is_meaningless)
    fitting = library.fitting(sample.texts, possible)
    fits: dict[str, list[_Fit]] = defaultdict(list)
    for number in sorted(possible if _must_count_all(context) else fitting):
        entry, each = library.formats[number]
        if (support := _support(context, entry, each)) is not None and context.admits(entry):
            fits[entry.name].append(_Fit(each, fitting.get(number, ()), support))
    for domain, own in fits.items():
        yield from _of_domain(context, library.entries[domain], own)


def _of_domain(
    context: ColumnContext, entry: NamedDomain, fits: Sequence[_Fit]
) -> Iterator[Classification]:
    """A classification that stands alone or, failing that, one that other columns must support."""
    if not _are_enough(context, entry, fits):
        return
    held = [confirmed for fit in fits if (confirmed := _confirmed(context, fit))]
    alone = [fit for fit in held if fit.support is not Support.TABLE]
    if found := _combined(context, entry, alone):
        yield found
    is_settled = found and found.match is Match.VALUES
    if len(alone) < len(held) and not is_settled and (found := _combined(context, entry, held)):
        yield replace(found, needs_table=True)


def _must_count_all(context: ColumnContext) -> bool:
    """A few rows can meet a low minimum without showing in the sample."""
    minimum, percent = context.parameters.minimum, context.parameters.min_percent
    is_low = minimum == "rows" or (percent is not None and percent < _LOW_PERCENT)
    return is_low and context.sample.values is not None


def _support(context: ColumnContext, entry: NamedDomain, each: ValueFormat) -> Support | None:
    """How far the column's name supports a format. None where the format needs more."""
    name, support = context.name, context.support(entry)
    is_other_thing = name.is_about_things and entry.name not in name.mentioned
    if is_other_thing and entry.domain.is_sensitive and each.is_confusable:
        return None
    match each.needs:
        case "nothing":
            return support
        case "table":
            return support or (Support.TABLE if name.is_meaningless else None)
        case "hint":
            return support or None
        case "hint_and_table":
            return Support.TABLE if Support.HINT <= support < Support.NAME else None
        case "mention":
            return support if support >= Support.MENTION else None
        case "name":
            return support if support and each.label in name.formats else None


def _are_enough(context: ColumnContext, entry: NamedDomain, fits: Sequence[_Fit]) -> bool:
    positions = {position for fit in fits for position in fit.positions}
    slack = _SAMPLING_SLACK if context.sample.values else 1
    least = slack * context.parameters.least_share(entry)
    return bool(fits) and (_must_count_all(context) or context.sample.share(positions) >= least)


def _confirmed(context: ColumnContext, fit: _Fit) -> _Fit | None:
    """The fit, or None if its values are too few, pass by chance or resemble something else."""
    each = fit.format
    texts = [context.sample.texts[position] for position in fit.positions]
    if each.digits and context.sample.type.is_number:
        texts = [text.zfill(each.digits) for text in texts]
    least = each.min_distinct if fit.support <= Support.TABLE else 1
    if _must_count_all(context) and not each.likeness:
        counts = context.sample.count(each)
    else:
        counts = _tried(value_test(each), texts) if len(texts) >= least else Conformance()
    if counts.distinct < max(least, _BEYOND_CHANCE * counts.candidates):
        return None
    if not each.likeness:
        return fit
    likeness, name = resemblance(each.likeness, texts), context.name
    needs_no_name = each.needs in ("nothing", "table")
    name_differs = not (name.is_meaningless or fit.support)
    chance = doubt(min(len(texts), LOOKED_AT), name_differs) if needs_no_name else 0.0
    is_alike = likeness - chance >= each.min_likeness
    return replace(fit, resemblance=likeness) if is_alike else None


def _tried(test: Callable[[str], bool] | None, texts: Sequence[str]) -> Conformance:
    """Checksums are slow, and most columns fail at once."""
    if test is None:
        return Conformance(distinct=len(texts), candidates=len(texts))
    passed = sum(map(test, texts[:_FIRST_TRIES]))
    if passed > _FIRST_TRIES / 3:
        passed += sum(map(test, texts[_FIRST_TRIES:_MOST_TRIES]))
    return Conformance(distinct=passed, candidates=min(len(texts), _MOST_TRIES))


def _combined(
    context: ColumnContext, entry: NamedDomain, fits: Sequence[_Fit]
) -> Classification | None:
    if not _are_enough(context, entry, fits):
        return None
    named = context.name.formats
    best = max(fits, key=lambda fit: (fit.format.label in named, len(fit.positions), fit.score))
    covered = set(best.positions)
    others = (fit for fit in fits if fit is not best)
    adding = (fit for fit in others if not (fit.positions and covered.issuperset(fit.positions)))
    formats = [fit.format for fit in (best, *adding)]
    label = " or ".join(dict.fromkeys(each.label or entry.label for each in formats))
    # No pattern knows every way to write a name or an address, so the column's name stands in.
    is_loose = not any(each.checksum or each.search for each in formats)
    if is_loose and best.support is Support.NAME and entry.domain.shape:
        formats.append(ValueFormat(pattern=entry.domain.shape))
    counts = context.sample.count_or_estimate(*formats)
    found = context.classified(entry, counts, label, best.score)
    is_enough = found.match is Match.VALUES or _is_mostly_placeholders(context, entry, counts)
    return found if is_enough else None


def _is_mostly_placeholders(
    context: ColumnContext, entry: NamedDomain, counts: Conformance
) -> bool:
    """Most rows are null or say "unknown", but what else the column holds is sensitive."""
    sample = context.sample
    distinct = sample.values.distinct if sample.values else len(sample.texts)
    return entry.domain.is_sensitive and counts.distinct >= max(0.9 * distinct, 3)
