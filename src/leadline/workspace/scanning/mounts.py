"""Tells a folder whose files were deleted from the empty one that an unmounted share leaves."""

from pathlib import Path

from leadline.model.encoding import digest
from leadline.model.errors import SourceError
from leadline.workspace.sessions.session import Session


def require_mounted(session: Session, name: str) -> None:
    """Deleting files leaves a folder its device and inode. Unmounting uncovers another folder."""
    source, catalog = session.sources.get(name), session.catalog
    folder = Path(source.location)
    if not (source.is_local and folder.is_dir()):
        return
    status, key = folder.stat(), f"folder {digest(source.location)}"
    identity = f"{status.st_dev}:{status.st_ino}"
    if catalog.recall(key) == identity:
        return
    if not any(folder.iterdir()) and catalog.reports(kinds=(), source=name):
        raise SourceError(
            f"{folder} is empty, and is not the folder that was scanned before. Mount it again "
            f"or, if its files are gone for good, run `leadline sources purge {name}`."
        )
    catalog.remember(key, identity)
