"""What is a reference, and what only looks like one."""

from datetime import date, timedelta

import pytest

from leadline.model.keys import Relationship
from tests.support.relations import assert_links, discover, draw, links, write_tables

pytestmark = pytest.mark.slow  # Whole scans, one or more a test.


def codes(count, prefix="AC"):
    return [f"{prefix}{n * 991:09d}" for n in range(count)]


@pytest.mark.parametrize(
    ("table", "key", "column"),
    [
        ("customers", "id", "customer_id"),
        ("companies", "id", "billingCompanyId"),
        ("tblDepartment", "ID", "DeptID"),
        ("CUSMAS", "CUSNO", "CUSNO"),
        ("dim_product", "product_sk", "returned_product_sk"),
        ("ciudades", "id", "id_ciudad"),
        ("auth_user", "id", "created_by"),
    ],
)
def test_names_pick_the_parent_among_counters(data, table, key, column):
    tables = {
        table: {key: range(1, 61), "label": codes(60)},
        "sensors": {"id": range(1, 61), "weight": draw(range(9), 60)},
        "events": {"id": range(1, 301), column: draw(range(1, 50), 300)},
    }

    assert_links(data, {f"events.{column} > {table}.{key}"}, **tables)


def test_values_alone_decide_where_names_mean_nothing(data):
    tables = {
        "t1": {"c1": range(1, 201), "c2": draw(range(1, 6), 200)},
        "t2": {"c1": range(1, 901), "c2": draw(range(1, 201), 900), "c3": draw(range(1, 9), 900)},
    }

    assert_links(data, {"t2.c2 > t1.c1"}, **tables)


def test_counters_measures_and_ids_without_a_table_refer_to_nothing(data):
    tables = {
        name: {
            "document_id": range(1, rows + 1),
            "stock_qty": draw(range(1, 101), rows),
            "batch_id": draw(range(1, 40), rows),
        }
        for name, rows in [("invoices", 100), ("sensors", 200), ("tickets", 200)]
    }

    assert_links(data, set(), **tables)


def test_a_table_refers_to_itself(data):
    staff = {"id": range(1, 81), "manager_id": [None, *draw(range(1, 9), 79)]}

    assert_links(data, {"staff.manager_id > staff.id"}, staff=staff)


@pytest.mark.parametrize("share", [0.1, 0.3, 0.45])
@pytest.mark.parametrize("keys", [list(range(1, 601)), codes(600)], ids=["counter", "text"])
def test_a_named_reference_survives_many_orphans(data, keys, share):
    lost = int(1000 * share)
    orders = {
        "id": range(1000),
        "customer_id": draw(keys[:300], 1000 - lost) + draw(keys[300:], lost),
    }
    write_tables(data, customers={"id": keys[:300]}, orders=orders)

    [link] = links(discover(data)).values()

    assert (link.orphans, link.cardinality) == (lost, "many-to-one")
    assert link.inclusion == pytest.approx(1 - share)
    assert f"{lost} of 1,000 rows have no parent" in link.evidence


def test_a_named_reference_survives_orphans_that_all_differ(data):
    orders = {"id": range(1000), "customer_id": [*draw(range(1, 41), 700), *range(500, 800)]}

    assert_links(
        data, {"orders.customer_id > customers.id"}, customers={"id": range(1, 41)}, orders=orders
    )


def test_telling_values_survive_orphans_without_a_name(data):
    payments = {"id": range(1000), "payer": draw(codes(300), 740) + draw(codes(90, "ZZ"), 260)}

    assert_links(
        data,
        {"payments.payer > accounts.account_code"},
        accounts={"account_code": codes(300)},
        payments=payments,
    )


def test_a_parent_may_be_unique_but_not_primary_and_of_another_type(data):
    numbers = [n * 37 + 1000 for n in range(150)]
    products = {"id": range(1, 151), "article_no": numbers}
    moves = {"id": range(1, 901), "article_no": map(str, draw(numbers, 900))}

    assert_links(data, {"moves.article_no > products.article_no"}, products=products, moves=moves)


def test_a_parent_with_a_few_repeats_keeps_its_children(data):
    customers = {"customer_id": [*range(1, 201), 7, 8], "tier": draw("ab", 202)}
    orders = {"order_id": range(1, 501), "customer_id": draw(range(1, 201), 500)}

    assert_links(
        data, {"orders.customer_id > customers.customer_id"}, customers=customers, orders=orders
    )


def test_a_small_child_is_found_in_a_large_parent(data):
    parent = codes(150_000)
    flags = {"id": range(40), "target": draw(parent[::9000], 40)}

    assert_links(data, {"flags.target > accounts.code"}, accounts={"code": parent}, flags=flags)


def test_one_to_one_runs_one_way(data):
    users = {"user_id": range(1, 101), "name": codes(100)}
    write_tables(data, users=users, settings={"user_id": range(1, 101), "theme": draw("ab", 100)})

    result = links(discover(data))

    assert {name: link.cardinality for name, link in result.items()} == {
        "settings.user_id > users.user_id": "one-to-one"
    }


def test_a_copy_of_a_table_does_not_refer_to_it(data):
    table = {"code": codes(100), "label": codes(100, "L"), "size": draw(range(9), 100)}

    assert_links(data, set(), parts=table, parts_backup=table)


def test_a_reference_stays_in_its_own_schema_among_copies(data, workspace):
    orders = {"id": range(1, 61), "customer_id": draw(range(1, 21), 60)}
    for tenant in range(20):
        write_tables(data / f"tenant{tenant}", customers={"id": range(1, 21)}, orders=orders)

    discover(data, settings={"baseline": {"files": {"collections": "off"}}})

    pairs = [(r.id, link.parent) for r in workspace.datasets() for link in r.all(Relationship)]
    assert len(pairs) == 20
    assert all(child.replace("orders", "customers") == parent for child, parent in pairs)


def test_an_id_that_runs_along_a_chain_refers_to_the_nearest_table(data):
    staff = range(3, 900, 9)
    tables = {
        "party": {"party_id": range(1, 1001), "kind": draw("ab", 1000)},
        "employee": {"party_id": staff, "grade": draw("abc", len(staff))},
        "payslip": {"payslip_id": range(1, 501), "party_id": draw(staff, 500)},
    }

    assert_links(
        data,
        {
            "employee.party_id > party.party_id",
            "payslip.party_id > employee.party_id",
        },
        **tables,
    )


def test_a_table_that_adds_to_a_few_rows_is_no_parent_of_others_about_the_same_rows(data):
    mapped = range(5, 400, 20)

    assert_links(
        data,
        {"maps.region_id > regions.region_id", "surveys.region_id > regions.region_id"},
        regions={"region_id": range(1, 401), "area": draw(range(900), 400)},
        maps={"region_id": mapped, "scale": draw(range(900), 20)},
        surveys={"survey_id": range(7000, 7090), "region_id": draw(mapped, 90)},
    )


@pytest.mark.parametrize(
    ("table", "parent"), [("contact_person", "employee"), ("person_photo", "person")]
)
def test_a_subtype_refers_to_the_narrowest_table_unless_its_name_belongs_to_another(
    data, table, parent
):
    people = [n for n in range(1, 1001) if n % 4]
    staff = people[::7]
    few = staff[::3]
    tables = {
        "party": {"party_id": range(1, 1001), "kind": draw("ab", 1000)},
        "person": {"party_id": people, "title": draw("abc", len(people))},
        "employee": {"party_id": staff, "grade": draw("abc", len(staff))},
        table: {"party_id": few, "note": draw("abc", len(few))},
    }

    assert_links(
        data,
        {
            "person.party_id > party.party_id",
            "employee.party_id > person.party_id",
            f"{table}.party_id > {parent}.party_id",
        },
        **tables,
    )


@pytest.mark.parametrize("has_calendar", [False, True])
def test_dates_refer_to_a_calendar_and_to_no_other_daily_table(data, has_calendar):
    days = [date(2024, 1, 1) + timedelta(n) for n in range(366)]
    sales = {"id": range(900), "sold_on": draw(days, 900)}
    rates = {"day": days, "rate": [n / 7 for n in range(366)]}

    if has_calendar:
        assert_links(data, {"sales.sold_on > calendar.date"}, sales=sales, calendar={"date": days})
    else:
        assert_links(data, set(), sales=sales, rates=rates)


def test_a_reference_to_a_line_stands_for_the_one_to_its_order(data):
    lines = [(order, line) for order in range(500, 700) for line in range(1, order % 4 + 2)]

    def table(rows):
        return {"order_no": [order for order, _ in rows], "line_no": [line for _, line in rows]}

    assert_links(
        data,
        {
            "order_lines.order_no > orders.order_no",
            "returns.order_no+line_no > order_lines.order_no+line_no",
        },
        orders={"order_no": range(500, 700)},
        order_lines=table(lines),
        returns={"return_id": range(300), **table(draw(lines, 300))},
    )


@pytest.mark.parametrize("is_paired", [True, False])
def test_a_reference_to_an_association_needs_its_very_pairs(data, is_paired):
    offers = sorted(set(zip(draw(range(1, 81), 300), draw(range(1, 31), 300, 2), strict=True)))
    parts, suppliers = zip(*draw(offers, 900), strict=True)

    singles = {f"{t}.{c}_id > {c}s.id" for t in ("items", "offers") for c in ("part", "supplier")}
    pair = {"items.part_id+supplier_id > offers.part_id+supplier_id"}

    assert_links(
        data,
        singles | pair if is_paired else singles,
        parts={"id": range(1, 81)},
        suppliers={"id": range(1, 31)},
        offers={"part_id": [p for p, _ in offers], "supplier_id": [s for _, s in offers]},
        items={
            "id": range(900),
            "part_id": parts,
            "supplier_id": suppliers[:: 1 if is_paired else -1],
        },
    )


def test_the_primary_key_of_a_link_table_is_all_that_it_links(data):
    assert_links(
        data,
        {"film_genres.film_id > films.id", "film_genres.genre_id > genres.id"},
        {"film_genres": ("film_id", "genre_id")},
        films={"id": range(1, 101)},
        genres={"id": range(1, 9)},
        film_genres={"film_id": range(1, 101), "genre_id": draw(range(1, 9), 100)},
    )


def test_the_key_that_others_refer_to_becomes_primary(data):
    ports = {"title": codes(60, "Port"), "unlocode_x": codes(60)}
    calls = {"id": range(300), "port": draw(codes(60), 300)}

    assert_links(
        data,
        {"calls.port > ports.unlocode_x"},
        {"ports": ("unlocode_x",)},
        ports=ports,
        calls=calls,
    )


@pytest.mark.parametrize("key", ["id", "code"])
def test_a_small_parent_may_hold_a_row_twice(data, key):
    ids = [*range(1, 12), 7] if key == "id" else [f"S{n}" for n in [*range(1, 12), 7]]
    shops = {key: ids, "town": [f"Town {n}" for n in ids]}
    sales = {"id": range(200), f"shop_{key}": draw(ids, 200)}
    found = discover(write_tables(data, shops=shops, sales=sales))
    assert list(links(found)) == [f"sales.shop_{key} > shops.{key}"]
