"""What Triton asks of a backend's driver."""

from __future__ import annotations

import functools
import threading
from collections.abc import Sequence
from typing import Any

from triton.backends.compiler import GPUTarget
from triton.backends.nvidia import driver as cuda_driver

from .._cards import CARDS
from ..emulation import Emulation
from ..findings import bad_input
from ..tensor_maps import map_arguments
from . import benchmarks
from .compiled import registers_and_spills, with_current_paths, with_true_lines
from .launcher import WARP_SIZE, Launcher

L2_PROMOTION_128B = 2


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
            ptx = with_true_lines(compiled.asm["ptx"])
            if function := getattr(compiled.src, "fn", None):
                ptx = with_current_paths(ptx, function.fn.__code__.co_filename)
            module = self._device.load(ptx, paths["ptx"])
        max_threads = self._device.limits.max_threads_per_block
        return module, module[name], *registers_and_spills(paths["cubin"]), max_threads

    def unload_module(self, _module: Any) -> None:
        """The device keeps its modules."""

    def set_printf_fifo_size(self, _size: int) -> None:
        """There is no such queue to overflow."""

    def get_device_properties(self, _device: int = 0) -> dict[str, int]:
        limits, card = self._device.limits, CARDS[self._device.arch]
        return {
            "max_shared_mem": limits.max_shared_per_block,
            "max_num_regs": limits.registers_per_sm,
            "multiprocessor_count": limits.sms,
            "warpSize": WARP_SIZE,
            "sm_clock_rate": card.sm_khz,
            "mem_clock_rate": card.memory_khz,
            "mem_bus_width": card.memory_bus_bits,
        }

    def fill_tma_descriptor(
        self,
        address: int,
        swizzle: int,
        element_size: int,
        data_type: int,
        box: Sequence[int],
        shape: Sequence[int],
        strides: Sequence[int],
        oob_fill: int,
        lower_corner: Sequence[int] | None = None,
        upper_corner: Sequence[int] = (),
        steps: Sequence[int] | None = None,
    ) -> bytes:
        """The last three are for im2col."""
        arguments = map_arguments(
            shape,
            [stride * element_size for stride in strides],
            box,
            steps,
            None if lower_corner is None else (lower_corner, upper_corner),
            address=address,
            data_type=data_type,
            swizzle=swizzle,
            oob_fill=oob_fill,
            l2_promotion=L2_PROMOTION_128B,
        )
        return self._device._encode(arguments)

    fill_tma_descriptor_tiled = fill_tma_descriptor_im2col = fill_tma_descriptor  # its names after Triton 3.6

    def cuOccupancyMaxActiveClusters(self, *_arguments: Any) -> None:
        self._emulation.refuse("cuOccupancyMaxActiveClusters")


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
