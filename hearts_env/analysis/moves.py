"""The moves to judge, as bit sets of actions: a card, or all that is left of a pass."""

import collections

import numpy as np

from hearts_env.cards import ACTION_NAMES, from_set, to_set
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import legal_actions
from hearts_env.engine.state import PASSING
from hearts_env.errors import HeartsError
from hearts_env.policies.base import Policy, distinct_actions

LIKELIEST_PASSES = 5
BEAM = 16
"""Half-made passes that are followed up, besides the likeliest one with each card."""


class Moves:
    """The moves of one VIEW [1]. Of those that come to the same, the highest stands for all."""

    probabilities: dict[int, float]
    """For each move to judge, how likely the policy is to make it."""

    def __init__(self, policy: Policy, view: np.ndarray) -> None:
        self._policy, self._view = policy, view
        legal, tops = from_set(view["legal"][0]), from_set(distinct_actions(view, policy.packed)[0])
        self.runs = [[a for a in legal if low < a <= top] for low, top in zip([-1, *tops], tops)]  # noqa: B905
        """The legal actions, in groups of equals."""
        self.is_pass = view["public"]["phase"].item() == PASSING
        self.preferences = policy.preferences(view)[0]
        self._known = {1 << run[-1]: float(self.preferences[run].sum()) for run in self.runs}
        self._picks = view["public"]["pass_count"].item() - view["passed"].item().bit_count()
        for _ in range(self._picks - 1 if self.is_pass else 0):
            self._known = self._picked_on(self._likeliest(BEAM))
        self.probabilities = self._likeliest(LIKELIEST_PASSES)

    def include(self, actions: list[int]) -> int:
        """Judge this move too. Returns the one that stands for it."""
        self._check(actions)
        move = self._highest_equal(to_set(actions))
        self.probabilities[move] = self._known.get(move, 0.0)
        return move

    def _check(self, actions: list[int]) -> None:
        if len(actions) != (due := self._picks if self.is_pass else 1):
            raise HeartsError(f"move: give {due}, not {len(actions)}: {_names(actions)}.")
        view, left = self._view.copy(), to_set(actions)
        # A card that may not be passed becomes legal once no other is left.
        while left and (legal := left & view["legal"].item()):
            left ^= legal
            if self.is_pass:
                _pick(view, self._policy.packed, np.array([legal], np.int64))
        if left:
            allowed = _names(from_set(self._view["legal"][0]))
            raise HeartsError(f"move: {_names(from_set(left))} is not legal. Legal: {allowed}.")

    def _highest_equal(self, move: int) -> int:
        for run in self.runs:
            taken = (move & to_set(run)).bit_count()
            move = move & ~to_set(run) | to_set(run[len(run) - taken :])
        return move

    def _likeliest(self, count: int) -> dict[int, float]:
        ranked = sorted(self._known, key=lambda move: -self._known[move])
        with_each = [next(move for move in ranked if move >> run[-1] & 1) for run in self.runs]
        likely = [move for move in ranked[:count] if self._known[move]]
        return {move: self._known[move] for move in likely + with_each}

    def _picked_on(self, partial: dict[int, float]) -> dict[int, float]:
        """Each half-made pass with one more card. The orders of picking the same cards add up."""
        views = self._view.repeat(len(partial))
        _pick(views, self._policy.packed, np.array(list(partial), np.int64))
        found: dict[int, float] = collections.defaultdict(float)
        rows = zip(partial.items(), views["legal"], self._policy.preferences(views), strict=True)
        for (picked, probability), legal, preferences in rows:
            # The least addition lets the policy finish even a pass that it would never begin.
            for card in (card for card in from_set(legal) if preferences[card]):
                longer = self._highest_equal(picked | 1 << card)
                found[longer] += max(probability, 1e-30) * float(preferences[card])
        return dict(found)


def _names(actions: list[int]) -> str:
    return " ".join(ACTION_NAMES[action] for action in actions)


@kernel
def _pick(views: np.ndarray, packed: np.ndarray, picks: np.ndarray) -> None:
    for row in range(len(views)):
        view = views[row]
        view.hand, view.passed = view.hand ^ picks[row], view.passed | picks[row]
        view.legal = legal_actions(view.public, packed[0], view.hand)
