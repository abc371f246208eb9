"""The plugins of one run, in order, and their parameters for each dataset."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from leadline.discovery.inspection import Step
from leadline.discovery.plugin import Parameters, Plugin
from leadline.discovery.steps import overrides
from leadline.model.datasets import Dataset, DatasetKind
from leadline.model.errors import LeadlineError, safe_message
from leadline.model.reports import Report
from leadline.model.runs import Failure
from leadline.pipeline.session import Session


class PluginSet:
    def __init__(self, session: Session, names: Sequence[str] | None, forced: bool = False) -> None:
        """A named plugin runs unless the settings turn it off, or even then if `forced`."""
        library = session.layout.plugins
        self._session, self._forced = session, forced
        self._named = {library.known(name) for name in names or ()}
        self._plugins: list[Plugin[Any]] = []
        self.fingerprints: dict[str, str] = {}
        self.failures: list[Failure] = []
        for name in library.names:
            if names is None or name in names:
                self._start(library.load(name))
        self._inspecting = [p for p in self._plugins if overrides(p, "survey", "inspect")]
        self.connecting = [plugin for plugin in self._plugins if overrides(plugin, "connect")]

    def parameters(self, plugin: Plugin[Any], dataset: Dataset) -> Parameters | None:
        """None where the plugin is off."""
        given = self._session.options(f"plugins.{plugin.name}", plugin.parameters, dataset)
        is_turned_on = plugin.name in self._named and "active" not in given.model_fields_set
        return given if given.active or is_turned_on or self._forced else None

    def inspecting(self, dataset: Dataset) -> list[Step]:
        return [
            (plugin, parameters)
            for plugin in self._inspecting
            if plugin.has_work()
            and (plugin.reads_documents or dataset.kind is not DatasetKind.DOCUMENT)
            and (parameters := self.parameters(plugin, dataset))
        ]

    def turned_off(self, datasets: Sequence[Dataset]) -> list[str]:
        """The named plugins that the settings keep from all of these datasets."""
        named = [plugin for plugin in self._plugins if plugin.name in self._named and datasets]
        return [p.name for p in named if not any(self.parameters(p, each) for each in datasets)]

    def counts(self, reports: Sequence[Report]) -> dict[str, int]:
        counts: dict[str, int] = {}
        for plugin in self._plugins:
            with suppress(Exception):  # A count that fails costs only itself.
                is_active = any(self.parameters(plugin, report.dataset) for report in reports)
                if is_active and plugin.has_work():
                    counts[plugin.label] = sum(map(plugin.count, reports))
        return counts

    def _start(self, kind: type[Plugin[Any]]) -> None:
        try:
            plugin = kind(self._session)
            self.fingerprints[plugin.name] = plugin.fingerprint()
        except LeadlineError:
            raise
        except Exception as error:
            self.failures.append(Failure("", safe_message(error), kind.name))
        else:
            self._plugins.append(plugin)
