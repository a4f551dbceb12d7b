"""Where the elements of a matrix are. docs/layout.md describes the settings."""

import shutil
from ctypes import byref, c_uint, c_uint64, c_void_p

import numpy as np
from numpy.typing import NDArray

from ._context import Context, free_with, option_text
from ._library import library, take_text
from .findings import Finding, bad_input
from .formats import Setting, setting_text

_SCREEN_ROWS = 16


class Layout:
    """Printing one draws it, and so does a notebook."""

    def __init__(self, request: str, *, arch: str | None = None, elements: bool = False) -> None:
        self.request, self._arch, self._elements = request, arch, elements
        self._context, self._handle = Context({"arch": arch}), c_void_p()
        library().tcemu_create_layout(self._context, request.encode(), elements, byref(self._handle))
        self._context.take_report().check()
        free_with(self, library().tcemu_free_layout, self._handle)
        self._summary = library().tcemu_get_layout_summary(self._handle).contents

    @property
    def differs(self) -> bool:
        """Of a comparison: whether any element is read from where it was not written."""
        return bool(self._summary.differs)

    def vs(self, descriptor: int | str = "", /, **settings: Setting) -> "Layout":
        """This layout, as written, beside a descriptor that reads it, or that descriptor's fields."""
        request = f"{self.request} vs {_request(descriptor, settings)}"
        return Layout(request, arch=self._arch, elements=self._elements)

    def addresses(self, *, bits: bool = False) -> NDArray[np.int64]:
        """The byte of shared memory that holds each element, by [mn, k]; or with `bits`, its first bit."""
        rows, columns = range(self._summary.mn), range(self._summary.k)
        if not rows:
            raise bad_input("an instruction's layout has no addresses", "`tables()` gives its registers")
        found = [[library().tcemu_element_bit(self._handle, mn, k) for k in columns] for mn in rows]
        return np.array(found, np.int64) // (1 if bits else 8)

    def descriptor(self, mn: int = 0, k: int = 0) -> int:
        """The descriptor that reads these TMA boxes from an element on."""
        descriptor = c_uint64()
        library().tcemu_derive_descriptor(self._context, self._handle, mn, k, byref(descriptor))
        self._context.take_report().check()
        return descriptor.value

    def tables(self) -> dict[str, list[list[str]]]:
        """The cells of the picture, by title, row and column."""
        tables, rows, columns = {}, c_uint(), c_uint()
        for table in range(self._summary.tables):
            title = library().tcemu_get_layout_table(self._handle, table, byref(rows), byref(columns))
            cell = library().tcemu_get_layout_cell
            tables[title.decode()] = [
                [cell(self._handle, table, row, column).decode() for column in range(columns.value)]
                for row in range(rows.value)
            ]
        return tables

    def text(self, *, rows: int = 0, width: int = 0, colour: bool = False) -> str:
        """The picture, with tables cut at `rows` and `width` unless those are 0."""
        return take_text(library().tcemu_layout_text(self._handle, rows, width, colour))

    def svg(self) -> str:
        return take_text(library().tcemu_layout_svg(self._handle))

    _repr_svg_ = svg

    def __str__(self) -> str:
        return self.text(rows=_SCREEN_ROWS, width=shutil.get_terminal_size((140, 0)).columns).rstrip()

    def __repr__(self) -> str:
        return f"Layout({self.request!r})"


def _request(subject: int | str, settings: dict[str, Setting]) -> str:
    words = [subject if isinstance(subject, str) else f"{subject:#x}"]
    for name, value in settings.items():
        words.append(setting_text(name, option_text(value) if isinstance(value, bool) else value))
    return " ".join(words).strip()


def layout(
    subject: int | str | Finding = "",
    /,
    *,
    arch: str | None = None,
    elements: bool = False,
    **settings: Setting,
) -> Layout:
    """The layout of a descriptor, a TMA box or an instruction; or both layouts of a finding."""
    if isinstance(subject, Finding):
        if "layouts" not in subject.json:
            raise bad_input(f"this `{subject.id}` finding has no layouts to draw")
        subject = " vs ".join(_request("", subject.json["layouts"][side]) for side in ("written", "read"))
    return Layout(_request(subject, settings), arch=arch, elements=elements)
