"""The whole table as a vector, hidden cards included, for centralised critics."""

import numpy as np

from hearts_env.engine.batch import new_scratch
from hearts_env.engine.encoding.vector import encode, observation_bounds, observation_size
from hearts_env.engine.jit import kernel
from hearts_env.engine.view import fill_view


def full_state_bounds(players: int) -> tuple[np.ndarray, np.ndarray]:
    low, high = observation_bounds(players)
    flags = players * (52 + 52 + 1)
    return np.pad(low, (0, flags)), np.pad(high, (0, flags), constant_values=1)


def full_states(states: np.ndarray, packed: np.ndarray) -> np.ndarray:
    """Per table: seat 0's observation, each seat's hand, each seat's pass, and who is to move."""
    players, tables = int(packed["players"][0]), len(states)
    observations = np.empty((tables, observation_size(players)), np.float32)
    _observe_from_seat_0(states, packed, new_scratch(), observations)
    sets = np.hstack([states["hands"][:, :players], states["passed"][:, :players]])
    cards = (sets[:, :, None] >> np.arange(52) & 1).reshape(tables, -1)
    turn = states["turn"][:, None] == np.arange(players)
    return np.hstack([observations, cards, turn], dtype=np.float32)


@kernel
def _observe_from_seat_0(
    states: np.ndarray, packed: np.ndarray, scratch: np.ndarray, observations: np.ndarray
) -> None:
    for table in range(len(states)):
        fill_view(states[table], packed[0], 0, scratch[0])
        encode(scratch[0], packed[0], observations[table])
