"""Guessing who holds each hidden card from what the pass and the play reveal. Search uses this."""

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env.engine.batch import encode_views
from hearts_env.engine.bits import lowest
from hearts_env.engine.jit import kernel
from hearts_env.engine.observation import observation_blocks, observation_size
from hearts_env.engine.play import seat_after
from hearts_env.engine.state import PLAYING

from .features import featurize, table_size

IGNORED = -100


def belief_size(players: int) -> int:
    return table_size(players) + observation_size(players)


def belief_features(views: np.ndarray, packed: np.ndarray) -> np.ndarray:
    """The policy's table features, and the observation for the exact cards that they sum up."""
    players = int(packed["players"][0])
    observations = np.empty((len(views), observation_size(players)), np.float32)
    encode_views(views, packed, observations, np.empty((len(views), 64), np.int8))
    observations[:, observation_blocks(players)["scores"].start :] = 0
    return np.hstack([featurize(views, packed, np.zeros(len(views), bool)).table, observations])


def belief_loss(logits: Tensor, states: np.ndarray, packed: np.ndarray) -> Tensor:
    """Cross-entropy per hidden card, for logits [n, players - 1, 52]."""
    holders = np.full((len(states), 52), IGNORED)
    _write_holders(states, packed, holders)
    total = nn.functional.cross_entropy(
        logits, torch.from_numpy(holders).to(logits.device), ignore_index=IGNORED, reduction="sum"
    )
    return total / max(1, int((holders != IGNORED).sum()))


@kernel
def _write_holders(states: np.ndarray, packed: np.ndarray, holders: np.ndarray) -> None:
    players = packed[0].players
    for row in range(len(states)):
        state = states[row]
        if state.public.phase == PLAYING:
            for place in range(1, players):
                cards = state.hands[seat_after(state.turn, place, players)]
                cards &= ~state.passed[state.turn]
                while cards:
                    holders[row, lowest(cards)] = place - 1
                    cards &= cards - 1


@kernel
def log_weights(deals: np.ndarray, logits: np.ndarray, weights: np.ndarray) -> None:
    """How well each table (STATE [k], the viewer as seat 0) fits logits [players - 1, 52]."""
    for row in range(len(deals)):
        weights[row] = 0
        for other in range(len(logits)):
            cards = deals[row].hands[other + 1]
            while cards:
                weights[row] += logits[other, lowest(cards)]
                cards &= cards - 1
