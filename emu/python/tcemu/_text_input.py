"""PTX and traces are given as a path or as the text itself."""

import os

Source = str | bytes | os.PathLike[str]


def as_text(source: Source) -> bytes | None:
    """None if the source names a file. Text has a line break, which a path does not."""
    if isinstance(source, str) and "\n" in source:
        return source.encode()
    return source if isinstance(source, bytes) else None
