"""Reads a database URL, and keeps its secrets out of what is shown or stored."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sqlalchemy.engine import URL, make_url
from sqlalchemy.exc import ArgumentError

from leadline.model.errors import SettingsError
from leadline.secrets.references import is_reference, resolve

_SECRET_NAME = r"\w*(?:pass(?:word|wd|phrase|code)|pwd|secret|token|private_?key|api_?key|logdata)"
_SECRET_KEY = re.compile(rf"(?:^|[.-])(?:{_SECRET_NAME}|credentials_(?:base64|info))$", re.I)
_SECRET_PAIR = re.compile(
    rf"""(?<![\w.-])[\w.-]*?{_SECRET_NAME}\s*=\s*(\{{(?:\}}\}}|[^}}])*\}}|'[^']*'|[^;&]*)[;&]?""",
    re.I,
)
_STRAY_AT = re.compile(r"://(?:[^:/]*:[^@]*@[^=]*@|[^:/]*:\d+/[^@?]*\?[^@]*@)")


def parse_url(text: str) -> URL:
    # Part of a password would be taken for the host, and be shown.
    if _STRAY_AT.search(text):
        raise SettingsError("The URL has an @ in a password or a parameter: write it as %40.")
    try:
        return make_url(text)
    except (ArgumentError, ValueError):
        raise SettingsError(
            "The URL cannot be read. Write it as scheme://user@host:port/database."
        ) from None


def public_url(url: URL) -> str:
    query = {
        name: tuple(map(without_secret_pairs, values))
        for name, values in url.normalized_query.items()
        if not _SECRET_KEY.search(name)
    }
    host = url.host and url.host.lower()
    bare = URL.create(url.drivername, url.username, None, host, url.port, url.database, query)
    return bare.render_as_string()


def without_secret_pairs(text: str) -> str:
    """For connection strings of the form `name=value;name=value`."""
    return _SECRET_PAIR.sub("", text)


def typed(text: str) -> str | int | bool:
    """A parameter of a URL as a driver expects it: the text "false" would be true."""
    if re.fullmatch("[1-9][0-9]{0,14}|0", text):
        return int(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def secrets_among(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from secrets_among(value)
        elif value is not None:
            for text in map(str, value if isinstance(value, tuple | list) else [value]):
                if is_reference(text):
                    yield resolve(text)
                yield from [text] if _SECRET_KEY.search(name) else _SECRET_PAIR.findall(text)


def scrubbed(message: str, secrets: Iterable[str]) -> str:
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        message = message.replace(secret, "***")
    return without_secret_pairs(message)
