"""Python values as the bytes of a kernel's parameters."""

import ctypes
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .arrays import Allocation, is_array, pointer_to
from .findings import bad_input
from .tensor_maps import TensorMap

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_ENTRY = re.compile(r"\.entry\s+([\w$%]+)\s*\(([^)]*)\)")
_TYPE = re.compile(r"\.([bsuf])(?:8|16|32|64|128)\b")
_FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}


@dataclass(frozen=True)
class Parameter:
    name: str
    size: int
    kind: str = "b"  # the first letter of its PTX type, or "b" if that says nothing


def declared_parameters(ptx: str) -> dict[str, list[tuple[str, str]]]:
    """The name and kind of each parameter of each kernel, in PTX that the library has accepted."""
    kernels: dict[str, list[tuple[str, str]]] = {}
    for kernel, declarations in _ENTRY.findall(_COMMENT.sub(" ", ptx)):
        kernels[kernel] = []
        for declaration in filter(str.strip, declarations.split(",")):
            scalar, bracket, _ = declaration.partition("[")
            kind = _TYPE.search(scalar)
            kernels[kernel].append((scalar.split()[-1], kind[1] if kind and not bracket else "b"))
    return kernels


def _float_bytes(value: float, size: int, name: str) -> bytes:
    if size not in _FLOAT_FORMATS:
        raise bad_input(f"{name} is a float, but its parameter has {size} bytes")
    try:
        return struct.pack(_FLOAT_FORMATS[size], value)
    except OverflowError:
        return struct.pack(_FLOAT_FORMATS[size], value * float("inf"))


def _integer_bytes(value: int, size: int, name: str) -> bytes:
    try:
        return value.to_bytes(size, "little", signed=value < 0)
    except OverflowError:
        raise bad_input(f"{name} is {value}, which does not fit in {8 * size} bits") from None


def _to_bytes(value: Any, parameter: Parameter, name: str) -> tuple[bytes, Sequence[Allocation]]:
    if isinstance(value, TensorMap):
        return value.bits, [replace(value.allocation, name=name)]
    if is_array(value) or hasattr(value, "data_ptr"):
        address, allocation = pointer_to(value, name)
        return address.to_bytes(8, "little"), [allocation]
    if isinstance(value, float | np.floating):
        if parameter.kind in "su":
            raise bad_input(f"{name} is the float {value}, but its parameter is an integer")
        if parameter.kind == "f" or type(value) is float:
            return _float_bytes(float(value), parameter.size, name), ()
    if value is None or isinstance(value, int | np.integer | np.bool_):
        encode = _float_bytes if parameter.kind == "f" else _integer_bytes
        return encode(int(value or 0), parameter.size, name), ()
    if isinstance(value, np.generic):
        return value.tobytes(), ()
    if isinstance(value, bytes | bytearray | ctypes.Structure | ctypes.Array | ctypes._SimpleCData):
        return bytes(value), ()
    raise bad_input(
        f"{name} is a {type(value).__name__}, which cannot be passed to a kernel",
        "pass an array, a tensor, a number, a tensor map, bytes or a ctypes value",
    )


def pack(
    kernel: str, parameters: Sequence[Parameter], values: Sequence[Any]
) -> tuple[list[bytes], list[Allocation]]:
    """The bytes of each argument, and the memory that they point to."""
    if len(values) != len(parameters):
        names = ", ".join(parameter.name for parameter in parameters)
        raise bad_input(f"{kernel}({names}) takes {len(parameters)} arguments, not {len(values)}")
    packed, memory = [], list[Allocation]()
    for value, parameter in zip(values, parameters, strict=True):
        name = f"the argument `{parameter.name}`"
        bits, allocations = _to_bytes(value, parameter, name)
        if len(bits) != parameter.size:
            raise bad_input(
                f"{name} of {kernel} gives {len(bits)} bytes, but its parameter has {parameter.size}"
            )
        packed.append(bits)
        memory += allocations
    return packed, memory
