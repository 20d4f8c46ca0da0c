"""Every option in a position, with its figures."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hearts_env.analysis import outcomes as column
from hearts_env.analysis.holders import holders
from hearts_env.analysis.moves import Moves
from hearts_env.analysis.position import position_view
from hearts_env.cards import ACTION_NAMES, from_set
from hearts_env.engine.chance import POLICY_NOISE, derive, key_from_seed
from hearts_env.engine.state import PASSING, PLAYING, pack
from hearts_env.errors import whole_number
from hearts_env.evaluation.intervals import t_quantile
from hearts_env.nn.layers import POINTS_PER_LOGIT
from hearts_env.policies.base import Policy
from hearts_env.policies.loading import load_policy
from hearts_env.rules import Rules, RulesLike
from hearts_env.search.equity import worth_in_points
from hearts_env.search.search import mean_and_error
from hearts_env.search.selection import PRIOR_SPREAD
from hearts_env.util.threads import thread_count

MIN_SAMPLES, MAX_SAMPLES = 16, 65_536
CARDS_PLAYED, USUAL_SAMPLES = 26_000, (24, 512)
"""By default, all the rollouts together play about so many cards, on between so many deals."""
LEAST_PROBABILITY = 1e-6


@dataclasses.dataclass(frozen=True)
class Option:
    """A move, and what comes of it. docs/analysis.md describes the figures."""

    action: int
    """For a whole pass, its lowest card."""
    actions: tuple[int, ...]
    """The action, or the cards of the whole pass that was judged."""
    equals: tuple[int, ...]
    """The legal actions that come to the same as `action`, itself included."""
    probability: float
    margin: float
    margin_error: float
    win_chance: float | None
    cost: float
    cost_error: float
    cost_ci95: float
    """Half the width of the cost's 95% interval."""
    takes_trick: float | None
    takes_queen: float
    makes_moon: float
    concedes_moon: float

    @property
    def name(self) -> str:
        return ACTION_NAMES[self.action]

    @property
    def names(self) -> list[str]:
        return [ACTION_NAMES[action] for action in self.actions]

    @property
    def label(self) -> str:
        """A pass as its cards, and equal cards with a slash between them."""
        if len(self.actions) > 1:
            return " ".join(self.names)
        equals = sorted(self.equals, key=lambda action: (action != self.action, -action))
        return "/".join(ACTION_NAMES[action] for action in equals)

    @property
    def is_mistake(self) -> bool:
        """Whether the cost is above zero by more than its noise."""
        return self.cost > max(self.cost_ci95, 0.05)


@dataclasses.dataclass(frozen=True)
class Analysis:
    options: list[Option]
    """Every legal action, best first. In a pass, a card has the figures of its best pass."""
    moves: list[Option]
    """What a person chooses between, best first: equal cards once, and passes whole."""
    holders: np.ndarray
    """float [players, 52], the viewer being seat 0."""
    samples: int
    made: Option | None = None
    """Which of `moves` was made, if that was given."""


def analyse(
    position: Mapping[str, Any],
    policy: Any = "champion",
    rules: RulesLike | None = None,
    seed: int | None = 0,
    *,
    samples: int | None = None,
    threads: int | None = None,
    **overrides: Any,
) -> Analysis:
    """For an observation, or a view of the line protocol. See docs/analysis.md."""
    view, rules = position_view(position, rules, overrides, policy)
    loaded = load_policy(policy, rules, seed)
    try:
        return analyse_view(loaded, view, seed, samples=samples, threads=threads)
    finally:
        if not isinstance(policy, Policy):
            loaded.close()


def analyse_view(
    policy: Policy,
    view: np.ndarray,
    seed: int | None = 0,
    *,
    samples: int | None = None,
    threads: int | None = None,
    made: Sequence[int] = (),
) -> Analysis:
    """For one VIEW [1] of a seat to move. `made` is a legal move to judge among the others."""
    rules, key, moves = policy.rules, key_from_seed(seed, POLICY_NOISE), Moves(policy, view)
    judged = sorted(moves.probabilities, key=lambda move: -moves.probabilities[move])
    passing = view["public"]["phase"].item() == PASSING
    if samples is None:  # A few cards more stand for the cost of valuing the end.
        cards = len(rules.deck) - view["public"]["play_count"].item() + 8
        cards += rules.players * view["public"]["pass_count"].item() * passing
        samples = int(np.clip(CARDS_PLAYED / cards / len(judged), *USUAL_SAMPLES))
    samples = whole_number("samples", samples, MIN_SAMPLES, MAX_SAMPLES)
    move_made = moves.include(list(made)) if made else None
    judged += moves.probabilities.keys() - judged

    search = policy.start_search(view, derive(key, 0))
    search.policy = player = search.policy.seated_at(rules)
    search.value = column.outcomes_after(search.value, player, view)
    search.threads = thread_count(threads) if player.thread_safe else 1
    in_play = view["public"]["phase"].item() == PLAYING
    options = _options(moves, judged, search.try_moves(judged, samples), rules, in_play)
    ranked = sorted(options.values(), key=lambda option: option.cost)
    return Analysis(
        _by_action(moves, ranked),
        ranked,
        holders(policy, view, derive(key, 1)),
        samples,
        options.get(move_made or 0),
    )


def _options(
    moves: Moves, judged: list[int], results: np.ndarray, rules: Rules, in_play: bool
) -> dict[int, Option]:
    """From `results` [moves, deals, columns], with the policy's favourite move first."""
    margins, wins, means = results[..., column.JUDGED], _win_chances(results), results.mean(axis=1)
    worth, unit = margins, 26 / rules.penalty_total
    if rules.deals != 1:
        worth = worth_in_points(wins, margins * unit, means[:, column.DEALS_LEFT].mean()) / unit
    probabilities = np.array([moves.probabilities[move] for move in judged])
    believed = _believed_share(*mean_and_error((worth - worth[0]) * unit), probabilities)

    def tempered(by_deal: np.ndarray) -> np.ndarray:
        return by_deal[0].mean() + believed * (by_deal - by_deal[0]).mean(axis=1)

    best = tempered(worth).argmax()
    # A point taken is also a point that another side escapes, and a margin counts both.
    worth = worth * (1 - 1 / int(pack(rules)["sides"][0]))
    columns = {
        "probability": probabilities,
        "margin": tempered(margins),
        "margin_error": mean_and_error(margins)[1],
        "win_chance": tempered(wins).clip(0, 1) if rules.deals != 1 else None,
        "cost": tempered(worth)[best] - tempered(worth),
        "cost_error": mean_and_error(worth[best] - worth)[1],
        "cost_ci95": mean_and_error(worth[best] - worth)[1] * t_quantile(results.shape[1] - 1),
        "takes_trick": means[:, column.TRICK] if in_play else None,
        "takes_queen": means[:, column.QUEEN],
        "makes_moon": means[:, column.MOON_MADE],
        "concedes_moon": means[:, column.MOON_CONCEDED],
    }
    options = {}
    for row, move in enumerate(judged):
        actions = equals = from_set(move)
        if moves.is_pass:
            equals = actions[:1]
        else:
            equals = next(run for run in moves.runs if actions[0] in run)
            actions = [max(reversed(equals), key=lambda action: moves.preferences[action])]
        figures: Any = {k: v if v is None else float(v[row]) for k, v in columns.items()}
        options[move] = Option(actions[0], tuple(actions), tuple(equals), **figures)
    return options


def _win_chances(results: np.ndarray) -> np.ndarray:
    """[moves, deals], less the luck of how each deal went on after it was judged."""
    luck = results[..., column.MARGIN] - results[..., column.JUDGED]
    wins, spread = results[..., column.WIN], luck - luck.mean(axis=1, keepdims=True)
    return wins - luck * (wins * spread).sum() / max((spread**2).sum(), 1e-9)


def _believed_share(gains: np.ndarray, errors: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """How much of each move's gain over the favourite to believe, from 0 to 1.

    Of many moves, one will seem to gain by luck. So a gain shrinks towards the policy's own opinion
    while it is uncertain: by one standard error at the least, and two at the most.
    """
    odds = np.maximum(probabilities, LEAST_PROBABILITY) / max(probabilities[0], LEAST_PROBABILITY)
    trust = PRIOR_SPREAD**2 / (PRIOR_SPREAD**2 + errors**2)
    shrunk = trust * gains + (1 - trust) * POINTS_PER_LOGIT * np.log(odds)
    believed = np.clip(shrunk, gains - 2 * errors, gains - errors)
    return np.where(gains > 0, believed / np.maximum(gains, 1e-12), 1).clip(0, 1)


def _by_action(moves: Moves, ranked: list[Option]) -> list[Option]:
    """Each legal action, with the figures of the best move that holds it or one of its equals."""
    options = {}
    for move in ranked:
        runs = [run for run in moves.runs if set(run) & set(move.actions)]
        equals = {action: tuple(run) for run in runs for action in run if action not in options}
        order = sorted(equals, key=lambda a: (a not in move.actions, -moves.preferences[a], -a))
        for action in order:
            options[action] = dataclasses.replace(
                move,
                action=action,
                actions=move.actions if moves.is_pass else (action,),
                equals=equals[action],
                probability=float(moves.preferences[action]),
            )
    return list(options.values())
