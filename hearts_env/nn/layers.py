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


TABLE, ITEM, POOL, HEAD = STAGES = range(4)
"""A network's runs of layers: on the table's row, on each card's or suit's, on the suits' results
side by side, and on what those give together. Some networks leave some empty."""
LINEAR, RELU, REGLU = range(3)
"""Activations. ReGLU's products of two sums learn "this and that" far sooner than ReLUs do."""


class Layer(NamedTuple):
    stage: int
    inputs: int
    outputs: int
    """Before the activation: REGLU halves them."""
    activation: int = LINEAR
    bias: bool = True
    residual: bool = False
    """Whether the input of the layer before is added to the result."""
    float32: bool = False
    """Whether it never trains at a lower precision. For few outputs that is faster too."""


Layers = dict[str, Layer]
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
            **_relu_stack("table", TABLE, sizes.table, self.table),
            "steering": Layer(TABLE, self.table[-1], 2 * self.card[0]),
            "card": Layer(ITEM, sizes.card, self.card[0]),
            **_relu_stack("mixed", HEAD, self.card[0], self.card[1:]),
            "score": Layer(HEAD, self.card[-1], 1, float32=True),
        }

    def critic_layers(self) -> Layers:
        """A plain stack; or one ReGLU for every suit, and then residual ReGLU blocks."""
        sizes, (width, *blocks) = self.sizes, self.critic
        if not self.critic_suit:
            values = Layer(HEAD, self.critic[-1], self.seats, float32=True)
            return _relu_stack("hidden", TABLE, sizes.critic, self.critic) | {"values": values}
        layers = {
            "table": Layer(TABLE, sizes.suit_critic_table, width),
            "suit": Layer(ITEM, sizes.suit_critic_suit, 2 * self.critic_suit, REGLU),
            "suits": Layer(POOL, 4 * self.critic_suit, width, bias=False),
        }
        for block, inner in enumerate(blocks):
            layers[f"blocks.{block}.0"] = Layer(HEAD, width, 2 * inner, REGLU)
            layers[f"blocks.{block}.1"] = Layer(HEAD, inner, width, residual=True)
        return layers | {"values": Layer(HEAD, width, self.seats, float32=True)}

    def belief_layers(self) -> Layers:
        hidden = _relu_stack("hidden", TABLE, self.sizes.belief, self.belief)
        return hidden | {"holders": Layer(TABLE, self.belief[-1], (self.seats - 1) * 52)}


def _relu_stack(name: str, stage: int, inputs: int, widths: Sequence[int]) -> Layers:
    """Numbered as in a torch Sequential, where a ReLU follows each layer."""
    pairs = itertools.pairwise([inputs, *widths])
    return {f"{name}.{2 * depth}": Layer(stage, *pair, RELU) for depth, pair in enumerate(pairs)}
