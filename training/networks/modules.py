"""The networks of `hearts_env.nn.layers` in torch, with the names that are stored."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env.nn.features.v1_shared import MATCH_FEATURES
from hearts_env.nn.layers import HEAD, ITEM, POOL, REGLU, RELU, TABLE, Architecture, Layers

from ..system.structs import StructTensor
from .features import belief_features, critic_features, seats_of, suit_features


class _IntegerReLU(torch.autograd.Function):
    """For bfloat16, whose bits keep their sign as an int16. On a CPU that is far faster."""

    @staticmethod
    def forward(context: Any, hidden: Tensor) -> Tensor:
        hidden.view(torch.int16).clamp_min_(0)
        context.mark_dirty(hidden)
        context.save_for_backward(hidden)
        return hidden

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        passed = context.saved_tensors[0].view(torch.int16).clamp_max(1)
        return passed.mul_(gradient.view(torch.int16)).view(gradient.dtype)


def _relu_(hidden: Tensor) -> Tensor:
    return (
        _IntegerReLU.apply(hidden)
        if hidden.dtype == torch.bfloat16 and hidden.is_cpu
        else hidden.relu_()
    )


class Staged(nn.Module):
    def __init__(self, architecture: Architecture, layers: Layers) -> None:
        super().__init__()
        self.architecture, self.layers = architecture, layers
        for name, layer in layers.items():
            owner: nn.Module = self
            *path, leaf = name.split(".")
            for part in path:
                owner.add_module(part, owner := getattr(owner, part, nn.Module()))
            owner.add_module(leaf, nn.Linear(layer.inputs, layer.outputs, layer.bias))

    @property
    def first_weight(self) -> Tensor:
        return next(self.parameters())

    def run(self, stage: int, hidden: Tensor) -> Tensor:
        given = hidden
        for name, layer in self.layers.items():
            if layer.stage != stage:
                continue
            skipped, given, linear = given, hidden, self.get_submodule(name)
            if layer.float32:
                with torch.autocast(hidden.device.type, enabled=False):
                    hidden = linear(hidden.float())
            else:
                hidden = linear(hidden)
            if layer.activation == RELU:
                hidden = _relu_(hidden)
            elif layer.activation == REGLU:
                gate, value = hidden.chunk(2, dim=-1)
                hidden = gate.relu() * value
            if layer.residual:
                hidden = skipped + hidden
        return hidden


class CardPolicy(Staged):
    """One small network scores every candidate; a larger one reads the table and gives it FiLM."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture, architecture.policy_layers())
        # So that a network trained on single deals starts match play as good as it was.
        nn.init.zeros_(self.first_weight[:, :MATCH_FEATURES])
        nn.init.ones_(self.get_parameter("steering.bias")[architecture.card[0] :])

    def forward(self, table: Tensor, cards: Tensor, owner: Tensor) -> Tensor:
        """A logit [m] for each candidate. The arguments are those of `Features`."""
        shift, gain = self.run(TABLE, table).index_select(0, owner).chunk(2, dim=1)
        return self.run(HEAD, _relu_(torch.addcmul(shift, self.run(ITEM, cards), gain))).squeeze(1)


class Critic(Staged):
    """A privileged critic: from every hand, what the rest of the deal brings each seat."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture, architecture.critic_layers())
        nn.init.zeros_(self.first_weight[:, :MATCH_FEATURES])

    def forward(self, states: StructTensor, packed: np.ndarray, scores_shown: Tensor) -> Tensor:
        """float32 [n, players] in units, in the order of `seat_in_slot`."""
        position = states, packed, scores_shown, self.architecture.any_rules
        if self.architecture.critic_suit:
            table, suits = suit_features(*position)
            hidden = self.run(TABLE, table) + self.run(POOL, self.run(ITEM, suits).flatten(1))
        else:
            hidden = self.run(TABLE, critic_features(*position))
        return self.run(HEAD, hidden)[:, : seats_of(packed)]


class Belief(Staged):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture, architecture.belief_layers())

    def forward(self, views: StructTensor, packed: np.ndarray) -> Tensor:
        """Logits [n, players - 1, 52] for which other seat holds each card."""
        logits = self.run(TABLE, belief_features(views, packed, self.architecture.any_rules))
        return logits.float().unflatten(1, (-1, 52))[:, : seats_of(packed) - 1]
