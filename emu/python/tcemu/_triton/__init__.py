"""Triton compiles as it always does, and finds the emulator where its CUDA driver would be."""

from collections import defaultdict
from typing import Any

import numpy as np
import triton

from ..arrays import Tensor, as_tensor
from ..emulation import Emulation
from ..findings import report_here
from . import benchmarks, cublas
from .driver import Driver

_OLDEST = (3, 6)


def _with_tensors(value: Any) -> Any:
    if isinstance(value, np.ndarray) and not isinstance(value, Tensor):
        return as_tensor(value)
    if isinstance(value, tuple):
        items = [_with_tensors(item) for item in value]
        if any(new is not old for new, old in zip(items, value, strict=True)):
            return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    return value


def _adapt_kernels(emulation: Emulation) -> None:
    """Kernels take NumPy arrays, and forget what was compiled or tuned for another device."""
    seen: set[int] = set()

    def run(original: Any, kernel: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if id(kernel) not in seen:
            seen.add(id(kernel))
            if isinstance(kernel, triton.runtime.JITFunction):
                emulation.patches.set(kernel, "device_caches", defaultdict(kernel.create_binder))
            else:
                emulation.patches.set(kernel, "cache", {})
        keywords = {name: _with_tensors(value) for name, value in keywords.items()}
        return original(kernel, *_with_tensors(arguments), **keywords)

    emulation.patches.wrap(triton.runtime.JITFunction, "run", run)
    emulation.patches.wrap(triton.runtime.Autotuner, "run", run)


def install(emulation: Emulation) -> None:
    if tuple(map(int, triton.__version__.split(".")[:2])) < _OLDEST:
        emulation.refuse(f"Triton {triton.__version__}", f"install {'.'.join(map(str, _OLDEST))} or later")
    if triton.knobs.runtime.interpret:
        message = "TRITON_INTERPRET is set, so kernels would not be compiled, and none checked"
        emulation.hear(report_here("bad-input", message, "unset it"))
    stand_in = Driver(emulation)
    emulation.patches.set(triton.runtime.driver, "_default", stand_in)
    emulation.patches.set(triton.runtime.driver, "_active", stand_in)
    emulation.patches.wrap(triton.compiler.CompiledKernel, "_init_handles", stand_in.utils.load)
    _adapt_kernels(emulation)
    benchmarks.install(emulation)
    cublas.install(emulation)
