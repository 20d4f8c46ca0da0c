"""Playing a batch of deals with the learner, and writing down its decisions."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from hearts_env import Policy
from hearts_env.engine.batch import MOVER, view_tables
from hearts_env.engine.bits import count, lowest
from hearts_env.engine.jit import kernel
from hearts_env.engine.state import NONE, OVER, VIEW
from hearts_env.engine.step import apply_action

from .features import candidates, featurize
from .hardware import Hardware
from .model import candidate_scores
from .sampling import sample

LEARNER = 0


@dataclasses.dataclass
class Deals:
    """Tables at the start of a deal, and who plays them."""

    states: np.ndarray
    """STATE [tables]. `play_deals` leaves them scored."""
    players: np.ndarray
    """int64 [tables, seats]: LEARNER, or 1 + an index into `opponents`."""
    opponents: Sequence[Policy]
    for_win: np.ndarray
    """bool [tables]: whether the deal is part of a match, with the scores shown."""


@dataclasses.dataclass
class Decisions:
    """The learner's choices, in the order made.

    Features are left out: making them again from the states is cheaper than storing them.
    """

    states: np.ndarray
    table: np.ndarray
    for_win: np.ndarray
    choice: np.ndarray
    """The place of the chosen action among the decision's candidates."""
    probability: np.ndarray

    def __len__(self) -> int:
        return len(self.states)


def movers_views(states: np.ndarray, packed: np.ndarray) -> np.ndarray:
    views = np.empty(len(states), VIEW)
    view_tables(states, packed, MOVER, views)
    return views


@torch.inference_mode()
def play_deals(
    policy: nn.Module,
    deals: Deals,
    packed: np.ndarray,
    hardware: Hardware,
    random: np.random.Generator,
) -> Decisions:
    tables = len(deals.states)
    actions, movers = np.full(tables, NONE), np.empty(tables, np.int64)
    steps = []  # States go in as bytes, since NumPy joins nested records field by field.
    with hardware.autocast():
        while advance(deals.states, packed, deals.players, actions, movers):
            noise = random.integers(2**63, size=tables)
            for player, opponent in enumerate([None, *deals.opponents]):
                rows = np.flatnonzero(movers == player)
                if not len(rows):
                    continue
                states = deals.states.take(rows)
                views = movers_views(states, packed)
                if opponent is not None:
                    actions[rows] = opponent.choose(views, noise[rows])
                    continue
                features = featurize(views, packed, deals.for_win[rows])
                scores = candidate_scores(policy, features, hardware.device).cpu().numpy()
                actions[rows], choice, probability = sample(features, scores, noise[rows])
                steps.append((states.view(np.uint8), rows, choice, probability))
    if not steps:
        nothing = np.empty(0, np.int64)
        steps = [(np.empty(0, np.uint8), nothing, nothing, np.empty(0, np.float32))]
    states, table, choice, probability = map(np.concatenate, zip(*steps, strict=True))
    return Decisions(
        states.view(deals.states.dtype), table, deals.for_win[table], choice, probability
    )


@kernel
def advance(
    states: np.ndarray,
    packed: np.ndarray,
    players: np.ndarray,
    actions: np.ndarray,
    movers: np.ndarray,
) -> int:
    """Take each table's action (if not NONE) and the forced moves after it.

    Writes who must choose next (NONE at a finished deal), and returns how many tables still play.
    """
    rules, playing = packed[0], 0
    for table in range(len(states)):
        state = states[table]
        if actions[table] != NONE:
            apply_action(state, rules, actions[table])
        actions[table] = movers[table] = NONE
        while state.public.phase < OVER:
            player = players[table, state.turn]
            choices = state.legal
            if player == LEARNER:
                choices = candidates(state.public, rules, choices)
            if count(choices) > 1:
                movers[table] = player
                playing += 1
                break
            apply_action(state, rules, lowest(choices))
    return playing
