"""A whole matrix product with the tensor core's arithmetic, and no kernel."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._context import Context
from ._library import library
from .findings import bad_input

_TYPES = {
    "float32": "tf32",
    "float16": "f16",
    "bfloat16": "bf16",
    "float8_e4m3fn": "e4m3",
    "float8_e5m2": "e5m2",
    "int8": "s8",
    "uint8": "u8",
}
_PRODUCTS_IN_A_CALL = 1 << 32  # Ctrl-C is heard between calls
_TILE_ROWS = 64


def _type_of(array: NDArray[Any], named: str | None) -> bytes:
    name = (named or _TYPES.get(array.dtype.name, "")).encode()
    if library().tcemu_type_bits(name) != 8 * array.itemsize:
        raise bad_input(f"an array of {array.dtype} does not hold {named or 'a type of the tensor core'}")
    return name


def matmul(
    checked: Callable[[], AbstractContextManager[Context]],
    a: NDArray[Any],
    b: NDArray[Any],
    named: str | None,
) -> NDArray[Any]:
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0]:
        raise bad_input(f"the shapes {a.shape} and {b.shape} are not [m, k] and [k, n]")
    types = _type_of(a, named), _type_of(b, named)
    is_integer = types[0] in (b"s8", b"u8")
    form = _abi.DotForm(*types, b"s32" if is_integer else b"f32")
    (m, k), n = a.shape, b.shape[1]
    a, b = np.ascontiguousarray(a), np.ascontiguousarray(b.T)
    d = np.empty((m, n), np.int32 if is_integer else np.float32)
    step = _TILE_ROWS * max(_PRODUCTS_IN_A_CALL // max(_TILE_ROWS * n * k, 1), 1)
    for top in range(0, m, step):
        rows, sums = a[top : top + step], d[top : top + step]
        with checked() as context:
            library().tcemu_matmul(
                context, form, len(rows), n, k, rows.ctypes.data, b.ctypes.data, sums.ctypes.data
            )
    return d
