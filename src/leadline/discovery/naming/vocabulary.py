"""Words that say what a column is for, in English and the main European languages."""

GLUED_MARKERS = ("nummer", "number", "code", "uuid", "guid", "key", "nbr", "num", "id", "no", "nr")
"""Markers that are often written onto the end of another word, as in `custno`."""

NOT_GLUED = """
    acid android avoid bid casino fluid grid hybrid invalid liquid monkey paid piano prepaid
    rapid solid turkey unpaid valid void hockey madrid guid uuid ano
    alumno amino anno camino destino giorno gobierno inquilino plano telefono terreno turno vecino
"""

MARKERS = """
    id ident identifier key pk fk sk nk bk uid uuid guid gid oid rowid code cd cde cod codigo
    codice kod no nr nbr num number nummer numero nro ref sid clave chave cle schluessel
"""
"""They mark an identifier, and say nothing of what it identifies."""

NATURAL_KEYS = "ssn nin dni nif cpf sku isbn issn iban isin vin ean upc gtin imei slug iata icao"
"""Identifiers by their very name."""

WEAK_MARKERS = "no nr nbr num number nummer numero nro"
"""As likely to number a line or a house as to identify a thing."""

FILLERS = """
    tbl tb tab table dim dimension fact fct lkp lookup lu stg raw master mst mstr header hdr
    de del the of
"""

LOOKUPS = "type kind category class list catalog name typ art tipo"
"""`role_types` lists the roles, if no table is called `roles`."""

MEASURES = """
    age amount amt average avg balance capacity cnt cost count days depth discount duration fee
    height hours length max mean min minutes pct percent percentage points price qty quantity rank
    rate rating salary score seconds size stock sum tax total units value views votes volume
    weight width alter anzahl betrag gewicht menge preis cantidad edad importe peso precio montant
    prix quantite quantidade valor
"""

GLUED_MEASURES = ("qty", "quantity", "amt", "amount", "cnt", "price", "cost", "size", "total")

ORDINALS = """
    seq sequence line linenumber lineno pos position index idx ordinal step version revision rev
    year yr month day week quarter hour minute period season round level jahr monat linea ano mes
"""
"""They count within something else, so they complete keys but seldom refer to a table."""

BEGINNINGS = "start begin from since effective ab beginn desde inicio debut"
"""The date on which a version of something begins completes its key."""

AUDIT = "modified updated update changed edited loaded etl ingested end until thru"
"""Their values change or come late, so they make poor keys."""

PEOPLE = """
    user users account employee emp staff person people member agent worker personnel contact
    customer player mitarbeiter benutzer personal usuario empleado persona utilisateur employe
    funcionario
"""

PROFESSIONS = """
    teacher professor instructor student physician doctor nurse driver manager salesperson client
    lehrer arzt kunde kunden profesor medico alumno cliente
"""
"""A role may point at a table of these, but a column called so means none but its own."""

ROLES = """
    by owner author creator editor assignee assigned reporter approver reviewer requester manager
    mgr supervisor boss lead leader head rep representative sender recipient receiver buyer
    seller follower followee moderator operator clerk cashier salesperson technician reports
    von leiter vorgesetzter bearbeiter verantwortlicher por jefe gerente autor responsable
    vendedor par auteur mentor referrer sponsor spouse captain coach organizer friend
    ceo president director chair tutor teacher instructor advisor
"""
"""What a person is to a row."""

HIERARCHY = """
    parent manager mgr supervisor boss reports previous prev preceding predecessor next successor
    root reply original super vorgesetzter eltern uebergeordnet padre jefe superior pai
    mentor referrer referred spouse father mother sire dam duplicate merged replaces replaced
    supersedes superseded inherit inherits
"""
"""What another row of the same table is to a row."""

KIN = "parent child ancestor descendant source target from to related"
"""The two ends of a table that links the rows of another among themselves."""

ROWS = "row record rec entry entity object obj seq serial index"
"""Any table may call its rows so."""

DISCRIMINATORS = "type kind class model table"
"""Beside a reference, they say which table it points into."""

CALENDARS = "date day calendar time datum kalender fecha calendario"
