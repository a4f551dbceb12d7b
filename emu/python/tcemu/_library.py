"""Finds the C library and loads it, the first time that it is needed."""

import ctypes
import functools
import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlparse

from . import __version__
from ._abi import PROTOTYPES

_SONAME = "libtcemu.so.0"
_IN_BUILD_FOLDER = Path("emu", ".libs", _SONAME)
_FIX = (
    f"Build tcemu {__version__} with `./configure && make`, then run `sudo make install`, or put the build\n"
    f"folder on the PATH, or set TCEMU_LIBRARY to its {_IN_BUILD_FOLDER}."
)


class LibraryError(ImportError):
    """The C library is missing, or of another version than the package."""


def _checkouts() -> Iterator[Path]:
    """The checkout that the package is in, and the one that pip took it from (PEP 610)."""
    package = Path(__file__).resolve().parent
    yield package.parent.parent.parent
    for origin in package.parent.glob("tcemu-*.dist-info/direct_url.json"):
        url = urlparse(json.loads(origin.read_text())["url"])
        if url.scheme == "file":
            yield Path(unquote(url.path)).parent.parent


def _candidates() -> Iterator[str]:
    if named := os.environ.get("TCEMU_LIBRARY"):
        yield str(Path(named).expanduser().absolute())
        return
    build_folders = list(_checkouts())
    prefixes = [Path(sys.prefix), Path("~/.local"), Path("/usr/local")]
    if command := shutil.which("tcemu"):
        build_folders.insert(0, Path(command).resolve().parent)
        prefixes.insert(0, Path(command).resolve().parent.parent)
    paths = [folder / _IN_BUILD_FOLDER for folder in build_folders]
    paths += [prefix / lib / _SONAME for prefix in prefixes for lib in ("lib", "lib64")]
    yield from (path for path in map(os.path.expanduser, paths) if Path(path).exists())
    yield _SONAME


def _open(path: str) -> ctypes.CDLL:
    opened = ctypes.CDLL(path)
    opened.tcemu_version.restype = ctypes.c_char_p
    version = opened.tcemu_version().decode()
    if version.split(".")[:2] != __version__.split(".")[:2]:
        raise OSError(f"{path}: it is version {version}")
    for name, (result, *parameters) in PROTOTYPES.items():
        function = getattr(opened, name)
        function.restype, function.argtypes = result, parameters
    return opened


@functools.cache
def library() -> ctypes.CDLL:
    problems = []
    for path in _candidates():
        try:
            return _open(path)
        except OSError as error:
            problems.append(f"  {error}\n")
        except AttributeError as error:
            problems.append(f"  {error}, so it is an older build or another library\n")
    raise LibraryError(
        f"the package tcemu {__version__} found no C library to match:\n{''.join(problems)}{_FIX}"
    )


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def take_text(address: int | None) -> str:
    """Frees a string that the library allocated."""
    if not address:
        raise MemoryError
    text = ctypes.string_at(address).decode(errors="replace")
    _libc().free(ctypes.c_void_p(address))
    return text
