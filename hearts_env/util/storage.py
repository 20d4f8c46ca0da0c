"""Writing so that a kill or a full disk leaves the old version or the new, never half."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from hearts_env.errors import HeartsError, flag, shown

PARTIAL = ".partial"
"""The end of a draft's name, by which one that a killed process left behind can be found."""


@contextlib.contextmanager
def new_draft(folder: Path) -> Iterator[Path]:
    """An unused path in `folder`. Whatever is left at it is then removed.

    A writer removes only its own draft. On a shared disk nothing proves that another's writer is
    dead: locks and process numbers may be local to a node, and a job may be suspended for days.
    """
    draft = folder / f".{secrets.token_hex(16)}{PARTIAL}"
    try:
        yield draft
    finally:
        with contextlib.suppress(OSError):
            remove(draft)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def check_destination(path: Path, overwrite: bool = False) -> None:
    """Raise unless a file can be written at `path` and, without `overwrite`, nothing is there."""
    name, overwrite = shown(str(path), 300), flag("overwrite", overwrite)
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise HeartsError(f"The folder of {name} does not exist, or cannot be written to.")
    if path.exists() and not path.is_file():
        raise HeartsError(f"{name} is not a file.")
    if os.path.lexists(path) and not overwrite:
        raise HeartsError(f"{name} exists already. Choose another name, or remove it.")


@contextlib.contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Gives a hidden path to make a file or a folder at, which then takes the place of `path`."""
    with naming(path), new_draft(path.parent) as draft:
        yield draft
        draft.replace(path)


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Make a system error that names a draft, or like a full disk no file at all, name `path`."""
    try:
        yield
    except OSError as error:
        if error.errno is None or (error.filename and PARTIAL not in str(error.filename)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None


def write_durably(path: Path, content: bytes) -> None:
    """Write a draft, or a file inside one, so that it outlasts a crash of the machine."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def write_file(path: Path, content: bytes, *, overwrite: bool = False) -> None:
    """The one way to write an output that fits in memory."""
    check_destination(path, overwrite)
    with atomic_write(path) as draft:
        write_durably(draft, content)
        check_destination(path, overwrite)
