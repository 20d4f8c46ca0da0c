"""The PettingZoo parallel environment, for libraries that cannot take turns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from hearts_env.envs.aec import HeartsEnv
from hearts_env.errors import HeartsError, IllegalActionError


class HeartsParallelEnv(ParallelEnv):
    """Every seat observes every step, and only the action of the seat to move counts.

    It takes the arguments of `HeartsEnv`. PettingZoo's `turn_based_aec_to_parallel` would add a
    string to the infos from the second step on, which libraries with fixed specs cannot take.
    """

    metadata = HeartsEnv.metadata

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        self.aec_env = turns = HeartsEnv(*arguments, **keywords)
        self.rules = turns.rules
        self.render_mode = turns.render_mode
        self.possible_agents = turns.possible_agents
        self.observation_spaces = turns.observation_spaces
        self.action_spaces = turns.action_spaces
        self.state_space = turns.state_space
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        self.aec_env.reset(seed, options)
        self.agents = self.possible_agents.copy()
        return self._observations(), self._infos()

    def step(self, actions: Mapping[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        turns = self.aec_env
        if not self.agents:
            raise HeartsError("No episode is in progress. Call reset() first.")
        mover = turns.agent_selection
        if not isinstance(actions, Mapping) or mover not in actions:
            raise IllegalActionError(
                f"Actions must be a dict with one for {mover}, who is to move."
            )
        turns.step(actions[mover])
        if turns.terminations[mover] or turns.truncations[mover]:
            self.agents = []
        outcomes = dict(turns.rewards), dict(turns.terminations), dict(turns.truncations)
        return self._observations(), *outcomes, self._infos()

    def state(self) -> np.ndarray:
        return self.aec_env.state()

    def render(self) -> str | np.ndarray | None:
        return self.aec_env.render()

    def close(self) -> None:
        self.aec_env.close()

    def _observations(self) -> dict[str, Any]:
        return {agent: self.aec_env.observe(agent) for agent in self.possible_agents}

    def _infos(self) -> dict[str, Any]:
        mover = self.aec_env.agent_selection if self.agents else None
        return {
            agent: info | {"to_move": agent == mover} for agent, info in self.aec_env.infos.items()
        }
