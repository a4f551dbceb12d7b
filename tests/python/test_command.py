"""python -m tcemu, and Python below `tcemu run`."""

import json
import os
from pathlib import Path

import pytest

import gpu_kernels
import tcemu

PROLOGUE = """
import numpy as np, tcemu, gpu_kernels
tile = tcemu.as_tensor(np.ones((32, 32), np.float32))
"""
RACY = PROLOGUE + "for _ in range(3):\n    gpu_kernels.negate(tile, tile, False)\nprint('went on')\n"


def emulated(python, text, *options, arguments=()):
    return python("-m", "tcemu", *options, "script.py", *arguments, files={"script.py": text})


def test_a_script_keeps_its_arguments_and_status(python):
    text = "import sys; print(__name__, sys.argv[1:], 'triton' in sys.modules); sys.exit(42)"
    done = emulated(python, text, arguments=["--arch", "x", "-m", "--"])
    assert (done.returncode, done.stdout) == (42, "__main__ ['--arch', 'x', '-m', '--'] False\n")
    assert "no Triton kernel was launched" in done.stderr
    assert python("-m", "tcemu", "-m", "script", "-v").stdout == "__main__ ['-v'] False\n"


def test_the_checkers_error_is_shown_once_and_decides_the_status(python, tmp_path):
    done = emulated(python, RACY, "--arch", "sm_100a", "--json", "report.json", "--sarif", "report.sarif")
    assert (done.returncode, done.stdout) == (1, "went on\n")
    assert done.stderr.count("[missing-wait]") == 1
    assert f"gpu_kernels.py:{gpu_kernels.line_of('the read of the tile')}: error" in done.stderr
    assert done.stderr.endswith("tcemu: 3 launches on an emulated sm_100a: 1 error\n")
    report = json.loads((tmp_path / "report.json").read_text())
    assert [(finding["id"], finding["count"]) for finding in report["findings"]] == [("missing-wait", 3)]
    assert "missing-wait" in (tmp_path / "report.sarif").read_text()


def test_choosing_launches(python):
    loop = PROLOGUE + "out = tile.copy()\nfor _ in range(5):\n    gpu_kernels.negate(tile, out, True)"
    assert "5 launches (4 left out of the check)" in emulated(python, loop, "--once").stderr
    done = emulated(python, RACY, "--kernel", "negaet")
    assert done.returncode == 2
    assert "leave nothing to check" in done.stderr


def test_a_kernel_from_the_cache_is_reported_where_it_now_is(python, tmp_path):
    (tmp_path / "gpu_kernels.py").write_text(Path(gpu_kernels.__file__).read_text())
    for folder in (tmp_path, Path(gpu_kernels.__file__).parent):  # whichever was compiled first
        done = emulated(python, PROLOGUE + "gpu_kernels.double[(1,)](tile, tile[0, :6].copy(), 7, 128)")
        assert done.stderr.count(f"{folder}/gpu_kernels.py:{gpu_kernels.line_of('the load')}: error") == 2
        assert "Traceback" in done.stderr
        assert "jit.py" not in done.stderr
        (tmp_path / "gpu_kernels.py").unlink(missing_ok=True)


def test_not_modelled_is_no_pass_even_if_it_is_caught(python):
    text = "try:\n    gpu_kernels.unmodelled[(1,)](tile)\nexcept Exception:\n    print('passed')"
    done = emulated(python, PROLOGUE + text)
    assert (done.returncode, done.stdout) == (3, "passed\n")


def test_a_child_process_is_emulated_and_counts(python, tmp_path):
    (tmp_path / "child.py").write_text(RACY)
    done = emulated(
        python, "import subprocess, sys; subprocess.run([sys.executable, 'child.py'], check=True)"
    )
    assert (done.returncode, done.stdout) == (1, "went on\n")


@pytest.mark.skipif(bool(os.environ.get("TCEMU_CUDA_ABSENT")), reason="`tcemu run` needs the CUDA Toolkit")
@pytest.mark.skipif(
    bool(os.environ.get("LD_PRELOAD")), reason="the wrapper is a script, and ASan is preloaded"
)
def test_tcemu_run_does_the_same(python, tmp_path):
    wrapper = ["tcemu", "run", "--arch", "sm_100a", "--json", "report.json", "--"]
    done = python("script.py", files={"script.py": RACY}, wrapper=wrapper)
    assert (done.returncode, done.stdout) == (1, "went on\n")
    assert len(json.loads((tmp_path / "report.json").read_text())["launches"]) == 3


def test_a_forked_child_that_exits_takes_no_findings_away(python, tmp_path):
    (tmp_path / "tmp").mkdir()
    text = "import os, sys\nif os.fork() == 0:\n    sys.exit()\nos.wait()\n" + RACY
    done = python("-m", "tcemu", "script.py", files={"script.py": text}, TMPDIR=tmp_path / "tmp")
    assert (done.returncode, done.stdout) == (1, "went on\n")
    assert not list(tmp_path.glob("tmp/tcemu-*"))


LATER = PROLOGUE + "def launch():\n    gpu_kernels.negate(tile, tile, False)\n"


@pytest.mark.parametrize(
    "ending",
    [
        "launch(); os._exit(0)",
        "launch(); sys.stdout.close()",
        "atexit.register(launch)",
        "threading.Thread(target=lambda: (threading.main_thread().join(), launch())).start()",
    ],
)
def test_a_finding_counts_however_the_program_ends(python, tmp_path, ending):
    done = emulated(python, f"{LATER}import atexit, os, sys, threading\n{ending}", "--json", "report.json")
    assert done.returncode == 1
    assert done.stderr.endswith("tcemu: 1 launch on an emulated sm_90a: 1 error\n")
    assert "missing-wait" in (tmp_path / "report.json").read_text()


def test_a_late_finding_leaves_the_programs_files_whole(python, tmp_path):
    text = "import atexit\nlog = open('log', 'w')\nlog.write('kept')\natexit.register(launch)"
    assert emulated(python, LATER + text).returncode == 1
    assert (tmp_path / "log").read_text() == "kept"


@pytest.mark.parametrize(("ending", "options", "status"), [("exit(7)", [], 7), ("", ["--kernel", "none"], 2)])
def test_the_report_has_the_exit_status(python, tmp_path, ending, options, status):
    text = f"{PROLOGUE}gpu_kernels.negate(tile, tile, True)\n{ending}"
    assert emulated(python, text, "--json", "report.json", *options).returncode == status
    assert json.loads((tmp_path / "report.json").read_text())["status"] == status


CTRL_C_IN_A_LAUNCH = """import signal, threading
counter = np.zeros(1, np.int32)
def press():
    while not counter[0]:
        pass
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=press).start()
gpu_kernels.count_up[(1,)](counter)
"""


@pytest.mark.parametrize(
    ("text", "status", "reported", "place"),
    [
        (PROLOGUE + CTRL_C_IN_A_LAUNCH, 130, 3, gpu_kernels.__file__),
        ("raise KeyboardInterrupt", 130, 3, None),
        (RACY + "raise KeyboardInterrupt", 1, 1, None),
    ],
    ids=["in a launch", "outside one", "after a fault"],
)
def test_ctrl_c_is_no_pass(python, tmp_path, text, status, reported, place):
    assert emulated(python, text, "--json", "report.json", "--sarif", "report.sarif").returncode == status
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["status"], report["interrupted"]) == (reported, True)
    assert (report["findings"][-1]["id"], report["findings"][-1]["file"]) == ("interrupted", place)
    run = json.loads((tmp_path / "report.sarif").read_text())["runs"][0]
    assert not run["invocations"][0]["executionSuccessful"]


def test_a_full_disk_leaves_the_old_report(python, tmp_path):
    (tmp_path / "report.json").write_text("old")
    text = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))"
    done = emulated(python, text, "--json", "report.json")
    assert done.returncode == 2
    assert "cannot write" in done.stderr
    assert [path.read_text() for path in tmp_path.glob("report.json*")] == ["old"]
    assert json.loads(emulated(python, "", "--json", "/dev/stdout").stdout)["status"] == 0


def test_a_finding_that_the_disk_has_no_room_for_is_no_pass(python):
    text = """import contextlib, os, resource
launch()
resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(os.environ["TCEMU_JOURNAL"]),) * 2)
with contextlib.suppress(OSError):
    launch()
"""
    done = emulated(python, LATER.replace("False", "True") + text)
    assert done.returncode == 2
    assert "some launches or findings are lost" in done.stderr


def test_a_recording_replays_to_the_same_finding(python, tmp_path):
    emulated(python, RACY, "--record", "tile.trace")
    assert [finding.id for finding in tcemu.replay(tmp_path / "tile.trace", raises=False).findings] == [
        "missing-wait"
    ]


def test_a_child_without_kernels_is_left_alone(python):
    text = "import sys; print('tcemu._startup' in sys.modules, 'numpy' in sys.modules)"
    done = python("-c", text, TCEMU_JOURNAL="journal", TCEMU_LIBRARY="nowhere.so")
    assert (done.returncode, done.stdout) == (0, "True False\n")


def test_the_interpreter_is_not_mistaken_for_a_check(python):
    done = python("-m", "tcemu", "script.py", files={"script.py": RACY}, TRITON_INTERPRET=1)
    assert done.returncode == 2
    assert "TRITON_INTERPRET is set" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "give a script"),
        (["absent.py"], 2, "there is no script absent.py"),
        (["--sms", "0", "script.py"], 2, "sms is a whole number"),
        (["--autotune", "best", "script.py"], 2, "autotune is first, all or"),
        (["--arch", "sm_80", "script.py"], 3, "sm_80 is not modelled"),
    ],
)
def test_bad_usage(python, arguments, status, message):
    done = python("-m", "tcemu", *arguments, files={"script.py": "print('ran')"})
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
