"""Hidden drafts beside an output, and clearing away those whose writers were killed.

A writer holds `.TOKEN.partial` locked while it works on `.TOKEN.draft.partial`. The system frees a
lock however its process ends, which process numbers and ages could not tell on a shared disk.
"""

import contextlib
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

if sys.platform != "win32":  # Windows needs no lock: it will not delete a file that is open.
    import fcntl

PARTIAL = ".partial"
"""The end of a draft's name, by which one that a killed process left behind can be found."""

_LEFT_BEHIND = re.compile(r"(\.[0-9a-f]{16})(\.draft)?" + re.escape(PARTIAL))
_ENTRIES_PER_WRITE = 256
"""A crowded folder is searched less often, or filling it would take quadratic time."""
_writes_until_search: dict[Path, int] = {}


@contextlib.contextmanager
def new_draft(folder: Path) -> Iterator[Path]:
    """An unused path that no other writer will clear. Whatever is left at it is then removed."""
    _clear_abandoned(folder)
    while True:
        claim = folder / f".{secrets.token_hex(8)}{PARTIAL}"
        draft = claim.with_suffix(f".draft{PARTIAL}")
        try:
            with claim.open("xb") as file:
                if sys.platform != "win32":
                    with contextlib.suppress(OSError):  # Without locks, nothing is cleared either.
                        fcntl.flock(file, fcntl.LOCK_EX)
                if claim.exists():  # Another writer may have cleared it before it was locked.
                    yield draft
                    return
        finally:
            with contextlib.suppress(OSError):
                remove(draft)
                claim.unlink()


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _clear_abandoned(folder: Path) -> None:
    if waiting := _writes_until_search.pop(folder, 0):
        _writes_until_search[folder] = waiting - 1
        return
    names = []
    with contextlib.suppress(OSError):  # A folder may allow writing and not listing.
        names = os.listdir(folder)
    if len(names) >= _ENTRIES_PER_WRITE:
        _writes_until_search[folder] = len(names) // _ENTRIES_PER_WRITE
    for token in {found[1] for found in map(_LEFT_BEHIND.fullmatch, names) if found}:
        claim = folder / f"{token}{PARTIAL}"
        # An error means that its writer is alive, or that it is not ours to remove.
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            if sys.platform != "win32" and claim.exists():
                descriptor = os.open(claim, os.O_RDONLY | os.O_NONBLOCK)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            remove(claim)
            remove(claim.with_suffix(f".draft{PARTIAL}"))
