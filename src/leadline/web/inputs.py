"""What pages and the API take from a request."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from fastapi import Depends, Query, Request
from pydantic import TypeAdapter, ValidationError
from starlette.datastructures import FormData

from leadline.model.browsing import Window
from leadline.model.errors import SettingsError
from leadline.workspace.domains import UsersChecksum

T = TypeVar("T")

LARGEST_WORKBOOK = 20 * 2**20
Count = Annotated[int, Query(ge=0, lt=2**31)]


async def _window(offset: Count = 0, limit: Annotated[int, Query(ge=1, le=500)] = 50) -> Window:
    return Window(offset, limit)


Paging = Annotated[Window, Depends(_window)]


@dataclass(frozen=True, kw_only=True)
class NewDomain:
    name: str
    label: str = ""
    names: tuple[str, ...] = ()
    pattern: str = ""
    values: tuple[str, ...] = ()
    checksum: UsersChecksum | None = None
    groups: tuple[str, ...] = ()
    min_percent: float | None = None
    sensitive: bool = False
    search: bool = False
    needs: Literal["name"] | None = None

    def definition(self) -> dict[str, Any]:
        """As the settings file writes it."""
        given = {name: value for name, value in vars(self).items() if value and name != "name"}
        return {name: list(v) if isinstance(v, tuple) else v for name, v in given.items()}


class FormFields:
    """A form that was posted."""

    def __init__(self, form: FormData) -> None:
        self._form = form

    def __contains__(self, name: str) -> bool:
        return name in self._form

    def __iter__(self) -> Iterator[str]:
        return iter(self._form)

    def shown(self, kind: Any = dict[str, Any]) -> Any:
        """What the form held when it was drawn, or None for one that makes something new."""
        return from_json(self.exact("shown"), kind) if "shown" in self else None

    def all(self, name: str) -> list[str]:
        """Exactly as they were sent."""
        given = [each for each in self._form.getlist(name) if isinstance(each, str)]
        if any("\0" in each for each in given):
            raise SettingsError(f"`{name}` holds a null character.")
        return given

    def exact(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def text(self, name: str) -> str:
        return self.exact(name).replace("\r\n", "\n").strip()

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.text(name).splitlines() if line.strip()]

    def words(self, name: str) -> list[str]:
        """Between commas."""
        return [word.strip() for word in self.text(name).split(",") if word.strip()]


async def _fields(request: Request) -> FormFields:
    return FormFields(await request.form(max_files=0, max_fields=2000))


Posted = Annotated[FormFields, Depends(_fields)]


def from_json(text: str, kind: type[T]) -> T:
    """What a page has put into a hidden field."""
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError:
        raise SettingsError("The form is damaged. Reload the page, and try again.") from None


def checked(given: object, kind: type[T] | Any, what: str = "The form") -> T:
    try:
        valid: T = TypeAdapter(kind).validate_python(given)
    except ValidationError as error:
        first = error.errors()[0]
        place = f"`{first['loc'][-1]}`" if first["loc"] else what
        raise SettingsError(f"{place} cannot be used: {first['msg']}.") from None
    return valid
