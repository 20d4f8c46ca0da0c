"""What a policy is: views in, actions out."""

import abc
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from hearts_env.cards import ACTION_NAMES, set_names
from hearts_env.engine.batch import decode_decisions, encode_views
from hearts_env.engine.chance import derive_range, key_from_seed
from hearts_env.engine.observation import observation_size
from hearts_env.engine.state import NONE, VIEW, pack
from hearts_env.errors import HeartsError, IllegalActionError, whole_number
from hearts_env.rules import Rules

POLICY_NOISE = 1
"""The `purpose` of policies' keys, which keeps a bot's seed 0 unrelated to the dealer's seed 0."""


class Policy(abc.ABC):
    """A player under fixed rules. Subclasses write `choose`; users call the policy or `act`."""

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self.rules = rules
        self.packed = pack(rules)
        self._key = key_from_seed(seed, POLICY_NOISE)
        self._decisions = 0

    @abc.abstractmethod
    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """A legal action (int64 [n]) for each VIEW [n] of a seat to move.

        All chance comes from `noise` (int64 [n], 63 random bits each), so that a caller who fixes
        it gets the same games however it batches or threads them.
        """

    def preferences(self, views: np.ndarray) -> np.ndarray:
        """How likely each action is to be chosen: float [n, A]. By default, from repeated tries."""
        tries = 16
        actions = self.choose(np.repeat(views, tries), self.next_noise(len(views) * tries))
        return np.eye(self.rules.action_count)[actions].reshape(len(views), tries, -1).mean(axis=1)

    def __call__(self, observation: Mapping[str, np.ndarray]) -> int:
        """The action for one observation of the AEC or Gymnasium environment."""
        return int(self.act(*arrays_of(observation))[0])

    def act(self, observations: Any, masks: Any) -> np.ndarray:
        """The actions (int64 [n]) for observations [n, N] and action masks [n, A]."""
        views = self.views_from(observations, masks)
        return self.choose(views, self.next_noise(len(views)))

    def views_from(self, observations: Any, masks: Any) -> np.ndarray:
        return decision_views(observations, masks, self.rules, self.packed)

    def next_noise(self, rows: int) -> np.ndarray:
        """The next numbers of the policy's own random stream."""
        noise = np.empty(rows, np.int64)
        derive_range(self._key, self._decisions, noise)
        self._decisions += rows
        return noise

    def close(self) -> None:  # noqa: B027
        """Release what the policy holds open, such as an outside program."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def arrays_of(observation: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """One observation of the AEC or Gymnasium environment as a batch of one, and its mask."""
    try:
        vector, mask = observation["observation"], observation["action_mask"]
        return np.asarray(vector)[None], np.asarray(mask)[None]
    except (KeyError, IndexError, TypeError, ValueError):
        raise HeartsError(
            "One observation is a dict of the arrays 'observation' and 'action_mask'. "
            "For a batch of arrays, call policy.act(observations, masks)."
        ) from None


def decision_views(observations: Any, masks: Any, rules: Rules, packed: np.ndarray) -> np.ndarray:
    """The views (VIEW [n]) behind observations [n, N] and masks [n, A] of seats to move."""
    try:
        observations = np.ascontiguousarray(observations, np.float32)
        masks = np.ascontiguousarray(masks, np.int8)
    except (TypeError, ValueError, OverflowError) as error:
        raise HeartsError(f"Observations and masks must be arrays of numbers: {error}") from None
    rows, size, actions = len(observations), observation_size(rules.players), rules.action_count
    if observations.shape != (rows, size) or masks.shape != (rows, actions):
        raise HeartsError(
            f"{rules!r} needs observations [n, {size}] and masks [n, {actions}], not "
            f"{list(observations.shape)} and {list(masks.shape)}. Give the environment's rules."
        )
    views = np.zeros(rows, VIEW)
    if (row := decode_decisions(observations, masks, packed, views)) != NONE:
        if not masks[row].any():
            raise HeartsError(f"Row {row} has no legal action: that seat is not to move.")
        raise HeartsError(
            f"Row {row} is not an observation and mask under {rules!r}. Give the environment's "
            "rules, and do not rescale observations."
        )
    return views


def action_masks(views: np.ndarray, rules: Rules) -> np.ndarray:
    """Which actions are legal in each view: bool [n, A]."""
    return views["legal"][:, None] >> np.arange(rules.action_count) & 1 == 1


def check_legal(actions: np.ndarray, views: np.ndarray, chooser: str) -> np.ndarray:
    """`actions` (int64 [n]) from code that is not ours, if each is legal in its view."""
    known = (actions >= 0) & (actions < len(ACTION_NAMES))
    legal = known & (views["legal"] >> np.where(known, actions, 0) & 1 == 1)
    if not legal.all():
        row = int(legal.argmin())
        chosen = ACTION_NAMES[actions[row]] if known[row] else "out of range"
        raise IllegalActionError(
            f"{chooser} chose the illegal action {actions[row]} ({chosen}). "
            f"Legal: {' '.join(set_names(views['legal'][row]))}. Does it use the action mask?"
        )
    return actions


def parse_budget(name: str, budget: int | str, limit: int) -> int:
    """The N of a name such as `search:N`, as typed or as a number."""
    digits = budget.strip().replace("_", "") if isinstance(budget, str) else ""
    number = int(digits) if digits.isdecimal() and len(digits) < 20 else budget
    return whole_number(f"The N of {name}", number, 1, limit)


def observations_from(views: np.ndarray, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    """The observations [n, N] and action masks [n, A] of views."""
    observations = np.empty((len(views), observation_size(rules.players)), np.float32)
    masks = np.empty((len(views), rules.action_count), np.int8)
    encode_views(views, pack(rules), observations, masks)
    return observations, masks
