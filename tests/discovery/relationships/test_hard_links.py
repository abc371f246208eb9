"""References that the values alone, or the names alone, would get wrong."""

import pytest

from leadline.model.keys import Relationship
from tests.support.relations import assert_links, discover, draw, links, write_tables

pytestmark = pytest.mark.slow  # Whole scans, one or more a test.

EMAILS = [f"user{n}@example.org" for n in range(100)]
LINES = [(order, line) for order in range(5000, 5300) for line in range(1, order % 4 + 2)]


def columns(rows, *names):
    return dict(zip(names, zip(*rows, strict=True), strict=True))


def per_tenant(count):
    return columns([(t, n) for t in range(1, 6) for n in range(1, count + 1)], "tenant_id", "id")


@pytest.mark.parametrize("nulls", [0, 200])
def test_a_namesake_refers_to_a_natural_key_beside_the_id(data, nulls):
    users = {"id": range(100 + nulls), "email": EMAILS + [None] * nulls}
    logins = {"id": range(900), "email": draw(EMAILS, 900)}

    assert_links(data, {"logins.email > users.email"}, users=users, logins=logins)


@pytest.mark.parametrize(
    "user_ids",
    [[*draw(range(1, 2001), 200), *range(9000, 9100)], [*range(1, 500, 2), *range(9000, 9100)]],
    ids=["few parents used", "one to one"],
)
def test_a_column_that_names_its_parent_outright_survives_orphans(data, user_ids):
    visits = {"user_id": user_ids, "kind": draw("abc", len(user_ids))}

    assert_links(data, {"visits.user_id > users.id"}, users={"id": range(1, 2001)}, visits=visits)


@pytest.mark.parametrize("lost", [250, 400])
def test_telling_values_survive_orphans_that_all_differ(data, lost):
    codes = [f"AC{n * 991:07d}" for n in range(300 + lost)]
    payments = {"id": range(1000), "payer": draw(codes[:300], 1000 - lost) + codes[300:]}

    assert_links(
        data, {"payments.payer > accounts.code"}, accounts={"code": codes[:300]}, payments=payments
    )


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("parent_id", [0] * 5 + draw(range(1, 6), 195)),
        ("previous_id", [None, *range(1, 200)]),
        ("mentor_id", [None] * 20 + draw(range(1, 21), 180)),
    ],
)
def test_a_hierarchy_may_have_any_shape(data, column, values):
    assert_links(data, {f"nodes.{column} > nodes.id"}, nodes={"id": range(1, 201), column: values})


def test_a_second_numbering_of_the_rows_is_no_hierarchy(data):
    elements = {"element_number": range(1, 119), "other_number": [*range(103, 0, -1), *[None] * 15]}

    assert_links(data, set(), elements=elements)


def test_a_table_of_parents_and_children_links_the_table_that_it_names(data):
    pairs = {"id": range(1, 51), "parent_id": draw(range(3, 20), 50), "child_id": range(25, 75)}

    assert_links(
        data,
        {"hop_children.parent_id > hop.id", "hop_children.child_id > hop.id"},
        hop={"id": range(1, 91)},
        malt={"id": range(1, 76)},
        hop_children=pairs,
    )


def test_a_prefix_may_be_written_onto_every_name(data):
    customers = {"CMCUST": range(1, 201), **{f"CM{n}": draw("ab", 200) for n in ("AB", "CD", "EF")}}
    orders = {"OHORDN": range(1, 901), "OHCUST": draw(range(1, 90), 900)}
    orders |= {"OHQTY": draw(range(1, 90), 900), "OHSTAT": draw("ab", 900)}

    assert_links(data, {"ORDHDR.OHCUST > CUSMST.CMCUST"}, CUSMST=customers, ORDHDR=orders)


def test_a_composite_reference_to_its_own_table(data):
    parents = [(None, None)] * 99 + draw(LINES, len(LINES) - 99)
    lines = columns(LINES, "order_no", "line_no")
    lines |= columns(parents, "parent_order_no", "parent_line_no")

    assert_links(
        data, {"lines.parent_order_no+parent_line_no > lines.order_no+line_no"}, lines=lines
    )


def test_a_reference_to_its_own_table_may_share_a_part_of_the_key(data):
    staff = per_tenant(40)
    staff["manager_id"] = [number // 4 or None for number in staff["id"]]

    assert_links(
        data,
        {
            "staff.tenant_id > tenants.id",
            "staff.tenant_id+manager_id > staff.tenant_id+id",
        },
        tenants={"id": range(1, 6)},
        staff=staff,
    )


def test_ids_that_each_tenant_counts_up_refer_to_nothing(data):
    orders = per_tenant(100) | {"customer_id": draw(range(1, 41), 500)}
    products = per_tenant(60) | {"colour": draw("abc", 300)}

    assert_links(
        data,
        {"orders.tenant_id+customer_id > customers.tenant_id+id"},
        customers=per_tenant(40),
        products=products,
        orders=orders,
    )


@pytest.mark.parametrize(
    ("order", "line", "lost"), [("order_no", "line_no", 200), ("ord", "ln", 0)]
)
def test_a_composite_reference_with_orphans_or_terse_names(data, order, line, lost):
    rows = draw(LINES, 400) + [(9000 + n, 1) for n in range(lost)]
    returns = {"id": range(len(rows)), **columns(rows, order, line)}

    assert_links(
        data,
        {f"returns.{order}+{line} > lines.order_no+line_no"},
        lines=columns(LINES, "order_no", "line_no"),
        returns=returns,
    )


def test_a_zero_in_most_rows_means_none(data):
    ids = sorted(set(draw(range(1, 5000), 600)))
    casts = {"id": range(1, 1001), "converter": [0] * 700 + draw(ids, 300)}

    assert_links(
        data,
        {"casts.converter > routines.id"},
        routines={"id": ids, "kind": draw("ab", len(ids))},
        casts=casts,
    )


@pytest.mark.parametrize(("key", "first"), [("id", 1), ("customer_id", 1000)])
@pytest.mark.parametrize("sample", ["all", {"random": 20}])
def test_tables_of_one_name_in_two_sources_only_count_their_rows(
    data, workspace, key, first, sample
):
    write_tables(data / "crm", customers={key: range(first, first + 200), "tier": draw("ab", 200)})
    write_tables(data / "shop", customers={key: range(first, first + 150), "town": draw("xy", 150)})

    discover(data / "crm", data / "shop", settings={"baseline": {"sample": sample}})

    assert [link for report in workspace.datasets() for link in report.all(Relationship)] == []


def test_a_natural_key_is_found_from_a_sample(data):
    emails = [f"user{n}@example.org" for n in range(3000)]
    logins = {"id": range(5000), "hour": draw(range(5), 5000), "email": draw(emails, 5000)}
    write_tables(data, users={"id": range(3000), "email": emails}, logins=logins)

    result = links(discover(data, settings={"baseline": {"sample": {"first": 500}}}))

    assert set(result) == {"logins.email > users.email"}


@pytest.mark.parametrize("first", [1, 80_000_000])
@pytest.mark.parametrize("padded_side", ["child", "parent"])
def test_padded_text_meets_the_numbers_that_a_spreadsheet_made_of_it(data, padded_side, first):
    def spelt(side, numbers):
        return [f"{n:010d}" if side == padded_side else n for n in numbers]

    ids = range(first, first + 600, 3)
    orders = {"id": range(1, 901), "customer_no": spelt("child", [*draw(ids, 899), first + 1])}
    write_tables(data, customers={"customer_no": spelt("parent", ids)}, orders=orders)

    [(name, link)] = links(discover(data)).items()

    assert (name, link.orphans) == ("orders.customer_no > customers.customer_no", 1)
    assert any("Compared as numbers" in sentence for sentence in link.evidence)


def test_codes_that_are_only_partly_padded_have_no_false_orphans(data):
    zips = range(501, 99_000, 331)
    shops = {"id": range(1, 601), "zip": draw(zips, 600)}
    write_tables(data, zips={"zip": [f"{n:05d}" for n in zips]}, shops=shops)

    assert links(discover(data))["shops.zip > zips.zip"].orphans == 0


@pytest.mark.parametrize(
    ("keys", "column", "values"),
    [
        ([f"{n:03d}" for n in range(1, 60)], "agent_code", [f"{n:04d}" for n in range(1, 60)]),
        ([f"{n:0{w}d}" for n in range(1, 60) for w in (3, 4)], "agent_code", range(1, 60)),
        ([f"{n:03d}" for n in range(1, 60)], "floor", range(1, 60)),
    ],
    ids=["both are text", "the zeros tell keys apart", "no name supports it"],
)
def test_zeros_otherwise_keep_codes_distinct(data, keys, column, values):
    sales = {"id": range(1, 501), column: draw(values, 500)}

    assert_links(data, set(), agents={"agent_code": keys}, sales=sales)


def counted(prefix, count):
    return [f"{prefix}{n:04d}" for n in range(1, count + 1)]


@pytest.mark.parametrize(
    ("prefix", "keys"),
    [
        ("ID", ["id", "id"]),
        ("P", ["code", "code"]),
        ("REC-", ["record_id", "record_id"]),
        ("P", ["product_id", "payment_id"]),
    ],
)
def test_tables_that_count_their_rows_in_the_same_text_refer_to_nothing(data, prefix, keys):
    products = {keys[0]: counted(prefix, 300), "price": draw(range(9), 300)}
    payments = {keys[1]: counted(prefix, 200), "amount": draw(range(9), 200)}
    payments["patient_id"] = draw(counted(prefix, 90), 200)
    lines = {"product_id": draw(counted(prefix, 150), 900), "quantity": draw(range(9), 900)}

    assert_links(
        data,
        {f"lines.product_id > products.{keys[0]}"},
        products=products,
        payments=payments,
        lines=lines,
    )


@pytest.mark.parametrize(
    ("prefix", "key", "table"),
    [("CUST", "id", "ratings"), ("ID", "id", "customer_ratings"), ("X", "account_no", "ratings")],
)
def test_a_text_counter_refers_where_its_prefix_or_a_name_says_so(data, prefix, key, table):
    customers = {key: counted(prefix, 300), "price": draw(range(9), 300)}
    ratings = {key: counted(prefix, 250), "score": draw(range(9), 250)}

    assert_links(
        data, {f"{table}.{key} > customers.{key}"}, customers=customers, **{table: ratings}
    )


def test_the_columns_of_one_role_stay_together(data):
    swaps = {"id": range(300), **columns(draw(LINES, 300), "old_order_no", "old_line_no")}
    swaps |= columns(draw(LINES, 300, seed=2), "new_order_no", "new_line_no")

    assert_links(
        data,
        {
            "swaps.old_order_no+old_line_no > lines.order_no+line_no",
            "swaps.new_order_no+new_line_no > lines.order_no+line_no",
        },
        lines=columns(LINES, "order_no", "line_no"),
        swaps=swaps,
    )


def test_a_code_that_is_referred_to_with_its_scope_is_a_key_with_it(data):
    rows = [("ISO" if n % 3 else "DIN", 9000 + 7 * n) for n in range(60)]
    parts = {"id": range(400), **columns(draw(rows, 400), "uom_body", "uom_code")}

    assert_links(
        data,
        {"parts.uom_body+uom_code > units_of_measure.body+code"},
        {"units_of_measure": ("body", "code")},
        units_of_measure=columns(rows, "body", "code"),
        parts=parts,
    )


def test_names_point_past_the_prefix_of_a_module(data):
    tables = {name: {"id": range(1, 41)} for name in ("auth_team", "auth_token", "shop_brand")}
    items = {"id": range(1, 501), "team": draw(range(1, 9), 500)}

    assert_links(data, {"shop_item.team > auth_team.id"}, **tables, shop_item=items)


def test_the_namesake_of_a_primary_key_refers_to_it_however_little_it_uses(data):
    jobs = {"job_id": range(1, 51), "default_group_id": draw([2, 5], 50)}

    assert_links(
        data,
        {"jobs.default_group_id > hstgrp.group_id"},
        hstgrp={"group_id": range(1, 400)},
        jobs=jobs,
    )


def test_a_column_may_hold_the_names_in_the_table_that_it_names(data):
    names = ["base", "party", "stock", "account", "sale"]
    modules = {"id": range(1, 6), "size": draw("ab", 5), "state": draw("ab", 5), "name": names}
    views = {"id": range(1, 201), "module": draw(names, 200)}

    assert_links(data, {"views.module > modules.name"}, modules=modules, views=views)


@pytest.mark.parametrize(
    ("id_", "type_", "types", "expected"),
    [
        ("likeable_id", "likeable_type", ["Post", "Photo"], {"Post"}),
        ("object_id", "content_type_id", [700, 900], set()),
        ("likeable_id", "likeable_type", ["Post"], {"Post"}),
        ("likeable_id", "likeable_type", ["Post", "Oluwaseun"], {"Post"}),
    ],
)
def test_an_id_beside_a_type_refers_only_under_a_condition(data, id_, type_, types, expected):
    likes = {"id": range(1, 2001), id_: draw(range(1, 301), 2000), type_: draw(types, 2000, seed=2)}
    posts = {"id": range(1, 301), **{name: draw("ab", 300) for name in ("title", "body", "state")}}

    result = links(discover(write_tables(data, posts=posts, likes=likes))).values()

    assert all(link.when for link in result)
    assert {tag for link in result for tag in link.when.values if tag.isalpha()} == expected


def test_the_two_ends_of_a_mapping_are_no_parents(data):
    bodies = ["EPSG", "ESRI", "IGNF", "NKG"]
    mapping = {"source_body": bodies, "target_body": draw(bodies, 4)}
    datums = {"id": range(1, 301), "body": draw(bodies, 300)}

    assert_links(data, set(), preferences=mapping, datums=datums)


def test_a_key_that_every_table_has_ties_none_of_them(data):
    sizes = {"casts": 90, "rules": 200, "hooks": 150, "units": 300, "marks": 40}
    tables = {
        t: {"entry_no": range(10_000, 10_000 + n), t: draw("ab", n)} for t, n in sizes.items()
    }

    assert_links(data, set(), **tables)


def test_a_flag_that_mentions_a_table_is_no_reference(data):
    teams = {"id": range(1, 21), "can_create_events": draw([0, 1, 1], 20)}

    assert_links(data, set(), events={"id": [1], "name": ["fair"]}, teams=teams)


def test_two_applications_are_not_linked_by_what_any_two_would_share(data, workspace):
    countries = ["Chile", "France", "Ghana", "India", "Italy", "Japan", "Kenya", "Nepal"]
    codes = [f"AC{n * 991:07d}" for n in range(80)]

    def application(name, key, count, **more):
        tables = {
            "regions": {"region_id": range(1, 13), "size": draw("sml", 12)},
            "products": {"product_id": range(1, 41), "colour": draw("rgb", 40)},
            "sales": {
                "sale_id": range(1, 901),
                "region_id": draw(range(1, 13), 900, seed=count),
                "product_id": draw(range(1, 41), 900, seed=count + 1),
                key: draw(range(1, count + 1), 900, seed=count + 2),
            },
        }
        return write_tables(data / name, **tables, **more)

    shop = application(
        "shop",
        "CustomerId",
        60,
        Customer={
            "CustomerId": range(1, 61),
            "country": draw(countries, 60),
            "account_code": draw(codes, 60),
        },
    )
    crm = application(
        "crm",
        "customer_id",
        70,
        customers={"customer_id": range(1, 71), "tier": draw("ab", 70)},
        country={"country": countries, "zone": draw("xy", 8)},
        accounts={"account_code": codes, "kind": draw("pq", 80)},
    )

    workspace.scan(shop, crm)

    found = [link for report in workspace.datasets() for link in report.all(Relationship)]
    across = [k.columns for k in found if k.dataset.split("/")[0] != k.parent.split("/")[0]]
    assert across == [("account_code",)] and len(found) == 7
