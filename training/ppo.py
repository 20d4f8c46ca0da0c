"""One update of masked PPO: play fresh deals, work out the advantages, take one pass over them."""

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
from .critic_features import critic_features
from .features import featurize, movers_views
from .hardware import Hardware
from .league import League
from .matches import WIN_IN_UNITS, start_mid_match, win_chances
from .model import Networks, candidate_scores, log_probabilities
from .optimizer import Soap
from .rollout import Deals, Decisions, fresh_tables, play_deals
from .rows import Records
from .team import Team

WARM_UP_UPDATES = 4
MATCH_SHARE = 0.75
"""When playing to win, the other deals stay single, so the network still plays for the margin."""
BELIEF_SHARE = 0.06
"""The share of decisions that the belief network trains on."""
MINIBATCHES_PER_BELIEF_STEP = 10
MOST_RESULTS = 512


@dataclasses.dataclass
class Lessons:
    """What each decision should teach."""

    advantage: Tensor
    """float32 [n], scaled to a spread of 1."""
    critic_target: Tensor
    """float32 [n, players], by slot."""
    explained_variance: float


class PPO:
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
        entropy_bonus = settings.entropy + (settings.final_entropy - settings.entropy) * progress

        with self._timed("play"):
            self.networks.eval()
            deals = self.new_deals(random)
            starts = deals.states[deals.for_win.nonzero().squeeze(1)]
            decisions = play_deals(self.networks.policy, deals, self.packed, self.hardware)
        with self._timed("value"):
            lessons = self.lessons(decisions, self._rewards(deals, starts))
        with self._timed("learn"):
            self.networks.train()
            metrics = self._learn(decisions, lessons, learning_rate, entropy_bonus)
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
            "entropy_bonus": entropy_bonus,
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
        return Deals(states, torch.from_numpy(players).to(device), opponents, for_win)

    def _rewards(self, deals: Deals, match_starts: Records) -> Tensor:
        """What each deal paid each seat: its margin, or what it did to its chance of winning."""
        rewards = margins(deals.states, self.packed)
        if len(match_starts):
            match_ends = deals.states[deals.for_win.nonzero().squeeze(1)]
            before = win_chances(match_starts, self.packed, self.recent_results)
            after = win_chances(match_ends, self.packed, self.recent_results)
            rewards[deals.for_win] = WIN_IN_UNITS * (after - before)
        return rewards

    def lessons(self, decisions: Decisions, rewards: Tensor) -> Lessons:
        states, packed = decisions.states, self.packed
        values = state_values(
            self.networks.critic, states, packed, decisions.for_win, self.hardware
        )
        returns = lambda_returns(decisions.table, values, rewards, self.config.ppo.gae_lambda)
        slots = seats_by_slot(states, packed)
        advantage = (returns - values).gather(1, slots[:, :1]).squeeze(1)
        so_far, outcome = margins(states, packed), rewards[decisions.table]
        return Lessons(
            advantage / (_mean_square(advantage) ** 0.5 + 1e-8),
            (returns - so_far).gather(1, slots),
            1 - _mean_square(outcome - values) / (_mean_square(outcome - so_far) + 1e-8),
        )

    def _learn(
        self, decisions: Decisions, lessons: Lessons, learning_rate: float, entropy_bonus: float
    ) -> dict[str, float]:
        settings, total = self.config.ppo, len(decisions)
        # A sure choice or a small advantage has almost no gradient, so most are skipped. Weighing
        # the rest by the inverse of their chance keeps the gradient's mean as it was.
        worth = (lessons.advantage.abs() + 0.1) * (1.02 - decisions.probability).sqrt()
        chance = (worth * (settings.policy_share * total / (worth.sum() + 1e-8))).clamp(max=1)
        if settings.policy_share == 1:
            chance[:] = 1
        shuffled = torch.randperm(total, device=chance.device)
        policy_rows = shuffled[torch.rand_like(chance) < chance[shuffled]]
        # States of one deal are much alike, so the critic loses little by seeing only some.
        critic_rows = shuffled[: round(total * settings.critic_share)]
        belief_rows = shuffled[: round(total * BELIEF_SHARE)]

        figures: dict[str, list[Tensor]] = collections.defaultdict(list)
        for rows, other_rows in zip(
            policy_rows.tensor_split(settings.minibatches),
            critic_rows.tensor_split(settings.minibatches),
            strict=True,
        ):
            gain, watched = self._policy_terms(decisions, lessons, rows, 1 / chance[rows])
            watched["critic_loss"] = self._critic_loss(decisions, lessons, other_rows)
            policy_loss = -gain - entropy_bonus * watched["entropy"]
            self._descend({"policy": policy_loss, "critic": watched["critic_loss"]}, learning_rate)
            for name, figure in watched.items():
                figures[name].append(figure.detach())
        belief_steps = math.ceil(settings.minibatches / MINIBATCHES_PER_BELIEF_STEP)
        for rows in belief_rows.tensor_split(belief_steps):
            guess_loss = self._belief_loss(decisions.states[rows])
            self._descend({"belief": guess_loss}, learning_rate)
            figures["belief_loss"].append(guess_loss.detach())
        return {name: float(torch.stack(each).mean()) for name, each in figures.items()}

    def _policy_terms(
        self, decisions: Decisions, lessons: Lessons, rows: Tensor, weights: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """PPO's clipped objective, and the entropy with other figures to watch."""
        views = movers_views(decisions.states[rows], self.packed)
        features = featurize(views, self.packed, decisions.for_win[rows])
        with self.hardware.autocast():
            scores = candidate_scores(self.networks.policy, features)
        log_chances = log_probabilities(features, scores)
        chosen = log_chances.gather(0, features.starts + decisions.choice[rows])
        log_ratio = chosen - decisions.probability[rows].log()
        ratio, advantage = log_ratio.exp(), lessons.advantage[rows]
        clipped = ratio.clamp(1 - self.config.ppo.clip, 1 + self.config.ppo.clip)
        weight = weights / weights.sum()
        return weight @ torch.minimum(ratio * advantage, clipped * advantage), {
            "kl": weight @ (ratio - 1 - log_ratio),
            "clip_fraction": weight @ (ratio != clipped).float(),
            "entropy": -weight[features.owner] @ (log_chances.exp() * log_chances),
        }

    def _critic_loss(self, decisions: Decisions, lessons: Lessons, rows: Tensor) -> Tensor:
        inputs = critic_features(decisions.states[rows], self.packed, decisions.for_win[rows])
        with self.hardware.autocast():
            errors = self.networks.critic(inputs) - lessons.critic_target[rows]
        return errors.square().sum() / max(errors.numel(), 1)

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


def _mean_square(values: Tensor) -> float:
    return float(values.square().sum()) / max(values.numel(), 1)
