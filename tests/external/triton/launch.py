"""Launches a compiled case through the driver API, on a GPU or under `tcemu run`, and checks its result."""

import argparse
import ctypes
import json
import math
import sys
from collections.abc import Callable
from ctypes import byref, c_float, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cases import CASES, Array, Case, Problem, Tensor

MISMATCH = 10  # apart from the statuses of `tcemu run`
MAX_DYNAMIC_SHARED_SIZE_BYTES, CLUSTER_DIMENSION, L2_PROMOTION_128B = 8, 4, 2
# Triton numbers element types as tensormap.replace does, which differs from CUtensorMapDataType in these.
DRIVER_TYPES = {8: 10, 9: 8, 10: 9}

driver = ctypes.CDLL("libcuda.so.1")


class LaunchAttribute(ctypes.Structure):
    _fields_ = (("id", c_uint64), ("value", c_uint32 * 16))


class LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("grid", c_uint32 * 3),
        ("block", c_uint32 * 3),
        ("shared_bytes", c_uint32),
        ("stream", c_void_p),
        ("attributes", ctypes.POINTER(LaunchAttribute)),
        ("attribute_count", c_uint32),
    )


def call(function: str, *arguments: object) -> None:
    if error := getattr(driver, function)(*arguments):
        print(f"{function} gives error {error}")
        sys.exit(MISMATCH)


def upload(array: Array) -> c_uint64:
    address = c_uint64()
    call("cuMemAlloc_v2", byref(address), c_size_t(array.nbytes))
    call("cuMemcpyHtoD_v2", address, array.ctypes, c_size_t(array.nbytes))
    return address


def descriptor_arguments(array: Array, address: c_uint64, layout: dict[str, Any]) -> list[Any]:
    """A tensor map, then the shape and the strides in elements."""
    space = ctypes.create_string_buffer(256)
    tensor_map = (ctypes.c_char * 128).from_buffer(space, -ctypes.addressof(space) % 128)
    sizes = list(array.shape[::-1])
    sizes[0] *= 2 if layout["fp4_padded"] else 1
    longs, words = c_uint64 * array.ndim, c_uint32 * array.ndim
    call(
        "cuTensorMapEncodeTiled",
        tensor_map,
        DRIVER_TYPES.get(layout["elem_type"], layout["elem_type"]),
        array.ndim,
        address,
        longs(*sizes),
        longs(*array.strides[-2::-1]),
        words(*layout["block_size"][::-1]),
        words(*[1] * array.ndim),
        0,
        layout["swizzle"],
        L2_PROMOTION_128B,
        0,
    )
    return [
        tensor_map,
        *map(c_int32, array.shape),
        *(c_uint64(step // array.itemsize) for step in array.strides),
    ]


def load(ptx_path: Path, name: str) -> c_void_p:
    context, module, function = c_void_p(), c_void_p(), c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoad", byref(module), bytes(ptx_path))
    call("cuModuleGetFunction", byref(function), module, name.encode())
    return function


def time_launches(launch: Callable[[], None], repeats: int) -> None:
    start, end, milliseconds = c_void_p(), c_void_p(), c_float()
    call("cuEventCreate", byref(start), 0)
    call("cuEventCreate", byref(end), 0)
    call("cuEventRecord", start, None)
    for _ in range(repeats):
        launch()
    call("cuEventRecord", end, None)
    call("cuEventSynchronize", end)
    call("cuEventElapsedTime", byref(milliseconds), start, end)
    print(f"{1000 * milliseconds.value / repeats:.2f} microseconds a launch")


def run(ptx_path: Path, case: Case, repeats: int) -> Array:
    facts = json.loads(ptx_path.with_suffix(".json").read_text())
    function = load(ptx_path, facts["name"])
    addresses = {given: upload(given.stored) for given in case.arguments if isinstance(given, Tensor)}
    layouts = iter(facts["tensordesc_meta"] or ())
    arguments: list[Any] = []
    for index, given in enumerate(case.arguments):
        if isinstance(given, int):
            if given % 16 and index in facts["aligned"]:
                print(f"the kernel was compiled for a multiple of 16, not for {given}")
                sys.exit(MISMATCH)
            arguments.append(c_int32(given))
        elif given.block:
            arguments += descriptor_arguments(given.stored, addresses[given], next(layouts))
        else:
            arguments.append(addresses[given])

    # Every kernel ends with pointers to scratch memory and to a profiler's.
    grid = (case.grid[0] * facts["num_ctas"], *case.grid[1:], 1, 1)[:3]
    arguments += [upload(np.zeros(1 + math.prod(grid) * facts["global_scratch_size"], np.uint8)), c_uint64()]

    cluster = ctypes.pointer(LaunchAttribute(CLUSTER_DIMENSION, (facts["num_ctas"], 1, 1)))
    config = LaunchConfig(
        grid, (32 * facts["num_warps"], 1, 1), facts["shared"], None, cluster, facts["num_ctas"] > 1
    )
    call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_SIZE_BYTES, facts["shared"])
    pointers = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
    launch = partial(call, "cuLaunchKernelEx", byref(config), function, pointers, None)
    launch()
    result = np.empty_like(case.output.stored)
    call("cuMemcpyDtoH_v2", result.ctypes, addresses[case.output], c_size_t(result.nbytes))
    if repeats > 0:
        time_launches(launch, repeats)
    return result


def shape(text: str) -> tuple[int, int, int]:
    m, n, k = map(int, text.split("x"))
    return m, n, k


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ptx", type=Path, metavar="FOLDER/smARCH_CASE.ptx")
    parser.add_argument("--shape", type=shape, default=(Problem.m, Problem.n, Problem.k), metavar="MxNxK")
    parser.add_argument("--batch", type=int, default=Problem.batch, metavar="HEADS")
    parser.add_argument("--data", choices=("exact", "rounding"), default="exact")
    parser.add_argument("--repeat", type=int, default=0, metavar="N", help="time this many more launches")
    options = parser.parse_args()
    m, n, k = options.shape
    case = CASES[options.ptx.stem.split("_", 1)[1]](
        Problem(m, n, k, options.batch, options.data == "rounding")
    )

    expected = case.expected
    result = run(options.ptx, case, options.repeat)[..., expected.rows, :]
    error = abs(result - expected.values)
    wrong = np.flatnonzero(~(error <= expected.tolerance))
    for index in wrong[:5]:
        print(f"element {index} is {result.flat[index]}, not {expected.values.flat[index]}")
    inexact = np.count_nonzero(result != expected.values.astype(result.dtype)) - len(wrong)
    print(f"{len(wrong)} of {result.size} results are wrong, and {inexact} inexact")
    return MISMATCH if len(wrong) else 0


if __name__ == "__main__":
    sys.exit(main())
