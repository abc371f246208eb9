"""The key behind sealed values, sketches and masks. It lies outside the catalog."""

import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_config_path

from leadline.secrets.references import resolve

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV


@dataclass(frozen=True)
class WorkspaceKey:
    secret: bytes = field(repr=False)
    origin: str = ""
    """The reference that it was read from, for messages."""

    @classmethod
    def load(cls, reference: str | None = None) -> "WorkspaceKey":
        """The team's key where `reference` names one, else the user's own."""
        reference = reference or f"file:{_own_key_file()}"
        return cls(resolve(reference).encode(), reference)

    def derive(self, purpose: str) -> bytes:
        return hmac.digest(self.secret, purpose.encode(), "sha256")

    def seal(self, purpose: str, content: bytes) -> bytes:
        """Encrypts it. Equal content gives equal bytes."""
        return _cipher(self, purpose).encrypt(content, None)

    def unseal(self, purpose: str, sealed: bytes) -> bytes:
        return _cipher(self, purpose).decrypt(sealed, None)

    @property
    def fingerprint(self) -> str:
        return self.derive("fingerprint").hex()[:16]


@lru_cache(maxsize=16)
def _cipher(key: WorkspaceKey, purpose: str) -> "AESSIV":
    # An unchanged rescan opens nothing, and need not wait for the import.
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

    return AESSIV(key.derive(purpose))


def _own_key_file() -> Path:
    path = user_config_path("leadline", ensure_exists=True) / "key"
    if not path.exists():
        # Linking a finished file lets two first scans agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(secrets.token_hex(32), file=draft, flush=True)
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path
