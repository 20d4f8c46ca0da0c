"""Values and advantages. Every seat's value is tracked through every seat's moves."""

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env.engine.jit import kernel
from hearts_env.engine.scoring import margin
from hearts_env.engine.state import OVER
from hearts_env.nn.features.v1_shared import point_unit, seat_in_slot
from hearts_env.nn.layers import POINTS_PER_UNIT

from .features import seats_of
from .hardware import Hardware
from .rows import Records, for_rows


def margins(states: Records, packed: np.ndarray) -> Tensor:
    """Each seat's margin [n, players] in units: as scored, or from the points taken so far."""
    out = torch.empty(len(states), seats_of(packed), dtype=torch.float32, device=states.device)
    for_rows(_write_margins, states, packed, out)
    return out


def seats_by_slot(states: Records, packed: np.ndarray) -> Tensor:
    """Which seat each of the critic's outputs speaks of: int64 [n, players]."""
    players = seats_of(packed)
    places = states.words.new_tensor([seat_in_slot(slot, players) for slot in range(players)])
    return (states.field("turn")[:, None] + places) % players


@torch.no_grad()
def state_values(
    critic: nn.Module, states: Records, packed: np.ndarray, scores_shown: Tensor, hardware: Hardware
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
    for_rows(_sweep_backwards, rewards, bounds, order, values, float(gae_lambda), returns)
    return returns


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


@kernel
def _write_margins(
    first: int, stop: int, states: np.ndarray, packed: np.ndarray, out: np.ndarray
) -> None:
    rules = packed[0]
    for row in range(first, stop):
        state = states[row]
        points = state.public.points if state.public.phase < OVER else state.last_points
        for seat in range(rules.players):
            out[row, seat] = margin(points, rules, seat) * point_unit(rules) / POINTS_PER_UNIT
