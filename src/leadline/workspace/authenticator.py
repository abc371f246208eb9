"""Turns a password, a link, a session or a token into a workspace for that user."""

import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from leadline.model.access import CredentialKind, TooManyAttemptsError
from leadline.workspace.credentials import Credentials
from leadline.workspace.workspace import Workspace

_MEMORY_SECONDS = 15 * 60
_MOST_FOR_A_NAME = 5
_MOST_FROM_AN_ADDRESS = 30


class Authenticator:
    """A server holds this and nothing else, so no request can get the owner's workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        workspace.open_catalog(create=workspace.config.exists())
        workspace.settings_file.check()
        self._credentials = Credentials(workspace.catalog.accounts)
        self._attempts = _Attempts()
        self.hosts = workspace.settings.web.hosts

    def owners_link(self) -> str:
        return self._workspace.accounts.make_link()

    def sign_in(self, name: str, password: str, address: str) -> str:
        """Returns the secret of a new session."""
        self.require_password(name, password, address)
        return self._credentials.start_session(name)

    def require_password(self, name: str, password: str, address: str) -> None:
        """Wrong attempts count against one password, so a new one lifts the lock."""
        guessed_at = f"{self._workspace.catalog.accounts.password_hash(name)} {name}"
        with self._attempts.one(guessed_at, address):
            self._credentials.require_password(name, password)

    def follow_link(self, secret: str) -> str:
        return self._credentials.start_session(self._credentials.use_link(secret))

    def sign_out(self, session: str) -> None:
        self._credentials.end_session(session)

    def admit(self, secret: str, kind: CredentialKind) -> Workspace:
        """Rights and settings are read anew, so that a change holds from the next request."""
        user = self._credentials.holder(secret, kind)
        self._workspace._owners.follow_settings()
        return self._workspace.for_user(user)

    def close(self) -> None:
        self._workspace.close()


class _Attempts:
    """An attempt counts from its start, so that many at once gain nothing, until it succeeds."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: deque[tuple[float, str, str]] = deque()

    @contextmanager
    def one(self, name: str, address: str) -> Iterator[None]:
        with self._lock:
            attempt = (time.monotonic(), name, address)
            while self._recent and self._recent[0][0] < attempt[0] - _MEMORY_SECONDS:
                self._recent.popleft()
            names = Counter(name for _, name, _ in self._recent)
            addresses = Counter(address for _, _, address in self._recent)
            if names[name] >= _MOST_FOR_A_NAME or addresses[address] >= _MOST_FROM_AN_ADDRESS:
                raise TooManyAttemptsError(
                    "Too many attempts. Try again in a quarter of an hour, or ask an "
                    "administrator for a new password."
                )
            self._recent.append(attempt)
        yield
        with self._lock, suppress(ValueError):
            self._recent.remove(attempt)
