"""Values and advantages. Every seat's value is tracked through every seat's moves."""

import numpy as np
import torch
from torch import nn

from hearts_env.engine.jit import kernel
from hearts_env.engine.play import seat_after
from hearts_env.engine.scoring import margin
from hearts_env.engine.state import OVER

from .critic_features import critic_features
from .encoding import point_unit, seat_in_slot
from .hardware import Hardware

POINTS_PER_UNIT = 8
"""Values count in this many points of a 26-point deal, which keeps them near 1."""
ROWS_AT_ONCE = 2048


def margins(states: np.ndarray, packed: np.ndarray) -> np.ndarray:
    """Each seat's margin [n, players] in units: as scored, or from the points taken so far."""
    out = np.empty((len(states), int(packed["players"][0])), np.float32)
    _write_margins(states, packed, out)
    return out


def seats_by_slot(states: np.ndarray, packed: np.ndarray) -> np.ndarray:
    """Which seat each of the critic's outputs speaks of: int64 [n, players]."""
    out = np.empty((len(states), int(packed["players"][0])), np.int64)
    _write_seats(states, out)
    return out


@torch.inference_mode()
def state_values(
    critic: nn.Module,
    states: np.ndarray,
    packed: np.ndarray,
    scores_shown: np.ndarray,
    hardware: Hardware,
) -> np.ndarray:
    """Each seat's expected reward [n, players]: its margin so far, plus the critic's guess."""
    to_come = np.empty((len(states), int(packed["players"][0])), np.float32)
    with hardware.autocast():
        for first in range(0, len(states), ROWS_AT_ONCE):
            rows = slice(first, first + ROWS_AT_ONCE)
            inputs = torch.from_numpy(critic_features(states[rows], packed, scores_shown[rows]))
            to_come[rows] = critic(inputs.to(hardware.device)).cpu().numpy()
    by_seat = np.empty_like(to_come)
    np.put_along_axis(by_seat, seats_by_slot(states, packed), to_come, axis=1)
    return margins(states, packed) + by_seat


def lambda_returns(
    table: np.ndarray, values: np.ndarray, rewards: np.ndarray, gae_lambda: float
) -> np.ndarray:
    """Undiscounted λ-returns [n, players] of decisions in the order made.

    `table` [n] is each decision's deal, `values` [n, players] the estimates before it, and
    `rewards` [deals, players] what each deal paid at its end. A decision's advantage is its own
    seat's return less that seat's value.
    """
    returns = np.empty_like(values)
    _sweep_backwards(table, values, rewards.astype(np.float32), gae_lambda, returns)
    return returns


@kernel
def _sweep_backwards(
    table: np.ndarray, values: np.ndarray, ahead: np.ndarray, gae_lambda: float, returns: np.ndarray
) -> None:
    for row in range(len(table) - 1, -1, -1):
        for seat in range(values.shape[1]):
            later = returns[row, seat] = ahead[table[row], seat]
            ahead[table[row], seat] = gae_lambda * later + (1 - gae_lambda) * values[row, seat]


@kernel
def _write_margins(states: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
    rules = packed[0]
    for row in range(len(states)):
        state = states[row]
        points = state.public.points if state.public.phase < OVER else state.last_points
        for seat in range(rules.players):
            out[row, seat] = margin(points, rules, seat) * point_unit(rules) / POINTS_PER_UNIT


@kernel
def _write_seats(states: np.ndarray, out: np.ndarray) -> None:
    players = out.shape[1]
    for row in range(len(states)):
        for slot in range(players):
            out[row, slot] = seat_after(states[row].turn, seat_in_slot(slot, players), players)
