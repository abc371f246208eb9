"""Distinctive values inside other text, in columns and in documents. All are made up."""

import json
import pickle
import random

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.discovery.domains import searching
from leadline.discovery.domains.conformance import frequencies_of
from leadline.discovery.domains.definitions import Domain
from leadline.discovery.domains.documents import DocumentSearch, domains_seen, not_searched
from leadline.discovery.domains.library import library_of
from leadline.discovery.domains.search_patterns import SearchPatterns
from leadline.model.domains import DomainMatch, Place
from leadline.model.encoding import encoded
from leadline.model.profiles import ValueSummary
from leadline.sources.base import DOCUMENT_SCHEMA
from tests.support.files import bytes_under, configure, write
from tests.support.personal import card, email, find_in, iban, in_groups, sensitive

NOTES = [f"Parcel {n} was left at the desk" for n in range(300)]
LIBRARY = library_of({})
PATTERNS = SearchPatterns(LIBRARY, LIBRARY.entries)


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        (f"paid with {card(1)}.", "credit_card"),
        (f"paid with {in_groups(card(1))} 12/30", "credit_card"),
        (json.dumps({"note": f"paid with\n{card(1)}"}), "credit_card"),
        (f"<pay to='{iban(1)}'/>", "iban"),
        (f"send to {in_groups(iban(1))} BIC UNKNOWN", "iban"),
        (f"write to <{email(1)}>", "email"),
        (f"https://example.org/?to={email(1).replace('@', '%40')}", "email"),
        ('{"to": "ann\\u0040example.org"}', "email"),
        ("ask ann@example.org", "email"),
        ("ring +44 20 7946 0001 after six", "phone"),
        ("Tel: 020 7946 0001", "phone"),
        ("his SSN is 123-45-6789", "national_id"),
        ('{"ssn": 123456789}', "national_id"),
        ("Passport no. X1234567", "passport"),
        ("seen from 203.0.113.9 twice", "ip_address"),
        ('{"firstName": "Anna"}', "first_name"),
        ("paid with " + in_groups(card(1)).replace(" ", "\u00a0"), "credit_card"),
        ("paid with " + in_groups(card(1)).replace(" ", "\u2011"), "credit_card"),
        ("paid with " + in_groups(card(1)).replace(" ", "&nbsp;"), "credit_card"),
        (json.dumps(["paid with " + in_groups(card(1)).replace(" ", "\u2009")]), "credit_card"),
        ("カード" + "".join(chr(ord(digit) + 0xFEE0) for digit in card(1)), "credit_card"),
        ("send to " + in_groups(iban(1)).replace(" ", "\u202f"), "iban"),
        ("ring \u202a+44\u00a020\u00a07946\u20130001\u202c after six", "phone"),
        ("his SSN is 123\u201045\u20106789", "national_id"),
        ("spoke to Mrs Quillfeather, who agreed", "full_name"),
        ("waiting for Mr Özdemir to call", "full_name"),
        ("Dr. Kowalski will call back", "full_name"),
        ("Termin mit Herrn von Brandstetter vereinbart", "full_name"),
        ("Patient: Giulia Zampanetti", "full_name"),
        ("Kind regards,\nPedro Fernandez", "full_name"),
        ("refund approved by Anna Schmidt", "full_name"),
        ("Robert J. Johnson asked for a refund", "full_name"),
        ("left at 12 Elm Street, Apt 4, Springfield, IL 62704 today", "street_address"),
        ("now at 221 Baker Street, London NW1 6XE", "street_address"),
        ("bitte an Lindenstraße 12a, 10969 Berlin senden", "street_address"),
        ("livrer au 8 rue des Lilas, 75019 Paris", "street_address"),
        ("vive en Calle Mayor 5, 28013 Madrid", "street_address"),
        ("she lives at 7 Orchard Lane with her son", "street_address"),
        ("host=db;password=" + "madeup", "password"),
        ("postgres://app:" + "madeup@db.example.org/shop", "connection_string"),
        ("key " + "AKIA" + "X" * 16, "aws_access_key"),
        ("token " + "ghp_" + "x" * 36, "access_token"),
        ("-----BEGIN " + "PRIVATE KEY-----", "private_key"),
    ],
)
def test_one_value_among_many_notes_is_found(text, domain):
    found = find_in("note", [*NOTES, text, text])

    assert sensitive(found) == {domain: "contains"}
    assert found[domain].rows == 2


@pytest.mark.parametrize(
    "text",
    [
        f"ratio 0.{card(1)}",
        f"ref 7{card(1)}9",
        f"hash ab{card(1)}cd",
        f"FR00 {in_groups(card(1))} 0000 000",
        "Chrome/120.0.1.5 on 127.0.0.1, build 2.10.4.1",
        "since order 046454286",
        "at 2024-03-01 10:00:00 +0530",
        "git@example.org:team/repo",
        "password=${PASSWORD} and password: required",
        "Mr. Crowley",
        "a can of Dr Pepper was missing",
        "turn left on Sunset Dr Jackson and stop",
        "shipped from Costa Rica to New York by Parcel Force",
        "bought from Thomas Cook Group last year",
        "The Life of Thomas Johnson",
        "Dear Valued Customer",
        "see 2 Way Radio, model AB 12345",
    ],
)
def test_lookalikes_in_text_are_not(text):
    assert sensitive(find_in("note", [*NOTES, text])) == {}


@pytest.mark.parametrize("count", [300, 3 * searching.EXACT_TESTS])
def test_numbers_that_pass_by_chance_hide_neither_as_cards_nor_a_named_card(count):
    draw = random.Random(0)
    parcels = [f"tracking {draw.randrange(4 * 10**15, 5 * 10**15)}" for _ in range(count)]

    assert sensitive(find_in("note", parcels)) == {}
    assert find_in("note", [*parcels, f"Card: {card(1)}"])["credit_card"].rows == 1


@pytest.mark.parametrize("block", [7, searching._CACHE_SIZED])
def test_a_name_is_found_in_prose_that_has_neither_digits_nor_other_capitals(monkeypatch, block):
    monkeypatch.setattr(searching, "_CACHE_SIZED", block)
    notes = [f"the parcel was {'very ' * n}late" for n in range(30)]

    found = find_in("note", [*notes, "phoned Anna Schmidt about it"])

    assert sensitive(found) == {"full_name": "contains"}


def test_a_name_among_many_other_capitalised_pairs_is_taken_for_luck():
    brands = [f"lot {n} was matched with Pale Lager" for n in range(30)]

    assert sensitive(find_in("note", [*brands, "tastes like Robert Johnson"])) == {}


@pytest.mark.parametrize("space", ["\u00a0", "\u2009", "\u2011"])
def test_a_column_written_with_other_spaces_is_found_and_withheld(workspace, data, home, space):
    cards = [in_groups(card(n % 9)).replace(" ", space) for n in range(90)]
    write(data / "t.csv", "\n".join(["x,y", *(f"{each},1" for each in cards)]))

    workspace.scan(data, plugins=["profile"])

    assert sensitive(find_in("x", cards)) == {"credit_card": "values"}
    assert card(1)[-4:] not in encoded(workspace.dataset("t").all(ValueSummary))


def test_a_users_rule_may_ask_for_either_dash():
    own = {"plain": {"pattern": r"\d+-[a-z]"}, "long": {"pattern": r"\d+\x{2013}[a-z]"}}

    assert set(find_in("x", [f"{n}\u2013b" for n in range(20)], own=own)) == {"plain", "long"}


def test_a_card_among_small_numbers_is_found():
    found = find_in("ref", [*range(500), int(card(1))])

    assert (sensitive(found), found["credit_card"].rows) == ({"credit_card": "contains"}, 1)


def test_a_count_that_rests_on_a_sample_says_so(monkeypatch):
    monkeypatch.setattr(searching, "EXACT_TESTS", 50)

    found = find_in("note", [f"paid {card(n)}" for n in range(400)])["credit_card"]

    assert found.evidence[0].startswith("About 400 of 400")


@given(
    st.lists(st.sampled_from(["", "plain words", "é", email(1), f"a {card(2)}", iban(3), "7"])),
    st.integers(0, 8),
    st.integers(1, 40),
)
def test_the_result_depends_on_neither_batches_nor_blocks(texts, cut, block):
    batch, search = (
        frequencies_of(texts),
        pickle.loads(pickle.dumps(searching.ColumnSearch(PATTERNS))),
    )
    parts = [
        type(batch)(batch.values[part], batch.counts[part])
        for part in (slice(cut), slice(cut, None))
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(searching, "_CACHE_SIZED", block)
        found = search.over(parts)

    rows = {PATTERNS.patterns[n].domain: each.valid_rows for n, each in found.items()}
    planted = {"email": email(1), "credit_card": f"a {card(2)}", "iban": iban(3)}
    assert rows == {name: texts.count(text) for name, text in planted.items() if text in texts}


def test_a_document_gives_counts_places_and_what_was_not_searched():
    rows = [
        ("page 10", f"{email(1)} {email(2)}", None),
        ("page 9", f"{email(1)}, SSN 123-45-6789", None),
        ("page 10", email(3), None),
        ("page 12", in_groups(iban(1)).replace(" ", "\u00a0"), None),
        ("metadata", "Author: Anna Schmidt\nGPS position: 48.858400, 2.294500", None),
        ("headers", "Author: Microsoft Office User", None),
        ("page 11", None, "It is only a picture."),
    ]
    batches = [pa.record_batch([[cell] for cell in row], schema=DOCUMENT_SCHEMA) for row in rows]

    searched = DocumentSearch(PATTERNS).over(batches)

    found = {each.name: each for each in domains_seen("d", searched, PATTERNS, LIBRARY)}
    counts = {name: each.rows for name, each in found.items()}
    assert counts == {"email": 4, "national_id": 1, "full_name": 1, "geolocation": 1, "iban": 1}
    assert found["email"].places == (Place("page 9", 1), Place("page 10", 3))
    assert found["email"].evidence == ("It holds e-mail addresses: 1 in page 9; 3 in page 10",)
    [gap] = not_searched("d", searched)
    assert (gap.place, gap.reason) == ("page 11", "It is only a picture.")


@pytest.mark.parametrize(
    "definition",
    [
        {"pattern": r"K\d+(?:.*never)?"},
        {"values": [f"k{n}" for n in range(1000)]},
        {"values": [f"k{n}" for n in range(50_000)]},
    ],
)
def test_a_users_domain_is_counted_all_through_a_long_text(definition):
    search_patterns = SearchPatterns(
        library_of({"mine": Domain(**definition)}), {"mine"}, documents=True
    )
    text = "".join(f"K{n} {'word ' * n}" for n in range(0, 1000, 10))

    [pattern] = search_patterns.patterns

    assert sum(each.is_valid for each in pattern.hits(text.encode())) == 100


def test_documents_are_searched_for_users_domains_and_leave_no_text(workspace, data, home):
    write(data / "memo.html", f"<p>Ask EMP-0042 about Osprey, and refund {card(5)}.</p>")
    configure(domains={"badge": {"pattern": r"^EMP-\d{4}$"}, "project": {"values": ["osprey"]}})

    workspace.scan(data, plugins=["domains"])

    found = workspace.dataset("memo").all(DomainMatch)
    assert {each.name for each in found} == {"badge", "project", "credit_card"}
    assert card(5).encode() not in bytes_under(home)


def counts_in(text):
    batch = pa.record_batch([["page 1"], [text], [None]], schema=DOCUMENT_SCHEMA)
    searched = DocumentSearch(PATTERNS).over([batch])
    return {each.name: each.rows for each in domains_seen("d", searched, PATTERNS, LIBRARY)}


@pytest.mark.parametrize("line_end", ["\n", " \r\n  "])
@pytest.mark.parametrize(("domain", "value"), [("iban", iban(1)), ("credit_card", card(1))])
def test_a_number_may_wrap_after_any_group(domain, value, line_end):
    groups = in_groups(value).split()
    for cut in range(1, len(groups) + 1):
        first, second = " ".join(groups[:cut]), " ".join([*groups[cut:], "BY 1 May"])
        assert counts_in(f"Pay to {first}{line_end}{second}") == {domain: 1}


def test_an_iban_in_one_run_may_wrap():
    assert counts_in(f"IBAN: {iban(1)[:9]}\n{iban(1)[9:]}.") == {"iban": 1}


def test_rows_of_numbers_are_no_wrapped_cards():
    draw = random.Random(1).randrange
    rows = (f"{draw(4000, 7000)} {draw(4000, 7000)}" for _ in range(200))
    assert not counts_in("\n".join(f"{row} north {row}" for row in rows))
