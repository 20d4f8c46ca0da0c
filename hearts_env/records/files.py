"""Records on disk: one as indented JSON, many as JSON Lines."""

import contextlib
import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from hearts_env.errors import HeartsError, located, shown
from hearts_env.records.notation import record_from_dict, record_to_dict
from hearts_env.records.record import Record
from hearts_env.util.storage import atomic_write, check_destination, naming

MAX_RECORD_CHARACTERS = 2**26
"""For one record, about 90,000 deals. A JSON Lines file may hold any number of records."""

PathLike = str | os.PathLike[str]


def save_records(
    path: PathLike, records: Record | Iterable[Record], *, overwrite: bool = False
) -> None:
    """Write JSON Lines or, for one record and a name not ending `.jsonl`, indented JSON.

    The file appears whole or not at all. `records` may be a generator.
    """
    target = Path(path)
    check_destination(target, overwrite)
    waiting = iter([records] if isinstance(records, Record) else records)
    first = list(itertools.islice(waiting, 2))
    if not first:
        raise HeartsError("There is no record to save.")
    indented = len(first) == 1 and target.suffix.lower() != ".jsonl"
    with atomic_write(target) as draft:
        with draft.open("x", encoding="utf-8", newline="\n") as file:
            file.writelines(
                record_text(record, indented) for record in itertools.chain(first, waiting)
            )
            if overwrite:  # Or a crash of the machine could leave neither version.
                file.flush()
                os.fsync(file.fileno())
        check_destination(target, overwrite)


class LineStream:
    """Lines that are written as they come. `count` is how many are whole."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file, self._path = file, path
        self.count = self.size = 0
        self.saved = False

    def write(self, lines: Iterable[str]) -> None:
        with naming(self._path):
            self._file.seek(self.size)
            for text in lines:
                line = unwritten = text.encode()
                while unwritten:
                    unwritten = unwritten[self._file.write(unwritten) :]
                self.count, self.size = self.count + 1, self.size + len(line)


@contextlib.contextmanager
def streaming_lines(path: PathLike) -> Iterator[LineStream]:
    """A new file that keeps the whole lines written to it, whatever ends the writing."""
    target, failure = Path(path), None
    check_destination(target)
    with contextlib.suppress(_NothingWritten), atomic_write(target) as draft:
        with draft.open("xb", buffering=0) as file:
            stream = LineStream(file, target)
            try:
                yield stream
            except BaseException as error:  # Raised outside, where it is not laid to this file.
                failure = error
            file.truncate(stream.size)
        if not stream.count:
            raise _NothingWritten
        check_destination(target)
    stream.saved = True
    if failure:
        raise failure


class _NothingWritten(Exception):
    pass


def record_text(record: Record, indented: bool = False) -> str:
    if not isinstance(record, Record):
        raise HeartsError(f"{shown(record)} is not a Record.")
    text = json.dumps(record_to_dict(record), ensure_ascii=False, indent=2 if indented else None)
    if indented:
        # Lists and tables of numbers read best on one line. No JSON string holds a line break.
        numbers = r'(?<=[\[{])\n(?: +(?:"\w+": )?-?\d+,?\n)+ *(?=[\]}])'
        text = re.sub(numbers, lambda found: " ".join(found[0].split()), text)
    return _within_limit(text + "\n")


def load_records(path: PathLike) -> list[Record]:
    """Every record of a JSON or JSON Lines file, with every move checked."""
    return list(iter_records(path))


def iter_records(path: PathLike) -> Iterator[Record]:
    """As `load_records`, but reading one record at a time."""
    with located(shown(os.fspath(path), 300)):
        try:
            with open(path, encoding="utf-8-sig") as file:
                for place, written in _json_values(file):
                    with located(place):
                        record = record_from_dict(written)
                    yield record
        except UnicodeDecodeError:
            raise HeartsError("This is not UTF-8 text. Save it as UTF-8.") from None
        except OSError as error:
            raise HeartsError(f"{error.strerror}.") from None


def _json_values(file: TextIO) -> Iterator[tuple[str, Any]]:
    """Each record's place and data. The file is JSON Lines if its first line is a whole object."""
    found = 0
    lines = iter(lambda: _within_limit(file.readline(MAX_RECORD_CHARACTERS + 1)), "")
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        if not found and not (line.lstrip().startswith("{") and line.rstrip().endswith("}")):
            line = _within_limit(line + file.read(MAX_RECORD_CHARACTERS))
        value = _parsed(line, number)
        for written in value if isinstance(value, list) else [value]:
            found += 1
            yield f"record {found}", written
    if not found:
        raise HeartsError("There is no record in this file.")


def _within_limit(text: str) -> str:
    if len(text) > MAX_RECORD_CHARACTERS:
        raise HeartsError(f"A record may have at most {MAX_RECORD_CHARACTERS:,} characters.")
    return text


def _parsed(text: str, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip(), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise HeartsError(f"This is not valid JSON at {place}: {error.msg}.") from None
    except HeartsError:
        raise
    except (RecursionError, ValueError):
        raise HeartsError(
            f"Line {first_line} starts JSON too deep, or with a huge number."
        ) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise HeartsError(f"The key {shown(key)} is given twice.")
        found[key] = value
    return found
