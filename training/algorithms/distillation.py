"""Distillation: on its own games, the policy learns the logits of other networks."""

import dataclasses
import functools

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from hearts_env import HeartsError, Rules
from hearts_env.engine.bits import bit, lowest
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import points_of
from hearts_env.engine.ranks import above, unseen
from hearts_env.engine.state import NO_MOON, PLAYING, PackedRules, View
from hearts_env.nn.catalogue import checked_for, meanings_of, open_checkpoint
from hearts_env.nn.checkpoint import Checkpoint
from hearts_env.nn.features.v1_shared import may_shoot
from hearts_env.nn.features.v3_rules import final_lead

from ..networks.features import featurize, movers_views
from ..networks.inputs import FEATURES
from ..networks.model import Networks, load_networks, policy_logits
from ..networks.recurrence import is_recurrent
from ..rollout.episodes import Episodes
from ..rollout.sampling import log_probabilities
from ..rollout.selfplay import Rollout, collect
from ..rollout.targets import Targets
from ..settings.rule_mix import RuleMix
from ..settings.sections import NetworkConfig, OpponentsConfig, TrainingConfig, Weight
from ..system.device import Hardware
from ..system.structs import CPU, StructTensor, launch
from .base import Algorithm, AlgorithmConfig, Loss
from .minibatches import Examples, Minibatch

DRAWS_FOR_TEACHERS = 100
SHARPNESS = 0.5
"""Deals are played with the logits times this, so that the policy also sees what follows a slip."""
THROWN_MATCH_LOGITS = 60
"""What the teachers' logit loses for a card that ends the match with its player beaten."""
THROWN_MATCH_WEIGHT = 40
"""About one decision in 500 has such a card, so it counts for this many."""


class DistillationConfig(AlgorithmConfig):
    teachers: dict[str, Weight] = {}
    """Checkpoints, each with the weight of its logits in the mean that the policy learns."""
    match_teacher: str | None = None
    """The change that the scores make to this one's logits is added. The others never see them."""
    temperature: float = Field(default=4, ge=0.01, le=100)

    against_memory = "a teacher judges each position alone, which leaves nothing to remember"

    @property
    def asked_for(self) -> bool:
        return bool(self.teachers)

    @property
    def checkpoints(self) -> list[str]:
        weighty = [name for name, weight in self.teachers.items() if weight]
        return list(filter(None, [*weighty, self.match_teacher]))

    def build(self, networks: Networks, hardware: Hardware) -> Algorithm:
        return Distillation(self, Teachers(self, hardware.device))

    def check(self, chosen: bool, training: TrainingConfig, opponents: OpponentsConfig) -> None:
        if chosen != any(self.teachers.values()):
            raise ValueError("distillation, and no other algorithm, needs distillation.teachers.")

    def check_checkpoints(self, rules: RuleMix, network: NetworkConfig) -> None:
        if network.observation != FEATURES:
            raise HeartsError(f"Teachers need the features, not the {network.observation}.")
        teachers, random = Teachers(self, CPU), np.random.default_rng(0)
        # A teacher may suit only a combination that no example happens to be.
        drawn = (rules.draw(random) for _ in range(DRAWS_FOR_TEACHERS * rules.mixed))
        played = {*rules.examples(), *drawn}
        idle = {name for name, weight in self.teachers.items() if weight}
        for each in played:
            idle -= teachers.weights(each).keys()
            if name := self.match_teacher:
                checked_for(teachers.choose(name, each)[0], name, each)
        if idle:
            raise HeartsError(f"The teacher {min(idle)} can play none of these rules.")


class Teachers:
    def __init__(self, settings: DistillationConfig, device: torch.device) -> None:
        self._weights = {name: weight for name, weight in settings.teachers.items() if weight}
        self._loaded: dict[str, list[tuple[Checkpoint, nn.Module]]] = {}
        for name in settings.checkpoints:
            found = list(map(open_checkpoint, meanings_of(name)))
            if any(each.observation != FEATURES for each in found):
                raise HeartsError(f"A teacher must read the features, and {name} does not.")
            self._loaded[name] = [(each, load_networks(each).policy.to(device)) for each in found]
            if any(is_recurrent(policy) for _, policy in self._loaded[name]):
                raise HeartsError(f"A teacher judges each position alone, and {name} has memory.")

    def choose(self, name: str, rules: Rules) -> tuple[Checkpoint, nn.Module]:
        """The first that the name stands for, of those that can play `rules` if any can."""
        return min(self._loaded[name], key=lambda each: bool(each[0].incompatibility(rules)))

    def weights(self, rules: Rules) -> dict[str, float]:
        """Those of the teachers that can play `rules`, with a sum of 1."""
        reasons = {
            name: self.choose(name, rules)[0].incompatibility(rules) for name in self._weights
        }
        able = {name: self._weights[name] for name, reason in reasons.items() if not reason}
        if not able:
            name, reason = reasons.popitem()
            raise HeartsError(f"{name} cannot play {rules!r}: {reason}. No teacher can.")
        return {name: weight / sum(able.values()) for name, weight in able.items()}


@dataclasses.dataclass
class Distillation:
    settings: DistillationConfig
    teachers: Teachers

    def collect(self, episodes: Episodes) -> Rollout:
        return collect(episodes, SHARPNESS)

    def examples(self, rollout: Rollout, targets: Targets | None) -> Examples:
        losing = losing_cards(movers_views(rollout.states, rollout.packed), rollout.packed)
        losing *= rollout.in_match
        weight = torch.where(losing != 0, THROWN_MATCH_WEIGHT, 1).float()
        return Examples(rollout, rollout.rows, weight, (losing,), weight)

    def loss(self, batch: Minibatch) -> Loss:
        features, (losing,), heat = batch.features, batch.labels, self.settings.temperature
        thrown = losing[features.owner] >> features.action & 1
        taught = self._taught(batch.rollout, batch.rows) - THROWN_MATCH_LOGITS * thrown
        wanted, own = (log_probabilities(features, each / heat) for each in (taught, batch.logits))
        divergence = batch.weight[features.owner] @ (wanted.exp() * (wanted - own))
        return divergence * heat**2, {"teacher_kl": divergence}

    @torch.no_grad()
    def _taught(self, rollout: Rollout, rows: Tensor) -> Tensor:
        views, in_match = movers_views(rollout.states[rows], rollout.packed), rollout.in_match[rows]
        single, adviser = torch.zeros_like(in_match), self.settings.match_teacher

        def logits_of(name: str, shown: Tensor) -> Tensor:
            found, policy = self.teachers.choose(name, rollout.episodes.rules)
            shown = shown & (found.objective == "win")
            features = featurize(views, rollout.packed, shown, found.architecture.any_rules)
            with rollout.episodes.hardware.autocast():
                return policy_logits(policy, features)

        weights = self.teachers.weights(rollout.episodes.rules).items()
        parts = [w * logits_of(name, single if adviser else in_match) for name, w in weights]
        if adviser:
            parts.append(logits_of(adviser, in_match) - logits_of(adviser, single))
        return functools.reduce(torch.add, parts)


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
