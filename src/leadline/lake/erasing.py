"""Takes an erased person out of every file of a lake, and then searches it to prove that."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import reduce
from urllib.parse import unquote

import pyarrow as pa

from leadline.arrays.identifiers import Flags
from leadline.arrays.types import is_text
from leadline.lake import history
from leadline.lake.deleted_keys import DeletedKeys
from leadline.lake.erasures import FOLDER, Erasure, ErasureList, suppression_for
from leadline.lake.loading.committer import Committer, purge
from leadline.lake.root import LakeRoot
from leadline.lake.rows.rewriter import FileRewriter
from leadline.lake.rows.schema import target_of
from leadline.lake.rows.stored import StoredRows, file_batches
from leadline.lake.suppression import HashedIdentifiers, HashedKeys, Suppression
from leadline.lake.tables.state import Content, DataFile
from leadline.lake.tables.table import TargetTable, data_files, files_under
from leadline.model.loads import TableFormat, Treatment
from leadline.model.people import ErasedTable, Receipt
from leadline.model.runs import Progress
from leadline.model.wording import counted
from leadline.storage.folders import Folder

_LARGEST_READ = 2**28
_COLUMNAR = (".parquet", ".orc")


@dataclass(frozen=True)
class _Found:
    """The person in one table, or in its history."""

    paths: frozenset[str] = frozenset()
    removed: int = 0
    blanked: int = 0


@dataclass
class LakeEraser:
    lake: LakeRoot
    erasure: Erasure
    committer: Committer
    progress: Callable[[Progress], None] = lambda _: None
    values: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Those that the search has met, by their masks. They spare hashing every key of the lake."""
    _surveyed: dict[tuple[str, str], tuple[int, int]] = field(default_factory=dict)
    """Files never change, so what the plan found in one still holds."""

    def plan(self) -> list[ErasedTable]:
        found = (self._counted(path, table) for path, table in self._tables("Searching"))
        return [each for each in found if each.rows or each.history_rows or each.blanked_rows]

    def run(self) -> Receipt:
        """The list has the person before any table changes, so loads keep them out meanwhile."""
        receipt = self.erasure.receipt
        # A run that was interrupted has counted what is left, too.
        is_counted = receipt.tables and not receipt.finished_at
        tables = receipt.tables if is_counted else reduce(_added, self.plan(), receipt.tables)
        self._record(finished_at=None, tables=tables)
        for _, table in self._tables("Erasing from"):
            self._erase(self.committer.catch_up(table))
        for path in self.lake.paths():
            for format in TableFormat if not self.lake.content(path) else ():
                purge(self.lake.open(path, format))  # A first load that was killed.
        self._surveyed.clear()
        files = [path for path, _ in files_under(self.lake.folder)]
        remains = tuple(self._remains(files))
        searched = {"tables_searched": len(self.lake.loaded()), "files_searched": len(files)}
        return self._record(finished_at=datetime.now(UTC), remains=remains, **searched)

    def _record(self, **changes: object) -> Receipt:
        receipt = replace(self.erasure.receipt, **changes)  # type: ignore[arg-type]
        self.erasure = replace(self.erasure, receipt=receipt)
        ErasureList(self.lake.folder).save(self.erasure)
        return receipt

    def _tables(self, doing: str) -> Iterator[tuple[str, TargetTable]]:
        paths = self.lake.paths()
        for done, path in enumerate(paths):
            if (table := self.lake.open(path)).content:
                self.progress(Progress(f"{doing} {path}", done, len(paths)))
                yield path, table

    def _suppression(self, table: TargetTable, held: TargetTable) -> Suppression:
        """For the rows that are `held` in a table or in its history."""
        assert table.content and held.content
        state, policy = table.content.state, held.content.state.policy
        found = suppression_for(
            [self.erasure],
            self.committer.masker,
            state.dataset,
            state.origin,
            held.content.columns.names,
        )
        found = found.for_table(state.key, policy).knowing(self.values)
        return replace(found, masked=policy.treated(Treatment.HASH))

    def _counted(self, path: str, table: TargetTable) -> ErasedTable:
        now, past = (self._survey(table, held) for held in (table, history.open_history(table)))
        blanked = now.blanked + past.blanked
        return ErasedTable(
            table=path, rows=now.removed, history_rows=past.removed, blanked_rows=blanked
        )

    def _survey(self, table: TargetTable, held: TargetTable) -> _Found:
        if not (content := held.content):
            return _Found()
        suppression = self._suppression(table, held)
        named = {
            c for r in suppression.rules for c in r.blanks or ()
        } | suppression.deciding_columns
        columns = [
            each.name
            for each in content.columns
            if each.name in named or is_text(each.type) or pa.types.is_nested(each.type)
        ]

        def survey(file: DataFile) -> tuple[int, int]:
            place = held.folder.location, file.path
            if place not in self._surveyed:
                batches = StoredRows(held.data, content.schema, [file]).batches(columns)
                found = [(int(s.removed.sum()), s.blanked) for s in map(suppression, batches)]
                self._surveyed[place] = sum(n for n, _ in found), sum(n for _, n in found)
            return self._surveyed[place]

        counts = {file.path: survey(file) for file in content.files if columns and suppression}
        return _Found(
            frozenset(path for path, found in counts.items() if any(found)),
            sum(removed for removed, _ in counts.values()),
            sum(blanked for _, blanked in counts.values()),
        )

    def _erase(self, table: TargetTable) -> None:
        """Neither commit moves the time of the last change, so the history gains no version."""
        assert table.content
        past = history.open_history(table)
        is_touched = any(self._survey(table, held).paths for held in (table, past))
        is_touched = is_touched or self._may_have_held(table, past)
        if not is_touched:
            return
        if past.content and self._survey(table, past).paths:
            self._rewrite(table, past, lambda content, _: content)
        self._rewrite(table, table, self._with_clean_side_files)
        purge(table.reopened())

    def _with_clean_side_files(self, content: Content, rewriter: FileRewriter) -> Content:
        deleted = DeletedKeys(rewriter.folder, content, self.committer.masker)
        state = deleted.carried(rewriter, content.columns, content.state.personal)
        return replace(content, state=replace(state.without_digests(), purge_due=True))

    def _rewrite(
        self,
        table: TargetTable,
        held: TargetTable,
        finish: Callable[[Content, FileRewriter], Content],
    ) -> None:
        content, paths = held.content, self._survey(table, held).paths
        assert content
        rewriter = FileRewriter(self.committer.engine, held.staging)
        with rewriter.cleaning_up() as kept, held.explaining_conflicts():
            stored = StoredRows(held.data, content.schema, content.files)
            edit = _Suppress(self._suppression(table, held))
            new = rewriter.rewrite(stored, target_of(content), paths, edit=edit)
            files = (*(file for file in content.files if file.path not in paths), *new)
            content = finish(replace(content, files=files), rewriter)
            kept += (*content.files, *content.state.own_files)
            held.commit(content, "DELETE")

    def _may_have_held(self, table: TargetTable, past: TargetTable) -> bool:
        """Whether its old versions must go although its rows are clean."""
        assert table.content
        suppression, state = self._suppression(table, table), table.content.state
        if suppression.rules or state.layout.levels or not table.capabilities.old_versions:
            return True
        live = {file.path for held in (table, past) if held.content for file in held.content.files}
        return any(
            path not in live and not self._is_clean(held.staging, path)
            for held in (table, past)
            for path, _ in data_files(held.staging)
        )

    # The proof

    def _remains(self, files: list[str]) -> Iterator[str]:
        live, root = set[str](), self.lake.folder
        for path, table in self._tables("Checking"):
            if (left := self._counted(path, table)) != ErasedTable(table=path):
                count = left.rows + left.history_rows + left.blanked_rows
                yield f"{path} still holds them in {counted(count, 'row')}. Erase them again."
            yield from self._unusable_rules(path, table)
            for held in (table, history.open_history(table)):
                stored = (*held.content.files, *held.content.state.deleted) if held.content else ()
                live.update(f"{held.data.location}/{file.path}" for file in stored)
        is_named = self._mentioned(pa.array(map(unquote, files), pa.string()))
        if named := int(is_named.sum()):
            yield f"The paths of {counted(named, 'file')} name them. Rename or remove those."
        for path, names_them in zip(files, is_named, strict=True):
            is_known = f"{root.location}/{path}" in live or path.startswith(f"{FOLDER}/")
            if not (is_known or self._is_clean(root, path)):
                shown = "A file" if names_them else path
                yield f"{shown} is no part of a table, and names them or cannot be searched."

    def _unusable_rules(self, path: str, table: TargetTable) -> Iterator[str]:
        assert table.content
        rules = (rule for rule in self._suppression(table, table).rules if rule.is_theirs)
        keyed = [set(rule.by.columns) for rule in rules if isinstance(rule.by, HashedKeys)]
        if keyed and not any(each <= set(table.content.columns.names) for each in keyed):
            yield f"{path} lacks the columns that tell whose its rows are. Load it with them."

    def _is_clean(self, folder: Folder, path: str) -> bool:
        try:
            if path.endswith(_COLUMNAR):
                columns = (c for batch in file_batches(folder, path) for c in batch.columns)
                return not any(self._mentioned(column).any() for column in columns)
            if (folder.size(path) or 0) > _LARGEST_READ:
                return False
        except (pa.ArrowException, OSError):
            return False
        content = folder.read(path) or b""
        is_packed = content.startswith((b"PK\3\4", b"\x1f\x8b", b"%PDF", b"PAR1"))
        lines = unquote(content.decode(errors="replace")).splitlines()
        return not (is_packed or self._mentioned(pa.array(lines, pa.large_string())).any())

    def _mentioned(self, texts: pa.Array) -> Flags:
        erasure, masker = self.erasure, self.committer.masker
        return HashedIdentifiers(masker, erasure.identifiers, erasure.tags).mentioned(texts)


@dataclass(frozen=True)
class _Suppress:
    suppression: Suppression

    def __call__(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (self.suppression(batch).rows for batch in batches)


def _added(tables: tuple[ErasedTable, ...], more: ErasedTable) -> tuple[ErasedTable, ...]:
    same = [more, *(each for each in tables if each.table == more.table)]
    total = ErasedTable(
        table=more.table,
        rows=sum(each.rows for each in same),
        history_rows=sum(each.history_rows for each in same),
        blanked_rows=sum(each.blanked_rows for each in same),
    )
    return tuple(sorted([*(t for t in tables if t not in same), total], key=lambda t: t.table))
