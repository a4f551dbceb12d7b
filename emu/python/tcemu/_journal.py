"""How the processes of one run tell the first of them what they found. emu/cuda/protocol.h defines it."""

import fcntl
import os
import stat
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ._context import Context, Option, option_text
from .emulation import Emulation, emulate
from .findings import Finding, Report, report_here

JOURNAL = "TCEMU_JOURNAL"
QUIET = "TCEMU_QUIET"
_OPTION_PREFIX = "TCEMU_OPTION_"
_OWN_PREFIX = "TCEMU_PYTHON_"  # the C library would refuse these options
_OWN_OPTIONS = ("autotune", "benchmarks")


def _show(findings: Iterable[Finding]) -> None:
    colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    sys.stdout.flush()
    sys.stderr.writelines(finding.text(colour) for finding in findings)


def _append(path: str, record: str) -> None:
    """One appending write keeps the records of different processes apart."""
    data = record.encode() + b"\0"
    try:
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND), "wb", buffering=0) as journal:
            if journal.write(data) < len(data):
                raise OSError(f"the disk of {path} is full")
    except OSError:  # which the program may catch
        with suppress(OSError):
            Path(path).chmod(stat.S_IRWXU)
        raise


def hold(path: str) -> None:
    """Until this process ends, `tcemu run` waits for it."""
    with suppress(OSError):
        fcntl.flock(os.open(path, os.O_RDONLY), fcntl.LOCK_SH)


def _inherited_options() -> dict[str, Any]:
    return {
        name.removeprefix(prefix).lower(): value
        for prefix in (_OPTION_PREFIX, _OWN_PREFIX)
        for name, value in os.environ.items()
        if name.startswith(prefix)
    }


def join() -> Emulation:
    """Emulates as the environment says, writing every report to its journal."""
    path, quiet = os.environ[JOURNAL], QUIET in os.environ
    shown: set[object] = set()

    def publish(report: Report) -> None:
        causes = {(finding.id, finding.location, finding.instruction): finding for finding in report.findings}
        try:
            _append(path, report.to_json())
        finally:
            if not quiet:
                _show(finding for cause, finding in causes.items() if cause not in shown)
            shown.update(causes)

    options = _inherited_options()
    options["benchmarks"] = options.get("benchmarks") == "yes"
    return emulate(listener=publish, **options)


def _variable(option: str) -> str:
    name = option.replace("-", "_")
    return (_OWN_PREFIX if name in _OWN_OPTIONS else _OPTION_PREFIX) + name.upper()


def _set_variables(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


class Journal:
    """A new journal, which this process and those that it starts write to until it is closed."""

    def __init__(self, options: Mapping[str, Option], quiet: bool = False) -> None:
        descriptor, self._path = tempfile.mkstemp(prefix="tcemu-journal-")
        self._file, self._reader = os.fdopen(descriptor, "rb"), os.getpid()
        self._unfinished = b""
        self._records: list[str] = []
        variables = {JOURNAL: self._path, QUIET: "yes" if quiet else None}
        variables |= {
            _variable(name): option_text(value) for name, value in options.items() if value is not None
        }
        self._outer_variables = {name: os.environ.get(name) for name in variables}
        _set_variables(variables)
        self._werror = _inherited_options().get("werror")
        try:
            self.emulation = join()
        except BaseException:
            self._release()
            raise

    @property
    def is_read_here(self) -> bool:
        """False in a child of os.fork, which writes to it but must leave the rest to its parent."""
        return os.getpid() == self._reader

    def _fold(self, records: list[str]) -> Report:
        context = Context({"werror": self._werror})
        for record in records:
            context.add_report(record)
        return context.take_report()

    def news(self) -> Report:
        """What was written since the last call. A finding that repeats is counted."""
        *whole, self._unfinished = (self._unfinished + self._file.read()).split(b"\0")
        records = [record.decode(errors="replace") for record in whole]
        if os.fstat(self._file.fileno()).st_mode & stat.S_IXUSR:
            os.fchmod(self._file.fileno(), stat.S_IRUSR | stat.S_IWUSR)
            message = f"some launches or findings are lost: they could not be written to {self._path}"
            lost = report_here("file-error", message, "make room on that disk, or set TMPDIR")
            if QUIET not in os.environ:
                _show(lost.findings)
            records.append(lost.to_json())
        self._records += records
        if outer_path := self._outer_variables[JOURNAL]:
            for record in records:
                _append(outer_path, record)
        return self._fold(records) if records else Report()

    def total(self) -> Report:
        self.news()
        return self._fold(self._records)

    def _release(self) -> None:
        self._file.close()
        _set_variables(self._outer_variables)
        if self.is_read_here:
            Path(self._path).unlink(missing_ok=True)

    def close(self) -> None:
        self.emulation.stop()
        self._release()


def all_left_out(report: Report) -> bool:
    """The options kernel and launches must not let a run pass by checking none of it."""
    return bool(report.launches) and all(launch.left_out for launch in report.launches)


def summary(report: Report, arch: str) -> str:
    """Such as "3 launches on an emulated sm_90a: 1 error, 2 warnings"."""

    def count(number: int, noun: str, plural: str = "s") -> str:
        return f"{number} {noun}{'' if number == 1 else plural}"

    severities = [finding.severity for finding in report.findings]
    nouns = {"error": "error", "warning": "warning", "pedantic": "pedantic finding"}
    counts = [
        count(severities.count(severity), noun) for severity, noun in nouns.items() if severity in severities
    ]
    if not report.launches and not counts:
        return "no Triton kernel was launched, so none was checked"
    launches = count(len(report.launches), "launch", "es")
    if all_left_out(report):
        return f"error: the options kernel and launches leave nothing to check, out of {launches}"
    if left_out := sum(bool(launch.left_out) for launch in report.launches):
        launches += f" ({left_out} left out of the check)"
    return f"{launches} on an emulated {arch}: {', '.join(counts) or 'no findings'}"
