"""The one description of the built-in networks, for torch to learn and `forward` to play."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from hearts_env.nn.features import names
from hearts_env.rules import MAX_SEATS

BUILT_IN_MODULE = "cards"
MAX_WIDTH, MAX_DEPTH = 8192, 16

POINTS_PER_UNIT = 8
"""A critic counts in this many points of a 26-point deal, which keeps its values near 1."""
POINTS_PER_LOGIT = 0.08
"""What a gap of 1 between two moves' logits stands for, in points of a 26-point deal."""


class InputSizes(NamedTuple):
    table: int
    card: int
    belief: int
    critic: int
    suit_critic_table: int
    suit_critic_suit: int


@functools.cache
def input_sizes(players: int, any_rules: bool = False) -> InputSizes:
    if any_rules:
        rules, card, suit = map(len, (names.RULES, names.CARD_BY_RULES, names.SUIT_BY_RULES))
        added = InputSizes(rules, card, rules, rules, rules, suit)
        return InputSizes(*map(sum, zip(input_sizes(MAX_SEATS), added, strict=True)))
    rows = (names.belief, names.critic, names.suit_critic_table, names.suit_critic_suit)
    sizes = (len(row(players)) for row in rows)
    return InputSizes(len(names.table(players)), len(names.CARD), *sizes)


class Linear(NamedTuple):
    inputs: int
    outputs: int
    bias: bool = True


Layers = dict[str, Linear]
"""In the order applied, each under the name that its `.weight` and `.bias` are stored by."""


@dataclasses.dataclass(frozen=True)
class Architecture:
    """The hidden widths, as a config's `[network]` gives them."""

    players: int
    table: Sequence[int] = (256,)
    card: Sequence[int] = (64, 32)
    critic: Sequence[int] = (256, 96)
    critic_suit: int = 0
    belief: Sequence[int] = (128,)
    any_rules: bool = False
    """Whether it is told the rules, and has room for any number of seats."""

    @property
    def seats(self) -> int:
        return MAX_SEATS if self.any_rules else self.players

    @property
    def sizes(self) -> InputSizes:
        return input_sizes(self.players, self.any_rules)

    def belief_names(self) -> list[str]:
        return names.belief(self.seats) + names.RULES * self.any_rules

    def policy_layers(self) -> Layers:
        """The table's stack gives a shift and a gain (FiLM) to the first layer of each card's."""
        sizes = self.sizes
        return {
            **_relu_stack("table", sizes.table, self.table),
            "steering": Linear(self.table[-1], 2 * self.card[0]),
            "card": Linear(sizes.card, self.card[0]),
            **_relu_stack("mixed", self.card[0], self.card[1:]),
            "score": Linear(self.card[-1], 1),
        }

    def critic_layers(self) -> Layers:
        """A plain stack; or one ReGLU for every suit, and then residual ReGLU blocks."""
        sizes = self.sizes
        if not self.critic_suit:
            values = Linear(self.critic[-1], self.seats)
            return _relu_stack("hidden", sizes.critic, self.critic) | {"values": values}
        width, *blocks = self.critic
        layers = {
            "table": Linear(sizes.suit_critic_table, width),
            "suit": Linear(sizes.suit_critic_suit, 2 * self.critic_suit),
            "suits": Linear(4 * self.critic_suit, width, bias=False),
        }
        for block, inner in enumerate(blocks):
            layers[f"blocks.{block}.0"] = Linear(width, 2 * inner)
            layers[f"blocks.{block}.1"] = Linear(inner, width)
        return layers | {"values": Linear(width, self.seats)}

    def belief_layers(self) -> Layers:
        hidden = _relu_stack("hidden", self.sizes.belief, self.belief)
        return hidden | {"holders": Linear(self.belief[-1], (self.seats - 1) * 52)}


def _relu_stack(name: str, inputs: int, widths: Sequence[int]) -> Layers:
    """Numbered as in a torch Sequential, where a ReLU follows each layer."""
    pairs = itertools.pairwise([inputs, *widths])
    return {f"{name}.{2 * depth}": Linear(*pair) for depth, pair in enumerate(pairs)}
