"""Decisions taken up again, to be played on another way on the same deals."""

import dataclasses

import numpy as np
import torch
from torch import Tensor

from hearts_env.engine.bits import lowest
from hearts_env.engine.jit import kernel
from hearts_env.engine.state import NONE, PASSING

from .advantages import POINTS_PER_UNIT, state_values
from .learner import Learner
from .rollout import Deals, play_on
from .rows import Records, for_rows
from .sampling import best_actions


@dataclasses.dataclass
class Replays:
    learner: Learner
    deals: Deals
    """As they ended the first time."""
    states: Records
    """STATE [n], which `play` moves on."""
    deal: Tensor
    """int64 [n]: which of the `deals` each one is of."""
    decider: Tensor
    """int64 [n]: the seat whose decision it was."""

    def __getitem__(self, rows: slice | Tensor) -> "Replays":
        return dataclasses.replace(
            self, states=self.states[rows], deal=self.deal[rows], decider=self.decider[rows]
        )

    def play(self, moves: Tensor, depth: int) -> Tensor:
        """Make the moves (unless NONE) and `depth` more choices. Returns the deciders' values."""
        values = moves.new_empty(len(moves), self.learner.rules.players, dtype=torch.float32)
        for part in self.learner.hardware.batches(len(moves)):
            values[part] = self[part]._play_batch(moves[part], depth)
        return self.deciders_points(values)

    def deciders_points(self, values: Tensor) -> Tensor:
        """Of every seat's values [n, players], the deciders' [n], in points."""
        return values.gather(1, self.decider[:, None]).squeeze(1) * POINTS_PER_UNIT

    def _play_batch(self, moves: Tensor, depth: int) -> Tensor:
        learner, states, for_win = self.learner, self.states, self.deals.for_win[self.deal]

        def choose(waiting: Tensor) -> Tensor:
            actions = known_picks(self)[waiting]
            unknown = actions == NONE
            if len(rows := waiting[unknown]):
                actions[unknown] = best_actions(*learner.scored(states[rows], for_win[rows]))
            return actions

        going = play_on(states, learner.packed, moves, torch.full_like(moves, depth), choose)
        ended, waiting = (~going).nonzero().squeeze(1), going.nonzero().squeeze(1)
        values = moves.new_empty(len(moves), learner.rules.players, dtype=torch.float32)
        values[ended] = learner.rewards(self.deals, self.deal[ended], states[ended])
        critic = learner.networks.critic
        values[waiting] = state_values(
            critic, states[waiting], learner.packed, for_win[waiting], learner.hardware
        )
        return values


def known_picks(replays: Replays) -> Tensor:
    """A card that each mover passed the first time, or NONE if the network has to be asked.

    No seat sees another's picks, so only the decider's can differ.
    """
    picks = torch.full_like(replays.deal, NONE)
    ends, packed = replays.deals.states, replays.learner.packed
    for_rows(_find_picks, replays.states, ends, packed, replays.deal, replays.decider, picks)
    return picks


@kernel
def _find_picks(
    first: int,
    stop: int,
    states: np.ndarray,
    ends: np.ndarray,
    packed: np.ndarray,
    deal: np.ndarray,
    decider: np.ndarray,
    picks: np.ndarray,
) -> None:
    # After a misdeal, or a dealer's other choice of how many to pass, it is not the same pass.
    if packed[0].misdeal or not packed[0].pass_count:
        return
    for row in range(first, stop):
        state = states[row]
        if state.public.phase == PASSING and state.turn != decider[row]:
            picks[row] = lowest(ends[deal[row]].passed[state.turn] & state.legal)
