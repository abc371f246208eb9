"""What only the whole schema tells: conditions, conventions, keys, and how sure a link is."""

import json

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from leadline import InclusionRequest
from leadline.model.keys import PrimaryKey, Relationship, Similarity, UniqueKey, When
from tests.support.relations import assert_links, discover, draw, links, with_plugin, write_tables

pytestmark = pytest.mark.slow  # Whole scans, one or more a test.


@pytest.fixture
def likes(data):
    """Five likes are of photos that are gone."""
    rows = [("App\\Models\\Post", n) for n in draw(range(1, 301), 500)]
    rows += [("App\\Models\\Photo", n) for n in (*draw(range(1, 81), 295), *range(200, 205))]
    types, ids = zip(*rows, strict=True)
    return write_tables(
        data,
        posts={"id": range(1, 301), "title": [f"Post {n}" for n in range(300)]},
        photos={"id": range(1, 81), "width": draw(range(600, 900), 80)},
        likes={"id": range(1, 801), "likeable_type": types, "likeable_id": ids},
    )


def test_each_table_of_a_tagged_reference_counts_only_its_own_rows(likes):
    found = {name: (link.when, link.orphans) for name, link in links(discover(likes)).items()}

    assert found == {
        "likes.likeable_id > posts.id": (When("likeable_type", ("App\\Models\\Post",)), 0),
        "likes.likeable_id > photos.id": (When("likeable_type", ("App\\Models\\Photo",)), 5),
    }


@pytest.mark.parametrize("posts", [30, 300])
def test_a_reference_whose_name_happens_to_end_in_table_is_no_tag(data, posts):
    rows = [("Post", n) for n in draw(range(1, posts), 400)]
    kinds, ids = zip(*rows, *(("Photo", n) for n in draw(range(1, 20), 200)), strict=True)
    comments = {"id": range(1, 601), "commentable_type": kinds, "commentable_id": ids}
    write_tables(
        data, posts={"id": range(1, posts)}, photos={"id": range(1, 20)}, comments=comments
    )

    assert {link.when.values for link in links(discover(data)).values()} == {("Post",), ("Photo",)}


def test_a_check_counts_only_the_rows_that_mean_its_parent(likes, workspace):
    discover(likes)
    request = InclusionRequest(
        subset="likes", superset="photos", subset_columns=["likeable_id"], superset_columns=["id"]
    )

    [result] = workspace.check(request).measurements

    assert (result.figures.rows, result.figures.violating_rows) == (300, 5)


def test_an_accepted_condition_leaves_the_other_tables_their_links(likes, workspace):
    before = links(discover(likes))
    workspace.curation().accept(before["likes.likeable_id > photos.id"])

    after = links(discover(likes))

    assert {name: (k.when, k.orphans) for name, k in after.items()} == {
        name: (k.when, k.orphans) for name, k in before.items()
    }


@pytest.mark.parametrize(
    ("listing", "names", "tag"),
    [
        ("django_content_type", "model", "content_type_id"),
        ("django_content_type", "model", "object_type_id"),
        ("entity_types", "name", "entity_type"),
    ],
)
def test_a_numeric_tag_names_the_table_that_a_list_of_tables_has_for_it(data, listing, names, tag):
    rows = [(13, n) for n in draw(range(1, 30), 60)] + [(11, n) for n in draw(range(1, 20), 40)]
    kinds, ids = zip(*rows, strict=True)
    tables = {
        name: {"id": range(1, 41), f"{name}_size": draw(range(600, 900), 40)}
        for name in ("blog_post", "blog_photoalbum", "blog_video")
    }
    tables[listing] = {"id": range(11, 15), names: ["photoalbum", "video", "post", "gone"]}
    write_tables(data, **tables, votes={"id": range(1, 101), tag: kinds, "object_id": ids})

    found = {name: link.when for name, link in links(discover(data)).items()}

    assert found == {
        f"votes.{tag} > {listing}.id": None,
        "votes.object_id > blog_post.id": When(tag, ("13",)),
        "votes.object_id > blog_photoalbum.id": When(tag, ("11",)),
    }


def test_exports_test_a_conditional_link_only_in_its_own_rows(likes, workspace):
    discover(likes)
    database = duckdb.connect()
    for name in ("likes", "posts", "photos"):
        database.read_parquet(str(likes / f"{name}.parquet")).create(name)

    def columns(tables, field):
        return {c["name"]: c for t in tables if t["name"] == "likes" for c in t[field]}

    [source] = yaml.safe_load(workspace.export("dbt"))["sources"]
    *_, photos, posts = columns(source["tables"], "columns")["likeable_id"]["data_tests"]
    written = (test["relationships"]["config"]["where"] for test in (photos, posts))
    meant = (where.replace("\\\\", "\\") for where in written)  # As dbt reads a config's string.
    contract = yaml.safe_load(workspace.export("odcs"))["schema"]
    rules = columns(contract, "properties")["likeable_id"]["quality"]

    assert [len(database.table("likes").filter(where)) for where in meant] == [300, 500]
    assert [database.sql(rule["query"]).fetchall() for rule in rules] == [[(5,)], [(0,)]]
    assert not any("relationships" in table for table in contract)


def test_a_category_beside_a_named_reference_is_no_condition(data):
    sales = {"id": range(1, 601), "product_id": draw(range(1, 91), 600)}
    sales["product_type"] = draw(["book", "toy"], 600, seed=2)
    write_tables(data, products={"id": range(1, 91)}, books={"id": range(1, 121)}, sales=sales)

    [(name, link)] = links(discover(data)).items()

    assert (name, link.when) == ("sales.product_id > products.id", None)


def test_a_backup_is_no_parent(data):
    clients = {n: {"client_id": range(1, n), "town": draw("abc", n - 1)} for n in (300, 250)}
    visits = {"visit_no": range(5000, 5600), "client_id": draw(range(1, 250), 600)}
    write_tables(data, client=clients[300], client_old=clients[250], visits=visits)

    found = set(links(discover(data)))

    assert "visits.client_id > client.client_id" in found
    assert not any("> client_old" in name for name in found)


@pytest.mark.parametrize("rows", [1, 4])
def test_a_key_is_whole_though_a_part_of_it_happens_to_be_unique(data, rows):
    lines = {"invoice_id": range(100, 100 + rows), "line_no": [1] * rows, "price": [2.5] * rows}

    assert_links(
        data,
        {"invoice_lines.invoice_id > invoices.invoice_id"},
        {"invoice_lines": ("invoice_id", "line_no")},
        invoices={"invoice_id": range(100, 140), "total": draw(range(900), 40)},
        invoice_lines=lines,
    )


@pytest.mark.parametrize(
    ("table", "column", "language", "rows"),
    [
        ("product_texts", "language_id", 1, 50),
        ("product_lang", "id_language", 3, 12),
        ("product_names", "locale", "en", 200),
    ],
)
def test_translations_into_one_language_are_keyed_by_it_too(data, table, column, language, rows):
    texts = {"product_id": range(1, rows + 1), column: [language] * rows}
    texts["title"] = [f"Thing {n}" for n in range(rows)]
    expected = {f"{table}.product_id > products.id"}
    expected |= set() if column == "locale" else {f"{table}.{column} > languages.id"}

    assert_links(
        data,
        expected,
        {table: ("product_id", column)},
        products={"id": range(1, rows + 1), "price": draw(range(90), rows)},
        languages={"id": range(1, 4), "name": ["Dutch", "Greek", "Irish"]},
        **{table: texts},
    )


def test_accepted_links_teach_a_convention(data, workspace):
    tables = {
        name: {"id": range(1, 31), "fk_tiers": draw([2, 3, 5], 30, seed)}
        for seed, name in enumerate(["quotes", "orders", "bills", "tickets"])
    }
    lists = {name: {"id": range(1, 41), "name": draw("ab", 40)} for name in ("firms", "shelves")}
    write_tables(data, **tables, **lists)
    assert not links(discover(data))
    for name in ("quotes", "orders"):
        workspace.curation().accept(
            workspace.curation().relationship(name, ["fk_tiers"], "firms", ["id"])
        )

    assert set(links(discover(data))) == {f"{name}.fk_tiers > firms.id" for name in tables}


@pytest.fixture
def empty(data):
    write_tables(data, customers={"id": range(1, 21), "town": draw("ab", 20)})
    columns = {"id": pa.int64(), "customer_id": pa.int64(), "quantity": pa.int64()}
    pq.write_table(pa.schema(columns).empty_table(), data / "refunds.parquet")
    return discover(data)


def test_an_empty_table_gets_an_unproved_key_and_link_from_its_names(empty):
    key, [(name, link)] = empty["refunds"].one(PrimaryKey), links(empty).items()

    assert (key.columns, key.proved) == (("id",), False)
    assert (name, link.inclusion) == ("refunds.customer_id > customers.id", None)


def test_an_empty_table_gets_no_key_where_no_other_shows_a_convention(data):
    write_tables(data, refunds={"id": pa.array([], pa.int64())}, sizes={"width": range(9)})

    assert discover(data)["refunds"].primary_key is None


def test_what_no_row_proves_becomes_no_constraint(empty, workspace):
    lines = workspace.export("sql").decode().splitlines()

    about_refunds = [line for line in lines if "refunds" in line]
    assert about_refunds
    assert all(line.startswith("--") for line in about_refunds)


def test_a_link_under_the_threshold_is_only_a_proposal(data, workspace):
    orders = {"id": range(1, 201), "customer_id": draw(range(1, 21), 200)}
    write_tables(data, customers={"id": range(1, 21)}, orders=orders)

    found = discover(data, settings=with_plugin("relationships", threshold=1))

    export = json.loads(workspace.export("json"))
    assert [link.orphans for link in found["orders"].proposed(Relationship)] == [0]
    assert (len(export["relationships"]), len(export["proposed_relationships"])) == (0, 1)


def test_amounts_and_long_texts_that_all_differ_are_no_keys(data):
    essays = [f"Number {n} has worked for many years in all sorts of trades." for n in range(20)]
    staff = {"id": range(1, 21), "sales_ytd": [n * 1000.25 for n in range(20)], "resume": essays}

    found = discover(write_tables(data, staff=staff))

    assert [key.columns for key in found["staff"].all(UniqueKey)] == [("id",)]


def test_columns_that_share_only_single_letters_are_not_similar(data):
    initials = [*"ABCDEFGHJKLMPRSTW", "Marie", "Lee"]
    write_tables(
        data, people={"middle_name": draw(initials, 300)}, moves={"kind": draw("PSW", 300)}
    )

    assert not discover(data, plugins=["similarity"])["people"].all(Similarity)
