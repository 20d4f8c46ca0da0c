"""Going for the moon: when a hand allows it, and how to pass and play it."""

from hearts_env.engine.bits import CardSet, bit, count, highest, lowest, prefer, suit_cards, suit_of
from hearts_env.engine.jit import inline_kernel, kernel
from hearts_env.engine.ranks import above, unseen
from hearts_env.engine.state import NAMING_PASS, NO_MOON, NONE, PASSING, PackedRules, Public
from hearts_env.policies.rule_based.table_reading import discard_risk, partner_is_winning

_EASY_MOON = 6
"""With so few penalty cards and opposing sides in all, even a timid seat plays for the moon,
short of taking a queen that it could duck.
"""


@kernel
def _losers_in_suit(mine: CardSet, rivals: CardSet, players: int) -> int:
    """The tricks lost by leading a suit from the top until the others, likely, have run out."""
    longest_rival = min(count(rivals), count(rivals) // (players - 1) + 1)
    cards, losers = mine | rivals, 0
    for _ in range(min(count(mine), longest_rival)):
        top = bit(highest(cards))
        losers += top & rivals != 0
        cards ^= top
    return losers


@kernel
def _losers(public: Public, rules: PackedRules, hand: CardSet) -> int:
    """A loser that is itself a penalty card cannot be lost safely, and so counts twice."""
    out, total = unseen(public, rules, hand), 0
    for suit in range(4):
        mine = hand & suit_cards(suit)
        if mine:
            losers = _losers_in_suit(mine, out & suit_cards(suit), rules.players)
            total += losers * (2 if rules.points[lowest(mine)] > 0 else 1)
    return total


@inline_kernel
def is_shooting(public: Public, rules: PackedRules, seat: int, hand: CardSet, bold: bool) -> bool:
    """Whether to play for the moon. Without `bold`, only one that is well begun or within reach."""
    gone = public.played & ~public.trick & rules.penalty_cards
    if gone & ~public.taken[seat] or rules.moon == NO_MOON or gone == rules.penalty_cards:
        return False
    if public.phase == NAMING_PASS:
        return False
    if rules.penalty_count == 1:
        return True  # Taking the one penalty card is a moon.
    half_made = 2 * public.points[seat] >= rules.penalty_total
    if rules.teams and 3 * public.points[seat] >= rules.penalty_total:
        return True  # However weak this hand is, the partner's may do the rest.
    easy = rules.penalty_count + rules.sides - 1 <= _EASY_MOON
    if bold or (easy and not public.trick & rules.queens):
        if public.phase == PASSING:
            picks_left = public.pass_count - (rules.hand_size - count(hand))
            most_losers = rules.hand_size // 4 + picks_left
        else:
            most_losers = (count(hand) + 3) // 4 + 3 * half_made
    elif rules.teams and gone:
        most_losers = 4 - rules.sides
    elif half_made:
        most_losers = 3
    else:
        return False
    return _losers(public, rules, hand) <= most_losers


@kernel
def shooting_action(
    public: Public, rules: PackedRules, seat: int, hand: CardSet, legal: CardSet
) -> int:
    """The move of a seat that `is_shooting`."""
    if public.phase == PASSING:
        return _shooting_pass(public, rules, hand, legal)
    return _shooting_play(public, rules, seat, hand, legal)


@kernel
def _shooting_pass(public: Public, rules: PackedRules, hand: CardSet, legal: CardSet) -> int:
    """The card whose going leaves the fewest losers; of equals, the lowest."""
    best, least = NONE, 10_000
    for suit in range(4):
        mine = legal & suit_cards(suit)
        if mine:
            card = lowest(mine)
            cost = 8 * _losers(public, rules, hand ^ bit(card)) + card - 13 * suit + count(mine)
            if cost < least:
                best, least = card, cost
    return best


@kernel
def _shooting_play(
    public: Public, rules: PackedRules, seat: int, hand: CardSet, legal: CardSet
) -> int:
    """Win every trick that may hold points, and shed losers on the others."""
    out = unseen(public, rules, hand)
    if public.trick_size == 0:
        return _shooting_lead(public, rules, seat, out, legal)
    led = suit_cards(suit_of(public.best_card))
    plain = prefer(legal & ~rules.penalty_cards, legal)
    last = public.trick_size == rules.players - 1
    if partner_is_winning(public, rules, seat) and (last or not out & above(public.best_card)):
        # The trick is safe, so a loser goes on it, penalty card or not. Early on, never a queen.
        early = 2 * public.points[seat] < rules.penalty_total
        return weakest(prefer(legal & ~rules.queens, legal) if early else legal, out)
    if not legal & led:
        return weakest(plain, out)
    over = legal & above(public.best_card)
    if over and last and public.trick & rules.penalty_cards:
        return lowest(over)
    calm = last or (public.tricks_played == 0 and not rules.first_trick_points)
    if not over or (calm and not public.trick & rules.penalty_cards):
        return lowest(plain)
    return highest(over)


@kernel
def weakest(cards: CardSet, out: CardSet) -> int:
    """The card that the most unseen cards beat, short suits first."""
    best, most = NONE, -100
    for suit in range(4):
        mine = cards & suit_cards(suit)
        if mine:
            weakness = count(out & above(lowest(mine))) - count(mine)
            if weakness > most:
                best, most = lowest(mine), weakness
    return best


@kernel
def _shooting_lead(
    public: Public, rules: PackedRules, seat: int, out: CardSet, legal: CardSet
) -> int:
    """Give up plain losers while all can follow, then cash winners, penalty suits last."""
    best, most = NONE, -1000
    for suit in range(4):
        mine, rivals = legal & suit_cards(suit), out & suit_cards(suit)
        if not mine:
            continue
        card, merit = highest(mine), count(mine)
        plain = not (mine | rivals) & rules.penalty_cards
        if not rivals & above(card):
            merit += 40 + 20 * (rules.points[lowest(mine)] <= 0)
        elif plain:
            merit += 80 if discard_risk(public, rules, seat, rivals) < 0.15 else 20
        if merit > most:
            best, most = card, merit
    return best
