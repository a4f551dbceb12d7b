import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def source():
    return HERE.parents[1]


@pytest.fixture
def python(tmp_path):
    """Runs Python in a new folder, after writing `files` there. It can import gpu_kernels."""

    def run(*arguments, files=None, wrapper=(), **variables):
        for name, text in (files or {}).items():
            (tmp_path / name).write_text(textwrap.dedent(text).lstrip("\n"))
        path = os.pathsep.join([os.environ.get("PYTHONPATH", ""), str(HERE)])
        environment = {**os.environ, "PYTHONPATH": path, **variables}
        environment = {name: str(value) for name, value in environment.items() if value is not None}
        command = [*wrapper, sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run
