"""Review, in Chromium."""

import re

import openpyxl
import pytest

from tests.support.pipeline import wait_until
from tests.support.review import add_erp, parents

pytestmark = pytest.mark.slow


@pytest.fixture
def erp(company, data):
    return add_erp(company.workspace, data)


def count_of(page):
    return page.locator(".tabs .count").first


def test_answers_by_keyboard_keep_the_counts_true_and_undo_shows_what_is_so(page, erp, expect):
    page.goto("/review?source=erp")
    expect(count_of(page)).to_have_text("4")

    page.keyboard.type("jaar")
    expect(count_of(page)).to_have_text("1")
    assert parents(erp, "bills", "made_by") == {"erp/staff": "accepted"}
    expect(page.locator("#decided")).to_contain_text(re.compile("rejected.*buyer", re.S))

    page.keyboard.press("u")
    expect(count_of(page)).to_have_text("2")
    expect(page.locator(".question", has_text="buyer")).to_contain_text("proposed")


def test_part_of_a_group_is_answered_and_the_rest_is_replaced(page, erp, expect):
    page.goto("/review?source=erp")
    group = page.locator(".question", has_text="made_by")
    group.get_by_role("checkbox").last.uncheck()
    group.get_by_role("button", name="Accept").click()
    expect(group.locator("li")).to_have_count(1)

    group.get_by_role("button", name="Replace…").click()
    page.keyboard.type("nowhere\n")
    expect(page.get_by_role("alert")).to_contain_text("no dataset")
    group.get_by_label("The right parent").fill("clients")
    page.keyboard.press("Enter")

    expect(count_of(page)).to_have_text("3")
    assert parents(erp, "orders", "made_by") == {"erp/staff": "accepted"}
    assert parents(erp, "bills", "made_by") == {"erp/staff": "rejected", "erp/clients": "accepted"}
    page.get_by_role("button", name="Undo").click()
    expect(count_of(page)).to_have_text("4")
    assert parents(erp, "bills", "made_by") == {"erp/staff": "inferred"}


def test_tick_all_leaves_a_rejection_alone(page, erp, expect):
    page.goto("/review?source=erp&status=inferred&kind=relationship")

    page.locator("[data-row]", has_text="buyer").get_by_role("button", name="Reject").click()
    page.get_by_label("Tick all").check()
    page.get_by_role("button", name="Accept ticked").click()

    expect(page.locator(".empty")).to_be_visible()
    assert parents(erp, "orders", "buyer") == {"erp/staff": "rejected"}
    assert parents(erp, "orders", "made_by") == {"erp/staff": "accepted"}


def test_an_old_tab_overrules_nobody(page, erp, expect):
    page.goto("/review?source=erp")
    erp.curation("ana").decide("reject", erp.review.questions("erp")[0].items)

    page.keyboard.type("ja")

    expect(page.get_by_role("alert")).to_contain_text("rejected by ana")
    expect(count_of(page)).to_have_text("3")
    assert not erp.dataset("erp/staff").is_sensitive("pay")


def test_assign_makes_no_key_by_oversight(page, erp, expect):
    page.goto("/dataset?id=erp/orders")
    page.get_by_text("Assign a key").click()
    form = page.locator("#assign form").first
    form.get_by_label("status").check()
    form.get_by_label("They are").select_option("primary_key")
    form.get_by_role("button").click()
    expect(page.get_by_role("alert")).to_contain_text("9,000 rows have 3 values")

    page.reload()
    page.get_by_text("Assign a key").click()
    form.get_by_label("status").check()
    form.get_by_label("Dataset").fill("clients")
    form.get_by_role("button").click()

    wait_until(lambda: parents(erp, "orders", "status") == {"erp/clients": "accepted"})
    assert erp.dataset("erp/orders").primary_key == ("id",)


def test_a_workbook_goes_out_and_comes_back(page, erp, expect, data):
    page.goto("/review/workbook?source=erp")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    download.value.save_as(file := data / download.value.suggested_filename)
    book = openpyxl.load_workbook(file)
    book["Review"]["E3"], book["Review"]["E4"] = "accept", "perhaps"
    book["Descriptions"]["C2"] = "What we charge"
    book.save(file)

    page.get_by_label("The filled workbook").set_input_files(file)
    page.get_by_role("button", name="Show what will change").click()
    expect(page.locator("main")).to_contain_text("'perhaps' is no decision")
    assert parents(erp, "bills", "made_by") == {"erp/staff": "inferred"}
    page.get_by_role("button", name="Save 3 changes").click()

    expect(page.locator(".callout")).to_have_text("Saved 3 changes. Left out 1 row.")
    assert parents(erp, "bills", "made_by") == {"erp/staff": "accepted"}
    assert erp.dataset("bills").description() == "What we charge"

    page.get_by_role("button", name="Undo").click()
    wait_until(lambda: erp.curation().decisions() == [])


def test_the_inclusion_form_offers_the_columns_of_a_dataset_by_its_name(page, expect):
    page.goto("/inclusion")

    page.get_by_label("These values").fill("orders")

    expect(page.get_by_label("Column 1 of the subset")).to_contain_text("fruit")
