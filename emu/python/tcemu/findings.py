"""What tcemu has to say, as objects. docs/findings.md describes the ids and the JSON behind them."""

from __future__ import annotations

import json
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from . import _abi
from ._library import library, take_text

Json = Mapping[str, Any]

_PASSED_THROUGH = ("tcemu", "triton", "torch", "contextlib")


@dataclass(frozen=True)
class Location:
    file: str
    line: int = 0
    column: int = 0
    text: str | None = None  # of a line of PTX or of a trace

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


def _location(members: Json) -> Location | None:
    if not members.get("file"):
        return None
    return Location(members["file"], members["line"], members.get("column", 0), members.get("text"))


@dataclass(frozen=True)
class Note:
    message: str
    location: Location | None = None


@dataclass(frozen=True)
class Finding:
    id: str
    severity: str  # "error", "warning" or "pedantic"
    message: str
    location: Location | None  # in the Python or CUDA source, if the PTX names it
    instruction: Location | None = field(repr=False)  # in the PTX, when `location` is in the source
    notes: tuple[Note, ...] = field(repr=False)
    help: str | None = field(repr=False)
    status: int = field(repr=False)  # the exit status that it gives the tcemu command
    went_on: bool = field(repr=False)  # an error that did not stop the kernel
    json: Json = field(repr=False, compare=False)

    @classmethod
    def from_json(cls, members: Json) -> Finding:
        return cls(
            members["id"],
            members["severity"],
            members["message"],
            _location(members),
            _location(members.get("instruction", {})),
            tuple(Note(note["message"], _location(note)) for note in members.get("notes", ())),
            members.get("help") or None,
            members["status"],
            members.get("went_on", False),
            members,
        )

    def with_note(self, message: str, where: Location | None = None) -> Finding:
        note = {"message": message} | ({"file": where.file, "line": where.line} if where else {})
        return Finding.from_json({**self.json, "notes": [*self.json.get("notes", ()), note]})

    @property
    def headline(self) -> str:
        return f"{self.location or 'tcemu'}: {self.severity}: {self.message} [{self.id}]"

    def text(self, colour: bool = False) -> str:
        """The finding as the tcemu command prints it."""
        with _in_c(Report((self,))) as context:
            return take_text(library().tcemu_finding_text(library().tcemu_get_finding(context, 0), colour))

    def __str__(self) -> str:
        return self.text().rstrip()


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    cluster: tuple[int, ...]
    left_out: str | None  # "unchecked" or "skipped", by the options once, kernel or launches
    json: Json = field(repr=False, compare=False)

    @classmethod
    def from_json(cls, members: Json) -> Launch:
        grid, block, cluster = (tuple(members[name]) for name in ("grid", "block", "cluster"))
        return cls(members["kernel"], grid, block, cluster, members.get("left_out"), members)


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...] = ()  # first cause first
    launches: tuple[Launch, ...] = ()
    status: int = 0  # the exit status of the tcemu command: 0 if there is no error
    output: str = ""  # what kernels printed

    def to_json(self) -> str:
        launches, findings = [one.json for one in self.launches], [one.json for one in self.findings]
        document = {"format": 1, "launches": launches, "findings": findings, "status": self.status}
        return json.dumps(document, indent=1)

    def to_sarif(self) -> str:
        with _in_c(self) as context:
            return take_text(library().tcemu_report_sarif(context))

    def check(self) -> None:
        """Raises an Error if the report has one. Otherwise each finding becomes a Python warning."""
        if self.status:
            raise error_for(self)
        for finding in self.findings:
            warnings.warn(FindingWarning(finding), stacklevel=_user_frame()[1])


@contextmanager
def _in_c(report: Report) -> Iterator[int]:
    context = library().tcemu_create()
    if not context:
        raise MemoryError
    try:
        library().tcemu_add_report(context, report.to_json().encode())
        yield context
    finally:
        library().tcemu_destroy(context)


class FindingWarning(UserWarning):
    """A warning or a pedantic finding. Its one argument is the Finding."""


class Error(RuntimeError):
    """An error finding. With `brief`, its text leaves out the notes, as they have been shown."""

    def __init__(self, report: Report, brief: bool = False) -> None:
        super().__init__(report, brief)
        self.report, self._brief = report, brief

    @property
    def finding(self) -> Finding:
        """The finding that decides the status."""
        return next((one for one in self.report.findings if one.status), self.report.findings[0])

    def end_traceback_at_the_call(self) -> None:
        """The frames of Triton and of this package say nothing of a kernel's mistake."""
        last = link = self.__traceback__
        while link:
            last, link = last if is_library(link.tb_frame) else link, link.tb_next
        if last:
            last.tb_next = None

    def __str__(self) -> str:
        return self.finding.headline if self._brief else "\n".join(map(str, self.report.findings))


class Fault(Error):
    """The kernel or the trace is wrong."""


class BadInput(Error, ValueError):
    """A wrong argument, unreadable input, or a launch that the driver would refuse."""


class NotModelled(Error):
    """No verdict: something was used that tcemu does not model."""


def error_for(report: Report, brief: bool = False) -> Error:
    return {1: Fault, 2: BadInput, 3: NotModelled}.get(report.status, Error)(report, brief)


def is_library(frame: FrameType) -> bool:
    """Whether a frame is not the user's. Triton generates `dynamic_func` to bind a kernel's arguments."""
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package in _PASSED_THROUGH or frame.f_code.co_name == "dynamic_func"


def _user_frame() -> tuple[FrameType, int]:
    frame, level = sys._getframe(1), 1
    while frame.f_back and is_library(frame):
        frame, level = frame.f_back, level + 1
    return frame, level


def call_site() -> Location:
    """The line of the user's program that is running."""
    frame = _user_frame()[0]
    return Location(frame.f_code.co_filename, frame.f_lineno)


def _kind(finding_id: str) -> _abi.FindingKind:
    kind = library().tcemu_find_finding_kind(finding_id.encode())
    if not kind:
        raise bad_input(f"there is no finding `{finding_id}`", "`tcemu explain` lists them")
    contents: _abi.FindingKind = kind.contents
    return contents


def report_here(finding_id: str, message: str, fix: str = "") -> Report:
    """A finding of the package's own, at the user's line."""
    kind, site = _kind(finding_id), call_site()
    members = {"id": finding_id, "severity": kind.severity.decode(), "status": kind.status, "count": 1}
    members |= {"message": message, "file": site.file, "line": site.line, "notes": [], "help": fix}
    return Report((Finding.from_json(members),), status=kind.status)


def bad_input(message: str, fix: str = "") -> Error:
    return error_for(report_here("bad-input", message, fix))


def explain(finding_id: str) -> str:
    """What an id means, what a GPU would show, and the usual fix."""
    kind = _kind(finding_id)
    parts = (("", kind.meaning), ("On a GPU: ", kind.on_gpu), ("Fix: ", kind.fix))
    return "\n\n".join(lead + text.decode() for lead, text in parts if text)
