import errno
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hearts_env import HeartsError
from hearts_env.util.storage import atomic_write, write_file
from tests.full_disk import disk_full_at


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_a_folder_appears_only_once_it_is_whole(tmp_path):
    with atomic_write(path := tmp_path / ("x" * 255)) as draft:
        draft.mkdir()
        (draft / "part").touch()
        assert not path.exists()
    assert sorted(tmp_path.rglob("*")) == [path, path / "part"]


WRITER = """
import pathlib, sys
from hearts_env.util.storage import atomic_write
with atomic_write(pathlib.Path(sys.argv[1])) as draft:
    draft.mkdir() if sys.argv[1].endswith("folder") else draft.write_text("whole")
    print("writing", flush=True)
    input()
"""


@pytest.mark.parametrize("name", ["file", "folder"])
def test_a_later_write_clears_a_killed_writers_draft_and_spares_a_live_ones(tmp_path, name):
    def writer(name):
        command = [sys.executable, "-c", WRITER, tmp_path / name]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    (tmp_path / ".mine.partial").touch()
    with writer(name) as killed, writer("live") as live:
        assert killed.stdout.readline() == live.stdout.readline() == "writing\n"
        killed.kill()
        killed.wait()
        write_file(tmp_path / "later", b"")
        assert len(list(tmp_path.glob("*.draft.partial"))) == 1
        live.communicate("\n")
    assert {path.name for path in tmp_path.iterdir()} == {".mine.partial", "later", "live"}
    assert (tmp_path / "live").read_text() == "whole"


def test_writers_in_one_folder_never_clear_each_others_drafts(tmp_path):
    def write(number):
        with atomic_write(tmp_path / str(number % 100)) as draft:
            draft.write_text("whole")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(1000)))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"] * 100


def test_a_system_error_names_the_file_and_not_its_draft(tmp_path):
    with pytest.raises(OSError, match=r"page\.html") as raised, disk_full_at(10):
        write_file(tmp_path / "page.html", b"x" * 11)
    assert raised.value.errno == errno.EFBIG and not list(tmp_path.iterdir())
    with (
        pytest.raises(FileNotFoundError, match=r"page\.html"),
        atomic_write(tmp_path / "a/page.html"),
    ):
        pass


def test_text_is_no_leave_to_overwrite(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(HeartsError, match="overwrite must be true or false"):
        write_file(path, b"new", overwrite="False")
    assert path.read_text() == "old"
