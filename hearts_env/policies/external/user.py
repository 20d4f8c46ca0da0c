"""A user's own object or function as a policy."""

from typing import Any

import numpy as np

from hearts_env.actions import action_array, action_id
from hearts_env.arena.memory import State
from hearts_env.errors import HeartsError, located, shown
from hearts_env.finished_deals import finished_views
from hearts_env.observations import DTYPES, VECTOR, observations_from
from hearts_env.policies.base import Policy, actions_and_state, check_legal
from hearts_env.rules import Rules


class UserPolicy(Policy):
    """Wraps anything with `act(observations, masks)`, or a function of one observation.

    It is given observations and nothing else, and its answers are checked.
    """

    def __init__(self, player: Any, name: str, rules: Rules, seed: int | None = None) -> None:
        if not callable(player) and not hasattr(player, "act"):
            raise HeartsError(
                f"{shown(name)} is not a policy: it must be a function of one observation, or have "
                "act(observations, masks)."
            )
        super().__init__(rules, seed)
        self.player, self.name = player, name
        form = getattr(player, "observation", None)  # It may be a user's own, for something else.
        self._form = form if isinstance(form, str) and form in DTYPES else VECTOR
        self.prefers_batches = hasattr(player, "act")

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        with located(f"Policy {shown(self.name)}"):
            actions = self._ask(*observations_from(views, self.rules, self._form))
        return check_legal(actions, views, f"Policy {shown(self.name)}")

    def _ask(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        if hasattr(self.player, "act"):
            return action_array(self.player.act(observations, masks), len(masks))
        answers = (
            self.player({"observation": observation, "action_mask": mask})
            for observation, mask in zip(observations, masks, strict=True)
        )
        return np.array([action_id(answer, masks.shape[1]) for answer in answers], np.int64)


class UserPolicyWithMemory(UserPolicy):
    """Wraps an object with `initial_state(n)`, `act(observations, masks, state)` and perhaps
    `end_deal(observations, state)`."""

    def __init__(self, player: Any, name: str, rules: Rules, seed: int | None = None) -> None:
        if not hasattr(player, "act"):
            raise HeartsError(
                f"{shown(name)} has initial_state, so it needs act(observations, masks, state)."
            )
        super().__init__(player, name, rules, seed)
        self.initial_state = player.initial_state

    def choose(self, views: np.ndarray, noise: np.ndarray, state: State | None = None) -> Any:
        with located(f"Policy {shown(self.name)}"):
            seen = observations_from(views, self.rules, self._form)
            actions, state = actions_and_state(self.player.act(*seen, self.required(state)))
            actions = action_array(actions, len(views))
        return check_legal(actions, views, f"Policy {shown(self.name)}"), state

    def see_deal(self, views: np.ndarray, state: State) -> State:
        if not hasattr(self.player, "end_deal"):
            return state
        return self.player.end_deal(observations_from(views, self.rules, self._form)[0], state)

    def end_deal(self, observations: Any, state: State) -> State:
        return self.see_deal(finished_views(observations, self.rules), state)
