"""What a rule-based player reads off the table. All of it is public, or the seat's own hand."""

from hearts_env.engine.bits import CardSet, bit, count, highest
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import seat_after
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
def discard_risk(public: Public, rules: PackedRules, seat: int, rivals: CardSet) -> float:
    """Roughly the chance that a seat yet to play cannot follow a suit with `rivals` unseen."""
    behind = rules.players - 1 - public.trick_size
    for step in range(1, behind + 1):
        if public.voids[seat_after(seat, step, rules.players)] & rivals:
            return 1.0
    others = rules.players - 1
    return max(0.03, 1 - count(rivals) / (2.6 * others)) * behind / others


@kernel
def sole_taker(public: Public, rules: PackedRules) -> int:
    """The one seat that has taken penalty cards, if the rules have a moon; or NONE."""
    gone = public.played & ~public.trick & rules.penalty_cards
    if gone and rules.moon != NO_MOON:
        for seat in range(rules.players):
            if not gone & ~public.taken[seat]:
                return seat
    return NONE


@kernel
def moon_threat(public: Public, rules: PackedRules, seat: int) -> tuple[int, float]:
    """Another seat that may yet shoot the moon, or NONE; and how far it has come, up to 1."""
    taker = sole_taker(public, rules)
    if taker in (NONE, seat):
        return NONE, 0.0
    by_cards = count(public.played & rules.penalty_cards) / count(rules.penalty_cards)
    return taker, (2 * by_cards + max(public.points[taker], 0) / rules.penalty_total) / 3
