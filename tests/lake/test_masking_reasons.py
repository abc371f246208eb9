"""`--mask` leaves text in the clear only for a reason, whatever the detector has missed."""

import json

import pyarrow as pa
import pytest

from tests.lake.test_masking import everything_in
from tests.support.files import configure, write_csv

pytestmark = pytest.mark.slow

ROWS = range(60)
STRANGERS = ["Olumide Adeyemi", "Thandiwe Mkhize", "Ngozi Okafor", "Sipho Dlamini"]


def cycle(values):
    return [values[n % len(values)] for n in ROWS]


def loaded(pair, **options):
    [result] = pair.call("load", pair.source, mask=True, **options)
    assert not result.error
    return result


def test_the_plan_gives_each_reason_and_keep_overrides(files, data):
    write_csv(
        data / "customers.csv",
        id=ROWS,
        status=cycle(["active", "closed"]),
        xq=cycle(STRANGERS),
        remark=[f"asked for {n} more boxes of paper before the end of the month" for n in ROWS],
        zq=cycle(["qzjxvk", "wvqpzx"]),
    )
    configure(baseline={"load": {"columns": {"zq": "keep"}}})

    result = loaded(files)

    assert set(result.masked) == {"xq", "remark"}
    assert "In the clear as options: status." in result.reasons
    assert "In the clear by the `keep` setting: zq." in result.reasons
    assert (
        "Masked as free text in a table that holds or refers to people: remark." in result.reasons
    )


def test_a_note_stays_readable_only_as_a_few_marks_that_many_rows_share(files, data):
    marks = ["x", "ok", "?", "done"] * 30
    phrases = ["has debts", "recently divorced", "off sick"] * 40
    write_csv(data / "customers.csv", note=marks, remark=[*marks[1:], "off sick"], comment=phrases)

    assert set(loaded(files).masked) == {"remark", "comment"}


@pytest.mark.parametrize("staff", ["baker", "tom", "Helen", "olumide"])
def test_a_name_among_marks_makes_them_free_text(files, data, staff):
    write_csv(data / "customers.csv", note=["x", "ok", "?", "y", "n", "done", "n/k", staff] * 30)

    assert loaded(files).masked == ("note",)


def test_a_record_stays_deleted_by_a_column_in_which_only_some_values_are_masked(files, data):
    write_csv(data / "racks.csv", shelf=[*(f"A{n}" for n in [*ROWS, *ROWS]), "zewdu tuhiwai"])
    before = loaded(files)
    assert "In the clear but for the values that may name someone: shelf." in before.reasons

    assert files.call("delete", "racks", pa.table({"shelf": ["A17"]}), ["shelf"]) == 2

    assert loaded(files).rows == before.rows - 2


def test_the_odd_value_that_may_name_someone_is_masked_and_the_rest_stay(files, data):
    odd = {
        "status": (["active", "closed"], "Tadesse Gebremariam"),
        "country": (["France", "Japan", "Brazil", "Italy"], "Tadesse Brown"),
        "shelf": ([f"A{n}" for n in ROWS], "zewdu tuhiwai"),
        "name": ([f"Chain Lock {n}" for n in range(5000)], "Sipho Dlamini"),
        "description": (
            [f"A lock that keeps {n} bicycles safe at night" for n in ROWS],
            "A lock for Zewdu Tuhiwai",
        ),
        "url": ([f"https://example.org/help/{n}" for n in range(2000)], "https://jd@example.org/"),
    }
    columns = {c: [*(usual * 5000)[:5000], one] for c, (usual, one) in odd.items()}
    write_csv(data / "products.csv", id=range(5001), **columns)

    result = loaded(files)

    *others, last = files.query(f"select {', '.join(odd)} from products order by id")
    assert others == list(zip(*columns.values(), strict=True))[:-1]
    assert {len(mask) for mask in last} == {32}
    assert f"In the clear but for the values that may name someone: {', '.join(odd)}." in (
        result.reasons
    )


def test_a_lone_strange_word_counts_only_in_a_table_that_has_to_do_with_people(files, data):
    states = [*cycle(["active", "closed", "new", "paused"]), "Tuhiwai"]
    write_csv(data / "customers.csv", status=states)
    write_csv(data / "bins.csv", stage=states)

    results = files.call("load", files.source, mask=True)

    assert sorted(each.masked for each in results) == [(), ("status",)]


def test_towns_and_brands_stay_where_the_column_is_of_such_names(files, data):
    towns = cycle(["Ystradgynlais", "Llanfair Caereinion", "Leeds", "Machynlleth"])
    brands = cycle(["Garmin Fenix", "Chain Lock", "Shimano Deore", "Water Bottle"])
    write_csv(data / "products.csv", name=brands, city=towns)

    assert loaded(files).masked == ()


def test_among_people_a_town_may_be_called_like_one_and_a_firm_may_not(files, data):
    towns = cycle(["Ystradgynlais", "Llanfair Caereinion", "Machynlleth", "Abertawe"])
    firms = [f"{word} Tools {n}" for n, word in enumerate(cycle(["Quick", "Strong"]))]
    write_csv(data / "customers.csv", city=[*towns, "Ann Arbor"], company=[*firms, "Helen Carter"])

    assert loaded(files).masked == ("company",)


def test_a_key_with_such_a_value_is_masked_at_both_ends_of_its_join(sqlite):
    codes = [*(f"BIN-{n:05}" for n in ROWS), "Tadesse Gebremariam"]
    sqlite.run(f"""
        create table bins (bin_code text primary key);
        create table moves (id integer primary key, bin_code text references bins (bin_code));
        insert into bins values {", ".join(f"('{code}')" for code in codes)};
        insert into moves (bin_code) select bin_code from bins limit 9""")

    sqlite.call("load", sqlite.source, mask=True)

    assert sqlite.query("select count(*) from moves join bins using (bin_code)") == [(9,)]
    assert "Tadesse" not in everything_in(sqlite.lake)


def test_such_a_value_that_comes_later_is_masked_once_and_verifies(sqlite):
    rows = ", ".join(f"({n}, 'open {n}', '2024-01-01')" for n in ROWS)
    sqlite.run(f"""
        create table bins (id integer primary key, state text, updated_at timestamp);
        insert into bins values {rows}""")
    for id_, name in enumerate(["closed", *STRANGERS[:2]]):
        sqlite.run(f"update bins set state = '{name}', updated_at = '2025-01-01' where id = {id_}")
        loaded(sqlite, mode="incremental", history=True)

    assert sqlite.query("select count(*) from bins where length(state) = 32") == [(2,)]
    assert not any(name in everything_in(sqlite.lake) for name in STRANGERS)
    assert all(each.equal for each in sqlite.call("verify"))


def test_numbers_and_codes_that_single_a_person_out_are_masked(files, data):
    singling = {
        "nr2": [137931054 + n * 13_370_111 for n in ROWS],
        "born": [19500101 + 10_000 * (n % 40) + n % 27 for n in ROWS],
        "position": [f"51.{39048 + n * 71},0.{30678 + n * 53}" for n in ROWS],
        "plate": [f"AB{10 + n} CDE" for n in ROWS],
        "folder": [f"/home/qzjxvk/report{n}.txt" for n in ROWS],
    }
    write_csv(data / "customers.csv", id=ROWS, xq=cycle(["FFFFFF", "b9fecd"]), **singling)

    assert set(loaded(files).masked) == set(singling)


def test_coordinates_are_masked_where_a_row_refers_to_a_person(files, data):
    places = {"lat": [51.3904 + n / 97 for n in ROWS], "lon": [0.3067 + n / 89 for n in ROWS]}
    write_csv(data / "pings.csv", customer_id=cycle([1, 2, 3]), **places)

    assert set(loaded(files).masked) == set(places)


def test_things_keep_their_names_and_descriptions(files, data):
    write_csv(
        data / "products.csv",
        name=[f"Chain Lock {n}" for n in ROWS],
        description=[f"A strong lock that keeps {n} bicycles safe at night" for n in ROWS],
    )

    assert loaded(files).masked == ()


def test_a_table_is_masked_alone_as_among_the_others(files, data, workspace):
    ids = [str(536900000 + n * 7919) for n in ROWS]
    write_csv(data / "accounts.csv", ssn=ids)
    write_csv(data / "claims.csv", holder=[*ids, *ids], size=[1, 2] * 60)
    write_csv(data / "bins.csv", serial=[str(711000000 + n * 13) for n in ROWS])

    assert loaded(files, tables=["claims"]).masked == ("holder",)
    assert "data/bins.csv" not in {report.id for report in workspace.datasets()}


def test_a_mask_follows_a_composite_key_to_a_table_that_is_loaded_alone(sqlite):
    keys = [f"{n % 3}, '{536900000 + n // 3 * 7919}'" for n in ROWS]
    claims = ", ".join(f"({n}, {key})" for n, key in enumerate(keys * 2))
    sqlite.run(f"""
        create table accounts (branch integer, ssn text, primary key (branch, ssn));
        create table claims (id integer primary key, branch integer, holder text,
            foreign key (branch, holder) references accounts (branch, ssn));
        insert into accounts values ({"), (".join(keys)});
        insert into claims values {claims}""")

    assert loaded(sqlite, tables=["claims"]).masked == ("holder",)


def test_a_mask_follows_a_composite_key_that_nobody_declared(files, data):
    jobs = [(f"J{n // 4}X", n % 4 + 1) for n in ROWS]
    codes, grades = zip(*jobs, strict=True)
    write_csv(data / "job.csv", job_code=codes, job_grade=grades, title=cycle(["clerk", "cook"]))
    write_csv(data / "post.csv", id=range(120), job_code=codes * 2, job_grade=grades * 2)
    configure(rules=[{"dataset": "job", "load": {"columns": {"job_code": "hash"}}}])

    assert loaded(files, tables=["post"]).masked == ("job_code",)


def test_starting_to_mask_searches_the_history(sqlite):
    rows = ", ".join(f"({n}, 'fine', '2024-01-01')" for n in range(2500))
    sqlite.run(f"""
        create table bins (id integer primary key, state text, updated_at timestamp);
        insert into bins values {rows}, (9000, 'write to eve@example.org', '2024-01-01')""")
    sqlite.load("bins", mode="incremental", history=True)
    sqlite.run("update bins set state = 'fine'")

    loaded(sqlite, mode="incremental")

    assert "eve@" not in everything_in(sqlite.lake)


@pytest.fixture
def settings(sqlite):
    def extra(n):
        return json.dumps({"email": f"p{n}@example.org", "plan": "gold", "seen": "blue"})

    rows = ", ".join(f"({n}, '{extra(n)}', 'p{n}@example.org', '2024-01-01')" for n in ROWS)
    return sqlite.run(f"""
        create table t (id integer primary key, extra text, email text, updated_at timestamp);
        insert into t values {rows}""")


def test_only_the_sensitive_fields_of_json_are_masked(settings):
    result = loaded(settings)

    [(extra, email)] = settings.query("select extra, email from t where id = 1")
    assert (
        json.loads(extra) == {"email": email, "plan": "gold", "seen": "blue"} and "@" not in email
    )
    assert "In the clear as harmless fields of extra: plan, seen." in result.reasons


def test_a_field_that_turns_sensitive_is_masked_in_the_history_and_no_other_twice(settings):
    loaded(settings, mode="incremental", history=True)
    settings.run("""update t set extra = json_set(extra, '$.seen', email, '$.new', 'Sipho')
        where id < 40""")

    loaded(settings, mode="incremental")

    everything = everything_in(settings.lake)
    assert not any(text in everything for text in ("blue", "@example", "Sipho"))
    for extra, email in settings.query("select extra, email from t_history"):
        assert (json.loads(extra)["email"], json.loads(extra)["plan"]) == (email, "gold")


def test_hash_masks_a_column_of_fields_whole(settings):
    configure(baseline={"load": {"columns": {"extra": "hash"}}})

    loaded(settings)

    assert "gold" not in everything_in(settings.lake)


def test_attributes_are_masked_one_by_one(files, data):
    own = [
        (n, *pair)
        for n in ROWS
        for pair in (("email", f"p{n}@example.org"), ("xq", STRANGERS[n % 4]), ("theme", "dark"))
    ]
    users, keys, values = zip(*own, strict=True)
    write_csv(data / "usermeta.csv", user_id=users, meta_key=keys, meta_value=values)

    loaded(files)

    clear = "select distinct meta_key, meta_value from usermeta where length(meta_value) != 32"
    assert files.query(clear) == [("theme", "dark")]
