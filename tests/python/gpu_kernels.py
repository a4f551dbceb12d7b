"""Triton and Gluon kernels for the tests. They know nothing of tcemu."""

import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import hopper
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma

# Triton 3.6 has the longer names.
tma_load = getattr(tma, "async_load", None) or tma.async_copy_global_to_shared
tma_store = getattr(tma, "async_store", None) or tma.async_copy_shared_to_global


def line_of(remark):
    with open(__file__) as source:  # noqa: PTH123
        return next(number for number, line in enumerate(source, 1) if line.endswith(f"# {remark}\n"))


@triton.jit
def double(to, source, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(source + i, mask=i < n)  # the load
    tl.store(to + i, 2 * values.to(tl.float32), mask=i < n)


@triton.jit
def complain(source):
    value = tl.load(source)
    tl.device_print("value", value)
    tl.device_assert(value > 0, "not positive")  # the assertion


@triton.jit
def count_up(to):
    for i in range(1, 2**31 - 1):
        tl.store(to, i)


@triton.jit
def unmodelled(to):
    text: tl.constexpr = "suld.b.1d.b32.trap {$0}, [$1, {$2}];"
    operands = [to.to(tl.int64), tl.program_id(0)]
    tl.store(to, tl.inline_asm_elementwise(text, "=r,l,r", operands, tl.int32, False, 1))


@triton.jit
def multiply_tile(a, b, c, k, TILE: tl.constexpr, SPECIALISE: tl.constexpr = False):
    m, n = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for at in tl.range(0, k, 64, warp_specialize=SPECIALISE):
        total = tl.dot(a.load([m, at]), b.load([n, at]).T, total)
    c.store([m, n], total)


@triton.jit
def multiply_with_own_maps(a, b, c, m, n, k, TILE: tl.constexpr, SPECIALISE: tl.constexpr = False):
    a = tl.make_tensor_descriptor(a, [m, k], [k, 1], [TILE, 64])
    b = tl.make_tensor_descriptor(b, [n, k], [k, 1], [TILE, 64])
    c = tl.make_tensor_descriptor(c, [m, n], [n, 1], [TILE, TILE])
    multiply_tile(a, b, c, k, TILE, SPECIALISE)


@triton.jit
def float_at(address):
    return tl.load(address.to(tl.pointer_type(tl.float32)))  # the helper's load


@triton.jit
def gather_firsts(to, table):
    i = tl.program_id(0)
    tl.store(to + i, float_at(tl.load(table + i)))


@triton.jit
def copy_first(cell, WAITS: tl.constexpr):
    if WAITS:
        tl.extra.cuda.gdc_wait()
    tl.extra.cuda.gdc_launch_dependents()
    tl.store(cell + 1, tl.load(cell))  # the early read


@gluon.jit
def negate_tile(source, to, WAITS: gl.constexpr):
    tile = gl.allocate_shared_memory(source.dtype, source.block_type.shape, source.layout)
    full = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(full, count=1)
    mbarrier.expect(full, source.block_type.nbytes)
    tma_load(source, [0, 0], full, tile)
    if WAITS:
        mbarrier.wait(full, phase=0)
    values = tile.load(gl.BlockedLayout([1, 4], [4, 8], [4, 1], [1, 0]))  # the read of the tile
    if not WAITS:
        mbarrier.wait(full, phase=0)
    mbarrier.invalidate(full)
    tile.store(-values)
    hopper.fence_async_shared()
    tma_store(to, [0, 0], tile)
    tma.store_wait(0)


@gluon.jit
def copy_pixels(images, to, H: gl.constexpr, W: gl.constexpr):
    tile = gl.allocate_shared_memory(to.dtype, to.block_type.shape, to.layout)
    full = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(full, count=1)
    mbarrier.expect(full, to.block_type.nbytes)
    tma.async_load_im2col(images, [0, H, W, 0], [0, 0], full, tile)
    mbarrier.wait(full, phase=0)
    mbarrier.invalidate(full)
    tma_store(to, [0, 0], tile)
    tma.store_wait(0)


@gluon.jit
def wait_for_nothing():
    never = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(never, count=1)
    mbarrier.wait(never, phase=0)  # the endless wait


def negate(source, to, waits):
    """Of 32 by 32 floats. Without `waits` it has a mistake that does not stop it."""
    from triton.experimental.gluon.nvidia.hopper import TensorDescriptor

    layout = gl.NVMMASharedLayout.get_default_for([32, 32], gl.float32)
    source, to = (TensorDescriptor.from_tensor(tensor, [32, 32], layout) for tensor in (source, to))
    negate_tile[(1,)](source, to, waits)
