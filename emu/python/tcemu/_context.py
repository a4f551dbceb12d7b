"""A tcemu_context: its options, and its findings as reports."""

import json
import os
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ._library import library, take_text
from .findings import Finding, Launch, Report

Option = bool | int | str | os.PathLike[str] | Iterable[str] | None


def option_text(value: Option) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if isinstance(value, Iterable):  # suppressions, or a block's coordinates
        items = list(value)
        return "\n".join(items) if all(isinstance(item, str) for item in items) else ",".join(map(str, items))
    return str(value)


def free_with(owner: object, free: Callable[[Any], object], handle: object) -> None:
    """Not at exit, when a daemon thread may still be in the library."""
    weakref.finalize(owner, free, handle).atexit = False


class Context:
    """ctypes takes one for the pointer that it holds."""

    def __init__(self, options: Mapping[str, Option]) -> None:
        self._as_parameter_ = library().tcemu_create()
        if not self._as_parameter_:
            raise MemoryError
        free_with(self, library().tcemu_destroy, self._as_parameter_)
        for name, value in options.items():
            if value is not None:
                library().tcemu_set_option(
                    self, name.replace("_", "-").encode(), os.fsencode(option_text(value))
                )
        self.take_report().check()

    def add_report(self, text: str) -> None:
        library().tcemu_add_report(self, text.encode())

    def take_report(self) -> Report:
        """All that has happened since the last call."""
        document = json.loads(take_text(library().tcemu_report_json(self)))
        status = library().tcemu_verdict(self)
        library().tcemu_clear_report(self)
        findings = tuple(map(Finding.from_json, document["findings"]))
        return Report(findings, tuple(map(Launch.from_json, document["launches"])), status)
