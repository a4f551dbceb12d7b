"""Usage: compile.py FOLDER/smARCH_CASE.ptx

Compiles a case ahead of time, with no GPU. What its launch needs to know goes beside the PTX, as JSON.
"""

import json
import sys
from pathlib import Path

import kernels
import triton
from cases import CASES, Tensor
from triton.backends.compiler import GPUTarget

LAUNCH_FACTS = ("name", "num_warps", "num_ctas", "shared", "global_scratch_size", "tensordesc_meta")


def type_of(argument: Tensor | int) -> str:
    if isinstance(argument, int):
        return "i32"
    return f"tensordesc<{argument.element}{list(argument.block)}>" if argument.block else f"*{argument.element}"


def is_aligned(argument: Tensor | int) -> bool:
    """Triton's just-in-time compiler notes the same, and without it copies nothing asynchronously."""
    return argument % 16 == 0 if isinstance(argument, int) else not argument.block


def main(ptx_path: Path) -> None:
    architecture, name = ptx_path.stem.removeprefix("sm").split("_", 1)
    case = CASES[name]()
    kernel = getattr(kernels, case.kernel)
    types = [*map(type_of, case.arguments), *["constexpr"] * len(case.constants)]
    hints = {(i,): [["tt.divisibility", 16]] for i, given in enumerate(case.arguments) if is_aligned(given)}
    source = triton.compiler.ASTSource(kernel, dict(zip(kernel.arg_names, types, strict=True)), case.constants, hints)
    compiled = triton.compile(source, GPUTarget("cuda", int(architecture), 32), case.options)

    ptx = compiled.asm["ptx"]
    for instruction in ("tcgen05.mma", *case.instructions) if architecture == "100" else ("wgmma.mma_async",):
        if instruction not in ptx:
            sys.exit(f"{ptx_path.stem}: Triton did not use {instruction}")
    facts = {fact: getattr(compiled.metadata, fact) for fact in LAUNCH_FACTS}
    ptx_path.with_suffix(".json").write_text(json.dumps(facts))
    ptx_path.write_text(ptx)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
