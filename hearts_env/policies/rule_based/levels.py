"""`level:1` to `level:10`: each plays in one of two neighbouring styles, drawn afresh at each turn.

So a weak level's mistakes are those of a weak player, and not chance ones among good moves.
"""

from typing import Any

import numpy as np

from hearts_env.arena.players import PLAYER, move_in_view, new_player
from hearts_env.engine.bits import CardSet, highest, lowest, prefer, suit_cards, suit_of
from hearts_env.engine.chance import fraction
from hearts_env.engine.jit import kernel
from hearts_env.engine.ranks import beneath
from hearts_env.engine.state import PASSING, PLAYING, PackedRules, View, record_dtype
from hearts_env.policies.base import Policy
from hearts_env.policies.compiled import CompiledPolicy
from hearts_env.policies.rule_based.baselines import Baseline
from hearts_env.rules import Rules

GREEDY, TIMID, HEURISTIC, CHAMPION = range(4)
SKILLS = (0.53, 0.655, 0.775, 0.88, 0.98, 1.3, 1.64, 2.0, 2.6, 3.0)
"""By level: a style, and how often it plays in the next instead. They are set for even steps."""

_BLEND = record_dtype(weaker=PLAYER, stronger=PLAYER, share=np.float64)
_TWO_OF_EACH_SUIT = sum(1 << 13 * suit for suit in range(4))


@kernel
def _by_rank(cards: CardSet, high: bool) -> int:
    for step in range(13):
        found = cards & _TWO_OF_EACH_SUIT << (12 - step if high else step)
        if found:
            return highest(found) if high else lowest(found)
    return lowest(cards)  # An action that is not a card.


@kernel
def _greedy(blend: Any, view: View, rules: PackedRules, noise: int) -> int:
    """It plays as in most other card games: it keeps high cards, and wins tricks with them."""
    public = view.public
    if public.phase != PLAYING or not public.trick_size:
        return _by_rank(view.legal, public.phase == PLAYING)
    return _by_rank(view.legal, view.legal & suit_cards(suit_of(public.best_card)) != 0)


@kernel
def _timid(blend: Any, view: View, rules: PackedRules, noise: int) -> int:
    """It spends its low cards first, counts none, and is left with high ones at the end."""
    public, legal = view.public, view.legal
    if public.phase != PLAYING or not public.trick_size:
        return _by_rank(legal, public.phase == PASSING)
    if legal & suit_cards(suit_of(public.best_card)):
        dropped = legal & rules.queens & beneath(public.best_card)
        return lowest(prefer(dropped, prefer(legal & ~rules.queens, legal)))
    return _by_rank(prefer(legal & rules.queens, prefer(legal & rules.penalty_cards, legal)), True)


@kernel
def _blended(blend: Any, view: View, rules: PackedRules, noise: int) -> int:
    if fraction(noise) < blend.share:
        return move_in_view(blend.stronger, view, rules, noise)
    return move_in_view(blend.weaker, view, rules, noise)


class Level(CompiledPolicy):
    """`champion` is needed only by a skill above HEURISTIC."""

    def __init__(
        self, skill: float, rules: Rules, seed: int | None = None, champion: Policy | None = None
    ) -> None:
        super().__init__(rules, seed)
        self._style, self._share = int(skill), skill % 1
        self._policies = {HEURISTIC: Baseline("heuristic", rules), CHAMPION: champion}
        self._blend = np.zeros(1, _BLEND)
        self.checkpoint_identity = champion.checkpoint_identity if champion else None

    def preferences(self, views: np.ndarray) -> np.ndarray:
        moves = (self.choose(views, np.full(len(views), noise)) for noise in (0, 2**63 - 1))
        stronger, weaker = (np.eye(self.rules.action_count)[each] for each in moves)
        return self._share * stronger + (1 - self._share) * weaker

    def _new_player(self) -> np.ndarray:
        blend = self._blend  # Never a new one: two threads may both be first, and keep its address.
        blend["weaker"], blend["share"] = self._player_of(self._style), self._share
        blend["stronger"] = self._player_of(self._style + (self._share > 0))
        return new_player(blend, _blended)

    def _player_of(self, style: int) -> np.ndarray:
        if policy := self._policies.get(style):
            return policy.compiled_player
        return new_player(self._blend, _greedy if style == GREEDY else _timid)
