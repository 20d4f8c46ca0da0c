"""Distillation: on its own games, the policy learns the logits of other networks."""

import dataclasses
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env import HeartsError, Rules
from hearts_env.engine.bits import bit, lowest
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import points_of
from hearts_env.engine.ranks import above, unseen
from hearts_env.engine.state import NO_MOON, PLAYING, PackedRules, View
from hearts_env.nn.catalogue import open_checkpoint, open_playing
from hearts_env.nn.features.v1_shared import may_shoot
from hearts_env.nn.features.v3_rules import final_lead

from ..config import DistillationConfig
from ..networks.features import featurize, movers_views
from ..networks.model import Networks, load_networks, policy_logits
from ..rollout.sampling import log_probabilities
from ..rollout.selfplay import Episodes, Rollout, collect
from ..rollout.targets import Targets
from ..system.device import Hardware
from ..system.structs import StructTensor, launch
from .losses import Examples, Loss, Minibatch
from .minibatches import Weighted, draw_share

SHARPNESS = 0.5
"""Deals are played with the logits times this, so that the policy also sees what follows a slip."""
THROWN_MATCH_LOGITS = 60
"""What the teachers' logit loses for a card that ends the match with its player beaten."""
THROWN_MATCH_WEIGHT = 40
"""About one decision in 500 has such a card, so it counts for this many."""


@dataclasses.dataclass
class Distillation:
    settings: DistillationConfig
    policy_share: float
    networks: Networks
    hardware: Hardware
    _loaded: dict[Path, nn.Module] = dataclasses.field(default_factory=dict)
    _teachers: dict[tuple[str, Rules], tuple[nn.Module, bool, bool]] = dataclasses.field(
        default_factory=dict
    )
    _weights: dict[Rules, dict[str, float]] = dataclasses.field(default_factory=dict)

    def collect(self, episodes: Episodes) -> Rollout:
        return collect(self.networks.policy, episodes, self.hardware, SHARPNESS)

    def examples(self, episodes: Episodes, rollout: Rollout, targets: Targets | None) -> Examples:
        self._teachers.clear()
        self._weights.clear()
        rows = torch.arange(len(rollout), device=self.hardware.device)
        losing = losing_cards(movers_views(rollout.states, rollout.packed), rollout.packed)
        weight = torch.where((losing != 0) & rollout.in_match, THROWN_MATCH_WEIGHT, 1).float()
        return Examples(rows, rollout.made.place, torch.zeros_like(weight), weight)

    def draw(self, examples: Examples, rollout: Rollout) -> Weighted:
        rows, rarity = draw_share(examples.weight, self.policy_share)
        return Weighted(rows, rarity * examples.weight[rows])

    def loss(self, logits: Tensor, batch: Minibatch, progress: float) -> Loss:
        features, heat = batch.features, self.settings.temperature
        wanted = log_probabilities(features, self._taught(batch) / heat)
        own = log_probabilities(features, logits / heat)
        weight = batch.examples.weight[features.owner]
        divergence = weight @ (wanted.exp() * (wanted - own))
        log_probs = log_probabilities(features, logits.detach())
        entropy = -weight @ (log_probs.exp() * log_probs)
        return divergence * heat**2, {"teacher_kl": divergence, "entropy": entropy}

    @torch.no_grad()
    def _taught(self, batch: Minibatch) -> Tensor:
        rollout, rows = batch.rollout, batch.examples.rows
        views, in_match = movers_views(rollout.states[rows], rollout.packed), rollout.in_match[rows]
        single = torch.zeros_like(in_match)

        def logits_of(name: str, shown: Tensor) -> Tensor:
            module, any_rules, reads_scores = self._teacher(name, rollout.rules)
            features = featurize(views, rollout.packed, shown & reads_scores, any_rules)
            with self.hardware.autocast():
                return policy_logits(module, features)

        adviser = self.settings.match_teacher
        shown = single if adviser else in_match
        taught = torch.zeros_like(batch.features.owner, dtype=torch.float32)
        if rollout.rules not in self._weights:
            self._weights[rollout.rules] = teaching(self.settings.teachers, rollout.rules)
        for name, weight in self._weights[rollout.rules].items():
            taught += weight * logits_of(name, shown)
        if adviser:
            taught += logits_of(adviser, in_match) - logits_of(adviser, single)
        losing = losing_cards(views, rollout.packed) * in_match
        thrown = losing[batch.features.owner] >> batch.features.action & 1
        return taught - THROWN_MATCH_LOGITS * thrown

    def _teacher(self, name: str, rules: Rules) -> tuple[nn.Module, bool, bool]:
        """Its policy, whether that is for any rules, and whether it reads the scores."""
        if (name, rules) not in self._teachers:
            found = open_playing(name, rules)
            if found.folder not in self._loaded:
                self._loaded[found.folder] = load_networks(found).policy.to(self.hardware.device)
            manner = found.architecture.any_rules, found.objective == "win"
            self._teachers[name, rules] = (self._loaded[found.folder], *manner)
        return self._teachers[name, rules]


def teaching(teachers: dict[str, float], rules: Rules) -> dict[str, float]:
    """Those that can play `rules`, with weights that sum to 1."""
    reasons = {
        name: open_checkpoint(name, rules).incompatibility(rules)
        for name, weight in teachers.items()
        if weight
    }
    able = {name: teachers[name] for name, reason in reasons.items() if not reason}
    if not able:
        name, reason = reasons.popitem()
        raise HeartsError(f"{name} cannot play {rules!r}: {reason}. No teacher can.")
    return {name: weight / sum(able.values()) for name, weight in able.items()}


def losing_cards(views: StructTensor, packed: np.ndarray) -> Tensor:
    """Bit sets [n]: the cards that end the match with their player beaten, if another would not."""
    losing = views.words.new_zeros(len(views))
    launch(_write_losing, views, packed, losing)
    return losing


@kernel
def _write_losing(
    first: int, stop: int, views: np.ndarray, packed: np.ndarray, losing: np.ndarray
) -> None:
    rules = packed[0]
    for row in range(first, stop):
        view = views[row]
        if view.public.phase == PLAYING and view.public.trick_size and not rules.deals:
            cards = view.legal
            while cards:
                losing[row] |= bit(lowest(cards)) * _loses(view, rules, lowest(cards))
                cards &= cards - 1
            losing[row] *= losing[row] != view.legal


@kernel
def _loses(view: View, rules: PackedRules, card: int) -> bool:
    public = view.public
    ahead = above(public.best_card) & bit(card) != 0
    best, winner = (card, 0) if ahead else (public.best_card, public.best_seat)
    if unseen(public, rules, view.hand) & above(best) and public.trick_size < rules.players - 1:
        return False
    if rules.moon != NO_MOON and not winner and may_shoot(public, rules, winner):
        return False
    lead = final_lead(public, rules, winner, points_of(public.trick | bit(card), rules), False)
    left = points_of(rules.penalty_cards & ~public.played & ~bit(card), rules)
    return lead < -left / 3  # A rival is seldom given more than a third of what is left.
