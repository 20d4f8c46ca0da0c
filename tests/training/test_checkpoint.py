import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import hearts_env
from hearts_env import Game, HeartsError, Tables, load_policy
from hearts_env.playing.review import Reviewer
from hearts_training.catalogue import open_checkpoint
from hearts_training.cli import main
from hearts_training.export import onnx_inputs
from hearts_training.model import load_networks
from hearts_training.rows import Records
from hearts_training.trainer import resume
from tests.support import play_randomly, run_python

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def checkpoint(finished_run, tmp_path):
    return Path(shutil.copytree(open_checkpoint(str(finished_run)).folder, tmp_path / "copy"))


def edit(checkpoint, change):
    description = json.loads((checkpoint / "model.json").read_text())
    change(description)
    (checkpoint / "model.json").write_text(json.dumps(description))


def turns(policy, tables=32, steps=70):
    games = Tables(tables, policy.rules, seed=0)
    batch = games.reset()
    for _ in range(steps):
        actions = policy.act(batch.observation, batch.action_mask)
        yield batch, actions
        batch = games.step(actions)


def test_a_trained_policy_plays_a_match_from_the_environments_observations(finished_run):
    env, policy = hearts_env.env(), load_policy(finished_run)
    env.reset(seed=0)
    for _ in env.agent_iter():
        observation, _, terminated, _, info = env.last()
        env.step(None if terminated else policy(observation))
    assert info["scores"].max() >= 100


def test_a_network_still_plays_after_a_fork():
    program = """
import multiprocessing, hearts_env
def play():
    hearts_env.load_policy("champion").act(*hearts_env.Tables(512, seed=0).reset()[:2])
play()
child = multiprocessing.get_context("fork").Process(target=play, daemon=True)
child.start()
child.join(60)
print(child.exitcode)
"""
    assert run_python("-c", program, OMP_NUM_THREADS="2") == "0"


def test_preferences_cover_exactly_the_legal_cards(finished_run):
    policy = load_policy(finished_run)
    for batch, _ in turns(policy):
        chances = policy.preferences(policy.views_from(batch.observation, batch.action_mask))
        assert ((chances > 0) == batch.action_mask).all()
        assert chances.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_a_review_takes_the_networks_own_move_for_its_favourite(finished_run):
    game, policy = hearts_env.Game(seed=0, deals=1), load_policy(finished_run)
    while not game.over:
        game.step(policy(game.observe(game.turn)))
    decisions = Reviewer(policy, "tiny", 16).review(hearts_env.Record.from_game(game), seat=0)
    assert len(decisions) > 5
    assert all(decision.taken is decision.options[0] for decision in decisions)


def test_search_works_on_any_checkpoint_and_repeats_for_a_seed(finished_run):
    def actions(name):
        return [a.tolist() for _, a in turns(load_policy(name, seed=1), tables=1, steps=64)]

    searched = actions(f"{finished_run}+search:4")
    assert searched == actions(f"{finished_run}+search:4")
    assert searched != actions(finished_run)
    with pytest.raises(HeartsError, match="16,384"):
        load_policy(f"{finished_run}+search:1000000")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(format=2), "newer format"),
        (lambda d: d["versions"].update(features=3), "newer format"),
        (lambda d: d.pop("format"), "damaged: model.json: 'format' is missing"),
        (lambda d: d["rules"].update(players=9), "damaged: players"),
        (lambda d: d["config"]["network"].update(table=[13]), "weights do not fit"),
        (lambda d: d["config"]["network"].update(module="os:system"), "not an nn.Module"),
    ],
)
def test_a_changed_description_is_refused_with_the_reason(change, message, checkpoint):
    edit(checkpoint, change)
    with pytest.raises(HeartsError, match=message):
        load_policy(checkpoint)


@pytest.mark.parametrize("name", ["model.json", "model.safetensors"])
def test_a_cut_file_is_refused_as_damaged(name, checkpoint):
    (checkpoint / name).write_bytes((checkpoint / name).read_bytes()[:-9])
    with pytest.raises(HeartsError, match=f"damaged: {name}"):
        load_policy(checkpoint)


def test_a_pickle_is_never_opened(tmp_path):
    (tmp_path / "model.pt").write_bytes(b"cos\nsystem\n")
    with pytest.raises(HeartsError, match="never opened"):
        load_policy(tmp_path / "model.pt")


@pytest.mark.parametrize(
    ("rules", "field"),
    [
        ({"preset": "omnibus"}, "points"),
        ({"players": 5}, "players"),
        ({"moon": "off"}, "moon"),
        ({"moon": "choose"}, "moon"),
        ({"pass_count": "dealer"}, "pass_count"),
    ],
)
def test_a_checkpoint_for_other_rules_is_refused(rules, field, finished_run):
    with pytest.raises(HeartsError, match=f"differs in {field}"):
        load_policy(finished_run, rules)


def test_a_checkpoint_plays_house_rules_that_only_change_the_legal_cards(finished_run):
    policy = load_policy(finished_run, target=50, queen_breaks_hearts=True, pass_cycle=[0, 1])
    assert len(list(turns(policy))) == 70


def test_a_packed_checkpoint_is_smaller_and_nearly_the_same(checkpoint, tmp_path):
    edit(checkpoint, lambda d: d["config"].update(start_from=str(tmp_path)))
    assert main(["pack", str(checkpoint), str(tmp_path / "packed")]) == 0
    whole, packed = (open_checkpoint(str(path)) for path in (checkpoint, tmp_path / "packed"))
    sizes = [(c.folder / "model.safetensors").stat().st_size for c in (whole, packed)]
    assert sizes[1] < 0.6 * sizes[0]
    assert packed.config.start_from is None
    weights = [load_policy(c.folder).module.card.weight for c in (whole, packed)]
    assert weights[0].allclose(weights[1], atol=1e-3)


def test_onnxruntime_picks_the_same_actions(finished_run, tmp_path):
    assert main(["export", str(finished_run), str(tmp_path / "policy.onnx")]) == 0
    session = onnxruntime.InferenceSession(tmp_path / "policy.onnx")
    for tables in (1, 32):
        for batch, actions in turns(load_policy(finished_run), tables):
            best, logits = session.run(None, onnx_inputs(batch.observation, batch.action_mask))
            assert best.tolist() == actions.tolist()
            assert np.isneginf(logits[batch.action_mask == 0]).all()


def critics_values(run):
    checkpoint, values = open_checkpoint(str(run)), []
    critic, game = load_networks(checkpoint).critic, Game(checkpoint.rules, seed=0)
    for step in range(40):
        states, shown = Records.of(game.states), torch.ones(1, dtype=torch.bool)
        values.append(critic(states, game.packed, shown)[0, 0].item())
        play_randomly(game, step, steps=3)
    return values


@pytest.mark.parametrize("name", ["run_format_1", "run_features_2"])
def test_a_stored_run_still_plays_and_judges_as_it_did_and_resumes(name, tmp_path):
    run = shutil.copytree(FIXTURES / name, tmp_path / "run")
    values = json.loads((FIXTURES / f"{name}_values.json").read_text())
    assert critics_values(run) == pytest.approx(values, abs=1e-5)
    played = [actions.tolist() for _, actions in turns(load_policy(run), tables=2, steps=130)]
    assert played == json.loads((FIXTURES / f"{name}_actions.json").read_text())
    assert resume(run, {"deals": 80}) == 0
    assert open_checkpoint(str(run)).description.progress.updates == 5
