"""A code that is unique only by luck is referred to together with its scope.

Where `units` begins with `authority` and `code`, and another table has `unit_authority` just
before `unit_code`, the two are one reference, though no code happens to repeat.
"""

from dataclasses import replace

from leadline.discovery.relationships.links import Link
from leadline.discovery.relationships.single import Prove
from leadline.discovery.relationships.tables import is_adjacent

_REASON = "The column before it names the scope of the parent's key"


def with_scope(link: Link, prove: Prove) -> Link:
    key = link.parent_columns[0]
    if link.is_stated or key.place != 1:
        return link
    scope = next(iter(link.parent.columns.values()))
    if scope.facts.filled < scope.facts.rows or scope.facts.is_unique:
        return link
    for columns in link.child.by_role((scope, key)):
        if columns[1:] == link.columns and is_adjacent(columns):
            reasons = (*link.reasons, _REASON)
            wider = replace(link, columns=columns, parent_columns=(scope, key), reasons=reasons)
            alone, whole = prove(link.finding), not wider.is_rejected and prove(wider.finding)
            if alone and whole and whole.found_rows == alone.found_rows:
                return wider
    return link
