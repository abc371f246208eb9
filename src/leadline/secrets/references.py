"""Resolves a reference such as `env:NAME` at the moment that its secret is needed."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from leadline.model.errors import MissingExtraError, SettingsError

SCHEMES = ("env:", "file:", "keyring:")


def is_reference(text: str) -> bool:
    return text.startswith(SCHEMES)


def resolve(reference: str) -> str:
    scheme, _, name = reference.partition(":")
    if not is_reference(reference):
        raise SettingsError("Give a secret as env:NAME, file:PATH or keyring:SERVICE/USER.")
    secret = {"env": _from_environment, "file": _from_file, "keyring": _from_keyring}[scheme](name)
    if secret is None:
        raise SettingsError(f"The secret {reference} is not set.")
    return secret


def resolved(options: Mapping[str, Any]) -> dict[str, Any]:
    """With each reference replaced by its secret, in inner mappings too."""

    def inner(value: Any) -> Any:
        if isinstance(value, Mapping):
            return resolved(value)
        return resolve(value) if isinstance(value, str) and is_reference(value) else value

    return {name: inner(value) for name, value in options.items()}


def _from_environment(name: str) -> str | None:
    return os.environ.get(name)


def _from_file(name: str) -> str | None:
    path = Path(name).expanduser()
    return path.read_text(encoding="utf-8-sig").rstrip("\r\n") if path.is_file() else None


def _from_keyring(name: str) -> str | None:
    try:
        import keyring
    except ImportError:
        raise MissingExtraError("A keyring: secret", "keyring") from None
    service, _, user = name.rpartition("/")
    return keyring.get_password(service or "leadline", user)
