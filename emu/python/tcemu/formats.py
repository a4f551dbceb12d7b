"""Descriptors and the hardware's other bit formats, to fields and back. docs/formats.md lists them."""

import ctypes
import operator
from collections.abc import Iterable
from typing import Any, Literal, SupportsBytes, SupportsIndex, overload

from . import _abi
from ._context import Context
from ._library import library
from .findings import bad_input

Bits = SupportsIndex | bytes | bytearray | SupportsBytes
Setting = bool | int | str | Iterable[int]


def setting_text(name: str, value: Setting) -> str:
    """NAME=VALUE, as the tcemu command takes it."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        value = ",".join(map(str, value))
    return f"{name}={value}"


def _to_bytes(value: Bits, form: str) -> bytes:
    size = library().tcemu_format_bytes(form.encode())
    if not size:
        return b""  # the library names the formats that there are
    if isinstance(value, bytes | bytearray) or not isinstance(value, SupportsIndex):
        if not isinstance(value, bytes | bytearray | SupportsBytes):
            raise TypeError(f"a {form} is a number or bytes, not {type(value).__name__}")
        if len(bytes(value)) != size:
            raise bad_input(f"a {form} has {size} bytes, not {len(bytes(value))}")
        return bytes(value)
    number = operator.index(value)
    try:
        return number.to_bytes(size, "little", signed=number < 0)
    except OverflowError:
        raise bad_input(f"{number:#x} does not fit in the {8 * size} bits of a {form}") from None


def decode(
    value: Bits, form: str = "descriptor", *, arch: str | None = None, raises: bool = True
) -> dict[str, int | str]:
    """The fields, as `encode` takes them. Unless `raises` is false, an illegal value raises Fault."""
    fields: dict[str, int | str] = {}

    def keep(_user: None, field: Any) -> None:
        name, text = field.contents.name.decode(), field.contents.value.decode()
        fields[name] = int(text, 0) if text.isdigit() or text.startswith("0x") else text

    context = Context({"arch": arch})
    library().tcemu_decode(context, form.encode(), _to_bytes(value, form), _abi.FieldFunction(keep), None)
    if raises or not fields:
        context.take_report().check()
    return fields


@overload
def encode(  # type: ignore[overload-overlap]
    form: Literal["tensormap"], base: Bits = 0, /, *, arch: str | None = None, **fields: Setting
) -> bytes: ...
@overload
def encode(form: str = ..., base: Bits = 0, /, *, arch: str | None = None, **fields: Setting) -> int: ...
def encode(
    form: str = "descriptor", base: Bits = 0, /, *, arch: str | None = None, **fields: Setting
) -> int | bytes:
    """`base` with these fields set. A tensor map is bytes, and every other format a number."""
    bits = bytearray(_to_bytes(base, form))
    settings = [
        setting_text(name, int(v) if isinstance(v, bool) else v).encode() for name, v in fields.items()
    ]
    context = Context({"arch": arch})
    library().tcemu_encode(
        context,
        form.encode(),
        (ctypes.c_char_p * len(settings))(*settings),
        len(settings),
        (ctypes.c_char * len(bits)).from_buffer(bits),
    )
    context.take_report().check()
    return bytes(bits) if len(bits) == _abi.TENSOR_MAP_BYTES else int.from_bytes(bits, "little")
