"""`CHECKPOINT+search`: a network that looks ahead over deals sampled from what its seat knows."""

import numpy as np
import torch

from hearts_env import Rules
from hearts_env.engine.state import NONE, OVER, PLAYING
from hearts_env.policies.base import parse_budget
from hearts_env.policies.sampler import sample_states

from .advantages import POINTS_PER_UNIT, margins, state_values
from .belief import belief_features, log_weights
from .checkpoint import Checkpoint
from .hardware import one_thread
from .policy import ModulePolicy, NetworkPolicy
from .rollout import LEARNER, advance, movers_views
from .sampling import probabilities

DEFAULT_SAMPLES = 128
MAX_SAMPLES = 16_384
MOST_MOVES = 4
LEAST_CHANCE = 0.02
"""Moves that the network finds less likely than this are not tried."""
PLAY_DEPTH, PASS_DEPTH = 8, 2
"""Choices made after a play, or after the whole pass, before the critic judges the table."""
DRAWN_PER_KEPT = 16
TRUST = 1.2
"""Points that a unit of the network's log-probability counts for, over the root of the samples."""


class NetworkSearch(NetworkPolicy):
    """Tries the network's likeliest moves on the same `samples` deals, and compares the margins."""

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
        features = self.features(view)
        chances = probabilities(features, self.scores(features))
        likeliest = np.argsort(-chances, kind="stable")[:MOST_MOVES]
        likeliest = likeliest[chances[likeliest] >= LEAST_CHANCE]
        moves = features.action[likeliest]
        # The moon's two choices have the same margin, so only the network can tell them apart.
        if len(moves) == 1 or view["public"]["phase"][0] > PLAYING:
            return int(moves[0])
        values = self._mean_margins(self._likely_deals(view, noise), moves)
        prior = TRUST / self.samples**0.5 * np.log(chances[likeliest])
        return int(moves[np.argmax(values + prior)])

    def _likely_deals(self, view: np.ndarray, noise: int) -> np.ndarray:
        """Deals that fit the view, drawn by how well they explain the others' moves."""
        if view["public"]["phase"][0] < PLAYING:
            return sample_states(view, self.rules, self.samples, np.array([noise]))[0]
        drawn = sample_states(view, self.rules, self.samples * DRAWN_PER_KEPT, np.array([noise]))[0]
        with torch.inference_mode():
            logits = self.networks.belief(torch.from_numpy(belief_features(view, self.packed)))
        weights = np.empty(len(drawn))
        log_weights(drawn, logits[0].numpy(), weights)
        running = np.exp(weights - weights.max()).cumsum()
        marks = (np.arange(self.samples) + 0.5) / self.samples * running[-1]
        return drawn.take(running.searchsorted(marks))

    def _mean_margins(self, deals: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """The viewer's mean margin after each move, in points of a 26-point deal."""
        states = deals.take(np.tile(np.arange(len(deals)), len(moves)))
        actions, movers = np.repeat(moves, len(deals)), np.full(len(states), NONE)
        players = np.full((len(states), self.rules.players), LEARNER)
        depth = PLAY_DEPTH if deals["public"]["phase"][0] == PLAYING else PASS_DEPTH
        while advance(states, self.packed, players, actions, movers) and depth:
            rows = np.flatnonzero(movers == LEARNER)
            views = movers_views(states.take(rows), self.packed)
            actions[rows] = self._imagined.choose(views, rows)
            depth -= bool(views["public"]["phase"].min() >= PLAYING)

        values = margins(states, self.packed)
        rows = np.flatnonzero(states["public"]["phase"] < OVER)
        values[rows] = state_values(
            self.networks.critic,
            states.take(rows),
            self.packed,
            np.zeros(len(rows), bool),
            self.hardware,
        )
        return values[:, 0].reshape(len(moves), -1).mean(axis=1) * POINTS_PER_UNIT
