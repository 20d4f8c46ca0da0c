"""Backpropagation through time: a recurrent module goes through its seats' matches again."""

from typing import Any

import torch
from torch import Tensor, nn

from ..networks.inputs import Inputs
from ..networks.model import Outputs
from ..networks.recurrence import Recurrence
from ..rollout.selfplay import Rollout

_BY_CANDIDATE = ("cards", "owner", "action")


def whole_matches(rollout: Rollout, count: int) -> list[Tensor]:
    """All the rows in `count` parts, with each seat's match in one, in the order to unroll."""
    seats, seat = _places(rollout, rollout.rows)[0].unique(return_inverse=True)
    part = torch.randperm(len(seats), device=seat.device)[seat] % count
    order = _times(rollout, rollout.rows).argsort(stable=True)
    return [order[part[order] == number] for number in range(count)]


def unroll(
    module: nn.Module, rollout: Rollout, rows: Tensor, inputs: Inputs
) -> tuple[Tensor, Outputs]:
    """`run_policy` for one of those parts. Step k of a deal is each seat's kth choice in it."""
    episodes, (slots, deals, _) = rollout.episodes, _places(rollout, rows)
    slots, slot = slots.unique(return_inverse=True)
    tables, seats = slots // episodes.rules.players, slots % episodes.rules.players
    recurrence, steps = Recurrence(module, len(slots), rows.device), []
    first = shown = 0
    for size in _times(rollout, rows).unique_consecutive(return_counts=True)[1].tolist():
        while recurrence.sees_deals and shown < deals[first]:
            played = episodes.deal_of(tables, shown)
            there, shown = (played >= 0).nonzero().squeeze(1), shown + 1
            recurrence.end_deal(episodes.finished(played[there], seats[there]), there)
        steps.append(recurrence.step(_part(inputs, first, first + size), slot[first:][:size]))
        first += size
    logits, outputs = zip(*steps, strict=True)
    return torch.cat(logits), {key: _joined([each[key] for each in outputs]) for key in outputs[0]}


def _places(rollout: Rollout, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each decision's slot, its deal's place in the match, and its own among the seat's there."""
    states, table = rollout.states[rows], rollout.table[rows]
    chain, order = (table * rollout.episodes.rules.players + states.field("turn")).sort(stable=True)
    choice = torch.empty_like(order)
    choice[order] = torch.arange(len(order)).to(order) - torch.searchsorted(chain, chain)
    slots = rollout.episodes.slots(table, states.field("turn"))
    return slots, states.field("public", "deals_played"), choice


def _times(rollout: Rollout, rows: Tensor) -> Tensor:
    _, deal, choice = _places(rollout, rows)
    return deal * len(rollout) + choice


def _part(inputs: Any, first: int, stop: int) -> Inputs:
    """Those of the decisions from `first` to `stop`."""
    low, high = int(inputs.starts[first]), int(inputs.ends[stop - 1])
    part = inputs._make(
        column[low:high] if name in _BY_CANDIDATE else column[first:stop]
        for name, column in inputs._asdict().items()
    )
    return part._replace(owner=part.owner - first, starts=part.starts - low, ends=part.ends - low)


def _joined(parts: list[Any]) -> Any:
    return torch.cat(torch.atleast_1d(parts)) if isinstance(parts[0], Tensor) else parts
