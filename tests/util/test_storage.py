import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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


@pytest.mark.parametrize("make", [Path.touch, Path.mkdir])
def test_another_jobs_draft_is_spared_though_it_is_old_and_no_lock_shows(tmp_path, make):
    """So looks a live job on another node, of this release or of one that took locks."""
    with atomic_write(tmp_path / "live") as draft:
        theirs = {draft, *(tmp_path / f".{'0' * 16}{end}.partial" for end in ("", ".draft"))}
        for path in theirs:
            make(path)
            os.utime(path, (0, 0))
        write_file(tmp_path / "later", b"")
        assert set(tmp_path.iterdir()) == theirs | {tmp_path / "later"}
    assert (tmp_path / "live").exists()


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
