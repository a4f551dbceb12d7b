"""Operators that a program defines in Python, and torch.compile."""

from collections.abc import Callable
from typing import Any

import torch

from .._patches import Patches
from .tensors import GpuOnTheHost, is_on_gpu

_TORCHS_OWN = ("aten", "prims")
_FOR_ANY_DEVICE = ("", "CompositeExplicitAutograd", "CompositeImplicitAutograd")


def _uncompiled(model: Any = None, **_options: Any) -> Any:
    """Its Triton kernels are then launched as they are written, and Inductor generates none."""
    return _uncompiled if model is None else model


def install(patches: Patches, mode: GpuOnTheHost) -> None:
    by_device: dict[str, dict[str, Callable[..., Any]]] = {}

    def register(
        original: Any, library: Any, op_name: Any, fn: Any, dispatch_key: str = "", **more: Any
    ) -> None:
        """The dispatcher sees only CPU tensors, so the kernels for both devices become one for the CPU."""
        key = dispatch_key or library.dispatch_key
        if library.ns in _TORCHS_OWN or fn is torch.library.fallthrough_kernel:
            original(library, op_name, fn, dispatch_key, **more)
        elif key in ("CPU", "CUDA"):
            kernels = by_device.setdefault(f"{library.ns}::{op_name}", {})
            kernels[key] = mode.around(fn)

            def choose(*arguments: Any, **keywords: Any) -> Any:
                device = "CUDA" if is_on_gpu(*arguments, *keywords.values()) else "CPU"
                return kernels.get(device, kernels[key])(*arguments, **keywords)

            if next(iter(kernels)) == key:
                original(library, op_name, choose, "CPU", **more)
        else:
            original(
                library, op_name, mode.around(fn) if key in _FOR_ANY_DEVICE else fn, dispatch_key, **more
            )

    patches.wrap(torch.library.Library, "impl", register)
    patches.set(torch, "compile", _uncompiled)
