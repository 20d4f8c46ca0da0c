"""Every way that one small deal can go, as arrays with a level for each action taken.

The last seat deals. A policy cannot tell one seat from another, so other dealers would only repeat
this tree. The orders of picking one pass lead to one node, and the last trick plays itself.
"""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from hearts_env.cards import to_set
from hearts_env.engine.batch import MOVER, view_tables
from hearts_env.engine.deal import open_deal
from hearts_env.engine.encoding.tokens import TOKEN_COUNT
from hearts_env.engine.jit import kernel
from hearts_env.engine.state import NONE, PASSING, PLAYING, RUNNING, STATE, VIEW, pack
from hearts_env.engine.step import forced_action, step
from hearts_env.errors import HeartsError
from hearts_env.observations import TOKENS, decision_views, observations_from
from hearts_env.policies.base import action_masks
from hearts_env.rules import MAX_PASS, Rules

MAX_LINES = 20_000_000
"""The most lines of play, as `lines_of_play` counts them."""
_LINES_AT_ONCE = 50_000


@dataclasses.dataclass
class Level:
    """The nodes after so many actions, their information sets, and their moves."""

    tokens: np.ndarray
    """int16 [sets, width]: each set's view, without the padding."""
    masks: np.ndarray
    """bool [sets, A]."""
    seats: np.ndarray
    """[sets]: who is to move."""
    parents: np.ndarray
    """[moves]: the node that each move is made at."""
    choices: np.ndarray
    """[moves]: the move's place among the true entries of `masks`."""
    children: np.ndarray
    """[moves]: a node of the next level, or NONE where the deal ends."""
    margins: np.ndarray
    """float [moves that end the deal, players]."""

    def views(self, sets: np.ndarray, rules: Rules) -> np.ndarray:
        tokens = np.zeros((len(sets), TOKEN_COUNT), np.int32)
        tokens[:, : self.tokens.shape[1]] = self.tokens[sets]
        return decision_views(tokens, self.masks[sets], rules, pack(rules))


def lines_of_play(rules: Rules) -> int:
    """Deals x passes x orders of playing each hand: the tree's size if every card were legal."""
    deals = math.factorial(len(rules.deck)) // math.factorial(rules.hand_size) ** rules.players
    return deals * sum(_lines_of_a_deal(rules, offset) for offset in rules.pass_cycle)


def _lines_of_a_deal(rules: Rules, offset: int) -> int:
    sizes = range(1, MAX_PASS + 1) if isinstance(rules.pass_count, str) else [rules.pass_count]
    passes = sum(math.comb(rules.hand_size, size) ** rules.players for size in sizes)
    return (passes if offset else 1) * math.factorial(rules.hand_size) ** rules.players


def check_solvable(rules: Rules) -> None:
    if (lines := lines_of_play(rules)) > MAX_LINES:
        raise HeartsError(
            f"{rules!r} is too large to solve exactly: it has {lines:.1e} lines of play, and the "
            f"limit is {MAX_LINES:,}. Try rules='mini'."
        )
    if rules.deals != 1:
        raise HeartsError("Only a single deal can be solved exactly, not a match: set deals=1.")
    if rules.misdeal and any(rules.pass_cycle):
        raise HeartsError(
            "misdeal: passes could force new deals without end, so these rules cannot be solved "
            "exactly. Set misdeal=False, or pass_cycle=[0]."
        )


def game_tree(rules: Rules) -> tuple[np.ndarray, list[Level]]:
    """The chance of each node of the first level (float [nodes]), and the levels."""
    check_solvable(rules)
    hands = np.array(list(_deals(rules.deck, rules.hand_size)), np.int64)
    chances: list[float] = []
    growing: list[_GrowingLevel] = []
    for deal_index, offset in enumerate(rules.pass_cycle):
        at_once, dealt = max(1, _LINES_AT_ONCE // _lines_of_a_deal(rules, offset)), 0
        for first in range(0, len(hands), at_once):
            states, depth = _opened(hands[first : first + at_once], deal_index, rules), 0
            dealt += len(states)
            while len(states):
                if depth == len(growing):
                    growing.append(_GrowingLevel(rules))
                states, depth = growing[depth].expand(states), depth + 1
        chances += [1 / (dealt * len(rules.pass_cycle))] * dealt
    return np.array(chances), [level.finished() for level in growing]


def _deals(cards: Sequence[int], hand_size: int) -> Iterator[tuple[int, ...]]:
    if not cards:
        yield ()
    for hand in itertools.combinations(cards, hand_size):
        for others in _deals([card for card in cards if card not in hand], hand_size):
            yield to_set(hand), *others


def _opened(hands: np.ndarray, deal_index: int, rules: Rules) -> np.ndarray:
    """A table for each of `hands` [n, players] that is no misdeal."""
    states, stands = np.zeros(len(hands), STATE), np.empty(len(hands), np.bool_)
    states["hands"][:, : rules.players] = hands
    states["public"]["dealer"], states["public"]["deal_index"] = rules.players - 1, deal_index
    _open_deals(states, pack(rules), stands)
    return states.compress(stands)


@kernel
def _open_deals(states: np.ndarray, packed: np.ndarray, stands: np.ndarray) -> None:
    for row in range(len(states)):
        stands[row] = open_deal(states[row], packed[0])


@kernel
def _step_all(
    states: np.ndarray, packed: np.ndarray, actions: np.ndarray, margins: np.ndarray
) -> None:
    rules = packed[0]
    for row in range(len(states)):
        state, action = states[row], actions[row]
        while action != NONE:
            step(state, rules, action, margins[row])
            # Skipping any other forced move would put one information set on several levels.
            last_trick = state.public.tricks_played == rules.hand_size - 1
            action = forced_action(state) if last_trick and state.public.phase == PLAYING else NONE


class _GrowingLevel:
    """A level that gets its nodes a few deals at a time, as all their tables would not fit."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.sets: dict[bytes, int] = {}
        self.new_sets: list[tuple[np.ndarray, ...]] = []
        self.moves: list[tuple[np.ndarray, ...]] = []
        self.nodes = self.choices = self.children = 0
        self.first_choices = np.empty(0, np.int32)

    def expand(self, states: np.ndarray) -> np.ndarray:
        """Add these nodes, and return the next level's."""
        rules, views = self.rules, np.empty(len(states), VIEW)
        view_tables(states, pack(rules), MOVER, views)
        masks = action_masks(views, rules)
        parents, actions = masks.nonzero()
        ranks = np.arange(len(parents)) - np.searchsorted(parents, parents)
        choices = self._first_choices(views, masks, states["turn"])[parents] + ranks

        after, margins = states.take(parents), np.zeros((len(parents), rules.players))
        _step_all(after, pack(rules), np.ascontiguousarray(actions), margins)
        goes_on, children = after["ending"] == RUNNING, np.full(len(parents), NONE)
        after = after.compress(goes_on)
        numbers = np.arange(len(after))
        if (states["public"]["phase"] == PASSING).any():
            numbers, firsts = _numbered(after, {})
            after = after.take(firsts)
        children[goes_on] = self.children + numbers
        links = (self.nodes + parents, choices, children)
        self.moves.append((*(link.astype(np.int32) for link in links), margins[~goes_on]))
        self.nodes, self.children = self.nodes + len(states), self.children + len(after)
        return after

    def _first_choices(self, views: np.ndarray, masks: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """Where the choices of each view's information set start."""
        tokens = observations_from(views, self.rules, TOKENS)[0]
        width = 4 + 2 * self.rules.players + len(self.rules.deck)
        tokens = np.ascontiguousarray(tokens[:, :width], np.int16)
        sets, new = _numbered(tokens, self.sets)
        self.new_sets.append((tokens[new], masks[new], seats[new]))
        counts = masks[new].sum(axis=1)
        self.first_choices = np.append(self.first_choices, self.choices + counts.cumsum() - counts)
        self.choices += counts.sum()
        return self.first_choices[sets]

    def finished(self) -> Level:
        columns = (*zip(*self.new_sets, strict=True), *zip(*self.moves, strict=True))
        return Level(*map(np.concatenate, columns))


def _numbered(rows: np.ndarray, known: dict[bytes, int]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's number in `known`, which grows, and the first row with each new number."""
    old, keys = len(known), np.frombuffer(rows, f"V{rows.strides[0] or 1}").tolist()
    numbers = np.array([known.setdefault(key, len(known)) for key in keys], np.int64)
    found, firsts = np.unique(numbers, return_index=True)
    return numbers, firsts[found >= old]
