"""Gymnasium's `np_random` and `np_random_seed`, as the source of the deals."""

from typing import Any

import numpy as np
from gymnasium.utils import seeding

from hearts_env.envs.one_seat import OneSeatTables, Seeds, Sight
from hearts_env.errors import as_integer

_UNKNOWN_SEED = -1
"""Gymnasium's `np_random_seed` once a user has set `np_random`."""


def reset_tables(
    env: Any, tables: OneSeatTables, seed: Seeds, options: Any, rows: np.ndarray | None = None
) -> Sight:
    """Reset the tables of a single or vector `env`, and keep its generator in step with them."""
    source = seed
    if seed is None and env.np_random_seed == _UNKNOWN_SEED:
        source = int(env.np_random.integers(2**63, dtype=np.uint64))
    elif seed is None and not tables.states["episode"][0]:
        source = env.np_random_seed
    sight = tables.reset(source, options, rows)
    if seed is None:
        return sight
    if (number := as_integer(seed)) is not None:
        env._np_random, env._np_random_seed = seeding.np_random(number)
    else:  # One for each table, which Gymnasium's vectorisers report as a tuple.
        env._np_random_seed = seeds = tuple(map(as_integer, seed))  # type: ignore[arg-type]
        env._np_random = np.random.default_rng([own for own in seeds if own is not None] or None)
    return sight
