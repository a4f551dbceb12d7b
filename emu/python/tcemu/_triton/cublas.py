"""Triton's binding of cuBLAS, which programs make as they are imported and use for reference results."""

import functools
from typing import Any

from triton._C.libtriton import nvidia

from ..emulation import Emulation


class CublasLt:
    def __init__(self, emulation: Emulation, _workspace: Any) -> None:
        self._emulation = emulation

    def matmul(self, a: Any, b_transposed: Any, product: Any) -> None:
        """Through torch.matmul, except in its one 8-bit type."""
        import torch

        if a.dtype == torch.float8_e4m3fn:
            rows, columns = (matrix.view(torch.uint8).numpy() for matrix in (a, b_transposed))
            product.copy_(torch.from_numpy(self._emulation.device.matmul(rows, columns.T, "e4m3")))
        else:
            product.copy_(a @ b_transposed.T)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        fix = "compute the reference with torch"
        return lambda *_arguments: self._emulation.refuse(f"cuBLAS's {name}", fix)


def install(emulation: Emulation) -> None:
    emulation.patches.set(nvidia.cublas, "CublasLt", functools.partial(CublasLt, emulation))
