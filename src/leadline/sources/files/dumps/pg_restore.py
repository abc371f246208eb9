"""The script of a dump in one of pg_dump's archive formats: custom, tar or directory.

With `--file`, pg_restore prints a script and connects to nothing.
"""

from collections.abc import Iterator
from contextlib import closing

from leadline.model.errors import DatasetError
from leadline.secrets.scratch import ScratchFolder
from leadline.sources import limits
from leadline.sources.files.file import File
from leadline.sources.files.programs import Program
from leadline.sources.signatures import identify

PG_RESTORE = Program(
    "pg_restore",
    "apt install postgresql-client, or brew install libpq",
    "pg_restore cannot read all of it. It is cut short or damaged, or needs a newer pg_restore.",
)


def restored(file: File) -> Iterator[bytes]:
    if file.name == "toc.dat":
        blocks = _of_directory(file)
    else:
        kind = "--format=tar" if identify(file.head(), ["tar"]) else "--format=custom"
        blocks = PG_RESTORE.output("--file=-", kind, given=file.blocks())
    return limits.unpacked(file.stored_size).capped(blocks)


def _of_directory(toc: File) -> Iterator[bytes]:
    """pg_restore needs a folder on disk, but this one may lie in an archive or a remote store.

    So it gets the table of contents, and a placeholder for each file of rows. It prints the
    placeholders where those rows belong. No script holds a zero byte, so that marks them.
    """
    script, failure = bytearray(), None
    with closing(ScratchFolder()) as scratch:
        (scratch.path / toc.name).write_bytes(toc.content())
        for number, file in enumerate(toc.companions):
            content = file.content() if file.extension == "toc" else b"\0%d\0" % number
            (scratch.path / file.unpacked_name).write_bytes(content)
        try:
            for block in PG_RESTORE.output("--file=-", "--format=directory", str(scratch.path)):
                script += block
        except DatasetError as error:  # The tables before a missing file can still be read.
            failure = error
    for place, piece in enumerate(bytes(script).split(b"\0")):
        yield from toc.companions[int(piece)].blocks() if place % 2 else [piece]
    if failure:
        raise failure
