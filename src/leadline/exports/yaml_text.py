"""YAML that reads the same under version 1.1, which dbt follows, and under 1.2."""

import re

import yaml


class _Dumper(yaml.CSafeDumper):  # type: ignore[misc]
    def ignore_aliases(self, data: object) -> bool:
        return True


# Text that looks like another type is quoted. PyYAML knows of `no`, but not of `y` or `1e3`.
_Dumper.add_implicit_resolver("!ambiguous", re.compile(r"[yYnN]$|[-+.]*\d"), None)


def rendered(document: object) -> bytes:
    text: str = yaml.dump(document, None, _Dumper, allow_unicode=True, sort_keys=False, width=-1)
    return text.encode()
