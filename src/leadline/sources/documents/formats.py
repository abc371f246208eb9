"""Chooses the reader for a file: by its first bytes, else by its name. Each loads when needed."""

import re
from importlib import import_module

from leadline.sources.documents.pieces import Reader

_BY_SIGNATURE = {
    rb"PK\x03\x04|PK\x05\x06": "zips.read",
    rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": "compound.read",
    rb"\x1f\x8b\x08": "archives.read_gzip",
    rb"BZh\d1AY&SY": "archives.read_bzip2",
    rb"\xfd7zXZ\0": "archives.read_xz",
    rb"\x28\xb5\x2f\xfd": "archives.read_zstd",
    rb".{257}ustar[\0 ][0 ]": "archives.read_tar",
    rb"\s*%PDF-": "pdf.read",
    rb"\{\\rtf": "rtf.read",
    rb"ITSF[\x02\x03]\0": "chm.read",
    rb"bplist00": "plist.read",
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\0|MM\0\*|BM.{13}\0\0\0|RIFF....WEBP": "pictures.read",
    rb"\x01\0\0\0.{36} EMF": "metafiles.read_emf",
    rb"\xd7\xcd\xc6\x9a|[\x01\x02]\0\x09\0\0\x03": "metafiles.read_wmf",
    rb"\0...(ftyp|moov|mdat|wide)": "mp4.read",
    rb"ID3[\x02\x03\x04]": "mp3.read",
    rb"PAR1\x15": "tables.read_parquet",
    rb"Obj\x01": "tables.read_avro",
    rb"SQLite format 3\0": "tables.read_sqlite",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|(head|meta|table)[\s>])": "html.read",
    rb"(\xef\xbb\xbf)?<\?xml.{,500}(<\?mso-application|:office:spreadsheet)": "markup.read_xml",
    rb"(?i)MIME-Version:|Received: from |Return-Path:|Delivered-To:": "mail.read",
}
_BY_NAME = {
    "html.read": "html htm xhtml",
    "mail.read": "eml mime mht mhtml",
    "mail.read_emlx": "emlx",
    "mail.read_mbox": "mbox",
    "mp3.read": "mp3",
    "pdf.read": "pdf",
    # A .key file that is no Keynote archive is most likely a private key.
    "plain.read": "txt text md rst log pem key",
    # These formats all have a signature, so a file that is known by its name alone is not one.
    "plain.read_misnamed": """
        doc dot docx docm dotx dotm rtf ppt pps pot pptx pptm ppsx potx xls xlt xlsx xlsm xltx
        odt ott odm oth ods ots odp otp odg otg odf pages numbers ibooks epub ipa msg chm
        zip tar gz tgz bz2 xz zst emz emf wmz wmf mp4 m4a mov jpg jpeg bmp png gif tif tiff webp
    """,
}
_DATA_BY_NAME = {"markup.read_xml": "xml svg plist apxl opf ncx", "tables.read_orc": "orc"}
"""By themselves these are not documents, but inside one they are searched."""


def _by_extension(readers: dict[str, str]) -> dict[str, str]:
    return {name: reader for reader, names in readers.items() for name in names.split()}


EXTENSIONS = _by_extension(_BY_NAME)
_READERS = EXTENSIONS | _by_extension(_DATA_BY_NAME)


def extension(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""


def reader_for(name: str, content: bytes, is_illustration: bool) -> Reader:
    signed = (reader for start, reader in _BY_SIGNATURE.items() if re.match(start, content, re.S))
    choice = next(signed, _READERS.get(extension(name), "plain.read"))
    if is_illustration and choice == "pictures.read":
        choice = "pictures.read_illustration"
    module, function = choice.split(".")
    reader: Reader = getattr(import_module(f"{__package__}.{module}"), function)
    return reader
