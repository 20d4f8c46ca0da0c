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
from numba.core.serialize import dumps

from hearts_env.storage import appearing_whole

_CACHE_ROOT = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("hearts-env")


def with_cache(jit: Callable[..., Any], function: Callable[..., Any]) -> Any:
    """`jit(cache=True)(function)`, or uncached where nothing can be written."""
    if not os.access(_nearest_existing(_CACHE_ROOT), os.W_OK):
        return jit()(function)
    # Numba checks only a function's own file for changes, although it compiles in the callees and
    # constants of other files. A cache folder named after all of them cannot go stale.
    folder = Path(_CACHE_ROOT, _source_digest(function.__module__)).absolute()
    config: Any = numba.config
    users_folder, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        compiled = jit(cache=True)(function)
    except RuntimeError:  # Numba found nowhere to write after all.
        return jit()(function)
    finally:
        config.CACHE_DIR = users_folder
    compiled._cache._cache_file = _FilePerSignature(folder, function)
    return compiled


class _FilePerSignature:
    """Stands in for Numba's index of numbered files.

    With that index, two processes that compile different signatures at once can take the same
    number, and every later run then loads the code of one for the other.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder = folder
        self._name = function.__name__
        origin = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        self._identity = (*origin, numba.__version__, sys.implementation.cache_tag)

    def _path(self, key: Any) -> Path:
        digest = hashlib.sha256(repr((self._identity, key)).encode()).hexdigest()
        return self._folder / f"{self._name}-{digest[:24]}.nbc"

    def load(self, key: Any) -> Any:
        try:
            stored_key, code = pickle.loads(self._path(key).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        return code if stored_key == key else None

    def save(self, key: Any, code: Any) -> None:
        # A full disk should cost only the next compilation.
        with contextlib.suppress(OSError), appearing_whole(self._path(key)) as draft:
            draft.write_bytes(dumps((key, code)))

    def flush(self) -> None:
        for path in self._folder.glob(f"{self._name}-*.nbc"):
            path.unlink(missing_ok=True)


def _nearest_existing(folder: str) -> Path:
    path = Path(folder).absolute()
    return next(parent for parent in (path, *path.parents) if os.path.exists(parent))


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
