"""A user's extra loss and rewards. None has any say in what a policy is shown."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env import HeartsError
from hearts_env.engine.bits import bit
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import player_of, points_of, seat_after
from hearts_env.errors import located
from hearts_env.nn.layers import POINTS_PER_UNIT
from hearts_env.util.importing import import_object

from .algorithms.losses import Minibatch, belief_labels
from .config import HooksConfig
from .networks.features import seats_of
from .networks.inputs import Inputs
from .networks.model import Outputs
from .rollout.sampling import log_probabilities
from .system.callbacks import blaming, check_signature
from .system.structs import StructTensor, launch

_ARGUMENTS = {"loss": "batch", "reward": "deals", "trick_reward": "tricks"}


@dataclasses.dataclass
class LossBatch:
    """What `hooks.loss` is given: n decisions with m candidates in all."""

    policy: nn.Module
    logits: Tensor
    """float32 [m], with their gradient."""
    outputs: Outputs
    progress: float
    _batch: Minibatch

    @property
    def features(self) -> Inputs:
        return self._batch.features

    @property
    def weight(self) -> Tensor:
        """float32 [n], with a sum of 1: this undoes the uneven draw of the decisions."""
        return self._batch.examples.weight

    @functools.cached_property
    def log_probs(self) -> Tensor:
        return log_probabilities(self.features, self.logits)

    @functools.cached_property
    def holders(self) -> Tensor:
        """int64 [n, 52]: the hidden truth, as `belief_labels` gives it."""
        rollout = self._batch.rollout
        return belief_labels(rollout.states[self._batch.examples.rows], rollout.packed)


class Deals(NamedTuple):
    """What `hooks.reward` is given: n finished deals."""

    reward: Tensor
    """float32 [n, players]: the objective's, in points of a 26-point deal."""
    points: Tensor
    """int64 [n, players], as scored."""
    shooter: Tensor
    """int64 [n]: a seat, or -1."""
    queen_taker: Tensor


class Tricks(NamedTuple):
    """What `hooks.trick_reward` is given: n finished tricks. All are int64."""

    cards: Tensor
    """[n, players], by seat."""
    leader: Tensor
    winner: Tensor
    points: Tensor
    """Of its cards."""
    number: Tensor
    """From 0 in each deal."""


class Hooks:
    def __init__(self, settings: HooksConfig) -> None:
        named = settings.model_dump(exclude_none=True)
        self._hooks = {key: _load(name, key) for key, name in named.items()}
        self.by_trick = self._by_trick if "trick_reward" in named else None

    def extra_loss(
        self, policy: nn.Module, logits: Tensor, outputs: Outputs, batch: Minibatch, progress: float
    ) -> Tensor | None:
        if "loss" not in self._hooks:
            return None
        if not len(logits):
            return logits.new_zeros(())
        given = LossBatch(policy, logits, outputs, progress, batch)
        return self._call("loss", given, ()).to(logits)

    def reward(self, ends: StructTensor, usual: Tensor) -> Tensor:
        """For scored STATEs, and what they would pay [n, players] in units."""
        if "reward" not in self._hooks or not len(ends):
            return usual
        points = ends.array("last_points")[:, : usual.shape[1]].clone()
        seats = (ends.field(name).clone() for name in ("last_shooter", "last_queen_taker"))
        paid = self._call("reward", Deals(usual * POINTS_PER_UNIT, points, *seats), usual.shape)
        return paid.detach().to(usual).contiguous() / POINTS_PER_UNIT

    def _by_trick(self, states: StructTensor, packed: np.ndarray) -> Tensor:
        """What the first 0, 1, ... tricks of STATEs have paid: [n, tricks + 1, players]."""
        most, players = int(packed["hand_size"][0]), seats_of(packed)
        facts = states.words.new_empty(len(states), most, players + 3)
        launch(_write_tricks, states, packed, facts)
        played = states.field("public", "tricks_played")[:, None]
        row, number = (torch.arange(most, device=states.device) < played).nonzero(as_tuple=True)
        paid = facts.new_zeros(len(states), most + 1, players, dtype=torch.float32)
        if len(row):
            cards, rest = facts[row, number].split([players, 3], dim=1)
            leader, winner, points = rest.unbind(dim=1)
            tricks = Tricks(cards, leader, winner, points, number.clone())
            result = self._call("trick_reward", tricks, (len(row), players))
            paid[row, number + 1] = result.detach().to(paid)
        return paid.cumsum(dim=1) / POINTS_PER_UNIT

    def _call(self, key: str, given: Any, shape: tuple[int, ...]) -> Tensor:
        with blaming(f"hooks.{key}"):
            result = self._hooks[key](given)
        if not isinstance(result, Tensor):
            fault = f"a {type(result).__name__}"
        elif result.shape != shape:
            fault = f"one of shape {list(result.shape)}"
        elif not result.isfinite().all():
            fault = "one that holds NaN or infinity"
        elif key == "loss" and not result.requires_grad and result != 0:
            fault = "one that is detached from the policy's parameters"
        else:
            return result
        wanted = f"a tensor of shape {list(shape)}" if shape else "a scalar tensor"
        raise HeartsError(f"hooks.{key} must return {wanted}, not {fault}.")


def _load(name: str, key: str) -> Callable[[Any], Any]:
    with located(f"hooks.{key}"):
        check_signature(hook := import_object(name), f"It is called as {key}({_ARGUMENTS[key]})")
    return hook


@kernel
def _write_tricks(
    first: int, stop: int, states: np.ndarray, packed: np.ndarray, out: np.ndarray
) -> None:
    """For each finished trick: its cards by seat, then its leader, winner and points."""
    rules = packed[0]
    players = rules.players
    for row in range(first, stop):
        public = states[row].public
        winner = public.leader
        for trick in range(public.tricks_played - 1, -1, -1):
            leader, cards = player_of(public, rules, public.plays[trick * players]), 0
            for place in range(players):
                card = public.plays[trick * players + place]
                out[row, trick, seat_after(leader, place, players)] = card
                cards |= bit(card)
            out[row, trick, players], out[row, trick, players + 1] = leader, winner
            out[row, trick, players + 2] = points_of(cards, rules)
            winner = leader
