"""Points, the moon, the end of a match, and the rewards paid for them."""

import numpy as np

from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.engine.bits import bit
from hearts_env.engine.jit import kernel
from hearts_env.engine.state import (
    ADD_MOON,
    CHOOSE_MOON,
    MARGIN,
    NO_MOON,
    NONE,
    RUNNING,
    SCORED,
    SUBTRACT_MOON,
    TERMINATED,
    TRUNCATED,
    WIN,
    PackedRules,
    Public,
    State,
)


@kernel
def moon_shooter(public: Public, rules: PackedRules) -> int:
    """The seat that has taken every penalty card, if the rules have a moon; or NONE."""
    if rules.moon != NO_MOON:
        for seat in range(rules.players):
            if not rules.penalty_cards & ~public.taken[seat]:
                return seat
    return NONE


@kernel
def score_deal(state: State, rules: PackedRules, moon: int) -> None:
    """Add the finished deal to the totals. `moon` is ADD_MOON or SUBTRACT_MOON, if one was shot."""
    public = state.public
    shooter = state.last_shooter = moon_shooter(public, rules)
    state.last_queen_taker = NONE
    for seat in range(rules.players):
        points = public.points[seat]
        if shooter == NONE:
            points += 0 if public.taken[seat] else rules.no_tricks_bonus
        elif seat == shooter:
            points -= rules.penalty_total * (1 if moon == ADD_MOON else 2)
        elif moon == ADD_MOON:
            points += rules.penalty_total
        state.last_points[seat] = points
        public.scores[seat] += points
        if public.taken[seat] & bit(QUEEN_OF_SPADES):
            state.last_queen_taker = seat
    public.deals_played += 1
    public.phase = SCORED
    state.ending = match_ending(public, rules)


@kernel
def _lowest_total(public: Public, rules: PackedRules) -> tuple[int, int]:
    """The lowest total, and how many seats have it."""
    best, holders = public.scores[0], 0
    for seat in range(rules.players):
        if public.scores[seat] < best:
            best, holders = public.scores[seat], 0
        holders += public.scores[seat] == best
    return best, holders


@kernel
def match_ending(public: Public, rules: PackedRules) -> int:
    if rules.deals:
        ended = public.deals_played >= rules.deals
    else:
        ended = False
        for seat in range(rules.players):
            ended |= public.scores[seat] >= rules.target
        if ended and rules.play_on_ties:
            ended = _lowest_total(public, rules)[1] == 1
    if ended:
        return TERMINATED
    return TRUNCATED if public.deals_played >= rules.max_deals else RUNNING


@kernel
def win_share(public: Public, rules: PackedRules, seat: int) -> float:
    """The seat's part of the win if the match ended on these totals."""
    best, holders = _lowest_total(public, rules)
    return 1 / holders if public.scores[seat] == best else 0.0


@kernel
def margin(points: np.ndarray, rules: PackedRules, seat: int) -> float:
    """The other seats' mean points minus this seat's."""
    total = 0
    for other in range(rules.players):
        total += points[other]
    return (total - rules.players * points[seat]) / (rules.players - 1)


@kernel
def _reward_for(points: np.ndarray, rules: PackedRules, seat: int) -> float:
    return margin(points, rules, seat) if rules.reward == MARGIN else float(-points[seat])


@kernel
def pay(state: State, rules: PackedRules, rewards: np.ndarray) -> None:
    """Add to `rewards` [players] what the trick or the deal that just ended has earned."""
    if rules.reward == WIN:
        if state.ending == TERMINATED:
            for seat in range(rules.players):
                rewards[seat] += win_share(state.public, rules, seat)
        return
    # Paying the change in whole points makes dense rewards add up to the sparse ones.
    points = state.last_points if state.public.phase == SCORED else state.public.points
    for seat in range(rules.players):
        state.paid[seat] = points[seat] - state.paid[seat]
    for seat in range(rules.players):
        rewards[seat] += _reward_for(state.paid, rules, seat)
    for seat in range(rules.players):
        state.paid[seat] = points[seat]


@kernel
def forfeit_reward(state: State, rules: PackedRules, seat: int) -> float:
    """A reward below the sum of all that `seat` could still be paid by playing on."""
    if rules.reward == WIN:
        return -1.0
    public, others = state.public, rules.players - 1
    subtracts = rules.moon == SUBTRACT_MOON or rules.moon == CHOOSE_MOON
    moon_credit = rules.penalty_total if subtracts else 0
    no_tricks_credit = max(0, -rules.no_tricks_bonus)
    most_points = rules.penalty_total + max(0, rules.no_tricks_bonus)
    # What the other seats together can score in a deal at the least, negated.
    others_credit = moon_credit - rules.bonus_total + others * no_tricks_credit

    deals = min(rules.deals, rules.max_deals) if rules.deals else rules.max_deals
    deals_left = deals - public.deals_played
    loss = float(deals_left * most_points)
    if not rules.deals and not rules.play_on_ties:
        loss = min(loss, max(0, rules.target - 1 - public.scores[seat]) + most_points)
    if rules.reward == MARGIN:
        others_gain = float(deals_left * others_credit)
        if not subtracts and others_credit <= rules.penalty_total:
            # No deal then sums to less than 0, so the others gain at most what this seat loses.
            others_gain = min(others_gain, loss)
        loss += others_gain / others
    return -loss - 1 - _reward_for(state.paid, rules, seat)
