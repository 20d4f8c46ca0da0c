import pytest
import torch

from hearts_env import HeartsError, evaluate
from hearts_training.parts import advantages, as_policy, self_play, sizes
from tests.support import random_rules
from tests.training.own_modules import Linear, Raw


def module_for(form, rules="standard"):
    torch.manual_seed(0)
    both = sizes(rules, observation=form)
    return Linear(*both) if form == "features" else Raw(*both, tokens=form == "tokens")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("form", ["features", "vector", "tokens"])
def test_each_move_is_drawn_with_the_chance_that_is_stated(form, seed):
    module = module_for(form, rules := random_rules(seed))
    decisions = self_play(module, 8, rules, observation=form, temperature=2, epsilon=0.25)
    assert module.training and decisions.rewards.sum(dim=1).abs().max() < 1e-3
    logits = decisions.outputs(module)["logits"]
    assert logits.requires_grad and logits.shape == (len(decisions), rules.action_count)
    wanted = 0.75 * (logits / 2).softmax(dim=1) + 0.25 / logits.isfinite().sum(1, keepdim=True)
    assert wanted.gather(1, decisions.action[:, None])[:, 0].allclose(
        decisions.probability, atol=1e-5
    )
    some = torch.tensor([5, 2])
    assert decisions.outputs(module, some)["logits"].allclose(logits[some], atol=1e-5)
    assert (decisions.holders()[logits[:, :52].isfinite()] == -100).all()


def test_a_temperature_of_0_plays_the_best_move_and_a_seed_repeats_the_deals():
    first, again = (
        self_play(module_for("vector"), 4, observation="vector", temperature=0) for _ in "ab"
    )
    assert torch.equal(first.action, again.action)
    assert torch.equal(first.action, first.outputs(module_for("vector"))["logits"].argmax(dim=1))


@pytest.mark.parametrize("every_seat", [False, True])
def test_advantages_follow_their_definition(every_seat):
    decisions = self_play(module_for("features"), 3)
    values = torch.randn(len(decisions), 4) if every_seat else torch.randn(len(decisions))
    wanted, later = torch.empty_like(values), {}
    for row in reversed(range(len(decisions))):
        deal, seat = int(decisions.deal[row]), int(decisions.seat[row])
        chain = (deal,) if every_seat else (deal, seat)
        value, advantage = later.get(chain, (decisions.rewards[chain], 0))
        wanted[row] = value - values[row] + 0.8 * advantage
        later[chain] = values[row], wanted[row]
    assert advantages(decisions, values, 0.8).allclose(wanted, atol=1e-4)


def test_a_policy_keeps_the_weights_that_it_was_made_from():
    policy = as_policy(module := module_for("tokens"), observation="tokens")
    before = evaluate(policy, "random", deals=3, seats=1)["edge"]
    module.logits.weight.data.neg_()
    assert evaluate(policy, "random", deals=3, seats=1)["edge"] == before


def test_bad_arguments_are_named():
    module = module_for("features")
    for arguments, message in [
        ({"observation": "tokens"}, r"forward\(observation\)"),
        ({"observation": "token"}, "tokens"),
        ({"epsilon": 2}, "epsilon must be a number from 0 to 1"),
        ({"temperature": float("nan")}, "temperature"),
    ]:
        with pytest.raises(HeartsError, match=message):
            self_play(module, 2, **arguments)
    with pytest.raises(HeartsError, match=r"values must be a tensor .* not \[3\]"):
        advantages(self_play(module, 2), torch.zeros(3))
