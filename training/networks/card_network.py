"""A small actor and critic for `observation="cards"`, for any library to train."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env.errors import HeartsError, whole_number
from hearts_env.nn.features import names
from hearts_env.nn.layers import MAX_WIDTH, POINTS_PER_UNIT
from hearts_env.observations.card_rows import ACTION_ID, FILLED, FIRST_FEATURE
from hearts_env.observations.layout import CardLayout, card_layout
from hearts_env.rules import MAX_SCORE, RulesLike, resolve_rules

ILLEGAL = -1e9
"""The logit of an action with no slot. Minus infinity would make an entropy NaN."""


class Shape(NamedTuple):
    """All that the network needs of the rules, for a library that tells it only of spaces."""

    layout: CardLayout
    action_count: int


class CardNetwork(nn.Module):
    """One network scores every legal action, so what it learns of one card holds for all.

    The table's block gives that network's first layer a shift and a gain (FiLM). It is also a
    policy, which plays its best action, wherever hearts_env takes one.
    """

    observation = "cards"

    def __init__(
        self,
        rules: RulesLike | Shape = "standard",
        *,
        table_width: int = 128,
        card_width: int = 64,
        value_scale: int = POINTS_PER_UNIT,
    ) -> None:
        """`value_scale` is the usual size of a return, which the value's head is multiplied by."""
        super().__init__()
        if not isinstance(rules, Shape):
            rules = Shape(card_layout(rules), resolve_rules(rules).action_count)
        self.layout, self.action_count = rules
        wide = whole_number("table_width", table_width, 1, MAX_WIDTH)
        narrow = whole_number("card_width", card_width, 2, MAX_WIDTH)
        self.value_scale = whole_number("value_scale", value_scale, 1, MAX_SCORE)
        self.table = nn.Linear(len(self.layout.table_names), wide)
        self.steering = nn.Linear(wide, 2 * narrow)
        self.card = nn.Linear(len(names.CARD), narrow)
        self.score = _head(narrow, narrow // 2)
        self.critic = _head(wide, narrow)
        # Single deals never train these, and at zero they do no harm when it comes to play a match.
        nn.init.zeros_(self.table.weight[:, : len(names.MATCH)])
        nn.init.ones_(self.steering.bias[narrow:])

    def forward(self, rows: Tensor) -> dict[str, Tensor]:
        """For rows [n, N]: "logits" [n, A], with illegal actions masked, and "value" [n]."""
        table, slots = self._split(rows)
        hidden = self.table(table).relu_()
        owner, slot = slots[:, :, FILLED].nonzero(as_tuple=True)  # Most slots are empty.
        cards = slots[owner, slot]
        if not torch.compiler.is_compiling() and (cards[:, FILLED] != 1).any():
            raise HeartsError("These rows have been rescaled. CardNetwork needs them as they come.")
        shift, gain = self.steering(hidden).index_select(0, owner).chunk(2, dim=1)
        mixed = torch.addcmul(shift, self.card(cards[:, FIRST_FEATURE:]), gain).relu_()
        logits = rows.new_full((rows.shape[0], self.action_count), ILLEGAL, dtype=torch.float32)
        logits[owner, cards[:, ACTION_ID].long()] = self.score(mixed)[:, 0].float()
        return {"logits": logits, "value": self._judge(hidden)}

    def value(self, rows: Tensor) -> Tensor:
        """The "value" of `forward` alone, at half the cost."""
        return self._judge(self.table(self._split(rows)[0]).relu_())

    @torch.no_grad()
    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        rows = torch.tensor(observations, device=self.table.weight.device)
        return self(rows)["logits"].argmax(dim=1).cpu().numpy()

    def _judge(self, hidden: Tensor) -> Tensor:
        return self.critic(hidden)[:, 0].float() * self.value_scale

    def _split(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        if rows.shape[1:] != (self.layout.size,):
            raise HeartsError(
                f"This CardNetwork needs rows [n, {self.layout.size}], not {list(rows.shape)}. "
                "Give the environment observation='cards', and the network the environment's rules."
            )
        return self.layout.split(rows)


def _head(inputs: int, hidden: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, 1))
