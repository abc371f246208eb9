"""The files behind one dataset, how the catalog sees them, and how a crawl finds them again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import pyarrow as pa

from leadline.model import datasets
from leadline.model.aliases import Aliases
from leadline.model.datasets import Dataset, DatasetKind, HiddenValue
from leadline.model.hiding import personal_in
from leadline.model.wording import some
from leadline.sources.base import DOCUMENT_SCHEMA, OptionsT
from leadline.sources.documents.ocr import Ocr
from leadline.sources.files.file import File
from leadline.sources.files.members import MemberTable, united_fields
from leadline.sources.files.options import FileOptions
from leadline.sources.files.table import KEPT_BYTES, DocumentText, Field

RULE = "rule"
"""The key of a dataset's layout that holds the settings it was read with."""
_SHOWN = 5


@dataclass(frozen=True, kw_only=True)
class FileDataset:
    """A table, a collection or a document, with all that is needed to read it."""

    path: tuple[str, ...]
    name: str
    folder: str
    kind: DatasetKind = DatasetKind.FILE
    members: Sequence[MemberTable] = ()
    text: DocumentText | None = None
    file: File | None = None
    """The one that it is named after, even if that could not be read."""
    error: str | None = None
    options: FileOptions | None = None
    notes: tuple[str, ...] = ()
    unread: Sequence[str] = ()
    """The files that seem to belong to it and could not be read."""
    log_files: Sequence[File] = ()
    """Files without rows that the rows depend on."""
    is_complete: bool = False
    is_assumed: bool = False
    """Whether it is read as if it were complete."""
    aliases: Aliases = field(default_factory=Aliases)

    @property
    def ocr(self) -> Ocr | None:
        """How its pictures are read, if it is a document."""
        return self.options.picture_reader if self.text and self.options else None

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """Under the names that the catalog may hold."""
        pairs = zip(self.names_in_files, self._united, strict=True)
        return tuple(f if f.name == name else replace(f, name=name) for name, f in pairs)

    @cached_property
    def names_in_files(self) -> dict[str, str]:
        """By each column's name in the catalog."""
        return {self.aliases.of_column(each.name): each.name for each in self._united}

    @cached_property
    def _united(self) -> tuple[Field, ...]:
        return united_fields(self.members)

    @cached_property
    def schema(self) -> pa.Schema:
        return DOCUMENT_SCHEMA if self.text else pa.schema((f.name, f.type) for f in self.fields)

    @property
    def files(self) -> list[File]:
        own = [self.text.file] if self.text else [member.table.file for member in self.members]
        return [*own, *self.log_files]

    def completed(self) -> "FileDataset":
        if self.is_complete:
            return self
        room = KEPT_BYTES // max(len(self.members), 1)
        return replace(self, members=[m.complete(room) for m in self.members], is_complete=True)

    def to_dataset(self, source: str) -> Dataset:
        listed = self.members if self.kind is DatasetKind.COLLECTION else ()
        dataset = Dataset(
            source=source,
            path=self.path,
            name=self.name,
            kind=self.kind,
            schema=self.folder,
            columns=tuple(each.column for each in self._united),
            members=tuple(datasets.Member(m.path, m.table.file.size) for m in listed),
            layout=self._layout(),
            notes=(*self.notes, *self._member_notes(), *self._drift()),
            hidden_values=self._hidden_values(),
            error=self.error,
        )
        return self.aliases.of_columns(self._declared(dataset))

    def _declared(self, dataset: Dataset) -> Dataset:
        if len(self.members) != 1:
            return dataset
        table = self.members[0].table
        if not (dataset := table.declare(dataset)).foreign_keys:
            return dataset
        file, keys = table.file.aliased_path(self.aliases), dataset.foreign_keys
        placed = (replace(k, parent=(*file, *map(self.aliases.of, k.parent))) for k in keys)
        return replace(dataset, foreign_keys=tuple(placed))

    @property
    def real_names(self) -> list[tuple[str, str]]:
        """Each path, sheet and column that the catalog shows otherwise, with its real name."""
        pairs = [
            *(("/".join(file.aliased_path(self.aliases)), file.path) for file in self._named_files),
            *((self.aliases.of(sheet), sheet) for sheet in self._sheets),
            *self.names_in_files.items(),
        ]
        return [(shown, real) for shown, real in pairs if shown != real]

    @property
    def _sheets(self) -> dict[str, None]:
        """With the schemas that they lie in, if they are a dump's tables."""
        tables = (member.table for member in self.members)
        return dict.fromkeys(name for t in tables for name in (*t.namespace, t.sheet) if name)

    @property
    def _named_files(self) -> list[File]:
        return self.files or [self.file] if self.file else self.files

    def _hidden_values(self) -> tuple[HiddenValue, ...]:
        parts = (part for file in self._named_files for part in (*file.folders, file.real_stem))
        places = {
            "the name of a file or folder": dict.fromkeys(parts),
            "the name of a sheet": self._sheets,
        }
        found = (personal_in(name, place) for place, names in places.items() for name in names)
        return tuple(dict.fromkeys(chain(*found)))

    def _layout(self) -> dict[str, Any]:
        """What all the members that tell agree on, and then what the rules say."""
        found: dict[str, set[Any]] = {}
        for table in (member.table for member in self.members):
            detected = {"format": table.title, "compression": table.file.compression}
            for key, value in (detected | dict(table.layout)).items():
                found.setdefault(key, set()).add(value)
        if len(found.get("encoding", ())) > 1:
            found["encoding"].discard("ascii")
        agreed = {key: values.pop() for key, values in found.items() if len(values) == 1}
        ruled = self.options.model_dump(exclude_defaults=True) if self.options else {}
        layout = {key: value for key, value in agreed.items() if value is not None}
        hints = {key: ruled[key] for key in ("decimal_mark", "day_first") if key in ruled}
        return layout | hints | ({RULE: ruled} if ruled else {})

    def _member_notes(self) -> list[str]:
        counts = Counter(note for member in self.members for note in member.table.all_notes)
        if len(self.members) == 1:
            return list(counts)
        return [f"In {count:,} of the files: {note}" for note, count in counts.items()]

    def _drift(self) -> list[str]:
        tables = [member.table for member in self.members if member.table.fields]
        shapes = Counter(table.fields for table in tables)
        if len(shapes) < 2:
            return []
        holders: Counter[str] = Counter()
        types: dict[str, set[pa.DataType]] = {}
        for fields, count in shapes.items():
            for each in fields:
                holders[each.name.casefold()] += count
                types.setdefault(each.name.casefold(), set()).add(each.type)
        keys = {name: own.casefold() for name, own in self.names_in_files.items()}
        partial = [f"{n} ({holders[k]:,})" for n, k in keys.items() if 0 < holders[k] < len(tables)]
        retyped = [name for name, key in keys.items() if len(types.get(key, ())) > 1]
        common = {key for key, count in holders.items() if count == len(tables)}
        orders = {tuple(k for f in s if (k := f.name.casefold()) in common) for s in shapes}
        files = f"{len(tables):,} files"
        notes = {
            f"Schema drift: only some of the {files} have {some(partial, _SHOWN)}.": partial,
            f"Schema drift: the files differ in the type of {some(retyped, _SHOWN)}.": retyped,
            "Schema drift: the files order their columns differently.": len(orders) > 1,
        }
        return [note for note, holds in notes.items() if holds]


@dataclass(frozen=True)
class FixedScope:
    """Includes everything, with the same settings everywhere."""

    settings: frozenset[tuple[str, Any]] = frozenset()
    forced: tuple[str, str] | None = None
    """The schema and the name of a collection that a rule forced."""
    source: str = ""

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        """The scope in which a crawl finds the dataset as it was scanned."""
        ruled = dict(dataset.layout.get(RULE, {}))
        is_forced = ruled.get("collections") == "force" and dataset.members
        ruled["collections"] = "auto" if dataset.members else "off"
        return cls(frozenset(ruled.items()), (dataset.schema, dataset.name) if is_forced else None)

    def includes(self, schema: str, dataset: str | None = None) -> bool:
        return True

    def options(
        self, section: str, model: type[OptionsT], schema: str, dataset: str | None = None
    ) -> OptionsT:
        forcing = {"collections": "force"} if (schema, dataset) == self.forced else {}
        return model(**dict(self.settings) | forcing)
