"""Teaching the policy by comparison: replay a decision with another move, and see which did better.

PPO learns about a move only when the policy happens to try it, and a strong policy seldom tries
anything new. Here most decisions are tried both ways on the same deal. The critic judges the two
tables at once, and again a few choices later, and the gap between the moves' logits learns the mean
of the two differences: the first is steady but biased, and the second noisy but nearer the truth.
"""

import dataclasses
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from hearts_env.engine.jit import kernel
from hearts_env.engine.state import NONE, PLAYING
from hearts_env.nn.features.v1_shared import moon_alive
from hearts_env.nn.layers import POINTS_PER_LOGIT

from .features import Features
from .learner import Learner, Lessons, PolicyLoss, draw_rows, minibatches
from .model import log_probabilities
from .replays import Replays
from .rollout import Deals, Decisions, past_the_pass, play_deals
from .rows import Records, for_rows
from .sampling import Draw, probabilities, sample

SHARPNESS = 5.0
"""Deals are played with the logits times this: the rival moves explore, and chance only blurs."""
LOW_STAKES = 0.35
"""Passes, and plays with only hearts left to lose, are compared this share as often as others."""
FOLLOWED_SHARE = 0.65
"""At most about this share of the comparisons is played on and learned from."""
LEAST_PROMISE = 0.4
"""In points: keeps the dullest comparisons in the draw, and their weights within bounds."""


@dataclasses.dataclass
class Comparisons:
    """Decisions that were tried a second way."""

    rows: Tensor
    rival: Tensor
    """The place of the other move among the decision's candidates."""
    gain: Tensor
    """What the other move brought the mover, less what the move made did, in points."""
    weight: Tensor


class Lookahead(Learner):
    rivals: Draw
    """For each decision of the last `play`, another move that it could have made."""

    def play(self, deals: Deals) -> Decisions:
        nothing = deals.players[:0, 0]
        drawn = [Draw(nothing, nothing, nothing.float())]

        def draw_two(features: Features, scores: Tensor, noise: Tensor) -> Draw:
            made = sample(features, scores * SHARPNESS, noise)
            drawn.append(draw_rival(features, scores, made.place, self.config.lookahead.reach))
            return made

        decisions = play_deals(self.networks.policy, deals, self.packed, self.hardware, draw_two)
        self.rivals = Draw(*map(torch.cat, zip(*drawn, strict=True)))
        return decisions

    def _policy_losses(
        self, deals: Deals, decisions: Decisions, lessons: Lessons, progress: float
    ) -> Iterator[PolicyLoss]:
        with self._timed("compare"):
            compared = self.compare(deals, decisions, lessons)
        every = torch.arange(len(compared.rows), device=self.hardware.device)
        parts = minibatches(every, compared.weight, self.config.ppo.minibatches)
        return (self._gap_loss(decisions, compared, *part) for part in parts)

    @torch.no_grad()
    def compare(self, deals: Deals, decisions: Decisions, lessons: Lessons) -> Comparisons:
        settings, rivals = self.config.lookahead, self.rivals
        worth = rivals.probability * stakes(decisions.states, self.packed)
        rows, rarity = draw_rows(worth, settings.comparisons * len(deals.states))
        weight, deciders = rivals.probability[rows] * rarity, decisions.states.field("turn")[rows]
        replays = Replays(self, deals, decisions.states[rows], decisions.table[rows], deciders)
        made_now, made_later = (
            replays.deciders_points(values_ahead(decisions, lessons, depth)[rows])
            for depth in (0, settings.depth)
        )
        at_once = replays.play(rivals.action[rows], 0) - made_now

        # Most differences are tiny and a few are huge, as when a moon hangs on the move.
        promise = at_once.abs() + (made_later - made_now).abs() / 2 + LEAST_PROMISE
        kept, rarity = draw_rows(weight * promise, FOLLOWED_SHARE * len(rows))
        rows, no_moves = rows[kept], torch.full_like(kept, NONE)
        later = replays[kept].play(no_moves, settings.depth) - made_later[kept]
        gain = (at_once[kept] + later) / 2
        return Comparisons(rows, rivals.place[rows], gain, weight[kept] * rarity)

    def _gap_loss(
        self, decisions: Decisions, compared: Comparisons, part: Tensor, weight: Tensor
    ) -> PolicyLoss:
        rows = compared.rows[part]
        features, scores = self.scored(decisions.states[rows], decisions.for_win[rows])
        rival = scores.gather(0, features.starts + compared.rival[part])
        made = scores.gather(0, features.starts + decisions.choice[rows])
        error = weight @ (POINTS_PER_LOGIT * (rival - made) - compared.gain[part]).square()
        log_chances = log_probabilities(features, scores.detach())
        entropy = -(log_chances.exp() @ log_chances) / max(len(rows), 1)
        return error, {"gap_loss": error, "entropy": entropy}


def draw_rival(features: Features, scores: Tensor, made: Tensor, reach: float) -> Draw:
    """Another move than the one at the place `made`, from a softmax that is `reach` points wide.

    Its `probability` is that of all the other moves together: how much the choice is in doubt.
    """
    softened, made = scores * (POINTS_PER_LOGIT / reach), features.starts + made
    doubt = 1 - probabilities(features, softened)[made]
    softened[made] = -torch.inf
    return sample(features, softened, torch.empty_like(made).random_())._replace(probability=doubt)


def values_ahead(decisions: Decisions, lessons: Lessons, depth: int) -> Tensor:
    """Each seat's value [n, players] where `play_on` would stop after the move that was made."""
    deal, order = decisions.table.sort(stable=True)
    counted = past_the_pass(decisions.states)[order].cumsum(0)
    later = torch.searchsorted(counted, counted + depth + 1)
    going = later < torch.searchsorted(deal, deal, right=True)
    values = lessons.rewards[decisions.table]
    values[order[going]] = lessons.values[order[later[going]]]
    return values


def stakes(states: Records, packed: np.ndarray) -> Tensor:
    out = states.words.new_full((len(states),), LOW_STAKES, dtype=torch.float32)
    for_rows(_mark_high_stakes, states, packed, out)
    return out


@kernel
def _mark_high_stakes(
    first: int, stop: int, states: np.ndarray, packed: np.ndarray, out: np.ndarray
) -> None:
    rules = packed[0]
    big_cards = rules.queens | rules.bonus_cards
    for row in range(first, stop):
        public = states[row].public
        big_card_live = big_cards & (~public.played | public.trick) != 0
        if public.phase >= PLAYING and (big_card_live or moon_alive(public, rules)):
            out[row] = 1
