"""How one source spells its names, learnt from those names: prefixes, markers and glued words."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from itertools import pairwise

from leadline.discovery import naming
from leadline.discovery.naming import Name, Words
from leadline.model.datasets import Dataset

_SHORTEST_WORD = 3
_MOST_COLUMNS = 0.6
_FEWEST_MARKED = 5
_MEANINGFUL_SHARE = 0.1


class Conventions:
    def __init__(self, datasets: Sequence[Dataset]) -> None:
        tables = {each.id: naming.table_name(each.name) for each in datasets}
        columns = {each.id: naming.column_names(each.column_names) for each in datasets}
        every = [name for own in columns.values() for name in own]
        uses = Counter(word for name in every for word in name.words)
        self._known = {*uses, *(word for name in tables.values() for word in name.words)}
        self._markers = _own_markers([own[0] for own in columns.values() if own], tables)
        self._parts: dict[str, Words] = {}
        self._respelt: dict[Words, Words] = {}
        self.is_meaningful = _is_meaningful(every, uses)
        """Whether the names mean something, so that their silence counts too."""
        self.columns = {id_: list(map(self.respelt, own)) for id_, own in columns.items()}
        titles = {id_: name.subject or name.words for id_, name in tables.items()}
        pairs = {pair for name in every for pair in pairwise(name.words)}
        titles = _without_prefixes(_without_prefixes(titles, uses, pairs), uses, pairs)
        self.titles = {id_: self.respelt(Name(words)).words for id_, words in titles.items()}
        """By table: what its rows are, as `site group` for `dcim_sitegroup`."""
        self.titled = {"".join(title) for title in self.titles.values()}
        marked = [
            bool(name.marking)
            for id_, own in self.columns.items()
            for name in own[1:]
            if name.subject != self.titles[id_] and self.names_a_table(name.subject)
        ]
        self.share_marked = (sum(marked) + 2) / (len(marked) + 3)
        """Of the columns that name a table, those with a marker such as `id`."""
        self.tables_led_by = Counter(own[0].words for own in self.columns.values() if own)

    def respelt(self, name: Name) -> Name:
        """With glued words apart, and `id` for the source's own markers."""
        if name.words not in self._respelt:
            words = ("id" if word in self._markers else word for word in name.words)
            self._respelt[name.words] = tuple(part for word in words for part in self._apart(word))
        return naming.named(self._respelt[name.words], name.prefix)

    def own_prefix(self, table: str) -> Words:
        """The words that most of a table's columns begin with."""
        names, prefix = [name.words for name in self.columns[table]], Words()
        while True:
            size = len(prefix) + 1
            starts = Counter(w[:size] for w in names if w[size:] and w[: size - 1] == prefix)
            longer, count = max(starts.items(), key=lambda pair: pair[1], default=((), 0))
            if count <= max(2, _MOST_COLUMNS * len(names)) or longer[-1] in naming.MARKERS:
                return prefix
            prefix = longer

    def names_a_table(self, words: Words) -> bool:
        """Whether they end in the whole title of some table."""
        return any("".join(words[start:]) in self.titled for start in range(len(words)))

    def _apart(self, word: str) -> Words:
        """`sitegroup` is two words where both stand alone in other names."""
        if word not in self._parts:
            cuts = range(len(word) - _SHORTEST_WORD, _SHORTEST_WORD - 1, -1)
            heads = (
                (head, cut) for cut in cuts if (head := naming.stem(word[:cut])) in self._known
            )
            splits = ((head, *self._apart(word[cut:])) for head, cut in heads)
            known = (parts for parts in splits if parts[-1] in self._known)
            self._parts[word] = (word,) if word in naming.MARKERS else next(known, (word,))
        return self._parts[word]


def _own_markers(firsts: Sequence[Name], tables: Mapping[str, Name]) -> set[str]:
    """A word that ends the first column of many tables, after different words, marks their keys."""
    endings = Counter(words[-1] for words in {name.words for name in firsts} if len(words) > 1)
    common = {word for word, n in endings.items() if n >= max(_FEWEST_MARKED, len(firsts) / 10)}
    return common - naming.MARKERS - {word for name in tables.values() for word in name.words}


def _without_prefixes(
    titles: Mapping[str, Words], uses: Counter[str], pairs: Container[Words]
) -> dict[str, Words]:
    """Columns speak of `group` and `user`, and not of the `auth` that these belong to.

    `uses` counts the words in the columns' names, and `pairs` are those that follow each other.
    """
    firsts = Counter(words[0] for words in titles.values() if len(words) > 1)
    spoken = {words[0] for words in titles.values() if words[:2] in pairs}
    modules = {word for word, count in firsts.items() if count > max(1, uses[word])} - spoken
    everywhere = {word for word, count in firsts.items() if count > max(2, len(titles) / 2)}
    shared = (modules | everywhere) - {words[0] for words in titles.values() if len(words) == 1}
    return {id_: w[1:] if w[1:] and w[0] in shared else w for id_, w in titles.items()}


def _is_meaningful(columns: Sequence[Name], uses: Counter[str]) -> bool:
    """Meaningful names reuse their words, and have markers that no long word ends in by chance."""
    telling = sum(
        name.marking == 1
        or bool(name.marking and len(name.words[0]) < 7)
        or name.is_measure
        or any(uses[word] > 1 for word in name.subject)
        for name in columns
    )
    return telling > _MEANINGFUL_SHARE * len(columns)
