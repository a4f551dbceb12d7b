"""PTX on NumPy arrays."""

import ctypes
import gc
import mmap
import signal
import threading

import numpy as np
import pytest

import tcemu

PTX = """
.version 8.0
.target sm_90a
.address_size 64
.global .u32 bias = 5;
.global .b8 greeting[4] = {104, 105, 10, 0};
.extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);

// to[i] = factor * from[i * stride], in bytes. A comment may say .entry other(.param .u32 x)
.entry scale(.param .u64 to, .param .u64 from, .param .s32 stride, .param .f32 factor)
{
    .reg .b32 i, step, x, f;
    .reg .b64 p, q;
    ld.param.u64 p, [from];
    ld.param.u64 q, [to];
    ld.param.s32 step, [stride];
    ld.param.f32 f, [factor];
    mov.u32 i, %tid.x;
    mad.wide.s32 p, i, step, p;
    mad.wide.s32 q, i, 4, q;
    ld.global.f32 x, [p];
    mul.f32 x, x, f;
    st.global.f32 [q], x;
}

.entry follow(.param .u64 table, .param .align 4 .b8 pair[8]) .reqntid 1
{
    .reg .b32 x, y;
    .reg .b64 p;
    ld.param.u64 p, [table];
    ld.global.u64 p, [p];
    ld.param.u32 x, [pair+4];
    ld.global.u32 y, [bias];
    add.u32 x, x, y;
    st.global.u32 [p], x;
}

.entry ranks(.param .u64 out)
{
    .reg .b32 i, rank;
    .reg .b64 p;
    ld.param.u64 p, [out];
    mov.u32 i, %ctaid.x;
    mov.u32 rank, %cluster_ctarank;
    mad.wide.u32 p, i, 4, p;
    st.global.u32 [p], rank;
}

// Copies a box of 256 bytes from the column 8 and row 2 of a tensor.
.entry fetch(.param .align 64 .b8 map[128], .param .u64 out) .reqntid 1
{
    .shared .align 128 .b8 tile[256];
    .shared .align 8 .b64 full;
    .reg .pred done;
    .reg .b64 p, m;
    ld.param.u64 p, [out];
    mov.u64 m, map;
    cvta.param.u64 m, m;
    mbarrier.init.shared.b64 [full], 1;
    fence.proxy.async;
    mbarrier.arrive.expect_tx.shared.b64 _, [full], 256;
    cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [m, {8, 2}], [full];
wait:
    mbarrier.try_wait.parity.shared.b64 done, [full], 0;
    @!done bra wait;
    cp.async.bulk.global.shared::cta.bulk_group [p], [tile], 256;
    cp.async.bulk.commit_group;
    cp.async.bulk.wait_group 0;
}

.entry collide(.param .u64 out)
{
    .shared .u32 cell;
    .reg .b32 i;
    .reg .b64 p;
    ld.param.u64 p, [out];
    mov.u32 i, %tid.x;
    st.shared.u32 [cell], i;
    ld.shared.u32 i, [cell];
    st.global.u32 [p], 1;
}

.entry count(.param .u64 out)
{
    .reg .b64 p, i;
    ld.param.u64 p, [out];
    mov.u64 i, 0;
again:
    add.u64 i, i, 1;
    st.global.u64 [p], i;
    bra again;
}

.entry greet()
{
    .reg .b64 p;
    .param .b64 format, values;
    .param .b32 count;
    cvta.global.u64 p, greeting;
    st.param.b64 [format], p;
    st.param.b64 [values], 0;
    call (count), vprintf, (format, values);
}

.entry sample()
{
    .reg .b32 x;
    .reg .b64 surface;
    suld.b.1d.b32.trap {x}, [surface, {x}];
}
"""


@pytest.fixture
def module():
    return tcemu.Device(max_steps=2**62).load(PTX, "kernels.ptx")


def line_of(text):
    return next(number for number, line in enumerate(PTX.splitlines(), 1) if text in line)


@pytest.mark.parametrize("view", [np.s_[0, :8], np.s_[3, 4:], np.s_[:, 5], np.s_[::-1, 0], np.s_[7, ::-3]])
def test_views_are_seen_in_place(module, view):
    source = np.arange(96, dtype=np.float32).reshape(8, 12)[view]
    result = np.zeros((3, len(source)), np.float32)
    report = module["scale"].launch(result[1], source, source.strides[0], 0.5, block=len(source))
    assert (result == [0 * source, 0.5 * source, 0 * source]).all()
    assert [(launch.kernel, launch.block) for launch in report.launches] == [("scale", (len(source), 1, 1))]


def test_two_views_of_one_buffer(module):
    memory = bytearray(np.arange(8, dtype=np.float32).tobytes())
    whole, half = np.frombuffer(memory, np.float32), np.frombuffer(memory, np.float32, offset=16)
    module["scale"].launch(half, whole, 4, 2.0, block=4)
    assert list(whole) == [0, 1, 2, 3, 0, 2, 4, 6]


@pytest.mark.parametrize("factor", [3, 3.0, np.float32(3), np.float64(3), np.int8(3), ctypes.c_float(3)])
def test_a_number_takes_the_type_of_its_parameter(module, factor):
    values = np.ones(1, np.float32)
    module["scale"].launch(values, values, 4, factor, block=1)
    assert values[0] == 3


@pytest.mark.parametrize(
    ("arguments", "shape", "message"),
    [
        ((4,), {"block": 1}, r"scale\(to, from, stride, factor\) takes 4 arguments, not 3"),
        ((4.0, 1), {"block": 1}, "`stride` is the float 4.0"),
        ((1 << 32, 1), {"block": 1}, "`stride` is 4294967296, which does not fit"),
        ((np.zeros(1), 1), {"block": 1}, "gives 8 bytes, but its parameter has 4"),
        (([4], 1), {"block": 1}, "`stride` is a list"),
        ((4, 1), {}, "give `block=`"),
        ((4, 1), {"block": -1}, "the block is one to three sizes"),
        ((4, 1), {"block": 2048}, "invalid-launch"),
    ],
)
def test_a_wrong_call_is_named_at_its_line(module, arguments, shape, message):
    values = np.ones(1, np.float32)
    with pytest.raises(tcemu.BadInput, match=message) as raised:
        module["scale"].launch(values, values, *arguments, **shape)
    assert __file__ in str(raised.value)


def test_an_overrun_names_the_argument(module):
    with pytest.raises(tcemu.Fault) as raised:
        module["scale"].launch(np.zeros(8, np.float32), np.zeros(7, np.float32), 4, 1, block=8)
    finding = raised.value.finding
    assert (finding.id, finding.location.line) == ("out-of-range", line_of("ld.global.f32"))
    assert "that allocation holds the argument `from`" in str(finding)


def test_a_read_only_array_is_read_and_never_written(module):
    with mmap.mmap(-1, 4096, prot=mmap.PROT_READ) as protected:
        zeros, ones = np.frombuffer(protected, np.float32), np.ones(4, np.float32)
        with pytest.raises(tcemu.BadInput, match="writes to the argument `to`, which is read-only"):
            module["scale"].launch(zeros, ones, 4, 1, block=4)
        module["scale"].launch(ones, zeros, 4, 1, block=4)
        assert not ones.any()
        del zeros
        gc.collect()


def test_an_address_in_memory_lasts_as_long_as_its_array(module):
    class Pair(ctypes.Structure):
        _fields_ = (("first", ctypes.c_uint32), ("second", ctypes.c_uint32))

    table, target = np.zeros(1, np.uint64), np.zeros(100, np.uint32)
    table[0] = tcemu.address_of(target[50:])
    module.variable("bias", np.uint32)[0] += 1
    module["follow"].launch(table, Pair(1, 10))
    assert target[50] == 16
    del target
    with pytest.raises(tcemu.Fault, match="out-of-range"):
        module["follow"].launch(table, bytes(8))


@pytest.mark.parametrize("cooperative", [False, True])
def test_only_a_cooperative_launch_has_a_grid_workspace(cooperative):
    workspace = np.zeros(1, np.uint32)
    kernel = tcemu.Device().load(PTX.replace("%cluster_ctarank", "%envreg2"))["ranks"]
    kernel.launch(workspace, block=1, cooperative=cooperative)
    assert bool(workspace[0]) == cooperative


def test_clusters(module):
    ranks = np.zeros(8, np.uint32)
    module["ranks"].launch(ranks, grid=8, block=1, cluster=4)
    assert list(ranks) == [0, 1, 2, 3] * 2


@pytest.mark.parametrize("dtype", [np.float16, np.uint16, np.float32])
def test_a_tensor_map_of_a_view(module, dtype):
    tensor = np.arange(20 * 64).astype(dtype).reshape(20, 64)[4:9, 16:48]
    box = np.ones((4, 64 // tensor.itemsize), dtype)
    module["fetch"].launch(module.device.tensor_map(tensor, box.shape), box)
    expected = np.pad(tensor, ((0, 8), (0, 32)))[2:6, 8 : 8 + box.shape[1]]
    assert (box == expected).all()


def test_an_im2col_map_needs_a_corner_for_each_spatial_dimension():
    images = np.zeros((1, 4, 4, 32), np.float32)
    tensor_map = tcemu.Device().tensor_map(images, (16, 32), im2col=((-1, -1), (0, 0)))
    assert tcemu.decode(tensor_map, "tensormap")["mode"] == "im2col"
    with pytest.raises(tcemu.BadInput, match=r"corner \(-1,\) must have 2 dimensions"):
        tcemu.Device().tensor_map(images, (16, 32), im2col=((-1,), (0,)))


def test_the_modes_of_a_tensor_map():
    packed = np.zeros((8, 64), np.uint8)
    bits = tcemu.Device("sm_100a").tensor_map(packed, (8, 128), type="b4x16", swizzle=64, l2="256B")
    fields = tcemu.decode(bits, "tensormap")
    wanted = {"type": "b4x16", "swizzle": "64B", "l2": "256B", "dim0": 128, "dim1": 8, "stride1": 64}
    assert {name: fields[name] for name in wanted} == wanted


@pytest.mark.parametrize(
    ("array", "keywords", "message"),
    [
        (np.zeros((8, 8), np.float32).T, {}, "last dimension to be contiguous"),
        (np.zeros((8, 9), np.float32), {}, "stride of dimension 1 is 36 bytes"),
        (np.zeros((8, 8), np.float32)[::-1], {}, "out of range"),
        (np.zeros((8, 8, 8), np.float32), {}, "must have 3 dimensions"),
        (np.zeros((8, 8), np.float32), {"swizzle": 48}, "swizzle is one of none, 32B"),
    ],
)
def test_a_tensor_map_that_cannot_be(array, keywords, message):
    with pytest.raises(tcemu.BadInput, match=message):
        tcemu.Device().tensor_map(array, (8, 8), **keywords)


def test_the_checker_and_its_options(module):
    out = np.zeros(1, np.uint32)
    report = module["collide"].launch(out, block=64, raises=False)
    assert (report.status, report.findings[0].went_on, out[0]) == (1, True, 1)
    with pytest.raises(tcemu.Fault):
        module["collide"].launch(out, block=64)
    for options in ({"check": False}, {"suppress": ["race", "missing-warp-sync"]}):
        assert tcemu.Device(**options).load(PTX)["collide"].launch(out, block=64).findings == ()
    with pytest.raises(tcemu.BadInput, match="did you mean `schedule`"):
        tcemu.Device(shedule=1)


def test_not_modelled_is_no_fault_and_no_pass(module):
    with pytest.raises(tcemu.NotModelled):
        module["sample"].launch(block=1)


def test_printf(module, capsys):
    assert module["greet"].launch(block=2).output == "hi\nhi\n"
    assert capsys.readouterr().out == "hi\nhi\n"


def test_ptx_from_a_file_however_it_was_saved(tmp_path):
    path = tmp_path / "é k.ptx"
    path.write_text(PTX, encoding="utf-8-sig", newline="\r\n")
    module = tcemu.Device().load(path)
    assert [parameter.name for parameter in module["follow"].parameters] == ["table", "pair"]
    with pytest.raises(KeyError, match="the PTX has scale, follow"):
        module["scal"]
    path.write_text(PTX.replace("mul.f32 x, x, f;", "mul.f32 x, x, g;"))
    with pytest.raises(tcemu.BadInput) as raised:
        tcemu.Device().load(str(path))
    assert str(raised.value.finding.location) == f"{path}:{line_of('mul.f32')}"


def test_ctrl_c_stops_a_kernel_that_would_never_end(module):
    counter = np.zeros(1, np.uint64)

    def press_once_it_runs():
        while not counter[0]:
            pass
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    ignored_in_background_jobs = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press_once_it_runs, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        module["count"].launch(counter, block=1)
    signal.signal(signal.SIGINT, ignored_in_background_jobs)
    assert module["greet"].launch(block=1).findings == ()
