"""The `@kernel` decorator: how all compiled code is built and cached."""

import ast
import functools
import hashlib
import importlib.util
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHE_ROOT = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("hearts-env")
_kernel_modules: set[str] = set()


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk.

    A kernel releases the GIL, and cannot allocate: its caller brings every array. That spares the
    reference counting that would otherwise follow each use of an array inside a record.
    """
    _kernel_modules.add(function.__module__)
    jit = functools.partial(
        numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False
    )
    # Numba checks only a function's own file for changes, although it compiles in the callees and
    # constants of other files. A cache folder named after all of them cannot go stale.
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = os.path.join(_CACHE_ROOT, _source_digest(function.__module__))
    try:
        return jit(cache=os.access(_nearest_existing(_CACHE_ROOT), os.W_OK))(function)
    except RuntimeError:  # Numba found nowhere to write after all.
        return jit()(function)
    finally:
        numba.config.CACHE_DIR = users_folder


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
    source = Path(module.__file__).read_bytes() if getattr(module, "__file__", None) else b""
    imported = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            relative = "." * node.level + (node.module or "")
            origin = importlib.util.resolve_name(relative, module.__package__)
            imported += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    return source, imported


class _CompileNotice(event.Listener):
    """Explains, once, the pause before the first step on a new machine."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__ in _kernel_modules:
            self.given = True
            logging.getLogger("hearts_env").warning(
                "hearts-env: compiling for this machine; later runs reuse the result."
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
