"""Values, advantages and labels. Every seat's value is tracked through every seat's moves."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_env.engine.jit import kernel
from hearts_env.engine.state import PLAYING
from hearts_env.nn.features.v1_shared import seat_in_slot

from ..networks.features import seats_of
from ..networks.modules import Critic
from ..system.device import Hardware
from ..system.structs import StructTensor, launch
from .episodes import margins
from .selfplay import Rollout

IGNORED = -100


class Targets(NamedTuple):
    """What a rollout's n decisions teach. All are float32, in units."""

    rewards: Tensor
    """[tables, players]."""
    values: Tensor
    """[n, players]: the reward that each seat could expect before the decision."""
    to_come: Tensor
    """[n, players], by slot: the return less the margin so far, which the critic should predict."""
    advantages: Tensor
    """[n, players], by slot, so that the mover's is first: the return less the value."""
    explained_variance: float
    own_to_come: Tensor | None = None
    """[n]: what the module's own "value" should predict, if it has one."""


def compute_targets(rollout: Rollout, critic: Critic, gae_lambda: float) -> Targets:
    episodes, states, packed = rollout.episodes, rollout.states, rollout.packed
    rewards, paid = episodes.rewards, episodes.paid_before(states, rollout.table)
    slots, so_far = seats_by_slot(states, packed), margins(states, packed) + paid
    if rollout.own_values is not None:
        so_far = so_far.gather(1, slots)
        return _own_targets(rollout.table, slots, so_far, rollout.own_values, rewards, gae_lambda)
    values = state_values(critic, states, packed, rollout.in_match, episodes.hardware) + paid
    returns = lambda_returns(rollout.table, values, rewards, gae_lambda)
    outcome = rewards[rollout.table]
    return Targets(
        rewards,
        values,
        (returns - so_far).gather(1, slots),
        (returns - values).gather(1, slots),
        1 - mean_square(outcome - values) / (mean_square(outcome - so_far) + 1e-8),
    )


def _own_targets(
    table: Tensor, slots: Tensor, so_far: Tensor, own: Tensor, rewards: Tensor, gae_lambda: float
) -> Targets:
    """`values` and `advantages` are the mover's. The critic learns the outcome, for search."""
    to_come, values = rewards[table].gather(1, slots) - so_far, so_far[:, 0] + own
    returns = own_returns(table, slots[:, 0], values, rewards, gae_lambda)
    explained = 1 - mean_square(to_come[:, 0] - own) / (mean_square(to_come[:, 0]) + 1e-8)
    advantages = (returns - values)[:, None]
    return Targets(rewards, values[:, None], to_come, advantages, explained, returns - so_far[:, 0])


def mean_square(values: Tensor) -> float:
    return float(values.square().sum()) / max(values.numel(), 1)


def seats_by_slot(states: StructTensor, packed: np.ndarray) -> Tensor:
    """Which seat each of the critic's outputs speaks of: int64 [n, players]."""
    players = seats_of(packed)
    places = states.words.new_tensor([seat_in_slot(slot, players) for slot in range(players)])
    return (states.field("turn")[:, None] + places) % players


@torch.no_grad()
def state_values(
    critic: Critic,
    states: StructTensor,
    packed: np.ndarray,
    scores_shown: Tensor,
    hardware: Hardware,
) -> Tensor:
    """Each seat's expected reward [n, players]: its margin so far, plus the critic's guess."""
    so_far = margins(states, packed)
    to_come = torch.empty_like(so_far)
    with hardware.autocast():
        for rows in hardware.batches(len(states)):
            to_come[rows] = critic(states[rows], packed, scores_shown[rows])
    return so_far.scatter_add_(1, seats_by_slot(states, packed), to_come)


def lambda_returns(table: Tensor, values: Tensor, rewards: Tensor, gae_lambda: float) -> Tensor:
    """Undiscounted λ-returns [n, players] of decisions in the order made.

    `table` [n] is each decision's deal, `values` [n, players] the estimates before it, and
    `rewards` [deals, players] what each deal paid at its end. A decision's advantage is its own
    seat's return less that seat's value.
    """
    returns, (deal, order) = torch.empty_like(values), table.sort(stable=True)
    bounds = torch.searchsorted(deal, torch.arange(len(rewards) + 1, device=table.device))
    launch(_sweep_backwards, rewards, bounds, order, values, float(gae_lambda), returns)
    return returns


def own_returns(
    table: Tensor, seat: Tensor, values: Tensor, rewards: Tensor, gae_lambda: float
) -> Tensor:
    """The same [n] from the movers' own `values` [n]: each seat's decisions make a chain."""
    chain = table * rewards.shape[1] + seat
    return lambda_returns(chain, values.view(-1, 1), rewards.reshape(-1, 1), gae_lambda).view(-1)


def belief_labels(states: StructTensor, packed: np.ndarray) -> Tensor:
    """Who holds each card, int64 [n, 52]: 0 is the mover's left. IGNORED if it is not hidden."""
    turn, players = states.field("turn")[:, None], seats_of(packed)
    others = (turn + torch.arange(1, players, device=states.device)) % players
    hidden = states.array("hands").gather(1, others) & ~states.array("passed").gather(1, turn)
    hidden *= states.field("public", "phase")[:, None] == PLAYING
    held, holder = (hidden[:, :, None] >> torch.arange(52, device=states.device) & 1).max(dim=1)
    return torch.where(held == 1, holder, IGNORED)


@kernel
def _sweep_backwards(
    first: int,
    stop: int,
    rewards: np.ndarray,
    bounds: np.ndarray,
    order: np.ndarray,
    values: np.ndarray,
    gae_lambda: float,
    returns: np.ndarray,
) -> None:
    for deal in range(first, stop):
        for seat in range(values.shape[1]):
            ahead = rewards[deal, seat]
            for place in range(bounds[deal + 1] - 1, bounds[deal] - 1, -1):
                returns[order[place], seat] = ahead
                ahead = gae_lambda * ahead + (1 - gae_lambda) * values[order[place], seat]
