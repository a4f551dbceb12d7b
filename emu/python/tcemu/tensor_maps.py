"""The arguments of cuTensorMapEncodeTiled and cuTensorMapEncodeIm2col, from an array."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _abi
from .arrays import Allocation, View
from .findings import bad_input

# In the driver's order.
_TYPES = "u8 u16 u32 s32 u64 s64 f16 f32 f64 bf16 f32_ftz tf32 tf32_ftz b4x16 b4x16_p64 b6x16_p32"
_SWIZZLES = "none 32B 64B 128B 128B_atom32B 128B_atom32B_flip8B 128B_atom64B"
_INTERLEAVES = "none 16B 32B"
_FILLS = "zero nan"
_L2_PROMOTIONS = "none 64B 128B 256B"

_DTYPES = {
    "int32": "s32",
    "int64": "s64",
    "float16": "f16",
    "float32": "f32",
    "float64": "f64",
    "bfloat16": "bf16",
}
_SUB_BYTE_BITS = {"b4x16": 4, "b4x16_p64": 4, "b6x16_p32": 6}
_BITS = {
    "u8": 8,
    "u16": 16,
    "f16": 16,
    "bf16": 16,
    "u64": 64,
    "s64": 64,
    "f64": 64,
    **_SUB_BYTE_BITS,
}  # else 32


@dataclass(frozen=True)
class TensorMap:
    """The 128 bytes of a tensor map, and its array, which a kernel that gets the map can reach."""

    bits: bytes
    allocation: Allocation = field(repr=False, compare=False)

    def __bytes__(self) -> bytes:
        return self.bits


def _code(setting: str, value: object, choices: str) -> int:
    names = choices.lower().split()
    text = str(value).lower()
    for spelling in (text, text + "b", "none" if text == "0" else text):
        if spelling in names:
            return names.index(spelling)
    raise bad_input(f"{setting} is one of {choices.replace(' ', ', ')}; not `{value}`")


Corners = tuple[Sequence[int], Sequence[int]]  # the lower and upper ones of an im2col map
MapArguments = _abi.TiledMap | _abi.Im2colMap


def map_arguments(
    shape: Sequence[int],
    strides: Sequence[int],
    tile: Sequence[int],
    steps: Sequence[int] | None,
    corners: Corners | None,
    **members: Any,
) -> MapArguments:
    """The sequences are in an array's order, the innermost dimension last, and strides are in bytes."""
    rank = len(shape)
    steps = [1] * rank if steps is None else steps
    if not 1 <= rank <= _abi.MAX_RANK:
        raise bad_input(f"a tensor map has 1 to {_abi.MAX_RANK} dimensions, not {rank}")
    lengths = [("tile", tile, 2 if corners else rank), ("steps", steps, rank)]
    for name, sizes, length in lengths + [("corner", corner, rank - 2) for corner in corners or ()]:
        if len(sizes) != length:
            raise bad_input(f"the {name} {tuple(sizes)} must have {length} dimensions")
    if any(not 0 <= size < 1 << 32 for size in (*tile, *steps)) or any(stride < 0 for stride in strides):
        raise bad_input(f"the tile {tuple(tile)}, its steps or the strides {tuple(strides)} are out of range")
    lists = {"dims": shape, "strides": strides[:-1], "box": tile, "element_strides": steps}
    tiled = _abi.TiledMap(rank=rank, **{name: tuple(sizes)[::-1] for name, sizes in lists.items()}, **members)
    return _abi.Im2colMap(tiled, *(tuple(corner)[::-1] for corner in corners)) if corners else tiled


def map_arguments_of(
    view: View,
    tile: Sequence[int],
    steps: Sequence[int] | None,
    corners: Corners | None,
    element: str | None,
    swizzle: str | int | None,
    interleave: str | int | None,
    fill: str,
    l2: str | int | None,
) -> MapArguments:
    if not view.shape or (view.shape[-1] > 1 and view.strides[-1] != view.itemsize):
        raise bad_input(
            f"TMA needs the last dimension to be contiguous; this array's strides are {view.strides} bytes",
            "describe its transpose, or a contiguous copy",
        )
    element = (element or _DTYPES.get(view.dtype, f"u{8 * view.itemsize}")).lower()
    return map_arguments(
        (*view.shape[:-1], view.shape[-1] * view.itemsize * 8 // _BITS.get(element, 32)),
        view.strides,
        tile,
        steps,
        corners,
        address=view.address,
        data_type=_code("type", element, _TYPES),
        swizzle=_code("swizzle", swizzle, _SWIZZLES),
        interleave=_code("interleave", interleave, _INTERLEAVES),
        oob_fill=_code("fill", fill, _FILLS),
        l2_promotion=_code("l2", l2, _L2_PROMOTIONS),
    )
