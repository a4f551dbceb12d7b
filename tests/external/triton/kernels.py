"""The kernels, in Triton's language. In each matmul, C[m, n] = A[m, k] B[k, n]."""

import triton
import triton.language as tl


@triton.jit
def store_tile(c, tile, row, column, m, n):
    rows = row + tl.arange(0, tile.shape[0])[:, None]
    columns = column + tl.arange(0, tile.shape[1])[None, :]
    tl.store(c + rows * n + columns, tile, (rows < m) & (columns < n))


@triton.jit
def by_pointers(a, b, c, m, n, k, TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr):
    row, column = tl.program_id(0) * TILE_M, tl.program_id(1) * TILE_N
    rows = row + tl.arange(0, TILE_M)[:, None]
    columns = column + tl.arange(0, TILE_N)[None, :]
    total = tl.zeros((TILE_M, TILE_N), c.dtype.element_ty)
    for start in range(0, k, TILE_K):
        depth = start + tl.arange(0, TILE_K)
        left = tl.load(a + rows * k + depth[None, :], (rows < m) & (depth[None, :] < k), 0.0)
        right = tl.load(b + depth[:, None] * n + columns, (depth[:, None] < k) & (columns < n), 0.0)
        total = tl.dot(left, right, total, out_dtype=total.dtype)
    store_tile(c, total, row, column, m, n)


@triton.jit
def product_tile(a, b_transposed, row, column, k):
    total = tl.zeros((a.block_shape[0], b_transposed.block_shape[0]), tl.float32)
    for start in range(0, k, a.block_shape[1]):
        total = tl.dot(a.load([row, start]), b_transposed.load([column, start]).T, total)
    return total


@triton.jit
def by_tma(a, b_transposed, c, k):
    row, column = tl.program_id(0) * c.block_shape[0], tl.program_id(1) * c.block_shape[1]
    c.store([row, column], product_tile(a, b_transposed, row, column, k))


@triton.jit
def promoted(a, b_transposed, c, k):
    """Hopper's short sums of fp8 products are added to an f32 total after every step."""
    row, column = tl.program_id(0) * c.block_shape[0], tl.program_id(1) * c.block_shape[1]
    total = tl.zeros(c.block_shape, tl.float32)
    for start in range(0, k, a.block_shape[1]):
        left, right = a.load([row, start]), b_transposed.load([column, start]).T
        total = tl.dot(left, right, total, max_num_imprecise_acc=a.block_shape[1])
    c.store([row, column], total)


@triton.jit
def split_k(a, b_transposed, c, m, n, k, REDUCING_COPY: tl.constexpr):
    """Blocks take turns along K, and add their sums to C."""
    height: tl.constexpr = a.block_shape[0]
    width: tl.constexpr = b_transposed.block_shape[0]
    row, column, depth = tl.program_id(0) * height, tl.program_id(1) * width, a.block_shape[1]
    total = tl.zeros((height, width), tl.float32)
    for start in range(tl.program_id(2) * depth, k, tl.num_programs(2) * depth):
        total = tl.dot(a.load([row, start]), b_transposed.load([column, start]).T, total)
    if REDUCING_COPY:
        c.atomic_add([row, column], total)
    else:
        rows, columns = row + tl.arange(0, height)[:, None], column + tl.arange(0, width)[None, :]
        tl.atomic_add(c + rows * n + columns, total, (rows < m) & (columns < n), sem="relaxed")


@triton.jit
def make_maps(a, b_transposed, c, m, n, k, TILE: tl.constexpr):
    """The kernel builds these itself, with no call to the driver."""
    return (
        tl.make_tensor_descriptor(a, [m, k], [k, 1], [TILE, 64]),
        tl.make_tensor_descriptor(b_transposed, [n, k], [k, 1], [TILE, 64]),
        tl.make_tensor_descriptor(c, [m, n], [n, 1], [TILE, TILE]),
    )


@triton.jit
def by_own_maps(a, b_transposed, c, m, n, k, TILE: tl.constexpr):
    a_map, b_map, c_map = make_maps(a, b_transposed, c, m, n, k, TILE)
    by_tma(a_map, b_map, c_map, k)


@triton.jit
def specialised(a, b_transposed, c, m, n, k, TILE: tl.constexpr, FLATTEN: tl.constexpr):
    """Each block takes many tiles; separate warps load and multiply."""
    a_map, b_map, c_map = make_maps(a, b_transposed, c, m, n, k, TILE)
    across = tl.cdiv(n, TILE)
    tiles = tl.cdiv(m, TILE) * across
    for tile in tl.range(tl.program_id(0), tiles, tl.num_programs(0), flatten=FLATTEN, warp_specialize=True):
        row, column = tile // across * TILE, tile % across * TILE
        c_map.store([row, column], product_tile(a_map, b_map, row, column, k))


@triton.jit
def grouped(a, b_transposed, c, starts, groups, n, k, TILE: tl.constexpr):
    """Each group of rows has a B of its own, and tensor maps that are built again for it."""
    across = tl.cdiv(n, TILE)
    for group in range(groups):
        first = tl.load(starts + group)
        m = tl.load(starts + group + 1) - first
        if m > 0:
            a_map, b_map, c_map = make_maps(
                a + first * k, b_transposed + group * n * k, c + first * n, m, n, k, TILE
            )
            for tile in range(tl.program_id(0), tl.cdiv(m, TILE) * across, tl.num_programs(0)):
                row, column = tile // across * TILE, tile % across * TILE
                c_map.store([row, column], product_tile(a_map, b_map, row, column, k))


@triton.jit
def gathered(a, b_transposed, c, order, k, TILE_M: tl.constexpr):
    """Takes the rows of A and C in another order."""
    rows = tl.load(order + tl.program_id(0) * TILE_M + tl.arange(0, TILE_M))
    column = tl.program_id(1) * c.block_shape[1]
    total = tl.zeros((TILE_M, c.block_shape[1]), tl.float32)
    for start in range(0, k, a.block_shape[1]):
        total = tl.dot(a.gather(rows, start), b_transposed.load([column, start]).T, total)
    c.scatter(total, rows, column)


@triton.jit
def load_scales(scales, tile, step):
    """Undoes the tiling that cases.tile_scales describes."""
    tiles: tl.constexpr = scales.block_shape[0]
    groups: tl.constexpr = scales.block_shape[1]
    loaded = scales.load([tile * tiles, step * groups, 0, 0])
    return loaded.reshape(tiles, groups, 32, 4, 4).trans(0, 3, 2, 1, 4).reshape(tiles * 128, groups * 4)


@triton.jit
def block_scaled(a, a_scales, b_transposed, b_scales, c, steps, A: tl.constexpr, B: tl.constexpr):
    row, column = tl.program_id(0) * c.block_shape[0], tl.program_id(1) * c.block_shape[1]
    total = tl.zeros(c.block_shape, tl.float32)
    for step in range(steps):
        left = a.load([row, step * a.block_shape[1]])
        right = b_transposed.load([column, step * b_transposed.block_shape[1]]).T
        left_scales = load_scales(a_scales, tl.program_id(0), step)
        right_scales = load_scales(b_scales, tl.program_id(1), step)
        total = tl.dot_scaled(left, left_scales, A, right, right_scales, B, total)
    c.store([row, column], total)


@triton.jit
def load_rows(heads, row):
    return heads.load([tl.program_id(1), row, 0]).reshape(heads.block_shape[1], heads.block_shape[2])


@triton.jit
def attention(queries, keys, values, out, length, SPECIALISE: tl.constexpr):
    """Causal attention with base-2 softmax, whose running maximum rescales the sums so far."""
    height: tl.constexpr = queries.block_shape[1]
    row = tl.program_id(0) * height
    rows = row + tl.arange(0, height)[:, None]
    query = load_rows(queries, row)
    peak = tl.full((height,), float("-inf"), tl.float32)
    weight = tl.zeros((height,), tl.float32)
    total = tl.zeros(query.shape, tl.float32)
    for start in tl.range(
        0, tl.minimum(row + height, length), keys.block_shape[1], warp_specialize=SPECIALISE
    ):
        scores = tl.dot(query, load_rows(keys, start).T) / 16
        scores = tl.where(start + tl.arange(0, keys.block_shape[1])[None, :] <= rows, scores, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        shrink = tl.exp2(peak - new_peak)
        shares = tl.exp2(scores - new_peak[:, None])
        weight = weight * shrink + tl.sum(shares, 1)
        total = tl.dot(shares.to(tl.float16), load_rows(values, start), total * shrink[:, None])
        peak = new_peak
    out.store([tl.program_id(1), row, 0], (total / weight[:, None])[None, :, :])
