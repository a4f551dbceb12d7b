"""From the arguments of a Triton function to a launch of its PTX."""

from __future__ import annotations

import inspect
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from triton.backends.nvidia import driver as cuda_driver
from triton.runtime import _allocation

from ..arrays import pointer_to
from ..device import Kernel
from ..emulation import Emulation
from ..findings import report_here
from ..tensor_maps import TensorMap
from . import benchmarks

WARP_SIZE = 32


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
            config = kernel._config(grid, WARP_SIZE * metadata.num_warps, cluster, metadata.shared)
            dependent = metadata.launch_pdl and self._emulation.last_work_was_a_launch
            report = kernel._run(parameters, flat, config, metadata.launch_cooperative_grid, dependent)
        self._emulation.last_work_was_a_launch = True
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
