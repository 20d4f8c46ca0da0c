"""Hooks as users might write them, well or badly."""

import os

import torch
from torch import nn

from tests.training.own_modules import Linear

QUEEN = 49
GIVEN = []


class WithQueenHead(Linear):
    def __init__(self, table_size, card_size):
        super().__init__(table_size, card_size)
        self.queen = nn.Linear(table_size, 3)


def queen_loss(batch):
    guess, truth = batch.policy.queen(batch.features.table), batch.holders[:, QUEEN]
    return batch.weight @ nn.functional.cross_entropy(guess, truth, reduction="none")


def no_loss(batch):
    GIVEN.append((batch.features, batch.holders.clone()))
    batch.holders.zero_()
    return 0 * batch.logits.sum()


def usual_reward(deals):
    GIVEN.append(deals._replace(points=deals.points.clone()))
    deals.points.zero_()
    deals.shooter.zero_()
    return deals.reward


def no_trick_reward(tricks):
    tricks.winner.zero_()
    return 0.0 * tricks.cards


def paid_for_points(tricks):
    """Twice undoes what a trick costs its winner, so that it pays to take points."""
    GIVEN.append(tricks)
    won = nn.functional.one_hot(tricks.winner, tricks.cards.shape[1])
    return 2.0 * won * tricks.points[:, None]


def hidden_size(batch):
    return batch.weight @ batch.outputs["hidden"].square().mean(dim=1)


def opposite_reward(deals):
    return -deals.reward


def failing_later(batch):
    if batch.progress >= 0.02 and os.environ.get("LOCAL_RANK", "0") == os.environ["FAILING_RANK"]:
        raise OSError("mine")
    return 0.01 * batch.logits.square().mean()


def two_arguments(batch, logits):
    pass


def number(given):
    return 1.0


def vector(given):
    return torch.zeros(3)


def detached(batch):
    return batch.logits.detach().square().mean()


def not_finite(deals):
    return deals.reward / 0


def ten_of_clubs(deals):
    GIVEN.append(deals)
    return -deals.taken[:, :, 8].float()


def reversed_in_second_deals(deals):
    """Of matches of two deals, all the first ones come first."""
    first, second = deals.reward.chunk(2)
    return torch.cat([first, -second])
