"""Writing so that a kill or a full disk leaves the old version or the new, never half."""

import contextlib
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

PARTIAL = ".partial"
"""The end of a draft's name, by which one that a killed process left behind can be found."""


@contextlib.contextmanager
def appearing_whole(path: Path) -> Iterator[Path]:
    """Gives a hidden path to make a file or a folder at, which then takes the place of `path`."""
    # Not named after `path`, whose name may be as long as a name can be.
    draft = path.with_name(f".{secrets.token_hex(8)}{PARTIAL}")
    try:
        yield draft
        draft.replace(path)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
