import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearts_env import Game, HeartsError
from hearts_env.records import Record, files, iter_records, load_records, save_records
from tests.support import play_randomly

FIXTURE = Path(__file__).with_name("fixtures") / "version_1.json"


@pytest.fixture(scope="module")
def records():
    names = ["Zoë", '[\n 1,\n 2\n]"', "\u2028", ""]
    return [Record.from_game(play_randomly(Game(seed=s, deals=2)), names) for s in range(3)]


def test_one_record_is_indented_json(tmp_path):
    save_records(tmp_path / "a.json", load_records(FIXTURE))
    assert (tmp_path / "a.json").read_text("utf-8") == FIXTURE.read_text("utf-8")


@pytest.mark.parametrize(("name", "count"), [("a.jsonl", 1), ("a.jsonl", 3), ("a.json", 3)])
def test_many_records_are_one_a_line(tmp_path, records, name, count):
    save_records(tmp_path / name, iter(records[:count]))
    assert len([*map(json.loads, (tmp_path / name).read_bytes().splitlines())]) == count
    assert load_records(tmp_path / name) == records[:count]


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n \n" + text.replace("\n", " \n\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("QS", "q♠").replace('"tricks"', '"Tricks"').replace("TH", "10h"),
    ],
)
def test_a_file_reads_the_same_however_an_editor_saved_it(tmp_path, records, count, resave):
    path = tmp_path / "a.json"
    save_records(path, records[:count])
    path.write_bytes(resave(path.read_text("utf-8")).encode())
    assert load_records(path) == records[:count]


def test_a_json_list_of_records_is_read(tmp_path):
    (tmp_path / "a.json").write_text("[{0}, {0}]".format(FIXTURE.read_text("utf-8")), "utf-8")
    assert load_records(tmp_path / "a.json") == load_records(FIXTURE) * 2


def test_a_file_is_replaced_only_on_request(tmp_path, records):
    (path := tmp_path / "a.json").write_text("mine")
    with pytest.raises(HeartsError, match="exists already"):
        save_records(path, records)
    assert path.read_text() == "mine"
    save_records(path, records[0], overwrite=True)
    assert load_records(path) == records[:1]


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, records):
    (path := tmp_path / "a.jsonl").write_text("mine")
    with pytest.raises(HeartsError, match="not a Record"):
        save_records(path, [*records, None], overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_fault_names_the_file_and_the_line_after_the_good_records(tmp_path, records):
    save_records(path := tmp_path / "a.jsonl", records)
    path.write_bytes(path.read_bytes()[:-40])
    reader = iter_records(path)
    assert [next(reader), next(reader)] == records[:2]
    with pytest.raises(HeartsError, match=r"a\.jsonl.*not valid JSON at line 3"):
        next(reader)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b" \n", "no record in this file"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b"[" * 100_000, "too deep"),
        (b"9" * 5000, "huge number"),
        (b'{"version": 1, "version": 2}', "given twice"),
        (b"[1]", "record 1: This is no record"),
    ],
    ids=range(6),
)
def test_what_is_no_record_is_refused(tmp_path, content, reason):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(HeartsError, match=reason):
        load_records(tmp_path / "a.json")


def test_a_missing_file_or_folder_is_refused(tmp_path, records):
    with pytest.raises(HeartsError, match=r"absent\.json"):
        load_records(tmp_path / "absent.json")
    with pytest.raises(HeartsError, match="folder"):
        save_records(tmp_path / "absent/a.json", records)


def test_the_size_limit_is_for_each_record_not_for_the_file(tmp_path, records, monkeypatch):
    save_records(path := tmp_path / "a.jsonl", records)
    monkeypatch.setattr(files, "MAX_RECORD_CHARACTERS", path.stat().st_size // 2)
    assert load_records(path) == records
    monkeypatch.setattr(files, "MAX_RECORD_CHARACTERS", 500)
    for call in (lambda: load_records(FIXTURE), lambda: save_records(tmp_path / "b", records)):
        with pytest.raises(HeartsError, match="at most 500 characters"):
            call()


@given(start=st.integers(0, 1500), length=st.integers(0, 30), junk=st.binary(max_size=4))
def test_damaged_bytes_give_a_printable_error_or_a_record(tmp_path_factory, start, length, junk):
    content, path = FIXTURE.read_bytes(), tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_bytes(content[:start] + junk + content[start + length :])
    try:
        assert len(load_records(path)) == 1
    except HeartsError as error:
        assert str(error).isprintable()
