"""A zip file, unpacked within a document's budget."""

from functools import partial
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from leadline.model.errors import DatasetError
from leadline.sources.documents.limits import Budget
from leadline.sources.documents.pieces import ENCRYPTED, Inner

_OTHER_METHOD = "It is packed by a method other than Deflate."


class Package:
    def __init__(self, content: bytes, budget: Budget) -> None:
        self._archive = ZipFile(BytesIO(content))
        self.budget = budget
        self.members = [member for member in self._archive.infolist() if not member.is_dir()]
        self.names = dict.fromkeys(member.filename for member in self.members).keys()

    def read(self, member: str | ZipInfo) -> bytes:
        entry = self._archive.getinfo(member) if isinstance(member, str) else member
        require_readable(entry)
        self.budget.spend(entry.file_size)
        with self._archive.open(entry) as file:
            return file.read(entry.file_size + 1)

    def inner(self, place: str, member: str | ZipInfo, is_illustration: bool = False) -> Inner:
        name = member if isinstance(member, str) else member.filename
        return Inner(place, name, partial(self.read, member), is_illustration)


def require_readable(entry: ZipInfo) -> None:
    if entry.flag_bits & 1:
        raise DatasetError(ENCRYPTED)
    # Python bounds what Deflate unpacks at a time, but not what the other methods do.
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise DatasetError(_OTHER_METHOD)
