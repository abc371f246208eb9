"""Sketches reach the catalog encrypted under the workspace's key, which lies outside it."""

from dataclasses import replace
from typing import TypeVar

import msgspec

from leadline.model.keys import Sketch
from leadline.model.reports import Report
from leadline.secrets.key import WorkspaceKey

T = TypeVar("T")

_USE = "sketches"


def seal(key: WorkspaceKey, report: Report, purpose: str, content: object) -> Sketch:
    """Equal content gives an equal finding, so that an unchanged dataset makes no new version."""
    sealed = key.seal(_USE, msgspec.msgpack.encode(content))
    return Sketch(dataset=report.id, purpose=purpose, sealed=sealed)


def unseal(key: WorkspaceKey, sketch: Sketch, model: type[T]) -> T:
    return msgspec.msgpack.decode(key.unseal(_USE, sketch.sealed), type=model)


def resealed(key: WorkspaceKey, sketch: Sketch, content: object) -> Sketch:
    return replace(sketch, sealed=key.seal(_USE, msgspec.msgpack.encode(content)))


def stored_sketch(report: Report, purpose: str) -> Sketch | None:
    return next((sketch for sketch in report.all(Sketch) if sketch.purpose == purpose), None)
