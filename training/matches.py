"""Playing to win a match, one deal at a time.

A deal's reward is the change it makes to each seat's chance of winning. That chance comes from
finishing the match many times with the results of recent deals, which costs far less than playing
it out, and has far less noise than one match's winner.
"""

import numpy as np
import torch
from torch import Tensor

from hearts_env.engine.chance import below, derive
from hearts_env.engine.deal import deal
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import seat_after
from hearts_env.engine.scoring import match_ending, win_share
from hearts_env.engine.state import PUBLIC, RUNNING, PackedRules, Public

from .rows import Records, for_rows

HORIZON = 64
"""A simulated match is cut off, and its leader taken for the winner, after this many deals."""
SIMULATIONS = 1024
WIN_IN_UNITS = 20.0
"""A won match as a reward: a point early in a match is then worth about a point of margin."""


def start_mid_match(states: Records, packed: np.ndarray, results: np.ndarray) -> None:
    """Move new tables to a random deal of a match made of `results` (points [k, players])."""
    scratch = Records.empty(len(states), PUBLIC, states.device)
    for_rows(_start_mid_match, states, packed, results, scratch)


def win_chances(
    states: Records, packed: np.ndarray, results: np.ndarray, simulations: int = SIMULATIONS
) -> Tensor:
    """Each seat's expected share of the win [n, players], from the totals of STATEs [n].

    The luck comes from each table's stream, so most of it cancels between a deal's start and end.
    """
    chances = states.words.new_zeros(len(states), results.shape[1], dtype=torch.float32)
    scratch = Records.empty(len(states), PUBLIC, states.device)
    for_rows(_add_wins, states, packed, results, simulations, scratch, chances)
    return chances / simulations


@kernel
def _add_deal(public: Public, rules: PackedRules, results: np.ndarray, key: int) -> None:
    noise = derive(key, public.deals_played)
    result, turned = below(noise, len(results)), (noise & 0xFFFF) * rules.players >> 16
    for seat in range(rules.players):
        public.scores[seat] += results[result, seat_after(seat, turned, rules.players)]
    public.deals_played += 1


@kernel
def _finish(
    start: Public, rules: PackedRules, results: np.ndarray, key: int, public: Public
) -> None:
    public.deals_played = start.deals_played
    for seat in range(rules.players):
        public.scores[seat] = start.scores[seat]
    for _ in range(HORIZON):
        if match_ending(public, rules) != RUNNING:
            break
        _add_deal(public, rules, results, key)


@kernel
def _start_mid_match(
    first: int,
    stop: int,
    states: np.ndarray,
    packed: np.ndarray,
    results: np.ndarray,
    scratch: np.ndarray,
) -> None:
    rules = packed[0]
    for table in range(first, stop):
        state = states[table]
        key = derive(state.stream, -2)
        _finish(state.public, rules, results, key, scratch[table])
        for _ in range(below(derive(key, -2), scratch[table].deals_played)):
            _add_deal(state.public, rules, results, key)
        state.public.deal_index = state.public.deals_played % rules.pass_cycle_length
        deal(state, rules)


@kernel
def _add_wins(
    first: int,
    stop: int,
    states: np.ndarray,
    packed: np.ndarray,
    results: np.ndarray,
    simulations: int,
    scratch: np.ndarray,
    wins: np.ndarray,
) -> None:
    rules = packed[0]
    for table in range(first, stop):
        key, public = derive(states[table].stream, -3), scratch[table]
        for simulation in range(simulations):
            _finish(states[table].public, rules, results, derive(key, simulation), public)
            for seat in range(rules.players):
                wins[table, seat] += win_share(public, rules, seat)
