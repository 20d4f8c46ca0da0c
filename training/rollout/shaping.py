"""Reward shaping: what a user's hooks pay for a deal, and for each trick."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_env.engine.bits import bit
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import player_of, points_of, seat_after
from hearts_env.nn.layers import POINTS_PER_UNIT

from ..networks.features import seats_of
from ..settings.sections import HooksConfig
from ..system.hooks import Hook
from ..system.structs import StructTensor, launch


class Deals(NamedTuple):
    """What `hooks.reward` is given: n finished deals."""

    reward: Tensor
    """float32 [n, players]: the objective's, in points of a 26-point deal."""
    points: Tensor
    """int64 [n, players], as scored."""
    shooter: Tensor
    """int64 [n]: a seat, or -1."""
    queen_taker: Tensor
    taken: Tensor
    """bool [n, players, 52]: the cards of the tricks won, under teams by the pair."""


class Tricks(NamedTuple):
    """What `hooks.trick_reward` is given: n finished tricks. All are int64."""

    cards: Tensor
    """[n, players], by seat."""
    leader: Tensor
    winner: Tensor
    points: Tensor
    """Of its cards."""
    number: Tensor
    """From 0 in each deal."""


class RewardShaping:
    def __init__(self, hooks: HooksConfig) -> None:
        self._reward = hooks.reward and Hook(hooks.reward, "reward", "deals")
        self._trick_reward = hooks.trick_reward and Hook(
            hooks.trick_reward, "trick_reward", "tricks"
        )

    def reward(self, ends: StructTensor, usual: Tensor) -> Tensor:
        """For scored STATEs, and what they would pay [n, players] in units."""
        if not self._reward or not len(ends):
            return usual
        points = ends.array("last_points")[:, : usual.shape[1]].clone()
        shooter, queen = ends.field("last_shooter").clone(), ends.field("last_queen_taker").clone()
        sets = ends.array("public", "taken")[:, : usual.shape[1], None]
        taken = (sets >> torch.arange(52, device=ends.device) & 1).bool()
        deals = Deals(usual * POINTS_PER_UNIT, points, shooter, queen, taken)
        paid = self._reward(deals, usual.shape)
        return paid.detach().to(usual).contiguous() / POINTS_PER_UNIT

    def by_trick(self, states: StructTensor, packed: np.ndarray) -> Tensor | None:
        """What the first 0, 1, ... tricks of STATEs have paid: [n, tricks + 1, players]."""
        if not self._trick_reward:
            return None
        most, players = int(packed["hand_size"][0]), seats_of(packed)
        facts = states.words.new_empty(len(states), most, players + 3)
        launch(_write_tricks, states, packed, facts)
        played = states.field("public", "tricks_played")[:, None]
        row, number = (torch.arange(most, device=states.device) < played).nonzero(as_tuple=True)
        paid = facts.new_zeros(len(states), most + 1, players, dtype=torch.float32)
        if len(row):
            cards, rest = facts[row, number].split([players, 3], dim=1)
            leader, winner, points = rest.unbind(dim=1)
            tricks = Tricks(cards, leader, winner, points, number.clone())
            result = self._trick_reward(tricks, (len(row), players))
            paid[row, number + 1] = result.detach().to(paid)
        return paid.cumsum(dim=1) / POINTS_PER_UNIT


@kernel
def _write_tricks(
    first: int, stop: int, states: np.ndarray, packed: np.ndarray, out: np.ndarray
) -> None:
    """For each finished trick: its cards by seat, then its leader, winner and points."""
    rules = packed[0]
    players = rules.players
    for row in range(first, stop):
        public = states[row].public
        winner = public.leader
        for trick in range(public.tricks_played - 1, -1, -1):
            leader, cards = player_of(public, rules, public.plays[trick * players]), 0
            for place in range(players):
                card = public.plays[trick * players + place]
                out[row, trick, seat_after(leader, place, players)] = card
                cards |= bit(card)
            out[row, trick, players], out[row, trick, players + 1] = leader, winner
            out[row, trick, players + 2] = points_of(cards, rules)
            winner = leader
