"""What a policy module is shown, in each of its forms. All are made from the mover's view alone."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_env.cards import ACTION_NAMES
from hearts_env.engine.encoding.tokens import BASE, BIAS, FIRST_DIGIT, TOKEN_COUNT, encode_tokens
from hearts_env.engine.encoding.vector import encode, observation_blocks, observation_size
from hearts_env.engine.jit import kernel
from hearts_env.engine.state import CHOOSE_MOON
from hearts_env.nn.features.v1_shared import MATCH_FEATURES
from hearts_env.observations import CARDS, TOKENS, VECTOR
from hearts_env.observations.card_rows import encode_cards
from hearts_env.observations.layout import layout_for

from ..system.structs import StructTensor, launch
from .features import Features, featurize, seats_of

FEATURES = "features"


class Observed(NamedTuple):
    """The environment's observations of n decisions. The m candidates are all the legal actions."""

    observation: Tensor
    """float32 [n, N] for the vector or cards, or int64 [n, 64] for tokens."""
    owner: Tensor
    """This and the rest are as in `Features`."""
    action: Tensor
    starts: Tensor
    ends: Tensor


Inputs = Features | Observed


class Reader(NamedTuple):
    """The form of a policy's inputs."""

    observation: str = FEATURES
    any_rules: bool = False

    @property
    def every_card(self) -> bool:
        """Only the features treat touching cards as one. Elsewhere every logit must be learned."""
        return self.observation != FEATURES

    def read(self, views: StructTensor, packed: np.ndarray, scores_shown: Tensor) -> Inputs:
        """For VIEWs [n]. `scores_shown` (bool [n]) is False to play for the margin."""
        if self.observation == FEATURES:
            return featurize(views, packed, scores_shown, self.any_rules)
        players = seats_of(packed)
        if self.observation == TOKENS:
            launch(
                _fill_tokens, views, packed, rows := views.words.new_empty(len(views), TOKEN_COUNT)
            )
        elif self.observation == CARDS:
            chooses_moon = packed["moon"].item() == CHOOSE_MOON
            layout = layout_for(players, packed["hand_size"].item(), chooses_moon)
            rows = views.words.new_empty(len(views), layout.size, dtype=torch.float32)
            launch(_fill_cards, views, packed, rows)
        else:
            rows = views.words.new_empty(len(views), observation_size(players), dtype=torch.float32)
            launch(_fill_vectors, views, packed, rows)
        hidden = without_totals(rows, self.observation, players)
        legal = views.field("legal")[:, None] >> torch.arange(len(ACTION_NAMES)).to(views.words) & 1
        counts = legal.sum(dim=1)
        owner, action = (column.contiguous() for column in legal.nonzero(as_tuple=True))
        ends, rows = counts.cumsum(0), torch.where(scores_shown[:, None], rows, hidden)
        return Observed(rows, owner, action, ends - counts, ends)


USUAL = Reader()


def arguments(inputs: Inputs) -> tuple[Tensor, ...]:
    """Those of the module's `forward`."""
    return inputs[:3] if isinstance(inputs, Features) else inputs[:1]


def without_totals(rows: Tensor, observation: str, players: int) -> Tensor:
    """Vectors or tokens as they would be in a match's first deal, or cards as in a single one."""
    blank, hidden = np.zeros(rows.shape[1], np.int64), np.zeros(rows.shape[1], bool)
    if observation == VECTOR:
        blocks = observation_blocks(players)
        hidden[blocks["scores"]] = hidden[blocks["deals_played"]] = True
    elif observation == CARDS:
        hidden[:MATCH_FEATURES] = True
    else:
        hidden[2 : 4 + 2 * players] = True
        blank[hidden] = [FIRST_DIGIT + digit for digit in divmod(BIAS, BASE)] * (1 + players)
    return torch.where(rows.new_tensor(hidden, dtype=torch.bool), rows.new_tensor(blank), rows)


@kernel
def _fill_tokens(
    first: int, stop: int, views: np.ndarray, packed: np.ndarray, out: np.ndarray
) -> None:
    for row in range(first, stop):
        encode_tokens(views[row], packed[0], out[row])


@kernel
def _fill_cards(
    first: int, stop: int, views: np.ndarray, packed: np.ndarray, out: np.ndarray
) -> None:
    for row in range(first, stop):
        encode_cards(views[row], packed[0], out[row])


@kernel
def _fill_vectors(
    first: int, stop: int, views: np.ndarray, packed: np.ndarray, out: np.ndarray
) -> None:
    for row in range(first, stop):
        encode(views[row], packed[0], out[row])
