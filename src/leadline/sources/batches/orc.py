"""The batches of an ORC file. It does not tell how long its values are, so they are small."""

from collections.abc import Iterator

import pyarrow as pa
from pyarrow import orc

from leadline.model.errors import DatasetError
from leadline.sources import limits

_BATCH_ROWS = 1024


def stripe_batches(
    file: orc.ORCFile, stripe: int, wanted: list[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """The first row shows if they must be smaller still."""
    try:
        first = next(iter(file.iter_batches(1, [stripe], wanted)), None)
        fitting = limits.BLOCK.most // 8 // max(first.nbytes if first else 0, 1)
        yield from file.iter_batches(max(min(_BATCH_ROWS, fitting), 1), [stripe], wanted)
    except (pa.ArrowMemoryError, pa.ArrowCapacityError):
        raise DatasetError(limits.BLOCK.refusal) from None
