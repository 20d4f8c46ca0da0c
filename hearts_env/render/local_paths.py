"""Players' names as other people may see them: in records, pages and results."""

import re
from pathlib import Path

_ROOT = r"(?:[A-Za-z]:[/\\]|[/\\]|~[\w.-]*/)"
_PATH = re.compile(
    # A whole name, a quoted word of a command, or any other word.
    rf"(?:^|(?<= / )){_ROOT}\S.*?(?= / |$)"
    rf"|(?<=['\"]){_ROOT}[^'\"]+(?=['\"])"
    rf"|(?<=[\s:=]){_ROOT}[^\s/](?:\\ |\S)*"
)


def without_local_paths(name: str) -> str:
    """Each absolute path becomes `./run` if it is in the working folder, or else `…/run`."""
    return _PATH.sub(lambda path: _shortened(path[0]), name)


def _shortened(path: str) -> str:
    here = Path.cwd()
    if here != here.parent and Path(path).is_relative_to(here):
        return f"./{Path(path).relative_to(here).as_posix()}"
    return "…/" + re.split(r"[/\\]", path.rstrip("/\\"))[-1]
