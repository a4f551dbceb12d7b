"""One call of tcemu_launch: the memory that it sees, Ctrl-C, and notes that only Python can add."""

import _thread
import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from . import _abi
from ._context import Context
from ._library import library
from .arrays import Allocation, to_map
from .findings import Finding, Report, bad_input, call_site

_REPORT_SO_FAR = "_tcemu_report"  # an attribute of the exception


@contextmanager
def _mapped(context: Context, allocation: Allocation) -> Iterator[None]:
    """Memory that is read-only, perhaps for the processor too, is shown through a copy."""
    start, size = allocation.start, allocation.end - allocation.start
    copy = None if allocation.writable else ctypes.create_string_buffer(ctypes.string_at(start, size), size)
    if not library().tcemu_map(context, start, copy or start, size):
        raise bad_input(
            f"{allocation.name} is at {start:#x}, where the emulated device has memory of its own"
        )
    try:
        yield
    finally:
        library().tcemu_free(context, start)
    if copy and copy.raw != ctypes.string_at(start, size):
        raise bad_input(f"the kernel writes to {allocation.name}, which is read-only", "pass a copy")


def _interruptibly(context: Context, call: Callable[[], object]) -> None:
    """Python handles a signal only between its own instructions, so another thread makes the call."""
    running = _thread.allocate_lock()  # an Event is written in Python, and a second signal can break it
    running.acquire()
    has_ended = False

    def work() -> None:
        nonlocal has_ended
        try:
            call()
        finally:
            has_ended = True
            running.release()

    try:
        _thread.start_new_thread(work, ())
    except RuntimeError:  # Python is exiting, and starts no more
        work()
    stop: BaseException | None = None
    while not has_ended:  # the kernel must not outlive its arrays
        try:
            if stop:
                library().tcemu_set_interrupt(context, True)
            running.acquire()
        except BaseException as error:
            stop = stop or error
    if stop:
        library().tcemu_set_interrupt(context, False)
        vars(stop)[_REPORT_SO_FAR] = context.take_report()
        raise stop


def report_so_far(stop: BaseException) -> Report | None:
    """What a launch had found when this stopped it."""
    return vars(stop).get(_REPORT_SO_FAR)


def _annotate(finding: Finding, memory: Sequence[Allocation]) -> Finding:
    for allocation in memory:
        if any(note.message.endswith(f" bytes at {allocation.start:#x}") for note in finding.notes):
            finding = finding.with_note(f"that allocation holds {allocation.name}")
    return finding.with_note("launched here", call_site())


def launch(
    context: Context,
    kernel: Any,
    config: _abi.LaunchConfig,
    flags: int,
    packed: list[bytes],
    memory: list[Allocation],
) -> Report:
    printed: list[bytes] = []
    keep_output = _abi.OutputFunction(lambda _user, text, size: printed.append(ctypes.string_at(text, size)))
    arguments = (ctypes.c_char_p * len(packed))(*packed)
    memory = to_map(memory)
    with ExitStack() as mappings:
        for allocation in memory:
            mappings.enter_context(_mapped(context, allocation))
        library().tcemu_set_output(context, keep_output, None)
        _interruptibly(context, lambda: library().tcemu_launch_as(context, kernel, config, arguments, flags))
        report = context.take_report()
    findings = tuple(_annotate(finding, memory) for finding in report.findings)
    return replace(report, findings=findings, output=b"".join(printed).decode(errors="replace"))
