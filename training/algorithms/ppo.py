"""Masked PPO: each move made is pushed up or down by its advantage."""

import dataclasses

import torch
from torch import Tensor

from ..config import PPOConfig
from ..networks.model import Networks
from ..rollout.selfplay import Episodes, Rollout, collect
from ..rollout.targets import Targets, mean_square
from ..system.device import Hardware
from .losses import Examples, Loss, Minibatch, ppo_loss
from .minibatches import Weighted, draw_share


@dataclasses.dataclass
class PPO:
    settings: PPOConfig
    networks: Networks
    hardware: Hardware

    def collect(self, episodes: Episodes) -> Rollout:
        return collect(self.networks.policy, episodes, self.hardware)

    def examples(self, episodes: Episodes, rollout: Rollout, targets: Targets | None) -> Examples:
        """Every move made, with advantages that have a spread of 1."""
        assert targets
        advantages = targets.advantages[:, 0]
        advantages = advantages / (mean_square(advantages) ** 0.5 + 1e-8)
        rows = torch.arange(len(rollout), device=self.hardware.device)
        return Examples(rows, rollout.made.place, advantages, torch.ones_like(advantages))

    def draw(self, examples: Examples, rollout: Rollout) -> Weighted:
        """A sure choice or a small advantage has almost no gradient, so most are skipped."""
        priority = (examples.advantage.abs() + 0.1) * (1.02 - rollout.made.probability).sqrt()
        return draw_share(priority, self.settings.policy_share)

    def loss(self, logits: Tensor, batch: Minibatch, progress: float) -> Loss:
        first, final = self.settings.entropy, self.settings.final_entropy
        return ppo_loss(logits, batch, self.settings.clip, first + (final - first) * progress)
