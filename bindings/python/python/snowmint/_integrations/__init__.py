"""Keeps IDs exact in other libraries. Each has a file here, which acts when it is imported.

That happens as soon as the program has imported the library, before or after snowmint. So a library that is merely
installed costs nothing.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# The file to import after each module.
_files: dict[str, str] = {}


def activate_with(**modules: str) -> None:
    """Each keyword names a file here, which is imported as soon as the module of a library is."""
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    for file, module in modules.items():
        _files[module] = f"{__name__}.{file}"
        if sys.modules.get(module) is not None:
            importlib.import_module(_files[module])


class _Finder:
    """Leaves the search to the other finders, and only wraps the loader that they choose."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in _files:
            for finder in sys.meta_path:
                if finder is not cls and (spec := finder.find_spec(name, path, target)) is not None:
                    spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
                    return spec
        return None


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        importlib.import_module(_files[module.__name__])
