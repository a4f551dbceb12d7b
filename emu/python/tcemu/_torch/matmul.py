"""16-bit matrix products "on the GPU", summed as its tensor core would.

Tests compare a kernel with `a @ b` under tolerances that hold only because both use the tensor core.
"""

import functools
from typing import Any

import numpy as np
import torch

from ..device import Device
from .tensors import GpuOnTheHost, call_on_cpu, is_on_gpu, mark

_TYPES = {torch.float16: "f16", torch.bfloat16: "bf16"}
_RANKS = {"matmul": None, "__matmul__": None, "mm": 2, "bmm": 3}


class Product(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(node: Any, a: Any, b: Any, device: Device) -> Any:
        node.save_for_backward(a, b)
        batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        left, right = (x.detach().view(torch.int16).expand(*batch, -1, -1).numpy() for x in (a, b))
        sums = torch.empty(*batch, a.shape[-2], b.shape[-1], dtype=torch.float32, device="cpu")
        for index in np.ndindex(*batch):
            sums.numpy()[index] = device.matmul(left[index], right[index], _TYPES[a.dtype])
        return sums.to(a.dtype)

    @staticmethod
    def backward(node: Any, gradient: Any) -> tuple[Any, Any, None]:
        """Autograd sums over what was broadcast."""
        a, b = node.saved_tensors
        return (
            gradient @ b.mT if node.needs_input_grad[0] else None,
            a.mT @ gradient if node.needs_input_grad[1] else None,
            None,
        )


def _is_for_the_tensor_core(rank: int | None, a: Any = None, b: Any = None, *more: Any) -> bool:
    return (
        not more
        and all(isinstance(x, torch.Tensor) and x.layout == torch.strided and x.dim() >= 2 for x in (a, b))
        and rank in (None, a.dim())
        and rank in (None, b.dim())
        and a.dtype == b.dtype in _TYPES
        and a.shape[-1] == b.shape[-2]
        and is_on_gpu(a, b)
        and not torch.is_autocast_enabled("cpu")
    )


def install(mode: GpuOnTheHost, device: Device) -> None:
    def multiply(function: Any, rank: int | None, /, *arguments: Any, **keywords: Any) -> Any:
        if keywords or not _is_for_the_tensor_core(rank, *arguments):
            return call_on_cpu(function, arguments, keywords)
        return mark(Product.apply(*arguments, device))

    for owner in (torch, torch.Tensor):
        for name, rank in _RANKS.items():
            if function := getattr(owner, name, None):
                mode.replacements[function] = functools.partial(multiply, function, rank)
