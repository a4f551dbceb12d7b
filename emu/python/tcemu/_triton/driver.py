"""What Triton asks of a backend's driver."""

from __future__ import annotations

import functools
import inspect
import re
import struct
import subprocess
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia import driver as cuda_driver
from triton.runtime import _allocation

from ..arrays import pointer_to
from ..device import Kernel
from ..emulation import Emulation
from ..findings import bad_input, error_for, report_here
from ..tensor_maps import TensorMap, tiled_map
from . import benchmarks

WARP_SIZE = 32
L2_PROMOTION_128B = 2


def _registers_and_spills(cubin_path: str) -> tuple[int, int]:
    """As ptxas allocated them, since programs size their grids by them."""
    command = [triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", cubin_path]
    usage = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    registers, stack_bytes = max((int(r), int(s)) for r, s in re.findall(r"REG:(\d+) STACK:(\d+)", usage))
    return registers, stack_bytes // 4


class Utils:
    def __init__(self, emulation: Emulation) -> None:
        self._emulation, self._device = emulation, emulation.device
        self._loading = threading.local()

    def load(self, init_handles: Any, compiled: Any) -> None:
        """Wraps CompiledKernel._init_handles, which would give load_binary only the machine code."""
        if compiled.module is None:
            self._loading.kernel = compiled
            for handle in ("module", "function", "_run"):  # they must not reach a real driver later
                self._emulation.patches.set(compiled, handle, None)
        init_handles(compiled)

    def load_binary(self, name: str, *_cubin_shared_device: Any) -> tuple[Any, ...]:
        compiled = self._loading.kernel
        paths = {file.rpartition(".")[2]: path for file, path in compiled.metadata_group.items()}
        with self._emulation.hearing_errors():
            if "ptx" not in paths:
                raise bad_input(f"Triton kept no PTX of {name}", "unset TRITON_STORE_BINARY_ONLY")
            module = self._device.load(compiled.asm["ptx"], paths["ptx"])
        max_threads = self._device.limits.max_threads_per_block
        return module, module[name], *_registers_and_spills(paths["cubin"]), max_threads

    def unload_module(self, _module: Any) -> None:
        """The device keeps its modules."""

    def set_printf_fifo_size(self, _size: int) -> None:
        """There is no such queue to overflow."""

    def get_device_properties(self, _device: int = 0) -> dict[str, int]:
        limits = self._device.limits
        return {
            "max_shared_mem": limits.max_shared_per_block,
            "max_num_regs": limits.registers_per_sm,
            "multiprocessor_count": limits.sms,
            "warpSize": WARP_SIZE,
        } | dict.fromkeys(("sm_clock_rate", "mem_clock_rate", "mem_bus_width"), 0)

    def fill_tma_descriptor_tiled(
        self,
        address: int,
        swizzle: int,
        element_size: int,
        data_type: int,
        box: Sequence[int],
        shape: Sequence[int],
        strides: Sequence[int],
        oob_fill: int,
    ) -> bytes:
        modes = {
            "data_type": data_type,
            "swizzle": swizzle,
            "oob_fill": oob_fill,
            "l2_promotion": L2_PROMOTION_128B,
        }
        byte_strides = [stride * element_size for stride in strides]
        return self._device._encode(
            tiled_map(shape, byte_strides, box, [1] * len(shape), address=address, **modes)
        )

    fill_tma_descriptor = fill_tma_descriptor_tiled  # its name in Triton 3.6

    def fill_tma_descriptor_im2col(self, *_arguments: Any) -> bytes:
        raise error_for(report_here("not-modelled", "an im2col tensor map is not modelled"))

    def cuOccupancyMaxActiveClusters(self, *_arguments: Any) -> None:
        self._emulation.refuse("cuOccupancyMaxActiveClusters")


class Launcher:
    def __init__(self, emulation: Emulation, source: Any, metadata: Any) -> None:
        self._emulation, self._metadata = emulation, metadata
        self._signature = dict(source.signature)

    def _flatten(
        self, name: str, kind: Any, value: Any, descriptors: Iterator[Any]
    ) -> Iterator[tuple[str, Any]]:
        """The name and value of each parameter that one of the Python function's becomes."""
        if isinstance(kind, tuple):
            for index, (item_kind, item) in enumerate(zip(kind, value, strict=True)):
                yield from self._flatten(f"{name}[{index}]", item_kind, item, descriptors)
        elif kind.startswith("tensordesc"):
            expand = cuda_driver.make_tensordesc_arg
            given = (value, next(descriptors, None), None)[: len(inspect.signature(expand).parameters)]
            first, *sizes = expand(*given)
            if isinstance(first, bytes):
                first = TensorMap(first, pointer_to(value.base, name)[1])
            yield from ((name, part) for part in (first, *sizes))
        elif kind == "bf16":
            yield name, struct.pack("<f", value)[2:]  # Triton truncates
        elif kind != "constexpr":
            yield name, float(value) if kind.startswith("f") else value

    def _scratch_bytes(self, blocks: int, stream: int) -> int:
        """The program's allocator is called, but the host's memory is not aligned enough to use."""
        size = blocks * self._metadata.global_scratch_size
        allocator = _allocation._allocator.get()
        if size and isinstance(allocator, _allocation.NullAllocator):
            message = (
                "on a GPU this launch fails: the kernel needs scratch memory, and Triton has no allocator"
            )
            self._emulation.hear(report_here("api-error", message, "call triton.set_allocator first"))
        elif size:
            allocator(size, self._metadata.global_scratch_align, stream)
        return int(size)

    def _launch(self, kernel: Kernel, grid: tuple[int, int, int], stream: int, values: Sequence[Any]) -> None:
        metadata, device = self._metadata, self._emulation.device
        if "gsan" in getattr(metadata, "instrumentation_mode", ""):
            self._emulation.refuse("Triton's GSan instrumentation")
        blocks = grid[0] * grid[1] * grid[2]
        scratch_bytes = self._scratch_bytes(blocks, stream)
        descriptors = iter(getattr(metadata, "tensordesc_meta", None) or ())
        with (
            self._emulation.hearing_errors(),
            device._scratch(scratch_bytes) as scratch,
            device._scratch(blocks * metadata.profile_scratch_size) as profile_scratch,
        ):
            arguments = [
                argument
                for (name, kind), value in zip(self._signature.items(), values, strict=True)
                for argument in self._flatten(name, kind, value, descriptors)
            ]
            names, flat = zip(
                *arguments, ("scratch", scratch), ("profile scratch", profile_scratch), strict=True
            )
            parameters = [replace(old, name=name) for old, name in zip(kernel.parameters, names, strict=True)]
            cluster = metadata.num_ctas if metadata.num_ctas > 1 else None
            report = kernel._run(
                parameters, flat, grid, WARP_SIZE * metadata.num_warps, cluster, metadata.shared
            )
        if trial := benchmarks.trial.get():
            note = f"with the autotuner's configuration {trial.config}"
            report = replace(report, findings=tuple(finding.with_note(note) for finding in report.findings))
        self._emulation.hear(report)

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        stream: int,
        kernel: Kernel,
        _packed_metadata: Any,
        launch_metadata: Any,
        enter_hook: Any,
        exit_hook: Any,
        *values: Any,
    ) -> None:
        if (trial := benchmarks.trial.get()) and not trial.runs:
            return
        if enter_hook is not None:
            enter_hook(launch_metadata)
        if x * y * z > 0:
            self._launch(kernel, (x * self._metadata.num_ctas, y, z), stream, values)
        if exit_hook is not None:
            exit_hook(launch_metadata)


class Driver:
    def __init__(self, emulation: Emulation) -> None:
        self.utils = Utils(emulation)
        self.launcher_cls = functools.partial(Launcher, emulation)
        self.map_python_to_cpp_type = cuda_driver.ty_to_cpp
        self._capability = emulation.device.limits.major, emulation.device.limits.minor

    def is_active(self) -> bool:
        return True

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, _device: int) -> None:
        """There is only one."""

    def get_current_stream(self, _device: int | None = None) -> int:
        return 0

    def get_device_capability(self, _device: int | None = None) -> tuple[int, int]:
        return self._capability

    def get_current_target(self) -> Any:
        return GPUTarget("cuda", 10 * self._capability[0] + self._capability[1], WARP_SIZE)

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cuda", 0)

    def get_device_interface(self) -> Any:
        import torch

        return torch.cuda

    def get_benchmarker(self) -> Any:
        return benchmarks.run_once

    def get_empty_cache_for_benchmark(self) -> None:
        """There is no cache to flush."""

    def clear_cache(self, _cache: None) -> None:
        """Nor to clear."""
