"""The first bytes by which a file shows its format, whatever its name says."""

import re
from collections.abc import Iterable

_BOM = rb"(?:\xef\xbb\xbf)?"
_SIGNATURES = {
    # Containers
    "zip": rb"PK\x03\x04|PK\x05\x06",
    "compound": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "tar": rb".{257}ustar[\0 ][0 ]",
    "gz": rb"\x1f\x8b\x08",
    "bz2": rb"BZh\d1AY&SY",
    "xz": rb"\xfd7zXZ\0",
    "zst": rb"\x28\xb5\x2f\xfd",
    # Tables and databases
    "parquet": rb"PAR1\x15",
    "orc": rb"ORC(?![ -~]{8}).*\0",
    "avro": rb"Obj\x01",
    "sqlite": rb"SQLite format 3\0",
    "pg archive": rb"(?:toc\.dat\0.{504})?PGDMP",
    "sql dump": _BOM
    + rb"\s*(?:(?:--\s+)+(?:PostgreSQL database|MySQL|MariaDB|phpMyAdmin SQL) (?:cluster )?[Dd]ump"
    + rb"|-- Adminer \d|-- -+\s+-- .{,500}-- HeidiSQL"
    + rb"|/\*M?!\d{5}|PRAGMA foreign_keys=OFF;|BEGIN TRANSACTION;\s+CREATE TABLE)",
    "arrow": rb"ARROW1\0\0|FEA1\0\0|\xff{4}...\0.\0\0\0",
    "access": rb"\0\x01\0\0Standard (?:Jet|ACE) DB",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "sav": rb"\$FL[23]@\(#\)",
    "por": rb".{,60}ASCII SPSS PORT FILE",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01[\0\x01]",
    "duckdb": rb".{8}DUCK..\0\0",
    # Documents and media
    "pdf": rb"\s*%PDF-",
    "rtf": rb"\{\\rtf",
    "chm": rb"ITSF[\x02\x03]\0",
    "plist": rb"bplist00",
    "picture": rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\0|MM\0\*|BM.{13}\0\0\0|RIFF....WEBP",
    "emf": rb"\x01\0\0\0.{36} EMF",
    "wmf": rb"\xd7\xcd\xc6\x9a|[\x01\x02]\0\x09\0\0\x03",
    "mp4": rb"\0...(?:ftyp|moov|mdat|wide)",
    "mp3": rb"ID3[\x02\x03\x04]",
    # Text
    "html": rb"(?i)" + _BOM + rb"\s*<(?:!doctype html|html|(?:head|meta|table)[\s>])",
    "office xml": _BOM + rb"<\?xml.{,500}(?:<\?mso-application|:office:spreadsheet)",
    "xml": rb"(?i)" + _BOM + rb"\s*<\?xml",
    "json": _BOM + rb'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:[^\t]*\Z',
    "mail": rb"(?i)MIME-Version:|Received: from |Return-Path:|Delivered-To:",
    "git lfs pointer": rb"version https://git-lfs\.",
}
COMPRESSIONS = ("gz", "bz2", "xz", "zst")


def identify(start: bytes, among: Iterable[str]) -> str | None:
    """The first of these formats whose signature the bytes begin with."""
    return next((name for name in among if re.match(_SIGNATURES[name], start, re.S)), None)
