"""One update: play fresh deals, work out what each decision teaches, take one pass over them."""

import collections
import contextlib
import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_env import Rules
from hearts_env.engine.state import NONE
from hearts_env.nn.network import under_prefix
from hearts_env.policies.searching.typical import typical_results

from .algorithms.counterfactual import Counterfactual
from .algorithms.distillation import Distillation
from .algorithms.losses import Examples, Loss, Minibatch, belief_labels, belief_loss, critic_loss
from .algorithms.minibatches import Weighted, draw_share
from .algorithms.ppo import PPO
from .config import Config
from .hooks import Hooks
from .networks.features import belief_features, movers_views, seats_of
from .networks.model import Networks, run_policy
from .rollout.equity import deal_results
from .rollout.league import League
from .rollout.selfplay import Episodes, Rollout, new_episodes
from .rollout.targets import Targets, compute_targets
from .system.checkpoint import Tensors, with_prefix
from .system.device import Hardware
from .system.distributed import ProcessGroup
from .system.optimizers import Optimizers
from .system.structs import StructTensor

WARM_UP_UPDATES = 4
BELIEF_SHARE = 0.06
"""The share of decisions that the belief network trains on."""
MINIBATCHES_PER_BELIEF_STEP = 10
LEAST_ERROR = 0.05
"""So that the states which the critic gets right are drawn too."""
MOST_RESULTS = 512

Metrics = dict[str, float]


class Batch(NamedTuple):
    """An update's deals under one set of rules, and what they teach."""

    episodes: Episodes
    rollout: Rollout
    targets: Targets | None
    """None if the critic stays as it is."""
    examples: Examples | None
    """None while the policy waits."""


class Learner:
    def __init__(
        self, config: Config, networks: Networks, hardware: Hardware, group: ProcessGroup
    ) -> None:
        self.settings, self.seed, self.hooks = config.ppo, config.seed, Hooks(config.hooks)
        self.hardware, self.group, self.reader = hardware, group, networks.reader
        self.networks = networks.to(hardware.device)
        self.rule_mix, self.matches = config.rule_mix, config.matches
        self.to_win = config.objective == "win"
        self.rules = self._as_played(config.game_rules)
        self.algorithm = _algorithm(config, networks, hardware)
        self.league = League(
            config.opponents, self.rules, self.seed, networks.policy, hardware, self.reader
        )
        self.optimizers = Optimizers(
            networks, group, config.ppo.weight_decay, config.ppo.max_gradient_norm, hardware.dtype
        )
        self.recent_results = np.zeros((0, self.rules.players), np.int64)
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
        sets = min(settings.rules_per_update, tables) if self.rule_mix.mixed else 1
        seconds: Metrics = collections.defaultdict(float)

        networks.eval()
        shares = (len(range(first, tables, sets)) for first in range(sets))
        batches = [self._play(share, random, progress, seconds) for share in shares]
        networks.train()
        with _timed("learn", seconds):
            metrics = self._learn(batches, progress, learning_rate)
            # Processors of different makes round differently, and would drift apart.
            group.follow_leader(list(networks.parameters()))

        self.league.remember(number)
        if self.rules.deals != 1 and not self.rule_mix.mixed:
            episodes = batches[0].episodes
            results = deal_results(episodes.states[:MOST_RESULTS], episodes.packed)
            self.recent_results = group.share(results)
        if explained := [batch.targets.explained_variance for batch in batches if batch.targets]:
            metrics["explained_variance"] = float(np.mean(explained))
        shooters = torch.cat([batch.episodes.states.field("last_shooter") for batch in batches])
        return {
            **metrics,
            "moon_rate": float((shooters != NONE).float().mean()),
            "learning_rate": learning_rate,
            "decisions": sum(len(batch.rollout) for batch in batches),
            **seconds,
        }

    def new_episodes(self, tables: int, random: np.random.Generator) -> Episodes:
        rules, results = self.rules, self.recent_results
        if self.rule_mix.mixed:
            self.league.change_rules(rules := self._as_played(self.rule_mix.draw(random)))
            results = typical_results(rules) if rules.deals != 1 else results[:0]
        seating = self.league.draw(tables, random)
        episodes = new_episodes(seating, rules, results, self.matches, self.reader)
        episodes.reshape, episodes.by_trick = self.hooks.reward, self.hooks.by_trick
        return episodes

    def _as_played(self, rules: Rules) -> Rules:
        return rules if self.to_win else rules.replace(deals=1)

    def _play(
        self, tables: int, random: np.random.Generator, progress: float, seconds: Metrics
    ) -> Batch:
        settings, critic, targets = self.settings, self.networks.critic, None
        with _timed("play", seconds):
            episodes = self.new_episodes(tables, random)
            rollout = self.algorithm.collect(episodes)
        with _timed("value", seconds):
            if settings.critic_share:
                rewards, paid = episodes.rewards(), episodes.paid_before(rollout)
                targets = compute_targets(
                    rollout, rewards, critic, settings.gae_lambda, self.hardware, paid
                )
            waiting = progress < settings.critic_first
            examples = None if waiting else self.algorithm.examples(episodes, rollout, targets)
        return Batch(episodes, rollout, targets, examples)

    def _learn(self, batches: list[Batch], progress: float, learning_rate: float) -> Metrics:
        """Every step learns from all the batches, so that no set of rules has it to itself."""
        figures: dict[str, list[Tensor]] = collections.defaultdict(list)
        for step in zip(*(self._losses(batch, progress) for batch in batches), strict=True):
            losses = {n: torch.stack([own[n] for own, _ in step]).mean() for n in step[0][0]}
            self.optimizers.minimise(losses, learning_rate)
            for name, figure in (pair for _, watched in step for pair in watched.items()):
                figures[name].append(figure.detach())
        return {name: float(torch.stack(each).mean()) for name, each in figures.items()}

    def _losses(self, batch: Batch, progress: float) -> Iterator[tuple[Tensors, Tensors]]:
        """Each step's losses by network, and figures to watch."""
        steps, (_, rollout, targets, examples) = self.settings.minibatches, batch
        if targets:
            # States of one deal are much alike, so the critic loses little by seeing only some, and
            # least if those are the ones that it gets wrong. It sees all while the policy waits.
            errors = targets.advantages.norm(dim=1) + LEAST_ERROR
            share = self.settings.critic_share if examples else 1
            for_critic = draw_share(errors, share).split(steps)
        shuffled = torch.randperm(len(rollout), device=self.hardware.device)
        for_policy = self.algorithm.draw(examples, rollout).split(steps) if examples else []

        for step in range(steps):
            losses: Tensors = {}
            watched: Tensors = {}
            if examples:
                part = examples.take(for_policy[step])
                losses["policy"], watched = self._policy_loss(rollout, targets, part, progress)
            if targets:
                miss = self._critic_loss(rollout, targets, for_critic[step])
                losses["critic"] = watched["critic_loss"] = miss
            yield losses, watched
        if targets:
            for_belief = shuffled[: round(len(rollout) * BELIEF_SHARE)]
            for rows in for_belief.tensor_split(math.ceil(steps / MINIBATCHES_PER_BELIEF_STEP)):
                loss = self._belief_loss(rollout.states[rows], rollout.packed)
                yield {"belief": loss}, {"belief_loss": loss}

    def _policy_loss(
        self, rollout: Rollout, targets: Targets | None, examples: Examples, progress: float
    ) -> Loss:
        if len(rollout) and not len(examples.rows):  # Few modules can take an empty batch.
            first = examples.rows.new_zeros(1)
            examples = Examples(first, first, first.float(), first.float())
        policy, rows = self.networks.policy, examples.rows
        batch = Minibatch(rollout, rollout.features(rows), rollout.made.at(rows), examples)
        with self.hardware.policy_autocast():
            logits, outputs = run_policy(policy, batch.features)
        loss, watched = self.algorithm.loss(logits, batch, progress)
        if targets and targets.own_to_come is not None:
            miss = examples.weight @ (outputs["value"].float() - targets.own_to_come[rows]).square()
            loss, watched["value_loss"] = loss + self.settings.value_weight * miss, miss
        if (extra := self.hooks.extra_loss(policy, logits, outputs, batch, progress)) is not None:
            loss, watched["extra_loss"] = loss + extra, extra
        return loss, watched

    def _critic_loss(self, rollout: Rollout, targets: Targets, drawn: Weighted) -> Tensor:
        critic, (rows, weight) = self.networks.critic, drawn
        features = critic.featurize(rollout.states[rows], rollout.packed, rollout.in_match[rows])
        with self.hardware.autocast():
            values = critic(*features)[:, : rollout.rules.players]
        return critic_loss(values, targets.to_come[rows], weight)

    def _belief_loss(self, states: StructTensor, packed: np.ndarray) -> Tensor:
        features = belief_features(movers_views(states, packed), packed, self.reader.any_rules)
        with self.hardware.autocast():
            logits = self.networks.belief(features)[:, : seats_of(packed) - 1]
        return belief_loss(logits, belief_labels(states, packed))

    def tensors(self) -> Tensors:
        """All that resuming needs besides the weights."""
        results = {"recent_results": torch.from_numpy(self.recent_results)}
        return results | self.optimizers.tensors() | with_prefix("league", self.league.tensors())

    def restore(self, saved: Tensors) -> None:
        self.recent_results = saved["recent_results"].numpy()
        self.optimizers.restore(saved)
        self.league.restore(under_prefix("league", saved))


def _algorithm(
    config: Config, networks: Networks, hardware: Hardware
) -> PPO | Counterfactual | Distillation:
    if config.chosen_algorithm == "distillation":
        return Distillation(config.distillation, config.ppo.policy_share, networks, hardware)
    if config.chosen_algorithm == "counterfactual":
        return Counterfactual(config.lookahead, networks, hardware)
    return PPO(config.ppo, networks, hardware)


@contextlib.contextmanager
def _timed(phase: str, seconds: Metrics) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds[f"time/{phase}"] += time.perf_counter() - started
