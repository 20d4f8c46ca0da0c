"""`CHECKPOINT+search`: a network that looks ahead over deals sampled from what its seat knows."""

import numpy as np
import torch

from hearts_env import Rules
from hearts_env.engine.state import PLAYING
from hearts_env.policies.base import parse_budget
from hearts_env.policies.sampler import sample_states

from .advantages import POINTS_PER_UNIT, margins, state_values
from .belief import belief_features, log_weights
from .checkpoint import Checkpoint
from .features import movers_views
from .hardware import one_thread
from .policy import ModulePolicy, NetworkPolicy
from .rollout import LEARNER, advance
from .rows import Records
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
        features, scores = self.scored(view)
        chances = probabilities(features, scores).numpy()
        likeliest = np.argsort(-chances, kind="stable")[:MOST_MOVES]
        likeliest = likeliest[chances[likeliest] >= LEAST_CHANCE]
        moves = features.action.numpy()[likeliest]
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
            logits = self.networks.belief(belief_features(Records.of(view), self.packed))
        weights = np.empty(len(drawn))
        log_weights(drawn, logits[0].numpy(), weights)
        running = np.exp(weights - weights.max()).cumsum()
        marks = (np.arange(self.samples) + 0.5) / self.samples * running[-1]
        return drawn.take(running.searchsorted(marks))

    def _mean_margins(self, deals: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """The viewer's mean margin after each move, in points of a 26-point deal."""
        states = Records.of(deals)[torch.arange(len(deals)).repeat(len(moves))]
        actions = torch.from_numpy(np.repeat(moves, len(deals)))
        movers, players = actions.clone(), torch.full((len(states), self.rules.players), LEARNER)
        depth = PLAY_DEPTH if deals["public"]["phase"][0] == PLAYING else PASS_DEPTH
        while advance(states, self.packed, players, actions, movers) and depth:
            rows = (movers == LEARNER).nonzero().squeeze(1)
            views = movers_views(states[rows], self.packed).numpy()
            actions[rows] = torch.from_numpy(self._imagined.choose(views, rows.numpy()))
            depth -= bool(views["public"]["phase"].min() >= PLAYING)

        values, rows = margins(states, self.packed), (movers == LEARNER).nonzero().squeeze(1)
        hidden = torch.zeros(len(rows), dtype=torch.bool)
        critic = self.networks.critic
        values[rows] = state_values(critic, states[rows], self.packed, hidden, self.hardware)
        return values[:, 0].view(len(moves), -1).mean(dim=1).numpy() * POINTS_PER_UNIT
