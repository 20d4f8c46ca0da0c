"""Hidden drafts beside an output.

A writer removes only its own draft. On a shared disk nothing proves that another's writer is dead:
locks and process numbers may be local to a node, and a job may be suspended for days.
"""

import contextlib
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

PARTIAL = ".partial"
"""The end of a draft's name, by which one that a killed process left behind can be found."""


@contextlib.contextmanager
def new_draft(folder: Path) -> Iterator[Path]:
    """An unused path in `folder`. Whatever is left at it is then removed."""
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
