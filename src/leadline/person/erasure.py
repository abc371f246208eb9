"""Turns what a search found into the keyed hashes by which a lake knows the person."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple

import pyarrow as pa

from leadline.arrays.fields import fields_of
from leadline.arrays.identifiers import MASK, NAME, Identifier, identifiers_of
from leadline.lake.erasures import Erasure, Selector
from leadline.lake.masking import Masker
from leadline.lake.suppression import NO_VALUE, HashedIdentifiers
from leadline.model.fields import Fields
from leadline.model.graph import Edge
from leadline.model.people import Receipt, Slot
from leadline.person.ownership import Ownership, Tie
from leadline.person.rows import Row, Sought, by_dataset
from leadline.person.search import PersonSearch
from leadline.person.tables import Masked


def hashed(masker: Masker, keys: Iterable[Sequence[str | None]]) -> frozenset[str]:
    keys = list(keys)
    clear = list({v for key in keys for v in key if v is not None and not isinstance(v, Masked)})
    masks = dict(zip(clear, masker(pa.array(clear, pa.string())).to_pylist(), strict=True))
    return frozenset(
        "".join(NO_VALUE if v is None else masks.get(v, v) for v in key) for key in keys
    )


def kept_columns(known: Ownership) -> dict[str, tuple[str, ...]]:
    """For each dataset that keeps an erased person's rows, the columns that are blanked."""
    return {
        id_: tuple(outline.report.sensitive_columns)
        for id_, outline in known.datasets.items()
        if outline.options.keep
    }


def routes(known: Ownership) -> dict[str, object]:
    """The fields of an `Erasure` that tell whose a row is that arrives later."""

    def is_followed(edge: Edge) -> bool:
        # A name may show that a linked row is someone else after all, and hashes cannot tell.
        is_same = known.ties[edge] is Tie.SAME and not known.datasets[edge.dataset].names
        return is_same or known.ties[edge] is Tie.OWNED

    identities = {id_: known.identity(id_) for id_ in known.datasets}
    return {
        "identities": {id_: each for id_, each in identities.items() if each.slots or each.names},
        "links": tuple(filter(is_followed, known.links)),
        "belongings": tuple(
            e for e in known.links if e.parent in known.belongings and not is_followed(e)
        ),
    }


def erasure_of(
    search: PersonSearch, receipt: Receipt, fingerprint: str, origins: Mapping[str, str]
) -> Erasure:
    known, masker = search.reader.ownership, search.masker
    found: dict[tuple[str, tuple[str, ...], bool], set[Sequence[str | None]]] = defaultdict(set)
    for dataset, columns, keys, is_theirs in _selections(search):
        found[dataset, columns, is_theirs].update(keys)
    identifiers = HashedIdentifiers.of(masker, [*search.who.exclusive, *_masks(search)])
    return Erasure(
        receipt=receipt,
        key_fingerprint=fingerprint,
        labels=frozenset(m.label for m in search.who.matches if m.is_chosen)
        | hashed(masker, [(repr(astuple(search.request)),)]),
        selectors=tuple(
            Selector(dataset, columns, hashed(masker, keys), is_theirs)
            for (dataset, columns, is_theirs), keys in sorted(found.items())
            if keys
        ),
        identifiers=identifiers.hashes,
        tags=identifiers.tags,
        kept=kept_columns(known),
        origins=dict(origins),
        **routes(known),  # type: ignore[arg-type]
    )


Selection = tuple[str, tuple[str, ...], Collection[Sequence[str | None]], bool]


def _selections(search: PersonSearch) -> Iterator[Selection]:
    reader, known = search.reader, search.reader.ownership
    for dataset, rows in by_dataset(search.own).items():
        for row in rows:
            for columns in _naming(search, row):
                if columns and set(columns) <= row.values.keys():
                    yield dataset, columns, [tuple(map(row.values.get, columns))], True
        for edge in known.down[dataset]:
            columns, keys = reader.referring(edge, search.leading(dataset))
            is_personal = any(map(known.datasets[dataset].report.is_sensitive, edge.parent_columns))
            if known.ties[edge] is Tie.OWNED:
                yield edge.dataset, columns, keys, True
            elif is_personal:  # Such as their login in `created_by`. A mere number may stay.
                yield edge.dataset, columns, keys, False
    names = Sought(each for each in search.who.exclusive if each.kind is NAME)
    for row in (row for row in search.mentions if names.is_among(row.identifiers)):
        for name in known.datasets[row.dataset].names:
            columns = tuple(dict.fromkeys(slot.column for slot in name))
            if set(columns) <= set(search.mentions[row]) and (key := row.key(columns)):
                yield row.dataset, columns, [key], False


def _naming(search: PersonSearch, row: Row) -> Iterator[tuple[str, ...]]:
    """The sets of columns whose values in this row select it, and nobody else's.

    A key that was only found to be unique, and to which nothing refers, may be a row number that
    the next export gives to someone else.
    """
    known, way = search.reader.ownership, search.own[row]
    outline = known.datasets[row.dataset]
    key = outline.report.primary_key or ()
    if isinstance(way, Edge) and way.dataset == row.dataset:
        linking = (*way.columns, *([way.when.column] if way.when else []))
        yield linking
        copies = search.reader.tables[row.dataset]
        if row not in search.former and not all(set(linking) <= set(t.columns) for t in copies):
            yield key  # The lake left that column out.
        if known.ties[way] is Tie.OWNED:
            return
    referred = {edge.parent_columns for edge in known.down[row.dataset]}
    lasting = {outline.report.dataset.primary_key, *referred} - {()}
    yield from (columns for columns in sorted(lasting) if row.key(columns))
    if not any(map(row.key, lasting)):
        copies = search.reader.tables[row.dataset]
        held = [name for name in row.values if all(name in table.columns for table in copies)]
        personal = {slot.column for slot in outline.found if not outline.is_of_others(slot)}
        telling = (i for i in row.identifiers if i.kind is not NAME and i in search.who.exclusive)
        if not (any(telling) and set(held) >= set(outline.identity_columns)):
            personal |= set(key or held)  # A namesake may have the same personal values.
        yield tuple(name for name in held if name in personal)


def _masks(search: PersonSearch) -> Iterator[Identifier]:
    """What a masked table holds in place of each value and text that names the person."""
    sought, texts = Sought(search.who.exclusive), set(search.who.spellings)
    for row in (*search.own, *search.mentions):
        report = search.reader.ownership.datasets[row.dataset].report
        texts.update(text for text in row.values.values() if text and len(text) > 5)
        for found in report.all(Fields):
            slot = Slot(found.columns[0], layout=found.layout)
            if set(slot.columns) <= row.values.keys():
                fields = fields_of(row.cells, slot.column, found.layout).fields
                texts.update(text for each in fields.values() for text in each.values.to_pylist())
    if sought.identifiers:
        array = pa.array(list(texts), pa.string())
        for mask in search.masker(array.filter(sought.mentioned(array))).to_pylist():
            yield from identifiers_of(MASK, mask)
