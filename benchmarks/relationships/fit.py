"""Fits the model of the `relationships` plugin, and scores it on databases left out of the fit.

    python -m benchmarks.relationships.fit SCHEMAS APPLICATIONS --cases CASES --tidy CORPUS ...

It needs `lightgbm`, and corpus.py describes the folders. Names are learnt from three quarters of
the schemas, the tidy databases and the tests' cases. Values are learnt from all databases with
rows, whole and in small parts, and from the tidy ones without their names too. `--write` replaces
the plugin's weights.
"""

import argparse
import json
import random
from collections.abc import Container, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context
from functools import cached_property
from pathlib import Path
from typing import Any
from zlib import crc32

import lightgbm
import numpy as np

from benchmarks.relationships.corpus import Answer, Database, answer, databases
from benchmarks.relationships.score import report
from leadline.discovery.relationships.composite import CompositeCandidates
from leadline.discovery.relationships.forest import (
    WEIGHTS_FILE,
    Features,
    Floats,
    Forest,
    Model,
)
from leadline.discovery.relationships.links import Link
from leadline.discovery.relationships.primary import KeyCandidates
from leadline.discovery.relationships.single import Candidates, NamedCandidates
from leadline.discovery.relationships.tables import SketchedTable, labels

_RISING = """
    last_is_language
    names_table names_table_in_full names_table_with_own within_table ends_as_table names_key
    same_name holds_key_name like_table is_initials marking key_is_primary key_names_own_table
    share row_share coverage surprise reach same_end same_type same_native_type
    log_odds margin children share_of_children by_name by_last_word by_first_word
    by_stated by_start by_end by_marking is_first_guess merit least_marking least_refers
    referrers chance is_title is_own_sort role_of_people hierarchy usual_marking
    is_telling namesakes_fit namesakes_found namesakes_coverage found one_role parts_are_named
    is_adjacent least_same_name least_names_key
    most_names_table says_title
"""
_FALLING = """
    is_association key_names_tables next_is_language next_refers
    is_measure is_ordinal is_state is_flag stops_short leans_low holders
    refers_back unexplained key_place skipped most_is_measure namesakes_fail next_says_title
    key_is_kin both_count_rows same_title next_completes_keys other_referrers child_is_copy
"""
_DIRECTIONS = dict.fromkeys(_RISING.split(), 1) | dict.fromkeys(_FALLING.split(), -1)
"""What a feature can only argue for or against. This carries over to unseen databases."""

_PARTS = (2, 3, 3, 4, 6, 10)
"""The numbers of tables in the parts that are drawn from each database."""
_SCHEMA_PART = 30
"""Whole schemas teach only names, which keeps the fit quick."""
_SHARE_STATED = 0.25
_CASE_WEIGHT = 8.0
_LINK_WEIGHT = 1.6
"""The answers leave out true links, and this makes up for them in the scores."""
_LONGEST_CHAIN = 3
_FEW_LINKS = 30
_EASY_KEPT = 0.1


@dataclass(frozen=True)
class Examples:
    features: Features
    is_right: Floats
    weights: Floats
    """Zero where the answers do not tell."""


@dataclass(frozen=True)
class Lesson:
    """A database, or a part of one, with its candidates."""

    database: Database
    tables: list[SketchedTable]
    candidates: Candidates
    weight: float
    is_case: bool = False

    @property
    def is_named(self) -> bool:
        return bool(self.candidates.features["is_named"].any())

    @cached_property
    def alone(self) -> Examples:
        return self.examples(self.candidates.features)

    def examples(self, features: Features) -> Examples:
        return _kept(features, *self._labels)

    @cached_property
    def _labels(self) -> tuple[Floats, Floats]:
        return _link_labels(self.database, self.candidates, self.candidates.features, self.weight)


def fit_names(schemas: Sequence[Database], tidy: Sequence[Database]) -> Model:
    tables = [(each, KeyCandidates(list(each.tables().values()))) for each in schemas]
    keys = _forest(_key_examples(each, own, own.by_names(), _weight(each)) for each, own in tables)
    named = ((each, NamedCandidates(_keyed(each, keys))) for each in (*schemas, *tidy))
    examples = (_link_examples(each, own) for each, own in named if own.pairs)
    return {"key_names": keys, "names": _forest(examples, trees=160, leaves=20)}


def lessons(
    applications: Sequence[Database],
    tidy: Sequence[Database],
    cases: Sequence[Database],
    schemas: Sequence[Database],
    names: Model,
) -> list[Lesson]:
    """Applications count most, for they are what people inherit."""

    def lesson(database: Database, weight: float, share_stated: float = 0) -> Lesson:
        tables = _keyed(database, names["key_names"])
        named = NamedCandidates(tables, list(_revealed(database, tables, share_stated)))
        return Lesson(database, tables, Candidates(named, names["names"]), weight)

    found = [lesson(each, 3 * _weight(each)) for each in applications]
    found += [lesson(each, _weight(each), _SHARE_STATED) for each in applications]
    found += [replace(lesson(each, _CASE_WEIGHT), is_case=True) for each in cases]
    for each in (*applications, *tidy):
        is_large = len(each.links) > _FEW_LINKS
        sizes = _PARTS if is_large else _PARTS[:2]
        found += [lesson(each.part(seed, size), 0.3) for seed, size in enumerate(sizes)]
    found += [lesson(each, 1.5 if len(each.links) > _FEW_LINKS else 0.8) for each in tidy]
    for each in (schema for schema in schemas if schema.links):
        draws = 1 + min(sum(len(pairs) > 1 for *_, pairs in each.links) // 30, 3)
        found += [lesson(each.part(seed, _SCHEMA_PART), 0.4) for seed in range(draws)]
    return [each for each in found if each.candidates.pairs]


def _revealed(database: Database, tables: list[SketchedTable], share: float) -> Iterator[Link]:
    """Some of the true links, as if they were declared or accepted."""
    named, rng = {table.report.dataset.name: table for table in tables}, random.Random(0)
    for child, parent, pairs in sorted(
        database.links, key=lambda each: (each[0], sorted(each[2]), each[1])
    ):
        if rng.random() < share and len(pairs) == 1:
            [(ours, theirs)] = pairs
            yield Link(named[child].key([ours]), named[parent].key([theirs]), is_stated=True)


def fit_links(taught: Sequence[Lesson]) -> Model:
    named = _two_rounds([each for each in taught if each.is_named], 140, 14)
    blind = _two_rounds([each for each in taught if not each.is_named], 90, 10)
    return {**named, **{f"blind_{stage}": forest for stage, forest in blind.items()}}


def _two_rounds(taught: Sequence[Lesson], trees: int, leaves: int) -> Model:
    """The second forest must learn when to doubt the first, so it sees scores of unseen data."""
    names = sorted({each.database.name for each in taught})
    halves = [[each for each in taught if each.database.name in names[n::2]] for n in (0, 1)]
    values, *partial = (
        _forest((each.alone for each in some), trees, leaves) for some in (taught, *halves)
    )
    crossed = zip(halves, reversed(partial), strict=True)
    scored = [(each, other) for half, other in crossed for each in half]
    scored += [(each, values) for each in taught if each.is_case]
    unseen = (
        each.examples(each.candidates.in_context({"values": first, "blind_values": first}))
        for each, first in scored
    )
    weighted = (
        replace(e, weights=e.weights * np.where(e.is_right, _LINK_WEIGHT, 1)) for e in unseen
    )
    return {"values": values, "schema": _forest(weighted, trees, leaves)}


Later = list[tuple[str, str, Examples]]
"""Examples that build on the links of single columns, after their forest and their database."""


def later_examples(taught: Sequence[Lesson], model: Model) -> Later:
    """Keys are chosen twice, before the links are known and after. Composite links come last."""
    found: Later = []
    for each in (each for each in taught if not each.candidates.stated.any()):
        database, links = each.database, list(each.candidates.best(model).values())
        if (keys := KeyCandidates(each.tables)).keys:
            own = keys.features(model["key_names"])
            for known in (None, links):
                examples = _key_examples(database, keys, own | keys.by_links(known), each.weight)
                found.append(("keys", database.name, examples))
        found += (("composites", database.name, e) for e in _composite_examples(each, links))
    return found


def fit_later(later: Later, left_out: Container[str] = ()) -> Model:
    return {
        forest: _forest(
            (e for own, name, e in later if own == forest and name not in left_out), 110, 10
        )
        for forest in ("keys", "composites")
    }


def _composite_examples(lesson: Lesson, links: Sequence[Link]) -> Iterator[Examples]:
    """With the true primary keys, so that a wrong one hides no example."""
    database, guessed = lesson.database, [table.primary_key for table in lesson.tables]
    for table in lesson.tables:
        if true := database.primary_keys.get(table.report.dataset.name):
            table.adopt_key(tuple(name for name in table.columns if name in true))
    candidates = CompositeCandidates(
        lesson.tables, [k for k in links if k.score > 0.5 and not k.when]
    )
    judged = [m for m in candidates.matches if not (database.files and m.link.columns[0].is_empty)]
    if judged:
        features = candidates.features({m: database.prove(m.link.finding) for m in judged})
        is_right = np.array([answer(m.link) in database.links | database.unjudged for m in judged])
        yield Examples(features, is_right, np.full(len(judged), lesson.weight))
    for table, key in zip(lesson.tables, guessed, strict=True):
        table.adopt_key(key)


def _keyed(database: Database, names: Forest) -> list[SketchedTable]:
    """A table without rows has no key of its own, so it gets the one that its names suggest."""
    tables = list(database.tables().values())
    if (candidates := KeyCandidates(tables)).keys:
        log_odds = names.log_odds(candidates.by_names())
        for place in np.argsort(log_odds).tolist():
            if not (key := candidates.keys[place])[0].table.rows and log_odds[place] > 0:
                key[0].table.adopt_key(labels(key))
    return tables


def _weight(database: Database) -> float:
    """A large database counts for more than a small one, but not in proportion."""
    return float((60 / max(len(database.links), _FEW_LINKS)) ** 0.6)


def _link_examples(database: Database, named: NamedCandidates) -> Examples:
    features = named.features()
    return _kept(features, *_link_labels(database, named, features, _weight(database)))


def _link_labels(
    database: Database, candidates: Candidates | NamedCandidates, features: Features, weight: float
) -> tuple[Floats, Floats]:
    """Which are right, and how much each counts."""
    true = database.links | database.unjudged
    answers = [answer(Link((child,), (parent,))) for child, parent in candidates.pairs]
    is_right = np.array([each in true for each in answers])
    in_composite = {
        (child, ours) for child, _, pairs in true if len(pairs) > 1 for ours, _ in pairs
    }
    indirect = _indirect(true)
    weights = np.full(len(answers), weight)
    for place, ((child, _), link) in enumerate(zip(candidates.pairs, answers, strict=True)):
        is_unknown = (child.is_empty and database.files) or link in indirect
        is_part = (link[0], child.label) in in_composite
        if child.when or candidates.stated[place] or ((is_unknown or is_part) and link not in true):
            weights[place] = 0
    if len(database.links) > _FEW_LINKS:
        # Authors leave true links undeclared, so one that looks plain is no example of a false one.
        declared = {(child, ours) for child, _, pairs in true for ours, _ in pairs}
        is_free = [(child, min(pairs)[0]) not in declared for child, _, pairs in answers]
        weights[_is_plain(features) & is_free & (features["is_primary"] == 0)] *= 0.15
    is_easy = ~is_right & (
        features["named_log_odds"] < -6 if "share" in features else features["like_table"] < 0.1
    )
    is_drawn = np.random.default_rng(0).random(len(weights)) < _EASY_KEPT
    if not database.files:
        weights[is_easy] *= is_drawn[is_easy] / _EASY_KEPT
    return is_right, weights


def _indirect(links: Set[Answer]) -> set[Answer]:
    """The links to the tables that a parent's id comes from. They are neither right nor wrong."""
    singles = [(child, parent, *min(pairs)) for child, parent, pairs in links if len(pairs) == 1]
    parents = {(child, ours): (parent, theirs) for child, parent, ours, theirs in singles}
    found = set()
    for (child, ours), end in parents.items():
        for _ in range(_LONGEST_CHAIN):
            end = parents.get(end, end)
            found.add((child, end[0], frozenset({(ours, end[1])})))
    return found


def _is_plain(features: Features) -> Any:
    if "share" in features:
        is_unrefuted = (features["share"] == 1) | (features["distinct"] == 0)
        return (features["named_log_odds"] > 0.5) & is_unrefuted
    return (features["is_title"] * features["marking"] * features["key_is_primary"]) == 1


def _key_examples(
    database: Database, candidates: KeyCandidates, features: Features, weight: float
) -> Examples:
    true = [database.primary_keys.get(key[0].table.report.dataset.name) for key in candidates.keys]
    is_right = [{*labels(key)} == own for key, own in zip(candidates.keys, true, strict=True)]
    return _kept(features, np.array(is_right), np.array([weight * bool(own) for own in true]))


def _kept(features: Features, is_right: Any, weights: Any) -> Examples:
    kept = weights > 0
    return Examples({n: v[kept] for n, v in features.items()}, is_right[kept], weights[kept])


def _forest(examples: Iterable[Examples], trees: int = 130, leaves: int = 14) -> Forest:
    listed = [each for each in examples if len(each.weights)]
    names = list(listed[0].features)
    table = np.column_stack([np.concatenate([e.features[n] for e in listed]) for n in names])
    settings = {
        "objective": "binary",
        "learning_rate": 0.1,
        "num_leaves": leaves,
        "min_sum_hessian_in_leaf": 1.0,
        "lambda_l2": 5.0,
        "feature_fraction": 0.35,
        "max_bin": 63,
        "monotone_constraints": [_DIRECTIONS.get(n.removeprefix("named_"), 0) for n in names],
        "monotone_constraints_method": "intermediate",
        "num_threads": 1,
        "force_col_wise": True,
        "verbose": -1,
    }
    answers, weights = (
        np.concatenate(a) for a in zip(*((e.is_right, e.weights) for e in listed), strict=True)
    )
    booster = lightgbm.train(settings, lightgbm.Dataset(table, answers, weight=weights), trees)
    used: dict[str, int] = {}
    grown = [_tree(t["tree_structure"], names, used) for t in booster.dump_model()["tree_info"]]
    return Forest(list(used), grown)


def _tree(node: dict[str, Any], names: Sequence[str], used: dict[str, int]) -> Any:
    """`used` numbers the features that some branch asks for."""
    if "leaf_value" in node:
        return round(node["leaf_value"], 3)
    # Downwards, so that a threshold just under 1 does not become 1.
    threshold = float(Context(5, ROUND_FLOOR).create_decimal_from_float(node["threshold"]))
    feature = used.setdefault(names[node["split_feature"]], len(used))
    return [
        feature,
        threshold,
        *(_tree(node[f"{s}_child"], names, used) for s in ("left", "right")),
    ]


def write(model: Model) -> None:
    forests = {name: vars(forest) for name, forest in model.items()}
    text = json.dumps(forests, separators=(",", ":")).replace("]],[", "]],\n[")
    WEIGHTS_FILE.write_text(text + "\n", encoding="utf-8")


def is_scored(schema: Database) -> bool:
    """The parts of one product share the first word of their names, and so stay together."""
    return crc32(schema.name.split("_")[0].encode()) % 4 == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("schemas", type=Path)
    parser.add_argument("applications", type=Path)
    parser.add_argument("--tidy", type=Path, nargs="*", default=[])
    parser.add_argument("--cases", type=Path, required=True, help="those that the tests wrote")
    parser.add_argument("--write", action="store_true", help="replace the plugin's weights")
    given = parser.parse_args()
    schemas, applications = databases(given.schemas), databases(given.applications)
    tidy, blind = ([each for c in given.tidy for each in databases(c, b)] for b in (False, True))
    cases = databases(given.cases)
    seen = [schema for schema in schemas if not is_scored(schema)]
    names = fit_names(seen, [*tidy, *cases])
    taught = lessons(applications, [*tidy, *blind], cases, seen, names)
    links = fit_links(taught)
    later = later_examples(taught, {**names, **links})
    model = {**names, **links, **fit_later(later)}
    if given.write:
        write(model)

    def without(name: str) -> Model:
        own = fit_links([each for each in taught if each.database.name != name])
        return {**names, **own, **fit_later(later, {name})}

    report("schemas", ((schema, model) for schema in schemas if is_scored(schema)))
    report("applications", ((each, without(each.name)) for each in applications))


if __name__ == "__main__":
    main()
