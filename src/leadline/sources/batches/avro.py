"""The records of an Avro container, within the limits of files.

fastavro unpacks a block and builds an array whatever their size. So the blocks are unpacked here,
and fastavro decodes them as a plain container.
"""

import bz2
import json
import lzma
import re
import zlib
from collections.abc import Iterator
from contextvars import ContextVar
from io import BytesIO
from itertools import count
from typing import IO, Any

import cramjam
import fastavro
import pyarrow as pa
from fastavro.read import LOGICAL_READERS

from leadline.model.errors import DatasetError
from leadline.sources import limits

_HEADER = {
    "type": "record",
    "name": "header",
    "fields": [
        {"name": "magic", "type": {"type": "fixed", "name": "magic", "size": 4}},
        {"name": "meta", "type": {"type": "map", "values": "bytes"}},
        {"name": "sync", "type": {"type": "fixed", "name": "sync", "size": 16}},
    ],
}
_RUN_BYTES = 2 << 20
_BATCH_RECORDS = 20_000
_TAKES_NO_BYTES = re.compile(rb'"(?:items|type)":\s*"null"|"fields":\s*\[\s*\]|"size":\s*0')
_ITEMS: ContextVar[limits.Meter] = ContextVar("items")


def _counted(wrapper: dict[str, Any], *schemas: Any) -> Any:
    _ITEMS.get().charge(1)
    return wrapper["item"]


LOGICAL_READERS["record-leadline_counted"] = _counted


def record_batches(stream: IO[bytes], size: int) -> Iterator[list[Any]]:
    header: Any = fastavro.schemaless_reader(stream, _HEADER)
    for run in _runs(stream, header, size):
        schema = header["meta"]["avro.schema"]
        # Counting is slow, and few bytes can hold few items, unless an item takes none.
        if len(run) > 2 * _RUN_BYTES or _TAKES_NO_BYTES.search(schema):
            schema = json.dumps(_counting(json.loads(schema), count())).encode()
        plain = _written(_HEADER, header | {"meta": {"avro.schema": schema}})
        batch, items = [], 0
        _ITEMS.set(meter := limits.Meter(limits.ITEMS))
        for record in fastavro.reader(BytesIO(plain + run)):
            batch.append(record)
            items, meter.total = items + meter.total, 0
            if len(batch) == _BATCH_RECORDS or items > limits.ITEMS.most:
                yield batch
                batch, items = [], 0
                _ITEMS.set(meter)
        if batch:
            yield batch


def _runs(stream: IO[bytes], header: Any, size: int) -> Iterator[bytes]:
    """Unpacked blocks, a few at a time."""
    codec = header["meta"].get("avro.codec", b"null").decode()
    meter, run = limits.Meter(limits.unpacked(size)), bytearray()
    while stream.read(1):
        stream.seek(-1, 1)
        records, length = (int(str(fastavro.schemaless_reader(stream, "long"))) for _ in range(2))
        if not 0 <= length <= size * limits.MAX_EXPANSION:
            raise ValueError("a block is longer than its file")
        limits.BLOCK.check(length)
        block = _unpacked(codec, stream.read(length))
        if stream.read(16) != header["sync"]:
            raise ValueError("a block does not end in the marker")
        limits.BLOCK.check(len(block))
        meter.charge(max(records, len(block) - limits.FREE_CELL_BYTES * max(records, 0)))
        run += _written("long", records) + _written("long", len(block)) + block + header["sync"]
        if len(run) > _RUN_BYTES:
            yield bytes(run)
            run.clear()
    yield bytes(run)


def _unpacked(codec: str, block: bytes) -> bytes:
    """At most one byte past the limit."""
    most = limits.BLOCK.most + 1
    if codec == "null":
        return block
    if codec == "deflate":
        return zlib.decompressobj(-zlib.MAX_WBITS).decompress(block, most)
    if codec in ("bzip2", "xz"):
        unpacker = bz2.BZ2Decompressor() if codec == "bzip2" else lzma.LZMADecompressor()
        return unpacker.decompress(block, most)
    if codec == "zstandard":
        stream = pa.CompressedInputStream(pa.BufferReader(block), "zstd")
        return b"".join(limits.BLOCK.capped(iter(lambda: stream.read(1 << 20), b"")))
    if codec == "snappy":  # It ends in a checksum.
        limits.BLOCK.check(cramjam.snappy.decompress_raw_len(block[:-4]))
        return bytes(cramjam.snappy.decompress_raw(block[:-4]))
    if codec == "lz4":
        limits.BLOCK.check(int.from_bytes(block[:4], "little"))
        return bytes(cramjam.lz4.decompress_block(block))
    raise DatasetError("Its blocks are packed with a codec that Avro does not define.")


def _written(schema: Any, value: Any) -> bytes:
    fastavro.schemaless_writer(written := BytesIO(), schema, value)
    return written.getvalue()


def _counting(schema: Any, numbers: Iterator[int]) -> Any:
    """The same schema, with each array's item in a record that takes no bytes and is counted."""
    if isinstance(schema, list):
        return [_counting(each, numbers) for each in schema]
    if not isinstance(schema, dict):
        return schema
    inner = ("type", "fields", "items", "values")
    own = {
        k: _counting(v, numbers) if k in inner else v for k, v in schema.items() if k != "default"
    }
    if own.get("type") == "array":
        own["items"] = {
            "type": "record",
            "name": f"leadline_counted_{next(numbers)}",
            "logicalType": "leadline_counted",
            "fields": [{"name": "item", "type": own["items"]}],
        }
    return own
