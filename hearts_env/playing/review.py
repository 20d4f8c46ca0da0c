"""What a policy makes of each decision, from the mover's view alone."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from hearts_env.cards import ACTION_NAMES, from_set
from hearts_env.engine.batch import MOVER, view_tables
from hearts_env.engine.state import PHASES, VIEW
from hearts_env.errors import whole_number
from hearts_env.evaluation.intervals import t_quantile
from hearts_env.playing.timeline import Moment, moments_by_deal
from hearts_env.policies.base import Policy, distinct_actions
from hearts_env.records import Record
from hearts_env.render.scene import Viewpoint

DEFAULT_SAMPLES = 64
MIN_SAMPLES, MAX_SAMPLES = 16, 4096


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
    """Prices each legal action by the search of `policy`, on `samples` deals that fit the view.

    Costs are counted from the policy's favourite. Counting from the action that did best in the
    samples would make a mistake of every stroke of luck.
    """

    def __init__(self, policy: Policy, name: str, samples: int = DEFAULT_SAMPLES) -> None:
        self.policy, self.name = policy, name
        self.samples = whole_number("samples", samples, MIN_SAMPLES, MAX_SAMPLES)
        self._known: dict[bytes, list[Option]] = {}

    def favourites(self, views: np.ndarray) -> np.ndarray:
        """The policy's likeliest action in each view, whatever else it is asked with."""
        each = (self.policy.preferences(views[row : row + 1]) for row in range(len(views)))
        return np.array([preferences.argmax() for preferences in each], np.int64)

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
        for row, view in enumerate(views):
            if view.tobytes() not in self._known:
                self._known[view.tobytes()] = self._options(views[row : row + 1])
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

    def _options(self, view: np.ndarray) -> list[Option]:
        policy, preferences = self.policy, self.policy.preferences(view)[0]
        legal = sorted(from_set(view["legal"][0]), key=lambda action: -preferences[action])
        distinct = from_set(distinct_actions(view, policy.packed)[0])
        tried_as = {action: next(move for move in distinct if move >= action) for action in legal}
        search = policy.start_search(view, 0)
        search.try_moves(distinct, self.samples)
        gains, errors = search.estimates(len(preferences), baseline=tried_as[legal[0]])
        # A point taken is also a point that another side escapes, and a margin counts both.
        scale = 1 - 1 / int(policy.packed["sides"][0])
        costs, spreads = 0 - gains * scale, errors * scale * t_quantile(self.samples - 1)
        return [
            Option(ACTION_NAMES[a], float(preferences[a]), float(costs[move]), float(spreads[move]))
            for a, move in tried_as.items()
        ]


def costliest(decisions: Iterable[Decision]) -> list[Decision]:
    """The mistakes, costliest first: decisions whose cost is above zero by more than its noise."""
    mistakes = (d for d in decisions if d.taken.cost > max(d.taken.noise, 0.05))
    return sorted(mistakes, key=lambda decision: -decision.taken.cost)
