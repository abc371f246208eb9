"""The one scorer of domains: every score that the plugin gives comes from here.

A score ranks the domains that a column might have, and must pass the `threshold` setting. It is
not a probability. Whether a domain is a candidate at all is decided by its criteria.
"""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from math import sqrt

from leadline.model.person_names import NameLooks


class Basis(Enum):
    """What a finding mainly rests on."""

    OWN_RULE = auto()
    """A user's rule on values."""
    OWN_NAME = auto()
    """A user's rule on names."""
    DISTINCTIVE = auto()
    """A format that nothing else has, such as that of an e-mail address."""
    SHAPE = auto()
    """The column's name, and values of roughly the right shape."""
    SEARCH = auto()
    """Values that were found inside other text."""
    FORMAT = auto()
    """A format that other data might have too."""
    SIMILAR = auto()
    """A similar column, for which a person accepted the domain."""
    NAME = auto()
    """The column's name alone."""


class Support(IntEnum):
    """How strongly something besides the values suggests a domain, weakest first."""

    NONE = 0
    TABLE = 1
    """Only the table's other columns do."""
    HINT = 2
    """The name has a word that may mean the domain, as `contact` may mean a phone."""
    MENTION = 3
    """The name has the domain's own word, but may be about something else: `phone_xyz`."""
    NAME = 4


@dataclass(frozen=True)
class DomainFeatures:
    basis: Basis
    support: Support = Support.NONE
    resemblance: float = 0.0
    """How much the values resemble the domain's, from 0 to 1."""
    is_checked: bool = False
    """The format has a checksum, or is strict enough to be searched for in text."""
    is_hinted_twice: bool = False
    """Both the column's name and the table's other columns point to the domain."""


_BASE = {
    Basis.OWN_RULE: 1.0,
    Basis.DISTINCTIVE: 0.9,
    Basis.OWN_NAME: 0.86,
    Basis.SHAPE: 0.85,
    Basis.SEARCH: 0.8,
    Basis.FORMAT: 0.7,
    Basis.SIMILAR: 0.7,
    Basis.NAME: 0.6,
}
_SUPPORT = {
    Support.NONE: 0.0,
    Support.TABLE: -0.05,
    Support.HINT: 0.04,
    Support.MENTION: 0.04,
    Support.NAME: 0.19,
}
_RESEMBLANCE, _CHECKED, _HINTED_TWICE = 0.1, 0.02, 0.12
_DOUBT = 0.7


def score(features: DomainFeatures | Basis) -> float:
    """
    >>> score(Basis.NAME), score(DomainFeatures(Basis.FORMAT, Support.HINT, resemblance=0.5))
    (0.6, 0.79)
    """
    if isinstance(features, Basis):
        return _BASE[features]
    total = _BASE[features.basis] + _SUPPORT[features.support]
    total += _RESEMBLANCE * features.resemblance + _CHECKED * features.is_checked
    return round(min(total + _HINTED_TWICE * features.is_hinted_twice, 1.0), 3)


def doubt(values: int, name_differs: bool) -> float:
    """How much of a resemblance may be chance, as a few towns may all be called like people.

    It shrinks as the values grow in number, and doubles under a name that means something else.
    """
    return _DOUBT * (1 + name_differs) / sqrt(values)


class NameCue(IntEnum):
    """Points for the words around what may be a name. They add to those for its looks."""

    NONE = 0
    """It is a column's whole value, or a thing's name."""
    HEADING = 1
    SENTENCE = 2
    """It stands in a sentence, or alone on a line of a document."""
    PREPOSITION = 3
    ROLE = 4
    """The tenant Anna, spoke to Anna, Anna said"""
    ADDRESS = 5
    """Dear Anna, Regards, Bill to:"""
    TITLE = 6


_ENOUGH_FOR_NAME = 8


def is_name(looks: NameLooks, cue: NameCue) -> bool:
    return bool(looks and cue) and looks + cue >= _ENOUGH_FOR_NAME
