"""Finding the C library, and agreeing with its headers."""

import ctypes
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import tcemu
from tcemu import _abi

USE = ("-c", "import tcemu; print(tcemu.decode(0x40)['start'])")


def compile_c(folder, text, output, *flags):
    (folder / "input.c").write_text(text)
    subprocess.run(["cc", *flags, "-o", output, "input.c"], cwd=folder, check=True)
    return folder / output


def test_the_version_is_the_projects(source):
    assert f"AC_INIT([tcemu], [{tcemu.__version__}])" in (source / "configure.ac").read_text()


def test_the_structures_are_those_of_the_headers(source, tmp_path):
    structures = [
        value for value in vars(_abi).values() if isinstance(value, type) and vars(value).get("_fields_")
    ]
    assert len(structures) >= 10
    checks = ["#include <tcemu.h>"]
    for structure in structures:
        name = "tcemu" + re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), structure.__name__)
        for member, ctype in structure._fields_:
            offset, size = getattr(structure, member).offset, ctypes.sizeof(ctype)
            condition = f"offsetof({name}, {member}) == {offset} && sizeof((({name} *)0)->{member}) == {size}"
            checks.append(f'_Static_assert({condition}, "{name}.{member}");')
    compile_c(tmp_path, "\n".join(checks), "input.o", "-c", f"-I{source}/emu/include")


def test_a_missing_library_is_named_with_the_fix(python):
    done = python(*USE, TCEMU_LIBRARY="nowhere.so")
    assert done.returncode == 1
    assert "nowhere.so: cannot open" in done.stderr
    assert "./configure && make" in done.stderr


@pytest.mark.parametrize(
    ("version", "problem"), [("99.0.0", "it is version 99.0.0"), (tcemu.__version__, "an older build")]
)
def test_another_version_is_refused(python, tmp_path, version, problem):
    text = f'const char *tcemu_version(void) {{ return "{version}"; }}'
    done = python(*USE, TCEMU_LIBRARY=compile_c(tmp_path, text, "other.so", "-shared", "-fPIC"))
    assert done.returncode == 1
    assert problem in done.stderr


@pytest.fixture
def installed(source, tmp_path):
    """Where pip would put a copy of the package."""
    (tmp_path / "site/tcemu").mkdir(parents=True)
    for module in source.glob("emu/python/tcemu/*.py"):
        shutil.copyfile(module, tmp_path / "site/tcemu" / module.name)
    return tmp_path / "site"


def place_library(folder):
    folder.mkdir(parents=True)
    return shutil.copy(os.environ["TCEMU_LIBRARY"], folder)


def library_found(python, installed, **variables):
    show = "import tcemu._library as module; print(module.library()._name)"
    return python("-c", show, TCEMU_LIBRARY=None, PYTHONPATH=installed, **variables).stdout.strip()


@pytest.mark.parametrize(("command", "folder"), [("prefix/bin", "prefix/lib"), ("build", "build/emu/.libs")])
def test_the_library_is_found_beside_the_command(python, installed, tmp_path, command, folder):
    library = place_library(tmp_path / folder)
    (tmp_path / command).mkdir(exist_ok=True)
    (tmp_path / command / "tcemu").touch(0o755)
    assert library_found(python, installed, PATH=tmp_path / command) == library


def test_the_library_is_found_in_the_checkout_that_pip_read(python, installed, tmp_path):
    library = place_library(tmp_path / "my checkout/emu/.libs")
    (installed / "tcemu-0.1.0.dist-info").mkdir()
    origin = {"url": Path(tmp_path, "my checkout/emu/python").as_uri(), "dir_info": {}}
    (installed / "tcemu-0.1.0.dist-info/direct_url.json").write_text(json.dumps(origin))
    assert library_found(python, installed, PATH="") == library
