import math

import pytest
import torch

from hearts_env import Game
from hearts_env.engine.state import PLAYING
from hearts_training.algorithms import losses
from hearts_training.algorithms.minibatches import Examples
from hearts_training.rollout.targets import IGNORED, belief_labels
from hearts_training.system.structs import StructTensor
from tests.support import play_randomly, random_rules
from tests.training.tiny import new_learner, played, tiny


@pytest.mark.parametrize("seed", range(12))
def test_the_labels_are_the_true_holders_of_the_cards_hidden_from_the_mover(seed):
    game, labelled = Game(random_rules(seed, deals=1), seed=seed), 0
    while not game.over:
        state, players = game.states[0], game.rules.players
        wanted = [IGNORED] * 52
        for card in range(52) if state["public"]["phase"] == PLAYING else ():
            for seat in set(range(players)) - {game.turn}:
                if state["hands"][seat] >> card & 1 and not state["passed"][game.turn] >> card & 1:
                    wanted[card] = (seat - game.turn) % players - 1
        assert belief_labels(StructTensor.of(game.states), game.packed)[0].tolist() == wanted
        labelled += 52 - wanted.count(IGNORED)
        play_randomly(game, seed, steps=1)
    assert labelled


def test_the_belief_network_learns_to_place_the_cards_of_unseen_deals(monkeypatch):
    monkeypatch.setattr(losses, "BELIEF_SHARE", 1)
    torch.manual_seed(0)
    settings = {"network.belief": [64], "training.deals_per_update": 32, "training.minibatches": 1}
    learner = new_learner(tiny(settings))
    rollout = played(learner, seed=99)[1]
    every = Examples(rollout, rollout.rows, None)

    def loss():
        return losses.belief_loss(learner.networks.belief, every).item()

    assert loss() == pytest.approx(math.log(3), abs=0.01)
    for number in range(1, 61):
        learner.update(number, 0)
    assert loss() < math.log(3) - 0.02
