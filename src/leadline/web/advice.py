"""Leadline's messages name the flag or command that helps. A browser has neither."""

import re

_IN_A_BROWSER = {
    r"([Aa]dd )?--mode (full|incremental)": r"\1the load setting `mode: \2`",
    r"--(key|watermark|mask|history)\b": r"the load setting `\1`",
    r"--format (parquet)": r"the load setting `format: \1`",
    r" with --to\b": "",
    r"assign it with --broken": "assign it and tick that its values repeat",
    r", or set LEADLINE_DEBUG=1[^.]*": "",
    r"Check --only ": "Check the dataset pattern ",
    r"^--only\b": "The list of datasets to read",
    r"`leadline lake truncate`": "Truncate",
    r"`leadline runs` lists them": "The Scans page lists them",
    r"See `leadline versions`": "The Versions page lists them",
    r"`leadline decisions` lists what was": "Reload the page",
    r"`leadline glossary add` makes one": "You can make one in the library",
    r"`leadline users link` makes one": "Whoever runs the server can make another",
    r"Use --source, or --format csv": "Choose one source, or take the CSV",
    r"Sign in, or send a valid API token .*": "You are signed out. Sign in in another tab, and "
    "send this again.",
}
_NEEDS_A_TERMINAL = re.compile(
    r"LEADLINE_DEBUG|`leadline |\b(?:pip|apt|brew) (?:un)?install |(?<![\w'\"-])--[a-z]{2}"
)
_SENTENCE_END = re.compile(r"(?<=[.?!]) (?=[A-Z`-])")
_ASK = "Whoever runs the server can look into it."


def for_a_browser(message: str) -> str:
    """Advice that is not listed gives way to a general sentence. The cause, which is first, stays.

    >>> for_a_browser("The table has no known key. Name one with --key.")
    'The table has no known key. Name one with the load setting `key`.'
    >>> for_a_browser("Unexpected KeyError. Set LEADLINE_DEBUG=1 to see where it arose.")
    'Unexpected KeyError. Whoever runs the server can look into it.'
    """
    for advice, instead in _IN_A_BROWSER.items():
        message = re.sub(advice, instead, message)
    message = re.sub(r"(?<=\. )the load setting", "The load setting", message)
    cause, *advised = _SENTENCE_END.split(message)
    kept = [sentence for sentence in advised if not _NEEDS_A_TERMINAL.search(sentence)]
    return " ".join([cause, *kept, *[_ASK] * (kept != advised)])
