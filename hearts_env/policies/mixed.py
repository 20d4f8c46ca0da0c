"""Exact probabilities: a policy made from them, and those of any policy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hearts_env.errors import HeartsError, flag, whole_number
from hearts_env.observations import observations_from
from hearts_env.policies.base import Policy, action_masks
from hearts_env.rules import Rules, RulesLike, resolve_rules

MAX_TRIES = 10_000
_ROUNDING = 1e-4
"""What float32 may lose of a probability."""


class MixedPolicy(Policy):
    """Draws from `probabilities(observations [n, N], masks [n, A])`, which gives float [n, A]."""

    prefers_batches = True

    def __init__(
        self,
        probabilities: Callable[[np.ndarray, np.ndarray], Any],
        rules: RulesLike = "standard",
        seed: int | None = None,
        **overrides: Any,
    ) -> None:
        super().__init__(resolve_rules(rules, **overrides), seed)
        self._probabilities = probabilities

    def preferences(self, views: np.ndarray) -> np.ndarray:
        given = self._probabilities(*observations_from(views, self.rules))
        return _checked(given, views, self.rules)

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        totals = self.preferences(views).cumsum(axis=1)
        drawn = (noise[:, None] >> 11) * 2.0**-52 * totals[:, -1:]
        return (totals > drawn).argmax(axis=1).astype(np.int64)


def probabilities_of(
    policy: Policy, *, greedy: bool = False, tries: int | None = None
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from VIEW [n] to the policy's probabilities [n, A], which never guesses unasked.

    They are its `preferences`. With `greedy` they are its moves, which for a network are its best.
    With `tries` they are how often it makes each move in that many.
    """
    if tries is not None:
        count = whole_number("tries", tries, 1, MAX_TRIES)
        return lambda views: _frequencies(policy, views, count)
    from_moves = flag("greedy", greedy) or type(policy).preferences is Policy.preferences

    def ask(views: np.ndarray) -> np.ndarray:
        if from_moves:
            return _frequencies(policy, views, 1)
        return _checked(policy.preferences(views), views, policy.rules)

    def exactly(views: np.ndarray) -> np.ndarray:
        # Each row gets its own noise, so a policy that only draws answers a copy differently.
        first, second = np.split(ask(views.take(np.arange(2 * len(views)) % len(views))), 2)
        if np.abs(first - second).max() > _ROUNDING:
            raise HeartsError(
                "That policy chooses at random without giving its probabilities, so they cannot be "
                "known exactly. Give them, as MixedPolicy(function), or estimate them with tries=N."
            )
        return first

    return ask if isinstance(policy, MixedPolicy) and not from_moves else exactly


def _frequencies(policy: Policy, views: np.ndarray, tries: int) -> np.ndarray:
    counts = np.zeros((len(views), policy.rules.action_count))
    for _ in range(tries):
        actions = policy.choose_legal(views, policy.next_noise(len(views)))
        counts[np.arange(len(views)), actions] += 1
    return counts / tries


def _checked(given: Any, views: np.ndarray, rules: Rules) -> np.ndarray:
    """Probabilities from code that is not ours, with their rounding errors taken out."""
    masks = action_masks(views, rules)
    try:
        probs = np.asarray(given, np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise HeartsError(f"Probabilities must be an array of numbers: {error}") from None
    if probs.shape != masks.shape:
        raise HeartsError(f"Probabilities must have shape {masks.shape}, not {probs.shape}.")
    legal = probs * masks
    sums = np.array([probs.sum(axis=1), legal.sum(axis=1)])
    if not ((probs >= 0).all() and (np.abs(sums - 1) <= _ROUNDING).all()):
        raise HeartsError(
            "Each row of probabilities must sum to 1, with none negative and none on an illegal "
            "action. Does the policy use the action mask?"
        )
    return legal / sums[1, :, None]
