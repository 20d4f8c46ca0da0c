"""One update: play fresh deals, work out what each decision teaches, take one pass over them."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .algorithms.losses import belief_loss, belief_minibatches, critic_examples, critic_loss
from .algorithms.minibatches import Examples, Minibatch
from .config import Config
from .networks.model import Networks, run_policy
from .rollout.selfplay import Rollout
from .rollout.targets import Targets, compute_targets
from .source import EpisodeSource
from .system.distributed import ProcessGroup
from .system.hooks import Hook
from .system.metrics import Metrics
from .system.optimizers import Optimizers

WARM_UP_UPDATES = 4


class Played(NamedTuple):
    """An update's deals under one set of rules."""

    rollout: Rollout
    targets: Targets | None
    """None if the critic is frozen."""
    examples: Examples | None
    """None while the policy waits for the critic."""


class Learner:
    def __init__(self, config: Config, networks: Networks, group: ProcessGroup) -> None:
        self.settings, self.seed, self.group = config.training, config.seed, group
        self.hardware = hardware = config.hardware
        self.networks = networks.to(hardware.device)
        self.source = EpisodeSource(config, networks, hardware, group)
        self.algorithm = config.chosen_algorithm.build(networks, hardware)
        self.optimizers = Optimizers(
            networks,
            group,
            hardware.dtype,
            config.training.weight_decay,
            config.training.max_gradient_norm,
        )
        self.auxiliary_loss = config.hooks.loss and Hook(config.hooks.loss, "loss", "batch")

    def update(self, number: int, progress: float) -> dict[str, float]:
        """Update `number` (from 1), `progress` of the way through the budget. Returns its metrics.

        All its chance comes from the seed, the number and the rank, so there is none to save.
        """
        settings, networks, played = self.settings, self.networks, []
        random = np.random.default_rng([self.seed, number, self.group.rank])
        torch.manual_seed(random.integers(2**63))
        left = (1 - progress) / max(1 - settings.decay_from, 1e-9)
        learning_rate = settings.learning_rate * min(1, number / WARM_UP_UPDATES, left)
        self._metrics = metrics = Metrics()

        networks.eval()
        for episodes in self.source.draw(random):
            rollout, targets, examples = self.algorithm.collect(episodes), None, None
            metrics.lap("play")
            if settings.critic_share:
                targets = compute_targets(
                    episodes, rollout, networks.critic, settings.gae_lambda, self.hardware
                )
                metrics.add({"explained_variance": targets.explained_variance})
            if progress >= settings.critic_first:
                examples = self.algorithm.examples(episodes, rollout, targets)
            played.append(Played(rollout, targets, examples))
            metrics.add({"moon_rate": episodes.moon_rate()})
            metrics.lap("value")

        networks.train()
        drawn = [(each.rollout, self._minibatches(*each)) for each in played]
        for name, steps in drawn[0][1].items():
            for step in range(len(steps)):
                # A step learns from every set of rules, so that none has it to itself.
                parts = [(rollout, minibatches[name][step]) for rollout, minibatches in drawn]
                losses = [self._loss(name, *part, progress) for part in parts if len(part[1].rows)]
                self.optimizers.minimise(
                    name, [loss / len(parts) for loss in losses], learning_rate
                )
        self.group.follow_leader(list(networks.parameters()))
        self.source.remember(number, episodes)
        metrics.lap("learn")

        decisions = sum(len(each.rollout) for each in played)
        return metrics.means() | {"learning_rate": learning_rate, "decisions": decisions}

    def _minibatches(
        self, rollout: Rollout, targets: Targets | None, examples: Examples | None
    ) -> dict[str, list[Examples]]:
        """For each network that learns, one for each of its steps."""
        settings, steps, drawn = self.settings, self.settings.minibatches, {}
        if targets:
            share = settings.critic_share if examples else 1
            drawn["critic"] = critic_examples(targets).minibatches(share, steps)
        for_belief = belief_minibatches(rollout, steps)
        if targets:
            drawn["belief"] = for_belief
        if examples:
            drawn["policy"] = examples.minibatches(settings.policy_share, steps)
        return drawn

    def _loss(self, name: str, rollout: Rollout, examples: Examples, progress: float) -> Tensor:
        if name == "policy":
            return self._policy_loss(rollout, examples, progress)
        function: Any = critic_loss if name == "critic" else belief_loss
        loss = function(self.networks.get_submodule(name), rollout, examples, self.hardware)
        self._metrics.add({f"{name}_loss": loss})
        return loss

    def _policy_loss(self, rollout: Rollout, examples: Examples, progress: float) -> Tensor:
        policy, features = self.networks.policy, rollout.features(examples.rows)
        with self.hardware.policy_autocast():
            logits, outputs = run_policy(policy, features)
        batch = Minibatch(
            rollout,
            examples.rows,
            examples.weight,
            examples.labels,
            features,
            policy,
            logits,
            outputs,
            progress,
        )
        loss, watched = self.algorithm.loss(batch)
        if self.auxiliary_loss:
            watched["extra_loss"] = self.auxiliary_loss(batch).to(loss)
            loss = loss + watched["extra_loss"]
        self._metrics.add(watched | {"entropy": batch.entropy})
        return loss
