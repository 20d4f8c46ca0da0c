"""Random play under random rules, checked at every step.

For a long run: `python -m tests.engine.soak 100000000`.
"""

import collections
import sys

import numpy as np

from hearts_env.engine.batch import new_tables, start_matches
from hearts_env.engine.bits import bit, count, suit_cards, suit_of
from hearts_env.engine.chance import derive, random_member
from hearts_env.engine.deal import start_match
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import partner_of, points_of
from hearts_env.engine.state import (
    MARGIN,
    NONE,
    PASSING,
    PLAYING,
    POINTS,
    REWARDS,
    RUNNING,
    TERMINATED,
    TRUNCATED,
    VIEW,
    pack,
)
from hearts_env.engine.step import DEAL_SCORED, DEALT, ENDED, step
from hearts_env.engine.view import fill_view, is_decision
from tests.support import random_rules

EVENTS = ("deals", "moons", "misdeals", "matches", "truncations", "suns", "rebates")
STEPS_PER_RULES = 10_000


@kernel
def check_table(state, rules):
    public = state.public
    everywhere, total, taken, played = public.played, count(public.played), public.trick, 0
    for seat in range(rules.players):
        aside = state.passed[seat] if public.phase == PASSING else 0
        everywhere |= state.hands[seat] | aside
        total += count(state.hands[seat]) + count(aside)
        held = state.hands[seat] | aside | public.played_by[seat]
        assert count(held) == rules.hand_size, "a seat's cards are not a whole hand"
        if seat < rules.sides:
            assert not taken & public.taken[seat], "a card is taken twice"
        partner = partner_of(seat, rules)
        assert public.taken[seat] == public.taken[partner], "partners do not pool their tricks"
        assert public.scores[seat] == public.scores[partner], "partners' totals differ"
        if state.passed[seat] & rules.unpassable:
            assert not held & ~aside & ~state.received[seat] & ~rules.unpassable, "a bad pass"
        assert not state.hands[seat] & public.voids[seat], "a seat holds a suit it showed out of"
        assert public.points[seat] == points_of(public.taken[seat], rules), "points are miscounted"
        taken |= public.taken[seat]
        played |= public.played_by[seat]
    assert everywhere == rules.deck and total == count(rules.deck), "cards are not conserved"
    assert taken == played == public.played, "played cards are not all in tricks"
    assert state.legal, "the seat to move has no legal action"
    if public.phase == PLAYING or public.phase == PASSING:
        assert not state.legal & ~state.hands[state.turn], "a card not held is legal"
    if public.trick_size:
        led = suit_cards(suit_of(public.plays[public.play_count - public.trick_size]))
        assert not (state.hands[state.turn] & led and state.legal & ~led), "a revoke is legal"
    assert public.deals_played < rules.max_deals, "the match has run past max_deals"


@kernel
def took_all(before, state, rules):
    """Whether the shooter's side won every trick, from the table `before` the last action."""
    shooter = state.last_shooter
    closer = state.closing_winner if state.ending == RUNNING else state.public.leader
    earlier = before.played & ~before.trick
    return before.taken[shooter] == earlier and closer % rules.sides == shooter % rules.sides


@kernel
def check_points(before, state, rules, sun):
    """The deal's points add up, unless a rebate may be among them. Returns whether one may."""
    points, rebated = -rules.bonus_total, False
    for side in range(rules.sides):
        total = state.public.scores[side]
        assert total == before.scores[side] + state.last_points[side], "a total is miscounted"
        points += state.last_points[side]
        made = missed = False
        for rebate in range(rules.rebate_count):
            made |= total == rules.rebate_to[rebate]
            missed |= total == rules.rebate_from[rebate] and state.last_points[side] != 0
        assert made or not missed, "a rebate was not made"
        rebated |= made
    if rebated:
        return True
    if state.last_shooter != NONE:
        worth = rules.penalty_total * (2 if sun else 1)
        assert points in ((rules.sides - 1) * worth, -worth), "a moon's points do not add up"
    elif rules.no_tricks_bonus:
        bonuses, rest = divmod(points - rules.penalty_total, rules.no_tricks_bonus)
        assert rest == 0 and 0 <= bonuses < rules.sides, "points and bonuses do not add up"
    else:
        assert points == rules.penalty_total, "points do not add up"
    return False


@kernel
def check_rewards(state, rules, rewards):
    """`rewards` so far are those of the totals."""
    scores, wins = 0, 0.0
    for side in range(rules.sides):
        scores += state.public.scores[side]
        wins += rewards[side]
    for seat in range(rules.players):
        own = state.public.scores[seat]
        if rules.reward == MARGIN:
            due = (scores - own) / (rules.sides - 1) - own
            assert abs(rewards[seat] - due) < 1e-9, "margin rewards do not add up"
        elif rules.reward == POINTS:
            assert rewards[seat] == -own, "points rewards do not add up"
        else:
            assert abs(wins - (state.ending == TERMINATED)) < 1e-9, "the win is not shared out"
            assert rewards[seat] == rewards[partner_of(seat, rules)], "partners' results differ"


@kernel
def play_checked(states, packed, key, steps, views, rewards, events_seen):
    state, rules = states[0], packed[0]
    for index in range(steps):
        check_table(state, rules)
        fill_view(state, rules, state.turn, views[0])
        assert is_decision(views[0], rules), "a real view is refused"
        action = random_member(derive(key, index), state.legal)
        assert state.legal & bit(action)
        before = views[0].public  # The view has been checked, so it can hold the table as it was.
        views[0].public = state.public
        events = step(state, rules, action, rewards)
        assert (events & ENDED != 0) == (state.ending != RUNNING), "the end is not announced"
        if events & DEAL_SCORED:
            sun = state.last_shooter != NONE and rules.sun and took_all(before, state, rules)
            rebated = check_points(before, state, rules, sun)
            check_rewards(state, rules, rewards)
            events_seen[5] += sun
            events_seen[6] += rebated
            events_seen[0] += 1
            events_seen[1] += state.last_shooter != NONE
        elif events & DEALT:
            events_seen[2] += 1
        if events & ENDED:
            events_seen[3] += 1
            events_seen[4] += state.ending == TRUNCATED
            for seat in range(rules.players):
                rewards[seat] = 0
            start_match(state, rules)


def soak(steps, steps_per_rules=STEPS_PER_RULES):
    """Returns how often each of EVENTS happened."""
    events, views = np.zeros(len(EVENTS), np.int64), np.zeros(1, VIEW)
    for seed in range(steps // steps_per_rules):
        rules = random_rules(seed)
        packed, states = pack(rules, REWARDS[seed % 3], seed % 2 == 0), new_tables(1, seed)
        start_matches(states, packed)
        try:
            play_checked(states, packed, seed, steps_per_rules, views, np.zeros(6), events)
        except AssertionError as error:
            raise AssertionError(f"Seed {seed}, {rules!r}: {error}") from None
    return collections.Counter(dict(zip(EVENTS, events.tolist(), strict=True)))


if __name__ == "__main__":
    print("No invariant broken:", dict(soak(int(sys.argv[1]))))
