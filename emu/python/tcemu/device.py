"""An emulated GPU that runs PTX on arrays."""

from __future__ import annotations

import ctypes
import itertools
import operator
import os
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _abi, _arguments, _launch, _matmul
from ._context import Context, Option
from ._library import library
from ._text_input import Source, as_text
from .arrays import view_of
from .findings import Report, bad_input, error_for, report_here
from .tensor_maps import Corners, MapArguments, TensorMap, map_arguments_of

Extent = SupportsIndex | Sequence[SupportsIndex]


class Device:
    """The options are those of the tcemu command, such as `sms=4`, `schedule=1` or `check=False`.

    Without `arch`, it is the chip that the latest PTX was written for.
    """

    def __init__(self, arch: str | None = None, **options: Option) -> None:
        self._context = Context({"arch": arch, **options})
        self._lock = threading.RLock()  # a context serves one thread at a time
        self.limits: _abi.Device = library().tcemu_get_device(self._context).contents
        self.limits.context = self._context  # whose memory it is

    @property
    def arch(self) -> str:
        return str(self.limits.arch.decode())

    @contextmanager
    def _checked(self) -> Iterator[Context]:
        with self._lock:
            yield self._context
            self._context.take_report().check()

    def load(self, source: Source, name: str | None = None) -> Module:
        """Parses PTX from a path or from text. `name` stands for it in findings."""
        if (text := as_text(source)) is None:
            name = name or os.fsdecode(source)
            try:
                text = Path(os.fsdecode(source)).read_bytes()
            except OSError as error:
                raise error_for(report_here("file-error", f"cannot read {name}: {error.strerror}")) from None
        handle = ctypes.c_void_p()
        with self._checked() as context:
            library().tcemu_load_ptx(
                context, os.fsencode(name or "<ptx>"), text, len(text), ctypes.byref(handle)
            )
        return Module(self, handle, text)

    def tensor_map(
        self,
        array: Any,
        tile: Sequence[int],
        *,
        swizzle: str | int | None = None,
        type: str | None = None,  # noqa: A002 - the field's name
        steps: Sequence[int] | None = None,
        interleave: str | int | None = None,
        fill: str = "zero",
        l2: str | int | None = None,
        im2col: Corners | None = None,
    ) -> TensorMap:
        """What cuTensorMapEncodeTiled gives. `tile` is the box, in the order of the array's shape.

        With `im2col`, the lower and upper corners, it is that kind of map, and `tile` is (pixels, channels).
        """
        view = view_of(array, "the array")
        arguments = map_arguments_of(view, tile, steps, im2col, type, swizzle, interleave, fill, l2)
        return TensorMap(self._encode(arguments), view.allocation)

    def matmul(self, a: ArrayLike, b: ArrayLike, type: str | None = None) -> NDArray[Any]:  # noqa: A002
        """`a @ b` in f32 or s32, as this chip's tensor core sums it from the first k to the last.

        `type` names the elements, such as "bf16" for their bits in uint16. By default it is the arrays'.
        """
        return _matmul.matmul(self._checked, np.asarray(a), np.asarray(b), type)

    def _encode(self, arguments: MapArguments) -> bytes:
        is_tiled = isinstance(arguments, _abi.TiledMap)
        encode = library().tcemu_encode_tiled_map if is_tiled else library().tcemu_encode_im2col_map
        bits = ctypes.create_string_buffer(_abi.TENSOR_MAP_BYTES)
        with self._checked() as context:
            encode(context, arguments, bits)
        return bits.raw

    @contextmanager
    def _scratch(self, size: int) -> Iterator[int]:
        """The address of memory that is aligned and unwritten, as cudaMalloc's is."""
        with self._lock:
            address = size and library().tcemu_alloc(self._context, size)
            if size and not address:
                raise MemoryError
            try:
                yield address
            finally:
                library().tcemu_free(self._context, address)


class Module(Mapping[str, "Kernel"]):
    """The kernels of some PTX, by name."""

    def __init__(self, device: Device, handle: ctypes.c_void_p, text: bytes) -> None:
        self.device, self._handle = device, handle
        declared = _arguments.declared_parameters(text.decode(errors="replace"))
        handles = (library().tcemu_get_kernel(handle, index) for index in itertools.count())
        kernels = [Kernel(device, kernel, declared) for kernel in itertools.takewhile(bool, handles)]
        self._kernels = {kernel.name: kernel for kernel in kernels}

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            raise KeyError(f"there is no kernel {name}; the PTX has {', '.join(self) or 'none'}")
        return self._kernels[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._kernels)

    def __len__(self) -> int:
        return len(self._kernels)

    def variable(self, name: str, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        """A .global or .const variable, as a flat array that can be read and written."""
        address, size = ctypes.c_uint64(), ctypes.c_uint64()
        if not library().tcemu_find_variable(
            self._handle, name.encode(), ctypes.byref(address), ctypes.byref(size)
        ):
            raise bad_input(f"the PTX has no variable `{name}`")
        with self.device._lock:
            host = library().tcemu_host_pointer(self.device._context, address, size)
        memory: Any = (ctypes.c_char * size.value).from_address(host or 0)
        memory.device = self.device  # whose memory it is
        return np.frombuffer(memory, dtype)


def _dim(name: str, extent: Extent) -> _abi.Dim:
    sizes = [operator.index(size) for size in (extent if isinstance(extent, Iterable) else [extent])]
    if not 1 <= len(sizes) <= 3 or not all(0 <= size < 1 << 32 for size in sizes):
        raise bad_input(f"the {name} is one to three sizes, not {extent}")
    return _abi.Dim(*[*sizes, 1, 1][:3])


class Kernel:
    def __init__(self, device: Device, handle: Any, declared: Mapping[str, list[tuple[str, str]]]) -> None:
        self.device, self._handle = device, handle
        self.name: str = handle.contents.name.decode()
        self.parameters = [
            _arguments.Parameter(name, handle.contents.parameters[index].size, kind)
            for index, (name, kind) in enumerate(declared.get(self.name, ()))
        ]

    def launch(
        self,
        *arguments: Any,
        grid: Extent = 1,
        block: Extent | None = None,
        cluster: Extent | None = None,
        shared: int = 0,
        cooperative: bool = False,
        dependent: bool = False,
        raises: bool = True,
    ) -> Report:
        """`block` and `cluster` default to what the kernel requires. `shared` is in bytes, and dynamic.

        A `dependent` launch is one that a GPU may start before the last has ended.
        Unless `raises` is false, an error finding is raised and the others become Python warnings.
        """
        report = self._run(
            self.parameters, arguments, self._config(grid, block, cluster, shared), cooperative, dependent
        )
        if raises:
            report.check()
        return report

    def _config(
        self, grid: Extent, block: Extent | None, cluster: Extent | None, shared: int
    ) -> _abi.LaunchConfig:
        required_block = self._handle.contents.required_block
        if block is None and not required_block.x:
            raise bad_input(f"{self.name} does not say how many threads a block has", "give `block=`")
        return _abi.LaunchConfig(
            _dim("grid", grid),
            required_block if block is None else _dim("block", block),
            _abi.Dim() if cluster is None else _dim("cluster", cluster),
            shared,
        )

    def _run(
        self,
        parameters: Sequence[_arguments.Parameter],
        arguments: Sequence[Any],
        config: _abi.LaunchConfig,
        cooperative: bool,
        dependent: bool,
    ) -> Report:
        if len(parameters) != self._handle.contents.parameter_count:
            raise error_for(report_here("not-modelled", f"the parameters of {self.name} cannot be read"))
        flags = (
            _abi.LAUNCH_PRIMARY | cooperative * _abi.LAUNCH_COOPERATIVE | dependent * _abi.LAUNCH_DEPENDENT
        )
        packed, memory = _arguments.pack(self.name, parameters, arguments)
        with self.device._lock:
            report = _launch.launch(self.device._context, self._handle, config, flags, packed, memory)
        if report.output:
            sys.stdout.write(report.output)
        return report

    def __repr__(self) -> str:
        return f"<kernel {self.name}({', '.join(parameter.name for parameter in self.parameters)})>"
