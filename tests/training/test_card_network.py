"""`CardNetwork`, alone and as a policy for SB3."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import hearts_env  # noqa: E402
import hearts_training  # noqa: E402
from hearts_env import Game, HeartsError, Tables, card_layout  # noqa: E402
from hearts_env.observations.layout import layout_of_size  # noqa: E402
from hearts_training import CardNetwork  # noqa: E402
from tests.support import random_actions, random_rules, run_python  # noqa: E402


def batches(rules, steps=40):
    tables, generator = Tables(4, rules, seed=0, observation="cards"), np.random.default_rng(0)
    batch = tables.reset()
    for _ in range(steps):
        yield torch.from_numpy(batch.observation), torch.from_numpy(batch.action_mask) == 1
        batch = tables.step(random_actions(batch.action_mask, generator))


@pytest.mark.parametrize("seed", range(8))
def test_every_legal_action_and_no_other_can_be_chosen(seed):
    rules = random_rules(seed)
    network = CardNetwork(rules, table_width=8, card_width=8)
    assert layout_of_size(network.layout.size) == card_layout(rules)
    for rows, legal in batches(rules):
        outputs = network(rows)
        assert torch.equal(outputs["logits"].softmax(1) > 0, legal)
        assert torch.equal(outputs["value"], network.value(rows)) and outputs["value"].shape == (4,)


def test_a_logit_follows_its_card_and_depends_on_no_other_row():
    network = CardNetwork()
    rows = torch.cat([rows for rows, _ in batches("standard")])
    table, slots = network.layout.split(rows)
    turned = torch.cat([table, slots.flip(1).flatten(1)], dim=1)
    logits = network(rows)["logits"]
    torch.testing.assert_close(network(turned)["logits"], logits)
    torch.testing.assert_close(network(rows[-7:])["logits"], logits[-7:])


def test_only_filled_slots_are_scored():
    network, scored = CardNetwork(), []
    network.card.register_forward_hook(lambda _, given, __: scored.append(len(given[0])))
    for rows, legal in batches("standard"):
        network(rows)
        assert scored.pop() == legal.sum()


def test_rows_with_no_move_give_finite_gradients():
    network = CardNetwork()
    outputs = network(torch.zeros(2, network.layout.size))
    entropy = torch.distributions.Categorical(logits=outputs["logits"]).entropy()
    (entropy + outputs["value"]).sum().backward()
    assert all(weight.grad.isfinite().all() for weight in network.parameters())


def test_a_network_trained_on_single_deals_plays_a_match_as_it_plays_those():
    network = CardNetwork()
    optimizer = torch.optim.Adam(network.parameters(), lr=0.1)
    games = [Game(seed=0, observation="cards", deals=deals) for deals in (1, None)]
    single, match = (torch.from_numpy(game.observe(0)["observation"])[None] for game in games)
    network(single)["value"].sum().backward()
    optimizer.step()
    assert not torch.equal(single, match)
    assert torch.equal(network(single)["logits"], network(match)["logits"])


@pytest.mark.parametrize("settings", [{}, {"observation": "cards", "players": 5}])
def test_other_rows_are_refused_with_the_cure(settings):
    with pytest.raises(HeartsError, match="observation='cards', and the network the env"):
        CardNetwork()(torch.from_numpy(Tables(2, **settings).reset().observation))


def test_normalised_rows_are_refused_as_they_have_lost_their_action_ids():
    rows = torch.cat([rows for rows, _ in batches("standard")])
    with pytest.raises(HeartsError, match="rescaled"):
        CardNetwork()((rows - rows.mean(0)) / (rows.std(0) + 1e-8))


def test_torch_is_imported_only_with_the_network():
    code = "import sys, hearts_training; print('torch' in sys.modules)"
    assert run_python("-c", code) == "False"


@pytest.mark.parametrize("rules", [{}, {"players": 5, "moon": "choose"}])
def test_an_sb3_model_learns_is_saved_and_is_a_policy(rules, tmp_path):
    ppo = pytest.importorskip("sb3_contrib").MaskablePPO
    from hearts_env.envs.sb3 import HeartsVecEnv

    envs = HeartsVecEnv(4, observation="cards", deals=1, illegal="raise", **rules)
    settings = {"n_steps": 16, "n_epochs": 1, "policy_kwargs": {"card_width": 8}}
    model = ppo(hearts_training.MaskableCardPolicy, envs, **settings)
    before = model.policy.network.card.weight.clone()
    model.learn(64).save(tmp_path / "model")
    assert before.shape[0] == 8 and not torch.equal(before, model.policy.network.card.weight)
    loaded, rows, masks = ppo.load(tmp_path / "model"), envs.reset(), envs.action_masks()
    chosen = model.predict(rows, action_masks=masks, deterministic=True)[0]
    assert np.array_equal(loaded.policy.act(rows, masks), chosen)
    assert hearts_env.evaluate(loaded.policy, "random", rules=rules, deals=2)["deals"] == 2
    twin = type(model.policy)(**model.policy._get_constructor_parameters())
    twin.load_state_dict(model.policy.state_dict())


@pytest.mark.parametrize("settings", [{}, {"observation": "cards", "flat": False}])
def test_the_sb3_policy_refuses_other_observations(settings):
    ppo = pytest.importorskip("sb3_contrib").MaskablePPO
    from hearts_env.envs.sb3 import HeartsVecEnv

    with pytest.raises(HeartsError, match="observation='cards' and flat=True"):
        ppo(hearts_training.MaskableCardPolicy, HeartsVecEnv(2, **settings))
