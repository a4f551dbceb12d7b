"""Triton's binding of cuBLAS, which programs make as they are imported and use for reference results."""

import functools
from typing import Any

from triton._C.libtriton import nvidia

from ..emulation import Emulation


class CublasLt:
    def __init__(self, emulation: Emulation, _workspace: Any) -> None:
        self._emulation = emulation

    def matmul(self, a: Any, b_transposed: Any, product: Any) -> None:
        """Through torch.matmul, which has no 8-bit types."""
        if a.element_size() == 1:
            a, b_transposed = a.float(), b_transposed.float()
        product.copy_(a @ b_transposed.T)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        fix = "compute the reference with torch"
        return lambda *_arguments: self._emulation.refuse(f"cuBLAS's {name}", fix)


def install(emulation: Emulation) -> None:
    emulation.patches.set(nvidia.cublas, "CublasLt", functools.partial(CublasLt, emulation))
