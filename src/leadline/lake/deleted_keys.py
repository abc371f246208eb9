"""The keys of the records that `lake delete` removed, which later loads keep out.

Plain numbers are kept as they are. Any other key may be personal, and is kept as its masks.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from leadline.lake.masking import Masker
from leadline.lake.rows.rewriter import FileRewriter
from leadline.lake.rows.schema import TargetSchema, target_of
from leadline.lake.rows.storable import TEXT
from leadline.lake.rows.stored import StoredRows
from leadline.lake.suppression import HashedKeys, SuppressionRule, row_hashes
from leadline.lake.tables.state import Content, DataFile, TableState, in_own_folder
from leadline.model.loads import LakeError, Treatment
from leadline.storage.folders import Folder


@dataclass(frozen=True)
class DeletedKeys:
    folder: Folder
    content: Content
    masker: Masker

    @property
    def rules(self) -> tuple[SuppressionRule, ...]:
        hashes = [row_hashes(batch.columns) for batch in self._masks()]
        key = self.content.state.key
        return (SuppressionRule(HashedKeys.of(key, np.concatenate(hashes))),) if hashes else ()

    def carried(
        self, rewriter: FileRewriter, columns: pa.Schema, personal: Collection[str]
    ) -> TableState:
        """The state, with the keys as they must be kept in a table that has these columns."""
        state = self.content.state
        if state.deleted_with or not state.deleted or _is_plain(columns, state.key, personal):
            return state
        files = self._written(rewriter, self._masks(), are_masks=True)
        return replace(state, deleted=files, deleted_with=self._fingerprint)

    def with_more(self, rewriter: FileRewriter, keys: Iterable[pa.RecordBatch]) -> TableState:
        """The state, with these keys too. They are as the table holds them."""
        content, personal = self.content, self.content.state.personal
        state = self.carried(rewriter, content.columns, personal)
        if not state.deleted_with and _is_plain(content.columns, state.key, personal):
            return replace(state, deleted=state.deleted + self._written(rewriter, keys, False))
        self._require_key()
        files = state.deleted + self._written(rewriter, map(self._masked, keys), True)
        return replace(state.without_digests(), deleted=files, deleted_with=self._fingerprint)

    @property
    def _fingerprint(self) -> str:
        return str(self.masker(pa.array(["deleted keys"]))[0].as_py()[:16])

    def _require_key(self) -> None:
        if self.content.state.deleted_with not in (None, self._fingerprint):
            raise LakeError(
                "Records were deleted from this table under another workspace key. Point the "
                "`secret` setting at that key, or load with --mode full, which brings them back."
            )

    def _target(self, are_masks: bool) -> TargetSchema:
        target = target_of(self.content).only(self.content.state.key)
        as_text = pa.schema((name, TEXT) for name in target.columns.names)
        return replace(target, columns=as_text) if are_masks else target

    def _masks(self) -> Iterable[pa.RecordBatch]:
        state = self.content.state
        if not state.deleted:
            return ()
        self._require_key()
        schema = self._target(bool(state.deleted_with)).columns
        batches = StoredRows(self.folder, schema, state.deleted).batches(state.key)
        return batches if state.deleted_with else map(self._masked, batches)

    def _masked(self, keys: pa.RecordBatch) -> pa.RecordBatch:
        done = self.content.state.policy.treated(Treatment.HASH)
        names = keys.schema.names
        return pa.record_batch({n: self.masker.once(keys[n], n in done) for n in names})

    def _written(
        self, rewriter: FileRewriter, keys: Iterable[pa.RecordBatch], are_masks: bool
    ) -> tuple[DataFile, ...]:
        files = rewriter.sidecar.writer(self._target(are_masks))(keys)
        return tuple(in_own_folder(DataFile(file.path, file.size, file.rows)) for file in files)


def _is_plain(columns: pa.Schema, key: Iterable[str], personal: Collection[str]) -> bool:
    return all(pa.types.is_integer(columns.field(n).type) and n not in personal for n in key)
