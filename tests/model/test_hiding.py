import pytest

from leadline.model.datasets import Column, ColumnType, Dataset, DatasetKind, HiddenValue
from leadline.model.hiding import with_comments_hidden, without_personal


def view(**fields):
    return Dataset(source="s", path=("v",), name="v", kind=DatasetKind.VIEW, **fields)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("Carter, Helen - payslip", "* - payslip"),
        ("CV_Anna_Novak", "CV_*"),
        ("to jose\u0301@x.example", "to *"),
        ("to jd@mu\u0308ller.example", "to *"),
        ("to o\u2019qzjx@x.example", "to *"),
        ("to qz&jx@x.example", "to *"),
        ("to राम@उदाहरण.भारत", "to *"),
        ("john_smith_2024", "*_2024"),
        ("peter_brown", "*"),
        ("payroll-mark-green-2024", "payroll-*-2024"),
        ("brown_peter", "*"),
        ("taro.@example.jp", "*"),
        ("Zhang Xiaoming", "*"),
        ("JohnSmith", "*"),
        ("John A. Smith", "*"),
        ("María José García", "*"),
        ("Helen Okonkwo", "*"),
        ("Wang Fang", "*"),
        ("kim_minjun", "*"),
        ("Karthik Subramanian", "*"),
        ("கார்த்திக் சுப்ரமணியன் 2024", "* 2024"),
        ("이력서_김민준", "이력서_*"),
        ("call 020 7946 0123", "call *"),
    ],
)
def test_people_are_hidden_in_names(name, shown):
    assert without_personal(name) == shown


@pytest.mark.parametrize(
    "name",
    [
        *("max_price", "Max Speed", "Victoria Sales", "Sierra Leone", "San Francisco"),
        *("grace_period", "UrbanPop", "JohnsonJohnson", "stack_trace", "MacRoman", "Campo_Grande"),
        *("Pan Size", "Song Title", "Urban Pop", "Ninja Multi-Config"),
    ],
)
def test_words_and_places_that_are_also_names_stay(name):
    assert without_personal(name) == name


@pytest.mark.parametrize(
    ("sql", "kept"),
    [
        ("where a = 'on hold' and b = 'X1'", None),
        ("select to_char(d, 'YYYY-MM'), \"qzjxvk\", a || ', ' from t limit 1000000", None),
        ("where born = '1970-02-07'::date", "where born = '*'::date"),
        ("where ssn = 536907919 or a = 'Olumide'", "where ssn = '*' or a = '*'"),
        ("where a in ('', 'O''Qzjxvk', 'new')", "where a in ('', '*', 'new')"),
        ("where a = 4111111111111111 /* ann@x.example */", "where a = '*' /* * */"),
        ('where a = "Qzjxvk Wvqpzx" or b = "Qx Ln".c', 'where a = "*" or b = "Qx Ln".c'),
        ("-- Helen Carter's view\nselect 1", "-- *'s view\nselect 1"),
        ('{"qzjxvk": ["$qzjxvk", "qzjxvk"]}', '{"qzjxvk": ["$qzjxvk", "*"]}'),
    ],
)
def test_a_literal_stays_only_if_it_looks_harmless(sql, kept):
    assert with_comments_hidden(view(definition=sql)).definition == (kept or sql)


def test_what_is_hidden_in_comments_is_listed_once():
    column = Column("a", ColumnType.TEXT, comment="As Helen Carter wants")
    hidden = with_comments_hidden(view(comment="Ask ann@x.example", columns=(column,)))

    assert (hidden.comment, hidden.columns[0].comment) == ("Ask *", "As * wants")
    assert set(hidden.hidden_values) == {
        HiddenValue("email", "a comment"),
        HiddenValue("full_name", "a comment", "a"),
    }
    assert with_comments_hidden(hidden) == hidden


def test_an_enums_type_keeps_only_its_harmless_values():
    column = Column("owner", ColumnType.TEXT, "enum('open','Helen Carter','qzjxvk')")

    [hidden] = with_comments_hidden(view(columns=(column,))).columns

    assert hidden.native_type == "enum('open','*','*')"
