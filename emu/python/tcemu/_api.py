"""The names that the package offers."""

from ._library import LibraryError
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
