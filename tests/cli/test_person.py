import io

import pytest

from tests.person import shop
from tests.support.files import run_sqlite


@pytest.mark.slow
def test_from_a_request_to_its_receipt(cli, tmp_path, home, monkeypatch):
    def person(*arguments, status=0):
        return cli("person", *arguments, status=status).out

    run_sqlite(database := tmp_path / "shop.db", shop.script())
    cli("load", database, "--to", "lake")

    monkeypatch.setattr("sys.stdin", io.StringIO(f"{shop.PHONE}\r\n\r\n"))
    assert "by order_id, from orders" in person("find", "--output", tmp_path / "her.html")
    assert "2 people match" in person("find", "maria garcia")
    person("erase", shop.EMAIL, "--lake", "lake", status=2)
    assert "DELETE FROM" in person("erase", shop.EMAIL, "--lake", "lake", "--dry-run")
    assert shop.traces(home / "lake")

    monkeypatch.setenv("LEADLINE_USER", "ana")
    printed = person("erase", shop.EMAIL, "--lake", "lake", "--yes", "--json")

    assert ("quillfeather" in printed.lower(), shop.traces(home)) == (False, set())
    id_, status = person("receipts", "--lake", "lake").splitlines()[1].split()[:2]
    receipt = person("receipts", id_, "--lake", "lake")
    assert status == "erased" and "no trace" in receipt and "by ana." in receipt


@pytest.mark.slow
def test_an_erasure_shows_its_tables_once(cli, tmp_path):
    run_sqlite(database := tmp_path / "shop.db", shop.script())
    cli("load", database, "--to", "lake", "--table", "customers")

    printed = cli("person", "erase", shop.EMAIL, "--lake", "lake", "--yes").out

    assert printed.count("In its history") == 1 and "as planned" in printed
