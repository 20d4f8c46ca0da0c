"""SOAP (Vyas and others, 2024): Adam, in the eigenvectors of each weight matrix's gradients.

Hand-made features are strongly correlated, which slows plain Adam badly.

The ranks share out each step. Each keeps the running means for some columns of some weights, and
works out what those add to the new weights. The rotations are linear, so the parts add up.
"""

import collections
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env import HeartsError
from hearts_env.nn.network import under_prefix

from .checkpoint import Tensors
from .distributed import ProcessGroup

MOMENTUM_DECAY = 0.9
SQUARES_DECAY = 0.99
COVARIANCE_DECAY = 0.98
STEPS_PER_BASIS = 40
SETTLED_STEPS = 4000
"""From here on the basis moves slowly, and is renewed a quarter as often."""
ROTATED_SIDES = range(9, 1025)
"""Smaller matrices gain nothing from the rotation, and for larger ones it costs too much."""


class Soap:
    """`teams` lists the networks that take their steps together. `dtype` is the rotations'."""

    def __init__(
        self,
        networks: nn.Module,
        teams: Sequence[Sequence[str]],
        group: ProcessGroup,
        dtype: torch.dtype,
    ) -> None:
        self._group = group
        self._shards: dict[str, _Shard] = {}
        self._by_network: dict[str, list[_Shard]] = collections.defaultdict(list)
        for team in teams:
            trained = [
                (name, key, weight)
                for name in team
                for key, weight in networks.get_submodule(name).named_parameters(name)
                if weight.requires_grad
            ]
            # The weights lie along a line, each as long as its cost, and each rank takes a stretch.
            ends = [0, *itertools.accumulate(_cost(weight) for _, _, weight in trained)]
            stretch = [ends[-1] * rank / group.size for rank in (group.rank, group.rank + 1)]
            for (name, key, weight), span in zip(trained, itertools.pairwise(ends), strict=True):
                self._shards[key] = _Shard(weight, dtype, *np.interp(stretch, span, (0, 1)))
                self._by_network[name].append(self._shards[key])

    def minimise(
        self,
        losses: Mapping[str, Sequence[Tensor]],
        learning_rate: float,
        weight_decay: float,
        max_norm: float,
    ) -> None:
        """A step for each named network on the sum of its losses, averaged over the ranks."""
        group, shards = self._group, [s for name in losses for s in self._by_network[name]]
        weights = [shard.weight for shard in shards]
        loss = sum(itertools.chain(*losses.values()), torch.zeros((), requires_grad=True))
        flat, gradients = _joined(torch.autograd.grad(loss, weights, materialize_grads=True))
        sizes = [sum(shard.weight.numel() for shard in self._by_network[name]) for name in losses]
        scales = []
        for name, part in zip(losses, group.add_up(flat).split(sizes), strict=True):
            if not math.isfinite((norm := float(part.norm()) / group.size) + loss.item()):
                raise HeartsError(
                    "A loss or gradient is not finite. Try a lower training.learning_rate."
                )
            scale = min(1, max_norm / max(norm, 1e-12)) / group.size
            scales += [scale] * len(self._by_network[name])
        with torch.no_grad():
            given = zip(shards, gradients, scales, strict=True)
            if due := [shard for shard, gradient, scale in given if shard.observe(gradient, scale)]:
                self._renew_bases(due)
            for shard, gradient in zip(shards, gradients, strict=True):
                shard.step(gradient, learning_rate, weight_decay)
            group.add_up(flat)  # So all get the same weights, however their processors round.
            torch._foreach_copy_(weights, gradients)

    def _renew_bases(self, rotated: list["_Shard"]) -> None:
        self._fetch(rotated)
        covariances = [shard.state[side] for shard in rotated for side in ("rows", "columns")]
        flat, bases = _joined(list(map(torch.zeros_like, covariances)))
        work, first = [0] * self._group.size, rotated[0].steps // STEPS_PER_BASIS
        for at in np.argsort([-len(each) for each in covariances], kind="stable"):
            work[place := work.index(min(work))] += len(bases[at]) ** 3
            if (first + place) % len(work) == self._group.rank:  # The largest goes round the ranks.
                bases[at].copy_(_eigenvectors(covariances[at]))
        self._group.add_up(flat)
        for shard, rows, columns in zip(rotated, bases[::2], bases[1::2], strict=True):
            shard.change_bases(rows, columns)

    def _fetch(self, shards: Iterable["_Shard"]) -> None:
        """The other ranks' columns, as they fetch ours."""
        means = [(s, t) for s in shards for k, t in s.state.items() if "basis" not in k]
        flat, parts = _joined([torch.zeros_like(mean) for _, mean in means])
        for (shard, mean), part in zip(means, parts, strict=True):
            shard.own(part).copy_(shard.own(mean))
        self._group.add_up(flat)
        torch._foreach_copy_([mean for _, mean in means], parts)

    def gather(self) -> Tensors:
        """The whole state, not a copy. Every rank must call this together."""
        self._fetch(self._shards.values())
        return {
            f"{name}.{key}": tensor
            for name, shard in self._shards.items()
            for key, tensor in (shard.state | {"steps": torch.tensor(shard.steps)}).items()
        }

    def restore(self, saved: Tensors) -> None:
        for name, shard in self._shards.items():
            stored = under_prefix(name, saved)
            if (momentum := stored.get("momentum")) is not None:  # Before 0.3, it was not rotated.
                if shard.rotated:
                    rows, columns = stored["row_basis"].float(), stored["column_basis"].float()
                    momentum = rows.T @ momentum @ columns
                stored["rotated_momentum"] = momentum
            shard.steps = int(stored["steps"])
            for key, tensor in shard.state.items():
                tensor.copy_(stored[key])


class _Shard:
    """A weight's state, of which this rank updates the columns between two fractions."""

    def __init__(self, weight: Tensor, dtype: torch.dtype, start: float, stop: float) -> None:
        self.weight, self._dtype, self._span = weight, dtype, (float(start), float(stop))
        self.rotated, self._idle, self.steps = _is_rotated(weight), start == stop, 0
        self.state = {key: torch.zeros_like(weight) for key in ("rotated_momentum", "squares")}
        if self.rotated:
            for side, size in zip(("row", "column"), weight.shape, strict=True):
                self.state[f"{side}s"] = weight.new_zeros(size, size)
                self.state[f"{side}_basis"] = weight.new_zeros(size, size, dtype=dtype)

    def own(self, tensor: Tensor) -> Tensor:
        """This rank's columns, in place."""
        if self._span == (0, 1):
            return tensor
        tensor, (start, stop) = tensor if tensor.ndim else tensor[None], self._span
        return tensor[..., round(tensor.shape[-1] * start) : round(tensor.shape[-1] * stop)]

    def observe(self, gradient: Tensor, scale: float) -> bool:
        """Begin a step, scaling the gradient. Returns whether the bases are due to be renewed."""
        if not self._idle:
            gradient *= scale
        self.steps = steps = self.steps + 1
        if self.rotated and not self._idle and (steps < STEPS_PER_BASIS // 2 or steps % 2 == 0):
            matrix = gradient.to(self._dtype)
            rows, columns = matrix @ self.own(matrix.T), matrix.T @ self.own(matrix).contiguous()
            self.own(self.state["rows"]).lerp_(rows.float(), 1 - COVARIANCE_DECAY)
            self.own(self.state["columns"]).lerp_(columns.float(), 1 - COVARIANCE_DECAY)
        period = STEPS_PER_BASIS * (1 if steps < SETTLED_STEPS else 4)
        return self.rotated and (steps in (1, 4, 10, 20) or steps % period == 0)

    def change_bases(self, rows: Tensor, columns: Tensor) -> None:
        """The momentum must have been gathered."""
        state, momentum, dtype = self.state, self.state["rotated_momentum"], self._dtype
        if not self._idle:
            right = state["column_basis"].T @ self.own(columns).to(dtype).contiguous()
            plain = state["row_basis"] @ (momentum.to(dtype) @ right)
            self.own(momentum).copy_(rows.to(dtype).T @ plain)
        state["row_basis"].copy_(rows)
        state["column_basis"].copy_(columns)

    def step(self, gradient: Tensor, learning_rate: float, weight_decay: float) -> None:
        """Replace `gradient` with what this rank adds to the new weight."""
        if self._idle:
            gradient.zero_()
            return
        state, slope = self.state, self.own(gradient)
        if self.rotated:  # A product in bfloat16 is many times slower on a matrix with gaps.
            rows, columns = state["row_basis"], self.own(state["column_basis"]).contiguous()
            slope = (rows.T @ (gradient.to(self._dtype) @ columns)).float()
        momentum = self.own(state["rotated_momentum"]).lerp_(slope, 1 - MOMENTUM_DECAY)
        squares = self.own(state["squares"]).lerp_(slope * slope, 1 - SQUARES_DECAY)
        unbiased = (1 - SQUARES_DECAY**self.steps) ** 0.5 / (1 - MOMENTUM_DECAY**self.steps)
        change = momentum / squares.sqrt().add_(1e-9)
        if (
            self.rotated
        ):  # Just after a new basis the squares belong to the old one: bound the step.
            change.clamp_(-1 / unbiased, 1 / unbiased).mul_(-learning_rate * unbiased)
            gradient.copy_(rows @ change.to(self._dtype) @ columns.T)
        else:
            self.own(gradient.zero_()).add_(change, alpha=-learning_rate * unbiased)
        kept = 1 - learning_rate * weight_decay * (gradient.ndim > 1)
        self.own(gradient).add_(self.own(self.weight), alpha=kept)


def _is_rotated(weight: Tensor) -> bool:
    return weight.ndim == 2 and all(side in ROTATED_SIDES for side in weight.shape)


def _cost(weight: Tensor) -> int:
    """About that of a step, in a matrix product's multiplications. Calls have a cost too."""
    return (
        10**6
        + 150 * weight.numel()
        + _is_rotated(weight) * (9 * 10**6 + weight.numel() * sum(weight.shape))
    )


def _joined(tensors: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
    """A copy of them all in a row, and views of that in their own shapes."""
    flat = torch.cat([tensor.flatten() for tensor in tensors])
    parts = flat.split([tensor.numel() for tensor in tensors])
    return flat, [part.view_as(tensor) for part, tensor in zip(parts, tensors, strict=True)]


def _eigenvectors(covariance: Tensor) -> Tensor:
    scaled = covariance / (covariance.trace() + 1e-30)
    scaled.diagonal().add_(1e-7)
    try:
        return torch.linalg.eigh(scaled).eigenvectors
    except torch.linalg.LinAlgError:  # Rarely, float32 does not converge.
        return torch.linalg.eigh(scaled.double()).eigenvectors.float()
