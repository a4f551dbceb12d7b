"""What is read from a kernel that Triton has compiled."""

import re
import subprocess
from pathlib import Path

import triton

_SOURCE_FILE = re.compile(r'^(\s*\.file\s+\d+\s+)"([^"]*)"', re.MULTILINE)
_INLINE_ASM = re.compile(r"// begin inline asm.*?// end inline asm", re.DOTALL)
_SOURCE_LINE = re.compile(r"^[ \t]*\.loc\s.*", re.MULTILINE)


def with_true_lines(ptx: str) -> str:
    """LLVM gives the nth line of inline assembly the nth line after its source's, as is right only in C."""
    return _INLINE_ASM.sub(lambda assembly: _SOURCE_LINE.sub("", assembly[0]), ptx)


def with_current_paths(ptx: str, kernel_file: str) -> str:
    """Triton's cache ignores paths, so PTX may name another checkout's files. The first is the kernel's."""
    first = _SOURCE_FILE.search(ptx)
    if not first or first[2] == kernel_file:
        return ptx
    old_root, new_root = Path(first[2]), Path(kernel_file)
    while old_root.name and old_root.name == new_root.name:
        old_root, new_root = old_root.parent, new_root.parent

    def move(directive: re.Match[str]) -> str:
        old = Path(directive[2])
        new = new_root / old.relative_to(old_root) if old.is_relative_to(old_root) else old
        return f'{directive[1]}"{new}"' if new.exists() else directive[0]

    return _SOURCE_FILE.sub(move, ptx)


def registers_and_spills(cubin_path: str) -> tuple[int, int]:
    """As ptxas allocated them, since programs size their grids by them."""
    command = [triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", cubin_path]
    usage = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    registers, stack_bytes = max((int(r), int(s)) for r, s in re.findall(r"REG:(\d+) STACK:(\d+)", usage))
    return registers, stack_bytes // 4
