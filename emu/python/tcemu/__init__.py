"""Runs PTX, Triton and Gluon kernels for Hopper and Blackwell on a CPU. docs/python.md is the manual."""

from ._library import VERSION, LibraryError
from .arrays import Tensor, address_of, as_tensor
from .device import Device, Kernel, Module
from .emulation import Emulation, emulate
from .findings import (
    BadInput,
    Error,
    Fault,
    Finding,
    FindingWarning,
    Launch,
    Location,
    Note,
    NotModelled,
    Report,
    explain,
)
from .formats import decode, encode
from .layouts import Layout, layout
from .tensor_maps import TensorMap
from .traces import Replay, replay

__version__ = VERSION
__all__ = [
    "BadInput",
    "Device",
    "Emulation",
    "Error",
    "Fault",
    "Finding",
    "FindingWarning",
    "Kernel",
    "Launch",
    "Layout",
    "LibraryError",
    "Location",
    "Module",
    "NotModelled",
    "Note",
    "Replay",
    "Report",
    "Tensor",
    "TensorMap",
    "address_of",
    "as_tensor",
    "decode",
    "emulate",
    "encode",
    "explain",
    "layout",
    "replay",
]
