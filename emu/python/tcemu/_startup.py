"""Imported by tcemu.pth in a child of a run. The child joins that run if it ever imports Triton or torch."""

import os
import sys

from ._patches import Patches

_INHERITED_JOURNAL = os.environ.get("TCEMU_JOURNAL", "")  # this process may yet start one of its own


def _join() -> None:
    from . import Emulation, Error, LibraryError, _journal

    _journal.hold(_INHERITED_JOURNAL)
    try:
        if not Emulation.started and _journal.JOURNAL in os.environ:
            _journal.join()
    except (Error, LibraryError) as error:  # raised from an import, it might be taken for a missing package
        print(error, file=sys.stderr, flush=True)
        os._exit(2)


_patches = Patches()
_patches.after_import("torch", _join)
_patches.after_import("triton", _join)
