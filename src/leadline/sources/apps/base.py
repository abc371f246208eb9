"""What the applications share: an address, one client, and errors in our own words."""

import re
import threading
from abc import abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

from sqlalchemy.engine import URL

from leadline.model.errors import (
    DatasetError,
    LeadlineError,
    SettingsError,
    SourceError,
    suggestion,
)
from leadline.secrets.references import resolve, resolved
from leadline.sources.base import Address, Source
from leadline.sources.databases import urls

CONNECT_SECONDS = 15
REFUSED = "The login was refused: check the user and the password."
DENIED = "This user may not read it: grant that, or exclude it with a rule."
UNREACHABLE = "The server does not answer: check its address, its certificate and the network."
TIMEOUT = "The read ran out of time: raise `statement_timeout`."

_HOSTS = re.compile(r"(.*?://(?:.*@)?)([^/?]*)(.*)", re.DOTALL)
_HOST = re.compile(r"(?:[\w.%-]+|\[[\w:.%]+\])(?::\d+)?")
_STAND_IN = "leadline-hosts"
"""For a list of hosts, which SQLAlchemy cannot parse."""


class AppSource(Source):
    is_local = False
    system_schemas: ClassVar[Collection[str]] = ()
    """One in a URL is there for the login, and stands for all the others."""
    parameters: ClassVar[tuple[str, ...] | None] = None
    """Those that it takes, unless its driver checks them."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.url, self.hosts = _parsed(address.url)
        shown = self.url.difference_update_query(filter(_is_secret, self.url.query))
        self.location = urls.public_url(shown).replace(_STAND_IN, self.hosts, 1)
        self.schema = None if self.url.database in self.system_schemas else self.url.database
        self.default_name = self.schema or re.split("[:,]", self.hosts)[0]
        self.max_readers = address.connections
        self._client: Any = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type[Self], tuple[Address]]:
        return type(self), (self.address,)

    @abstractmethod
    def connect(self, password: str | None, settings: dict[str, Any]) -> Any:
        """A client that threads can share, and that has a `close`."""

    @abstractmethod
    def cause(self, error: Exception) -> str | None:
        """Why the driver failed, where that is known."""

    @property
    def client(self) -> Any:
        with self._lock, self.asking("connect to"):
            if self._client is None:
                reference = self.address.password
                password = resolve(reference) if reference else self.url.password
                self._client = self.connect(password, self._settings())
            return self._client

    @contextmanager
    def asking(self, purpose: str | None = None) -> Iterator[None]:
        """Rewords a driver's errors, which may quote data. With a purpose, the source fails."""
        try:
            yield
        except Exception as error:
            is_ours = isinstance(error, LeadlineError)
            if is_ours and not (purpose and isinstance(error, DatasetError)):
                raise
            cause = str(error) if is_ours else self.cause(error)
            cause = cause or f"The driver failed with {type(error).__name__}."
            if purpose:
                raise SourceError(f"Cannot {purpose} {self.location}. {cause}") from error
            raise DatasetError(cause) from error

    def path(self, schema: str, name: str) -> tuple[str, ...]:
        return (name,) if self.schema else (schema, name)

    def close(self) -> None:
        with self._lock:
            client, self._client = self._client, None
        if client is not None:
            client.close()

    def _settings(self) -> dict[str, Any]:
        options = resolved(self.address.options)
        if self.parameters is None:
            return options
        given = {name: urls.typed(texts[-1]) for name, texts in self.url.normalized_query.items()}
        for name in sorted({*given, *options}.difference(self.parameters)):
            hint = suggestion(name, self.parameters)
            raise SettingsError(f"This source has no parameter {name!r}.{hint}")
        return given | options


def _is_secret(parameter: str) -> bool:
    """MongoDB's may hold a session token."""
    return parameter.lower() == "authmechanismproperties"


def _parsed(text: str) -> tuple[URL, str]:
    before, hosts, after = _HOSTS.findall(text)[0]
    url = urls.parse_url(before + _STAND_IN + after)
    if url.host != _STAND_IN or not all(map(_HOST.fullmatch, hosts.split(","))):
        raise SettingsError(
            "The URL cannot be read. Write it as scheme://user@host:port/database,"
            " with any other @ as %40."
        )
    return url.set(drivername=url.drivername.lower()), hosts.lower()
