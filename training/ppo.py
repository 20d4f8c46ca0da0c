"""Teaching the policy by masked PPO: each move made is pushed up or down by its advantage."""

from collections.abc import Iterator

import torch
from torch import Tensor

from .learner import Learner, Lessons, PolicyLoss, draw_share, mean_square, minibatches
from .model import log_probabilities
from .rollout import Deals, Decisions


class PPO(Learner):
    def _policy_losses(
        self, deals: Deals, decisions: Decisions, lessons: Lessons, progress: float
    ) -> Iterator[PolicyLoss]:
        settings = self.config.ppo
        bonus = settings.entropy + (settings.final_entropy - settings.entropy) * progress
        advantages = lessons.surprise[:, 0]
        advantages = advantages / (mean_square(advantages) ** 0.5 + 1e-8)
        # A sure choice or a small advantage has almost no gradient, so most are skipped.
        worth = (advantages.abs() + 0.1) * (1.02 - decisions.probability).sqrt()
        drawn = draw_share(worth, settings.policy_share)
        for rows, weight in minibatches(*drawn, settings.minibatches):
            gain, watched = self._policy_terms(decisions, rows, advantages[rows], weight)
            watched["entropy_bonus"] = torch.tensor(bonus)
            yield -gain - bonus * watched["entropy"], watched

    def _policy_terms(
        self, decisions: Decisions, rows: Tensor, advantage: Tensor, weight: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """PPO's clipped objective, and the entropy with other figures to watch."""
        features, scores = self.scored(decisions.states[rows], decisions.for_win[rows])
        log_chances = log_probabilities(features, scores)
        chosen = log_chances.gather(0, features.starts + decisions.choice[rows])
        log_ratio = chosen - decisions.probability[rows].log()
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - self.config.ppo.clip, 1 + self.config.ppo.clip)
        return weight @ torch.minimum(ratio * advantage, clipped * advantage), {
            "kl": weight @ (ratio - 1 - log_ratio),
            "clip_fraction": weight @ (ratio != clipped).float(),
            "entropy": -weight[features.owner] @ (log_chances.exp() * log_chances),
        }
