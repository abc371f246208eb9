import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
from decimal import Decimal as D

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.exports.inventory import inventory
from leadline.model.datasets import DatasetKind
from leadline.model.errors import DatasetError
from leadline.model.reading import ReadRequest
from leadline.sources.files import file
from leadline.sources.files.formats import delimited
from leadline.sources.files.options import FileOptions
from tests.support.files import bytes_under, write
from tests.support.reading import crawl, read_all, read_dataset, read_one

CLEAN = "item,città,stock\nbolt,Forlì,12\nnut,Cantù,7\n"
STOCK = {"item": ["bolt", "nut"], "città": ["Forlì", "Cantù"], "stock": [12, 7]}


def zipped(content):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/inner.csv", content)
    return saved.getvalue()


SAME = {
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN[:-1],
    "a space after each comma": CLEAN.replace(",", ", "),
    "a delimiter ends each line": CLEAN.replace("\n", ",\n"),
    "a line of spaces": CLEAN.replace("nut", "  \nnut"),
    "export details": "Exported by,Ann\nDate:,2024-01-01\n\n" + CLEAN,
    "comments": "# one, two\n# three\n" + CLEAN,
    "comments as wide as the table": "# one, two, three\n# four, five, six\n" + CLEAN,
    "a title as wide as the table": "Stock, by town, in May\n" + CLEAN,
    "a source below": CLEAN + ",,\nSource: our own count,,\n",
    "a sentence below": CLEAN + "\nPrinted on the third of May\n",
    "a long preface": "A line of notes\n" * 30 + "\n" + CLEAN,
    "joined files with a gap": CLEAN.replace("nut", "\nitem,città,stock\nnut") + "\n",
    "a rule under the header": CLEAN.replace("bolt", "----,-----,-----\nbolt"),
    "units under the header": CLEAN.replace("bolt", ",,kg\nbolt"),
    "two pipes": CLEAN.replace(",", "||"),
    "three signs": CLEAN.replace(",", "~|~"),
    "three signs and quotes": re.sub("[^,\n]+", r'"\g<0>"', CLEAN).replace(",", "~|~"),
    "spaces and quotes": re.sub(r"[^\d,\n]+", r'"\g<0>"', CLEAN).replace(",", " "),
    "aligned columns": "item  città  stock\nbolt  Forlì     12\nnut   Cantù      7\n",
    "more comments than a head has rows": "# a note, with a comma\n#\n" * 90 + CLEAN,
    "tildes": CLEAN.replace(",", "~"),
    "hive's delimiter": CLEAN.replace(",", "\x01"),
    "group names": "What,,How many\n" + CLEAN,
    "a title with a comma": "Stock, by town\n\n" + CLEAN.replace(",", ";"),
    "totals": CLEAN + "Total,,19\n",
    "a footer": CLEAN + "(2 rows affected)\n",
    "joined files": CLEAN.replace("nut", "item,città,stock\nnut"),
    "a trailer record": "H,20240131\n" + CLEAN + "TRL,2\n",
    "a sum as SAP marks it": CLEAN + "*,,19\n",
    "a report's footer": CLEAN + "\nMy report\nConfidential - Do Not Distribute\nAcme\n",
    "sqlcmd's footer": CLEAN + "(2 rows affected)\nCompletion time: 2024-01-05T10:00\n",
    "single quotes": re.sub("[^,\n]+", r"'\g<0>'", CLEAN),
    "text guarded for excel": CLEAN.replace("bolt", '="bolt"').replace("nut", '"=""nut"""'),
    "psql's frame": " item | città | stock\n-----+---+--\n bolt | Forlì | 12\n nut | Cantù | 7\n",
    "sap's frame": "List\n---\n|item|città|stock|\n---\n|bolt|Forlì|12|\n|nut |Cantù| 7|\n---\n",
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "cp1252": CLEAN.encode("cp1252"),
    "sep line": ("sep=;\r\n" + CLEAN.replace(",", ";")).encode("utf-8-sig"),
}
PACKED = {
    "t.csv.gz": gzip.compress,
    "t.csv.bz2": bz2.compress,
    "t.csv.xz": lzma.compress,
    "t.csv.zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "t.zip": zipped,
    "t.csv": gzip.compress,
    "t.CSV.gz": bytes,
    "t.xls": bytes,
    "t": bytes,
}
READ = {
    "1,ann@x.example\n2,bo@x.example\n": {
        "column_1": [1, 2],
        "column_2": ["ann@x.example", "bo@x.example"],
    },
    "land,2020,2021\nfr,5,6\n": {"land": ["fr"], "2020": [5], "2021": [6]},
    "Mary Lee,York\nJohn Doe,Hull\n": {
        "column_1": ["Mary Lee", "John Doe"],
        "column_2": ["York", "Hull"],
    },
    "12 High St\n3 Mill Lane\n": {"column_1": ["12 High St", "3 Mill Lane"]},
    "Name\nMary\nJohn\n": {"Name": ["Mary", "John"]},
    '"a","b"\n"x",1,2\n"y",3,4\n': {"column_1": ["x", "y"], "a": [1, 3], "b": [2, 4]},
    "a,b\n1,2,3\n4,5,6\n": {"a": [1, 4], "b": [2, 5], "column_3": [3, 6]},
    "n,what,sum\n1,a,5\n2,b,6\n\nClosing balance,,7\n": {
        "n": [1, 2],
        "what": ["a", "b"],
        "sum": [5, 6],
    },
    "a,b\nx,1\ny,2\n\nhex bolt,\n": {"a": ["x", "y", "hex bolt"], "b": [1, 2, None]},
    'a,b\n1,x\n2,"one\n\nand a second paragraph"\n': {
        "a": [1, 2],
        "b": ["x", "one\n\nand a second paragraph"],
    },
    "x,GB82WEST12345698765432\ny,DE89370400440532013000\n": {
        "column_1": ["x", "y"],
        "column_2": ["GB82WEST12345698765432", "DE89370400440532013000"],
    },
    "Mail ann@x.example today,York\n": {
        "column_1": ["Mail ann@x.example today"],
        "column_2": ["York"],
    },
    "Name:,Zed\nTown:,York\n": {"column_1": ["Name:", "Town:"], "column_2": ["Zed", "York"]},
    "7,lost\n8,5\n9,6\n": {"column_1": [7, 8, 9], "column_2": ["lost", "5", "6"]},
    "sku,2024-01,2024-02\na,5,6\n": {"sku": ["a"], "2024-01": [5], "2024-02": [6]},
    "0,1,2\nx,y,z\n": {"0": ["x"], "1": ["y"], "2": ["z"]},
    "a,b\n1,2\n\na,b\n3,4\n5,6\n": {"a": [1, 3, 5], "b": [2, 4, 6]},
    "land,2020\nfr,5\n": {"land": ["fr"], "2020": [5]},
    "1999,5\n12,6\n": {"column_1": [1999, 12], "column_2": [5, 6]},
    "Title\na,b,c\n1,,\n2,,\n3,,\n4,,\n5,,\n": {
        "a": [1, 2, 3, 4, 5],
        "b": [None] * 5,
        "c": [None] * 5,
    },
    ",size\n0,5\n1,6\n": {"column_1": [0, 1], "size": [5, 6]},
    "a,,c\nx,y,z\nu,v,w\n": {"a": ["x", "u"], "column_2": ["y", "v"], "c": ["z", "w"]},
    "a,b,,\nx,y,z,q\nu,v,w,r\n": {
        "a": ["x", "u"],
        "b": ["y", "v"],
        "column_3": ["z", "w"],
        "column_4": ["q", "r"],
    },
    "a,A,a_2\n1,2,3\n": {"a": [1], "A_3": [2], "a_2": [3]},
    "name\nLee, Ann\nDoe, Jo\n": {"name": ["Lee, Ann", "Doe, Jo"]},
    "price\n1,5\n2,25\n": {"price": [D("1.5"), D("2.25")]},
    'n,size\n1,5" pipe\n2,"open\n3,"a" b\n': {
        "n": [1, 2, 3],
        "size": ['5" pipe', '"open', '"a" b'],
    },
    'n,say\n1,"a \\"b\\", c"\n': {"n": [1], "say": ['a "b", c']},
    'n,path\n1,"C:\\tmp\\"\n2,"D:\\"\n': {"n": [1, 2], "path": ["C:\\tmp\\", "D:\\"]},
    "a,b\nx,\\N\n\\N,2\n": {"a": ["x", None], "b": [None, 2]},
    "a||c\n1||3\n4|5|6\n": {"a": [1, 4], "column_2": [None, 5], "c": [3, 6]},
    "id,type\n1,std::map\n2,std::set\n": {"id": [1, 2], "type": ["std::map", "std::set"]},
    "a b c\n1  3.5\n4 5 6.5\n": {"a": [1, 4], "b": [None, 5], "c": [D("3.5"), D("6.5")]},
    '"id","side"\n"T1","2.5","0"\n"T2","3.5","0"\n': {
        "id": ["T1", "T2"],
        "side": [D("2.5"), D("3.5")],
        "column_3": [0, 0],
    },
    "a;b\n1.234;0,5\n": {"a": [1234], "b": [D("0.5")]},
    "kind,n\na,1\nb,2\nTotal,9\n": {"kind": ["a", "b", "Total"], "n": [1, 2, 9]},
}
DOCUMENTS = [
    "Dear Ann, thanks for the letter.\nSee you soon, Bob\n",
    "2024-01-01 10:00:00,123 INFO started\n2024-01-01 10:00:01,456 INFO stopped\n",
    "Notes\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\nAsk Ann.\nOr ask Bo.\n",
    "one line\nanother line\n",
    b"\0\1\2\3" * 50,
]


@pytest.mark.parametrize("case", SAME)
def test_a_file_as_people_save_it_reads_as_the_clean_one(data, case):
    found = read_one(write(data / "t.csv", SAME[case]))
    assert (found.columns, found.lost_rows) == (STOCK, 0)


@pytest.mark.parametrize("name", PACKED)
def test_compressed_and_misnamed_files(data, name):
    found = read_one(write(data / name, PACKED[name](CLEAN.encode())))
    assert (found.dataset.name, found.columns) == ("t", STOCK)


def test_a_zip_with_a_password_says_so(data):
    content = bytearray(zipped(CLEAN))
    content[content.index(b"PK\1\2") + 8] |= 1
    assert "It is encrypted." in read_one(write(data / "t.zip", content)).columns["problem"]


@pytest.mark.parametrize("text", READ)
def test_headers_and_quotes(data, text):
    assert read_one(write(data / "t.csv", text)).columns == READ[text]


NAMES = "Oyelaran,Thandiwe\nVirtanen,Aino\nSzabó,Réka\nQuispe,Yupanqui\n"
FIRST_ROWS = {
    # The first row, the rows below it, and whether it names their columns.
    ("Okonkwo,Ngozi", NAMES): False,
    ("O'Shaughnessy,Siobhán", NAMES): False,
    ("Ngozi Okonkwo", "Aino Virtanen\nRéka Szabó\nTupaq Quispe\n"): False,
    ("ZHURAVLEVA;OKSANA", "VIRTANEN;AINO\nQUISPE;TUPAQ\nOYELARAN;THANDIWE\n"): False,
    ("Журавлёва,Оксана", "Ковальчук,Тарас\nНиконова,Злата\nЕрёмин,Глеб\n"): False,
    ("nokonkwo,psoriasis", "avirtanen,eczema\nrszabo,gout\ntquispe,asthma\n"): False,
    ("Okonkwo,Sales", "Virtanen,Legal\nQuispe,Sales\nOyelaran,Legal\n"): False,
    ("Okonkwo,34,withheld", "Virtanen,35,70\nQuispe,41,82\n"): False,
    ("Okonkwo,Ngozi", ""): False,
    ("Once upon a time " * 200, ""): False,
    ("Surname,Forename", ""): True,
    ("Surname,Forename", NAMES): True,
    ("Nachname,Vorname", NAMES): True,
    ("Sukunimi,Etunimi", NAMES): True,
    ("Фамилия,Имя", NAMES): True,
    ("ABIZENA,IZENA", NAMES): True,
    ("abizena,izena", NAMES): True,
    ("Winner,Loser", NAMES): True,
    ("Clade,Habitat", "Felidae,Savanna\nCanidae,Tundra\n" * 6): True,
    ("Product,Team", "Product Alpha,Team Red\nProduct Beta,Team Blue\n"): True,
    ("Who sent you?,What do you like?", "Aino Virtanen,long walks\nMy aunt,good coffee\n"): True,
}


@pytest.mark.parametrize(("first", "below"), FIRST_ROWS, ids=lambda text: text[:20])
def test_words_above_words_are_a_header_unless_they_are_like_them(data, first, below):
    [dataset] = crawl(write(data / "t.csv", f"{first}\n{below}"))[1]
    assert dataset.layout["header"] == FIRST_ROWS[first, below]


def test_the_names_in_a_first_row_stay_out_of_the_catalog(data, home, workspace):
    workspace.scan(write(data / "t.csv", f"Okonkwo,Ngozi\n{NAMES}"))
    assert b"Okonkwo" not in bytes_under(home)


@pytest.mark.parametrize("content", DOCUMENTS)
def test_text_that_is_no_table_is_a_document(data, content):
    assert read_one(write(data / "t.txt", content)).dataset.kind is DatasetKind.DOCUMENT


def test_a_title_that_may_be_personal_is_a_document(data):
    found = read_all(write(data / "t.csv", "Printed for ann@x.example\n" + CLEAN))
    assert found["t"].columns == STOCK
    assert found["t (other text)"].columns["text"] == ["Printed for ann@x.example\n"]


def test_a_footer_that_may_be_personal_stays_where_it_is_searched(data):
    found = read_one(write(data / "t.csv", CLEAN + "\nPrinted by: ann@x.example,,\n"))
    assert found.columns["item"][-1] == "Printed by: ann@x.example"


def test_binary_data_named_csv_is_a_document(data):
    found = read_one(write(data / "t.csv", bytes(range(256)) * 10))
    assert found.dataset.kind is DatasetKind.DOCUMENT


def test_bytes_that_are_not_in_the_encoding_cost_only_their_row(data):
    found = read_one(write(data / "t.csv", b"a,b\xff\n1,x\n2,\xff\n"), encoding="utf-8")
    assert (found.columns, found.lost_rows) == ({"a": [1], "b?": ["x"]}, 1)


def test_rows_that_do_not_fit_are_reported_with_their_lines(data):
    text = 'a,b,c\n1,"two\nlines",3\n\n4,5\n6,7,8,9\n10,11,12\n13,14,15\n'
    found = read_one(write(data / "t.csv", text))
    assert (found.columns["a"], found.lost_rows) == ([1, 4, 10, 13], 1)
    assert "left out: 1 (line 6)" in found.notes
    assert "nulls: 1 (line 5)" in found.notes
    assert "Empty rows skipped: 1" in found.notes


def test_an_accent_long_after_the_head_decides_the_encoding(data):
    text = "n,word\n" + "1,plain\n" * 30_000 + "2,Crème\n"
    found = read_one(write(data / "t.csv", text.encode("cp1252")))
    assert (found.columns["word"][-1], found.dataset.layout["encoding"]) == ("Crème", "cp1252")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1254", "Ayşe Yılmaz,Çağrı Doğan,Gül Şahin"),
        ("cp950", "陳大文台北市,林小明高雄市,張美麗台中市"),
        ("mac_roman", "José aus Zürich,René de Genève,François aus Köln"),
        ("cp850", "José aus Zürich,René de Genève,Müller aus Köln"),
    ],
)
def test_code_pages(data, encoding, words):
    text = "id,name\n" + "".join(f"1,{word}\n" for word in words.split(","))
    assert read_one(write(data / "t.csv", text.encode(encoding))).columns["name"] == words.split(
        ","
    )


def test_the_zeros_of_an_unfinished_copy_are_lost_rows(data):
    found = read_one(write(data / "t.csv", CLEAN + "scr" + "\0" * 4000))
    assert (found.columns, found.lost_rows) == (STOCK, 1)


def test_rules_override_what_is_detected(data):
    path = write(data / "t.txt", "junk\n'a:b':02/01/2014:1,234\n".encode("cp500"))
    settings = {"delimiter": ":", "quote": "'", "skip_rows": 1, "header": False}
    found = read_one(path, encoding="cp500", day_first=True, decimal_mark=",", **settings)
    assert [str(own[0]) for own in found.columns.values()] == ["a:b", "2014-01-02", "1.234"]


@pytest.fixture
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(file, "BLOCK_BYTES", 999)
    monkeypatch.setattr(delimited, "SPLIT_BYTES", 50_000)


@pytest.mark.parametrize("note", ["plain", '"a,b"', '"1,x\n2,""y""\n,\n"', '5" x'])
def test_a_large_file_is_cut_only_between_records(data, tiny_blocks, note):
    rows = [f"{n},{note}\r\n" for n in range(20_000)]
    rows.insert(19_000, "1,2,3\r\n")
    source, [dataset] = crawl(write(data / "t.csv", "n,note\r\n" + "".join(rows)))

    found = read_dataset(source, dataset)

    assert len(source.splits(dataset, ReadRequest())) > 2
    assert found.columns["n"] == list(range(20_000))
    assert len(set(found.columns["note"])) == 1
    line = 2 + 19_000 * (1 + note.count("\n"))
    assert f"1 (line {line})" in found.notes


WORDS = st.text("abé ,;|\t\"'\n\\", min_size=1, max_size=8).map(lambda text: f"w{text}w")
ROWS = st.lists(
    st.tuples(
        st.integers(-(10**15), 10**15),
        st.none() | WORDS,
        st.decimals(-(10**7), 10**7, places=2),
        st.dates(),
    ),
    min_size=1,
    max_size=12,
)


@given(
    rows=ROWS,
    delimiter=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    marks=st.sampled_from([",.", ".,", "\xa0,", "'."]),
    date=st.sampled_from(["{0.year:04}-{0:%m-%d}", "{0.day} {0:%b} {0.year:04}"]),
    above=st.sampled_from([[], [["Report"], []], [["Report", "", "", ""]]]),
)
def test_any_dialect_reads_back_the_same_values(
    tmp_path, rows, delimiter, ending, quoting, encoding, marks, date, above
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting)
    writer.writerows([*above, ["id", "remarque générale", "amount", "day"]])
    for number, word, amount, day in rows:
        spelt = f"{amount:,}".translate(str.maketrans(",.", marks))
        writer.writerow([number, word, spelt, date.format(day)])

    found = read_one(write(tmp_path / "t.csv", text.getvalue().encode(encoding)))

    assert list(zip(*found.columns.values(), strict=True)) == rows


@given(st.text('a1,;"\\\n\r \0é', max_size=40))
def test_no_text_breaks_the_reader(tmp_path, text):
    found = read_one(write(tmp_path / "t.csv", text))
    assert found.dataset.error or len(found.table) <= len(text)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN + "\x1a", "cp1252"),
        (CLEAN.replace("\n", "\x85"), "cp037"),
        (CLEAN.replace(",", "\x01"), "utf-16-le"),
    ],
    ids=["ctrl-z", "ebcdic", "hive's delimiter in utf-16"],
)
def test_text_that_is_dense_with_control_characters_asks_for_its_encoding(data, text, encoding):
    path = write(data / "t.csv", text.encode(encoding))
    assert "set `encoding`" in read_one(path).notes
    found = read_one(path, encoding=encoding)
    assert (found.columns, found.lost_rows) == (STOCK, 0)


def test_ctrl_z_ends_a_file_of_ordinary_length(data):
    text = CLEAN + "nut,Cantù,7\n" * 10 + "\x1a"
    found = read_one(write(data / "t.csv", text.encode("cp1252")))
    assert (found.columns["città"], found.lost_rows) == (["Forlì", *["Cantù"] * 11], 0)


@pytest.mark.parametrize("word", ["Crème", "Zoë", "naïve", "½ cup", "£5"])
def test_one_accent_is_read_as_western(data, word):
    path = write(data / "t.csv", f"id,name\n1,{word}\n2,Bob\n".encode("cp1252"))
    assert read_one(path).columns["name"] == [word, "Bob"]


@pytest.mark.parametrize(
    ("encoding", "words", "is_guess"),
    [
        ("cp1252", "José Müller François Zürich", False),
        ("cp1252", "£5 £6", False),
        ("cp1250", "Łódź Kraków Gdańsk Wałęsa", False),
        ("cp1250", "Gdańsk", True),
    ],
)
def test_only_a_close_call_is_called_a_guess(data, encoding, words, is_guess):
    text = "id,name\n" + "".join(f"1,{word}\n" for word in words.split())
    path = write(data / "t.csv", text.encode(encoding))
    assert ("is a guess" in read_one(path).notes) == is_guess
    assert "encoding" not in read_one(path, encoding=encoding).notes


@pytest.mark.parametrize("between", [1, 20_000])
@pytest.mark.parametrize("encodings", [("cp1252", "utf-8"), ("utf-8", "cp1252")])
def test_mixed_encodings_are_refused_unless_a_rule_names_one(data, between, encodings):
    first = ("n,name\n1,Françoise Müller\n" + "2,plain\n" * between).encode(encodings[0])
    path = write(data / "t.csv", first + "3,José Gößmann\n".encode(encodings[1]))
    with pytest.raises(DatasetError, match="set `encoding"):
        read_one(path)
    assert read_one(path, encoding="utf-8").lost_rows == 1
    assert read_one(path, encoding="cp1252").lost_rows == 0


def test_a_comment_among_the_rows_is_searched(data):
    found = read_all(write(data / "t.csv", "id,a,b\n1,x,y\n# ask ann@x.example\n2,x,y\n3,x,y\n"))
    assert "ann@x.example" in found["t (other text)"].columns["text"][0]


def test_rows_that_are_left_out_do_not_count_as_clean(data, workspace):
    path = write(data / "t.csv", "id,a\n1,x\n2,x,ann@x.example\n3,x\n4,x\n")
    workspace.scan(data, plugins=["domains"])
    [gap] = inventory(workspace.datasets())
    assert "left out: 1 (line 3)" in gap.not_searched
    write(path, "id,a\n1,x\n")
    workspace.scan(data, plugins=["domains"])
    assert not inventory(workspace.datasets())


@pytest.mark.parametrize(
    ("given", "reason"), [({"encoding": "hex"}, "no encoding"), ({"delimiter": "\\t"}, "a tab")]
)
def test_settings_that_could_read_nothing_are_refused(given, reason):
    with pytest.raises(ValueError, match=reason):
        FileOptions(**given)


@pytest.mark.parametrize(
    "text",
    [
        '"id,item"\r\n"1,nut"\r\n"2,""bolt, long"""\r\n',
        'id,item\n1,nut\n"2,""bolt, long"""\n',
        'id;item\n1;nut\n"2;bolt, long"\n',
    ],
)
def test_whole_rows_may_stand_in_quotes(data, text):
    found = read_one(write(data / "t.csv", text))
    assert found.columns == {"id": [1, 2], "item": ["nut", "bolt, long"]}


@pytest.mark.parametrize(
    "text", ['name\n"Lee,Ann"\n"Roe,Bob"\n', '"Name, first"\n"Lee, Ann"\n', '"1,5"\n"2,5"\n']
)
def test_one_column_in_quotes_stays_one(data, text):
    assert len(read_one(write(data / "t.csv", text)).columns) == 1


@pytest.mark.parametrize(
    "values",
    [
        ["Full name", "Ann Lee", "Bo Roe", "Cy Doe"],
        ["Start time", "2024-01-01 10:00", "2024-01-02 11:00", "2024-01-03 12:30"],
        ["Street and number", "12 High St", "3 Mill Lane", "7 Long Row"],
        ["01 23 45 67 89", "06 98 76 54 32", "04 11 22 33 44"],
        ["4111 1111 1111 1111", "5500 0000 0000 0004", "4012 8888 8888 1881"],
    ],
    ids=lambda values: values[0],
)
def test_spaces_inside_one_column_part_nothing(data, values):
    assert len(read_one(write(data / "t.csv", "\n".join(values))).columns) == 1


@pytest.mark.parametrize(
    ("remark", "odd_row", "lost"),
    [
        ("", "9,Bolt, Nut and Sons,210,", 1),
        ("", "9,Acme,1,210,", 1),
        ("paid", "9,Bolt, Nut and Sons,210,", 1),
        ("paid", "9,Acme,210,paid,", 0),
    ],
)
def test_an_empty_field_too_many_is_never_read_shifted(data, remark, odd_row, lost):
    rows = [f"{n},Acme,{n * 10},{remark}" for n in range(1, 9)]
    found = read_one(write(data / "t.csv", "\n".join(["id,supplier,total,remark", *rows, odd_row])))
    assert (len(found.table), found.lost_rows) == (9 - lost, lost)
    assert ("line 10" in found.notes) == bool(lost)


@pytest.mark.parametrize(
    ("name", "values", "is_text"),
    [
        ("version", "1.1 1.10 1.2", True),
        ("x", "250.0 250.00 401.9", True),
        ("icd_code", "250 250.0 401.9", True),
        ("x", "9007199254740993 1.5", True),
        ("x", "9007199254740993.25 2", False),
        ("price", "1.1 1.10 1.2", False),
        ("x", "1.1 1.20 1.3", False),
        ("x", "5 5.0 6.0", False),
        ("x", "-1.1 2.5 2.50", False),
    ],
)
def test_codes_that_differ_in_last_zeros_stay_apart(data, name, values, is_text):
    found = read_one(write(data / "t.csv", "n," + "\n1,".join([name, *values.split()])))
    assert found.columns[name] == (values.split() if is_text else list(map(D, values.split())))
    assert ("Kept as text" in found.notes) == is_text


def test_days_as_a_spreadsheet_counts_them_are_numbers_with_a_note(data):
    found = read_one(write(data / "t.csv", "order_date,stock\n45294,45294\n45327,1\n"))
    assert found.columns["order_date"] == [45294, 45327] and found.notes.count("spreadsheet") == 1
