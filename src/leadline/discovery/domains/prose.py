"""Whether some capitalised words in running text, taken with the word beside them, name a person.

One such name makes a whole column sensitive, so these tests are stricter than those of columns.
"""

import re

from leadline.discovery.domains.lists import (
    common_words,
    family_names,
    folded,
    given_names,
    reference_list,
)
from leadline.discovery.domains.vocabulary import word_lists

_SHORTEST = 3
_TITLED = re.compile(
    r"(?:(?P<before>\w+) )??(?P<title>Mrs?|Ms|Mx|Herrn?|Frau|Mme|Mlle|Monsieur|Madame|Señora?|Sra"
    r"|(?P<doubtful>Dr|Prof|Miss|Sr|Dott))\.? (?P<rest>.+)"
)
_BEFORE_PEOPLE = ("to", "by", "for", "from", "with")
_OPENINGS = ("Dear", "Hello", "Hi", "Call", "Called", "Phoned", "Ask", "Asked", "Tell", "Met")


def is_titled_person(text: str) -> bool:
    """`Mrs Novak called`, but not a song called `Mr. Novak`, nor `Sunset Dr Novak`."""
    if not (found := _TITLED.fullmatch(text)):
        return False
    before, words = found["before"] or "", found["rest"].split()
    names, opens = _capitalised(words), before in _OPENINGS
    if not names or (found["doubtful"] and before[:1].isupper() and not opens):
        return False
    if not (opens or before in _BEFORE_PEOPLE or any(map(_shows_prose, (before, words[-1])))):
        return _is_given_and_family(names)
    is_common, is_known = names[-1] in common_words(), _is_name(names[-1])
    if found["doubtful"]:
        return _is_given_and_family(names) or (is_known and not is_common)
    return is_known or not is_common


def is_known_person(text: str) -> bool:
    """`phoned Anna Novak` or `Anna Novak phoned`, but not `near Anna Novak`."""
    lists, words = word_lists(), text.lstrip(".!?: ").removeprefix("Name:").split()
    if words[0] in lists.before_places or words[0] in lists.not_people:
        return False
    if words[-1].islower() and not _shows_prose(words[-1]):
        return False
    # The first word of a sentence has a capital too.
    names = _capitalised(words)
    may_open = words[0][0].isupper() and len(names) > 2
    return _is_given_and_family(names) or (may_open and _is_given_and_family(names[1:]))


def _shows_prose(word: str) -> bool:
    return word.islower() and word not in word_lists().within_headings


def _capitalised(words: list[str]) -> list[str]:
    """Without initials and particles, and none at all for a firm or a place."""
    lists = word_lists()
    names = [folded(w).removesuffix("'s") for w in words if w[0].isupper() and w[1:].strip(".")]
    is_other = any(name in lists.not_people or name in lists.legal_forms for name in names)
    return [] if is_other else [name for name in names if name not in lists.name_fillers]


def _is_given_and_family(names: list[str]) -> bool:
    if not 2 <= len(names) <= 3 or min(map(len, names)) < _SHORTEST:
        return False
    *given, family = names
    return (
        all(part in given_names() for name in given for part in name.split("-"))
        and all(part in family_names() for part in family.split("-"))
        and not common_words().issuperset(names)
        and family not in reference_list("languages")
        and " ".join(names) not in common_words()
    )


def _is_name(word: str) -> bool:
    return word in family_names() or word in given_names()
