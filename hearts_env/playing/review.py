"""What a policy makes of each decision, from the mover's view alone."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from hearts_env.cards import ACTION_NAMES, from_set
from hearts_env.engine.batch import MOVER, view_tables
from hearts_env.engine.chance import derive_range
from hearts_env.engine.state import PHASES, VIEW
from hearts_env.errors import whole_number
from hearts_env.playing.timeline import Moment, moments_by_deal
from hearts_env.policies.base import Policy
from hearts_env.policies.lookahead import action_values
from hearts_env.records import Record
from hearts_env.render.scene import Viewpoint

DEFAULT_SAMPLES = 64
MAX_SAMPLES = 4096
_GROUPS = 16
"""The samples are drawn in this many independent groups, whose spread measures the noise."""
_STUDENT_95 = 2.131  # For _GROUPS - 1 degrees of freedom.


@dataclasses.dataclass(frozen=True)
class Option:
    action: str
    preference: float
    """How likely the policy is to take this action."""
    cost: float
    """Points lost by the deal's end, against the table's mean, compared with the favourite."""
    noise: float
    """Half the width of the cost's 95% interval."""


@dataclasses.dataclass(frozen=True)
class Decision:
    deal: int
    stage: str
    """Such as `pass` or `trick 4`."""
    seat: int
    taken: Option
    options: list[Option]
    """Every legal action, the policy's favourite first."""


class Reviewer:
    """Prices each legal action by letting `policy` play out `samples` deals that fit the view.

    Costs are counted from the policy's favourite. Counting from the action that did best in the
    samples would make a mistake of every stroke of luck.
    """

    def __init__(self, policy: Policy, name: str, samples: int = DEFAULT_SAMPLES) -> None:
        self.policy, self.name = policy, name
        self._group_size = -(-whole_number("samples", samples, _GROUPS, MAX_SAMPLES) // _GROUPS)
        self._known: dict[bytes, list[Option]] = {}

    @property
    def samples(self) -> int:
        return self._group_size * _GROUPS

    def favourites(self, views: np.ndarray) -> np.ndarray:
        """What the policy would play. Not its top preference, which equal cards may share."""
        return self.policy.choose(views, np.zeros(len(views), np.int64))

    def review(self, record: Record, seat: int | None = None) -> list[Decision]:
        """The decisions of one seat, or of all, in order. Forced moves are left out."""
        viewpoint = Viewpoint(record.rules, seat or 0, show_all=seat is None)
        deals = (self.review_deal(moments, viewpoint) for moments in moments_by_deal(record))
        return [decision for deal in deals for decision in deal.values()]

    def review_deal(self, moments: list[Moment], viewpoint: Viewpoint) -> dict[int, Decision]:
        """The decisions of the seats that `viewpoint` sees, by their place in `moments`."""
        choices = {
            place: (states, action)
            for place, (states, action) in enumerate(moments)
            if action is not None
            and viewpoint.sees(states[0].turn)
            and int(states[0].legal).bit_count() > 1
        }
        views = np.zeros(len(choices), VIEW)
        for row, (states, _) in enumerate(choices.values()):
            view_tables(states, self.policy.packed, MOVER, views[row : row + 1])
        if fresh := [row for row, view in enumerate(views) if view.tobytes() not in self._known]:
            self._price(views[fresh])
        decisions = {}
        for (place, (states, action)), view in zip(choices.items(), views, strict=True):
            options, public = self._known[view.tobytes()], view.public
            phase = PHASES[public.phase].replace("_", " ")
            decisions[place] = Decision(
                deal=int(public.deals_played) + 1,
                stage=f"trick {public.tricks_played + 1}" if phase == "play" else phase,
                seat=int(states[0].turn),
                taken=next(option for option in options if option.action == ACTION_NAMES[action]),
                options=options,
            )
        return decisions

    def _price(self, views: np.ndarray) -> None:
        noise = np.empty(_GROUPS, np.int64)
        derive_range(0, 0, noise)
        margins = action_values(
            self.policy, np.repeat(views, _GROUPS), np.tile(noise, len(views)), self._group_size
        ).reshape(len(views), _GROUPS, -1)
        players = self.policy.rules.players
        # A point taken is also a point that another seat escapes, and a margin counts both.
        values = margins * (players - 1) / players
        opinions = self.policy.preferences(views), self.favourites(views)
        for view, value, preference, favourite in zip(views, values, *opinions, strict=True):
            legal = sorted(from_set(view.legal), key=lambda a: (a != favourite, -preference[a]))
            costs = value[:, legal[:1]] - value[:, legal]
            spreads = _STUDENT_95 * costs.std(axis=0, ddof=1) / np.sqrt(_GROUPS)
            self._known[view.tobytes()] = [
                Option(ACTION_NAMES[action], float(preference[action]), float(cost), float(spread))
                for action, cost, spread in zip(legal, costs.mean(axis=0), spreads, strict=True)
            ]


def costliest(decisions: Iterable[Decision]) -> list[Decision]:
    """The mistakes, costliest first: decisions whose cost is above zero by more than its noise."""
    mistakes = (d for d in decisions if d.taken.cost > max(d.taken.noise, 0.05))
    return sorted(mistakes, key=lambda decision: -decision.taken.cost)
