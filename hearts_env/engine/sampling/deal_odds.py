"""A shuffle as one chance event for each card: which seat gets it."""

import functools
import math
from collections.abc import Sequence

from hearts_env.rules import Rules


def next_card_odds(
    hands: Sequence[int], deal_index: int, rules: Rules
) -> tuple[int, list[tuple[int, float]]]:
    """The card to deal after `hands` (bit sets), and each seat that may get it, with its chance.

    Every deal is as likely as any other. Those that are misdeals as dealt never come up.
    """
    order, harmless = _dealing_order(rules)
    dealt = sum(hand.bit_count() for hand in hands)
    rooms = [rules.hand_size - hand.bit_count() for hand in hands]
    weights = rooms
    if rules.misdeal and not rules.pass_cycle[deal_index] and dealt < harmless:
        weights = [
            _ways_with(seat, rooms, harmless - dealt, rules.hand_size) for seat in range(len(rooms))
        ]
    total = sum(weights)
    return order[dealt], [(seat, weight / total) for seat, weight in enumerate(weights) if weight]


@functools.lru_cache(maxsize=64)
def _dealing_order(rules: Rules) -> tuple[list[int], int]:
    """The deck with its penalty cards last, and how many cards come before them."""
    order = sorted(rules.deck, key=lambda card: rules.points[card] > 0)
    return order, sum(rules.points[card] <= 0 for card in order)


def _ways_with(seat: int, rooms: Sequence[int], harmless: int, hand_size: int) -> int:
    """`_ways`, if the next of the harmless cards goes to this seat."""
    after = sorted(room - (other == seat) for other, room in enumerate(rooms))
    return _ways(tuple(after), harmless - 1, hand_size) if rooms[seat] else 0


@functools.cache
def _ways(rooms: tuple[int, ...], harmless: int, hand_size: int) -> int:
    """How many ways to fill the seats' rooms give every empty hand one of the harmless cards."""
    if hand_size not in rooms:
        return math.factorial(sum(rooms)) // math.prod(map(math.factorial, rooms))
    if not harmless:
        return 0
    return sum(_ways_with(seat, rooms, harmless, hand_size) for seat in range(len(rooms)))
