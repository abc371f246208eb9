"""Names, phone numbers, addresses and birth dates in running text. All are made up."""

import gzip
import json
import random
import string
from importlib.resources import files
from itertools import product

import pytest

from leadline.discovery.domains.library import library_of
from leadline.discovery.domains.search_patterns import SearchPatterns
from leadline.model.dictionaries import word_count
from leadline.model.domains import DomainMatch
from tests.support.files import write
from tests.support.personal import card, find_in, iban, in_groups, sensitive

LIBRARY = library_of({})
IN_DOCUMENTS = SearchPatterns(LIBRARY, LIBRARY.entries, documents=True)
NOTES = [f"the parcel was {'very ' * n}late" for n in range(30)]

PERSONAL = {
    "full_name": [
        "Ship to:\nChidi Nwachukwu",
        "Sold to: HELEN CARTWRIGHT",
        "Many thanks,\n\nIngrid",
        "Yours sincerely\nB. Thackeray",
        "Hello Mark, the keys are at reception",
        "Dear Mr Long",
        "Family name\nVANTERPOOL",
        "Name: Ifeoma Chukwuma",
        "From: Peter Quarshie\nSubject: leave",
        "Patient: Green, Rachel",
        "Nurse Abigail Stoneham changed the dressing",
        "The refund for Carlos Mendieta is overdue",
        "Yesterday Laura Bianchi handed in her badge",
        "Rebecca said the lift is broken again",
        "keys were left with Jessica this morning",
        "see the letter from O'Connor, Patrick about it",
        "the form that Anne-Marie van der Berg sent is lost",
        "we still owe Li Wang's deposit",
        "talked to jennifer about the bill",
        "cust helen mcallister wants a refund",
        "Sarah will cover the late shift",
        "the stapler is on Jennifer's desk",
        "the boiler is fixed now - Rebecca",
        "Prepared by: Olumide Fashola",
        "I, Folasade Adeyemi, declare that this is true",
        "Chidi Nwachukwu\nSenior Buyer",
        "Estimado Sr. Quiroga:",
        "we asked if Marisol could stay late",
        "See you on Monday!\nHannah",
        "Bitte an Annegret Schneider weiterleiten",
        "RETURNED MAIL FOR BRENDA KOWALSKI NOT KNOWN HERE",
        "وصل السيد محمد اليوم",
        "Re: Agnes Thistlewood, d.o.b. unknown",
        "Zásilku převzal Tomáš Novotný",
        "se entregó a Rocío Valverde ayer",
        "mrs patel wants a refund",
        "Liebe Frau Großkreutz,",
        "Gestern hat Stefan Oberhuber Urlaub beantragt",
        "Viele Grüße\nUlrike",
        "Merci de prévenir M. Lefebvre avant lundi",
        "Le contrat de Camille FOURNIER se termine en mai",
        "Hola Lucía, ya tengo las llaves",
        "La factura de Javier de la Fuente sigue pendiente",
        "Buongiorno sig. Esposito, ecco il preventivo",
        "O contrato da Juliana Albuquerque venceu ontem",
        "Geachte heer De Groot,",
        "Sprawę prowadzi Katarzyna Zielińska z biura",
        "Договор подписал Сергей Кузнецов вчера",
        "佐藤さんに確認してください",
        "联系人：李建国",
        "이영희 님께 전달했습니다",
    ],
    "phone": [
        "Phone:\n0161 496 0123",
        "Telephone number\n\n4960123",
        "try 020 7946 0018 in the morning",
        "she is on 07911123456 until Friday",
        "office is 212.555.0143 x12",
        "call me on 6175550123",
        '{"phone_number": "0301234567"}',
        "lieber unter 030 / 901820 versuchen",
        "le soir c'est le 01.42.68.53.00",
        "mejor al 915 21 43 65",
        "anota aí (21) 3456-7890",
        "from abroad 0044 20 7946 0018 works",
        "T: 0113 4960000",
        "電話03-1234-5678",
    ],
    "street_address": [
        "14 Orchard Lane\nLeeds",
        "the van is outside 9 Kingsley Road again",
        "77 W 5th Ave, Apt 2",
        "at 310 Maple Dr, Boise",
        "1200 HARBOR BLVD\nOXNARD CA 93035",
        "Rose Cottage, Mill End,\nThaxted CM6 2LT",
        "she lives at 4 acacia avenue",
        "bitte in der Berliner Straße 5 klingeln",
        "Zur Alten Mühle 3\n53111 Bonn",
        "Adresse: Birkenweg 8",
        "déposé au 3 rue de la Paix hier",
        "entrega en Calle de Alcalá, 45",
        "abita in via Garibaldi 12",
        "leave it at 27 Thistle Grove if closed",
        "Rua Augusta, 1500",
        "nu op Kerkstraat 21",
        "ul. Marszałkowska 10",
        "ул. Ленина, д. 5",
        "東京都新宿区西新宿2丁目8-1",
    ],
    "birth_date": [
        "Date of birth:\n3rd May 1975",
        "D.O.B. 4/7/82",
        "born March 3, 1968",
        "geboren am 12. März 1980",
        "née le 1er août 1992",
        "nacida el 4 de julio de 1985",
    ],
    "iban": [
        f"send it to {iban(1).lower()}, thanks",
        f"send it to {in_groups(iban(2)).lower()} for me",
        "mine is gb82west12345698765432",
        f"IBAN {in_groups(iban(3)).replace(' ', '', 2)}",
    ],
    "credit_card": [f"paid by {in_groups(card(1)).replace(' ', '', 1)}"],
    "national_id": ["SSN\n123456789"],
}

HARMLESS = [
    "Ship to:\nCentral Warehouse",
    "Sold to: Henry Schein Inc",
    "Dear Hiring Manager,",
    "Hi Team, see below",
    "Best regards,\nCustomer Care",
    "Thanks, will do",
    "Product name: Aurora Lamp",
    "Brand: Laura Ashley",
    "Owner: Data Platform",
    "The Customer Portal is down",
    "the user Interface needs work",
    "we moved the Hugo Boss display",
    "trains from Paris to London are full",
    "delivered in May by Royal Mail",
    "open it in MS Excel and save",
    "built with Apache Kafka and Spring Boot",
    "a walk along Martin Luther King Boulevard is nice",
    "Der Kunde Bestellung stornieren lassen",
    "Guten Tag Zusammen,",
    "Chers clients, merci de patienter",
    "Order no. 020 7946 0018 is late",
    "called about invoice 0123456789",
    "mobile users rose to 1250000 last year",
    "the call on 01.02.2024 10:30 was dropped",
    "Phone: none\n2024-01-05",
    "it costs 650 12 50 00 €",
    "sizes 100 200 3000 are sold out",
    "2 Carbon Road Bikes",
    "1 External Hard Drive",
    "500 GB Flash Drive, Black",
    "Parkplatz 12 ist gesperrt",
    "sent via Outlook 365 yesterday",
    "Chapter 4, 2019 Edition",
    "the jacket by Ralph Lauren is sold out",
    "fit it with an Allen key",
    "the shirt has a Peter Pan neckline",
    "we ran Mann Whitney test twice",
    "shares of Marks and Spencer fell today",
    "this site is built with Hugo now",
    "Redis is down and Monday will be busy",
    "此自行车专为女士设计",
    "zone MA 02110-1301 is closed",
    "お客様にご連絡ください",
]


@pytest.mark.parametrize(
    ("domain", "text"), [(domain, text) for domain, texts in PERSONAL.items() for text in texts]
)
def test_it_is_found_in_a_document_and_in_a_note(domain, text):
    assert set(IN_DOCUMENTS.domains_in(text)) == {domain}
    assert sensitive(find_in("note", [*NOTES, text])) == {domain: "contains"}


@pytest.mark.parametrize("text", HARMLESS)
def test_a_lookalike_is_not(text):
    assert not set(IN_DOCUMENTS.domains_in(text))


@pytest.mark.parametrize("text", ["Christine Walker", "020 7946 0018"])
def test_what_stands_alone_counts_in_a_document_but_not_among_a_columns_values(text):
    assert set(IN_DOCUMENTS.domains_in(f"Summary\n\n{text}\n"))
    assert not sensitive(find_in("title", [*(f"Volume {n}" for n in range(50)), text]))


def test_one_name_counts_in_a_document_full_of_capitalised_terms(workspace, data):
    terms = [f"Clause {n} binds both Contracting Parties to it." for n in range(60)]
    write(data / "deed.md", "\n".join([*terms, "It leaves Anna Schmidt the house."]))

    workspace.scan(data, plugins=["domains"])

    assert [(m.name, m.rows) for m in workspace.dataset("deed").all(DomainMatch)] == [
        ("full_name", 1)
    ]


@pytest.mark.parametrize("text", ["Santiago de Cuba", "St. Jakob im Tal am See", "Hello Mary Lou"])
def test_a_given_name_in_a_list_of_places_or_titles_is_nobody(text):
    assert not sensitive(find_in("title", [*(f"Hello World {n}" for n in range(50)), text]))


def test_one_name_in_lower_case_is_found_among_thousands_of_plain_notes():
    notes = [f"parcel {''.join(code)} was late" for code in product("bcdfghjklmnpqrst", repeat=3)]

    for place in (1, 2):
        among = [*notes[:place], "talked to jennifer", *notes[place:]]
        assert sensitive(find_in("note", among)) == {"full_name": "contains"}


def test_random_letters_and_digits_hold_nobody():
    draw, signs = random.Random(0), string.ascii_letters + string.digits + " , "
    assert not sensitive(find_in("x", ["".join(draw.choices(signs, k=30)) for _ in range(20_000)]))


@pytest.mark.parametrize("language", ["en", "ru"])
def test_the_dictionaries_lie_as_the_lookup_expects(language):
    packed = (files("spellchecker") / f"resources/{language}.json.gz").read_bytes()
    counts = list(json.loads(gzip.decompress(packed)).items())

    for word, count in (*counts[::997], counts[-1], ("zzqx", 0), ("\uffff", 0)):
        assert word_count(language, word) == count
