import pyarrow as pa
import pytest

from leadline.arrays.suspects import suspects_among
from leadline.model.profiles import Suspicion
from leadline.model.suspects import suspicion_of

SUSPECTS = {
    Suspicion.LOGIN: [
        *("ftp://jd@example.org", "git@example.org:x", "https://example.org/~jd/"),
        *("/home/baker/a.txt", r"C:\Users\jd\a.txt", "https://example.org/users/sunshine"),
        *("https://example.org/@jd", "example.com/in/baker", "https://example.org/?login=baker"),
        *("https://example.org/a?to=jd%40example.org", "https://example.org/a?phone=6175550103"),
        *("https://example.org/tgebremariam", "See www.example.org/jdoe42 for more"),
        *("https://example.org/cv/zewdu-tuhiwai.pdf", "https://example.org/#/users/baker"),
    ],
    Suspicion.NAME: [
        "Helen Carter",
        "helen.carter",
        "peter_brown_2024.pdf",
        "For Helen Carter",
        "HelenCarter2",
    ],
    Suspicion.UNLISTED_NAME: [
        *("Tadesse Gebremariam", "TADESSE GEBREMARIAM", "tadesse gebremariam", "Tadesse Brown"),
        *("Gebremariam, Tadesse", "Zewdu van Tuhiwai", "Left with Zewdu K. Tuhiwai at the door"),
        "Тадессе Гебремариам",
    ],
    Suspicion.LONE_WORD: ["Thandiwe", "T. Gebremariam", "helen", "ቴዎድሮስ"],
    None: [
        *("", "on hold", "Chain Lock 2", "A1", "INV-20311", "2024-01-01", "Sierra Leone", "France"),
        *(
            "NEW_ORDER",
            "CLARE",
            "PAY_CHAR_DONAT",
            "webform",
            "En attente",
            "Zahlung erhalten",
            "Shimano brake pads",
        ),
        *("San Luis Potosí", "1/2 inch", "text/html", "3f9a0c1d2e3f4a5b6c7d8e9f0a1b2c3d"),
        *("https://example.org/", "https://example.org/help/index.html?page=2", "/user/list.php"),
        "https://example.org/users/42",
        "https://example.org/help/20311",
        "misty lace snow royal",
    ],
}
EXPECTED = {text: suspicion for suspicion, texts in SUSPECTS.items() for text in texts}


@pytest.mark.parametrize("text", EXPECTED)
def test_a_value_is_suspect_if_it_may_name_someone(text):
    assert suspicion_of(text) is EXPECTED[text]


def test_the_quick_pass_over_an_array_drops_none():
    found = dict(suspects_among(pa.array(list(EXPECTED))))

    assert [found.get(place) for place in range(len(EXPECTED))] == list(EXPECTED.values())
