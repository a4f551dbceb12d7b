"""Usage: triton_workload.py compile FOLDER VARIANT...
       triton_workload.py launch FOLDER [VARIANT SIZE...]...

Compiles Triton's kernels with other tiles, stages and warps than tests/external does, and launches them on
zeros. The sizes are M, N and K, or for attention queries, keys, heads and whether it is causal.
"""

import itertools
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "external" / "triton"))
from cases import CASES, Case, Expected, Problem, Tensor, tiles

NOTHING = Expected(slice(0), np.zeros(0), 0)


def zeros(element: str, *shape: int) -> Tensor:
    return Tensor(np.zeros(shape, {"fp8e4nv": np.uint8, "fp32": np.float32}.get(element, np.uint16)), element)


def by_pointers(tile: tuple[int, int, int], stages: int, warps: int, m: int, n: int, k: int) -> Case:
    c = zeros("fp32", m, n)
    return Case(
        "by_pointers",
        (tiles(m, tile[0]), tiles(n, tile[1])),
        [zeros("fp16", m, k), zeros("fp16", k, n), c, m, n, k],
        c,
        NOTHING,
        constants=dict(zip(("TILE_M", "TILE_N", "TILE_K"), tile, strict=True)),
        options={"num_stages": stages, "num_warps": warps},
    )


def by_tma(
    kernel: str, element: str, tile: tuple[int, int, int], stages: int, warps: int, m: int, n: int, k: int
) -> Case:
    a, b = zeros(element, m, k).in_blocks(tile[0], tile[2]), zeros(element, n, k).in_blocks(*tile[1:])
    c = zeros("bf16", m, n // 2 if kernel == "swiglu" else n).in_blocks(*tile[:2])
    grid = (tiles(m, tile[0]), tiles(c.stored.shape[1], tile[1]))
    return Case(kernel, grid, [a, b, c, k], c, NOTHING, options={"num_stages": stages, "num_warps": warps})


def attention(size: int, tile: tuple[int, int], stages: int, warps: int, *sizes: int, causal: bool) -> Case:
    length, _, heads, *_ = sizes
    heights = (tile[0], tile[1], tile[1], tile[0])
    q, k, v, o = (zeros("fp16", heads * length, size).in_blocks(height, size) for height in heights)
    return Case(
        "attention_heads",
        (tiles(length, tile[0]), heads),
        [q, k, v, o, length],
        o,
        NOTHING,
        constants={"CAUSAL": causal},
        options={"num_stages": stages, "num_warps": warps},
    )


VARIANTS: dict[str, Callable[..., Case]] = {
    "gemm_pointers_128x128x32_s3": partial(by_pointers, (128, 128, 32), 3, 4),
    "gemm_pointers_128x256x64_s3": partial(by_pointers, (128, 256, 64), 3, 8),
    "gemm_pointers_64x64x64_s4": partial(by_pointers, (64, 64, 64), 4, 4),
    "gemm_tma_128x128x64_s2": partial(by_tma, "product", "bf16", (128, 128, 64), 2, 4),
    "gemm_tma_128x128x64_s3": partial(by_tma, "product", "bf16", (128, 128, 64), 3, 4),
    "gemm_tma_128x128x64_s5": partial(by_tma, "product", "bf16", (128, 128, 64), 5, 8),
    "gemm_tma_128x256x64_s2": partial(by_tma, "product", "bf16", (128, 256, 64), 2, 8),
    "gemm_tma_128x256x64_s4": partial(by_tma, "product", "bf16", (128, 256, 64), 4, 8),
    "gemm_tma_64x64x64_s4": partial(by_tma, "product", "bf16", (64, 64, 64), 4, 4),
    "gemm_tma_fp8_128x128x128_s4": partial(by_tma, "product", "fp8e4nv", (128, 128, 128), 4, 8),
    "swiglu_128x128x64_s4": partial(by_tma, "swiglu", "bf16", (128, 128, 64), 4, 8),
    "swiglu_128x64x64_s3": partial(by_tma, "swiglu", "bf16", (128, 64, 64), 3, 4),
    "attention_h64_128x64_s3": partial(attention, 64, (128, 64), 3, 4, causal=False),
    "attention_h64_64x64_s2_causal": partial(attention, 64, (64, 64), 2, 4, causal=True),
    "attention_h128_128x128_s2": partial(attention, 128, (128, 128), 2, 8, causal=False),
    "attention_h128_128x64_s3_causal": partial(attention, 128, (128, 64), 3, 8, causal=True),
}


def any_problem(name: str, _: Problem) -> Case:
    return VARIANTS[name](256, 256, 256)


def compile_variants(folder: Path, names: list[str]) -> None:
    import triton_kernels

    import compile as compiler  # launching needs no Triton

    vars(compiler)["kernels"] = triton_kernels
    for name in names or VARIANTS:
        CASES[name] = partial(any_problem, name)
        path = folder / f"sm90_{name}.ptx"
        compiler.main(path)
        # Triton claims a newer PTX than it uses, and than many a driver takes.
        path.write_text(re.sub(r"^\.version .*", ".version 8.8", path.read_text(), flags=re.MULTILINE))


def launch_variants(folder: Path, words: list[str]) -> None:
    import launch  # compiling needs no driver

    starts = [index for index, word in enumerate(words) if word in VARIANTS]
    for start, end in itertools.pairwise([*starts, len(words)]):
        name, *sizes = words[start:end]
        launch.run(folder / f"sm90_{name}.ptx", VARIANTS[name](*map(int, sizes)), 0)


if __name__ == "__main__":
    {"compile": compile_variants, "launch": launch_variants}[sys.argv[1]](Path(sys.argv[2]), sys.argv[3:])
