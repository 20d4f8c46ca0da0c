"""What a policy makes of each decision, from the mover's view alone."""

import dataclasses
from collections.abc import Callable, Iterable

import numpy as np

from hearts_env import analysis
from hearts_env.analysis.advice import label
from hearts_env.analysis.options import MAX_SAMPLES, MIN_SAMPLES
from hearts_env.cards import ACTION_NAMES
from hearts_env.engine.batch import MOVER, new_scratch, view_tables
from hearts_env.engine.state import PASSING
from hearts_env.errors import whole_number
from hearts_env.evaluation.intervals import t_quantile
from hearts_env.playing.timeline import Moment, is_settled, moments_by_deal, stage
from hearts_env.policies.base import Policy, distinct_actions
from hearts_env.records import Record
from hearts_env.render.scene import Viewpoint

_SHARED_FIGURES = (
    "cost",
    "win_chance",
    "takes_trick",
    "takes_queen",
    "makes_moon",
    "concedes_moon",
)


@dataclasses.dataclass(frozen=True)
class Option:
    action: str
    """A card or a choice, or the cards of a pass with spaces between them."""
    label: str
    """The same, and after slashes any cards that are equal to it."""
    preference: float
    """How likely the policy is to make this move."""
    cost: float
    """Points lost against the table's mean, compared with the best option."""
    noise: float
    """Half the width of the cost's 95% interval."""
    win_chance: float | None
    takes_trick: float | None
    """How often the move ends with this trick taken, and so on: see docs/analysis.md."""
    takes_queen: float
    makes_moon: float
    concedes_moon: float

    @property
    def is_mistake(self) -> bool:
        """Whether the cost is above zero by more than its noise."""
        return self.cost > max(self.noise, 0.05)


@dataclasses.dataclass(frozen=True)
class Decision:
    deal: int
    stage: str
    """Such as `pass` or `trick 4`."""
    seat: int
    taken: Option
    options: list[Option]
    """The best first."""


class Reviewer:
    """Gives hints and reviews by `policy`'s analysis, on `samples` deals or its usual number."""

    def __init__(self, policy: Policy, name: str, samples: int | None = None) -> None:
        self.policy, self.name, self.samples = policy, name, samples
        if samples is not None:
            self.samples = whole_number("samples", samples, MIN_SAMPLES, MAX_SAMPLES)
        self._known: dict[tuple[bytes, tuple[int, ...]], analysis.Analysis] = {}

    def hint(self, view: np.ndarray) -> list[str]:
        """The best move in one VIEW [1]: an action, or the rest of a pass."""
        return [ACTION_NAMES[action] for action in self._analysis(view).moves[0].actions]

    def review(self, record: Record, seat: int | None = None) -> list[Decision]:
        """The decisions of one seat, or of all, in order. Those that cannot matter are left out."""
        viewpoint = Viewpoint(record.rules, seat or 0, show_all=seat is None)
        deals = (self.review_deal(moments, viewpoint) for moments in moments_by_deal(record))
        return [decision for deal in deals for decision in deal.values()]

    def review_deal(
        self,
        moments: list[Moment],
        viewpoint: Viewpoint,
        advance: Callable[[], None] = lambda: None,
    ) -> dict[int, Decision]:
        """The decisions of the seats that `viewpoint` sees, by their place in `moments`.

        `advance` is called at each moment.
        """
        decisions = {}
        for place, (states, action) in enumerate(moments):
            advance()
            seat, view = int(states[0].turn), new_scratch()
            if action is None or not viewpoint.sees(seat) or is_settled(states, viewpoint.rules):
                continue
            view_tables(states, self.policy.packed, MOVER, view)
            public, passing = view[0].public, view[0].public.phase == PASSING
            due = public.pass_count if passing else 1
            move = [later for _, later in moments[place : place + due] if later is not None]
            choice = int(distinct_actions(view, self.policy.packed)[0]).bit_count() > 1
            if choice and len(move) == due and not (passing and view[0].passed):
                decisions[place] = Decision(
                    int(public.deals_played) + 1, stage(states), seat, *self._options(view, move)
                )
        return decisions

    def _analysis(self, view: np.ndarray, made: tuple[int, ...] = ()) -> analysis.Analysis:
        if (key := (view.tobytes(), made)) not in self._known:
            self._known[key] = analysis.analyse_view(
                self.policy, view, samples=self.samples, made=made
            )
        return self._known[key]

    def _options(self, view: np.ndarray, move: list[int]) -> tuple[Option, list[Option]]:
        found = self._analysis(view, tuple(move))
        reach, options = t_quantile(found.samples - 1), []
        for judged in found.moves:
            named = judged
            if judged is found.made:
                named = dataclasses.replace(judged, action=move[0], actions=tuple(sorted(move)))
            action = " ".join(ACTION_NAMES[each] for each in named.actions)
            figures = {name: getattr(judged, name) for name in _SHARED_FIGURES}
            noise = judged.cost_error * reach
            options.append(Option(action, label(named), judged.probability, noise=noise, **figures))
        return options[found.moves.index(found.made or found.moves[0])], options


def costliest(decisions: Iterable[Decision]) -> list[Decision]:
    """The mistakes, costliest first."""
    mistakes = (decision for decision in decisions if decision.taken.is_mistake)
    return sorted(mistakes, key=lambda decision: -decision.taken.cost)
