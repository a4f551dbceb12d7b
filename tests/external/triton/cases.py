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
class Problem:
    """For attention, m is the length of a sequence and the batch is its heads."""

    m: int = 300
    n: int = 208
    k: int = 336
    batch: int = 2
    rounding: bool = False  # otherwise there are so few different numbers that every sum is exact


@dataclass(frozen=True)
class Expected:
    rows: slice  # a large problem is checked only at some
    values: Array
    tolerance: Array | float


@dataclass(frozen=True)
class Case:
    kernel: str
    grid: tuple[int, ...]
    arguments: list[Tensor | int]
    output: Tensor
    expected: Expected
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
    problem: Problem, name: str, *shape: int, step: float = 0.25, least: float = -6, most: float = 6
) -> tuple[Tensor, Array]:
    """Random numbers of a format: multiples of `step`, or any in eight binades if sums may round."""
    form = FORMATS[name]
    width = form.exponent_bits + form.fraction_bits
    codes = np.arange(2 << width)
    exponent = codes >> form.fraction_bits & (1 << form.exponent_bits) - 1
    significand = codes % (1 << form.fraction_bits) / (1 << form.fraction_bits) + (exponent > 0)
    bias = (1 << form.exponent_bits - 1) - 1
    values = np.ldexp(significand, np.maximum(exponent, 1) - bias) * (1 - 2 * (codes >> width))
    allowed = abs(values) >= most / 256 if problem.rounding else values % step == 0
    chosen = random.choice(codes[allowed & (values >= least) & (values <= most)], shape)
    stored = chosen[..., ::2] | chosen[..., 1::2] << 4 if name == "e2m1" else chosen << form.shift
    return Tensor(stored.astype(form.stored_as), form.element), values[chosen]


def poisoned(*shape: int) -> Tensor:
    return Tensor(np.full(shape, np.nan, np.float32), "fp32")


def tiles(size: int, tile: int) -> int:
    return -(-size // tile)


def sampled_rows(multiplications: int) -> slice:
    return slice(0, None, multiplications >> 31 | 1)


def product(problem: Problem, left: Array, right: Array, share: float = 2**-18) -> Expected:
    """A sum that rounds may be off by `share` of its terms' magnitudes."""
    rows = sampled_rows(left.size * right.shape[1])
    return Expected(rows, left[rows] @ right, abs(left[rows]) @ abs(right) * share if problem.rounding else 0)


def by_pointers(name: str, tile_m: int, tile_n: int, mma: str, p: Problem, *, f16_sums: bool = False) -> Case:
    step, most = (1, 2) if f16_sums else (0.25, 6)
    (a, left), (b, right) = (
        draw(p, name, *shape, step=step, least=-most, most=most) for shape in ((p.m, p.k), (p.k, p.n))
    )
    c = Tensor(np.full((p.m, p.n), np.nan, np.float16), "fp16") if f16_sums else poisoned(p.m, p.n)
    return Case(
        "by_pointers",
        (tiles(p.m, tile_m), tiles(p.n, tile_n)),
        [a, b, c, p.m, p.n, p.k],
        c,
        product(p, left, right, 2**-9 if f16_sums else 2**-18),
        constants={"TILE_M": tile_m, "TILE_N": tile_n, "TILE_K": 32},
        instructions=(mma, "cp.async.cg"),
    )


def by_tma(name: str, tile_m: int, instruction: str, p: Problem, **options: object) -> Case:
    # Hopper keeps only 14 bits of a sum of fp8 products.
    (a, left), (b, right) = (draw(p, name, rows, p.k, step=0.5, least=-4, most=4) for rows in (p.m, p.n))
    c = poisoned(p.m, p.n).in_blocks(tile_m, 128)
    return Case(
        "by_tma",
        (tiles(p.m, tile_m), tiles(p.n, 128)),
        [a.in_blocks(tile_m, 64), b.in_blocks(128, 64), c, p.k],
        c,
        product(p, left, right.T, 2**-9 if name == "e4m3" else 2**-18),
        options=options,
        instructions=("cp.async.bulk.tensor", instruction),
    )


def split_k(p: Problem, *, reducing_copy: bool) -> Case:
    (a, left), (b, right) = draw(p, "f16", p.m, p.k), draw(p, "f16", p.n, p.k)
    c = Tensor(np.zeros((p.m, p.n), np.float32), "fp32", (128, 64) if reducing_copy else ())
    return Case(
        "split_k",
        (tiles(p.m, 128), tiles(p.n, 64), 3),
        [a.in_blocks(128, 64), b.in_blocks(64, 64), c, p.m, p.n, p.k],
        c,
        product(p, left, right.T),
        constants={"REDUCING_COPY": reducing_copy},
        instructions=("cp.reduce.async.bulk.tensor" if reducing_copy else ".add.v4.f32",),
    )


def by_own_maps(p: Problem) -> Case:
    (a, left), (b, right), c = draw(p, "bf16", p.m, p.k), draw(p, "bf16", p.n, p.k), poisoned(p.m, p.n)
    return Case(
        "by_own_maps",
        (tiles(p.m, 64), tiles(p.n, 64)),
        [a, b, c, p.m, p.n, p.k],
        c,
        product(p, left, right.T),
        constants={"TILE": 64},
        instructions=("tensormap.replace",),
    )


def specialised(p: Problem, *, flatten: bool) -> Case:
    return replace(
        by_own_maps(p),
        kernel="specialised",
        grid=(2, 1),
        constants={"TILE": 128, "FLATTEN": flatten},
        instructions=("setmaxnreg",),
    )


def grouped(p: Problem) -> Case:
    starts = np.array([0, p.m // 2, p.m // 2, p.m // 2 + 5, p.m], np.int32)  # one group is empty
    groups = len(starts) - 1
    (a, left), (b, right) = draw(p, "bf16", p.m, p.k), draw(p, "bf16", groups, p.n, p.k)
    c = poisoned(p.m, p.n)
    sums = [left[starts[i] : starts[i + 1]] @ right[i].T for i in range(groups)]
    return Case(
        "grouped",
        (3,),
        [a, b, c, Tensor(starts, "i32"), groups, p.n, p.k],
        c,
        Expected(slice(None), np.vstack(sums), 2**-18 * 6 * abs(left).sum(1, keepdims=True) * p.rounding),
        constants={"TILE": 64},
        instructions=("tensormap.replace",),
    )


def gathered(p: Problem) -> Case:
    rows = p.m // 128 * 128
    (a, left), (b, right) = draw(p, "f16", rows, p.k), draw(p, "f16", p.n, p.k)
    c, order = poisoned(rows, p.n).in_blocks(1, 64), Tensor(random.permutation(rows).astype(np.int32), "i32")
    return Case(
        "gathered",
        (rows // 128, tiles(p.n, 64)),
        [a.in_blocks(1, 64), b.in_blocks(64, 64), c, order, p.k],
        c,
        product(p, left, right.T),
        constants={"TILE_M": 128},
        instructions=("gather4", "scatter4"),
    )


def tile_scales(scales: Array) -> Array:
    """Blocks of 128 rows by 4 scales, in which rows 32 apart are neighbours, as cuBLAS documents them."""
    rows, columns = scales.shape
    blocks = scales.reshape(rows // 128, 4, 32, columns // 4, 4).transpose(0, 3, 2, 1, 4)
    return np.ascontiguousarray(blocks).reshape(rows // 128, columns // 4, 2, 256)


def scaled_operand(p: Problem, name: str, rows: int, depth: int, block: int) -> tuple[list[Tensor], Array]:
    steps = tiles(p.k, 128)
    data, values = draw(p, name, rows, steps * depth, step=0.5)
    shape = (tiles(rows, 128) * 128, steps * depth // block)
    if block == 16:
        scales, factors = draw(p, "e4m3", *shape, least=0.25, most=2)
    else:
        exponents = random.integers(-2, 2, shape)
        scales, factors = Tensor((exponents + 127).astype(np.uint8), "u8"), 2.0**exponents
    arguments = [
        data.in_blocks(128, data.stored.shape[1] // steps),
        Tensor(tile_scales(scales.stored), scales.element, (1, depth // block // 4, 2, 256)),
    ]
    return arguments, values * factors[:rows].repeat(block, 1)


def block_scaled(a_name: str, b_name: str, block: int, kind: str, p: Problem) -> Case:
    depth = 256 if b_name == "e2m1" else 128
    a, left = scaled_operand(p, a_name, p.m, depth, block)
    b, right = scaled_operand(p, b_name, p.n, depth, block)
    c = poisoned(p.m, p.n).in_blocks(128, 128)
    return Case(
        "block_scaled",
        (tiles(p.m, 128), tiles(p.n, 128)),
        [*a, *b, c, left.shape[1] // depth],
        c,
        product(p, left, right.T),
        constants={"A": a_name, "B": b_name},
        options={"num_stages": 2},
        instructions=(f"kind::{kind}.block_scale", "tcgen05.cp"),
    )


def attention(size: int, p: Problem, *, specialise: bool = False, **options: object) -> Case:
    shape = (p.batch, p.m, size)
    (q, queries), (k, keys), (v, values) = (draw(p, "f16", *shape, least=-3, most=3) for _ in range(3))
    rows = sampled_rows(2 * queries.size * p.m)
    is_seen = np.arange(p.m) <= np.arange(p.m)[rows, None]
    shares = 2 ** (queries[:, rows] @ keys.swapaxes(1, 2) / 16) * is_seen
    out = poisoned(*shape).in_blocks(1, 128, size)
    return Case(
        "attention",
        (tiles(p.m, 128), p.batch),
        [q.in_blocks(1, 128, size), k.in_blocks(1, 64, size), v.in_blocks(1, 64, size), out, p.m],
        out,
        # The shares are rounded to f16, and no value is over 3.
        Expected(rows, shares @ values / shares.sum(2, keepdims=True), 3 * 2**-11),
        constants={"SPECIALISE": specialise},
        options=options,
        instructions=("tcgen05.st", "setmaxnreg") if specialise else ("tcgen05.st",),
    )


CASES: dict[str, Callable[[Problem], Case]] = {
    "pointers": partial(by_pointers, "f16", 128, 128, "kind::f16"),
    "pointers_f16_sums": partial(
        by_pointers, "f16", 64, 64, "tcgen05.ld.sync.aligned.16x32bx2", f16_sums=True
    ),
    "pointers_tf32": partial(by_pointers, "tf32", 64, 64, "kind::tf32"),
    "mma_sync": partial(by_pointers, "bf16", 32, 64, "mma.sync"),
    "tma": partial(by_tma, "bf16", 128, "kind::f16"),
    "tma_fp8": partial(by_tma, "e4m3", 64, "kind::f8f6f4"),
    "promoted_fp8": lambda problem: replace(by_tma("e4m3", 64, "add.f32", problem), kernel="promoted"),
    "tma_cluster": partial(by_tma, "f16", 256, "barrier.cluster", num_ctas=2),
    "tma_stealing": partial(by_tma, "f16", 128, "clusterlaunchcontrol", clc=True),
    "split_k": partial(split_k, reducing_copy=False),
    "split_k_tma": partial(split_k, reducing_copy=True),
    "own_maps": by_own_maps,
    "grouped": grouped,
    "specialised": partial(specialised, flatten=False),
    "specialised_flat": partial(specialised, flatten=True),
    "gathered": gathered,
    "mxfp8": partial(block_scaled, "e4m3", "e5m2", 32, "mxf8f6f4"),
    "mxfp8_fp4": partial(block_scaled, "e4m3", "e2m1", 32, "mxf8f6f4"),
    "mxfp4": partial(block_scaled, "e2m1", "e2m1", 32, "mxf4"),
    "nvfp4": partial(block_scaled, "e2m1", "e2m1", 16, "mxf4nvf4"),
    "attention": partial(attention, 64),
    "attention_h128": partial(attention, 128, num_warps=8),
    "attention_specialised": partial(attention, 64, specialise=True),
}
