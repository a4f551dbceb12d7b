"""Usage: compile.py FOLDER/smARCH_CASE.ptx

Compiles a case ahead of time, with no GPU. What its launch needs to know goes beside the PTX, as JSON.
"""

import json
import sys
from pathlib import Path

import triton
from triton.backends.compiler import GPUTarget

import kernels
from cases import CASES, Case, Problem, Tensor

LAUNCH_FACTS = ("name", "num_warps", "num_ctas", "shared", "global_scratch_size", "tensordesc_meta")


def type_of(argument: Tensor | int) -> str:
    if isinstance(argument, int):
        return "i32"
    if argument.block:
        return f"tensordesc<{argument.element}{list(argument.block)}>"
    return f"*{argument.element}"


def required_instructions(case: Case, architecture: str) -> list[str]:
    if "mma.sync" in case.instructions:
        return list(case.instructions)
    if architecture == "100":
        return ["tcgen05.mma", *case.instructions]
    return [
        "wgmma.mma_async",
        *(text for text in case.instructions if not text.startswith(("tcgen05", "kind"))),
    ]


def is_aligned(argument: Tensor | int) -> bool:
    """Triton's just-in-time compiler notes the same, and without it copies nothing asynchronously."""
    return argument % 16 == 0 if isinstance(argument, int) else not argument.block


def main(ptx_path: Path) -> None:
    architecture, name = ptx_path.stem.removeprefix("sm").split("_", 1)
    case = CASES[name](Problem())
    kernel = getattr(kernels, case.kernel)
    types = [*map(type_of, case.arguments), *["constexpr"] * len(case.constants)]
    aligned = [i for i, given in enumerate(case.arguments) if is_aligned(given)]
    hints = {(i,): [["tt.divisibility", 16]] for i in aligned}
    signature = dict(zip(kernel.arg_names, types, strict=True))
    source = triton.compiler.ASTSource(kernel, signature, case.constants, hints)
    compiled = triton.compile(source, GPUTarget("cuda", int(architecture), 32), case.options)

    ptx = compiled.asm["ptx"]
    for instruction in required_instructions(case, architecture):
        if instruction not in ptx:
            sys.exit(f"{ptx_path.stem}: Triton did not use {instruction}")
    facts = {fact: getattr(compiled.metadata, fact) for fact in LAUNCH_FACTS} | {"aligned": aligned}
    ptx_path.with_suffix(".json").write_text(json.dumps(facts))
    ptx_path.write_text(ptx)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
