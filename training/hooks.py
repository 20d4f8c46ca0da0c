"""A user's extra loss and reward. Neither has any say in what a policy is shown."""

from collections.abc import Callable
from typing import Any, NamedTuple

from torch import Tensor, nn

from hearts_env import HeartsError
from hearts_env.errors import located
from hearts_env.importing import import_object
from hearts_env.nn.layers import POINTS_PER_UNIT

from .callbacks import check_signature
from .config import HooksConfig
from .features import Features
from .losses import Minibatch, belief_labels
from .sampling import log_probabilities
from .structs import StructTensor


class LossBatch(NamedTuple):
    """What `hooks.loss` is given: n decisions with m candidates in all."""

    policy: nn.Module
    features: Features
    logits: Tensor
    """float32 [m], with their gradient."""
    log_probs: Tensor
    weight: Tensor
    """float32 [n], with a sum of 1: this undoes the uneven draw of the decisions."""
    holders: Tensor
    """int64 [n, 52]: the hidden truth, as `belief_labels` gives it."""
    progress: float


class Deals(NamedTuple):
    """What `hooks.reward` is given: n finished deals."""

    reward: Tensor
    """float32 [n, players]: the objective's, in points of a 26-point deal."""
    points: Tensor
    """int64 [n, players], as scored."""
    shooter: Tensor
    """int64 [n]: a seat, or -1."""
    queen_taker: Tensor


class HookError(RuntimeError):
    """A hook raised the exception that is this one's cause. The command shows both tracebacks."""


class Hooks:
    """After a `failure` they do nothing: the other ranks are waiting for this update to end."""

    def __init__(self, settings: HooksConfig) -> None:
        self._loss = _load(settings.loss, "loss", "batch")
        self._reward = _load(settings.reward, "reward", "deals")
        self.failure: Exception | None = None

    def extra_loss(
        self, policy: nn.Module, logits: Tensor, batch: Minibatch, progress: float
    ) -> Tensor | None:
        if self._loss is None:
            return None
        rollout, features, _, (rows, _, _, weight) = batch
        if not len(rows):
            return logits.new_zeros(())
        log_probs = log_probabilities(features, logits)
        holders = belief_labels(rollout.states[rows], rollout.packed)
        given = LossBatch(policy, features, logits, log_probs, weight, holders, progress)
        return self._call("loss", self._loss, given, logits.new_zeros(()))

    def reward(self, ends: StructTensor, usual: Tensor) -> Tensor:
        """For scored STATEs, and what they would pay [n, players] in units."""
        if self._reward is None or not len(ends):
            return usual
        points = ends.array("last_points")[:, : usual.shape[1]].clone()
        seats = (ends.field(name).clone() for name in ("last_shooter", "last_queen_taker"))
        given = Deals(usual * POINTS_PER_UNIT, points, *seats)
        paid = self._call("reward", self._reward, given, usual * POINTS_PER_UNIT)
        return paid.detach().contiguous() / POINTS_PER_UNIT

    def _call(self, key: str, hook: Callable[[Any], Any], given: Any, neutral: Tensor) -> Tensor:
        if self.failure:
            return neutral
        try:
            result = hook(given)
        except Exception as error:
            self.failure = HookError(f"hooks.{key} raised {error!r}.")
            self.failure.__cause__ = error
            return neutral
        if not isinstance(result, Tensor):
            fault = f"a {type(result).__name__}"
        elif result.shape != neutral.shape:
            fault = f"one of shape {list(result.shape)}"
        elif not result.isfinite().all():
            fault = "one that holds NaN or infinity"
        elif key == "loss" and not result.requires_grad and result != 0:
            fault = "one that is detached from the policy's parameters"
        else:
            return result.to(neutral)
        wanted = f"a tensor of shape {list(neutral.shape)}" if neutral.ndim else "a scalar tensor"
        self.failure = HeartsError(f"hooks.{key} must return {wanted}, not {fault}.")
        return neutral


def _load(name: str | None, key: str, argument: str) -> Callable[[Any], Any] | None:
    if name is None:
        return None
    with located(f"hooks.{key}"):
        check_signature(hook := import_object(name), f"It is called as {key}({argument})")
    return hook
