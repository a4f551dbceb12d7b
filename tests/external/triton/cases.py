"""What each kernel is given, and what NumPy says it must give. Nothing here uses Triton or tcemu."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
random = np.random.default_rng(1)


@dataclass(frozen=True, eq=False)
class Tensor:
    """A pointer argument or, with a block shape, a tensor map."""

    stored: Array
    element: str  # as Triton names it
    block: tuple[int, ...] = ()

    def in_blocks(self, *block: int) -> "Tensor":
        return replace(self, block=block)


@dataclass(frozen=True)
class Case:
    kernel: str
    grid: tuple[int, int]
    arguments: list[Tensor | int]
    output: Tensor
    expected: Array
    tolerance: float = 0
    constants: dict[str, object] = field(default_factory=dict)
    options: dict[str, object] = field(default_factory=dict)
    # What the PTX must contain, lest the compiler find a way round what the case is for.
    instructions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Format:
    element: str
    exponent_bits: int
    fraction_bits: int
    stored_as: type[np.unsignedinteger[Any]]
    shift: int = 0


FORMATS = {
    "tf32": Format("fp32", 8, 10, np.uint32, shift=13),
    "f16": Format("fp16", 5, 10, np.uint16),
    "bf16": Format("bf16", 8, 7, np.uint16),
    "e5m2": Format("fp8e5", 5, 2, np.uint8),
    "e4m3": Format("fp8e4nv", 4, 3, np.uint8),
    "e2m1": Format("u8", 2, 1, np.uint8),
}


def draw(
    name: str, *shape: int, step: float = 0.25, least: float = -6, most: float = 6
) -> tuple[Tensor, Array]:
    """Random multiples of `step` that the format holds, so few that every sum of their products is exact."""
    form = FORMATS[name]
    width = form.exponent_bits + form.fraction_bits
    codes = np.arange(2 << width)
    exponent = codes >> form.fraction_bits & (1 << form.exponent_bits) - 1
    significand = codes % (1 << form.fraction_bits) / (1 << form.fraction_bits) + (exponent > 0)
    bias = (1 << form.exponent_bits - 1) - 1
    values = np.ldexp(significand, np.maximum(exponent, 1) - bias) * (1 - 2 * (codes >> width))
    chosen = random.choice(codes[(values % step == 0) & (values >= least) & (values <= most)], shape)
    stored = chosen[..., ::2] | chosen[..., 1::2] << 4 if name == "e2m1" else chosen << form.shift
    return Tensor(stored.astype(form.stored_as), form.element), values[chosen]


def poisoned(*shape: int) -> Tensor:
    return Tensor(np.full(shape, np.nan, np.float32), "fp32")


def tiles(size: int, tile: int) -> int:
    return -(-size // tile)


M, N, K = 300, 208, 336


def by_pointers(name: str, tile_m: int, tile_n: int, instruction: str, *, f16_sums: bool = False) -> Case:
    step, most = (1, 2) if f16_sums else (0.25, 6)
    (a, left), (b, right) = (
        draw(name, *shape, step=step, least=-most, most=most) for shape in ((M, K), (K, N))
    )
    c = Tensor(np.full((M, N), np.nan, np.float16), "fp16") if f16_sums else poisoned(M, N)
    return Case(
        "by_pointers",
        (tiles(M, tile_m), tiles(N, tile_n)),
        [a, b, c, M, N, K],
        c,
        left @ right,
        constants={"TILE_M": tile_m, "TILE_N": tile_n, "TILE_K": 32},
        instructions=(instruction, "cp.async.cg"),
    )


def by_tma(name: str, tile_m: int, instruction: str, **options: object) -> Case:
    # Hopper keeps only 14 bits of a sum of fp8 products.
    (a, left), (b, right) = (draw(name, rows, K, step=0.5, least=-4, most=4) for rows in (M, N))
    c = poisoned(M, N).in_blocks(tile_m, 128)
    return Case(
        "by_tma",
        (tiles(M, tile_m), tiles(N, 128)),
        [a.in_blocks(tile_m, 64), b.in_blocks(128, 64), c, K],
        c,
        left @ right.T,
        options=options,
        instructions=("cp.async.bulk.tensor", instruction),
    )


def by_own_maps() -> Case:
    (a, left), (b, right), c = draw("bf16", M, K), draw("bf16", N, K), poisoned(M, N)
    return Case(
        "by_own_maps",
        (tiles(M, 64), tiles(N, 64)),
        [a, b, c, M, N, K],
        c,
        left @ right.T,
        constants={"TILE": 64},
        instructions=("tensormap.replace",),
    )


def specialised(*, flatten: bool) -> Case:
    return replace(
        by_own_maps(),
        kernel="specialised",
        grid=(2, 1),
        constants={"TILE": 128, "FLATTEN": flatten},
        instructions=("setmaxnreg",),
    )


def gathered() -> Case:
    (a, left), (b, right), c = draw("f16", 256, K), draw("f16", N, K), poisoned(256, N).in_blocks(1, 64)
    order = Tensor(random.permutation(256).astype(np.int32), "i32")
    return Case(
        "gathered",
        (2, tiles(N, 64)),
        [a.in_blocks(1, 64), b.in_blocks(64, 64), c, order, K],
        c,
        left @ right.T,
        constants={"TILE_M": 128},
        instructions=("gather4", "scatter4"),
    )


def tile_scales(scales: Array) -> Array:
    """Blocks of 128 rows by 4 scales, in which rows 32 apart are neighbours, as cuBLAS documents them."""
    rows, columns = scales.shape
    blocks = scales.reshape(rows // 128, 4, 32, columns // 4, 4).transpose(0, 3, 2, 1, 4)
    return np.ascontiguousarray(blocks).reshape(rows // 128, columns // 4, 2, 256)


def scaled_operand(name: str, rows: int, steps: int, depth: int, block: int) -> tuple[list[Tensor], Array]:
    data, values = draw(name, rows, steps * depth, step=0.5)
    shape = (tiles(rows, 128) * 128, steps * depth // block)
    if block == 16:
        scales, factors = draw("e4m3", *shape, least=0.25, most=2)
    else:
        exponents = random.integers(-2, 2, shape)
        scales, factors = Tensor((exponents + 127).astype(np.uint8), "u8"), 2.0**exponents
    arguments = [
        data.in_blocks(128, data.stored.shape[1] // steps),
        Tensor(tile_scales(scales.stored), scales.element, (1, depth // block // 4, 2, 256)),
    ]
    return arguments, values * factors[:rows].repeat(block, 1)


def block_scaled(a_name: str, b_name: str, block: int, kind: str) -> Case:
    steps, depth = 3, 256 if b_name == "e2m1" else 128
    a, left = scaled_operand(a_name, M, steps, depth, block)
    b, right = scaled_operand(b_name, N, steps, depth, block)
    c = poisoned(M, N).in_blocks(128, 128)
    return Case(
        "block_scaled",
        (tiles(M, 128), tiles(N, 128)),
        [*a, *b, c, steps],
        c,
        left @ right.T,
        constants={"A": a_name, "B": b_name},
        options={"num_stages": 2},
        instructions=(f"kind::{kind}.block_scale", "tcgen05.cp"),
    )


def attention(*, specialise: bool) -> Case:
    (q, queries), (k, keys), (v, values) = (draw("f16", M, 64, least=-3, most=3) for _ in range(3))
    shares = np.tril(2 ** (queries @ keys.T / 16))
    out = poisoned(M, 64).in_blocks(128, 64)
    return Case(
        "attention",
        (tiles(M, 128), 1),
        [q.in_blocks(128, 64), k.in_blocks(64, 64), v.in_blocks(64, 64), out, M],
        out,
        shares @ values / shares.sum(1, keepdims=True),
        tolerance=3 * 2**-11,  # the shares are rounded to f16, and no value is over 3
        constants={"SPECIALISE": specialise},
        instructions=("tcgen05.st", "setmaxnreg") if specialise else ("tcgen05.st",),
    )


CASES: dict[str, Callable[[], Case]] = {
    "pointers": partial(by_pointers, "f16", 128, 128, "kind::f16"),
    "pointers_f16_sums": partial(
        by_pointers, "f16", 64, 64, "tcgen05.ld.sync.aligned.16x32bx2", f16_sums=True
    ),
    "pointers_tf32": partial(by_pointers, "tf32", 64, 64, "kind::tf32"),
    "tma": partial(by_tma, "bf16", 128, "kind::f16"),
    "tma_fp8": partial(by_tma, "e4m3", 64, "kind::f8f6f4"),
    "tma_cluster": partial(by_tma, "f16", 256, "barrier.cluster", num_ctas=2),
    "tma_stealing": partial(by_tma, "f16", 128, "clusterlaunchcontrol", clc=True),
    "own_maps": by_own_maps,
    "specialised": partial(specialised, flatten=False),
    "specialised_flat": partial(specialised, flatten=True),
    "gathered": gathered,
    "mxfp8": partial(block_scaled, "e4m3", "e5m2", 32, "mxf8f6f4"),
    "mxfp8_fp4": partial(block_scaled, "e4m3", "e2m1", 32, "mxf8f6f4"),
    "mxfp4": partial(block_scaled, "e2m1", "e2m1", 32, "mxf4"),
    "nvfp4": partial(block_scaled, "e2m1", "e2m1", 16, "mxf4nvf4"),
    "attention": partial(attention, specialise=False),
    "attention_specialised": partial(attention, specialise=True),
}
