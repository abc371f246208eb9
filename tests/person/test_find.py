import io
import json

import openpyxl
import pytest

from leadline import PersonRequest, Relationship, SettingsError, SeveralPeopleError, Status, When
from leadline.model.findings import Stage
from tests.person import shop as the_shop
from tests.person.shop import EMAIL, HERS, mentions, rows, traces
from tests.support.databases import Database
from tests.support.files import configure, run_sqlite, write, write_csv
from tests.support.postgres import run_postgres

pytestmark = pytest.mark.slow
SPELLINGS = (f" {EMAIL.upper()} ", "020 7946 0958", "quillfeather,  ZOE")


def test_any_of_her_values_finds_all_that_is_hers_and_nothing_else(workspace, shop, home):
    for person in (*SPELLINGS, PersonRequest(dataset="customers", key=("120",))):
        found = workspace.people.find(person)

        assert (found.people, rows(found), mentions(found)) == (1, HERS, {"tickets": 3})
    assert {(each.dataset, each.columns, each.rows) for each in found.references} == {
        ("shop/customers", ("referred_by",), 1),
        ("shop/payments", ("order_id",), 1),
    }
    assert traces(home / ".leadline") == set()


@pytest.mark.parametrize("encoding", ["UTF8", "LATIN1"])
def test_postgresql_filters_the_same_rows(workspace, postgres, encoding):
    name = f"{postgres.rpartition('/')[2]}_{encoding.lower()}"
    run_postgres(
        postgres, f"create database {name} encoding {encoding} locale 'C' template template0"
    )
    postgres = f"{postgres.rpartition('/')[0]}/{name}"
    run_postgres(postgres, the_shop.script().replace("Ask Zoe Quill", "Ask ZOË Quíll"))

    workspace.scan(postgres)

    for person in SPELLINGS:
        found = workspace.people.find(person)
        assert (rows(found), mentions(found)) == (HERS, {"tickets": 3})


@pytest.mark.parametrize("kind", ["mariadb", "duckdb"])
def test_so_do_other_databases(workspace, request, tmp_path, kind):
    statements = the_shop.script().split(";")[1:-1]
    if kind == "duckdb":
        database = Database.at(f"duckdb:///{tmp_path}/shop.duckdb")
    else:
        database = request.getfixturevalue(kind)
    database.run(*statements)

    workspace.scan(database.url)

    for person in SPELLINGS[1:]:
        found = workspace.people.find(person)
        assert (rows(found), mentions(found)) == (HERS, {"tickets": 3})


def test_a_manager_takes_neither_her_staff_nor_their_customers(workspace, shop):
    found = workspace.people.find("olga@shop.example")

    assert rows(found) == {"employees": 1}
    counts = {each.dataset: each.rows for each in found.references}
    assert counts == {"shop/employees": 2, "shop/customers": 15, "shop/orders": 29}


def test_a_household_is_two_people_and_its_address_is_neithers(workspace, shop):
    run_sqlite(
        shop, "update customers set address_id = 320, phone = '02079460958' where customer_id = 101"
    )

    assert workspace.people.find("020 7946 0958").people == 2
    found = workspace.people.find(EMAIL)
    assert rows(found) == {name: n for name, n in HERS.items() if name != "addresses"}
    assert [match.is_chosen for match in found.matches] == [True, False]


def test_a_number_that_many_have_in_a_table_of_phones_joins_nobody(workspace, shop):
    run_sqlite(
        shop,
        "create table phones (customer_id int references customers, phone text);"
        "insert into phones select customer_id, '+44 161 496 0999' from customers",
    )

    assert rows(workspace.people.find(EMAIL)) == HERS | {"phones": 1}
    assert workspace.people.find("0161 496 0999").people == 43


def test_namesakes_are_told_apart_by_a_pick_or_a_second_value(workspace, shop):
    both = workspace.people.find("Maria Garcia")
    assert (both.people, both.datasets) == (2, ())
    with pytest.raises(SeveralPeopleError):
        workspace.people.export("Maria Garcia")

    picked = workspace.people.find(
        PersonRequest(values=("Maria Garcia",), pick=(both.matches[1].label,))
    )
    narrowed = workspace.people.find(["Maria Garcia", "maria.garcia42@example.org"])

    assert picked.matches[0].details["customer_id"] == "142"
    assert (picked.people, rows(picked)["orders"], rows(picked)) == (1, 2, rows(narrowed))


def test_a_match_says_which_dataset_each_of_its_details_is_from(workspace, tmp_path):
    script = f"""
        create table people (id int primary key, first_name text, last_name text);
        create table emails (person_id int references people (id), email text);
        insert into people values (1, 'Zoe', 'Quillfeather'), (2, 'Anna', 'Smith');
        insert into emails values (1, '{EMAIL}'), (2, 'anna@example.org')"""
    run_sqlite(tmp_path / "club.db", script)
    workspace.scan(tmp_path / "club.db")

    [match] = workspace.people.find(EMAIL).matches

    assert match.details == {"id": "1", "first_name": "Zoe", "last_name": "Quillfeather"}
    assert match.details_elsewhere == {"club/emails": {"email": EMAIL}}


def test_a_name_in_the_other_order_must_be_confirmed(workspace, shop):
    assert workspace.people.find("Quillfeather Zoe").matches[0].doubt
    with pytest.raises(SeveralPeopleError, match="another order"):
        workspace.people.export("Quillfeather Zoe")


def test_her_identifiers_lead_on_to_files_fields_and_documents(workspace, shop, data):
    write_csv(
        data / "calls.csv", phone=["(020) 7946 0958", *(f"020 7946 2{n:03}" for n in range(30))]
    )
    addresses = [EMAIL, *(f"s{n}@example.net" for n in range(30))]
    write_csv(
        data / "signups.csv", payload=[json.dumps({"email": a, "plan": "free"}) for a in addresses]
    )
    write(data / "letter.txt", f"Dear shop,\nwrite to {EMAIL}.\n")
    write(data / f"cv {EMAIL}.txt", "I would like to work for you, and can start in May.")
    workspace.scan(data)

    found = workspace.people.find("Zoe Quillfeather")

    assert rows(found) == HERS | {"calls": 1, "signups": 1}
    assert sorted(mentions(found).values()) == [1, 1, 3]
    assert EMAIL not in repr(found.datasets)


def test_a_row_that_lists_several_people_is_a_mention_and_leads_to_none(workspace, shop, data):
    others = [f"s{n}@example.net" for n in range(30)]
    guests = [
        json.dumps({"guests": [{"email": a}, {"email": others[0]}]}) for a in [EMAIL, *others]
    ]
    write_csv(data / "meetings.csv", details=guests)
    write_csv(data / "news.csv", email=others)
    workspace.scan(data)

    found = workspace.people.find(EMAIL)

    assert (rows(found), mentions(found)) == (HERS, {"tickets": 3, "meetings": 1})


def test_a_conditional_link_takes_only_the_rows_for_which_it_holds(workspace, shop):
    owners = [("Customer", 100 + n) for n in range(43)] + [
        ("Coupon", 120 + 50 * n) for n in range(40)
    ]
    values = ", ".join(f"({n}, '{kind}', {id_})" for n, (kind, id_) in enumerate(owners))
    run_sqlite(
        shop,
        "create table attachments (attachment_id int primary key, owner_type text, owner_id int);"
        f"insert into attachments values {values}",
    )
    when = When("owner_type", ("Customer",))
    ends = {
        "columns": ("owner_id",),
        "parent": "shop/customers",
        "parent_columns": ("customer_id",),
    }
    workspace.scan(shop)
    link = Relationship(
        dataset="shop/attachments",
        when=when,
        status=Status.DECLARED,
        plugin="test",
        stage=Stage.CONNECT,
        **ends,
    )
    with workspace.catalog.change("load").commit() as commit:
        commit.save_findings(link.dataset, [("test", Stage.CONNECT)], [link])

    found = workspace.people.find(EMAIL)

    [attached] = [each for each in found.datasets if each.name == "attachments"]
    assert (attached.rows, "where owner_type is Customer" in attached.reached[0]) == (1, True)


def test_a_table_that_came_after_the_scan_is_scanned_and_followed(workspace, shop):
    run_sqlite(shop, "create table visits as select order_id as visit_id, customer_id from orders")

    assert rows(workspace.people.find(EMAIL))["visits"] == 2


def test_what_cannot_be_read_is_listed(workspace, shop, data):
    write_csv(data / "list.csv", email=[EMAIL])
    workspace.scan(data)
    shop.unlink()

    found = workspace.people.find(EMAIL)

    unread = [gap.dataset for gap in found.not_searched if "could not be read" in gap.reason]
    assert (rows(found), unread) == ({"list": 1}, ["shop"])


def test_rules_overrule_what_a_link_means(workspace, shop):
    configure(
        rules=[
            {"dataset": "payments", "person": {"follow": ["order_id"], "ignore": ["customer_id"]}}
        ]
    )
    workspace.reload_settings()

    assert rows(workspace.people.find(EMAIL))["payments"] == 2


def test_her_file_has_her_rows_without_secrets_or_other_people(workspace, shop):
    run_sqlite(shop, "insert into tickets values (50, 120, '=1+1 <b>Tell bob@example.org</b>')")

    exported = json.loads(workspace.people.export(EMAIL, "json"))
    page = workspace.people.export(EMAIL, "html").decode()
    book = openpyxl.load_workbook(io.BytesIO(workspace.people.export(EMAIL)))

    tables = {each["name"]: each["rows"] for each in exported["datasets"]}
    assert {name: len(found) for name, found in tables.items()} == HERS | {"tickets": 1}
    [customer] = tables["customers"]
    assert (customer["email"], customer["last_name"]) == (EMAIL, "Quillfeather")
    assert customer["password"] == customer["emergency_phone"] == "[withheld]"
    assert "&lt;b&gt;Tell [withheld]" in page
    assert (book["tickets"]["C2"].data_type, book["tickets"]["C2"].value[:4]) == ("s", "=1+1")


def test_her_file_names_her_and_nobody_else_in_free_text(workspace, shop):
    note = "Helen Carter rang for Zoe Quillfeather about the Summer Sale."
    run_sqlite(shop, f"insert into tickets values (50, 120, '{note}')")

    exported = workspace.people.export(EMAIL, "html").decode()

    assert note.replace("Helen Carter", "[withheld]") in exported


def test_values_that_name_nobody_are_refused_without_being_quoted(workspace, shop):
    for values in ([], [" "], ["12"]):
        with pytest.raises(SettingsError) as raised:
            workspace.people.find(values)
        assert "12" not in str(raised.value)
