"""Keeping compiled kernels on disk, never stale and safe to share between processes."""

import ast
import contextlib
import functools
import hashlib
import importlib.util
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from hearts_env.util.storage import atomic_write


def _cache_root() -> Path | None:
    """None for a user with no home. A shared temporary folder would let others plant code."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen).absolute()
    try:
        usual = platformdirs.user_cache_path("hearts-env")
    except RuntimeError:
        return None
    return usual if usual.is_absolute() else None  # Older platformdirs leave "~" as it is.


CACHE_ROOT = _cache_root()


def with_cache(compiled: Any) -> Any:
    """The same Numba dispatcher, now loading and saving its code if its source is in a file."""
    if CACHE_ROOT and os.path.isfile(compiled.py_func.__code__.co_filename):
        compiled._cache = _FilePerSignature(compiled.py_func, CACHE_ROOT)
    return compiled


def can_save() -> bool:
    if CACHE_ROOT is None:
        return False
    folders = (CACHE_ROOT, *CACHE_ROOT.parents)
    nearest = next(folder for folder in folders if os.path.exists(folder))
    return os.path.isdir(nearest) and os.access(nearest, os.W_OK)


class _FilePerSignature(NullCache):
    """Stands in for Numba's own cache, which has three faults.

    It checks only a function's own file for changes, although the callees and constants of other
    files are compiled in. Two processes that compile different signatures at once can take the
    same place in its index. And it does not read a folder that it cannot write.
    """

    def __init__(self, function: Callable[..., Any], root: Path) -> None:
        self._function = function
        self._folder = root / _source_digest(function.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            stored, code = pickle.loads(self._path(signature, context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        return CompileResult._rebuild(context, *code) if stored == signature else None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # Addresses, which hold in this process only.
            return
        # A full or read-only disk should cost only the next compilation.
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with atomic_write(self._path(signature, result.codegen)) as draft:
                draft.write_bytes(dumps((signature, result._reduce())))

    def flush(self) -> None:
        for path in self._folder.glob(f"{self._function.__name__}-*.nbc"):
            path.unlink(missing_ok=True)

    def _path(self, signature: Any, codegen: Any) -> Path:
        function, code = self._function, self._function.__code__
        origin = function.__module__, function.__qualname__, code.co_firstlineno, code.co_code
        captured = dumps([cell.cell_contents for cell in function.__closure__ or ()])
        target = codegen.magic_tuple(), numba.__version__, sys.implementation.cache_tag
        digest = hashlib.sha256(repr((origin, captured, signature, target)).encode()).hexdigest()
        return self._folder / f"{function.__name__}-{digest[:24]}.nbc"


@functools.cache
def _source_digest(module_name: str) -> str:
    """A digest of a module and of all that it imports from hearts_env or its own package."""
    packages = {"hearts_env", module_name.partition(".")[0]}
    found, waiting = set(), [module_name]
    while waiting:
        name = waiting.pop()
        if name not in found and name.partition(".")[0] in packages and name in sys.modules:
            found.add(name)
            waiting += _read_module(name)[1]
    return hashlib.sha256(b"".join(_read_module(n)[0] for n in sorted(found))).hexdigest()[:16]


@functools.cache
def _read_module(name: str) -> tuple[bytes, list[str]]:
    """A module's source, and every name in its top-level imports that may be a module."""
    module = sys.modules[name]
    file = getattr(module, "__file__", None)
    source = Path(file).read_bytes() if file and os.path.isfile(file) else b""
    imported = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            relative = "." * node.level + (node.module or "")
            origin = importlib.util.resolve_name(relative, module.__package__)
            imported += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    return source, imported
