"""torch.cuda, for one device on which work is done as soon as it is issued."""

from __future__ import annotations

import contextlib
import os
import time
from types import SimpleNamespace
from typing import Any

import torch

from .._cards import CARDS
from .._patches import Patches
from ..device import Device
from ..emulation import Emulation
from .tensors import is_gpu

_CUDA_VERSION = "12.8"  # the first that knows both chips

_WITHOUT_EFFECT = (
    "init set_device set_device_index synchronize empty_cache set_stream seed seed_all ipc_collect "
    "reset_peak_memory_stats reset_max_memory_allocated"
)
_ZERO = (
    "current_device current_device_index "
    "memory_allocated max_memory_allocated memory_reserved max_memory_reserved"
)
_NOT_MODELLED = {
    "CUDAGraph": "a CUDA graph",
    "graph": "a CUDA graph",
    "make_graphed_callables": "a CUDA graph",
    "_lazy_init": "this use of torch.cuda",
}


class Event:
    def __init__(self, *_arguments: Any, **_keywords: Any) -> None:
        self._seconds = 0.0

    def record(self, _stream: Any = None) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, end: Event) -> float:
        """Milliseconds of the host's, which say nothing of a GPU."""
        return 1000 * (end._seconds - self._seconds)

    def query(self) -> bool:
        return True

    def wait(self, _other: Any = None) -> None:
        """Nothing is ever outstanding."""

    synchronize = wait


class Stream(contextlib.nullcontext[None]):
    cuda_stream = 0
    device = torch.device("cuda", 0)

    def __init__(self, *_arguments: Any, **_keywords: Any) -> None:
        super().__init__()

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    def is_capturing(self) -> bool:
        return False

    query = Event.query
    synchronize = wait_event = wait_stream = Event.wait


def _properties(device: Device) -> SimpleNamespace:
    limits, card = device.limits, CARDS[device.arch]
    return SimpleNamespace(
        name=f"{card.name} (emulated by tcemu)",
        major=limits.major,
        minor=limits.minor,
        multi_processor_count=limits.sms,
        max_threads_per_block=limits.max_threads_per_block,
        max_threads_per_multi_processor=limits.max_threads_per_sm,
        regs_per_multiprocessor=limits.registers_per_sm,
        shared_memory_per_block=48 << 10,
        shared_memory_per_block_optin=limits.max_shared_per_block,
        shared_memory_per_multiprocessor=limits.shared_per_sm,
        warp_size=32,
        L2_cache_size=card.l2_bytes,
        clock_rate=card.sm_khz,
        memory_clock_rate=card.memory_khz,
        memory_bus_width=card.memory_bus_bits,
        total_memory=os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
        is_integrated=0,
        is_multi_gpu_board=0,
    )


def _answers(device: Device) -> dict[str, Any]:
    """What each function of torch.cuda or torch.accelerator returns, whatever its arguments."""
    properties = _properties(device)
    return {
        **dict.fromkeys(_WITHOUT_EFFECT.split()),
        **dict.fromkeys(_ZERO.split(), 0),
        **dict.fromkeys(("is_available", "is_bf16_supported", "is_tf32_supported"), True),
        **dict.fromkeys(("current_stream", "default_stream"), Stream()),
        "is_current_stream_capturing": False,
        "device_count": 1,
        "get_device_properties": properties,
        "get_device_name": properties.name,
        "get_device_capability": (properties.major, properties.minor),
        "mem_get_info": (properties.total_memory, properties.total_memory),
        "current_accelerator": torch.device("cuda"),
    }


def _share_the_cpus_generator(patches: Patches) -> None:
    real, default = torch.Generator, torch.default_generator

    class TakesTheGpu(type):
        def __call__(cls, device: Any = "cpu") -> Any:
            return real("cpu" if is_gpu(device) else device)

        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, real)

    patches.set(torch, "Generator", TakesTheGpu("Generator", (), {}))
    patches.set(torch.cuda, "default_generators", (default,))
    patches.set(torch.cuda, "manual_seed", default.manual_seed)
    patches.set(torch.cuda, "manual_seed_all", default.manual_seed)
    patches.set(torch.cuda, "get_rng_state", lambda device=None: default.get_state())
    patches.set(torch.cuda, "set_rng_state", lambda new_state, device=None: default.set_state(new_state))


def _start_autocast(
    original: Any, autocast: Any, device_type: str, dtype: Any = None, *arguments: Any, **keywords: Any
) -> None:
    if device_type == "cuda":
        device_type, dtype = "cpu", dtype or torch.float16
    original(autocast, device_type, dtype, *arguments, **keywords)


def install(emulation: Emulation) -> None:
    patches = emulation.patches

    def replace(owner: Any, name: str, answer: Any) -> None:
        patches.wrap(owner, name, lambda *_arguments, **_keywords: answer)

    for name, answer in _answers(emulation.device).items():
        replace(torch.cuda, name, answer)
        replace(getattr(torch, "accelerator", None), name, answer)
    for owner in (torch.cuda, getattr(torch, "accelerator", None), Stream, Event):
        patches.wrap(owner, "synchronize", lambda *_arguments, **_keywords: emulation.note_other_work())
    for name in ("range_push", "range_pop", "mark"):
        replace(torch.cuda.nvtx, name, None)
    for name in ("device", "device_of", "stream", "Stream"):
        patches.set(torch.cuda, name, Stream)
    patches.set(torch.cuda, "Event", Event)
    for name, what in _NOT_MODELLED.items():
        patches.set(torch.cuda, name, lambda *_arguments, what=what, **_keywords: emulation.refuse(what))
    patches.set(torch.version, "cuda", torch.version.cuda or _CUDA_VERSION)
    patches.wrap(torch.autocast, "__init__", _start_autocast)
    _share_the_cpus_generator(patches)
