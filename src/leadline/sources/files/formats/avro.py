"""Avro container files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

import fastavro
import pyarrow as pa

from leadline.arrays.types import json_text
from leadline.model.reading import ReadLog
from leadline.sources import limits
from leadline.sources.batches.avro import record_batches
from leadline.sources.files.file import File
from leadline.sources.files.formats.nesting import Flattening
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import Found, Table

_PRIMITIVES = {
    "null": pa.null(),
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "bytes": pa.binary(),
    "fixed": pa.binary(),
    "string": pa.string(),
    "enum": pa.string(),
}
_LOGICAL = {
    "date": pa.date32(),
    "time-millis": pa.time32("ms"),
    "time-micros": pa.time64("us"),
    **{
        f"{prefix}timestamp-{name}": pa.timestamp(unit, zone)
        for prefix, zone in (("", "UTC"), ("local-", None))
        for name, unit in (("millis", "ms"), ("micros", "us"), ("nanos", "ns"))
    },
}


@dataclass(frozen=True)
class _Type:
    arrow: pa.DataType
    adapt: Callable[[Any], Any] | None = None
    """For values that Arrow does not take as fastavro gives them."""

    def value(self, given: Any) -> Any:
        return given if given is None or not self.adapt else self.adapt(given)


_AS_TEXT = _Type(pa.string(), json_text)
"""Of unions of several types, and of records that contain themselves."""


@dataclass(frozen=True, kw_only=True)
class AvroTable(Table):
    title = "Avro"

    flattening: Flattening

    def read(self, part: None, columns: Sequence[str], log: ReadLog) -> Iterator[pa.RecordBatch]:
        with self.file.open() as stream:
            row = _row_type(_schema(stream))
            stream.seek(0)
            for records in record_batches(stream, self.file.size):
                rows = pa.array(map(row.value, records), row.arrow, size=len(records))
                batch = pa.RecordBatch.from_struct_array(rows)
                flat = self.flattening.apply(batch, range(batch.num_columns), log)
                yield from limits.metered([flat], self.file.size)


def inspect(file: File, options: FileOptions) -> list[Found]:
    with file.open() as stream:
        flattening = Flattening(pa.schema(_row_type(_schema(stream)).arrow))
    return [AvroTable(file=file, fields=flattening.fields, flattening=flattening)]


def _schema(stream: IO[bytes]) -> Any:
    return fastavro.reader(stream).writer_schema


def _row_type(schema: Any) -> _Type:
    kind = _type(schema, {})
    if pa.types.is_struct(kind.arrow):
        return kind
    return _Type(pa.struct({"value": kind.arrow}), lambda given: {"value": kind.value(given)})


def _type(schema: Any, named: dict[str, _Type]) -> _Type:
    if isinstance(schema, list):
        choices = [choice for choice in schema if choice != "null"] or ["null"]
        return _type(choices[0], named) if len(choices) == 1 else _AS_TEXT
    if isinstance(schema, str):
        return _Type(_PRIMITIVES[schema]) if schema in _PRIMITIVES else named.get(schema, _AS_TEXT)
    kind = _logical_type(schema) or _complex_type(schema, named)
    if "name" in schema:
        named[schema["name"]] = kind
    return kind


def _logical_type(schema: Mapping[str, Any]) -> _Type | None:
    name = schema.get("logicalType")
    if name == "decimal" and schema["precision"] <= 76:
        decimal = pa.decimal128 if schema["precision"] <= 38 else pa.decimal256
        return _Type(decimal(schema["precision"], schema.get("scale", 0)))
    if name in ("uuid", "decimal"):
        return _Type(pa.string(), str)
    return _Type(_LOGICAL[name]) if name in _LOGICAL else None


def _complex_type(schema: Mapping[str, Any], named: dict[str, _Type]) -> _Type:
    if schema["type"] == "array":
        item = _type(schema["items"], named)
        return _Type(pa.list_(item.arrow), item.adapt and (lambda v: list(map(item.value, v))))
    if schema["type"] == "map":
        item = _type(schema["values"], named)
        kind = pa.map_(pa.string(), item.arrow)
        return _Type(kind, lambda given: [(k, item.value(v)) for k, v in given.items()])
    if schema["type"] not in ("record", "error"):
        return _type(schema["type"], named)
    fields = {field["name"]: _type(field["type"], named) for field in schema["fields"]}
    adapted = {name: kind for name, kind in fields.items() if kind.adapt}
    return _Type(
        pa.struct({name: kind.arrow for name, kind in fields.items()}),
        (lambda v: v | {name: k.value(v[name]) for name, k in adapted.items()})
        if adapted
        else None,
    )
