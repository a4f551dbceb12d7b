"""decode, encode, layout and replay. The expected bits and places are those of the PTX ISA's tables."""

import json
import pickle

import numpy as np
import pytest

import tcemu

DESCRIPTOR = 1 << 62 | (1024 >> 4) << 32 | (16 >> 4) << 16 | 0x400 >> 4
FIELDS = {"start": 0x400, "lbo": 16, "sbo": 1024, "base_offset": 0, "swizzle": "128B"}


@pytest.mark.parametrize("value", [DESCRIPTOR, np.uint64(DESCRIPTOR), DESCRIPTOR.to_bytes(8, "little")])
def test_decode(value):
    assert tcemu.decode(value) == FIELDS


def test_a_descriptor_read_as_a_signed_number():
    assert tcemu.decode((DESCRIPTOR | 1 << 63) - (1 << 64))["swizzle"] == "32B"


def test_encode():
    assert tcemu.encode(**FIELDS) == DESCRIPTOR
    assert tcemu.encode("descriptor", DESCRIPTOR, sbo=512) == DESCRIPTOR - (512 >> 4 << 32)
    assert tcemu.encode(arch="sm_100a", **FIELDS) == DESCRIPTOR | 1 << 46
    idesc = tcemu.encode("idesc.f16", m=128, n=64, d_type="f32", a_type="bf16", b_type="bf16", negate_a=True)
    assert idesc == (128 >> 4) << 24 | (64 >> 3) << 17 | 1 << 13 | 1 << 10 | 1 << 7 | 1 << 4


def test_a_tensor_map_is_bytes_and_takes_lists():
    bits = tcemu.encode("tensormap", type="bf16", rank=2, dim=(4096, 100), stride=8192, box=[64, 8])
    fields = tcemu.decode(bits, "tensormap")
    assert [fields[name] for name in ("dim0", "dim1", "box0", "box1")] == [4096, 100, 64, 8]
    assert tcemu.encode("tensormap", **fields) == bits


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tcemu.encode(sbo=24), "sbo"),
        (lambda: tcemu.encode(swizle="128B"), "did you mean `swizzle`"),
        (lambda: tcemu.decode(0, "descripter"), "did you mean `descriptor`"),
        (lambda: tcemu.decode(1 << 64), "does not fit in the 64 bits"),
        (lambda: tcemu.decode(b"1234"), "has 8 bytes, not 4"),
        (lambda: tcemu.decode(0, arch="hopper"), "not an architecture"),
        (lambda: tcemu.layout(box=(64, 8), type="bf16").descriptor(), "no descriptor reads"),
        (lambda: tcemu.layout("ldmatrix.x4").addresses(), "no addresses"),
        (lambda: tcemu.replay("no such.trace"), "no such.trace"),
        (lambda: tcemu.explain("rice"), "no finding `rice`"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(tcemu.BadInput, match=message):
        call()


def test_an_illegal_value_can_still_be_read():
    illegal = (256 >> 4) << 24 | (24 >> 3) << 17
    with pytest.raises(tcemu.Fault, match="invalid-descriptor"):
        tcemu.decode(illegal, "idesc.f16")
    assert tcemu.decode(illegal, "idesc.f16", raises=False)["n"] == 24


def test_a_warning_is_a_python_warning_at_the_callers_line():
    with pytest.warns(tcemu.FindingWarning, match="reserved-bits") as caught:
        tcemu.decode(1 << 15)
    assert caught[0].filename == __file__
    assert caught[0].message.args[0].severity == "warning"


def test_the_addresses_of_a_box_and_of_its_descriptor():
    box = tcemu.layout(box=(64, 16), swizzle="128B", type="bf16")
    mn, k = np.indices((16, 64))
    expected = 0x400 + 128 * mn + 16 * (k // 8 ^ mn % 8) + 2 * (k % 8)
    assert (box.addresses() == expected).all()
    step = tcemu.layout(box.descriptor(k=32), type="bf16", mn=16)
    assert (step.addresses() == expected[:, 32:48]).all()
    assert not box.vs(box.descriptor(k=32)).differs
    assert box.vs(sbo=512, swizzle="64B").differs


def test_elements_narrower_than_a_byte():
    bits = tcemu.layout(box=(32, 8), type="e2m1").addresses(bits=True)
    assert list(bits[0, :3]) == [8 * 0x400, 8 * 0x400 + 4, 8 * 0x400 + 8]


def test_a_fragment():
    fragment = tcemu.layout("wgmma.m64n16k16.f32.bf16.bf16")
    cells = fragment.tables()["D, as thread:register"]
    for row, column in np.ndindex(64, 16):
        thread = row // 16 * 32 + row % 8 * 4 + column % 8 // 2
        assert cells[row][column] == f"{thread}:{column // 8 * 4 + row % 16 // 8 * 2 + column % 2}"
    assert "D, as thread:register" in str(fragment)
    assert fragment.svg().rstrip().endswith("</svg>")


def test_replay_compares_with_what_a_gpu_gave(source):
    done = tcemu.replay(source / "traces/gemm.trace", schedule=3)
    assert done.findings == ()
    assert done.counts["gpu_checks"] > 0
    a, b = (
        (done.buffer(name, np.uint16).astype(np.uint32) << 16).view(np.float32).reshape(-1, 512)
        for name in "AB"
    )
    np.testing.assert_allclose(done.buffer("C", np.float32).reshape(64, 128), a @ b.T, atol=1e-3)
    assert done.text("acc").startswith("# acc")


def test_matmul_gives_the_bits_that_an_h100_gave(source):
    recorded = tcemu.replay(source / "traces/gemm.trace")  # it raises unless its C is the GPU's
    a, b = (recorded.buffer(name, np.uint16).reshape(-1, 512) for name in "AB")
    product = tcemu.Device("sm_90a").matmul(a, b.T, "bf16")
    assert product.tobytes() == recorded.buffer("C").tobytes()
    with pytest.raises(tcemu.BadInput, match="float64 does not hold"):
        tcemu.Device().matmul(np.eye(2), np.eye(2))


def test_a_finding_is_an_object(source):
    path = source / "traces/bugs/wrong-sbo.trace"
    with pytest.raises(tcemu.Fault) as raised:
        tcemu.replay(path)
    finding = raised.value.finding
    assert (finding.id, finding.severity, finding.location.file) == ("stride-mismatch", "error", str(path))
    assert "wgmma.mma_async" in path.read_text().splitlines()[finding.location.line - 1]
    assert "sbo=256" in finding.help
    assert finding.notes[0].message in str(finding)
    assert tcemu.layout(finding).differs
    assert pickle.loads(pickle.dumps(raised.value)).finding == finding

    report = tcemu.replay(path.read_text(), raises=False).report
    assert report.status == 1
    assert json.loads(report.to_json())["findings"][0]["file"] == "<trace>"
    assert json.loads(report.to_sarif())["runs"][0]["results"][0]["ruleId"] == "stride-mismatch"
