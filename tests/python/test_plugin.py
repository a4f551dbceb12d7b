"""pytest --tcemu, by the JUnit report of a suite that has one test for each outcome."""

from xml.etree import ElementTree

import gpu_kernels

SUITE = """
import contextlib
import numpy as np, pytest, tcemu, gpu_kernels

tile = tcemu.as_tensor(np.ones((32, 32), np.float32))

def racy():
    gpu_kernels.negate(tile, tile, False)

def test_clean():
    gpu_kernels.negate(tile, tile, True)

def test_racy():
    racy()

def test_racy_again_and_wrong():
    racy()
    assert 1 + 1 == 3

def test_racy_and_skipped():
    racy()
    pytest.skip()

@pytest.mark.xfail
def test_known_to_fail():
    racy()
    assert False

@pytest.mark.tcemu_allow("missing-wait")
def test_allowed():
    racy()

@pytest.fixture
def racy_fixture():
    racy()

def test_fixture(racy_fixture):
    pass

def test_fault():
    gpu_kernels.double[(1,)](np.zeros(7, np.float32), np.zeros(6, np.float32), 7, 128)

def test_caught_fault():
    with contextlib.suppress(RuntimeError):
        gpu_kernels.double[(1,)](np.zeros(7, np.float32), np.zeros(6, np.float32), 7, 128)

def test_caught_assertion():
    with pytest.raises(RuntimeError):
        gpu_kernels.complain[(1,)](np.array([0], np.int32), debug=True, num_warps=1)

@pytest.mark.xfail
@pytest.mark.tcemu_allow("not-modelled")
def test_not_modelled():
    gpu_kernels.unmodelled[(1,)](tile)

def test_warning():
    x = np.zeros((128, 128), np.float16)
    gpu_kernels.multiply_with_own_maps[(1, 1)](x, x, x.astype(np.float32), 128, 128, 128, 128)
"""


def run_suite(python, tmp_path, *options, suite=SUITE):
    done = python("-m", "pytest", "--junit-xml", "junit.xml", *options, files={"test_suite.py": suite})
    cases = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    outcomes = {case.get("name").removeprefix("test_"): next(iter(case), None) for case in cases}
    return done, outcomes


def test_findings_decide_the_outcomes(python, tmp_path):
    done, outcomes = run_suite(python, tmp_path, "--tcemu")
    assert done.returncode == 1
    assert {name: "passed" if outcome is None else outcome.tag for name, outcome in outcomes.items()} == {
        "clean": "passed",
        "racy": "failure",
        "racy_again_and_wrong": "failure",
        "racy_and_skipped": "failure",
        "known_to_fail": "skipped",
        "allowed": "passed",
        "fixture": "error",
        "fault": "failure",
        "caught_fault": "failure",
        "caught_assertion": "passed",
        "not_modelled": "failure",
        "warning": "passed",
    }
    place = f"gpu_kernels.py:{gpu_kernels.line_of('the read of the tile')}: error"
    assert place in outcomes["racy"].text
    assert place in outcomes["racy_again_and_wrong"].text
    assert "assert (1 + 1) == 3" in outcomes["racy_again_and_wrong"].text
    assert "the argument `source`" in outcomes["fault"].text
    assert "jit.py" not in outcomes["fault"].text
    assert "[not-modelled]" in outcomes["not_modelled"].text
    assert "call triton.set_allocator" in done.stdout


def test_options(python, tmp_path):
    options = ("--tcemu-option", "werror", "--tcemu-option=suppress=missing-wait", "--tcemu-arch", "sm_90a")
    _, outcomes = run_suite(python, tmp_path, *options, "-k", "test_warning or test_fixture")
    assert outcomes["fixture"] is None
    assert "[api-error]" in outcomes["warning"].text


def test_a_finding_during_collection_is_an_error(python, tmp_path):
    done, _ = run_suite(python, tmp_path, "--tcemu", suite=SUITE + "\nracy()\n")
    assert done.returncode == 2
    assert "[missing-wait]" in done.stdout


def test_it_does_nothing_until_asked(python, tmp_path):
    suite = "import sys\ndef test_untouched():\n    assert not {'tcemu', 'numpy'} & set(sys.modules)"
    done, outcomes = run_suite(python, tmp_path, suite=suite)
    assert (done.returncode, outcomes) == (0, {"untouched": None})


def test_a_wrong_option_is_a_usage_error(python):
    done = python("-m", "pytest", "--tcemu-option", "shedule=1")
    assert done.returncode == 4
    assert "no option `shedule`" in done.stderr
