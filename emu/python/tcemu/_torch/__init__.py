"""Gives torch a "cuda" device whose tensors are in the host's memory, and whose operators are the CPU's."""

from ..emulation import Emulation
from . import runtime, tensors


def install(emulation: Emulation) -> None:
    tensors.install(emulation.patches)
    runtime.install(emulation)
