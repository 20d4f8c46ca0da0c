"""`CardNetwork` as a policy for sb3-contrib's MaskablePPO."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from hearts_env.errors import HeartsError
from hearts_env.observations.layout import layout_of_size

from .card_network import CardNetwork, Shape


class _Extractor(nn.Module):
    """What SB3 takes for the last hidden layers are already the logits and the value."""

    def __init__(self, network: CardNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.network(rows)
        return outputs["logits"], outputs["value"][:, None]

    def forward_actor(self, rows: Tensor) -> Tensor:
        return self.network(rows)["logits"]

    def forward_critic(self, rows: Tensor) -> Tensor:
        return self.network.value(rows)[:, None]


class MaskableCardPolicy(MaskableActorCriticPolicy):
    """`MaskablePPO(MaskableCardPolicy, envs)`. `policy_kwargs` may hold CardNetwork's options."""

    observation = "cards"

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
        **options: int,
    ) -> None:
        # The width alone would not do: the vector is as wide as the cards of a very small deck.
        fits = isinstance(observation_space, spaces.Box) and (observation_space.low < 0).all()
        layout = layout_of_size(spaces.flatdim(observation_space)) if fits else None
        if layout is None or not isinstance(action_space, spaces.Discrete):
            raise HeartsError(
                "MaskableCardPolicy needs an environment with observation='cards' and flat=True."
            )
        self._shape, self._options = Shape(layout, int(action_space.n)), options
        optimizer: Any = {"optimizer_class": optimizer_class, "optimizer_kwargs": optimizer_kwargs}
        super().__init__(observation_space, action_space, lr_schedule, **optimizer)

    @property
    def network(self) -> CardNetwork:
        return self.get_submodule("mlp_extractor.network")  # type: ignore[return-value]

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self.network.act(observations, masks)

    def _build(self, lr_schedule: Schedule) -> None:
        self.add_module("mlp_extractor", _Extractor(CardNetwork(self._shape, **self._options)))
        for head in ("action_net", "value_net"):
            self.add_module(head, nn.Identity())
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        kept = "observation_space action_space lr_schedule optimizer_class optimizer_kwargs"
        usual = super()._get_constructor_parameters()
        return {name: usual[name] for name in kept.split()} | self._options
