"""Points, the moon, the end of a match, and the rewards paid for them."""

import numpy as np

from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.engine.bits import bit
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import last_taker, partner_of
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
    """The seat that has taken every penalty card, if the rules have a moon; or NONE.

    Of a pair, it is the one who took the last of them.
    """
    if rules.moon != NO_MOON:
        for seat in range(rules.sides):
            if not rules.penalty_cards & ~public.taken[seat]:
                return last_taker(public, rules, rules.penalty_cards) if rules.teams else seat
    return NONE


@kernel
def moon_worth(public: Public, rules: PackedRules, shooter: int) -> int:
    return rules.penalty_total * (2 if rules.sun and public.taken[shooter] == rules.deck else 1)


@kernel
def total_after(total: int, points: int, rules: PackedRules) -> int:
    """A match total once a deal's `points` are added, and any rebate that they earn is made."""
    if points:
        for rebate in range(rules.rebate_count):
            if total + points == rules.rebate_from[rebate]:
                return rules.rebate_to[rebate]
    return total + points


@kernel
def deal_points(public: Public, rules: PackedRules, seat: int, shooter: int, moon: int) -> int:
    """What the finished deal scores a seat, before any rebate."""
    points = public.points[seat]
    if shooter == NONE:
        return points if public.taken[seat] else rules.no_tricks_bonus
    worth = moon_worth(public, rules, shooter)
    if seat == shooter or seat == partner_of(shooter, rules):
        return points - rules.penalty_total - (0 if moon == ADD_MOON else worth)
    return points + (worth if moon == ADD_MOON else 0)


@kernel
def score_deal(state: State, rules: PackedRules, moon: int) -> None:
    """Add the finished deal to the totals. `moon` is ADD_MOON or SUBTRACT_MOON, if one was shot."""
    public = state.public
    shooter = state.last_shooter = moon_shooter(public, rules)
    state.last_queen_taker = NONE
    for seat in range(rules.players):
        points = deal_points(public, rules, seat, shooter, moon)
        total = total_after(public.scores[seat], points, rules)
        state.last_points[seat] = total - public.scores[seat]
        public.scores[seat] = total
        if public.taken[seat] & bit(QUEEN_OF_SPADES):
            state.last_queen_taker = seat
    if rules.teams:
        state.last_queen_taker = last_taker(public, rules, bit(QUEEN_OF_SPADES))
    public.deals_played += 1
    public.phase = SCORED
    state.ending = match_ending(public, rules)


@kernel
def _lowest_total(public: Public, rules: PackedRules) -> tuple[int, int]:
    """The lowest total, and how many sides have it."""
    best, holders = public.scores[0], 0
    for seat in range(rules.sides):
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
    """The part of the win that the seat's side has on these totals: partners both get all of it."""
    best, holders = _lowest_total(public, rules)
    return 1 / holders if public.scores[seat] == best else 0.0


@kernel
def margin(points: np.ndarray, rules: PackedRules, seat: int) -> float:
    """The other sides' mean points minus this seat's. Partners both hold their pair's `points`."""
    total = 0
    for other in range(rules.sides):
        total += points[other]
    return (total - rules.sides * points[seat]) / (rules.sides - 1)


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
    public, others = state.public, rules.sides - 1
    subtracts = rules.moon == SUBTRACT_MOON or rules.moon == CHOOSE_MOON
    dearest_moon = rules.penalty_total * (2 if rules.sun else 1)
    moon_credit = dearest_moon if subtracts else 0
    no_tricks_credit = max(0, -rules.no_tricks_bonus)
    greatest_rise, lowest_rebate = 0, rules.rebate_to[0]
    for rebate in range(rules.rebate_count):
        greatest_rise = max(greatest_rise, rules.rebate_to[rebate] - rules.rebate_from[rebate])
        lowest_rebate = min(lowest_rebate, rules.rebate_to[rebate])
    most_points = dearest_moon + max(0, rules.no_tricks_bonus) + greatest_rise
    # What the other sides together can score in a deal at the least, negated.
    others_credit = moon_credit - rules.bonus_total + others * no_tricks_credit

    deals = min(rules.deals, rules.max_deals) if rules.deals else rules.max_deals
    deals_left = deals - public.deals_played
    loss = float(deals_left * most_points)
    if not rules.deals and not rules.play_on_ties:
        loss = min(loss, max(0, rules.target - 1 - public.scores[seat]) + most_points)
    if rules.reward == MARGIN:
        others_gain = float(deals_left * others_credit)
        if rules.rebate_count:
            # However many rebates a side earns, none leaves it below the lowest of them.
            for other in range(rules.sides):
                if other != seat % rules.sides:
                    others_gain += max(0, public.scores[other] - lowest_rebate)
        elif not subtracts and others_credit <= rules.penalty_total:
            # No deal then sums to less than 0, so the others gain at most what this seat loses.
            others_gain = min(others_gain, loss)
        loss += others_gain / others
    return -loss - 1 - _reward_for(state.paid, rules, seat)
