"""The spaces that every adapter declares."""

import numpy as np
from gymnasium import spaces

from hearts_env.engine.observation import observation_bounds
from hearts_env.rules import Rules


def flat_observation_space(rules: Rules) -> spaces.Box:
    return spaces.Box(*observation_bounds(rules.players), dtype=np.float32)


def observation_space(rules: Rules) -> spaces.Dict:
    mask = spaces.Box(0, 1, (rules.action_count,), np.int8)
    return spaces.Dict({"observation": flat_observation_space(rules), "action_mask": mask})


def action_space(rules: Rules) -> spaces.Discrete:
    return spaces.Discrete(rules.action_count)
