import numpy as np
import pytest

from hearts_env import (
    HeartsError,
    card_layout,
    export_minari,
    load_dataset,
    observation_blocks,
    write_dataset,
)

minari = pytest.importorskip("minari")
pq = pytest.importorskip("pyarrow.parquet")


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    rules = {"deals": 3, "pass_count": "dealer"}
    write_dataset(tmp_path / "a.parquet", ["random", "heuristic"], matches=2, rules=rules)
    return tmp_path / "a.parquet"


@pytest.mark.parametrize(("form", "flat"), [("vector", False), ("tokens", True)])
def test_minari_loads_one_seats_episodes(path, form, flat):
    assert export_minari(path, "hearts/test-v0", seat=1, observation=form, flat=flat) == 6
    dataset, data = minari.load_dataset("hearts/test-v0"), load_dataset(path, form)
    assert list(minari.list_local_datasets()) == ["hearts/test-v0"] and len(dataset) == 6
    for deal, episode in enumerate(dataset):
        rows = (data["deal"] == deal) & (data["seat"] == 1)
        seen = episode.observations if flat else episode.observations["observation"]
        assert np.array_equal(seen[:-1], data["observation"][rows])
        assert np.array_equal(episode.infos["action_mask"][:-1], data["action_mask"][rows])
        assert np.array_equal(episode.actions, data["action"][rows])
        assert (
            episode.rewards.sum() == episode.rewards[-1] == pytest.approx(data["margin"][rows][0])
        )
        assert episode.terminations.nonzero()[0].tolist() == [len(episode) - 1]
        assert flat or seen[-1, observation_blocks()["phase"]][-1] == 1
    for env in (dataset.recover_environment(), dataset.recover_environment(eval_env=True)):
        observation, info = env.reset(seed=0)
        assert observation in dataset.observation_space and info["seat"] == 1


def test_cards_are_exported_as_the_environment_of_single_deals_gives_them(path):
    export_minari(path, "hearts/test-v0", observation="cards", flat=True)
    dataset, data = minari.load_dataset("hearts/test-v0"), load_dataset(path, "cards")
    seen = np.concatenate([episode.observations[:-1] for episode in dataset])
    in_matches = data["observation"][data["seat"] == 0]
    totals = np.char.startswith(card_layout().names, "match.")
    assert np.array_equal(seen, in_matches * ~totals) and in_matches[:, totals].any()
    assert dataset.recover_environment().reset(seed=0)[0] in dataset.observation_space


def test_torchrl_loads_the_default_export(path, monkeypatch):
    replay = pytest.importorskip("torchrl.data.datasets").MinariExperienceReplay
    # TorchRL 0.15 reads any dataset rightly, and then stores an empty copy of it.
    tensors = pytest.importorskip("tensordict").TensorDict
    monkeypatch.setattr(tensors, "memmap_like", tensors.memmap)
    export_minari(path, "hearts/test-v0")
    stored = replay("hearts/test-v0", 4, root=path.parent / "torchrl", load_from_local_minari=True)
    steps, data = stored[:], load_dataset(path)
    rows = data["seat"] == 0
    assert np.array_equal(steps["action"], data["action"][rows])
    for name in ("observation", "action_mask"):
        assert np.array_equal(steps["observation", name], data[name][rows])


def test_a_failed_export_leaves_nothing_and_harms_nothing(path):
    export_minari(path, "kept-v0")
    pq.write_table(pq.read_table(path).slice(0, 100), cut := path.with_name("cut.parquet"))
    for source, name, message in [
        (path, "kept-v0", "already"),
        (path, "../up", "not a Minari id"),
        (cut, "cut-v0", "Deal 1 does not have all its rows"),
    ]:
        with pytest.raises(HeartsError, match=message):
            export_minari(source, name)
    assert [folder.name for folder in path.with_name("minari").iterdir()] == ["kept-v0"]
    assert len(minari.load_dataset("kept-v0")) == 6
