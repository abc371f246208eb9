"""The `files` section of the baseline and of rules."""

import codecs
import re
from collections.abc import Iterable
from typing import Literal

from pydantic import Field, field_validator

from leadline.model.options import Options
from leadline.sources.documents.ocr import Ocr
from leadline.sources.encodings import TextEncoding

FormatName = Literal[
    "delimited",
    "json",
    "xml",
    "yaml",
    "parquet",
    "orc",
    "avro",
    "workbook",
    "sqlite",
    "dump",
    "arrow",
    "dbase",
    "access",
    "statistics",
    "document",
]


class FileOptions(Options):
    """How files are read and grouped. What is not set is detected."""

    format: FormatName | None = None
    """What the file is, whatever its name says."""
    encoding: str | None = None
    """The encoding of text, such as `cp1250`."""
    delimiter: str | None = Field(None, pattern=r"^[\t -~]{1,4}$")
    """The character between fields, or up to four signs such as `~|~`."""
    quote: str = Field('"', pattern=r"^[!-~]?$")
    """The character around fields, or an empty text for none."""
    backslash_escapes: bool | None = None
    """Whether a quote inside quotes has a backslash before it, and is not doubled."""
    skip_rows: int | None = Field(None, ge=0)
    """How many rows lie above the table, empty ones included."""
    header: bool | None = None
    """Whether the table's first row names its columns."""
    row_names: bool | None = None
    """Whether a header that is one name short lacks the first, as R writes it, or the last."""
    decimal_mark: Literal[".", ","] | None = None
    """The decimal mark of numbers that could have either, such as 1,234."""
    day_first: bool | None = None
    """Whether dates that could be either, such as 02/01/2014, have the day first."""
    records: str | None = None
    """The dotted path of the records in a JSON or XML file, or an empty text for the whole."""
    collections: Literal["auto", "off", "force"] = "auto"
    """Whether files of one shape are grouped. `force` makes one dataset of a rule's folder."""
    min_members: int = Field(3, ge=1)
    """The fewest files that make a collection."""
    ocr: bool = True
    """Whether pictures and scanned pages are read, where the `tesseract` program is installed."""
    ocr_languages: tuple[str, ...] = ()
    """Their languages in Tesseract's codes, such as `deu`. By default, up to three installed."""
    ocr_seconds: float = Field(60, gt=0)
    """How long the reading of one page may take."""

    def text_encoding(self, blocks: Iterable[bytes]) -> TextEncoding | None:
        """As set, or else as the blocks show. None where they are not text."""
        return TextEncoding(self.encoding) if self.encoding else TextEncoding.detect(blocks)

    @property
    def picture_reader(self) -> Ocr | None:
        return Ocr(self.ocr_languages, self.ocr_seconds) if self.ocr else None

    @field_validator("delimiter", mode="before")
    @classmethod
    def _few_signs(cls, given: object) -> object:
        if isinstance(given, str) and not re.fullmatch(r".|\W{2,4}", given):
            raise ValueError('it should be 1 to 4 signs; write a tab as "\\t", in double quotes')
        return given

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "".encode(name or "ascii")  # Refuses codecs such as `hex`, which are not for text.
            return name and codecs.lookup(name).name
        except LookupError:
            raise ValueError("there is no encoding of that name") from None
