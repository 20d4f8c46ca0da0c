"""Playing to win a match, one deal at a time.

A deal's reward is the change it makes to each seat's chance of winning. That has far less noise
than one match's winner.

The change is counted against what the seat has at stake in the deal. That leaves its best moves as
they are, and makes a deal in a match pay much like a single one, so that the networks have only the
difference to learn.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_env.engine.chance import TABLE_LUCK, below, derive, fraction
from hearts_env.engine.deal import deal
from hearts_env.engine.jit import kernel
from hearts_env.engine.scoring import deal_points, total_after
from hearts_env.engine.state import ADD_MOON, PUBLIC, SUBTRACT_MOON
from hearts_env.search.equity import MARGIN_WORTH, add_deal, add_wins, finish_match, stakes

from ..networks.features import seats_of
from ..system.structs import StructTensor, launch

HORIZON = 64
"""A simulated match is cut off, and its leader taken for the winner, after this many deals."""
SIMULATIONS = 1024
_STAGE, _ENDGAME = -2, -3
"""The streams of a table's luck that say which deal of its match is played."""


class MatchEquity(NamedTuple):
    """How matches stand for each seat: both are float32 [n, players]."""

    chances: Tensor
    """Its expected share of the win."""
    stakes: Tensor
    """About how much of that a unit of margin in the next deal brings."""

    def rewards(self, rows: Tensor, later_chances: Tensor, margins: Tensor) -> Tensor:
        """What a deal in each of these matches pays, in about the units of its `margins`."""
        gains = later_chances - self.chances[rows] + MARGIN_WORTH * margins
        return gains / (self.stakes[rows] + MARGIN_WORTH)


def deal_results(states: StructTensor, packed: np.ndarray) -> np.ndarray:
    """What finished deals scored each seat before any rebate: int64 [n, players]."""
    results = states.words.new_empty(len(states), seats_of(packed))
    launch(_write_results, states, packed, results)
    return results.cpu().numpy()


def start_mid_match(
    states: StructTensor, packed: np.ndarray, results: np.ndarray, endgame: float = 0
) -> None:
    """Move new tables to a random deal of a match made of `results` (points [k, players]).

    The share `endgame` of them go to its last deal.
    """
    scratch = StructTensor.empty(len(states), PUBLIC, states.device)
    launch(_start_mid_match, states, packed, results, float(endgame), scratch)


def match_equity(
    states: StructTensor, packed: np.ndarray, results: np.ndarray, simulations: int = SIMULATIONS
) -> MatchEquity:
    """From the totals of STATEs [n].

    The luck comes from each table's stream, so most of it cancels between a deal's start and end.
    """
    wins = states.words.new_zeros(len(states), results.shape[1], dtype=torch.float32)
    deals, ends = wins.new_zeros(len(wins)), StructTensor.empty(len(wins), PUBLIC, wins.device)
    launch(add_wins, states, packed, results, simulations, HORIZON, ends, wins, deals)
    chances, deals_left = wins / simulations, (deals[:, None] / simulations).clamp(min=1)
    return MatchEquity(chances, stakes(chances, deals_left))


@kernel
def _write_results(
    first: int, stop: int, states: np.ndarray, packed: np.ndarray, results: np.ndarray
) -> None:
    rules = packed[0]
    for row in range(first, stop):
        state, moon = states[row], ADD_MOON
        public, shooter = state.public, state.last_shooter
        for seat in range(rules.players):  # Only the totals say which way a moon was scored.
            added = deal_points(public, rules, seat, shooter, moon)
            before = public.scores[seat] - state.last_points[seat]
            if total_after(before, added, rules) != public.scores[seat]:
                moon = SUBTRACT_MOON
        for seat in range(rules.players):
            results[row, seat] = deal_points(public, rules, seat, shooter, moon)


@kernel
def _start_mid_match(
    first: int,
    stop: int,
    states: np.ndarray,
    packed: np.ndarray,
    results: np.ndarray,
    endgame: float,
    scratch: np.ndarray,
) -> None:
    rules = packed[0]
    for table in range(first, stop):
        state = states[table]
        key = derive(state.stream, TABLE_LUCK)
        finish_match(state.public, rules, results, key, HORIZON, scratch[table])
        length, last = scratch[table].deals_played, fraction(derive(key, _ENDGAME)) < endgame
        for _ in range(length - 1 if last else below(derive(key, _STAGE), length)):
            add_deal(state.public, rules, results, key)
        state.public.deal_index = state.public.deals_played % rules.pass_cycle_length
        deal(state, rules)
