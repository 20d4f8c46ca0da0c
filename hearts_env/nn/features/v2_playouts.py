"""Two rough guesses at how a deal will end, as inputs for the critic.

Each plays the open hands out by a few habits, in a third of a microsecond. A network is slow to
learn such long chains of cause and effect, and quick to learn when to believe them. The habits are
part of the features' version, which is why they are not those of `heuristic`.
"""

import numpy as np

from hearts_env.engine.bits import CardSet, bit, count, highest, lowest, prefer, suit_cards, suit_of
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import points_of, seat_after
from hearts_env.engine.ranks import above, beneath, catchers_of
from hearts_env.engine.state import NO_MOON, NONE, PackedRules, Public
from hearts_env.nn.features.v1_shared import may_shoot, moon_losers, point_unit, put, seat_in_slot

DEALT, HELD, TAKEN = range(3)
"""The rows of a `seats` array, which holds a set of cards for each seat, counted from the mover."""


@kernel
def write_playouts(
    out: np.ndarray, at: int, stride: int, public: Public, rules: PackedRules, seats: np.ndarray
) -> None:
    """What each seat takes if all duck, and how the likeliest moon fares. Slots are `stride` apart.

    `seats[DEALT]` has the hands, and the other rows are scratch.
    """
    unit = point_unit(rules)
    _play_out(public, rules, seats, NONE)
    for slot in range(rules.players):
        taken = seats[TAKEN, seat_in_slot(slot, rules.players)]
        put(out, at + slot * stride, points_of(taken & rules.queens, rules) * unit / 13)
        put(out, at + slot * stride + 1, points_of(taken & ~rules.queens, rules) * unit / 5)
        put(out, at + slot * stride + 2, taken & rules.penalty_cards != 0)
    slot = _likeliest_shooter(public, rules, seats)
    if slot != NONE:
        shooter = seat_in_slot(slot, rules.players)
        made = _play_out(public, rules, seats, shooter)
        put(out, at + slot * stride + 3, 1.0)
        put(out, at + slot * stride + 4, made)
        put(out, at + slot * stride + 5, count(seats[TAKEN, shooter] & rules.penalty_cards) / 6)


@kernel
def _likeliest_shooter(public: Public, rules: PackedRules, seats: np.ndarray) -> int:
    """Its slot, or NONE."""
    live, likeliest, fewest = rules.deck & ~public.played, NONE, 99
    for slot in range(rules.players):
        seat = seat_in_slot(slot, rules.players)
        if rules.moon != NO_MOON and may_shoot(public, rules, seat):
            hand, losers = seats[DEALT, seat], 0
            for suit in range(4):
                cards = live & suit_cards(suit)
                weight = 3 if cards & rules.penalty_cards & ~rules.queens else 1
                losers += weight * moon_losers(cards & hand, cards & ~hand)
            if losers < fewest:
                likeliest, fewest = slot, losers
    return likeliest


@kernel
def _play_out(public: Public, rules: PackedRules, seats: np.ndarray, shooter: int) -> bool:
    """Fill `seats[TAKEN]`. Returns False as soon as the `shooter`, if there is one, is stopped."""
    for seat in range(rules.players):
        seats[HELD, seat], seats[TAKEN, seat] = seats[DEALT, seat], 0
    live, penalties = rules.deck & ~public.played, rules.penalty_cards
    unleadable = (
        0 if public.hearts_broken or not rules.must_break_hearts else penalties & ~rules.queens
    )
    catchers = catchers_of(rules.queens)
    turn, trick, best, winner = 0, public.trick, public.best_card, public.best_seat
    while trick or live & (penalties | rules.bonus_cards):
        hand = seats[HELD, turn]
        rivals, last = live ^ hand, count(trick) == rules.players - 1
        following = hand & suit_cards(suit_of(best)) if trick else 0
        if not trick:
            leads = prefer(hand & ~unleadable, hand)
            if turn == shooter:
                card = _lead_to_win(leads, rivals)
            else:
                card = _lead_to_lose(
                    leads, rivals, rules.queens, catchers if rivals & rules.queens else 0
                )
        elif following:
            if shooter == NONE:
                card = _duck(following, rivals, rules.queens, best, trick & penalties != 0, last)
            elif following & above(best) and (
                turn == shooter or (trick | following & ~rules.queens) & penalties
            ):
                card = highest(following)
            else:
                card = lowest(following)
        elif shooter == NONE:
            card = _shed(
                hand, rivals, rules.queens, catchers if rivals & rules.queens else 0, penalties
            )
        elif turn == shooter:
            card = _weakest(prefer(hand & ~penalties, hand), rivals)
        else:
            card = lowest(prefer(hand & (~penalties if winner == shooter else penalties), hand))

        if not trick or above(best) & bit(card):
            best, winner = card, turn
        seats[HELD, turn] = hand ^ bit(card)
        live, trick, turn = live ^ bit(card), trick | bit(card), seat_after(turn, 1, rules.players)
        if bit(card) & unleadable:
            unleadable = 0
        if last:
            if shooter != NONE and winner != shooter and trick & penalties:
                return False
            seats[TAKEN, winner] |= trick
            turn, trick = winner, 0
    return True


@kernel
def _lead_to_win(leads: CardSet, rivals: CardSet) -> int:
    choice, most = NONE, -999
    for suit in range(4):
        held = leads & suit_cards(suit)
        if held:
            liking = count(held) - 8 * count(rivals & above(highest(held)))
            if liking > most:
                choice, most = highest(held), liking
    return choice


@kernel
def _lead_to_lose(leads: CardSet, rivals: CardSet, queens: CardSet, catchers: CardSet) -> int:
    choice, most = NONE, -999
    for suit in range(4):
        held = leads & suit_cards(suit)
        if held:
            card, others = lowest(prefer(held & ~queens, held)), rivals & suit_cards(suit)
            liking = -3 * count(others & beneath(card)) - count(held)
            liking -= 30 * (not others & above(card)) + 8 * (held & queens != 0)
            if others & queens:
                liking += -8 if held & catchers else 6
            if bit(card) & queens and (not others or others & beneath(card)):
                liking -= 40
            if liking > most:
                choice, most = card, liking
    return choice


@kernel
def _duck(
    held: CardSet, rivals: CardSet, queens: CardSet, best: int, costs: bool, last: bool
) -> int:
    under, cheap = held & beneath(best), prefer(held & ~queens, held)
    others = rivals & suit_cards(suit_of(best))
    if under & queens:
        return lowest(under & queens)
    if not costs and (last or (count(others) >= 7 and not others & queens)):
        return highest(cheap)
    if under:
        return highest(under)
    return highest(cheap) if last else lowest(cheap)


@kernel
def _shed(
    hand: CardSet, rivals: CardSet, queens: CardSet, catchers: CardSet, penalties: CardSet
) -> int:
    if hand & (queens | catchers):
        return highest(prefer(hand & queens, hand & catchers))
    choice, most = NONE, -999
    for suit in range(4):
        held = hand & suit_cards(suit)
        if held:
            danger = count(rivals & beneath(lowest(held))) + 2 * (held & penalties != 0)
            if danger - count(held) > most:
                choice, most = highest(held), danger - count(held)
    return choice


@kernel
def _weakest(cards: CardSet, rivals: CardSet) -> int:
    choice = lowest(cards)
    for suit in range(4):
        held = cards & suit_cards(suit)
        if held and count(rivals & above(lowest(held))) > count(rivals & above(choice)):
            choice = lowest(held)
    return choice
