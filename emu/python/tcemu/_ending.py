"""The verdict and reports of `python -m tcemu`, however the program ends."""

import atexit
import ctypes
import json
import os
import shutil
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from . import _journal
from .findings import Finding, Report

INTERRUPTED = 128 + signal.SIGINT
_FAULT, _BAD_INPUT, _NO_VERDICT = 1, 2, 3


def _write_whole(path: Path, text: str) -> None:
    """As the tcemu command writes a file: see docs/limits.md."""
    names_a_descriptor = any(map(path.match, ("/dev/stdout", "/dev/stderr", "/dev/fd/*", "/proc/*/fd/*")))
    if path.exists() and (names_a_descriptor or not path.is_file()):
        with path.open("a", encoding="utf-8") as stream:
            stream.write(text)
        return
    target = path.resolve()
    part = target.with_name(f"{target.name}.{os.getpid()}.part")
    try:
        part.unlink(missing_ok=True)
        with part.open("x", encoding="utf-8") as file:
            file.write(text)
        if target.exists():
            shutil.copymode(target, part)
        part.replace(target)
    except OSError:
        with suppress(OSError):
            part.unlink()
        raise


def _was_interrupted(report: Report) -> bool:
    return any(finding.id == "interrupted" for finding in report.findings)


def _mark_interrupted(report: Report) -> Report:
    """A fault that was found stands, and all else is no verdict."""
    findings = report.findings
    if not _was_interrupted(report):
        members = {"id": "interrupted", "severity": "error", "status": _NO_VERDICT, "count": 1}
        members |= {"message": "the run was interrupted", "file": None, "line": 0, "notes": [], "help": ""}
        findings += (Finding.from_json(members),)
    return replace(report, findings=findings, status=_FAULT if report.status == _FAULT else _NO_VERDICT)


def _json_text(report: Report, status: int, program_status: int) -> str:
    document = json.loads(report.to_json()) | {"status": status, "program_status": program_status}
    if _was_interrupted(report):
        document["interrupted"] = True
    return json.dumps(document, indent=1) + "\n"


class Ending:
    """Gives the verdict when no more can be launched: after threads and exit handlers, or at os._exit."""

    def __init__(self, journal: _journal.Journal, json_path: str | None, sarif_path: str | None) -> None:
        self._journal, self._json_path, self._sarif_path = journal, json_path, sarif_path
        self._program_status = self._python_status = 0
        self._exit_at_once = os._exit
        os._exit = self._exit
        atexit.register(self._at_exit)

    def status_so_far(self, program_status: int) -> int:
        """What Python is to exit with, unless there is more to come."""
        self._program_status = program_status
        found = self._journal.total().status if self._journal.is_read_here else 0
        self._python_status = found or program_status
        return self._python_status

    def _conclude(self, program_status: int) -> int:
        os._exit = self._exit_at_once
        if not self._journal.is_read_here:
            return program_status
        report = self._journal.total()
        self._journal.close()
        if program_status == INTERRUPTED:
            report = _mark_interrupted(report)
        status = report.status or (_BAD_INPUT if _journal.all_left_out(report) else program_status)
        with suppress(OSError, ValueError):  # the program may have closed it
            sys.stdout.flush()
        lines = [_journal.summary(report, self._journal.emulation.device.arch)]
        for path, is_json in ((self._sarif_path, False), (self._json_path, True)):
            try:
                if path:
                    text = _json_text(report, status, program_status) if is_json else report.to_sarif()
                    _write_whole(Path(path), text)
            except OSError as error:
                lines.append(f"error: cannot write {path}: {error.strerror}")
                status = status or _BAD_INPUT
        with suppress(OSError, ValueError):
            print(*(f"tcemu: {line}" for line in lines), sep="\n", file=sys.stderr, flush=True)
        return INTERRUPTED if program_status == INTERRUPTED and status != _FAULT else status

    def _exit(self, status: int) -> NoReturn:
        self._exit_at_once(self._conclude(status))

    def _at_exit(self) -> None:
        verdict = self._conclude(self._program_status)
        if verdict != self._python_status:
            # Python's exit handlers cannot change its status. C's run once it has closed the program's files.
            libc = ctypes.CDLL(None)
            libc["__cxa_atexit"](libc["_exit"], ctypes.c_void_p(verdict), None)
