"""Why an action is illegal, in words."""

import numpy as np

from hearts_env.cards import ACTION_NAMES, CARD_NAMES, SUIT_NAMES, SUIT_SYMBOLS, set_names
from hearts_env.engine.bits import lowest
from hearts_env.engine.play import allowed_by_suit
from hearts_env.engine.state import (
    ANY_CLUB,
    CHOOSING_MOON,
    LOWEST_CLUB,
    NAMING_PASS,
    OVER,
    PASSING,
    PackedRules,
    State,
)


def why_illegal(state: State, packed: np.ndarray, action: int) -> str:
    """The rule that `action` breaks and the legal actions. It tells only what the mover knows."""
    if state.public.phase == OVER:
        return "The match is over."
    legal = f"Legal: {' '.join(set_names(state.legal))}."
    if not 0 <= action < len(ACTION_NAMES):
        return f"Action {action} is out of range. {legal}"
    rule = broken_rule(state, packed[0], action)
    return f"{ACTION_NAMES[action]} (action {action}) is illegal: {rule}. {legal}"


def broken_rule(state: State, rules: PackedRules, action: int) -> str:
    return _wordings(state, rules, action)[0]


def objection(state: State, rules: PackedRules, action: int) -> str:
    """As `why_illegal`, for a person at the table."""
    if state.public.phase == OVER:
        return "The match is over."
    reason = _wordings(state, rules, action)[1]
    if action >= len(CARD_NAMES) or state.public.phase in (NAMING_PASS, CHOOSING_MOON):
        return f"{reason.capitalize()}."
    verb = "pass" if state.public.phase == PASSING else "play"
    return f"You cannot {verb} {_face(action)}: {reason}."


def _face(card: int) -> str:
    return CARD_NAMES[card][0].replace("T", "10") + SUIT_SYMBOLS[card // 13]


def _wordings(state: State, rules: PackedRules, action: int) -> tuple[str, str]:
    """The broken rule for a programmer, and for a player."""
    public, hand, card = state.public, state.hands[state.turn], 1 << action
    if public.phase == NAMING_PASS:
        return "the dealer must first name how many cards to pass", "first choose how many to pass"
    if public.phase == CHOOSING_MOON:
        return "the shooter must choose to add or to subtract the moon", "first score your moon"
    if action >= len(CARD_NAMES):
        verb = "passed" if public.phase == PASSING else "played"
        return f"a card must be {verb} now", "choose a card"
    if not card & rules.deck:
        return "that card is not in the deck", "this game is played without it"
    if public.phase == PASSING and card & state.passed[state.turn]:
        return "that card is already picked to pass", "you have picked it already"
    if not card & hand:
        return "that card is not in the hand", "you do not hold it"
    if public.phase == PASSING:
        return "that card may not be passed while any other can be", "the rules make you keep it"
    if card & allowed_by_suit(public, rules, hand):
        return "no penalty card may be played on the first trick", "no points on the first trick"
    if public.trick_size:
        led = f"{SUIT_NAMES[public.best_card // 13]} were led"
        return f"a seat must follow suit, and {led}", f"{led}, and you must follow suit"
    opening = "the first trick must be led with"
    if public.play_count == 0 and rules.opening == LOWEST_CLUB:
        club = lowest(rules.deck)
        return f"{opening} {CARD_NAMES[club]}", f"{_face(club)} leads the first trick"
    if public.play_count == 0 and rules.opening == ANY_CLUB:
        return f"{opening} a club", "a club leads the first trick"
    return "hearts may not be led until they are broken", "hearts have not been broken yet"
