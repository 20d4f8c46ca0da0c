"""`CHECKPOINT+search`: a network that looks ahead over deals sampled from what its seat knows."""

import numpy as np
import torch

from hearts_env import Rules
from hearts_env.engine.state import PLAYING
from hearts_env.policies.base import parse_budget
from hearts_env.policies.sampler import sample_states

from .advantages import POINTS_PER_UNIT, margins, state_values
from .belief import belief_features
from .checkpoint import Checkpoint
from .features import movers_views
from .hardware import one_thread
from .policy import ModulePolicy, NetworkPolicy
from .rollout import LEARNER, advance
from .rows import Records
from .sampling import probabilities

DEFAULT_SAMPLES = 256
MAX_SAMPLES = 16_384
FIRST_SAMPLES = 16
MOST_MOVES = 5
LEAST_CHANCE = 1e-4
"""Moves that the network finds less likely than this are not tried."""
PLAY_DEPTH, PASS_DEPTH = 6, 2
"""Choices made after a play, or after the whole pass, before the critic judges the table."""
LEAST_ODDS = 1e-4
"""So that no deal is ruled out by the belief network alone."""

# In points of a 26-point deal: what the network's preference says of the gap between two moves,
# what a few deals are presumed to scatter by, and the error that no number of deals removes.
POINTS_PER_LOG_CHANCE, PRIOR_SPREAD = 0.08, 0.5
USUAL_SCATTER, USUAL_SCATTER_WEIGHT = 2.0, 8
MODEL_ERROR = 0.1
DOUBT, WORTHWHILE = 1.5, 0.03
"""A move stays in while that many standard errors could put it this far ahead."""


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
        actions = np.empty(len(views), np.int64)
        with one_thread():
            for row in range(len(views)):
                actions[row] = self._best_move(views[row : row + 1], int(noise[row]))
        return actions

    def preferences(self, views: np.ndarray) -> np.ndarray:
        return np.eye(self.rules.action_count)[self.choose(views, self.next_noise(len(views)))]

    def _best_move(self, view: np.ndarray, noise: int) -> int:
        features, scores = self.scored(view)
        chances = probabilities(features, scores).numpy()
        likeliest = np.argsort(-chances, kind="stable")[:MOST_MOVES]
        likeliest = likeliest[chances[likeliest] >= LEAST_CHANCE]
        moves = features.action.numpy()[likeliest]
        # The moon's two choices have the same margin, so only the network can tell them apart.
        if len(moves) == 1 or view["public"]["phase"][0] > PLAYING:
            return int(moves[0])
        hunches = POINTS_PER_LOG_CHANCE * np.log(chances[likeliest])
        deals, results = self._likely_deals(view, noise), np.empty((len(moves), 0))
        while len(moves) > 1 and (tried := results.shape[1]) < self.samples:
            more = self._margins(deals[tried : max(2 * tried, FIRST_SAMPLES)], moves)
            results = np.hstack([results, more])
            kept = contenders(results, hunches)
            moves, hunches, results = moves[kept], hunches[kept], results[kept]
        return int(moves[0])

    def _likely_deals(self, view: np.ndarray, noise: int) -> np.ndarray:
        """Deals that fit the view, drawn by how well they explain the others' moves."""
        odds = None
        if view["public"]["phase"][0] == PLAYING:
            with torch.inference_mode():
                logits = self.networks.belief(belief_features(Records.of(view), self.packed))
            odds = logits[0].softmax(dim=0).numpy() + LEAST_ODDS
        return sample_states(view, self.rules, self.samples, np.array([noise]), odds)[0]

    def _margins(self, deals: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """The viewer's margin [moves, deals] after each move, in points of a 26-point deal."""
        states = Records.of(deals)[torch.arange(len(deals)).repeat(len(moves))]
        actions = torch.from_numpy(np.repeat(moves, len(deals)))
        movers, players = actions.clone(), torch.full((len(states), self.rules.players), LEARNER)
        depth = PLAY_DEPTH if deals["public"]["phase"][0] == PLAYING else PASS_DEPTH
        while advance(states, self.packed, players, actions, movers) and depth:
            rows = (movers == LEARNER).nonzero().squeeze(1)
            views = movers_views(states[rows], self.packed).numpy()
            actions[rows] = torch.from_numpy(self._imagined_moves(views))
            depth -= bool(views["public"]["phase"].min() >= PLAYING)

        values, rows = margins(states, self.packed), (movers == LEARNER).nonzero().squeeze(1)
        hidden = torch.zeros(len(rows), dtype=torch.bool)
        critic = self.networks.critic
        values[rows] = state_values(critic, states[rows], self.packed, hidden, self.hardware)
        return values[:, 0].view(len(moves), -1).numpy() * POINTS_PER_UNIT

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
