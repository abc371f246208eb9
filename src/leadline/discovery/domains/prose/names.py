"""People's names in running text.

A run of capitalised words gets points for how much it looks like a name, and points for the words
around it. `Anna Schmidt` needs little help, `Okoro` needs a title, and `Network Operations` is no
name even after `Assigned to:`.
"""

import re
from functools import lru_cache
from itertools import takewhile

from leadline.discovery.domains.prose import cues
from leadline.discovery.domains.prose.finder import (
    CAPITAL,
    CAPITALISED,
    EDGE,
    Finder,
    Mention,
    Verdict,
    any_of,
    last_phrases,
)
from leadline.discovery.domains.prose.name_context import cue_of
from leadline.discovery.domains.scoring import NameCue, is_name
from leadline.model.lexicon import (
    NEVER_NAMES,
    ROLES,
    TITLES,
    Kind,
    is_clearly,
    is_widespread,
    kind_of,
)
from leadline.model.person_names import NameLooks, is_initial, looks_of
from leadline.model.reference_lists import common_words, family_names, folded, given_names

_LOWER_WORD = re.compile(r"\b[a-z]\w+")
_PARTNER = re.compile(r"\b([A-Z]\w+) (?:and|und|et|&) \Z")
_NAME_GOES_ON = re.compile(r" (?:d[aeiou]l?|v[ao]n|bin) [A-Z]")
_SHORT_NAME = 5
"""Letters. Many a short word is somebody's name somewhere."""
_POSSESSIVE = re.compile(r"['\u2019]s$")
_IN_CODE = re.compile(r"[\w@(=]|[./]\w")
_LISTED, _LIST_GOES_ON = re.compile(r"\b(?:[A-Z]\w+,? |St\. ?)\Z"), re.compile(r"\w|,? [A-Z][a-z]")


def _judge(found: Mention) -> Verdict:
    opening, name, rest = _parts_of(found.value)
    if not name or _IN_CODE.match(found.after):
        return Verdict.UNLIKELY
    before, after = found.before + opening, rest + found.after
    cue = cue_of(found, before, after)
    if cue is NameCue.NONE:
        return Verdict.UNLIKELY
    looks = looks_of(name)
    if cue < NameCue.ROLE and found.value.isupper():
        # In capitals, every word looks like a name, and none shows where a name ends.
        has_initial = any("." in word for word in name)
        if looks < (NameLooks.HALF_KNOWN if has_initial else NameLooks.KNOWN):
            return Verdict.UNLIKELY
    elif rest and cue < (NameCue.TITLE if looks < NameLooks.GIVEN else NameCue.ROLE):
        return Verdict.UNLIKELY
    if found.in_document and looks is NameLooks.KNOWN and is_name(looks, cue):
        return Verdict.CUED  # A contract's many defined terms do not make its one name luck.
    return _verdict(looks, cue)


@lru_cache(maxsize=1 << 14)
def _parts_of(run: str) -> tuple[str, tuple[str, ...], str]:
    """Cuts `Dear Dr Anna de Wit Sales` into what opens it, the words of a name, and the rest."""
    words = _POSSESSIVE.sub("", run).replace("\u2019", "'").split(" ")
    plain = [folded(word) for word in words]
    if _is_other_name(plain):
        return "", (), ""
    start = max((n for n, word in enumerate(plain[:-1], 1) if word in cues.OPENERS), default=0)
    if not start and run.isupper():
        start = len(list(takewhile(_is_plain_word, words)))
    elif not start and len(words) > 2 and _is_plain_word(words[0]):
        start = 1  # A sentence's first word has a capital too.
    name = list(takewhile(lambda word: not _is_plain_word(word), words[start:]))
    opening, rest = words[:start], words[start + len(name) :]
    return (
        "".join(f"{word} " for word in opening),
        tuple(word for word in name if word not in cues.PARTICLES),
        "".join(f" {word}" for word in rest),
    )


def _is_other_name(words: list[str]) -> bool:
    """That of a firm, a place or a thing."""
    runs = (" ".join(words[at : at + size]) for size in (2, 3) for at in range(len(words) - 1))
    is_listed = " ".join(words) in common_words() or not cues.NAMESAKES.isdisjoint(runs)
    return is_listed or not cues.NOT_PEOPLE.isdisjoint(words)


def _is_plain_word(word: str) -> bool:
    if is_initial(word) or word.lower() in cues.PARTICLES:
        return False
    return kind_of(word) is Kind.WORD


def _verdict(looks: NameLooks, cue: NameCue) -> Verdict:
    if not is_name(looks, cue):
        return Verdict.UNLIKELY
    return Verdict.CUED if cue >= NameCue.ROLE else Verdict.LIKELY


def _judge_inverted(found: Mention) -> Verdict:
    """`Novak, Anna`. A list of things or places is written alike, so both must be names."""
    family, given = (kind_of(word) for word in found.value.split(", "))
    if _LISTED.search(found.before) or _LIST_GOES_ON.match(found.after):
        return Verdict.UNLIKELY
    cue = cue_of(found, found.before, found.after)
    is_family = is_clearly(Kind.FAMILY, family) or (cue >= NameCue.ROLE and family is not Kind.WORD)
    is_person = is_family and is_clearly(Kind.GIVEN, given)
    return _verdict(NameLooks.HALF_KNOWN if is_person else NameLooks.NONE, cue)


def _judge_given(found: Mention) -> Verdict:
    """Colleagues go by their given names. So do some products, but seldom by these."""
    word = found.value.removesuffix("'s")
    if folded(word) not in given_names() or word.isupper() or _LISTED.search(found.before):
        return Verdict.UNLIKELY
    partner = _PARTNER.search(found.before)
    if _NAME_GOES_ON.match(found.after) or (partner and Kind.GIVEN not in kind_of(partner[1])):
        return Verdict.UNLIKELY  # Santiago de Cuba, Marks and Spencer
    around = found.before + found.after
    if not (found.in_document or "\n" in around or len(_LOWER_WORD.findall(around)) > 2):
        return Verdict.UNLIKELY  # Too short to tell from the name of a place or a thing.
    is_distinct = is_widespread(word) or (len(word) > _SHORT_NAME and kind_of(word) is Kind.GIVEN)
    is_person = is_distinct and _is_only(Kind.GIVEN, word) and not _IN_CODE.match(found.after)
    cue = cue_of(found, found.before, found.after) if is_person else NameCue.NONE
    return Verdict.LIKELY if cue >= NameCue.SENTENCE else Verdict.UNLIKELY


def _judge_lower_case(found: Mention) -> Verdict:
    """Chats and hurried notes have no capitals, so only a name that is no word will do."""
    first, _, second = found.value.partition(" ")
    if len(first) < 3 or _IN_CODE.match(found.after):
        return Verdict.UNLIKELY
    is_titled = not TITLES.isdisjoint(last_phrases(found.before))
    is_person = (
        (is_widespread(first) and _is_only(Kind.GIVEN, first))
        or (is_titled and (_is_only(Kind.FAMILY, first) or _is_only(Kind.GIVEN, first)))
        or (folded(first) in given_names() and second and _is_only(Kind.FAMILY, second))
    )
    return Verdict.CUED if is_person and first not in NEVER_NAMES else Verdict.UNLIKELY


def _is_only(wanted: Kind, word: str) -> bool:
    return is_clearly(wanted, kind_of(word.title()))


def _judge_listed(found: Mention) -> Verdict:
    word = folded(found.value)
    return Verdict.CUED if word in given_names() or word in family_names() else Verdict.UNLIKELY


_NOT_BEFORE_HONORIFICS = tuple("仕客皆同模多各異者社員主店位奥为给是的和与对合及或生士")


def _judge_east_asian(found: Mention) -> Verdict:
    """No spaces mark its start, but a family name does."""
    name = found.value.replace(" ", "")
    if name.endswith(_NOT_BEFORE_HONORIFICS):
        return Verdict.UNLIKELY
    starts = (name[at : at + size] for at in range(len(name) - 1) for size in (1, 2))
    is_hangul = name[0] >= "가"
    is_known = any(folded(each) in family_names() for each in ([name[0]] if is_hangul else starts))
    is_addressed = found.after.lstrip().startswith(("様", "さん")) and len(name) > 1
    return Verdict.CUED if is_known or is_addressed else Verdict.UNLIKELY


_INITIALS = rf"(?:{CAPITAL}\. ?)*"
_LATER = rf"(?: (?:(?:{'|'.join(sorted(cues.PARTICLES))}|{CAPITAL}) )*{_INITIALS}{CAPITALISED})"
_RUN = f"{_INITIALS}{CAPITALISED}{_LATER}*"
_SEVERAL = rf"{_INITIALS}{CAPITALISED}{_LATER}+|(?:{CAPITAL}\. ?)+{CAPITALISED}{_LATER}*"
_PARTICLES = "(?:(?:v[ao]n|de[nr]?) )*"
_FIELDS = cues.LABELS | cues.DOUBTFUL_LABELS - cues.PREPOSITIONS - {"de"}
_CUES = cues.OPENERS - cues.ALL_TITLES | cues.CLOSINGS | _FIELDS
_CHATTY = cues.INTRODUCTIONS | cues.ACTIONS | ROLES - {"user", "client", "agent", "son"}
_CHATTY |= {"mr", "mrs", "herr", "frau", "mme", "hi", "hey", "dear", "thanks"}
_ENDS = r"(?:[.!?;)]| *(?:\r?\n|$))"
_CASELESS = r"[\x{5d0}-\x{5ea}\x{621}-\x{6d3}\x{900}-\x{963}]"
"""Hebrew, Arabic and Devanagari, where no capital marks a name."""
_CASELESS_CUES = "السيدة?|الدكتورة?|الاسم ?:|آقای|خانم|श्री|श्रीमती|सुश्री|नाम ?:|מר|גברת|שם ?:"
_HONORIFIC = "(?:様|さん|先生|女士|小姐|님|씨)"
_HAN, _HANGUL = r"[\x{4e00}-\x{9fff}]", r"[\x{ac00}-\x{d7a3}]"


def _finder(regex: str, min_passing: float | None = None) -> Finder:
    return Finder("full_name", regex, _judge, min_passing)


FINDERS = (
    _finder(rf"""{EDGE}{any_of(_CUES)}[\s,.:!=>"*(-]+{_PARTICLES}(?P<value>{_RUN})""", 0.1),
    _finder(rf"{EDGE}{any_of(cues.ALL_TITLES)}(?:\. ?| ){_PARTICLES}(?P<value>{_RUN})"),
    _finder(rf"{EDGE}(?P<value>{_SEVERAL})", min_passing=0.05),
    Finder("full_name", rf"{EDGE}(?P<value>{CAPITALISED}, {CAPITALISED})", _judge_inverted, 0.2),
    _finder(rf"{EDGE}{any_of(cues.PREPOSITIONS)}:? (?P<value>{_RUN})", min_passing=0.05),
    _finder(rf"{EDGE}(?P<value>{_RUN}),? (?:{'|'.join(sorted(cues.VERBS))})\b"),
    Finder("full_name", rf"{EDGE}(?P<value>{CAPITALISED})(?:'s|[,:])? [a-z]", _judge_given, 0.01),
    Finder("full_name", rf"(?:[a-z,:-] |\n)(?P<value>{CAPITALISED}){_ENDS}", _judge_given, 0.02),
    Finder("full_name", rf"(?:^|\s)(?:{_CASELESS_CUES})\s+(?P<value>{_CASELESS}+)", _judge_listed),
    Finder(
        "full_name",
        rf"{EDGE}{any_of(_CHATTY)}\.? (?P<value>[a-z\x{{df}}-\x{{17f}}]+(?: [a-z]+)?)",
        _judge_lower_case,
    ),
    Finder(
        "full_name",
        rf"(?P<value>{_HAN}{{1,4}} ?{_HAN}{{1,3}}|{_HANGUL}{{3}}) ?{_HONORIFIC}",
        _judge_east_asian,
    ),
    Finder(
        "full_name",
        r"(?:氏名|姓名|名前|担当者?|收件人|收货人|联系人|聯絡人|성명|이름|담당자|수령인) ?[:\n]\s*"
        rf"(?P<value>{_HAN}{{1,3}} ?{_HAN}{{1,3}}|{_HANGUL}{{2,4}})",
        _judge_east_asian,
    ),
)
