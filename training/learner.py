"""One update: play fresh deals, work out what each decision teaches, take one pass over them.

The two methods, `ppo` and `lookahead`, differ only in the policy's loss.
"""

import abc
import collections
import contextlib
import dataclasses
import math
import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env import HeartsError
from hearts_env.engine.state import NONE, pack

from .advantages import lambda_returns, margins, seats_by_slot, state_values
from .belief import belief_features, belief_loss
from .checkpoint import Tensors, under_prefix, with_prefix
from .config import Config
from .features import Features, featurize, movers_views
from .hardware import Hardware
from .league import League
from .matches import Outlook, match_outlook, start_mid_match
from .model import Networks, candidate_scores
from .optimizer import Soap
from .rollout import Deals, Decisions, fresh_tables, play_deals
from .rows import Records
from .team import Team

WARM_UP_UPDATES = 4
MATCH_SHARE = 0.6
"""When playing to win, the other deals stay single, so the network still plays for the margin."""
BELIEF_SHARE = 0.06
"""The share of decisions that the belief network trains on."""
MINIBATCHES_PER_BELIEF_STEP = 10
LEAST_ERROR = 0.05
"""So that the states which the critic gets right are drawn too."""
MOST_RESULTS = 512

PolicyLoss = tuple[Tensor, dict[str, Tensor]]
"""The loss of one minibatch, and figures to watch."""


@dataclasses.dataclass
class Lessons:
    """What each decision should teach."""

    rewards: Tensor
    """float32 [deals, players]."""
    values: Tensor
    """float32 [n, players]: the reward that each seat could expect before the decision."""
    critic_target: Tensor
    """float32 [n, players], by slot."""
    surprise: Tensor
    """float32 [n, players], by slot: the returns less the values. The mover's is its advantage."""
    explained_variance: float


class Learner(abc.ABC):
    def __init__(self, config: Config, networks: Networks, hardware: Hardware, team: Team) -> None:
        self.config, self.hardware, self.team = config, hardware, team
        self.networks = networks.to(hardware.device)
        rules = config.game_rules
        self.rules = rules if config.objective == "win" else rules.replace(deals=1)
        self.packed = pack(self.rules)
        self.league = League(config, self.rules, networks.policy, hardware)
        dtype = torch.bfloat16 if hardware.bfloat16 else torch.float32
        self.optimizers = {
            name: Soap({k: p for k, p in part.named_parameters() if p.requires_grad}, dtype)
            for name, part in networks.named_children()
        }
        self.recent_results = np.zeros((0, rules.players), np.int64)
        """The points of the last update's deals, from which `matches` makes whole matches."""
        self._seconds: dict[str, float] = {}

    def update(self, number: int, progress: float) -> dict[str, float]:
        """Update `number` (from 1), `progress` of the way through the budget. Returns its metrics.

        All its chance comes from the seed, the number and the rank, so there is none to save.
        """
        settings = self.config.ppo
        random = np.random.default_rng([self.config.seed, number, self.team.rank])
        torch.manual_seed(random.integers(2**63))
        left = (1 - progress) / max(1 - settings.decay_from, 1e-9)
        learning_rate = settings.learning_rate * min(1, number / WARM_UP_UPDATES, left)

        with self._timed("play"):
            self.networks.eval()
            deals = self.new_deals(random)
            decisions = self.play(deals)
        with self._timed("value"):
            every = torch.arange(len(deals.states), device=self.hardware.device)
            lessons = self.lessons(decisions, self.rewards(deals, every, deals.states))
        policy_losses = None
        if progress >= settings.critic_first:
            policy_losses = self._policy_losses(deals, decisions, lessons, progress)
        with self._timed("learn"):
            self.networks.train()
            metrics = self._learn(decisions, lessons, policy_losses, learning_rate)
            # Processors of different makes round differently, and would drift apart.
            self.team.follow_leader(list(self.networks.parameters()))

        self.league.remember(self.networks.policy, number)
        if self.config.objective == "win":
            results = deals.states[:MOST_RESULTS].numpy()["last_points"][:, : self.rules.players]
            self.recent_results = self.team.share(results.copy())
        return {
            **metrics,
            "explained_variance": lessons.explained_variance,
            "moon_rate": float((deals.states.field("last_shooter") != NONE).float().mean()),
            "learning_rate": learning_rate,
            "decisions": len(decisions),
            **{f"time/{phase}": seconds for phase, seconds in self._seconds.items()},
        }

    def new_deals(self, random: np.random.Generator) -> Deals:
        tables = len(range(self.team.rank, self.config.ppo.deals_per_update, self.team.size))
        device = self.hardware.device
        states, match_share = fresh_tables(tables, self.packed, device), 0.0
        if len(self.recent_results):
            start_mid_match(states, self.packed, self.recent_results)
            match_share = MATCH_SHARE
        players, opponents = self.league.draw(tables, random)
        for_win = torch.rand(tables, device=device) < match_share
        outlook = self._outlook(states, for_win)
        return Deals(states, torch.from_numpy(players).to(device), opponents, for_win, outlook)

    def play(self, deals: Deals) -> Decisions:
        return play_deals(self.networks.policy, deals, self.packed, self.hardware)

    @abc.abstractmethod
    def _policy_losses(
        self, deals: Deals, decisions: Decisions, lessons: Lessons, progress: float
    ) -> Iterator[PolicyLoss]:
        """One for each minibatch, worked out only when its turn comes."""

    def rewards(self, deals: Deals, table: Tensor, ends: Records) -> Tensor:
        """What these ends of the deals `table` pay each seat: its margin, or its better chances."""
        chances = self._outlook(ends, deals.for_win[table]).chances
        return deals.outlook.rewards(table, chances, margins(ends, self.packed))

    def _outlook(self, states: Records, for_win: Tensor) -> Outlook:
        """A single deal has no chance at stake, so it pays its margin alone."""
        chances, stakes = for_win.new_zeros(2, len(states), self.rules.players, dtype=torch.float32)
        if len(rows := for_win.nonzero().squeeze(1)):
            found = match_outlook(states[rows], self.packed, self.recent_results)
            chances[rows], stakes[rows] = found
        return Outlook(chances, stakes)

    def lessons(self, decisions: Decisions, rewards: Tensor) -> Lessons:
        states, packed = decisions.states, self.packed
        values = state_values(
            self.networks.critic, states, packed, decisions.for_win, self.hardware
        )
        returns = lambda_returns(decisions.table, values, rewards, self.config.ppo.gae_lambda)
        slots = seats_by_slot(states, packed)
        so_far, outcome = margins(states, packed), rewards[decisions.table]
        return Lessons(
            rewards,
            values,
            (returns - so_far).gather(1, slots),
            (returns - values).gather(1, slots),
            1 - mean_square(outcome - values) / (mean_square(outcome - so_far) + 1e-8),
        )

    def _learn(
        self,
        decisions: Decisions,
        lessons: Lessons,
        policy_losses: Iterator[PolicyLoss] | None,
        learning_rate: float,
    ) -> dict[str, float]:
        settings, total = self.config.ppo, len(decisions)
        # States of one deal are much alike, so the critic loses little by seeing only some, and
        # least if those are the ones that it gets wrong.
        share = settings.critic_share if policy_losses else 1
        critic_draw = draw_share(lessons.surprise.norm(dim=1) + LEAST_ERROR, share)
        shuffled = torch.randperm(total, device=self.hardware.device)
        belief_rows = shuffled[: round(total * BELIEF_SHARE)]

        figures: dict[str, list[Tensor]] = collections.defaultdict(list)
        for rows, weights in minibatches(*critic_draw, settings.minibatches):
            losses: dict[str, Tensor] = {}
            watched: dict[str, Tensor] = {}
            if policy_losses:
                losses["policy"], watched = next(policy_losses)
            miss = self._critic_loss(decisions, lessons, rows, weights)
            losses["critic"] = watched["critic_loss"] = miss
            self._descend(losses, learning_rate)
            for name, figure in watched.items():
                figures[name].append(figure.detach())
        belief_steps = math.ceil(settings.minibatches / MINIBATCHES_PER_BELIEF_STEP)
        for rows in belief_rows.tensor_split(belief_steps):
            guess_loss = self._belief_loss(decisions.states[rows])
            self._descend({"belief": guess_loss}, learning_rate)
            figures["belief_loss"].append(guess_loss.detach())
        return {name: float(torch.stack(each).mean()) for name, each in figures.items()}

    def scored(self, states: Records, for_win: Tensor) -> tuple[Features, Tensor]:
        features = featurize(movers_views(states, self.packed), self.packed, for_win)
        with self.hardware.autocast():
            return features, candidate_scores(self.networks.policy, features)

    def _critic_loss(
        self, decisions: Decisions, lessons: Lessons, rows: Tensor, weights: Tensor
    ) -> Tensor:
        states, for_win = decisions.states[rows], decisions.for_win[rows]
        with self.hardware.autocast():
            errors = (
                self.networks.critic(states, self.packed, for_win) - lessons.critic_target[rows]
            )
        return weights @ errors.square().mean(dim=1)

    def _belief_loss(self, states: Records) -> Tensor:
        inputs = belief_features(movers_views(states, self.packed), self.packed)
        with self.hardware.autocast():
            logits = self.networks.belief(inputs)
        return belief_loss(logits, states, self.packed)

    def _descend(self, losses: dict[str, Tensor], learning_rate: float) -> None:
        """One step for each named network, on the gradient averaged over the ranks."""
        gradients = {}
        for name, loss in losses.items():
            parameters = self.optimizers[name].parameters
            found = torch.autograd.grad(loss, list(parameters.values()), materialize_grads=True)
            gradients[name] = dict(zip(parameters, found, strict=True))
        self.team.average([tensor for part in gradients.values() for tensor in part.values()])
        for name, part in gradients.items():
            norm = float(nn.utils.get_total_norm(part.values()))
            if not math.isfinite(norm + losses[name].item()):
                raise HeartsError(
                    f"The {name}'s loss or gradient is not finite. Try a lower ppo.learning_rate."
                )
            if (scale := self.config.ppo.max_gradient_norm / max(norm, 1e-12)) < 1:
                part = {key: gradient * scale for key, gradient in part.items()}
            self.optimizers[name].step(part, learning_rate, self.config.ppo.weight_decay)

    def tensors(self) -> Tensors:
        """All that resuming needs besides the weights."""
        saved = {"recent_results": torch.from_numpy(self.recent_results)}
        for name, optimizer in self.optimizers.items():
            saved |= with_prefix(name, optimizer.tensors())
        return saved | with_prefix("league", self.league.tensors())

    def restore(self, saved: Tensors) -> None:
        self.recent_results = saved["recent_results"].numpy()
        for name, optimizer in self.optimizers.items():
            optimizer.restore(under_prefix(name, saved))
        self.league.restore(under_prefix("league", saved))

    @contextlib.contextmanager
    def _timed(self, phase: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._seconds[phase] = time.perf_counter() - started


def draw_rows(worth: Tensor, wanted: float) -> tuple[Tensor, Tensor]:
    """Up to about `wanted` rows, shuffled, each with a chance by its worth, and their weights.

    A weight is the inverse of the chance, which keeps the gradient's mean as it was.
    """
    total = worth.sum()
    if not total.isfinite():  # No row would be drawn, and the run would go on learning nothing.
        raise HeartsError("A network's outputs are not finite. Try a lower ppo.learning_rate.")
    chance = (worth * (wanted / (total + 1e-8))).clamp(max=1)
    shuffled = torch.randperm(len(worth), device=worth.device)
    rows = shuffled[torch.rand_like(chance) < chance[shuffled]]
    return rows, 1 / chance[rows]


def draw_share(worth: Tensor, share: float) -> tuple[Tensor, Tensor]:
    """As `draw_rows`, but a share of 1 takes every row."""
    return draw_rows(worth, math.inf if share == 1 else share * len(worth))


def minibatches(rows: Tensor, weights: Tensor, parts: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Drawn rows in parts, each with weights that sum to 1."""
    for part, shares in zip(rows.tensor_split(parts), weights.tensor_split(parts), strict=True):
        yield part, shares / shares.sum()


def mean_square(values: Tensor) -> float:
    return float(values.square().sum()) / max(values.numel(), 1)
