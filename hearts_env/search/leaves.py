"""Ways to value the tables at which rollouts stop: seat 0's margin in the deal, in points."""

import numpy as np

from hearts_env.engine.batch import new_scratch
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import seat_after
from hearts_env.engine.scoring import margin
from hearts_env.nn.features.v1_shared import point_unit, seat_in_slot
from hearts_env.nn.forward import judge
from hearts_env.nn.layers import POINTS_PER_UNIT
from hearts_env.nn.matrix import local_array
from hearts_env.nn.network import Network


def seat_margins(
    states: np.ndarray, packed: np.ndarray, critic: Network | None = None
) -> np.ndarray:
    """float [n, players]: as scored, or the points so far and what `critic` expects of the rest."""
    margins = np.empty((len(states), packed["players"].item()))
    _write_margins(states, packed, margins)
    if critic is not None:
        _add_judgements(critic.packed, states, packed, new_scratch(), margins)
    return margins


def final_margins(states: np.ndarray, packed: np.ndarray) -> np.ndarray:
    return seat_margins(states, packed)[:, 0]


def judged_margins(critic: Network, states: np.ndarray, packed: np.ndarray) -> np.ndarray:
    return seat_margins(states, packed, critic)[:, 0]


@kernel
def _write_margins(states: np.ndarray, packed: np.ndarray, margins: np.ndarray) -> None:
    for row in range(len(states)):
        state = states[row]
        points = state.public.points if state.legal else state.last_points
        for seat in range(margins.shape[1]):
            margins[row, seat] = margin(points, packed[0], seat)


@kernel
def _add_judgements(
    critics: np.ndarray,
    states: np.ndarray,
    packed: np.ndarray,
    scratch: np.ndarray,
    margins: np.ndarray,
) -> None:
    rules, by_slot = packed[0], local_array(critics[0].room, np.float32)
    for row in range(len(states)):
        state = states[row]
        if state.legal:
            judge(critics[0], state, rules, scratch[0], by_slot)
            for slot in range(rules.players):
                seat = seat_after(state.turn, seat_in_slot(slot, rules.players), rules.players)
                margins[row, seat] += by_slot[slot] * POINTS_PER_UNIT / point_unit(rules)
