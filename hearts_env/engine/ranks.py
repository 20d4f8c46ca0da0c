"""How cards stand against each other in their suits, and which moves come to the same thing.

The networks' features are built on these, so what they return must never change.
"""

from hearts_env.engine.bits import CardSet, bit, lowest, suit_cards, suit_of
from hearts_env.engine.jit import kernel
from hearts_env.engine.state import PASSING, PackedRules, Public


@kernel
def above(card: int) -> CardSet:
    """The higher cards of the same suit."""
    return suit_cards(suit_of(card)) & -bit(card + 1)


@kernel
def beneath(card: int) -> CardSet:
    """The lower cards of the same suit."""
    return suit_cards(suit_of(card)) & bit(card) - 1


@kernel
def catchers_of(cards: CardSet) -> CardSet:
    """The cards that would win a trick over one of `cards`."""
    catchers = 0
    while cards:
        catchers |= above(lowest(cards))
        cards &= cards - 1
    return catchers


@kernel
def unseen(public: Public, rules: PackedRules, hand: CardSet) -> CardSet:
    """The cards that the other seats hold."""
    return rules.deck & ~public.played & ~hand


@kernel
def tops_of_runs(cards: CardSet, live: CardSet, rules: PackedRules) -> CardSet:
    """The highest of each run of `cards`: one suit, equal points, and none of `live` between."""
    tops = left = cards
    while left:
        card = lowest(left)
        left &= left - 1
        higher = (cards | live) & above(card)
        if higher & -higher & cards and rules.points[lowest(higher)] == rules.points[card]:
            tops ^= bit(card)
    return tops


@kernel
def distinct_moves(public: Public, rules: PackedRules, legal: CardSet) -> CardSet:
    """The legal actions worth telling apart: of cards that touch and cost the same, the highest.

    Two cards touch when no card between them could still matter. Dropping the rest makes many turns
    forced.
    """
    if legal >> 52:
        return legal
    live = rules.deck & ~public.played
    if public.trick_size:
        live |= bit(public.best_card)
    kept = tops_of_runs(legal, live, rules)
    # Passing the lowest club is a choice of its own, as it hands over the lead.
    return kept | legal & bit(lowest(rules.deck)) if public.phase == PASSING else kept
