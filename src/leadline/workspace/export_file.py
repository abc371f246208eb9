"""Writes an export to a file, but never over the user's data, catalog or settings."""

import os
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path

from leadline.catalog.catalog import Catalog
from leadline.model.encoding import digest
from leadline.model.errors import CatalogError, SettingsError

_FILE_DATABASES = ("sqlite:///", "duckdb:///")


def write_export(path: Path, content: bytes, catalog: Catalog, config: Path) -> None:
    """The catalog remembers each export's hash, since a later scan takes it for data."""
    record = f"export {digest(str(path.resolve()))}"
    for what, own in (("the catalog", catalog.database.file), ("the settings file", config)):
        if own and _is_same(path, own):
            raise SettingsError(f"{path} is {what}. Export to another file.")
    source = path.is_file() and path.stat().st_size and _source_holding(path, catalog)
    if source and _hash_of(path) != catalog.recall(record):
        raise SettingsError(
            f"{path} is data of the source {source}. Export to another file, or delete it first."
        )
    path.write_bytes(content)
    with suppress(CatalogError):  # Who may only read the catalog may still export it.
        catalog.remember(record, sha256(content).hexdigest())


def _source_holding(path: Path, catalog: Catalog) -> str | None:
    """A scan follows links, so both the link's place and its target's count."""
    as_named = Path(os.path.normpath(path.absolute()))
    places = {path, *as_named.parents, *path.resolve().parents}
    for source in catalog.sources():
        scheme = next(filter(source.location.startswith, _FILE_DATABASES), "")
        root = Path(source.location.removeprefix(scheme))
        if root.is_absolute() and any(_is_same(place, root) for place in places):
            return source.name
    return None


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return one.resolve() == other.resolve()


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
