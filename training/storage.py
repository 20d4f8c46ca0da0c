"""Writing files so that they outlast a crash of the machine."""

import os
from pathlib import Path

from hearts_env.storage import appearing_whole


def write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def replace_file(path: Path, content: bytes) -> None:
    with appearing_whole(path) as partial:
        write_durably(partial, content)
