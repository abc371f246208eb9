"""Reads the settings file, and edits it with its comments kept."""

import codecs
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from leadline.model.errors import SettingsError
from leadline.storage.drafts import replacing
from leadline.storage.locks import folder_lock

_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def read_document(path: Path) -> Mapping[str, Any]:
    return parse(path.read_bytes(), path) if path.exists() else {}


def parse(content: bytes | str, path: Path) -> Mapping[str, Any]:
    from yaml import YAMLError

    from leadline.settings.yaml_syntax import RepeatedNameError, loaded

    try:
        document = loaded(content)
    except (YAMLError, RecursionError) as error:  # Its message quotes the file, passwords too.
        mark = getattr(error, "problem_mark", None)
        line = f" at line {mark.line + 1}" if mark else ""
        fix = "Check its indents, quotes and brackets, and save it as UTF-8."
        if isinstance(error, RepeatedNameError):
            fix = "A name is given twice."
        raise SettingsError(f"{path} is not valid YAML{line}. {fix}") from None
    except ValueError:
        raise SettingsError(f"{path} has a date that does not exist. Mend or quote it.") from None
    if not isinstance(document, dict | None):
        raise SettingsError(f"{path} should hold sections, such as `sources:` and `rules:`.")
    return document or {}


@contextmanager
def editing(path: Path, check: Callable[[Mapping[str, Any]], object]) -> Iterator[dict[str, Any]]:
    """Yields the document to change in place. It is saved whole, once `check` has passed it."""
    from leadline.settings.rewriting import Draft

    path = path.resolve()
    with folder_lock(path.parent):
        content = path.read_bytes() if path.exists() else b""
        before = parse(content, path)
        text = content.decode("utf-16" if content.startswith(_UTF_16) else "utf-8-sig")
        draft = Draft(text.replace("\r\n", "\n"), before)
        yield draft.document
        edited = draft.text()
        check(_as_meant(edited, draft.document, path))
        with replacing(path) as new:
            new.write_text(edited, "utf-8", newline="\r\n" if "\r\n" in text else "")


def _as_meant(text: str, meant: Mapping[str, Any], path: Path) -> Mapping[str, Any]:
    from pydantic_core import to_jsonable_python

    with suppress(SettingsError):
        if to_jsonable_python(written := parse(text, path)) == to_jsonable_python(meant):
            return written
    raise SettingsError(
        f"That part of {path.name} is shared with another by a YAML anchor, such as `&name`. "
        "Change it in the file."
    )
