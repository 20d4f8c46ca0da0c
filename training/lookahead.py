"""Teaching the policy by comparison: replay a decision with another move, and see which did better.

PPO learns about a move only when the policy happens to try it, and a strong policy seldom tries
anything new. Here most decisions are tried both ways on the same deal, for a few more choices,
before the critic judges the two tables. The gap between the moves' logits learns that difference.
"""

import dataclasses
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from hearts_env.engine.jit import kernel
from hearts_env.engine.state import PLAYING

from .advantages import POINTS_PER_UNIT, state_values
from .encoding import costly_cards, moon_alive
from .features import Features
from .learner import Learner, Lessons, PolicyLoss, draw_rows
from .model import log_probabilities
from .rollout import Deals, Decisions, past_the_pass, play_deals, play_on
from .rows import Records, for_rows
from .sampling import POINTS_PER_LOGIT, Draw, best_actions, probabilities, sample

SHARPNESS = 5.0
"""Deals are played with the logits times this: the rival moves explore, and chance only blurs."""
LOW_STAKES = 0.35
"""Passes, and plays with only hearts left to lose, are compared this share as often as others."""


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
        return (
            self._gap_loss(decisions, compared, part)
            for part in every.tensor_split(self.config.ppo.minibatches)
        )

    @torch.no_grad()
    def compare(self, deals: Deals, decisions: Decisions, lessons: Lessons) -> Comparisons:
        settings, rivals = self.config.lookahead, self.rivals
        worth = rivals.probability * stakes(decisions.states, self.packed)
        rows, chance = draw_rows(worth, settings.comparisons * len(deals.states))
        rival_values = lessons.values[rows]
        for part in self.hardware.batches(len(rows)):
            rival_values[part] = self._replay(deals, decisions, rows[part])
        made_values = values_ahead(decisions, lessons, settings.depth)[rows]
        movers = decisions.states.field("turn")[rows, None]
        gain = (rival_values - made_values).gather(1, movers).squeeze(1) * POINTS_PER_UNIT
        return Comparisons(rows, rivals.place[rows], gain, rivals.probability[rows] / chance)

    def _replay(self, deals: Deals, decisions: Decisions, rows: Tensor) -> Tensor:
        """Each seat's value [n, players] once the rival move and `depth` more choices are made."""
        states, for_win = decisions.states[rows], decisions.for_win[rows]

        def choose(waiting: Tensor) -> Tensor:
            return best_actions(*self.scored(states[waiting], for_win[waiting]))

        depths = torch.full_like(rows, self.config.lookahead.depth)
        going = play_on(states, self.packed, self.rivals.action[rows], depths, choose)
        ended, waiting = (~going).nonzero().squeeze(1), going.nonzero().squeeze(1)
        values = deals.win_chances.new_empty(len(rows), self.rules.players)
        values[ended] = self.rewards(deals, decisions.table[rows[ended]], states[ended])
        values[waiting] = state_values(
            self.networks.critic, states[waiting], self.packed, for_win[waiting], self.hardware
        )
        return values

    def _gap_loss(self, decisions: Decisions, compared: Comparisons, part: Tensor) -> PolicyLoss:
        rows = compared.rows[part]
        features, scores = self.scored(decisions.states[rows], decisions.for_win[rows])
        rival = scores.gather(0, features.starts + compared.rival[part])
        made = scores.gather(0, features.starts + decisions.choice[rows])
        weight = compared.weight[part] / compared.weight[part].sum()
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
    big_cards = costly_cards(rules) | rules.bonus_cards
    for row in range(first, stop):
        public = states[row].public
        big_card_live = big_cards & (~public.played | public.trick) != 0
        if public.phase >= PLAYING and (big_card_live or moon_alive(public, rules)):
            out[row] = 1
