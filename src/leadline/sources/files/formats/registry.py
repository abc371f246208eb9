"""Chooses a file's format: by its name and its first bytes. Each loads when needed."""

from importlib import import_module

from leadline.model.errors import DatasetError, MissingExtraError
from leadline.sources.documents.extract import is_document
from leadline.sources.files.file import File
from leadline.sources.files.options import FileOptions
from leadline.sources.files.programs import MissingProgramError
from leadline.sources.files.table import DocumentText, Found
from leadline.sources.signatures import identify

_FORMATS = {
    "delimited": ("delimited text", "csv tsv psv tab tbl"),
    "json": ("JSON", "json jsonl ndjson jsonlines geojson"),
    "xml": ("XML", "xml"),
    "yaml": ("YAML", "yaml yml"),
    "parquet": ("Parquet", "parquet parq pq"),
    "orc": ("ORC", "orc"),
    "avro": ("Avro", "avro"),
    "workbook": ("a workbook", "xlsx xlsm xlsb xls ods"),
    "sqlite": ("SQLite", ""),
    "dump": ("a SQL dump", "sql"),
    "arrow": ("Arrow", "arrow arrows feather"),
    "dbase": ("dBase", "dbf"),
    "access": ("Access", ""),
    "statistics": ("from SAS, SPSS or Stata", ""),
}
_BY_EXTENSION = {
    ext: name for name, (_, extensions) in _FORMATS.items() for ext in extensions.split()
}
_BY_SIGNATURE = {
    **{name: name for name in ("parquet", "orc", "avro", "sqlite", "arrow", "access")},
    **dict.fromkeys(("pg archive", "sql dump"), "dump"),
    **dict.fromkeys(("sas7bdat", "xport", "sav", "por", "dta"), "statistics"),
}
_IN_PLACE_OF_TEXT = _BY_SIGNATURE | {
    "zip": "workbook",
    "compound": "workbook",
    "html": "document",
    "xml": "document",
    "json": "json",
}
"""By signature. A failed download leaves a page or a message, and an export may be misnamed."""
_PERHAPS_DELIMITED = (
    *("", "txt", "text", "log", "dat", "data", "out", "asc", "del", "unl", "dsv"),
    *("prn", "fwf"),
)


def inspect(file: File, options: FileOptions) -> list[Found]:
    """The tables in a file and the text outside them, from its head or its footer."""
    if not (name := options.format or _BY_EXTENSION.get(file.extension)):
        file, name = _sniff(file)
    expected = name
    if not options.format and _BY_EXTENSION.get(file.extension) in ("delimited", "json", "dump"):
        with file.reading(_FORMATS[name][0]):
            file, name = _actual_format(file, expected)
    if name == "document":
        return [DocumentText(file)]
    if not file.size and name not in ("delimited", "json", "xml", "yaml", "dump"):
        raise DatasetError("The file is empty.")
    try:
        with file.reading(_FORMATS[name][0]):
            found: list[Found] = import_module(f"{__package__}.{name}").inspect(file, options)
    except (MissingExtraError, MissingProgramError) as error:
        return [DocumentText.unread(file, str(error))]
    except DatasetError:
        if name == expected:
            raise
        return [DocumentText(file)]
    return found


def is_known(file: File) -> bool:
    """Whether the name is that of a table or a document."""
    return file.extension in _BY_EXTENSION or is_document(file.name)


def is_named_as_table(extension: str) -> bool:
    return extension in _BY_EXTENSION


def may_be_table(extension: str) -> bool:
    return (
        extension in _PERHAPS_DELIMITED
        or not is_document(f".{extension}")
        or extension in _BY_EXTENSION
    )


def _actual_format(file: File, expected: str) -> tuple[File, str]:
    """A file that is named as text, and the format that its first bytes show."""
    start = file.first_bytes()
    file = file.with_detected_compression(start)
    if file.compression:
        start = file.head()[:256]
    if identify(start, ["git lfs pointer"]):
        raise DatasetError("The file is a pointer of Git LFS. Fetch it with `git lfs pull`.")
    signed = identify(start, _IN_PLACE_OF_TEXT)
    return file, _IN_PLACE_OF_TEXT[signed] if signed else expected


def _sniff(file: File) -> tuple[File, str]:
    """A file whose name tells nothing, and the format that its first bytes show."""
    from leadline.sources.files.formats.json_lines import starts_with_records

    may_be_text = file.extension in _PERHAPS_DELIMITED
    if not (may_be_table(file.extension) or file.extension == "tar"):
        return file, "document"
    try:
        with file.reading():
            unpacked = file
            if not file.compression:
                unpacked = file.with_detected_compression(file.first_bytes())
            head = unpacked.head()
    except DatasetError:
        return file, "document"
    if signed := identify(head, _BY_SIGNATURE):
        return unpacked, _BY_SIGNATURE[signed]
    if starts_with_records(head):
        return unpacked, "json"
    return (unpacked, "delimited") if may_be_text else (file, "document")
