"""The settings' YAML, which is version 1.2: `no` and `1:30` are text, and `010` is ten.

PyYAML's own rules are those of 1.1, but its C parser reads a long list of checks many times sooner.
"""

import re
from typing import Any

import yaml
from yaml.composer import Composer
from yaml.constructor import ConstructorError, SafeConstructor
from yaml.cyaml import CParser
from yaml.resolver import BaseResolver, Resolver

_TAG = "tag:yaml.org,2002:"
_AS_IN_PYYAML = {f"{_TAG}{name}" for name in ("null", "timestamp", "merge")}
_DIGITS = "[0-9][0-9_]*"
_SCALARS = {
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": f"[-+]?({_DIGITS}|0b[01]+|0o[0-7]+|0x[0-9a-fA-F]+)",
    "float": rf"[-+]?(({_DIGITS}(\.[0-9_]*)?|\.{_DIGITS})([eE][-+]?[0-9]+)?|\.(inf|Inf|INF))"
    r"|\.(nan|NaN|NAN)",
}


class RepeatedNameError(ConstructorError):  # type: ignore[misc]
    """A mapping has a key twice, and one of its values would be lost."""


class _Resolver(BaseResolver):  # type: ignore[misc]
    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in known if tag in _AS_IN_PYYAML]
        for first, known in Resolver.yaml_implicit_resolvers.items()
    }


for _name, _pattern in _SCALARS.items():
    _Resolver.add_implicit_resolver(f"{_TAG}{_name}", re.compile(f"({_pattern})$"), None)


class _Loader(Composer, CParser, SafeConstructor, _Resolver):  # type: ignore[misc]
    """Python's composer comes first, since the C one overflows its stack on deep nesting."""

    def __init__(self, content: bytes | str) -> None:
        CParser.__init__(self, content)
        for part in (Composer, SafeConstructor, _Resolver):
            part.__init__(self)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if (key.tag, key.value) in seen:
                raise RepeatedNameError(problem_mark=key.start_mark)
            seen.add((key.tag, key.value))
        return node

    def whole_number(self, node: yaml.ScalarNode) -> int:
        text = node.value.replace("_", "")
        return int(text, 10 if text.lstrip("+-").isdecimal() else 0)


_Loader.add_constructor(f"{_TAG}int", _Loader.whole_number)


class _InlineMapping(dict[Any, Any]):
    pass


class _InlineList(list[Any]):
    pass


class _Dumper(_Resolver, yaml.SafeDumper):  # type: ignore[misc]
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """A list stands indented under its key."""
        super().increase_indent(flow, False)

    def text(self, text: str) -> yaml.ScalarNode:
        """Escapes keep it on one line."""
        return self.represent_scalar(f"{_TAG}str", text, None if text.isprintable() else '"')


_Dumper.add_representer(str, _Dumper.text)
_Dumper.add_representer(_InlineMapping, lambda d, v: d.represent_mapping(f"{_TAG}map", v, True))
_Dumper.add_representer(_InlineList, lambda d, v: d.represent_sequence(f"{_TAG}seq", v, True))


def loaded(content: bytes | str) -> Any:
    """
    >>> loaded("[no, 1:30, 010, 1e3, true, ~]")
    ['no', '1:30', 10, 1000.0, True, None]
    """
    return _Loader(content).get_single_data()


def dumped(value: Any) -> str:
    return str(yaml.dump(value, None, _Dumper, allow_unicode=True, sort_keys=False, width=2**20))


def inline(value: Any) -> Any:
    """Marks a mapping or a list, so that it is written in brackets."""
    if isinstance(value, dict):
        return _InlineMapping(value)
    return _InlineList(value) if isinstance(value, list | tuple) else value


def compact(item: dict[str, Any]) -> Any:
    """Marks an item of a list, so that it is written on one line."""
    return inline(item) if len(item) > 1 else {name: inline(own) for name, own in item.items()}


def one_line(value: Any) -> str:
    """
    >>> one_line({"random": 500}), one_line("no: yes"), one_line(True)
    ('{random: 500}', "'no: yes'", 'true')
    """
    return dumped(inline([value])).strip()[1:-1]
