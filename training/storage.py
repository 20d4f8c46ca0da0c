"""Writing files so that a kill or a full disk leaves the old version or the new, never half."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

PARTIAL = ".partial"


def write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextlib.contextmanager
def appearing_whole(path: Path) -> Iterator[Path]:
    """Gives a hidden path to make a file or a folder at, which then takes the place of `path`."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL}")
    try:
        yield partial
        partial.replace(path)
    finally:
        remove(partial)


def replace_file(path: Path, content: bytes) -> None:
    with appearing_whole(path) as partial:
        write_durably(partial, content)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
