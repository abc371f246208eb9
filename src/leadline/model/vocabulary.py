"""The words by which Leadline reads names, in lower case and without accents.

They are English first, then German, French, Spanish, Italian, Portuguese, Dutch and others. Each
list has one purpose, and a list that includes another is built from it.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# People

_PERSONS = _words("""
    user employee emp staff person people member agent worker contact customer player mitarbeiter
    benutzer usuario empleado persona utilisateur employe funcionario
""")

_JOBS = _words("""
    teacher professor instructor student physician doctor nurse driver manager salesperson client
    lehrer arzt kunde kunden medico alumno cliente
""")

_ROLES = _words("""
    by owner author editor assignee assigned reporter approver reviewer requester manager mgr
    supervisor lead rep representative sender recipient buyer seller salesperson technician
    bearbeiter autor responsable vendedor auteur spouse captain coach ceo president director teacher
    instructor advisor
""")

USERS = _words("user usr benutzer usuario utilisateur utente gebruiker login")
"""Tables of those who work with an application, and so create and own its rows."""

PEOPLE_TABLES = _PERSONS | _words("users account personnel personal")
"""Names of tables that list people."""

PROFESSIONS = _JOBS | _words("profesor")
"""These tables list people too, but a `teacher_id` refers only to `teachers`."""

ROLES = _ROLES | _words("""
    creator boss leader head receiver follower followee moderator operator clerk cashier reports von
    leiter vorgesetzter verantwortlicher por jefe gerente par mentor referrer sponsor organizer
    friend chair tutor modifier updater submitter uploader poster resolver validator admin ersteller
    besitzer createur proprietaire creador propietario criador dono responsavel solicitante
    supervisora coordenador autore responsabile creatore
""")
"""What a person is to a row. A column so named may refer to any table of people."""

INDIVIDUALS = _words("""
    person employee emp staff worker patient pat student pupil teacher instructor professor doctor
    physician nurse contact holder cardholder passenger guest applicant candidate spouse mother
    father guardian kin volunteer attendee participant witness reviewer author signer signatory
    salesperson mitarbeiter schuler lehrer arzt personne salarie eleve etudiant medecin empleado
    alumno paciente estudiante medico persona dipendente paziente pessoa funcionario aluno contato
    contacto contatto responsavel medewerker werknemer persoon pracownik osoba pacjent mae pai madre
    padre 员工 学生 患者 病人 教师 联系人 收货人 社員 従業員 担当者 직원 사원 학생 환자 담당자 회원
""")
"""They never mean a firm, a program or a login, as `customer`, `driver` and `user` may."""

PEOPLE = _PERSONS.union(_JOBS, _ROLES, INDIVIDUALS) | _words("""
    cust empl pat patient pupil practitioner provider surgeon holder cardholder writer officer guest
    visitor passenger referee actor applicant candidate tenant landlord borrower beneficiary payer
    payee partner parent mother father child guardian kin dependent donor volunteer subscriber
    attendee participant speaker insured policyholder claimant resident citizen voter prospect who
    attn attention mayor witness signatory expert consultant adviser analyst engineer inspector
    auditor lawyer attorney judge mitglied ansprechpartner kontakt inhaber besitzer schuler
    empfanger absender sachbearbeiter fahrer gast mieter personne salarie membre adherent eleve
    etudiant titulaire medecin destinataire paciente estudiante titular socio contacto propietario
    destinatario dipendente utente paziente contatto referente intestatario proprietario pessoa
    aluno contato responsavel klant medewerker werknemer gebruiker persoon contactpersoon eigenaar
    klient pracownik osoba pacjent kund anstalld asiakas addressee receiver consignee submitter
    commenter creator individual lecturer personnel usuari signant debitore debtor kayttaja henkilo
    uzivatel uzytkownik kullanici musteri pengguna pelanggan karyawan pegawai siswa mahasiswa mber
    пользователь клиент сотрудник автор 用户 客户 会员 作者 负责人 申请人 经理 顧客 会員 고객 사용자
    작성자 leader moderator cashier clerk mentor tutor organizer proprietaire
""")
"""Any word for a person. A `name` after one of these is a person's name."""

# Keys and relationships

WEAK_MARKERS = _words("no nr nbr num number nummer numero nro")
"""As likely to number a line or a house as to identify a thing."""

MARKERS = WEAK_MARKERS | _words("""
    id ident identifier key pk fk sk nk bk uid uuid guid gid oid rowid code cd cde cod codigo codice
    kod ref sid clave chave cle schluessel
""")
"""They mark an identifier, and say nothing of what it identifies."""

GLUED_MARKERS = ("nummer", "number", "code", "uuid", "guid", "key", "nbr", "num", "id", "no", "nr")
"""Markers that are often written onto the end of another word, as in `custno`. Longest first."""

NOT_GLUED = _words("""
    acid android avoid bid casino fluid grid hybrid invalid liquid monkey paid piano prepaid rapid
    solid turkey unpaid valid void hockey madrid guid uuid ano alumno amino anno camino destino
    giorno gobierno inquilino plano telefono terreno turno vecino
""")
"""Whole words that only happen to end like a marker."""

NATURAL_KEYS = _words("""
    ssn nin dni nif cpf sku isbn issn iban isin vin ean upc gtin imei slug iata icao
""")
"""Identifiers that need no marker."""

FILLERS = _words("""
    tbl tb tab table dim dimension fact fct lkp lookup lu stg raw master mst mstr header hdr de del
    the of
""")
"""Left out of a name when it is compared with a table's."""

LOOKUPS = _words("type kind category class list catalog name typ art tipo")
"""`role_types` lists the roles, if no table is called `roles`."""

GLUED_MEASURES = ("qty", "quantity", "amt", "amount", "cnt", "price", "cost", "size", "total")

MEASURES = frozenset(GLUED_MEASURES) | _words("""
    age average avg balance capacity count days depth discount duration fee height hours length max
    mean min minutes pct percent percentage points rank rate rating salary score seconds stock sum
    tax units value views votes volume weight width alter anzahl betrag gewicht menge preis cantidad
    edad importe peso precio montant prix quantite quantidade valor
""")
"""Quantities, which are neither keys nor references."""

MEASURED = MEASURES | _words("""
    altitude area budget charge concentration credit debit density distance dose elevation eur
    expense fare gbp humidity income index kg km lat latitude lng lon longitude measurement mg mm
    net gross paid payment ph pressure profit rainfall ratio reading result revenue sales share
    speed spend temp temperature time tip turnover usd wage yield saldo summe umsatz wert
""")
"""Numbers whose last zeros mean nothing."""

DOTTED_CODES = _words("""
    chapter clause code codigo dewey diag diagnosis dx icd paragraph release rev revision section
    ver version wbs
""")
"""Numbers in which 1.1 and 1.10 differ."""

ORDINALS = _words("""
    seq sequence line linenumber lineno pos position index idx ordinal step version revision rev
    year yr month day week quarter hour minute period season round level jahr monat linea ano mes
""")
"""They count within something else, so they complete keys but seldom refer to a table."""

BEGINNINGS = _words("start begin from since effective ab beginn desde inicio debut")
"""The date on which a version of something begins completes its key."""

AUDIT = _words("modified updated update changed edited loaded etl ingested end until thru")
"""Their values change or come late, so they make poor keys."""

HIERARCHY = _words("""
    parent manager mgr supervisor boss reports previous prev preceding predecessor next successor
    root reply original super vorgesetzter eltern uebergeordnet padre jefe superior pai mentor
    referrer referred spouse father mother sire dam duplicate merged replaces replaced supersedes
    superseded inherit inherits
""")
"""What another row of the same table is to a row."""

KIN = _words("parent child ancestor descendant source target from to related")
"""The two ends of a table that links the rows of another among themselves."""

ANY_ROW = _words("""
    row record rec entry entity object obj item element instance resource document doc ref reference
    foreign related target source origin owner parent subject context objet objeto objekt
""")
"""A reference so named may point into any table."""

TAGS = _words(
    "type kind class classname model table tablename module typ tipo tabla tabela tabelle"
)
"""Beside a reference, they say which table it points into."""

STATES = _words("""
    is has can use allow show active enabled disabled deleted hidden visible default flag status
    state mode sort order priority aktiv actif statut activo ativo ativa estado orden ordem ordre
""")
"""Flags and settings. Their small numbers fit any table that counts its rows."""

COPIES = _words("""
    bak backup bkp old copy tmp temp archive archived hist history audit log snapshot baseline cache
    staging text translation lang locale label
""")
"""A table so named repeats another's ids, and is nobody's parent."""

LANGUAGES = _words("language lang locale culture langue idioma lingua sprache spras taal")
"""They complete the key of a table of translations."""

CALENDARS = _words("date day calendar time datum kalender fecha calendario")
"""Names of tables that have a row for each day."""

# What a table's name says of its role

BACKUPS = _words("""
    bak backup bkp bkup bck bk bu copy kopie copia copie orig original save saved sav sicherung
    sauvegarde respaldo snapshot dump before clone
""")
"""Beside another table's name and columns, they make a backup of it."""

OUTDATED = _words("old alt ancien viejo antigo vecchio oud prev previous legacy archive archived")
"""Such a table may repeat another's rows, or hold earlier ones."""

SCRATCH = _words("tmp scratch deleteme todelete junk dummy zz zzz xxx bak bkp bkup")
"""Wherever one stands in a table's name, nothing is meant to stay in it."""

TRIALS = _words("temp test tests work wrk try sandbox")
"""They mean scratch only beside another table's name or a number: a `lab_test` is none."""

LOGS = _words("""
    log logs logging audit auditlog history hist historie historique historial historico storico
    changelog change changes trace trail revision revisions protokoll migration migrations aud
""")

EVENTS = _words("""
    order invoice transaction txn trxn trans ticket shipment payment booking reservation claim bill
    receipt quote sale purchase rental loan visit admission appointment encounter activity event
    movement transfer delivery return refund contribution donation pledge call message session
    attendance enrollment enrolment registration request occurrence exposure observation
    measurement reading inspection incident entry posting trip match bestellung auftrag rechnung
    buchung zahlung lieferung commande facture paiement mouvement livraison pedido factura pago
    venta compra movimiento ordine fattura pagamento venda
""")
"""Each row of such a table is something that happened."""

DETAILS = _words("line lines item detail details det position pos row ligne linea riga zeile")
"""After an event's name, they are its parts."""

CODE_LISTS = _words("""
    type kind category class status state reason method mode unit uom currency country language
    locale region province county code lookup lkp lu enum enumeration priority level role gender
    typ art kategorie tipo categoria estado pays pais land sprache
""")
"""A table whose name ends in one lists the choices for other tables."""

VALIDITY = _words("""
    end until thru to expiry expires expire expiration due deadline valid next planned scheduled
    birth birthday born dob fin ende bis
""")
"""Such a date does not tell when a row came about."""

# Checks: what a column's name says of the values that it may come to hold

NUMBERINGS = _words("""
    id ids no nr num number key code seq sequence serial ref version rev position pos index order
    sort rank line year month week day date time timestamp ts at epoch
""")
"""They grow with the rows or with time, so no upper bound would last."""

SIGNED = _words("""
    balance diff difference differential delta change margin profit gain loss offset variance
    adjustment lat latitude lon lng longitude x y z elevation altitude temperature
""")
"""Measures that may be negative."""

SWITCHES = _words("status state flag is has active enabled deleted")
"""Whole numbers so named are codes for a few choices."""

# Watermarks: the columns that say when a row was written

UPDATED = _words("""
    update updated upd modified modify modification mod change changed edited touched mtime
""")

INSERTED = _words("create created creation inserted insert added ctime")

TIMES = _words("at on date time datetime timestamp stamp ts dt dttm tms utc gmt epoch ms")

WATERMARK_FILLERS = _words("last latest row record rec sys system db of when")
"""They leave a watermark's meaning as it is: `last_updated_at` is `updated`."""

# Domains: what kind of data a column's name announces

LINKING = _words("of the de del della di du des da do dos la le el van der von")
"""Left out of every name, so that `date_of_birth` matches "date birth"."""

NEUTRAL = _words("""
    name number code value text string raw source line full info data detail field column original
    nom nombre nome naam nazwa namn navn nimi numero nummer numer codigo codice valor wert encrypted
    hashed hash masked plain clean formatted normalized display utf numeric digits crypted crypt enc
    md sha temp tmp canonical lower str txt zeile ligne linea linha linje regel kana 号码 番号 번호
    カナ
""")
"""They add nothing to the word before them: a `phone_number` is a phone."""

PREPOSITIONS = _words("on for in per as zu fur pour para")
"""What follows one does not change what a name is about: a `name_on_card` is a name."""

POINTERS = _words("field column attribute attr mapping claim param parameter")
"""An `email_field` may hold the name of the field that has the addresses."""

BARE = _words("name nom nombre nome naam nazwa namn navn nimi number numero nummer no nr value")
"""Alone, they mean the name or the number of whatever the table lists."""

TABLE_FILLERS = _words("history hist log audit archive backup bak copy tab tb tbl")
"""A table's subject is the same without them: `pay_history` is about pay."""

FLAGS = _words("true false yes no y n t f on off 1 ja nein oui non si sim nao enabled disabled")
"""Values of a switch."""

QUALIFIERS = _words("""
    home work office business private personal primary secondary main other alternate alternative
    alt second current previous old new billing shipping delivery mailing residential permanent
    emergency day evening daytime preferred legal registered default local native latin en english
    privat geschaftlich dienstlich principal principale personnel pro perso domicile fixe fijo fisso
    particular trabajo casa residencial comercial residenza facturation livraison envio entrega
    pessoal institucional institutional pers priv prof bureau maison ship bill physical contact from
    to cc bcc reply notification initial actual present temporary sort admin db smtp ftp rechnung
    liefer prive werk dim tbl stg staging master list table export biz one two three four
""")
"""They say which one it is, not what it is: a `home_phone` is a phone."""

DERIVED = _words("""
    id key ref fk sk uid guid uuid type kind category class status state flag indicator count total
    sum average length size format is has use allow show can verified valid validated confirmed
    enabled required opt optin consent promotion sent changed updated modified created expires
    expiry expiration date time timestamp at score rate ratio percent pct domain provider carrier
    brand model prefix suffix policy template subject body reset attempts salt algorithm method
    concept band range grade ind cnt qty accuracy precision quality typ tipo soort rodzaj anzahl
    aantal cantidad statut estado stato ignore enable disable hide send require need not mask regex
    pattern label hint question position width limit min max ext extension desc setting option mode
    rule check checked blocked bounced hold header footer message signature tipus 类型 状态 编号
    数量 区分 여부 구분 fmt restriction gateway notify token iv subscription
""")
"""They make a column a fact about a domain: an `email_status` holds no e-mail addresses."""

THINGS = _words("""
    prod org dept txn product item article part component material ingredient food dish recipe goods
    sku model brand make manufacturer company firm organization organisation institution employer
    vendor supplier merchant store shop branch bank school university college hospital clinic hotel
    restaurant department division team club group unit city town village county district province
    region state country nation continent territory place location site area zone station airport
    port stadium venue building room river lake sea island mountain desert park planet language
    currency color colour category genre title film movie book album track song artwork game event
    tournament campaign project program course plan service app application software browser device
    host server database schema file folder package library repository repo module font theme style
    tag label role job position species breed animal pet dog horse plant drug gene storm hurricane
    ship vessel car vehicle order invoice transaction tracking serial batch lot ticket shipment
    barcode ean upc gtin isbn version build release revision price cost amount quantity weight
    population timestamp epoch street road insurer broker capital religion month weekday size
    measure metric award prize medal trophy badge achievement skill subject topic test lab procedure
    treatment channel network route flight airline carrier fund stock ticker asset contract menu
    drink wine beer fruit flavor flavour variety series show episode character band studio publisher
    journal conference league ward warehouse factory farm agency queue task process method function
    parameter setting feature permission art produkt artikel ware firma firmen unternehmen lieferant
    hersteller marke abteilung filiale stadt ort land gemeinde kreis farbe projekt datei bestellung
    auftrag preis betrag produit societe entreprise fournisseur marque magasin ville commune pays
    couleur projet fichier commande facture prix montant producto articulo empresa proveedor marca
    tienda ciudad municipio provincia pais proyecto archivo pedido factura precio importe prodotto
    articolo azienda fornitore negozio citta comune paese ordine prezzo produto fornecedor loja
    cidade preco bedrijf leverancier winkel stad plaats gemeente prijs miasto kraj gender sex
    geschlecht sexe sexo extension plugin widget portlet page form report view rule workflow step
    interface rack cluster printer calendar holiday timezone locale disease vaccine medicine
    departement canton bundesland bezirk localidad poblacion regione regiao bairro distrito libelle
    bezeichnung titel titre titulo titolo sprache langue idioma categorie categoria kategorie groupe
    gruppe grupo banque banco 名称 城市 省份 国家 地区 商品 产品 公司 部门 学校 品牌 都市 会社 部署
    도시 지역 상품 회사 부서 modell
""")
"""What is not a person, though its name or number may look like a person's."""

MEANINGLESS = _words(
    "col column field fld attr attribute var val value data unnamed custom extra hidden"
)
"""A name made only of these says nothing, so the table's other columns decide."""

ATTRIBUTES = _words("""
    key attribute attr attrib property prop field param parameter setting option variable question
    label tag claim metakey fieldname keyname attribut merkmal feld schlussel cle champ clave campo
    atributo parametro chave chiave attributo sleutel veld klucz
""")
"""A column so named may say what each row's value is: a surname in one row, a theme in the next."""

ATTRIBUTE_VALUES = _words("""
    value val data info content answer response contact detail wert inhalt antwort valeur contenu
    reponse valor contenido respuesta conteudo resposta valore waarde wartosc
""")
"""Names of the column that holds those values."""

_SHORT_FORMS = {
    "account": "acct acc acnt",
    "address": "addr adr addrs adress addres adrs",
    "amount": "amt",
    "birth": "brth bth",
    "card": "crd",
    "code": "cd cde cod",
    "country": "ctry cntry",
    "date": "dt dte dat datetime",
    "datum": "dtm",
    "email": "eml emal",
    "fecha": "fec fch",
    "first": "frst fst",
    "expiry": "exp expir expire expires expiration",
    "flag": "flg",
    "geburts": "geb",
    "last": "lst",
    "licence": "license lic",
    "mobile": "mob mbl mobl",
    "nacimiento": "nac",
    "naissance": "naiss",
    "name": "nm nme nam",
    "national": "natl nat",
    "number": "no nr num nbr numb nro",
    "password": "pwd passwd pswd pword psw pwrd passw",
    "phone": "phn ph phon",
    "month": "mo mth mm",
    "postal": "pstl",
    "security": "sec",
    "social": "soc",
    "user": "usr",
    "year": "yr yy yyyy",
}
ABBREVIATIONS = {short: word for word, forms in _SHORT_FORMS.items() for short in forms.split()}

# Whose a row is

STAFF = _words("""
    employee emp empl staff worker agent salesperson salesman salesrep rep representative manager
    clerk cashier operator technician engineer teacher professor instructor lecturer tutor coach
    doctor physician surgeon nurse practitioner provider therapist driver courier officer admin
    administrator advisor adviser consultant personnel mitarbeiter lehrer arzt fahrer verkaufer
    employe salarie medecin vendeur empleado medico profesor vendedor dipendente funcionario
    medewerker werknemer pracownik
""")
"""They serve other people, whose rows name them."""

SERVED = (_PERSONS | _JOBS | INDIVIDUALS) - STAFF - USERS - _words("author reviewer") | _words("""
    cust pat pupil subscriber donor lead prospect tenant borrower buyer shopper visitor resident
    citizen voter claimant policyholder insured actor individual owner learner alumni traveler
    traveller athlete author writer mitglied membre adherent socio klant klient kund socpeople
""")
"""Tables of the people whom a database is about."""

RELATIVES = _words("""
    emergency spouse partner wife husband mother father parent guardian kin nextofkin child children
    dependent dependant beneficiary relative guarantor witness referee referrer referred referral
    friend gift notfall ehepartner mutter vater conjoint mere pere conyuge madre padre mae pai
""")
"""Someone else, whose details stand in a person's rows or beside them."""

HANDLING = STAFF - _words("employee emp empl staff personnel") | _words("""
    by created creator create modified modifier modif updated updater update changed edited editor
    entered deleted hidden approved approver validated valid validator reviewer verified checked
    closed assigned assignee handler handled processed responsible supervisor boss mgr mngr reports
    leader head captain mentor sponsor moderator seller support employer von bearbeiter ersteller
    leiter verantwortlicher par createur responsable por creador responsavel creat
""")
"""A column so named says who handled a row, and not whose it is."""

AUTHORS = _words("author writer poster commenter sender buyer holder autor auteur absender from")
"""A row that names someone so is theirs, though they are only a user."""

ADDRESSEES = _words("""
    to cc bcc ship shipping shipto delivery recipient receiver consignee addressee empfanger
    destinataire destinatario
""")
"""Whom something was sent to: perhaps the row's own person, and perhaps not."""

SHARED_THINGS = _words("""
    type product article part sku catalog category brand manufacturer company firm organization
    organisation org institution employer vendor supplier merchant store shop branch bank school
    hospital clinic hotel restaurant office department dept division team club group unit city
    country region territory site warehouse facility ward room venue project program course class
    campaign event film movie album track book tag role workspace inventory stock carrier shipper
    produkt artikel firma lieferant abteilung filiale projekt produit societe entreprise fournisseur
    magasin projet entrepot producto empresa proveedor tienda proyecto prodotto azienda fornitore
    produto fornecedor loja bedrijf leverancier
""")
"""They are nobody's own, whoever manages them or is their contact."""

DEALINGS = _words("""
    order invoice bill purchase sale quote quotation payment transaction shipment delivery return
    refund booking reservation rental subscription ticket case claim contract appointment visit
    admission opportunity deal bestellung auftrag rechnung commande facture pedido factura ordine
    fattura
""")
"""They are the customer's, and never the employee's who saw to them."""

POSTS = _words("post comment review message thread topic question answer")
"""Other people reply to these."""

ENTRIES = (
    DEALINGS
    | POSTS
    | _words("""
    line item note log event request response feedback survey donation
    contribution registration application session activity history audit
""")
)
"""A table of these lists no people, although each row may name one."""

EMPLOYMENT = _words("""
    salary pay payroll payslip wage bonus compensation benefit pension tax leave absence vacation
    holiday attendance timesheet timecard time hour shift schedule roster training certification
    certificate qualification skill education language appraisal evaluation performance title job
    position assignment history expense badge setting preference session gehalt lohn urlaub salaire
    conge salario sueldo nomina ferias
""")
"""What an employer keeps about its staff, as against the work that they did."""

SECRETS = _words("password passwort pass passphrase salt hash token secret apikey otp totp cvv cvc")
"""A column so named is never sent to anyone."""

CONTACT_DETAILS = _words("""
    address addr email mail phone telephone tel mobile contact card creditcard account wallet
    passport identity identifier identification profile meta usermeta attribute adresse anschrift
    telefon direccion telefono endereco telefone indirizzo adres konto compte cuenta
""")
"""What a person has, and may share with others."""

# People's names, in values and in prose

_PARTICLES = _words("de del di da do du van von der la le el")

NAME_FILLERS = _PARTICLES | _words("""
    mr mrs ms miss mx dr prof sir jr sr ii iii iv md phd dds dvm herr frau dipl ing mme mlle sra
    srta sig dott della dos das den ter al bin ibn y e
""")
"""Titles and particles in a person's name."""

WITHIN_HEADINGS = _PARTICLES | _words("""
    of and or for to with from by feat featuring ft vs the an in on at des und et
""")
"""A heading has these in lower case too, so they do not show that a name stands in prose."""

LEGAL_FORMS = _words("""
    & and und et inc llc llp ltd limited plc corp corporation company group holdings partners sons
    associates gmbh ag kg kgaa ohg mbh sas sarl srl spa bv nv oy ab ltda cia
""")
"""A value with one of these words names a firm."""

NOT_PEOPLE = _words("""
    co sa sl bank store shop market services systems solutions industries international university
    college school hospital clinic center centre hotel club fc united street avenue road drive
    boulevard square strasse rue calle avenida via rua plaza city town county island islands river
    mount lake port fort san santa sao saint st north south east west new airport station stadium
    estadio the of pepper
""")
"""A value with one of these names a firm or a place."""

PLACEHOLDERS = {"", "\\n", "not available", "not applicable", "not provided"} | _words("""
    - -- --- ? . 0 n/a n.a. na nan nil null none unknown missing redacted tbd unbekannt k.a. inconnu
    desconocido onbekend
""")
"""Values that stand for no value."""

# Masks: what a column's name says of text that no domain explains

CATEGORIES = _words("""
    status state stage phase type kind category class group level tier priority severity mode method
    channel source unit uom format currency country language locale region segment plan flag action
    event operation result outcome scope context entity role typ art kategorie einheit zustand
    statut etat categorie unite estado tipo categoria unidad unidade situacao stato soort статус
    состояние тип категория 状态 狀態 类型 類型 类别 状態 種類 区分 ステータス 상태 유형 구분
""")
"""They name a choice among a few options."""

FREE_TEXT = _words("""
    note notes comment comments remark remarks memo message msg body text txt content subject
    feedback review reply answer response reason observation observations obs bio biography about
    signature greeting notiz bemerkung anmerkung kommentar nachricht remarque commentaire nota notas
    comentario observacion observaciones observacao mensaje mensagem messaggio opmerking
    комментарии примечание 备注 備考 메모 비고
""")
"""People write what they like in these."""

NAMES = _words("""
    name title label caption slug bezeichnung titel nom libelle titre nombre titulo nome naam
    название наименование 名称 品名 명칭
""")

CAPTIONS = NAMES | _words("""
    description desc descr short long display beschreibung descripcion descricao descrizione
    omschrijving описание
""")
"""In a table of things, such a column says what each is."""

RECORDS = _words("""
    order invoice transaction txn ticket shipment ship tracking contract payment booking reservation
    claim bill receipt quote bestellung auftrag rechnung vertrag commande facture contrat pedido
    factura contrato ordine fattura
""")
"""Their numbers are their own, but a name on one is likely the customer's."""

NAMED_THINGS = (
    (
        THINGS
        | CATEGORIES
        | _words("projeto tarefa tarea tache aufgabe товар товары 产品 商品 상품 제품")
    )
    - RECORDS
    - _words("""
        street road location place building room vendor supplier merchant lieferant fournisseur
        proveedor fornitore fornecedor leverancier employer broker file folder datei fichier archivo
        subject character badge test lab source entity action result religion
    """)
)
"""What has a name of its own, which is no person's and no address."""

ALSO_THINGS = _words("parent child lead provider partner editor head operator receiver par von por")
"""Words for people that as often mean something else."""

ALSO_GIVEN_NAMES = _words("""
    max min art will june april august march sierra santa victoria austin charlotte
    urban roman
    madison paris sydney india china geo ref tag sub pay meta log auto web net src dev del des les
    non per pre pro sys app doc gen lab lib loc mod org pos reg rel req res ser sim spec stat temp
    tax val ver alpha beta delta gamma nova terra sol mar rio lot job cash chance chase hope faith
    royal major junior king prince duke case bank forest river lake ocean summer winter autumn sunny
    ruby amber jade pearl crystal rose daisy lily olive violet ginger honey candy cherry apple
""")
"""Given names that in the name of a file or a column are likelier to be words or places."""

BEFORE_PLACES = _words("san santa santo sao saint sainte sankt los las port porto puerto fort hong")
"""A name after one of these is that of a place."""

BEFORE_STREETS = _words("""
    rue avenue allee chemin impasse quai calle avenida paseo carrera plaza rua travessa estrada
    alameda praca via viale piazza corso ул улица проспект переулок شارع
""")
AFTER_STREETS = _words("""
    street st road rd avenue ave lane drive way close court place square boulevard blvd terrace
    crescent gardens rue calle rua
""")
STREET_ENDINGS = ("strasse", "str", "weg", "gasse", "platz", "allee", "straat", "laan", "gracht")

GENDERS = _words("""
    m f w male female man woman mannlich weiblich h homme femme masculino femenino feminino maschio
    femmina v vrouw k м ж муж жен мужскои женскии 男 女 男性 女性 남 여 남자 여자 남성 여성
    ذكر أنثى पुरुष महिला ஆண் பெண் ชาย หญิง
""")

# Headers: the words that tell a row of column names from a row of values

LABELS = _words("""
    abbr abbreviation account acct acronym action active activity actor addr address
    affiliation after age agency agent airline airport album alias allergy amount amt animal
    answer app applicant application approver area article artist asset assignee attendee
    attr attribute author away balance bank batch before birth birthday body book borough
    branch brand breed budget building business buyer campaign campus candidate capital
    caption carrier category cd channel child city class classification client club coach
    code col color colour column comment company component composer condition contact
    content continent contract cost count country county course created creator credit
    currency cust customer data database date day debit definition degree department dept
    desc descr description designation destination detail device diagnosis director discount
    district division dob doc doctor document domain drug duration editor email employee
    employer end english entity entry error ethnicity event example expense family father
    feature female field file first firstname flag fname folder food forename format french
    from full function gender genre genus german given goal grade group guest header heading
    home host household id identifier image index industry info ingredient initial input
    institution invoice ip iso issue item job key keyword kind label lang language last
    lastname lat latitude league length letter level line link list lname location login lon
    longitude loser mail make male manager manufacturer material max meaning measure
    medication member memo mentor message method metric middle min mobile mode model module
    month mother msg municipality name nation nationality nbr new nickname no note notes nr
    num number object occupation office old operator opponent option order org organisation
    organization origin original output owner parameter parent part participant partner
    password path patient payee payer payment percent period person phase phone phrase place
    plan platform player policy population position postal postcode prefix price priority
    product profession program project property provider province publisher purpose qty
    quantity quarter query question race rank rate rating reason recipient record ref
    reference region relation relationship religion remark reporter resource response result
    revenue reviewer role room route row rule salary sale salutation sample school score
    season section sector segment seller sender sentence sentiment serial series service
    setting sex shape shift shop site size skill sku source spanish speaker species spouse
    ssn staff stage start state station status step stock store street student style
    subcategory subject subtype suburb suffix sum summary supervisor supplier surname symbol
    synonym system table tag target task tax teacher team tel telephone term territory text
    theme ticker tier time timestamp title to token topic total town track transaction
    translation type unit updated url user username val value var variable variant variety
    vehicle vendor venue version village volume website week weight width winner word writer
    year zip zone abteilung adresse anrede antwort anzahl art artikel bemerkung bereich
    beruf beschreibung betrag bezeichnung bundesland datum einheit farbe firma form frage
    geschlecht gruppe hersteller jahr kategorie kennung kommentar konto kunde land lieferant
    marke menge mitarbeiter monat nummer ort plz preis produkt rolle sprache stadt standort
    strasse telefon titel typ wert wohnort aantal achternaam adres afdeling bedrag bedrijf
    functie gemeente geslacht klant kleur naam omschrijving opmerking plaats prijs provincie
    soort stad straat tussenvoegsel waarde annee auteur categorie civilite commentaire
    commune couleur courriel departement entreprise etat fonction groupe libelle lieu marque
    metier mois montant nom numero pays poste prenom prix produit quantite reponse rue sexe
    societe statut taille titre valeur ville ano apellido autor calle cantidad cargo
    categoria ciudad clave cliente codigo comentario correo departamento descripcion
    direccion empresa estado fecha genero grupo importe localidad marca municipio nombre
    observacion pais poblacion precio pregunta producto provincia puesto respuesta sexo
    telefono tipo titulo usuario valor anno articolo azienda citta codice cognome colore
    comune descrizione importo indirizzo nazione nome paese prezzo prodotto quantita regione
    reparto ruolo sesso stato titolo valore bairro cidade cor descricao endereco morada
    preco produto quantidade sobrenome telefone cod denumire judet localitate nume oras
    prenume tara avdelning beskrivelse beskrivning by kommun kommune namn navn postort sted
    tittel kaupunki kunta kuvaus maa nimi osoite puhelin tuote tyyppi imie kategoria kod
    kraj miasto miejscowosc nazwa nazwisko numer opis plec stanowisko ulica adresa drzava
    grad ime jmeno meno mesto naziv nazev obec popis prezime priezvisko prijmeni ulice cim
    keresztnev megnevezes megye nev orszag telepules varos vezeteknev aciklama adi ilce isim
    sehir soyad soyadi tur ulke urun alamat jabatan jenis keterangan kota nama negara
    provinsi имя фамилия отчество фио город страна регион адрес телефон название
    наименование описание тип код категория статус должность отдел пол товар клиент компания
    комментарии прізвище назва місто ονομα επωνυμο πολη χωρα διευθυνση περιγραφη κατηγορια
    κωδικος שם עיר כתובת מדינה תיאור סוג الاسم اسم المدينة العنوان الدولة الوصف النوع 姓 名 이름
    성명 주소 도시 국가 구분 설명 부서 नाम पता शहर
""")

LABEL_ENDINGS = _words("""
    name number code type date address status
    category description guid uuid nummer datum
    adresse gruppe naam plaats namn navn nimi 姓名
    氏名 名前 名称 品名 社名 地址 住所 城市 都市 国家 部门 部署 类型 类别 種類
    区分 性别 性別 备注 備考 描述
""")
"""A word that ends in one of these is a label too, as `kundennummer` is."""
