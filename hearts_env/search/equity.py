"""Match equity: a seat's chance of winning from the totals.

It comes from finishing the match many times with the `results` of other deals (their points, int64
[k, players]), which costs far less than playing it out.
"""

from typing import Any

import numpy as np

from hearts_env.engine.chance import below, derive
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import seat_after
from hearts_env.engine.scoring import match_ending, total_after
from hearts_env.engine.state import RUNNING, PackedRules, Public

GREATEST_STAKE = 0.27
"""The chance that a unit of margin brings in the last deal of an open match, as measured."""
MARGIN_WORTH = 0.006
"""A unit of margin counts as this much chance, which gives an aim to a seat with none at stake."""


def stakes(chances: Any, deals_left: Any) -> Any:
    """About how much chance a unit of margin brings, for numbers, arrays or tensors.

    It is nearly the slope of a normal distribution at that chance, as if totals were random walks.
    """
    return GREATEST_STAKE * ((4 * chances * (1 - chances)) ** 0.8 / deals_left**0.5)


@kernel
def add_deal(public: Public, rules: PackedRules, results: np.ndarray, key: int) -> None:
    noise = derive(key, public.deals_played)
    result, turned = below(noise, len(results)), (noise & 0xFFFF) * rules.players >> 16
    for seat in range(rules.players):
        points = results[result, seat_after(seat, turned, rules.players)]  # Pairs stay opposite.
        if rules.rebate_count:  # Asking in any case would double the time of a simulation.
            points = total_after(public.scores[seat], points, rules) - public.scores[seat]
        public.scores[seat] += points
    public.deals_played += 1


@kernel
def finish_match(
    start: Public, rules: PackedRules, results: np.ndarray, key: int, horizon: int, public: Public
) -> None:
    """Write the totals of one way for the match to end, after `horizon` more deals at the most."""
    public.deals_played = start.deals_played
    for seat in range(rules.players):
        public.scores[seat] = start.scores[seat]
    for _ in range(horizon):
        if match_ending(public, rules) != RUNNING:
            break
        add_deal(public, rules, results, key)
