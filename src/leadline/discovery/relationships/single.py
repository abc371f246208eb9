"""References of one column. The model scores every candidate, and the best are proved."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from leadline.discovery.naming import mention
from leadline.discovery.relationships import features
from leadline.discovery.relationships.candidates import CandidateIndex, Pair
from leadline.discovery.relationships.coincidences import may_be_coincidences
from leadline.discovery.relationships.context import NEVER, Context
from leadline.discovery.relationships.forest import (
    Features,
    Floats,
    Forest,
    Model,
    chance,
    of_each,
    stacked,
    taken,
)
from leadline.discovery.relationships.links import LIKELY, PROPOSAL, Link
from leadline.discovery.relationships.overlap import NO_OVERLAP, Overlap, by_range, estimate
from leadline.discovery.relationships.tables import SketchedColumn, SketchedTable, differ_by_zeros
from leadline.model.keys import InclusionProof, Relationship, When

Prove = Callable[[Relationship], InclusionProof | None]

_LEAST_SHARE = 0.03
"""A few common values may hold most rows, so a parent needs no more to be considered."""
_WORTH_A_PROOF = -2.0
"""In log odds, by names."""
_MOST_ROUNDS = 4
_CAUTION = 0.75
"""The model is too sure of databases that it has not seen, so its log odds are shrunk."""
_FITS = 0.9
_SAME_SHARE = 0.02


def single_links(
    tables: Sequence[SketchedTable], stated: Sequence[Link], prove: Prove, model: Model
) -> list[Link]:
    """Each column's likeliest parent, however doubtful, unless its parent is stated."""
    candidates = Candidates(NamedCandidates(tables, stated), model["names"])
    if not candidates.pairs:
        return []
    for _ in range(_MOST_ROUNDS):
        best = candidates.best(model)
        if not candidates.correct(best, prove):
            break
    return list(_by_condition(list(best.values())))


class NamedCandidates:
    """All pairs of a column and a possible parent, with what their names say."""

    def __init__(self, tables: Sequence[SketchedTable], stated: Sequence[Link] = ()) -> None:
        known = dict(pair for link in stated for pair in _stated_pairs(link))
        # A column refers either as a whole or by its tags, and a stated link settles which.
        settled = {(k.child, k.columns[0].label, not k.when) for k in stated if not k.columns[1:]}
        columns = (column for table in tables for column in (*table.referable, *table.tagged))
        children = [c for c in columns if (c.table, c.label, bool(c.when)) not in settled]
        keys = [key for table in tables for key in table.single_keys]
        self.index = CandidateIndex(children, keys, known.items())
        self.pairs = [
            (child, parent)
            for child in children
            for parent in ([known[child]] if child in known else self.index.of(child))
        ]
        rejected = (c.table.rejected and Link((c,), (p,)).is_rejected for c, p in self.pairs)
        self.stated = np.array([child in known for child, _ in self.pairs], np.float32)
        """1 for a link that is declared or accepted, -1 for a rejected one, and else 0."""
        self.stated -= np.array(list(map(bool, rejected)))

    def features(self) -> Features:
        children, parents = zip(*self.pairs, strict=True)
        return {
            **of_each(features.role, children),
            **of_each(features.key_role, parents),
            **features.by_names(children, parents),
        }

    @cached_property
    def context(self) -> Context:
        return Context.of(self.pairs, self.stated)

    def weighed(self, names: Forest) -> tuple[Features, list[Overlap | None]]:
        """The features with the names' score and votes, and each overlap that leaves a chance."""
        found, context = self.features(), self.context
        log_odds = names.log_odds(found)
        found |= {f"named_{name}": values for name, values in context.features(log_odds).items()}
        overlaps = list(map(_overlap, self.pairs, log_odds.tolist()))
        figures = np.array([(o.share, o.found) if o else (0, 0) for o in overlaps], np.float32)
        figures[[child.is_empty for child, _ in self.pairs], 0] = np.nan
        return found | context.pooled(figures[:, 0], figures[:, 1]), overlaps


class Candidates:
    """The pairs that the values allow, with all that is known of them."""

    def __init__(self, named: NamedCandidates, names: Forest) -> None:
        found, overlaps = named.weighed(names) if named.pairs else ({}, [])
        is_allowed = np.array([overlap is not None for overlap in overlaps], np.bool_)
        kept = np.flatnonzero(is_allowed | (named.stated != 0))
        self.pairs, self.stated = [named.pairs[n] for n in kept.tolist()], named.stated[kept]
        self.features = taken(found, kept)
        self._overlaps = [overlaps[place] or NO_OVERLAP for place in kept.tolist()]
        self._is_open = self.stated == 0
        if self.pairs:
            children, parents = zip(*self.pairs, strict=True)
            self._context = named.context.among(kept)
            holders = named.index.holders
            self.features |= of_each(lambda c: features.contents(c, holders(c)), children)
            self.features |= stacked(map(features.by_values, children, parents, self._overlaps))

    def in_context(self, model: Model) -> Features:
        """With what the other candidates say, as scored by their own names and values."""
        log_odds = _log_odds(model, "values", self.features)
        is_doubted = may_be_coincidences(self.pairs, log_odds) & (self.stated == 0)
        votes = self._context.features(np.where(is_doubted, NEVER, log_odds))
        return self.features | votes | {"may_be_coincidence": is_doubted.astype(np.float32)}

    def best(self, model: Model) -> dict[int, Link]:
        """By their places in `pairs`."""
        found = self.in_context(model)
        fits = (found["share"] > _FITS) & (found["is_primary"] == 0)
        modelled = chance(_CAUTION * _log_odds(model, "schema", found))
        chances = np.maximum(modelled, self._context.precedents() * fits) * self._is_open
        chances *= np.where(found["may_be_coincidence"], LIKELY, 1)
        likely = np.flatnonzero(chances > PROPOSAL)
        ranked = likely[np.argsort(chances[likely], kind="stable")]
        best = {self.pairs[place][0]: place for place in ranked.tolist()}
        return {place: self._link(place, chances, found) for place in best.values()}

    def correct(self, best: dict[int, Link], prove: Prove) -> bool:
        """Puts proofs in the place of estimates. True if they differ enough to score again."""
        differs = False
        for place, link in best.items():
            (child, parent), before = self.pairs[place], self._overlaps[place]
            if before.is_proved or child.is_empty:
                continue
            if not (proof := prove(link.finding)):
                if before.is_guess and self.features["named_log_odds"][place] < 0:
                    self._is_open[place], differs = False, True
                continue
            after = self._overlaps[place] = before.proved(proof)
            for name, value in features.by_values(child, parent, after).items():
                self.features[name][place] = value
            self._is_open[place] = proof.found_rows > 0
            differs |= before.is_guess or abs(after.share - before.share) > _SAME_SHARE
            differs |= not proof.found_rows
        return differs

    def _link(self, place: int, chances: Floats, found: Features) -> Link:
        child, parent = self.pairs[place]
        reasons = features.reasons(lambda name: float(found[name][place]))
        return Link((child,), (parent,), float(chances[place]), reasons, when=child.when)


def _log_odds(model: Model, stage: str, found: Features) -> Floats:
    """Where names mean nothing, their silence must not count, so another forest decides."""
    is_named = found["is_named"] > 0
    named = model[stage].log_odds(found) if is_named.any() else 0
    blind = 0 if is_named.all() else model[f"blind_{stage}"].log_odds(found)
    return np.where(is_named, named, blind).astype(np.float32)


def _overlap(pair: Pair, by_names: float) -> Overlap | None:
    """None where the values rule the pair out or, if there are none, the names do."""
    child, parent = pair
    if child.is_empty:
        return NO_OVERLAP if by_names > NEVER / 2 else None
    # With and without zeros the hashes differ. Only a proof can tell, and a name is worth one.
    is_padded = by_names > _WORTH_A_PROOF and not parent.is_empty and differ_by_zeros(child, parent)
    overlap = by_range(child, parent) if is_padded else estimate(child, parent)
    return overlap if overlap.share >= _LEAST_SHARE else None


def _stated_pairs(link: Link) -> Iterator[Pair]:
    if len(link.columns) > 1:
        return
    [child], [parent] = link.columns, link.parent_columns
    if not link.when:
        yield child, parent
        return
    for part in child.table.tagged:
        if part.label == child.label and part.when and part.when.values[0] in link.when.values:
            yield part, parent


def _by_condition(links: Sequence[Link]) -> Iterator[Link]:
    """A column with a type tag refers either as a whole, or into a table for each tag."""
    by_column: dict[SketchedColumn, list[Link]] = defaultdict(list)
    for link in sorted(links, key=lambda link: -link.score):
        by_column[link.child.columns[link.columns[0].label]].append(link)
    for column, own in by_column.items():
        whole = next((link for link in own if not link.when), None)
        parts = [link for link in own if link.when]
        if whole and not _prefers_parts(whole, parts):
            yield whole
            continue
        by_parent: dict[SketchedColumn, list[Link]] = defaultdict(list)
        for part in parts:
            by_parent[part.parent_columns[0]].append(part)
        yield from (_joined(column, same) for same in by_parent.values())


def _prefers_parts(whole: Link, parts: Sequence[Link]) -> bool:
    """`product_id` names its parent, whatever `product_type` holds. `entity_id` does not."""
    [column], likely = whole.columns, [part for part in parts if part.score > LIKELY]
    if column.about == whole.parent.title and whole.score > LIKELY:
        return False
    if _has_own_tag(column) and not mention(column.about, whole.parent.title):
        return True
    is_elsewhere = any(part.parent is not whole.parent for part in likely)
    return is_elsewhere or any(part.columns[0].about != column.about for part in likely)


def _has_own_tag(column: SketchedColumn) -> bool:
    """As `owner_id` has in an `owner_type` that varies, and `object_id` in `content_type_id`."""
    table = column.table
    tags = [
        table.columns[p.when.column] for p in table.tagged if p.when and p.label == column.label
    ]
    return any(
        tag.about[:-1] == column.about or (tag.about[1:] and tag.name.marking) for tag in tags[1:]
    )


def _joined(column: SketchedColumn, parts: Sequence[Link]) -> Link:
    """Several tags may stand for one table, but none joins one that names it or is more likely."""
    parts = [part for part in parts if mention(part.columns[0].about, part.parent.title)] or parts
    best = parts[0]
    conditions = [p.when for p in parts if p.when and (p.score > LIKELY) == (best.score > LIKELY)]
    when = When(conditions[0].column, tuple(sorted(each.values[0] for each in conditions)))
    reason = f"The column {when.column} tells which table a row refers to"
    return replace(best, columns=(column,), when=when, reasons=(reason, *best.reasons))
