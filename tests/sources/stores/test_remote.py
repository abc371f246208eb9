"""Addresses, failures, links, and how often a server is asked."""

import os
import random
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from leadline.model.errors import DatasetError, MissingExtraError, SettingsError, SourceError
from leadline.sources.base import Address
from leadline.sources.stores import blocks
from leadline.sources.stores.base import Unlisted
from leadline.sources.stores.blocks import BLOCK_BYTES
from leadline.sources.stores.registry import open_store
from tests.sources.stores import servers
from tests.support.files import bytes_under, configure, write

pytestmark = pytest.mark.slow  # Each store is a server.

BIG = random.Random(0).randbytes(5_000_000)


def on(*stores):
    return pytest.mark.parametrize("remote", stores, indirect=True)


@pytest.mark.parametrize(
    ("url", "location"),
    [
        ("S3A://key:hunter2@bucket//a/b/", "s3://bucket/a/b"),
        (
            "s3://bucket?endpoint_url=http://127.0.0.1:9",
            "s3://bucket?endpoint_url=http://127.0.0.1:9",
        ),
        ("abfss://box@acme.dfs.core.windows.net/a", "az://box/a?account_name=acme"),
        ("gcs://bucket/what? #1", "gs://bucket/what? #1"),
        ("ssh://ann:hunter2@Host.invalid:22/a", "sftp://ann@host.invalid/a"),
        ("smb://CORP%5Cann:hunter2@[::1]:1445/share", "smb://CORP%5Cann@[::1]:1445/share"),
        ("onedrive://ann@example.invalid/a b", "onedrive://ann@example.invalid/a b"),
    ],
)
def test_a_location_is_canonical_and_has_no_secret(url, location):
    store = open_store(Address(url, options={"token": "hunter2"}))
    assert store.location == open_store(Address(location)).location == location
    assert "hunter2" not in repr(vars(store))


@pytest.mark.parametrize(
    "url",
    [
        "az://box/a?sv=1&sig=hunter2",
        "sftp://ann:hunter2/x@host/a",
        "sftp://a:hunter2#@h",
        "s3://",
        "adl://a",
    ],
)
def test_a_bad_address_is_refused_without_repeating_it(url):
    with pytest.raises(SettingsError) as refusal:
        open_store(Address(url))
    assert "hunter2" not in str(refusal.value)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "leadline.sources.stores.smb", raising=False)
    monkeypatch.setitem(sys.modules, "smbclient", None)
    with pytest.raises(MissingExtraError, match=r"\[smb]"):
        open_store(Address("smb://127.0.0.1/share")).is_file()


@on("gcs", "webhdfs", "onedrive", "smb")
def test_a_wrong_secret_is_told_but_not_shown(remote, monkeypatch):
    monkeypatch.setenv("SECRET", secret := "wrong-" + "secret")
    with pytest.raises(SourceError, match="access is denied") as failure:
        list(remote.store().walk())
    assert secret not in "".join(traceback.format_exception(failure.value))


@on("data_lake")
def test_an_azure_key_is_checked_and_belongs_to_the_account(remote, azure, monkeypatch):
    remote.url, own = remote.url.replace("@leadline", "@other"), remote.url
    with pytest.raises(SettingsError, match="another account"):
        remote.store().is_file()
    remote.url = own
    monkeypatch.setenv("CONNECTION", azure.connection_string.replace("Key=Y", "Key=Z"))
    with pytest.raises(SourceError, match="access is denied"):
        remote.store().is_file()


@on("sftp")
def test_an_unknown_host_key_is_refused(remote, sshd, tmp_path, monkeypatch):
    other = write(tmp_path / "hosts", f"[127.0.0.1]:{sshd[0]} {servers.make_key(tmp_path / 'key')}")
    with pytest.raises(SourceError, match="host key"):
        remote.store(known_hosts=str(other)).is_file()
    with pytest.raises(SettingsError, match="always checked"):
        remote.store(known_hosts=None).is_file()
    monkeypatch.setenv("HOME", str(tmp_path))
    remote.options = dict(remote.options)
    known = remote.options.pop("known_hosts")
    with pytest.raises(SourceError, match="host key"):
        remote.store().is_file()
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/known_hosts").symlink_to(known)
    assert not remote.store().is_file()


@on("disk", "sftp")
def test_links_are_followed_without_looping(remote, data, tmp_path):
    remote.put("real/a", b"a")
    write(tmp_path / "outside/b", b"b")
    links = {"alias": "real", "real/loop": "..", "up": "..", "out": "../outside", "file": "real/a"}
    for name, target in (links | {"broken": "nowhere"}).items():
        (data / name).symlink_to(target)
    found = {file.path: isinstance(file, Unlisted) for file in remote.store().walk()}
    assert found == {"real/a": False, "out/b": False, "file": False, "broken": True}


@on("smb")
def test_a_loop_on_a_share(remote):
    remote.put("real/a", b"a")
    (remote.server / "real/loop").symlink_to("..")
    assert [file.path for file in remote.store().walk()] == ["real/a"]


@on("gcs", "webhdfs", "onedrive")
def test_a_forbidden_folder_is_reported(remote):
    remote.put("hr/a", b"a")
    remote.put("open/a", b"a")
    remote.server.forbidden.add("hr")
    closed, file = remote.store().walk()
    assert (closed.path, file.path) == ("hr", "open/a")
    assert "access is denied" in closed.reason


def test_a_forbidden_local_folder_is_reported(data, monkeypatch):
    def scandir(folder, allowed=os.scandir):
        if folder.name == "hr":
            raise PermissionError(13, "Permission denied")
        return allowed(folder)

    write(data / "hr/a", b"a")
    os.mkfifo(data / "pipe")
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        found = list(open_store(Address(data.as_uri())).walk())
    assert found == [Unlisted("hr", "The folder cannot be listed: Permission denied.")]


@on("s3", "azure", "gcs")
def test_folder_markers_and_doubled_slashes(remote):
    for path in ("a/", "a/b", "c//d"):
        remote.put(path, b"" if path == "a/" else b"x")
    found = list(remote.store().walk())
    assert [file.path for file in found if file.path.startswith("a")] == ["a/b"]
    assert [file.path for file in found if isinstance(file, Unlisted)] == ["c"]


@on("s3")
def test_more_objects_than_a_page(remote):
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(remote.put, map(str, range(1005)), [b""] * 1005))
    assert len(list(remote.store().walk())) == 1005


@on("sharepoint")
def test_a_site_is_a_folder_of_libraries(remote):
    remote.put("a", b"a")
    remote.url = remote.url.removesuffix("/Shared Documents")
    remote.server.busy = 2
    assert [file.path for file in remote.store().walk()] == ["Shared Documents/a"]
    with pytest.raises(SettingsError, match="Did you mean 'token'"):
        remote.store(tokn="x").is_file()


def fetched(remote):
    return sum(remote.server.sent)


@on("gcs", "webhdfs", "onedrive")
def test_a_head_and_a_footer_come_by_range(remote):
    remote.put("big", BIG)
    with remote.store().open("big") as file:
        assert file.read(100) == BIG[:100]
        file.seek(-8, os.SEEK_END)
        assert file.read() == BIG[-8:]
    assert fetched(remote) <= 2 * BLOCK_BYTES


@on("onedrive", "sharepoint")
@pytest.mark.parametrize("error", [-900, 900])
@pytest.mark.parametrize("content", [b"", b"small", BIG], ids=len)
def test_a_file_is_read_whole_whatever_size_is_listed(remote, error, content):
    remote.put("in/file", content)
    remote.server.size_error = error
    store = remote.store()

    assert [file.size for file in store.walk()] == [len(content)]
    for each in (store, remote.store()):
        with each.open("in/file") as file:
            assert file.read() == content


@on("webhdfs")
def test_each_byte_is_fetched_once_and_never_lies_on_disk_in_clear(remote, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setattr(blocks, "MEMORY_BYTES", 1 << 20)
    remote.put("big", content := b"jane@example.org," * 300_000)
    store = remote.store()

    def whole(step):
        with store.open("big") as file:
            return b"".join(iter(lambda: file.read(step), b""))

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(whole, [1000, 70_000, 1 << 20, -1, 5000])) == {content}
    assert fetched(remote) == len(content)
    spilled = bytes_under(temporary)
    assert len(spilled) > 3_000_000
    assert b"jane@" not in spilled
    store.close()
    assert not list(temporary.iterdir())


@on("webhdfs")
def test_past_both_budgets_blocks_are_fetched_again(remote, monkeypatch):
    monkeypatch.setattr(blocks, "MEMORY_BYTES", BLOCK_BYTES)
    monkeypatch.setattr(blocks, "DISK_BYTES", BLOCK_BYTES)
    remote.put("big", BIG)
    with remote.store().open("big") as file:
        assert file.read() == BIG
    assert fetched(remote) > len(BIG)


@on("webhdfs")
def test_a_file_that_changes_while_it_is_read(remote):
    remote.put("big", BIG)
    with remote.store().open("big") as file:
        file.read(10)
        remote.put("big", BIG[::-1])
        with pytest.raises(DatasetError, match="changed while it was read"):
            file.read()


@on("webhdfs")
def test_a_small_file_that_grew_since_it_was_listed(remote):
    remote.put("log", b"one")
    with remote.store().open("log") as file:
        remote.put("log", b"one two")
        with pytest.raises(DatasetError, match="changed while it was read"):
            file.read()


@on("webhdfs")
def test_a_scan_fetches_a_file_once(remote, cli):
    remote.put("t.csv", content := b"id,n\n" + b"".join(b"%d,7\n" % n for n in range(100_000)))
    configure(sources={"far": {"url": remote.url, "options": remote.options}})
    cli("scan", "far")
    assert fetched(remote) == len(content)
