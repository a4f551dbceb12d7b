"""python -m tcemu [options] SCRIPT [ARGS]: runs a Python program whose kernels then need no GPU."""

import argparse
import os
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

from . import __version__, _journal
from ._ending import INTERRUPTED, Ending
from ._library import LibraryError
from .findings import Error

_FLAG: dict[str, Any] = {"action": "store_const", "const": True}
_OPTIONS: dict[str, dict[str, Any]] = {
    "arch": {"help": "sm_90a (the default) or sm_100a"},
    "autotune": {
        "metavar": "first|all|N",
        "help": "the configurations to run (default: the first that fits)",
    },
    "benchmarks": _FLAG | {"help": "run each case of a triton.testing.perf_report once, rather than none"},
    "no-check": _FLAG | {"const": False, "dest": "check", "help": "report only what stops the kernel"},
    "pedantic": _FLAG | {"help": "also report what the ISA forbids but working kernels do"},
    "werror": _FLAG | {"help": "exit with status 1 after a warning too"},
    "suppress": {"metavar": "ID[@FILE[:LINE]]", "action": "append", "help": "leave these findings out"},
    "suppressions": {"metavar": "FILE", "type": os.path.abspath, "help": "leave out those that a file lists"},
    "schedule": {"metavar": "SEED", "help": "interleave warps in another legal order"},
    "threads": {"metavar": "N", "help": "host threads (default: one for each processor)"},
    "sms": {"metavar": "N", "help": "multiprocessors of the emulated chip"},
    "max-steps": {"metavar": "N", "help": "stop a cluster after N instructions"},
    "once": _FLAG | {"help": "do not check a launch that repeats an earlier one"},
    "kernel": {"metavar": "TEXT", "help": "check only kernels with this in their names"},
    "launches": {"metavar": "N[-[M]]", "help": "check only these launches of each process, counted from 1"},
    "record": {"metavar": "FILE", "type": os.path.abspath, "help": "write what one cluster does as a trace"},
    "record-launch": {"metavar": "N", "help": "record the Nth launch"},
    "record-block": {"metavar": "X,Y,Z", "help": "record this block's cluster"},
}


def _parse() -> dict[str, Any]:
    parser = argparse.ArgumentParser(
        prog="python -m tcemu",
        usage="%(prog)s [options] (SCRIPT | -m MODULE) [ARGS]",
        description="Run a Python program with an emulated GPU for Triton, Gluon and torch.",
        epilog="The exit status is 1 for an error finding, 2 for bad input, 3 for something not modelled, "
        "and otherwise the program's own.",
        allow_abbrev=False,
    )
    for name, details in _OPTIONS.items():
        parser.add_argument(f"--{name}", **details)
    parser.add_argument("--json", metavar="FILE", type=os.path.abspath, help="write the report as JSON")
    parser.add_argument("--sarif", metavar="FILE", type=os.path.abspath, help="write the findings as SARIF")
    parser.add_argument("--version", action="version", version=f"tcemu {__version__}")
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module, as python -m does")
    parser.add_argument("script", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    given = vars(parser.parse_args())
    given["command"] = [*(given["module"] or ()), *given.pop("script")]
    if given["command"][:1] == ["--"]:
        del given["command"][0]
    if not given["command"]:
        parser.error("give a script, or -m and a module")
    if given["module"] is None and not Path(given["command"][0]).exists():
        parser.error(f"there is no script {given['command'][0]}")
    return given


def _print_traceback(error: BaseException) -> None:
    """From the program's own first frame on."""
    if isinstance(error, Error):
        error.end_traceback_at_the_call()
    top = error.__traceback__
    while top and any(top.tb_frame.f_globals is above for above in (globals(), vars(runpy))):
        top = top.tb_next
    traceback.print_exception(type(error), error, top)


def _run(command: list[str], is_module: bool) -> int:
    """Returns the status that Python would."""
    sys.argv[:] = command
    try:
        if is_module:
            runpy.run_module(command[0], run_name="__main__", alter_sys=True)
        else:
            sys.path[0] = str(Path(command[0]).resolve().parent)
            runpy.run_path(str(Path(command[0]).absolute()), run_name="__main__")
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except (Exception, KeyboardInterrupt) as error:
        _print_traceback(error)
        return INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1
    return 0


def main() -> int:
    options = _parse()
    command, is_module = options.pop("command"), options.pop("module") is not None
    json_path, sarif_path = options.pop("json"), options.pop("sarif")
    try:
        journal = _journal.Journal(options)
    except Error as error:
        print(f"tcemu: error: {error.finding.message}", file=sys.stderr)
        return error.report.status
    except LibraryError as error:
        print(f"tcemu: error: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"tcemu: error: cannot make a temporary file: {error.strerror}", file=sys.stderr)
        return 2
    ending = Ending(journal, json_path, sarif_path)
    return ending.status_so_far(_run(command, is_module))


if __name__ == "__main__":
    sys.exit(main())
