"""Names and texts in SQL that is written by hand."""


def quoted(name: str, quotes: str = '""') -> str:
    """`quotes` are the opening and the closing mark."""
    opening, closing = quotes[0], quotes[1]
    return f"{opening}{name.replace(closing, closing * 2)}{closing}"


def literal(text: str, escapes_backslashes: bool = False) -> str:
    if escapes_backslashes:
        return "'{}'".format(text.replace("\\", "\\\\").replace("'", "\\'"))
    return quoted(text, "''")
