import pytest

from hearts_env.storage import atomic_write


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
