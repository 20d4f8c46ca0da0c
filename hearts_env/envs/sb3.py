"""The native Stable-Baselines3 `VecEnv`, for sb3-contrib's MaskablePPO."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from hearts_env.envs.one_seat import OneSeatTables, Sight, rows_where
from hearts_env.errors import HeartsError
from hearts_env.rules import RulesLike


class HeartsVecEnv(VecEnv):
    """Takes the arguments of `HeartsGymEnv`, but is `flat` by default, as "MlpPolicy" needs."""

    def __init__(
        self,
        num_envs: int = 1,
        rules: RulesLike = "standard",
        *,
        flat: bool = True,
        seed: int | None = None,
        **settings: Any,
    ) -> None:
        self._tables = tables = OneSeatTables(num_envs, rules, flat=flat, **settings)
        self.rules = tables.rules
        self.render_mode = tables.renderer.mode
        self.num_envs = len(tables.states)
        super().__init__(self.num_envs, tables.observation_space, tables.action_space)
        self._actions: Any = None
        if seed is not None:
            self.seed(seed)

    def reset(self) -> Any:
        """The first table's seed, from `seed()`, fixes them all, as in the vector environment."""
        if any(options != self._options[0] for options in self._options):
            raise HeartsError("set_options: all tables must be given the same options.")
        sight = self._tables.reset(self._seeds[0], self._options[0])
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = _infos(sight, self._tables.extra_infos())
        return self._tables.in_space(*sight[:2])

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        tables = self._tables
        sight, rewards, terminated, truncated = tables.step(self._actions)
        dones = terminated | truncated
        rows = rows_where(dones)
        final = None
        if len(rows):
            extras = {name: values[rows] for name, values in tables.extra_infos().items()}
            final = tables.restart(rows, sight)
        infos = _infos(sight, tables.extra_infos())
        if final is not None:
            finals = rows.tolist(), _infos(final, extras), tables.each_in_space(final)
            for row, info, observation in zip(*finals, strict=True):
                info["terminal_observation"] = observation
                info["TimeLimit.truncated"] = truncated.item(row)
                self.reset_infos[row], infos[row] = infos[row], info
        observations = tables.in_space(sight.observation, sight.action_mask)
        return observations, rewards.astype(np.float32), dones, infos

    def action_masks(self) -> np.ndarray:
        """Which actions are legal now: bool [num_envs, A]."""
        return self._tables.action_masks()

    def set_opponents(self, opponents: Any) -> None:
        """Each table plays against these from its next episode on."""
        self._tables.set_opponents(opponents)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        rows = self._get_indices(indices)
        match method_name:
            case "action_masks":
                masks = self.action_masks()
                return list(masks if indices is None else masks[list(rows)])
            case "render":
                return [self._tables.render(row) for row in rows]
            case "set_opponents" if indices is None:
                self.set_opponents(*arguments, **keywords)
                return [None] * self.num_envs
        raise AttributeError(
            f"Cannot call {method_name!r} on these tables. Valid: action_masks, render, and "
            "set_opponents for all tables at once."
        )

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(
            f"Cannot set {attr_name!r}: the tables have no attributes of their own."
        )

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def close(self) -> None:
        self._tables.close()


def _infos(sight: Sight, extras: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    # The list comes first to end the loop, as the end of an array costs an exception.
    columns = sight.seat.tolist(), sight.forfeit.tolist(), sight.action_mask, sight.scores
    infos = [
        {"action_mask": mask, "scores": scores, "seat": seat, "forfeit": forfeit}
        for seat, forfeit, mask, scores in zip(*columns, strict=False)
    ]
    for name, rows in extras.items():
        for info, row in zip(infos, rows, strict=True):
            info[name] = row
    return infos
