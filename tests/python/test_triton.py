"""Triton and Gluon launches on NumPy arrays. Sums are of small integers, so NumPy's results are exact."""

import ctypes
import math
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.nvidia import hopper as descriptors
from triton.tools.tensor_descriptor import TensorDescriptor

import gpu_kernels as kernels
import tcemu

M, N, K = 200, 136, 192
TILES = (2, 2)
MMAS = {"sm_90a": "wgmma.mma_async", "sm_100a": "tcgen05.mma"}


@pytest.fixture(params=MMAS)
def either(request):
    with tcemu.emulate(request.param) as emulation:
        yield emulation


@pytest.fixture
def hopper():
    with tcemu.emulate() as emulation:
        yield emulation


@pytest.fixture
def allocations():
    sizes = []
    triton.set_allocator(lambda size, _alignment, _stream: sizes.append(size))
    yield sizes
    triton.set_allocator(triton.runtime._allocation.NullAllocator())


def problem(dtype):
    random = np.random.default_rng(1)
    a, b = (random.integers(-4, 5, (rows, K)) for rows in (M, N))
    tensors = [tcemu.as_tensor(values, dtype) for values in (a, b)]
    return *tensors, tcemu.as_tensor(np.full((M, N), np.nan, np.float32)), a @ b.T


@pytest.mark.parametrize(("dtype", "cluster"), [(ml_dtypes.bfloat16, 2), (ml_dtypes.float8_e4m3fn, 1)])
def test_host_descriptors_and_clusters(either, dtype, cluster):
    a, b, c, expected = problem(dtype)
    maps = [TensorDescriptor.from_tensor(x, [128, width]) for x, width in ((a, 64), (b, 64), (c, 128))]
    compiled = kernels.multiply_tile[TILES](*maps, K, 128, num_ctas=cluster)
    assert (c == expected).all()
    assert MMAS[either.device.arch] in compiled.asm["ptx"]
    assert either.launches[0].cluster == (cluster, 1, 1)


def test_device_descriptors_and_warp_specialisation(either, allocations):
    a, b, c, expected = problem(np.float16)
    compiled = kernels.multiply_with_own_maps[TILES](a, b, c, M, N, K, 128, SPECIALISE=True)
    assert (c == expected).all()
    assert "setmaxnreg" in compiled.asm["ptx"]
    assert allocations[0] >= math.prod(TILES) * 3 * 128


def test_a_missing_allocator_is_a_warning(hopper):
    a, b, c, expected = problem(np.float16)
    with pytest.warns(tcemu.FindingWarning, match="set_allocator"):
        kernels.multiply_with_own_maps[TILES](a, b, c, M, N, K, 128)
    assert (c == expected).all()


def test_arguments_of_every_kind(hopper):
    @triton.jit
    def add_up(to, pair, one, nothing, wide, flag, half: tl.float16, brain: tl.bfloat16, exact: tl.float64):
        total = tl.load(pair[0]).to(tl.float64) + pair[1] + one + wide + flag + half + brain + exact
        tl.store(to, total)

    to, bits = np.zeros(1), np.array([0x4040], np.uint16)  # 3 as a bf16
    three = triton.reinterpret(tcemu.as_tensor(bits), tl.bfloat16)
    add_up[(1,)](to, (three, 0.5), 1, None, -(1 << 40), True, 0.25, 0.125, exact=2**-10)
    assert to[0] == 3 + 0.5 + 1 - (1 << 40) + 1 + 0.25 + 0.125 + 2**-10


def test_a_programs_own_kind_of_buffer(hopper):
    class Buffer:
        dtype = tl.float32

        def __init__(self, *values):
            self.memory = (ctypes.c_float * len(values))(*values)

        def data_ptr(self):
            return ctypes.addressof(self.memory)

    values = Buffer(*range(7))
    kernels.double[(1,)](values, values, 7, 128)
    assert list(values.memory) == list(range(0, 14, 2))


def test_pointers_in_a_table(hopper):
    arrays = [tcemu.as_tensor([i, -1], np.float32) for i in range(3)]
    firsts = np.zeros(3, np.float32)
    kernels.gather_firsts[(3,)](firsts, np.array([array.data_ptr() for array in arrays]))
    assert list(firsts) == [0, 1, 2]


def test_a_finding_in_a_helper_is_at_the_helpers_line(hopper):
    with pytest.raises(tcemu.Fault, match="out-of-range") as raised:
        kernels.gather_firsts[(1,)](np.zeros(1, np.float32), np.zeros(1, np.int64))
    assert raised.value.finding.location.line == kernels.line_of("the helper's load")


def test_an_empty_grid_launches_nothing(hopper):
    nothing = np.zeros(0, np.float32)
    kernels.double[(0,)](nothing, nothing, 7, 128)
    assert hopper.launches == []


def test_a_finding_points_at_the_python_line(hopper):
    with pytest.raises(tcemu.Fault) as raised:
        kernels.double[(1,)](np.zeros(7, np.float32), np.zeros(6, np.float32), 7, 128)
    finding = raised.value.finding
    assert finding.id == "out-of-range"
    assert str(finding.location) == f"{kernels.__file__}:{kernels.line_of('the load')}"
    assert "the argument `source`" in str(finding)
    assert finding.notes[-1].location.file == __file__
    assert hopper.findings == [finding]


def test_gluon_and_its_fixed_twin(either):
    source = tcemu.as_tensor(np.arange(1024).reshape(32, 32), np.float32)
    to = np.zeros_like(source)
    kernels.negate(source, to, waits=True)
    assert (to == -source).all()
    with pytest.raises(tcemu.Fault) as raised:
        kernels.negate(source, to, waits=False)
    finding = raised.value.finding
    assert (finding.id, finding.location.line) == ("missing-wait", kernels.line_of("the read of the tile"))


@pytest.mark.skipif(not hasattr(descriptors, "TensorDescriptorIm2Col"), reason="this Triton has no im2col")
def test_an_im2col_descriptor(hopper):
    images = tcemu.as_tensor(np.arange(3 * 2 * 32).reshape(1, 3, 2, 32) + 1, np.float32)
    to = tcemu.as_tensor(np.ones((16, 32), np.float32))
    layout = gl.NVMMASharedLayout.get_default_for([16, 32], gl.float32)
    corners = {"pixel_box_lower_corner": [-1, -2], "pixel_box_upper_corner": [0, 0]}
    source = descriptors.TensorDescriptorIm2Col.from_tensor(images, [16, 32], layout, **corners)
    kernels.copy_pixels[(1,)](source, descriptors.TensorDescriptor.from_tensor(to, [16, 32], layout), -1, -2)
    assert (to == np.pad(images[0], ((1, 0), (2, 0), (0, 0))).reshape(16, 32)).all()


def test_a_deadlock_is_at_its_wait(hopper):
    with pytest.raises(tcemu.Fault, match="deadlock") as raised:
        kernels.wait_for_nothing[(1,)]()
    assert raised.value.finding.location.line == kernels.line_of("the endless wait")


def test_device_print_and_assert(hopper, capsys):
    kernels.complain[(1,)](np.array([42], np.int32), debug=True, num_warps=1)
    assert "value: 42" in capsys.readouterr().out
    with pytest.raises(tcemu.Fault, match="not positive") as raised:
        kernels.complain[(1,)](np.array([0], np.int32), debug=True, num_warps=1)
    assert raised.value.finding.location.line == kernels.line_of("the assertion")


def tuned_sum(blocks, **keywords):
    configs = [triton.Config({"BLOCK": block}, num_warps=warps) for block, warps in blocks]

    @triton.autotune(configs, key=[], reset_to_zero=["total"], **keywords)
    @triton.jit
    def add_up(total, values, BLOCK: tl.constexpr):
        tl.static_assert(BLOCK > 2)
        tl.atomic_add(total, tl.sum(tl.load(values + tl.arange(0, BLOCK))))

    return add_up


@pytest.mark.parametrize(
    ("autotune", "threads", "total"), [("first", [32], 4), (2, [64], 8), ("all", [64, 32], 4)]
)
def test_autotuning_runs_what_was_asked_for(autotune, threads, total):
    result = np.zeros(1, np.int32)
    with tcemu.emulate(autotune=autotune) as emulation:
        tuned_sum([(2, 1), (4, 1), (8, 2)])[(1,)](result, np.ones(8, np.int32))
    assert [launch.block[0] for launch in emulation.launches] == threads
    assert result[0] == total


def test_a_finding_names_the_configuration():
    with tcemu.emulate(autotune="all"), pytest.raises(tcemu.Fault, match="configuration BLOCK: 8"):
        tuned_sum([(4, 1), (8, 2)])[(1,)](np.zeros(1, np.int32), np.ones(4, np.int32))


def test_tuning_is_not_saved_for_a_gpu_to_find(hopper):
    tuned_sum([(4, 1), (8, 2)], cache_results=True)[(1,)](np.zeros(1, np.int32), np.ones(8, np.int32))
    assert not list(Path(triton.knobs.cache.dir).glob("*/*.autotune.json"))


def test_a_benchmark_runs_once_and_has_no_time(hopper):
    calls = []
    assert math.isnan(triton.testing.do_bench(lambda: calls.append(1)))
    assert len(triton.testing.do_bench(lambda: calls.append(2), 25, 100, None, [0.5, 0.2, 0.8])) == 3
    assert calls == [1, 2]


def test_the_registers_are_those_that_ptxas_gave(hopper):
    values = np.zeros(128, np.float32)
    compiled = kernels.double.warmup(values, values, 7, 128, grid=(1,), maxnreg=24)
    compiled._init_handles()
    assert 4 <= compiled.n_regs <= 24
    assert hopper.launches == []


def test_emulations_nest_and_leave_nothing_behind():
    def target():
        values = np.ones(7, np.float32)
        return kernels.double[(1,)](values, values, 7, 128).metadata.target.arch

    run, driver = triton.JITFunction.run, triton.runtime.driver._active
    with tcemu.emulate("sm_90a") as outer:
        assert target() == 90
        with tcemu.emulate("sm_100a"):
            assert target() == 100
        assert target() == 90
    assert len(outer.launches) == 2
    assert (triton.JITFunction.run, triton.runtime.driver._active) == (run, driver)
    assert not kernels.double.device_caches
