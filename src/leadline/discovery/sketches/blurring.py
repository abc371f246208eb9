"""Links need to know only roughly where a sensitive column's numbers lie."""

from dataclasses import replace
from math import ceil, floor, log2

import numpy as np

from leadline.discovery.sketches.facts import Facts
from leadline.discovery.sketches.values import ValueSketch

_STEPS = 32
_FEW_VALUES = 5
_DENSE = 0.5


def blurred_facts(facts: Facts) -> Facts:
    """With the ends moved outwards."""
    if not (step := _step(facts)):
        return facts
    return replace(facts, low=floor(facts.low / step) * step, high=ceil(facts.high / step) * step)


def blurred_values(values: ValueSketch, facts: Facts) -> ValueSketch:
    """`facts` are the exact ones."""
    if not (step := _step(facts)):
        return values
    return replace(values, numbers=(np.round(values.sample_numbers / step) * step).tobytes())


def _step(facts: Facts) -> float | None:
    """None for a run of numbers, whose ends are what tells its links, and say little of anyone."""
    size = max(abs(facts.low), abs(facts.high))
    if size <= _STEPS or (facts.density > _DENSE and facts.distinct >= _FEW_VALUES):
        return None
    return 2.0 ** ceil(log2((size if facts.distinct < _FEW_VALUES else facts.span) / _STEPS))
