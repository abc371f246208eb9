"""How much of a file is read. A file past a limit is refused."""

MAX_RECORD_BYTES = 64 << 20
"""Of a row of delimited text, or a record of JSON or XML, and so of any field."""
MAX_WHOLE_BYTES = 1 << 30
"""Of a file that can only be read whole, such as a workbook, once it is unpacked."""
MAX_NESTING = 64
MAX_COLUMNS = 20_000
MAX_EXPANSION = 500
"""How many times its own size a file may unpack to, beyond `FREE_BYTES`."""
FREE_BYTES = 64 << 20

RECORD_TOO_LARGE = f"A record is larger than the limit of {MAX_RECORD_BYTES >> 20} MiB."
FILE_TOO_LARGE = f"It must be read whole, and is over the limit of {MAX_WHOLE_BYTES >> 30} GiB."
TOO_DEEP = f"Its records nest deeper than the limit of {MAX_NESTING} levels."
TOO_WIDE = f"It has more than the limit of {MAX_COLUMNS:,} columns."
TOO_MANY_CELLS = "A sheet spans more than the limit of 100 million cells. Clear its stray cells."
UNPACKS_TOO_FAR = f"It unpacks to more than the limit of {MAX_EXPANSION} times its size."


def unpacked_limit(size: int) -> int:
    return FREE_BYTES + MAX_EXPANSION * size
