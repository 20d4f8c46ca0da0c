"""Which actions are legal, and what a played card does to the table."""

from hearts_env.cards import (
    ALL_HEARTS,
    CLUBS,
    MOON_ADD,
    MOON_SUBTRACT,
    NAME_PASS_OF_ONE,
    QUEEN_OF_SPADES,
)
from hearts_env.engine.bits import CardSet, bit, lowest, prefer, suit_cards, suit_of
from hearts_env.engine.jit import inline_kernel, kernel
from hearts_env.engine.state import (
    ANY_CLUB,
    CHOOSING_MOON,
    LOWEST_CLUB,
    NAMING_PASS,
    NONE,
    PASSING,
    PLAYING,
    PackedRules,
    Public,
)
from hearts_env.rules import MAX_PASS


@kernel
def seat_after(seat: int, steps: int, players: int) -> int:
    """The seat `steps` places to the left, for 0 <= steps <= players. Cheaper than `%`."""
    later = seat + steps
    return later - players if later >= players else later


@kernel
def partner_of(seat: int, rules: PackedRules) -> int:
    """The opposite seat under teams. Otherwise a seat is its own partner."""
    return seat_after(seat, rules.sides, rules.players)


@kernel
def points_of(cards: CardSet, rules: PackedRules) -> int:
    total = 0
    counted = cards & (rules.penalty_cards | rules.bonus_cards)
    while counted:
        total += rules.points[lowest(counted)]
        counted &= counted - 1
    return total


@inline_kernel
def allowed_by_suit(public: Public, rules: PackedRules, hand: CardSet) -> CardSet:
    """The cards left by following suit, the opening lead and the ban on leading hearts."""
    if public.trick_size:
        return prefer(hand & suit_cards(suit_of(public.best_card)), hand)
    if public.play_count == 0 and rules.opening == LOWEST_CLUB:
        return hand & bit(lowest(rules.deck))
    if public.play_count == 0 and rules.opening == ANY_CLUB:
        return hand & suit_cards(CLUBS)
    if public.hearts_broken or not rules.must_break_hearts:
        return hand
    others = hand & ~ALL_HEARTS
    if rules.hearts_instead_of_queen and others == bit(QUEEN_OF_SPADES):
        return hand
    return prefer(others, hand)


@inline_kernel
def legal_actions(public: Public, rules: PackedRules, hand: CardSet) -> CardSet:
    """The actions of the seat to move, if it holds `hand`."""
    if public.phase == PLAYING:
        allowed = allowed_by_suit(public, rules, hand)
        if public.tricks_played == 0 and not rules.first_trick_points:
            # A seat with nothing but penalty cards to choose from must still play.
            return prefer(allowed & ~rules.penalty_cards, allowed)
        return allowed
    if public.phase == PASSING:
        return prefer(hand & ~rules.unpassable, hand)
    if public.phase == NAMING_PASS:
        return (bit(MAX_PASS) - 1) << NAME_PASS_OF_ONE
    if public.phase == CHOOSING_MOON:
        return bit(MOON_ADD) | bit(MOON_SUBTRACT)
    return 0


@inline_kernel
def note_play(public: Public, rules: PackedRules, seat: int, card: int) -> int:
    """Lay `card` on the table, settle the trick if that fills it, and return who plays next."""
    played = bit(card)
    if public.trick_size == 0:
        public.leader = public.best_seat = seat
        public.best_card = card
    else:
        led = suit_cards(suit_of(public.best_card))
        # Values are selected rather than branched on, as no processor can predict the cards.
        public.voids[seat] |= led * (played & led == 0)
        winning = played & led > bit(public.best_card)
        public.best_card += winning * (card - public.best_card)
        public.best_seat += winning * (seat - public.best_seat)
    breakers = ALL_HEARTS | bit(QUEEN_OF_SPADES) * rules.queen_breaks_hearts
    public.hearts_broken |= played & breakers != 0
    public.plays[public.play_count] = card
    public.play_count += 1
    public.played |= played
    public.played_by[seat] |= played
    public.trick |= played
    public.trick_size += 1
    if public.trick_size < rules.players:
        return seat_after(seat, 1, rules.players)

    winner = public.best_seat
    public.taken[winner] |= public.trick
    public.points[winner] += points_of(public.trick, rules)
    if rules.teams:
        partner = partner_of(winner, rules)
        public.taken[partner], public.points[partner] = public.taken[winner], public.points[winner]
    public.tricks_played += 1
    public.leader = winner
    public.trick = public.trick_size = 0
    public.best_card = public.best_seat = NONE
    return winner


@kernel
def clear_plays(public: Public) -> None:
    """Take every card off the table. The scores, the dealer and the pass stay."""
    public.play_count = public.tricks_played = public.played = public.hearts_broken = 0
    public.trick = public.trick_size = 0
    public.leader = public.best_card = public.best_seat = NONE
    for seat in range(len(public.taken)):
        public.played_by[seat] = public.taken[seat] = public.points[seat] = public.voids[seat] = 0
    for position in range(len(public.plays)):
        public.plays[position] = 0


@kernel
def player_of(public: Public, rules: PackedRules, card: int) -> int:
    """The seat that played `card` in this deal, or NONE."""
    for seat in range(rules.players):
        if public.played_by[seat] & bit(card):
            return seat
    return NONE


@kernel
def last_taker(public: Public, rules: PackedRules, cards: CardSet) -> int:
    """The seat that itself won the latest finished trick with any of `cards` in it, or NONE."""
    for position in range(public.play_count - public.trick_size - 1, -1, -1):
        if cards & bit(public.plays[position]):
            next_lead = (position // rules.players + 1) * rules.players
            if next_lead == public.play_count:
                return public.leader
            return player_of(public, rules, public.plays[next_lead])
    return NONE
