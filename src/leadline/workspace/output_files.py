"""Writes the files that the owner asks for, but never over their data, catalog or settings."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path

from leadline.catalog.catalog import Catalog
from leadline.model.encoding import digest
from leadline.model.errors import CatalogError, NoCatalogError, SettingsError
from leadline.workspace.policy import AccessPolicy
from leadline.workspace.resources import PathLike, Resources

_FILE_DATABASES = ("sqlite:///", "duckdb:///")


def saved(policy: AccessPolicy, output: PathLike | None, render: Callable[[], bytes]) -> bytes:
    """What `render` gives, which is also written to `output`. A user is refused before it runs."""
    if output is None:
        return render()
    policy.require_owner()
    content = render()
    with writing(Path(output), policy.resources):
        Path(output).write_bytes(content)
    return content


@contextmanager
def writing(path: Path, resources: Resources) -> Iterator[None]:
    """Lets its block write the file, or refuses.

    The catalog remembers the hash of each file written, since a later scan takes it for data.
    """
    _refuse_same(path, resources.config, "the settings file")
    try:
        catalog = resources.catalog
    except NoCatalogError:  # A lake can be queried without one.
        catalog = None
    if catalog is None:
        yield
        return
    _refuse_same(path, catalog.database.file, "the catalog")
    record = f"export {digest(str(path.resolve()))}"
    source = path.is_file() and path.stat().st_size and _source_holding(path, catalog)
    if source and _hash_of(path) != catalog.recall(record):
        raise SettingsError(
            f"{path} is data of the source {source}. Export to another file, or delete it first."
        )
    yield
    if path.is_file():
        with suppress(CatalogError):  # Who may only read the catalog may still export it.
            catalog.remember(record, _hash_of(path))


def _refuse_same(path: Path, own: Path | None, what: str) -> None:
    if own and _is_same(path, own):
        raise SettingsError(f"{path} is {what}. Export to another file.")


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
