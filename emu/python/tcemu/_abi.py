"""What the package uses of tcemu.h, for ctypes."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_int,
    c_int32,
    c_size_t,
    c_uint,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

MAX_RANK = 5
TENSOR_MAP_BYTES = 128
LAUNCH_COOPERATIVE, LAUNCH_PRIMARY, LAUNCH_DEPENDENT = 1, 2, 4


def _members(ctype: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, ctype) for name in names.split()]


class Device(Structure):
    _fields_ = (
        ("arch", c_char_p),
        *_members(c_uint, "major minor sms max_threads_per_block max_threads_per_sm max_blocks_per_sm"),
        *_members(c_uint, "max_cluster_blocks registers_per_sm shared_per_sm max_shared_per_block"),
    )


class FindingKind(Structure):
    _fields_ = (
        *_members(c_char_p, "id severity"),
        ("status", c_int),
        ("suppressible", c_bool),
        *_members(c_char_p, "summary meaning on_gpu fix"),
    )


class Dim(Structure):
    _fields_ = _members(c_uint, "x y z")


class Parameter(Structure):
    _fields_ = _members(c_size_t, "offset size")


class Kernel(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("parameters", POINTER(Parameter)),
        *_members(c_size_t, "parameter_count static_shared_bytes local_bytes"),
        *_members(c_uint, "max_threads max_registers"),
        *_members(Dim, "required_block required_cluster"),
    )


class LaunchConfig(Structure):
    _fields_ = (*_members(Dim, "grid block cluster"), ("dynamic_shared_bytes", c_size_t))


class TiledMap(Structure):
    _fields_ = (
        *_members(c_uint, "data_type rank"),
        ("address", c_uint64),
        ("dims", c_uint64 * MAX_RANK),
        ("strides", c_uint64 * (MAX_RANK - 1)),
        *_members(c_uint32 * MAX_RANK, "box element_strides"),
        *_members(c_uint, "interleave swizzle l2_promotion oob_fill"),
    )


class Im2colMap(Structure):
    _fields_ = (
        ("tensor", TiledMap),
        *_members(c_int32 * (MAX_RANK - 2), "lower_corner upper_corner"),
        *_members(c_uint, "is_wide wide_mode"),
    )


class DotForm(Structure):
    _fields_ = (*_members(c_char_p, "a_type b_type d_type"), ("saturate", c_bool))


class Field(Structure):
    _fields_ = (
        *_members(c_char_p, "name meaning"),
        *_members(c_uint, "first_bit bits"),
        ("stored", c_uint64),
        ("value", c_char * 32),
    )


class LayoutSummary(Structure):
    _fields_ = (("differs", c_bool), *_members(c_uint, "mn k"), ("tables", c_size_t))


class ReplaySummary(Structure):
    _fields_ = (
        *_members(c_uint, "ctas threads"),
        *_members(c_uint64, "operations tma_loads tma_stores mmas"),
        *_members(c_uint64, "checks gpu_checks emulator_checks mismatches"),
    )


FieldFunction = CFUNCTYPE(None, c_void_p, POINTER(Field))
OutputFunction = CFUNCTYPE(None, c_void_p, POINTER(c_char), c_size_t)

_status, _text, _handle, _out = c_int, c_char_p, c_void_p, c_void_p
_text_to_free = c_void_p

# The result, then the parameters.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "tcemu_create": (_handle,),
    "tcemu_destroy": (None, _handle),
    "tcemu_set_option": (_status, _handle, _text, _text),
    "tcemu_get_device": (POINTER(Device), _handle),
    "tcemu_get_finding": (_handle, _handle, c_size_t),
    "tcemu_verdict": (_status, _handle),
    "tcemu_clear_report": (None, _handle),
    "tcemu_finding_text": (_text_to_free, _handle, c_bool),
    "tcemu_report_json": (_text_to_free, _handle),
    "tcemu_report_sarif": (_text_to_free, _handle),
    "tcemu_add_report": (_status, _handle, _text),
    "tcemu_find_finding_kind": (POINTER(FindingKind), _text),
    "tcemu_encode_tiled_map": (_status, _handle, POINTER(TiledMap), _out),
    "tcemu_encode_im2col_map": (_status, _handle, POINTER(Im2colMap), _out),
    "tcemu_format_bytes": (c_size_t, _text),
    "tcemu_decode": (_status, _handle, _text, _text, FieldFunction, c_void_p),
    "tcemu_encode": (_status, _handle, _text, POINTER(_text), c_size_t, _out),
    "tcemu_type_bits": (c_uint, _text),
    "tcemu_matmul": (_status, _handle, POINTER(DotForm), *[c_size_t] * 3, c_void_p, c_void_p, _out),
    "tcemu_alloc": (c_uint64, _handle, c_uint64),
    "tcemu_map": (c_bool, _handle, c_uint64, c_void_p, c_uint64),
    "tcemu_free": (c_bool, _handle, c_uint64),
    "tcemu_host_pointer": (c_void_p, _handle, c_uint64, c_uint64),
    "tcemu_load_ptx": (_status, _handle, _text, _text, c_size_t, _out),
    "tcemu_get_kernel": (POINTER(Kernel), _handle, c_size_t),
    "tcemu_find_variable": (c_bool, _handle, _text, _out, _out),
    "tcemu_launch_as": (_status, _handle, POINTER(Kernel), POINTER(LaunchConfig), POINTER(c_char_p), c_uint),
    "tcemu_set_interrupt": (None, _handle, c_bool),
    "tcemu_set_output": (None, _handle, OutputFunction, c_void_p),
    "tcemu_create_layout": (_status, _handle, _text, c_bool, _out),
    "tcemu_free_layout": (None, _handle),
    "tcemu_get_layout_summary": (POINTER(LayoutSummary), _handle),
    "tcemu_element_bit": (c_uint32, _handle, c_uint, c_uint),
    "tcemu_derive_descriptor": (_status, _handle, _handle, c_uint, c_uint, _out),
    "tcemu_get_layout_table": (_text, _handle, c_size_t, _out, _out),
    "tcemu_get_layout_cell": (_text, _handle, c_size_t, c_uint, c_uint),
    "tcemu_layout_text": (_text_to_free, _handle, c_uint, c_uint, c_bool),
    "tcemu_layout_svg": (_text_to_free, _handle),
    "tcemu_load_trace": (_status, _handle, _text, _out),
    "tcemu_parse_trace": (_status, _handle, _text, _text, _text, c_size_t, _out),
    "tcemu_free_trace": (None, _handle),
    "tcemu_replay": (_status, _handle, _handle),
    "tcemu_get_replay_summary": (POINTER(ReplaySummary), _handle),
    "tcemu_find_trace_buffer": (c_void_p, _handle, _text, c_uint, _out),
    "tcemu_print_trace_values": (_status, _handle, _handle, _text, _out),
}
