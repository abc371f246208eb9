import pytest

from leadline.model.names import has_email


@pytest.mark.parametrize(
    "text",
    [
        *("ann@example.org", "Ann <ann@example.org>", "taro.@example.jp", "a@10.0.0.1"),
        *("иван@почта.рф", "张三@例子.中国"),
    ],
)
def test_an_address_is_found_however_it_is_written(text):
    assert has_email(text)


@pytest.mark.parametrize(
    "text",
    [
        "Price @ 5.5%",
        "@odata.context",
        "item.@odata.id",
        "qty@site",
        "lib@1.2",
        "e-mail",
        "",
    ],
)
def test_other_uses_of_the_at_sign_are_no_address(text):
    assert not has_email(text)
