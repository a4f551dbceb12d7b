"""Which tensors are "on the GPU".

They are ordinary CPU tensors whose storage has a mark, and results inherit it. Marking all tensors would be
simpler, but `kernel(x) if x.is_cuda else reference(x)` would then compare a kernel with itself.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import torch
import torch.utils._device
from torch.overrides import TorchFunctionMode

from .._patches import Patches
from ..arrays import address_of
from ..findings import is_library

POISON_BYTE = 0xFF  # as in the emulator's own memory: NaN in every floating-point type

_MARK = "_tcemu_on_gpu"
_GPU = torch.device("cuda", 0)
_Tensor = torch.Tensor
_ANSWERS_ON_GPU = {
    _Tensor.device.__get__: _GPU,
    _Tensor.is_cuda.__get__: True,
    _Tensor.is_cpu.__get__: False,
    _Tensor.get_device: 0,
}
_UNWRITTEN = {
    torch.empty,
    torch.empty_like,
    torch.empty_strided,
    _Tensor.new_empty,
    _Tensor.new_empty_strided,
}
_MAY_SHARE = {torch.as_tensor, torch.asarray}
_LAUNCH_NOTHING = {
    *("__get__", "data_ptr", "dim", "element_size", "is_contiguous", "numel", "size", "stride"),
    *("untyped_storage", "view"),
}
_NO_OPERATORS = {torch.device, torch._C._nn._parse_to}


def is_gpu(device: Any) -> bool:
    """A bare number is the index of a GPU."""
    return isinstance(device, int) or (device is not None and torch.device(device).type == "cuda")


def _storages(*values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, list | tuple):
            yield from _storages(*(item for item in value if not isinstance(item, int | float)))
        elif isinstance(value, _Tensor):
            try:
                yield value.untyped_storage()
            except (RuntimeError, NotImplementedError, ValueError):  # sparse, or not yet made
                continue


def is_on_gpu(*values: Any) -> bool:
    """Whether any tensor among them is."""
    with torch._C.DisableTorchFunction():
        return any(hasattr(storage, _MARK) for storage in _storages(*values))


def mark(result: Any, inputs: Any = ()) -> Any:
    """A result that is a view of an input stays where that is."""
    old = {id(storage) for storage in _storages(inputs)}
    for storage in _storages(result):
        if id(storage) not in old and storage.device.type == "cpu":
            setattr(storage, _MARK, True)
    return result


def _move(tensor: Any, to_gpu: bool, **conversion: Any) -> Any:
    conversion["copy"] = conversion.get("copy") or to_gpu != is_on_gpu(tensor)
    moved = _Tensor.to(tensor, "cpu", **conversion)
    return mark(moved) if to_gpu else moved


def _to(tensor: Any, *arguments: Any, copy: bool = False, **keywords: Any) -> Any:
    device, dtype, _, memory_format = torch._C._nn._parse_to(*arguments, **keywords)
    if device is not None and device.type not in ("cpu", "cuda"):
        return _Tensor.to(tensor, *arguments, copy=copy, **keywords)
    like = next((value for value in (*arguments, *keywords.values()) if isinstance(value, _Tensor)), tensor)
    to_gpu = is_gpu(device) if like is tensor and device is not None else is_on_gpu(like)
    return _move(tensor, to_gpu, dtype=dtype, copy=copy, memory_format=memory_format or torch.preserve_format)


def _cuda(tensor: Any, device: Any = None, non_blocking: bool = False, **conversion: Any) -> Any:
    return _move(tensor, True, **conversion)


_REPLACEMENTS: dict[Any, Any] = {
    _Tensor.to: _to,
    _Tensor.type_as: _to,
    _Tensor.cuda: _cuda,
    _Tensor.cpu: lambda tensor, **conversion: _move(tensor, False, **conversion),
    _Tensor.pin_memory: lambda tensor, *_device: tensor.clone(),
    _Tensor.record_stream: lambda _tensor, _stream: None,
}


def call_on_cpu(function: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
    inputs = (*arguments, *keywords.values())
    device = keywords.get("device")
    if device is None and function in torch.utils._device._device_constructors():
        device = torch.utils._device.CURRENT_DEVICE
    to_gpu = is_on_gpu(inputs) if device is None else is_gpu(device)
    if to_gpu and device is not None:
        keywords = {**keywords, "device": "cpu"}
    if keywords.get("pin_memory"):
        keywords = {**keywords, "pin_memory": False}
    result = function(*arguments, **keywords)
    if device is not None and function in _MAY_SHARE and result.device.type == "cpu":
        return _move(result, to_gpu)
    if to_gpu and function in _UNWRITTEN:
        result.untyped_storage().fill_(POISON_BYTE)
    return mark(result, inputs) if to_gpu else result


def _needs_the_truth(caller: FrameType) -> bool:
    """Checkpointing compares a device that it read inside an operator with one that it read outside."""
    return caller.f_globals.get("__name__") == "torch.utils.checkpoint"


class GpuOnTheHost(TorchFunctionMode):  # type: ignore[misc]
    """Sees each call of a torch function. Inside that call it is off, so torch sees plain CPU tensors."""

    def __init__(self, note_work: Callable[[], None]) -> None:
        super().__init__()
        self._note_work = note_work
        self.is_on = True
        self.replacements = dict(_REPLACEMENTS)

    def around(self, function: Any) -> Any:
        """For the program's own code, where torch calls it or a thread starts with it."""

        def in_mode(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        return in_mode

    def __torch_function__(
        self, function: Any, _types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        keywords = keywords or {}
        if not self.is_on or function in _NO_OPERATORS:
            return function(*arguments, **keywords)
        if function not in _UNWRITTEN and getattr(function, "__name__", "") not in _LAUNCH_NOTHING:
            self._note_work()
        caller = sys._getframe(1)
        if function in _ANSWERS_ON_GPU and is_on_gpu(arguments[0]) and not _needs_the_truth(caller):
            return _ANSWERS_ON_GPU[function]
        if function in self.replacements:
            return self.replacements[function](*arguments, **keywords)
        if function is _Tensor.data_ptr and not is_library(caller) and arguments[0].is_cpu:
            return address_of(arguments[0])
        return call_on_cpu(function, arguments, keywords)


def _follow_backward(patches: Patches, mode: GpuOnTheHost) -> None:
    """A backward pass is inside a call of a torch function, and its gradients come from C++ unmarked."""
    this_pass = threading.local()

    def run_engine(original: Any, roots: Any, *arguments: Any, **keywords: Any) -> Any:
        this_pass.on_gpu = is_on_gpu(roots)
        return mode.around(original)(roots, *arguments, **keywords)

    def run_backward(original: Any, node: Any, *gradients: Any) -> Any:
        if getattr(this_pass, "on_gpu", False):
            with torch._C.DisableTorchFunction():
                mark(gradients)
        return original(node, *gradients)

    patches.wrap(torch.autograd, "_engine_run_backward", run_engine)
    patches.wrap(torch.autograd.function.BackwardCFunction, "apply", run_backward)


def install(patches: Patches, note_work: Callable[[], None]) -> GpuOnTheHost:
    mode = GpuOnTheHost(note_work)
    patches.enter_context(mode)
    patches.callback(setattr, mode, "is_on", False)
    _follow_backward(patches, mode)

    def start_thread(original: Any, thread: Any) -> None:
        thread.run = mode.around(thread.run)
        original(thread)

    def load_storage(original: Any, storage: Any, location: str) -> Any:
        if not location.startswith("cuda"):
            return original(storage, location)
        setattr(storage, _MARK, True)
        return storage

    patches.wrap(threading.Thread, "start", start_thread)
    patches.wrap(torch.serialization, "default_restore_location", load_storage)
    return mode
