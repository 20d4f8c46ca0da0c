import pytest

from hearts_env.render.local_paths import without_local_paths


@pytest.mark.parametrize(
    ("name", "shared"),
    [
        ("/home/ann/my runs/first/", "…/first"),
        ("~ann/run+search:8", "…/run+search:8"),
        (r"C:\Users\ann\run", "…/run"),
        ("random / /home/ann/run / level:3", "random / …/run / level:3"),
        ("cmd:/usr/bin/node '/home/a n/b.js' --net=/srv/n", "cmd:…/node '…/b.js' --net=…/n"),
        *((name, name) for name in ("runs/first/best", "a / b", "</b>", "level:3", "/")),
    ],
)
def test_only_the_last_part_of_an_absolute_path_is_shared(name, shared):
    assert without_local_paths(name) == shared


def test_a_path_in_the_working_folder_still_leads_there(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert without_local_paths(str(tmp_path / "runs" / "best")) == "./runs/best"
