"""Workbooks in the formats that no library of the tests writes, from their specifications."""

import struct

from tests.sources.documents.reading import zipped


def ods(*rows):
    """A row is how often it repeats, and then its cells as XML."""
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(
        f'<table:table-row table:number-rows-repeated="{repeats}">{cells}</table:table-row>'
        for repeats, cells in rows
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="t">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": content})


def xlsb(cells, number_format="General"):
    """The cells are texts or numbers, by their row and column. The numbers have the format."""
    texts = list(dict.fromkeys(value for value in cells.values() if isinstance(value, str)))
    sheet = [_record(129), _record(148, bytes(16)), _record(145)]
    for (row, column), value in sorted(cells.items()):
        sheet.append(_record(0, struct.pack("<I13x", row)))
        if isinstance(value, str):
            sheet.append(_record(7, struct.pack("<III", column, 0, texts.index(value))))
        else:
            sheet.append(_record(5, struct.pack("<IId", column, 1, value)))
    styles = [
        _record(615, struct.pack("<I", 1)),
        _record(44, struct.pack("<H", 164) + _wide(number_format)),
        _record(617, struct.pack("<I", 2)),
        *(_record(47, struct.pack("<HH12x", 0, number)) for number in (0, 164)),
    ]
    strings = [_record(19, b"\0" + _wide(text)) for text in texts]
    book = [_record(156, bytes(8) + _wide("r1") + _wide("t")), _record(144), _record(132)]
    link = '<Relationships><Relationship Id="r1" Target="worksheets/sheet1.bin"/></Relationships>'
    parts = {
        "workbook": book,
        "styles": styles,
        "sharedStrings": [_record(159, struct.pack("<II", len(texts), len(texts))), *strings],
        "worksheets/sheet1": [*sheet, _record(146), _record(130)],
    }
    members = {f"xl/{name}.bin": b"".join(records) for name, records in parts.items()}
    root = link.replace("worksheets/sheet1", "xl/workbook").replace("Id=", f'Type="{_BOOK}" Id=')
    return zipped(members | {"xl/_rels/workbook.bin.rels": link, "_rels/.rels": root})


_BOOK = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"


def _record(kind, body=b""):
    return _varint(kind) + _varint(len(body)) + body


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number >> 7)


def _wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")
