"""Runs PTX, Triton and Gluon kernels for Hopper and Blackwell on a CPU. docs/python.md is the manual."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from ._api import *  # noqa: F403
else:
    # Any Python below `tcemu run` imports this as it starts, so NumPy waits until a name is used.
    def __getattr__(name: str) -> Any:
        api = importlib.import_module("._api", __name__)
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(api, name)

    def __dir__() -> list[str]:
        return [*globals(), *__getattr__("__all__")]
