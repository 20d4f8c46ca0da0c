"""One update: play fresh deals, work out what each decision teaches, take one pass over them."""

import collections
import contextlib
import math
import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from hearts_env.engine.state import NONE, pack
from hearts_env.nn.network import under_prefix

from .checkpoint import Tensors, with_prefix
from .config import Config
from .counterfactual import Counterfactual
from .device import Hardware
from .distributed import ProcessGroup
from .equity import deal_results
from .features import belief_features, movers_views
from .hooks import Hooks
from .league import League
from .losses import Examples, Loss, Minibatch, belief_labels, belief_loss, critic_loss
from .minibatches import Weighted, draw_share
from .model import Networks, policy_logits
from .optimizers import Optimizers
from .ppo import PPO
from .selfplay import Rollout, new_episodes
from .structs import StructTensor
from .targets import Targets, compute_targets

WARM_UP_UPDATES = 4
BELIEF_SHARE = 0.06
"""The share of decisions that the belief network trains on."""
MINIBATCHES_PER_BELIEF_STEP = 10
LEAST_ERROR = 0.05
"""So that the states which the critic gets right are drawn too."""
MOST_RESULTS = 512

Metrics = dict[str, float]


class Learner:
    def __init__(
        self, config: Config, networks: Networks, hardware: Hardware, group: ProcessGroup
    ) -> None:
        self.settings, self.seed, self.hooks = config.ppo, config.seed, Hooks(config.hooks)
        self.hardware, self.group = hardware, group
        self.networks = networks.to(hardware.device)
        rules = config.game_rules
        self.rules = rules if config.objective == "win" else rules.replace(deals=1)
        self.packed = pack(self.rules)
        self.algorithm = (
            PPO(config.ppo, networks, hardware)
            if config.chosen_algorithm == "ppo"
            else Counterfactual(config.lookahead, networks, hardware)
        )
        self.league = League(config.opponents, self.rules, self.seed, networks.policy, hardware)
        self.optimizers = Optimizers(
            networks, group, config.ppo.weight_decay, config.ppo.max_gradient_norm, hardware.dtype
        )
        self.recent_results = np.zeros((0, rules.players), np.int64)
        """The points of the last update's deals, from which whole matches are simulated."""

    def update(self, number: int, progress: float) -> Metrics:
        """Update `number` (from 1), `progress` of the way through the budget.

        All its chance comes from the seed, the number and the rank, so there is none to save.
        """
        settings, networks, group = self.settings, self.networks, self.group
        random = np.random.default_rng([self.seed, number, group.rank])
        torch.manual_seed(random.integers(2**63))
        left = (1 - progress) / max(1 - settings.decay_from, 1e-9)
        learning_rate = settings.learning_rate * min(1, number / WARM_UP_UPDATES, left)
        tables = len(range(group.rank, settings.deals_per_update, group.size))
        seconds: Metrics = {}

        networks.eval()
        with _timed("play", seconds):
            seating = self.league.draw(tables, random)
            episodes = new_episodes(seating, self.packed, self.recent_results)
            episodes.reshape = self.hooks.reward
            rollout = self.algorithm.collect(episodes)
        with _timed("value", seconds):
            targets = compute_targets(
                rollout, episodes.rewards(), networks.critic, settings.gae_lambda, self.hardware
            )
            waiting = progress < settings.critic_first
            examples = None if waiting else self.algorithm.examples(episodes, rollout, targets)
        networks.train()
        with _timed("learn", seconds):
            metrics = self._learn(rollout, targets, examples, progress, learning_rate)
            # Processors of different makes round differently, and would drift apart.
            group.follow_leader(list(networks.parameters()))

        self.league.remember(number)
        if self.rules.deals != 1:
            results = deal_results(episodes.states[:MOST_RESULTS], self.packed)
            self.recent_results = group.share(results)
        return {
            **metrics,
            "explained_variance": targets.explained_variance,
            "moon_rate": float((episodes.states.field("last_shooter") != NONE).float().mean()),
            "learning_rate": learning_rate,
            "decisions": len(rollout),
            **seconds,
        }

    def _learn(
        self,
        rollout: Rollout,
        targets: Targets,
        examples: Examples | None,
        progress: float,
        learning_rate: float,
    ) -> Metrics:
        """Without `examples` the policy waits, and the critic learns from every decision."""
        steps = self.settings.minibatches
        # States of one deal are much alike, so the critic loses little by seeing only some, and
        # least if those are the ones that it gets wrong.
        errors = targets.advantages.norm(dim=1) + LEAST_ERROR
        for_critic = draw_share(errors, self.settings.critic_share if examples else 1).split(steps)
        shuffled = torch.randperm(len(rollout), device=self.hardware.device)
        for_belief = shuffled[: round(len(rollout) * BELIEF_SHARE)]
        for_policy = self.algorithm.draw(examples, rollout).split(steps) if examples else []

        figures: dict[str, list[Tensor]] = collections.defaultdict(list)
        for step in range(steps):
            losses: dict[str, Tensor] = {}
            watched: dict[str, Tensor] = {}
            if examples:
                part = examples.take(for_policy[step])
                losses["policy"], watched = self._policy_loss(rollout, part, progress)
            miss = self._critic_loss(rollout, targets, for_critic[step])
            losses["critic"] = watched["critic_loss"] = miss
            self.optimizers.minimise(losses, learning_rate)
            for name, figure in watched.items():
                figures[name].append(figure.detach())
        for rows in for_belief.tensor_split(math.ceil(steps / MINIBATCHES_PER_BELIEF_STEP)):
            loss = self._belief_loss(rollout.states[rows])
            self.optimizers.minimise({"belief": loss}, learning_rate)
            figures["belief_loss"].append(loss.detach())
        return {name: float(torch.stack(each).mean()) for name, each in figures.items()}

    def _policy_loss(self, rollout: Rollout, examples: Examples, progress: float) -> Loss:
        batch = Minibatch(rollout.features(examples.rows), rollout.made.at(examples.rows), examples)
        with self.hardware.autocast():
            logits = policy_logits(self.networks.policy, batch.features)
        loss, watched = self.algorithm.loss(logits, batch, progress)
        extra = self.hooks.extra_loss(self.networks.policy, logits, batch, rollout, progress)
        return (loss, watched) if extra is None else (loss + extra, watched | {"extra_loss": extra})

    def _critic_loss(self, rollout: Rollout, targets: Targets, drawn: Weighted) -> Tensor:
        critic, (rows, weight) = self.networks.critic, drawn
        features = critic.featurize(rollout.states[rows], self.packed, rollout.in_match[rows])
        with self.hardware.autocast():
            values = critic(*features)
        return critic_loss(values, targets.to_come[rows], weight)

    def _belief_loss(self, states: StructTensor) -> Tensor:
        features = belief_features(movers_views(states, self.packed), self.packed)
        with self.hardware.autocast():
            logits = self.networks.belief(features)
        return belief_loss(logits, belief_labels(states, self.packed))

    def tensors(self) -> Tensors:
        """All that resuming needs besides the weights."""
        results = {"recent_results": torch.from_numpy(self.recent_results)}
        return results | self.optimizers.tensors() | with_prefix("league", self.league.tensors())

    def restore(self, saved: Tensors) -> None:
        self.recent_results = saved["recent_results"].numpy()
        self.optimizers.restore(saved)
        self.league.restore(under_prefix("league", saved))


@contextlib.contextmanager
def _timed(phase: str, seconds: Metrics) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds[f"time/{phase}"] = time.perf_counter() - started
