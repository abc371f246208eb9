"""Reads, edits and explains a workspace's settings."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from leadline.workspace.policy import UserContext
from leadline.workspace.settings_schema import json_schema


@dataclass(frozen=True)
class SettingInForce:
    name: str
    """With its section, such as "plugins.keys.threshold"."""
    value: Any
    origin: str
    """The rule that it came from, or "baseline" or "default"."""


class SettingsFile:
    """The settings file as a whole. Only the owner may use it."""

    def __init__(self, context: UserContext) -> None:
        context.policy().require_owner()
        self._context, self._resources = context, context.resources

    def check(self) -> None:
        from leadline.discovery.domains.library import load_library

        self._resources.layout.check()
        load_library(self._resources.settings)  # Domains may name each other, across files too.

    def json_schema(self) -> dict[str, Any]:
        return json_schema(self._resources.layout)

    def edit(self) -> AbstractContextManager[dict[str, Any]]:
        """Yields the file's content to change in place. Comments stay, and a mistake is refused."""
        return self._resources.editing_settings()

    def put(self, section: str, name: str, value: object) -> None:
        """Adds or replaces one entry of a top-level section."""
        with self.edit() as document:
            if not document.get(section):
                document[section] = {}
            document[section][name] = value

    def explain(self, dataset: str) -> list[SettingInForce]:
        """Every setting that holds for a dataset of the catalog."""
        settings, about = self._resources.settings, self._context.policy().find(dataset).dataset
        layout, names = self._resources.layout, (about.source, about.schema, about.name)
        layout.check()
        explained = [
            SettingInForce(name, patterns, str(rule))
            for rule in settings.rules.applying(*names)
            for name, patterns in rule.scope.crawl_filters.items()
        ]
        for section, model in layout.dataset_sections().items():
            layers = settings.layers(section, *names)
            origins = {name: origin for origin, layer in layers for name in layer}
            values = to_jsonable_python(settings.resolve(section, model, *names), by_alias=True)
            explained += (
                SettingInForce(f"{section}.{n}".lstrip("."), _given(v), origins.get(n, "default"))
                for n, v in values.items()
            )
        return explained


def _given(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {name: inner for name, inner in value.items() if inner is not None}
