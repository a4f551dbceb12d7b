"""Changes to other packages that can be undone, and that wait until those packages are imported."""

import functools
import importlib.util
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_ABSENT = object()


class Patches(ExitStack):
    """Closing it undoes them, the last first."""

    def set(self, owner: Any, name: str, value: Any) -> None:
        old = vars(owner).get(name, _ABSENT)
        setattr(owner, name, value)
        if old is _ABSENT:
            self.callback(delattr, owner, name)
        else:
            self.callback(setattr, owner, name, old)

    def wrap(self, owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
        """`wrapper` gets the original function before its arguments. A name that is absent stays so."""
        if original := getattr(owner, name, None):

            @functools.wraps(original)
            def wrapped(*arguments: Any, **keywords: Any) -> Any:
                return wrapper(original, *arguments, **keywords)

            self.set(owner, name, wrapped)

    def after_import(self, package: str, action: Callable[[], None]) -> None:
        """A program may set variables before it imports a package, or never need it."""
        if package in sys.modules:
            if sys.modules[package]:
                action()
            return
        watcher = _ImportWatcher(package, action)
        sys.meta_path.insert(0, watcher)
        self.callback(sys.meta_path.remove, watcher)


class _ImportWatcher:
    def __init__(self, package: str, action: Callable[[], None]) -> None:
        self._package, self._action, self._is_finding = package, action, False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self._package or self._is_finding:
            return None
        self._is_finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        if spec and spec.loader:
            loader: Any = spec.loader
            loader.exec_module = functools.partial(self._execute, loader.exec_module)
        return spec

    def _execute(self, execute: Callable[[ModuleType], None], module: ModuleType) -> None:
        execute(module)
        if module.__name__ == self._package:
            self._action()
