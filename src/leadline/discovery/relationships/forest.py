"""The fitted model: boosted trees that turn features into log odds.

`benchmarks/relationships/fit.py` writes their file.
"""

import json
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, starmap
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

Floats = npt.NDArray[np.floating[Any]]
Places = npt.NDArray[np.intp]
Row = dict[str, float]
"""One candidate's features, by name."""
Features = dict[str, Floats]
"""Many candidates' features: an array for each name."""

H = TypeVar("H", bound=Hashable)


@dataclass(frozen=True)
class Forest:
    features: Sequence[str]
    trees: Sequence[Any]
    """A tree is a number, or [feature, threshold, the tree up to it, the tree above it]."""

    def log_odds(self, features: Features) -> Floats:
        columns = [features[name] for name in self.features]
        leaves: list[float] = []

        @cache
        def is_above(feature: int, threshold: float) -> npt.NDArray[np.uint8]:
            return np.logical_not(columns[feature] <= threshold).view(np.uint8)

        def reached(tree: Any) -> Any:
            """Each candidate's place in `leaves`. Bytes are many times quicker than `np.where`."""
            if not isinstance(tree, list):
                leaves.append(tree)
                return len(leaves) - 1
            feature, threshold, low, high = tree
            return np.maximum(reached(low), is_above(feature, threshold) * reached(high))

        total = np.zeros(len(columns[0]), np.float32)
        for tree in self.trees:
            leaves.clear()
            places = reached(tree)
            total += np.array(leaves, np.float32).take(places)
        return total


Model = Mapping[str, Forest]


@cache
def fitted_model() -> Model:
    forests = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return {name: Forest(**forest) for name, forest in forests.items()}


def stacked(rows: Iterable[Row]) -> Features:
    """Of one or more rows that list the same features in the same order."""
    listed = list(rows)
    table = np.fromiter(chain.from_iterable(map(dict.values, listed)), np.float32)
    return dict(zip(listed[0], table.reshape(len(listed), -1).T.copy(), strict=True))


def numbered(items: Iterable[H]) -> tuple[list[H], Places]:
    """The different items, and each item's place among them."""
    numbers: dict[H, int] = {}
    places = np.array([numbers.setdefault(item, len(numbers)) for item in items], np.intp)
    return list(numbers), places


def of_each(describe: Callable[..., Row], *arguments: Iterable[Hashable]) -> Features:
    """Like `stacked(map(describe, *arguments))`, but equal arguments are described only once."""
    different, places = numbered(zip(*arguments, strict=True))
    return taken(stacked(starmap(describe, different)), places)


def taken(features: Features, places: Places) -> Features:
    return {name: values.take(places) for name, values in features.items()}


def chance(log_odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-log_odds))
    return chances
