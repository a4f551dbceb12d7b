"""Replaying a trace. docs/traces.md defines the format."""

import os
from ctypes import byref, c_size_t, c_void_p, string_at
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._context import Context, Option, free_with
from ._library import library, take_text
from ._text_input import Source, as_text
from .findings import bad_input


class Replay:
    """What a trace left behind, even if it faulted."""

    def __init__(self, source: Source, **options: Option) -> None:
        self._context, self._trace = Context(options), c_void_p()
        if (text := as_text(source)) is None:
            library().tcemu_load_trace(self._context, os.fsencode(source), byref(self._trace))
        else:
            library().tcemu_parse_trace(self._context, b"<trace>", b".", text, len(text), byref(self._trace))
        if not self._trace:
            self._context.take_report().check()
        free_with(self, library().tcemu_free_trace, self._trace)
        library().tcemu_replay(self._context, self._trace)
        self.report = self._context.take_report()
        self.findings = self.report.findings
        summary = library().tcemu_get_replay_summary(self._trace).contents
        self.counts: dict[str, int] = {name: getattr(summary, name) for name, _ in summary._fields_}

    def buffer(self, name: str, dtype: DTypeLike = np.uint8, cta: int = 0) -> NDArray[Any]:
        """A flat copy of a buffer in global memory, or in the shared memory of a CTA."""
        size = c_size_t()
        address = library().tcemu_find_trace_buffer(self._trace, name.encode(), cta, byref(size))
        if not address:
            raise bad_input(f"the trace has no buffer `{name}`" + (f" in CTA {cta}" if cta else ""))
        return np.frombuffer(bytearray(string_at(address, size.value)), dtype)

    def text(self, name: str) -> str:
        """A buffer, registers or tensor memory, as `tcemu replay --print` shows them."""
        text = c_void_p()
        library().tcemu_print_trace_values(self._context, self._trace, name.encode(), byref(text))
        self._context.take_report().check()
        return take_text(text.value)


def replay(source: Source, /, *, raises: bool = True, **options: Option) -> Replay:
    """Runs a trace from a path or from text. Unless `raises` is false, an error finding is raised."""
    done = Replay(source, **options)
    if raises:
        done.report.check()
    return done
