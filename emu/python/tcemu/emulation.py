"""Puts the emulator in the place of the GPU that Triton and torch look for."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from ._context import Option
from ._launch import report_so_far
from ._patches import Patches
from .device import Device
from .findings import Error, Finding, Launch, Report, bad_input, error_for, report_here

_ADAPTERS = {"torch": "tcemu._torch", "triton": "tcemu._triton"}


class Emulation:
    """In force from `emulate` until `stop`, or the end of a with statement. The latest one counts."""

    started: ClassVar[list[Emulation]] = []

    def __init__(
        self,
        device: Device,
        autotune: int | str,
        benchmarks: bool,
        listener: Callable[[Report], None] | None,
    ) -> None:
        if autotune not in ("first", "all") and not str(autotune).isdecimal():
            raise bad_input(f"autotune is first, all or the number of a configuration; not `{autotune}`")
        self.device, self.listener = device, listener
        self.autotune, self.benchmarks = str(autotune), benchmarks
        self.findings: list[Finding] = []
        self.launches: list[Launch] = []
        self.patches = Patches()
        self.last_work_was_a_launch = False  # only then can a dependent launch overlap it

    def _install(self) -> None:
        for package, adapter in _ADAPTERS.items():
            self.patches.after_import(package, functools.partial(self._adapt, adapter))

    def _adapt(self, adapter: str) -> None:
        importlib.import_module(adapter).install(self)

    def _start(self) -> None:
        if self.started:
            self.started[-1].patches.close()
        self.started.append(self)
        try:
            self._install()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        if self in self.started:
            was_in_force = self is self.started[-1]
            self.started.remove(self)
            self.patches.close()
            if was_in_force and self.started:
                self.started[-1]._install()

    def __enter__(self) -> Emulation:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stop()

    def note_other_work(self) -> None:
        self.last_work_was_a_launch = False

    def hear(self, report: Report) -> None:
        """With a listener to give the verdict later, only what would stop a GPU is raised."""
        self.findings += report.findings
        self.launches += report.launches
        if not self.listener:
            report.check()
            return
        self.listener(report)
        if any(finding.status and not finding.went_on for finding in report.findings):
            raise error_for(report, brief=True)

    @contextmanager
    def hearing_errors(self) -> Iterator[None]:
        try:
            yield
        except Error as error:
            report = error.report
        except KeyboardInterrupt as stop:
            if self.listener and (so_far := report_so_far(stop)):
                self.listener(so_far)
            raise
        else:
            return
        self.hear(report)

    def refuse(self, what: str, fix: str = "") -> None:
        self.hear(report_here("not-modelled", f"{what} is not modelled", fix))


def emulate(
    arch: str = "sm_90a",
    *,
    autotune: int | str = "first",
    benchmarks: bool = False,
    listener: Callable[[Report], None] | None = None,
    **options: Option,
) -> Emulation:
    """From now on Triton launches in the emulator, and torch has a "cuda" device in the host's memory.

    An error finding is raised at its launch, and the others become Python warnings. A `listener` gets
    every report instead, and only what stops a kernel is raised. The `options` are those of Device.
    """
    emulation = Emulation(Device(arch, **options), autotune, benchmarks, listener)
    emulation._start()
    return emulation
