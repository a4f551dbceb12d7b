"""The kernels that triton_workload.py compiles."""

import triton
import triton.language as tl

from kernels import by_pointers, product_tile

__all__ = ["attention_heads", "by_pointers", "product", "swiglu"]


@triton.jit
def product(a, b_transposed, c, k):
    row, column = tl.program_id(0) * c.block_shape[0], tl.program_id(1) * c.block_shape[1]
    c.store([row, column], product_tile(a, b_transposed, row, column, k).to(c.dtype))


@triton.jit
def swiglu(a, weights, c, k):
    """The weights of each tile's inputs are followed by those of its gates."""
    row, column = tl.program_id(0) * c.block_shape[0], tl.program_id(1) * c.block_shape[1]
    value, gate = tl.zeros(c.block_shape, tl.float32), tl.zeros(c.block_shape, tl.float32)
    for start in range(0, k, a.block_shape[1]):
        left = a.load([row, start])
        value = tl.dot(left, weights.load([2 * column, start]).T, value)
        gate = tl.dot(left, weights.load([2 * column + c.block_shape[1], start]).T, gate)
    c.store([row, column], (value * gate * tl.sigmoid(gate)).to(c.dtype))


@triton.jit
def attention_heads(queries, keys, values, out, length, CAUSAL: tl.constexpr):
    """The heads lie one below the other."""
    height: tl.constexpr = queries.block_shape[0]
    row, top = tl.program_id(0) * height, tl.program_id(1) * length
    query = queries.load([top + row, 0])
    peak = tl.full((height,), float("-inf"), tl.float32)
    weight = tl.zeros((height,), tl.float32)
    total = tl.zeros(out.block_shape, tl.float32)
    for start in range(0, row + height if CAUSAL else length, keys.block_shape[0]):
        scores = tl.dot(query, keys.load([top + start, 0]).T)
        if CAUSAL:
            seen = start + tl.arange(0, keys.block_shape[0])[None, :] <= row + tl.arange(0, height)[:, None]
            scores = tl.where(seen, scores, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1) * 0.18)
        shrink = tl.exp2(peak - new_peak)
        shares = tl.exp2(scores * 0.18 - new_peak[:, None])
        weight = weight * shrink + tl.sum(shares, 1)
        total = tl.dot(shares.to(tl.float16), values.load([top + start, 0]), total * shrink[:, None])
        peak = new_peak
    out.store([top + row, 0], (total / weight[:, None]).to(out.dtype))
