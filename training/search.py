"""`CHECKPOINT+search`: a network that looks ahead over deals sampled from what its seat knows."""

import dataclasses

import numpy as np
import torch

from hearts_env import Rules
from hearts_env.engine.state import PLAYING
from hearts_env.nn.layers import POINTS_PER_LOGIT
from hearts_env.policies.base import parse_budget
from hearts_env.policies.sampler import sample_states

from .advantages import POINTS_PER_UNIT, margins, state_values
from .belief import belief_features
from .checkpoint import Checkpoint
from .features import movers_views
from .hardware import one_thread
from .policy import ModulePolicy, NetworkPolicy
from .rollout import past_the_pass, play_on
from .rows import Records
from .sampling import probabilities

DEFAULT_SAMPLES = 128
MAX_SAMPLES = 16_384
FIRST_SAMPLES = 16
DEALS_AT_ONCE = 4096
"""Decisions are searched together, to share the calls to the networks, up to this many deals."""
MOST_MOVES = 4
LEAST_PLAY_CHANCE, LEAST_PASS_CHANCE = 1e-4, 0.05
"""Less likely moves are not tried. The network's costliest errors are plays that it is sure of."""
PLAY_DEPTH, PASS_DEPTH = 8, 2
"""Choices made after a play, or after the whole pass, before the critic judges the table."""
LEAST_ODDS = 1e-4
"""So that no deal is ruled out by the belief network alone."""

# In points of a 26-point deal: how far the network's own idea of the gap between two moves is off,
# what a few deals are presumed to scatter by, and the error that no number of deals removes.
PRIOR_SPREAD = 0.8
USUAL_SCATTER, USUAL_SCATTER_WEIGHT = 1.5, 8
MODEL_ERROR = 0.1
DOUBT, WORTHWHILE = 1.1, 0.03
"""A move stays in while that many standard errors could put it this far ahead."""


@dataclasses.dataclass
class Trial:
    """One decision's search. Its moves are those still in doubt, the likeliest first."""

    moves: np.ndarray
    hunches: np.ndarray
    deals: np.ndarray
    results: np.ndarray
    """The viewer's margin [moves, deals tried], in points of a 26-point deal."""

    def next_round(self) -> tuple[Records, np.ndarray]:
        """Tables for each move on as many deals again, and the move to make at each."""
        tried = self.results.shape[1]
        deals = Records.of(self.deals[tried : max(2 * tried, FIRST_SAMPLES)])
        return Records.joined([deals] * len(self.moves)), np.repeat(self.moves, len(deals))

    def note(self, outcomes: np.ndarray) -> None:
        results = np.hstack([self.results, outcomes.reshape(len(self.moves), -1)])
        kept = contenders(results, self.hunches)
        self.moves, self.hunches, self.results = self.moves[kept], self.hunches[kept], results[kept]

    @property
    def settled(self) -> bool:
        return len(self.moves) == 1 or self.results.shape[1] == len(self.deals)


class NetworkSearch(NetworkPolicy):
    """Tries the network's likeliest moves on the same deals, doubling them while it is in doubt."""

    prefers_batches = False

    def __init__(
        self,
        checkpoint: Checkpoint,
        rules: Rules,
        seed: int | None = None,
        samples: int | str = DEFAULT_SAMPLES,
    ) -> None:
        super().__init__(checkpoint, rules, seed)
        self.samples = parse_budget("+search:N", samples, MAX_SAMPLES)
        self._imagined = ModulePolicy(self.module, rules)

    def choose(self, views: np.ndarray, noise: np.ndarray) -> np.ndarray:
        actions, group = np.empty(len(views), np.int64), max(1, DEALS_AT_ONCE // self.samples)
        with torch.inference_mode(), one_thread():
            for first in range(0, len(views), group):
                rows = slice(first, first + group)
                trials = self._trials(views[rows], noise[rows])
                while going := [trial for trial in trials if not trial.settled]:
                    tables, moves = zip(*(trial.next_round() for trial in going), strict=True)
                    outcomes = self._margins(Records.joined(tables), np.concatenate(moves))
                    parts = np.split(outcomes, np.cumsum([len(each) for each in moves[:-1]]))
                    for trial, part in zip(going, parts, strict=True):
                        trial.note(part)
                actions[rows] = [trial.moves[0] for trial in trials]
        return actions

    def preferences(self, views: np.ndarray) -> np.ndarray:
        return np.eye(self.rules.action_count)[self.choose(views, self.next_noise(len(views)))]

    def _trials(self, views: np.ndarray, noise: np.ndarray) -> list[Trial]:
        features, scores = self.scored(views)
        chances, action = probabilities(features, scores).numpy(), features.action.numpy()
        guesses = self.networks.belief(belief_features(Records.of(views), self.packed))
        odds = guesses.softmax(dim=1).numpy() + LEAST_ODDS
        trials = []
        for row, phase in enumerate(views["public"]["phase"]):
            start, end = int(features.starts[row]), int(features.ends[row])
            # The moon's two choices have the same margin, so only the network can tell them apart.
            most = 1 if phase > PLAYING else MOST_MOVES
            likeliest = start + np.argsort(-chances[start:end], kind="stable")[:most]
            least = LEAST_PLAY_CHANCE if phase == PLAYING else LEAST_PASS_CHANCE
            likeliest = likeliest[chances[likeliest] >= least]
            one, known = slice(row, row + 1), odds[row] if phase == PLAYING else None
            count = self.samples if len(likeliest) > 1 else 1
            deals = sample_states(views[one], self.rules, count, noise[one], known)[0]
            hunches = POINTS_PER_LOGIT * np.log(chances[likeliest])
            trials.append(Trial(action[likeliest], hunches, deals, np.empty((len(likeliest), 0))))
        return trials

    def _margins(self, states: Records, moves: np.ndarray) -> np.ndarray:
        """Make a move at each table, play on for a while, and estimate the viewer's margin."""

        def choose(rows: torch.Tensor) -> torch.Tensor:
            views = movers_views(states[rows], self.packed).numpy()
            return torch.from_numpy(self._imagined_moves(views))

        depths = torch.where(past_the_pass(states), PLAY_DEPTH, PASS_DEPTH)
        unfinished = play_on(states, self.packed, torch.from_numpy(moves), depths, choose)
        values, going = margins(states, self.packed), unfinished.nonzero().squeeze(1)
        hidden = torch.zeros(len(going), dtype=torch.bool)
        critic = self.networks.critic
        values[going] = state_values(critic, states[going], self.packed, hidden, self.hardware)
        return values[:, 0].numpy() * POINTS_PER_UNIT

    def _imagined_moves(self, views: np.ndarray) -> np.ndarray:
        """Equal views are asked once: the others pass alike, whichever card the viewer picks."""
        as_bytes = views.view(f"V{views.itemsize}")
        _, distinct, copy_of = np.unique(as_bytes, return_index=True, return_inverse=True)
        return self._imagined.choose(views.take(distinct), noise=distinct)[copy_of]


def contenders(results: np.ndarray, hunches: np.ndarray) -> np.ndarray:
    """The rows of `results` [moves, deals] that may yet prove the best, the likeliest first.

    Each mean is shrunk towards its hunch by how uncertain the gaps between the moves still are.
    """
    moves, deals = results.shape
    scatter = 2 * (results - results.mean(axis=0)).var(axis=1).sum() / (moves - 1)
    scatter = np.average([scatter, USUAL_SCATTER**2], weights=[deals, USUAL_SCATTER_WEIGHT])
    variance = scatter / deals
    trust = PRIOR_SPREAD**2 / (PRIOR_SPREAD**2 + variance + MODEL_ERROR**2)
    values = trust * results.mean(axis=1) + (1 - trust) * hunches
    order = np.argsort(-values, kind="stable")
    hopeful = values[order] + DOUBT * (trust * variance) ** 0.5 > values[order[0]] + WORTHWHILE
    hopeful[0] = True
    return order[hopeful]
