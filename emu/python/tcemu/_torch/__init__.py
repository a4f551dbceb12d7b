"""Gives torch a "cuda" device whose tensors are in the host's memory, and whose operators are the CPU's."""

from ..emulation import Emulation
from . import matmul, operators, runtime, tensors


def install(emulation: Emulation) -> None:
    mode = tensors.install(emulation.patches, emulation.note_other_work)
    matmul.install(mode, emulation.device)
    operators.install(emulation.patches, mode)
    runtime.install(emulation)
