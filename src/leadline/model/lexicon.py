"""What a word may be: a given name, a family name, an ordinary word, or several of these.

The names are Faker's. The ordinary words are pyspellchecker's, with their counts in subtitles.
"""

from enum import Flag, auto
from functools import lru_cache

from leadline.model.dictionaries import word_count
from leadline.model.name_forms import has_name_ending
from leadline.model.reference_lists import (
    cities,
    common_words,
    family_names,
    folded,
    given_names,
    phrases,
    widespread_given_names,
)

_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "ru")
_RARE, _EVERYDAY = 300, 12_000
"""Counts. Names are in the dictionaries too, but few as often as an everyday word."""
_AS_OFTEN_AS_SMITH = 2_500
_LONGEST_ACRONYM = 4

TITLES = phrases("""
    mr, mrs, ms, mx, herr, herrn, frau, mme, mlle, monsieur, madame, mademoiselle, señor, señora,
    señorita, sra, srta, doña, dña, signor, signora, sig ra, dott, dott ssa, dottor, dottoressa,
    senhor, senhora, dra, meneer, mevrouw, mevr, mw, dhr, heer, pani, panem, panią, panu, sayın,
    господин, госпожа, familie, fam, famille, paní, bayan, bapak, ibu, smt, shri,
""")

ROLES = phrases("""
    patient, pt, customer, cust, client, employee, guest, tenant, landlord, applicant, candidate,
    student, pupil, passenger, driver, nurse, manager, supervisor, colleague, technician, engineer,
    agent, officer, caller, claimant, witness, resident, member, teacher, owner, holder, cardholder,
    beneficiary, contact, user, wife, husband, partner, son, daughter, mother, father, brother,
    sister, mum, mom, dad, friend, neighbour, neighbor, spouse, child, boss, coworker, co worker,
    assistant, carer, caregiver, guardian, uncle, aunt, cousin, grandson, granddaughter, girlfriend,
    boyfriend, chef, chefin, nachbar, nachbarin, voisin, voisine, vecino, vecina, vizinho, vizinha,
    buurman, buurvrouw, kunde, kundin, kunden, patientin, mitarbeiter, mitarbeiterin, kollege,
    kollegin, mieter, mieterin, bewerber, bewerberin, fahrer, ansprechpartner, ansprechpartnerin,
    sachbearbeiter, bearbeiter, inhaber, kontoinhaber, sohn, tochter, cliente, patiente, salarié,
    salariée, locataire, collègue, candidat, titulaire, fils, fille, épouse, paciente, empleado,
    empleada, alumno, alumna, titular, solicitante, hijo, hija, esposa, paziente, dipendente,
    collega, referente, intestatario, figlio, figlia, moglie, funcionário, funcionária, aluno,
    filho, filha, klant, patiënt, medewerker, huurder, contactpersoon, klient, pacjent, pracownik,
    клиент, пациент, сотрудник,
""")
"""A name may follow at once, or after a colon."""

NEVER_NAMES = (
    TITLES
    | ROLES
    | phrases("""
        all, team, everyone, there, you, me, my, we, he, she, it, is, are, the, and, or, not, no,
        yes, ok, if, in, on, of, to, as, at, be, so, do, any, one, this, that, from, for, with, sir,
        madam, world, support, admin, service, sales, test, unknown, none, null, true, false,
        monday, tuesday, wednesday, thursday, friday, saturday, sunday, january, february, march,
        july, september, october, november, december, english, french, german, spanish, ihr, ihre,
        sie, die, und, zusammen, alle, tous, todos, tutti, allen,
    """)
)

PLACES = phrases("""
    paris, london, berlin, rome, roma, milan, milano, florence, sydney, adelaide, victoria, austin,
    dallas, houston, denver, boston, phoenix, orlando, madison, lincoln, york, kent, chelsea, sofia,
    valencia, lyon, nancy, lorraine, hamburg, geneva, vienna, alexandria, washington, cleveland,
    manchester, bristol, india, asia, africa, america, europa, java, ada, ruby, mercedes, alexa,
    siri, mac, max, edit, val, dev, april, may, june, august, mai, juni, juli, avril, abril, mayo,
    julio, domingo,
""")
"""Names that more often mean a place, a thing or a month."""


class Kind(Flag):
    GIVEN = auto()
    FAMILY = auto()
    WORD = auto()
    """An ordinary word or a place. With one of the above, it is both, as Mark and Baker are."""
    RARE = auto()
    """Only a dictionary knows it."""
    UNKNOWN = auto()


@lru_cache(maxsize=1 << 16)
def kind_of(word: str) -> Kind:
    plain = folded(word)
    if plain in NEVER_NAMES or not (word.isupper() or _is_cased_as_name(word)):
        return Kind.WORD
    if "-" in word and plain not in given_names() and plain not in family_names():
        return _joined([kind_of(part) for part in word.split("-")])
    count, kind = frequency(word), Kind(0)
    if plain in given_names():
        kind |= Kind.GIVEN
    if plain in family_names() or (count <= _RARE and _is_built_like_family_name(plain)):
        kind |= Kind.FAMILY
    if plain in common_words() or is_place(word):
        return kind | Kind.WORD
    if not kind:
        is_acronym = word.isupper() and len(word) <= _LONGEST_ACRONYM
        is_word = count > _RARE or is_acronym or len(word) < 3
        return Kind.WORD if is_word else Kind.RARE if count else Kind.UNKNOWN
    most = _AS_OFTEN_AS_SMITH if Kind.FAMILY in kind else _RARE
    most = _EVERYDAY if is_widespread(word) else most
    is_short = len(word) < 3 or (word.isupper() and len(word) == 3)
    return kind | Kind.WORD if count > most or is_short else kind


def is_clearly(wanted: Kind, kind: Kind) -> bool:
    return wanted in kind and Kind.WORD not in kind


def _is_cased_as_name(word: str) -> bool:
    """McLeod and O'Neill are. JavaScript and eBay are not."""
    inner = [at for at in range(1, len(word)) if word[at].isupper() and word[at - 1].isalpha()]
    return all(word[:at].endswith(("Mc", "Mac", "De", "Di", "Le", "La")) for at in inner)


def _is_built_like_family_name(plain: str) -> bool:
    return has_name_ending(plain) or (len(plain) > 4 and plain.startswith(("mc", "o'")))


def _joined(parts: list[Kind]) -> Kind:
    """Anne-Marie is a given name, Smith-Okoro a family name, and Read-Only a word."""
    if all(Kind.GIVEN in part for part in parts) and any(Kind.WORD not in part for part in parts):
        return Kind.GIVEN
    if any(part in (Kind.WORD, Kind.RARE) for part in parts[1:]):
        return Kind.WORD
    return Kind.FAMILY if any(Kind.FAMILY in p and Kind.WORD not in p for p in parts) else Kind.RARE


@lru_cache(maxsize=1 << 16)
def is_ordinary(word: str) -> bool:
    return any(word_count(language, word.lower()) > _RARE for language in _LANGUAGES)


def is_widespread(word: str) -> bool:
    """Several countries list it as a given name."""
    return folded(word) in widespread_given_names()


def is_place(word: str) -> bool:
    return folded(word) in cities() or folded(word) in PLACES


def frequency(word: str) -> int:
    """In the language that uses it most."""
    return max(word_count(language, word.lower()) for language in _LANGUAGES)
