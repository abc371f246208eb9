"""The words that people name columns with, in lower case and without accents."""

from functools import cache

from leadline.model.imports import imported

_ENGLISH = """
abbr abbreviation account acct acronym action active activity actor addr address affiliation after
age agency agent airline airport album alias allergy amount amt animal answer app applicant
application approver area article artist asset assignee attendee attr attribute author away balance
bank batch before birth birthday body book borough branch brand breed budget building business buyer
campaign campus candidate capital caption carrier category cd channel child city class
classification client club coach code col color colour column comment company component composer
condition contact content continent contract cost count country county course created creator credit
currency cust customer data database date day debit definition degree department dept desc descr
description designation destination detail device diagnosis director discount district division dob
doc doctor document domain drug duration editor email employee employer end english entity entry
error ethnicity event example expense family father feature female field file first firstname flag
fname folder food forename format french from full function gender genre genus german given goal
grade group guest header heading home host household id identifier image index industry info
ingredient initial input institution invoice ip iso issue item job key keyword kind label lang
language last lastname lat latitude league length letter level line link list lname location login
lon longitude loser mail make male manager manufacturer material max meaning measure medication
member memo mentor message method metric middle min mobile mode model module month mother msg
municipality name nation nationality nbr new nickname no note notes nr num number object occupation
office old operator opponent option order org organisation organization origin original output owner
parameter parent part participant partner password path patient payee payer payment percent period
person phase phone phrase place plan platform player policy population position postal postcode
prefix price priority product profession program project property provider province publisher
purpose qty quantity quarter query question race rank rate rating reason recipient record ref
reference region relation relationship religion remark reporter resource response result revenue
reviewer role room route row rule salary sale salutation sample school score season section sector
segment seller sender sentence sentiment serial series service setting sex shape shift shop site
size skill sku source spanish speaker species spouse ssn staff stage start state station status step
stock store street student style subcategory subject subtype suburb suffix sum summary supervisor
supplier surname symbol synonym system table tag target task tax teacher team tel telephone term
territory text theme ticker tier time timestamp title to token topic total town track transaction
translation type unit updated url user username val value var variable variant variety vehicle
vendor venue version village volume website week weight width winner word writer year zip zone
"""
_GERMAN_AND_DUTCH = """
abteilung adresse anrede antwort anzahl art artikel bemerkung bereich beruf beschreibung betrag
bezeichnung bundesland datum einheit farbe firma form frage geschlecht gruppe hersteller jahr
kategorie kennung kommentar konto kunde land lieferant marke menge mitarbeiter monat nummer ort plz
preis produkt rolle sprache stadt standort strasse telefon titel typ wert wohnort
aantal achternaam adres afdeling bedrag bedrijf functie gemeente geslacht klant kleur naam
omschrijving opmerking plaats prijs provincie soort stad straat tussenvoegsel waarde
"""
_ROMANCE = """
adresse annee auteur categorie civilite commentaire commune couleur courriel departement entreprise
etat fonction groupe libelle lieu marque metier mois montant nom numero pays poste prenom prix
produit quantite reponse rue sexe societe statut taille titre valeur ville
ano apellido autor calle cantidad cargo categoria ciudad clave cliente codigo comentario correo
departamento descripcion direccion empresa estado fecha genero grupo importe localidad marca
municipio nombre observacion pais poblacion precio pregunta producto provincia puesto respuesta sexo
telefono tipo titulo usuario valor
anno articolo azienda citta codice cognome colore comune descrizione importo indirizzo nazione nome
paese prezzo prodotto quantita regione reparto ruolo sesso stato titolo valore
bairro cidade cor descricao endereco morada preco produto quantidade sobrenome telefone
cod denumire judet localitate nume oras prenume tara
"""
_OTHERS = """
avdelning beskrivelse beskrivning by kommun kommune namn navn postort sted tittel
kaupunki kunta kuvaus maa nimi osoite puhelin tuote tyyppi
imie kategoria kod kraj miasto miejscowosc nazwa nazwisko numer opis plec stanowisko ulica
adresa drzava grad ime jmeno meno mesto naziv nazev obec popis prezime priezvisko prijmeni ulice
cim keresztnev megnevezes megye nev orszag telepules varos vezeteknev
aciklama adi ilce isim sehir soyad soyadi tur ulke urun
alamat jabatan jenis keterangan kota nama negara provinsi
имя фамилия отчество фио город страна регион адрес телефон название наименование описание тип код
категория статус должность отдел пол товар клиент компания комментарии прізвище назва місто
ονομα επωνυμο πολη χωρα διευθυνση περιγραφη κατηγορια κωδικος
שם עיר כתובת מדינה תיאור סוג الاسم اسم المدينة العنوان الدولة الوصف النوع
姓 名 이름 성명 주소 도시 국가 구분 설명 부서 नाम पता शहर
"""
_LABELS = frozenset(f"{_ENGLISH}{_GERMAN_AND_DUTCH}{_ROMANCE}{_OTHERS}".split())
_COMPOUND_ENDINGS = (
    *("name", "number", "code", "type", "date", "address", "status", "category", "description"),
    *("guid", "uuid"),
    *("nummer", "datum", "adresse", "gruppe", "naam", "plaats", "namn", "navn", "nimi"),
    *("姓名", "氏名", "名前", "名称", "品名", "社名", "地址", "住所", "城市", "都市", "国家"),
    *("部门", "部署", "类型", "类别", "種類", "区分", "性别", "性別", "备注", "備考", "描述"),
)


def is_label_word(word: str) -> bool:
    return word.endswith(_COMPOUND_ENDINGS) or not _LABELS.isdisjoint(_singulars(word))


def is_common_word(word: str) -> bool:
    return not _common_words().isdisjoint(_singulars(word))


def is_given_name(word: str) -> bool:
    return word in _given_names()


def _singulars(word: str) -> tuple[str, ...]:
    if not word.endswith("s"):
        return (word,)
    return word, word[:-1], word.removesuffix("es"), f"{word.removesuffix('ies')}y"


@cache
def _common_words() -> frozenset[str]:
    english = imported("faker.providers.lorem.en_US").Provider
    return frozenset(map(str.lower, (*english.word_list, *english.parts_of_speech["noun"])))


@cache
def _given_names() -> frozenset[str]:
    """The longer lists hold words that head columns, such as Author and Doctor."""
    return frozenset(map(str.lower, imported("faker.providers.person.en_US").Provider.first_names))
