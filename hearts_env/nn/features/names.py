"""The name of every feature, in its order in the row.

A slot is a seat counted from the mover: itself, its left, its right, then the rest. Rivals are the
live cards in other hands. A name with `=` is one entry of a one-hot, whose last entry also stands
for anything larger. A row is zero wherever its block does not apply.
"""

from collections.abc import Iterable

from hearts_env.cards import ACTION_NAMES, CARD_NAMES, SUIT_NAMES
from hearts_env.engine.encoding.vector import observation_blocks
from hearts_env.rules import MAX_SEATS

Names = list[str]


def _each(blocks: Iterable[str], names: Iterable[str]) -> Names:
    return [f"{block}.{name}" for block in blocks for name in names]


def _one_hot(name: str, values: int | Iterable[object]) -> Names:
    return [f"{name}={value}" for value in (range(values) if isinstance(values, int) else values)]


def _slots(players: int) -> Names:
    return [f"slot{slot}" for slot in range(players)]


def _words(text: str) -> Names:
    return text.split()


MATCH = _each(
    ["match"],
    ["shown", "end_nearness", *_each(_slots(MAX_SEATS), ["behind", "lead_nearness", "bust_risk"])],
)
TRICK = _each(
    ["trick"],
    [
        *("passing", "pass_count", *_one_hot("picks_left", (1, 2, 3))),
        *(*_one_hot("to_follow", 3), "leading"),
        *_words("""first progress end_nearness hearts_broken queen_live bonus_live small_points_live
            no_points_taken moon_alive"""),
        *_one_hot("led", SUIT_NAMES),
        *_words("best_rank few_above_best few_below_best points has_penalty has_queen"),
    ],
)
SHAPE = _words("""void length singleton few_below_lowest few_below_second_lowest few_above_highest
    few_above_second_highest exposure moon_losers""")
STANDING = _words("""points took_penalty shooting moon_progress took_queen cards_taken winning_trick
    leader""")

HISTORY = _words("cards_played leads_less_discards rivals_passed_over rivals_below_last")
SEAT = [
    *(*STANDING, "gets_my_pass", "passes_to_me"),
    *(*_each(SUIT_NAMES, ["shown_void"]), *_each(SUIT_NAMES, HISTORY)),
]
_SUIT = SHAPE + _words("""three_or_more four_or_more five_or_more rivals no_rivals few_rivals passed
    passed_above_mine rivals_below_passed received received_low""")
_HAND = _words("""moon_losers no_moon_loser one_moon_loser_at_most exposure unexposed passed_queen
    received_queen passed_bonus""")

CARD = [
    *(*_one_hot("action", ACTION_NAMES[52:]), *_one_hot("suit", SUIT_NAMES)),
    *_words("""rank points is_queen is_bonus queen_below queen_above keeps_queen keeps_queen_below
        bonus_below keeps_bonus is_lowest_club rivals equals_below"""),
    *(*_one_hot("rivals_below", 5), *_one_hot("rivals_above", 5), "rivals_below", "rivals_above"),
    *(*_one_hot("mine_below", 4), *_one_hot("mine_above", 3), *_each(["kept"], SHAPE)),
    *_words("""keeps_two exposure_shed moon_losers_shed passed_below passed_above was_received
        passing leads discards ahead sure_winner unbeatable duckable points_risked discard_risked
        queen_risked takes_penalty takes_as_last points_given penalty_given discard_chance
        ahead_of_shooter stops_moon feeds_moon wins_for_own_moon ends_own_moon left_void right_void
        seats_following"""),
]
"""One candidate action."""

OPEN_SEAT = [*STANDING, "gets_movers_pass", "picks_left", "holds_queen_in_pass"]
PROSPECTS = _words("""moon_nearness holds_small_penalties exposure unexposed exits shortness
    queen_unguarded queen_shedding catcher_unguarded exposed_to_queen yet_to_play void_in_led
    can_win must_win can_drop_queen can_discard_penalty forced_rank""")
PLAYOUT = _words("""ducking_queen_points ducking_small_points ducking_takes_penalty
    likeliest_shooter moon_made moon_cards_won""")
ROUNDS, TOP_CARDS, BOTTOM_CARDS = 4, 4, 5
HOLDING = [
    *(*_one_hot("out_in_round", ROUNDS), *_one_hot("wins_round", ROUNDS)),
    *("discards_won", "wins_queen", *SHAPE),
    *(*_one_hot("holds_top", TOP_CARDS), *_one_hot("holds_bottom", BOTTOM_CARDS)),
    *("losers", "holds_queen", "shown_void"),
]

POINTS = ["small_points", "queen_points", "bonus_points"]
RULES = [
    *_each(["rules"], _one_hot("players", (3, 5, 6))),
    *_each(
        ["rules"],
        _words("""cards_removed teams sun no_moon moon_subtracts moon_is_chosen rebates
            no_tricks_bonus bonus_total more_queens more_penalty_cards first_trick_points
            hearts_lead_freely queen_breaks_hearts misdeal any_club_opens left_of_dealer_opens
            queen_unpassable"""),
    ),
    *_each(["trick"], POINTS),
    *_each(SUIT_NAMES, _each(["held", "rivals"], POINTS)),
    *_each(["partner"], ["winning_trick", "yet_to_play", "gets_my_pass"]),
    *_each(
        _slots(MAX_SEATS),
        _words("partner no_tricks_bonus sun_alive queen_decides_match moon_decides_match"),
    ),
]
"""A network for any rules has room for MAX_SEATS, and this follows each of its rows for a table."""
CARD_BY_RULES = [
    *_each(["above", "below", "kept"], POINTS),
    *_words("""passes_to_partner partner_wins points_to_partner points_to_other_pair bonus_taken
        bonus_given loses_no_tricks_bonus decides_match"""),
]
SUIT_BY_RULES = _each(["live", *_slots(MAX_SEATS)], POINTS)


def table(players: int) -> Names:
    """The policy's view of the table."""
    cards = _each(["hand", "rivals"], CARD_NAMES)
    hand = _each(SUIT_NAMES, _SUIT) + _each(["hand"], _HAND)
    return MATCH + TRICK + cards + hand + _each(_slots(players), SEAT)


def belief(players: int) -> Names:
    blocks = observation_blocks(players).items()
    seen = [f"observation.{name}.{at}" for name, n in blocks for at in range(n.stop - n.start)]
    return table(players) + seen


def critic(players: int) -> Names:
    seat = [*OPEN_SEAT, *CARD_NAMES, *_each(SUIT_NAMES, SHAPE), *PROSPECTS]
    return MATCH + TRICK + _each(_slots(players), seat)


def suit_critic_table(players: int) -> Names:
    return MATCH + TRICK + _each(_slots(players), OPEN_SEAT + PROSPECTS + PLAYOUT)


def suit_critic_suit(players: int) -> Names:
    """One suit, in the suit critic."""
    suit = [*_one_hot("suit", SUIT_NAMES), "is_led", "queen_live", "cards_live"]
    return suit + _each(_slots(players), HOLDING)
