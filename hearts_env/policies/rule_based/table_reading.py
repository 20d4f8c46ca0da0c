"""What a rule-based player reads off the table. All of it is public, or the seat's own hand."""

from hearts_env.engine.bits import CardSet, bit, count, highest
from hearts_env.engine.jit import inline_kernel, kernel
from hearts_env.engine.play import partner_of, seat_after
from hearts_env.engine.state import NO_MOON, NONE, PackedRules, Public


@kernel
def dearest(cards: CardSet, rules: PackedRules, sign: int = 1) -> int:
    """The card with the most points or, with a `sign` of -1, the fewest; of equals, the highest."""
    best = highest(cards)
    while cards:
        card = highest(cards)
        if sign * rules.points[card] > sign * rules.points[best]:
            best = card
        cards ^= bit(card)
    return best


@kernel
def partner_is_winning(public: Public, rules: PackedRules, seat: int) -> bool:
    """Whether the open trick, to which `seat` has yet to play, is its partner's so far."""
    return rules.teams and public.best_seat == partner_of(seat, rules)


@inline_kernel
def discard_risk(public: Public, rules: PackedRules, seat: int, rivals: CardSet) -> float:
    """Roughly the chance that an opponent yet to play cannot follow a suit with `rivals` unseen."""
    behind = rules.players - 1 - public.trick_size
    for step in range(1, behind + 1):
        # The partner is `sides` seats on.
        if public.voids[seat_after(seat, step, rules.players)] & rivals and step != rules.sides:
            return 1.0
    behind -= rules.sides <= behind
    others = rules.players - 1
    return max(0.03, 1 - count(rivals) / (2.6 * others)) * behind / others


@kernel
def sole_taker(public: Public, rules: PackedRules) -> int:
    """A seat of the one side that has taken penalty cards, if the rules have a moon; or NONE."""
    gone = public.played & ~public.trick & rules.penalty_cards
    if gone and rules.moon != NO_MOON:
        for seat in range(rules.sides):
            if not gone & ~public.taken[seat]:
                return seat
    return NONE


@inline_kernel
def moon_threat(public: Public, rules: PackedRules, seat: int) -> tuple[int, float]:
    """An opponent that may yet shoot the moon, or NONE; and how near it is, from 0 to about 1."""
    taker = sole_taker(public, rules)
    if taker == NONE or public.taken[seat] & rules.penalty_cards:
        return NONE, 0.0
    by_cards = count(public.played & rules.penalty_cards) / rules.penalty_count
    progress = (2 * by_cards + max(public.points[taker], 0) / rules.penalty_total) / 3
    # Between two pairs moons are common, and there is nobody else to stop one.
    return taker, progress + 0.4 if rules.sides == 2 else progress
