"""NumPy arrays and CPU torch tensors as global memory. Kernels see them in place, at the host's addresses."""

from __future__ import annotations

import operator
import sys
import weakref
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .findings import BadInput, bad_input, is_library


class Tensor(np.ndarray[Any, Any]):
    """An array with the few methods of a torch tensor that Triton calls."""

    def data_ptr(self) -> int:
        address: int = self.ctypes.data
        return address if is_library(sys._getframe(1)) else address_of(self)

    def element_size(self) -> int:
        return self.itemsize

    def numel(self) -> int:
        return self.size

    def stride(self, axis: int | None = None) -> Any:
        strides = tuple(stride // self.itemsize for stride in self.strides)
        return strides if axis is None else strides[axis]

    def clone(self) -> Tensor:
        return self.copy()

    def copy_(self, source: ArrayLike) -> Tensor:
        self[...] = source
        return self

    def zero_(self) -> Tensor:
        return self.copy_(0)


def as_tensor(values: ArrayLike, dtype: DTypeLike | None = None) -> Tensor:
    """A Tensor that shares the memory of an array, if it is one and has that type."""
    return np.asarray(values, dtype).view(Tensor)


@dataclass(frozen=True)
class Allocation:
    """All the memory that an array is a view of."""

    start: int
    end: int
    owner: Any
    name: str = "an array whose address was taken"
    writable: bool = True


@dataclass(frozen=True)
class View:
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    itemsize: int
    dtype: str
    allocation: Allocation


def _allocation_of(owner: Any, name: str) -> Allocation:
    """Of a NumPy array that is no view, or a torch storage."""
    if not isinstance(owner, np.ndarray):
        return Allocation(owner.data_ptr(), owner.data_ptr() + owner.nbytes(), owner, name)
    first = owner.ctypes.data
    reaches = [(size - 1) * stride for size, stride in zip(owner.shape, owner.strides, strict=True)]
    start = first + sum(reach for reach in reaches if reach < 0)
    end = first + sum(reach for reach in reaches if reach > 0) + owner.itemsize
    return Allocation(start, end if owner.size else start, owner, name, owner.flags.writeable)


def _numpy_view(array: NDArray[Any], name: str) -> View:
    if array.dtype.hasobject or not array.dtype.isnative:
        raise bad_input(f"{name} has the dtype {array.dtype}, which a kernel cannot read")
    owner: Any = array
    link: Any = array
    while (link := getattr(link, "base", None)) is not None:
        if isinstance(link, np.ndarray):
            owner = link
    allocation = _allocation_of(owner, name)
    return View(array.ctypes.data, array.shape, array.strides, array.itemsize, array.dtype.name, allocation)


def _torch_view(tensor: Any, name: str) -> View:
    storage, size = tensor.untyped_storage(), tensor.element_size()
    if storage.device.type != "cpu":
        raise bad_input(f"{name} is on {storage.device}, and tcemu runs on the CPU", "pass its `.cpu()`")
    strides = tuple(stride * size for stride in tensor.stride())
    dtype = str(tensor.dtype).removeprefix("torch.")
    return View(tensor.data_ptr(), tuple(tensor.shape), strides, size, dtype, _allocation_of(storage, name))


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or hasattr(value, "untyped_storage")


def view_of(array: Any, name: str) -> View:
    if isinstance(array, np.ndarray):
        return _numpy_view(array, name)
    if is_array(array):
        return _torch_view(array, name)
    try:
        return _numpy_view(np.asarray(memoryview(array)), name)
    except TypeError:
        raise bad_input(f"{name} is a {type(array).__name__}, not an array or a tensor") from None


def pointer_to(value: Any, name: str) -> tuple[int, Allocation]:
    """Of an array, or of a wrapper such as triton.reinterpret's: a data_ptr method, and a member array."""
    if is_array(value):
        view = view_of(value, name)
        return view.address, view.allocation
    address = operator.index(value.data_ptr())
    slots = (getattr(value, slot, None) for slot in getattr(value, "__slots__", ()))
    for member in (value, *getattr(value, "__dict__", {}).values(), *slots):
        with suppress(BadInput):
            allocation = view_of(member, name).allocation
            if allocation.start <= address <= allocation.end:
                return address, allocation
    return address, Allocation(address, address, value, name)  # it may be in a reachable array


_reachable: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def address_of(array: Any) -> int:
    """The address of an array, which any kernel may then use for as long as its memory lives."""
    view = view_of(array, "the array")
    _reachable[id(view.allocation.owner)] = view.allocation.owner
    return view.address


def to_map(arguments: Iterable[Allocation]) -> list[Allocation]:
    """These and the reachable allocations, in order, with those that overlap made one."""
    others = [_allocation_of(owner, Allocation.name) for owner in list(_reachable.values())]
    merged: list[Allocation] = []
    for one in sorted([*arguments, *others], key=lambda allocation: allocation.start):
        if merged and one.start < merged[-1].end:
            last = merged.pop()
            name = one.name if last.name == Allocation.name else last.name
            end, writable = max(last.end, one.end), last.writable or one.writable
            merged.append(Allocation(last.start, end, (last.owner, one.owner), name, writable))
        elif one.start < one.end:
            merged.append(one)
    return merged
