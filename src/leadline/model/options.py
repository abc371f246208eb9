"""The base of every group of settings."""

import ast
import inspect
import textwrap
from contextlib import suppress
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler


class Options(BaseModel):
    """A field's docstring becomes its description in the JSON Schema and the reference."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, hide_input_in_errors=True
    )

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: GetJsonSchemaHandler) -> Any:
        """Pydantic's `use_attribute_docstrings` would parse the source at every start."""
        schema = handler(core)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        for name, field in cls.model_fields.items():
            owner = next(each for each in cls.__mro__ if name in inspect.get_annotations(each))
            if (text := _docstrings(owner).get(name)) and (field.alias or name) in properties:
                properties[field.alias or name].setdefault("description", text)
        return schema


def _docstrings(model: type) -> dict[str, str]:
    """By field. A class that was made at run time has none."""
    found = {}
    with suppress(OSError, TypeError):
        [definition] = ast.parse(textwrap.dedent(inspect.getsource(model))).body
        for pair in pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = inspect.cleandoc(text)
    return found
