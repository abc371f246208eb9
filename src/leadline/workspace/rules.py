"""The baseline and the rules, which an administrator edits setting by setting."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from leadline.model.access import ForbiddenError, Privilege
from leadline.model.encoding import digest
from leadline.model.errors import NotFoundError, SettingsError
from leadline.pipeline.settings_layout import PER_DATASET, SettingsLayout
from leadline.settings.file import parse, read_document
from leadline.settings.sections import RuleScope
from leadline.settings.yaml_syntax import one_line
from leadline.workspace.policy import UserContext

BASELINE = 0
_SELECTORS = ("source", "schema", "dataset")
SCOPE = "scope"
_OF_EVERY_PLUGIN = "active threshold"
_ALLOWED = {
    "": "sample save_values incremental cumulative profile_include profile_exclude profile_views",
    "files": "format encoding delimiter quote backslash_escapes skip_rows header decimal_mark "
    "day_first records collections min_members",
    "load": "mode format key watermark insert_watermark start end lookback append history "
    "sync_schema split_by splits segment_by partition_by buckets mask columns max_bad_rows",
    "plugins.profile": "top_values max_options",
    "plugins.keys": "max_null_share skip_known search_rows max_width max_columns coincidences",
    "plugins.sql_joins": "views",
    "plugins.similarity": "sample max_similar",
    "plugins.domains": "discover_by groups domains minimum min_percent min_rows exclude_nulls",
}

Form = Literal["choice", "text", "list", "yaml"]


@dataclass(frozen=True, kw_only=True)
class Setting:
    name: str
    """With its section, such as `plugins.keys.threshold`."""
    section: str
    description: str
    default: Any
    form: Form
    choices: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Layer:
    number: int | None
    """0 for the baseline. A rule's is its place in the file, from 1."""
    values: dict[str, Any]
    """By full name, such as `plugins.keys.threshold`."""
    locked: tuple[str, ...] = ()
    """The names of its other settings, which only the file shows and changes."""
    stamp: str = ""
    """Send it with a change, which is then refused if someone else has made one since."""


class RuleEditor:
    """The baseline and the rules, setting by setting.

    Only the settings that name no code, secret, place or SQL can be changed here, and those that
    the file lists under `web.editable`.

    >>> number = workspace.rules.save(None, {"dataset": "orders", "save_values": "none"})
    >>> workspace.rules.layer(number).values
    {'dataset': 'orders', 'save_values': 'none'}
    """

    def __init__(self, context: UserContext) -> None:
        context.policy().require(Privilege.ADMINISTER)
        self._context, self._resources = context, context.resources

    def settings(self) -> list[Setting]:
        return list(self._editable.values())

    def layers(self) -> list[Layer]:
        """The baseline, and then the rules."""
        return self._layers(read_document(self._resources.config))

    def layer(self, number: int) -> Layer:
        return _numbered(self.layers(), number)

    def layer_of(self, dataset: str) -> Layer:
        """The rule for this dataset alone. Where there is none yet, its number is None."""
        about = self._context.policy().find(dataset).dataset
        levels = zip(_SELECTORS, (about.source, about.schema, about.name), strict=True)
        names = {level: name for level, name in levels if name}
        for layer in self.layers():
            if names == {n: str(value) for n, value in layer.values.items() if n in _SELECTORS}:
                return layer
        return Layer(None, names)

    def save(self, number: int | None, values: Mapping[str, Any], stamp: str = "") -> int | None:
        """Sets these values, and takes away those that are None. No number adds a rule.

        Returns the rule's number. A rule that is left with no setting is deleted, and has none.
        """
        for name in values:
            if name not in self._editable:
                raise ForbiddenError(
                    f"A browser cannot set {name!r}. Edit the settings file, or list it there "
                    "under `web.editable`."
                )
        if number is None and all(values[name] is None for name in values.keys() - _SELECTORS):
            raise SettingsError("The rule sets nothing. Give it a setting, or a list to exclude.")
        with self._resources.editing_settings() as document:
            if number is None:
                document["rules"] = [*(document.get("rules") or ()), {}]
                number, stamp = len(document["rules"]), ""
            layer = self._unchanged(number, stamp, document)
            changes = {n: value for n, value in values.items() if value != layer.values.get(n)}
            if changes.keys() & set(_SELECTORS):
                _require_unlocked(layer, "moved")
            written = document["rules"][number - 1] if number else document
            for name, value in changes.items():
                _put(written, (name if number else f"baseline.{name}").split("."), value)
            if number and written.keys() <= set(_SELECTORS):
                del document["rules"][number - 1]
                return None
        return number

    def delete(self, number: int, stamp: str = "") -> None:
        if number == BASELINE:
            raise SettingsError("The baseline cannot be deleted. Clear its settings instead.")
        with self._resources.editing_settings() as document:
            _require_unlocked(self._unchanged(number, stamp, document), "deleted")
            del document["rules"][number - 1]

    @cached_property
    def _editable(self) -> dict[str, Setting]:
        layout, also = self._resources.layout, self._resources.settings.web.editable
        return {setting.name: setting for setting in _editable_settings(layout, also)}

    def _layers(self, document: Mapping[str, Any]) -> list[Layer]:
        written = [document.get("baseline") or {}, *(document.get("rules") or ())]
        return [self._layer(number, each) for number, each in enumerate(written)]

    def _layer(self, number: int, written: Mapping[str, Any]) -> Layer:
        flat = to_jsonable_python(dict(_flattened(written)))
        shown = {name: value for name, value in flat.items() if name in self._editable}
        locked = tuple(name for name in flat if name not in shown)
        stamp = digest(shown, locked)
        return Layer(number, shown, locked, stamp)

    def _unchanged(self, number: int, stamp: str, document: Mapping[str, Any]) -> Layer:
        layer = _numbered(self._layers(document), number)
        if stamp not in ("", layer.stamp):
            raise SettingsError("Someone changed the settings meanwhile. Reload, and try again.")
        return layer


def written_value(value: Any) -> str:
    """What `parse_value` reads back."""
    return one_line(value)


def parse_value(setting: Setting, text: str) -> Any:
    """A value as the settings file would write it on one line."""
    try:
        return parse(f"value: {text}", Path())["value"]
    except SettingsError:
        raise SettingsError(f"{setting.name} cannot be read. Check its brackets.") from None


def _numbered(layers: list[Layer], number: int) -> Layer:
    if not 0 <= number < len(layers):
        raise NotFoundError(f"There is no rule {number}.")
    return layers[number]


def _require_unlocked(layer: Layer, verb: str) -> None:
    if layer.locked:
        raise ForbiddenError(f"A rule with {layer.locked[0]} can be {verb} only in the file.")


def _flattened(written: Mapping[str, Any], section: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in written.items():
        is_section = section == "plugins." or (not section and name in (*PER_DATASET, "plugins"))
        if is_section:
            yield from _flattened(value or {}, f"{section}{name}.")
        else:
            yield f"{section}{name}", value


def _put(written: dict[str, Any], path: list[str], value: Any) -> None:
    name, *rest = path
    if rest:
        written[name] = written.get(name) or {}
        _put(written[name], rest, value)
        value = written[name] or None
    if value is None:
        written.pop(name, None)
    elif not rest:
        written[name] = value


def _editable_settings(layout: SettingsLayout, also: Collection[str]) -> Iterator[Setting]:
    """`also` are those that the administrator's settings file allows."""
    for name, field in RuleScope.model_fields.items():
        yield _setting(field.alias or name, SCOPE, field)
    for section, model in layout.dataset_sections().items():
        allowed = _ALLOWED.get(section, "").split()
        allowed += _OF_EVERY_PLUGIN.split() if section.startswith("plugins.") else []
        for name, field in model.model_fields.items():
            full_name = f"{section}.{name}".lstrip(".")
            if name in allowed or full_name in also:
                yield _setting(full_name, section, field)


def _setting(name: str, section: str, field: FieldInfo) -> Setting:
    is_union = type(None) in get_args(field.annotation)
    types = [t for t in get_args(field.annotation) if t is not type(None)]
    kind = types[0] if is_union and len(types) == 1 else field.annotation
    kind = get_args(kind)[0] if get_origin(kind) is Annotated else kind
    choices = _choices(kind)
    is_list = get_origin(kind) is tuple and _is_text(get_args(kind)[0])
    return Setting(
        name=name,
        section=section,
        description=" ".join((field.description or "").split()),
        default=to_jsonable_python(field.default),
        form="choice" if choices else "list" if is_list else "text" if kind is str else "yaml",
        choices=choices,
    )


def _choices(kind: Any) -> tuple[Any, ...]:
    if kind is bool:
        return (True, False)
    if isinstance(kind, type) and issubclass(kind, StrEnum):
        return tuple(member.value for member in kind)
    return get_args(kind) if get_origin(kind) is Literal else ()


def _is_text(kind: Any) -> bool:
    return kind is str or get_args(kind)[:1] == (str,)
