"""Which links between two sources may be coincidences.

The model was fitted on one application at a time, where tables are made to fit each other. Two
that have nothing to do with each other also both number their customers, and both list countries.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from leadline.discovery.relationships.candidates import FEW_VALUES, Pair
from leadline.discovery.relationships.forest import Floats
from leadline.discovery.relationships.tables import SketchedColumn
from leadline.discovery.sketches import ValueKind
from leadline.model.profiles import Profile

_LEAST_LINKS = 3
"""With so many among its own tables a source is an application, and not some loose files."""
_LEAST_BETWEEN = 2
"""With so many by values that are not common, two applications belong together."""


def may_be_coincidences(pairs: Sequence[Pair], log_odds: Floats) -> npt.NDArray[np.bool_]:
    """A column with a likely parent in its own source needs none in another."""
    likely = (pairs[place] for place in np.flatnonzero(log_odds > 0).tolist())
    links = {(child, frozenset(map(_source, (child, parent)))) for child, parent in likely}
    at_home = {child for child, sources in links if len(sources) == 1}
    counts = Counter(map(_source, at_home))
    applications = {source for source, count in counts.items() if count >= _LEAST_LINKS}
    telling = (pair for pair in links if not (pair[0] in at_home or _are_common_values(pair[0])))
    between = Counter(sources for _, sources in telling)

    def is_doubted(child: SketchedColumn, parent: SketchedColumn) -> bool:
        if len(sources := frozenset((_source(child), _source(parent)))) == 1:
            return False
        are_strangers = sources <= applications and between[sources] < _LEAST_BETWEEN
        return child in at_home or (are_strangers and _are_common_values(child))

    return np.array([is_doubted(*pair) for pair in pairs], np.bool_)


def _are_common_values(column: SketchedColumn) -> bool:
    """A few values, a table's own numbers, or words and letters such as `France` and `EUR`."""
    if column.facts.distinct < FEW_VALUES or (column.is_primary and column.is_counter):
        return True
    if column.facts.kind is not ValueKind.TEXT:
        return column.facts.is_time
    profile = column.table.report.one(Profile, column.label)
    return bool(profile and profile.patterns and {"9", "@"}.isdisjoint(profile.patterns[0].label))


def _source(column: SketchedColumn) -> str:
    return column.table.report.dataset.source
